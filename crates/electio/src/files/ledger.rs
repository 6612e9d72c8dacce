//! A folder's record of what electio wrote in it.
//!
//! `.electio-COMMAND` has a line `HASH NAME` for each file. With a record for each command, different commands can
//! save in one folder at the same time.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

const PREFIX: &str = ".electio-";

/// Where a file in an output folder came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// This command wrote it, and it is as written.
    Written(String),
    /// This command wrote it, but left no record by which to tell whether it has changed.
    Unrecorded(&'static str),
    /// Someone has changed it since electio wrote it.
    Changed,
    /// Nothing says that electio wrote it.
    Foreign,
}

struct Entry {
    command: String,
    hash: String,
    name: String,
}

/// The records of all commands.
pub(crate) struct Ledger(Vec<Entry>);

impl Ledger {
    /// A record that cannot be read vouches for no file.
    pub fn read(folder: &Path) -> Self {
        let mut entries = Vec::new();
        for record in fs::read_dir(folder).into_iter().flatten().flatten() {
            let file = record.file_name();
            let Some(command) = file.to_str().and_then(|name| name.strip_prefix(PREFIX)) else { continue };
            let text = fs::read_to_string(record.path()).unwrap_or_default();
            entries.extend(text.lines().filter_map(|line| line.split_once(' ')).map(|(hash, name)| Entry {
                command: command.to_owned(),
                hash: hash.to_owned(),
                name: name.to_owned(),
            }));
        }
        Self(entries)
    }

    pub fn lists(&self, name: &str) -> bool {
        self.0.iter().any(|entry| entry.name == name)
    }

    /// The provenance of a listed file. Of several commands that have written these very contents, `asking` counts.
    pub fn provenance(&self, name: &str, hash: &str, asking: &str) -> Provenance {
        let writers = self.0.iter().filter(|entry| entry.name == name && entry.hash == hash);
        let writer = writers.max_by_key(|entry| entry.command == asking);
        writer.map_or(Provenance::Changed, |entry| Provenance::Written(entry.command.clone()))
    }

    /// The name and text of a command's record, with new files and their hashes. It is saved before those files,
    /// and keeps the last hash of each one that they replace, so that a kill in between blocks nothing.
    pub fn extended(&self, folder: &Path, command: &str, files: &[(&str, &str)]) -> (String, String) {
        let own = self.0.iter().filter(|entry| entry.command == command && folder.join(&entry.name).exists());
        let last: std::collections::BTreeMap<&str, &str> = own.map(|e| (&*e.name, &*e.hash)).collect();
        let new = files.iter().filter(|(name, hash)| last.get(name) != Some(hash)).copied();
        let lines = last.clone().into_iter().chain(new).map(|(name, hash)| [hash, " ", name, "\n"].concat());
        (format!("{PREFIX}{command}"), lines.collect())
    }
}

/// A hash of a file's contents.
pub(super) fn hash(path: &Path) -> io::Result<String> {
    let mut hasher = Xxh3::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:016x}", hasher.digest()))
}
