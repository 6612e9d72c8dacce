//! Every reference table leads to a first model, and gives the same fit however it is saved.

use std::fs;
use std::path::Path;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::program::{answers, electio, failure, json, number};
use crate::shared;

type Rows = Vec<Vec<String>>;

/// Each table's right reading: whether it may take a question, its people, its attributes, and the log-likelihood of a
/// logit with those and constants.
const READINGS: &[(&str, bool, usize, &str, f64)] = &[
    (
        "data/cars_us.csv",
        false,
        384,
        "accel_time op_cost price american bev100 bev150 bev75 bev_fastcharge chinese hev japanese phev10 phev20 phev40 phev_fastcharge skorean",
        -4616.952,
    ),
    ("data/electricity.csv", false, 361, "cl loc pf seas tod wk", -4957.402),
    ("data/fishing.csv", false, 1182, "price catch", -1230.784),
    ("data/heating.csv", false, 900, "ic oc", -1008.229),
    ("data/shopping.csv", false, 1074, "tt fsg fso", -2300.228),
    ("data/swissmetro.csv", true, 1191, "co tt he seats", -8882.408),
    ("data/swissmetro_split.csv", true, 1155, "co tt he seats", -8639.306),
    ("data/vot_netherlands.csv", false, 106, "tc tt", -1114.298),
    ("gallery/data/cameras.csv", false, 332, "price brand pixels swivel video wifi zoom", -6500.396),
    ("gallery/data/cooling.csv", false, 250, "ich och", -194.274),
    ("gallery/data/drugs.csv", false, 1000, "price brand char country side_effects", -27408.493),
    ("gallery/data/games.csv", false, 91, "own", -532.811),
    ("gallery/data/mtc.csv", false, 5029, "ovtt totcost tottime", -3633.732),
    ("gallery/data/nox.csv", false, 220, "kcost vcost", -793.616),
    ("gallery/data/optima.csv", true, 1486, "cost_chf marginal_cost waiting_time walking_time", -1443.341),
    ("gallery/data/swiss_route.csv", false, 388, "tc tt ch hw", -1665.546),
    ("faults/censored-normal/d.csv", false, 150, "x0_a x1_a", -896.187),
    ("faults/dotted-ids/ids.csv", false, 40, "cost headway time", -211.532),
    ("faults/error-components/d.csv", false, 400, "x", -2857.578),
    ("faults/init/dummies-as-attribute.csv", true, 500, "", -661.784),
    ("faults/init/ids-as-alternatives.csv", false, 400, "distance", -440.755),
    ("faults/init/none-without-row.csv", false, 120, "price powertrain", -856.853),
    ("faults/init/numbered-attributes.csv", false, 400, "x1 x2 z", -189.531),
    ("faults/init/optout-missing.csv", false, 120, "price powertrain", -856.286),
    ("faults/init/ranks.csv", false, 150, "own", -414.830),
    ("faults/keep-in-long-data/d.csv", false, 3000, "x", -2273.222),
    ("faults/lognormal-to-zero/d.csv", false, 150, "x0_a x1_a", -896.187),
    ("faults/negative-prices/d.csv", false, 3000, "cost", -1186.724),
    ("faults/order-of-coefficients/d.csv", false, 300, "x0_a x1_a x2_a x3_a x4_a", -3095.403),
    ("faults/runaway-class/wide.csv", false, 400, "cost time", -802.197),
    ("faults/sampled-twice/data.csv", false, 300, "dist lnsize q", -504.851),
    ("faults/truncated-normal/d.csv", false, 150, "x0_a x1_a", -896.187),
    ("faults/weighted-wtp/d.csv", false, 20000, "c t", -9989.640),
];

/// The tables of the folder `data`.
fn tables() -> Vec<String> {
    READINGS.iter().filter(|own| own.0.starts_with("data/")).map(|own| shared(own.0)).collect()
}

/// Runs `init`, and takes its first answer if it asks. Gives its result, and whether it asked.
fn draft(table: &str, out: &Path) -> (Value, bool) {
    let arguments = ["init", table, "--out", out.to_str().unwrap()];
    let output = electio(&arguments).arg("--json").output().unwrap();
    if output.status.success() {
        return (serde_json::from_slice(&output.stdout).unwrap(), false);
    }
    let question = String::from_utf8(output.stderr).unwrap();
    let answer = answers(&question).into_iter().next().expect(&question);
    (json(&arguments.into_iter().chain(answer.iter().map(String::as_str)).collect::<Vec<_>>()), true)
}

