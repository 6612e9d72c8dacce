//! Inputs whose rows, labels or ids were once taken for something else.

use crate::program::{json, number};
use crate::shared;

fn fit(model: &str) -> serde_json::Value {
    json(&["estimate", &shared(&format!("faults/{model}.toml"))])
}

#[test]
fn keep_does_not_renumber_alternatives() {
    let [kept, available] = ["keep", "available"].map(|name| fit(&format!("keep-in-long-data/{name}")));
    assert!((number(&kept["log_likelihood"]) + 1803.5).abs() < 0.05);
    assert_eq!(kept["parameters"], available["parameters"]);
}

#[test]
fn text_matches_a_stata_label_alone() {
    assert!((number(&fit("stata-labels/encode_yesno")["log_likelihood"]) + 278.767).abs() < 0.001);
}

#[test]
fn dotted_ids_are_different_people() {
    assert_eq!(fit("dotted-ids/m")["persons"], 40);
}
