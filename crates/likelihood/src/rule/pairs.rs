//! The pairs of alternatives that regret compares, in one flat list for a batch.
//!
//! A *cell* is an alternative of a task. The rows of the batch come first, and then each task's reference.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Mask, Simd};

use super::Rows;
use crate::batch::{Batch, Datum};
use crate::derivatives::scratch;

#[derive(Clone, Debug, Default)]
pub(super) struct Pairs {
    /// Whether one entry stands for both orders of a pair.
    pub is_mutual: bool,
    size_correction: Option<f64>,
    /// The cell that has the regret, and its rival.
    pub pairs: Vec<(usize, usize)>,
    /// For each cell, the number of other available alternatives.
    pub rivals: Vec<Lanes>,
    pub most_rivals: usize,
    /// For each task, what turns regret into value: −1, or minus the correction for its size.
    pub scales: Vec<Lanes>,
    /// The rows of each task that the pairs were listed for.
    listed: Vec<Range<usize>>,
    /// Whether `rivals` and `scales` hold for any one person with such rows.
    is_uniform: bool,
}

impl<T> Batch<'_, T> {
    /// The lanes that have both cells.
    #[inline(always)]
    pub(super) fn has_cells<S: Simd>(&self, s: S, i: usize, j: usize) -> Mask<S> {
        const ALL: &Lanes = &Lanes::splat(1.0);
        (self.present.get(i).unwrap_or(ALL).get(s) * self.present.get(j).unwrap_or(ALL).get(s)).above(0.0)
    }
}

impl Pairs {
    pub fn new(is_mutual: bool, size_correction: Option<f64>) -> Self {
        Self { is_mutual, size_correction, ..Self::default() }
    }

    /// Turns to a batch.
    #[inline(always)]
    pub fn set_batch<S: Simd, T: Datum>(&mut self, s: S, batch: &Batch<T>) {
        if !batch.task_rows().eq(self.listed.iter().cloned()) {
            self.list(batch);
        } else if self.is_uniform && !T::RAGGED {
            return;
        }
        self.is_uniform = !T::RAGGED;
        self.scales.clear();
        let rivals = scratch(&mut self.rivals, batch.rows() + batch.tasks());
        for (own, reference) in batch.task_rows().zip(batch.rows()..) {
            let mut count = (if T::RAGGED { 0.0 } else { own.len() as f64 }).get(s);
            for present in batch.present.get(own.clone()).unwrap_or_default() {
                count += present.get(s);
            }
            for cell in own.chain([reference]) {
                rivals[cell].set(count);
            }
            let scale = match self.size_correction {
                Some(correction) => (-correction).get(s) / (count + 1.0),
                None => (-1.0).get(s),
            };
            self.scales.push(scale.lanes());
        }
    }

    /// Neighbours in the list share no cell if that can be helped, so that sums over pairs need not wait for each other.
    fn list<T>(&mut self, batch: &Batch<T>) {
        self.listed.clear();
        self.listed.extend(batch.task_rows());
        self.most_rivals = self.listed.iter().map(Range::len).max().unwrap_or(0);
        self.pairs.clear();
        for gap in 1..=self.most_rivals {
            for first in 0..=self.most_rivals - gap {
                let tasks = self.listed.iter().zip(batch.rows()..);
                for (own, reference) in tasks.filter(|(own, _)| first + gap <= own.len()) {
                    let cell = |nth: usize| if nth == 0 { reference } else { own.start + nth - 1 };
                    self.pairs.push((cell(first), cell(first + gap)));
                }
            }
        }
        if !self.is_mutual {
            let one_way = self.pairs.len();
            self.pairs.extend_from_within(..);
            self.pairs[one_way..].iter_mut().for_each(|(i, j)| std::mem::swap(i, j));
        }
    }

    /// Turns each cell's total into its row's derivative in input a, relative to the reference. Leaves the totals at 0.
    #[inline(always)]
    pub fn drain<S: Simd, T>(&self, s: S, batch: &Batch<T>, totals: &mut [Lanes], to: &mut Rows, a: usize) {
        let (jacobian, width) = (to.jacobian.get_mut(a..).unwrap_or_default(), to.width);
        for ((own, reference), scale) in batch.task_rows().zip(batch.rows()..).zip(&self.scales) {
            let (scale, base) = (scale.get(s), std::mem::take(&mut totals[reference]).get(s));
            for row in own {
                jacobian[row * width].set((std::mem::take(&mut totals[row]).get(s) - base) * scale);
            }
        }
    }
}
