//! What a cell means: a number, a truth value, a missing value or a word.

mod builder;
mod decimal;
mod number;
mod units;

pub(crate) use builder::Builder;
pub(crate) use decimal::Convention;
pub(crate) use number::{Mark, is_number};

use std::borrow::Cow;

use encoding_rs::WINDOWS_1252;
use unicode_normalization::UnicodeNormalization;

use crate::{Column, TableError};

/// Builds a column from cells in memory. `fill` runs again if they turn out to have decimal commas.
pub(crate) fn gather(decimal: Option<Mark>, fill: impl Fn(&mut Builder)) -> Column {
    let build = |convention| {
        let mut builder = Builder::new(convention);
        fill(&mut builder);
        builder
    };
    let builder = build(decimal.map_or(Convention::Likely(Mark::Point), Convention::Stated));
    builder.correction().map_or(builder, build).finish()
}

/// Bytes that are not UTF-8 are taken for Windows-1252, as Excel saves them in much of Europe.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::from)
}

/// The cell without the spaces around it. A quote that follows a space is not seen as one by the CSV
/// parser, so it is taken off here.
pub(crate) fn trim(cell: &str) -> &str {
    let bare =
        cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{200b}'));
    let unquoted = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| !cell.starts_with('"')).map_or(bare, str::trim)
}

/// The text with each accent joined to its letter, so that names and labels that look alike are equal.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// `none` is not among these, since it often names the opt-out alternative.
pub(crate) fn is_missing(cell: &str) -> bool {
    is_one_of(cell, &["", ".", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", "#NULL!"])
}

pub(crate) fn truth_value(cell: &str) -> Option<f64> {
    if is_one_of(cell, &["true", "yes"]) {
        Some(1.0)
    } else {
        is_one_of(cell, &["false", "no"]).then_some(0.0)
    }
}

/// The error for text in which decoding left replacement characters.
pub(crate) fn undecodable(text: &str) -> TableError {
    // Only its start is short and plain enough for a message.
    let start = text.chars().take(40).collect::<String>().replace(char::is_control, " ");
    let error = TableError::new(
        format!("`{start}` has letters that are not valid in the file's encoding"),
        "save the file as UTF-8, or name its encoding under [data], such as `encoding = \"windows-1252\"`",
    );
    TableError { mends_column: true, ..error }
}

/// Whether reading `text` gives `number`, as it does for a truth value but not for a value label.
pub(crate) fn spells(text: &str, number: f64) -> bool {
    truth_value(text).or_else(|| number::parse(text, Mark::Point)) == Some(number)
}
