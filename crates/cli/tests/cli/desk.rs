//! A folder to run commands in.

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use tempfile::TempDir;

use crate::program::{electio, repository};

/// A folder with the example's data.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::copy(repository("examples/commute.csv"), folder.path().join("commute.csv")).unwrap();
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn output(&self, command: &str) -> Output {
        electio(&command.split(' ').collect::<Vec<_>>()).current_dir(&self.0).output().unwrap()
    }

    /// The exit status, and the output or, after a failure, the message.
    pub fn run(&self, command: &str) -> (i32, String) {
        let output = self.output(command);
        let text = if output.status.success() { output.stdout } else { output.stderr };
        (output.status.code().unwrap(), String::from_utf8(text).unwrap())
    }

    #[track_caller]
    pub fn text(&self, command: &str) -> String {
        let (status, text) = self.run(command);
        assert_eq!(status, 0, "{text}");
        text
    }

    #[track_caller]
    pub fn refuses(&self, command: &str, cause: &str) {
        let (status, message) = self.run(command);
        assert!(status == 2 && message.contains(cause), "{status}: {message}");
    }

    #[track_caller]
    pub fn estimate(&self, model: &str, out: &str) {
        self.write("model.toml", model);
        self.text(&format!("estimate model.toml --out {out}"));
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path(name)).ok()
    }
}
