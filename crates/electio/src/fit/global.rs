//! The way to the highest maximum: from the simplest model that a model contains, through several starts, to the end.

use std::cell::LazyCell;

use electio_likelihood::{Draws, Rule};
use electio_numerics::sequence::derive_seed;

use super::finding::{Finding, FindingKind::PerfectPrediction};
use super::local::Thoroughness::Full;
use super::maximum::Maximum;
use super::orientation::oriented;
use super::problem::Problem;
use super::problem::axes::AxisRole;
use super::problem::optimiser::{Control, Optimum, Rough};
use super::problem::reduced::Reduced;
use super::problem::scales::plain_terms;
use super::result::Starts;
use super::signs::{self, Effect};
use super::start::closed_form::{self, EXTREME_MUS, other_shapes};
use super::start::restarts::{SAME_OPTIMUM, Scatter, latent_class_optima, split_starts};
use super::start::{given_start, revived, start_from};
use crate::prediction::accuracy::default_target;
use crate::prediction::no_draws;
use crate::spec::{DrawKind, DrawSpec};

/// On the first few draws, starts agree if their log-likelihoods are this close.
const ROUGH_AGREEMENT: f64 = 1.0;
/// A difference within this many simulation errors may be chance.
const NOISE_ERRORS: f64 = 2.0;
/// The runners-up of a closed form with latent classes that also start its mixed model.
const RUNNERS_UP: usize = 2;
/// The most optima of a latent class model that are examined for a proper maximum.
const MOST_EXAMINED: usize = 20;
/// The most further optima of a mixed model that are finished for the same purpose, which is costly.
const MOST_FINISHED: usize = 3;
/// Rough optima this close in log-likelihood are taken for one.
const SAME_ROUGH_OPTIMUM: f64 = 0.3;
/// The default starts of a mixed model with products of coefficients, and of one with latent classes.
const PRODUCT_STARTS: usize = 3;
const MIXED_CLASS_STARTS: usize = 24;
/// So many starts confirm a maximum of latent classes: another that is as easy to find is then missed one time in e⁴ = 55.
const CONFIRMING: usize = 4;
/// Until they do, the default starts are run up to so many times.
const MOST_BATCHES: u64 = 5;
/// A cross-nested model has local maxima mostly on few data, where starts are cheap. So it gets as many as make up this many
/// available alternatives in all, within limits.
const CROSS_NESTED_WORK: usize = 40_000;
const CROSS_NESTED_STARTS: (usize, usize) = (2, 30);
/// How many times the usual simulation error will do for a fit that only tells the sign of an effect.
const COARSE: f64 = 3.0;

/// Finds the maximum. `starts` is the least number of starts, if the user chose one.
pub(crate) fn maximise(problem: &Problem, starts: Option<usize>) -> Maximum {
    let mut maximum = match problem.classes() {
        _ if problem.is_mixed() => mixed(problem, starts),
        1 => closed(problem, starts).0,
        _ => latent_classes(problem, starts, starts.is_none()).0,
    };
    let Starts { tried, agreed } = maximum.starts;
    if problem.classes() > 1 && maximum.is_converged() && agreed < CONFIRMING {
        maximum.findings.push(Finding::unconfirmed(agreed, tried));
    }
    maximum
}

