//! The draws that an evaluation uses.

use electio_numerics::lanes::{Lanes, Load, Simd, WIDTH};
use electio_numerics::sequence::{MOST_POINTS, Points, Sequence};
use fearless_simd_macros::simd;

/// The log-weight of a lane that holds no draw.
const UNUSED: f64 = -1e300;

/// How to take the integral over random coefficients. A model without any ignores this.
#[derive(Clone, Debug)]
pub enum Draws {
    /// The usual simulated likelihood. Derivatives are exactly those of the simulated value.
    Fixed(FixedDraws),
    /// Importance sampling around each person's posterior. Derivatives estimate those of the integral.
    Adaptive(AdaptiveDraws),
}

/// Equally weighted draws from the distribution of the coefficients.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedDraws {
    /// How they are placed.
    pub sequence: Sequence,
    /// How many each person has.
    pub count: usize,
    /// The seed.
    pub seed: u64,
}

/// Draws that follow each person's posterior.
#[derive(Clone, Debug)]
pub struct AdaptiveDraws {
    /// Different seeds give independent draws.
    pub seed: u64,
    /// How many each person has: a power of two from [`Self::FEWEST`] to [`Self::MOST`].
    pub counts: Vec<usize>,
    /// Blocks of people × classes × dimensions: the last posterior modes, where the next search starts.
    pub(crate) modes: Vec<Lanes>,
}

impl AdaptiveDraws {
    /// The fewest draws for a person.
    pub const FEWEST: usize = 2 * WIDTH;
    /// The most draws for a person.
    pub const MOST: usize = MOST_POINTS;

    /// The same number of draws for each person.
    pub fn new(persons: usize, count: usize, seed: u64) -> Self {
        Self { seed, counts: vec![count; persons], modes: Vec::new() }
    }
}

/// One person's draws.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    /// For each block of sixteen draws, each dimension of the standard normal z.
    pub z: Vec<Lanes>,
    /// The log-weight of each draw. The weights have an expected sum of 1.
    pub log_weights: Vec<Lanes>,
    /// The log of the integral of a control variate, and the relative error that these draws make in it.
    pub control: Option<(f64, f64)>,
}

impl Sample {
    /// The log of the integral, from the log of the weighted sum over these draws.
    pub fn correct(&self, log_sum: f64) -> f64 {
        let Some((log_control, error)) = self.control else { return log_sum };
        // The limits matter only for a control that is far from the integrand, and keep the result positive.
        log_sum + (-(log_control - log_sum).min(1.0).exp() * error).max(-0.7).ln_1p()
    }

    /// Fills in `count` equally weighted draws: run number `run` of `points`.
    #[simd]
    pub fn fill<S: Simd>(&mut self, s: S, points: &Points, run: usize, count: usize) {
        points.fill(s, run, count, &mut self.z);
        for z in &mut self.z {
            z.set(z.get(s).normal_quantile());
        }
        self.log_weights.clear();
        self.log_weights.resize(count.div_ceil(WIDTH), Lanes::splat(-(count as f64).ln()));
        if !count.is_multiple_of(WIDTH) {
            self.log_weights[count / WIDTH].0[count % WIDTH..].fill(UNUSED);
        }
    }
}
