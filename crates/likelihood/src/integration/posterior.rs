//! The mode and curvature of the posterior of z, for sixteen people at once.

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use crate::batch::Block;
use crate::derivatives::{Order, packed, scratch, triangle, zero};
use crate::mixing::{Conditional, Latent};

/// A mode is found when a Newton step promises less than this.
const TOLERANCE: f64 = 2e-3;
const MOST_STEPS: usize = 25;
/// The longest step, in prior standard deviations.
const LONGEST_STEP: f64 = 2.0;
/// The least curvature allowed. The prior has 1; a likelihood that is not log-concave can take from that.
const LEAST_CURVATURE: f64 = 0.7;

/// The derivatives of the log-posterior ln P(u(z)) − |z|² / 2 in z.
#[derive(Clone, Debug, Default)]
pub(super) struct InDraws {
    pub gradient: Vec<Lanes>,
    /// The lower triangle.
    pub hessian: Vec<Lanes>,
    /// Dimensions × latent variables: the mixed derivatives in z and the locations.
    pub mixed: Vec<Lanes>,
}

impl InDraws {
    #[inline(always)]
    pub fn set_gradient<S: Simd>(&mut self, s: S, latent: &Latent, in_latent: &[Lanes], z: &[Lanes]) {
        let gradient = scratch(&mut self.gradient, z.len());
        for (slope, z) in gradient.iter_mut().zip(z) {
            slope.set(-z.get(s));
        }
        for scale in &latent.scales {
            gradient[scale.dimension].add_product(scale.value.get(s), in_latent[scale.variable].get(s));
        }
    }

    /// From the Hessian in the latent variables.
    #[inline(always)]
    pub fn set_mixed<S: Simd>(&mut self, s: S, latent: &Latent, in_latent: &[Lanes]) {
        let size = latent.len();
        zero(&mut self.mixed, latent.dimensions * size);
        for scale in &latent.scales {
            for (k, mixed) in self.mixed[scale.dimension * size..][..size].iter_mut().enumerate() {
                mixed.add_product(scale.value.get(s), in_latent[packed(scale.variable, k)].get(s));
            }
        }
    }

    /// From the mixed derivatives.
    #[inline(always)]
    pub fn set_hessian<S: Simd>(&mut self, s: S, latent: &Latent) {
        zero(&mut self.hessian, triangle(latent.dimensions));
        for scale in &latent.scales {
            for d in scale.dimension..latent.dimensions {
                let mixed = self.mixed[d * latent.len() + scale.variable].get(s);
                self.hessian[triangle(d) + scale.dimension].add_product(scale.value.get(s), mixed);
            }
        }
        for d in 0..latent.dimensions {
            self.hessian[triangle(d) + d].increase((-1.0).get(s));
        }
    }
}

/// The normal approximation to each lane's posterior.
#[derive(Clone, Debug, Default)]
pub(super) struct Posterior {
    pub mode: Vec<Lanes>,
    /// ln P − |z|² / 2 at the mode.
    pub height: Lanes,
    /// The lower Cholesky factor R of the curvature at the mode, with the reciprocals of its diagonal.
    pub factor: Vec<Lanes>,
    /// Dimensions × latent variables: how far the mode falls when a location rises by 1.
    pub response: Vec<Lanes>,
    /// The derivatives at the best point so far, and at the last one tried.
    best: InDraws,
    tried: InDraws,
    trial: Vec<Lanes>,
    step: Vec<Lanes>,
}

impl Posterior {
    /// Climbs from `modes` by damped Newton steps, and leaves the result there too.
    #[simd]
    pub fn find<S: Simd>(
        &mut self,
        s: S,
        conditional: &mut Conditional,
        block: &mut Block,
        modes: &mut [Lanes],
    ) {
        self.mode.clear();
        self.mode.extend_from_slice(modes);
        self.trial.clone_from(&self.mode);
        let (mut height, mut reach) = (f64::NEG_INFINITY.get(s), LONGEST_STEP.get(s));
        let mut length = 0.0.get(s);
        conditional.inputs.bends_products = false;
        for attempt in 0..MOST_STEPS {
            let mut reached = conditional.run(s, block, &self.trial, Order::Hessian).get(s);
            for z in &self.trial {
                reached = (z.get(s) * -0.5).mul_add(z.get(s), reached);
            }
            let Conditional { latent, derivatives, .. } = conditional;
            self.tried.set_gradient(s, latent, &derivatives.gradient, &self.trial);
            self.tried.set_mixed(s, latent, &derivatives.hessian);
            self.tried.set_hessian(s, latent);
            if attempt == 0 {
                self.best.clone_from(&self.tried);
            }
            let is_better = reached.above(height);
            height = is_better.select(reached, height);
            reach = is_better.select((reach * 2.0).min(LONGEST_STEP), length * 0.3);
            let (best, tried) = (&mut self.best, &self.tried);
            let kept = [&mut self.mode, &mut best.gradient, &mut best.hessian, &mut best.mixed];
            for (kept, new) in
                kept.into_iter().zip([&self.trial, &tried.gradient, &tried.hessian, &tried.mixed])
            {
                for (kept, new) in kept.iter_mut().zip(new) {
                    kept.set(is_better.select(new.get(s), kept.get(s)));
                }
            }

            self.factorise(s);
            self.step.clone_from(&self.best.gradient);
            solve(s, &self.factor, &mut self.step);
            let (mut square, mut slope) = (1e-300.get(s), 0.0.get(s));
            for (step, gradient) in self.step.iter().zip(&self.best.gradient) {
                square = step.get(s).mul_add(step.get(s), square);
                slope = step.get(s).mul_add(gradient.get(s), slope);
            }
            length = square.sqrt().min(reach);
            let share = length / square.sqrt();
            if !(slope * share).above(2.0 * TOLERANCE).any() {
                // So close to the mode the last step needs no check.
                for (mode, step) in self.mode.iter_mut().zip(&self.step) {
                    mode.add_product(step.get(s), share);
                }
                break;
            }
            for ((trial, mode), step) in self.trial.iter_mut().zip(&self.mode).zip(&self.step) {
                trial.set(step.get(s).mul_add(share, mode.get(s)));
            }
        }
        conditional.inputs.bends_products = true;
        self.height.set(height);
        for (stored, mode) in modes.iter_mut().zip(&self.mode) {
            // A mode that is not finite must not spoil the next search.
            stored.set(mode.get(s).abs().below(50.0).select(mode.get(s), 0.0));
        }
    }

