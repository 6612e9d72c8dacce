//! The logit over the values of a batch, and the derivatives that the rules share.

use std::f64::consts::LN_2;
use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};
use fearless_simd_macros::simd;

use crate::batch::Batch;
use crate::derivatives::{Derivatives, add_products, add_scaled, scratch, triangle, zero};

/// Above this value the largest of a task is taken out before the exponential, well before that would overflow.
const LARGEST_PLAIN_VALUE: f64 = 300.0;

/// A product of probabilities, kept as e^−shift / (mantissa × 2^exponent). It needs one logarithm, not one for
/// each task, and never underflows.
#[derive(Clone, Copy)]
pub(crate) struct LogProduct {
    mantissa: Lanes,
    exponent: Lanes,
    shift: Lanes,
}

impl LogProduct {
    pub const ONE: Self = Self { mantissa: Lanes::splat(1.0), exponent: Lanes::ZERO, shift: Lanes::ZERO };

    /// Makes it not a number in the lanes in which `value` is not finite.
    #[inline(always)]
    pub fn spoil<S: Simd>(&mut self, value: Vector<S>) {
        self.shift.increase(value * 0.0);
    }

    #[inline(always)]
    pub fn divide_by_exp<S: Simd>(&mut self, value: Vector<S>) {
        self.shift.increase(value);
    }

    #[inline(always)]
    pub fn ln<S: Simd>(&self, s: S) -> Vector<S> {
        let mantissa = self.mantissa.get(s);
        -self.exponent.get(s).mul_add(LN_2, mantissa.ln() + self.shift.get(s))
    }
}

/// The probabilities of the last batch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Logit {
    /// The probability of each row.
    pub rows: Vec<Lanes>,
    /// For each task, 1 over the sum of the exponentials of its values less its shift.
    per_sums: Vec<Lanes>,
    /// What was taken off the values of each task; empty if nothing was.
    shifts: Vec<Lanes>,
    weighted: Vec<Lanes>,
}

impl Logit {
    /// Finds the probabilities, and multiplies `product` by those of the reference alternatives.
    #[inline(always)]
    pub fn probabilities<S: Simd, T>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        values: &mut [Lanes],
        product: &mut LogProduct,
    ) {
        self.shifts.clear();
        if self.exponentiate(s, values).above(LARGEST_PLAIN_VALUE).any() {
            self.shift(s, batch, values, product);
            self.exponentiate(s, values);
        }
        let rows = &mut self.rows[..values.len()];
        let per_sums = scratch(&mut self.per_sums, batch.tasks());
        let (mut mantissa, mut exponent) = (product.mantissa.get(s), product.exponent.get(s));
        let mut shift = product.shift.get(s);
        for (task, (own, stored)) in batch.task_rows().zip(per_sums).enumerate() {
            let mut sum = if self.shifts.is_empty() { 1.0.get(s) } else { (-self.shifts[task].get(s)).exp() };
            for p in &rows[own.clone()] {
                sum += p.get(s);
            }
            let per_sum = sum.recip();
            // This adds 0 unless a value is not a number, which splitting the sum would hide.
            shift = sum.mul_add(0.0, shift);
            stored.set(per_sum);
            for p in &mut rows[own] {
                p.set(p.get(s) * per_sum);
            }
            let power;
            (mantissa, power) = (mantissa * sum).split();
            exponent += power;
        }
        product.mantissa.set(mantissa);
        product.exponent.set(exponent);
        product.shift.set(shift);
    }

    /// Sets the rows to the exponentials of the values, and returns the largest value.
    #[inline(always)]
    fn exponentiate<S: Simd>(&mut self, s: S, values: &[Lanes]) -> Vector<S> {
        let mut largest = 0.0.get(s);
        for (p, value) in scratch(&mut self.rows, values.len()).iter_mut().zip(values) {
            largest = largest.max(value.get(s));
            p.set(value.get(s).exp());
        }
        largest
    }

    #[inline(always)]
    fn shift<S: Simd, T>(&mut self, s: S, batch: &Batch<T>, values: &mut [Lanes], product: &mut LogProduct) {
        zero(&mut self.shifts, batch.tasks());
        for (own, shift) in batch.task_rows().zip(&mut self.shifts) {
            for value in &values[own.clone()] {
                shift.set(shift.get(s).max(value.get(s)));
            }
            for value in &mut values[own] {
                value.increase(-shift.get(s));
            }
            product.shift.increase(shift.get(s));
        }
    }

    /// The log-probability of a task's reference alternative.
    #[inline(always)]
    pub fn log_reference<S: Simd>(&self, s: S, task: usize) -> Vector<S> {
        self.per_sums[task].get(s).ln() - self.shifts.get(task).unwrap_or(&Lanes::ZERO).get(s)
    }

    /// The probability of a task's reference alternative.
    #[inline(always)]
    pub fn reference<S: Simd>(&self, s: S, task: usize) -> Vector<S> {
        let per_sum = self.per_sums[task].get(s);
        if self.shifts.is_empty() { per_sum } else { per_sum * (-self.shifts[task].get(s)).exp() }
    }

    /// Adds `weight` times the probabilities of some tasks to the sums for their references and for their `rows`.
    #[inline(always)]
    pub fn add_to<S: Simd>(
        &self,
        weight: Vector<S>,
        [tasks, rows]: [Range<usize>; 2],
        [references, others]: [&mut [Lanes]; 2],
    ) {
        let s = weight.simd();
        add_scaled(&mut others[rows.clone()], weight, &self.rows[rows]);
        for task in tasks {
            references[task].add_product(weight, self.reference(s, task));
        }
    }

    /// Subtracts the mean of the derivatives (rows × inputs) from the gradient, and their covariance from the
    /// Hessian. The covariance is Σ_j p_j (d_j − d̄) d_j', which needs no term for the reference, whose d is 0.
    /// `flat` says of each input whether it needs no row of the Hessian.
    #[simd]
    pub fn differentiate<S: Simd, T, D: Load>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        jacobian: &[D],
        flat: &[bool],
        into: &mut Derivatives,
    ) {
        let width = flat.len();
        let probabilities = &self.rows[..batch.rows()];
        let weighted = scratch(&mut self.weighted, probabilities.len());
        for (a, gradient) in into.gradient[..width].iter_mut().enumerate() {
            let mut sum = gradient.get(s);
            let has_row = !into.hessian.is_empty() && a >= into.deferred && !flat[a];
            for own in batch.task_rows() {
                let mut mean = 0.0.get(s);
                for row in own.clone() {
                    mean = probabilities[row].get(s).mul_add(jacobian[row * width + a].get(s), mean);
                }
                sum -= mean;
                if has_row {
                    for row in own {
                        let deviation = mean - jacobian[row * width + a].get(s);
                        weighted[row].set(deviation * probabilities[row].get(s));
                    }
                }
            }
            gradient.set(sum);
            if has_row {
                add_products(s, weighted, jacobian, width, &mut into.hessian[triangle(a)..=triangle(a) + a]);
            }
        }
    }
}
