//! Looking up, changing, writing and sending tables.

use super::*;

#[test]
fn names_that_clash_fail_only_when_they_are_used() {
    let table = read("Cost,COST,x,x,y\n1,2,3,4,5\n");
    assert_eq!([labels(&table, "Cost"), labels(&table, "COST"), labels(&table, "Y")], [["1"], ["2"], ["5"]]);
    assert_fails(table.column("cost"), &["`Cost`", "`COST`"]);
    assert_fails(table.column("x"), &["columns 3 and 4"]);
    assert!(table.column("z").unwrap().is_none());
}

#[test]
fn selected_rows_keep_their_places_and_new_columns() {
    let table = read(CLEAN).with_column("COST", Column::from_numbers(vec![5.0, 6.0, 7.0, 8.0]));
    let table =
        table.with_column("new", Column::from_text([Some("a"), None, None, None])).select_rows(&[3, 0]);
    assert_eq!(table.names(), ["id", "mode", "cost", "chosen", "new"]);
    assert_eq!([labels(&table, "cost"), labels(&table, "new")], [["8", "5"], ["NA", "a"]]);
    assert_eq!(table.locate(0), "trips.csv, line 5");
}

#[test]
fn columns_must_be_equally_long() {
    let columns =
        [("a", 2), ("b", 3)].map(|(name, rows)| (name.to_owned(), Column::from_numbers(vec![0.0; rows])));
    assert_fails(Table::from_columns("frame", columns.into()), &["frame", "`b` has 3 rows"]);
}

#[test]
fn written_text_is_never_a_formula() {
    let words = Column::from_text(["=1+1", "@a,\"b\"", "-x", "yes", "", "id"].map(Some));
    let numbers =
        Column::from_numbers(vec![-1.5, 1e-300, f64::NAN, 0.1 + 0.2, f64::NAN, -4000123412341235.0]);
    let table = Table::from_columns("frame", vec![("+a".into(), words), ("b".into(), numbers)]).unwrap();
    let mut out = Vec::new();
    table.write_csv(&mut out).unwrap();
    let expected = "'+a,b\n'=1+1,-1.5\n\"'@a,\"\"b\"\"\",1e-300\n'-x,\nyes,0.30000000000000004\nNA,NA\nid,-4000123412341235\n";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}

#[test]
fn bytes_carry_cells_places_and_faults() {
    let table = read(format!("Title\n{CLEAN}")).with_column("odd", Column::from_text([Some("1,234"); 4]));
    let bytes = table.to_bytes();
    let copy = Table::from_bytes(&bytes).unwrap();
    assert_clean(&copy);
    assert_eq!(copy.locate(0), "trips.csv, line 3");
    assert_eq!(copy.column("odd").unwrap_err(), table.column("odd").unwrap_err());
    assert!((0..bytes.len()).all(|length| Table::from_bytes(&bytes[..length]).is_err()));
}
