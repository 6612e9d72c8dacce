//! The search file. Reading checks each key alone; the space checks the whole against the data.

mod candidate;
mod settings;

use std::path::Path;

use electio_table::Table;
use serde_json::Value;

pub use self::candidate::{CandidateSpec, Sharing, Transform};
pub use self::settings::{GroupingKeys, Holdout, Method, Objective, Settings};
use crate::error::{Problems, Result};
use crate::spec::{DataSpec, Document, DrawSpec, Entry, Expr};

const SECTIONS: [&str; 7] =
    ["data", "alternatives", "variables", "attributes", "draws", "search", "candidates"];

/// A search file.
#[derive(Clone, Debug, PartialEq)]
pub struct SearchSpec {
    /// `[data]`, `[alternatives]` and `[variables]`.
    pub data: DataSpec,
    /// The seed of the search.
    pub seed: u64,
    pub(crate) draws: DrawSpec,
    pub(crate) settings: Settings,
    /// The constants, and then the attributes and the other candidates in the order written.
    pub(crate) candidates: Vec<CandidateSpec>,
    source: Value,
}

impl SearchSpec {
    /// Reads a search file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_root(&Document::read(path.as_ref())?.root())
    }

    /// Parses a search file. Messages call it `file_name`, and paths in it start from `base_dir`.
    pub fn parse(text: &str, file_name: &str, base_dir: impl AsRef<Path>) -> Result<Self> {
        Self::from_root(&Document::parse(text, file_name, base_dir.as_ref())?.root())
    }

    /// Takes a dictionary of the file's shape.
    pub fn from_json(value: Value) -> Result<Self> {
        Self::from_root(&Document::from_json(value).root())
    }

    /// The file as a dictionary, with [`Self::seed`] and without the path of the data. It is all that a worker
    /// needs besides the table.
    pub fn to_json(&self) -> Value {
        let mut source = self.source.clone();
        source["search"]["seed"] = self.seed.into();
        if let Some(data) = source.get_mut("data").and_then(Value::as_object_mut) {
            data.shift_remove("path");
            let joins = match data.get_mut("join") {
                Some(Value::Array(joins)) => joins.iter_mut().collect(),
                only => Vec::from_iter(only),
            };
            for (join, spec) in joins.into_iter().filter_map(Value::as_object_mut).zip(&self.data.joins) {
                join.shift_remove("path");
                join.insert("name".to_owned(), spec.name.clone().into());
            }
        }
        source
    }

    pub(crate) fn from_root(root: &Entry<'_>) -> Result<Self> {
        if let Some(utility) = root.get("utility") {
            let error = utility.key_error("this is a model file, not a search file");
            return Err(error.with_help("run `electio estimate`, or replace [utility] by [candidates.NAME]"));
        }
        root.allow(&SECTIONS)?;
        let mut problems = Problems::default();
        let data = problems.note(DataSpec::from_root(root)).unwrap_or_default();
        if let Some(sample) = root.get("data").and_then(|data| data.get("sample")) {
            let error = sample.key_error("a search judges predictions, and so needs all alternatives");
            problems.push(
                error.with_help(
                    "remove `sample`; `keep = \"lottery(1) < 0.1\"` searches on a tenth of the rows",
                ),
            );
        }
        let draws = problems.note(DrawSpec::from_root(root)).unwrap_or_default();
        let settings = problems.note(root.optional("search", Settings::read)).flatten().unwrap_or_default();
        let candidates = problems.note(CandidateSpec::read_all(root)).unwrap_or_default();
        problems.finish()?;
        Ok(Self { data, seed: settings.seed, draws, settings, candidates, source: root.value().clone() })
    }

    /// Reads the columns that the search uses, from `path` or else from the file that it names.
    pub fn read_data(&self, path: Option<&Path>) -> Result<Table> {
        self.data.read_table(path, &self.all_expressions()?)
    }

    /// [`Self::expressions`], and those of the model files that the search names.
    pub fn all_expressions(&self) -> Result<Vec<Expr>> {
        // Benchmarks and starting models may use any column.
        let Settings { benchmarks, start, .. } = &self.settings;
        let models = Problems::gather(benchmarks.iter().chain(start).map(crate::Spec::read))?;
        let theirs = models.iter().flat_map(|model| {
            model.expressions().chain(model.data.variables.iter().map(|(_, definition)| definition))
        });
        Ok(self.expressions().chain(theirs).cloned().collect())
    }

    /// Every expression under `[search]` and `[candidates]`.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let splits = [&self.settings.validation, &self.settings.test].into_iter();
        let splits =
            splits.filter_map(|split| if let Holdout::Where(who) = split { Some(who) } else { None });
        splits.chain(self.candidates.iter().flat_map(|candidate| &candidate.values).map(|(_, value)| value))
    }
}
