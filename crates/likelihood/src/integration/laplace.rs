//! The Laplace approximation: the mode and curvature of the posterior of z, for sixteen people at once.

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use crate::batch::Block;
use crate::derivatives::{Order, packed, scratch, triangle, zero};
use crate::mixing::{Conditional, Underlying};

/// A mode is found when a Newton step predicts less improvement than this. It only centres draws, so it can be rough.
const MODE_TOLERANCE: f64 = 2e-3;
/// A search that takes longer ends where it is, which costs precision but adds no bias.
const MOST_STEPS: usize = 25;
/// The longest step, in prior standard deviations: a likelihood is seldom quadratic over more.
const LONGEST_STEP: f64 = 2.0;
/// After a step that fails the next is this share of it. After one that succeeds the limit doubles.
const BACKTRACK: f64 = 0.3;
/// A mode further out, in prior standard deviations, is a numerical failure, and the next search starts afresh.
const FARTHEST_MODE: f64 = 50.0;
/// The least curvature allowed. The prior has 1; a likelihood that is not log-concave can take from that.
const LEAST_CURVATURE: f64 = 0.7;

/// The derivatives of the log-posterior ln P(u(z)) − |z|² / 2 in z.
#[derive(Clone, Debug, Default)]
pub(super) struct PosteriorDerivatives {
    pub gradient: Vec<Lanes>,
    /// Q, as a lower triangle.
    pub hessian: Vec<Lanes>,
    /// Y, dimensions × underlying variables: the mixed derivatives in z and the locations.
    pub mixed: Vec<Lanes>,
}

impl PosteriorDerivatives {
    /// From the gradient g in the underlying variables.
    #[inline(always)]
    pub fn set_gradient<S: Simd>(&mut self, s: S, underlying: &Underlying, g: &[Lanes], z: &[Lanes]) {
        let gradient = scratch(&mut self.gradient, z.len());
        for (element, z) in gradient.iter_mut().zip(z) {
            element.set(-z.get(s));
        }
        for scale in &underlying.scales {
            gradient[scale.dimension].add_product(scale.value.get(s), g[scale.variable].get(s));
        }
    }

    /// Sets Y and Q from the Hessian in the underlying variables.
    #[inline(always)]
    pub fn set_second<S: Simd>(&mut self, s: S, underlying: &Underlying, hessian: &[Lanes]) {
        let size = underlying.len();
        zero(&mut self.mixed, underlying.dimensions * size);
        for scale in &underlying.scales {
            for (k, mixed) in self.mixed[scale.dimension * size..][..size].iter_mut().enumerate() {
                mixed.add_product(scale.value.get(s), hessian[packed(scale.variable, k)].get(s));
            }
        }
        zero(&mut self.hessian, triangle(underlying.dimensions));
        for scale in &underlying.scales {
            for d in scale.dimension..underlying.dimensions {
                let mixed = self.mixed[d * size + scale.variable].get(s);
                self.hessian[triangle(d) + scale.dimension].add_product(scale.value.get(s), mixed);
            }
        }
        for d in 0..underlying.dimensions {
            self.hessian[triangle(d) + d].increase((-1.0).get(s));
        }
    }
}

/// The normal approximation to each lane's posterior.
#[derive(Clone, Debug, Default)]
pub(super) struct Laplace {
    pub mode: Vec<Lanes>,
    /// ln P − |z|² / 2 at the mode.
    pub log_posterior: Lanes,
    /// The lower Cholesky factor R of the curvature at the mode, with the reciprocals of its diagonal.
    pub factor: Vec<Lanes>,
    /// The derivatives at the best point so far, and at the last one tried.
    pub best: PosteriorDerivatives,
    tried: PosteriorDerivatives,
    trial: Vec<Lanes>,
    step: Vec<Lanes>,
}

