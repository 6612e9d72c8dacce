//! Elasticities and marginal effects of market shares in the columns of the data.
//!
//! Each task's slopes are central differences of its prediction, through the rebuilt design. So they pass through
//! variables, transforms, covariates and class membership, under any rule.

use electio_table::{Column, Table};
use serde::{Deserialize, Serialize};

use super::difference::{FiniteDifference, freeze_steps};
use super::fitted::{Applied, Fitted};
use super::inputs::Inputs;
use super::uncertainty::SLOPE_DRAWS;
use crate::description::find_alternative;
use crate::design::Sample;
use crate::error::{Error, Result, listing};
use crate::fit::{Fit, Quantity};
use crate::prediction::{PredictionDraws, Series, answer_cells, expected_answers, probabilities, series};
use crate::progress::Progress;
use crate::spec::OutcomeSpec;

/// The relative error of a forward difference that is too large to come from curvature.
const KINK: f64 = 1e-3;

/// Which elasticities to find.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ElasticityOptions<'a> {
    /// The columns of the data; if empty, all in which the model has a slope.
    pub columns: Vec<String>,
    /// In long data, the alternatives whose rows change, one at a time; if empty, all.
    pub of: Vec<String>,
    /// The rows to use, in place of the model's own `keep`.
    pub keep: Option<String>,
    /// The draws for each person, if not the default.
    pub draws: Option<usize>,
    /// The watcher of the work.
    pub progress: &'a dyn Progress,
}

/// How shares respond to the data. Its fields are the keys of `electio elasticities --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Elasticities {
    /// The effect of each column on each share.
    pub effects: Vec<Effect>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// The response of one share to one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    /// The column.
    pub column: String,
    /// In long data, the alternative on whose rows it changes; `None` if it changes on all.
    pub of: Option<String>,
    /// The outcome that responds, if it is not the choice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// The alternative or the level whose share responds, or `mean` for a normal answer.
    pub alternative: String,
    /// Whether the change is in that alternative's own utility. If not, this is a cross effect.
    pub direct: bool,
    /// The per cent by which the share changes when the column rises by 1%. It is the mean of the tasks'
    /// elasticities, weighted by probability.
    pub elasticity: Quantity,
    /// The change in the share, as a fraction, for each unit of the column.
    pub marginal_effect: Quantity,
}

/// Finds the elasticities and marginal effects of the shares in a table.
///
/// # Errors
/// As for [`predict`](super::predict), and if the model has no slope in a named column.
pub fn elasticities(fit: &Fit, table: &Table, options: &ElasticityOptions) -> Result<Elasticities> {
    let fitted = Fitted::new(fit)?;
    let base = fitted.on(table, options.keep.as_deref())?;
    let (draws, names) = (fitted.draws(options.draws)?, base.sample.alternatives());
    let mut result = Elasticities { effects: Vec::new(), notes: base.notes.clone() };
    let (columns, few) =
        (columns(&base, &options.columns)?, draws.thinned(SLOPE_DRAWS, base.sample.persons()));
    let bases = (fit.mixed && 4 * few.count() < draws.count())
        .then(|| [draws, few].map(|draws| (draws, probabilities(&base.design, fitted.theta, draws))));
    for column in columns {
        let (spec, sample) = freeze_steps(&base, &column, &mut result.notes)?;
        let values = base.sample.table().column(&column)?.map_or(&[][..], Column::numbers);
        for of in row_groups(&base, values, &options.of)? {
            options.progress.update(&format!("elasticities in {column}"));
            if options.progress.is_cancelled() {
                return Err(Error::interrupted());
            }
            let difference = FiniteDifference::new(&fitted, &spec, &sample, &column, of)?;
            if difference.skips_zeros {
                let note = format!(
                    "The model has no slope where `{column}` is 0; such tasks add nothing to its marginal effects."
                );
                result.notes.extend((!result.notes.contains(&note)).then_some(note));
            }
            let response = Response::new(&difference, &sample, values);
            result.effects.extend(
                response
                    .of_answers(&fitted, &base, &column, [draws, few])
                    .into_iter()
                    .filter(|_| of.is_none()),
            );
            if fitted.description.lacks_choice {
                continue;
            }
            let estimates =
                (bases.as_ref().and_then(|bases| response.corrected_forward(fitted.theta, bases)))
                    .unwrap_or_else(|| response.central(fitted.theta, draws));
            let responses = fitted.uncertainty.quantities(&estimates, |theta| response.central(theta, few));
            let effect = |(j, alternative): (usize, &String)| Effect {
                column: column.clone(),
                of: of.map(|of| names[of].clone()),
                outcome: None,
                alternative: alternative.clone(),
                direct: of.is_none_or(|of| of == j)
                    && Inputs::new(&base.spec, false).with_utility(alternative).has_column(&column),
                elasticity: responses[j],
                marginal_effect: responses[names.len() + j],
            };
            // An alternative that is never available has no share to respond.
            result.effects.extend(
                names.iter().enumerate().map(effect).filter(|effect| effect.elasticity.estimate.is_finite()),
            );
        }
    }
    Ok(result)
}

