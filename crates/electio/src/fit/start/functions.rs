//! Where the coefficients inside functions are best put: the origin at which a fit then measures and starts them.
//!
//! Such a likelihood may have several maxima, and how much a coefficient matters depends on where it is. So the model of
//! one class without spreads is first fitted from the neutral values, and from the best point of a coarse grid.

use electio_likelihood::Wanted;
use electio_numerics::linear::solve;

use super::{MODEST_SPREAD, closed_form, neutral_start};
use crate::design::Design;
use crate::fit::problem::optimiser::Optimum;
use crate::fit::problem::reduced::Reduced;
use crate::fit::problem::{Problem, origin};
use crate::prediction::no_draws;

/// Each pass tries every candidate of every coefficient once. A further one follows only if it moved any.
const MOST_PASSES: usize = 3;

/// The value of each coefficient that has a neutral one.
pub(crate) fn best_origin(design: &Design, problem: &Problem) -> Vec<f64> {
    let (description, inner) = (&design.description, origin::estimated(&design.description));
    let location = |k: usize| design.model.classes[0].coefficients[k].location;
    let first = problem.scales.values.clone();
    let on_grid = with_closed_form(problem, |closed| best_on_grid(design, closed));
    let best_from = |problem: &Problem| {
        let mut optima = with_closed_form(problem, closed_form::optima);
        Optimum::rank(&mut optima);
        optima.swap_remove(0)
    };
    let mut optima = vec![best_from(problem)];
    if on_grid != first {
        optima
            .push(best_from(&Reduced::without_starts(problem).problem(problem).at_origin(design, &on_grid)));
    }
    Optimum::rank(&mut optima);
    let best = &optima[0];
    if !best.log_likelihood().is_finite() {
        return first;
    }
    let mut values = first;
    for &k in &inner {
        values[k] = best.theta[location(k)];
    }
    // What only multiplies a bare draw has no effect without spreads, and no slope at 0 with them.
    let units = problem.at_origin(design, &values).scales.units.clone();
    for k in inner.into_iter().filter(|&k| best.at.hessian[(location(k), location(k))] == 0.0) {
        let is_value = description.coefficients[k].distribution.is_none();
        if is_value && values[k] == 0.0 {
            values[k] = problem.axes[location(k)].clamp(MODEST_SPREAD * units[k]);
        }
    }
    values
}

fn with_closed_form<T>(problem: &Problem, work: impl FnOnce(&Problem) -> T) -> T {
    let closed = Reduced::without_spread(problem);
    let closed = closed.problem(problem);
    work(&Reduced::one_class(&closed, 0).problem(&closed))
}

/// Moves one coefficient of a curve at a time to its best candidate. A point is judged by the log-likelihood that one
/// Newton step in the other coefficients promises, which does not depend on the size of the curve.
fn best_on_grid(design: &Design, closed: &Problem) -> Vec<f64> {
    let (mut values, mut theta, held) =
        (closed.scales.values.clone(), neutral_start(closed), closed.shapes());
    let promise = |theta: &[f64]| {
        let at = closed.likelihood.evaluate(theta, &mut no_draws(), Wanted::HESSIAN);
        let quadratic = closed.coordinates(theta, &held).quadratic(theta, &at, 1.0);
        let gain = solve(&-&quadratic.hessian, &quadratic.gradient).map_or(0.0, |step| quadratic.gain(&step));
        // Where choices are all but certain a quadratic promises anything, and more than is there to gain.
        if quadratic.is_finite() {
            at.log_likelihood + if gain < -at.log_likelihood { gain } else { 0.0 }
        } else {
            f64::NEG_INFINITY
        }
    };
    let in_curves: Vec<usize> =
        design.panel.curves.iter().flat_map(|curve| curve.formula.coefficients()).collect();
    let mut open = origin::estimated(&design.description);
    open.retain(|k| in_curves.contains(k));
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
