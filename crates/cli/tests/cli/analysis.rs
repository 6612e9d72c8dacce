//! The commands on a saved fit, and what may happen to its folder and data.

use std::fs;
use std::path::Path;
use std::process::Output;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{electio, number, repository};

const MODEL: &str = r#"
    data = { path = "data/commute.csv", choice = "choice", person = "person" }
    alternatives = { train = {}, bus = {}, car = { available = "car_available" } }
    utility = { all = "b_time * time_{alt} + b_cost * cost_{alt}", car = "asc_car" }
    coefficients = { b_time = {}, b_cost = {}, asc_car = {} }
    model = { rule = "rrm" }
"#;

fn run(folder: &Path, arguments: &[&str]) -> Output {
    electio(arguments).current_dir(folder).output().unwrap()
}

#[track_caller]
fn printed(folder: &Path, arguments: &[&str]) -> String {
    let Output { status, stdout, stderr } = run(folder, arguments);
    assert!(status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn refused(folder: &Path, arguments: &[&str], status: i32, words: &str) {
    let output = run(folder, arguments);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && message.contains(words), "{arguments:?}: {message}");
}

/// A folder that holds `project`, with a model, its data and its fit.
fn project() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    let project = root.path().join("project");
    fs::create_dir_all(project.join("data")).unwrap();
    fs::copy(repository("examples/commute.csv"), project.join("data/commute.csv")).unwrap();
    fs::write(project.join("model.toml"), MODEL).unwrap();
    printed(&project, &["estimate", "model.toml", "--out", "fit"]);
    root
}

#[test]
fn every_command_prints_text_json_and_csv_and_saves_them() {
    let root = project();
    let folder = &root.path().join("project");
    fs::write(folder.join("logit.toml"), MODEL.replace("rrm", "rum")).unwrap();
    printed(folder, &["estimate", "logit.toml", "--out", "logit"]);
    let commands: [(&[&str], &str, &str); 9] = [
        (&["predict", "fit"], "prediction", "/shares/train"),
        (&["validate", "fit", "--holdout", "0.2"], "validation", "/mae"),
        (&["wtp", "fit", "b_time", "b_cost"], "wtp", "/robust_std_error"),
        (&["derive", "fit", "b_time / b_cost"], "derived", "/values/0/estimate"),
        (&["elasticities", "fit", "cost_car"], "elasticities", "/effects/0/elasticity/estimate"),
        (&["individuals", "fit"], "individuals", "/people/0/log_likelihood"),
        (&["test", "fit", "logit"], "test", "/vuong/statistic"),
        (&["profundity", "fit"], "profundity", "/attributes/0/estimate"),
        (&["bootstrap", "fit", "--replicates", "5"], "bootstrap", "/parameters/0/bootstrap_std_error"),
    ];
    for (command, file, key) in commands {
        let with = |options: &[&str]| printed(folder, &[command, options].concat());
        assert!(with(&["--out", "results", "--data", "data/commute.csv"]).contains("---"));
        assert!(with(&["--help"]).contains(&format!("  electio {} ", command[0])));
        let saved =
            |extension: &str| fs::read_to_string(folder.join(format!("results/{file}.{extension}"))).unwrap();
        assert_eq!(with(&["--csv", "--threads", "1"]), saved("csv"));
        let [shown, stored] = [with(&["--json", "--threads", "3"]), saved("json")]
            .map(|text| serde_json::from_str::<Value>(&text).unwrap());
        assert_eq!(number(shown.pointer(key).unwrap()), number(stored.pointer(key).unwrap()));
    }
    let probabilities = printed(folder, &["predict", "fit", "--probabilities"]);
    assert!(probabilities.starts_with("person,task,choice,p_train,p_bus,p_car\n"));
    assert_eq!(probabilities, fs::read_to_string(folder.join("results/probabilities.csv")).unwrap());
}

