//! A [`Grid`] as HTML.

use super::panels::{COMFORTABLE, NARROWEST, Panels};
use crate::report::grid::{Cell, Grid};
use crate::report::lines::{proportional, widest_word, width};
use crate::report::markup::{Markup, Tag, tag};

impl Grid {
    /// An HTML `table`, without styles.
    pub fn to_html(&self) -> String {
        self.markup().to_string()
    }

    pub(in crate::report) fn markup(&self) -> Markup {
        self.table_of(&Vec::from_iter(0..self.header.len()))
    }

    /// The tables that stand for it on paper, if it is too wide for one.
    pub(in crate::report) fn printed_panels(&self) -> Option<Vec<Markup>> {
        let panels = Panels::new(self, proportional).columns;
        (panels.len() > 1).then(|| panels.iter().map(|columns| self.table_of(columns)).collect())
    }

    fn table_of(&self, columns: &[usize]) -> Markup {
        let classes = self.alignment("words", "number");
        // Only a word that no column has room for may be broken.
        let styled = |cell: Tag, column: usize, texts: &[&str]| {
            let is_long = texts.iter().any(|text| widest_word(text, proportional) > NARROWEST.into());
            let is_wordy = texts.iter().any(|text| width(text, proportional) > COMFORTABLE.into());
            let size = if is_long {
                " long"
            } else if is_wordy {
                " wordy"
            } else {
                ""
            };
            cell.set("class", format_args!("{}{size}", classes[column]))
        };
        let head = |&column: &usize| {
            let name = &self.header[column];
            styled(tag("th").set("scope", "col"), column, &[name]).text(name)
        };
        let cell = |cell: &Cell, column: usize| {
            // The formulas and the commands use the name.
            let name = matches!(cell, Cell::Labelled { .. })
                .then(|| [Markup::text(" "), tag("small").text(cell.text())]);
            let text = cell.typeset();
            styled(tag("td"), column, &[&text, cell.text()])
                .holding([Markup::text(text)].into_iter().chain(name.into_iter().flatten()))
        };
        let row = |(index, cells): (usize, &Vec<Cell>)| {
            let row = match (self.is_continued(index), self.is_ruled(index)) {
                (true, _) => tag("tr").class("continued"),
                (_, true) => tag("tr").class("ruled"),
                _ => tag("tr"),
            };
            row.holding(columns.iter().map(|&column| cell(&cells[column], column)))
        };
        tag("table").holding([
            tag("thead").holding([tag("tr").holding(columns.iter().map(head))]),
            tag("tbody").holding(self.rows.iter().enumerate().map(row)),
        ])
    }
}
