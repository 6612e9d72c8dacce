//! Data files as typed columns, for electio.
//!
//! [`Table::read`] picks a reader by the file's extension. Every reader hands its cells to `cells`, so
//! a number, a missing value and a label mean the same in all formats.

mod cells;
mod column;
mod delimited;
mod error;
mod export;
#[cfg(feature = "formats")]
mod formats;
mod header;
mod join;
mod read;
mod spellings;
mod table;
mod wire;

pub use column::{Column, ValueLabels};
pub use error::TableError;
pub use export::spreadsheet_text;
pub use join::{Grain, Link, MAIN, NO_ROW, View};
pub use read::{FileFormat, ReadOptions};
pub use table::Table;