fn mixed(problem: &Problem, starts: Option<usize>) -> Maximum {
    let is_latent = problem.classes() > 1;
    let closed_form = Reduced::without_spread(problem);
    let (base, mut others) = closed(&closed_form.problem(problem), starts.filter(|_| is_latent));
    let shifted = Reduced::with_uncut_shifts(problem).map(|reduced| {
        let own = reduced.problem(problem);
        others.push(own.optimise_closed(&base.theta, Control::EXACT));
        let maximum = complete(&own, &others[others.len() - 1]);
        (reduced, maximum)
    });
    let mut sampler = problem.sampler(Control::ROUGH.draws);
    let optima = rough_optima(problem, &base, &others, &mut sampler.draws, starts);
    let starts = count_agreement(&optima, &optima[0], ROUGH_AGREEMENT * problem.scales.weight);
    let mut optima = distinct(&optima, SAME_ROUGH_OPTIMUM * problem.scales.weight);
    let mut rough = Rough { optimum: optima.remove(0), sampler };

    let (effects, with_values) = effects(problem, &base);
    for effect in effects.iter().filter(|effect| effect.has_other_sign()) {
        rough = without_effect(problem, effect, &base, &rough.optimum).unwrap_or(rough);
    }
    let best = rough.optimum.clone();
    let mut maximum = Maximum { starts, ..Full.complete(problem, rough) };
    for optimum in optima.iter().filter(|_| best.held.is_empty()).take(MOST_FINISHED) {
        if !maximum.is_converged()
            && optimum.log_likelihood() > maximum.log_likelihood - allowance(problem, &maximum)
        {
            maximum = better(problem, maximum, complete(problem, optimum), 0.0);
        }
    }
    if let Some(rough) = at_logit(problem, &best) {
        maximum = better(problem, maximum, Full.complete(problem, rough), 0.0);
    }
    let with_values = with_values.filter(|_| !effects.iter().any(Effect::has_other_sign));
    for (reduced, contained) in with_values.into_iter().chain(shifted) {
        maximum = not_below(problem, maximum, &reduced, &contained, &best);
    }
    maximum = not_below(problem, maximum, &closed_form, &base, &best);
    if let Some(turned) = oriented(problem.description, &maximum.theta).filter(|_| maximum.is_converged()) {
        let rough = problem.approach(&turned, Control::ROUGH.holding(&best.held));
        maximum = Maximum { starts: maximum.starts, ..Full.complete(problem, rough) };
    }

    // Choices that are predicted perfectly stay so under mixing, where loose tolerances could hide it. But a
    // function of draws may be identified by their spread alone.
    let is_inner = |name: &String| {
        problem
            .description
            .find_parameter(name)
            .is_some_and(|own| problem.description.coefficient_of(own).is_inner())
    };
    let is_lasting =
        |finding: &Finding| finding.kind == PerfectPrediction && !finding.parameters.iter().any(is_inner);
    if !is_latent && maximum.is_converged() {
        maximum.findings.extend(base.findings.into_iter().filter(is_lasting));
    }
    signs::add_findings(problem, &effects, &best.held, &mut maximum.findings);
    maximum
}

/// Takes one of several optima to its maximum, on new draws.
fn complete(problem: &Problem, optimum: &Optimum) -> Maximum {
    Full.complete(problem, Rough { optimum: optimum.clone(), sampler: problem.sampler(Control::ROUGH.draws) })
}

/// The rough optimum with γ held at its lower bound, unless `best` is clearly higher. With heavy tails the likelihood
/// can rise so close to that bound that no free start finds it.
fn at_logit(problem: &Problem, best: &Optimum) -> Option<Rough> {
    let [gamma] = problem.free(|role| role == AxisRole::Gamma)[..] else { return None };
    let mut start = best.theta.clone();
    start[gamma] = problem.axes[gamma].clamp(0.0);
    let held = [&best.held[..], &[gamma]].concat();
    held_rival(problem, &start, &held, best, ROUGH_AGREEMENT)
}

/// The rough optimum with a signed coefficient switched off, unless `best` is clearly higher.
fn without_effect(problem: &Problem, effect: &Effect, base: &Maximum, best: &Optimum) -> Option<Rough> {
    let mut start = start_from(problem, &base.theta);
    best.held.iter().for_each(|&p| start[p] = best.theta[p]);
    let held = [best.held.clone(), effect.signed.switch_off(problem, &mut start)?].concat();
    held_rival(problem, &start, &held, best, signs::CLEAR_GAIN)
}

/// The rough optimum from `start` with the parameters `held`, if it lies less than `loss` below `best`.
fn held_rival(problem: &Problem, start: &[f64], held: &[usize], best: &Optimum, loss: f64) -> Option<Rough> {
    let least = best.log_likelihood() - loss * problem.scales.weight;
    Some(problem.approach(start, Control::ROUGH.holding(held)))
        .filter(|rough| rough.optimum.log_likelihood() > least)
}

/// No result may lie below a model that it contains. If one might, a run from that model's maximum settles whether
/// the rest gains anything. What `best` holds stays held.
fn not_below(
    problem: &Problem,
    maximum: Maximum,
    reduced: &Reduced,
    inner: &Maximum,
    best: &Optimum,
) -> Maximum {
    let error = maximum.error.max(0.0).hypot(inner.error);
    let noise = if problem.draws.kind == DrawKind::Adaptive { NOISE_ERRORS * error } else { 0.0 };
    if maximum.log_likelihood >= inner.log_likelihood + noise + allowance(problem, &maximum) {
        return maximum;
    }
    let mut start = reduced.embed(problem, &inner.theta);
    best.held.iter().for_each(|&p| start[p] = best.theta[p]);
    let rough = problem.approach(&start, Control::NOISY.holding(&best.held));
    let mut maximum = better(problem, maximum, Full.complete(problem, rough), noise);
    // Without spreads the start's log-likelihood is exact, and no maximum can lie below it.
    let coefficients = problem.likelihood.model.classes.iter().flat_map(|class| &class.coefficients);
    if maximum.is_converged()
        && coefficients.flat_map(|own| &own.spread).all(|own| start[own.parameter] == 0.0)
    {
        let least = problem.log_likelihood(&start, &mut no_draws());
        if maximum.log_likelihood < least - noise - SAME_ROUGH_OPTIMUM * problem.scales.weight {
            maximum.findings.insert(0, Finding::below_closed_form(least));
        }
    }
    maximum
}