impl Laplace {
    /// Maximises the posterior from `modes` by damped Newton steps, and leaves the result there too.
    #[simd]
    pub fn find<S: Simd>(&mut self, s: S, class: &mut Conditional, block: &mut Block, modes: &mut [Lanes]) {
        modes.clone_into(&mut self.mode);
        self.trial.clone_from(&self.mode);
        let (mut log_posterior, mut radius) = (f64::NEG_INFINITY.get(s), LONGEST_STEP.get(s));
        let mut length = 0.0.get(s);
        class.set_gauss_newton(true);
        for attempt in 0..MOST_STEPS {
            let mut reached = class.run(s, block, &self.trial, Order::Hessian).get(s);
            for z in &self.trial {
                reached = (z.get(s) * -0.5).mul_add(z.get(s), reached);
            }
            let Conditional { underlying, derivatives, .. } = class;
            self.tried.set_gradient(s, underlying, &derivatives.gradient, &self.trial);
            self.tried.set_second(s, underlying, &derivatives.hessian);
            if attempt == 0 {
                self.best.clone_from(&self.tried);
            }
            let is_better = reached.above(log_posterior);
            log_posterior = is_better.select(reached, log_posterior);
            radius = is_better.select((radius * 2.0).min(LONGEST_STEP), length * BACKTRACK);
            let (best, tried) = (&mut self.best, &self.tried);
            let kept = [&mut self.mode, &mut best.gradient, &mut best.hessian, &mut best.mixed];
            let new = [&self.trial, &tried.gradient, &tried.hessian, &tried.mixed];
            for (kept, new) in kept.into_iter().zip(new) {
                for (kept, new) in kept.iter_mut().zip(new) {
                    kept.set(is_better.select(new.get(s), kept.get(s)));
                }
            }

            factorise(s, &self.best.hessian, modes.len(), &mut self.factor);
            self.step.clone_from(&self.best.gradient);
            solve(s, &self.factor, &mut self.step);
            // The Newton decrement is twice the predicted improvement. The square is never 0, so it can divide.
            let (mut square, mut decrement) = (1e-300.get(s), 0.0.get(s));
            for (step, gradient) in self.step.iter().zip(&self.best.gradient) {
                square = step.get(s).mul_add(step.get(s), square);
                decrement = step.get(s).mul_add(gradient.get(s), decrement);
            }
            length = square.sqrt().min(radius);
            let share = length / square.sqrt();
            if !(decrement * share).above(2.0 * MODE_TOLERANCE).any() {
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
        class.set_gauss_newton(false);
        self.log_posterior.set(log_posterior);
        for (stored, mode) in modes.iter_mut().zip(&self.mode) {
            stored.set(mode.get(s).abs().below(FARTHEST_MODE).select(mode.get(s), 0.0));
        }
    }
}

/// A Cholesky decomposition of minus a Hessian, whose pivots are raised where that is not positive definite, by enough
/// to keep the factor bounded (Gill and Murray 1974).
#[inline(always)]
pub(super) fn factorise<S: Simd>(s: S, hessian: &[Lanes], size: usize, factor: &mut Vec<Lanes>) {
    let factor = scratch(factor, hessian.len());
    for j in 0..size {
        let mut pivot = LEAST_CURVATURE.get(s);
        for i in j..size {
            let mut rest = -hessian[triangle(i) + j].get(s);
            for k in 0..j {
                rest -= factor[triangle(i) + k].get(s) * factor[triangle(j) + k].get(s);
            }
            factor[triangle(i) + j].set(rest);
            let diagonal = (-hessian[triangle(i) + i].get(s)).max(1.0);
            pivot = pivot.max(if i == j { rest.abs() } else { rest * rest / diagonal });
        }
        let per_root = pivot.sqrt().recip();
        for i in j..size {
            let element = &mut factor[triangle(i) + j];
            element.set(if i == j { per_root } else { element.get(s) * per_root });
        }
    }
}

/// Replaces x by (R R')⁻¹ x.
#[inline(always)]
pub(super) fn solve<S: Simd>(s: S, factor: &[Lanes], x: &mut [Lanes]) {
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
