//! The report of each kind of result.

mod comparison;
mod conjoint;
mod distributions;
mod fit;
mod formulas;
mod intervals;
mod nesting;
mod outcomes;
mod regret;
mod search;
mod utilities;

use super::{Grid, Report};

/// A result that has a report.
pub trait Reported {
    /// The name of every figure that the report may have, with `#` for a number. A file that stands in the way of
    /// one is then found before the work.
    const FIGURES: &'static [&'static str];
    /// The same for its tables.
    const TABLES: &'static [&'static str];

    /// The report, from the result alone.
    fn report(&self) -> Report;

    /// The one table that a paper would print.
    fn main_table(&self) -> Grid;
}
