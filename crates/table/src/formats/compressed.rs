//! A table in a gzip or zip file, unpacked into a temporary file for the reader of its own format.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use tempfile::NamedTempFile;
use zip::ZipArchive;

use super::damaged;
use crate::read::extension;
use crate::{FileFormat, TableError};

/// The most that a file may unpack to.
const MOST_BYTES: u64 = 1 << 30;

pub(crate) fn unpack(file: File, path: &Path) -> Result<NamedTempFile, TableError> {
    if extension(path) == "gz" {
        return store(MultiGzDecoder::new(file), &path.with_extension(""));
    }
    let mut archive = ZipArchive::new(file).map_err(damaged)?;
    let mut names = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damaged)?;
        names.extend(
            entry.enclosed_name().filter(|name| entry.is_file() && !is_aside(name)).map(|name| (index, name)),
        );
    }
    let [(index, name)] = &names[..] else {
        let message = format!("the archive holds {} files that may be tables", names.len());
        return Err(TableError::new(message, "unpack it, and name the table itself"));
    };
    let entry = archive.by_index(*index).map_err(damaged)?;
    if entry.size() > MOST_BYTES { Err(too_large()) } else { store(entry, name) }
}

/// Whether a file in an archive is hidden, as those that macOS adds are, or documents the data.
fn is_aside(path: &Path) -> bool {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    name.starts_with('.')
        || matches!(name.as_str(), "readme" | "license" | "licence")
        || matches!(extension(path).as_str(), "pdf" | "md" | "doc" | "docx" | "html")
}

fn store(contents: impl Read, name: &Path) -> Result<NamedTempFile, TableError> {
    if FileFormat::of(name) == FileFormat::Compressed {
        return Err(TableError::new("the file is compressed twice", "unpack it first"));
    }
    let suffix = format!(".{}", extension(name));
    let mut file = tempfile::Builder::new().suffix(&suffix).tempfile().map_err(damaged)?;
    copy(contents, &mut file).map(|()| file)
}

/// Copies what a decoder gives, up to the limit.
pub(super) fn copy(from: impl Read, to: &mut impl Write) -> Result<(), TableError> {
    let mut from = io::BufReader::with_capacity(1 << 20, from.take(MOST_BYTES + 1));
    if io::copy(&mut from, to).map_err(damaged)? > MOST_BYTES { Err(too_large()) } else { Ok(()) }
}

fn too_large() -> TableError {
    TableError::new(
        format!("the file unpacks to more than {} GiB, the limit for compressed data", MOST_BYTES >> 30),
        "unpack it first, or save the data as Parquet",
    )
}
