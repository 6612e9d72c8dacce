//! Derivatives along draws that move with the posterior.
//!
//! When a parameter changes, the posterior of z moves so as to keep the coefficients where the person's choices
//! put them. Derivatives at fixed z ignore this, and are differences of large noisy terms for a person with many
//! tasks. Here the derivative in each location k is replaced by D_k = ∂_k − G_k·∇_z, where G is the
//! [response](super::posterior::Posterior::response) of the mode. By integration by parts the integral's
//! derivatives stay the same for any G, and with this G most of the noise cancels.
//!
//! For slots p and q, of variables k and l and with factors f (1 or a dimension of z), and F = P(u(z)) φ(z):
//! ∂_p L = ∫ D_k (f_p F) and ∂_p ∂_q L = ∫ D_k D_l (f_p f_q F).

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::posterior::{InDraws, Posterior};
use crate::derivatives::{Derivatives, add_products, packed, scratch, triangle, zero};
use crate::mixing::Latent;

#[derive(Clone, Debug, Default)]
pub(super) struct Transport {
    /// Dimensions × latent variables: −G for one person. And its transpose.
    response: Vec<f64>,
    transposed: Vec<f64>,
    in_draws: InDraws,
    /// The person's weighted sums of z_d D_k ln F (dimensions × latent variables), and then of the second
    /// derivatives of ln P among the random variables (a triangle, by their dimensions).
    pub sums: Vec<Lanes>,
    /// The same as posterior means, with a person in each lane.
    pub means: Vec<Lanes>,
    line: Vec<Lanes>,
}

impl Transport {
    /// Turns to the person in one lane of a block.
    #[inline(always)]
    pub fn take(&mut self, posterior: &Posterior, lane: usize, variables: usize) {
        let dimensions = posterior.mode.len();
        self.response.clear();
        self.response.extend(posterior.response.iter().map(|lanes| -lanes.0[lane]));
        self.transposed.clear();
        self.transposed.extend((0..variables).flat_map(|k| self.response[k..].iter().step_by(variables)));
        zero(&mut self.sums, dimensions * variables + triangle(dimensions));
    }

    /// Turns the derivatives of ln P in the latent variables into D_k ln F and D_k D_l ln F.
    #[simd]
    pub fn carry<S: Simd>(
        &mut self,
        s: S,
        latent: &Latent,
        z: &[Lanes],
        weight: &Lanes,
        at: &mut Derivatives,
    ) {
        let (dimensions, size) = (z.len(), latent.len());
        self.in_draws.set(s, latent, at, z);
        let InDraws { gradient, hessian, mixed } = &mut self.in_draws;
        let response = &self.response[..];
        add_products(s, gradient, response, size, &mut at.gradient);
        if at.hessian.is_empty() {
            return;
        }
        for (z, sums) in z.iter().zip(self.sums.chunks_exact_mut(size)) {
            let weighted = z.get(s) * weight.get(s);
            for (sum, slope) in sums.iter_mut().zip(&at.gradient) {
                sum.add_product(weighted, slope.get(s));
            }
        }

        let bends = &mut self.sums[dimensions * size..];
        for (i, a) in latent.diagonal_scales().enumerate() {
            for b in latent.diagonal_scales().take(i + 1) {
                bends[packed(a.dimension, b.dimension)]
                    .add_product(weight.get(s), at.hessian[packed(a.variable, b.variable)].get(s));
            }
        }

        // With Y the mixed derivatives and Q the Hessian in z, the change is −G'Z − Z'G for Z = Y − QG / 2.
        let line = scratch(&mut self.line, dimensions);
        for (d, mixed) in mixed.chunks_exact_mut(size).enumerate() {
            for (e, half) in line.iter_mut().enumerate() {
                half.set(hessian[packed(d, e)].get(s) * 0.5);
            }
            add_products(s, line, response, size, mixed);
        }
        for (k, transposed) in self.transposed.chunks_exact(dimensions).enumerate() {
            for (d, element) in line.iter_mut().enumerate() {
                element.set(mixed[d * size + k].get(s));
            }
            let row = &mut at.hessian[triangle(k)..=triangle(k) + k];
            add_products(s, line, response, size, row);
            add_products(s, transposed, mixed, size, row);
        }
    }

    /// Adds the terms in which D acts on the factors f, for a block of people. `means` holds the posterior
    /// means of f_p D_k ln F and of f_p f_q (D_k D_l F) / F.
    #[simd]
    pub fn finish<S: Simd>(
        &mut self,
        s: S,
        slots: &[(usize, Option<usize>)],
        posterior: &Posterior,
        means: &mut Derivatives,
    ) {
        let size = posterior.response.len() / posterior.mode.len();
        // −D_k f for the factor of a slot, and the mean of that factor times D_k ln F.
        let pull = |k: usize, factor: Option<usize>| {
            factor.map_or(&Lanes::ZERO, |d| &posterior.response[d * size + k])
        };
        let moment = |factor: Option<usize>, k: usize| {
            factor.map_or(&means.gradient[k], |d| &self.means[d * size + k])
        };
        if !means.hessian.is_empty() {
            for (p, &(k, f)) in slots.iter().enumerate().skip(size) {
                for (element, &(l, g)) in means.hessian[triangle(p)..=triangle(p) + p].iter_mut().zip(slots) {
                    let (k_f, k_g) = (pull(k, f).get(s), pull(k, g).get(s));
                    let (l_f, l_g) = (pull(l, f).get(s), pull(l, g).get(s));
                    let on_k = l_f * moment(g, k).get(s) + l_g * moment(f, k).get(s);
                    let on_l = k_f * moment(g, l).get(s) + k_g * moment(f, l).get(s);
                    element.increase(k_f * l_g + l_f * k_g - on_k - on_l);
                }
            }
        }
        for (slope, &(k, f)) in means.gradient.iter_mut().zip(slots) {
            slope.increase(-pull(k, f).get(s));
        }
    }
}