/// How far below a result that is no maximum a proper one may lie, and still be the estimate.
///
/// A latent class can always run off to fit a few people perfectly, however much that gains. The tail of a distribution
/// can do the same, and is passed over unless it gains more than chance explains.
fn allowance(problem: &Problem, result: &Maximum) -> f64 {
    match problem.classes() {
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
    let is_same = gain.abs() < ROUGH_AGREEMENT * problem.scales.weight;
    if gain < 0.0 && !is_same {
        second.findings.push(Finding::degenerate_higher(first.log_likelihood));
    }
    let starts = if is_same { first.starts } else { Starts { tried: first.starts.tried + 1, agreed: 1 } };
    Maximum { starts, ..second }
}

/// The effect of each signed coefficient whose sign is in doubt, and the model and maximum that show them.
fn effects<'a>(problem: &Problem<'a>, base: &Maximum) -> (Vec<Effect<'a>>, Option<(Reduced, Maximum)>) {
    let unconfirmed = signs::unconfirmed(problem, base);
    if unconfirmed.is_empty() {
        return (Vec::new(), None);
    }
    let locations: Vec<usize> = unconfirmed.iter().map(|signed| signed.coefficient.location).collect();
    let reduced = Reduced::with_free_values(problem, &locations);
    let mut plain = reduced.problem(problem);
    let closed_form = Reduced::without_spread(&plain);
    let closed_form = closed_form.problem(problem);
    // Latent classes must keep their places.
    let mut maximum = if plain.classes() > 1 {
        Full.maximise(&closed_form, &base.theta)
    } else {
        closed(&closed_form, None).0
    };
    if plain.is_mixed() {
        let target_error = Some(COARSE * default_target(problem.likelihood.panel));
        plain.draws = DrawSpec { seed: problem.draws.seed, target_error, ..DrawSpec::default() };
        maximum = Full.maximise(&plain, &start_from(&plain, &maximum.theta));
    }
    (unconfirmed.into_iter().map(|signed| signed.effect(&maximum)).collect(), Some((reduced, maximum)))
}

/// The maximum of a closed-form model, and the next best optima that differ from it.
fn closed(problem: &Problem, starts: Option<usize>) -> (Maximum, Vec<Optimum>) {
    let model = problem.likelihood.model;
    if model.classes.len() > 1 {
        return latent_classes(problem, starts, false);
    }
    let mut optima = closed_form::optima(problem);
    // The user's start adds to the default ones, which pass through the models that this one contains.
    let is_concave = model.classes[0].rule == Rule::Utility
        && model.nests.is_none()
        && model.derived.is_empty()
        && model.terms.iter().all(|factors| factors.len() < 2);
    if !is_concave && problem.parameters.iter().any(|parameter| parameter.start.is_some()) {
        optima.extend(closed_form::optima(&Reduced::without_starts(problem).problem(problem)));
    }
    let cells = problem.likelihood.panel.cell_count();
    let crossed = (CROSS_NESTED_WORK / cells).clamp(CROSS_NESTED_STARTS.0, CROSS_NESTED_STARTS.1);
    let starts = starts.or(problem.description.is_cross_nested().then_some(crossed));
    add_random_starts(problem, &mut optima, starts, problem.draws.seed, |start| {
        problem.optimise_closed(start, Control::EXACT)
    });
    (finish_closed(problem, &optima, &optima[0]), Vec::new())
}

fn finish_closed(problem: &Problem, optima: &[Optimum], optimum: &Optimum) -> Maximum {
    let starts = count_agreement(optima, optimum, SAME_OPTIMUM * problem.scales.weight);
    Maximum { starts, ..complete(problem, optimum) }
}

