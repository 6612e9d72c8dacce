//! `electio search`: its files, and its journal under kills, signals and rivals.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::program::{electio, json, repository};

/// A copy of the example search, with fixed coefficients so that it is quick.
struct Setup(tempfile::TempDir);

impl Setup {
    fn new() -> Self {
        let setup = Self(tempfile::tempdir().unwrap());
        let search = fs::read_to_string(repository("examples/commute-search.toml")).unwrap();
        fs::write(setup.path("search.toml"), search.replace("[search]", "[search]\ndistributions = 'fixed'"))
            .unwrap();
        fs::copy(repository("examples/commute.csv"), setup.path("commute.csv")).unwrap();
        setup
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, out: &str, more: &[&str]) -> Command {
        let mut command = electio(&[&["search", "search.toml", "--json", "--out", out], more].concat());
        command.current_dir(self.0.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, out: &str, more: &[&str]) -> Value {
        finish(self.command(out, more).spawn().unwrap())
    }

    /// Starts a search in `out`, and waits until its journal has some lines.
    fn start(&self, more: &[&str]) -> Child {
        let mut child = self.command("out", more).spawn().unwrap();
        while self.journal().split(|&byte| byte == b'\n').count() < 25 {
            assert!(child.try_wait().unwrap().is_none(), "the search ended early");
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        child
    }

    fn journal(&self) -> Vec<u8> {
        fs::read(self.path("out/journal.jsonl")).unwrap_or_default()
    }

    #[track_caller]
    fn assert_refused(&self, more: &[&str], cause: &str) {
        let output = self.command("out", &[&["--models", "40"], more].concat()).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(cause), "{message}");
    }
}

fn finish(child: Child) -> Value {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_model_files_refit_from_anywhere_and_the_folder_predicts() {
    let setup = Setup::new();
    let result = setup.run("out", &["--models", "60"]);
    assert_eq!((&result["models_estimated"], &result["models_failed"]), (&60.into(), &0.into()));
    for member in result["front"].as_array().unwrap().iter().chain([&result["recommended"]]) {
        let model = setup.path("out").join(member["model"].as_str().unwrap());
        let fit = json(&["estimate", model.to_str().unwrap()]);
        assert_eq!((&fit["bic"], &fit["log_likelihood"]), (&member["bic"], &member["log_likelihood"]));
        assert!(member["mae"].is_f64() && member["validation_log_likelihood"].is_f64());
    }
    assert_eq!(json(&["predict", setup.path("out").to_str().unwrap()])["persons"], 500);
}

#[test]
fn a_killed_search_resumes_from_a_torn_journal_to_the_same_result() {
    let (setup, budget) = (Setup::new(), ["--models", "400", "--seed", "3"]);
    let mut child = setup.start(&budget);
    child.kill().unwrap();
    child.wait().unwrap();
    let mut journal = setup.journal();
    journal.truncate(journal.len() - 30);
    fs::write(setup.path("out/journal.jsonl"), &journal).unwrap();
    let whole_lines = journal.iter().filter(|&&byte| byte == b'\n').count();

    let mut resumed = setup.run("out", &budget);
    assert_eq!(resumed["models_resumed"], whole_lines - 1);
    let unbroken = setup.run("other", &[&budget[..], &["--threads", "1"]].concat());
    for key in ["seconds", "models_resumed"] {
        resumed[key] = unbroken[key].clone();
    }
    assert_eq!(resumed, unbroken);
    let lines = |out: &str| {
        let text = fs::read_to_string(setup.path(out).join("journal.jsonl")).unwrap();
        text.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>()
    };
    assert!(lines("out") == lines("other"));
}

#[cfg(unix)]
#[test]
fn a_second_search_is_locked_out_and_ctrl_c_prints_the_front() {
    let setup = Setup::new();
    let child = setup.start(&["--time", "600"]);
    setup.assert_refused(&[], "another search is running");
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    let result = finish(child);
    assert_eq!(result["ending"], "interrupted");
    assert!(setup.path("out").join(result["front"][0]["model"].as_str().unwrap()).exists());
}

#[test]
fn changed_files_are_refused_and_leave_the_journal_as_it_is() {
    let setup = Setup::new();
    setup.run("out", &["--models", "20"]);
    // Not even an unfinished line may be tidied away.
    let journal = [setup.journal(), b"{\"specif".to_vec()].concat();
    fs::write(setup.path("out/journal.jsonl"), &journal).unwrap();
    setup.assert_refused(&["--seed", "2"], "with seed 1");
    let edits = [
        ("search.toml", "validation = 0.2", "validation = 0.3", "search file was different"),
        ("commute.csv", ",train\n", ",bus\n", "data were different"),
        ("out/journal.jsonl", "\"format_version\":1", "\"format_version\":9", "format version 9"),
        ("out/journal.jsonl", "{", "", "not the journal of a search"),
    ];
    for (file, old, new, cause) in edits {
        let text = fs::read_to_string(setup.path(file)).unwrap();
        fs::write(setup.path(file), text.replacen(old, new, 1)).unwrap();
        setup.assert_refused(&[], cause);
        fs::write(setup.path(file), text).unwrap();
    }
    assert!(setup.journal() == journal);

    let commented = fs::read_to_string(setup.path("search.toml")).unwrap() + "# A comment changes nothing.\n";
    fs::write(setup.path("search.toml"), commented).unwrap();
    assert_eq!(setup.run("out", &["--models", "30"])["models_estimated"], 30);
}

/// The commuters minimise regret, and mixing gains twice as much as the rule does.
#[test]
fn a_search_that_is_cut_short_does_not_credit_a_rule_with_what_mixing_gained() {
    let search = repository("examples/commute-search.toml");
    for models in ["30", "45", "60"] {
        let folder = tempfile::tempdir().unwrap();
        let [search, out] = [&search, folder.path()].map(|path| path.to_str().unwrap());
        let comparison = &json(&["search", search, "--models", models, "--out", out])["rule_comparison"];
        assert_eq!(comparison["winner"], "rrm", "{models} models: {}", comparison["sentence"]);
    }
}