    /// Finds `response`, and spoils `factor`.
    ///
    /// The response to a random variable is least noisy if it comes from the posterior mean of the second
    /// derivatives, which differs much from their value at the mode where a steep wall bounds the posterior some
    /// way off. So that of the last evaluations, `steepness`, is added. Too much does little harm: the response
    /// then just keeps the variable where it is.
    #[simd]
    pub fn respond<S: Simd>(&mut self, s: S, latent: &Latent, steepness: &[Lanes]) {
        let size = latent.len();
        scratch(&mut self.response, self.mode.len() * size);
        for k in 0..size {
            self.respond_to(s, k, size);
        }
        for scale_a in &latent.scales {
            for scale_b in &latent.scales {
                let steepness =
                    steepness[packed(scale_a.own_dimension, scale_b.own_dimension)].get(s) * scale_a.value;
                if scale_b.dimension == scale_b.own_dimension {
                    self.best.mixed[scale_a.dimension * size + scale_b.variable].increase(steepness);
                }
                if scale_b.dimension <= scale_a.dimension {
                    self.best.hessian[packed(scale_a.dimension, scale_b.dimension)]
                        .increase(steepness * scale_b.value);
                }
            }
        }
        self.factorise(s);
        for scale in latent.diagonal_scales() {
            self.respond_to(s, scale.variable, size);
        }
    }

    #[inline(always)]
    fn respond_to<S: Simd>(&mut self, s: S, variable: usize, variables: usize) {
        for (d, step) in self.step.iter_mut().enumerate() {
            step.set(-self.best.mixed[d * variables + variable].get(s));
        }
        solve(s, &self.factor, &mut self.step);
        for (d, step) in self.step.iter().enumerate() {
            self.response[d * variables + variable] = *step;
        }
    }

    /// A Cholesky decomposition whose pivots are raised where the curvature is not positive definite, by enough
    /// to keep the factor bounded (Gill and Murray 1974).
    #[inline(always)]
    fn factorise<S: Simd>(&mut self, s: S) {
        let hessian = &self.best.hessian;
        let factor = scratch(&mut self.factor, hessian.len());
        for j in 0..self.mode.len() {
            let mut pivot = LEAST_CURVATURE.get(s);
            for i in j..self.mode.len() {
                let mut rest = -hessian[triangle(i) + j].get(s);
                for k in 0..j {
                    rest -= factor[triangle(i) + k].get(s) * factor[triangle(j) + k].get(s);
                }
                factor[triangle(i) + j].set(rest);
                let diagonal = (-hessian[triangle(i) + i].get(s)).max(1.0);
                pivot = pivot.max(if i == j { rest.abs() } else { rest * rest / diagonal });
            }
            let per_root = pivot.sqrt().recip();
            for i in j..self.mode.len() {
                let element = &mut factor[triangle(i) + j];
                element.set(if i == j { per_root } else { element.get(s) * per_root });
            }
        }
    }
}

/// Replaces x by (R R')⁻¹ x.
#[inline(always)]
fn solve<S: Simd>(s: S, factor: &[Lanes], x: &mut [Lanes]) {
    for i in 0..x.len() {
        let mut rest = x[i].get(s);
        for k in 0..i {
            rest -= factor[triangle(i) + k].get(s) * x[k].get(s);
        }
        x[i].set(rest * factor[triangle(i) + i].get(s));
    }
    solve_transposed(s, factor, x);
}

/// Replaces x by R'⁻¹ x.
#[inline(always)]
pub(super) fn solve_transposed<S: Simd>(s: S, factor: &[impl Load], x: &mut [Lanes]) {
    for i in (0..x.len()).rev() {
        let solved = x[i].get(s) * factor[triangle(i) + i].get(s);
        x[i].set(solved);
        for (x, factor) in x[..i].iter_mut().zip(&factor[triangle(i)..]) {
            x.add_product(-solved, factor.get(s));
        }
    }
}
