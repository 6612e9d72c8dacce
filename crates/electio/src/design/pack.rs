//! Evaluates the columns block by block, and packs them as differences from each task's reference.

use std::collections::BTreeMap;

use electio_likelihood::{Curve, Panel, Stage};
use rayon::prelude::*;

use super::block::Block;
use super::layout::{Layout, Multiplicand};
use super::sample::Sample;
use super::variation::Variation;
use crate::error::{Problems, Result};
use crate::limits;

/// About this many offers are evaluated together, so that their columns stay in the cache.
const BLOCK_OFFERS: usize = 1536;

/// The panel, without characteristics, and how each multiplicand varies.
pub(super) fn pack(
    sample: &Sample,
    layout: &Layout<'_>,
    with_levels: bool,
) -> Result<(Panel, Vec<Variation>)> {
    let (columns, offers) = (layout.columns(), sample.offer_row.len());
    limits::check_memory(offers.saturating_mul(columns + layout.data))?;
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
                _ => Variation::of(multiplicand, layout, block, sample, tasks.clone()),
            };
            let variations = layout.multiplicands.iter().map(variation).collect();
            block.order(sample, tasks.clone());
            let data = (0..layout.data).map(|index| block.ordered_datum(index)).collect();
            block.write(sample, tasks, differences, levels);
            Outcome { faults, variations, data }
        })
        .collect();

    check(layout, &outcomes)?;
    let joined = |index: usize| outcomes.iter().flat_map(|outcome| &outcome.data[index]).copied().collect();
    for curve in &layout.curves {
        let (factor, data) = (joined(curve.data.start), curve.data.clone().skip(1).map(joined).collect());
        panel.curves.push(Curve {
            columns: curve.columns.clone(),
            formula: curve.formula.clone(),
            factor,
            data,
        });
    }
    let mut variations = vec![Variation::default(); layout.multiplicands.len()];
    for outcome in outcomes {
        variations.iter_mut().zip(outcome.variations).for_each(|(all, one)| all.merge(one));
    }
    Ok((
        Panel { differences, levels, constants: layout.constants.clone(), scale: layout.scale, ..panel },
        variations,
    ))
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

/// What a block leaves beside its share of the panel.
struct Outcome {
    /// Parts with a value that is not finite, and the first table row of one.
    faults: Vec<(usize, u32)>,
    variations: Vec<Variation>,
    /// The factors and data of the curves.
    data: Vec<Vec<f64>>,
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
