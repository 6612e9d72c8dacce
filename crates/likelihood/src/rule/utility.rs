//! The terms that add up as utility.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd};

use crate::batch::Batch;

#[derive(Clone, Debug, Default)]
pub(super) struct Utility {
    /// Runs of columns: all that add up, those whose multiplier is the same at every draw, and the others.
    all: Vec<Range<usize>>,
    fixed: Vec<Range<usize>>,
    random: Vec<Range<usize>>,
    /// The fixed part of one person's rows, and the panel's row at which those begin.
    bases: Vec<f64>,
    first_row: usize,
}

impl Utility {
    /// `is_fixed` picks the columns of `summed` whose part is worth keeping from draw to draw.
    pub fn new(summed: &[usize], is_fixed: impl Fn(usize) -> bool) -> Self {
        let runs = |columns: &[usize]| -> Vec<_> {
            columns.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect()
        };
        let (fixed, random): (Vec<usize>, Vec<usize>) = summed.iter().partition(|&&column| is_fixed(column));
        Self { all: runs(summed), fixed: runs(&fixed), random: runs(&random), ..Self::default() }
    }

    /// Sets the value of each row. The parameters must be the same in every call.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, s: S, batch: &Batch<impl Load>, inputs: &[Lanes], values: &mut [Lanes]) {
        let terms = Terms { x: batch.x, columns: batch.columns, inputs };
        let Some(place) = batch.place.filter(|_| !self.fixed.is_empty()) else {
            return terms.add_up(s, &self.all, &[], values);
        };
        if self.first_row != place.first_row || self.bases.len() < place.earlier_rows + values.len() {
            terms.add_up(s, &self.fixed, &[], values);
            self.first_row = place.first_row;
            self.bases.truncate(place.earlier_rows);
            self.bases.extend(values.iter().map(|value| value.0[0]));
        }
        terms.add_up(s, &self.random, &self.bases[place.earlier_rows..], values);
    }
}

struct Terms<'a, T> {
    x: &'a [T],
    columns: usize,
    inputs: &'a [Lanes],
}

impl<T: Load> Terms<'_, T> {
    /// Sets each value to its base, if there are any, plus the terms in some runs of columns.
    #[inline(always)]
    fn add_up<S: Simd>(&self, s: S, runs: &[Range<usize>], bases: &[f64], values: &mut [Lanes]) {
        // Rows go in fours, which shares the load of each multiplier and overlaps the additions.
        let (fours, rest) = values.as_chunks_mut::<4>();
        for (i, values) in fours.iter_mut().enumerate() {
            self.add_up_rows(s, runs, bases, 4 * i, values);
        }
        for (row, value) in (4 * fours.len()..).zip(rest) {
            self.add_up_rows(s, runs, bases, row, std::array::from_mut(value));
        }
    }

    #[inline(always)]
    fn add_up_rows<S: Simd, const N: usize>(
        &self,
        s: S,
        runs: &[Range<usize>],
        bases: &[f64],
        first: usize,
        values: &mut [Lanes; N],
    ) {
        let mut sums = [0.0.get(s); N];
        for (sum, base) in sums.iter_mut().zip(bases.get(first..first + N).unwrap_or(&[0.0; N])) {
            *sum = base.get(s);
        }
        for run in runs {
            let multipliers = &self.inputs[run.clone()];
            // `array::from_fn` is not inlined here, and a call would spill every sum.
            let mut rows: [&[T]; N] = [&[]; N];
            for (row, own) in (first..).zip(&mut rows) {
                *own = &self.x[row * self.columns + run.start..][..multipliers.len()];
            }
            for (column, multiplier) in multipliers.iter().enumerate() {
                for (sum, row) in sums.iter_mut().zip(rows) {
                    *sum = multiplier.get(s).mul_add(row[column].get(s), *sum);
                }
            }
        }
        for (value, sum) in values.iter_mut().zip(sums) {
            value.set(sum);
        }
    }
}
