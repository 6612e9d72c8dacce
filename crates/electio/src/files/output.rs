//! The files that one kind of result may take in a folder.

use std::fs;
use std::path::Path;

use super::ledger::{Ledger, Provenance};

/// What a command may write, as far as that is known before its work.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) command: &'static str,
    /// Paths from the folder, with the main file first. A `#` in a file's name stands for any number.
    pub(crate) patterns: Vec<String>,
    /// Tells by its contents where a file of a folder came from, if the ledger does not list it.
    pub(crate) recognise: fn(&Path, &str, &Output, &Ledger) -> Provenance,
}

impl Output {
    /// The same with more files.
    pub(crate) fn and(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.patterns.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// The names that it takes in `folder`: those without a number, and the numbered ones that exist.
    pub(super) fn names_in(&self, folder: &Path) -> Vec<String> {
        let expand = |pattern: &String| {
            let Some((before, after)) = pattern.split_once('#') else { return vec![pattern.clone()] };
            let subfolder = &before[..before.rfind('/').map_or(0, |slash| slash + 1)];
            let entries = fs::read_dir(folder.join(subfolder)).into_iter().flatten().flatten();
            let is_numbered = |name: &String| {
                let number = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
                number.is_some_and(|number| number.parse::<u64>().is_ok())
            };
            let names = entries.map(|entry| format!("{subfolder}{}", entry.file_name().to_string_lossy()));
            names.filter(is_numbered).collect()
        };
        self.patterns.iter().flat_map(expand).collect()
    }
}
