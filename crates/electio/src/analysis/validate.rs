//! Predicts people whom the estimation did not see: a hold-out sample, or k folds.

use std::collections::HashSet;

use electio_table::Table;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::answers::{AnswerScore, scores};
use super::fitted::{Applied, Fitted};
use super::roster::{Roster, Selection};
use crate::design::Design;
use crate::error::{Error, ErrorKind, Result};
use crate::fit::{Fit, number_or_nan};
use crate::prediction::{Integral, ShareFit, answer_cells, expected_answers, probabilities, series};
use crate::progress::{Headed, Progress, Silent};

const DEFAULT_FOLDS: usize = 5;

/// How to validate. Without `folds` or `holdout`, the estimates are applied as they are to other people than
/// the fit's, and the fit's own are split into five folds.
#[derive(Clone)]
#[non_exhaustive]
pub struct ValidateOptions<'a> {
    /// The rows to use, in place of the model's own `keep`.
    pub keep: Option<String>,
    /// Split the people into this many folds, and predict each from a fit on the others.
    pub folds: Option<usize>,
    /// Set this share of the people aside, and predict them from a fit on the others.
    pub holdout: Option<f64>,
    /// The seed of the split.
    pub seed: u64,
    /// The watcher of the work.
    pub progress: &'a dyn Progress,
}

impl Default for ValidateOptions<'_> {
    fn default() -> Self {
        Self { keep: None, folds: None, holdout: None, seed: 1, progress: &Silent }
    }
}

/// How well some people's choices are predicted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// The log-likelihood of their choices alone or, if the model has none, of their answers.
    pub log_likelihood: f64,
    /// Its simulation error; 0 for a closed form.
    pub simulation_error: f64,
    /// The log-likelihood over the weighted number of tasks.
    pub log_likelihood_per_task: f64,
    /// The mean absolute difference between predicted and observed shares, in percentage points. Like the hit rate, it
    /// is not a number if the model has no choice.
    #[serde(deserialize_with = "number_or_nan")]
    pub mae: f64,
    /// Its standard error, from the sampling of people, if there are several.
    pub mae_std_error: Option<f64>,
    /// The MAE that the true model would have on average, from that sampling alone.
    pub mae_from_noise: Option<f64>,
    /// The share of tasks in which the likeliest alternative was chosen. Ties share the hit.
    #[serde(deserialize_with = "number_or_nan")]
    pub hit_rate: f64,
    /// The same for each outcome that has answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<AnswerScore>,
}

impl Score {
    /// From the probability of each of the design's cells, and its expected answers.
    pub(super) fn new(design: &Design, [probabilities, expected]: [&[f64]; 2], integral: &Integral) -> Self {
        let hit = |task: usize| {
            let all = &probabilities[design.cells_of(task)];
            let is_top = |p: &&f64| **p >= all[0] * (1.0 - 1e-12);
            let is_beaten = all.iter().any(|&p| p > all[0] * (1.0 + 1e-12));
            if is_beaten { 0.0 } else { 1.0 / all.iter().filter(is_top).count() as f64 }
        };
        let hits = |(weight, tasks): (f64, std::ops::Range<usize>)| weight * tasks.map(hit).sum::<f64>();
        let (shares, total) = (ShareFit::new(design, probabilities), design.total_weight());
        let of_choices = |value: f64| if design.description.lacks_choice { f64::NAN } else { value };
        let has_several = design.counted_size()[0] > 1.0 && !design.description.lacks_choice;
        Self {
            log_likelihood: integral.log_likelihood,
            simulation_error: integral.error,
            log_likelihood_per_task: integral.log_likelihood / total,
            mae: of_choices(shares.mae),
            mae_std_error: has_several.then_some(shares.mae_error),
            mae_from_noise: has_several.then_some(shares.mae_noise),
            hit_rate: of_choices(design.people().map(hits).sum::<f64>() / total),
            answers: scores(design, expected),
        }
    }
}

/// The predictions for held-out people. Its fields are the keys of `electio validate --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Validation {
    /// How people were held out, in words.
    pub method: String,
    /// The number of held-out people, each as often as they count.
    pub persons: usize,
    /// The number of their tasks.
    pub tasks: usize,
    /// The score of them all.
    #[serde(flatten)]
    pub score: Score,
    /// The score of each fold, if there are several.
    pub folds: Vec<Score>,
    /// The fit's own log-likelihood for each task, to compare with.
    pub estimation_log_likelihood_per_task: Option<f64>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// Measures how well a model predicts people whom it was not fitted to.
