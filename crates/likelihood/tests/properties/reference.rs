//! The likelihood written straight from its formulas, one number at a time.

use electio_likelihood::{Class, Coefficient, Distribution, FixedDraws, Model, Panel, Rule, Setting};
use electio_numerics::lanes::{Level, WIDTH};
use electio_numerics::sequence::Points;
use electio_numerics::{at_level, normal};

/// One person's standard normal draws.
fn draws(fixed: FixedDraws, person: usize, dimensions: usize) -> Vec<Vec<f64>> {
    if dimensions == 0 {
        return vec![Vec::new()];
    }
    let mut points = Vec::new();
    at_level!(Level::new(), s => Points::new(fixed.sequence, dimensions, fixed.seed).fill(s, person, fixed.count, &mut points));
    let draw = |r: usize| {
        (0..dimensions).map(|d| normal::quantile(points[r / WIDTH * dimensions + d].0[r % WIDTH])).collect()
    };
    (0..fixed.count).map(draw).collect()
}

fn coefficient(coefficient: &Coefficient, theta: &[f64], traits: &[f64], z: &[f64]) -> f64 {
    let mean = theta[coefficient.location]
        + coefficient.shifts.iter().map(|l| theta[l.parameter] * traits[l.on]).sum::<f64>();
    let normal = mean + coefficient.spread.iter().map(|l| theta[l.parameter] * z[l.on]).sum::<f64>();
    let (spread, u) =
        coefficient.spread.first().map_or((0.0, 0.5), |l| (theta[l.parameter], normal::cdf(z[l.on])));
    match coefficient.distribution {
        Distribution::Point | Distribution::Normal => normal,
        Distribution::Power => 0.0,
        Distribution::Lognormal { sign } => sign * normal.exp(),
        Distribution::Censored { sign } => sign * (sign * normal).max(0.0),
        Distribution::Truncated { sign } => {
            let negative = normal::cdf(-mean / spread);
            let (from, to) = if sign > 0.0 { (negative, 1.0) } else { (0.0, negative) };
            mean + spread * normal::quantile(from + u * (to - from))
        }
        Distribution::Uniform => mean + spread * (2.0 * u - 1.0),
        Distribution::Triangular if u < 0.5 => mean + spread * ((2.0 * u).sqrt() - 1.0),
        Distribution::Triangular => mean + spread * (1.0 - (2.0 - 2.0 * u).sqrt()),
    }
}

fn log_sum_exp(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    top + values.iter().map(|value| (value - top).exp()).sum::<f64>().ln()
}

/// Each term of each available alternative of a task.
fn terms(model: &Model, panel: &Panel, theta: &[f64], beta: &[f64], task: usize) -> Vec<Vec<f64>> {
    let mut x = vec![vec![0.0; panel.columns]];
    x.extend(
        panel.rows_of(task).map(|row| panel.differences[row * panel.columns..][..panel.columns].to_vec()),
    );
    for ((x, cell), alternative) in x.iter_mut().zip(panel.cells_of(task)).zip(panel.available(task)) {
        x.extend(panel.constants.iter().map(|&own| f64::from(own == alternative)));
        for term in &panel.box_cox {
            let (power, log_x) = (theta[term.parameter], term.log_x[cell]);
            x[term.column] =
                term.factor[cell] * if power == 0.0 { log_x } else { (power * log_x).exp_m1() / power };
        }
        x.iter_mut()
            .zip(&model.terms)
            .for_each(|(x, factors)| *x *= factors.iter().map(|&k| beta[k]).product::<f64>());
    }
    x
}

fn values(class: &Class, beta: &[f64], terms: &[Vec<f64>]) -> Vec<f64> {
    let mut values: Vec<f64> = terms.iter().map(|terms| terms.iter().sum()).collect();
    let Rule::Regret(regret) = &class.rule else { return values };
    let [mu, gamma] = [regret.mu, regret.gamma].map(|setting| match setting {
        Setting::Constant(value) => value,
        Setting::Coefficient(k) => beta[k],
    });
    let scale = regret.size_correction.map_or(1.0, |correction| correction / terms.len() as f64);
    for columns in &regret.attributes {
        let levels: Vec<f64> =
            terms.iter().map(|terms| columns.iter().map(|&column| terms[column]).sum()).collect();
        for (i, value) in values.iter_mut().enumerate() {
            *value -= levels[i];
            for j in (0..levels.len()).filter(|&j| j != i) {
                *value -= scale * mu * log_sum_exp([gamma.ln(), (levels[j] - levels[i]) / mu]);
            }
        }
    }
    values
}

