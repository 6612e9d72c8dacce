//! Only the ratios of weights matter to a search, unless they are counts.

use electio::{Folder, SearchOptions, SearchResult, SearchSpec};
use serde_json::{Value, json};

use super::{candidates, data, file, search};

fn weighted(settings: &Value, weight: &str) -> Value {
    let mut keys = file(settings.clone(), candidates());
    (keys["variables"], keys["data"]["weight"]) = (json!({ "w": weight }), "w".into());
    keys
}

#[track_caller]
fn assert_same_models(first: &SearchResult, second: &SearchResult) {
    let models = |result: &SearchResult| -> Vec<_> {
        let members = result.front.iter().chain([&result.recommended]).map(|member| &member.scored);
        result.history.iter().chain(members).map(|one| (one.specification.clone(), one.figures.bic)).collect()
    };
    let (first, second) = (models(first), models(second));
    assert_eq!(first.len(), second.len());
    for (one, other) in first.iter().zip(&second) {
        assert!(one.0 == other.0 && (one.1 - other.1).abs() < 1e-3, "{one:?} is not {other:?}");
    }
}

#[test]
fn the_unit_of_the_weights_changes_nothing() {
    let table = data("lognormal, random constant", 80);
    for objectives in [["bic", "mae"], ["aic", "validation-ll"]] {
        let settings = json!({ "objectives": objectives, "max_random": 2, "front": 3 });
        let plain = search(file(settings.clone(), candidates()), &table, 40).unwrap();
        let heavy = search(weighted(&settings, "500"), &table, 40).unwrap();
        assert_same_models(&plain, &heavy);
        let [plain, heavy] = [plain, heavy].map(|result| result.history[0].figures.log_likelihood);
        assert!((heavy / plain - 500.0).abs() < 1e-6);
    }
    let settings = json!({ "distributions": "fixed" });
    let [small, large] = ["(1 + (person > 30)) / 1024", "(1 + (person > 30)) * 64"]
        .map(|weight| search(weighted(&settings, weight), &table, 60).unwrap());
    assert_same_models(&small, &large);
}

#[test]
fn counts_are_evidence() {
    let mut keys = weighted(&json!({ "distributions": "fixed", "objectives": ["bic"] }), "3");
    keys["data"]["counts"] = true.into();
    let result = search(keys, &data("logit", 50), 20).unwrap();
    for figures in result.history.iter().chain([&result.recommended.scored]).map(|model| model.figures) {
        let expected = figures.parameters as f64 * (3.0 * 400f64).ln() - 2.0 * figures.log_likelihood;
        assert!((figures.bic - expected).abs() < 1e-8);
    }
    assert!((result.fit.bic - result.recommended.scored.figures.bic).abs() < 1e-8);
}

#[test]
fn a_journal_with_the_weights_as_given_is_restated() {
    let spec = SearchSpec::from_json(weighted(&json!({ "distributions": "fixed" }), "500")).unwrap();
    let (table, directory) = (data("logit", 80), tempfile::tempdir().unwrap());
    let folder = Folder::create(directory.path()).unwrap();
    let run = || {
        let options = options!(SearchOptions { models: Some(30), folder: Some(&folder) });
        electio::search(&spec, &table, options).unwrap()
    };
    let (expected, path) = (run(), directory.path().join("journal.jsonl"));
    let as_released = |line: &str| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        if let Some(figures) = line.pointer_mut("/outcome/verdict/scored/figures") {
            let deviance = -2.0 * figures["log_likelihood"].as_f64().unwrap();
            figures["bic"] = (figures["bic"].as_f64().unwrap() + deviance * (1.0 - 1.0 / 500.0)).into();
        }
        format!("{line}\n")
    };
    let old: String = std::fs::read_to_string(&path).unwrap().lines().map(as_released).collect();
    std::fs::write(&path, old).unwrap();
    let resumed = run();
    assert!(resumed.models_resumed >= 30);
    assert_same_models(&resumed, &expected);
}
