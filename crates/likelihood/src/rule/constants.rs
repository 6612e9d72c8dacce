//! Alternative-specific constants that have no column; see [`Panel::constants`](crate::Panel::constants).
//!
//! Each row has at most one, so a task costs as much as its alternatives and the outer product of their
//! probabilities, where columns would cost that much for every row.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::Logit;
use crate::batch::{Batch, Datum};
use crate::derivatives::{Derivatives, add_products, add_scaled, scratch, triangle, zero};

#[derive(Clone, Debug, Default)]
pub(super) struct Constants {
    /// The inputs that are constants. They follow the columns.
    inputs: Range<usize>,
    /// Tasks × constants: the probability of the alternative that has the constant.
    shares: Vec<Lanes>,
    means: Vec<Lanes>,
    line: Vec<Lanes>,
}

impl Constants {
    pub fn new(inputs: Range<usize>) -> Self {
        Self { inputs, ..Self::default() }
    }

    /// Adds each row's constant, less that of the reference, to its value.
    #[simd]
    pub fn add_to<S: Simd, T: Datum>(&self, s: S, batch: &Batch<T>, inputs: &[Lanes], values: &mut [Lanes]) {
        let constants = &inputs[self.inputs.clone()];
        for (task, own) in batch.task_rows().enumerate() {
            let reference = batch.constants[own.start + task].pick(constants).get(s);
            let indices = &batch.constants[own.start + task + 1..];
            for (value, index) in values[own].iter_mut().zip(indices) {
                value.increase(index.pick(constants).get(s) - reference);
            }
        }
    }

    /// Writes out the derivatives in the constants, for a rule that transforms them.
    #[simd]
    pub fn set_jacobian<S: Simd, T: Datum>(&self, s: S, batch: &Batch<T>, into: &mut [Lanes], width: usize) {
        for (task, own) in batch.task_rows().enumerate() {
            for row in own.clone() {
                let jacobian = &mut into[row * width..][self.inputs.clone()];
                jacobian.fill(Lanes::ZERO);
                for (cell, derivative) in [(own.start + task, -1.0), (row + task + 1, 1.0)] {
                    batch.constants[cell].add_at(s, jacobian, |index| index, &[Lanes::splat(derivative)]);
                }
            }
        }
    }

    /// Adds the logit's derivatives in the constants: see [`Logit::differentiate`].
    #[simd]
    pub fn differentiate<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        logit: &Logit,
        into: &mut Derivatives,
    ) {
        let (columns, count) = (self.inputs.start, self.inputs.len());
        zero(&mut self.shares, batch.tasks() * count);
        for ((task, own), shares) in batch.task_rows().enumerate().zip(self.shares.chunks_exact_mut(count)) {
            let indices = &batch.constants[own.start + task..=own.end + task];
            let reference = logit.reference(s, task).lanes();
            let probabilities = std::iter::once(&reference).chain(&logit.rows[own.clone()]);
            for (index, p) in indices.iter().zip(probabilities.clone()) {
                index.add_at(s, shares, |index| index, std::slice::from_ref(p));
            }
            indices[0].add_at(s, &mut into.gradient, |index| columns + index, &[Lanes::splat(1.0)]);
            add_scaled(&mut into.gradient[columns..], (-1.0).get(s), shares);
            if into.hessian.is_empty() {
                continue;
            }

            // Against a column, each alternative has p (x̄ − x), where the reference has an x of 0.
            let x = &batch.x[own.start * columns..own.end * columns];
            zero(&mut self.means, columns);
            add_products(s, &logit.rows[own.clone()], x, columns, &mut self.means);
            let line = scratch(&mut self.line, columns);
            for (cell, (index, p)) in indices.iter().zip(probabilities).enumerate() {
                for (column, (element, mean)) in line.iter_mut().zip(&self.means).enumerate() {
                    let own = if cell == 0 { 0.0.get(s) } else { x[(cell - 1) * columns + column].get(s) };
                    element.set((mean.get(s) - own) * p.get(s));
                }
                index.add_at(s, &mut into.hessian, |index| triangle(columns + index), line);
            }
        }
        if into.hessian.is_empty() {
            return;
        }
        let line = scratch(&mut self.line, batch.tasks());
        for (index, input) in self.inputs.clone().enumerate() {
            let row = &mut into.hessian[triangle(input) + columns..=triangle(input) + input];
            for (element, shares) in line.iter_mut().zip(self.shares.chunks_exact(count)) {
                element.set(shares[index].get(s));
                row[index].increase(-element.get(s));
            }
            add_products(s, line, &self.shares, count, row);
        }
    }
}