/// The log-probability of each available alternative of a task.
fn log_probabilities(
    model: &Model,
    panel: &Panel,
    class: &Class,
    theta: &[f64],
    beta: &[f64],
    task: usize,
) -> Vec<f64> {
    let values = values(class, beta, &terms(model, panel, theta, beta, task));
    // An alternative outside the nests has one of its own.
    let nest = |alternative: usize| match model
        .nests
        .as_ref()
        .and_then(|nests| Some((nests, nests.of_alternative[alternative]?)))
    {
        Some((nests, nest)) => (nest, beta[nests.lambdas[nest]]),
        None => (1000 + alternative, 1.0),
    };
    let nests: Vec<(usize, f64)> = panel.available(task).map(nest).collect();
    let inclusive = |own: &(usize, f64)| {
        log_sum_exp((0..values.len()).filter(|&j| nests[j] == *own).map(|j| values[j] / own.1))
    };
    let firsts = (0..nests.len()).filter(|&j| !nests[..j].contains(&nests[j]));
    let total = log_sum_exp(firsts.map(|j| nests[j].1 * inclusive(&nests[j])));
    nests
        .iter()
        .zip(&values)
        .map(|(own, value)| value / own.1 - inclusive(own) + own.1 * inclusive(own) - total)
        .collect()
}

/// For each class and draw of a person: its log-weight, and the log-probabilities in each task.
fn scenarios(
    model: &Model,
    panel: &Panel,
    theta: &[f64],
    fixed: FixedDraws,
    person: usize,
) -> Vec<(f64, Vec<Vec<f64>>)> {
    let traits: Vec<f64> = panel.characteristics.iter().map(|values| values[person]).collect();
    let membership =
        |class: &Class| class.membership.iter().map(|l| theta[l.parameter] * traits[l.on]).sum::<f64>();
    let mut scenarios = Vec::new();
    for class in &model.classes {
        let draws = draws(fixed, person, class.dimensions());
        let log_weight =
            membership(class) - log_sum_exp(model.classes.iter().map(membership)) - (draws.len() as f64).ln();
        for z in draws {
            let beta: Vec<f64> =
                class.coefficients.iter().map(|c| coefficient(c, theta, &traits, &z)).collect();
            let tasks =
                panel.tasks_of(person).map(|task| log_probabilities(model, panel, class, theta, &beta, task));
            scenarios.push((log_weight, tasks.collect()));
        }
    }
    scenarios
}

/// Each person's log-likelihood.
pub fn persons(model: &Model, panel: &Panel, theta: &[f64], fixed: FixedDraws) -> Vec<f64> {
    let person = |person| {
        let scenarios = scenarios(model, panel, theta, fixed, person);
        log_sum_exp(
            scenarios.iter().map(|(weight, tasks)| weight + tasks.iter().map(|task| task[0]).sum::<f64>()),
        )
    };
    (0..panel.persons()).map(person).collect()
}

/// The probability of each available alternative of each task.
pub fn probabilities(model: &Model, panel: &Panel, theta: &[f64], fixed: FixedDraws) -> Vec<f64> {
    let mut probabilities = Vec::new();
    for person in 0..panel.persons() {
        let scenarios = scenarios(model, panel, theta, fixed, person);
        for (nth, task) in panel.tasks_of(person).enumerate() {
            let mean = |j: usize| {
                scenarios.iter().map(|(weight, tasks)| (weight + tasks[nth][j]).exp()).sum::<f64>()
            };
            probabilities.extend((0..panel.cells_of(task).len()).map(mean));
        }
    }
    probabilities
}
