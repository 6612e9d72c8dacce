//! Splits text into records and cells and keeps track of lines. Quoted records go through `csv_core`.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::cells::{decode, trim};

/// A quote opened in the current record is never properly closed.
pub(super) struct OpenQuote;

/// A cursor over the records of a text that ends with a line break.
#[derive(Default)]
pub(super) struct Records<'a> {
    /// Built at the first record that needs it.
    reader: Option<Reader>,
    separator: u8,
    /// The text after the current record.
    pub rest: &'a [u8],
    /// The current record as the file has it.
    raw: &'a [u8],
    /// Whether its cells lie in `raw`, a separator apart, or in `unquoted`, run together.
    is_plain: bool,
    unquoted: Vec<u8>,
    /// Where each cell ends.
    ends: Vec<usize>,
    pub width: usize,
    /// The line on which the current record starts, counted from 1.
    pub line: usize,
    /// The number of line breaks passed so far.
    pub line_breaks: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], separator: u8) -> Self {
        Self { separator, rest: text, unquoted: vec![0; 1024], ends: vec![0; 64], ..Self::default() }
    }

    /// Moves to the next record that is not empty. False at the end.
    pub fn advance(&mut self) -> Result<bool, OpenQuote> {
        loop {
            // The parser would skip these too, but then the record's first line would not be known.
            while let [byte @ (b'\r' | b'\n'), rest @ ..] = self.rest {
                self.line_breaks += usize::from(*byte == b'\n');
                self.rest = rest;
            }
            if self.rest.is_empty() {
                return Ok(false);
            }
            self.line = self.line_breaks + 1;
            self.is_plain = self.separator != b' ' && self.split_plain();
            if !self.is_plain {
                self.parse()?;
            }
            if !self.cells().all(is_blank) {
                return Ok(true);
            }
        }
    }

    /// The fast path, which splits a line in place, eight bytes at a time. It gives up at a quote.
    ///
    /// With `csv_core` alone, a million rows of ten short numbers take about a quarter more processor time to read.
    fn split_plain(&mut self) -> bool {
        let mut width = 0;
        let (words, tail) = self.rest.as_chunks::<8>();
        for index in 0..=words.len() {
            let last = || std::array::from_fn(|at| tail.get(at).copied().unwrap_or(b'"'));
            let word = u64::from_le_bytes(words.get(index).copied().unwrap_or_else(last));
            let stops = matches(word, b'\n') | matches(word, b'\r') | matches(word, b'"');
            // All bits below the first stop, or all bits if there is none.
            let before_stop = stops.wrapping_sub(1) & !stops;
            let position = |bits: u64| 8 * index + bits.trailing_zeros() as usize / 8;
            if self.ends.len() < width + 8 {
                self.ends.resize(2 * self.ends.len(), 0);
            }
            let mut separators = matches(word, self.separator) & before_stop;
            while separators != 0 {
                self.ends[width] = position(separators);
                width += 1;
                separators &= separators - 1;
            }
            if stops != 0 {
                let end = position(stops);
                if self.rest.get(end).is_none_or(|&byte| byte == b'"') {
                    return false;
                }
                self.ends[width] = end;
                self.width = width + 1;
                (self.raw, self.rest) = self.rest.split_at(end);
                return true;
            }
        }
        false
    }

    fn parse(&mut self) -> Result<(), OpenQuote> {
        let reader =
            self.reader.get_or_insert_with(|| ReaderBuilder::new().delimiter(self.separator).build());
        reader.set_line(0);
        let start = self.rest;
        self.width = 0;
        let mut length = 0;
        loop {
            if self.rest.is_empty() {
                return Err(OpenQuote);
            }
            let (result, read, written, ended) =
                reader.read_record(self.rest, &mut self.unquoted[length..], &mut self.ends[self.width..]);
            self.rest = &self.rest[read..];
            length += written;
            self.width += ended;
            match result {
                ReadRecordResult::OutputFull => self.unquoted.resize(2 * self.unquoted.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        let line_breaks = reader.line() as usize;
        self.line_breaks += line_breaks;
        self.raw = &start[..start.len() - self.rest.len()];
        if self.separator == b' ' {
            self.drop_padding();
        }
        let spans_lines = line_breaks > usize::from(self.raw.ends_with(b"\n"));
        if spans_lines && !self.is_well_quoted() { Err(OpenQuote) } else { Ok(()) }
    }

    /// Where spaces separate cells, a run of them counts as one.
    fn drop_padding(&mut self) {
        let mut kept = 0;
        for index in 0..self.width {
            if self.ends[index] > self.ends[..kept].last().copied().unwrap_or(0) {
                self.ends[kept] = self.ends[index];
                kept += 1;
            }
        }
        self.width = kept;
    }

    /// The parser is lenient: two stray quotes would swallow the rows between them without a word.
    fn is_well_quoted(&self) -> bool {
        let raw = String::from_utf8_lossy(self.raw);
        self.cells().filter(|cell| cell.contains(&b'\n')).all(|cell| {
            raw.contains(&format!("\"{}", String::from_utf8_lossy(cell).trim_end().replace('"', "\"\"")))
        })
    }

    /// The cell at `index`, which must be below [`width`](Self::width).
    #[inline]
    pub fn cell(&self, index: usize) -> &[u8] {
        let (bytes, gap) = if self.is_plain { (self.raw, 1) } else { (&self.unquoted[..], 0) };
        let start = if index == 0 { 0 } else { self.ends[index - 1] + gap };
        &bytes[start..self.ends[index]]
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.width).map(|index| self.cell(index))
    }
}

#[inline]
pub(super) fn is_blank(cell: &[u8]) -> bool {
    !cell.first().is_some_and(u8::is_ascii_alphanumeric) && trim(&decode(cell)).is_empty()
}

/// The top bit of each of the word's bytes that equals `byte`.
#[inline]
fn matches(word: u64, byte: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let differences = word ^ u64::from_le_bytes([byte; 8]);
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}
