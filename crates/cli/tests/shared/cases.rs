//! Every reference case, from default starts and settings.

use serde_json::Value;

use crate::program::{json, number};
use crate::{case, shared};

/// How a fit differs from its reference.
fn faults(fit: &Value, expected: &Value) -> Vec<String> {
    let mut faults = Vec::new();
    let (gap, within) =
        (number(&fit["log_likelihood"]) - number(&expected["log_likelihood"]), number(&expected["within"]));
    if gap < -within || (gap > within && expected["or_higher"] != true) {
        faults.push(format!("the log-likelihood is off by {gap}"));
    }
    if expected["bic"].as_f64().is_some_and(|bic| (number(&fit["bic"]) - bic).abs() > 2.0 * within) {
        faults.push(format!("BIC is {}", fit["bic"]));
    }
    let (errors_off, error_share) = if fit["mixed"] == true { (0.5, 0.1) } else { (0.1, 0.005) };
    for (reference, key) in
        [("estimates", "estimate"), ("std_errors", "std_error"), ("robust_std_errors", "robust_std_error")]
    {
        for (name, value) in expected[reference].as_object().into_iter().flatten() {
            let found =
                fit["parameters"].as_array().unwrap().iter().find(|found| found["name"] == **name).unwrap();
            let tolerance = if key == "estimate" {
                errors_off * number(&found["std_error"])
            } else {
                error_share * number(value)
            };
            if (number(&found[key]) - number(value)).abs() > tolerance {
                faults.push(format!("the {key} of {name} is {}, not {value}", found[key]));
            }
        }
    }
    faults
}

/// The gallery's case that reaches no maximum so far: its covariance matrix is singular.
const SINGULAR: &str = "cars-correlated";

fn assert_matches(folder: &str, is_included: impl Fn(&str) -> bool) {
    let expected = std::fs::read_to_string(shared(&format!("{folder}/expected.json"))).unwrap();
    let expected: Value = serde_json::from_str(&expected).unwrap();
    let mut all = Vec::new();
    for (name, expected) in expected.as_object().unwrap().iter().filter(|(name, _)| is_included(name)) {
        let fit = json(&["estimate", &shared(&format!("{folder}/{name}.toml"))]);
        all.extend(faults(&fit, expected).into_iter().map(|fault| format!("{name}: {fault}")));
    }
    assert!(all.is_empty(), "{all:#?}");
}

#[test]
fn every_case_matches_its_reference() {
    assert_matches("cases", |_| true);
}

#[test]
fn the_gallery_matches_its_references() {
    assert_matches("gallery", |name| name != SINGULAR);
}

#[test]
fn swissmetro_gives_six_converged_models() {
    let comparison = json(&["compare", &case("swissmetro-mixed-rum")]);
    let expected = [-5331.252, -5268.32, -5264.909, -3920.64, -3918.28, -3916.1];
    assert_eq!(comparison["models"].as_array().unwrap().len(), 6);
    for (i, expected) in expected.into_iter().enumerate() {
        let model = &comparison["models"][i];
        assert!(
            model["converged"] == true
                && model["rule"] == ["rum", "rrm", "mu-rrm"][i % 3]
                && model["mixed"] == (i > 2)
        );
        assert!((number(&model["log_likelihood"]) - expected).abs() < if i > 2 { 0.7 } else { 0.01 });
    }
}

#[test]
fn a_zone_may_be_sampled_twice() {
    let fit = json(&["estimate", &shared("faults/sampled-twice/model.toml")]);
    assert!((number(&fit["log_likelihood"]) + 504.905).abs() < 1e-3, "{}", fit["log_likelihood"]);
}
