//! A table as bytes, to send to another process that runs the same version.

use std::sync::Arc;

use crate::column::NO_TEXT;
use crate::spellings::Spellings;
use crate::table::{Places, Slot};
use crate::{Column, Table, TableError, ValueLabels};

const SIGNATURE: &str = "electio table 2";

impl Table {
    /// Everything in the table, bit for bit, for [`from_bytes`](Self::from_bytes).
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer(Vec::new());
        out.text(SIGNATURE);
        out.text(&self.source);
        out.count(self.places.are_lines.into());
        out.list(&self.places.numbers, u32::to_le_bytes);
        out.texts(self.names.iter());
        self.slots.iter().for_each(|slot| out.slot(slot));
        out.0
    }

    /// The table that [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TableError> {
        Reader(bytes).table().ok_or_else(|| {
            TableError::new(
                "the table that was received is damaged",
                "run the same version of electio everywhere",
            )
        })
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn count(&mut self, count: usize) {
        self.0.extend((count as u64).to_le_bytes());
    }

    fn list<T: Copy, const N: usize>(&mut self, items: &[T], encode: fn(T) -> [u8; N]) {
        self.count(items.len());
        self.0.extend(items.iter().flat_map(|&item| encode(item)));
    }

    fn text(&mut self, text: &str) {
        self.list(text.as_bytes(), u8::to_le_bytes);
    }

    fn texts<'a>(&mut self, texts: impl ExactSizeIterator<Item = &'a String>) {
        self.count(texts.len());
        texts.for_each(|text| self.text(text));
    }

    fn slot(&mut self, slot: &Slot) {
        match slot {
            Slot::Unread => self.count(0),
            Slot::Faulty(error) => {
                self.count(1);
                self.text(&error.message);
                self.texts(error.help.iter());
            }
            Slot::Ready(column) => {
                self.count(2);
                self.list(&column.numbers, f64::to_le_bytes);
                self.list(&column.codes, u32::to_le_bytes);
                self.texts(column.words.iter());
                self.count(column.value_labels as usize);
                self.list(&column.spellings.decimals, u8::to_le_bytes);
                self.list(&column.spellings.rows, u32::to_le_bytes);
                self.list(&column.spellings.text, u8::to_le_bytes);
            }
        }
    }
}

/// Each method gives `None` if the bytes run out or make no sense.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn count(&mut self) -> Option<usize> {
        u64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?).try_into().ok()
    }

    fn list<T, const N: usize>(&mut self, decode: fn([u8; N]) -> T) -> Option<Vec<T>> {
        let length = self.count()?.checked_mul(N)?;
        Some(self.0.split_off(..length)?.as_chunks().0.iter().map(|&item| decode(item)).collect())
    }

    fn text(&mut self) -> Option<String> {
        String::from_utf8(self.list(u8::from_le_bytes)?).ok()
    }

    fn texts(&mut self) -> Option<Vec<String>> {
        (0..self.count()?).map(|_| self.text()).collect()
    }

    fn slot(&mut self, rows: usize) -> Option<Slot> {
        match self.count()? {
            0 => Some(Slot::Unread),
            1 => Some(Slot::Faulty(TableError { message: self.text()?, help: self.texts()?.pop() })),
            2 => {
                let (numbers, codes) = (self.list(f64::from_le_bytes)?, self.list(u32::from_le_bytes)?);
                let words = self.texts()?;
                let value_labels =
                    *[ValueLabels::None, ValueLabels::Words, ValueLabels::Numbers].get(self.count()?)?;
                let (decimals, spelled) = (self.list(u8::from_le_bytes)?, self.list(u32::from_le_bytes)?);
                let spellings = Spellings { decimals, rows: spelled, text: self.list(u8::from_le_bytes)? };
                let is_known = |&code: &u32| code == NO_TEXT || (code as usize) < words.len();
                let is_sound = numbers.len() == rows && codes.len() <= rows && codes.iter().all(is_known);
                let column = Column { numbers, codes, words, value_labels, spellings, ..Column::default() };
                is_sound.then(|| Slot::Ready(Arc::new(column)))
            }
            _ => None,
        }
    }

    fn table(&mut self) -> Option<Table> {
        self.text().filter(|signature| signature == SIGNATURE)?;
        let source = self.text()?;
        let places = Places { are_lines: self.count()? == 1, numbers: self.list(u32::from_le_bytes)? };
        let names = self.texts()?;
        let slots = names.iter().map(|_| self.slot(places.numbers.len())).collect::<Option<_>>()?;
        self.0.is_empty().then(|| Table { source, names, slots, places: Arc::new(places) })
    }
}
