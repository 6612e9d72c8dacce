//! Importance draws for one person: antithetic Sobol points with logistic tails, a defensive share from the prior
//! (Hesterberg 1995), and a normal as control variate. In one or two dimensions a lattice rule takes the place of both
//! kinds of draws. "Importance sampling" in `docs/methods/kernel.md` has the formulas.

use electio_numerics::lanes::{Lanes, Load, Simd, Vector, WIDTH};
use electio_numerics::lattice::{Lattices, shift};
use electio_numerics::normal::LN_SQRT_TAU;
use electio_numerics::sequence::{Points, derive_seed};
use fearless_simd_macros::simd;

use super::adaptation::Adaptation;
use super::draws::{AdaptiveDraws, DrawSet};
use crate::derivatives::{add_outer, fill, triangle, zero};

/// One defensive draw is added for this many others, if that fills a block.
const DEFENSIVE_RATIO: usize = 4;
/// The control counts as at most e times the sum over the draws, since a guess that far off would only add noise.
const MOST_LOG_CONTROL: f64 = 1.0;
/// The control takes at most this share from that sum, so that the integral stays positive.
const MOST_REDUCTION: f64 = 0.7;
/// Beyond this log-ratio of proposal to prior the defensive term is lost in rounding, and the ratio might overflow.
const LARGEST_LOG_RATIO: f64 = 100.0;
/// The fewest points of a lattice rule in each number of dimensions. Sobol points do better with fewer.
const LATTICE_FROM: [usize; AdaptiveDraws::LATTICE_DIMENSIONS] = [16, 128];
/// A lattice reaches this many standard deviations to either side, of the prior or the posterior, whichever is more.
/// Each doubling of its points adds the second, so that what it cuts off stays below its error.
const REACH: (f64, f64) = (5.2, 0.2);
/// Its points are evenly spaced within about this many of the posterior's, and ever further apart beyond.
const CORE: f64 = 2.0;

/// The scale of the logistic tails. Wider ones make the integrand smoother at the faces of the unit cube, but
/// waste a share of the draws that grows with each dimension.
fn logistic_scale(dimensions: usize) -> f64 {
    (0.64 + 0.5 / dimensions as f64).min(0.85)
}

/// The proposal of one person.
#[derive(Clone, Debug, Default)]
pub(super) struct Proposal {
    /// One lane of an [`Adaptation`].
    centre: Vec<f64>,
    root: Vec<f64>,
    log_guess: f64,
    seed: u64,
    lattices: Lattices,
    is_lattice: bool,
    points: Vec<Lanes>,
    defensive: DrawSet,
    /// Each draw as t, the log of the density of t there, and its weight in the integral of the control.
    standard: Vec<Lanes>,
    log_densities: Vec<Lanes>,
    control_weights: Vec<Lanes>,
    /// The sum of those weights, whose expectation is 1.
    control_sum: f64,
    moments: Vec<Lanes>,
}

impl Proposal {
    pub fn new(dimensions: usize, seed: u64) -> Self {
        Self { seed, lattices: Lattices::new(dimensions), ..Self::default() }
    }

    /// Takes one lane of a block.
    #[inline(always)]
    pub fn take(&mut self, from: &Adaptation, lane: usize) {
        self.log_guess = from.log_guess.0[lane];
        for (own, all) in [(&mut self.centre, &from.centre), (&mut self.root, &from.root)] {
            own.clear();
            own.extend(all.iter().map(|lanes| lanes.0[lane]));
        }
    }

    /// Fills `drawn` with `count` draws, and the defensive ones.
    #[simd]
    pub fn draw<S: Simd>(&mut self, s: S, points: &Points, person: usize, count: usize, drawn: &mut DrawSet) {
        let dimensions = self.centre.len();
        self.is_lattice = LATTICE_FROM.get(dimensions - 1).is_some_and(|&fewest| count >= fewest);
        let defensive = if self.is_lattice { 0 } else { count / DEFENSIVE_RATIO / WIDTH * WIDTH };
        let blocks = (count + defensive) / WIDTH;
        for buffer in [&mut drawn.z, &mut self.standard] {
            buffer.resize(blocks * dimensions, Lanes::ZERO);
        }
        for buffer in [&mut drawn.log_weights, &mut self.log_densities, &mut self.control_weights] {
            buffer.resize(blocks, Lanes::ZERO);
        }
        if self.is_lattice {
            self.place_lattice(s, person, count, &mut drawn.z);
        } else {
            points.fill(s, 2 * person, count / 2, &mut self.points);
            self.place_antithetic_pairs(s, &mut drawn.z);
        }
        if defensive > 0 {
            self.defensive.fill(s, points, 2 * person + 1, defensive);
            drawn.z[count / WIDTH * dimensions..].copy_from_slice(&self.defensive.z);
            for block in count / WIDTH..blocks {
                self.standardise(s, &drawn.z[block * dimensions..][..dimensions], block);
            }
        }
        self.weigh(s, count, defensive, drawn);
    }

