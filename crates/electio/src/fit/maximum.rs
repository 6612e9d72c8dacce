//! The way to the maximum: from the simplest model that a model contains, through several starts, to the end.

use electio_likelihood::{AdaptiveDraws, Draws, FixedDraws, Wanted};
use electio_numerics::trust_region::Stop;

use super::accuracy::{Sampler, default_target};
use super::axes::{MU_LIMITS, MU_RANGE, Map, Role};
use super::closed_form::{self, Reduced, other_shapes};
use super::mixed;
use super::problem::{Climb, Peak, Problem, no_draws};
use super::restarts::{Scatter, latent_class_peaks};
use super::result::{Simulation, Starts};
use super::scales::plain_terms;
use super::verdict::{Finding, judge};
use crate::spec::{DrawKind, DrawSpec, Keyword};

/// Starts agree if their log-likelihoods are this close: with exact derivatives, and on the first few draws.
const AGREEMENT: (f64, f64) = (0.01, 1.0);

/// The maximum of a likelihood.
#[derive(Clone, Debug)]
pub(crate) struct Maximum {
    pub peak: Peak,
    pub findings: Vec<Finding>,
    pub starts: Starts,
    pub simulation: Option<Simulation>,
    /// The root-mean-square error of the peak's log-likelihood.
    pub error: f64,
}

/// Finds the maximum. `starts` is the least number of starts, if the user chose one.
pub(crate) fn find(problem: &Problem, draws: &DrawSpec, starts: Option<usize>) -> Maximum {
    if !problem.likelihood.model.is_mixed() {
        return closed(problem, starts, draws.seed).0;
    }
    let reduced = Reduced::without_spread(problem);
    let is_latent = reduced.model.classes.len() > 1;
    let (base, others) = closed(&reduced.problem(problem), starts.filter(|_| is_latent), draws.seed);
    let mut sampler = Sampler::new(problem.likelihood.panel.persons(), AdaptiveDraws::FEWEST, draws.seed);
    let peaks = rough_peaks(problem, &base.peak, &others, &mut sampler.draws, starts, draws.seed);
    let mut count = count_agreement(&peaks, &peaks[0], AGREEMENT.1 * problem.scales.weight);
    let mut maximum = finish_mixed(problem, &peaks[0], &mut sampler, draws);

    // A mixed model contains its closed form, and so cannot lie below it. A climb from there settles whether any
    // spread gains, and new adaptive draws are exact while none does.
    let noise = if draws.kind == DrawKind::Adaptive { 2.0 * maximum.error.max(0.0) } else { 0.0 };
    if maximum.peak.height() < base.peak.height() + noise {
        let mut sampler = Sampler::new(problem.likelihood.panel.persons(), AdaptiveDraws::FEWEST, draws.seed);
        let contained = mixed::start_from(problem, &base.peak.theta, false);
        let peak =
            problem.climb(&contained, &mut sampler.draws, Climb { held: &base.peak.held, ..Climb::NOISY });
        let second = finish_mixed(problem, &peak, &mut sampler, draws);
        if second.peak.height() > maximum.peak.height() - noise {
            let is_same = second.peak.height() - maximum.peak.height() < AGREEMENT.1 * problem.scales.weight;
            count = if is_same { count } else { Starts { tried: count.tried + 1, agreed: 1 } };
            maximum = second;
        }
    }
    // Choices that are predicted perfectly stay so under mixing, where loose tolerances could hide it.
    if !is_latent && !maximum.findings.iter().any(Finding::is_failure) {
        maximum.findings.extend(base.findings.into_iter().filter(Finding::is_perfect_prediction));
    }
    Maximum { starts: count, ..maximum }
}

/// The maximum of a closed-form model, and the next best peaks that differ from it.
fn closed(problem: &Problem, starts: Option<usize>, seed: u64) -> (Maximum, Vec<Peak>) {
    let is_latent = problem.likelihood.model.classes.len() > 1;
    let mut peaks =
        if is_latent { latent_class_peaks(problem, starts, seed) } else { closed_form::peaks(problem) };
    add_random_starts(problem, &mut peaks, starts, seed, |start| {
        closed_form::climb(problem, start, Climb::EXACT)
    });
    let tolerance = AGREEMENT.0 * problem.scales.weight;
    let mut distinct: Vec<&Peak> = peaks.iter().collect();
    distinct.dedup_by(|next, kept| kept.height() - next.height() < tolerance);

    let finish = |peak: &Peak| {
        let starts = count_agreement(&peaks, peak, tolerance);
        let mut draws = no_draws();
        let peak = reach_limits(problem, peak.clone(), 1e-4, |start, held| {
            closed_form::climb(problem, start, Climb { held, ..Climb::EXACT })
        });
        let peak = polish(problem, peak, &mut draws);
        Maximum { findings: judge(problem, &peak, &mut draws), peak, starts, simulation: None, error: 0.0 }
    };
    let mut best = finish(distinct[0]);
    // A latent class can always run off to fit a few people perfectly. The estimate is the best proper maximum.
    if is_latent && best.findings.iter().any(Finding::is_failure) {
        let mut proper = distinct.iter().skip(1).take(20).map(|peak| finish(peak));
        if let Some(mut proper) = proper.find(|maximum| !maximum.findings.iter().any(Finding::is_failure)) {
            proper.findings.push(Finding::degenerate_higher(best.peak.height()));
            best = proper;
        }
    }
    let others = distinct.iter().filter(|peak| peak.height() < best.peak.height() - tolerance);
    let others = others.take(if is_latent { 2 } else { 0 }).map(|&peak| peak.clone()).collect();
    (best, others)
}

