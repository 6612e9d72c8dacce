//! Running the program as a user does.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

/// The program with these arguments.
pub fn electio(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_electio"));
    command.args(arguments);
    command
}

/// The standard output of a run that must succeed.
#[track_caller]
pub fn text(arguments: &[&str]) -> String {
    let Output { status, stdout, stderr } = electio(arguments).output().unwrap();
    assert!(status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The result of a run with `--json` that must succeed.
#[track_caller]
pub fn json(arguments: &[&str]) -> Value {
    serde_json::from_str(&text(&[arguments, &["--json"]].concat())).unwrap()
}

/// A number in a result.
#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

/// A file or folder of the checkout.
pub fn repository(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

/// The standard error of a run that must end with this status.
#[track_caller]
pub fn failure(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(status), "{command:?}: {message}");
    message
}

/// The options of each answer to a question of `init`.
pub fn answers(question: &str) -> Vec<Vec<String>> {
    let words = |options: &str| {
        let parts = options.split('\'').zip([false, true].into_iter().cycle());
        let words = parts.flat_map(|(part, is_quoted)| part.split(move |letter| letter == ' ' && !is_quoted));
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    };
    question
        .lines()
        .filter_map(|line| line.split_once(". pass "))
        .map(|(_, options)| words(options))
        .collect()
}
