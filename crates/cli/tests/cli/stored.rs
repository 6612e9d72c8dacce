//! Results of format version 1 open whole in this release.
//!
//! Release 0.1.0 wrote `fixtures/format-1`, and nothing in it may be regenerated. The reports were left out, and the
//! folder was renamed `/study` in the recorded paths, so the data are found only as they are after a move.

use std::fs;

use electio::analysis::Prediction;
use electio::{Comparison, Fit, SearchResult, Stored};
use serde_json::Value;
use tempfile::TempDir;

use crate::folders::copy_folder;
use crate::program::{json, number, repository, text};

/// A copy of the fixtures.
struct Study(TempDir);

impl Study {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        copy_folder(&repository("crates/cli/tests/cli/fixtures/format-1"), folder.path());
        Self(folder)
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn stored(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn assert_opens_whole<T: Stored>(&self, folder: &str) {
        let name = format!("{folder}/{}", T::FILE);
        let again = T::from_json(&self.read(&name), &name).unwrap().to_json();
        let mut stored = self.stored(&name);
        // These describe the file, and not the result.
        stored
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "format_version" && key != "relative_data_path");
        assert_holds(&serde_json::from_str(&again).unwrap(), &stored, &name);
    }
}

/// `new` may have more keys than `old`, but has every value of it.
fn assert_holds(new: &Value, old: &Value, place: &str) {
    match old {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, old)| assert_holds(&new[key], old, &format!("{place}/{key}")));
        }
        Value::Array(items) => {
            assert_eq!(new.as_array().map(Vec::len), Some(items.len()), "{place}");
            items.iter().enumerate().for_each(|(i, old)| assert_holds(&new[i], old, &format!("{place}/{i}")));
        }
        _ => assert_eq!(new, old, "{place}"),
    }
}

#[test]
fn no_value_is_lost_in_reading() {
    let study = Study::new();
    study.assert_opens_whole::<Fit>("fit");
    study.assert_opens_whole::<Prediction>("fit");
    study.assert_opens_whole::<Comparison>("comparison");
    study.assert_opens_whole::<SearchResult>("search");
}

#[test]
fn each_result_gives_its_report() {
    let study = Study::new();
    for (folder, file, measure, figure) in [
        ("fit", "fit.json", "/bic", "density-2"),
        ("comparison", "comparison.json", "/models/3/bic", "gains"),
        ("search", "search.json", "/recommended/bic", "front"),
    ] {
        text(&["report", &study.path(folder)]);
        let page = study.read(&format!("{folder}/report.html"));
        let bic = number(study.stored(&format!("{folder}/{file}")).pointer(measure).unwrap());
        assert!([1, 2].iter().any(|digits| page.contains(&format!(">{bic:.digits$}<"))), "{folder}");
        assert!(page.contains(&format!("figures/{figure}.svg")), "{folder}");
        assert!(!page.contains("/study"), "the report of the {folder} tells its author's folders");
    }
}

#[test]
fn the_fits_find_their_data_and_predict_as_they_did() {
    let study = Study::new();
    let (now, then) = (json(&["predict", &study.path("fit")]), study.stored("fit/prediction.json"));
    for alternative in ["train", "bus", "car"] {
        assert!((number(&now["shares"][alternative]) - number(&then["shares"][alternative])).abs() < 1e-3);
    }
    for folder in ["fit", "search"] {
        let fitted = number(&study.stored(&format!("{folder}/fit.json"))["log_likelihood"]);
        assert!((number(&json(&["predict", &study.path(folder)])["log_likelihood"]) - fitted).abs() < 0.2);
        assert!(text(&["export", &study.path(folder), "--to", "apollo"]).contains("trips.csv"));
    }
}

#[test]
fn the_search_resumes_from_every_line_of_its_journal() {
    let study = Study::new();
    let (journal, before) = (study.read("search/journal.jsonl"), study.stored("search/search.json"));
    let result =
        json(&["search", &study.path("search.toml"), "--out", &study.path("search"), "--models", "20"]);
    assert_eq!(result["models_resumed"], journal.lines().count() - 1);
    assert_eq!(result["models_estimated"], 20);
    assert!(study.read("search/journal.jsonl").starts_with(&journal));
    let after = study.stored("search/search.json");
    for (i, model) in before["history"].as_array().unwrap().iter().enumerate() {
        assert_holds(&after["history"][i], model, "history");
    }
}