    /// Spreads a shifted lattice over a box of x, and takes t = a sinh(x / a) for the [`CORE`] a.
    #[inline(always)]
    fn place_lattice<S: Simd>(&mut self, s: S, person: usize, count: usize, z: &mut [Lanes]) {
        let (dimensions, seed) = (self.centre.len(), derive_seed(self.seed, person as u64));
        let lanes = Lanes(std::array::from_fn(|lane| lane as f64));
        let reach = REACH.0 + REACH.1 * f64::from((count / LATTICE_FROM[dimensions - 1]).ilog2());
        // These hold the volume of t that each point stands for, until the last step.
        fill(s, &mut self.log_densities, 1.0);
        for (d, &step) in self.lattices.steps(count).iter().enumerate() {
            let half_width = (reach / CORE / self.root[triangle(d) + d].abs().min(1.0)).asinh();
            let first = Lanes(lanes.0.map(|lane| (lane * step + shift(seed, d as u64)).fract()));
            for (block, volume) in self.log_densities.iter_mut().enumerate() {
                let v = first.get(s) + ((block * WIDTH) as f64 * step).fract();
                let rising = (v.above(1.0).select(v - 1.5, v - 0.5) * (2.0 * half_width)).exp();
                self.standard[block * dimensions + d].set((rising - rising.recip()) * (CORE / 2.0));
                volume.set(volume.get(s) * (rising + rising.recip()) * (CORE * half_width));
            }
        }
        let blocks = self.standard.chunks_exact(dimensions).zip(z.chunks_exact_mut(dimensions));
        for ((standard, z), volume) in blocks.zip(&mut self.log_densities) {
            volume.set(-volume.get(s).ln());
            for (d, z) in z.iter_mut().enumerate() {
                z.set(offset(s, &self.root, standard, d) + self.centre[d]);
            }
        }
    }

    /// After a lattice rule: a guess at the variance of the log of its integral, from how it integrates the control.
    pub fn lattice_variance(&self) -> Option<f64> {
        self.is_lattice.then(|| (1.0 - self.control_sum).powi(2))
    }

    /// Turns each block of points into a block of draws and its mirror image.
    #[inline(always)]
    fn place_antithetic_pairs<S: Simd>(&mut self, s: S, z: &mut [Lanes]) {
        let (dimensions, scale) = (self.centre.len(), logistic_scale(self.centre.len()));
        let pairs = self.standard.chunks_exact_mut(2 * dimensions).zip(z.chunks_exact_mut(2 * dimensions));
        let pairs = pairs.zip(self.log_densities.chunks_exact_mut(2));
        for (points, ((standard, z), log_densities)) in self.points.chunks_exact(dimensions).zip(pairs) {
            let mut density = 1.0.get(s);
            for (d, u) in points.iter().enumerate() {
                let u = u.get(s);
                let t = (u / u.complement()).ln() * scale;
                density *= u * u.complement() * scale.recip();
                standard[d].set(t);
                standard[dimensions + d].set(-t);
            }
            for (d, &centre) in self.centre.iter().enumerate() {
                let offset = offset(s, &self.root, &standard[..dimensions], d);
                z[d].set(offset + centre);
                z[dimensions + d].set(-offset + centre);
            }
            log_densities.fill(density.ln().lanes());
        }
    }

