//! The natural size of each coefficient, from the spread of the data that it multiplies.

use electio_likelihood::{Class, Coefficient, Distribution, Likelihood, Model, Rule, Wanted};
use electio_numerics::linear::Matrix;

use crate::design::Design;
use crate::prediction::no_draws;

/// What the data alone say about a model.
#[derive(Clone, Debug)]
pub(crate) struct Scales {
    /// The mean covariance of the columns within a task.
    pub covariance: Matrix,
    /// For each coefficient, the change that moves utilities by about 1.
    pub units: Vec<f64>,
    /// The mean weight of a person. Tolerances are relative to it.
    pub weight: f64,
    /// The Box-Cox powers that these hold for, in a parameter vector that is otherwise 0.
    pub origin: Vec<f64>,
}

/// A logit with a parameter of its own for each column. They follow the model's own parameters.
pub(crate) fn linearised(model: &Model) -> Model {
    let point = |column| Coefficient {
        distribution: Distribution::Point,
        location: model.parameters + column,
        shifts: Vec::new(),
        spread: Vec::new(),
    };
    let columns = model.terms.len();
    let class = Class {
        rule: Rule::Utility,
        coefficients: (0..columns).map(point).collect(),
        membership: Vec::new(),
    };
    let terms = (0..columns).map(|column| vec![column]).collect();
    Model { parameters: model.parameters + columns, terms, classes: vec![class], nests: None }
}

/// The columns that are terms in their own right, and not derivatives of a Box-Cox term, with their factors.
pub(crate) fn plain_terms(model: &Model) -> impl Iterator<Item = (usize, &[usize])> + Clone {
    let is_power = |&k: &usize| model.classes[0].coefficients[k].distribution == Distribution::Power;
    model
        .terms
        .iter()
        .map(Vec::as_slice)
        .enumerate()
        .filter(move |(_, factors)| !factors.iter().any(is_power))
}

/// Gives every factor of the terms a value. `solve` gets a coefficient, and the columns in which it is the only
/// unknown with the product of the others; the list is empty if there is no such column.
pub(crate) fn resolve(
    model: &Model,
    covariance: &Matrix,
    values: &mut [Option<f64>],
    mut solve: impl FnMut(usize, &[(usize, f64)]) -> f64,
) {
    loop {
        let mut alone = vec![Vec::new(); values.len()];
        let mut counts = vec![0; values.len()];
        // Brackets that are multiplied out can leave columns of zeros, which tell nothing.
        for (column, factors) in plain_terms(model).filter(|&(column, _)| covariance[(column, column)] != 0.0)
        {
            let unknown: Vec<usize> = factors.iter().copied().filter(|&k| values[k].is_none()).collect();
            unknown.iter().for_each(|&k| counts[k] += 1);
            if let [k] = unknown[..] {
                alone[k].push((column, factors.iter().filter_map(|&other| values[other]).product()));
            }
        }
        let mut ready: Vec<usize> = (0..values.len()).filter(|&k| !alone[k].is_empty()).collect();
        if ready.is_empty() {
            let Some(commonest) = (0..values.len()).filter(|&k| counts[k] > 0).max_by_key(|&k| counts[k])
            else {
                return;
            };
            ready.push(commonest);
        }
        ready.into_iter().for_each(|k| values[k] = Some(solve(k, &alone[k])));
    }
}

impl Scales {
    pub fn new(design: &Design) -> Self {
        let (model, panel, parameters) = (&design.model, &design.panel, &design.description.parameters);
        let linear = linearised(model);
        let mut origin = vec![0.0; linear.parameters];
        for term in &panel.box_cox {
            let power = &parameters[term.parameter];
            origin[term.parameter] =
                power.fixed.or(power.start).unwrap_or(1.0).max(power.lower).min(power.upper);
        }
        // At zero, a logit's Hessian is minus the sum of the covariances within tasks.
        let hessian =
            Likelihood::new(&linear, panel).evaluate(&origin, &mut no_draws(), Wanted::HESSIAN).hessian;
        let tasks: f64 =
            (0..panel.persons()).map(|n| panel.weights[n] * panel.tasks_of(n).len() as f64).sum();
        let columns = model.terms.len();
        let covariance = hessian.view((model.parameters, model.parameters), (columns, columns)) / -tasks;
        origin.truncate(model.parameters);

        // A coefficient that the user holds at a value is as large as that.
        let known = |k: usize| {
            let size = |own: &Coefficient| {
                let is_value = own.distribution == Distribution::Point && own.shifts.is_empty();
                parameters[own.location].fixed.filter(|_| is_value).map(f64::abs)
            };
            let largest = model
                .classes
                .iter()
                .try_fold(0.0, |most, class| Some(size(&class.coefficients[k])?.max(most)));
            largest.filter(|size| *size > 0.0)
        };
        let mut units: Vec<Option<f64>> = (0..model.classes[0].coefficients.len()).map(known).collect();
        resolve(model, &covariance, &mut units, |_, terms| {
            let variance: f64 =
                terms.iter().map(|&(column, others)| covariance[(column, column)] * others * others).sum();
            if variance.is_normal() { variance.abs().sqrt().recip() } else { 1.0 }
        });
        let units = units.into_iter().map(|unit| unit.unwrap_or(1.0)).collect();
        Self { covariance, units, weight: panel.weights.iter().sum::<f64>() / panel.persons() as f64, origin }
    }
}
