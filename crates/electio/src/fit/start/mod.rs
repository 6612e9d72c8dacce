//! Where the optimiser starts: at neutral values, at the optimum of a simpler model, or at random.

pub(super) mod closed_form;
pub(super) mod functions;
pub(super) mod restarts;

use electio_likelihood::Distribution;

use super::problem::Problem;
use super::problem::axes::{Axis, AxisRole};
use super::problem::reduced::Reduced;

/// A start below this share of a parameter's usual size is as good as 0, where a spread or a lognormal has no gradient.
const VANISHING: f64 = 0.05;
/// A spread that the user starts above this many units is taken as it is.
const LEAST_GIVEN_SPREAD: f64 = 1e-3;
/// A closed-form μ outside this range says little about the mixed one.
const MIXED_MU: (f64, f64) = (0.3, 3.0);
/// A spread of this share of a μ, or this many units of a revived coefficient, is small but has a gradient.
const MODEST_SPREAD: f64 = 0.3;
/// A normal whose mean is this many standard deviations past its cut is 0 for 98% of people.
const NEARLY_CUT: f64 = 2.0;

/// The one start of a screening: the model's own start values if `is_warm`, or else the optimum of its closed form.
pub(crate) fn single(problem: &Problem, is_warm: bool) -> Vec<f64> {
    // The likelihood may have a maximum at each end of μ, which only several starts show.
    let has_mu = problem.axes.iter().any(|axis| axis.role == AxisRole::Mu);
    let closed = if is_warm && (problem.is_mixed() || !has_mu) {
        neutral_start(problem)
    } else {
        let optima = closed_form::optima(&Reduced::without_spread(problem).problem(problem));
        let best = optima.into_iter().max_by(|a, b| a.log_likelihood().total_cmp(&b.log_likelihood()));
        best.map_or_else(|| neutral_start(problem), |optimum| optimum.theta)
    };
    if problem.is_mixed() { start_from(problem, &closed) } else { closed }
}

/// Earlier estimates, within the bounds that hold on these data.
pub(crate) fn within_bounds(problem: &Problem, theta: &[f64]) -> Vec<f64> {
    let mut start = theta.to_vec();
    problem.free(|_| true).into_iter().for_each(|p| start[p] = problem.axes[p].clamp(start[p]));
    start
}

/// The user's values, and neutral ones for the rest.
pub(crate) fn neutral_start(problem: &Problem) -> Vec<f64> {
    let value = |(parameter, axis): (&crate::description::Parameter, &Axis)| {
        let neutral = match axis.role {
            AxisRole::Mu | AxisRole::Gamma | AxisRole::Lambda => 1.0,
            AxisRole::Location | AxisRole::Power | AxisRole::Share => problem.scales.values[axis.owner.1],
            _ => 0.0,
        };
        parameter.fixed.unwrap_or(axis.clamp(parameter.start.unwrap_or(neutral)))
    };
    problem.parameters.iter().zip(&problem.axes).map(value).collect()
}

/// The user's start, if it has every parameter and no spread at 0, where the gradient vanishes.
pub(crate) fn given_start(problem: &Problem) -> Option<Vec<f64>> {
    let is_given = |p: usize| {
        let (start, axis) = (problem.parameters[p].start, &problem.axes[p]);
        start.is_some_and(|start| !axis.role.is_spread() || start.abs() > LEAST_GIVEN_SPREAD * axis.unit)
    };
    problem.free(|_| true).into_iter().all(is_given).then(|| neutral_start(problem))
}

/// A start for a mixed model, from the estimates of [`Reduced::without_spread`].
pub(crate) fn start_from(problem: &Problem, closed: &[f64]) -> Vec<f64> {
    let (model, latent) = (problem.likelihood.model, problem.description.latent_variables());
    let value = |p: usize| {
        let axis = &problem.axes[p];
        let coefficient = model.classes[axis.owner.0].coefficients.get(axis.owner.1);
        let location = coefficient.map_or(p, |coefficient| coefficient.location);
        let distribution = problem.description.coefficient_of(&problem.parameters[p]).distribution;
        // The classes of the closed form may have come out in any order.
        let given = problem.parameters[p].start.filter(|_| model.classes.len() == 1);
        let derived = match axis.role {
            AxisRole::Location | AxisRole::LogLocation
                if coefficient.is_some_and(|own| !own.spread.is_empty()) =>
            {
                let least = VANISHING * problem.scales.units[axis.owner.1];
                distribution.map_or(closed[p], |own| own.start_location(closed[p], least))
            }
            role if role.is_spread() => {
                let derived = match problem.axes[location].role {
                    AxisRole::Mu => MODEST_SPREAD * closed[location].min(MIXED_MU.1),
                    AxisRole::Location if latent.contains(&axis.owner.1) => axis.unit,
                    _ => distribution.map_or(0.0, |own| own.start_spread(closed[location], axis.unit)),
                };
                return given.filter(|start| *start > VANISHING * derived).unwrap_or(derived);
            }
            AxisRole::Mu => closed[p].clamp(MIXED_MU.0, MIXED_MU.1),
            _ => closed[p],
        };
        if coefficient.is_some_and(|c| c.spread.is_empty()) { derived } else { given.unwrap_or(derived) }
    };
    (0..closed.len())
        .map(|p| problem.parameters[p].fixed.unwrap_or_else(|| problem.axes[p].clamp(value(p))))
        .collect()
}

/// A start that brings back each censored normal that is 0 for nearly everyone, if there is one. A long step
/// that gains in other parameters can leave it there, where it has no gradient.
pub(crate) fn revived(problem: &Problem, theta: &[f64]) -> Option<Vec<f64>> {
    let mut start = theta.to_vec();
    for coefficient in problem.likelihood.model.classes.iter().flat_map(|class| &class.coefficients) {
        let (Distribution::Censored { sign }, Some(own)) =
            (coefficient.distribution, coefficient.spread.last())
        else {
            continue;
        };
        if sign * theta[coefficient.location] < -NEARLY_CUT * theta[own.parameter].abs() {
            for (p, units) in [(coefficient.location, 0.0), (own.parameter, MODEST_SPREAD)] {
                start[p] = problem.parameters[p].fixed.unwrap_or(units * problem.axes[p].unit);
            }
        }
    }
    (start != theta).then_some(start)
}
