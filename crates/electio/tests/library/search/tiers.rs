//! Allowing dearer models does not change the path of a search among the cheaper ones.

use electio::search::Kind;
use serde_json::{Value, json};

use super::{candidates, data, file, search};

/// The models that a search fits, in their order, and the kind of each.
fn path(truth: &str, settings: Value) -> Vec<(String, Kind)> {
    let result = search(file(settings, candidates()), &data(truth, 80), 400).unwrap();
    result.history.into_iter().map(|model| (model.specification, model.kind)).collect()
}

/// The models of `wide` that `is_cheap` accepts must be the first of `narrow`, but for those in flight at the end.
fn assert_same_path(
    wide: &[(String, Kind)],
    narrow: &[(String, Kind)],
    is_cheap: impl Fn(&str, Kind) -> bool,
) {
    const WINDOW: usize = 8;
    let [cheap, narrow] =
        [wide, narrow].map(|path| Vec::from_iter(path.iter().filter(|(text, kind)| is_cheap(text, *kind))));
    assert!((200..wide.len()).contains(&cheap.len()), "{} of {}", cheap.len(), wide.len());
    let common = cheap.len().min(narrow.len()) - WINDOW;
    assert_eq!(cheap[..common], narrow[..common]);
}

#[test]
fn a_search_that_may_mix_fits_the_same_closed_forms() {
    let [wide, narrow] = [json!({}), json!({ "distributions": "fixed" })].map(|keys| path("kink", keys));
    assert_same_path(&wide, &narrow, |_, kind| kind == Kind::Fixed);
}

#[test]
fn a_search_that_may_nest_and_bend_fits_the_same_plain_logits() {
    let plain = json!({ "distributions": "fixed", "nests": false, "transforms": ["linear", "log", "piecewise", "levels"] });
    let [wide, narrow] = [json!({}), plain].map(|keys| path("group, level and ratio", keys));
    assert_same_path(&wide, &narrow, |text, kind| {
        kind == Kind::Fixed && !text.contains("nest") && !text.contains("box-cox")
    });
}
