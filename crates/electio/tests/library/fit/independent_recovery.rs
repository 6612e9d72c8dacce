//! Recovery from choices that the plain reference likelihood made. `simulate` shares the design and the kernel with
//! the fit, so a fault in either would cancel in the other recovery tests.

#[expect(dead_code, reason = "only the probabilities are needed here")]
#[path = "../../../../likelihood/tests/properties/reference.rs"]
mod reference;

use electio_likelihood::{
    Class, Coefficient, Distribution, FixedDraws, Loading, Model, Panel, Regret, Rule, Setting,
};
use electio_numerics::sequence::Sequence;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::recovery::recover_in;
use super::*;

const PERSONS: usize = 1500;
const TASKS: usize = 8;
const NAMES: [&str; 3] = ["a", "b", "c"];

/// Mixed μ-RRM with a normal and a lognormal coefficient and a constant. The parameters are those of [`TRUTH`].
fn reference_model() -> Model {
    let coefficient = |distribution, location, spread| Coefficient {
        distribution,
        location,
        shifts: vec![],
        spread,
        per_task: false,
    };
    let coefficients = vec![
        coefficient(Distribution::Normal, 0, vec![Loading { parameter: 1, on: 0 }]),
        coefficient(Distribution::Lognormal { sign: 1.0 }, 2, vec![Loading { parameter: 3, on: 1 }]),
        coefficient(Distribution::Point, 4, vec![]),
        coefficient(Distribution::Point, 5, vec![]),
    ];
    let (mu, gamma) = (Setting::Coefficient(3), Setting::Constant(1.0));
    let rule = Rule::Regret(Regret {
        attributes: vec![vec![0], vec![1]],
        mu,
        gamma,
        size_correction: None,
        opt_outs: Vec::new(),
    });
    let classes = vec![Class { rule, coefficients, membership: vec![] }];
    Model {
        parameters: TRUTH.len(),
        terms: vec![vec![0], vec![1], vec![2]],
        derived: vec![],
        classes,
        nests: None,
        outcomes: vec![],
    }
}

const TRUTH: [f64; 6] = [-1.0, 0.6, -0.3, 0.5, 0.5, 0.7];

/// The table's attributes and availability, with `a` as the reference alternative.
fn reference_panel(table: &Table) -> Panel {
    let mut panel = Panel {
        alternatives: NAMES.len(),
        columns: 2,
        constants: vec![1],
        reference: vec![0; table.rows()],
        task_starts: vec![0],
        person_starts: (0..=PERSONS).map(|person| person * TASKS).collect(),
        weights: vec![1.0; PERSONS],
        ..Panel::default()
    };
    let attributes = ["x", "y"].map(|name| NAMES.map(|own| numbers(table, &format!("{name}_{own}"))));
    for (task, &has_c) in numbers(table, "has_c").iter().enumerate() {
        for alternative in 1..2 + has_c as usize {
            panel.row_alternative.push(alternative as u32);
            panel.differences.extend(attributes.map(|x| x[alternative][task] - x[0][task]));
        }
        panel.task_starts.push(panel.row_alternative.len());
    }
    panel
}

#[test]
fn mixed_regret() {
    let [mean, sd, log_mean, log_sd, asc, mu] = TRUTH;
    let coefficients = format!(
        "p = {{ distribution = 'normal', start = {{ mean = {mean}, sd = {sd} }} }}
        q = {{ distribution = 'lognormal', start = {{ log_mean = {log_mean}, log_sd = {log_sd} }} }}
        asc = {{ start = {asc} }}\nmu = {{ start = {mu} }}\n[model]\nrule = 'mu-rrm'"
    );
    let spec = model(&format!("{LINEAR}\nb = 'asc'"), &coefficients);
    // Only the attributes of this are kept.
    let mut simulated = simulate(&spec, PERSONS, TASKS);
    let panel = reference_panel(&simulated.table);

    // A single draw for each person is that person's coefficients.
    let tastes = FixedDraws { sequence: Sequence::Random, count: 1, seed: 1 };
    let (probabilities, _) = reference::predictions(&reference_model(), &panel, &TRUTH, tastes);
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let choices = (0..panel.tasks()).map(|task| {
        let mut left: f64 = random.random();
        let is_chosen = |probability: &f64| {
            left -= probability;
            left < 0.0
        };
        probabilities[panel.cells_of(task)].iter().position(is_chosen).map(|chosen| NAMES[chosen])
    });
    simulated.table = simulated.table.with_column("choice", Column::from_text(choices.collect::<Vec<_>>()));
    recover_in(&spec, &simulated);
}
