//! The maximum of the integral over random coefficients, on adaptive draws.

use electio_likelihood::{AdaptiveDraws, Draws, Evaluation, Wanted};
use electio_numerics::linear::{inverse, submatrix, subvector};
use electio_numerics::trust_region::Stop;

use crate::fit::problem::Problem;
use crate::fit::problem::axes::{AxisRole, Map};
use crate::fit::problem::optimiser::{Control, Optimum};
use crate::prediction::accuracy::{Integral, Sampler, fewest_draws, is_on_lattices};

/// The fewest draws for a person at the reported maximum.
const FEWEST_FINAL_DRAWS: usize = 64;
/// The same where a posterior may have several modes. A second is met by the defensive draws alone, and its curvature needs many.
const FEWEST_FOR_MODES: usize = 512;
/// The most rounds of optimising, checking and adding draws.
const MOST_ROUNDS: usize = 7;
/// The run of each round, which starts close to the maximum.
const ROUND: Control = Control { scores: true, ..Control::NOISY.within(25) };
/// Derivatives need far fewer draws than the value does. So the first round aims at this many times the target error,
/// each later one at this share of the last, and none below this share of the target.
const FIRST_AIM: f64 = 6.0;
const TIGHTENING: f64 = 0.6;
const LAST_AIM: f64 = 0.5;
/// The most improvement that a step may predict at a maximum: that of a fifth of a standard error. Once the rounds are
/// used up, two thirds of one will do, since a last step follows.
const TOLERANCE: f64 = 0.02;
const LAST_TOLERANCE: f64 = 0.2;
/// Two sets of draws agree if their standard errors differ by less than this share, as a root mean square.
const ERROR_AGREEMENT: f64 = 0.04;
/// Standard errors that still differ after this many rounds are those of a nearly flat direction.
const AGREEMENT_ROUNDS: usize = 3;
/// A spread whose squared t-ratio is below this may well be 0, and its error varies on any number of draws.
const CLEAR_SPREAD: f64 = 2.0;
/// A spread is tried on its bound if that is predicted to lose less than this, a seventh of a standard error.
const PREDICTED_LOSS: f64 = 0.01;
/// Above this many units a spread is too far from 0 for that prediction.
const SMALL_SPREAD: f64 = 0.5;
/// A move that loses more than this on the same draws is taken back.
const REAL_LOSS: f64 = 0.05;
/// A last step that is longer than this runs along a flat direction, and is checked.
const SHORT_STEP: f64 = 0.2;
/// Differences of the gradient span this many standard errors to either side, so that many draws cross a kink, but no
/// more than this many units.
const DIFFERENCE_STEP: f64 = 0.7;
const LONGEST_DIFFERENCE: f64 = 0.1;

/// Optimises to the maximum of the integral, and measures it to within `target`.
///
/// A maximum is accepted when fresh draws show no gradient beyond their noise and give the same standard errors.
/// Until then, draws are added. The result is a Newton step on the mean derivatives of both sets of draws.
pub(crate) fn refine(
    problem: &Problem,
    rough: &Optimum,
    sampler: &mut Sampler,
    target: f64,
) -> (Optimum, Integral) {
    let (likelihood, weight) = (&problem.likelihood, problem.scales.weight);
    let mut theta = problem.safe_step(rough, &rough.held);
    // Under regret, a strong taste of either sign explains why a person opts out.
    let description = problem.description;
    let has_modes = problem.has_functions_of_draws()
        || !(description.opt_outs.is_empty() || description.compared.is_empty());
    let mut fewest = match (is_on_lattices(likelihood.model), fewest_draws(likelihood.model)) {
        // A lattice covers every mode, and what it misses between its points shows in the error.
        (true, line) if line < AdaptiveDraws::FEWEST => line << usize::from(has_modes),
        (true, _) => FEWEST_FINAL_DRAWS << usize::from(has_modes),
        (false, _) if has_modes => FEWEST_FOR_MODES,
        (false, _) => FEWEST_FINAL_DRAWS,
    };
    let mut aim = FIRST_AIM * target;
    let first = sampler.measure(likelihood, &theta, &[]);
    sampler.grow(likelihood.panel, aim, fewest);

    let (mut round, mut exhausted) = (0, 0);
    let mut optimum = loop {
        round += 1;
        let optimum = problem.optimise(&theta, &mut sampler.draws, ROUND.holding(&rough.held));
        let mut optimum = settle_spreads(problem, optimum, &mut sampler.draws);
        if matches!(optimum.stop, Stop::Abandoned | Stop::NotFinite) {
            return (optimum, first);
        }
        let check = sampler.fresh(likelihood, &optimum.theta, Wanted { scores: true, ..Wanted::HESSIAN });
        let disagreement = disagreement(problem, &optimum, &check);
        optimum.at.hessian = (&optimum.at.hessian + &check.hessian) / 2.0;
        optimum.at.score_products = (&optimum.at.score_products + &check.score_products) / 2.0;
        optimum.at.gradient = (&optimum.at.gradient + &check.gradient) / 2.0;
        optimum.predicted_improvement = problem.step(&optimum.theta, &rough.held, &optimum.at).1;

        let errors_agree = disagreement < ERROR_AGREEMENT || round > AGREEMENT_ROUNDS;
        if (optimum.predicted_improvement < TOLERANCE && errors_agree) || round == MOST_ROUNDS {
            break optimum;
        }
        if optimum.stop == Stop::Exhausted {
            // A run that is still going after so long is running off, and more draws will not stop it.
            exhausted += 1;
            if exhausted == 2 {
                break optimum;
            }
        } else {
            let measurement = sampler.measure(likelihood, &optimum.theta, &[&check]);
            (aim, fewest) = ((TIGHTENING * aim.min(measurement.error)).max(LAST_AIM * target), 2 * fewest);
            sampler.grow(likelihood.panel, aim, fewest);
        }
        theta = problem.safe_step(&optimum, &rough.held);
    };
    optimum.stop =
        if optimum.predicted_improvement < LAST_TOLERANCE { Stop::Converged } else { Stop::Stalled };
    if optimum.stop == Stop::Converged {
        let pinned = problem.pinned(&optimum);
        let mut top = problem.step(&optimum.theta, &pinned, &optimum.at).0;
        let coordinates = problem.coordinates(&optimum.theta, &pinned);
        let is_long = (coordinates.working(&top) - coordinates.working(&optimum.theta)).norm() > SHORT_STEP;
        let mut value = |theta: &[f64]| problem.log_likelihood(theta, &mut sampler.draws);
        if is_long && value(&top) < value(&optimum.theta) - REAL_LOSS * weight {
            top.clone_from(&optimum.theta);
        }
        let hessian = coordinates.quadratic(&optimum.theta, &optimum.at, 1.0).hessian;
        coordinates.set_maximum(&mut optimum.at, &optimum.theta, &top, &hessian);
        optimum.theta = top;
    }
    let allowed = if optimum.stop == Stop::Converged { target } else { target.max(weight) };
    let measurement = sampler.integrate(likelihood, &optimum.theta, |_| allowed);
    optimum.at.log_likelihood = measurement.log_likelihood;
    (optimum, measurement)
}