///
/// # Errors
/// As for [`predict`](super::predict), if the data hold no choices, or if a fold has no proper maximum.
pub fn validate(fit: &Fit, table: &Table, options: &ValidateOptions) -> Result<Validation> {
    let fitted = Fitted::new(fit)?;
    let applied = fitted.on(table, options.keep.as_deref())?;
    applied.require_choices("validation")?;
    let is_own = fitted.is_own(&applied);
    let draws = fitted.draws(None)?;
    // A fit does not store the sum of its weights.
    let own_weight = if is_own {
        Some(applied.design.total_weight())
    } else {
        fitted.spec.data.weight.is_none().then_some(fit.tasks as f64)
    };
    // That of sampled alternatives is far higher than that of all.
    let own_log_likelihood = match fitted.spec.data.sample {
        None => Some(fit.choices_alone.map_or(fit.log_likelihood, |own| own.log_likelihood)),
        Some(_) => is_own.then(|| fitted.scored(&applied.design, fitted.theta).log_likelihood),
    };
    let own_weight = own_weight.filter(|_| fit.calibration.is_none());
    let of_choices = fitted
        .is_joint()
        .then(|| "The log-likelihoods are of the choices alone, predicted without the answers.".to_owned());
    let validation = |method: String, design: &Design, score: Score| {
        let [persons, tasks] = design.counted_size().map(|count| count.round() as usize);
        Validation {
            method,
            persons,
            tasks,
            score,
            folds: Vec::new(),
            estimation_log_likelihood_per_task: own_log_likelihood
                .zip(own_weight)
                .map(|(sum, weight)| sum / weight),
            notes: applied.notes.iter().chain(&of_choices).cloned().collect(),
        }
    };
    let predict = |design: &Design, theta: &[f64]| {
        (
            [probabilities, expected_answers].map(|predict| predict(design, theta, draws)),
            fitted.scored(design, theta),
        )
    };
    if options.folds.is_none() && options.holdout.is_none() && !is_own {
        let (design, (predicted, integral)) = (&applied.design, predict(&applied.design, fitted.theta));
        let score = Score::new(design, [&predicted[0], &predicted[1]], &integral);
        let mut validation = validation("the estimates of the fit".into(), design, score);
        validation.notes.extend(overlap(&fitted, &applied));
        return Ok(validation);
    }

    fit.require_a_maximum("validation by refitting")?;
    let roster = Roster::new(&applied.sample)?;
    let (method, folds) = split(&roster, options)?;
    let (mut scores, mut all, mut everyone) = (Vec::new(), Vec::new(), Vec::new());
    let (mut sum, mut answers, series) = (Integral::default(), Vec::new(), series(fitted.description));
    for (index, fold) in folds.iter().enumerate() {
        let name = format!("fold {} of {}", index + 1, folds.len());
        let trained =
            fitted.refit(&applied.spec, &roster.sample(&fold.others), &Headed(&name, options.progress));
        let theta = trained.map_err(|error| without_fold(error, &name))?;
        let design = fitted.design_at(&applied.spec, &roster.sample(&fold.held_out), &theta)?;
        let (predicted, integral) = predict(&design, &theta);
        scores.push(Score::new(&design, [&predicted[0], &predicted[1]], &integral));
        let [of_choices, of_answers] = predicted;
        all.extend(of_choices);
        let indices = answer_cells(&design).into_iter().map(|cell| series[cell.series].index);
        answers.extend(indices.zip(of_answers));
        everyone.extend_from_slice(&fold.held_out);
        sum.log_likelihood += integral.log_likelihood;
        sum.error = sum.error.hypot(integral.error);
    }
    let design = fitted.design(&applied.spec, &roster.sample(&everyone))?;
    // Cells run by outcome first, and then by person.
    answers.sort_by_key(|&(outcome, _)| outcome);
    let answers: Vec<f64> = answers.into_iter().map(|(_, expected)| expected).collect();
    let mut validation = validation(method, &design, Score::new(&design, [&all, &answers], &sum));
    if folds.len() > 1 {
        validation.folds = scores;
    }
    if folds.len() > 1 && !fitted.description.lacks_choice {
        validation.notes.push(
            "Over all folds the errors in shares cancel, since everyone is also in the other fits; read the MAE of each fold."
                .into(),
        );
    }
    Ok(validation)
}

fn without_fold(error: Error, name: &str) -> Error {
    if error.kind() != ErrorKind::Estimation {
        return error;
    }
    Error::estimation(format!("without {name}, {}", error.message()))
        .with_help("hold out fewer people at a time, try another --seed, or simplify the model")
}

/// A warning if the data are those of the estimation and some of the people were in it.
fn overlap(fitted: &Fitted, applied: &Applied) -> Option<String> {
    if fitted.fit.calibration.is_some() {
        return Some(
            "The figures flatter the model if these people were in its estimation or calibration.".into(),
        );
    }
    let table = applied.sample.table();
    let own =
        fitted.fit.has_fingerprint_of(&fitted.spec, table).then(|| fitted.on(table, None).ok())??.sample;
    let seen: HashSet<String> = (0..own.persons()).map(|n| own.person_id(n)).collect();
    let count =
        (0..applied.sample.persons()).filter(|&n| seen.contains(&applied.sample.person_id(n))).count();
    (count > 0).then(|| {
        format!("Warning: {count} of these people were in the estimation, so the figures flatter the model.")
    })
}

/// The people to predict, and those to fit.
struct Fold {
    held_out: Selection,
    others: Selection,
}

/// The method in words, and the folds.
fn split(roster: &Roster, options: &ValidateOptions) -> Result<(String, Vec<Fold>)> {
    let persons = roster.size;
    let mut order: Vec<usize> = (0..persons).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(options.seed));
    let fold = |is_held_out: &dyn Fn(usize) -> bool| {
        let side =
            |side: bool| roster.select((0..persons).filter(|&i| is_held_out(i) == side).map(|i| order[i]));
        Fold { held_out: side(true), others: side(false) }
    };
    Ok(match (options.folds, options.holdout) {
        (Some(_), Some(_)) => {
            return Err(Error::input("ask for folds or for a hold-out share, but not for both"));
        }
        (None, Some(share)) => {
            let count = (share * persons as f64).round() as usize;
            if !(1..persons).contains(&count) {
                return Err(Error::input(format!(
                    "a share of {share} of {persons} people leaves one side empty"
                ))
                .with_help("give a share between 0 and 1, such as 0.2"));
            }
            (format!("a fit on the other {} people", persons - count), vec![fold(&|i| i < count)])
        }
        (count, None) => {
            let count = count.unwrap_or(DEFAULT_FOLDS);
            if !(2..=persons).contains(&count) {
                return Err(Error::input(format!("{persons} people cannot be split into {count} folds"))
                    .with_help("ask for at least 2, and no more than there are people"));
            }
            let folds = (0..count).map(|first| fold(&|i| i % count == first));
            (format!("{count} fits, each without one fold"), folds.collect())
        }
    })
}
