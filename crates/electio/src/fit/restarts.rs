//! Random starts, for latent classes and for users who ask for more.

use electio_likelihood::AdaptiveDraws;
use electio_numerics::normal;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::axes::Role;
use super::closed_form::{self, Reduced, neutral_start};
use super::mixed;
use super::problem::{Climb, Peak, Problem};
use crate::prediction::accuracy::Sampler;

/// The default starts for each class after the first, if the data are small enough.
const STARTS_PER_CLASS: usize = 60;
/// Fewer starts are used where starts × classes × available alternatives would exceed this.
const MOST_WORK: usize = 6_000_000;
const FEWEST_STARTS: usize = 12;
const ROUNDS: usize = 3;
/// The starts that split a mixed model of one class.
const SPLITS: usize = 2;

/// A seeded source of starts.
pub(crate) struct Scatter(ChaCha8Rng);

impl Scatter {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn normal(&mut self) -> f64 {
        normal::quantile(self.0.random_range(1e-6..1.0 - 1e-6))
    }

    /// Draws `parameters` of `theta` afresh, around their values in `centre`.
    pub fn redraw(&mut self, problem: &Problem, centre: &[f64], parameters: &[usize], theta: &mut [f64]) {
        for &p in parameters {
            let (axis, z) = (&problem.axes[p], self.normal());
            let value = match axis.role {
                Role::Location => centre[p] * z.exp() + 0.5 * axis.unit * self.normal(),
                Role::Spread | Role::Cholesky { is_diagonal: true } => {
                    centre[p].abs().max(0.5 * axis.unit) * (0.7 * z).exp()
                }
                Role::Mu => (1.5 * z).exp(),
                Role::Gamma | Role::Lambda => self.0.random_range(0.2..1.0),
                Role::Membership => 0.5 * axis.unit * z,
                _ => centre[p] + 0.5 * axis.unit * z,
            };
            theta[p] = value.max(axis.lower).min(axis.upper);
        }
    }
}

/// The peaks of a closed-form latent class model.
///
/// The first round scatters every class around the estimates of a one-class model. Later rounds keep one of the
/// best results and redraw a single class, which finds the best optimum far more often than starting afresh.
pub(crate) fn latent_class_peaks(problem: &Problem, starts: Option<usize>, seed: u64) -> Vec<Peak> {
    let (model, panel) = (problem.likelihood.model, problem.likelihood.panel);
    let classes = model.classes.len();
    let affordable = MOST_WORK / (classes * (panel.row_alternative.len() + panel.tasks()));
    let starts = starts.unwrap_or((STARTS_PER_CLASS * (classes - 1)).min(affordable).max(FEWEST_STARTS));

    let mut pooled = neutral_start(problem);
    let free = problem.free(|_| true);
    let of_class =
        |class: usize| free.iter().copied().filter(|&p| problem.axes[p].owner.0 == class).collect::<Vec<_>>();
    for class in (0..classes).rev() {
        let alone = Reduced::one_class(problem, class);
        let alone = alone.problem(problem);
        take_effects(&alone, &closed_form::peaks(&alone).swap_remove(0), &mut pooled);
    }

    let mut scatter = Scatter::new(seed);
    let mut peaks: Vec<Peak> = Vec::new();
    for round in 0..ROUNDS {
        let count = (starts - peaks.len()).div_ceil(ROUNDS - round);
        let mut thetas = vec![pooled.clone(); count];
        for (i, theta) in thetas.iter_mut().enumerate() {
            if round == 0 {
                scatter.redraw(problem, &pooled, &free, theta);
            } else {
                theta.clone_from(&peaks[i / classes % peaks.len().div_ceil(3)].theta);
                scatter.redraw(problem, &pooled, &of_class(i % classes), theta);
                problem.free(|role| role == Role::Membership).into_iter().for_each(|p| theta[p] *= 0.5);
            }
        }
        if round == 0 {
            free.iter().for_each(|&p| thetas[0][p] = problem.parameters[p].start.unwrap_or(thetas[0][p]));
        }
        peaks.par_extend(
            thetas.par_iter().map(|theta| closed_form::climb(problem, theta, Climb::EXACT.within(150))),
        );
        peaks.sort_by(|a, b| b.height().total_cmp(&a.height()));
    }
    // Long steps from a random start tend to end at a limit of μ, past any peak inside.
    for _ in 0..classes {
        let height = peaks[0].height();
        let thetas = closed_form::other_shapes(problem, &peaks[0].theta, &[0.03, 0.1, 0.3, 1.0, 3.0, 30.0]);
        peaks.par_extend(thetas.par_iter().map(|theta| closed_form::climb_from_profile(problem, theta)));
        peaks.sort_by(|a, b| b.height().total_cmp(&a.height()));
        if peaks[0].height() < height + 0.01 * problem.scales.weight {
            break;
        }
    }
    peaks
}

/// Starts for latent classes with random coefficients, which split the mixed model of one class. Classes that were
/// found without mixing may only stand in for the spreads.
pub(crate) fn split_starts(problem: &Problem, seed: u64) -> Vec<Vec<f64>> {
    let classes = problem.likelihood.model.classes.len();
    if classes == 1 {
        return Vec::new();
    }
    let mut pooled = neutral_start(problem);
    for class in (0..classes).rev() {
        let alone = Reduced::one_class(problem, class);
        let alone = alone.problem(problem);
        let closed = closed_form::peaks(&Reduced::without_spread(&alone).problem(problem)).swap_remove(0);
        let mut draws = Sampler::new(problem.likelihood.panel.persons(), AdaptiveDraws::FEWEST, seed).draws;
        let peak = alone.climb(&mixed::start_from(&alone, &closed.theta), &mut draws, Climb::ROUGH);
        take_effects(&alone, &peak, &mut pooled);
    }
    let (mut scatter, locations) =
        (Scatter::new(seed), problem.free(|role| matches!(role, Role::Location | Role::LogLocation)));
    let split = |_| {
        let mut start = pooled.clone();
        scatter.redraw(problem, &pooled, &locations, &mut start);
        start
    };
    (0..SPLITS).map(split).collect()
}

/// Copies the estimates of one class on its own. Classes are taken last first, so a shared coefficient keeps its value
/// from the first class in which it has an effect.
fn take_effects(alone: &Problem, peak: &Peak, pooled: &mut [f64]) {
    let has_effect = |&p: &usize| peak.at.hessian[(p, p)] != 0.0;
    alone.free(|_| true).into_iter().filter(has_effect).for_each(|p| pooled[p] = peak.theta[p]);
}
