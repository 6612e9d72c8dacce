//! Importance draws for one person.
//!
//! Most are antithetic Sobol points with logistic tails, placed by the person's [`Shape`]. A person with many
//! draws takes a *defensive* share from the prior too (Hesterberg 1995). That bounds the weights where the shape
//! is poor, as for a posterior with a second mode.
//!
//! The normal of the same shape is a control variate: its integral and moments are known, so the draws only have
//! to find how the posterior differs from it.

use electio_numerics::lanes::{Lanes, Load, Simd, Vector, WIDTH};
use electio_numerics::normal::LN_SQRT_TAU;
use electio_numerics::sequence::Points;
use fearless_simd_macros::simd;

use super::draws::Sample;
use super::shape::Shape;
use crate::derivatives::{add_outer, triangle, zero};

/// One defensive draw is added for this many others, if that fills a block.
const DEFENSIVE_RATIO: usize = 4;

/// The scale of the logistic tails. Wider ones make the integrand smoother at the faces of the unit cube, but
/// waste a share of the draws that grows with each dimension.
fn logistic_scale(dimensions: usize) -> f64 {
    (0.64 + 0.5 / dimensions as f64).min(0.85)
}

/// The proposal of one person.
#[derive(Clone, Debug, Default)]
pub(super) struct Proposal {
    /// One lane of a [`Shape`].
    centre: Vec<f64>,
    root: Vec<f64>,
    log_guess: f64,
    points: Vec<Lanes>,
    defensive: Sample,
    /// Each draw as t, and its weight in the integral of the control.
    standard: Vec<Lanes>,
    control_weights: Vec<Lanes>,
    /// The sum of those weights, whose expectation is 1.
    control_sum: f64,
    moments: Vec<Lanes>,
}

impl Proposal {
    /// Takes one lane of a block.
    #[inline(always)]
    pub fn take(&mut self, shape: &Shape, lane: usize) {
        self.log_guess = shape.log_integral.0[lane];
        for (own, all) in [(&mut self.centre, &shape.centre), (&mut self.root, &shape.root)] {
            own.clear();
            own.extend(all.iter().map(|lanes| lanes.0[lane]));
        }
    }

    /// Fills `sample` with `count` draws, and the defensive ones.
    #[simd]
    pub fn draw<S: Simd>(&mut self, s: S, points: &Points, person: usize, count: usize, sample: &mut Sample) {
        let scale = logistic_scale(self.centre.len());
        let dimensions = self.centre.len();
        let defensive = count / DEFENSIVE_RATIO / WIDTH * WIDTH;
        let log_volume = (0..dimensions).map(|d| self.root[triangle(d) + d]).product::<f64>().ln();
        // The log of count × proposal / prior, but for the terms that depend on the draw.
        let constant = dimensions as f64 * (LN_SQRT_TAU - scale.ln()) - log_volume + (count as f64).ln();
        let blocks = (count + defensive) / WIDTH;
        for (buffer, width) in [
            (&mut sample.z, dimensions),
            (&mut self.standard, dimensions),
            (&mut sample.log_weights, 1),
            (&mut self.control_weights, 1),
        ] {
            buffer.resize(blocks * width, Lanes::ZERO);
        }

        // The log of the proposal's density waits in the place of each weight.
        points.fill(s, 2 * person, count / 2, &mut self.points);
        let pairs =
            self.standard.chunks_exact_mut(2 * dimensions).zip(sample.z.chunks_exact_mut(2 * dimensions));
        for ((points, (standard, z)), densities) in
            self.points.chunks_exact(dimensions).zip(pairs).zip(sample.log_weights.chunks_exact_mut(2))
        {
            let mut density = 1.0.get(s);
            for (d, u) in points.iter().enumerate() {
                let u = u.get(s);
                let t = (u / u.complement()).ln() * scale;
                density *= u * u.complement();
                standard[d].set(t);
                standard[dimensions + d].set(-t);
            }
            for (d, &centre) in self.centre.iter().enumerate() {
                let mut offset = 0.0.get(s);
                for (e, t) in standard[..dimensions].iter().enumerate().skip(d) {
                    offset = t.get(s).mul_add(self.root[triangle(e) + d], offset);
                }
                z[d].set(offset + centre);
                z[dimensions + d].set(-offset + centre);
            }
            densities.fill(density.ln().lanes());
        }
        if defensive > 0 {
            self.defensive.fill(s, points, 2 * person + 1, defensive);
            sample.z[count / WIDTH * dimensions..].copy_from_slice(&self.defensive.z);
            for block in count / WIDTH..blocks {
                sample.log_weights[block] =
                    self.standardise(s, &sample.z[block * dimensions..][..dimensions], block).lanes();
            }
        }

        let mut control_sum = 0.0.get(s);
        let draws = sample.z.chunks_exact(dimensions).zip(self.standard.chunks_exact(dimensions));
        for ((z, t), (weight, control)) in
            draws.zip(sample.log_weights.iter_mut().zip(&mut self.control_weights))
        {
            let per_prior = half_square(s, z);
            let log_weight = log_weight(weight.get(s) + per_prior + constant, defensive);
            weight.set(log_weight);
            control.set((log_weight + per_prior - half_square(s, t) - log_volume).exp());
            control_sum += control.get(s);
        }
        self.control_sum = control_sum.sum();
    }

