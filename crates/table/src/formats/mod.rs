//! Binary formats, each read through its own library.

mod arrow;
pub(crate) mod compressed;
pub(crate) mod excel;
mod labels;
pub(crate) mod parquet;
pub(crate) mod rds;
pub(crate) mod spss;
pub(crate) mod stata;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::column::Fault;
use crate::read::Request;
use crate::{Column, TableError};

/// Runs a reader, names the file in its errors, and turns a library's panic on a damaged file into one.
pub(crate) fn guarded<T>(
    request: &Request,
    read: impl FnOnce() -> Result<T, TableError>,
) -> Result<T, TableError> {
    let result = catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(damaged("its contents are inconsistent")));
    result.map_err(|error| error.at(request.source))
}

fn damaged(cause: impl Display) -> TableError {
    TableError::new(
        format!("the file cannot be read: {cause}"),
        "check that it is complete and that its extension matches its format, or save it again as CSV",
    )
}

/// A column that is an error if a model uses it.
fn unusable(values: impl Display) -> Column {
    let error = TableError::new(
        format!("{values} cannot be used in a model"),
        "convert the column to numbers or text",
    );
    Column { fault: Some(Fault { row: None, error }), ..Column::default() }
}

impl Column {
    /// Numbers with value labels, as Stata and SPSS have them.
    pub fn from_labelled(numbers: Vec<f64>, labels: Vec<(f64, String)>) -> Self {
        labels::labelled(numbers, labels)
    }

    /// So many rows of `values`, such as dates, that are an error if a model uses them.
    pub fn unusable(values: &str, rows: usize) -> Self {
        Self { numbers: vec![f64::NAN; rows], ..unusable(values) }
    }
}

/// The decimal that a single-precision number was typed as, so that a stored 0.1 equals `0.1` in a model.
fn widen(number: f32) -> f64 {
    if number.fract() == 0.0 { number.into() } else { number.to_string().parse().unwrap_or(f64::NAN) }
}
