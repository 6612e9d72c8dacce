//! Regret: each attribute of each alternative is compared with that of every other.
//!
//! With a = (the attribute's terms) / μ, the regret of i against j is μ f, where f = ln(γ + e^(a_j − a_i)) =
//! ln(γ e_i + e_j) − a_i. So one exponential for each alternative serves all its pairs, and the factors inside the
//! logarithms multiply up to one logarithm for each row. Where e^a could overflow, each pair takes its own
//! exponential instead. If γ is 1, both orders of a pair have the same factor.
//!
//! All derivatives follow from each pair's *share* σ = f' = e_j / (γ e_i + e_j): f'' = σ (1 − σ) and ∂f/∂γ =
//! (1 − σ) / γ. Regret is homogeneous of degree one in the multipliers and μ, so Euler's identity gives those in μ.

use std::f64::consts::LN_2;

use electio_numerics::lanes::{LARGEST_EXPONENT, Lanes, Load, Simd, Vector};
use fearless_simd_macros::simd;

use super::Rows;
use super::pairs::Pairs;
use crate::batch::{Batch, Datum};
use crate::derivatives::{Order, fill, packed, scratch, zero};
use crate::{Regret, Setting};

/// The logarithm of a product of factors stays within this, so that the ratio of two is a normal number.
const RANGE: f64 = 330.0;

impl Regret {
    /// The share σ of one pair: the derivative of regret in the rival's `lead` a_j − a_i, at these coefficients.
    #[inline]
    pub fn derivative(&self, lead: f64, coefficients: &[f64]) -> f64 {
        let [mu, gamma] = [self.mu, self.gamma].map(|setting| match setting {
            Setting::Constant(value) => value,
            Setting::Coefficient(k) => coefficients[k],
        });
        (1.0 + gamma * (-lead / mu).min(LARGEST_EXPONENT).exp()).recip()
    }
}

/// μ or γ: an input of the kernel, or else a constant.
#[derive(Clone, Copy, Debug, Default)]
struct ShapeParameter {
    constant: f64,
    input: Option<usize>,
}

impl ShapeParameter {
    fn new(setting: Setting, inputs: &mut Vec<Vec<usize>>) -> Self {
        match setting {
            Setting::Constant(constant) => Self { constant, input: None },
            Setting::Coefficient(coefficient) => {
                inputs.push(vec![coefficient]);
                Self { input: Some(inputs.len() - 1), ..Self::default() }
            }
        }
    }

    #[inline(always)]
    fn value(self, inputs: &[Lanes]) -> Lanes {
        self.input.map_or(Lanes::splat(self.constant), |input| inputs[input])
    }
}

/// The regret stage of a kernel. See [`Pairs`] for the *cells* that its buffers are indexed by.
#[derive(Clone, Debug, Default)]
pub(super) struct RegretStage {
    attributes: Vec<Vec<usize>>,
    mu: ShapeParameter,
    gamma: ShapeParameter,
    pairs: Pairs,
    /// For each cell, regret over μ is sum + ln(product).
    sums: Vec<Lanes>,
    products: Vec<Lanes>,
    /// The most that the logarithm of a product can be by now.
    range_used: f64,
    /// For each cell: one attribute (as e^a, or as a where that could overflow), a derivative of regret, and the
    /// derivative of the log-probability in regret.
    levels: Vec<Lanes>,
    totals: Vec<Lanes>,
    weights: Vec<Lanes>,
    /// Attributes × pairs: σ, or 1 where a lane lacks the pair.
    shares: Vec<Lanes>,
}

impl RegretStage {
    pub fn new(regret: &Regret, inputs: &mut Vec<Vec<usize>>) -> Self {
        let (mu, gamma) = (ShapeParameter::new(regret.mu, inputs), ShapeParameter::new(regret.gamma, inputs));
        let pairs = Pairs::new(regret.gamma == Setting::Constant(1.0), regret);
        Self { attributes: regret.attributes.clone(), mu, gamma, pairs, ..Self::default() }
    }

