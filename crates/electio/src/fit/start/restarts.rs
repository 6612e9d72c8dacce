//! Random starts, for latent classes and for users who ask for more.

use electio_numerics::normal;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{closed_form, neutral_start, start_from};
use crate::description::Role;
use crate::fit::problem::Problem;
use crate::fit::problem::axes::AxisRole;
use crate::fit::problem::optimiser::{Control, Optimum};
use crate::fit::problem::reduced::Reduced;

/// The default starts for each class after the first, if the data are small enough.
const STARTS_PER_CLASS: usize = 60;
/// Fewer starts are used where starts × classes × available alternatives would exceed this.
const MOST_WORK: usize = 6_000_000;
const FEWEST_STARTS: usize = 12;
/// The rounds that share the starts. Each after the first builds on the best 1 / `ROUNDS` of the results so far.
const ROUNDS: usize = 3;
/// A random start that takes more evaluations than this is running off.
const FROM_RANDOM: Control = Control::EXACT.within(150);
/// The values at which a class's μ is tried, about three times apart over the range in which it matters.
const MU_GRID: [f64; 6] = [0.03, 0.1, 0.3, 1.0, 3.0, 30.0];
/// Closed-form optima whose log-likelihoods are this close are the same, to the digits that a report shows.
pub(crate) const SAME_OPTIMUM: f64 = 0.01;
/// The starts that split a mixed model of one class.
const SPLITS: usize = 2;

/// How far a random start strays: in units for a value, and as the log of a factor for a spread and for μ. That leaves an
/// optimum's basin, but does not make choices certain.
const STRAY_UNITS: f64 = 0.5;
const STRAY_LOG_SPREAD: f64 = 0.7;
const STRAY_LOG_MU: f64 = 1.5;
/// Where γ, λ and shares are drawn. Nearer to 0 they make choices certain.
const STRAY_SHARES: std::ops::Range<f64> = 0.2..1.0;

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
        let mut of_thresholds = vec![None; problem.classes()];
        for &p in parameters {
            let (axis, z) = (&problem.axes[p], self.normal());
            let stray = STRAY_UNITS * axis.unit;
            let is_threshold =
                problem.description.coefficient_of(&problem.parameters[p]).role == Role::Threshold;
            let value = match axis.role {
                // Thresholds must rise, and a spread stay above 0. So those that have no expression move together.
                _ if is_threshold => centre[p] + stray * *of_thresholds[axis.owner.0].get_or_insert(z),
                AxisRole::Location if problem.description.shapes_an_outcome(axis.owner.1) => centre[p],
                AxisRole::Location => centre[p] * z.exp() + stray * self.normal(),
                role if role.is_spread() => centre[p].abs().max(stray) * (STRAY_LOG_SPREAD * z).exp(),
                AxisRole::Mu => (STRAY_LOG_MU * z).exp(),
                AxisRole::Gamma | AxisRole::Lambda | AxisRole::Share => self.0.random_range(STRAY_SHARES),
                AxisRole::Membership => stray * z,
                _ => centre[p] + stray * z,
            };
            theta[p] = axis.clamp(value);
        }
    }
}

/// The optima of a closed-form latent class model.
///
/// The first round scatters every class around the estimates of a one-class model. Later rounds keep one of the
/// best results and redraw a single class, which finds the best optimum far more often than starting afresh.
pub(crate) fn latent_class_optima(problem: &Problem, starts: Option<usize>, seed: u64) -> Vec<Optimum> {
    let (model, panel) = (problem.likelihood.model, problem.likelihood.panel);
    let classes = model.classes.len();
    let affordable = MOST_WORK / (classes * panel.cell_count());
    let starts = starts.unwrap_or((STARTS_PER_CLASS * (classes - 1)).min(affordable).max(FEWEST_STARTS));

    let pooled = pooled(problem, |alone| closed_form::optima(alone).swap_remove(0));
    let free = problem.free(|_| true);
    let of_class =
        |class: usize| free.iter().copied().filter(|&p| problem.axes[p].owner.0 == class).collect::<Vec<_>>();

    let mut scatter = Scatter::new(seed);
    let mut optima: Vec<Optimum> = Vec::new();
    for round in 0..ROUNDS {
        let count = (starts - optima.len()).div_ceil(ROUNDS - round);
        let mut thetas = vec![pooled.clone(); count];
        for (i, theta) in thetas.iter_mut().enumerate() {
            if round == 0 {
                scatter.redraw(problem, &pooled, &free, theta);
            } else {
                theta.clone_from(&optima[i / classes % optima.len().div_ceil(ROUNDS)].theta);
                scatter.redraw(problem, &pooled, &of_class(i % classes), theta);
                problem.free(|role| role == AxisRole::Membership).into_iter().for_each(|p| theta[p] *= 0.5);
            }
        }
        if round == 0 {
            free.iter().for_each(|&p| thetas[0][p] = problem.parameters[p].start.unwrap_or(thetas[0][p]));
        }
        optima.par_extend(thetas.par_iter().map(|theta| problem.optimise_closed(theta, FROM_RANDOM)));
        Optimum::rank(&mut optima);
    }
    // Long steps from a random start tend to end at a limit of μ, past any optimum inside.
    for _ in 0..classes {
        let before = optima[0].log_likelihood();
        let thetas = closed_form::other_shapes(problem, &optima[0].theta, &MU_GRID);
        optima.par_extend(thetas.par_iter().map(|theta| closed_form::optimise_from_profile(problem, theta)));
        Optimum::rank(&mut optima);
        if optima[0].log_likelihood() < before + SAME_OPTIMUM * problem.scales.weight {
            break;
        }
    }
    optima
}

/// Starts for latent classes with random coefficients, which split the mixed model of one class. Classes that were
/// found without mixing may only stand in for the spreads.
pub(crate) fn split_starts(problem: &Problem) -> Vec<Vec<f64>> {
    if problem.classes() == 1 {
        return Vec::new();
    }
    let pooled = pooled(problem, |alone| {
        let closed = closed_form::optima(&Reduced::without_spread(alone).problem(problem)).swap_remove(0);
        alone.optimise(
            &start_from(alone, &closed.theta),
            &mut alone.sampler(Control::ROUGH.draws).draws,
            Control::ROUGH,
        )
    });
    let locations = problem.free(|role| matches!(role, AxisRole::Location | AxisRole::LogLocation));
    let (mut scatter, mut starts) = (Scatter::new(problem.draws.seed), vec![pooled.clone(); SPLITS]);
    starts.iter_mut().for_each(|start| scatter.redraw(problem, &pooled, &locations, start));
    starts
}

/// The estimates of each class when it is fitted on its own. Classes are taken last first, so a shared coefficient
/// keeps its value from the first class in which it has an effect.
fn pooled(problem: &Problem, fit: impl Fn(&Problem) -> Optimum) -> Vec<f64> {
    let mut pooled = neutral_start(problem);
    for class in (0..problem.classes()).rev() {
        let alone = Reduced::one_class(problem, class);
        let alone = alone.problem(problem);
        let optimum = fit(&alone);
        let has_effect = |&p: &usize| optimum.at.hessian[(p, p)] != 0.0;
        alone.free(|_| true).into_iter().filter(has_effect).for_each(|p| pooled[p] = optimum.theta[p]);
    }
    pooled
}