/// Puts on its bound each spread that is within a small share of a standard error of it. The likelihood is even in
/// a spread, so a run on noisy gradients approaches a maximum at 0 without arriving. And where the data hardly tell
/// the shape of a distribution, it ends anywhere.
fn settle_spreads(problem: &Problem, optimum: Optimum, draws: &mut Draws) -> Optimum {
    let coordinates = problem.coordinates(&optimum.theta, &optimum.held);
    let quadratic = coordinates.quadratic(&optimum.theta, &optimum.at, problem.scales.weight);
    let (before, upper) = (coordinates.working(&optimum.theta), coordinates.bounds().upper);
    let (mut x, mut held) = (before.clone(), optimum.held.clone());
    let index = |p: &usize| coordinates.free.binary_search(p).ok();
    for p in problem.free(AxisRole::is_spread) {
        let Some(own) = index(&p) else { continue };
        // The rest of a Cholesky column would be free to rotate without its diagonal, so it goes as a whole.
        let column: Vec<usize> = problem.cholesky_column(p).iter().filter_map(index).collect();
        let values = subvector(&x, &column);
        let loss = -0.5 * values.dot(&(submatrix(&quadratic.hessian, &column) * &values));
        let is_share = problem.axes[p].map == Map::Share;
        let room = upper[own] - x[own];
        let widening = room * (quadratic.gradient[own] + 0.5 * room * quadratic.hessian[(own, own)]);
        if is_share && room <= 0.0 {
            continue;
        } else if loss.abs() < PREDICTED_LOSS && (is_share || values.amax() < SMALL_SPREAD) {
            column.iter().for_each(|&i| x[i] = 0.0);
            held.extend(column.iter().map(|&i| coordinates.free[i]));
        } else if is_share && widening > -PREDICTED_LOSS {
            x[own] = upper[own];
            held.push(p);
        }
    }
    if x == before {
        return Optimum { held, ..optimum };
    }
    let settled = problem.optimise(&coordinates.parameters(&x), draws, ROUND.holding(&held));
    if settled.log_likelihood() > optimum.log_likelihood() - REAL_LOSS * problem.scales.weight {
        settled
    } else {
        optimum
    }
}

/// The root-mean-square relative difference between the standard errors of two evaluations.
fn disagreement(problem: &Problem, optimum: &Optimum, check: &Evaluation) -> f64 {
    let coordinates = problem.interior(optimum);
    let variances = |at| {
        inverse(&-coordinates.quadratic(&optimum.theta, at, 1.0).hessian).map(|inverse| inverse.diagonal())
    };
    let (Some(first), Some(second)) = (variances(&optimum.at), variances(check)) else {
        return f64::INFINITY;
    };
    let x = coordinates.working(&optimum.theta);
    let is_spread = |i: usize| {
        matches!(problem.axes[coordinates.free[i]].role, AxisRole::Spread | AxisRole::Cholesky { .. })
    };
    let clear =
        (0..x.len()).filter(|&i| !is_spread(i) || x[i] * x[i] > CLEAR_SPREAD * first[i].min(second[i]));
    let squares: Vec<f64> = clear.map(|i| (0.5 * (first[i] / second[i]).ln()).powi(2)).collect();
    (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt()
}

/// Replaces the Hessian by central differences of the gradient, over a good part of a standard error. Across a
/// kink this sees the curvature that the analytic Hessian lacks.
pub(crate) fn difference_hessian(problem: &Problem, optimum: &mut Optimum, draws: &mut Draws) {
    let coordinates = problem.interior(optimum);
    let (x, bounds) = (coordinates.working(&optimum.theta), coordinates.bounds());
    let mut hessian = coordinates.quadratic(&optimum.theta, &optimum.at, 1.0).hessian;
    for i in 0..x.len() {
        let standard_error = (problem.scales.weight / hessian[(i, i)].abs()).sqrt();
        let step = (DIFFERENCE_STEP * standard_error).min(LONGEST_DIFFERENCE);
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
        coordinates.set_maximum(&mut optimum.at, &optimum.theta, &optimum.theta, &hessian);
    }
}
