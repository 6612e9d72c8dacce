//! Reading and writing model files.

use electio::spec::Spec;
use serde_json::json;

use crate::design::{assert_refused, spec};

/// Uses every key that a text file takes, in the form in which files are written.
pub const EVERYTHING: &str = r#"[data]
path = "my trips.csv"
encoding = "latin1"
separator = "\t"
decimal = ","
header_row = 2
choice = "chosen"
person = "id"
task = "task"
alternative = "mode"
weight = "w"
available = "av"
keep = "`trip purpose` not in ['work', 'it''s'] and (a or b)"

[alternatives]
rail = { code = 1, available = "x > 0" }
"park & ride" = { code = "P" }
bus = {}

[variables]
hours = "time / 60"

[utility]
all = """
    b_time * boxcox(hours, power)
    - b_cost * (cost.{alt} - rebate) / 100
    + b_region * dummies(region, 'north')
    + (-wait) ^ 2"""
rail = "0"

[coefficients]
b_time = { distribution = "normal", covariates = ["age > 50"], start = { mean = -1, sd = 1e-9, "age > 50" = 2 } }
b_cost = { distribution = "lognormal", start = { cholesky = [0.1, 0.2] }, shared = true }
b_region = { sign = "positive", start = [1, { south = 2 }], lower = 0.5, upper = 1e20 }
power = { fixed = 0.5 }
"public.lambda" = {}

[model]
rule = "g-rrm"
linear = ["b_cost"]
correlated = [["b_time", "b_cost"]]
size_correction = 2.5

[nests]
public = ["rail", "bus"]

[[classes]]

[[classes]]
name = "keen"
rule = "rum"
membership = "g * age"

[draws]
kind = "halton"
count = 500
seed = 7
target_error = 0.1

[simulate]
persons = 100
tasks = 8

[simulate.columns]
time = "uniform(10, 60)"
"#;

#[test]
fn a_file_is_written_back_as_it_was() {
    assert_eq!(spec(EVERYTHING).to_toml(), EVERYTHING);
}

#[test]
fn a_dictionary_is_read_like_a_file() {
    let dictionary = json!({
        "data": { "choice": "y", "person": null },
        "utility": { "all": "z * x + a" },
        "coefficients": { "z": { "start": 1 }, "a": {} },
        "model": { "rule": "MU_RRM" },
    });
    let file = "data.choice = 'y'\nutility.all = 'z*x+a'\nmodel.rule = 'mu-rrm'\n[coefficients]\nz.start = 1.0\na = {}";
    assert_eq!(Spec::from_json(dictionary).unwrap(), spec(file));
    assert_refused(Spec::from_json(json!({ "utility": { "all": "b *" } })), &["utility.all"]);
}

#[test]
fn files_from_other_editors_are_read_and_only_needed_columns_with_them() {
    let folder = tempfile::tempdir().unwrap();
    let text =
        "\u{feff}data.path = 'd.csv'\r\nalternatives.a = {}\r\nutility.all = 'b * x{alt}' # caf\u{e9}\r\n";
    std::fs::write(folder.path().join("d.csv"), "XA,other\n1,2\n").unwrap();
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        std::fs::write(folder.path().join("m.toml"), bytes).unwrap();
        let table = Spec::read(folder.path().join("m.toml")).unwrap().read_data(None).unwrap();
        assert_eq!(table.column("xa").unwrap().unwrap().numbers(), [1.0]);
        assert!(table.column("other").is_err());
    }
}

#[test]
fn mistakes_point_at_their_line() {
    let cases = [
        ("[nests]", "[nest]", "did you mean `nests`"),
        ("person =", "persn =", "did you mean `person`"),
        ("\"lognormal\"", "\"log-normal\"", "did you mean `lognormal`"),
        ("\"halton\"", "\"quasi\"", "use one of adaptive"),
        ("count = 500", "count = 100000", "the limit is 65536"),
        ("rebate) /", "rebate) //", "found `/`"),
        ("{ fixed = 0.5 }", "{ fixed = true }", "fixed = 0"),
        ("{ fixed = 0.5 }", "0.5", "{ start = -1 }"),
        ("\"my trips.csv\"", "\"C:\\data\\trips.csv\"", "single quotes"),
    ];
    for (good, bad, remedy) in cases {
        let line = EVERYTHING[..EVERYTHING.find(good).unwrap()].matches('\n').count() + 1;
        let place = format!("m.toml:{line}:");
        assert_refused(Spec::parse(&EVERYTHING.replace(good, bad), "m.toml", ""), &[&place, remedy]);
    }
}

#[test]
fn carriage_returns_and_non_breaking_spaces_change_nothing() {
    let parse = |text: &str| Spec::parse(text, "m.toml", "").unwrap();
    assert_eq!(parse(&EVERYTHING.replace('\n', "\r")), parse(EVERYTHING));
    assert_eq!(parse(&EVERYTHING.replace(" = ", "\u{a0}=\u{a0}")), parse(EVERYTHING));
}