/// The columns that were asked for, or else all that have a slope.
fn columns(base: &Applied, wanted: &[String]) -> Result<Vec<String>> {
    let inputs =
        |through_steps| Inputs::new(&base.spec, through_steps).with_model(base.sample.alternatives());
    let (mut smooth, all) = (inputs(false), inputs(true));
    smooth.columns.retain(|name| matches!(base.sample.table().view(name), Ok(Some(_))));
    let Some(name) = wanted.iter().find(|name| !smooth.has_column(name)) else {
        return Ok(if wanted.is_empty() { smooth.columns } else { wanted.to_vec() });
    };
    let choose = format!("name one of {}", listing(&smooth.columns));
    Err(if all.variables.contains(name) {
        Error::input(format!("`{name}` is a variable, but elasticities are in columns of the data"))
            .with_help(choose)
    } else if all.has_column(name) && base.sample.scope().knows(name) {
        Error::input(format!("only comparisons and dummies use `{name}`, so the model has no slope in it"))
            .with_help(format!("see the effect of a step with predict --set \"{name} = ...\""))
    } else {
        Error::input(format!("the model uses no column `{name}` of these data"))
            .with_help(choose)
            .with_suggestion(name, &smooth.columns)
    })
}

/// The alternatives whose rows change in turn. `None` is all rows, for a column with one value in each task.
fn row_groups(base: &Applied, values: &[f64], wanted: &[String]) -> Result<Vec<Option<usize>>> {
    let (sample, names) = (&base.sample, base.sample.alternatives());
    if !wanted.is_empty() && !base.spec.data.has_offer_rows() {
        return Err(Error::input("only long data have rows of one alternative")
            .with_help("name that alternative's column"));
    }
    let wanted = wanted.iter().map(|name| find_alternative(name, names)).collect::<Result<Vec<_>>>()?;
    if let Some(opt_out) = sample.rowless().filter(|own| wanted.contains(own)) {
        return Err(Error::input(format!("the opt-out `{}` has no rows to change", names[opt_out]))
            .with_help("name another alternative"));
    }
    let bits = |row: &u32| values[*row as usize].to_bits();
    if (0..sample.tasks())
        .map(|task| sample.rows(task))
        .all(|rows| rows.iter().all(|row| bits(row) == bits(&rows[0])))
    {
        return Ok(vec![None]);
    }
    let is_wanted = |j: &usize| (wanted.is_empty() || wanted.contains(j)) && sample.rowless() != Some(*j);
    let mut is_offered = vec![false; names.len()];
    (0..sample.tasks()).flat_map(|task| sample.available(task)).for_each(|&j| is_offered[j as usize] = true);
    Ok((0..names.len()).filter(is_wanted).filter(|&j| is_offered[j]).map(Some).collect())
}

/// The response of the shares to one difference.
struct Response<'a> {
    difference: &'a FiniteDifference,
    /// For each task, the column's value and the reciprocal of its step; else zeros.
    tasks: Vec<(f64, f64)>,
}

impl<'a> Response<'a> {
    fn new(difference: &'a FiniteDifference, sample: &Sample, values: &[f64]) -> Self {
        let of = |task: usize| {
            let moved =
                sample.rows(task).iter().map(|&row| row as usize).find(|&row| difference.steps[row] > 0.0);
            moved.map_or((0.0, 0.0), |row| (values[row], difference.steps[row].recip()))
        };
        Self { difference, tasks: (0..sample.tasks()).map(of).collect() }
    }

