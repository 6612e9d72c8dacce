//! Fitting a model with random coefficients.

use electio_likelihood::{Distribution, Draws, Evaluation, Wanted};
use electio_numerics::linear::{Matrix, inverse};
use electio_numerics::trust_region::Stop;

use super::accuracy::{Measurement, Sampler};
use super::axes::Role;
use super::problem::{Climb, Peak, Problem};

/// The fewest draws for a person at the reported maximum.
const FEWEST_FINAL_DRAWS: usize = 64;
/// The most rounds of climbing, checking and adding draws.
const MOST_ROUNDS: usize = 7;
/// The most that a step may promise at a maximum: that of a fifth of a standard error.
const PEAK_TOLERANCE: f64 = 0.02;
/// Two sets of draws agree if their standard errors differ by less than this share, as a root mean square.
const ERROR_AGREEMENT: f64 = 0.04;

/// A start for a mixed model, from the estimates of [`Reduced::without_spread`](super::closed_form::Reduced).
/// With `spread` false it is the same model, with the spreads at 0.
pub(crate) fn start_from(problem: &Problem, closed: &[f64], spread: bool) -> Vec<f64> {
    let model = problem.likelihood.model;
    let value = |p: usize| {
        let axis = &problem.axes[p];
        let coefficient = model.classes[axis.owner.0].coefficients.get(axis.owner.1);
        let location = coefficient.map_or(p, |coefficient| coefficient.location);
        let is_log = coefficient.is_some_and(|c| matches!(c.distribution, Distribution::Lognormal { .. }));
        let given = problem.parameters[p].start.filter(|_| spread);
        let derived = match axis.role {
            Role::LogLocation => {
                let least = problem.scales.units[axis.owner.1] * if spread { 0.05 } else { 1e-9 };
                closed[p].abs().max(least).ln()
            }
            Role::Spread | Role::Cholesky { .. } if !spread => 0.0,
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
            Role::Mu if spread => closed[p].clamp(0.3, 3.0),
            _ => closed[p],
        };
        if coefficient.is_some_and(|c| c.spread.is_empty()) { derived } else { given.unwrap_or(derived) }
    };
    let bounded = |p: usize| value(p).max(problem.axes[p].lower).min(problem.axes[p].upper);
    (0..closed.len()).map(|p| problem.parameters[p].fixed.unwrap_or_else(|| bounded(p))).collect()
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
    let mut theta = problem.step(&rough.theta, &rough.held, &rough.at).0;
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
        (theta, peak.promise) = problem.step(&peak.theta, &rough.held, &peak.at);

        // Standard errors that still differ after several rounds are those of a nearly flat direction.
        let is_steady = peak.promise < PEAK_TOLERANCE && (disagreement < ERROR_AGREEMENT || round > 3);
        if is_steady || round == MOST_ROUNDS {
            break peak;
        }
        if peak.stop == Stop::Exhausted {
            // A climb that is still going after so long is running off, and more draws will not stop it.
            exhausted += 1;
            if exhausted == 3 {
                break peak;
            }
        } else {
            let measurement = sampler.measure(likelihood, &peak.theta, &[&check]);
            (aim, fewest) = ((0.6 * aim.min(measurement.error)).max(0.5 * target), 2 * fewest);
            sampler.grow(likelihood.panel, &measurement, aim, fewest);
        }
    };
    peak.stop = if peak.promise < 10.0 * PEAK_TOLERANCE { Stop::Converged } else { Stop::Stalled };
    if peak.stop == Stop::Converged {
        let pinned = super::verdict::pinned(problem, &peak);
        let top = problem.step(&peak.theta, &pinned, &peak.at).0;
        problem.coordinates(&peak.theta, &pinned).carry_to_maximum(&peak.theta, &top, &mut peak.at);
        peak.theta = top;
    }
    let allowed = if peak.stop == Stop::Converged { target } else { target.max(weight) };
    let measurement = sampler.integrate(likelihood, &peak.theta, |_| allowed);
    peak.at.log_likelihood = measurement.log_likelihood;
    (peak, measurement)
}

/// Sets to 0 each spread that is within a small share of a standard error of it. The likelihood is even in a
/// spread, so a climb on noisy gradients approaches a maximum at 0 without arriving.
fn settle_spreads(problem: &Problem, peak: Peak, draws: &mut Draws) -> Peak {
    let mut theta = peak.theta.clone();
    let mut held = peak.held.clone();
    for p in problem.free(|role| matches!(role, Role::Spread | Role::Cholesky { is_diagonal: true })) {
        let loss = -0.5 * theta[p] * theta[p] * peak.at.hessian[(p, p)] / problem.scales.weight;
        if (0.0..0.01).contains(&loss) && theta[p].abs() < 0.5 * problem.axes[p].unit && !held.contains(&p) {
            theta[p] = 0.0;
            held.push(p);
        }
    }
    if theta == peak.theta {
        return Peak { held, ..peak };
    }
    let settled =
        problem.climb(&theta, draws, Climb { held: &held, scores: true, ..Climb::NOISY.within(25) });
    if settled.height() > peak.height() - 0.05 * problem.scales.weight { settled } else { peak }
}

/// The root-mean-square relative difference between the standard errors of two evaluations.
fn disagreement(problem: &Problem, peak: &Peak, check: &Evaluation) -> f64 {
    let coordinates = problem.coordinates(&peak.theta, &super::verdict::pinned(problem, peak));
    let variances =
        |at| inverse(&-coordinates.quadratic(&peak.theta, at, 1.0).hessian).map(|inverse| inverse.diagonal());
    let (Some(first), Some(second)) = (variances(&peak.at), variances(check)) else { return f64::INFINITY };
    (first.zip_map(&second, |a, b| 0.5 * (a / b).ln()).norm_squared() / first.len().max(1) as f64).sqrt()
}

/// Replaces the Hessian by central differences of the gradient, over a good part of a standard error. Across a
/// kink this sees the curvature that the analytic Hessian lacks.
pub(crate) fn difference_hessian(problem: &Problem, peak: &mut Peak, draws: &mut Draws) {
    let coordinates = problem.coordinates(&peak.theta, &super::verdict::pinned(problem, peak));
    let mut hessian = Matrix::zeros(peak.theta.len(), peak.theta.len());
    for &p in &coordinates.free {
        let axis = &problem.axes[p];
        let step =
            (0.7 * (problem.scales.weight / peak.at.hessian[(p, p)].abs()).sqrt()).min(0.3 * axis.unit);
        let ends = [(peak.theta[p] - step).max(axis.lower), (peak.theta[p] + step).min(axis.upper)];
        let [below, above] = ends.map(|value| {
            let mut theta = peak.theta.clone();
            theta[p] = value;
            problem.likelihood.evaluate(&theta, draws, Wanted::SCORES).gradient
        });
        hessian.set_column(p, &((above - below) / (ends[1] - ends[0])));
    }
    peak.at.hessian = (&hessian + hessian.transpose()) / 2.0;
    peak.at.gradient = problem.likelihood.evaluate(&peak.theta, draws, Wanted::SCORES).gradient;
}
