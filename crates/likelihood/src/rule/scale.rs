//! A scale that multiplies every value of a task; see [`Panel::scale`](crate::Panel::scale).

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::Rows;
use crate::batch::{Batch, Datum};
use crate::derivatives::{add_products, packed, scratch, zero};

#[derive(Clone, Debug, Default)]
pub(super) struct Scaling {
    /// The scale is the first of these columns, and its derivative in the input of each is that column.
    columns: Range<usize>,
    /// The rows' Jacobian before the scale.
    unscaled: Vec<Lanes>,
    weighted: Vec<Lanes>,
    line: Vec<Lanes>,
}

impl Scaling {
    pub fn new(columns: Range<usize>) -> Self {
        Self { columns, ..Self::default() }
    }

    #[simd]
    pub fn transform<S: Simd, T: Datum>(&mut self, s: S, batch: &Batch<T>, rows: &mut Rows) {
        let (width, unscaled) = (rows.width, scratch(&mut self.unscaled, batch.rows() * rows.width));
        for (row, x) in batch.x.chunks_exact(batch.columns).enumerate() {
            let (scale, value) = (x[self.columns.start].get(s), rows.values[row].get(s));
            rows.values[row].set(scale * value);
            let derivatives =
                rows.jacobian[row * width..][..width].iter_mut().zip(&mut unscaled[row * width..]);
            for (input, (derivative, unscaled)) in derivatives.enumerate() {
                let is_own = self.columns.contains(&input);
                unscaled.set(if is_own { 0.0.get(s) } else { derivative.get(s) });
                derivative.set(if is_own { value * x[input].get(s) } else { scale * unscaled.get(s) });
            }
        }
    }

    /// Adds the curvature of the product to the Hessian, and turns the residuals into those before the scale.
    #[simd]
    pub fn add_curvature<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        rows: &mut Rows,
        hessian: &mut [Lanes],
    ) {
        let weighted = scratch(&mut self.weighted, batch.rows());
        // The first column's input is always 1, and needs no row.
        for column in self.columns.clone().skip(1) {
            for (row, weighted) in weighted.iter_mut().enumerate() {
                weighted.set(rows.residuals[row].get(s) * batch.x[row * batch.columns + column].get(s));
            }
            zero(&mut self.line, rows.width);
            add_products(s, weighted, &self.unscaled, rows.width, &mut self.line);
            for (input, second) in self.line.iter().enumerate() {
                hessian[packed(column, input)].increase(second.get(s));
            }
        }
        for (residual, x) in rows.residuals.iter_mut().zip(batch.x.chunks_exact(batch.columns)) {
            residual.set(residual.get(s) * x[self.columns.start].get(s));
        }
    }
}
