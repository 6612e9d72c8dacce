//! `init`, `check`, `completions` and the help.

use std::fs;

use crate::program::{electio, failure, json, repository, text};

#[test]
fn init_writes_files_that_run_and_never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    fs::copy(repository("examples/commute.csv"), path("my trips.csv")).unwrap();
    let arguments = ["init", &path("my trips.csv"), "--out", &path("first")];
    assert!(text(&arguments).contains("`choice` holds the choice"));
    let model = fs::read_to_string(path("first/model.toml")).unwrap();
    assert!(model.contains("path = \"../my trips.csv\""), "{model}");
    assert_eq!(json(&["check", &path("first/model.toml")])["persons"], 500);
    assert_eq!(json(&["estimate", &path("first/model.toml")])["converged"], true);

    fs::remove_file(path("first/model.toml")).unwrap();
    fs::write(path("first/search.toml"), "mine").unwrap();
    assert!(failure(&mut electio(&arguments), 2).contains("search.toml: the file exists"));
    assert_eq!(fs::read_to_string(path("first/search.toml")).unwrap(), "mine");
    assert_eq!(fs::read_dir(path("first")).unwrap().count(), 1);
}

#[test]
fn every_command_has_an_example_and_is_completed() {
    let help = text(&["--help"]);
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"estimate"));
    let scripts = ["bash", "zsh", "fish", "powershell"].map(|shell| text(&["completions", shell]));
    for command in commands.into_iter().filter(|command| *command != "help") {
        let help = text(&[command, "--help"]);
        let example = help.split("Example").nth(1).unwrap_or_default();
        assert!(example.contains(&format!("electio {command}")), "{command} has no example");
        assert!(scripts.iter().all(|script| script.contains(command)));
    }
}
