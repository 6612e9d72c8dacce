//! Where the coefficients inside functions are best put: the origin at which a fit then measures and starts them.
//!
//! Such a likelihood may have several maxima, and how much a coefficient matters depends on where it is. So the model of
//! one class is first fitted from the neutral values and from the best point of a coarse grid, and then roughly with its
//! spreads.

use electio_likelihood::{Likelihood, Wanted};
use electio_numerics::linear::solve;
use electio_numerics::trust_region::Stop;

use super::{MODEST_SPREAD, closed_form, neutral_start, start_from};
use crate::design::Design;
use crate::fit::problem::optimiser::{Control, Optimum};
use crate::fit::problem::reduced::Reduced;
use crate::fit::problem::{Problem, origin};
use crate::prediction::no_draws;

/// The moves that bring a coefficient to its order of magnitude, each as a factor and an addition, and the most passes over
/// them. They cover thirty orders.
const MOVES: [(f64, f64); 4] = [(4.0, 0.0), (0.25, 0.0), (1.0, 1.5), (1.0, -1.5)];
const MOST_MOVING_PASSES: usize = 50;
/// The best points of a knot's profile from which it is set free.
const FREED_KNOTS: usize = 3;
/// The most further points of the grid that are fitted while no fit has converged.
const MOST_FURTHER_STARTS: usize = 24;
/// Each pass tries every candidate of every coefficient once. A further one follows only if it moved any.
const MOST_PASSES: usize = 3;
/// Starts are proposed from part of a large panel: at least so many available alternatives, and so many people.
const ENOUGH_CELLS: usize = 100_000;
const ENOUGH_PEOPLE: usize = 1000;

/// The value of each coefficient that has a neutral one.
pub(crate) fn best_origin(design: &Design, problem: &Problem) -> Vec<f64> {
    let (description, inner) = (&design.description, origin::estimated(&design.description));
    let location = |k: usize| design.model.classes[0].coefficients[k].location;
    let one_class = Reduced::one_class(problem, 0);
    let one_class = one_class.problem(problem);
    let closed = Reduced::without_spread(&one_class);
    let (best, mut values) = (best_closed(design, &closed.problem(problem)), problem.scales.values.clone());
    if !best.log_likelihood().is_finite() {
        return values;
    }
    inner.iter().for_each(|&k| values[k] = best.theta[location(k)]);
    if !one_class.is_mixed() {
        return values;
    }

    let (mixed, mut theta) = (one_class.at_origin(design, &values), best.theta);
    // What only multiplies a bare draw has no effect without spreads, and no slope at 0 with them.
    for p in inner.iter().map(|&k| location(k)).filter(|&p| best.at.hessian[(p, p)] == 0.0) {
        if theta[p] == 0.0 {
            theta[p] = mixed.axes[p].clamp(MODEST_SPREAD * mixed.axes[p].unit);
        }
    }
    let start = start_from(&mixed, &theta);
    let rough = mixed.approach(&start, Control::ROUGH).optimum;
    let reached =
        description.values_at(if rough.log_likelihood().is_finite() { &rough.theta } else { &start }, 0, 0.0);
    inner.iter().for_each(|&k| values[k] = reached[k]);
    values
}

/// The best optimum of a closed form of one class.
fn best_closed(design: &Design, closed: &Problem) -> Optimum {
    let without_starts = Reduced::without_starts(closed);
    let from =
        |values: &[f64]| closed_form::optima(&without_starts.problem(closed).at_origin(design, values));
    let moved = without_starts.problem(closed).at_origin(design, &sized(design, closed));
    let (mut optima, on_grid) = (closed_form::optima(closed), best_on_grid(design, &moved));
    if on_grid != closed.scales.values {
        optima.extend(from(&on_grid));
    }
    Optimum::rank(&mut optima);
    // A run may be on its way to a pole, as b x^p is at p = 0, with the maximum on the other side.
    let others = in_curves(design)
        .into_iter()
        .flat_map(|k| origin::candidates(design, k).into_iter().map(move |value| (k, value)));
    for (k, candidate) in others.take(MOST_FURTHER_STARTS) {
        if optima[0].stop == Stop::Converged || closed.progress.is_cancelled() {
            break;
        }
        let mut values = on_grid.clone();
        values[k] = candidate;
        optima.extend(from(&values));
        Optimum::rank(&mut optima);
    }
    for (p, k) in closed.in_corners().into_iter().map(|p| (p, closed.axes[p].owner.1)) {
        let at_knot = |knot: f64| {
            let mut start = optima[0].theta.clone();
            start[p] = knot;
            closed.optimise(&start, &mut no_draws(), Control::ROUGH.holding(&[p]))
        };
        let mut profile: Vec<Optimum> = origin::knots(design, k).into_iter().map(at_knot).collect();
        Optimum::rank(&mut profile);
        optima.extend(
            profile.iter().take(FREED_KNOTS).map(|own| closed.optimise_closed(&own.theta, Control::EXACT)),
        );
        Optimum::rank(&mut optima);
    }
    optima.swap_remove(0)
}

