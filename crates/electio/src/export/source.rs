//! The lines that read a data file as electio read it.

use std::path::Path;

use electio_table::{FileFormat, ReadOptions, Table};

use super::Target;
use super::code::quoted;
use crate::error::{Error, Result};

/// How a script reads its file into `table`, where every cell is text.
pub(super) struct Reading {
    pub format: FileFormat,
    options: ReadOptions,
}

pub(super) fn reading(path: &Path, options: &ReadOptions, target: Target) -> Result<Reading> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if target == Target::Apollo && matches!(extension.as_str(), "ods" | "xlsb") {
        return Err(Error::input(format!("a script for Apollo cannot read .{extension} files"))
            .with_help("save the workbook as .xlsx, and name that with --data"));
    }
    if matches!(FileFormat::of(path), FileFormat::Spss | FileFormat::Rds | FileFormat::Compressed) {
        return Err(Error::input(format!("a script cannot read .{extension} files"))
            .with_help("save or unpack the data as CSV, and name that with --data"));
    }
    Ok(Reading { format: FileFormat::of(path), options: options.settled(path)? })
}

impl Reading {
    /// The lines for the file that `table` came from, among whose columns is the one `named`.
    pub fn code(&self, table: &Table, named: &str) -> String {
        let columns = table.names().len();
        let ReadOptions { separator, decimal, encoding, header_row, sheet, .. } = &self.options;
        let call = match self.format {
            FileFormat::Text => format!(
                "read_text(DATA, separator={}, skip={}, columns={columns}, encoding={})",
                quoted(&separator.unwrap_or(',').to_string()),
                header_row.unwrap_or(1),
                quoted(encoding.as_deref().unwrap_or("UTF-8")),
            ),
            FileFormat::Workbook => {
                let sheet = quoted(sheet.as_deref().unwrap_or_default());
                format!("read_workbook(DATA, sheet={sheet}, heading={})", quoted(named))
            }
            FileFormat::Parquet => "read_parquet(DATA)".to_owned(),
            FileFormat::Stata => "read_stata(DATA)".to_owned(),
            FileFormat::Spss | FileFormat::Rds | FileFormat::Compressed => {
                unreachable!("`reading` refuses it")
            }
        };
        let decimal = quoted(&decimal.unwrap_or('.').to_string());
        format!("DECIMAL = {decimal}\ntable = data_rows({call}, count={})\n", table.rows())
    }
}
