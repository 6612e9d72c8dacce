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
//!
//! G is the same at every draw. So among the locations, where f is 1, the Hessian is carried after it is averaged.

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::posterior::{InDraws, Posterior};
use crate::derivatives::{Derivatives, add_products, packed, scratch, triangle, zero};
use crate::mixing::{Latent, Scale};

#[derive(Clone, Debug, Default)]
pub(super) struct Transport {
    /// Dimensions × latent variables: −G for one person.
    response: Vec<f64>,
    /// The variables that depend on z, and those of them with an estimated scale.
    random: Vec<usize>,
    scaled: Vec<usize>,
    /// Random × scaled variables: how far D_k moves each, for one person.
    moves: Vec<f64>,
    /// Latent × scaled variables: the derivatives ∂_l D_k ln P at a draw.
    halfway: Vec<Lanes>,
    in_draws: InDraws,
    /// Dimensions × dimensions: the person's weighted sums of z_d D_k ln F, for the variable k that owns a dimension.
    pub sums: Vec<Lanes>,
    /// The same as posterior means, with a person in each lane.
    pub means: Vec<Lanes>,
    line: Vec<Lanes>,
}

impl Transport {
    pub fn new(latent: &Latent) -> Self {
        let variables = |scales: Vec<&Scale>| scales.iter().map(|scale| scale.variable).collect();
        let scaled = latent.diagonal_scales().filter(|scale| scale.parameter.is_some());
        Self {
            random: variables(latent.diagonal_scales().collect()),
            scaled: variables(scaled.collect()),
            ..Self::default()
        }
    }

    /// Turns to the person in one lane of a block.
    #[inline(always)]
    pub fn take(&mut self, latent: &Latent, posterior: &Posterior, lane: usize) {
        self.response.clear();
        self.response.extend(posterior.response.iter().map(|lanes| -lanes.0[lane]));
        self.moves.clear();
        for own in latent.scales.chunk_by(|a, b| a.variable == b.variable) {
            self.moves.extend(self.scaled.iter().map(|&k| {
                let through = |scale: &Scale| scale.value * self.response[scale.dimension * latent.len() + k];
                f64::from(own[0].variable == k) + own.iter().map(through).sum::<f64>()
            }));
        }
        zero(&mut self.sums, latent.dimensions.pow(2));
    }

    /// Turns the gradient of ln P in the latent variables into D_k ln F.
    #[simd]
    pub fn carry<S: Simd>(
        &mut self,
        s: S,
        latent: &Latent,
        z: &[Lanes],
        weight: &Lanes,
        at: &mut Derivatives,
    ) {
        self.in_draws.set_gradient(s, latent, &at.gradient, z);
        add_products(s, &self.in_draws.gradient, &self.response, latent.len(), &mut at.gradient);
        if at.hessian.is_empty() {
            return;
        }
        zero(&mut self.halfway, latent.len() * self.scaled.len());
        let line = scratch(&mut self.line, self.random.len());
        for (l, halfway) in self.halfway.chunks_exact_mut(self.scaled.len().max(1)).enumerate() {
            for (element, &j) in line.iter_mut().zip(&self.random) {
                element.set(at.hessian[packed(j, l)].get(s));
            }
            add_products(s, line, &self.moves, halfway.len(), halfway);
        }
        for scale in latent.diagonal_scales().filter(|scale| scale.parameter.is_some()) {
            let weighted = weight.get(s) * at.gradient[scale.variable].get(s);
            for (sums, z) in self.sums.chunks_exact_mut(z.len()).zip(z) {
                sums[scale.dimension].add_product(weighted, z.get(s));
            }
        }
    }

