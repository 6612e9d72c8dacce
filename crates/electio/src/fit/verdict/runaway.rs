//! Parameters that run off to infinity along a curved ridge.
//!
//! A straight probe leaves such a ridge at once, and so takes it for a maximum. The robust errors look fine too, since
//! every person's score vanishes there. The profile likelihood follows the ridge: the parameter is held far out and
//! the others are fitted again.

use electio_likelihood::{Distribution, Draws};
use electio_numerics::linear::{Column, eigen, sandwich};

use super::probe::{FAR, LONGEST_PROBE, involved, named};
use crate::fit::problem::axes::AxisRole;
use crate::fit::problem::optimiser::{Control, Optimum};
use crate::fit::problem::{Problem, information};

/// A direction is profiled if it has less curvature than this: a standard error that moves utilities by over 2.
const PROFILED_CURVATURE: f64 = 0.25;
/// So is one in which the estimates move utilities by over 1, and yet lie within this many standard errors of 0. That is
/// how the scale of a mixed model looks when it is about to run off.
const PROFILED_T: f64 = 2.0;
/// The parameter is held further out by this many times its value, or by a standard error if that is more.
const REACH: f64 = 3.0;
/// At a maximum the score products are about as large as the curvature. Far out on a ridge they are its square. Below
/// this share the robust error is a tenth of the classical one, and no profile is needed.
const VANISHING_SCORES: f64 = 0.01;
/// A latent class whose utilities differ by this much within the average task chooses without error. If its scale is also
/// within two errors of 0, one or two close choices decide between a ridge and a shallow maximum.
const DETERMINISTIC: f64 = 20.0;
/// Each profile costs a fit, and a ridge is among the flattest directions.
const MOST_PROFILES: usize = 3;
/// The evaluations of each, in a closed form and on draws. A profile that needs more has left the ridge.
const EVALUATIONS: (usize, usize) = (40, 20);
/// A maximum loses about 0.5 a standard error away. Less than this is no loss, in a closed form and on draws.
const LEVEL: (f64, f64) = (0.02, 0.1);
/// A profile that cannot come within this of the top is given up.
const CLEAR_LOSS: f64 = 0.5;

/// A ridge that does not fall.
pub(crate) struct Ridge {
    /// The parameters that move along it.
    pub parameters: Vec<usize>,
    /// A point on it that is clearly higher than the optimum, and may lead to a proper maximum.
    pub higher: Option<Vec<f64>>,
}