    /// The elasticity of each share, and then its marginal effect, from probabilities that are some steps apart.
    fn between(&self, below: &[f64], above: &[f64], steps: f64) -> Vec<f64> {
        let design = &self.difference.designs[0];
        let tasks = design.people().flat_map(|(weight, tasks)| tasks.map(move |task| (weight, task)));
        let cells = tasks.flat_map(|(weight, task)| design.available(task).map(move |j| (j, weight, task)));
        let sums = self.sums(design.description.alternatives.len(), cells, [below, above]);
        let total = design.total_weight();
        let elasticities = sums.iter().map(|[level, relative, ..]| relative / level);
        elasticities
            .chain(sums.iter().map(|[.., marginal, _]| marginal / total))
            .map(|value| value / steps)
            .collect()
    }

    /// For each of so many figures, the weighted sums of its level, its slope times the column, its slope, and 1. Each
    /// cell comes with its figure, its weight and its task.
    fn sums(
        &self,
        count: usize,
        cells: impl Iterator<Item = (usize, f64, usize)>,
        [below, above]: [&[f64]; 2],
    ) -> Vec<[f64; 4]> {
        let mut sums = vec![[0.0; 4]; count];
        for ((j, weight, task), (below, above)) in
            cells.zip(below.iter().zip(above)).filter(|(_, (own, _))| !own.is_nan())
        {
            let (x, factor) = self.tasks[task];
            let slope = (above - below) * factor;
            let terms = [(above + below) / 2.0, slope * x, slope, 1.0];
            sums[j].iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
        }
        sums
    }

    /// The effects on the outcomes: on all if the model has no choice, and else on those that read the column themselves.
    fn of_answers(
        &self,
        fitted: &Fitted,
        base: &Applied,
        column: &str,
        [draws, few]: [PredictionDraws; 2],
    ) -> Vec<Effect> {
        let reads = |own: &OutcomeSpec| {
            Inputs::new(&base.spec, false).with(own.parts().map(|(.., part)| part)).has_column(column)
        };
        let is_direct: Vec<bool> = base.spec.outcomes.iter().map(reads).collect();
        if !is_direct.contains(&true) && !fitted.description.lacks_choice {
            return Vec::new();
        }
        let (series, cells) = (series(fitted.description), answer_cells(&base.design));
        let central = |theta: &[f64], draws: PredictionDraws| {
            let [below, above] =
                self.difference.designs.each_ref().map(|design| expected_answers(design, theta, draws));
            let sums = self.sums(
                series.len(),
                cells.iter().map(|cell| (cell.series, cell.weight, cell.task)),
                [&below, &above],
            );
            Vec::from_iter(sums.iter().flat_map(|[level, relative, marginal, total]| {
                [relative / level / 2.0, marginal / total / 2.0]
            }))
        };
        let responses =
            fitted.uncertainty.quantities(&central(fitted.theta, draws), |theta| central(theta, few));
        let effect = |(own, &[elasticity, marginal_effect]): (&Series, &[Quantity; 2])| {
            let is_shown =
                (is_direct[own.index] || fitted.description.lacks_choice) && elasticity.estimate.is_finite();
            is_shown.then(|| Effect {
                column: column.to_owned(),
                of: None,
                outcome: Some(own.outcome.to_owned()),
                alternative: own.level.unwrap_or("mean").to_owned(),
                direct: is_direct[own.index],
                elasticity,
                marginal_effect,
            })
        };
        series.iter().zip(responses.as_chunks().0).filter_map(effect).collect()
    }

    fn central(&self, theta: &[f64], draws: PredictionDraws) -> Vec<f64> {
        let [below, above] =
            self.difference.designs.each_ref().map(|design| probabilities(design, theta, draws));
        self.between(&below, &above, 2.0)
    }

    /// The central difference on all draws, at the cost of one prediction: the forward difference from a base that
    /// all differences share, plus its small error, which a few draws show. `None` if that is not small, as at a kink.
    fn corrected_forward(
        &self,
        theta: &[f64],
        [all, few]: &[(PredictionDraws, Vec<f64>); 2],
    ) -> Option<Vec<f64>> {
        let forward = |(draws, base): &(PredictionDraws, Vec<f64>)| {
            self.between(base, &probabilities(&self.difference.designs[1], theta, *draws), 1.0)
        };
        let (rough, central) = (forward(few), self.central(theta, few.0));
        let errors: Vec<f64> = central.iter().zip(rough).map(|(central, rough)| central - rough).collect();
        let has_kink = errors.iter().zip(central).any(|(error, central)| error.abs() > KINK * central.abs());
        (!has_kink).then(|| forward(all).iter().zip(errors).map(|(value, error)| value + error).collect())
    }
}
