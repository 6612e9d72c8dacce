//! One value of the data, and the labels that it is compared with.

use electio_table::Column;

use super::same_text;

/// A value that may be a number, text, both (a labelled number) or neither (missing).
#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    /// Its number, or NaN.
    pub number: f64,
    /// Its text.
    pub text: Option<&'a str>,
}

impl<'a> Cell<'a> {
    #[inline]
    pub(super) fn of(column: &'a Column, row: usize) -> Self {
        Self { number: column.numbers()[row], text: column.text(row) }
    }

    /// Whether it has neither a number nor text.
    #[inline]
    pub fn is_missing(&self) -> bool {
        self.number.is_nan() && self.text.is_none()
    }

    /// Its text, else its number.
    pub fn label(&self) -> String {
        self.text.map_or_else(|| (self.number + 0.0).to_string(), str::to_owned)
    }

    /// Whether two cells have the same text, in any letter case, or the same number.
    pub(crate) fn equals(&self, other: &Cell<'_>) -> bool {
        // From 2^53 on, different integers share a number, and only their text tells them apart.
        let same_number = self.number == other.number;
        match (self.text, other.text) {
            (Some(a), Some(b)) => same_text(a, b) || (same_number && self.number.abs() < 9e15),
            _ => same_number,
        }
    }
}

/// A label from a model file, read as it would be in a data file: `1` matches `1.0`, and `yes` matches `TRUE`.
#[derive(Clone, Debug)]
pub(crate) struct Code {
    text: String,
    number: f64,
}

impl Code {
    pub fn new(text: &str) -> Self {
        let number = super::as_number(text).unwrap_or_else(|| Column::from_text([Some(text)]).numbers()[0]);
        Self { text: text.trim().to_owned(), number }
    }

    pub fn cell(&self) -> Cell<'_> {
        Cell { number: self.number, text: Some(&self.text) }
    }

    pub fn matches(&self, cell: &Cell<'_>) -> bool {
        self.cell().equals(cell)
    }
}
