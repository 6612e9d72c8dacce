//! Splits text into records and cells with `csv_core`, keeping track of lines and of unclosed quotes.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::cells::trim;

/// A quote opened in the record that starts on this line is never properly closed.
pub(super) struct OpenQuote(pub usize);

/// A cursor over the records of a text that ends with a line break.
pub(super) struct Records<'a> {
    reader: Reader,
    separator: u8,
    rest: &'a [u8],
    /// The current record as the file has it.
    raw: &'a [u8],
    /// The current record's cells, unquoted and run together, and where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    width: usize,
    line: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], separator: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Self {
            reader,
            separator,
            rest: text,
            raw: &[],
            bytes: vec![0; 1024],
            ends: vec![0; 64],
            width: 0,
            line: 0,
        }
    }

    /// Moves to the next record that is not empty. False at the end.
    pub fn advance(&mut self) -> Result<bool, OpenQuote> {
        loop {
            self.skip_line_breaks();
            if self.rest.is_empty() {
                return Ok(false);
            }
            self.read()?;
            if !self.cells().all(is_blank) {
                return Ok(true);
            }
        }
    }

    /// The parser would skip these too, but then the line on which the record starts would be lost.
    fn skip_line_breaks(&mut self) {
        while let [byte @ (b'\r' | b'\n'), rest @ ..] = self.rest {
            self.reader.set_line(self.reader.line() + u64::from(*byte == b'\n'));
            self.rest = rest;
        }
    }

    fn read(&mut self) -> Result<(), OpenQuote> {
        let start = self.rest;
        self.line = self.reader.line() as usize;
        self.width = 0;
        let mut length = 0;
        loop {
            if self.rest.is_empty() {
                return Err(OpenQuote(self.line));
            }
            let (result, read, written, ended) =
                self.reader.read_record(self.rest, &mut self.bytes[length..], &mut self.ends[self.width..]);
            self.rest = &self.rest[read..];
            length += written;
            self.width += ended;
            match result {
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        self.raw = &start[..start.len() - self.rest.len()];
        if self.separator == b' ' {
            self.drop_padding();
        }
        let spans_lines = self.reader.line() as usize > self.line + usize::from(self.raw.ends_with(b"\n"));
        if spans_lines && !self.is_well_quoted() { Err(OpenQuote(self.line)) } else { Ok(()) }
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
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        &self.bytes[start..self.ends[index]]
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.width).map(|index| self.cell(index))
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The line on which the current record starts, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The number of line breaks passed so far.
    pub fn line_breaks(&self) -> usize {
        self.reader.line() as usize - 1
    }

    /// The text after the current record.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }
}

#[inline]
pub(super) fn is_blank(cell: &[u8]) -> bool {
    !cell.first().is_some_and(u8::is_ascii_alphanumeric) && trim(&String::from_utf8_lossy(cell)).is_empty()
}
