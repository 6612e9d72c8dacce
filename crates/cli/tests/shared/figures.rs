//! Small inputs on which figures after the fit are easily wrong.

use tempfile::TempDir;

use crate::program::{json, number};
use crate::shared;

/// A folder with the fit of the model in a folder of `faults`.
fn fitted(name: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    json(&["estimate", &shared(&format!("faults/{name}/m.toml")), "--out", folder.path().to_str().unwrap()]);
    folder
}

#[test]
fn the_mean_ratio_is_weighted_over_every_covariate_pattern() {
    let fit = fitted("weighted-wtp");
    let found = json(&["wtp", fit.path().to_str().unwrap(), "b_time", "b_cost"]);
    assert!((number(&found["estimate"]) - 0.808).abs() < 0.0005);
    assert!((number(&found["willingness_to_pay"]) + 0.808).abs() < 0.0005);
}

#[test]
fn other_error_components_are_not_nested() {
    let [small, large] =
        ["small", "large"].map(|name| shared(&format!("faults/error-components/{name}.toml")));
    let test = &json(&["compare", &small, &large])["tests"][0];
    assert!(test["likelihood_ratio"].is_null() && test["vuong"].is_object());
}

#[test]
fn negative_prices_have_a_surplus() {
    let fit = fitted("negative-prices");
    let changes = ["--set", "cost_a = cost_a + 1", "--set", "cost_b = cost_b + 1"];
    let found =
        json(&[&["predict", fit.path().to_str().unwrap(), "--surplus", "b_cost"][..], &changes].concat());
    assert!((number(&found["surplus"]["change"]["estimate"]) + 1.0).abs() < 1e-9);
}
