//! The search on revealed choices.

use std::fs;

use crate::program::{json, number};
use crate::shared;

#[test]
fn shapes_beat_the_expert_on_people_that_were_held_out() {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (folder.path().join("search.toml"), folder.path().join("out"));
    let benchmark =
        format!("benchmarks = ['{}']\ntest = 0.25\ndistributions = 'fixed'", shared("gallery/mtc-22.toml"));
    let text = fs::read_to_string(shared("gallery/mtc-search.toml")).unwrap();
    let text = text.replace(r#"benchmarks = ["mtc-22.toml"]"#, &benchmark);
    fs::write(&file, text.replace("[candidates]", "[candidates]\noccupancy = { values = 'vocc' }")).unwrap();
    let [file, out] = [&file, &out].map(|path| path.to_str().unwrap());
    let result =
        json(&["search", file, "--data", &shared("gallery/data/mtc.csv"), "--out", out, "--models", "60"]);
    let (best, expert) = (&result["recommended"], &result["benchmarks"][0]);
    assert!(number(&best["bic"]) < number(&expert["bic"]) - 200.0, "{best}");
    assert!(number(&best["test_log_likelihood"]) > number(&expert["test_log_likelihood"]), "{best}");
    let outcomes: Vec<_> = result["notes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|note| note.to_string().contains("outcome"))
        .collect();
    assert!(matches!(outcomes[..], [only] if only.to_string().contains("`occupancy`")), "{outcomes:?}");
}
