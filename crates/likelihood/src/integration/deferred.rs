//! The *deferred* rows of the Hessian: those of fixed coefficients that each multiply one column of utility.
//!
//! For a task they are −X'CX, where C = diag(p) − pp' is the covariance of the choice. Only C depends on the draw,
//! so it is averaged first and multiplied out once. A draw then costs little, however many such rows there are.

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use crate::Panel;
use crate::batch::{Block, Person, Source};
use crate::derivatives::{add_outer, add_products, packed, scratch, triangle, zero};

#[derive(Clone, Debug, Default)]
pub(super) struct Deferred {
    /// One person's weighted sums of −C: a triangle for each task, each with room for every alternative.
    pub sums: Vec<Lanes>,
    /// The same as posterior means, with a person in each lane.
    pub means: Vec<Lanes>,
    weighted: Vec<Lanes>,
}

#[inline(always)]
fn stride(panel: &Panel) -> usize {
    triangle(panel.alternatives - 1)
}

impl Deferred {
    /// Turns to a block of people, the one with the most tasks first.
    pub fn set_people(&mut self, panel: &Panel, people: &[usize]) {
        zero(&mut self.means, panel.tasks_of(people[0]).len() * stride(panel));
    }

    /// Adds a block of draws, given the probability of each of the person's rows.
    #[simd]
    pub fn add<S: Simd>(&mut self, s: S, tasks: &Person, mut rows: &[Lanes], weight: &Lanes) {
        let panel = tasks.data.panel;
        for (task, sums) in
            panel.tasks_of(*tasks.person).zip(self.sums.chunks_exact_mut(stride(panel).max(1)))
        {
            let own;
            (own, rows) = rows.split_at(panel.rows_of(task).len());
            add_outer(sums, weight.get(s), own);
            for (row, p) in own.iter().enumerate() {
                sums[triangle(row) + row].add_product(-weight.get(s), p.get(s));
            }
        }
    }

    /// Adds the mean second derivatives among the deferred columns to a Hessian.
    #[simd]
    pub fn finish<S: Simd>(&mut self, s: S, panel: &Panel, block: &mut Block, rows: usize, to: &mut [Lanes]) {
        let (columns, mut next) = (panel.columns, 0);
        while let (means, Some(batch)) = (&self.means[next * stride(panel)..], block.batch(&mut next)) {
            let weighted = scratch(&mut self.weighted, batch.rows());
            for a in 0..rows {
                for (own, means) in batch.task_rows().zip(means.chunks_exact(stride(panel).max(1))) {
                    for (i, result) in weighted[own.clone()].iter_mut().enumerate() {
                        let mut sum = 0.0.get(s);
                        for (j, row) in own.clone().enumerate() {
                            sum = means[packed(i, j)].get(s).mul_add(batch.x[row * columns + a].get(s), sum);
                        }
                        result.set(sum);
                    }
                }
                add_products(s, weighted, batch.x, columns, &mut to[triangle(a)..=triangle(a) + a]);
            }
        }
    }
}