/// The peaks of a mixed model on few draws, the best first.
fn rough_peaks(
    problem: &Problem,
    base: &Peak,
    others: &[Peak],
    draws: &mut Draws,
    starts: Option<usize>,
    seed: u64,
) -> Vec<Peak> {
    let mut climb = |start: &[f64]| problem.climb(start, draws, Climb::ROUGH);
    let given = mixed::given_start(problem);
    // The user's own start replaces the usual one, unless there are classes and so several.
    let closed = std::iter::once(base)
        .chain(others)
        .filter(|_| given.is_none() || problem.likelihood.model.classes.len() > 1);
    let derived: Vec<_> = closed.map(|peak| mixed::start_from(problem, &peak.theta, true)).collect();
    let mut peaks: Vec<Peak> = given.iter().chain(&derived).map(|start| climb(start)).collect();
    peaks.extend(mixed::revived(problem, &peaks[0].theta).map(|start| climb(&start)));
    if others.is_empty() {
        let shapes = other_shapes(problem, &peaks[0].theta, &[0.1, 10.0]);
        peaks.extend(shapes.iter().map(|start| climb(start)));
    }
    // Products of random coefficients, as in willingness-to-pay space, are known for local optima.
    let has_products = plain_terms(problem.likelihood.model).any(|(_, factors)| factors.len() > 1);
    add_random_starts(problem, &mut peaks, starts.or(has_products.then_some(3)), seed, climb);
    peaks
}

/// Adds peaks from around the first until there are `starts`, and puts the best first.
fn add_random_starts(
    problem: &Problem,
    peaks: &mut Vec<Peak>,
    starts: Option<usize>,
    seed: u64,
    mut climb: impl FnMut(&[f64]) -> Peak,
) {
    let (mut scatter, centre) = (Scatter::new(seed), peaks[0].theta.clone());
    while peaks.len() < starts.unwrap_or(0) && !problem.progress.is_cancelled() {
        let mut start = centre.clone();
        scatter.redraw(problem, &centre, &problem.free(|_| true), &mut start);
        peaks.push(climb(&start));
    }
    peaks.sort_by(|a, b| b.height().total_cmp(&a.height()));
}

fn count_agreement(peaks: &[Peak], best: &Peak, tolerance: f64) -> Starts {
    let agreed = peaks.iter().filter(|peak| (peak.height() - best.height()).abs() <= tolerance).count();
    Starts { tried: peaks.len(), agreed }
}

/// Takes a rough peak of a mixed model to the maximum on the draws that the user asked for.
pub(crate) fn finish_mixed(
    problem: &Problem,
    rough: &Peak,
    sampler: &mut Sampler,
    spec: &DrawSpec,
) -> Maximum {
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
    let mut findings = judge(problem, &peak, &mut draws);
    if spec.kind == DrawKind::Adaptive && error > target && !findings.iter().any(Finding::is_failure) {
        findings.push(Finding::target_missed(error, target));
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
    Maximum { peak, findings, starts: Starts { tried: 1, agreed: 1 }, simulation: Some(simulation), error }
}

/// The draws that a file asks for, unless they are adaptive.
pub(crate) fn fixed_draws(spec: &DrawSpec) -> Option<FixedDraws> {
    use electio_numerics::sequence::Sequence;
    const DEFAULT_COUNT: usize = 1024;
    let sequence = match spec.kind {
        DrawKind::Adaptive => return None,
        DrawKind::Mlhs => Sequence::Mlhs,
        DrawKind::Halton => Sequence::Halton,
        DrawKind::Sobol => Sequence::Sobol,
        DrawKind::Random => Sequence::Random,
    };
    Some(FixedDraws { sequence, count: spec.count.unwrap_or(DEFAULT_COUNT), seed: spec.seed })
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
    for p in problem.free(|role| role == Role::Mu) {
        let axis = &problem.axes[p];
        let limit = match peak.theta[p] {
            _ if axis.map != (Map::Mu { spread: None }) || peak.held.contains(&p) => continue,
            mu if mu < 0.02 && axis.lower == MU_RANGE.0 => MU_LIMITS.0,
            mu if mu > 100.0 && axis.upper == MU_RANGE.1 => MU_LIMITS.1,
            _ => continue,
        };
        let (mut start, mut held) = (peak.theta.clone(), peak.held.clone());
        start[p] = limit;
        held.push(p);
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
pub(crate) fn polish(problem: &Problem, peak: Peak, draws: &mut Draws) -> Peak {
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
