//! One person's weighted sums of derivatives over draws, in the slots.
//!
//! Slot p changes its underlying variable k by a factor f_p: 1 for a location and a dimension of z for a scale. So with
//! g and H the derivatives at a draw, the sums are those of f_p g_k and f_p f_q (H_kl + g_k g_l). Among the
//! locations the two parts of that are kept apart, since what is linear in H can wait until it has been averaged.

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::reparameterisation::Reparameterisation;
use crate::derivatives::{Derivatives, Order, add_products, add_scaled, packed, scratch, triangle, zero};
use crate::mixing::{Conditional, Underlying};

/// The blocks of draws whose gradients are multiplied out together.
const HELD_BLOCKS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Sums {
    /// The variable and the dimension of each slot that is a scale.
    scales: Vec<(usize, usize)>,
    /// The sums, with H alone in the rows of the locations.
    sums: Derivatives,
    /// The sum of gg', but for the blocks whose weights and gradients are still held.
    products: Vec<f64>,
    weights: Vec<Lanes>,
    gradients: Vec<Lanes>,
    /// Work space: a row of a triangle, and a column of the held gradients times their weights.
    row: Vec<Lanes>,
    weighted: Vec<Lanes>,
}

impl Sums {
    pub fn new(underlying: &Underlying, deferred: usize) -> Self {
        let scales = underlying.estimated_scales().map(|scale| (scale.variable, scale.dimension)).collect();
        Self { scales, sums: Derivatives::deferring(deferred), ..Self::default() }
    }

    /// The number of slots.
    pub fn slots(&self, variables: usize) -> usize {
        variables + self.scales.len()
    }

    #[inline(always)]
    pub fn reset(&mut self, variables: usize, order: Order) {
        self.sums.reset(self.slots(variables), order);
        self.products.clear();
        self.products.resize(if order == Order::Hessian { triangle(variables) } else { 0 }, 0.0);
    }

    /// Multiplies everything so far by a factor.
    pub fn rescale(&mut self, factor: f64) {
        let kept = self.sums.hessian.iter_mut().skip(triangle(self.sums.deferred));
        let lanes = self.sums.gradient.iter_mut().chain(kept).chain(&mut self.weights);
        lanes.flat_map(|lanes| &mut lanes.0).chain(&mut self.products).for_each(|sum| *sum *= factor);
    }

    /// Adds a block of draws. If their gradient is reparameterised, so are the rows of the scales.
    #[simd]
    pub fn add<S: Simd>(
        &mut self,
        s: S,
        class: &Conditional,
        z: &[Lanes],
        weight: &Lanes,
        mut reparameterisation: Option<&mut Reparameterisation>,
    ) {
        let Conditional { underlying, derivatives: at, .. } = class;
        let (variables, w) = (underlying.len(), weight.get(s));
        let Derivatives { gradient, hessian, deferred } = &mut self.sums;
        add_scaled(gradient, w, &at.gradient);
        for (sum, &(k, d)) in gradient[variables..].iter_mut().zip(&self.scales) {
            sum.add_product(w * z[d].get(s), at.gradient[k].get(s));
        }
        if hessian.is_empty() {
            return;
        }
        add_scaled(&mut hessian[triangle(*deferred)..], w, &at.hessian[triangle(*deferred)..]);

        let (row, mut slot) = (scratch(&mut self.row, gradient.len()), variables);
        for (nth, own) in self.scales.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let (k, (locations, scales)) = (own[0].0, row.split_at_mut(variables));
            if let Some(reparameterisation) = &mut reparameterisation {
                reparameterisation.second_row(s, underlying, nth, locations);
            } else {
                for (l, element) in locations.iter_mut().enumerate() {
                    element.set(at.hessian[packed(k, l)].get(s));
                }
            }
            add_scaled(locations, at.gradient[k].get(s), &at.gradient);
            for (element, &(l, d)) in scales.iter_mut().zip(&self.scales[..slot - variables + own.len()]) {
                element.set(locations[l].get(s) * z[d].get(s));
            }
            for &(_, d) in own {
                add_scaled(&mut hessian[triangle(slot)..=triangle(slot) + slot], w * z[d].get(s), row);
                slot += 1;
            }
        }

        self.weights.push(*weight);
        self.gradients.extend_from_slice(&at.gradient);
        if self.weights.len() == HELD_BLOCKS {
            self.multiply_out(s);
        }
    }

    #[simd]
    fn multiply_out<S: Simd>(&mut self, s: S) {
        let variables = self.gradients.len() / self.weights.len().max(1);
        let weighted = scratch(&mut self.weighted, self.weights.len());
        for a in 0..variables {
            for ((weighted, weight), gradient) in
                weighted.iter_mut().zip(&self.weights).zip(self.gradients.chunks_exact(variables))
            {
                weighted.set(weight.get(s) * gradient[a].get(s));
            }
            zero(&mut self.row, a + 1);
            add_products(s, weighted, &self.gradients, variables, &mut self.row);
            for (product, lanes) in self.products[triangle(a)..].iter_mut().zip(&self.row) {
                *product += lanes.get(s).sum();
            }
        }
        self.weights.clear();
        self.gradients.clear();
    }

    /// Writes `share` times the sums to one lane: H among the locations to `h`, and the rest to `to`.
    #[simd]
    pub fn store<S: Simd>(&mut self, s: S, share: f64, lane: usize, to: &mut Derivatives, h: &mut [Lanes]) {
        store_means(s, &self.sums.gradient, share, lane, &mut to.gradient);
        if self.sums.hessian.is_empty() {
            return;
        }
        self.multiply_out(s);
        for (product, mean) in self.products.iter().zip(&mut to.hessian) {
            mean.0[lane] = product * share;
        }
        let (first, end) = (triangle(self.sums.deferred), self.products.len());
        store_means(s, &self.sums.hessian[first..end], share, lane, &mut h[first..]);
        store_means(s, &self.sums.hessian[end..], share, lane, &mut to.hessian[end..]);
    }
}

/// Adds up the lanes of each of `sums`, and writes `share` times that to one lane of `means`.
#[inline(always)]
pub(super) fn store_means<S: Simd>(s: S, sums: &[Lanes], share: f64, lane: usize, means: &mut [Lanes]) {
    for (sum, mean) in sums.iter().zip(means) {
        mean.0[lane] = sum.get(s).sum() * share;
    }
}
