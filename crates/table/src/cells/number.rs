//! Numbers as people write them, with either decimal mark and with thousands grouped.

use crate::TableError;

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The mark that the `decimal` key names.
    pub fn from_option(decimal: Option<char>) -> Result<Option<Self>, TableError> {
        match decimal {
            None => Ok(None),
            Some('.') => Ok(Some(Self::Point)),
            Some(',') => Ok(Some(Self::Comma)),
            Some(other) => Err(TableError::new(
                format!("{other:?} cannot be the decimal mark"),
                "set `decimal = \".\"` or `decimal = \",\"` under [data]",
            )),
        }
    }

    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    pub fn symbol(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

/// Integers of this size and above share an `f64` with a neighbour.
pub(super) const EXACT_LIMIT: f64 = (1u64 << 53) as f64;

/// The length of `-123.456`. In a longer number a lone mark cannot set off thousands.
const LONGEST_AMBIGUOUS: usize = 8;

/// The fast path: a minus sign, up to 15 digits and a decimal mark. Both the digits and the power of ten
/// are then exact, so their quotient is correctly rounded. Declines `1.234`, which has two
/// readings, unless `settled` says that the column can learn nothing more from it.
/// Gives the number and its count of decimals.
#[inline]
pub(super) fn parse_plain(cell: &[u8], mark: Mark, settled: bool) -> Option<(f64, u8)> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    // Signs are often random, so a branch on them would be mispredicted.
    let minus = usize::from(cell.first() == Some(&b'-'));
    let (sign, digits) = ([1.0, -1.0][minus], &cell[minus..]);
    if digits.is_empty() || digits.len() > 15 {
        return None;
    }
    let (mut mantissa, mut decimals) = (0i64, 0);
    for (index, &byte) in digits.iter().enumerate() {
        if byte.is_ascii_digit() {
            mantissa = mantissa * 10 + i64::from(byte - b'0');
        } else if byte == mark.symbol() as u8 && decimals == 0 && index + 1 < digits.len() {
            decimals = digits.len() - index - 1;
        } else {
            return None;
        }
    }
    match decimals {
        0 => Some((sign * mantissa as f64, 0)),
        3 if !settled && digits.len() < LONGEST_AMBIGUOUS && digits[0] != b'0' => None,
        _ => Some((sign * mantissa as f64 / POWERS[decimals], decimals as u8)),
    }
}

/// A computed value written in full, such as `0.30000000000000004` or `3.0e-01`.
#[inline]
pub(super) fn parse_long_fraction(cell: &[u8], mark: Mark) -> Option<f64> {
    if cell.len() <= LONGEST_AMBIGUOUS || mark != Mark::Point {
        return None;
    }
    // The point comes early, so this loop ends sooner than a call of `contains`.
    let has_point = cell.iter().copied().any(|byte| byte == b'.');
    fast_float2::parse(cell).ok().filter(|number: &f64| number.is_finite() && has_point)
}

/// The finite number that a trimmed cell holds if `mark` is the decimal mark.
pub(super) fn parse(cell: &str, mark: Mark) -> Option<f64> {
    let finite = |text: &str| fast_float2::parse(text).ok().filter(|number: &f64| number.is_finite());
    if let Some(number) = finite(cell).filter(|_| mark == Mark::Point || !cell.contains('.')) {
        return Some(number);
    }
    let (sign, unsigned) = match cell.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => (-1.0, rest),
        None => (1.0, cell.strip_prefix('+').unwrap_or(cell)),
    };
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == mark.symbol()) {
        return None;
    }
    let (whole, fraction) = unsigned.split_once(mark.symbol()).unwrap_or((unsigned, ""));
    Some(sign * finite(&format!("{}.{fraction}", ungroup(whole, mark)?))?)
}

/// The digits before the decimal mark, if any marks among them set off thousands.
fn ungroup(whole: &str, mark: Mark) -> Option<String> {
    let Some(gap) = whole.chars().find(|letter| !letter.is_ascii_digit()) else {
        return Some(whole.to_owned());
    };
    let is_gap =
        gap == mark.other().symbol() || matches!(gap, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '\u{2019}');
    let in_threes = whole.split(gap).enumerate().all(|(index, group)| {
        let shortest = if index == 0 { 1 } else { 3 };
        (shortest..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    });
    (is_gap && in_threes && !whole.starts_with('0')).then(|| whole.replace(gap, ""))
}

/// Whether a trimmed cell is a number under either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    parse(cell, Mark::Point).or_else(|| parse(cell, Mark::Comma)).is_some()
}
