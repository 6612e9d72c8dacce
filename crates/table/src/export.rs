//! Writes a table as CSV that a spreadsheet can open safely.

use std::io::{self, BufWriter, Write};

use crate::cells::{is_number, spells};
use crate::table::Slot;
use crate::{Column, Table};

impl Table {
    /// Writes the usable columns as comma-separated UTF-8, with numbers in full and missing cells empty.
    ///
    /// Text that a spreadsheet would run as a formula gets an apostrophe in front. A labelled value is
    /// written as its number, which is what a model computes with.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        let ready = self.names.iter().zip(&self.slots).filter_map(|(name, slot)| match slot {
            Slot::Ready(column) => Some((name, column)),
            _ => None,
        });
        let (names, columns): (Vec<_>, Vec<_>) = ready.unzip();
        write_row(&mut out, &names, |out, name| write_text(out, name))?;
        for row in 0..self.rows() {
            write_row(&mut out, &columns, |out, column| match column.is_missing(row) {
                // A row of empty cells would be skipped when the file is read.
                true if columns.iter().all(|column| column.is_missing(row)) => out.write_all(b"NA"),
                true => Ok(()),
                false => write_cell(out, column, row),
            })?;
        }
        out.flush()
    }
}

fn write_row<W: Write, T>(
    out: &mut W,
    cells: &[T],
    write: impl Fn(&mut W, &T) -> io::Result<()>,
) -> io::Result<()> {
    for (index, cell) in cells.iter().enumerate() {
        if index > 0 {
            out.write_all(b",")?;
        }
        write(out, cell)?;
    }
    out.write_all(b"\n")
}

fn write_cell(out: &mut impl Write, column: &Column, row: usize) -> io::Result<()> {
    let number = column.numbers()[row];
    match column.text(row) {
        Some(text) if number.is_nan() || spells(text, number) => write_text(out, text),
        _ if number != 0.0 && !(1e-5..1e21).contains(&number.abs()) => write!(out, "{number:e}"),
        _ => write!(out, "{number}"),
    }
}

fn write_text(out: &mut impl Write, text: &str) -> io::Result<()> {
    out.write_all(spreadsheet_text(text).as_bytes())
}

/// Text as a cell between commas, semicolons or tabs, which a spreadsheet neither splits nor runs.
pub fn spreadsheet_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number(text);
    let guard = if is_formula { "'" } else { "" };
    if text.contains([',', ';', '\t', '"', '\n', '\r']) || text.starts_with('#') {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}
