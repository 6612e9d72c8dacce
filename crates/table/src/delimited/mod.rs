//! Delimited text: CSV and its relatives.

mod body;
mod layout;
mod records;
mod text;

use std::io::{Read, Seek};

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::read::{Request, unreadable};
use crate::table::Places;
use crate::{ReadOptions, Table, TableError};
use body::Pick;
use layout::Layout;
use text::Text;

pub(crate) fn read(mut file: impl Read + Seek, request: &Request) -> Result<Table, TableError> {
    let text = Text::open(&mut file, request)?;
    let layout = Layout::of(text.lines(), request)?;
    let wanted = (0..layout.names.len()).filter(|&index| request.wants(&layout.names[index]));
    let picks: Vec<Pick> = wanted.map(|index| (index, layout.convention)).collect();
    let rows = body::parse(text, &layout, &picks, request.source)?;

    let mut columns = vec![None; layout.names.len()];
    let mut again = Vec::new();
    for ((index, _), builder) in picks.into_iter().zip(rows.builders) {
        match builder.correction() {
            Some(convention) => again.push((index, convention)),
            None => columns[index] = Some(builder.finish()),
        }
    }
    if !again.is_empty() {
        file.rewind().map_err(|error| unreadable(request.source, &error))?;
        let second = body::parse(Text::open(file, request)?, &layout, &again, request.source)?;
        if second.lines != rows.lines {
            return Err(TableError::new("the file changed while it was read", "run the command again")
                .at(request.source));
        }
        for (&(index, _), builder) in again.iter().zip(second.builders) {
            columns[index] = Some(builder.finish());
        }
    }
    let places = Places { are_lines: true, numbers: rows.lines };
    Ok(Table::assemble(request.source, places, layout.names.into_iter().zip(columns)))
}

/// The options that say all that [`read`] works out.
pub(crate) fn settle(bytes: &[u8], request: &Request) -> Result<ReadOptions, TableError> {
    let label =
        request.options.encoding.as_deref().or(str::from_utf8(bytes).err().map(|_| WINDOWS_1252.name()));
    let text = Text::open(bytes, request)?;
    let layout = Layout::of(text.lines(), request)?;
    let body = &text.lines()[layout.body_start..];
    let encoding = Encoding::for_bom(bytes).map_or(encoding(label)?, |(marked, _)| marked);
    Ok(ReadOptions {
        separator: Some(layout.separator.into()),
        decimal: Some(layout.convention.mark().symbol()),
        encoding: Some(encoding.name().to_owned()),
        // The body may begin with the break that ends the header.
        header_row: Some(layout.line_breaks + usize::from(matches!(body, [b'\r' | b'\n', ..]))),
        sheet: None,
    })
}

pub(crate) fn encoding(label: Option<&str>) -> Result<&'static Encoding, TableError> {
    let Some(label) = label else { return Ok(UTF_8) };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        TableError::new(
            format!("`{label}` is not a known encoding"),
            "set `encoding` under [data] to a name such as \"utf-8\", \"windows-1252\", \"latin1\" or \"shift_jis\"",
        )
    })
}

fn open_quote() -> TableError {
    TableError::new(
        "a cell opens with a quote that is not closed",
        "close the quote or remove it; inside a quoted cell, write a quote twice",
    )
}
