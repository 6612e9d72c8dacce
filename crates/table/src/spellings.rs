//! How numbers were written, where the number does not tell. As ids, `1.1` and `1.10` are two people.

use serde::{Deserialize, Serialize};

use crate::cells::Mark;

/// The cells of a column that hold a number in other than its shortest form.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Spellings {
    /// Most are amounts such as `2.50` that nobody will ask for, so they cost one byte: the number of decimals, plus
    /// [`COMMA`] if that is the mark. It is 0 for other rows, and left out past the last amount.
    pub decimals: Vec<u8>,
    /// The other such rows in ascending order, and their cells, each ended by a line break.
    pub rows: Vec<u32>,
    pub text: Vec<u8>,
}

/// How one number was written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spelling<'a> {
    /// An entry of [`Spellings::decimals`].
    Decimals(u8),
    Text(&'a [u8]),
}

const COMMA: u8 = 1 << 7;

/// Every decimal of this many digits has an `f64` of its own.
const EXACT_DIGITS: usize = 15;

/// Programs print a computed `f64` with up to this many significant digits.
const PRINTED_DIGITS: usize = 17;

/// A long fraction with more whole digits than this may be an id and a suffix.
const AMOUNT_DIGITS: usize = 6;

impl Spelling<'_> {
    /// For a cell of at most [`EXACT_DIGITS`] digits whose only surplus is zeros at its end.
    #[inline]
    pub fn with_decimals(decimals: u8, mark: Mark) -> Self {
        Self::Decimals(if mark == Mark::Comma { decimals | COMMA } else { decimals })
    }

    /// The cell, given its number.
    pub fn of(self, number: f64) -> String {
        match self {
            Self::Decimals(code) => {
                let cell = format!("{number:.*}", usize::from(code & !COMMA));
                if code & COMMA == 0 { cell } else { cell.replace('.', ",") }
            }
            Self::Text(cell) => String::from_utf8_lossy(cell).into(),
        }
    }
}

impl Spellings {
    pub fn is_empty(&self) -> bool {
        self.decimals.is_empty() && self.rows.is_empty()
    }

    /// Adds a row that follows all earlier ones.
    #[inline(always)]
    pub fn push(&mut self, row: usize, spelling: Spelling) {
        match spelling {
            Spelling::Decimals(code) => {
                self.decimals.resize(row, 0);
                self.decimals.push(code);
            }
            Spelling::Text(cell) => self.push_text(row, cell),
        }
    }

    /// Out of line, or it would slow the loop over all other cells.
    #[cold]
    fn push_text(&mut self, row: usize, cell: &[u8]) {
        self.rows.push(row as u32);
        self.text.extend_from_slice(cell);
        self.text.push(b'\n');
    }

    /// Adds those of the rows that start at `offset`.
    pub fn append(&mut self, later: Self, offset: usize) {
        if !later.decimals.is_empty() {
            self.decimals.resize(offset, 0);
            self.decimals.extend(later.decimals);
        }
        self.rows.extend(later.rows.iter().map(|row| row + offset as u32));
        self.text.extend(later.text);
    }

    /// That of each row in turn, without end; `None` for the shortest form.
    pub fn iter(&self) -> impl Iterator<Item = Option<Spelling<'_>>> {
        let mut texts = self.rows.iter().zip(self.text.split(|&byte| byte == b'\n')).peekable();
        (0..).map(move |row| match self.decimals.get(row) {
            Some(&code) if code > 0 => Some(Spelling::Decimals(code)),
            _ => texts.next_if(|(own, _)| **own as usize == row).map(|(_, cell)| Spelling::Text(cell)),
        })
    }

    /// Those of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let end = self.rows.last().map_or(0, |&last| last as usize + 1).max(self.decimals.len());
        let end = rows.iter().max().map_or(0, |last| last.saturating_add(1).min(end));
        let (all, mut selected): (Vec<_>, _) = (self.iter().take(end).collect(), Self::default());
        for (position, &row) in rows.iter().enumerate() {
            if let Some(&Some(spelling)) = all.get(row) {
                selected.push(position, spelling);
            }
        }
        selected
    }
}

/// Whether a cell of digits, with at most a minus sign and a decimal mark, has a zero too many or too few.
#[inline]
pub(crate) fn is_padded(cell: &[u8], is_fraction: bool) -> bool {
    let digits = &cell[usize::from(cell[0] == b'-')..];
    let leads = digits[0] == b'0' && digits.get(1).map_or(cell[0] == b'-', u8::is_ascii_digit);
    leads || !digits[0].is_ascii_digit() || (is_fraction && matches!(digits, [.., b'0' | b'.' | b',']))
}

/// Whether the number in a cell tells how the cell was written. A computed value, such as `0.30000000000000004`,
/// is taken to, or a file of them would be held twice.
#[inline]
pub(crate) fn is_shortest(cell: &[u8], mark: u8) -> bool {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let Some((&next, fraction)) = digits[whole..].split_first() else { return !is_padded(cell, false) };
    let zeros = digits.iter().take_while(|&&byte| byte == b'0' || byte == mark).count();
    let significant = digits.len() - zeros - usize::from(zeros <= whole);
    let most = if whole <= AMOUNT_DIGITS { PRINTED_DIGITS } else { EXACT_DIGITS };
    next == mark && are_digits(fraction) && significant <= most && !is_padded(cell, true)
}

/// Eight bytes at a time, since a file of computed values has some sixteen decimals in every cell.
#[inline]
fn are_digits(bytes: &[u8]) -> bool {
    let Some(last) = bytes.last_chunk::<8>() else { return bytes.iter().all(u8::is_ascii_digit) };
    let is_digits = |word: &[u8; 8]| word.iter().fold(true, |all, byte| all & byte.is_ascii_digit());
    is_digits(last) && bytes.as_chunks().0.iter().all(is_digits)
}
