//! Evaluates the columns block by block, and packs them as differences from each task's reference.

use std::collections::BTreeMap;

use electio_likelihood::{Compact, Curve, Panel, Stage};
use rayon::prelude::*;

use super::block::Block;
use super::layout::{Layout, Multiplicand};
use super::sample::Sample;
use super::storage::Storage;
use super::variation::Variation;
use crate::error::{Problems, Result};

/// About this many offers are evaluated together, so that their columns stay in the cache.
const BLOCK_OFFERS: usize = 1536;
/// Large tasks go sixteen together, unless their columns would hold more values than this.
const MOST_BLOCK_VALUES: usize = 1 << 20;

/// The panel, without characteristics, and how each multiplicand varies.
pub(super) fn pack(
    sample: &Sample,
    layout: &Layout<'_>,
    with_levels: bool,
) -> Result<(Panel, Vec<Variation>)> {
    let (columns, offers) = (layout.columns(), sample.offer_row.len());
    let storage = Storage::new(sample, layout)?;
    let stored = storage.stored.clone();
    let mut panel = frame(sample, columns);
    let mut differences = vec![0.0; panel.row_alternative.len() * stored.len()];
    let level_columns = if with_levels { columns } else { 0 };
    let mut levels = vec![0.0; sample.tasks() * level_columns];

    let step = (BLOCK_OFFERS * sample.tasks() / offers.max(1))
        .max(16.min(MOST_BLOCK_VALUES * sample.tasks() / (offers * columns).max(1)))
        .max(1);
    let (mut free_differences, mut free_levels) = (&mut differences[..], &mut levels[..]);
    let mut jobs = Vec::new();
    for tasks in (0..sample.tasks()).step_by(step).map(|first| first..sample.tasks().min(first + step)) {
        let rows = panel.task_starts[tasks.end] - panel.task_starts[tasks.start];
        let differences = free_differences.split_off_mut(..rows * stored.len()).unwrap_or_default();
        let levels = free_levels.split_off_mut(..tasks.len() * level_columns).unwrap_or_default();
        jobs.push((tasks, differences, levels));
    }
    let outcome = (jobs.into_par_iter())
        .map_init(Block::default, |block, (tasks, differences, levels)| {
            let faults = block.evaluate(sample, layout, tasks.clone()).into_iter().collect();
            let variation = |multiplicand: &Multiplicand| match multiplicand.plain {
                Some(term) if term >= columns => Variation::of_constant(),
                _ => Variation::of(multiplicand, layout, block, sample, tasks.clone()),
            };
            let variations = layout.multiplicands.iter().map(variation).collect();
            block.order(sample, tasks.clone());
            storage.take(block, sample, tasks.clone());
            block.write(sample, tasks, &stored, differences, levels);
            Outcome { faults, variations }
        })
        .reduce_with(Outcome::merge)
        .unwrap_or_default();
    Problems::refuse(outcome.faults.iter().map(|(&part, &row)| layout.parts[part].formula.explain(row)))?;

    let (apart, mut data) = storage.finish();
    for curve in layout.curves.iter().rev() {
        let (data, factor) = (data.split_off(curve.data.start + 1), data.remove(curve.data.start));
        panel.curves.insert(
            0,
            Curve { columns: curve.columns.clone(), formula: curve.formula.clone(), factor, data },
        );
    }
    let compact = (stored.len() < columns).then_some(Compact { stored, apart });
    let (constants, mut variations) = (layout.constants.clone(), outcome.variations);
    variations.resize(layout.multiplicands.len(), Variation::default());
    Ok((Panel { differences, compact, levels, constants, scale: layout.scale, ..panel }, variations))
}

/// The panel's indices, without numbers.
fn frame(sample: &Sample, columns: usize) -> Panel {
    let mut reference = Vec::with_capacity(sample.tasks());
    let mut row_alternative = Vec::with_capacity(sample.offer_row.len() - sample.tasks());
    for task in 0..sample.tasks() {
        let available = sample.available(task);
        let mut ordered = sample.panel_order(task).map(|place| available[place]);
        reference.extend(ordered.next());
        ordered.for_each(|own| row_alternative.push(own));
    }
    let has_worst = sample.stages.iter().any(|(stage, _)| *stage != Stage::Best);
    Panel {
        alternatives: sample.alternatives().len(),
        columns,
        row_alternative,
        reference,
        task_starts: sample.task_starts.iter().enumerate().map(|(task, offer)| offer - task).collect(),
        person_starts: sample.person_starts.clone(),
        weights: sample.weights().to_vec(),
        counts: sample.has_counts(),
        stages: sample.stages.iter().filter(|_| has_worst).map(|(stage, _)| *stage).collect(),
        ..Panel::default()
    }
}

/// What some blocks leave beside their share of the panel.
#[derive(Default)]
struct Outcome {
    /// Parts with a value that is not finite, and the first table row of one.
    faults: BTreeMap<usize, u32>,
    variations: Vec<Variation>,
}

impl Outcome {
    fn merge(mut self, other: Self) -> Self {
        for (part, row) in other.faults {
            self.faults.entry(part).and_modify(|known| *known = row.min(*known)).or_insert(row);
        }
        self.variations.iter_mut().zip(other.variations).for_each(|(all, one)| all.merge(one));
        self
    }
}
