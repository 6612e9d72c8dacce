//! The pairs of alternatives that regret compares, in one flat list for a batch.
//!
//! A *cell* is an alternative of a task. The rows of the batch come first, and then each task's reference.

use electio_numerics::lanes::{Lanes, Load, Mask, Simd, Vector};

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

    /// Lists the pairs of a batch.
    #[inline(always)]
    pub fn list<S: Simd, T: Datum>(&mut self, s: S, batch: &Batch<T>) {
        self.pairs.clear();
        self.most_rivals = 0;
        let rivals = scratch(&mut self.rivals, batch.rows() + batch.tasks());
        for (own, reference) in batch.task_rows().zip(batch.rows()..) {
            self.most_rivals = self.most_rivals.max(own.len());
            let mut count = (if T::RAGGED { 0.0 } else { own.len() as f64 }).get(s);
            for present in batch.present.get(own.clone()).unwrap_or_default() {
                count += present.get(s);
            }
            rivals[reference].set(count);
            for j in own.clone() {
                rivals[j].set(count);
                self.pairs.push((reference, j));
                for i in own.start..j {
                    self.pairs.push((i, j));
                }
            }
        }
        if !self.is_mutual {
            let one_way = self.pairs.len();
            self.pairs.extend_from_within(..);
            self.pairs[one_way..].iter_mut().for_each(|(i, j)| std::mem::swap(i, j));
        }
    }

    /// What turns regret into value in a task: −1, or minus the correction for its size.
    #[inline(always)]
    pub fn scale<S: Simd>(&self, s: S, reference: usize) -> Vector<S> {
        match self.size_correction {
            Some(correction) => (-correction).get(s) / (self.rivals[reference].get(s) + 1.0),
            None => (-1.0).get(s),
        }
    }

    /// Turns each cell's total into its row's value relative to the reference, in every `stride`-th element of
    /// `into`. Leaves the totals at 0.
    #[inline(always)]
    pub fn hand_over<S: Simd, T>(
        &self,
        s: S,
        batch: &Batch<T>,
        totals: &mut [Lanes],
        into: &mut [Lanes],
        stride: usize,
    ) {
        for (own, reference) in batch.task_rows().zip(batch.rows()..) {
            let (scale, base) = (self.scale(s, reference), std::mem::take(&mut totals[reference]).get(s));
            for row in own {
                into[row * stride].set((std::mem::take(&mut totals[row]).get(s) - base) * scale);
            }
        }
    }
}
