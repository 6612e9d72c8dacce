//! Parses the rows below the header in parallel chunks.

use std::io::Read;

use rayon::prelude::*;

use super::layout::Layout;
use super::open_quote;
use super::records::{OpenQuote, Records, is_blank};
use super::text::Text;
use crate::TableError;
use crate::cells::{Builder, Convention};

/// Small enough for a chunk's columns to stay in cache, and for a small file to use several cores.
const CHUNK_BYTES: usize = 1 << 16;

/// A chunk of a wide file is longer, or its columns would each hold too few rows to pay for their set-up.
const BYTES_PER_COLUMN: usize = 2048;

/// Chunks parsed between merges, for each thread. This bounds the memory beside the finished columns.
const CHUNKS_PER_THREAD: usize = 16;

/// A column to read: its index in the file and its decimal mark.
pub(super) type Pick = (usize, Convention);

/// A run of parsed rows.
pub(super) struct Rows {
    /// One for each pick.
    pub builders: Vec<Builder>,
    pub lines: Vec<u32>,
    line_breaks: usize,
}

/// Why a chunk could not be parsed. Lines count from the chunk's start.
enum ChunkError {
    OpenQuote(usize),
    Ragged { line: usize, cells: usize },
}

/// Parses the picked columns.
pub(super) fn parse(
    mut text: Text<impl Read>,
    layout: &Layout,
    picks: &[Pick],
    source: &str,
) -> Result<Rows, TableError> {
    let mut all = Rows::new(picks, 0);
    all.line_breaks = layout.line_breaks;
    let chunk_bytes = (BYTES_PER_COLUMN * picks.len()).clamp(CHUNK_BYTES, 16 * CHUNK_BYTES);
    let (mut start, mut is_cut) = (layout.body_start, true);
    loop {
        let lines = layout.without_total(&text.lines()[start..], text.is_at_end);
        let chunks = if is_cut { split(lines, chunk_bytes) } else { vec![lines] };
        let results: Vec<_> = chunks.par_iter().map(|chunk| parse_chunk(chunk, layout, picks)).collect();
        let (mut parsed, mut done) = (Vec::new(), 0);
        for (chunk, result) in chunks.iter().zip(results) {
            let at = |error: TableError, line: usize| {
                error.at(format_args!("{source}, line {}", all.line_breaks + line))
            };
            let is_last = done + chunk.len() == lines.len();
            match result {
                Ok(rows) => parsed.push(all.take_lines(rows)),
                Err(ChunkError::OpenQuote(line)) if is_last && text.is_at_end => {
                    return Err(at(open_quote(), line));
                }
                // The chunk may end inside a quoted cell. If the window does not, the rest is parsed in one piece.
                Err(ChunkError::OpenQuote(_)) => {
                    is_cut = is_last;
                    break;
                }
                Err(ChunkError::Ragged { line, cells }) => return Err(at(ragged(cells, layout), line)),
            }
            done += chunk.len();
        }
        all.take_columns(parsed);
        if text.is_at_end && done == lines.len() {
            return Ok(all);
        }
        let more =
            if is_cut { CHUNKS_PER_THREAD * rayon::current_num_threads() * chunk_bytes } else { usize::MAX };
        text.advance(std::mem::take(&mut start) + done, more)?;
    }
}

/// Chunks, each cut at a line break that seems to be outside quotes.
fn split(mut text: &[u8], chunk_bytes: usize) -> Vec<&[u8]> {
    let odd_quotes = |bytes: &[u8]| bytes.iter().fold(0u8, |odd, &byte| odd ^ u8::from(byte == b'"')) == 1;
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let mut end = chunk_bytes.min(text.len());
        let mut quoted = odd_quotes(&text[..end]);
        for line in text[end..].split_inclusive(|&byte| byte == b'\n') {
            end += line.len();
            quoted ^= odd_quotes(line);
            // A lone quote, as in `5" screen`, must not stretch the chunk to the end of the file.
            if !quoted || end / 2 > chunk_bytes {
                break;
            }
        }
        let (chunk, rest) = text.split_at(end);
        chunks.push(chunk);
        text = rest;
    }
    chunks
}

fn parse_chunk(chunk: &[u8], layout: &Layout, picks: &[Pick]) -> Result<Rows, ChunkError> {
    let width = layout.names.len();
    let line_breaks = memchr::memchr_iter(b'\n', chunk).count();
    let mut rows = Rows::new(picks, line_breaks.min(chunk.len() / width.max(1)));
    let mut records = Records::new(chunk, layout.separator);
    while records.advance().map_err(|OpenQuote| ChunkError::OpenQuote(records.line))? {
        if records.width < width || !(width..records.width).all(|index| is_blank(records.cell(index))) {
            // Only a line that does not fit the header can be a comment: an id may start like one.
            if records.cell(0).starts_with(b"# ") {
                continue;
            }
            return Err(ChunkError::Ragged { line: records.line, cells: records.width });
        }
        for (builder, &(index, _)) in rows.builders.iter_mut().zip(picks) {
            builder.push_bytes(records.cell(index));
        }
        rows.lines.push(records.line as u32);
    }
    rows.line_breaks = line_breaks;
    Ok(rows)
}

impl Rows {
    fn new(picks: &[Pick], capacity: usize) -> Self {
        let mut builders: Vec<_> = picks.iter().map(|&(_, convention)| Builder::new(convention)).collect();
        builders.iter_mut().for_each(|builder| builder.reserve(capacity));
        Self { builders, lines: Vec::with_capacity(capacity), line_breaks: 0 }
    }

    /// Appends a chunk's line numbers and hands back its columns.
    fn take_lines(&mut self, chunk: Self) -> Vec<Builder> {
        let offset = self.line_breaks as u32;
        self.lines.extend(chunk.lines.iter().map(|line| line.saturating_add(offset)));
        self.line_breaks += chunk.line_breaks;
        chunk.builders
    }

    fn take_columns(&mut self, chunks: Vec<Vec<Builder>>) {
        let mut columns: Vec<Vec<Builder>> = self.builders.iter().map(|_| Vec::new()).collect();
        for chunk in chunks {
            columns.iter_mut().zip(chunk).for_each(|(parts, part)| parts.push(part));
        }
        self.builders.par_iter_mut().zip(columns).for_each(|(builder, parts)| {
            builder.reserve(parts.iter().map(Builder::rows).sum());
            parts.into_iter().for_each(|part| builder.append(part));
        });
    }
}

fn ragged(cells: usize, layout: &Layout) -> TableError {
    let (width, separator) = (layout.names.len(), layout.separator as char);
    let remedy = if cells > width {
        format!("put quotes around any cell that contains {separator:?}")
    } else {
        "complete the row, or delete it if it is a note".to_owned()
    };
    let noun = if cells == 1 { "cell" } else { "cells" };
    TableError::new(
        format!("this row has {cells} {noun}, but the header has {width}"),
        format!(
            "{remedy}; if the header or separator was misjudged, set `header_row` or `separator` under [data]"
        ),
    )
}
