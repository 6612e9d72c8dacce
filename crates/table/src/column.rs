//! One column: a number for every row and, where a cell is text, a code into a dictionary.

use crate::TableError;
use crate::cells;

/// The code of a cell that has no text.
pub(crate) const NO_TEXT: u32 = u32::MAX;

/// A column of a [`Table`](crate::Table). A cell has a number, text, both (`TRUE`, a labelled value) or
/// neither (it is missing).
#[derive(Clone, Debug, Default)]
pub struct Column {
    pub(crate) numbers: Vec<f64>,
    /// Indices into `words`. Rows past the end have no text, so a column of numbers stores none.
    pub(crate) codes: Vec<u32>,
    pub(crate) words: Vec<String>,
    pub(crate) fault: Option<Fault>,
}

/// Why a column cannot be trusted. The table reports it only if the column is used.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub row: Option<usize>,
    pub error: TableError,
}

impl Column {
    /// A column of numbers, in which NaN is a missing value.
    pub fn from_numbers(numbers: Vec<f64>) -> Self {
        Self { numbers, ..Self::default() }
    }

    /// A column whose cells are read as those of a CSV file are: `"2.5"` is a number and `"NA"` is missing.
    pub fn from_text<'a>(cells: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        let texts: Vec<&str> = cells.into_iter().map(Option::unwrap_or_default).collect();
        cells::gather(None, |builder| texts.iter().for_each(|text| builder.push_cell(text)))
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// Each row's number: NaN where the cell is missing or not a number, 1 and 0 for true and false.
    #[inline]
    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    /// The trimmed cell where it is a word, a value label or an integer too long for an `f64`.
    #[inline]
    pub fn text(&self, row: usize) -> Option<&str> {
        self.words.get(self.code(row) as usize).map(String::as_str)
    }

    /// Whether the cell has neither a number nor text.
    pub fn is_missing(&self, row: usize) -> bool {
        self.numbers[row].is_nan() && self.code(row) == NO_TEXT
    }

    /// Whether every cell that is not missing has a number.
    pub fn is_numeric(&self) -> bool {
        self.codes.iter().zip(&self.numbers).all(|(&code, number)| code == NO_TEXT || !number.is_nan())
    }

    /// The cell as messages and ids show it: its text, else its number, else `NA`.
    pub fn label(&self, row: usize) -> String {
        match self.text(row) {
            Some(text) => text.to_owned(),
            None if self.is_missing(row) => "NA".to_owned(),
            // Adding zero turns -0 into 0.
            None => (self.numbers[row] + 0.0).to_string(),
        }
    }

    #[inline]
    fn code(&self, row: usize) -> u32 {
        self.codes.get(row).copied().unwrap_or(NO_TEXT)
    }

    /// The given rows in the given order.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let coded = if self.codes.is_empty() { &[] } else { rows };
        Self {
            numbers: rows.iter().map(|&row| self.numbers[row]).collect(),
            codes: coded.iter().map(|&row| self.code(row)).collect(),
            words: self.words.clone(),
            fault: None,
        }
    }
}