    /// Finds t for a block of draws from the prior, and the log of the logistic density there.
    #[inline(always)]
    fn standardise<S: Simd>(&mut self, s: S, z: &[Lanes], block: usize) -> Vector<S> {
        let standard = &mut self.standard[block * z.len()..][..z.len()];
        let (mut sum, mut product) = (0.0.get(s), 1.0.get(s));
        for d in (0..z.len()).rev() {
            let mut rest = z[d].get(s) - self.centre[d];
            for (e, t) in standard.iter().enumerate().skip(d + 1) {
                rest -= t.get(s) * self.root[triangle(e) + d];
            }
            let t = rest * self.root[triangle(d) + d].recip();
            standard[d].set(t);
            let exponent = t.abs() * (-1.0 / logistic_scale(z.len()));
            sum += exponent;
            product *= exponent.exp() + 1.0;
        }
        product.ln().mul_add(-2.0, sum)
    }

    /// The log of the integral, from the log of the weighted sum over the draws.
    pub fn correct(&self, log_sum: f64) -> f64 {
        // The limits matter only for a guess that is far off, and keep the result positive.
        log_sum + ((self.log_guess - log_sum).min(1.0).exp() * (1.0 - self.control_sum)).max(-0.7).ln_1p()
    }

    /// Notes in one lane of `shape` how the posterior differs from the control. `log_terms` are the logs of the
    /// terms of the weighted sum.
    #[simd]
    pub fn review<S: Simd>(
        &mut self,
        s: S,
        log_terms: &[Lanes],
        log_sum: f64,
        shape: &mut Shape,
        lane: usize,
    ) {
        let dimensions = self.centre.len();
        zero(&mut self.moments, shape.excess.len());
        let mut squares = 0.0.get(s);
        let (means, products) = self.moments.split_at_mut(dimensions);
        for ((t, log_term), control) in
            self.standard.chunks_exact(dimensions).zip(log_terms).zip(&self.control_weights)
        {
            let (posterior, control) =
                ((log_term.get(s) - log_sum).exp(), control.get(s) * self.control_sum.recip());
            let excess = posterior - control;
            squares = posterior.mul_add(posterior, control.mul_add(control, squares));
            for (mean, t) in means.iter_mut().zip(t) {
                mean.add_product(excess, t.get(s));
            }
            add_outer(products, excess, t);
        }
        for (excess, moment) in shape.excess.iter_mut().zip(&self.moments) {
            excess.0[lane] = moment.get(s).sum();
        }
        shape.draws.0[lane] = 2.0 / squares.sum();
    }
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
    let capped = log_ratio.min(100.0);
    capped - log_ratio - (capped.exp() + defensive as f64).ln()
}
