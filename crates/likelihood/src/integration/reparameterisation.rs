//! The reparameterised gradient and Hessian: derivatives along draws that move with the posterior.
//!
//! Derivatives at fixed z are differences of large noisy terms for a person with many tasks. So the derivative in each
//! location k is replaced by D_k = ∂_k − G_k·∇_z. That leaves the integral's derivatives the same, and cancels most of
//! the noise. "Reparameterised derivatives" in `docs/methods/kernel.md` derives the numbered formulas.

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::laplace::{Laplace, PosteriorDerivatives, factorise, solve};
use crate::derivatives::{Derivatives, add_products, packed, scratch, triangle, zero};
use crate::mixing::{Conditional, Scale, Underlying};

#[derive(Clone, Debug, Default)]
pub(super) struct Reparameterisation {
    /// G, dimensions × underlying variables, with a person in each lane: how far the mode falls as a location rises.
    sensitivity: Vec<Lanes>,
    /// −G for one person.
    z_moves: Vec<f64>,
    /// The variables that depend on z, and those of them with an estimated scale.
    random: Vec<usize>,
    scaled: Vec<usize>,
    /// M, random × scaled variables: how far D_k moves each, for one person.
    u_moves: Vec<f64>,
    /// HM, underlying × scaled variables, at a draw.
    moved_hessian: Vec<Lanes>,
    /// Dimensions × dimensions: the person's weighted sums of z_d a_k, for the variable k that owns a dimension.
    pub sums: Vec<Lanes>,
    /// The same as posterior means, with a person in each lane.
    pub means: Vec<Lanes>,
    /// Work space: the log-posterior's derivatives, the Cholesky factor of −Q, −Z of formula 7, and a vector.
    in_z: PosteriorDerivatives,
    factor: Vec<Lanes>,
    half_change: Vec<Lanes>,
    line: Vec<Lanes>,
}

impl Reparameterisation {
    pub fn new(underlying: &Underlying) -> Self {
        let random = underlying.diagonal_scales().map(|scale| scale.variable).collect();
        let scaled = underlying.diagonal_scales().filter(|scale| scale.parameter.is_some());
        Self { random, scaled: scaled.map(|scale| scale.variable).collect(), ..Self::default() }
    }

    /// Turns to a block of people, and finds their G (formula 2). For a random variable it takes H + H̄ in place of H.
    #[simd]
    pub fn set_people<S: Simd>(&mut self, s: S, underlying: &Underlying, laplace: &Laplace, mean: &[Lanes]) {
        let (size, dimensions) = (underlying.len(), underlying.dimensions);
        let PosteriorDerivatives { hessian, mixed, .. } = &mut self.in_z;
        hessian.clone_from(&laplace.best.hessian);
        mixed.clone_from(&laplace.best.mixed);
        for a in &underlying.scales {
            for b in &underlying.scales {
                let added = mean[packed(a.own_dimension, b.own_dimension)].get(s) * a.value;
                if b.dimension == b.own_dimension {
                    mixed[a.dimension * size + b.variable].increase(added);
                }
                if b.dimension <= a.dimension {
                    hessian[packed(a.dimension, b.dimension)].increase(added * b.value);
                }
            }
        }
        factorise(s, hessian, dimensions, &mut self.factor);
        let sensitivity = scratch(&mut self.sensitivity, dimensions * size);
        let column = scratch(&mut self.line, dimensions);
        for k in 0..size {
            for (d, element) in column.iter_mut().enumerate() {
                element.set(-mixed[d * size + k].get(s));
            }
            solve(s, if self.random.contains(&k) { &self.factor } else { &laplace.factor }, column);
            column.iter().enumerate().for_each(|(d, element)| sensitivity[d * size + k] = *element);
        }
        zero(&mut self.means, dimensions.pow(2));
    }

    /// Turns to the person in one lane of a block.
    #[inline(always)]
    pub fn take(&mut self, underlying: &Underlying, lane: usize) {
        self.z_moves.clear();
        self.z_moves.extend(self.sensitivity.iter().map(|lanes| -lanes.0[lane]));
        self.u_moves.clear();
        for own in underlying.scales.chunk_by(|a, b| a.variable == b.variable) {
            self.u_moves.extend(self.scaled.iter().map(|&k| {
                let through_z =
                    own.iter().map(|a| a.value * self.z_moves[a.dimension * underlying.len() + k]);
                f64::from(own[0].variable == k) + through_z.sum::<f64>()
            }));
        }
        zero(&mut self.sums, underlying.dimensions.pow(2));
    }

