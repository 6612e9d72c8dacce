//! The tables of the analyses, and their text for a terminal.

mod checks;
mod forecasts;
mod ratios;

use std::fmt;

pub(crate) use self::checks::tests_table;
use super::{
    Bootstrap, Derived, Elasticities, Individuals, PairTest, Prediction, Profundity, Quantity, Validation,
    Wtp,
};
use crate::error::Result;
use crate::report::{Cell, Grid};
use crate::store::{Folder, NewFile, Output, Stored, json_file};

/// The result of an analysis: text, JSON, and one table.
pub trait Tabulated: Stored + fmt::Display {
    /// The table, which `--csv` prints.
    fn table(&self) -> Grid;

    /// What to know about the figures.
    fn notes(&self) -> &[String];

    /// What [`Tabulated::save_with_table`] may write.
    fn output() -> Output {
        both_files::<Self>()
    }

    /// Saves the JSON, and the table beside it as CSV.
    fn save_with_table(&self, folder: &Folder) -> Result<()> {
        save_both(self, folder, None)
    }
}

fn table_file<T: Tabulated>() -> String {
    T::FILE.replace(".json", ".csv")
}

fn both_files<T: Tabulated>() -> Output {
    Output::new(T::COMMAND, T::FILE).and([table_file::<T>()])
}

fn save_both<T: Tabulated>(result: &T, folder: &Folder, more: Option<NewFile>) -> Result<()> {
    let both = [json_file(result, folder), NewFile::text(table_file::<T>(), result.table().to_csv())];
    folder.save(&T::output(), more.into_iter().chain(both).collect())
}

macro_rules! stored {
    ($($result:ty: $file:literal from $command:literal,)*) => {$(
        impl Stored for $result {
            const FILE: &'static str = $file;
            const COMMAND: &'static str = $command;
        }
    )*};
}

stored! {
    Prediction: "prediction.json" from "predict",
    Validation: "validation.json" from "validate",
    Wtp: "wtp.json" from "wtp",
    Derived: "derived.json" from "derive",
    Elasticities: "elasticities.json" from "elasticities",
    Individuals: "individuals.json" from "individuals",
    PairTest: "test.json" from "test",
    Profundity: "profundity.json" from "profundity",
    Bootstrap: "bootstrap.json" from "bootstrap",
}

/// The headers of [`cells`] after the first.
const ERRORS: [&str; 3] = ["robust s.e.", "lower 95%", "upper 95%"];

/// An estimate, its robust error and its interval.
fn cells(value: &Quantity, cell: fn(Option<f64>) -> Cell) -> [Cell; 4] {
    [Some(value.estimate), value.robust_std_error, value.lower, value.upper].map(cell)
}

/// A title, a table, and sentences below it.
fn page<'a>(
    out: &mut fmt::Formatter<'_>,
    title: &str,
    grid: Grid,
    notes: impl IntoIterator<Item = &'a String>,
) -> fmt::Result {
    write!(out, "{title}\n\n{}", grid.without_empty_columns().to_text())?;
    notes
        .into_iter()
        .enumerate()
        .try_for_each(|(index, note)| writeln!(out, "{}{note}", if index == 0 { "\n" } else { "" }))
}

/// The size of a sample, in words.
fn sample_text(tasks: usize, persons: usize) -> String {
    if tasks == persons { format!("{tasks} tasks") } else { format!("{tasks} tasks of {persons} people") }
}

fn log_likelihood_text(value: f64, error: f64) -> String {
    if error > 0.0 { format!("{value:.2} (simulation error {error:.2})") } else { format!("{value:.2}") }
}
