//! How numbers were written, where the number does not tell. As ids, `1.1` and `1.10` are two people.

/// The cells of a column that hold a number in other than its shortest form, by ascending row.
///
/// Most are amounts such as `2.50` that nobody will ask for, so adding one only copies its bytes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spellings {
    pub rows: Vec<u32>,
    /// The cells, each ended by a line break.
    pub text: Vec<u8>,
}

/// Every decimal of this many digits has an `f64` of its own.
const EXACT_DIGITS: usize = 15;

/// Programs print a computed `f64` with up to this many significant digits.
const PRINTED_DIGITS: usize = 17;

/// A long fraction with more whole digits than this may be an id and a suffix.
const AMOUNT_DIGITS: usize = 6;

impl Spellings {
    #[inline]
    pub fn push(&mut self, row: usize, cell: &[u8]) {
        self.rows.push(row as u32);
        self.text.extend_from_slice(cell);
        self.text.push(b'\n');
    }

    /// Adds those of the rows that start at `offset`.
    pub fn append(&mut self, later: Self, offset: usize) {
        self.rows.extend(later.rows.iter().map(|row| row + offset as u32));
        self.text.extend(later.text);
    }

    /// Each row and its cell.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.rows.iter().map(|&row| row as usize).zip(self.text.split(|&byte| byte == b'\n'))
    }

    /// Those of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let (cells, mut selected): (Vec<_>, _) = (self.iter().collect(), Self::default());
        for (position, row) in rows.iter().enumerate() {
            if let Ok(index) = cells.binary_search_by_key(row, |&(row, _)| row) {
                selected.push(position, cells[index].1);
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
pub(crate) fn is_shortest(cell: &[u8], mark: u8) -> bool {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let Some((&next, fraction)) = digits[whole..].split_first() else { return !is_padded(cell, false) };
    let zeros = digits.iter().take_while(|&&byte| byte == b'0' || byte == mark).count();
    let significant = digits.len() - zeros - usize::from(zeros <= whole);
    let most = if whole <= AMOUNT_DIGITS { PRINTED_DIGITS } else { EXACT_DIGITS };
    next == mark && fraction.iter().all(u8::is_ascii_digit) && significant <= most && !is_padded(cell, true)
}
