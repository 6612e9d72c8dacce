//! Binary files, written by fixtures/generate.py and generate.R, and Arrow batches.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{ArrayRef, DictionaryArray, RecordBatch, RecordBatchIterator};

use super::*;

const FILES: [&str; 8] = [
    "trips.xlsx",
    "trips.parquet",
    "trips-114.dta",
    "trips-118.dta",
    "trips.sav",
    "trips.rds",
    "trips.csv.gz",
    "trips.zip",
];

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/table/fixtures").join(name)).unwrap()
}

fn fixture(name: &str) -> Table {
    read_file(name, &bytes(name), &ReadOptions::default(), None).unwrap()
}

#[test]
fn every_format_gives_the_clean_table_whole_or_in_part() {
    let wanted = ["ID", "mode", "cost", "chosen", "day"].map(String::from);
    for name in FILES {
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
    for name in FILES {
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

#[test]
fn spss_values_have_labels_and_declared_codes_are_missing() {
    let table = fixture("trips.sav");
    assert_eq!(labels(&table, "code"), ["Car", "Bus", "Café", "NA"]);
    assert_eq!(column(&table, "code").numbers()[..3], [1.0, 2.0, 3.0]);
    assert_fails(table.column("day"), &["column `day`", "dates"]);
}

#[test]
fn what_r_stores_compactly_is_refused_with_a_remedy() {
    assert_fails(fixture("trips.rds").column("day"), &["column `day`", "dates"]);
    assert_fails(
        read_file("compact.rds", &bytes("compact.rds"), &ReadOptions::default(), None),
        &["compact.rds", "version = 2"],
    );
}

#[test]
fn merged_cells_count_in_each_row() {
    assert_clean(&fixture("merged.xlsx"));
}

#[test]
fn an_archive_must_hold_one_table_within_the_limit() {
    let open = |name: &str, bytes: &[u8]| read_file(name, bytes, &ReadOptions::default(), None);
    assert_fails(open("two.zip", &bytes("two.zip")), &["two.zip", "2 files", "unpack"]);
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    member.write_all(&vec![b'0'; 1 << 22]).unwrap();
    assert_fails(open("huge.csv.gz", &member.finish().unwrap().repeat(257)), &["huge.csv.gz", "1 GiB"]);
}
