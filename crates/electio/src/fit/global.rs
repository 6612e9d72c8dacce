//! The way to the highest maximum: from the simplest model that a model contains, through several starts, to the end.

use electio_likelihood::{Draws, Rule};
use electio_numerics::sequence::derive_seed;

use super::closed_form::{self, Reduced, other_shapes};
use super::finding::Finding;
use super::maximum::Maximum;
use super::problem::{Climb, Peak, Problem};
use super::restarts::{Scatter, latent_class_peaks, split_starts};
use super::result::Starts;
use super::scales::plain_terms;
use super::signs::{self, Effect};
use super::{finish, mixed};
use crate::prediction::accuracy::{Sampler, default_target};
use crate::spec::{DrawKind, DrawSpec};

/// Starts agree if their log-likelihoods are this close: with exact derivatives, and on the first few draws.
const AGREEMENT: (f64, f64) = (0.01, 1.0);
/// The most peaks of a latent class model that are examined for a proper maximum.
const MOST_EXAMINED: usize = 20;
/// The most further peaks of a mixed model that are finished for the same purpose, which is costly.
const MOST_FINISHED: usize = 3;
/// Rough peaks this close in height are taken for one.
const SAME_ROUGH_PEAK: f64 = 0.3;
/// The default starts of a mixed model with products of coefficients, and of one with latent classes.
const PRODUCT_STARTS: usize = 3;
const MIXED_CLASS_STARTS: usize = 24;
/// How many times the usual simulation error will do for a fit that only tells the sign of an effect.
const COARSE: f64 = 3.0;

/// Finds the maximum. `starts` is the least number of starts, if the user chose one.
pub(crate) fn find(problem: &Problem, draws: &DrawSpec, starts: Option<usize>) -> Maximum {
    if !problem.likelihood.model.is_mixed() {
        return closed(problem, starts, draws.seed).0;
    }
    let is_latent = problem.likelihood.model.classes.len() > 1;
    let closed_form = Reduced::without_spread(problem);
    let (base, others) = closed(&closed_form.problem(problem), starts.filter(|_| is_latent), draws.seed);
    let mut sampler = finish::new_sampler(problem, draws);
    let mut peaks = rough_peaks(problem, &base, &others, &mut sampler.draws, starts, draws.seed);
    let starts = count_agreement(&peaks, &peaks[0], AGREEMENT.1 * problem.scales.weight);
    peaks.dedup_by(|next, kept| kept.height() - next.height() < SAME_ROUGH_PEAK * problem.scales.weight);
    let mut rough = peaks.remove(0);

    let (effects, with_values) = effects(problem, &base, draws);
    for effect in effects.iter().filter(|effect| effect.has_other_sign()) {
        if let Some(without) = without_effect(problem, effect, &base, &rough, draws) {
            (rough, sampler) = without;
        }
    }
    let mut maximum = Maximum { starts, ..finish::mixed(problem, &rough, &mut sampler, draws) };
    for peak in peaks.iter().filter(|_| rough.held.is_empty()).take(MOST_FINISHED) {
        if !maximum.is_converged() && peak.height() > maximum.log_likelihood - allowance(problem, &maximum) {
            let second = finish::mixed(problem, peak, &mut finish::new_sampler(problem, draws), draws);
            maximum = better(problem, maximum, second, 0.0);
        }
    }
    if let Some((reduced, contained)) = with_values.filter(|_| !effects.iter().any(Effect::has_other_sign)) {
        maximum = not_below(problem, maximum, &reduced, &contained, &rough, draws);
    }
    maximum = not_below(problem, maximum, &closed_form, &base, &rough, draws);

    // Choices that are predicted perfectly stay so under mixing, where loose tolerances could hide it.
    if !is_latent && maximum.is_converged() {
        maximum.findings.extend(base.findings.into_iter().filter(Finding::is_perfect_prediction));
    }
    signs::add_findings(problem, &effects, &rough.held, &mut maximum.findings);
    maximum
}

/// The rough peak with a signed coefficient switched off, unless `rough` is clearly higher.
fn without_effect(
    problem: &Problem,
    effect: &Effect,
    base: &Maximum,
    rough: &Peak,
    draws: &DrawSpec,
) -> Option<(Peak, Sampler)> {
    let mut start = mixed::start_from(problem, &base.theta);
    rough.held.iter().for_each(|&p| start[p] = rough.theta[p]);
    let held = [rough.held.clone(), effect.signed.switch_off(problem, &mut start)?].concat();
    let mut sampler = finish::new_sampler(problem, draws);
    let without = problem.climb(&start, &mut sampler.draws, Climb { held: &held, ..Climb::ROUGH });
    (without.height() > rough.height() - signs::CLEAR_GAIN * problem.scales.weight)
        .then_some((without, sampler))
}

