//! Output that cannot be written gives a message or a quiet end, and never a panic or half a file.

use std::fs::{self, File};
use std::process::Command;

use crate::program::{electio, failure, repository};

fn example(name: &str) -> String {
    repository("examples").join(name).to_str().unwrap().to_owned()
}

/// Calls `test` on each of these commands, in a folder of its own.
fn for_each_command(test: impl Fn(&mut Command)) {
    let (model, data) = (example("commute.toml"), example("commute.csv"));
    let lines = [
        ["estimate", &model],
        ["check", &model],
        ["simulate", &model],
        ["init", &data],
        ["completions", "zsh"],
    ];
    for arguments in lines {
        let folder = tempfile::tempdir().unwrap();
        test(electio(&arguments).current_dir(&folder));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for_each_command(|command| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command.stdout(writer).output().unwrap();
        assert!(output.status.success(), "{command:?}: {output:?}");
    });
}

#[test]
fn full_standard_output_is_an_error() {
    for_each_command(|command| {
        let full = File::options().write(true).open("/dev/full").unwrap();
        assert!(failure(command.stdout(full), 2).contains("standard output"));
    });
}

#[test]
fn an_unwritable_folder_is_found_before_the_work() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let out = file.path().join("results");
    for (command, input) in [
        ("estimate", "commute.toml"),
        ("compare", "commute.toml"),
        ("check", "commute.toml"),
        ("simulate", "commute.toml"),
        ("init", "commute.csv"),
    ] {
        let output = electio(&[command, &example(input), "--out", out.to_str().unwrap()]).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{command}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("folder that you can write to"));
    }
}

#[test]
fn a_write_that_fails_halfway_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("simulated.csv");
    crate::program::text(&[
        "simulate",
        &example("commute.toml"),
        "--seed",
        "2",
        "--out",
        folder.path().to_str().unwrap(),
    ]);
    let before = fs::read(&old).unwrap();
    // A limit on the size of files stands in for a disk that fills up.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" simulate \"$1\" --out .";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_electio"), &example("commute.toml")]).current_dir(&folder);
    assert!(failure(&mut shell, 2).contains("simulated.csv"));
    assert!(fs::read(old).unwrap() == before);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "only the table and its record");
}
