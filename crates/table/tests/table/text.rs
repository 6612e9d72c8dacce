//! Text files as people save them.

use super::*;

#[test]
fn every_variant_gives_the_clean_table() {
    let each_line = |edit: &dyn Fn(usize, &str) -> String| -> String {
        CLEAN.lines().enumerate().map(|(index, line)| edit(index, line) + "\n").collect()
    };
    let semicolons = CLEAN.replace(',', ";");
    let quoted = each_line(&|_, line| format!("\"{}\"", line.replace(',', "\",\"")));
    let variants = [
        CLEAN.to_owned(),
        semicolons.clone(),
        semicolons.replace('.', ","),
        semicolons.replace('.', ",").replace("1234", "1.234"),
        semicolons.replace('.', ",").replace("1234", "1\u{a0}234"),
        format!("sep=;\n{semicolons}"),
        format!("Survey, wave 2, north, south, all\n{semicolons}"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(",,", ",NA,").replace(',', "   "),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n\n,,,\n  \n"),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}\u{1a}"),
        format!("Travel survey\n\n{CLEAN}"),
        format!("Travel survey,,,\nWave,2,,\n,,,\n{CLEAN}"),
        format!("Travel survey, wave two, north\n{CLEAN}"),
        format!("# a comment, with a comma\n{CLEAN}# the end, at last\n"),
        quoted.clone(),
        quoted.replace('.', ","),
        quoted.replace("\",\"", "\", \""),
        quoted.replace("1234", "1,234"),
        each_line(&|index, line| if index == 0 { format!(",{line}") } else { format!("{index},{line}") }),
        each_line(&|index, line| if index == 0 { line.to_owned() } else { format!("\"{index}\",{line}") }),
        CLEAN.replace("id,mode", "ID,Mode"),
        CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",false\n"),
        CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",no\n"),
        CLEAN.replace(",1\n", ",1.0\n").replace("2.5", "+25E-1"),
        CLEAN.replace(",,", ",.,"),
        CLEAN.replace(",,", ",#N/A,"),
    ];
    for variant in variants {
        println!("{variant:?}");
        assert_clean(&read(variant));
    }
}

#[test]
fn utf16_is_read_by_its_mark_or_by_name() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    assert_clean(&read(utf16(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes)));
    assert_clean(&read(utf16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes)));
    let unmarked = utf16(CLEAN, u16::to_le_bytes);
    assert_fails(read_with(&unmarked, &ReadOptions::default()), &["encoding = "]);
    assert_clean(
        &read_with(&unmarked, &crate::stated(|own| own.encoding = Some("utf-16le".into()))).unwrap(),
    );
}

#[test]
fn what_is_not_utf_8_is_windows_1252() {
    let bytes = b"id,shop,co\xfbt\n1,bar,2\n2,caf\xe9,3\n";
    let table = read(bytes);
    assert_eq!(labels(&table, "shop"), ["bar", "café"]);
    assert_eq!(labels(&table, "coût"), ["2", "3"]);
    assert_eq!(column(&read(b"id;prix\n1;2,50 \x80\n2;3 \x80\n"), "prix").numbers(), [2.5, 3.0]);
    let table = read_with(bytes, &crate::stated(|own| own.encoding = Some("latin1".into()))).unwrap();
    assert_eq!(labels(&table, "shop"), ["bar", "café"]);
    assert_eq!(labels(&table, "COÛT"), ["2", "3"]);
}

#[test]
fn rows_know_their_true_lines() {
    for ending in ["\n", "\r\n", "\r"] {
        let table = read("Title\n\na,b\n1,\"two\nlines\"\n\n,\n2,x\n".replace('\n', ending));
        assert_eq!([table.locate(0), table.locate(1)], ["trips.csv, line 4", "trips.csv, line 8"]);
    }
}

#[test]
fn long_files_keep_quoted_line_breaks_and_lone_quotes() {
    // Lone quotes mislead the choice of where to cut the file into chunks.
    for size in ["5 inch", "5\" screen"] {
        let note = |row: usize| format!("7,8,9\n\"{}\"\n1,2,3", row % 50);
        let rows = (0..250_000).map(|row| format!("{row},\"{}\",{size}\r\n", note(row).replace('"', "\"\"")));
        let table = read(format!("id,note,size\r\n{}", rows.collect::<String>()));
        assert_eq!(table.rows(), 250_000);
        let (ids, notes) = (column(&table, "id"), column(&table, "note"));
        for row in 0..table.rows() {
            assert_eq!((ids.numbers()[row], notes.label(row)), (row as f64, note(row)));
            assert_eq!(table.locate(row), format!("trips.csv, line {}", 2 + 3 * row));
        }
    }
}

#[test]
fn files_of_many_megabytes_are_read_as_short_ones_are() {
    const ROWS: usize = 500_000;
    // The decimal commas begin too late for the first rows to show them, so their column is read twice.
    let cost = |row: usize| if row < ROWS - 5 { "2" } else { "2,5" };
    let rows: String = (0..ROWS).map(|row| format!("{row};vélo;{};0.5\n", cost(row))).collect();
    let text = format!("id;mode;cost;share\n{rows}");
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ending = |end: &str| format!("{}{end}", text.trim_end()).into_bytes();
    for bytes in
        [ending(""), ending("\n\u{1a}"), ending("\nTotal;;7;9\n\n"), text.replace('\n', "\r").into(), utf16]
    {
        let table = read(bytes);
        assert!(column(&table, "id").numbers().iter().copied().eq((0..ROWS).map(|row| row as f64)));
        assert_eq!(column(&table, "cost").numbers().iter().sum::<f64>(), 2.0 * ROWS as f64 + 2.5);
        assert!((0..ROWS).all(|row| column(&table, "mode").text(row) == Some("vélo")));
    }
}

