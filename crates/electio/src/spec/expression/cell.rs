//! One value of the data, and the labels that it is compared with.

use electio_table::{Column, ValueLabels};

use super::same_text;

/// A value that may be a number, text, both (a labelled number) or neither (missing).
#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    /// Its number, or NaN.
    pub number: f64,
    /// Its text.
    pub text: Option<&'a str>,
    /// Those of its column.
    labels: ValueLabels,
}

impl<'a> Cell<'a> {
    #[inline]
    pub(crate) fn of(column: &'a Column, row: usize) -> Self {
        Self { number: column.numbers()[row], text: column.text(row), labels: column.value_labels() }
    }

    pub(crate) fn of_number(number: f64) -> Self {
        Self { number, text: None, labels: ValueLabels::None }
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
/// Among value labels it matches the label, and a value only if it is a number that cannot be meant as a label.
#[derive(Clone, Debug)]
pub(crate) struct Code {
    text: String,
    number: f64,
    is_word: bool,
}

impl Code {
    pub fn new(text: &str) -> Self {
        let plain = super::as_number(text);
        let number = plain.unwrap_or_else(|| Column::from_text([Some(text)]).numbers()[0]);
        Self { text: text.trim().to_owned(), number, is_word: plain.is_none() }
    }

    pub fn cell(&self) -> Cell<'_> {
        Cell { text: Some(&self.text), ..Cell::of_number(self.number) }
    }

    pub fn matches(&self, cell: &Cell<'_>) -> bool {
        let is_label = match cell.labels {
            ValueLabels::None => false,
            ValueLabels::Words => self.is_word,
            ValueLabels::Numbers => self.is_word || cell.text.is_some(),
        };
        if is_label {
            cell.text.is_some_and(|text| same_text(text, &self.text))
        } else {
            self.cell().equals(cell)
        }
    }

    /// The cells to look for it in: the column's ids, if `1.10` is to be told from `1.1`.
    pub fn cells_in<'c>(&self, column: &'c Column) -> &'c Column {
        let mut rows = (0..column.len()).filter(|&row| column.numbers()[row] == self.number);
        if rows.any(|row| column.is_respelled(row)) { column.ids() } else { column }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_matches_a_value_label_and_not_the_value_behind_another() {
        use ValueLabels::{None as Plain, Numbers, Words};
        for (code, number, text, labels, expected) in [
            ("yes", 1.0, Some("TRUE"), Plain, true),
            ("yes", 2.0, Some("Yes"), Words, true),
            ("yes", 1.0, Some("No"), Words, false),
            ("yes", 1.0, None, Words, false),
            ("1", 1.0, Some("No"), Words, true),
            ("2", 3.0, Some("2"), Numbers, true),
            ("2", 2.0, Some("10"), Numbers, false),
            ("7", 7.0, None, Numbers, true),
        ] {
            assert_eq!(
                Code::new(code).matches(&Cell { number, text, labels }),
                expected,
                "{code}, {number}, {text:?}"
            );
        }
    }
}
