//! Excel, Parquet and Stata files, written by fixtures/generate.py, and Arrow batches.

use std::path::Path;
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{ArrayRef, DictionaryArray, RecordBatch, RecordBatchIterator};

use super::*;

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/table/fixtures").join(name)).unwrap()
}

fn fixture(name: &str) -> Table {
    read_file(name, &bytes(name), &ReadOptions::default(), None).unwrap()
}

#[test]
fn every_format_gives_the_clean_table_whole_or_in_part() {
    let wanted = ["ID", "mode", "cost", "chosen", "day"].map(String::from);
    for name in ["trips.xlsx", "trips.parquet", "trips-114.dta", "trips-118.dta"] {
        assert_clean(&fixture(name));
        let options = ReadOptions::default();
        let part = read_file(name, &bytes(name), &options, Some(&wanted)).unwrap();
        assert_clean(&part);
        assert_eq!(part.names(), fixture(name).names());
        assert_eq!(read_file(name, &bytes(name), &options, Some(&[])).unwrap().rows(), 4);
    }
}

#[test]
fn a_file_cut_short_is_refused() {
    for name in ["trips.xlsx", "trips.parquet", "trips-114.dta", "trips-118.dta"] {
        let bytes = bytes(name);
        for length in [0, 10, bytes.len() / 2, bytes.len() - 30] {
            assert_fails(
                read_file(name, &bytes[..length], &ReadOptions::default(), None),
                &[name, "cannot be read"],
            );
        }
    }
}

#[test]
fn a_sheet_keeps_its_row_numbers_and_dates_stay_text() {
    let table = fixture("trips.xlsx");
    assert_eq!(table.names(), ["id", "mode", "cost", "chosen", "day"]);
    assert_eq!(table.locate(2), "trips.xlsx, row 7");
    assert_eq!(column(&table, "day").text(0), Some("2020-05-01 00:00:00"));
}

#[test]
fn one_of_several_sheets_must_be_named() {
    let read_sheet = |sheet: Option<&str>| {
        let options = crate::stated(|own| (own.sheet, own.header_row) = (sheet.map(String::from), Some(3)));
        read_file("sheets.xlsx", &bytes("sheets.xlsx"), &options, None)
    };
    assert_fails(read_sheet(None), &["`sheet`", "\"Notes\", \"Trips\""]);
    assert_fails(read_sheet(Some("Tours")), &["`Tours`", "\"Trips\""]);
    assert_clean(&read_sheet(Some("trips")).unwrap());
}

#[test]
fn arrow_types_mean_what_their_plain_kin_do() {
    let table = fixture("trips.parquet");
    for (name, plain) in
        [("single", "cost"), ("decimal", "cost"), ("category", "mode"), ("large", "mode"), ("view", "mode")]
    {
        assert_eq!(labels(&table, name), labels(&table, plain));
    }
    assert_eq!(column(&table, "truth").numbers(), column(&table, "chosen").numbers());
    assert_eq!(labels(&table, "long_id")[1..3], ["1152921504606846976", "1152921504606846977"]);
    assert_eq!(labels(&table, "nothing"), ["NA"; 4]);
    assert_fails(table.column("day"), &["column `day`", "Date32"]);
    assert_fails(table.column("nested"), &["column `nested`"]);
}

#[test]
fn batches_may_have_different_dictionaries() {
    let batches = [vec![None], vec![Some("bus"), None, Some("car")], vec![Some("car")]].map(|cells| {
        let array: ArrayRef = Arc::new(cells.into_iter().collect::<DictionaryArray<Int8Type>>());
        RecordBatch::try_from_iter_with_nullable([("mode", array, true)]).unwrap()
    });
    let schema = batches[0].schema();
    let table = Table::from_arrow("frame", RecordBatchIterator::new(batches.map(Ok), schema)).unwrap();
    assert_eq!(labels(&table, "mode"), ["NA", "bus", "NA", "car", "car"]);
    assert_eq!(table.locate(4), "frame, row 5");
}

#[test]
fn stata_values_have_number_and_label() {
    for table in [fixture("trips-114.dta"), fixture("trips-118.dta")] {
        assert_eq!(column(&table, "code").numbers(), [1.0, 2.0, 1.0, 3.0]);
        assert_eq!(labels(&table, "code"), ["Car", "Bus", "Car", "3"]);
        assert_eq!(labels(&table, "level"), ["1", "2", "high", "high"]);
        assert_eq!(labels(&table, "essay"), labels(&table, "mode"));
    }
}