#[test]
fn broken_files_are_refused_with_their_line() {
    let long = format!("a,b\n{}", "1,2\n".repeat(1_200_000));
    for (text, parts) in [
        (CLEAN.replace("1234.5", "1234,5"), ["line 4", "5 cells"]),
        (CLEAN.replace("bus,0.1", "0.1"), ["line 3", "3 cells"]),
        (CLEAN.replacen("bus", "\"bus", 1), ["line 3", "quote"]),
        (CLEAN.replace("bus", "\"bus"), ["line 3", "quote"]),
        (format!("{long}3\n{long}"), ["line 1200002", "1 cell,"]),
        (format!("{long}3,\"4\n{long}"), ["line 1200002", "quote"]),
        ("1,2\n3,4\n".to_owned(), ["column names", "header_row"]),
        ("\n\n".to_owned(), ["trips.csv", "no data"]),
    ] {
        assert_fails(read_with(text, &ReadOptions::default()), &parts);
    }
}

#[test]
fn a_stated_header_and_separator_are_obeyed() {
    let options = crate::stated(|own| (own.header_row, own.separator) = (Some(3), Some(':')));
    assert_clean(&read_with(format!("a:b:c:d\n\"1:2\n{}", CLEAN.replace(',', ":")), &options).unwrap());
    assert_fails(read_with("a:b\n1:2\n", &options), &["`header_row` is 3"]);
}

#[test]
fn the_first_row_of_data_is_never_taken_for_the_header() {
    for text in
        ["a,b\ncar,bus\nbus,car\n", "a,b\ncar,NA\nbus,2\n", "a,,b\ncar,x,NA\nbus,1,2\n", "a\ncar\nbus\n"]
    {
        assert_eq!(labels(&read(text), "a"), ["car", "bus"]);
    }
}

#[test]
fn only_wanted_columns_are_read() {
    let wanted = ["COST".to_owned(), "b_cost".to_owned()];
    let table = read_file("trips.csv", CLEAN.as_bytes(), &ReadOptions::default(), Some(&wanted)).unwrap();
    assert_eq!(table.names(), ["id", "mode", "cost", "chosen"]);
    assert_eq!(labels(&table, "cost"), ["2.5", "0.1", "1234.5", "NA"]);
    assert_fails(table.column("id"), &["not read"]);
}

#[test]
fn other_formats_get_a_way_forward() {
    assert_fails(read_file("trips.RData", b"RDX3", &ReadOptions::default(), None), &["R's", "saveRDS"]);
    assert_fails(
        Table::read("absent.csv".as_ref(), &ReadOptions::default(), None),
        &["cannot read absent.csv"],
    );
}

#[test]
fn rows_of_units_and_totals_are_not_data() {
    let with_units = CLEAN.replacen('\n', "\n-,,EUR,-\nWho?,How?,Cost?,Chosen?\n", 1);
    assert_clean(&read(&with_units));
    assert_eq!(read(&with_units).locate(0), "trips.csv, line 4");
    assert_clean(&read(format!("{CLEAN}Total,,1237.1,2\n,,,\n")));
    assert_clean(&read(format!("{with_units},TOTAL:,1237.1,2")));
    assert_eq!(read("brand,price\nTotal,1\nEsso,2\nTotal,3\n").rows(), 3);
    assert_eq!(read("id,a,b\nann,yes,no\nbob,1,0\ncy,NA,1\n").rows(), 3);
    assert_eq!(read("id,a,b\nann,NA,unknown\nbob,1,0\ncy,2,1\n").rows(), 3);
}

#[test]
fn row_names_without_a_heading_may_skip_numbers() {
    assert_eq!(labels(&read("\"id\" \"cost\"\n0 1 5\n1 1 6\n7 2 8\n"), "cost"), ["5", "6", "8"]);
    let typed = read_file("ids.csv", b"id,cost\n2,1,5\n3,1,6\n7,2,8\n", &ReadOptions::default(), None);
    assert_fails(typed, &["line 2"]);
}

#[test]
fn a_unit_that_a_whole_column_has_is_left_off() {
    let cases: [(&[&str], &[f64]); 6] = [
        (&["20%", "20%"], &[20.0, 20.0]),
        (&["40%", "2.5 %", "0"], &[40.0, 2.5, 0.0]),
        (&["$2.50", "-$1", "$1,200"], &[2.5, -1.0, 1200.0]),
        (&["2,50 €", "1.000,00 €"], &[2.5, 1000.0]),
        (&["£3", "£4"], &[3.0, 4.0]),
        (&["15 min", "30 min"], &[15.0, 30.0]),
    ];
    let of = |cells: &[&str]| Column::from_text(cells.iter().copied().map(Some));
    for (cells, numbers) in cases {
        assert_eq!((of(cells).numbers(), of(cells).text(0)), (numbers, Some(cells[0])));
    }
    for mixed in [
        ["40%", "0.4"],
        ["$2", "£2"],
        ["1 year", "6 months"],
        ["1a", "2a"],
        ["5%", "high"],
        ["1-2 h", "3-4 h"],
    ] {
        assert!(of(&mixed).numbers()[0].is_nan(), "{mixed:?}");
    }
    for text in
        ["id;cost\n1;1.200 €\n2;900 €\n", "id,cost\n1,1.200 €\n2,900 €\n", "id,cost\n1,$4.000\n2,$500\n"]
    {
        assert_fails(read(text).column("cost"), &["line 2", "decimal = "]);
    }
}
