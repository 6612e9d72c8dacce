//! A key that has no effect is an error, and one that has some effect is not.

use electio::{Contender, Spec, Table};

use crate::design::{assert_refused, spec};

fn model(coefficient: &str, rest: &str) -> String {
    format!(
        "data.choice = 'choice'\nalternatives = {{ a = {{}}, b = {{}}, c = {{}} }}\nutility.all = 'k * x_{{alt}}'\n\
         coefficients.k = {{ {coefficient} }}\n{rest}"
    )
}

fn data() -> Table {
    let columns = "simulate = { persons = 200, columns = { 'x_{alt}' = 'normal(0, 1)' } }";
    electio::simulate(&spec(&model("start = 1", columns)), None, 1).unwrap().table
}

#[test]
fn each_is_named_with_its_line() {
    let classes = "classes = [{ rule = 'rum' }, { rule = 'p-rrm' }]";
    let cases = [
        ("shared = true", "", "`shared`"),
        ("shared = true", "[[classes]]", "`shared`"),
        ("start = 1, fixed = 2", "", "`start`"),
        ("start = [1, 2], fixed = [{}, 2]", classes, "`start`"),
        ("distribution = 'normal', start = { mean = 1, sd = 1 }, fixed = { sd = 2 }", "", "`start`"),
        ("distribution = 'normal', start = { sd = 1, cholesky = [2] }", "", "the spread in `start`"),
        ("fixed = 1, sign = 'positive'", "", "`sign`"),
        ("fixed = 1, lower = 0", "", "`lower`"),
        ("distribution = 'lognormal', fixed = 1, upper = 2", "", "`upper`"),
        ("distribution = 'normal'", "model.correlated = ['k']", "`correlated`"),
        ("", "data.counts = true", "`counts`"),
        ("", "model.linear = ['k']", "`linear`"),
        ("", "model.size_correction = true", "`size_correction`"),
        ("", &format!("model.rule = 'rrm'\n{classes}"), "`rule`"),
        ("", "nests.public = []", "`public`"),
    ];
    let table = data();
    for (coefficient, rest, key) in cases {
        let (spec, message) = (spec(&model(coefficient, rest)), format!("{key} has no effect"));
        assert_refused(
            electio::estimate(&spec, &table, Default::default()),
            &[&message, "model.toml:", "remove it"],
        );
        assert_refused(electio::check(&spec, &table).ensure_sound(), &[&message]);
    }
    let tasks = spec(&model("start = 1", "simulate.tasks = 3\ndata.path = 'd.csv'"));
    assert_refused(electio::simulate(&tasks, Some(&table), 1), &["`tasks` has no effect"]);
    let coded = model("", "data.task = 'x_a'").replace("a = {}", "a = { code = 1 }");
    assert_refused(electio::estimate(&spec(&coded), &table, Default::default()), &["`code` has no effect"]);
}

#[test]
fn a_key_with_some_effect_stays() {
    let table = data();
    for (coefficient, rest) in [
        ("start = 1, fixed = [0, {}], lower = 0", "classes = [{}, {}]"),
        ("distribution = 'normal', start = { sd = 1 }, fixed = { mean = 1 }", "draws.count = 100"),
        ("distribution = 'censored-normal', sign = 'positive', fixed = { mean = 1 }", ""),
        ("distribution = 'lognormal', sign = 'positive'", ""),
        ("", "draws.count = 100\nnests.alone = ['a']"),
        ("", "model.size_correction = true\nclasses = [{}, { rule = 'rrm' }]"),
    ] {
        electio::check(&spec(&model(coefficient, rest)), &table).ensure_sound().unwrap();
    }
}

#[test]
fn a_comparison_needs_an_effect_on_one_of_its_models() {
    let spec = spec(&model("", "model.size_correction = true\ndraws.count = 100"));
    let contenders = [Contender { name: "m".to_owned(), spec, table: data() }];
    let compare = |rules: &[_]| electio::compare(&contenders, rules, Default::default());
    use electio::spec::RuleKind::{Rrm, Rum};
    assert_refused(compare(&[Rum]), &["`size_correction` has no effect"]);
    for model in compare(&[Rum, Rrm]).unwrap().models {
        electio::check(&model.fit.record.spec().unwrap(), &contenders[0].table).ensure_sound().unwrap();
    }
}

#[test]
fn keys_for_reading_must_suit_the_file_that_is_named() {
    let parse = |path: &str, key: &str| {
        Spec::parse(&model("", &format!("data.path = '{path}'\ndata.{key}")), "m", "")
    };
    for (key, suited, other) in [
        ("sheet = 'A'", "d.ods", "d.csv"),
        ("separator = ';'", "d.txt", "d.xlsx"),
        ("encoding = 'latin1'", "d.dta", "d.xlsx"),
        ("header_row = 2", "d.xlsx", "d.parquet"),
    ] {
        assert_refused(parse(other, key), &["has no effect on a file of this format"]);
        let mut redirected = parse(suited, key).unwrap();
        assert_eq!(Spec::parse(&redirected.to_toml(), "m", "").unwrap(), redirected);
        redirected.data.path = Some(other.into());
        Spec::parse(&redirected.to_toml(), "m", "").unwrap();
    }
}

#[test]
fn a_stored_model_with_such_keys_still_serves() {
    let table = data();
    let mut fit = electio::estimate(&spec(&model("", "")), &table, Default::default()).unwrap();
    fit.record.model = model("shared = true", "model.linear = ['k']\ndraws.count = 100");
    assert!(fit.with_shares(&table).unwrap().shares.is_some());
    electio::analysis::predict(&fit, &table, &Default::default()).unwrap();
}