    /// Subtracts each row's regret, relative to the reference's, from its value.
    #[simd]
    pub fn transform<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        inputs: &[Lanes],
        order: Order,
        rows: &mut Rows,
    ) {
        self.pairs.set_batch(s, batch);
        let (cells, width) = (batch.rows() + batch.tasks(), inputs.len());
        zero(&mut self.sums, cells);
        fill(s, scratch(&mut self.products, cells), 1.0);
        self.range_used = 0.0;
        if order > Order::Value {
            scratch(&mut self.shares, self.attributes.len() * self.pairs.pairs.len());
        }
        let mu = self.mu.value(inputs).get(s);
        let per_mu = mu.recip();
        for attribute in 0..self.attributes.len() {
            self.compare(per_mu, batch, inputs, attribute, order > Order::Value);
        }
        if self.pairs.has_opt_outs() {
            let ties = (self.gamma.value(inputs).get(s) + 1.0).ln() * self.attributes.len() as f64;
            self.sums
                .iter_mut()
                .zip(&self.pairs.rivals)
                .for_each(|(sum, rivals)| sum.add_product(-ties, rivals.get(s)));
        }
        if order > Order::Value {
            self.set_jacobian(s, batch, inputs, rows);
        }

        for ((own, reference), scale) in batch.task_rows().zip(batch.rows()..).zip(&self.pairs.scales) {
            let (sum, per_product) = (self.sums[reference].get(s), self.products[reference].get(s).recip());
            let scale = scale.get(s) * mu;
            for row in own {
                let mut value =
                    ((self.products[row].get(s) * per_product).ln() + (self.sums[row].get(s) - sum)) * scale;
                rows.values[row].increase(value);
                if let Some(input) = self.mu.input.filter(|_| order > Order::Value) {
                    let jacobian = &mut rows.jacobian[row * width..][..width];
                    for &column in self.attributes.iter().flatten() {
                        value -= jacobian[column].get(s) * inputs[column].get(s);
                    }
                    jacobian[input].set(value * per_mu);
                }
            }
        }
    }

    /// Adds one attribute to the sums and products.
    #[inline(always)]
    fn compare<S: Simd, T: Datum>(
        &mut self,
        per_mu: Vector<S>,
        batch: &Batch<T>,
        inputs: &[Lanes],
        attribute: usize,
        keeps_shares: bool,
    ) {
        let (s, rows, cells) = (per_mu.simd(), batch.rows(), self.sums.len());
        let levels = scratch(&mut self.levels, cells);
        let mut largest = 0.0.get(s);
        for (i, &column) in self.attributes[attribute].iter().enumerate() {
            let multiplier = inputs[column].get(s) * per_mu;
            for (level, x) in levels.iter_mut().zip(batch.x.chunks_exact(batch.columns)) {
                let earlier_terms = if i == 0 { 0.0.get(s) } else { level.get(s) };
                level.set(multiplier.mul_add(x[column].get(s), earlier_terms));
                largest = largest.max(level.get(s).abs());
            }
        }

        let gamma = self.gamma.value(inputs).get(s);
        let is_mutual = self.pairs.is_mutual;
        let least_gamma = if is_mutual { 1.0 } else { -(-gamma).largest() };
        let least_factor = if is_mutual { 0.0 } else { -least_gamma.max(f64::MIN_POSITIVE).ln() };
        let range_of = |level: f64| self.pairs.most_rivals as f64 * (level + least_factor.max(LN_2));
        let is_mild = range_of(largest.largest()) < RANGE;
        let range = if is_mild { range_of(largest.largest()) } else { range_of(0.0) };
        let (sums, products) = (&mut self.sums[..cells], &mut self.products[..cells]);
        if self.range_used + range > RANGE {
            self.range_used = 0.0;
            for (sum, product) in sums.iter_mut().zip(&mut *products) {
                sum.increase(product.get(s).ln());
                product.set(1.0.get(s));
            }
        }
        self.range_used += range;
        fill(s, &mut levels[rows..], if is_mild { 1.0 } else { 0.0 });
        if is_mild {
            for ((level, sum), rivals) in levels[..rows].iter_mut().zip(&mut *sums).zip(&self.pairs.rivals) {
                sum.add_product(-level.get(s), rivals.get(s));
                level.set(level.get(s).exp());
            }
        }

        let (pairs, is_masked) = (&self.pairs.pairs[..], self.pairs.is_masked::<T>());
        let shares =
            if keeps_shares { &mut self.shares[attribute * pairs.len()..][..pairs.len()] } else { &mut [] };
        for (pair, &(i, j)) in pairs.iter().enumerate() {
            let (mut own, mut other) = (levels[i].get(s), levels[j].get(s));
            if !is_mild {
                let z = if is_masked {
                    self.pairs.compares(s, i, j).select(other - own, 0.0)
                } else {
                    other - own
                };
                let (small, is_worse) = ((-z.abs()).exp(), z.above(0.0));
                (own, other) = (is_worse.select(small, 1.0), is_worse.select(1.0, small));
                sums[i].increase(z.max(0.0));
                if is_mutual {
                    sums[j].increase((-z).max(0.0));
                }
            }
            let mut factor = own.mul_add(gamma, other);
            if is_masked {
                let is_present = self.pairs.compares(s, i, j);
                (factor, other) = (is_present.select(factor, 1.0), is_present.select(other, 1.0));
            }
            if let Some(share) = shares.get_mut(pair) {
                share.set(other / factor);
            }
            let (totals, term) =
                if range > RANGE { (&mut *sums, factor.ln()) } else { (&mut *products, factor) };
            include(&mut totals[i], term, range > RANGE);
            if is_mutual {
                include(&mut totals[j], term, range > RANGE);
            }
        }
    }

    /// Sets the rows' derivatives in the compared columns and in γ.
    #[inline(always)]
    fn set_jacobian<S: Simd, T: Datum>(&mut self, s: S, batch: &Batch<T>, inputs: &[Lanes], rows: &mut Rows) {
        let (pairs, totals) = (&self.pairs, scratch(&mut self.totals, self.sums.len()));
        let shares = self.shares.chunks_exact(pairs.pairs.len().max(1)).take(self.attributes.len());
        totals.fill(Lanes::ZERO);
        for (columns, shares) in self.attributes.iter().zip(shares.clone()) {
            for &column in columns {
                for (&(i, j), share) in pairs.pairs.iter().zip(shares) {
                    let difference = pairs.difference(s, batch, column, i, j);
                    let derivative = share.get(s) * difference;
                    totals[i].increase(derivative);
                    if pairs.is_mutual {
                        totals[j].increase(derivative - difference);
                    }
                }
                pairs.drain(s, batch, totals, rows, column);
            }
        }
        if let Some(gamma) = self.gamma.input {
            let per_gamma = inputs[gamma].get(s).recip();
            for shares in shares {
                for (&(i, _), share) in pairs.pairs.iter().zip(shares) {
                    totals[i].add_product(share.get(s).complement(), per_gamma);
                }
            }
            if pairs.has_opt_outs() {
                let ties = (inputs[gamma].get(s) + 1.0).recip() * self.attributes.len() as f64;
                totals
                    .iter_mut()
                    .zip(&pairs.rivals)
                    .for_each(|(total, rivals)| total.add_product(-ties, rivals.get(s)));
            }
            pairs.drain(s, batch, totals, rows, gamma);
        }
    }

    /// Adds Σ_row residual × (second derivatives of the row's value) to the Hessian.
    #[simd]
    pub fn add_curvature<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        residuals: &[Lanes],
        inputs: &[Lanes],
        hessian: &mut [Lanes],
    ) {
        let (pairs, weights) = (&self.pairs, scratch(&mut self.weights, self.sums.len()));
        for ((own, reference), scale) in batch.task_rows().zip(batch.rows()..).zip(&pairs.scales) {
            let (scale, mut total) = (scale.get(s), 0.0.get(s));
            for row in own {
                weights[row].set(residuals[row].get(s) * scale);
                total -= weights[row].get(s);
            }
            weights[reference].set(total);
        }
        let (per_mu, per_gamma) =
            (self.mu.value(inputs).get(s).recip(), self.gamma.value(inputs).get(s).recip());
        if let Some(gamma) = self.gamma.input.filter(|_| pairs.has_opt_outs()) {
            let per_sum = (inputs[gamma].get(s) + 1.0).recip();
            let ties = per_sum * per_sum * self.attributes.len() as f64;
            for (weight, rivals) in weights.iter().zip(&pairs.rivals) {
                hessian[packed(gamma, gamma)].add_product(ties * rivals.get(s), weight.get(s));
            }
        }
        let shares = self.shares.chunks_exact(pairs.pairs.len().max(1));
        for (columns, shares) in self.attributes.iter().zip(shares) {
            for (nth, &a) in columns.iter().enumerate() {
                for &b in &columns[..=nth] {
                    let (mut sum, mut with_gamma, mut in_gamma) = (0.0.get(s), 0.0.get(s), 0.0.get(s));
                    for (&(i, j), share) in pairs.pairs.iter().zip(shares) {
                        let own = weights[i].get(s);
                        let weight = if pairs.is_mutual { own + weights[j].get(s) } else { own };
                        let (share, d_a) = (share.get(s), pairs.difference(s, batch, a, i, j));
                        let rest = weight * share.complement();
                        let second = rest * share * d_a;
                        let d_b = if a == b { d_a } else { pairs.difference(s, batch, b, i, j) };
                        sum = second.mul_add(d_b, sum);
                        (with_gamma, in_gamma) = (with_gamma - second, rest.mul_add(share - 1.0, in_gamma));
                    }
                    self.mu.add_second(sum * per_mu, per_mu, [a, b], inputs, hessian);
                    if let Some(gamma) = self.gamma.input.filter(|_| a == b) {
                        hessian[packed(gamma, a)].add_product(with_gamma, per_gamma);
                        if nth == 0 {
                            hessian[packed(gamma, gamma)].add_product(in_gamma, per_gamma * per_gamma);
                        }
                    }
                }
            }
        }
    }
}

impl ShapeParameter {
    /// Adds a second derivative in two multipliers and, if this is an estimated μ, those that it implies in μ.
    #[inline(always)]
    fn add_second<S: Simd>(
        self,
        second: Vector<S>,
        per_mu: Vector<S>,
        [a, b]: [usize; 2],
        inputs: &[Lanes],
        hessian: &mut [Lanes],
    ) {
        hessian[packed(a, b)].increase(second);
        let Some(mu) = self.input else { return };
        let s = second.simd();
        let (ratio_a, ratio_b) = (inputs[a].get(s) * per_mu, inputs[b].get(s) * per_mu);
        hessian[packed(mu, a)].add_product(-second, ratio_b);
        hessian[packed(mu, mu)].add_product(second, ratio_a * ratio_b * if a == b { 1.0 } else { 2.0 });
        if a != b {
            hessian[packed(mu, b)].add_product(-second, ratio_a);
        }
    }
}

#[inline(always)]
fn include<S: Simd>(total: &mut Lanes, term: Vector<S>, is_sum: bool) {
    let old = total.get(term.simd());
    total.set(if is_sum { old + term } else { old * term });
}
