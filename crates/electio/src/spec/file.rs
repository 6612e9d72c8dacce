//! The keys that name a data file and say how to read it, under `[data]` and in each join.

use std::path::{Path, PathBuf};

use electio_table::{FileFormat, ReadOptions};

use super::document::Entry;
use super::write::{ToToml, TomlWriter};
use crate::error::{Problems, Result};

pub(super) const KEYS: [&str; 6] = ["path", "separator", "decimal", "encoding", "header_row", "sheet"];

pub(super) fn read(section: &Entry<'_>) -> Result<(Option<PathBuf>, ReadOptions)> {
    let path = section.optional("path", Entry::file_path)?;
    let mut read = ReadOptions::default();
    read.separator = section.optional("separator", character)?;
    read.decimal = section.optional("decimal", character)?;
    read.encoding = section.optional("encoding", Entry::text)?;
    read.header_row = section.optional("header_row", Entry::count)?;
    read.sheet = section.optional("sheet", Entry::label)?;
    // Later the path may be that of `--data`, and a stored model has none.
    let idle = KEYS.into_iter().filter(|key| !suits(key, path.as_deref())).filter_map(|key| section.get(key));
    Problems::refuse(
        idle.map(|own| own.origin().idle_key(own.path(), "on a file of this format", "correct `path`")),
    )?;
    Ok((path, read))
}

pub(super) fn write(path: Option<&Path>, read: &ReadOptions, out: &mut TomlWriter) {
    out.optional("path", path.map(|path| path.to_string_lossy().into_owned()));
    for (key, value) in [
        ("sheet", read.sheet.as_ref().map(ToToml::to_toml)),
        ("encoding", read.encoding.as_ref().map(ToToml::to_toml)),
        ("separator", read.separator.map(|mark| mark.to_string().to_toml())),
        ("decimal", read.decimal.map(|mark| mark.to_string().to_toml())),
        ("header_row", read.header_row.map(|row| (row as u64).to_toml())),
    ] {
        // `--data` may have put a file of another format in the place of the one that the keys are for.
        out.optional(key, value.filter(|_| suits(key, path)));
    }
}

/// Whether a key can have an effect on a file of this format.
fn suits(key: &str, path: Option<&Path>) -> bool {
    use FileFormat::{Compressed, Stata, Text, Workbook};
    path.map(FileFormat::of).is_none_or(|format| match key {
        _ if format == Compressed => true,
        "sheet" => format == Workbook,
        "separator" => format == Text,
        "encoding" => matches!(format, Text | Stata),
        "header_row" => matches!(format, Text | Workbook),
        _ => true,
    })
}

fn character(entry: &Entry<'_>) -> Result<char> {
    let text = entry.text()?;
    match text.to_lowercase().as_str() {
        "tab" | "\\t" => Ok('\t'),
        _ => text.parse().map_err(|_| entry.expected("one character, such as \",\" or \";\", or \"tab\"")),
    }
}

/// The name of a column, with or without backticks.
pub(super) fn column_name(entry: &Entry<'_>) -> Result<String> {
    Ok(entry.label()?.trim_matches(|letter: char| letter == '`' || letter.is_whitespace()).to_owned())
}
