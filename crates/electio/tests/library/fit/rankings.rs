//! Rankings and best-worst choices.

use electio::analysis::{PredictOptions, predict};

use super::recovery::recover_in;
use super::*;
use crate::design::{assert_refused, build, table};

/// One attribute of four alternatives, with its coefficient fixed at 1, and these keys under `[data]` and `[model]`.
fn wide(data: &str, model: &str) -> String {
    format!(
        "data = {{ {data} }}\nalternatives = {{ a = {{}}, b = {{}}, c = {{}}, d = {{ available = 'has_d' }} }}
        utility = {{ all = 'p * x_{{alt}}' }}\ncoefficients = {{ p = {{ fixed = 1 }} }}\nmodel = {{ {model} }}"
    )
}

const X: [f64; 4] = [0.3, -0.5, 1.1, 0.0];
const ROW: &str = "first,second,third,worst,rank_a,rank_b,rank_c,rank_d,has_d,x_a,x_b,x_c,x_d
c,a,,b,2,4,1,3,1,0.3,-0.5,1.1,0";

/// The log-probability of the first of some alternatives among them, with their values times `scale`.
fn first_of(among: &[usize], scale: f64) -> f64 {
    scale * X[among[0]] - among.iter().map(|&j| (scale * X[j]).exp()).sum::<f64>().ln()
}

fn log_likelihood(model: &str, data: &str) -> f64 {
    attempt(&spec(model), &table(data)).unwrap_or_else(|error| panic!("{error}")).log_likelihood
}

#[test]
fn each_form_has_the_probability_of_its_formula() {
    let (best, second) = (first_of(&[2, 0, 1, 3], 1.0), first_of(&[0, 1, 3], 1.0));
    let pairs = (0..16).filter(|n| n / 4 != n % 4).map(|n| (X[n / 4] - X[n % 4]).exp()).sum::<f64>();
    for (data, model, expected) in [
        ("choice = ['first', 'second', 'third']", "", best + second),
        ("rank = 'rank_{alt}'", "", best + second + first_of(&[3, 1], 1.0)),
        ("choice = 'first', worst = 'worst'", "", best + first_of(&[1, 0, 3], -1.0)),
        ("choice = ['first', 'second'], worst = 'worst'", "", best + second + first_of(&[1, 3], -1.0)),
        ("choice = 'first', worst = 'worst'", "best_worst = 'paired'", X[2] - X[1] - pairs.ln()),
        ("choice = ['first', 'second']", "scale = 'p / stage'", best + first_of(&[0, 1, 3], 0.5)),
    ] {
        assert_close(log_likelihood(&wide(data, model), ROW), expected, 1e-12);
    }
}

#[test]
fn long_data_give_the_same_as_wide_ones() {
    let rows = "task,option,rank,best,worst,x\n1,a,2,0,0,0.3\n1,b,,0,1,-0.5\n1,c,1,1,0,1.1\n1,d,,0,0,0";
    for (long, short) in [
        ("rank = 'rank'", "choice = ['first', 'second']"),
        ("choice = 'best', worst = 'worst'", "choice = 'first', worst = 'worst'"),
    ] {
        let model = format!(
            "data = {{ task = 'task', alternative = 'option', {long} }}\nutility = {{ all = 'p * x' }}
            coefficients = {{ p = {{ fixed = 1 }} }}"
        );
        assert_close(log_likelihood(&model, rows), log_likelihood(&wide(short, ""), ROW), 1e-12);
    }
}

#[test]
fn ties_and_impossible_answers_name_their_row() {
    let (lists, ranks) = ("choice = ['first', 'second', 'third'], worst = 'worst'", "rank = 'rank_{alt}'");
    for (data, row, cause) in [
        (lists, "c,a,,c,2,4,1,3,1", "has chosen it already"),
        (lists, "c,c,,b,2,4,1,3,1", "has chosen it already"),
        (lists, "c,,a,b,2,4,1,3,1", "none in the column before"),
        (lists, "c,d,,b,2,3,1,,0", "not available"),
        (ranks, "c,a,,b,2,2,1,3,1", "the same rank"),
        (ranks, "c,a,,b,2,5,1,3,1", "where 4 is due"),
        (ranks, "c,a,,b,,,,,1", "has no rank"),
    ] {
        assert_refused(build(&wide(data, ""), &format!("{ROW}\n{row},0,0,0,0")), &["row 2", cause]);
    }
}

/// A model on the usual layout, with other keys in the place of its choice.
fn ranked(keys: &str, coefficients: &str) -> Spec {
    let layout = LAYOUT.replace("choice = \"choice\"", keys);
    spec(&format!("{layout}[utility]\n{LINEAR}\n[coefficients]\n{coefficients}"))
}

#[test]
fn simulated_answers_give_back_their_parameters() {
    let scaled =
        format!("{FIXED}\ns = {{ start = 0.6 }}\n[model]\nscale = '(stage == 1) + s * (stage == 2)'");
    let classes = "p = { start = [-1.5, 0.5] }\nq = { start = 0.6, shared = true }\n'class2.constant' = { start = -0.5 }
        [[classes]]\n[[classes]]";
    let within =
        "p = { distribution = 'normal', per = 'task', start = { mean = -1, sd = 0.8 } }\nq = { start = 0.6 }";
    for (keys, coefficients) in [
        ("rank = 'rank_{alt}'", scaled.as_str()),
        ("choice = ['first', 'second']", &format!("{MIXED}\n[model]\nrule = 'rrm'")),
        ("choice = 'best'\nworst = 'worst'", classes),
        ("choice = 'best'\nworst = 'worst'", &format!("{MIXED}\n[model]\nbest_worst = 'paired'")),
        ("rank = 'rank_{alt}'", within),
    ] {
        let spec = ranked(keys, coefficients);
        recover_in(&spec, &simulate(&spec, 600, 6));
    }
}

#[test]
fn tasks_are_counted_once_and_first_choices_are_predicted() {
    let spec = ranked("choice = ['choice', 'second']", FIXED);
    let table = data(&spec);
    let whole = fit(&spec, &table);
    assert_eq!(whole.tasks, 1800);
    assert_close(whole.bic, 2.0 * 1800_f64.ln() - 2.0 * whole.log_likelihood, 1e-9);

    let [p, q] = ["p", "q"].map(|name| get(&whole, name).estimate);
    let first = fit(&model(LINEAR, &format!("p = {{ fixed = {p} }}\nq = {{ fixed = {q} }}")), &table);
    let shares = |fit: &Fit, table: &Table| predict(fit, table, &PredictOptions::default()).unwrap().shares;
    assert_eq!(shares(&whole, &table), shares(&first, &table));
    assert!(!whole.record.observations.are_same(&first.record.observations));
}
