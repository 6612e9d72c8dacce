//! What a model expects of its outcomes, from the structural equation alone: no one's answers or choices inform it.

use electio_likelihood::PredictionOptions;

use super::{PredictionDraws, Request, in_full};
use crate::description::Description;
use crate::design::Design;

/// One figure of an outcome: the share of a level or, with none, the mean of a normal answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Series<'a> {
    pub index: usize,
    pub outcome: &'a str,
    pub level: Option<&'a str>,
}

/// A series for one person or task.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AnswerCell {
    pub series: usize,
    pub weight: f64,
    /// The task or, for an answer that is given once, the person's first.
    pub task: usize,
    /// The answer, or 1 if it is the series's level and else 0. It is NaN without one.
    pub observed: f64,
}

/// The series of each outcome in turn.
pub(crate) fn series(description: &Description) -> Vec<Series<'_>> {
    let mut all = Vec::new();
    for (index, own) in description.outcomes.iter().enumerate() {
        let levels =
            own.levels.iter().map(|level| Some(level.as_str())).chain(own.levels.is_empty().then_some(None));
        all.extend(levels.map(|level| Series { index, outcome: &own.name, level }));
    }
    all
}

/// The cells in the order of [`expected_answers`]: by outcome, by person or task, and by level.
pub(crate) fn answer_cells(design: &Design) -> Vec<AnswerCell> {
    let (mut cells, mut first) = (Vec::new(), 0);
    for (index, outcome) in design.description.outcomes.iter().enumerate() {
        let tasks = design
            .people()
            .flat_map(|(_, tasks)| tasks.take(if outcome.per_person { 1 } else { usize::MAX }));
        let width = outcome.levels.len().max(1);
        for (task, (weight, answer)) in tasks.zip(design.answers(index)) {
            let is_number = outcome.levels.is_empty() || answer.is_nan();
            let observed = |level: usize| if is_number { answer } else { f64::from(answer == level as f64) };
            cells.extend((0..width).map(|level| AnswerCell {
                series: first + level,
                weight,
                task,
                observed: observed(level),
            }));
        }
        first += width;
    }
    cells
}

/// For each outcome and each of its answers in turn: the probability of each level, or the mean and the mean square.
/// They are NaN where the data that it reads are missing.
pub(crate) fn answer_distributions(
    design: &Design,
    theta: &[f64],
    draws: PredictionDraws,
    classes: &[usize],
) -> Vec<Vec<f64>> {
    if design.description.outcomes.is_empty() {
        return Vec::new();
    }
    let request = Request { classes, ..Request::default() };
    in_full(design, theta, PredictionOptions { outcomes: true, ..request.options(design, draws) }).outcomes
}

/// The expected value of each of the [`answer_cells`].
pub(crate) fn expected_answers(design: &Design, theta: &[f64], draws: PredictionDraws) -> Vec<f64> {
    let all = answer_distributions(design, theta, draws, &[]).into_iter().zip(&design.description.outcomes);
    all.flat_map(|(numbers, outcome)| {
        numbers.into_iter().step_by(if outcome.levels.is_empty() { 2 } else { 1 })
    })
    .collect()
}

/// The weighted mean of each series over the cells that have a value; NaN if none has.
pub(crate) fn series_means(cells: &[AnswerCell], values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut sums = vec![[0.0; 2]; cells.last().map_or(0, |cell| cell.series + 1)];
    for (cell, value) in cells.iter().zip(values).filter(|(_, value)| !value.is_nan()) {
        let [sum, total] = &mut sums[cell.series];
        (*sum, *total) = (*sum + cell.weight * value, *total + cell.weight);
    }
    sums.into_iter().map(|[sum, total]| sum / total).collect()
}