/// The same for latent classes. With `insists`, more starts follow while too few agree on the maximum.
///
/// A latent class can always run off to fit a few people perfectly. So the estimate is the best proper maximum, unless
/// that lies below the model with one class fewer.
fn latent_classes(problem: &Problem, starts: Option<usize>, insists: bool) -> (Maximum, Vec<Optimum>) {
    let (tolerance, seed) = (SAME_OPTIMUM * problem.scales.weight, problem.draws.seed);
    let fewer = LazyCell::new(|| closed(&Reduced::without_last_class(problem).problem(problem), starts).0);
    let mut optima = latent_class_optima(problem, starts, seed);
    let mut best = finish_closed(problem, &optima, &optima[0]);
    for batch in 1..MOST_BATCHES {
        // If most starts have gone to a class that runs off, the proper maxima need a turn of their own.
        let goes_on =
            if best.is_converged() { insists && best.starts.agreed < CONFIRMING } else { batch == 1 };
        if !goes_on || problem.progress.is_cancelled() {
            break;
        }
        optima.extend(latent_class_optima(problem, starts, derive_seed(seed, batch)));
        Optimum::rank(&mut optima);
        let examined = distinct(&optima, tolerance).into_iter().take(MOST_EXAMINED);
        let proper =
            examined.map(|optimum| finish_closed(problem, &optima, &optimum)).find(Maximum::is_converged);
        let is_highest = |own: &Maximum| own.log_likelihood >= optima[0].log_likelihood() - tolerance;
        match proper.filter(|own| {
            (best.is_converged() && is_highest(own)) || own.log_likelihood > fewer.log_likelihood - tolerance
        }) {
            Some(mut proper) => {
                proper.findings.extend(
                    (!is_highest(&proper)).then(|| Finding::degenerate_higher(optima[0].log_likelihood())),
                );
                best = proper;
            }
            None => best.starts.tried = optima.len(),
        }
    }
    let is_lower = |optimum: &Optimum| optimum.log_likelihood() < best.log_likelihood - tolerance;
    let others = distinct(&optima, tolerance).into_iter().filter(is_lower).take(RUNNERS_UP).collect();
    (best, others)
}

/// The optima of a mixed model on few draws, the best first.
fn rough_optima(
    problem: &Problem,
    base: &Maximum,
    others: &[Optimum],
    draws: &mut Draws,
    starts: Option<usize>,
) -> Vec<Optimum> {
    let mut optimise = |start: &[f64]| problem.optimise(start, draws, Control::ROUGH);
    let closed = std::iter::once(&base.theta).chain(others.iter().map(|optimum| &optimum.theta));
    let mut derived: Vec<_> = closed.map(|theta| start_from(problem, theta)).collect();
    if let Some(given) = given_start(problem) {
        derived[0] = start_from(&Reduced::without_starts(problem).problem(problem), &base.theta);
        derived.insert(0, given);
    }
    derived.extend(split_starts(problem));
    let mut optima: Vec<Optimum> = derived.iter().map(|start| optimise(start)).collect();
    optima.extend(revived(problem, &optima[0].theta).map(|start| optimise(&start)));
    // Functions and products of random coefficients, as in willingness-to-pay space, are known for local optima.
    // Loadings are not, once they start where the answers put them.
    let loadings = problem.description.loadings();
    let has_products = problem.description.has_functions()
        || plain_terms(problem.likelihood.model, problem.likelihood.panel)
            .any(|(_, factors)| factors.iter().filter(|k| !loadings.contains(k)).count() > 1);
    let is_latent = problem.classes() > 1;
    let usual = if is_latent { Some(MIXED_CLASS_STARTS) } else { has_products.then_some(PRODUCT_STARTS) };
    add_random_starts(problem, &mut optima, starts.or(usual), problem.draws.seed, &mut optimise);
    for batch in (1..MOST_BATCHES).filter(|_| is_latent && starts.is_none()) {
        if count_agreement(&optima, &optima[0], ROUGH_AGREEMENT * problem.scales.weight).agreed < CONFIRMING {
            let more = Some(optima.len() + MIXED_CLASS_STARTS);
            add_random_starts(
                problem,
                &mut optima,
                more,
                derive_seed(problem.draws.seed, batch),
                &mut optimise,
            );
        }
    }
    optima.extend(other_shapes(problem, &optima[0].theta, &EXTREME_MUS).iter().map(|start| optimise(start)));
    Optimum::rank(&mut optima);
    optima
}

/// Adds optima from around the first until there are `starts`, and puts the best first.
fn add_random_starts(
    problem: &Problem,
    optima: &mut Vec<Optimum>,
    starts: Option<usize>,
    seed: u64,
    mut optimise: impl FnMut(&[f64]) -> Optimum,
) {
    let (mut scatter, centre) = (Scatter::new(seed), optima[0].theta.clone());
    while optima.len() < starts.unwrap_or(0) && !problem.progress.is_cancelled() {
        let mut start = centre.clone();
        scatter.redraw(problem, &centre, &problem.free(|_| true), &mut start);
        optima.push(optimise(&start));
    }
    Optimum::rank(optima);
}

/// One of each run of ranked optima that are within `tolerance`.
fn distinct(optima: &[Optimum], tolerance: f64) -> Vec<Optimum> {
    let mut distinct = optima.to_vec();
    distinct.dedup_by(|next, kept| kept.log_likelihood() - next.log_likelihood() < tolerance);
    distinct
}

fn count_agreement(optima: &[Optimum], best: &Optimum, tolerance: f64) -> Starts {
    let agreed = optima
        .iter()
        .filter(|optimum| (optimum.log_likelihood() - best.log_likelihood()).abs() <= tolerance)
        .count();
    Starts { tried: optima.len(), agreed }
}
