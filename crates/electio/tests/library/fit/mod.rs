//! Fits, on simulated data and on tables small enough to work out by hand.

mod by_hand;
mod compare;
mod functions;
mod hybrid;
mod independent_recovery;
mod invariance;
mod nests;
mod outcomes;
mod rankings;
mod recovery;
mod signs;
mod study;
mod verdicts;
mod within;

use electio::fit::Estimate;
use electio::{Column, Fit, Result, Spec, Table};

use crate::design::spec;

/// Three alternatives with attributes `x` and `y`, of which `c` may be unavailable.
const LAYOUT: &str = r#"
[data]
choice = "choice"
person = "id"
[alternatives]
a = {}
b = {}
c = { available = "has_c" }
[simulate.columns]
"x_{alt}" = "uniform(0.1, 4)"
"y_{alt}" = "uniform(0.1, 4)"
has_c = "bernoulli(0.8)"
stated = "bernoulli(0.5)"
old = "bernoulli(0.5) per person"
w = "levels(0.5, 1, 2) per person"
region = "levels(north, east, south) per person"
"#;

const LINEAR: &str = "all = 'p * x_{alt} + q * y_{alt}'";
const FIXED: &str = "p = { start = -1 }\nq = { start = 0.6 }";
const MIXED: &str = "p = { distribution = 'normal', start = { mean = -1, sd = 0.6 } }\nq = { start = 0.6 }";

/// A model on [`LAYOUT`]. Other sections may follow the coefficients.
fn model(utility: &str, coefficients: &str) -> Spec {
    spec(&format!("{LAYOUT}[utility]\n{utility}\n[coefficients]\n{coefficients}"))
}

fn under(rule: &str, coefficients: &str) -> Spec {
    model(LINEAR, &format!("{coefficients}\n[model]\nrule = '{rule}'"))
}

fn simulate(truth: &Spec, persons: usize, tasks: usize) -> electio::Simulated {
    let mut truth = truth.clone();
    (truth.simulate.persons, truth.simulate.tasks) = (Some(persons), Some(tasks));
    electio::simulate(&truth, None, 1).unwrap_or_else(|error| panic!("{error}"))
}

/// The choices of 300 people in 6 tasks.
fn data(truth: &Spec) -> Table {
    simulate(truth, 300, 6).table
}

/// A fit that knows nothing of the `start` values, which are the truth.
fn attempt(spec: &Spec, table: &Table) -> Result<Fit> {
    let mut spec = spec.clone();
    spec.coefficients.iter_mut().for_each(|coefficient| coefficient.start.clear());
    electio::estimate(&spec, table, Default::default())
}

/// The same, for a fit that must converge.
#[track_caller]
fn fit(spec: &Spec, table: &Table) -> Fit {
    let fit = attempt(spec, table).unwrap_or_else(|error| panic!("{error}"));
    assert!(fit.converged, "{fit}\n{:?}", fit.findings);
    fit
}

#[track_caller]
fn get<'a>(fit: &'a Fit, name: &str) -> &'a Estimate {
    fit.parameter(name).unwrap_or_else(|| panic!("no `{name}` in\n{fit}"))
}

fn numbers<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    table.column(name).unwrap().unwrap().numbers()
}

/// The table with each cell of a column replaced by a function of its row and value.
fn changed(table: &Table, name: &str, change: impl Fn(usize, f64) -> f64) -> Table {
    let cells = numbers(table, name).iter().enumerate().map(|(row, &value)| change(row, value));
    table.with_column(name, Column::from_numbers(cells.collect()))
}

#[track_caller]
fn assert_close(found: f64, expected: f64, within: f64) {
    assert!((found - expected).abs() <= within, "{found} is not within {within} of {expected}");
}

/// Asserts the same log-likelihood and t-ratios.
#[track_caller]
fn assert_same(found: &Fit, expected: &Fit) {
    assert_close(found.log_likelihood, expected.log_likelihood, 1e-6);
    assert_eq!(found.parameters.len(), expected.parameters.len());
    for parameter in &expected.parameters {
        assert_close(get(found, &parameter.name).t_ratio.unwrap(), parameter.t_ratio.unwrap(), 2e-3);
    }
}
