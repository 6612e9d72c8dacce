//! Every reference table leads to a first model, and gives the same fit however it is saved.

use std::fs;
use std::path::Path;

use crate::program::{electio, failure, json, number, text};
use crate::shared;

type Rows = Vec<Vec<String>>;

fn tables() -> Vec<String> {
    let entries = fs::read_dir(shared("data")).unwrap().map(|entry| entry.unwrap().path());
    let tables: Vec<_> = entries.map(|path| path.to_str().unwrap().to_owned()).collect();
    assert!(tables.len() >= 8);
    tables
}

/// Runs `init`, takes the answer that it offers if it asks, and returns the model file.
fn init(table: &str, out: &Path) -> String {
    let arguments = ["init", table, "--out", out.to_str().unwrap()];
    if !electio(&arguments).output().unwrap().status.success() {
        let question = failure(&mut electio(&arguments), 2);
        let answer = question.split("pass ").nth(1).and_then(|rest| rest.lines().next());
        text(&[&arguments[..], &answer.expect(&question).split(' ').collect::<Vec<_>>()].concat());
    }
    out.join("model.toml").to_str().unwrap().to_owned()
}

fn joined(rows: &Rows, separator: &str) -> String {
    rows.iter().map(|row| row.join(separator) + "\n").collect()
}

/// The rows with each cell changed.
fn each_cell(rows: &Rows, change: impl Fn(&str) -> String) -> Rows {
    rows.iter().map(|row| row.iter().map(|cell| change(cell)).collect()).collect()
}

/// The rows with these words in the columns that hold only 1 and 0.
fn with_truth_values(rows: &Rows, [yes, no]: [&str; 2]) -> Rows {
    let mut rows = rows.clone();
    for column in 0..rows[0].len() {
        if rows[1..].iter().all(|row| row[column] == "0" || row[column] == "1") {
            rows[1..]
                .iter_mut()
                .for_each(|row| row[column] = if row[column] == "1" { yes } else { no }.to_owned());
        }
    }
    rows
}

/// The rows with a new first column.
fn with_first(rows: &Rows, name: &str, cell: impl Fn(usize) -> String) -> Rows {
    let first = |index: usize| if index == 0 { name.to_owned() } else { cell(index) };
    rows.iter().enumerate().map(|(index, row)| [&[first(index)], &row[..]].concat()).collect()
}

fn ways_to_save(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let rows: Rows = clean.lines().map(|line| line.split(',').map(str::to_owned).collect()).collect();
    let numbers = |change: fn(&str) -> String| {
        each_cell(&rows, |cell| if cell.parse::<f64>().is_ok() { change(cell) } else { cell.to_owned() })
    };
    let flip = |c: char| if c.is_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    let odd = |index: usize| ["NA", ".", "", "\"1,234\"", "\"see\nnote\"", "#DIV/0!"][index % 6].to_owned();
    let texts = [
        ("semicolons", joined(&rows, ";")),
        ("tabs", joined(&rows, "\t")),
        ("decimal commas", joined(&numbers(|cell| cell.replace('.', ",")), ";")),
        ("byte-order mark", format!("\u{feff}{clean}")),
        ("CRLF", joined(&rows, ",").replace('\n', "\r\n")),
        ("quotes", joined(&each_cell(&rows, |cell| format!("\"{cell}\"")), ",")),
        ("spaces", joined(&rows, " , ")),
        ("index", joined(&with_first(&rows, "", |index| index.to_string()), ",")),
        ("empty rows", joined(&rows, ",").replacen('\n', "\n\n,,\n", 20)),
        ("title", format!("Survey, second wave\n\n{clean}")),
        ("letter case", clean.chars().map(flip).collect()),
        ("TRUE and FALSE", joined(&with_truth_values(&rows, ["TRUE", "FALSE"]), ",")),
        ("yes and no", joined(&with_truth_values(&rows, ["yes", "no"]), ",")),
        (
            "1.0",
            joined(
                &numbers(|cell| cell.parse::<i64>().map_or(cell.to_owned(), |whole| format!("{whole}.0"))),
                ",",
            ),
        ),
        ("an odd column", joined(&with_first(&rows, "remark", odd), ",")),
    ];
    let utf16 =
        format!("\u{feff}{}", joined(&rows, "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.into_iter().map(|(way, text)| (way, text.into_bytes())).chain([("UTF-16", utf16)]).collect()
}

#[test]
fn every_table_gives_the_clean_fit_however_it_is_saved() {
    for table in tables() {
        let folder = tempfile::tempdir().unwrap();
        let model = init(&table, folder.path());
        let clean = json(&["estimate", &model]);
        for (way, bytes) in ways_to_save(&fs::read_to_string(&table).unwrap()) {
            let saved = folder.path().join(format!("{way}.csv"));
            fs::write(&saved, bytes).unwrap();
            let saved = saved.to_str().unwrap();
            let fit = json(&["estimate", &model, "--data", saved]);
            assert_eq!(fit["parameters"], clean["parameters"], "{table} with {way}");
            let drafted = json(&["estimate", &init(saved, &folder.path().join(way))]);
            let gap = number(&drafted["log_likelihood"]) - number(&clean["log_likelihood"]);
            assert!(gap.abs() < 1e-6 && drafted["persons"] == clean["persons"], "init on {table} with {way}");
        }
    }
}

#[test]
fn every_table_can_be_searched_as_init_leaves_it() {
    for table in tables() {
        let folder = tempfile::tempdir().unwrap();
        let search = init(&table, folder.path()).replace("model.toml", "search.toml");
        let out = folder.path().join("search");
        let result = json(&["search", &search, "--models", "15", "--out", out.to_str().unwrap()]);
        let recommended = out.join(result["recommended"]["model"].as_str().unwrap());
        assert_eq!(json(&["estimate", recommended.to_str().unwrap()])["converged"], true, "{table}");
    }
}
