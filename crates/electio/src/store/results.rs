//! The files that each kind of result is saved as.

use electio_table::Table;

use super::paths::{model_file, with_data_path};
use super::{RECOMMENDED, Stored, json_file, output};
use crate::analysis::{
    Bootstrap, Derived, Elasticities, Individuals, PairTest, Partworths, Prediction, Profiles, Profundity,
    Validation, Wtp,
};
use crate::error::Result;
use crate::files::{Folder, NewFile, Output};
use crate::report::{Illustrated, Report, Reported, TableFormat, Tabulated};
use crate::{Comparison, Fit, SearchOptions, SearchResult, SearchSpec};

const PAPER_FORMATS: [TableFormat; 2] = [TableFormat::Latex, TableFormat::Markdown];
const AUDIT: &str = "check.json";
const PROBABILITIES: &str = "probabilities.csv";
pub(crate) const SIMULATED: &str = "simulated.csv";
/// The model file and the search file that `init` writes.
pub const DRAFT_FILES: [&str; 2] = ["model.toml", "search.toml"];

impl Stored for Fit {
    const FILE: &'static str = "fit.json";
    const COMMAND: &'static str = "estimate";

    fn relocate(&mut self, find: &dyn Fn(&mut Fit)) {
        find(self);
    }
}

impl Stored for Comparison {
    const FILE: &'static str = "comparison.json";
    const COMMAND: &'static str = "compare";

    fn relocate(&mut self, find: &dyn Fn(&mut Fit)) {
        self.models.iter_mut().for_each(|model| find(&mut model.fit));
    }
}

impl Stored for SearchResult {
    const FILE: &'static str = "search.json";
    const COMMAND: &'static str = "search";

    fn relocate(&mut self, find: &dyn Fn(&mut Fit)) {
        find(&mut self.fit);
        let members = self.front.iter_mut().chain(&mut self.rules).chain(&mut self.benchmarks);
        let refit = self.refit.as_mut().map(|refit| &mut refit.model_text);
        for text in members.chain([&mut self.recommended]).map(|member| &mut member.model_text).chain(refit) {
            *text = with_data_path(text, |table, _| self.fit.record.paths().nth(table)?.clone());
        }
    }
}

/// A main file, and all that the report of a `T` may add.
pub(super) fn report_output<T: Reported>(command: &'static str, file: &str) -> Output {
    output(command, file).and(Report::file_names(T::FIGURES, T::TABLES))
}

macro_rules! with_report {
    ($($result:ty),*) => {$(
        impl $result {
            /// What [`Self::save_with_report`] may write.
            pub fn output() -> Output {
                report_output::<Self>(Self::COMMAND, Self::FILE)
            }

            /// Saves the result, its report, and the report's figures and tables.
            pub fn save_with_report(&self, folder: &Folder) -> Result<()> {
                folder.save(&Self::output(), self.report().files().chain([json_file(self, folder)]).collect())
            }
        }
    )*};
}

with_report!(Fit, Comparison);

impl SearchResult {
    /// What [`Self::save_all`] may write.
    pub fn output() -> Output {
        let models = [Fit::FILE, RECOMMENDED, "models/model-#.toml", "models/benchmark-#.toml"];
        report_output::<Self>(Self::COMMAND, Self::FILE).and(models)
    }

    /// Saves the result, its report, the model files, and the recommended model's file and fit.
    pub fn save_all(&self, folder: &Folder) -> Result<()> {
        let models = self
            .model_files()
            .into_iter()
            .map(|(name, text)| model_file(folder, name.unwrap_or(RECOMMENDED), text));
        let results = [json_file(&self.fit, folder), json_file(self, folder)];
        folder.save(&Self::output(), models.chain(self.report().files()).chain(results).collect())
    }
}

/// Searches the specifications that a search file allows, and saves the result if there is a folder.
///
/// # Errors
/// If the file or the data are at fault, if the folder holds another search or a file that would be lost, or if no model can be estimated.
pub fn search(spec: &SearchSpec, table: &Table, options: SearchOptions) -> Result<SearchResult> {
    crate::search::run(spec, table, options, &SearchResult::output(), SearchResult::save_all)
}

