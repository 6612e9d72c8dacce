//! A window that moves over a text file, so that a large one need not be in memory whole.

use std::io::Read;

use encoding_rs::UTF_8;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::encoding;
use crate::TableError;
use crate::cells::decode;
use crate::header::PREVIEW_ROWS;
use crate::read::{Request, unreadable};

/// The least that is read at a time.
const WINDOW_BYTES: usize = 1 << 22;
/// A file is binary if its first `PROBE_BYTES` hold more zero bytes than the few strays that text may have.
const MOST_ZERO_BYTES: usize = 2;
const PROBE_BYTES: usize = 4096;

/// Text whose lines end in a line feed. It is UTF-8 but for cells in Windows-1252, which are decoded where they are used.
pub(super) struct Text<'a, R> {
    reader: DecodeReaderBytes<R, Vec<u8>>,
    source: &'a str,
    bytes: Vec<u8>,
    /// Whether the window reaches the end of the file.
    pub is_at_end: bool,
}

impl<'a, R: Read> Text<'a, R> {
    /// A window on the start of a file, with enough lines to learn its layout from.
    pub fn open(file: R, request: &Request<'a>) -> Result<Self, TableError> {
        let located = |error: TableError| error.at(request.source);
        let stated =
            Some(encoding(request.options.encoding.as_deref()).map_err(located)?).filter(|&own| own != UTF_8);
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(stated).utf8_passthru(stated.is_none()).bom_override(true).strip_bom(true);
        let mut text =
            Self { reader: builder.build(file), source: request.source, bytes: Vec::new(), is_at_end: false };
        text.advance(0, 0)?;
        if text.bytes.iter().take(PROBE_BYTES).filter(|&&byte| byte == 0).count() > MOST_ZERO_BYTES {
            return Err(located(TableError::new(
                "this is not a text file, or its encoding is not the expected one",
                "give the file the extension of its format (.xlsx, .parquet, .dta, .sav), \
                 or name its encoding under [data], such as `encoding = \"utf-16le\"`",
            )));
        }
        let lines = request.options.header_row.unwrap_or(0).saturating_add(2 * PREVIEW_ROWS);
        let is_filled = |line: &&[u8]| line.iter().any(u8::is_ascii_alphanumeric);
        while !text.is_at_end
            && text.bytes.split(|&byte| byte == b'\n').filter(is_filled).nth(lines).is_none()
        {
            text.advance(0, text.bytes.len())?;
        }
        if !text.bytes.trim_ascii_end().contains(&b'\n') {
            text.bytes = decode(&text.bytes).replace("\r\n", "\n").replace('\r', "\n").into();
        }
        Ok(text)
    }

    /// The whole lines in the window.
    pub fn lines(&self) -> &[u8] {
        &self.bytes[..memchr::memrchr(b'\n', &self.bytes).map_or(0, |last| last + 1)]
    }

    /// Drops the first `done` bytes, and reads at least `more` or to the end.
    pub fn advance(&mut self, done: usize, more: usize) -> Result<(), TableError> {
        self.bytes.drain(..done);
        if self.is_at_end {
            return Ok(());
        }
        let wanted = more.max(WINDOW_BYTES);
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.bytes);
        self.is_at_end = read.map_err(|error| unreadable(self.source, &error))? < wanted;
        if self.is_at_end && !self.bytes.ends_with(b"\n") {
            // Old Windows programs end a file with Ctrl-Z.
            self.bytes.truncate(self.bytes.iter().rposition(|&byte| byte != 0x1a).map_or(0, |last| last + 1));
            self.bytes.push(b'\n');
        }
        Ok(())
    }
}