#[test]
fn a_fit_survives_moves_and_edits_of_the_model() {
    let root = project();
    let (root, rename) = (root.path(), |from: &str, to: &str| {
        fs::rename(root.path().join(from), root.path().join(to)).unwrap()
    });
    let expected = printed(root, &["predict", "project/fit"]);
    fs::write(root.join("project/model.toml"), "nonsense").unwrap();
    rename("project/fit", "elsewhere");
    assert_eq!(printed(root, &["predict", "elsewhere"]), expected);

    // Other data at the old distance from the folder are not mistaken for its own.
    fs::create_dir(root.join("data")).unwrap();
    fs::write(root.join("data/commute.csv"), "a,b\n1,2\n").unwrap();
    assert_eq!(printed(root, &["predict", "elsewhere"]), expected);

    rename("elsewhere", "project/fit");
    rename("project", "moved");
    assert_eq!(printed(root, &["predict", "moved/fit"]), expected);
    assert_eq!(printed(&root.join("moved/fit"), &["predict", "fit.json"]), expected);
    rename("moved/data", "moved/old");
    refused(root, &["predict", "moved/fit"], 2, "--data");
    assert_eq!(printed(root, &["predict", "moved/fit", "--data", "moved/old/commute.csv"]), expected);
}

#[test]
fn changed_data_are_not_taken_for_those_of_the_fit() {
    let root = project();
    let (folder, data) = (&root.path().join("project"), "data/commute.csv");
    let swapped = fs::read_to_string(folder.join(data))
        .unwrap()
        .replace("cost_bus", "x")
        .replace("cost_car", "cost_bus")
        .replacen(",x,", ",cost_car,", 1);
    fs::write(folder.join(data), swapped).unwrap();
    refused(folder, &["predict", "fit"], 2, "has changed since the fit");
    refused(folder, &["bootstrap", "fit", "--data", data], 2, "estimated on");
    assert!(printed(folder, &["predict", "fit", "--data", data]).contains("Market shares"));
}

#[test]
fn failed_and_damaged_fits_are_refused() {
    let root = project();
    let folder = &root.path().join("project");
    let whole: Value =
        serde_json::from_str(&fs::read_to_string(folder.join("fit/fit.json")).unwrap()).unwrap();
    for (pointer, value, status, words) in [
        ("/converged", json!(false), 1, "did not converge"),
        ("/solution/values", json!([1.0]), 2, "damaged"),
        ("/solution/values/0", json!(5.0), 2, "damaged"),
        ("/solution/names/0", json!("other"), 2, "damaged"),
        ("/solution/covariance/1", json!([]), 2, "damaged"),
        ("/solution/robust_covariance/0/0", json!(-1.0), 2, "damaged"),
        ("/solution", json!(null), 2, "not a result"),
        ("/record/model", json!("[utility"), 2, "damaged"),
        ("/record/vocabulary/compared", json!(["b_time"]), 2, "damaged"),
        ("/record/vocabulary/alternatives", json!([]), 2, "alternatives"),
    ] {
        let mut fit = whole.clone();
        *fit.pointer_mut(pointer).unwrap() = value;
        fs::write(folder.join("fit/fit.json"), fit.to_string()).unwrap();
        for command in [&["predict", "fit"][..], &["wtp", "fit", "b_time", "b_cost"], &["test", "fit", "fit"]]
        {
            refused(folder, command, status, words);
        }
    }
}

#[test]
fn a_comparison_gives_its_best_fit_or_the_one_named() {
    let root = project();
    let folder = &root.path().join("project");
    fs::write(folder.join("logit.toml"), MODEL.replace("rrm", "rum")).unwrap();
    printed(folder, &["estimate", "logit.toml", "--out", "logit"]);
    printed(folder, &["compare", "logit.toml", "model.toml", "--out", "both"]);
    let best = run(folder, &["predict", "both"]);
    assert_eq!(String::from_utf8_lossy(&best.stdout), printed(folder, &["predict", "fit"]));
    assert!(String::from_utf8_lossy(&best.stderr).contains("Using \"model\""));
    assert_eq!(
        printed(folder, &["wtp", "both", "b_time", "b_cost", "--model", "logit"]),
        printed(folder, &["wtp", "logit", "b_time", "b_cost"])
    );
    refused(folder, &["predict", "both", "--model", "other"], 2, "its models are logit, model");
}

#[test]
fn requests_that_can_have_no_effect_say_so() {
    let root = project();
    let folder = &root.path().join("project");
    refused(folder, &["derive", "fit", "b_time", "--data", "data/commute.csv"], 0, "--data has no effect");
    let fixed = MODEL.replace(
        "{}, b_cost = {}, asc_car = {}",
        "{ fixed = -0.1 }, b_cost = { fixed = -0.3 }, asc_car = { fixed = 0 }",
    );
    fs::write(folder.join("fixed.toml"), fixed).unwrap();
    printed(folder, &["estimate", "fixed.toml", "--out", "fixed"]);
    refused(folder, &["bootstrap", "fixed"], 2, "every parameter of the fit is fixed");
}
