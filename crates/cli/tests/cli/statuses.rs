//! Exit statuses: 2 for bad input, 1 for a model without a maximum, and else 0.

use std::fs;

use tempfile::TempDir;

use crate::program::{electio, failure, json, repository, text};

const LOGIT: &str = "all = 'b * time_{alt}'";

/// Models on the example's data.
struct Models(TempDir);

impl Models {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::copy(repository("examples/commute.csv"), folder.path().join("commute.csv")).unwrap();
        Self(folder)
    }

    /// Writes a model that keeps the first people, and returns its path.
    fn write(&self, name: &str, persons: usize, utility: &str, coefficients: &str) -> String {
        let path = self.0.path().join(format!("{name}.toml"));
        let text = format!(
            "data = {{ path = 'commute.csv', choice = 'choice', person = 'person', keep = 'person <= {persons}' }}
            alternatives = {{ train = {{}}, bus = {{}}, car = {{ available = 'car_available' }} }}
            [utility]\n{utility}\n[coefficients]\n{coefficients}"
        );
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    }

    #[track_caller]
    fn assert_fails(&self, commands: &[&str], utility: &str, coefficients: &str, status: i32, cause: &str) {
        let model = self.write("model", 100, utility, coefficients);
        for command in commands {
            let message = failure(&mut electio(&[command, &model]), status);
            assert!(message.contains(cause) && message.contains("help:"), "{command}: {message}");
        }
    }
}

#[test]
fn a_model_without_a_maximum_exits_with_1() {
    let (models, two) = (Models::new(), "b = {}\nc = {}");
    models.assert_fails(
        &["estimate", "check", "compare"],
        "all = 'b * time_{alt} + c * age'",
        two,
        1,
        "`c` is not identified",
    );
    let leak = format!("{LOGIT}\nbus = \"c * (choice == 'bus')\"");
    models.assert_fails(&["estimate"], &leak, two, 1, "predicted perfectly");
}

#[test]
fn a_model_that_is_refused_as_unidentified_still_prints_json() {
    let models = Models::new();
    let model = models.write("model", 100, "all = 'b * time_{alt} + c * age'", "b = {}\nc = {}");
    for (command, list) in [("estimate", "parameters"), ("compare", "models")] {
        let output = electio(&[command, &model, "--json"]).output().unwrap();
        let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &result["converged"]), (Some(1), &false.into()));
        assert_eq!(result[list].as_array().map(Vec::len), Some(0));
        assert_eq!(result["findings"][0]["kind"], "unidentified");
        assert!(
            String::from_utf8_lossy(&output.stderr)
                .contains(result["findings"][0]["message"].as_str().unwrap())
        );
    }
}

#[test]
fn a_maximum_at_a_bound_exits_with_0_and_is_said() {
    let model = Models::new();
    let output = text(&["estimate", &model.write("bound", 100, LOGIT, "b = { upper = -1 }")]);
    assert!(output.contains("`b` is at its bound of -1"), "{output}");
}

#[test]
fn bad_input_exits_with_2() {
    let models = Models::new();
    models.assert_fails(
        &["estimate", "check", "compare"],
        "all = 'b * tiem_{alt}'",
        "b = {}",
        2,
        "did you mean",
    );
    assert!(failure(&mut electio(&["estimate", "absent.toml"]), 2).contains("absent.toml"));
    let data = repository("examples/commute.csv");
    assert!(failure(electio(&["estimate"]).arg(data), 2).contains("electio init"));
    assert!(failure(&mut electio(&["estimate", "--threads", "0", "x"]), 2).contains("--threads"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let many = |count: usize, each: &dyn Fn(usize) -> String, joint: &str| {
        (0..count).map(each).collect::<Vec<_>>().join(joint)
    };
    let sum =
        |count: usize| format!("bus = '{}'", many(count, &|k| format!("b{k} * (time_bus > {k})"), " + "));
    let cases = [
        (
            format!("bus = 'b * {}age{}'", "(".repeat(20_000), ")".repeat(20_000)),
            "b = {}".to_owned(),
            "levels of nesting",
        ),
        (sum(2001), many(2001, &|k| format!("b{k} = {{}}"), "\n"), "too many parameters"),
        (
            sum(65),
            many(65, &|k| format!("b{k} = {{ distribution = 'normal' }}"), "\n"),
            "random coefficients",
        ),
        (LOGIT.to_owned(), "b = {}\n[draws]\ncount = 1000000000".to_owned(), "too many draws"),
        (LOGIT.to_owned(), format!("b = {{}}\n{}", "[[classes]]\n".repeat(65)), "latent classes"),
        (
            format!("bus = '{}'", many(40, &|k| format!("(b{k} + age)"), " * ")),
            many(40, &|k| format!("b{k} = {{}}"), "\n"),
            "too many",
        ),
    ];
    let models = Models::new();
    for (utility, coefficients, cause) in cases {
        models.assert_fails(&["estimate", "check"], &utility, &coefficients, 2, cause);
    }
}

#[test]
fn compare_takes_rules_and_files_but_not_different_observations() {
    let models = Models::new();
    let time = models.write("time", 100, LOGIT, "b = {}");
    let cost = models.write("cost", 100, "all = 'b * cost_{alt}'", "b = {}");
    let names = |arguments: &[&str]| -> Vec<_> {
        json(arguments)["models"].as_array().unwrap().iter().map(|model| model["name"].clone()).collect()
    };
    assert_eq!(names(&["compare", &time, &cost]), ["time", "cost"]);
    assert_eq!(names(&["compare", &time, "--rules", "p-rrm"]), ["p-rrm", "mixed p-rrm"]);
    assert!(failure(&mut electio(&["compare", &time, "--rules", "rmm"]), 2).contains("did you mean"));
    let fewer = models.write("fewer", 99, LOGIT, "b = {}");
    assert!(failure(&mut electio(&["compare", &time, &fewer]), 2).contains("different observations"));
}

#[test]
fn two_alternatives_give_six_models_and_say_that_regret_is_a_logit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("binary.toml");
    let model = "data = { path = 'simulated.csv', choice = 'c', person = 'id' }\nalternatives = { a = {}, b = {} }\n\
        utility = { all = 'p * x_{alt}' }\ncoefficients = { p = { start = -1 } }\n\
        simulate = { persons = 100, tasks = 5, columns = { 'x_{alt}' = 'normal(0, 1)' } }\n";
    std::fs::write(&path, model).unwrap();
    crate::program::text(&["simulate", path.to_str().unwrap(), "--out", folder.path().to_str().unwrap()]);
    let models = &crate::program::json(&["compare", path.to_str().unwrap()])["models"];
    let bic = |i: usize| crate::program::number(&models[i]["bic"]);
    assert!((bic(0) - bic(1)).abs() < 1e-6 && (bic(0) - bic(2)).abs() < 1e-6);
    assert_eq!(models[2]["findings"][0]["kind"], "same-as-logit");
    assert_eq!(models[5]["converged"], true);
}