/// No result may lie below a model that it contains. If one might, a climb from that model's maximum settles whether
/// the rest gains anything. What `rough` holds stays held.
fn not_below(
    problem: &Problem,
    maximum: Maximum,
    reduced: &Reduced,
    contained: &Maximum,
    rough: &Peak,
    draws: &DrawSpec,
) -> Maximum {
    let error = maximum.error.max(0.0).hypot(contained.error);
    let noise = if draws.kind == DrawKind::Adaptive { 2.0 * error } else { 0.0 };
    if maximum.log_likelihood >= contained.log_likelihood + noise + allowance(problem, &maximum) {
        return maximum;
    }
    let mut start = reduced.embed(problem, &contained.theta);
    rough.held.iter().for_each(|&p| start[p] = rough.theta[p]);
    let mut sampler = finish::new_sampler(problem, draws);
    let peak = problem.climb(&start, &mut sampler.draws, Climb { held: &rough.held, ..Climb::NOISY });
    better(problem, maximum, finish::mixed(problem, &peak, &mut sampler, draws), noise)
}

/// How far below a result that is no maximum a proper one may lie, and still be the estimate.
///
/// A latent class can always run off to fit a few people perfectly, however much that gains. The tail of a distribution
/// can do the same, and is passed over unless it gains more than chance explains.
fn allowance(problem: &Problem, result: &Maximum) -> f64 {
    match problem.likelihood.model.classes.len() {
        _ if result.is_converged() => 0.0,
        1 => signs::CLEAR_GAIN * problem.scales.weight,
        _ => f64::INFINITY,
    }
}

/// The estimate among two results. Within `noise` the second counts as the simpler, and is preferred.
fn better(problem: &Problem, first: Maximum, mut second: Maximum, noise: f64) -> Maximum {
    let gain = second.log_likelihood - first.log_likelihood;
    let needed = match (first.is_converged(), second.is_converged()) {
        (true, false) => noise.max(allowance(problem, &second)),
        (false, true) => -noise.max(allowance(problem, &first)),
        _ => -noise,
    };
    if gain <= needed {
        return first;
    }
    let is_same = gain.abs() < AGREEMENT.1 * problem.scales.weight;
    if gain < 0.0 && !is_same {
        second.findings.push(Finding::degenerate_higher(first.log_likelihood));
    }
    let starts = if is_same { first.starts } else { Starts { tried: first.starts.tried + 1, agreed: 1 } };
    Maximum { starts, ..second }
}

/// The effect of each signed coefficient whose sign is in doubt, and the model and maximum that show them.
fn effects<'a>(
    problem: &Problem<'a>,
    base: &Maximum,
    draws: &DrawSpec,
) -> (Vec<Effect<'a>>, Option<(Reduced, Maximum)>) {
    let unconfirmed = signs::unconfirmed(problem, base);
    if unconfirmed.is_empty() {
        return (Vec::new(), None);
    }
    let locations: Vec<usize> = unconfirmed.iter().map(|signed| signed.coefficient.location).collect();
    let reduced = Reduced::with_free_values(problem, &locations);
    let plain = reduced.problem(problem);
    let closed_form = Reduced::without_spread(&plain);
    let closed_form = closed_form.problem(problem);
    // Latent classes must keep their places.
    let mut maximum = if plain.likelihood.model.classes.len() > 1 {
        finish::closed(&closed_form, &closed_form::climb(&closed_form, &base.theta, Climb::EXACT))
    } else {
        closed(&closed_form, None, draws.seed).0
    };
    if plain.likelihood.model.is_mixed() {
        let target_error = Some(COARSE * default_target(problem.likelihood.panel));
        let draws = DrawSpec { seed: draws.seed, target_error, ..DrawSpec::default() };
        let mut sampler = finish::new_sampler(problem, &draws);
        let rough = plain.climb(&mixed::start_from(&plain, &maximum.theta), &mut sampler.draws, Climb::ROUGH);
        maximum = finish::mixed(&plain, &rough, &mut sampler, &draws);
    }
    (unconfirmed.into_iter().map(|signed| signed.effect(&maximum)).collect(), Some((reduced, maximum)))
}

