//! A table of results, apart from the format that it is shown in.

pub use crate::text::significant;
use electio_table::{Column, Table};
use unicode_width::UnicodeWidthStr;

/// One cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell {
    /// Nothing.
    #[default]
    Empty,
    /// Words, which may come from a user's file.
    Text(String),
    /// A name, which terminals and programs get, with the label that a page shows.
    Labelled {
        /// The name.
        name: String,
        /// Its label.
        label: String,
    },
    /// A number, and how it is shown to people.
    Number(f64, String),
}

impl Cell {
    /// A name with its label, which may be the name itself.
    pub(super) fn named(name: &str, label: &str) -> Self {
        if name == label { name.into() } else { Self::Labelled { name: name.into(), label: label.into() } }
    }

    /// A number with this many decimals. `None` and NaN give an empty cell.
    pub fn decimals(value: impl Into<Option<f64>>, decimals: usize) -> Self {
        Self::shown(value.into(), |value| format!("{value:.decimals$}"))
    }

    /// A number with four significant digits, or more before the point.
    pub fn significant(value: impl Into<Option<f64>>) -> Self {
        Self::shown(value.into(), significant)
    }

    /// A count.
    pub fn count(count: usize) -> Self {
        Self::decimals(count as f64, 0)
    }

    /// A share, shown in per cent.
    pub fn percent(share: impl Into<Option<f64>>) -> Self {
        Self::shown(share.into(), |share| format!("{:.1}%", 100.0 * share))
    }

    /// A p-value.
    pub fn p_value(p: impl Into<Option<f64>>) -> Self {
        Self::shown(p.into(), |p| if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") })
    }

    fn shown(value: Option<f64>, show: impl Fn(f64) -> String) -> Self {
        let Some(value) = value.filter(|value| !value.is_nan()) else { return Self::Empty };
        // A number that is shown as 0 has no sign.
        let is_zero = show(value.abs()) == show(0.0);
        Self::Number(value, show(if is_zero { 0.0 } else { value }))
    }

    /// The cell as a terminal shows it.
    pub fn text(&self) -> &str {
        match self {
            Self::Empty => "",
            Self::Text(text) | Self::Labelled { name: text, .. } | Self::Number(_, text) => text,
        }
    }

    /// The same with a label in place of a name.
    pub(super) fn label(&self) -> &str {
        if let Self::Labelled { label, .. } = self { label } else { self.text() }
    }

    /// The cell as a page shows it.
    pub(super) fn typeset(&self) -> String {
        if let Self::Number(_, shown) = self { with_minus(shown) } else { self.label().to_owned() }
    }
}

/// A number with a true minus sign in place of the hyphen.
pub(super) fn with_minus(number: &str) -> String {
    number.replace('-', "−")
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

/// Rows of cells under a header.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// The name of each column.
    pub header: Vec<String>,
    /// The rows, each as long as the header.
    pub rows: Vec<Vec<Cell>>,
}

impl Grid {
    /// A grid without rows.
    pub fn new<S: Into<String>>(header: impl IntoIterator<Item = S>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// A row for each record, whose cells come with the names of their columns. Empty columns are left out.
    pub(super) fn of_records(
        records: impl Iterator<Item = impl IntoIterator<Item = (&'static str, Cell)>>,
    ) -> Self {
        let mut grid = Self::default();
        for record in records {
            let (header, row): (Vec<_>, Vec<_>) = record.into_iter().unzip();
            if grid.rows.is_empty() {
                grid = Self::new(header);
            }
            grid.push(row);
        }
        grid.without_empty_columns()
    }

    /// Adds a row, padded with empty cells.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        self.rows
            .push(row.into_iter().chain(std::iter::repeat(Cell::Empty)).take(self.header.len()).collect());
    }

    /// Adds a row that starts with words.
    pub(super) fn push_named(&mut self, names: &[&str], cells: impl IntoIterator<Item = Cell>) {
        self.push(names.iter().copied().map(Cell::from).chain(cells));
    }

    /// The grid without the columns that are empty in every row.
    #[must_use]
    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column] == Cell::Empty) {
                self.header.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }

    /// Whether a column holds a number, and so is aligned to the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row[column], Cell::Number(..)))
    }

    /// Aligned columns for a terminal.
    pub fn to_text(&self) -> String {
        // A control character in a user's label could move the cursor.
        let clean = |text: &str| text.replace(char::is_control, " ");
        let mut lines: Vec<Vec<String>> = vec![self.header.iter().map(|name| clean(name)).collect()];
        lines.extend(self.rows.iter().map(|row| row.iter().map(|cell| clean(cell.text())).collect()));
        let layout = |column: usize| {
            (lines.iter().map(|line| line[column].width()).max().unwrap_or(0), self.is_numeric(column))
        };
        let columns: Vec<(usize, bool)> = (0..self.header.len()).map(layout).collect();
        lines.insert(1, columns.iter().map(|&(width, _)| "-".repeat(width)).collect());
        let pad = |(text, &(width, is_right)): (&String, &(usize, bool))| {
            let padding = " ".repeat(width - text.width());
            if is_right { padding + text } else { format!("{text}{padding}") }
        };
        lines
            .iter()
            .map(|line| {
                line.iter().zip(&columns).map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
            })
            .collect()
    }

    /// Comma-separated values, with numbers in full. Text that a spreadsheet would run stays text. Labels follow in a
    /// last column.
    pub fn to_csv(&self) -> String {
        let column = |(i, name): (usize, &String)| {
            let full = |row: &Vec<Cell>| {
                if let Cell::Number(value, _) = row[i] { value.to_string() } else { row[i].text().to_owned() }
            };
            let cells: Vec<String> = self.rows.iter().map(full).collect();
            (name.clone(), Column::from_text(cells.iter().map(|cell| Some(cell.as_str()))))
        };
        let labels = |i: usize| {
            let has_any = self.rows.iter().any(|row| matches!(row[i], Cell::Labelled { .. }));
            has_any.then(|| {
                ("label".to_owned(), Column::from_text(self.rows.iter().map(|row| Some(row[i].label()))))
            })
        };
        let columns =
            self.header.iter().enumerate().map(column).chain((0..self.header.len()).filter_map(labels));
        let mut bytes = Vec::new();
        let table = Table::from_columns("results", columns.collect());
        table.expect("the columns are equally long").write_csv(&mut bytes).expect("memory takes every write");
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::Cell;

    #[test]
    fn a_number_that_rounds_to_zero_has_no_sign() {
        assert_eq!(Cell::decimals(-0.004, 2).text(), "0.00");
        assert_eq!(Cell::decimals(-0.006, 2).text(), "-0.01");
        assert_eq!(Cell::percent(-1e-9).text(), "0.0%");
        assert_eq!(Cell::significant(-1e-9).text(), "-1.000e-9");
    }
}
