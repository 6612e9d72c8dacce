//! A [`Grid`] as LaTeX, Markdown, HTML and text to paste.

mod html;
mod latex;
mod panels;

use electio_table::spreadsheet_text;

use super::grid::{Cell, Grid};
use crate::spec::keywords;

keywords! {
    /// A format for a table that goes into a paper or another program.
    pub enum TableFormat as "table format" {
        /// A `tabular` with the rules of the booktabs package.
        Latex = "latex",
        /// A pipe table.
        Markdown = "markdown",
        /// Comma-separated values.
        Csv = "csv",
    }
}

impl TableFormat {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Latex => "tex",
            Self::Markdown => "md",
            Self::Csv => "csv",
        }
    }
}

impl Grid {
    /// The grid in one of the formats.
    pub fn to_format(&self, format: TableFormat) -> String {
        match format {
            TableFormat::Latex => self.to_latex(),
            TableFormat::Markdown => self.to_markdown(),
            TableFormat::Csv => self.to_csv(),
        }
    }

    /// A pipe table, as GitHub, Pandoc and Quarto read it.
    pub fn to_markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut text = line(self.header.iter().map(|name| markdown(name)).collect());
        text += &format!("|{}|\n", self.alignment(":---", "---:").join("|"));
        text.extend(
            self.rows.iter().map(|row| line(row.iter().map(|cell| markdown(cell.label())).collect())),
        );
        text
    }

    /// The cells as a page shows them, between tabs, but with numbers that a spreadsheet takes for what they are.
    pub(super) fn to_pasted(&self) -> String {
        let words = |text: &str| spreadsheet_text(&text.replace(char::is_control, " "));
        let cell = |cell: &Cell| match cell {
            // To a spreadsheet, brackets make a number negative.
            Cell::Number(_, shown) if shown.starts_with('(') => shown.replace(['(', ')'], ""),
            Cell::Number(_, shown) if !shown.contains(' ') => shown.clone(),
            _ => words(cell.label()),
        };
        let header = self.header.iter().map(|name| words(name)).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(cell).collect());
        [header].into_iter().chain(rows).map(|line: Vec<String>| line.join("\t") + "\n").collect()
    }

    /// A row without a label belongs to the one above, as a t-ratio does to its estimate.
    fn is_continued(&self, row: usize) -> bool {
        self.rows.get(row).and_then(|cells| cells.first()).is_some_and(|cell| cell.text().is_empty())
    }

    /// A rule stands where such pairs of rows begin.
    fn is_ruled(&self, row: usize) -> bool {
        row > 0 && self.is_continued(row + 1) && !(0..=row).any(|earlier| self.is_continued(earlier))
    }

    fn alignment(&self, left: &'static str, right: &'static str) -> Vec<&'static str> {
        (0..self.header.len()).map(|column| if self.is_numeric(column) { right } else { left }).collect()
    }
}

fn markdown(text: &str) -> String {
    let escape = |character: char| match character {
        _ if "\\`*_[]<>|~&$^@".contains(character) => format!("\\{character}"),
        _ if character.is_control() => " ".to_owned(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
