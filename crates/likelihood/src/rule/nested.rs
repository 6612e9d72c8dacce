//! Nesting, as a change of the values that the logit sees.
//!
//! For an alternative in a nest with scaled value a = V / λ and inclusive value I = ln Σ_nest e^a, a logit over
//! W = a + (λ − 1) I gives the nested logit's probabilities.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::{ABSENT, Rows};
use crate::Nests;
use crate::batch::{Batch, Datum};
use crate::derivatives::{add_products, packed, scratch, triangle, zero};

/// The nesting stage of a kernel. Its buffers have an entry for each alternative of a batch: task by task, the
/// reference and then the rows.
#[derive(Clone, Debug, Default)]
pub(super) struct Nesting {
    /// The inputs that are each nest's λ.
    inputs: Range<usize>,
    /// W of each task's reference alternative, whose V is 0.
    pub reference_values: Vec<Lanes>,
    /// The λ of the alternative's nest, or 1.
    lambda: Vec<Lanes>,
    scaled: Vec<Lanes>,
    inclusive: Vec<Lanes>,
    /// The probability within the nest.
    within: Vec<Lanes>,
    /// Alternatives × inputs: the derivatives of a, and their means within the nest.
    jacobian: Vec<Lanes>,
    means: Vec<Lanes>,
    /// The sum of the residuals in the alternative's nest.
    nest_residuals: Vec<Lanes>,
    residuals: Vec<Lanes>,
    /// What multiplies the derivatives of a in the Hessian's rows for λ, and their covariance within the nest.
    lambda_weights: Vec<Lanes>,
    covariance_weights: Vec<Lanes>,
    weighted: Vec<Lanes>,
}

/// The alternatives of task number `task`, which has these rows.
#[inline(always)]
fn alternatives(task: usize, rows: &Range<usize>) -> Range<usize> {
    rows.start + task..rows.end + task + 1
}

impl Nesting {
    pub fn new(nests: &Nests, inputs: &mut Vec<Vec<usize>>) -> Self {
        let first = inputs.len();
        inputs.extend(nests.lambdas.iter().map(|&lambda| vec![lambda]));
        Self { inputs: first..inputs.len(), ..Self::default() }
    }

