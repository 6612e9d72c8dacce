//! Opens a data file with the reader that its extension calls for.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

#[cfg(feature = "formats")]
use crate::formats;
use crate::table::folded;
use crate::{Table, TableError, delimited};

/// The `[data]` keys that settle how a file is read. Each is worked out from the file if left unset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// The character between the cells of a text file.
    pub separator: Option<char>,
    /// The decimal mark: `.` or `,`.
    pub decimal: Option<char>,
    /// The encoding of a text file without a byte-order mark. UTF-8 if unset.
    pub encoding: Option<String>,
    /// The line or spreadsheet row that holds the column names, counted from 1.
    pub header_row: Option<usize>,
    /// The name of the sheet to read from a workbook.
    pub sheet: Option<String>,
}

/// What a reader is asked for.
pub(crate) struct Request<'a> {
    pub source: &'a str,
    pub options: &'a ReadOptions,
    pub wanted: Option<&'a [String]>,
}

impl Request<'_> {
    pub fn wants(&self, name: &str) -> bool {
        let name = folded(name);
        self.wanted.is_none_or(|wanted| wanted.iter().any(|other| folded(other) == name))
    }
}

impl Table {
    /// Reads a file in the format that its extension names; an unknown extension means delimited text.
    ///
    /// If `wanted` is given, only the columns that it names, in any letter case, are parsed and stored.
    pub fn read(path: &Path, options: &ReadOptions, wanted: Option<&[String]>) -> Result<Self, TableError> {
        let source = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        let request = Request { source: &source, options, wanted };
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let unreadable = |error: io::Error| {
            TableError::new(format!("cannot read {}: {error}", path.display()), "check the data file's path")
        };
        let refuse =
            |what: &str, help: &str| Err(TableError::new(format!("{what} cannot be read"), help).at(&source));
        let mut file = File::open(path).map_err(unreadable)?;
        match extension.as_str() {
            "sav" | "zsav" | "por" => refuse(
                "SPSS files",
                "in SPSS, use File > Save As and choose Stata (.dta), which keeps value labels",
            ),
            "rds" | "rda" | "rdata" => refuse("R's own files", "save the data frame with `write.csv`"),
            "sas7bdat" | "feather" | "json" | "numbers" => {
                refuse("files of this format", "export the data as CSV")
            }
            "zip" | "gz" | "bz2" | "xz" | "zst" | "7z" => refuse("compressed files", "unpack the file first"),
            #[cfg(feature = "formats")]
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => {
                formats::guarded(&request, || formats::excel::read(path, &request))
            }
            #[cfg(feature = "formats")]
            "parquet" | "pq" => formats::guarded(&request, || formats::parquet::read(file, &request)),
            #[cfg(feature = "formats")]
            "dta" => formats::guarded(&request, || formats::stata::read(file, &request)),
            #[cfg(not(feature = "formats"))]
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" | "parquet" | "pq" | "dta" => refuse(
                "in this build, files of this format",
                "turn on the cargo feature `formats` of electio-table",
            ),
            _ => {
                let mut bytes = Vec::new();
                file.read_to_end(&mut bytes).map_err(unreadable)?;
                delimited::read(&bytes, &request)
            }
        }
    }
}
