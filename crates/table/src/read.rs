//! Opens a data file with the reader that its extension calls for.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

#[cfg(feature = "formats")]
use crate::formats;
use crate::{Table, TableError, delimited};

/// The `[data]` keys that settle how a file is read. Each is worked out from the file if left unset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The character between the cells of a text file.
    pub separator: Option<char>,
    /// The decimal mark: `.` or `,`.
    pub decimal: Option<char>,
    /// The encoding of a text file without a byte-order mark. If unset, what is not UTF-8 is Windows-1252.
    pub encoding: Option<String>,
    /// The line or spreadsheet row that holds the column names, counted from 1.
    pub header_row: Option<usize>,
    /// The name of the sheet to read from a workbook.
    pub sheet: Option<String>,
}

impl ReadOptions {
    /// These options with all that is worked out from a text file filled in, so that another program can read it
    /// alike. `header_row` is then the last line above the data.
    pub fn settled(&self, path: &Path) -> Result<Self, TableError> {
        if FileFormat::of(path) != FileFormat::Text {
            return Ok(self.clone());
        }
        let bytes = std::fs::read(path).map_err(|error| unreadable(path, &error))?;
        delimited::settle(&bytes, &Request { source: &path.to_string_lossy(), options: self, wanted: None })
    }
}

/// The kinds of data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// Delimited text.
    Text,
    /// Excel or OpenDocument.
    Workbook,
    /// Parquet.
    Parquet,
    /// Stata.
    Stata,
    /// SPSS.
    Spss,
    /// One data frame of R.
    Rds,
    /// One of the others, in a gzip or zip file.
    Compressed,
}

impl FileFormat {
    /// The format that a file's extension names; an unknown extension means delimited text.
    pub fn of(path: &Path) -> Self {
        match extension(path).as_str() {
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Self::Workbook,
            "parquet" | "pq" => Self::Parquet,
            "dta" => Self::Stata,
            "sav" | "zsav" => Self::Spss,
            "rds" => Self::Rds,
            "gz" | "zip" => Self::Compressed,
            _ => Self::Text,
        }
    }
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn unreadable(path: impl AsRef<Path>, error: &io::Error) -> TableError {
    TableError::new(format!("cannot read {}: {error}", path.as_ref().display()), "check the data file's path")
}

/// What a reader is asked for.
pub(crate) struct Request<'a> {
    pub source: &'a str,
    pub options: &'a ReadOptions,
    pub wanted: Option<&'a [String]>,
}

impl Request<'_> {
    pub fn wants(&self, name: &str) -> bool {
        Table::is_wanted(name, self.wanted)
    }
}

impl Table {
    /// Reads a file in the format that its extension names; an unknown extension means delimited text.
    ///
    /// If `wanted` is given, only the columns that it names, in any letter case, are parsed and stored.
    pub fn read(path: &Path, options: &ReadOptions, wanted: Option<&[String]>) -> Result<Self, TableError> {
        let source = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        read_file(path, &Request { source: &source, options, wanted })
    }
}

fn read_file(path: &Path, request: &Request) -> Result<Table, TableError> {
    let unreadable = |error| unreadable(path, &error);
    let refuse = |what: &str, help: &str| {
        Err(TableError::new(format!("{what} cannot be read"), help).at(request.source))
    };
    let mut file = File::open(path).map_err(unreadable)?;
    match (extension(path).as_str(), FileFormat::of(path)) {
        ("rda" | "rdata", _) => refuse("R's workspaces", "save the data frame with `saveRDS` or `write.csv`"),
        ("por" | "sas7bdat" | "feather" | "json" | "numbers", _) => {
            refuse("files of this format", "export the data as CSV")
        }
        ("bz2" | "xz" | "zst" | "7z" | "tar" | "tgz", _) => {
            refuse("files packed in this way", "unpack the file first")
        }
        (_, FileFormat::Text) if path.is_file() => delimited::read(file, request),
        // A pipe cannot be read twice.
        (_, FileFormat::Text) => {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map_err(unreadable)?;
            delimited::read(io::Cursor::new(bytes), request)
        }
        #[cfg(feature = "formats")]
        (_, FileFormat::Workbook) => formats::guarded(request, || formats::excel::read(path, request)),
        #[cfg(feature = "formats")]
        (_, FileFormat::Parquet) => formats::guarded(request, || formats::parquet::read(file, request)),
        #[cfg(feature = "formats")]
        (_, FileFormat::Stata) => formats::guarded(request, || formats::stata::read(file, request)),
        #[cfg(feature = "formats")]
        (_, FileFormat::Spss) => formats::guarded(request, || formats::spss::read(file, request)),
        #[cfg(feature = "formats")]
        (_, FileFormat::Rds) => formats::guarded(request, || formats::rds::read(file, request)),
        #[cfg(feature = "formats")]
        (_, FileFormat::Compressed) => {
            read_file(formats::guarded(request, || formats::compressed::unpack(file, path))?.path(), request)
        }
        #[cfg(not(feature = "formats"))]
        _ => refuse(
            "in this build, files of this format",
            "turn on the cargo feature `formats` of electio-table",
        ),
    }
}
