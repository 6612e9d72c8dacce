//! Forecasts of the outcomes, and how well they match the answers that were given.

use electio_table::Column;
use serde::{Deserialize, Serialize};

use super::fitted::{Applied, Fitted};
use super::range::Range;
use super::uncertainty::SLOPE_DRAWS;
use crate::design::Design;
use crate::fit::Quantity;
use crate::prediction::{
    AnswerCell, PredictionDraws, Series, answer_cells, expected_answers, series, series_means,
};

/// The share of one level of an ordered outcome, or the mean of a normal one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AnswerForecast {
    /// The outcome.
    pub outcome: String,
    /// The level; `None` for a mean.
    pub level: Option<String>,
    /// The predicted figure, over everyone whose data have what the outcome reads.
    pub predicted: Quantity,
    /// The figure among those who answered.
    pub observed: Option<f64>,
    /// With a scenario, the figure in the base.
    pub base: Option<Quantity>,
    /// That in the scenario less that in the base.
    pub change: Option<Quantity>,
}

/// How well the answers to one outcome are predicted, before any of them are seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AnswerScore {
    /// The outcome.
    pub outcome: String,
    /// For an ordered one, the mean absolute difference between the predicted and observed shares of its levels, in points.
    pub mae: Option<f64>,
    /// For an ordered one, the share of the answers that were the likeliest level.
    pub hit_rate: Option<f64>,
    /// For a normal one, the root-mean-square difference between the answers and their predicted means.
    pub rmse: Option<f64>,
}

/// The expected answers in each of some cases: a scenario, if there is one, and the base.
pub(super) struct Expected<'a> {
    cases: &'a [&'a Applied],
    cells: Vec<Vec<AnswerCell>>,
    /// For each case, the value of each cell at the estimates.
    pub values: Vec<Vec<f64>>,
}

impl<'a> Expected<'a> {
    pub fn new(cases: &'a [&'a Applied], theta: &[f64], draws: PredictionDraws) -> Self {
        let cells = cases.iter().map(|case| answer_cells(&case.design)).collect();
        Self {
            cases,
            cells,
            values: cases
                .iter()
                .map(|case| expected_answers(&case.design, &case.parameters(theta), draws))
                .collect(),
        }
    }

    /// The mean of each series in each case, and then their differences.
    fn means(&self, values: Vec<Vec<f64>>) -> Vec<f64> {
        let mut means: Vec<Vec<f64>> =
            self.cells.iter().zip(values).map(|(cells, own)| series_means(cells, own)).collect();
        if let [new, old] = &means[..] {
            means.push(new.iter().zip(old).map(|(new, old)| new - old).collect());
        }
        means.concat()
    }

    /// A forecast of each series that the data allow.
    pub fn forecasts(
        &self,
        fitted: &Fitted,
        draws: PredictionDraws,
        has_intervals: bool,
    ) -> Vec<AnswerForecast> {
        let (series, means) = (series(fitted.description), self.means(self.values.clone()));
        let few = draws.thinned(SLOPE_DRAWS, self.cases[0].sample.persons());
        let quantities = if has_intervals && means.iter().any(|mean| mean.is_finite()) {
            fitted
                .uncertainty
                .quantities(&means, |theta| self.means(Self::new(self.cases, theta, few).values))
        } else {
            means.iter().map(|&mean| Quantity::new(mean, [None; 2])).collect()
        };
        let observed = series_means(&self.cells[0], self.cells[0].iter().map(|cell| cell.observed));
        let forecast = |(j, &Series { outcome, level, .. }): (usize, &Series)| {
            let [range, of_change] =
                if level.is_some() { [Range::SHARE, Range::CHANGE_IN_SHARE] } else { [Range::ALL; 2] };
            let of = |case: usize, range: Range| Some(quantities.get(case * series.len() + j)?.within(range));
            Some(AnswerForecast {
                outcome: outcome.to_owned(),
                level: level.map(str::to_owned),
                predicted: of(0, range).filter(|own| own.estimate.is_finite())?,
                observed: Some(observed[j]).filter(|own| own.is_finite()),
                base: of(1, range),
                change: of(2, of_change),
            })
        };
        series.iter().enumerate().filter_map(forecast).collect()
    }

    /// For each case and series that the data allow, its value in each task: `p_OUTCOME.LEVEL` or `mean_OUTCOME`. Beside
    /// a scenario, those of the base begin with `base_`.
    pub fn columns(&self) -> Vec<(String, Column)> {
        let mut columns = Vec::new();
        for (nth, Applied { design, sample, .. }) in self.cases.iter().enumerate() {
            let series = series(&design.description);
            let mut all = vec![vec![None; sample.tasks()]; series.len()];
            self.cells[nth]
                .iter()
                .zip(&self.values[nth])
                .for_each(|(cell, &own)| all[cell.series][cell.task] = Some(own));
            for (Series { outcome, level, .. }, values) in series.into_iter().zip(all) {
                // An answer that is given once stands in each of the person's tasks.
                let repeated = values.into_iter().scan(f64::NAN, |last, own| {
                    *last = own.unwrap_or(*last);
                    Some(*last)
                });
                let (values, prefix) = (
                    Vec::from_iter(repeated),
                    if nth > 0 {
                        "base"
                    } else if level.is_some() {
                        "p"
                    } else {
                        "mean"
                    },
                );
                let name = level
                    .map_or(format!("{prefix}_{outcome}"), |level| format!("{prefix}_{outcome}.{level}"));
                columns.extend(
                    values.iter().any(|own| !own.is_nan()).then(|| (name, Column::from_numbers(values))),
                );
            }
        }
        columns
    }
}

/// The cells of one answer, each with its expected value.
type Answer<'a> = [(&'a AnswerCell, &'a f64)];

/// The score of each outcome that has answers, given the [expected value](expected_answers) of each cell.
pub(super) fn scores(design: &Design, expected: &[f64]) -> Vec<AnswerScore> {
    let (cells, series) = (answer_cells(design), series(&design.description));
    let score = |(index, outcome): (usize, &crate::description::Outcome)| {
        let own = cells
            .iter()
            .zip(expected)
            .filter(|(cell, _)| series[cell.series].index == index && !cell.observed.is_nan());
        let (own, width) = (Vec::from_iter(own), outcome.levels.len().max(1));
        let total: f64 = own.iter().step_by(width).map(|(cell, _)| cell.weight).sum();
        let mean = |of: &dyn Fn(&Answer) -> f64| {
            own.chunks(width).map(|answer| answer[0].0.weight * of(answer)).sum::<f64>() / total
        };
        let gap = |level: usize| mean(&|answer| answer[level].1 - answer[level].0.observed);
        let is_ordered = !outcome.levels.is_empty();
        (total > 0.0).then(|| AnswerScore {
            outcome: outcome.name.clone(),
            mae: is_ordered
                .then(|| 100.0 * (0..width).map(|level| gap(level).abs()).sum::<f64>() / width as f64),
            hit_rate: is_ordered.then(|| {
                mean(&|answer| {
                    answer.iter().max_by(|a, b| a.1.total_cmp(b.1)).map_or(0.0, |(cell, _)| cell.observed)
                })
            }),
            rmse: (!is_ordered).then(|| mean(&|answer| (answer[0].1 - answer[0].0.observed).powi(2)).sqrt()),
        })
    };
    design.description.outcomes.iter().enumerate().filter_map(score).collect()
}