    /// After [`Self::carry`]: sets `row` to D_k D_l ln F, where k is the `nth` variable with an estimated scale.
    #[inline(always)]
    pub fn carry_row<S: Simd>(&mut self, s: S, latent: &Latent, nth: usize, row: &mut [Lanes]) {
        for (element, halfway) in row.iter_mut().zip(self.halfway.chunks_exact(self.scaled.len())) {
            element.set(halfway[nth].get(s));
        }
        // The slope of D_k ln F in z.
        let line = scratch(&mut self.line, latent.dimensions);
        for (slope, response) in line.iter_mut().zip(self.response.chunks_exact(row.len())) {
            slope.set((-response[self.scaled[nth]]).get(s));
        }
        for scale in &latent.scales {
            line[scale.dimension].add_product(scale.value.get(s), row[scale.variable].get(s));
        }
        add_products(s, line, &self.response, row.len(), row);
    }

    /// Completes the posterior means of f_p D_k ln F and of f_p f_q (D_k D_l F) / F, for a block of people.
    /// `curvature` is the mean Hessian of ln P.
    #[simd]
    pub fn finish<S: Simd>(
        &mut self,
        s: S,
        latent: &Latent,
        posterior: &Posterior,
        curvature: &[Lanes],
        means: &mut Derivatives,
    ) {
        let (size, dimensions) = (latent.len(), latent.dimensions);
        let response = |d: usize, k: usize| &posterior.response[d * size + k];
        if !means.hessian.is_empty() {
            self.carry_locations(s, latent, &posterior.response, curvature, &mut means.hessian);
            // The terms in which D acts on the factors.
            for (p, scale) in (size..).zip(latent.estimated_scales()) {
                let (k, f) = (scale.variable, scale.dimension);
                let (locations, scales) = means.hessian[triangle(p)..=triangle(p) + p].split_at_mut(size);
                let k_f = response(f, k).get(s);
                for (l, element) in locations.iter_mut().enumerate() {
                    let on_k = response(f, l).get(s) * means.gradient[k].get(s);
                    element.increase(-k_f.mul_add(means.gradient[l].get(s), on_k));
                }
                for (element, other) in scales.iter_mut().zip(latent.estimated_scales()) {
                    let (l, g) = (other.variable, other.dimension);
                    let (k_g, l_f, l_g) =
                        (response(g, k).get(s), response(f, l).get(s), response(g, l).get(s));
                    let moment = |d: usize, owned: usize| &self.means[d * dimensions + owned];
                    let on_k = l_f * moment(g, scale.own_dimension).get(s)
                        + l_g * moment(f, scale.own_dimension).get(s);
                    let on_l = k_f * moment(g, other.own_dimension).get(s)
                        + k_g * moment(f, other.own_dimension).get(s);
                    element.increase(k_f * l_g + l_f * k_g - on_k - on_l);
                }
            }
        }
        for (slope, scale) in means.gradient[size..].iter_mut().zip(latent.estimated_scales()) {
            slope.increase(-response(scale.dimension, scale.variable).get(s));
        }
    }

    /// With Y the mixed derivatives and Q the Hessian in z, the change is G'Z + Z'G for Z = QG / 2 − Y.
    #[inline(always)]
    fn carry_locations<S: Simd>(
        &mut self,
        s: S,
        latent: &Latent,
        response: &[Lanes],
        curvature: &[Lanes],
        into: &mut [Lanes],
    ) {
        let size = latent.len();
        self.in_draws.set_mixed(s, latent, curvature);
        self.in_draws.set_hessian(s, latent);
        let InDraws { hessian, mixed, .. } = &mut self.in_draws;
        let line = scratch(&mut self.line, latent.dimensions);
        for (d, mixed) in mixed.chunks_exact_mut(size).enumerate() {
            for (e, half) in line.iter_mut().enumerate() {
                half.set(hessian[packed(d, e)].get(s) * -0.5);
            }
            add_products(s, line, response, size, mixed);
        }
        for k in 0..size {
            for (left, right) in [(&mixed[..], response), (response, &mixed[..])] {
                for (element, left) in line.iter_mut().zip(left.chunks_exact(size)) {
                    element.set(-left[k].get(s));
                }
                add_products(s, line, right, size, &mut into[triangle(k)..=triangle(k) + k]);
            }
        }
    }
}
