//! The centre and spread of each person's proposal: the normal approximation, corrected by what earlier draws saw.
//!
//! The mode and curvature mislead where a posterior is skewed, as it is for someone who always chooses the same
//! alternative. So the mean and covariance are learnt from weighted draws. They are kept relative to the normal
//! approximation, and follow it when the parameters change.

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::posterior::{Posterior, solve_transposed};
use crate::derivatives::{packed, triangle, zero};
use crate::mixing::Latent;

/// Older draws count for less at each lesson, since the parameters may have moved.
const RETENTION: f64 = 0.7;
/// No lesson shrinks a variance to less than this share, so a proposal cannot collapse.
const LEAST_VARIANCE: f64 = 0.4;
/// Nor does one widen it by more than this factor.
const MOST_GROWTH: f64 = 2.0;

/// What adaptive draws remember of one class and one block of people. All zeros is a blank memory.
pub(super) struct Memory<'a> {
    pub modes: &'a mut [Lanes],
    /// The posterior mean of the second derivatives among the random variables, as a triangle.
    pub steepness: &'a mut [Lanes],
    /// The mean, in standard deviations of the normal approximation.
    shift: &'a mut [Lanes],
    /// An upper-triangular root of the covariance in the same units, less the identity.
    root: &'a mut [Lanes],
    /// The log of the integral over that of the normal approximation.
    log_ratio: &'a mut Lanes,
    /// The number of draws that the above rest on.
    experience: &'a mut Lanes,
}

/// The length of a [`Memory`].
pub(crate) fn memory_size(dimensions: usize) -> usize {
    if dimensions == 0 { 0 } else { 2 * (1 + dimensions + triangle(dimensions)) }
}

/// A proposal z = centre + root × t for each lane, where t has about unit variance.
#[derive(Clone, Debug, Default)]
pub(super) struct Shape {
    pub centre: Vec<Lanes>,
    /// Upper triangular: column j lies at `triangle(j)`.
    pub root: Vec<Lanes>,
    /// A guess at the log of the integral.
    pub log_integral: Lanes,
    /// How the posterior means of t and of the triangle of t t' exceed a standard normal's, on the last draws.
    pub excess: Vec<Lanes>,
    /// The effective number of those draws.
    pub draws: Lanes,
}

impl<'a> Memory<'a> {
    pub fn new(stored: &'a mut [Lanes], dimensions: usize) -> Option<Self> {
        let ([log_ratio, experience], rest) = stored.split_first_chunk_mut()?;
        let (modes, rest) = rest.split_at_mut(dimensions);
        let (shift, rest) = rest.split_at_mut(dimensions);
        let (root, steepness) = rest.split_at_mut(triangle(dimensions));
        Some(Self { modes, steepness, shift, root, log_ratio, experience })
    }

    /// Moves the steepness half way to what an evaluation saw: the mean Hessian in the latent variables.
    #[inline(always)]
    pub fn note_steepness<S: Simd>(&mut self, s: S, latent: &Latent, seen: &[Lanes]) {
        for (i, a) in latent.diagonal_scales().enumerate() {
            for b in latent.diagonal_scales().take(i + 1) {
                let steepness = &mut self.steepness[packed(a.dimension, b.dimension)];
                let mean = (steepness.get(s) + seen[packed(a.variable, b.variable)].get(s)) * 0.5;
                steepness.set(mean.abs().below(1e100).select(mean, 0.0));
            }
        }
    }
}

impl Shape {
    /// Sets the proposals from the normal approximation and the memory.
    #[simd]
    pub fn set<S: Simd>(&mut self, s: S, posterior: &Posterior, memory: &Memory) {
        let dimensions = posterior.mode.len();
        self.centre.clear();
        self.centre.extend_from_slice(memory.shift);
        solve_transposed(s, &posterior.factor, &mut self.centre);
        self.root.clear();
        self.root.extend_from_slice(memory.root);
        let mut volume = 1.0.get(s);
        for j in 0..dimensions {
            self.centre[j].increase(posterior.mode[j].get(s));
            self.root[triangle(j) + j].increase(1.0.get(s));
            solve_transposed(s, &posterior.factor, &mut self.root[triangle(j)..=triangle(j) + j]);
            volume *= posterior.factor[triangle(j) + j].get(s);
        }
        self.log_integral.set(posterior.height.get(s) + volume.ln() + memory.log_ratio.get(s));
        zero(&mut self.excess, dimensions + triangle(dimensions));
        self.draws = Lanes::ZERO;
    }

    /// Moves the memory towards what the last draws saw; the further, the more draws there were.
    #[simd]
    pub fn learn<S: Simd>(&mut self, s: S, log_integral: &Lanes, memory: &mut Memory) {
        let dimensions = self.centre.len();
        let surprise = log_integral.get(s) - self.log_integral.get(s);
        let is_finite = surprise.abs().below(1e3);
        let draws = is_finite.select(self.draws.get(s), 0.0);
        let experience = memory.experience.get(s).mul_add(RETENTION, draws);
        memory.experience.set(experience);
        memory.log_ratio.increase(is_finite.select(surprise * draws / (experience + 1.0), 0.0));

        // The normal approximation counts as a few draws for each number that is learnt.
        let (mean, root) = self.excess.split_at_mut(dimensions);
        for (moments, doubt) in
            [(&mut *mean, (3 * dimensions) as f64), (&mut *root, (3 * triangle(dimensions)) as f64)]
        {
            for moment in moments {
                moment.set(is_finite.select(moment.get(s) * draws / (experience + doubt), 0.0));
            }
        }
        // A Cholesky decomposition from the last row up gives an upper-triangular root.
        for j in (0..dimensions).rev() {
            let mut per_pivot = 1.0.get(s);
            for i in (0..=j).rev() {
                let mut rest = root[packed(i, j)].get(s) - mean[i].get(s) * mean[j].get(s);
                for k in j + 1..dimensions {
                    rest -= root[packed(i, k)].get(s) * root[packed(j, k)].get(s);
                }
                if i == j {
                    rest = (rest + 1.0).max(LEAST_VARIANCE);
                    per_pivot = rest.sqrt().recip();
                }
                root[packed(i, j)].set((rest * per_pivot).max(-MOST_GROWTH).min(MOST_GROWTH));
            }
        }
        for i in 0..dimensions {
            memory.root[packed(i, i)].increase(1.0.get(s));
            for (k, mean) in mean.iter().enumerate().skip(i) {
                memory.shift[i].add_product(memory.root[packed(i, k)].get(s), mean.get(s));
            }
            for j in (i..dimensions).rev() {
                let mut sum = (if i == j { -1.0 } else { 0.0 }).get(s);
                for k in i..=j {
                    sum = memory.root[packed(i, k)].get(s).mul_add(root[packed(k, j)].get(s), sum);
                }
                memory.root[packed(i, j)].set(sum);
            }
        }
    }
}