    /// Turns the rows' V into W, relative to the reference's.
    #[simd]
    pub fn transform<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        inputs: &[Lanes],
        rows: &mut Rows,
    ) {
        let (size, width) = (batch.rows() + batch.tasks(), rows.width);
        self.scale(s, batch, inputs, rows);
        zero(&mut self.inclusive, size);
        zero(&mut self.within, size);
        zero(&mut self.means, size * width);
        scratch(&mut self.reference_values, batch.tasks());

        for (task, own) in batch.task_rows().enumerate() {
            let all = alternatives(task, &own);
            for nest in 0..self.inputs.len() {
                self.average(s, batch.nests, all.clone(), nest, width);
            }
            let mut reference = 0.0.get(s);
            for j in all.clone() {
                let value =
                    (self.lambda[j].get(s) - 1.0).mul_add(self.inclusive[j].get(s), self.scaled[j].get(s));
                if j == all.start {
                    reference = value;
                } else {
                    rows.values[j - task - 1].set(value - reference);
                }
            }
            self.reference_values[task].set(reference);
            for a in 0..width {
                for j in all.clone() {
                    let at = j * width + a;
                    let (mean, own) = (self.means[at].get(s), self.jacobian[at].get(s));
                    let mut derivative = (self.lambda[j].get(s) - 1.0).mul_add(mean, own);
                    if self.inputs.contains(&a) {
                        let is_member = batch.nests[j].get(s).equals((a - self.inputs.start) as f64);
                        derivative += is_member.select(self.inclusive[j].get(s), 0.0);
                    }
                    if j == all.start {
                        reference = derivative;
                    } else {
                        rows.jacobian[(j - task - 1) * width + a].set(derivative - reference);
                    }
                }
            }
        }
    }

    /// Finds each alternative's λ, a and the derivatives of a.
    #[inline(always)]
    fn scale<S: Simd, T: Datum>(&mut self, s: S, batch: &Batch<T>, inputs: &[Lanes], rows: &Rows) {
        let (size, width) = (batch.rows() + batch.tasks(), rows.width);
        zero(&mut self.scaled, size);
        zero(&mut self.jacobian, size * width);
        for (lambda, nest) in scratch(&mut self.lambda, size).iter_mut().zip(batch.nests) {
            let mut own = 1.0.get(s);
            for (m, lambda) in inputs[self.inputs.clone()].iter().enumerate() {
                own = nest.get(s).equals(m as f64).select(lambda.get(s), own);
            }
            lambda.set(own);
        }
        for (task, own) in batch.task_rows().enumerate() {
            for row in own {
                let j = row + task + 1;
                let per_lambda = self.lambda[j].get(s).recip();
                let scaled = rows.values[row].get(s) * per_lambda;
                self.scaled[j].set(scaled);
                for a in 0..width {
                    let derivative = match a.checked_sub(self.inputs.start) {
                        Some(nest) => batch.nests[j].get(s).equals(nest as f64).select(-scaled, 0.0),
                        None => rows.jacobian[row * width + a].get(s),
                    };
                    self.jacobian[j * width + a].set(derivative * per_lambda);
                }
            }
        }
    }

    /// Finds the inclusive value, probabilities and mean derivatives of one nest in one task.
    #[inline(always)]
    fn average<S: Simd>(&mut self, s: S, nests: &[impl Load], all: Range<usize>, nest: usize, width: usize) {
        let nest = nest as f64;
        let mut top = ABSENT.get(s);
        for j in all.clone() {
            top = top.max(nests[j].get(s).equals(nest).select(self.scaled[j].get(s), ABSENT));
        }
        let weights = scratch(&mut self.weighted, all.len());
        let mut sum = 0.0.get(s);
        for (j, weight) in all.clone().zip(&mut *weights) {
            let is_member = nests[j].get(s).equals(nest);
            let exp = if is_member.any() { (self.scaled[j].get(s) - top).exp() } else { 0.0.get(s) };
            weight.set(is_member.select(exp, 0.0));
            sum += weight.get(s);
        }
        // The sum is at least 1 unless the nest is empty.
        let sum = sum.max(1.0);
        let (inclusive, share) = (top + sum.ln(), sum.recip());
        for (j, weight) in all.clone().zip(&mut *weights) {
            weight.set(weight.get(s) * share);
            self.within[j].increase(weight.get(s));
            self.inclusive[j].increase(nests[j].get(s).equals(nest).select(inclusive, 0.0));
        }
        for a in 0..width {
            let mut mean = 0.0.get(s);
            for (j, weight) in all.clone().zip(&*weights) {
                mean = weight.get(s).mul_add(self.jacobian[j * width + a].get(s), mean);
            }
            for j in all.clone() {
                self.means[j * width + a].increase(nests[j].get(s).equals(nest).select(mean, 0.0));
            }
        }
    }

    /// Adds the curvature of W in a and λ to the Hessian, and turns the rows' residuals in W into those in V.
    #[simd]
    pub fn add_curvature<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        inputs: &[Lanes],
        row_residuals: &mut [Lanes],
        hessian: &mut [Lanes],
    ) {
        let (size, width) = (batch.rows() + batch.tasks(), inputs.len());
        if batch.rows() == 0 {
            return;
        }
        zero(&mut self.residuals, size);
        zero(&mut self.nest_residuals, size);
        let lambda_weights = scratch(&mut self.lambda_weights, size);
        let covariance_weights = scratch(&mut self.covariance_weights, size);
        for (task, own) in batch.task_rows().enumerate() {
            let all = alternatives(task, &own);
            for row in own.clone() {
                self.residuals[row + task + 1] = row_residuals[row];
                self.residuals[all.start].increase(-row_residuals[row].get(s));
            }
            for nest in 0..self.inputs.len() {
                let mut sum = 0.0.get(s);
                for j in all.clone() {
                    sum += batch.nests[j].get(s).equals(nest as f64).select(self.residuals[j].get(s), 0.0);
                }
                for j in all.clone() {
                    let is_member = batch.nests[j].get(s).equals(nest as f64);
                    self.nest_residuals[j].increase(is_member.select(sum, 0.0));
                }
            }
            for j in all.clone() {
                let lambda = self.lambda[j].get(s);
                let shared = self.nest_residuals[j].get(s) * self.within[j].get(s);
                let in_value = (lambda - 1.0).mul_add(shared, self.residuals[j].get(s)) / lambda;
                if j > all.start {
                    row_residuals[j - task - 1].set(in_value);
                }
                lambda_weights[j].set(shared - in_value);
                covariance_weights[j].set(shared * (lambda - 1.0));
            }
        }

        let weighted = scratch(&mut self.weighted, size);
        for a in 0..width {
            for (j, weighted) in weighted.iter_mut().enumerate() {
                let centred = self.jacobian[j * width + a].get(s) - self.means[j * width + a].get(s);
                weighted.set(centred * covariance_weights[j].get(s));
            }
            add_products(s, weighted, &self.jacobian, width, &mut hessian[triangle(a)..=triangle(a) + a]);
            for (nest, lambda) in self.inputs.clone().enumerate() {
                let mut sum = 0.0.get(s);
                for (j, weight) in lambda_weights.iter().enumerate() {
                    let weight = batch.nests[j].get(s).equals(nest as f64).select(weight.get(s), 0.0);
                    sum = weight.mul_add(self.jacobian[j * width + a].get(s), sum);
                }
                hessian[packed(lambda, a)].increase(if a == lambda { sum + sum } else { sum });
            }
        }
    }
}
