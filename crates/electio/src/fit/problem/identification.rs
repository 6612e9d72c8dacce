//! Parameters that the data cannot tell apart, found before the fit.

use std::collections::{BTreeSet, HashSet};

use electio_likelihood::{Class, Distribution};
use electio_numerics::linear::{Column, Matrix, eigen, sandwich, submatrix};

use super::Problem;
use super::axes::{AxisRole, is_compared};
use super::scales::plain_terms;
use crate::error::{Error, Problems, Result};
use crate::fit::finding::list;

/// Below this an eigenvalue of a correlation matrix is rounding error.
pub(crate) const SINGULAR: f64 = 1e-12;
/// Below this so is an element of the projection on its null space.
const LINKED: f64 = 1e-8;

/// Refuses a model whose utilities do not change, or change alike, when certain parameters do, or whose μ can be
/// negative.
pub(crate) fn check(problem: &Problem) -> Result<()> {
    for p in (0..problem.parameters.len()).filter(|&p| problem.axes[p].role == AxisRole::Mu) {
        let spread = problem.owner(p).and_then(|mu| problem.parameters[mu.spread.first()?.parameter].fixed);
        if problem.parameters[p].fixed.zip(spread).is_some_and(|(mean, spread)| spread > mean) {
            return Err(Error::input("the fixed spread of μ exceeds its mean, so some μ would be negative")
                .with_help("lower the spread"));
        }
    }
    let mut groups: Vec<(Vec<usize>, bool)> =
        dependent_locations(problem).into_iter().map(|group| (group, false)).collect();
    for class in &problem.likelihood.model.classes {
        if groups.is_empty() {
            groups.extend(dependent_spreads(problem, class).into_iter().map(|group| (group, true)));
        }
    }
    let mut problems = Problems::default();
    super::nests::check(problem, &mut problems);
    if problem.likelihood.panel.is_binary() {
        for p in problem.free(|role| role == AxisRole::Mu) {
            let message = format!(
                "`{}` is not identified: with two alternatives, regret is a logit whatever μ is",
                problem.parameters[p].name
            );
            problems.push(Error::estimation(message).with_help("use `rule = \"rum\"`"));
        }
    }
    for (group, is_spread) in groups {
        let names = list(&problem.names(&group));
        problems.push(match (group.len(), is_spread) {
            (1, _) => Error::estimation(format!(
                "{names} is not identified: what it multiplies is the same for every available alternative in every task"
            ))
            .with_help("only differences between alternatives matter; leave the term out of one alternative, or remove it"),
            (_, false) => Error::estimation(format!(
                "{names} are not identified: a combination of them changes no difference between utilities"
            ))
            .with_help(
                "remove one or give it a `fixed` value; with J alternatives there can be J − 1 constants, and no \
                 column may be a combination of others",
            ),
            (_, true) => Error::estimation(format!(
                "{names} are not identified: they add the same variance to the differences between utilities"
            ))
            .with_help("make one of these coefficients not random"),
        });
    }
    problems.finish()
}

/// The groups of locations whose effects on the columns' multipliers cancel in the data, in every class that has them.
fn dependent_locations(problem: &Problem) -> Vec<Vec<usize>> {
    let (model, panel) = (problem.likelihood.model, problem.likelihood.panel);
    // What a function does at one point says little of others, so the verdict judges the coefficients that meet one.
    let is_curved = |column: usize| panel.curve_at(column).is_some();
    let terms_of = |p: usize| {
        plain_terms(model, panel).filter(move |(_, factors)| factors.contains(&problem.axes[p].owner.1))
    };
    let meets_function = |(column, factors): (usize, &[usize])| {
        problem.description.has_functions()
            && (is_curved(column) || factors.iter().any(|&k| model.formula(k).is_some()))
    };
    let mut locations = problem.free(|role| matches!(role, AxisRole::Location | AxisRole::LogLocation));
    locations.retain(|&p| {
        let is_only_here =
            !problem.is_inner(p) && !problem.description.is_in_outcomes(problem.coefficient(p));
        is_only_here && terms_of(p).next().is_some() && !terms_of(p).any(meets_function)
    });
    let mut gram = Matrix::zeros(locations.len(), locations.len());
    for class in &model.classes {
        // Products are differentiated at a point with no special relation between the coefficients.
        let value = |k: usize| {
            let Some(own) = class.coefficients.get(k) else { return 1.0 };
            let fixed = problem.parameters[own.location]
                .fixed
                .filter(|_| own.spread.is_empty() && own.shifts.is_empty());
            fixed.unwrap_or(problem.scales.units[k] * (1.0 + (own.location as f64 + 2.0).sqrt().fract()))
        };
        let mut jacobian = Matrix::zeros(locations.len(), model.terms.len());
        for (column, factors) in plain_terms(model, panel).filter(|&term| !meets_function(term)) {
            for (position, &factor) in factors.iter().enumerate() {
                if let Ok(i) = locations.binary_search(&class.coefficients[factor].location) {
                    let others = factors.iter().enumerate().filter(|&(other, _)| other != position);
                    jacobian[(i, column)] += others.map(|(_, &k)| value(k)).product::<f64>();
                }
            }
        }
        gram += sandwich(&jacobian, &problem.scales.covariance);
    }
    let groups = dependent(&gram).into_iter();
    let groups = groups.map(|group| group.into_iter().map(|i| locations[i]).collect::<Vec<_>>());
    // A random factor, a covariate or another Box-Cox power can separate what the means alone do not.
    let in_product = |&p: &usize| terms_of(p).any(|(_, factors)| factors.len() > 1);
    let in_transform = |&p: &usize| terms_of(p).any(|(column, _)| is_curved(column));
    let is_certain =
        |group: &Vec<usize>| !group.iter().any(|p| in_transform(p) || (model.is_mixed() && in_product(p)));
    let mut groups: Vec<Vec<usize>> = groups.filter(|group| group.len() == 1 || is_certain(group)).collect();
    // The same fault in each class is told once.
    let mut told = HashSet::new();
    groups
        .retain(|group| told.insert(group.iter().map(|&p| problem.axes[p].owner.1).collect::<BTreeSet<_>>()));
    groups
}

