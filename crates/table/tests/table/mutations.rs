//! Seeded property tests. `PROPTEST_CASES` raises the number of cases.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const PIECES: &[&str] = &[
    "",
    ",",
    ";",
    "\t",
    " ",
    "\"",
    "\"\"",
    "\n",
    "\r",
    "\r\n",
    ".",
    "-",
    "e",
    "# ",
    "é",
    "\u{feff}",
    "\u{a0}",
    "\u{2212}",
    "\u{1a}",
    "1,234",
    "1.234",
    "0,5",
    "1e999",
    "99999999999999999999",
    "NA",
];

/// Up to a dozen edits, each of which replaces a few bytes.
fn mutated(original: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        9 => select(PIECES).prop_map(|piece| piece.as_bytes().to_vec()),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    prop::collection::vec((any::<Index>(), 0..8usize, piece), 0..12).prop_map(move |edits| {
        let mut bytes = original.clone();
        for (at, length, piece) in edits {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), piece);
        }
        bytes
    })
}

fn options() -> impl Strategy<Value = ReadOptions> {
    let rarely = |choices: &'static [char]| prop::option::weighted(0.2, select(choices));
    (rarely(&[',', ';', ' ', '.', 'é']), rarely(&['.', ',', 'x']), prop::option::weighted(0.2, 0..4usize))
        .prop_map(|(separator, decimal, header_row)| {
            crate::stated(|own| {
                (own.separator, own.decimal, own.header_row) = (separator, decimal, header_row)
            })
        })
}

fn text_files() -> impl Strategy<Value = Vec<u8>> {
    let originals = [CLEAN.to_owned(), CLEAN.replace(',', ";"), CLEAN.replace(',', " "), "a\n1\n".to_owned()];
    select(originals.to_vec()).prop_flat_map(|text| mutated(text.into_bytes()))
}

fn check_consistent(result: Result<Table, TableError>) {
    match result {
        Err(error) => assert!(!error.help.is_empty(), "no remedy for: {error}"),
        Ok(table) => {
            for column in table.names().iter().filter_map(|name| table.column(name).ok().flatten()) {
                assert_eq!(column.len(), table.rows());
                assert!((0..table.rows()).all(|row| !column.is_missing(row) || column.label(row) == "NA"));
            }
            table.write_csv(std::io::sink()).unwrap();
            assert_eq!(Table::from_bytes(&table.to_bytes()).unwrap().to_bytes(), table.to_bytes());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damaged_text_gives_a_table_or_an_error(bytes in text_files(), options in options()) {
        check_consistent(read_with(bytes, &options));
    }

    #[test]
    fn damaged_bytes_give_a_table_or_an_error(bytes in mutated(read(CLEAN).to_bytes())) {
        check_consistent(Table::from_bytes(&bytes));
    }

    #[test]
    fn cells_are_the_same_with_and_without_quotes(
        rows in prop::collection::vec((prop::collection::vec("[a-c0-9é ]{0,9}", 70), any::<bool>()), 1..6),
        ending in select(&["\n", "\r\n"][..]),
    ) {
        let names: Vec<String> = (0..70).map(|index| format!("x{index}")).collect();
        let line = |(cells, quoted): &(Vec<String>, bool)| {
            if *quoted { format!("\"{}\"{ending}", cells.join("\",\"")) } else { cells.join(",") + ending }
        };
        let table = read(format!("{}{ending}{}", names.join(","), rows.iter().map(line).collect::<String>()));
        for (index, name) in names.iter().enumerate() {
            let expected = Column::from_text(rows.iter().map(|(cells, _)| Some(&*cells[index])));
            prop_assert_eq!(labels(&table, name), (0..rows.len()).map(|row| expected.label(row)).collect::<Vec<_>>());
        }
    }

    #[test]
    fn numbers_are_rounded_as_the_standard_library_does(
        cells in prop::collection::vec("-?[0-9]{1,10}(\\.[0-9]{1,10})?(e-?[0-9]{1,2})?", 1..40),
    ) {
        let expected: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).chain([0.5]).collect();
        let text = format!("a;b\n1;{}\n1;0.5\n", cells.join("\n1;"));
        for table in [read(&text), read(text.replace('.', ","))] {
            prop_assert_eq!(column(&table, "b").numbers(), &expected);
        }
    }
}
