//! Tests of reading, using and writing tables.

#[cfg(feature = "formats")]
mod formats;
mod mutations;
mod numbers;
mod tables;
mod text;

use electio_table::{Column, ReadOptions, Table, TableError};

const CLEAN: &str = "id,mode,cost,chosen\n1,car,2.5,1\n1,bus,0.1,0\n2,car,1234.5,0\n2,bus,,1\n";

/// The default options after a change.
fn stated(change: impl FnOnce(&mut ReadOptions)) -> ReadOptions {
    let mut options = ReadOptions::default();
    change(&mut options);
    options
}

fn read_file(
    name: &str,
    bytes: &[u8],
    options: &ReadOptions,
    wanted: Option<&[String]>,
) -> Result<Table, TableError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    Table::read(&path, options, wanted)
}

fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, TableError> {
    read_file("trips.csv", bytes.as_ref(), options, None)
}

fn read(bytes: impl AsRef<[u8]>) -> Table {
    let bytes = bytes.as_ref();
    read_with(bytes, &ReadOptions::default())
        .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(bytes)))
}

fn column<'a>(table: &'a Table, name: &str) -> &'a Column {
    table.column(name).unwrap().unwrap_or_else(|| panic!("no `{name}` among {:?}", table.names()))
}

fn labels(table: &Table, name: &str) -> Vec<String> {
    (0..table.rows()).map(|row| column(table, name).label(row)).collect()
}

#[track_caller]
fn assert_clean(table: &Table) {
    assert_eq!(column(table, "id").numbers(), [1.0, 1.0, 2.0, 2.0]);
    assert_eq!(labels(table, "mode"), ["car", "bus", "car", "bus"]);
    assert_eq!(column(table, "cost").numbers()[..3], [2.5, 0.1, 1234.5]);
    assert!(column(table, "cost").is_missing(3));
    assert_eq!(column(table, "chosen").numbers(), [1.0, 0.0, 0.0, 1.0]);
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, TableError>, parts: &[&str]) {
    let text = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} not all in: {text}");
}