/// The likelihood that ranks proposals for a start. Each is then fitted on everyone.
fn for_proposals<'a>(Problem { likelihood, .. }: &Problem<'a>) -> Likelihood<'a> {
    let panel = likelihood.panel;
    likelihood.thinned((panel.cell_count() / ENOUGH_CELLS).min(panel.persons() / ENOUGH_PEOPLE).max(1))
}

/// The origin, with each term that no estimated coefficient multiplies brought to about its size. A cost in thousands over a
/// divisor of 1 makes choices certain, and no quadratic leads away from there.
fn sized(design: &Design, closed: &Problem) -> Vec<f64> {
    let (mut values, mut theta) =
        (closed.scales.values.clone(), neutral_start(&Reduced::without_starts(closed).problem(closed)));
    let some = for_proposals(closed);
    let log_likelihood = |theta: &[f64]| some.evaluate(theta, &mut no_draws(), Wanted::VALUE).log_likelihood;
    let mut best = log_likelihood(&theta);
    for _ in 0..MOST_MOVING_PASSES {
        let before = best;
        for k in origin::estimated(&design.description) {
            let p = design.model.classes[0].coefficients[k].location;
            for (factor, addition) in MOVES {
                theta[p] = closed.axes[p].clamp(factor * values[k] + addition);
                match log_likelihood(&theta) {
                    found if found > best => (best, values[k]) = (found, theta[p]),
                    _ => theta[p] = values[k],
                }
            }
        }
        if best == before {
            break;
        }
    }
    values
}

/// The estimated coefficients that are inner and stand in a curve.
fn in_curves(design: &Design) -> Vec<usize> {
    let all = design.panel.curve_coefficients();
    origin::estimated(&design.description).into_iter().filter(|k| all.contains(k)).collect()
}

/// Moves one coefficient of a curve at a time to its best candidate. A point is judged by the log-likelihood that one
/// Newton step in the other coefficients promises, which does not depend on the size of the curve.
fn best_on_grid(design: &Design, closed: &Problem) -> Vec<f64> {
    let (mut values, mut theta, held) =
        (closed.scales.values.clone(), neutral_start(closed), closed.shapes());
    let some = for_proposals(closed);
    let promise = |theta: &[f64]| {
        let at = some.evaluate(theta, &mut no_draws(), Wanted::HESSIAN);
        let quadratic = closed.coordinates(theta, &held).quadratic(theta, &at, 1.0);
        let gain = solve(&-&quadratic.hessian, &quadratic.gradient).map_or(0.0, |step| quadratic.gain(&step));
        // Where choices are all but certain a quadratic promises anything, and more than is there to gain.
        if quadratic.is_finite() {
            at.log_likelihood + if gain < -at.log_likelihood { gain } else { 0.0 }
        } else {
            f64::NEG_INFINITY
        }
    };
    let open = in_curves(design);
    let mut best = if open.is_empty() { return values } else { promise(&theta) };
    let mut settled = 0;
    for &k in open.iter().cycle().take(MOST_PASSES * open.len()) {
        let p = design.model.classes[0].coefficients[k].location;
        settled += 1;
        for candidate in origin::candidates(design, k) {
            let before = std::mem::replace(&mut theta[p], candidate);
            match promise(&theta) {
                found if found > best => (best, values[k], settled) = (found, candidate, 1),
                _ => theta[p] = before,
            }
        }
        if settled == open.len() || closed.progress.is_cancelled() {
            break;
        }
    }
    values
}
