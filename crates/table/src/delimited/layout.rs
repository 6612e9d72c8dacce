//! Learns a text file's separator, header and decimal mark from its first rows.

use super::open_quote;
use super::records::Records;
use crate::TableError;
use crate::cells::{Convention, Mark, decode, trim};
use crate::header::{self, PREVIEW_ROWS, PreviewRow};
use crate::read::Request;

/// A separator is tried only if it occurs this early, as one that divides the header must.
const OPENING_BYTES: usize = 1 << 16;

/// How a text file is laid out.
pub(super) struct Layout {
    pub separator: u8,
    pub convention: Convention,
    pub names: Vec<String>,
    /// The number of bytes and of line breaks before the text below the header.
    pub body_start: usize,
    pub line_breaks: usize,
    /// The first rows of data.
    preview: Vec<PreviewRow>,
}

/// The first rows under one separator.
struct Preview<'a> {
    separator: u8,
    rows: Vec<PreviewRow>,
    /// For each row, the text after it and the number of line breaks before that text.
    rests: Vec<(&'a [u8], usize)>,
    /// The line of a quote that is not closed.
    open_quote: Option<usize>,
    /// Whether the first name is in quotes, as programs write it and people do not.
    is_quoted: bool,
}

impl<'a> Preview<'a> {
    fn take(text: &'a [u8], separator: u8, header_row: Option<usize>) -> Self {
        // Lines above a stated header are not parsed, so they may hold anything.
        let skipped = header_row.map_or(0, |row| row.saturating_sub(1));
        let start: usize = text.split_inclusive(|&byte| byte == b'\n').take(skipped).map(<[u8]>::len).sum();
        let mut records = Records::new(&text[start..], separator);
        let is_quoted = text[start..].starts_with(b"\"");
        let mut preview =
            Self { separator, rows: Vec::new(), rests: Vec::new(), open_quote: None, is_quoted };
        while preview.rows.len() < PREVIEW_ROWS {
            let advanced = records.advance();
            preview.open_quote = advanced.is_err().then_some(skipped + records.line);
            let Ok(true) = advanced else { break };
            let cells = records.cells().map(|cell| trim(&decode(cell)).to_owned()).collect();
            preview.rows.push(PreviewRow { number: skipped + records.line, cells });
            preview.rests.push((records.rest, skipped + records.line_breaks));
        }
        preview
    }

    /// How well the separator explains the file: the rows that have a cell for each name, then the names.
    fn score(&self, header_row: Option<usize>) -> Option<(usize, usize)> {
        let header = header::find(&self.rows, header_row).ok()?;
        let width = names(&self.rows[header..], self.is_quoted).len();
        let fitting = self.rows[header..].iter().filter(|row| fits(row, width)).count();
        (width > 1).then_some((fitting, width))
    }
}

fn fits(row: &PreviewRow, width: usize) -> bool {
    row.cells.get(width..).is_some_and(|extra| extra.iter().all(String::is_empty))
}

/// The names in the first of `rows`, lined up with the cells of the others.
fn names(rows: &[PreviewRow], is_quoted: bool) -> Vec<String> {
    let (mut names, data) = (rows[0].cells.clone(), &rows[1..]);
    let is_unused = |index: usize| data.iter().all(|row| row.cells.get(index).is_none_or(String::is_empty));
    while names.last().is_some_and(String::is_empty) && is_unused(names.len() - 1) {
        names.pop();
    }
    // R's `write.table` names the rows and gives that column no header cell. A subset's numbers have gaps, but
    // so have the ids below a typed header that lacks its last name.
    let number =
        |row: &PreviewRow| row.cells[0].parse::<u64>().ok().filter(|_| row.cells.len() == names.len() + 1);
    let numbers: Option<Vec<u64>> = data.iter().map(number).collect();
    let is_numbered = numbers.is_some_and(|numbers| {
        if is_quoted {
            numbers.is_sorted_by(|a, b| a < b)
        } else {
            numbers.into_iter().eq(1..=data.len() as u64)
        }
    });
    if is_numbered && !is_unused(names.len()) && data.len() > 1 {
        names.insert(0, String::new());
    }
    names
}

fn best_preview<'a>(text: &'a [u8], header_row: Option<usize>) -> Preview<'a> {
    let opening = &text[..text.len().min(OPENING_BYTES)];
    let best_of = |separators: &[u8]| {
        let present = separators.iter().filter(|separator| opening.contains(separator));
        let previews = present.map(|&separator| Preview::take(text, separator, header_row));
        let scored = previews.filter_map(|preview| Some((preview.score(header_row)?, preview)));
        scored.max_by_key(|(score, _)| *score).map(|(_, preview)| preview)
    };
    let spaced =
        || best_of(b" ").filter(|preview| preview.rows.last().is_some_and(|row| row.cells.len() > 1));
    best_of(b"|,;\t").or_else(spaced).unwrap_or_else(|| {
        let separator = [b'\t', b';'].into_iter().find(|separator| opening.contains(separator));
        Preview::take(text, separator.unwrap_or(b','), header_row)
    })
}

impl Layout {
    pub fn of(text: &[u8], request: &Request) -> Result<Self, TableError> {
        let options = request.options;
        let located = |error: TableError| error.at(request.source);
        let mut preview = match options.separator {
            Some(separator) => Preview::take(text, checked(separator).map_err(located)?, options.header_row),
            None => best_preview(text, options.header_row),
        };
        let header =
            header::find(&preview.rows, options.header_row).map_err(|error| match preview.open_quote {
                Some(line) => open_quote().at(format_args!("{}, line {line}", request.source)),
                None => located(error),
            })?;
        let convention = match Mark::from_option(options.decimal).map_err(located)? {
            Some(mark) => Convention::Stated(mark),
            None if preview.separator == b',' => Convention::Likely(Mark::Point),
            None => Convention::of_preview(
                preview.rows[header + 1..].iter().flat_map(|row| &row.cells).map(String::as_str),
            ),
        };
        let (body, line_breaks) = preview.rests[header::last_heading(&preview.rows, header)];
        Ok(Self {
            separator: preview.separator,
            convention,
            names: names(&preview.rows[header..], preview.is_quoted),
            body_start: text.len() - body.len(),
            line_breaks,
            preview: preview.rows.split_off(header + 1),
        })
    }

    /// Some lines of the body without a last line of totals. Unless they end the file, the last is left out whatever it is.
    pub fn without_total<'a>(&self, lines: &'a [u8], is_at_end: bool) -> &'a [u8] {
        let end = lines.iter().rposition(u8::is_ascii_alphanumeric).unwrap_or(0);
        let (before, last) =
            lines.split_at(lines[..end].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1));
        let is_total = || matches!(&Preview::take(last, self.separator, None).rows[..], [row] if header::is_total(&row.cells, &self.preview));
        if !is_at_end || is_total() { before } else { lines }
    }
}

fn checked(separator: char) -> Result<u8, TableError> {
    if matches!(separator, '\t' | ' ') || separator.is_ascii_punctuation() && separator != '"' {
        return Ok(separator as u8);
    }
    Err(TableError::new(
        format!("{separator:?} cannot separate cells"),
        "set `separator` under [data] to a tab, a space or a punctuation mark such as \";\"",
    ))
}
