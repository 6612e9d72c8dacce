//! Coefficients that are drawn anew in each task.

use electio::analysis::{IndividualOptions, individuals};
use electio::fit::FindingKind;
use electio_numerics::normal;

use super::recovery::recover_in;
use super::*;
use crate::design::assert_refused;

const UTILITY: &str = "all = '(p + w) * x_{alt} + q * y_{alt}'";

fn both(sd: f64, more: &str) -> Spec {
    let within =
        format!("w = {{ distribution = 'normal', per = 'task', fixed = 0, start = {{ sd = {sd} }} }}");
    model(UTILITY, &format!("{MIXED}\n{within}\n{more}"))
}

#[test]
fn the_likelihood_matches_a_dense_grid_within_its_stated_error() {
    let table = simulate(&both(0.8, ""), 150, 4).table;
    let fit = fit(&both(0.8, ""), &table);
    let [mean, between, within, q] = ["p.mean", "p.sd", "w.sd", "q"].map(|name| get(&fit, name).estimate);
    let [x, y] = ["x", "y"].map(|name| ["a", "b", "c"].map(|own| numbers(&table, &format!("{name}_{own}"))));
    let (has_c, choices) = (numbers(&table, "has_c"), table.column("choice").unwrap().unwrap());
    let over = |of: &dyn Fn(f64) -> f64| {
        (-30..=30).map(|i| f64::from(i) * 0.2).map(|z| 0.2 * normal::density(z) * of(z)).sum::<f64>()
    };
    let task = |row: usize, p: f64| {
        let chosen = usize::from(choices.label(row).as_bytes()[0] - b'a');
        over(&|w| {
            let weights = [0, 1, 2].map(|j| ((p + within * w) * x[j][row] + q * y[j][row]).exp());
            weights[chosen] / (weights[0] + weights[1] + has_c[row] * weights[2])
        })
    };
    let person =
        |first: usize| over(&|z| (first..first + 4).map(|row| task(row, mean + between * z)).product()).ln();
    assert!(fit.simulation_error <= 0.01, "{fit}");
    assert_close(
        fit.log_likelihood,
        (0..600).step_by(4).map(person).sum(),
        4.0 * fit.simulation_error + 1e-5,
    );
}

#[test]
fn alone_it_is_the_mixed_model_in_which_each_task_is_a_person() {
    let within = model(LINEAR, &MIXED.replace("start = { mean", "per = 'task', start = { mean"));
    let mut by_task = model(LINEAR, MIXED);
    by_task.data.person = None;
    let table = data(&within);
    let (within, by_task) = (fit(&within, &table), fit(&by_task, &table));
    assert_close(within.log_likelihood, by_task.log_likelihood, 0.03);
    assert_close(get(&within, "p.sd").estimate, get(&by_task, "p.sd").estimate, 0.005);
    assert_close(get(&within, "p.sd").std_error.unwrap(), get(&by_task, "p.sd").std_error.unwrap(), 0.002);
}

#[test]
fn both_spreads_are_recovered_under_utility_regret_and_nests() {
    for more in ["", "[model]\nrule = 'rrm'", "n.lambda = { start = 0.6 }\n[nests]\nn = ['a', 'b']"] {
        // Regret compares each coefficient on its own, so the sum is made one.
        let mut spec = both(0.8, &format!("{more}\n[variables]\ntaste = 'p + w'"));
        spec.utilities[0].1 = electio::spec::Expr::parse("taste * x_{alt} + q * y_{alt}").unwrap();
        recover_in(&spec, &simulate(&spec, 400, 8));
    }
}

#[test]
fn no_variation_within_people_is_a_result_at_its_bound() {
    let at_zero = (1..=4).filter(|&seed| {
        let mut truth = model(LINEAR, MIXED);
        (truth.simulate.persons, truth.simulate.tasks) = (Some(200), Some(6));
        let table = electio::simulate(&truth, None, seed).unwrap().table;
        let (with, without) = (fit(&both(0.0, ""), &table), fit(&truth, &table));
        assert!(with.log_likelihood > without.log_likelihood - 0.03);
        let is_said = |own: &electio::fit::Finding| {
            own.kind == FindingKind::ZeroSpread && own.message.contains("a person's tasks")
        };
        assert_eq!(get(&with, "w.sd").at_bound, with.findings.iter().any(is_said));
        get(&with, "w.sd").at_bound && (with.log_likelihood - without.log_likelihood).abs() < 0.03
    });
    assert!(at_zero.count() > 0);
}

#[test]
fn a_person_has_no_value_of_it() {
    let table = data(&both(0.8, ""));
    let found = individuals(&fit(&both(0.8, ""), &table), &table, &IndividualOptions::default()).unwrap();
    assert_eq!(Vec::from_iter(found.people[0].means.keys()), ["p"]);
    assert!(found.notes[0].contains("`w` is left out"));
}

#[test]
fn what_is_drawn_at_different_times_cannot_be_tied_together() {
    let table = data(&both(0.8, ""));
    assert_refused(attempt(&both(0.8, "[model]\ncorrelated = [['p', 'w']]"), &table), &["same `per`"]);
    let once = "[outcomes.old]\nfamily = 'ordered-logit'\nper = 'person'\nmean = 'w'";
    assert_refused(attempt(&both(0.8, once), &table), &["answered once", "`w`"]);
    assert_refused(attempt(&model(LINEAR, "p = { per = 'task' }\nq = {}"), &table), &["not random"]);
}
