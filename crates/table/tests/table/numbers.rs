//! What cells mean.

use super::*;

#[test]
fn an_ambiguous_column_fails_on_use_until_the_mark_is_stated() {
    for (text, point, comma) in
        [("a,b\n1,7\n2,\"1,234\"\n", 1234.0, 1.234), ("a;b\n1;7\n2;1.234\n", 1.234, 1234.0)]
    {
        let table = read(text);
        assert_eq!(labels(&table, "a"), ["1", "2"]);
        assert_fails(table.column("b"), &["line 3, column `b`", "1234", "1.234", "decimal = "]);
        for (mark, expected) in [('.', point), (',', comma)] {
            let table = read_with(text, &crate::stated(|own| own.decimal = Some(mark))).unwrap();
            assert_eq!(column(&table, "b").numbers(), [7.0, expected]);
        }
    }
}

#[test]
fn other_cells_settle_the_mark() {
    let late = format!("a;b\n{}1;0,5\n", "1;1,234\n".repeat(20_000));
    for (text, expected) in [
        ("a,b\n1,1.234\n", 1.234),
        ("a;b\n0,5;1,234\n", 1.234),
        ("a;b\n0.5;1.234\n", 1.234),
        ("a;b\n1;1.234\n1;2.000.000\n", 1234.0),
        ("a;b\n1;1,234\n1;0.5\n", 1234.0),
        (&late, 1.234),
    ] {
        assert_eq!(column(&read(text), "b").numbers()[0], expected);
    }
}

#[test]
fn another_column_never_makes_a_number_a_thousand_times_larger() {
    assert_fails(read("answers;b\n1,2;1.234\n").column("b"), &["decimal = "]);
}

#[test]
fn mixed_marks_are_read_unless_a_cell_has_two_readings() {
    assert_eq!(column(&read("a;b\n1;0,5\n1;2.5\n"), "b").numbers(), [0.5, 2.5]);
    assert_fails(read("a;b\n1;0,5\n1;2.5\n1;1.234\n").column("b"), &["line 4", "decimal = "]);
}

#[test]
fn accents_may_be_joined_or_apart() {
    assert_eq!(labels(&read("a,cou\u{302}t\n1,cafe\u{301}\n2,café\n"), "coût"), ["café", "café"]);
}

#[test]
fn a_stray_word_leaves_the_other_numbers_usable() {
    let cells = ["1.5", " abc ", "n/a", "\u{2212}2", "inf", "12,34,5", "None"].map(Some);
    let column = Column::from_text(cells.into_iter().chain([None]));
    let labels: Vec<_> = (0..8).map(|row| column.label(row)).collect();
    assert_eq!(labels, ["1.5", "abc", "NA", "-2", "inf", "12,34,5", "None", "NA"]);
    assert_eq!(column.numbers().iter().filter(|number| !number.is_nan()).collect::<Vec<_>>(), [&1.5, &-2.0]);
    assert!(!column.is_numeric() && !column.is_missing(1) && column.is_missing(2));
}

#[test]
fn truth_values_and_long_ids_have_number_and_text() {
    let table = read("id,ok\n9007199254740992,yes\n9007199254740993,No\n");
    assert_eq!(labels(&table, "id"), ["9007199254740992", "9007199254740993"]);
    assert_eq!(labels(&table, "ok"), ["yes", "No"]);
    assert!(column(&table, "id").is_numeric() && column(&table, "ok").is_numeric());
}

#[test]
fn ids_keep_their_spelling_across_chunks_selections_and_processes() {
    let filler: String = (2..40_000).map(|id| format!("{id}.0;2,50\n")).collect();
    let text = format!("id;cost\n1.1;2,5\n 07 ;1\n{filler}1.10;2,5\n1.100;1\n7;1\n");
    let table = read_file("t.csv", text.as_bytes(), &ReadOptions::default(), None).unwrap();
    let rows = table.rows();
    let ends =
        Table::from_bytes(&table.to_bytes()).unwrap().select_rows(&[rows - 3, rows - 2, 0, 1, rows - 1, 2]);
    let id = column(&ends, "id");
    assert_eq!(id.numbers(), [1.1, 1.1, 1.1, 7.0, 7.0, 2.0]);
    assert_eq!(
        (0..6).map(|row| id.ids().label(row)).collect::<Vec<_>>(),
        ["1.10", "1.100", "1.1", "07", "7", "2"]
    );
    assert_eq!([0, 2, 3, 4].map(|row| id.is_respelled(row)), [true, false, true, false]);
    assert_eq!(labels(&ends, "cost")[..3], ["2.5", "1", "2.5"]);
}

#[test]
fn ids_are_equal_exactly_if_their_cells_are() {
    let cells = [
        "2.5",
        "2.50",
        " 2.50",
        "2.500",
        "02.50",
        "2.5e0",
        "2.50E0",
        "0.0",
        "-0.0",
        "0.00",
        "10.0",
        "10",
        "-1.10",
        "-1.1",
        "1.2345678901230",
        "1.234567890123",
        "1.2345678901230000",
        "0.12345678901234567",
    ];
    for mark in [".", ","] {
        for (a, b) in cells.iter().flat_map(|a| cells.iter().map(move |b| (a, b))) {
            let [a, b] = [a, b].map(|cell| cell.replace('.', mark));
            let table = read(format!("id;x\n{a};1\n{b};1\n7{mark}5;1\n"));
            let (id, cells) = (column(&table, "id"), [a.trim(), b.trim()]);
            let is_respelled = id.numbers()[0] == id.numbers()[1] && cells[0] != cells[1];
            let texts = [0, 1].map(|row| id.ids().text(row).map(|text| text.replace(',', ".")));
            assert_eq!(texts, cells.map(|cell| is_respelled.then(|| cell.replace(',', "."))), "{a} and {b}");
        }
    }
}
