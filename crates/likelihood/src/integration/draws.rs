//! The draws that an evaluation uses.

use electio_numerics::lanes::{Lanes, Load, Simd, WIDTH};
use electio_numerics::sequence::{MOST_POINTS, Points, Sequence, derive_seed};
use fearless_simd_macros::simd;

use crate::derivatives::fill;
use crate::mixing::TaskDraws;

/// The log-weight of a lane that holds no draw.
const UNUSED: f64 = -1e300;

/// The fewest and the most points in a task, unless it has no other draws.
const TASK_POINTS: [usize; 2] = [16, 256];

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
    /// How many each person has: a power of two up to [`Self::MOST`]. The fewest are [`Self::FEWEST`], or half as many if no
    /// class has more than one dimension for a person.
    pub counts: Vec<usize>,
    /// Whether evaluations improve the proposals for later ones. It makes the value depend on what came before,
    /// so it should be off while the likelihood is maximised, and each such evaluation should have a new seed.
    pub learns: bool,
    /// For each block of people and each class, what is known of the posteriors.
    pub(crate) memory: Vec<Lanes>,
}

impl AdaptiveDraws {
    /// The fewest draws for a person.
    pub const FEWEST: usize = 2 * WIDTH;
    /// The most draws for a person.
    pub const MOST: usize = MOST_POINTS;

    /// The most dimensions in which the draws are a lattice rule, whose error falls much faster.
    pub const LATTICE_DIMENSIONS: usize = 2;

    /// The same number of draws for each person.
    pub fn new(persons: usize, count: usize, seed: u64) -> Self {
        Self { seed, counts: vec![count; persons], learns: false, memory: Vec::new() }
    }
}

impl Draws {
    /// The rule for the tasks of some people, who are drawn in so many `dimensions` themselves.
    pub(crate) fn in_tasks(&self, people: &[usize], dimensions: usize, points: Option<usize>) -> TaskDraws {
        let (seed, count) = match self {
            Self::Fixed(fixed) => (fixed.seed, fixed.count),
            Self::Adaptive(own) => (own.seed, people.iter().map(|&n| own.counts[n]).max().unwrap_or(WIDTH)),
        };
        let suited = match (self, dimensions) {
            _ if count == 1 || dimensions == 0 => count,
            // Beside a rule that is as accurate, both errors must fall together.
            (Self::Adaptive(_), 1) => (count / 2).clamp(TASK_POINTS[0], TASK_POINTS[1]),
            // Each of the person's draws has other points, so their errors average out.
            _ => (2 * count.isqrt()).clamp(TASK_POINTS[0], TASK_POINTS[1]),
        };
        TaskDraws { seed: derive_seed(seed, u64::MAX), count: points.unwrap_or(suited.next_power_of_two()) }
    }
}

/// One person's draws.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DrawSet {
    /// For each block of sixteen draws, each dimension of the standard normal z.
    pub z: Vec<Lanes>,
    /// The log-weight of each draw. The weights have an expected sum of 1.
    pub log_weights: Vec<Lanes>,
}

impl DrawSet {
    /// Fills in `count` equally weighted draws: run number `run` of `points`.
    #[simd]
    pub fn fill<S: Simd>(&mut self, s: S, points: &Points, run: usize, count: usize) {
        points.fill(s, run, count, &mut self.z);
        for z in &mut self.z {
            z.set(z.get(s).normal_quantile());
        }
        self.log_weights.resize(count.div_ceil(WIDTH), Lanes::ZERO);
        fill(s, &mut self.log_weights, -(count as f64).ln());
        if !count.is_multiple_of(WIDTH) {
            self.log_weights[count / WIDTH].0[count % WIDTH..].fill(UNUSED);
        }
    }
}