/// Whether other columns add up to a curve as it is at its origin, as x does to its Box-Cox transform at a power of 1.
pub(crate) fn repeats_a_curve(problem: &Problem) -> bool {
    let (model, panel) = (problem.likelihood.model, problem.likelihood.panel);
    let columns: Vec<usize> = plain_terms(model, panel).map(|(column, _)| column).collect();
    let is_curved = |&i: &usize| panel.curve_at(columns[i]).is_some();
    dependent(&submatrix(&problem.scales.covariance, &columns)).iter().flatten().any(is_curved)
}

/// The groups of independent normal spreads whose covariance matrices, within a person, are linearly dependent.
fn dependent_spreads(problem: &Problem, class: &Class) -> Vec<Vec<usize>> {
    let (model, panel) = (problem.likelihood.model, problem.likelihood.panel);
    let free = problem.free(|role| role == AxisRole::Spread);
    let spread_of = |(k, coefficient): (usize, &electio_likelihood::Coefficient)| {
        let parameter = coefficient.spread.first()?.parameter;
        let mut terms = model.terms.iter().enumerate().filter(|(_, factors)| factors.contains(&k));
        let (column, factors) = terms.next()?;
        let is_simple = factors.len() == 1
            && terms.next().is_none()
            && !is_compared(model, class, k)
            && !problem.is_inner(parameter)
            && !problem.description.is_in_outcomes(k)
            && panel.curves.iter().all(|curve| !curve.columns.contains(&column));
        (is_simple && coefficient.distribution == Distribution::Normal && free.contains(&parameter))
            .then_some((parameter, column))
    };
    let spreads: Vec<(usize, usize)> = class.coefficients.iter().enumerate().filter_map(spread_of).collect();
    // Where the means are estimated, and so identified, the columns and their outer products are independent.
    let is_component = |&(p, _): &(usize, usize)| {
        problem.parameters[class.coefficients[problem.axes[p].owner.1].location].fixed.is_some()
    };
    if !spreads.iter().any(is_component) {
        return Vec::new();
    }
    let mut gram = Matrix::zeros(spreads.len(), spreads.len());
    let stages = 1 + panel.later_stages;
    let squares = |tasks: std::ops::Range<usize>| {
        let mut products = Matrix::zeros(spreads.len(), spreads.len());
        for task in tasks {
            let values = spreads.iter().flat_map(|&(_, column)| panel.differences_in(task, column));
            let x = Matrix::from_iterator(panel.rows_of(task).len(), spreads.len(), values);
            products += x.tr_mul(&x);
        }
        products.component_mul(&products)
    };
    (0..panel.persons()).for_each(|person| gram += squares(panel.tasks_of(person)));
    // A coefficient that is drawn for each task adds no covariance between tasks.
    let per_task = |i: usize| class.coefficients[problem.axes[spreads[i].0].owner.1].per_task;
    if (0..spreads.len()).any(per_task) {
        let within: Matrix =
            (0..panel.tasks()).step_by(stages).map(|first| squares(first..first + stages)).sum();
        gram =
            gram.map_with_location(|i, j, own| if per_task(i) || per_task(j) { within[(i, j)] } else { own });
    }
    dependent(&gram).into_iter().map(|group| group.into_iter().map(|i| spreads[i].0).collect()).collect()
}

/// The groups of linearly dependent vectors, given their inner products. A vector of zeros is a group of one.
pub(crate) fn dependent(gram: &Matrix) -> Vec<Vec<usize>> {
    if !gram.iter().all(|x| x.is_finite()) {
        return Vec::new();
    }
    let zeros = (0..gram.nrows()).filter(|&i| gram[(i, i)] <= 0.0).map(|i| vec![i]);
    let null = eigen(&cosines(gram, gram)).into_iter().filter(|(value, _)| *value < SINGULAR);
    zeros.chain(linked(&Vec::from_iter(null.map(|(_, vector)| vector)), LINKED)).collect()
}

/// Inner products, with each vector in units of its length by `lengths`. A vector of zeros stands apart, with a length of 1.
pub(crate) fn cosines(gram: &Matrix, lengths: &Matrix) -> Matrix {
    Matrix::from_fn(gram.nrows(), gram.ncols(), |i, j| match lengths[(i, i)].min(lengths[(j, j)]) > 0.0 {
        true => gram[(i, j)] / (lengths[(i, i)].sqrt() * lengths[(j, j)].sqrt()),
        false => f64::from(i == j),
    })
}

/// The groups of coordinates that the projection on some orthonormal directions links by more than `least`.
pub(crate) fn linked(directions: &[Column], least: f64) -> Vec<Vec<usize>> {
    let size = directions.first().map_or(0, Column::len);
    let mut projection = Matrix::zeros(size, size);
    directions.iter().for_each(|own| projection.ger(1.0, own, own, 1.0));
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for i in (0..size).filter(|&i| projection[(i, i)] > least) {
        let (linked, apart): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|group| group.iter().any(|&j| projection[(i, j)].abs() > least));
        groups = apart;
        groups.push(linked.into_iter().flatten().chain([i]).collect());
    }
    groups
}