/// The maximum of a closed-form model, and the next best peaks that differ from it.
fn closed(problem: &Problem, starts: Option<usize>, seed: u64) -> (Maximum, Vec<Peak>) {
    let model = problem.likelihood.model;
    if model.classes.len() > 1 {
        return latent_classes(problem, starts, seed);
    }
    let mut peaks = closed_form::peaks(problem);
    // The user's start adds to the default ones, which pass through the models that this one contains.
    let is_concave = model.classes[0].rule == Rule::Utility
        && model.nests.is_none()
        && model.terms.iter().all(|factors| factors.len() < 2);
    if !is_concave && problem.parameters.iter().any(|parameter| parameter.start.is_some()) {
        peaks.extend(closed_form::peaks(&Reduced::without_starts(problem).problem(problem)));
    }
    add_random_starts(problem, &mut peaks, starts, seed, |start| {
        closed_form::climb(problem, start, Climb::EXACT)
    });
    (finish_closed(problem, &peaks, &peaks[0]), Vec::new())
}

fn finish_closed(problem: &Problem, peaks: &[Peak], peak: &Peak) -> Maximum {
    let starts = count_agreement(peaks, peak, AGREEMENT.0 * problem.scales.weight);
    Maximum { starts, ..finish::closed(problem, peak) }
}

/// A latent class can always run off to fit a few people perfectly. So the estimate is the best proper maximum, unless
/// that lies below the model with one class fewer.
fn latent_classes(problem: &Problem, starts: Option<usize>, seed: u64) -> (Maximum, Vec<Peak>) {
    let tolerance = AGREEMENT.0 * problem.scales.weight;
    let distinct = |peaks: &[Peak]| {
        let mut distinct = peaks.to_vec();
        distinct.dedup_by(|next, kept| kept.height() - next.height() < tolerance);
        distinct
    };
    let mut peaks = latent_class_peaks(problem, starts, seed);
    let mut best = finish_closed(problem, &peaks, &peaks[0]);
    if !best.is_converged() {
        // Most starts have gone to the class that runs off, and the proper maxima need a turn of their own.
        peaks.extend(latent_class_peaks(problem, starts, derive_seed(seed, 1)));
        peaks.sort_by(|a, b| b.height().total_cmp(&a.height()));
        let examined = distinct(&peaks).into_iter().take(MOST_EXAMINED);
        let fewer = || closed(&Reduced::without_last_class(problem).problem(problem), starts, seed).0;
        let proper = examined.map(|peak| finish_closed(problem, &peaks, &peak)).find(Maximum::is_converged);
        if let Some(mut proper) = proper.filter(|own| own.log_likelihood > fewer().log_likelihood - tolerance)
        {
            if proper.log_likelihood < peaks[0].height() - tolerance {
                proper.findings.push(Finding::degenerate_higher(peaks[0].height()));
            }
            best = proper;
        }
    }
    let others = distinct(&peaks).into_iter().filter(|peak| peak.height() < best.log_likelihood - tolerance);
    let others = others.take(2).collect();
    (best, others)
}

/// The peaks of a mixed model on few draws, the best first.
fn rough_peaks(
    problem: &Problem,
    base: &Maximum,
    others: &[Peak],
    draws: &mut Draws,
    starts: Option<usize>,
    seed: u64,
) -> Vec<Peak> {
    let mut climb = |start: &[f64]| problem.climb(start, draws, Climb::ROUGH);
    let closed = std::iter::once(&base.theta).chain(others.iter().map(|peak| &peak.theta));
    let mut derived: Vec<_> = closed.map(|theta| mixed::start_from(problem, theta)).collect();
    if let Some(given) = mixed::given_start(problem) {
        derived[0] = mixed::start_from(&Reduced::without_starts(problem).problem(problem), &base.theta);
        derived.insert(0, given);
    }
    derived.extend(split_starts(problem, seed));
    let mut peaks: Vec<Peak> = derived.iter().map(|start| climb(start)).collect();
    peaks.extend(mixed::revived(problem, &peaks[0].theta).map(|start| climb(&start)));
    // Products of random coefficients, as in willingness-to-pay space, are known for local optima.
    let has_products = plain_terms(problem.likelihood.model).any(|(_, factors)| factors.len() > 1);
    let is_latent = problem.likelihood.model.classes.len() > 1;
    let usual = if is_latent { Some(MIXED_CLASS_STARTS) } else { has_products.then_some(PRODUCT_STARTS) };
    add_random_starts(problem, &mut peaks, starts.or(usual), seed, &mut climb);
    peaks.extend(other_shapes(problem, &peaks[0].theta, &[0.1, 10.0]).iter().map(|start| climb(start)));
    peaks.sort_by(|a, b| b.height().total_cmp(&a.height()));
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