/// Finds a ridge that leaves an optimum. `pinned` parameters stay where they are.
pub(crate) fn find(
    problem: &Problem,
    optimum: &Optimum,
    pinned: &[usize],
    draws: &mut Draws,
) -> Option<Ridge> {
    let (weight, is_mixed) = (problem.scales.weight, problem.is_mixed());
    let coordinates = problem.coordinates(&optimum.theta, pinned);
    let quadratic = coordinates.quadratic(&optimum.theta, &optimum.at, weight);
    let (x, bounds) = (coordinates.working(&optimum.theta), coordinates.bounds());
    let level = weight * if is_mixed { LEVEL.1 } else { LEVEL.0 };
    let is_open = |i: usize| (if x[i] < 0.0 { bounds.lower[i] } else { bounds.upper[i] }).is_infinite();

    let information = information(problem.likelihood.panel, &optimum.at);
    let scores = sandwich(&coordinates.jacobian(&optimum.theta), &information) / weight;
    let directions = eigen(&-quadratic.hessian);
    let weak = directions.iter().filter(|(curvature, direction)| is_weak(*curvature, x.dot(direction).abs()));
    let mut top = None;
    for (curvature, direction) in weak.filter(|(_, direction)| is_open(direction.iamax())).take(MOST_PROFILES)
    {
        let (leader, followers) = (direction.iamax(), involved(direction));
        let parameters = named(direction, &x).map(|i| coordinates.free[i]).collect();
        let has_no_scores = direction.dot(&(&scores * direction)) < VANISHING_SCORES * curvature;
        let class = problem.axes[coordinates.free[leader]].owner.0;
        let is_loose = x.dot(direction).abs() * curvature.abs().sqrt() < PROFILED_T;
        let is_degenerate = has_no_scores || (is_loose && is_deterministic(problem, &optimum.theta, class));
        if x[leader].abs() > FAR && is_degenerate {
            return Some(Ridge { parameters, higher: None });
        }
        let top = *top.get_or_insert_with(|| problem.log_likelihood(&optimum.theta, draws));
        let standard_error = curvature.abs().sqrt().recip().min(LONGEST_PROBE);
        let distance = standard_error.max(REACH * x[leader].abs()).copysign(x[leader]);

        // The others start on the tangent of the ridge or, as when a scale grows, in proportion.
        let tangent = &x + direction * (distance / direction[leader]);
        let ray = |moved: &[usize]| {
            let mut ray = x.clone();
            moved.iter().for_each(|&i| ray[i] *= 1.0 + distance / x[leader]);
            ray
        };
        let in_utilities = |&i: &usize| i == leader || is_linear_in_utility(problem, coordinates.free[i]);
        let all: Vec<usize> = (0..x.len()).filter(in_utilities).collect();
        let starts = [tangent, ray(&followers), ray(&all)].map(|start| {
            let theta = coordinates.parameters(&bounds.project(&start));
            (problem.log_likelihood(&theta, draws), theta)
        });
        let (_, start) = starts.iter().reduce(|best, next| if next.0 > best.0 { next } else { best })?;

        let held = [pinned, &[coordinates.free[leader]]].concat();
        let control = if is_mixed {
            Control::NOISY.within(EVALUATIONS.1)
        } else {
            Control::EXACT.within(EVALUATIONS.0)
        };
        let profile = problem.optimise(
            start,
            draws,
            Control { held: &held, floor: top - CLEAR_LOSS * weight, ..control },
        );
        if profile.log_likelihood() > top - level {
            let higher = (profile.log_likelihood() > top + level).then_some(profile.theta);
            return Some(Ridge { parameters, higher });
        }
    }
    None
}

/// Whether to profile a direction with this curvature, in which the estimates lie at `distance` from 0.
fn is_weak(curvature: f64, distance: f64) -> bool {
    curvature < PROFILED_CURVATURE || (distance > 1.0 && distance * curvature.sqrt() < PROFILED_T)
}

/// Whether a parameter grows in proportion to the utilities.
fn is_linear_in_utility(problem: &Problem, p: usize) -> bool {
    let is_log =
        problem.owner(p).is_some_and(|own| matches!(own.distribution, Distribution::Lognormal { .. }));
    let role = problem.axes[p].role;
    !is_log
        && !problem.is_inner(p)
        && matches!(role, AxisRole::Location | AxisRole::Shift | AxisRole::Spread | AxisRole::Cholesky { .. })
}

/// Whether a class is one of several, and its typical member's utilities leave no room for chance.
fn is_deterministic(problem: &Problem, theta: &[f64], class: usize) -> bool {
    let model = problem.likelihood.model;
    // The covariances of curves hold at one point only.
    if model.classes.len() == 1 || model.terms.iter().flatten().any(|&k| model.formula(k).is_some()) {
        return false;
    }
    let typical = |&k: &usize| {
        let own = &model.classes[class].coefficients[k];
        match own.distribution {
            Distribution::Lognormal { sign } => sign * theta[own.location].exp(),
            _ => theta[own.location],
        }
    };
    let multipliers = model.terms.iter().map(|factors| factors.iter().map(typical).product());
    let multipliers = Column::from_iterator(model.terms.len(), multipliers);
    multipliers.dot(&(&problem.scales.covariance * &multipliers)) > DETERMINISTIC.powi(2)
}
