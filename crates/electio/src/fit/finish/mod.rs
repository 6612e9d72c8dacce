//! From a rough optimum to a judged maximum: the limits of μ, the last steps, the draws that the user asked for.

mod mixed;
mod pivot;
pub(super) mod screening;

use electio_likelihood::{Draws, Wanted};
use electio_numerics::trust_region::Stop;

use self::pivot::Pivoted;
use super::finding::Finding;
use super::maximum::Maximum;
use super::problem::Problem;
use super::problem::axes::{AxisRole, MU_LIMITS, MU_RANGE, Map};
use super::problem::optimiser::{Control, Optimum, Rough};
use super::result::Simulation;
use crate::prediction::accuracy::final_target;
use crate::prediction::{fixed_draws, no_draws};
use crate::spec::DrawKind;

/// A μ outside this range is tried at its limit, since the likelihood is nearly flat from there on.
const ORDINARY_MU: (f64, f64) = (0.02, 100.0);
/// In a closed form it stays there if that loses less than this, which no report shows.
const LOSS_AT_LIMIT: f64 = 1e-4;
/// Kinks at single draws make a simulated likelihood rough on a smaller scale than this.
const FIXED_DRAWS_TOLERANCE: f64 = 1e-3;
/// The bias of fixed draws is measured to this share of itself.
const BIAS_ACCURACY: f64 = 0.1;
/// The evaluations that bring correlated coefficients close enough to their maximum to be ordered.
const ORDERING_EVALUATIONS: usize = 10;
/// The relative rounding error of a log-likelihood.
const ROUNDING: f64 = 1e-12;

/// Takes an optimum of a closed-form model to its maximum.
pub(crate) fn closed(problem: &Problem, optimum: Optimum) -> Maximum {
    let optimise =
        |start: &[f64], held: &[usize]| problem.optimise_closed(start, Control::EXACT.holding(held));
    let optimum = polish(problem, reach_limits(problem, optimum, LOSS_AT_LIMIT, optimise), &mut no_draws());
    Maximum::examined(problem, &optimum, &mut no_draws())
}

/// Takes a rough optimum of a mixed model to the maximum on the draws that the user asked for.
pub(crate) fn mixed(problem: &Problem, rough: Rough) -> Maximum {
    let is_adaptive = problem.draws.kind == DrawKind::Adaptive;
    let Some(pivoted) = Pivoted::new(problem, &rough.optimum).filter(|_| is_adaptive) else {
        return in_given_order(problem, rough);
    };
    // Which variances are nearly 0 shows only close to the maximum, so the order is chosen again there.
    let approach = |pivoted: &Pivoted, theta: &[f64], control: Control| {
        pivoted
            .reduced
            .problem(problem)
            .approach(&pivoted.forward(theta), control.holding(&rough.optimum.held))
    };
    let close = approach(&pivoted, &rough.optimum.theta, Control::NOISY.within(ORDERING_EVALUATIONS)).optimum;
    let close = Optimum { theta: pivoted.back(&close.theta), ..close };
    let pivoted = Pivoted::new(problem, &close).unwrap_or(pivoted);
    let start = approach(&pivoted, &close.theta, Control::ROUGH);
    pivoted.restore(in_given_order(&pivoted.reduced.problem(problem), start))
}

