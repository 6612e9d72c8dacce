//! From a peak to a judged maximum: the limits of μ, the last steps, the draws that the user asked for, the verdict.

use electio_likelihood::{AdaptiveDraws, Draws, Wanted};
use electio_numerics::trust_region::Stop;

use super::axes::{MU_LIMITS, MU_RANGE, Map, Role};
use super::finding::Finding;
use super::maximum::Maximum;
use super::pivot::Pivoted;
use super::problem::{Climb, Peak, Problem, no_draws};
use super::result::Simulation;
use super::{closed_form, mixed};
use crate::prediction::accuracy::{Sampler, default_target};
use crate::prediction::fixed_draws;
use crate::spec::{DrawKind, DrawSpec, Keyword};

/// A μ outside this range is tried at its limit, since the likelihood is nearly flat from there on.
const ORDINARY_MU: (f64, f64) = (0.02, 100.0);

/// Takes a peak of a closed-form model to its maximum.
pub(crate) fn closed(problem: &Problem, peak: &Peak) -> Maximum {
    let climb =
        |start: &[f64], held: &[usize]| closed_form::climb(problem, start, Climb { held, ..Climb::EXACT });
    let finish = |peak: Peak| {
        let peak = polish(problem, reach_limits(problem, peak, 1e-4, climb), &mut no_draws());
        Maximum::new(problem, peak, &mut no_draws())
    };
    let maximum = finish(peak.clone());
    maximum.higher.as_ref().map(|higher| finish(climb(higher, &[]))).unwrap_or(maximum)
}

/// Takes a rough peak of a mixed model to the maximum on the draws that the user asked for.
pub(crate) fn mixed(problem: &Problem, rough: &Peak, sampler: &mut Sampler, spec: &DrawSpec) -> Maximum {
    let maximum = mixed_once(problem, rough, sampler, spec);
    let Some(higher) = &maximum.higher else { return maximum };
    let mut sampler = new_sampler(problem, spec);
    let rough = problem.climb(higher, &mut sampler.draws, Climb { held: &rough.held, ..Climb::ROUGH });
    mixed_once(problem, &rough, &mut sampler, spec)
}

/// The few adaptive draws that every mixed fit begins on.
pub(crate) fn new_sampler(problem: &Problem, spec: &DrawSpec) -> Sampler {
    Sampler::new(problem.likelihood.panel.persons(), AdaptiveDraws::FEWEST, spec.seed)
}

fn mixed_once(problem: &Problem, rough: &Peak, sampler: &mut Sampler, spec: &DrawSpec) -> Maximum {
    let Some(pivoted) = Pivoted::new(problem, rough).filter(|_| spec.kind == DrawKind::Adaptive) else {
        return in_given_order(problem, rough, sampler, spec);
    };
    // Which variances are nearly 0 shows only close to the maximum, so the order is chosen again there.
    let climb = |pivoted: &Pivoted, theta: &[f64], how: Climb| {
        let mut sampler = new_sampler(problem, spec);
        let how = Climb { held: &rough.held, ..how };
        (pivoted.reduced.problem(problem).climb(&pivoted.forward(theta), &mut sampler.draws, how), sampler)
    };
    let (close, _) = climb(&pivoted, &rough.theta, Climb::NOISY.within(10));
    let close = Peak { theta: pivoted.back(&close.theta), ..close };
    let pivoted = Pivoted::new(problem, &close).unwrap_or(pivoted);
    let (start, mut sampler) = climb(&pivoted, &close.theta, Climb::ROUGH);
    pivoted.restore(in_given_order(&pivoted.reduced.problem(problem), &start, &mut sampler, spec))
}