    /// Replaces the gradient g by a (formula 3), and prepares the second derivatives.
    #[simd]
    pub fn at_draw<S: Simd>(&mut self, s: S, class: &mut Conditional, z: &[Lanes], weight: &Lanes) {
        let Conditional { underlying, derivatives: at, .. } = class;
        self.in_z.set_gradient(s, underlying, &at.gradient, z);
        add_products(s, &self.in_z.gradient, &self.z_moves, underlying.len(), &mut at.gradient);
        if at.hessian.is_empty() {
            return;
        }
        zero(&mut self.moved_hessian, underlying.len() * self.scaled.len());
        let line = scratch(&mut self.line, self.random.len());
        for (l, moved) in self.moved_hessian.chunks_exact_mut(self.scaled.len().max(1)).enumerate() {
            for (element, &j) in line.iter_mut().zip(&self.random) {
                element.set(at.hessian[packed(j, l)].get(s));
            }
            add_products(s, line, &self.u_moves, moved.len(), moved);
        }
        for scale in underlying.diagonal_scales().filter(|scale| scale.parameter.is_some()) {
            let weighted = weight.get(s) * at.gradient[scale.variable].get(s);
            for (sums, z) in self.sums.chunks_exact_mut(z.len()).zip(z) {
                sums[scale.dimension].add_product(weighted, z.get(s));
            }
        }
    }

    /// After [`Self::at_draw`]: sets `row` to b_kl (formula 8), where k is the `nth` variable with an estimated scale.
    #[inline(always)]
    pub fn second_row<S: Simd>(&mut self, s: S, underlying: &Underlying, nth: usize, row: &mut [Lanes]) {
        for (element, moved) in row.iter_mut().zip(self.moved_hessian.chunks_exact(self.scaled.len())) {
            element.set(moved[nth].get(s));
        }
        // The gradient of a_k in z.
        let line = scratch(&mut self.line, underlying.dimensions);
        for (element, moves) in line.iter_mut().zip(self.z_moves.chunks_exact(row.len())) {
            element.set((-moves[self.scaled[nth]]).get(s));
        }
        for scale in &underlying.scales {
            line[scale.dimension].add_product(scale.value.get(s), row[scale.variable].get(s));
        }
        add_products(s, line, &self.z_moves, row.len(), row);
    }

    /// Completes the posterior means of formulas 4 to 7 for a block of people, given the mean Hessian of ln P.
    #[simd]
    pub fn finish<S: Simd>(&mut self, s: S, underlying: &Underlying, mean: &[Lanes], into: &mut Derivatives) {
        let size = underlying.len();
        if !into.hessian.is_empty() {
            self.add_location_terms(s, underlying, mean, &mut into.hessian);
            self.add_scale_terms(s, underlying, into);
        }
        for (element, scale) in into.gradient[size..].iter_mut().zip(underlying.estimated_scales()) {
            element.increase(-self.sensitivity[scale.dimension * size + scale.variable].get(s));
        }
    }

    /// The terms of formulas 5 and 6 in which D acts on the factors z_f and z_g.
    #[inline(always)]
    fn add_scale_terms<S: Simd>(&self, s: S, underlying: &Underlying, into: &mut Derivatives) {
        let (size, Derivatives { gradient, hessian, .. }) = (underlying.len(), into);
        let sensitivity = |d: usize, k: usize| &self.sensitivity[d * size + k];
        let moment = |d: usize, of: &Scale| &self.means[d * underlying.dimensions + of.own_dimension];
        for (p, scale) in (size..).zip(underlying.estimated_scales()) {
            let (k, f) = (scale.variable, scale.dimension);
            let (locations, scales) = hessian[triangle(p)..=triangle(p) + p].split_at_mut(size);
            let f_k = sensitivity(f, k).get(s);
            for (l, element) in locations.iter_mut().enumerate() {
                let with_a_k = sensitivity(f, l).get(s) * gradient[k].get(s);
                element.increase(-f_k.mul_add(gradient[l].get(s), with_a_k));
            }
            for (element, other) in scales.iter_mut().zip(underlying.estimated_scales()) {
                let (l, g) = (other.variable, other.dimension);
                let (g_k, f_l) = (sensitivity(g, k).get(s), sensitivity(f, l).get(s));
                let g_l = sensitivity(g, l).get(s);
                let with_a_k = f_l * moment(g, scale).get(s) + g_l * moment(f, scale).get(s);
                let with_a_l = f_k * moment(g, other).get(s) + g_k * moment(f, other).get(s);
                element.increase(f_k * g_l + f_l * g_k - with_a_k - with_a_l);
            }
        }
    }

    /// Adds G'Z + Z'G of formula 7 to the Hessian among the locations.
    #[inline(always)]
    fn add_location_terms<S: Simd>(
        &mut self,
        s: S,
        underlying: &Underlying,
        mean: &[Lanes],
        to: &mut [Lanes],
    ) {
        let Self { sensitivity, in_z, half_change, line, .. } = self;
        let (size, line) = (underlying.len(), scratch(line, underlying.dimensions));
        in_z.set_second(s, underlying, mean);
        half_change.clone_from(&in_z.mixed);
        for (d, row) in half_change.chunks_exact_mut(size).enumerate() {
            for (e, half) in line.iter_mut().enumerate() {
                half.set(in_z.hessian[packed(d, e)].get(s) * -0.5);
            }
            add_products(s, line, sensitivity, size, row);
        }
        for k in 0..size {
            for (left, right) in [(&*half_change, &*sensitivity), (sensitivity, half_change)] {
                for (element, left) in line.iter_mut().zip(left.chunks_exact(size)) {
                    element.set(-left[k].get(s));
                }
                add_products(s, line, right, size, &mut to[triangle(k)..=triangle(k) + k]);
            }
        }
    }
}
