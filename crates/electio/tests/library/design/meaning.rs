//! Rows, ids and labels mean what the user meant.

use electio::internals::{Sample, SampleOptions};
use electio::{Result, Table};

use super::{assert_refused, build, spec, table};

const NUMBERED: &str = "\
data = { choice = 'chosen', task = 'task', person = 'id', keep = 'av == 1' }
utility = { all = 'b * x', 2 = 'asc2', 3 = 'asc3' }
coefficients = { b = { start = 1 }, asc2 = { start = 0 }, asc3 = { start = 0 } }
";

const ROWS: &str = "\
id,task,av,chosen,x
1,1,1,0,1
1,1,0,0,2
1,1,1,1,4
2,1,0,,
1,2,1,1,3
2,1,1,0,5
1,2,1,0,1
2,1,1,1,9
1,2,1,0,2";

fn sample(data: &str, table: &Table) -> Result<Sample> {
    let spec = spec(&format!("{data}\nutility = {{ all = '0' }}"));
    Sample::new(&spec.data, table, &SampleOptions::default())
}

#[test]
fn keep_numbers_alternatives_as_availability_does() {
    for listed in ["", "alternatives = { 1 = {}, 2 = {}, 3 = {} }"] {
        let model = format!("{NUMBERED}{listed}");
        let expected = build(&model.replace("keep", "available"), ROWS).unwrap();
        assert_eq!(build(&model, ROWS).unwrap(), expected);
        assert_eq!(build(&model, &format!("{ROWS}\n,,0,,\n3,1,0,0,1")).unwrap(), expected);
    }
}

#[test]
fn rows_of_another_task_with_the_same_id_are_not_counted_silently() {
    let (other_wave, (header, rows)) = ("1,1,0,1,1\n1,1,0,0,1", ROWS.split_once('\n').unwrap());
    let before = build(NUMBERED, &format!("{header}\n{other_wave}\n{rows}"));
    assert_refused(before, &["task 1 of person 1", "second chosen row", "`alternative`"]);
    assert!(build(NUMBERED, &format!("{ROWS}\n1,2,0,1,1")).is_ok());
}

#[test]
fn simulated_data_keep_their_alternatives_and_people() {
    let (spec, rows) = (spec(NUMBERED), table(&ROWS.replace("\n1,", "\n1.1,").replace("\n2,", "\n1.10,")));
    let mut csv = Vec::new();
    electio::simulate(&spec, Some(&rows), 1).unwrap().table.write_csv(&mut csv).unwrap();
    let again =
        Sample::new(&spec.data, &table(&String::from_utf8(csv).unwrap()), &SampleOptions::default()).unwrap();
    assert_eq!([0, 1, 2].map(|task| again.available(task)), [&[0, 2][..], &[0, 1, 2], &[1, 2]]);
    assert_eq!([again.person_id(0), again.person_id(1)], ["1.1", "1.10"]);
}

const WIDE: &str =
    "alternatives = { a = { code = 1 }, b = { code = 2 } }\n[data]\nchoice = 'choice'\nperson = 'id'";

fn people(ids: &[&str], keep: &str) -> Vec<String> {
    let rows: String = ids
        .iter()
        .zip(["1", "2.0", "01"].iter().cycle())
        .map(|(id, code)| format!("\n{id},{code}"))
        .collect();
    let model = spec(&format!("utility = {{ all = '0' }}\n{WIDE}\nkeep = \"{keep}\""));
    let sample =
        Sample::new(&model.data, &table(&format!("id,choice{rows}")), &SampleOptions::default()).unwrap();
    (0..sample.persons()).map(|person| sample.person_id(person)).collect()
}

#[test]
fn ids_that_are_spelled_differently_are_different_people() {
    for [first, second] in [
        ["1.1", "1.10"],
        ["01", "1"],
        ["1", "1.0"],
        ["12E3", "12e3"],
        ["0E12", "0E34"],
        ["1234567890123456.2", "1234567890123456.3"],
    ] {
        assert_eq!(people(&[second, first, second, first], "true"), [first, second]);
    }
    assert_eq!(people(&["2.0", "10.0", "007", "2.0"], "true"), ["2", "7", "10"]);
}

#[test]
fn such_ids_can_be_named_and_drawn_apart() {
    let ids = ["1.1", "1.10", "1.2"];
    assert_eq!(people(&ids, "id != '1.10'"), ["1.1", "1.2"]);
    assert_eq!(people(&ids, "id == '1.1'"), ["1.1"]);
    assert_eq!(people(&ids, "id < 1.15"), ["1.1", "1.10"]);
    let (rows, data) = (table("id\n1.1\n1.10"), Default::default());
    let lottery = electio::spec::Expr::parse("lottery(id, 1)").unwrap();
    let tickets = electio::internals::Scope::new(&rows, &data).bind(&lottery, "").unwrap().column();
    assert_ne!(tickets[0], tickets[1]);
}

#[test]
fn task_ids_that_are_spelled_differently_are_different_tasks() {
    let rows = table("task,chosen\n3.1,1\n3.1,0\n3.10,0\n3.10,1");
    let sample = sample("data = { choice = 'chosen', task = 'task' }", &rows).unwrap();
    assert_eq!([sample.person_id(0), sample.person_id(1)], ["3.1", "3.10"]);
}

#[test]
fn categories_that_may_be_one_or_two_are_refused() {
    let model = format!("utility = {{ a = 'b * dummies(zone, 7)' }}\ncoefficients = {{ b = {{}} }}\n{WIDE}");
    let rows = |first: &str, second: &str| format!("id,choice,zone\n1,1,7\n2,2,{first}\n3,1,{second}");
    for [first, second] in [["1.1", "1.10"], ["011", "11"]] {
        assert_refused(
            build(&model, &rows(first, second)),
            &[first, second, "row 2", "row 3", "one category or two"],
        );
        let merged = build(&format!("variables = {{ zone = 'zone + 0' }}\n{model}"), &rows(first, second));
        assert_eq!(merged.unwrap().description.parameters.len(), 1);
    }
    assert_eq!(build(&model, &rows("1", "1.0")).unwrap(), build(&model, &rows("1", "1")).unwrap());
    let long = "data = { choice = 'chosen', task = 'task', alternative = 'zone' }";
    let rows = table("task,chosen,zone\n1,1,1.1\n1,0,2\n2,1,1.10\n2,0,2");
    assert_refused(sample(long, &rows), &["`1.10`", "one category or two"]);
}