fn in_given_order(problem: &Problem, Rough { optimum: ref rough, mut sampler }: Rough) -> Maximum {
    let (likelihood, weight, spec) = (&problem.likelihood, problem.scales.weight, &problem.draws);
    let target =
        spec.target_error.unwrap_or_else(|| final_target(likelihood, problem.has_kinks(&rough.theta)));
    let (mut optimum, mut draws, integral, error, counts);
    if let Some(fixed) = fixed_draws(spec) {
        draws = Draws::Fixed(fixed);
        optimum = on_fixed_draws(problem, rough, &mut draws);
        let allowed = |integral: f64| target.max(BIAS_ACCURACY * (integral - optimum.log_likelihood()).abs());
        integral = sampler.integrate(likelihood, &optimum.theta, allowed);
        (error, counts) =
            ((integral.log_likelihood - optimum.log_likelihood()).hypot(integral.error), vec![fixed.count]);
    } else {
        if let Some(count) = spec.count {
            sampler = problem.sampler(count);
        }
        let (first, measurement) = mixed::refine(problem, rough, &mut sampler, target);
        let before = first.log_likelihood();
        let mut limit = None;
        optimum = reach_limits(problem, first, target / weight, |theta, held| {
            let start = problem.optimise(theta, &mut sampler.draws, Control::ROUGH.holding(held));
            let (optimum, measurement) = mixed::refine(problem, &start, &mut sampler, target);
            limit = Some(measurement);
            optimum
        });
        integral = limit.filter(|_| optimum.log_likelihood() != before).unwrap_or(measurement);
        (error, counts, draws) = (integral.error, sampler.counts().to_vec(), sampler.draws);
        optimum.at.persons.clone_from(&integral.persons);
    }
    if problem.has_kinks(&optimum.theta) && optimum.stop == Stop::Converged {
        mixed::difference_hessian(problem, &mut optimum, &mut draws);
    }
    let mut maximum = Maximum::examined(problem, &optimum, &mut draws);
    if spec.kind == DrawKind::Adaptive && error > target && maximum.is_converged() {
        maximum.findings.push(Finding::target_missed(error, target));
    }
    let simulation = Simulation {
        kind: spec.kind,
        seed: spec.seed,
        mean_draws: counts.iter().sum::<usize>() as f64 / counts.len() as f64,
        most_draws: counts.iter().copied().max().unwrap_or(0),
        target_error: (spec.kind == DrawKind::Adaptive).then_some(target),
        integral: integral.log_likelihood,
        integral_error: integral.error,
    };
    Maximum { simulation: Some(simulation), error, ..maximum }
}

fn on_fixed_draws(problem: &Problem, rough: &Optimum, draws: &mut Draws) -> Optimum {
    let mut optimise = |start: &[f64], held: &[usize]| {
        let mut control =
            Control { held, ..if problem.has_kinks(start) { Control::NOISY } else { Control::EXACT } };
        control.options.tolerance = control.options.tolerance.max(FIXED_DRAWS_TOLERANCE);
        problem.optimise(start, draws, control)
    };
    let optimum = optimise(&rough.theta, &rough.held);
    let optimum = reach_limits(problem, optimum, FIXED_DRAWS_TOLERANCE, optimise);
    polish(problem, optimum, draws)
}

/// Moves each μ that is near an end of its range to the limit, if that loses no more than `tolerance`.
fn reach_limits(
    problem: &Problem,
    mut optimum: Optimum,
    tolerance: f64,
    mut optimise: impl FnMut(&[f64], &[usize]) -> Optimum,
) -> Optimum {
    for p in problem.free(|_| true).into_iter().filter(|&p| problem.axes[p].map == Map::Mu) {
        let (axis, is_log) = (&problem.axes[p], problem.axes[p].role == AxisRole::LogLocation);
        let written = |mu: f64| if is_log { mu.ln() } else { mu };
        let limit = match optimum.theta[p] {
            _ if optimum.held.contains(&p) => continue,
            mu if mu < written(ORDINARY_MU.0) && axis.lower == written(MU_RANGE.0) => MU_LIMITS.0,
            mu if mu > written(ORDINARY_MU.1) && axis.upper == written(MU_RANGE.1) => MU_LIMITS.1,
            _ => continue,
        };
        let (mut start, mut held) = (optimum.theta.clone(), optimum.held.clone());
        start[p] = written(limit);
        held.push(p);
        // At a limit the spread of μ has no effect.
        for spread in problem.free(|role| role == AxisRole::Spread) {
            if problem.axes[spread].owner == axis.owner {
                start[spread] = 0.0;
                held.push(spread);
            }
        }
        let there = optimise(&start, &held);
        let least = optimum.log_likelihood() - tolerance * problem.scales.weight;
        if there.stop == Stop::Converged && there.log_likelihood() >= least {
            optimum = there;
        }
    }
    optimum
}

/// Takes a last Newton step, which squares the remaining error, and finds the score products.
fn polish(problem: &Problem, optimum: Optimum, draws: &mut Draws) -> Optimum {
    let wanted = Wanted { scores: true, persons: true, ..Wanted::HESSIAN };
    if optimum.stop == Stop::Converged {
        let theta = problem.step(&optimum.theta, &optimum.held, &optimum.at).0;
        let at = problem.likelihood.evaluate(&theta, draws, wanted);
        if at.log_likelihood >= optimum.log_likelihood() - ROUNDING * optimum.log_likelihood().abs() {
            return Optimum { theta, at, ..optimum };
        }
    }
    Optimum { at: problem.likelihood.evaluate(&optimum.theta, draws, wanted), ..optimum }
}
