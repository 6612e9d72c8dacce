//! The centre and spread of each person's proposal: the Laplace approximation, corrected by the moments of earlier
//! draws, since it misleads where a posterior is skewed. "Adapting the proposal" in `docs/methods/kernel.md` derives each step.

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::laplace::{Laplace, solve_transposed};
use crate::derivatives::{packed, scratch, triangle, zero};
use crate::mixing::Underlying;

/// Older draws count for less at each update, since the parameters may have moved.
const FORGETTING_FACTOR: f64 = 0.7;
/// The Laplace approximation counts as this many draws for each moment, so that a few noisy draws move it little.
const PRIOR_DRAWS: usize = 3;
/// No update shrinks a variance to less than this share, so a proposal cannot collapse.
const LEAST_VARIANCE: f64 = 0.4;
/// Nor does one widen a standard deviation by more than this factor, so one heavy draw cannot blow it up.
const MOST_GROWTH: f64 = 2.0;
/// Draws whose log-integral misses its guess by more than this have broken down, and are ignored.
const MOST_LOG_ERROR: f64 = 1e3;
/// A larger second derivative is forgotten, or its overflow would spoil every later evaluation.
const LARGEST_SECOND_DERIVATIVE: f64 = 1e100;

/// What adaptive draws remember of one class and one block of people. All zeros is a blank memory.
pub(super) struct Memory<'a> {
    pub modes: &'a mut [Lanes],
    /// H̄: the posterior mean of the Hessian of ln P among the random variables, as a triangle.
    pub mean_hessian: &'a mut [Lanes],
    /// μ: the posterior mean, in standard deviations of the Laplace approximation.
    shift: &'a mut [Lanes],
    /// U − I, where U is an upper-triangular root of the posterior covariance in the same units.
    root: &'a mut [Lanes],
    /// ρ: the log of the integral over its Laplace approximation.
    log_ratio: &'a mut Lanes,
    /// N: the effective number of draws that the above rest on.
    total_draws: &'a mut Lanes,
}

/// The length of a [`Memory`].
pub(crate) fn memory_size(dimensions: usize) -> usize {
    if dimensions == 0 { 0 } else { 2 * (1 + dimensions + triangle(dimensions)) }
}

/// A proposal z = centre + root × t for each lane, where t has about unit variance.
#[derive(Clone, Debug, Default)]
pub(super) struct Adaptation {
    pub centre: Vec<Lanes>,
    /// Upper triangular: column j lies at `triangle(j)`.
    pub root: Vec<Lanes>,
    /// A guess at the log of the integral.
    pub log_guess: Lanes,
    /// e, then E: how the posterior means of t and of t t' exceed a standard normal's, on the last draws.
    pub excess: Vec<Lanes>,
    /// n: the effective number of those draws.
    pub draws: Lanes,
    /// The excess after shrinkage, and the root W of the covariance of t that it implies.
    shrunk: Vec<Lanes>,
    stretch: Vec<Lanes>,
}

impl<'a> Memory<'a> {
    pub fn new(stored: &'a mut [Lanes], dimensions: usize) -> Option<Self> {
        let ([log_ratio, total_draws], rest) = stored.split_first_chunk_mut()?;
        let (modes, rest) = rest.split_at_mut(dimensions);
        let (shift, rest) = rest.split_at_mut(dimensions);
        let (root, mean_hessian) = rest.split_at_mut(triangle(dimensions));
        Some(Self { modes, mean_hessian, shift, root, log_ratio, total_draws })
    }

    /// Moves H̄ half way to the mean Hessian in the underlying variables that an evaluation saw.
    #[inline(always)]
    pub fn update_mean_hessian<S: Simd>(&mut self, s: S, underlying: &Underlying, seen: &[Lanes]) {
        for (i, a) in underlying.diagonal_scales().enumerate() {
            for b in underlying.diagonal_scales().take(i + 1) {
                let stored = &mut self.mean_hessian[packed(a.dimension, b.dimension)];
                let mean = (stored.get(s) + seen[packed(a.variable, b.variable)].get(s)) * 0.5;
                stored.set(mean.abs().below(LARGEST_SECOND_DERIVATIVE).select(mean, 0.0));
            }
        }
    }