    /// Sets each draw's weight, and its weight in the integral of the control.
    #[inline(always)]
    fn weigh<S: Simd>(&mut self, s: S, count: usize, defensive: usize, drawn: &mut DrawSet) {
        let dimensions = self.centre.len();
        let log_volume = (0..dimensions).map(|d| self.root[triangle(d) + d]).product::<f64>().ln();
        // The log of count × proposal / prior, but for the terms that depend on the draw.
        let constant = dimensions as f64 * LN_SQRT_TAU - log_volume + (count as f64).ln();
        let mut control_sum = 0.0.get(s);
        let draws = drawn.z.chunks_exact(dimensions).zip(self.standard.chunks_exact(dimensions));
        let weights = drawn.log_weights.iter_mut().zip(&mut self.control_weights);
        for (((z, t), log_density), (weight, control)) in draws.zip(&self.log_densities).zip(weights) {
            let per_prior = half_square(s, z);
            let log_weight = log_weight(log_density.get(s) + per_prior + constant, defensive);
            weight.set(log_weight);
            control.set((log_weight + per_prior - half_square(s, t) - log_volume).exp());
            control_sum += control.get(s);
        }
        self.control_sum = control_sum.sum();
    }

    /// Finds t for a block of draws from the prior, and the log of the logistic density there.
    #[inline(always)]
    fn standardise<S: Simd>(&mut self, s: S, z: &[Lanes], block: usize) {
        let standard = &mut self.standard[block * z.len()..][..z.len()];
        let scale = logistic_scale(z.len());
        let (mut sum, mut product) = ((-scale.ln() * z.len() as f64).get(s), 1.0.get(s));
        for d in (0..z.len()).rev() {
            let mut rest = z[d].get(s) - self.centre[d];
            for (e, t) in standard.iter().enumerate().skip(d + 1) {
                rest -= t.get(s) * self.root[triangle(e) + d];
            }
            let t = rest * self.root[triangle(d) + d].recip();
            standard[d].set(t);
            let exponent = t.abs() * (-1.0 / scale);
            sum += exponent;
            product *= exponent.exp() + 1.0;
        }
        self.log_densities[block].set(product.ln().mul_add(-2.0, sum));
    }

    /// The log of the integral, from the log of the weighted sum over the draws.
    pub fn correct(&self, log_sum: f64) -> f64 {
        let control_over_sum = (self.log_guess - log_sum).min(MOST_LOG_CONTROL).exp();
        let relative_correction = control_over_sum * (1.0 - self.control_sum);
        log_sum + relative_correction.max(-MOST_REDUCTION).ln_1p()
    }

    /// Notes in one lane how the posterior differs from the control, given the logs of the weighted sum and its terms.
    #[simd]
    pub fn measure<S: Simd>(
        &mut self,
        s: S,
        terms: &[Lanes],
        log_sum: f64,
        lane: usize,
        to: &mut Adaptation,
    ) {
        let dimensions = self.centre.len();
        zero(&mut self.moments, to.excess.len());
        let mut squares = 0.0.get(s);
        let (means, products) = self.moments.split_at_mut(dimensions);
        let draws = self.standard.chunks_exact(dimensions).zip(terms);
        for ((t, log_term), control) in draws.zip(&self.control_weights) {
            let posterior = (log_term.get(s) - log_sum).exp();
            let control = control.get(s) * self.control_sum.recip();
            let excess = posterior - control;
            squares = posterior.mul_add(posterior, control.mul_add(control, squares));
            for (mean, t) in means.iter_mut().zip(t) {
                mean.add_product(excess, t.get(s));
            }
            add_outer(products, excess, t);
        }
        for (excess, moment) in to.excess.iter_mut().zip(&self.moments) {
            excess.0[lane] = moment.get(s).sum();
        }
        to.draws.0[lane] = 2.0 / squares.sum();
    }
}

/// Element d of root × t.
#[inline(always)]
fn offset<S: Simd>(s: S, root: &[f64], t: &[Lanes], d: usize) -> Vector<S> {
    let mut sum = 0.0.get(s);
    for (e, t) in t.iter().enumerate().skip(d) {
        sum = t.get(s).mul_add(root[triangle(e) + d], sum);
    }
    sum
}

#[inline(always)]
fn half_square<S: Simd>(s: S, x: &[Lanes]) -> Vector<S> {
    let mut sum = 0.0.get(s);
    for x in x {
        sum = x.get(s).mul_add(x.get(s), sum);
    }
    sum * 0.5
}

/// The balance heuristic: −ln(count × proposal / prior + defensive), given the log of the first term.
#[inline(always)]
fn log_weight<S: Simd>(log_ratio: Vector<S>, defensive: usize) -> Vector<S> {
    if defensive == 0 {
        return -log_ratio;
    }
    let capped = log_ratio.min(LARGEST_LOG_RATIO);
    capped - log_ratio - (capped.exp() + defensive as f64).ln()
}
