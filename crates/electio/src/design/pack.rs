//! Evaluates the columns block by block, and packs them as differences from each task's reference.

use std::collections::BTreeMap;
use std::ops::Range;

use electio_likelihood::{BoxCox, Panel};
use rayon::prelude::*;

use super::layout::{Layout, Multiplicand};
use super::sample::Sample;
use super::variation::Variation;
use crate::error::{Problems, Result};
use crate::limits;

/// About this many offers are evaluated together, so that their columns stay in the cache.
const BLOCK_OFFERS: usize = 1536;

/// The panel, without characteristics, and how each multiplicand varies.
///
/// `power_parameter` gives the parameter behind a coefficient that is a Box-Cox power.
pub(super) fn pack(
    sample: &Sample,
    layout: &Layout<'_>,
    with_levels: bool,
    power_parameter: impl Fn(usize) -> usize,
) -> Result<(Panel, Vec<Variation>)> {
    let (columns, offers) = (layout.columns(), sample.offer_row.len());
    limits::check_memory(offers.saturating_mul(columns + 2 * layout.box_cox.len()))?;
    let mut panel = frame(sample, columns);
    let mut differences = vec![0.0; panel.row_alternative.len() * columns];
    let level_columns = if with_levels { columns } else { 0 };
    let mut levels = vec![0.0; sample.tasks() * level_columns];

    let step = (BLOCK_OFFERS * sample.tasks() / offers.max(1)).max(16);
    let (mut free_differences, mut free_levels) = (&mut differences[..], &mut levels[..]);
    let mut jobs = Vec::new();
    for tasks in (0..sample.tasks()).step_by(step).map(|first| first..sample.tasks().min(first + step)) {
        let rows = panel.task_starts[tasks.end] - panel.task_starts[tasks.start];
        let differences = free_differences.split_off_mut(..rows * columns).unwrap_or_default();
        let levels = free_levels.split_off_mut(..tasks.len() * level_columns).unwrap_or_default();
        jobs.push((tasks, differences, levels));
    }
    let outcomes: Vec<Outcome> = (jobs.into_par_iter())
        .map_init(Block::default, |block, (tasks, differences, levels)| {
            let faults = block.evaluate(sample, layout, tasks.clone());
            let variation = |multiplicand: &Multiplicand| match multiplicand.plain {
                Some(term) if term >= columns => Variation::of_constant(),
                _ => Variation::of(multiplicand, block, sample, tasks.clone()),
            };
            let variations = layout.multiplicands.iter().map(variation).collect();
            block.order(sample, &panel.reference, tasks.clone());
            let transforms = layout.box_cox.iter().map(|&(column, _)| block.take_transform(column)).collect();
            block.write(sample, tasks, differences, levels);
            Outcome { faults, variations, transforms }
        })
        .collect();

    check(layout, &outcomes)?;
    for (index, &(column, power)) in layout.box_cox.iter().enumerate() {
        let joined =
            |part: usize| outcomes.iter().flat_map(|o| &o.transforms[index][part]).copied().collect();
        panel.box_cox.push(BoxCox {
            column,
            parameter: power_parameter(power),
            factor: joined(0),
            log_x: joined(1),
        });
    }
    let mut variations = vec![Variation::default(); layout.multiplicands.len()];
    for outcome in outcomes {
        variations.iter_mut().zip(outcome.variations).for_each(|(all, one)| all.merge(one));
    }
    Ok((Panel { differences, levels, constants: layout.constants.clone(), ..panel }, variations))
}

/// The panel's indices, without numbers.
fn frame(sample: &Sample, columns: usize) -> Panel {
    let firsts = || (0..sample.tasks()).map(|task| sample.available(task)[0]).collect();
    let reference: Vec<u32> = sample.choices().map_or_else(firsts, <[u32]>::to_vec);
    let mut row_alternative = Vec::with_capacity(sample.offer_row.len() - sample.tasks());
    for (task, reference) in reference.iter().enumerate() {
        row_alternative.extend(sample.available(task).iter().filter(|&alternative| alternative != reference));
    }
    Panel {
        alternatives: sample.alternatives().len(),
        columns,
        row_alternative,
        reference,
        task_starts: sample.task_starts.iter().enumerate().map(|(task, offer)| offer - task).collect(),
        person_starts: sample.person_starts.clone(),
        weights: sample.weights().to_vec(),
        counts: sample.has_counts(),
        ..Panel::default()
    }
}

/// What a block leaves beside its share of the panel.
struct Outcome {
    /// Parts with a value that is not finite, and the first table row of one.
    faults: Vec<(usize, u32)>,
    variations: Vec<Variation>,
    /// The factor and logarithm of each Box-Cox transform.
    transforms: Vec<[Vec<f64>; 2]>,
}

fn check(layout: &Layout<'_>, outcomes: &[Outcome]) -> Result<()> {
    let mut first = BTreeMap::new();
    for &(part, row) in outcomes.iter().flat_map(|outcome| &outcome.faults) {
        first.entry(part).and_modify(|known: &mut u32| *known = row.min(*known)).or_insert(row);
    }
    let mut problems = Problems::default();
    first.into_iter().for_each(|(part, row)| problems.push(layout.parts[part].formula.explain(row)));
    problems.finish()
}

/// The columns' values for the offers of a run of tasks. Its buffers serve many runs.
#[derive(Default)]
pub(super) struct Block {
    offers: usize,
    /// Column by column.
    values: Vec<f64>,
    /// For each alternative, the table rows of its offers and their positions in the block.
    by_alternative: Vec<(Vec<u32>, Vec<usize>)>,
    part: Vec<f64>,
    /// The positions of the offers as the panel lists them: in each task the reference comes first.
    ordered: Vec<usize>,
}

impl Block {
    pub fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.offers..][..self.offers]
    }

    fn evaluate(&mut self, sample: &Sample, layout: &Layout<'_>, tasks: Range<usize>) -> Vec<(usize, u32)> {
        let offers = sample.offers_of(tasks);
        let all_rows = &sample.offer_row[offers.clone()];
        self.offers = offers.len();
        self.values.clear();
        self.values.resize(self.offers * layout.columns(), 0.0);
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
            let column = &mut self.values[part.column * self.offers..][..self.offers];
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

    fn order(&mut self, sample: &Sample, references: &[u32], tasks: Range<usize>) {
        self.ordered.clear();
        for task in tasks {
            let (first, available) = (self.ordered.len(), sample.available(task));
            let reference = first + available.partition_point(|&alternative| alternative < references[task]);
            self.ordered.push(reference);
            self.ordered.extend((first..first + available.len()).filter(|&position| position != reference));
        }
    }

    /// Moves a transform's factor and logarithm out of its columns, which the panel leaves at 0.
    fn take_transform(&mut self, column: usize) -> [Vec<f64>; 2] {
        let taken = [column, column + 1]
            .map(|column| self.ordered.iter().map(|&at| self.column(column)[at]).collect());
        self.values[column * self.offers..][..2 * self.offers].fill(0.0);
        taken
    }

    fn write(
        &self,
        sample: &Sample,
        tasks: Range<usize>,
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
                let row = differences.split_off_mut(..columns).unwrap_or_default();
                for (column, out) in row.iter_mut().enumerate() {
                    *out = self.values[column * self.offers + position]
                        - self.values[column * self.offers + reference];
                }
            }
        }
    }
}
