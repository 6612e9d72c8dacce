//! The tables of the analyses, and their text for a terminal.

mod checks;
mod forecasts;
mod market;
mod partworths;
mod ratios;

use std::fmt;

pub(super) use self::checks::tests_table;
use super::formats::TableFormat;
use super::grid::{Cell, Grid};
use crate::analysis::{Quantity, Score};

/// The result of an analysis: text, and one table.
pub trait Tabulated: fmt::Display {
    /// The table, which `--csv` prints.
    fn table(&self) -> Grid;

    /// The tables that a paper would print, each with a name.
    fn paper_tables(&self) -> Vec<(&'static str, Grid)> {
        vec![("main", self.table())]
    }

    /// Those one after the other or, as CSV, the one table.
    fn to_format(&self, format: TableFormat) -> String {
        if format == TableFormat::Csv {
            return self.table().to_csv();
        }
        self.paper_tables().iter().map(|(_, grid)| grid.to_format(format)).collect::<Vec<_>>().join("\n")
    }
}

/// The headers of [`cells`] after the first.
const ERRORS: [&str; 3] = ["robust s.e.", "lower 95%", "upper 95%"];

/// An estimate, its robust error and its interval.
fn cells(value: &Quantity, cell: fn(Option<f64>) -> Cell) -> [Cell; 4] {
    [Some(value.estimate), value.robust_std_error, value.lower, value.upper].map(cell)
}

/// A share in per cent, with the two decimals that a change needs.
fn percent(share: Option<f64>) -> Cell {
    share.map_or(Cell::Empty, |share| {
        Cell::Number(share, format!("{}%", Cell::decimals(100.0 * share, 2).text()))
    })
}

/// How well each outcome is predicted.
fn answer_scores(score: &Score) -> Grid {
    Grid::of_records(score.answers.iter().map(|own| {
        [
            ("outcome", Cell::from(&own.outcome)),
            ("MAE of shares", Cell::decimals(own.mae, 2)),
            ("hit rate", Cell::percent(own.hit_rate)),
            ("RMS error", Cell::significant(own.rmse)),
        ]
    }))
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
