//! The pairs of alternatives that regret compares, in one flat list for a batch.
//!
//! A *cell* is an alternative of a task. The rows of the batch come first, and then each task's reference.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Mask, Simd, Vector};

use super::Rows;
use crate::Regret;
use crate::batch::{Batch, Datum};
use crate::derivatives::scratch;

#[derive(Clone, Debug, Default)]
pub(super) struct Pairs {
    /// Whether one entry stands for both orders of a pair.
    pub is_mutual: bool,
    size_correction: Option<f64>,
    opt_outs: Vec<usize>,
    /// For each cell, 1 in the lanes where it is available and no opt-out, and else 0.
    members: Vec<Lanes>,
    /// The cell that has the regret, and its rival.
    pub pairs: Vec<(usize, usize)>,
    /// For each cell, the number of others that it is compared with.
    pub rivals: Vec<Lanes>,
    pub most_rivals: usize,
    /// For each task, what turns regret into value: −1, or minus the correction for its size.
    pub scales: Vec<Lanes>,
    /// The rows of each task that the pairs were listed for.
    listed: Vec<Range<usize>>,
    /// Whether `rivals` and `scales` hold for any one person with such rows.
    is_uniform: bool,
}

impl Pairs {
    pub fn new(is_mutual: bool, regret: &Regret) -> Self {
        let (size_correction, opt_outs) = (regret.size_correction, regret.opt_outs.clone());
        Self { is_mutual, size_correction, opt_outs, ..Self::default() }
    }

    #[inline(always)]
    pub fn has_opt_outs(&self) -> bool {
        !self.opt_outs.is_empty()
    }

    /// Whether some lanes may lack some pairs.
    #[inline(always)]
    pub fn is_masked<T: Datum>(&self) -> bool {
        T::RAGGED || self.has_opt_outs()
    }

    /// The lanes that compare two cells.
    #[inline(always)]
    pub fn compares<S: Simd>(&self, s: S, i: usize, j: usize) -> Mask<S> {
        (self.members[i].get(s) * self.members[j].get(s)).above(0.0)
    }

    /// Turns to a batch.
    #[inline(always)]
    pub fn set_batch<S: Simd, T: Datum>(&mut self, s: S, batch: &Batch<T>) {
        if !batch.task_rows().eq(self.listed.iter().cloned()) {
            self.list(batch);
        } else if self.is_uniform && !self.is_masked::<T>() {
            return;
        }
        self.is_uniform = !self.is_masked::<T>();
        self.scales.clear();
        let cells = batch.rows() + batch.tasks();
        let (members, rivals) = (scratch(&mut self.members, cells), scratch(&mut self.rivals, cells));
        for (task, own) in batch.task_rows().enumerate() {
            let (cells, mut count) = (|| std::iter::once(batch.rows() + task).chain(own.clone()), 0.0.get(s));
            for (cell, label) in cells().zip(own.start + task..) {
                let mut member = batch.present.get(cell).map_or(1.0.get(s), |present| present.get(s));
                for &opt_out in &self.opt_outs {
                    member =
                        batch.alternatives[label].get(s).equals(opt_out as f64).select(0.0.get(s), member);
                }
                members[cell].set(member);
                count += member;
            }
            for cell in cells() {
                rivals[cell].set(members[cell].get(s) * (count - 1.0));
            }
            let scale = match self.size_correction {
                Some(correction) => (-correction).get(s) / count.max(1.0),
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

    /// x_j − x_i in one column, or 0 where a lane lacks the pair.
    #[inline(always)]
    pub fn difference<S: Simd, T: Datum>(
        &self,
        s: S,
        batch: &Batch<T>,
        column: usize,
        i: usize,
        j: usize,
    ) -> Vector<S> {
        // The references lie past the rows, and hold 0.
        let mut difference = 0.0.get(s);
        if let Some(x) = batch.x.get(j * batch.columns + column) {
            difference = x.get(s);
        }
        if let Some(x) = batch.x.get(i * batch.columns + column) {
            difference -= x.get(s);
        }
        if self.is_masked::<T>() { self.compares(s, i, j).select(difference, 0.0) } else { difference }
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