    /// Replaces μ by μ + U × mean, and U by U × stretch.
    #[inline(always)]
    fn compose<S: Simd>(&mut self, s: S, mean: &[Lanes], stretch: &[Lanes]) {
        for i in 0..mean.len() {
            let diagonal = (self.root[packed(i, i)].get(s) + 1.0).lanes();
            let u = |root: &[Lanes], k: usize| if k == i { diagonal } else { root[packed(i, k)] };
            for (k, mean) in mean.iter().enumerate().skip(i) {
                self.shift[i].add_product(u(self.root, k).get(s), mean.get(s));
            }
            for j in (i..mean.len()).rev() {
                let mut sum = (if i == j { -1.0 } else { 0.0 }).get(s);
                for k in i..=j {
                    sum = u(self.root, k).get(s).mul_add(stretch[packed(k, j)].get(s), sum);
                }
                self.root[packed(i, j)].set(sum);
            }
        }
    }
}

impl Adaptation {
    /// Sets the proposals from the Laplace approximation and the memory.
    #[simd]
    pub fn set<S: Simd>(&mut self, s: S, laplace: &Laplace, memory: &Memory) {
        let dimensions = laplace.mode.len();
        memory.shift.clone_into(&mut self.centre);
        memory.root.clone_into(&mut self.root);
        solve_transposed(s, &laplace.factor, &mut self.centre);
        let mut volume = 1.0.get(s);
        for j in 0..dimensions {
            self.centre[j].increase(laplace.mode[j].get(s));
            self.root[triangle(j) + j].increase(1.0.get(s));
            solve_transposed(s, &laplace.factor, &mut self.root[triangle(j)..=triangle(j) + j]);
            volume *= laplace.factor[triangle(j) + j].get(s);
        }
        self.log_guess.set(laplace.log_posterior.get(s) + volume.ln() + memory.log_ratio.get(s));
        zero(&mut self.excess, dimensions + triangle(dimensions));
        self.draws = Lanes::ZERO;
    }

    /// Moves the memory towards what the last draws saw; the further, the more draws there were.
    #[simd]
    pub fn update<S: Simd>(&mut self, s: S, log_integral: &Lanes, memory: &mut Memory) {
        let dimensions = self.centre.len();
        let log_error = log_integral.get(s) - self.log_guess.get(s);
        let is_usable = log_error.abs().below(MOST_LOG_ERROR);
        let draws = is_usable.select(self.draws.get(s), 0.0);
        let total_draws = memory.total_draws.get(s).mul_add(FORGETTING_FACTOR, draws);
        memory.total_draws.set(total_draws);
        memory.log_ratio.increase(is_usable.select(log_error * draws / (total_draws + 1.0), 0.0));

        let shrunk = scratch(&mut self.shrunk, self.excess.len());
        for (i, (shrunk, excess)) in shrunk.iter_mut().zip(&self.excess).enumerate() {
            let prior_draws = PRIOR_DRAWS * if i < dimensions { dimensions } else { triangle(dimensions) };
            shrunk.set(is_usable.select(excess.get(s) * draws / (total_draws + prior_draws as f64), 0.0));
        }
        let (mean, products) = shrunk.split_at(dimensions);
        covariance_root(s, mean, products, scratch(&mut self.stretch, products.len()));
        memory.compose(s, mean, &self.stretch);
    }
}

/// The upper-triangular root of I + products − mean × mean', within limits: Cholesky's method from the last row up.
#[inline(always)]
fn covariance_root<S: Simd>(s: S, mean: &[Lanes], products: &[Lanes], root: &mut [Lanes]) {
    for j in (0..mean.len()).rev() {
        let mut per_pivot = 1.0.get(s);
        for i in (0..=j).rev() {
            let mut rest = products[packed(i, j)].get(s) - mean[i].get(s) * mean[j].get(s);
            for k in j + 1..mean.len() {
                rest -= root[packed(i, k)].get(s) * root[packed(j, k)].get(s);
            }
            if i == j {
                rest = (rest + 1.0).max(LEAST_VARIANCE);
                per_pivot = rest.sqrt().recip();
            }
            root[packed(i, j)].set((rest * per_pivot).max(-MOST_GROWTH).min(MOST_GROWTH));
        }
    }
}
