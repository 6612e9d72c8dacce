//! Recognises electio's files by their contents, in a folder that has no record of them: one that release 0.2.0
//! wrote, or one that was copied without its hidden files.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::paths::with_data_path;
use super::{RECOMMENDED, REPORT, Stored};
use crate::files::{Ledger, Output, Provenance};
use crate::report::Report;
use crate::{Comparison, Fit, SearchResult};

/// The provenance of a file that `output` would take, and that the ledger does not list.
pub(super) fn provenance(folder: &Path, name: &str, output: &Output, ledger: &Ledger) -> Provenance {
    let contents = Contents { folder, ledger };
    let own = |is_recognised: bool| is_recognised.then_some(output.command);
    let command = match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
        "toml" => return contents.model_file(name),
        _ if name == Report::FILE || name.contains('/') => contents.report_with(name),
        _ if name == Fit::FILE => contents.fit(),
        "json" => own(contents.result(name).is_some()),
        // A table goes with the result beside it.
        "csv" => own(contents.result(&output.patterns[0]).is_some()),
        _ => own(contents.text(name).lines().next().is_some_and(|line| line.contains("written by electio"))),
    };
    command.map_or(Provenance::Foreign, Provenance::Unrecorded)
}

struct Contents<'a> {
    folder: &'a Path,
    ledger: &'a Ledger,
}

impl Contents<'_> {
    /// The text of an unrecorded file. One that is recorded came later, and says nothing of the others.
    fn text(&self, name: &str) -> String {
        let path = self.folder.join(name);
        let is_evidence = path.is_file() && !self.ledger.lists(name);
        is_evidence.then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default()
    }

    /// A stored result, or the audit of `check`.
    fn result(&self, name: &str) -> Option<Value> {
        let is_result = |json: &Value| json["format_version"].is_u64() || json["problems"].is_array();
        serde_json::from_str(&self.text(name)).ok().filter(is_result)
    }

    /// The command that wrote `fit.json`.
    fn fit(&self) -> Option<&'static str> {
        let (fit, search) = (self.result(Fit::FILE)?, self.result(SearchResult::FILE));
        let is_recommended = search.is_some_and(|search| search["fit"]["solution"] == fit["solution"]);
        Some(if is_recommended { SearchResult::COMMAND } else { Fit::COMMAND })
    }

    /// The command that wrote the report, if `name` is its page or a file that the page lists.
    fn report_with(&self, name: &str) -> Option<&'static str> {
        let page = self.text(Report::FILE);
        let files = Report::files_of_page(&page)?;
        let (result, command) = if files.contains(&"tables/front.csv") {
            (SearchResult::FILE, SearchResult::COMMAND)
        } else if files.contains(&"tables/comparison.csv") {
            (Comparison::FILE, Comparison::COMMAND)
        } else {
            (Fit::FILE, Fit::COMMAND)
        };
        let command = if self.folder.join(result).exists() { command } else { REPORT };
        (name == Report::FILE || files.contains(&name)).then_some(command)
    }

    /// `search.json` holds the text of its model files. Those of earlier fronts have only their title to go by.
    fn model_file(&self, name: &str) -> Provenance {
        let (text, search) = (self.text(name), self.result(SearchResult::FILE).unwrap_or_default());
        let mut members =
            ["front", "benchmarks"].into_iter().filter_map(|list| search[list].as_array()).flatten();
        let member = match name {
            RECOMMENDED => search.get("recommended"),
            _ => members.find(|member| member["model"] == name),
        };
        let is_titled = text.lines().next().is_some_and(|title| title.ends_with(" training people."));
        let pathless = |text: &str| with_data_path(text, |_, _| Some("".into()));
        match member.and_then(|member| member["model_text"].as_str()) {
            Some(written) if pathless(written) != pathless(&text) => Provenance::Changed,
            None if !is_titled || name == RECOMMENDED => Provenance::Foreign,
            _ => Provenance::Unrecorded(SearchResult::COMMAND),
        }
    }
}
