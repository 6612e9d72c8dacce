//! Inputs on which a verdict is easily wrong, with the right values.

use serde_json::Value;

use crate::program::{electio, json, number};
use crate::{case, shared};

fn fault(name: &str) -> String {
    shared(&format!("faults/{name}"))
}

fn estimate<'a>(fit: &'a Value, list: &str, name: &str) -> &'a Value {
    &fit[list].as_array().unwrap().iter().find(|parameter| parameter["name"] == name).unwrap()["estimate"]
}

/// Fits an edited copy of a model file on its data.
fn edited(file: &str, data: &str, edit: impl Fn(String) -> String) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("model.toml");
    std::fs::write(&copy, edit(std::fs::read_to_string(file).unwrap())).unwrap();
    json(&["estimate", copy.to_str().unwrap(), "--data", data])
}

#[test]
fn a_signed_distribution_on_an_effect_of_the_other_sign_is_named() {
    for folder in ["censored-normal", "truncated-normal", "lognormal-to-zero"] {
        let (file, data) = (fault(&format!("{folder}/m.toml")), fault(&format!("{folder}/d.csv")));
        let output = electio(&["estimate", &file, "--json"]).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        let fit: Value = serde_json::from_slice(&output.stdout).unwrap();
        let finding = &fit["findings"][0];
        assert!(finding["kind"] == "wrong-sign" && finding["parameters"][0] == "b1", "{finding}");
        assert!(finding["message"].as_str().unwrap().contains("the other sign"), "{finding}");

        let without = edited(&file, &data, |text| {
            let kept = text.lines().filter(|line| !line.starts_with("b1="));
            kept.collect::<Vec<_>>().join("\n").replace(" + b1*x1_{alt}", "")
        });
        assert!((number(&fit["log_likelihood"]) - number(&without["log_likelihood"])).abs() < 0.05);
    }
}

#[test]
fn a_random_mu_stays_above_zero_and_its_values_give_its_log_likelihood() {
    let dutch = (fault("random-mu/m.toml"), shared("data/vot_netherlands.csv"));
    let swiss = (case("swissmetro-mixed-mu-rrm"), shared("data/swissmetro.csv"));
    for ((file, data), distribution) in [(&dutch, "triangular"), (&dutch, "uniform"), (&swiss, "triangular")]
    {
        let with_mu = |settings: &str| {
            edited(file, data, |text| {
                let text = text.replace("mu = { distribution = \"triangular\" }", "");
                text.replace("[model]", &format!("mu = {{ {settings} }}\n[model]"))
            })
        };
        let fit = with_mu(&format!("distribution = '{distribution}'"));
        let [mean, spread] = ["mu.mean", "mu.spread"].map(|name| number(estimate(&fit, "parameters", name)));
        assert!(fit["converged"] == true && spread <= mean, "{mean} ± {spread}");
        assert!((number(estimate(&fit, "implied", "mu.lower_bound")) - (mean - spread)).abs() < 1e-4);
        assert!((number(estimate(&fit, "implied", "mu.range")) - 2.0 * spread).abs() < 1e-12);

        let held = with_mu(&format!(
            "distribution = '{distribution}', fixed = {{ mean = {mean:?}, spread = {spread:?} }}"
        ));
        let gap = |other: &Value| {
            let error = number(&fit["simulation_error"]).hypot(number(&other["simulation_error"]));
            (number(&fit["log_likelihood"]) - number(&other["log_likelihood"])) / (error + 0.005)
        };
        assert!(gap(&held).abs() < 3.0 && gap(&with_mu("")) > -3.0);
    }
}

#[test]
fn a_class_that_runs_off_gives_way_to_the_best_proper_maximum() {
    let fit = json(&["estimate", &fault("runaway-class/model.toml")]);
    assert_eq!(fit["findings"][0]["kind"], "degenerate-higher");
    for parameter in fit["parameters"].as_array().unwrap() {
        let ratio = number(&parameter["std_error"]) / number(&parameter["robust_std_error"]);
        assert!(number(&parameter["estimate"]).abs() < 3.0 && (0.5..2.0).contains(&ratio), "{parameter}");
    }
}

#[test]
fn the_order_of_the_coefficients_does_not_matter() {
    for file in ["m.toml", "r.toml"] {
        let fit = json(&["estimate", &fault(&format!("order-of-coefficients/{file}"))]);
        assert!((number(&fit["log_likelihood"]) + 2107.2).abs() < 0.3, "{}", fit["log_likelihood"]);
    }
}
