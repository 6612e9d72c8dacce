//! Importance draws for one person.
//!
//! Most are antithetic Sobol points with logistic tails, centred and scaled by the normal approximation to the
//! posterior. A person with many draws takes a *defensive* share from the prior too (Hesterberg 1995). That
//! bounds the weights where the approximation is poor: a skewed posterior, or one with a second mode.
//!
//! The normal approximation is a control variate too: its integral is known, so the draws only have to find
//! how the posterior differs from it.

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
    height: f64,
    /// As in [`Posterior::factor`].
    factor: Vec<f64>,
    points: Vec<Lanes>,
    defensive: Sample,
}

impl Proposal {
    /// Takes the approximation in one lane of a block.
    #[inline(always)]
    pub fn take(&mut self, posterior: &Posterior, lane: usize) {
        self.height = posterior.height.0[lane];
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
        let log_volume = (0..dimensions).map(|d| self.factor[triangle(d) + d]).product::<f64>().ln();
        // The log of count × proposal / prior, but for the terms that depend on the draw.
        let constant =
            dimensions as f64 * (LN_SQRT_TAU - LOGISTIC_SCALE.ln()) - log_volume + (count as f64).ln();
        let mut normal_mass = 0.0.get(s);
        sample.z.clear();
        sample.log_weights.clear();

        points.fill(s, 2 * person, count / 2, &mut self.points);
        for offsets in self.points.chunks_exact_mut(dimensions) {
            let (mut density, mut log_normal) = (1.0.get(s), (-log_volume).get(s));
            for offset in &mut *offsets {
                let u = offset.get(s);
                let standard = (u / u.complement()).ln() * LOGISTIC_SCALE;
                density *= u * u.complement();
                log_normal = (standard * -0.5).mul_add(standard, log_normal);
                offset.set(standard);
            }
            solve_transposed(s, &self.factor, offsets);
            let log_density = density.ln() + constant;
            for side in [1.0, -1.0] {
                let mut half_square = 0.0.get(s);
                for (offset, &mode) in offsets.iter().zip(&self.mode) {
                    let z = offset.get(s).mul_add(side, mode);
                    half_square = (z * 0.5).mul_add(z, half_square);
                    sample.z.push(z.lanes());
                }
                let log_weight = log_weight(log_density + half_square, defensive);
                normal_mass += (log_weight + half_square + log_normal).exp();
                sample.log_weights.push(log_weight.lanes());
            }
        }

        if defensive > 0 {
            self.defensive.fill(s, points, 2 * person + 1, defensive);
            sample.z.extend_from_slice(&self.defensive.z);
            for z in self.defensive.z.chunks_exact(dimensions) {
                let (log_logistic, log_normal) = self.log_kernels(s, z);
                let log_weight = log_weight(log_logistic + constant, defensive);
                normal_mass += (log_weight + log_normal - log_volume).exp();
                sample.log_weights.push(log_weight.lanes());
            }
        }
        sample.control = Some((self.height + log_volume, normal_mass.sum() - 1.0));
    }

    /// The logs of the proposal and of the normal approximation over the prior, but for their constants.
    #[inline(always)]
    fn log_kernels<S: Simd>(&self, s: S, z: &[Lanes]) -> (Vector<S>, Vector<S>) {
        let (mut logistic, mut normal, mut product) = (0.0.get(s), 0.0.get(s), 1.0.get(s));
        for d in 0..z.len() {
            let mut standard = (z[d].get(s) - self.mode[d]) / self.factor[triangle(d) + d];
            for (e, z) in z.iter().enumerate().skip(d + 1) {
                standard = (z.get(s) - self.mode[e]).mul_add(self.factor[triangle(e) + d], standard);
            }
            let half_square = z[d].get(s) * z[d].get(s) * 0.5;
            let exponent = standard.abs() * (-1.0 / LOGISTIC_SCALE);
            logistic += half_square + exponent;
            normal += (standard * -0.5).mul_add(standard, half_square);
            product *= exponent.exp() + 1.0;
        }
        (product.ln().mul_add(-2.0, logistic), normal)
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
