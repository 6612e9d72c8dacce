//! Fitting a model with random coefficients.

use electio_likelihood::{Distribution, Draws, Evaluation, Wanted};
use electio_numerics::linear::{inverse, submatrix, subvector};
use electio_numerics::trust_region::Stop;

use super::axes::{Map, Role};
use super::problem::{Climb, Peak, Problem};
use crate::prediction::accuracy::{Measurement, Sampler};

/// The fewest draws for a person at the reported maximum.
const FEWEST_FINAL_DRAWS: usize = 64;
/// The most rounds of climbing, checking and adding draws.
const MOST_ROUNDS: usize = 7;
/// The most that a step may promise at a maximum: that of a fifth of a standard error.
const PEAK_TOLERANCE: f64 = 0.02;
/// Two sets of draws agree if their standard errors differ by less than this share, as a root mean square.
const ERROR_AGREEMENT: f64 = 0.04;

/// A spread settles on its bound if that is predicted to lose less than the first, a seventh of a standard error, and
/// is then found to lose less than the second.
const SETTLING: (f64, f64) = (0.01, 0.05);
/// Above this many units a spread is too far from 0 for that prediction.
const SMALL_SPREAD: f64 = 0.5;
/// A last step that is longer than this runs along a flat direction, and is checked.
const SHORT_STEP: f64 = 0.2;

/// The user's start, if it has every parameter and no spread at 0, where the gradient vanishes.
pub(crate) fn given_start(problem: &Problem) -> Option<Vec<f64>> {
    let is_given = |p: usize| {
        problem.parameters[p].start.is_some_and(|start| match problem.axes[p].role {
            Role::Spread | Role::Cholesky { is_diagonal: true } => start.abs() > 1e-3 * problem.axes[p].unit,
            _ => true,
        })
    };
    problem.free(|_| true).into_iter().all(is_given).then(|| super::closed_form::neutral_start(problem))
}

