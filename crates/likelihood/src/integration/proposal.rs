//! Importance draws for one person.
//!
//! Most are antithetic Sobol points with logistic tails, centred and scaled by the normal approximation to the
//! posterior. A person with many draws takes a *defensive* share from the prior too (Hesterberg 1995). That
//! bounds the weights where the approximation is poor: a skewed posterior, or one with a second mode.

use electio_numerics::lanes::{Lanes, Load, Simd, Vector, WIDTH};
use electio_numerics::normal::LN_SQRT_TAU;
use electio_numerics::sequence::Points;
use fearless_simd_macros::simd;

use super::draws::Sample;
use super::posterior::{Posterior, solve_transposed};
use crate::derivatives::triangle;

/// The scale of the logistic distribution, in posterior standard deviations.
const LOGISTIC_SCALE: f64 = 0.64;
/// One defensive draw is added for this many others, if that fills a block.
const DEFENSIVE_RATIO: usize = 8;

/// The proposal of one person.
#[derive(Clone, Debug, Default)]
pub(super) struct Proposal {
    mode: Vec<f64>,
    /// As in [`Posterior::factor`].
    factor: Vec<f64>,
    points: Vec<Lanes>,
    defensive: Sample,
}

impl Proposal {
    /// Takes the approximation in one lane of a block.
    #[inline(always)]
    pub fn take(&mut self, posterior: &Posterior, lane: usize) {
        for (own, all) in [(&mut self.mode, &posterior.mode), (&mut self.factor, &posterior.factor)] {
            own.clear();
            own.extend(all.iter().map(|lanes| lanes.0[lane]));
        }
    }

    /// Fills `sample` with `count` draws, and the defensive ones.
    #[simd]
    pub fn draw<S: Simd>(&mut self, s: S, points: &Points, person: usize, count: usize, sample: &mut Sample) {
        let dimensions = self.mode.len();
        let defensive = count / DEFENSIVE_RATIO / WIDTH * WIDTH;
        let widths: f64 = (0..dimensions).map(|d| self.factor[triangle(d) + d] * LOGISTIC_SCALE).product();
        // The log of the proposal's density over the prior's, but for the terms that depend on the draw.
        let constant = dimensions as f64 * LN_SQRT_TAU - widths.ln() + (count as f64).ln();
        sample.z.clear();
        sample.log_weights.clear();

        points.fill(s, 2 * person, count / 2, &mut self.points);
        for offsets in self.points.chunks_exact_mut(dimensions) {
            let mut density = 1.0.get(s);
            for offset in &mut *offsets {
                let u = offset.get(s);
                density *= u * u.complement();
                offset.set((u / u.complement()).ln() * LOGISTIC_SCALE);
            }
            solve_transposed(s, &self.factor, offsets);
            let log_density = density.ln() + constant;
            for side in [1.0, -1.0] {
                let mut log_ratio = log_density;
                for (offset, &mode) in offsets.iter().zip(&self.mode) {
                    let z = offset.get(s).mul_add(side, mode);
                    log_ratio = (z * 0.5).mul_add(z, log_ratio);
                    sample.z.push(z.lanes());
                }
                sample.log_weights.push(log_weight(log_ratio, defensive).lanes());
            }
        }

        if defensive > 0 {
            self.defensive.fill(s, points, 2 * person + 1, defensive);
            sample.z.extend_from_slice(&self.defensive.z);
            for z in self.defensive.z.chunks_exact(dimensions) {
                sample.log_weights.push(log_weight(self.log_ratio(s, z) + constant, defensive).lanes());
            }
        }
    }

    /// The terms that depend on the draw, for a draw from the prior.
    #[inline(always)]
    fn log_ratio<S: Simd>(&self, s: S, z: &[Lanes]) -> Vector<S> {
        let (mut sum, mut product) = (0.0.get(s), 1.0.get(s));
        for d in 0..z.len() {
            let mut offset = (z[d].get(s) - self.mode[d]) / self.factor[triangle(d) + d];
            for (e, z) in z.iter().enumerate().skip(d + 1) {
                offset = (z.get(s) - self.mode[e]).mul_add(self.factor[triangle(e) + d], offset);
            }
            let exponent = offset.abs() * (-1.0 / LOGISTIC_SCALE);
            sum += (z[d].get(s) * 0.5).mul_add(z[d].get(s), exponent);
            product *= exponent.exp() + 1.0;
        }
        product.ln().mul_add(-2.0, sum)
    }
}

/// The balance heuristic: −ln(count × proposal / prior + defensive), given the log of the first term.
#[inline(always)]
fn log_weight<S: Simd>(log_ratio: Vector<S>, defensive: usize) -> Vector<S> {
    if defensive == 0 {
        return -log_ratio;
    }
    let capped = log_ratio.min(100.0);
    capped - log_ratio - (capped.exp() + defensive as f64).ln()
}
