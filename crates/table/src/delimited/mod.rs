//! Delimited text: CSV and its relatives.

mod body;
mod layout;
mod records;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::cells::Verdict;
use crate::read::Request;
use crate::table::Places;
use crate::{ReadOptions, Table, TableError};
use body::Pick;
use layout::Layout;

pub(crate) fn read(bytes: &[u8], request: &Request) -> Result<Table, TableError> {
    let text =
        decode(bytes, request.options.encoding.as_deref()).map_err(|error| error.at(request.source))?;
    let layout = Layout::of(text.as_bytes(), request)?;
    let parse = |picks: &[Pick]| {
        body::parse(&layout, picks)
            .map_err(|(line, error)| error.at(format_args!("{}, line {line}", request.source)))
    };
    let wanted = (0..layout.names.len()).filter(|&index| request.wants(&layout.names[index]));
    let picks: Vec<Pick> = wanted.map(|index| (index, layout.convention)).collect();
    let rows = parse(&picks)?;

    let mut columns = vec![None; layout.names.len()];
    let mut again = Vec::new();
    for ((index, _), builder) in picks.into_iter().zip(rows.builders) {
        match builder.verdict() {
            Verdict::ReadAgain(convention) => again.push((index, convention)),
            _ => columns[index] = Some(builder.finish()),
        }
    }
    if !again.is_empty() {
        for (&(index, _), builder) in again.iter().zip(parse(&again)?.builders) {
            columns[index] = Some(builder.finish());
        }
    }
    let places = Places { are_lines: true, numbers: rows.lines };
    Ok(Table::assemble(request.source, places, layout.names.into_iter().zip(columns)))
}

/// The options that say all that [`read`] works out.
pub(crate) fn settle(bytes: &[u8], request: &Request) -> Result<ReadOptions, TableError> {
    let label = request.options.encoding.as_deref();
    let text = decode(bytes, label)?;
    let layout = Layout::of(text.as_bytes(), request)?;
    let encoding = Encoding::for_bom(bytes).map_or(encoding(label)?, |(marked, _)| marked);
    Ok(ReadOptions {
        separator: Some(layout.separator.into()),
        decimal: Some(layout.convention.mark().symbol()),
        encoding: Some(encoding.name().to_owned()),
        // The body may begin with the break that ends the header.
        header_row: Some(layout.line_breaks + usize::from(matches!(layout.body, [b'\r' | b'\n', ..]))),
        sheet: None,
    })
}

/// The file as text whose lines all end in a line feed. Bytes that cannot be decoded become replacement
/// characters, which are an error only in a column that is used.
fn decode<'a>(bytes: &'a [u8], label: Option<&str>) -> Result<Cow<'a, str>, TableError> {
    let (mut text, ..) = encoding(label)?.decode(bytes);
    if text.bytes().take(4096).filter(|&byte| byte == 0).count() > 2 {
        return Err(TableError::new(
            "this is not a text file, or its encoding is not the expected one",
            "give the file the extension of its format (.xlsx, .parquet, .dta, .sav), \
             or name its encoding under [data], such as `encoding = \"utf-16le\"`",
        ));
    }
    if !text.trim_end().contains('\n') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if !text.ends_with('\n') {
        // Old Windows programs end a file with Ctrl-Z.
        text = format!("{}\n", text.trim_end_matches('\u{1a}')).into();
    }
    Ok(text)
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
