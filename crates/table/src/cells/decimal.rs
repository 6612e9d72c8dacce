//! Settles a column's decimal mark from its cells, or finds that it cannot be settled.
//!
//! `1,234` is the hard case. Its comma is taken as a thousands mark only on the evidence of its own column
//! or of the `decimal` key, since an unrelated column (answers such as `1,2`) can mislead.

use super::number::{Mark, parse};
use crate::TableError;
use crate::column::Fault;

/// The decimal mark with which a column is read, and how far it is trusted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Convention {
    /// The user named it.
    Stated(Mark),
    /// The file's format or its other columns point to it.
    Likely(Mark),
    /// Only the column's own cells can confirm it.
    Tentative(Mark),
}

impl Convention {
    /// The convention that a preview of cells from all columns suggests.
    pub fn of_preview<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut evidence = Evidence::default();
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            evidence.read(cell, Self::Tentative(Mark::Point), 0);
        }
        match (evidence.confirmed, evidence.contradicted) {
            (true, false) => Self::Likely(Mark::Point),
            (false, true) => Self::Likely(Mark::Comma),
            _ => Self::Tentative(Mark::Point),
        }
    }

    pub fn mark(self) -> Mark {
        let (Self::Stated(mark) | Self::Likely(mark) | Self::Tentative(mark)) = self;
        mark
    }
}

/// What a column's cells say about the mark with which they were read.
#[derive(Default)]
pub(super) struct Evidence {
    /// Some cell is a number only with this mark.
    pub confirmed: bool,
    /// Some cell is a number only with the other mark.
    contradicted: bool,
    /// The first cell with two readings in which the mark was taken as the decimal one.
    as_decimal: Option<(usize, String)>,
    /// The first cell with two readings in which it was taken to set off thousands.
    as_thousands: Option<(usize, String)>,
}

impl Evidence {
    /// Whether further numbers with the decimal mark can change nothing.
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.confirmed && self.as_decimal.is_some()
    }

    /// Reads a trimmed cell, and notes what the other mark would have made of it. A cell that only the
    /// other mark can read gets that reading, unless the user named the mark.
    pub fn read(&mut self, cell: &str, convention: Convention, row: usize) -> Option<f64> {
        let mark = convention.mark();
        let number = parse(cell, mark);
        let has_mark = cell.contains(mark.symbol());
        // What the other mark could also read has its last three digits set off.
        let could_be_grouped = cell.len() > 4 && cell.as_bytes()[cell.len() - 4] == mark.symbol() as u8;
        if number.is_some() && has_mark && !could_be_grouped {
            self.confirmed = true;
            return number;
        }
        match (number, parse(cell, mark.other())) {
            (Some(_), None) => self.confirmed = true,
            (None, Some(other)) if convention != Convention::Stated(mark) => {
                self.contradicted = true;
                return Some(other);
            }
            (Some(this), Some(other)) if this != other => {
                let first = if has_mark { &mut self.as_decimal } else { &mut self.as_thousands };
                first.get_or_insert_with(|| (row, cell.to_owned()));
            }
            _ => {}
        }
        number
    }

    /// Adds the evidence of the cells that start at row `offset`.
    pub fn append(&mut self, later: Self, offset: usize) {
        let shifted = |cell: Option<(usize, String)>| cell.map(|(row, text)| (row + offset, text));
        self.confirmed |= later.confirmed;
        self.contradicted |= later.contradicted;
        self.as_decimal = self.as_decimal.take().or(shifted(later.as_decimal));
        self.as_thousands = self.as_thousands.take().or(shifted(later.as_thousands));
    }

    /// The convention to read the column with again, if its cells point only to the other mark.
    pub fn correction(&self, convention: Convention) -> Option<Convention> {
        (self.contradicted && !self.confirmed).then(|| Convention::Tentative(convention.mark().other()))
    }

    /// The first cell with two readings, if nothing settles the mark.
    pub fn fault(&self, convention: Convention) -> Option<Fault> {
        let ambiguous = match convention {
            _ if self.confirmed != self.contradicted => None,
            Convention::Stated(_) => None,
            Convention::Likely(_) => self.as_thousands.as_ref(),
            Convention::Tentative(_) => self.as_thousands.as_ref().or(self.as_decimal.as_ref()),
        };
        ambiguous.map(|(row, cell)| ambiguity(*row, cell))
    }
}

fn ambiguity(row: usize, cell: &str) -> Fault {
    let [point, comma] = [Mark::Point, Mark::Comma].map(|mark| parse(cell, mark).unwrap_or(f64::NAN));
    let error = TableError::new(
        format!("`{cell}` could be {point} or {comma}"),
        format!("under [data], set `decimal = \".\"` for {point} or `decimal = \",\"` for {comma}"),
    );
    Fault { row: Some(row), error: TableError { mends_column: true, ..error } }
}
