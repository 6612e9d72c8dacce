//! The natural size of each coefficient, from the spread of the data that it multiplies.

use electio_likelihood::{Class, Coefficient, Distribution, Likelihood, Model, Panel, Rule, Wanted};
use electio_numerics::linear::{Column, Matrix};

use super::{measurement, origin};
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
    /// The values of the coefficients inside functions that these hold for, and at which those start: see [`origin`].
    pub values: Vec<f64>,
    /// The same as a parameter vector that is otherwise 0, with each at its [typical](origin::typical) value.
    pub origin: Vec<f64>,
}

/// A logit with a coefficient and a parameter of its own for each column. They follow the model's own, which only its
/// curves read.
pub(crate) fn linearised(model: &Model) -> Model {
    let (own, columns) = (&model.classes[0].coefficients, model.terms.len());
    let locations = own.iter().map(|own| own.location).chain(model.parameters..model.parameters + columns);
    let class = Class {
        rule: Rule::Utility,
        coefficients: locations.map(Coefficient::point).collect(),
        membership: Vec::new(),
    };
    let terms = (own.len()..own.len() + columns).map(|k| vec![k]).collect();
    Model {
        parameters: model.parameters + columns,
        terms,
        derived: Vec::new(),
        classes: vec![class],
        nests: None,
        outcomes: Vec::new(),
    }
}

/// The columns that are terms in their own right, and not derivatives of a curve or the scale, with their factors.
pub(crate) fn plain_terms<'a>(
    model: &'a Model,
    panel: &Panel,
) -> impl Iterator<Item = (usize, &'a [usize])> + Clone + use<'a> {
    let (terms, scale) = (model.terms.iter().map(Vec::as_slice).enumerate(), panel.scale_columns());
    terms.filter(move |(column, factors)| {
        !scale.contains(column) && !factors.iter().any(|&k| model.is_offset(k))
    })
}

/// Gives every factor of the terms a value. `solve` gets a coefficient, and the columns in which it is the only
/// unknown with the product of the others; the list is empty if there is no such column.
pub(crate) fn resolve<'a>(
    terms: impl Iterator<Item = (usize, &'a [usize])> + Clone,
    covariance: &Matrix,
    values: &mut [Option<f64>],
    mut solve: impl FnMut(usize, &[(usize, f64)]) -> f64,
) {
    loop {
        let mut alone = vec![Vec::new(); values.len()];
        let mut counts = vec![0; values.len()];
        // Brackets that are multiplied out can leave columns of zeros, which tell nothing.
        for (column, factors) in terms.clone().filter(|&(column, _)| covariance[(column, column)] != 0.0) {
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
    pub fn new(design: &Design, values: &[f64]) -> Self {
        let (Design { description, model, panel, .. }, parameters) = (design, &design.description.parameters);
        let (linear, typical) = (linearised(model), origin::typical(description, values));
        let mut origin = vec![0.0; linear.parameters];
        for own in description
            .instances
            .iter()
            .filter(|own| description.coefficients[own.coefficient].neutral.is_some())
        {
            origin[own.location] = typical[own.coefficient];
        }
        // At zero, a logit's Hessian is minus the sum of the covariances within tasks.
        let hessian = Likelihood::new(&linear, panel)
            .without_scale()
            .evaluate(&origin, &mut no_draws(), Wanted::HESSIAN)
            .hessian;
        let tasks: f64 =
            (0..panel.persons()).map(|n| panel.weights[n] * panel.tasks_of(n).len() as f64).sum();
        let columns = model.terms.len();
        let covariance = hessian.view((model.parameters, model.parameters), (columns, columns)) / -tasks;
        origin.truncate(model.parameters);

        // A coefficient that the user holds at a value is as large as that.
        let known = |k: usize| {
            if model.formula(k).is_some() {
                return Some(
                    typical.get(k).map(|value| value.abs()).filter(|size| size.is_normal()).unwrap_or(1.0),
                );
            }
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
        let mut units: Vec<Option<f64>> = (0..model.coefficients()).map(known).collect();
        units.iter_mut().zip(measurement::units(design, values)).for_each(|(unit, own)| *unit = unit.or(own));
        resolve(plain_terms(model, panel), &covariance, &mut units, |_, terms| {
            let variance: f64 =
                terms.iter().map(|&(column, others)| covariance[(column, column)] * others * others).sum();
            if variance.is_normal() { variance.abs().sqrt().recip() } else { 1.0 }
        });
        let mut units: Vec<f64> = units.into_iter().map(|unit| unit.unwrap_or(1.0)).collect();
        let inner = (0..description.coefficients.len()).filter(|&k| description.coefficients[k].is_inner());
        let inner: Vec<_> =
            inner.map(|k| (k, inner_unit(design, &covariance, &units, &typical, k))).collect();
        inner.into_iter().for_each(|(k, unit)| units[k] = unit);
        let weight = panel.weights.iter().sum::<f64>() / panel.persons() as f64;
        Self { covariance, units, weight, values: values.to_vec(), origin }
    }
}

/// The change in an inner coefficient that moves utilities by about 1 when the other factors are at their `units`, or
/// else, if that is less, the change over which its own slope doubles.
fn inner_unit(
    Design { model, panel, .. }: &Design,
    covariance: &Matrix,
    units: &[f64],
    typical: &[f64],
    k: usize,
) -> f64 {
    // The value of a factor, its derivative in the coefficient, and half its second derivative.
    let expansion = |factor: usize| {
        let Some(formula) = model.formula(factor) else {
            return [units[factor], f64::from(factor == k), 0.0];
        };
        let (orders, values) = (formula.orders(), formula.expansion(typical));
        let of = |order: &[usize]| orders.iter().position(|own| own == order).map_or(0.0, |at| values[at]);
        [values[0], of(&[k]), of(&[k, k])]
    };
    let times = |a: [f64; 3], b: [f64; 3]| {
        [a[0] * b[0], a[0] * b[1] + a[1] * b[0], a[0] * b[2] + a[1] * b[1] + a[2] * b[0]]
    };
    let scale = panel.scale_columns();
    let of_column = |(column, factors): (usize, &Vec<usize>)| {
        let size =
            if scale.contains(&column) { covariance[(scale.start, scale.start)].sqrt().recip() } else { 1.0 };
        factors.iter().map(|&factor| expansion(factor)).fold([size, 0.0, 0.0], times)
    };
    let columns: Vec<[f64; 3]> = model.terms.iter().enumerate().map(of_column).collect();
    let [slope, half_curvature] = [1, 2].map(|order| {
        let multipliers = Column::from_iterator(columns.len(), columns.iter().map(|own| own[order]));
        multipliers.dot(&(covariance * &multipliers)).abs().sqrt()
    });
    Some(slope.recip().min(0.5 * slope / half_curvature)).filter(|unit| unit.is_normal()).unwrap_or(1.0)
}