/// A start for a mixed model, from the estimates of [`Reduced::without_spread`](super::closed_form::Reduced).
pub(crate) fn start_from(problem: &Problem, closed: &[f64]) -> Vec<f64> {
    let model = problem.likelihood.model;
    let value = |p: usize| {
        let axis = &problem.axes[p];
        let coefficient = model.classes[axis.owner.0].coefficients.get(axis.owner.1);
        let location = coefficient.map_or(p, |coefficient| coefficient.location);
        let is_log = coefficient.is_some_and(|c| matches!(c.distribution, Distribution::Lognormal { .. }));
        // The classes of the closed form may have come out in any order.
        let given = problem.parameters[p].start.filter(|_| model.classes.len() == 1);
        let derived = match axis.role {
            Role::LogLocation => {
                let least = problem.scales.units[axis.owner.1] * 0.05;
                closed[p].abs().max(least).ln()
            }
            Role::Spread | Role::Cholesky { is_diagonal: true } => {
                let derived = match problem.axes[location].role {
                    _ if is_log => 0.7,
                    Role::Mu => 0.3 * closed[location].min(3.0),
                    _ => (0.5 * closed[location].abs()).clamp(0.5 * axis.unit, axis.unit),
                };
                // At 0 the gradient vanishes whatever the truth is.
                return given.filter(|start| *start > 0.05 * derived).unwrap_or(derived);
            }
            // A closed-form μ at an end says little about the mixed one.
            Role::Mu => closed[p].clamp(0.3, 3.0),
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
        if sign * theta[coefficient.location] < -2.0 * theta[own.parameter].abs() {
            for (p, units) in [(coefficient.location, 0.0), (own.parameter, 0.3)] {
                start[p] = problem.parameters[p].fixed.unwrap_or(units * problem.axes[p].unit);
            }
        }
    }
    (start != theta).then_some(start)
}

/// Climbs to the maximum of the integral, and measures it to within `target`.
///
/// A maximum is accepted when fresh draws show no gradient beyond their noise and give the same standard errors.
/// Until then, draws are added. The peak is a Newton step on the mean derivatives of both sets of draws.
pub(crate) fn refine(
    problem: &Problem,
    rough: &Peak,
    sampler: &mut Sampler,
    target: f64,
) -> (Peak, Measurement) {
    let (likelihood, weight) = (&problem.likelihood, problem.scales.weight);
    let mut theta = problem.safe_step(rough, &rough.held);
    // Derivatives need far fewer draws than the value does.
    let (mut aim, mut fewest) = (6.0 * target, FEWEST_FINAL_DRAWS);
    let first = sampler.measure(likelihood, &theta, &[]);
    sampler.grow(likelihood.panel, &first, aim, fewest);

    let (mut round, mut exhausted) = (0, 0);
    let mut peak = loop {
        round += 1;
        let how = Climb { held: &rough.held, scores: true, ..Climb::NOISY.within(25) };
        let peak = problem.climb(&theta, &mut sampler.draws, how);
        let mut peak = settle_spreads(problem, peak, &mut sampler.draws);
        if matches!(peak.stop, Stop::Abandoned | Stop::NotFinite) {
            return (peak, first);
        }
        let check = sampler.fresh(likelihood, &peak.theta, Wanted { scores: true, ..Wanted::HESSIAN });
        let disagreement = disagreement(problem, &peak, &check);
        peak.at.hessian = (&peak.at.hessian + &check.hessian) / 2.0;
        peak.at.score_products = (&peak.at.score_products + &check.score_products) / 2.0;
        peak.at.gradient = (&peak.at.gradient + &check.gradient) / 2.0;
        peak.promise = problem.step(&peak.theta, &rough.held, &peak.at).1;

        // Standard errors that still differ after several rounds are those of a nearly flat direction.
        let is_steady = peak.promise < PEAK_TOLERANCE && (disagreement < ERROR_AGREEMENT || round > 3);
        if is_steady || round == MOST_ROUNDS {
            break peak;
        }
        if peak.stop == Stop::Exhausted {
            // A climb that is still going after so long is running off, and more draws will not stop it.
            exhausted += 1;
            if exhausted == 2 {
                break peak;
            }
        } else {
            let measurement = sampler.measure(likelihood, &peak.theta, &[&check]);
            (aim, fewest) = ((0.6 * aim.min(measurement.error)).max(0.5 * target), 2 * fewest);
            sampler.grow(likelihood.panel, &measurement, aim, fewest);
        }
        theta = problem.safe_step(&peak, &rough.held);
    };
    peak.stop = if peak.promise < 10.0 * PEAK_TOLERANCE { Stop::Converged } else { Stop::Stalled };
    if peak.stop == Stop::Converged {
        let pinned = super::verdict::pinned(problem, &peak);
        let mut top = problem.step(&peak.theta, &pinned, &peak.at).0;
        let coordinates = problem.coordinates(&peak.theta, &pinned);
        let is_long = (coordinates.working(&top) - coordinates.working(&peak.theta)).norm() > SHORT_STEP;
        let mut value = |theta: &[f64]| problem.log_likelihood(theta, &mut sampler.draws);
        if is_long && value(&top) < value(&peak.theta) - SETTLING.1 * weight {
            top.clone_from(&peak.theta);
        }
        let hessian = coordinates.quadratic(&peak.theta, &peak.at, 1.0).hessian;
        coordinates.set_maximum(&mut peak.at, &peak.theta, &top, &hessian);
        peak.theta = top;
    }
    let allowed = if peak.stop == Stop::Converged { target } else { target.max(weight) };
    let measurement = sampler.integrate(likelihood, &peak.theta, |_| allowed);
    peak.at.log_likelihood = measurement.log_likelihood;
    (peak, measurement)
}

/// Puts on its bound each spread that is within a small share of a standard error of it. The likelihood is even in
/// a spread, so a climb on noisy gradients approaches a maximum at 0 without arriving. And where the data hardly tell
/// the shape of a distribution, it ends anywhere.
fn settle_spreads(problem: &Problem, peak: Peak, draws: &mut Draws) -> Peak {
    let coordinates = problem.coordinates(&peak.theta, &peak.held);
    let quadratic = coordinates.quadratic(&peak.theta, &peak.at, problem.scales.weight);
    let (before, upper) = (coordinates.working(&peak.theta), coordinates.bounds().upper);
    let (mut x, mut held) = (before.clone(), peak.held.clone());
    let index = |p: &usize| coordinates.free.binary_search(p).ok();
    for p in problem.free(|role| matches!(role, Role::Spread | Role::Cholesky { is_diagonal: true })) {
        let Some(own) = index(&p) else { continue };
        // The rest of a Cholesky column would be free to rotate without its diagonal, so it goes as a whole.
        let column: Vec<usize> = problem.cholesky_column(p).iter().filter_map(index).collect();
        let values = subvector(&x, &column);
        let loss = -0.5 * values.dot(&(submatrix(&quadratic.hessian, &column) * &values));
        let is_shape = problem.axes[p].map == Map::Share;
        let room = upper[own] - x[own];
        let widening = room * (quadratic.gradient[own] + 0.5 * room * quadratic.hessian[(own, own)]);
        if is_shape && room <= 0.0 {
            continue;
        } else if loss.abs() < SETTLING.0 && (is_shape || values.amax() < SMALL_SPREAD) {
            column.iter().for_each(|&i| x[i] = 0.0);
            held.extend(column.iter().map(|&i| coordinates.free[i]));
        } else if is_shape && widening > -SETTLING.0 {
            x[own] = upper[own];
            held.push(p);
        }
    }
    if x == before {
        return Peak { held, ..peak };
    }
    let how = Climb { held: &held, scores: true, ..Climb::NOISY.within(25) };
    let settled = problem.climb(&coordinates.parameters(&x), draws, how);
    if settled.height() > peak.height() - SETTLING.1 * problem.scales.weight { settled } else { peak }
}

/// The root-mean-square relative difference between the standard errors of two evaluations.
fn disagreement(problem: &Problem, peak: &Peak, check: &Evaluation) -> f64 {
    let coordinates = problem.coordinates(&peak.theta, &super::verdict::pinned(problem, peak));
    let variances =
        |at| inverse(&-coordinates.quadratic(&peak.theta, at, 1.0).hessian).map(|inverse| inverse.diagonal());
    let (Some(first), Some(second)) = (variances(&peak.at), variances(check)) else { return f64::INFINITY };
    // The error of a spread that may well be 0 is unsteady on any number of draws.
    let x = coordinates.working(&peak.theta);
    let is_spread =
        |i: usize| matches!(problem.axes[coordinates.free[i]].role, Role::Spread | Role::Cholesky { .. });
    let steady = (0..x.len()).filter(|&i| !is_spread(i) || x[i] * x[i] > 2.0 * first[i].min(second[i]));
    let squares: Vec<f64> = steady.map(|i| (0.5 * (first[i] / second[i]).ln()).powi(2)).collect();
    (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt()
}

/// Replaces the Hessian by central differences of the gradient, over a good part of a standard error. Across a
/// kink this sees the curvature that the analytic Hessian lacks.
pub(crate) fn difference_hessian(problem: &Problem, peak: &mut Peak, draws: &mut Draws) {
    let coordinates = problem.coordinates(&peak.theta, &super::verdict::pinned(problem, peak));
    let (x, bounds) = (coordinates.working(&peak.theta), coordinates.bounds());
    let mut hessian = coordinates.quadratic(&peak.theta, &peak.at, 1.0).hessian;
    for i in 0..x.len() {
        let step = (0.7 * (problem.scales.weight / hessian[(i, i)].abs()).sqrt()).min(0.1);
        let ends = [(x[i] - step).max(bounds.lower[i]), (x[i] + step).min(bounds.upper[i])];
        let [below, above] = ends.map(|end| {
            let mut moved = x.clone();
            moved[i] = end;
            let theta = coordinates.parameters(&moved);
            coordinates.jacobian(&theta) * problem.likelihood.evaluate(&theta, draws, Wanted::SCORES).gradient
        });
        hessian.set_column(i, &((above - below) / (ends[1] - ends[0])));
    }
    let hessian = (&hessian + hessian.transpose()) / 2.0;
    // Differences are too coarse to overrule the analytic Hessian on whether this is a maximum.
    if inverse(&-&hessian).is_some() {
        coordinates.set_maximum(&mut peak.at, &peak.theta, &peak.theta, &hessian);
    }
}