/// The model file that `init` writes.
fn init(table: &str, out: &Path) -> String {
    draft(table, out);
    out.join("model.toml").to_str().unwrap().to_owned()
}

/// The table with its rows and its columns in a random order.
fn shuffled(clean: &str, seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut rows: Vec<Vec<&str>> = clean.lines().map(|line| line.split(',').collect()).collect();
    let mut order: Vec<usize> = (0..rows[0].len()).collect();
    rows[1..].shuffle(&mut random);
    order.shuffle(&mut random);
    rows.iter()
        .map(|row| order.iter().map(|&index| row[index]).collect::<Vec<_>>().join(",") + "\n")
        .collect()
}

#[test]
fn every_table_is_read_rightly_in_any_order_of_rows_and_columns() {
    let mut faults = Vec::new();
    for &(name, may_ask, persons, attributes, log_likelihood) in READINGS {
        let (folder, clean) = (tempfile::tempdir().unwrap(), fs::read_to_string(shared(name)).unwrap());
        for (order, text) in [clean.clone(), shuffled(&clean, 1)].into_iter().enumerate() {
            let (table, out) = (folder.path().join("table.csv"), folder.path().join(order.to_string()));
            fs::write(&table, text).unwrap();
            let (draft, has_asked) = draft(table.to_str().unwrap(), &out);
            let found =
                number(&json(&["estimate", out.join("model.toml").to_str().unwrap()])["log_likelihood"]);
            let is_right = draft["persons"] == persons
                && draft["attributes"] == json!(attributes.split_whitespace().collect::<Vec<_>>())
                && (found - log_likelihood).abs() < 1e-3;
            if !is_right || (has_asked && !may_ask) {
                faults.push(format!(
                    "{name} {order}: asked {has_asked}, {} people, {}, {found:.3}",
                    draft["persons"], draft["attributes"]
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn tables_without_attributes_or_choices_get_no_model() {
    for name in ["households", "persons", "skims", "tours", "zones"] {
        let (table, folder) =
            (shared(&format!("gallery/data/exampville/{name}.csv")), tempfile::tempdir().unwrap());
        let question = failure(electio(&["init", &table, "--out"]).arg(folder.path()), 2);
        assert!(question.contains("--choice"), "{question}");
    }
}

#[test]
fn ordinary_files_of_other_programs_are_read() {
    let files = [
        "x_merged.xlsx",
        "t_R.txt",
        "latin_varlabel.dta",
        "p_polars128_unused.parquet",
        "p_uuid.parquet",
        "../stata-labels/encode_yesno.dta",
    ];
    for file in files.map(|name| shared(&format!("faults/files/{name}"))) {
        let folder = tempfile::tempdir().unwrap();
        let given = json(&["estimate", &shared("faults/files/m.toml"), "--data", &file]);
        let drafted = json(&["estimate", &init(&file, folder.path())]);
        for (fit, log_likelihood) in [(given, -278.767), (drafted, -278.194)] {
            assert!(
                (number(&fit["log_likelihood"]) - log_likelihood).abs() < 1e-3 && fit["persons"] == 50,
                "{file}"
            );
        }
    }
}

#[test]
fn the_search_is_offered_signs_and_no_outcomes() {
    let cases = [
        ("mtc", "ivtt ovtt totcost tottime", "vocc hhid wkzone wgt"),
        ("optima", "cost time", "ReportedDuration InVehicleTime Mobil11 Weight"),
        ("cameras", "price", "task"),
        ("drugs", "price", "second_pref third_pref worst attitude_quality"),
    ];
    for (name, burdens, outcomes) in cases {
        let folder = tempfile::tempdir().unwrap();
        let (draft, _) = draft(&shared(&format!("gallery/data/{name}.csv")), folder.path());
        let lines: Vec<&str> =
            draft["search"].as_str().unwrap().lines().filter(|line| !line.starts_with('#')).collect();
        for burden in burdens.split(' ') {
            let start = lines.iter().position(|line| {
                *line == format!("[candidates.{burden}]") || line.starts_with(&format!("{burden} = "))
            });
            assert!(
                lines[start.expect(burden)..].iter().take(3).any(|line| line.contains("sign = \"negative\"")),
                "{burden}"
            );
        }
        assert!(
            outcomes.split(' ').all(|outcome| !lines.contains(&&*format!("values = \"{outcome}\""))),
            "{name}"
        );
    }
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