fn in_given_order(problem: &Problem, rough: &Peak, sampler: &mut Sampler, spec: &DrawSpec) -> Maximum {
    let (likelihood, weight) = (&problem.likelihood, problem.scales.weight);
    let target = spec.target_error.unwrap_or_else(|| default_target(likelihood.panel));
    let (mut peak, mut draws, integral, error, counts);
    if let Some(fixed) = fixed_draws(spec) {
        draws = Draws::Fixed(fixed);
        peak = on_fixed_draws(problem, rough, &mut draws);
        let allowed = |integral: f64| target.max(0.1 * (integral - peak.height()).abs());
        integral = sampler.integrate(likelihood, &peak.theta, allowed);
        (error, counts) =
            ((integral.log_likelihood - peak.height()).hypot(integral.error), vec![fixed.count]);
    } else {
        if let Some(count) = spec.count {
            *sampler = Sampler::new(likelihood.panel.persons(), count, spec.seed);
        }
        let (first, mut measurement) = mixed::refine(problem, rough, sampler, target);
        let height = first.height();
        let mut limit = None;
        peak = reach_limits(problem, first, target / weight, |theta, held| {
            let start = problem.climb(theta, &mut sampler.draws, Climb { held, ..Climb::ROUGH });
            let (peak, measurement) = mixed::refine(problem, &start, sampler, target);
            limit = Some(measurement);
            peak
        });
        if let Some(limit) = limit.filter(|_| peak.height() != height) {
            measurement = limit;
        }
        (error, counts, integral, draws) =
            (measurement.error, sampler.counts().to_vec(), measurement, sampler.draws.clone());
        peak.at.persons.clone_from(&integral.persons);
    }
    if problem.has_kinks(&peak.theta) && peak.stop == Stop::Converged {
        mixed::difference_hessian(problem, &mut peak, &mut draws);
    }
    let mut maximum = Maximum::new(problem, peak, &mut draws);
    if spec.kind == DrawKind::Adaptive && error > target && maximum.is_converged() {
        maximum.findings.push(Finding::target_missed(error, target));
    }
    let simulation = Simulation {
        kind: spec.kind.name().to_owned(),
        seed: spec.seed,
        mean_draws: counts.iter().sum::<usize>() as f64 / counts.len() as f64,
        most_draws: counts.iter().copied().max().unwrap_or(0),
        target_error: (spec.kind == DrawKind::Adaptive).then_some(target),
        integral: integral.log_likelihood,
        integral_error: integral.error,
    };
    Maximum { simulation: Some(simulation), error, ..maximum }
}

fn on_fixed_draws(problem: &Problem, rough: &Peak, draws: &mut Draws) -> Peak {
    // Kinks at single draws make the simulated likelihood rough on a small scale.
    let mut climb = |start: &[f64], held: &[usize]| {
        let mut how = Climb { held, ..if problem.has_kinks(start) { Climb::NOISY } else { Climb::EXACT } };
        how.options.tolerance = how.options.tolerance.max(1e-3);
        problem.climb(start, draws, how)
    };
    let peak = climb(&rough.theta, &rough.held);
    let peak = reach_limits(problem, peak, 1e-3, climb);
    polish(problem, peak, draws)
}

/// Moves each μ that is near an end of its range to the limit, if that loses no more than `tolerance`.
fn reach_limits(
    problem: &Problem,
    mut peak: Peak,
    tolerance: f64,
    mut climb: impl FnMut(&[f64], &[usize]) -> Peak,
) -> Peak {
    for p in problem.free(|_| true).into_iter().filter(|&p| problem.axes[p].map == Map::Mu) {
        let (axis, is_log) = (&problem.axes[p], problem.axes[p].role == Role::LogLocation);
        let written = |mu: f64| if is_log { mu.ln() } else { mu };
        let limit = match peak.theta[p] {
            _ if peak.held.contains(&p) => continue,
            mu if mu < written(ORDINARY_MU.0) && axis.lower == written(MU_RANGE.0) => MU_LIMITS.0,
            mu if mu > written(ORDINARY_MU.1) && axis.upper == written(MU_RANGE.1) => MU_LIMITS.1,
            _ => continue,
        };
        let (mut start, mut held) = (peak.theta.clone(), peak.held.clone());
        start[p] = written(limit);
        held.push(p);
        // At a limit the spread of μ has no effect.
        for spread in problem.free(|role| role == Role::Spread) {
            if problem.axes[spread].owner == axis.owner {
                start[spread] = 0.0;
                held.push(spread);
            }
        }
        let there = climb(&start, &held);
        if there.stop == Stop::Converged
            && there.height() >= peak.height() - tolerance * problem.scales.weight
        {
            peak = there;
        }
    }
    peak
}

/// Takes a last Newton step, which squares the remaining error, and finds the score products.
fn polish(problem: &Problem, peak: Peak, draws: &mut Draws) -> Peak {
    let wanted = Wanted { scores: true, persons: true, ..Wanted::HESSIAN };
    if peak.stop == Stop::Converged {
        let theta = problem.step(&peak.theta, &peak.held, &peak.at).0;
        let at = problem.likelihood.evaluate(&theta, draws, wanted);
        if at.log_likelihood >= peak.height() - 1e-12 * peak.height().abs() {
            return Peak { theta, at, ..peak };
        }
    }
    Peak { at: problem.likelihood.evaluate(&peak.theta, draws, wanted), ..peak }
}
