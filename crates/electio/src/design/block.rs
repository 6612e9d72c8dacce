//! The values of the columns for a run of tasks.

use std::ops::Range;

use super::layout::{Layout, Slot};
use super::sample::Sample;

/// The columns' values for the offers of a run of tasks. Its buffers serve many runs.
#[derive(Default)]
pub(super) struct Block {
    offers: usize,
    /// Column by column, and the same for the data of curves.
    values: Vec<f64>,
    data: Vec<f64>,
    /// For each alternative, the table rows of its offers and their positions in the block.
    by_alternative: Vec<(Vec<u32>, Vec<usize>)>,
    part: Vec<f64>,
    /// The positions of the offers as the panel lists them: in each task the reference comes first.
    pub ordered: Vec<usize>,
}

impl Block {
    pub fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.offers..][..self.offers]
    }

    pub fn datum(&self, index: usize) -> &[f64] {
        &self.data[index * self.offers..][..self.offers]
    }

    pub fn slot(&self, slot: Slot) -> &[f64] {
        match slot {
            Slot::Column(column) => self.column(column),
            Slot::Datum(index) => self.datum(index),
        }
    }

    pub fn evaluate(
        &mut self,
        sample: &Sample,
        layout: &Layout<'_>,
        tasks: Range<usize>,
    ) -> Vec<(usize, u32)> {
        let offers = sample.offers_of(tasks);
        let all_rows = &sample.offer_row[offers.clone()];
        self.offers = offers.len();
        self.values.clear();
        self.values.resize(self.offers * layout.columns(), 0.0);
        self.data.clear();
        self.data.resize(self.offers * layout.data, 0.0);
        self.group(&sample.offer_alternative[offers], all_rows, sample.alternatives().len());
        let mut faults = Vec::new();
        for (index, part) in layout.parts.iter().enumerate() {
            let group = part.alternative.map(|alternative| &self.by_alternative[alternative]);
            let rows = group.map_or(all_rows, |(rows, _)| rows);
            self.part.resize(rows.len(), 0.0);
            part.formula.fill(rows, &mut self.part);
            if !self.part.iter().fold(true, |finite, value| finite & value.is_finite()) {
                let faulty = rows.iter().zip(&self.part).filter(|(_, value)| !value.is_finite());
                faults.extend(faulty.map(|(&row, _)| (index, row)).min());
            }
            let column = match part.slot {
                Slot::Column(column) => &mut self.values[column * self.offers..][..self.offers],
                Slot::Datum(index) => &mut self.data[index * self.offers..][..self.offers],
            };
            match group {
                Some((_, positions)) => {
                    positions.iter().zip(&self.part).for_each(|(&at, value)| column[at] += value)
                }
                None => column.iter_mut().zip(&self.part).for_each(|(sum, value)| *sum += value),
            }
        }
        faults
    }

    fn group(&mut self, alternatives: &[u32], rows: &[u32], count: usize) {
        self.by_alternative.resize_with(count, Default::default);
        for (rows, positions) in &mut self.by_alternative {
            rows.clear();
            positions.clear();
        }
        for (position, (&alternative, &row)) in alternatives.iter().zip(rows).enumerate() {
            let (rows, positions) = &mut self.by_alternative[alternative as usize];
            rows.push(row);
            positions.push(position);
        }
    }

    pub fn order(&mut self, sample: &Sample, tasks: Range<usize>) {
        self.ordered.clear();
        for task in tasks {
            let first = self.ordered.len();
            sample.panel_order(task).for_each(|place| self.ordered.push(first + place));
        }
    }

    /// Writes the rows of the `stored` columns, and the reference's values of all.
    pub fn write(
        &self,
        sample: &Sample,
        tasks: Range<usize>,
        stored: &[usize],
        mut differences: &mut [f64],
        mut levels: &mut [f64],
    ) {
        let columns = self.values.len() / self.offers;
        let mut ordered = &self.ordered[..];
        for task in tasks {
            let positions = ordered.split_off(..sample.available(task).len()).unwrap_or_default();
            let reference = positions[0];
            let own = levels.split_off_mut(..columns).unwrap_or_default();
            own.iter_mut()
                .zip(self.values.chunks_exact(self.offers))
                .for_each(|(out, column)| *out = column[reference]);
            for &position in &positions[1..] {
                let row = differences.split_off_mut(..stored.len()).unwrap_or_default();
                for (column, out) in stored.iter().zip(row) {
                    *out = self.values[column * self.offers + position]
                        - self.values[column * self.offers + reference];
                }
            }
        }
    }
}
