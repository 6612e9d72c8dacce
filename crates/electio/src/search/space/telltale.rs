//! Notices a candidate that looks like an outcome of the choice, such as the occupancy of the chosen car.
//!
//! A cause makes some choices rare, by degrees. An outcome makes some impossible from one value to the next, and does so
//! at nearly every value that it takes.

use std::collections::BTreeMap;

use crate::design::Sample;
use crate::spec::Formula;

/// A value rules an alternative out if it is chosen at most this share as often as its overall rate predicts.
const RULED_OUT: f64 = 0.02;
/// That is told from chance if at least this many choices were predicted.
const LEAST_EXPECTED: f64 = 10.0;
/// It is a cliff if the alternative is chosen at least this share as often at a neighbouring value.
const BESIDE_A_CLIFF: f64 = 0.5;
/// The share of the tasks in which an outcome rules something out.
const MOST_TASKS: f64 = 0.9;

/// The evidence against a candidate.
#[derive(Clone, Debug, PartialEq)]
pub struct Telltale {
    /// The share of the tasks in which its value rules out an available alternative.
    pub share: f64,
    /// The clearest case: a value, and the alternative that it rules out.
    pub value: String,
    pub alternative: usize,
}

/// The evidence in a sample, if there is enough. Values are told apart as they are, so that an amount shows none.
pub fn find(sample: &Sample, formulas: &[(usize, Formula)]) -> Option<Telltale> {
    let (chosen, mut is_told) = (sample.choices()?, vec![false; sample.tasks()]);
    let mut clearest: Option<(f64, String, usize)> = None;
    for (alternative, formula) in formulas {
        let is_offered = |&task: &usize| sample.available(task).binary_search(&(*alternative as u32)).is_ok();
        let offered: Vec<usize> = (0..sample.tasks()).filter(is_offered).collect();
        let choices =
            |tasks: &[usize]| tasks.iter().filter(|&&t| chosen[t] as usize == *alternative).count() as f64;
        let rate = choices(&offered) / offered.len() as f64;
        let cell = |task: usize| formula.cell(sample.row_of(task, *alternative));
        let mut by_value = BTreeMap::<_, Vec<usize>>::new();
        for &task in &offered {
            let cell = cell(task);
            by_value.entry(cell.text.ok_or(cell.number.to_bits())).or_default().push(task);
        }
        let expected = |tasks: &[usize]| rate * tasks.len() as f64;
        let mut values: Vec<&[usize]> = by_value.values().map(Vec::as_slice).collect();
        values.retain(|tasks| expected(tasks) >= LEAST_EXPECTED);
        values.sort_by(|a, b| cell(a[0]).number.total_cmp(&cell(b[0]).number));
        let is_ruled_out = |tasks: &[usize]| choices(tasks) <= RULED_OUT * expected(tasks);
        let runs: Vec<_> = values.chunk_by(|a, b| is_ruled_out(a) == is_ruled_out(b)).collect();
        for (position, run) in runs.iter().enumerate().filter(|(_, run)| is_ruled_out(run[0])) {
            let before = runs[..position].last().and_then(|run| run.last());
            let after = runs.get(position + 1).and_then(|run| run.first());
            let is_common = |tasks: &&[usize]| choices(tasks) >= BESIDE_A_CLIFF * expected(tasks);
            if !before.into_iter().chain(after).any(is_common) {
                continue;
            }
            for tasks in *run {
                tasks.iter().for_each(|&task| is_told[task] = true);
                if clearest.as_ref().is_none_or(|(most, ..)| expected(tasks) > *most) {
                    clearest = Some((expected(tasks), cell(tasks[0]).label(), *alternative));
                }
            }
        }
    }
    let share = is_told.iter().filter(|&&is| is).count() as f64 / sample.tasks() as f64;
    clearest.filter(|_| share >= MOST_TASKS).map(|(_, value, alternative)| Telltale {
        share,
        value,
        alternative,
    })
}