/// A result that is saved as JSON, with its table beside it as CSV. One with figures is meant for a paper: it has those,
/// and its tables as LaTeX and Markdown too.
pub(crate) trait Analysis: Stored + Tabulated + Illustrated {
    /// What to know about the figures.
    fn notes(&self) -> &[String];

    /// What [`Analysis::save_with_table`] may write.
    fn output() -> Output {
        let probabilities = (Self::COMMAND == Prediction::COMMAND).then_some(PROBABILITIES);
        let for_paper = PAPER_FORMATS.iter().filter(|_| !Self::FIGURES.is_empty());
        let tables = for_paper.chain([&TableFormat::Csv]).map(|&format| table_file::<Self>(format));
        let figures = Self::FIGURES.iter().map(|name| format!("{name}.svg"));
        output(Self::COMMAND, Self::FILE).and(tables).and(figures).and(probabilities)
    }

    /// Only a prediction has `probabilities`.
    fn save_with_table(&self, probabilities: Option<&Table>, folder: &Folder) -> Result<()> {
        let probabilities = probabilities.map(|table| csv_file(PROBABILITIES, table));
        let mut texts = self.figure_files();
        if !texts.is_empty() {
            texts.extend(PAPER_FORMATS.map(|format| (table_file::<Self>(format), self.to_format(format))));
        }
        texts.push((table_file::<Self>(TableFormat::Csv), self.to_format(TableFormat::Csv)));
        let files = texts.into_iter().map(|(name, text)| NewFile::text(name, text));
        folder.save(
            &Self::output(),
            probabilities.into_iter().chain([json_file(self, folder)]).chain(files).collect(),
        )
    }
}

fn table_file<T: Stored>(format: TableFormat) -> String {
    T::FILE.replace("json", format.extension())
}

fn csv_file<'a>(name: &str, table: &'a Table) -> NewFile<'a> {
    NewFile::streamed(name, |file| table.write_csv(file))
}

macro_rules! analyses {
    ($($result:ty: $file:literal from $command:literal,)*) => {$(
        impl Analysis for $result {
            fn notes(&self) -> &[String] {
                &self.notes
            }
        }

        impl Stored for $result {
            const FILE: &'static str = $file;
            const COMMAND: &'static str = $command;
        }
    )*};
}

analyses! {
    Prediction: "prediction.json" from "predict",
    Validation: "validation.json" from "validate",
    Wtp: "wtp.json" from "wtp",
    Derived: "derived.json" from "derive",
    Elasticities: "elasticities.json" from "elasticities",
    Individuals: "individuals.json" from "individuals",
    PairTest: "test.json" from "test",
    Profundity: "profundity.json" from "profundity",
    Bootstrap: "bootstrap.json" from "bootstrap",
    Partworths: "partworths.json" from "partworths",
    Profiles: "profiles.json" from "profiles",
}

macro_rules! without_figures {
    ($($result:ty),*) => {$(impl Illustrated for $result {})*};
}

without_figures!(
    Validation,
    Wtp,
    Derived,
    Elasticities,
    Individuals,
    PairTest,
    Profundity,
    Bootstrap,
    Profiles
);

pub(crate) fn audit_output() -> Output {
    output("check", AUDIT)
}

pub(crate) fn save_audit(json: &str, folder: &Folder) -> Result<()> {
    folder.save(&audit_output(), vec![NewFile::text(AUDIT, json)])
}

pub(crate) fn save_simulated(table: &Table, folder: &Folder) -> Result<()> {
    folder.save(&output("simulate", SIMULATED), vec![csv_file(SIMULATED, table)])
}

/// Writes the texts of a model file and a search file, or neither if one exists.
pub(crate) fn save_draft(texts: [&str; 2], folder: &Folder) -> Result<()> {
    folder
        .write_new(DRAFT_FILES.iter().zip(texts).map(|(name, text)| model_file(folder, name, text)).collect())
}
