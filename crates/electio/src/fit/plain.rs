//! The plain logit by Newton's method, and tests of changes to it. It needs no design, so a search fits hundreds a second.
//!
//! One person weighs 1 here, so that every log-likelihood measures evidence.

use electio_likelihood::{Logit, Moments, Offers};
pub(crate) use electio_likelihood::{Regressor, TaskValues};
use electio_numerics::linear::{Column, Matrix, inverse};

use super::significance::ScoreTests;
use crate::design::Sample;

/// A run ends when a step predicts less than this. The step is then taken untested, and errs by far less.
const TOLERANCE: f64 = 2e-3;
/// Near a maximum the predicted improvement is squared by each step. On the way to infinity it falls by a factor of e.
const QUADRATIC_FALL: f64 = 0.1;
/// A coefficient whose variance has grown this much since the start is on its way to infinity.
const RUNAWAY: f64 = 1e4;
const MOST_EVALUATIONS: usize = 40;
/// A regressor that keeps less than this share of its size only repeats the others, or cancels in every task.
const COLLINEAR: f64 = 1e-11;

/// The choices of a sample, as a plain logit reads them.
#[derive(Clone, Debug)]
pub(crate) struct PlainSample {
    offers: Offers,
    /// The weights of the tasks that count in shares: of a ranking, its first stage.
    first_choices: TaskValues,
}

/// Why a plain logit has no maximum. Each has the position of a regressor to blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PlainFault {
    Collinear(usize),
    PerfectPrediction(usize),
}

/// The maximum of a plain logit.
#[derive(Clone, Debug)]
pub(crate) struct PlainFit {
    pub coefficients: Vec<f64>,
    pub log_likelihood: f64,
    pub covariance: Matrix,
}

/// A fitted plain logit, for tests.
pub(crate) struct PlainTests<'a> {
    logit: Logit<'a>,
    regressors: Vec<Regressor>,
    fit: PlainFit,
}

impl PlainSample {
    /// `weight_unit` is the weight that stands for one person. Each answer is a run of so many `stages` among the tasks.
    pub fn new(sample: &Sample, weight_unit: f64, stages: usize) -> Self {
        let marking = |is_marked: &dyn Fn(usize, u32) -> bool| {
            let of = |alternative: u32| {
                let marks = (0..sample.tasks()).map(|task| f64::from(is_marked(task, alternative)));
                TaskValues::new(&marks.collect::<Vec<_>>())
            };
            (0..sample.alternatives().len() as u32).map(of).collect()
        };
        let persons: Vec<_> = (0..sample.persons()).map(|person| sample.tasks_of(person)).collect();
        let weights = persons.iter().zip(sample.weights());
        let weights = weights.flat_map(|(tasks, weight)| tasks.clone().map(move |_| weight / weight_unit));
        let mut weights: Vec<f64> = weights.collect();
        let offers = Offers {
            available: marking(&|task, one| sample.available(task).binary_search(&one).is_ok()),
            chosen: marking(&|task, one| sample.choices().is_some_and(|chosen| chosen[task] == one)),
            weights: TaskValues::new(&weights),
            persons,
        };
        weights.chunks_mut(stages).for_each(|answer| answer[1..].fill(0.0));
        Self { offers, first_choices: TaskValues::new(&weights) }
    }

    /// Maximises the likelihood, which is concave. `near` is a related model and its coefficients: the first step is
    /// taken from its probabilities, so whatever the two share is in place after it.
    pub fn fit(
        &self,
        regressors: &[Regressor],
        near: (&[Regressor], &[f64]),
    ) -> Result<PlainFit, PlainFault> {
        let (mut theta, first_variances) = self.first_step(regressors, near)?;
        // Where the last step began, the log-likelihood there, and what that step predicted.
        let (mut before, mut reached, mut predicted) = (theta.scale(0.0), f64::NEG_INFINITY, f64::INFINITY);
        let mut suspect = 0;
        for _ in 0..MOST_EVALUATIONS {
            let logit = self.offers.logit(regressors, theta.as_slice());
            let moments = (logit.log_likelihood > reached - TOLERANCE).then(|| logit.moments(regressors, 0));
            let inverted = moments.and_then(|moments| Some((covariance(&moments).ok()?, moments.score)));
            let Some((covariance, score)) = inverted else {
                theta = (theta + &before) / 2.0;
                continue;
            };
            let step = &covariance * &score;
            let gain = step.dot(&score) / 2.0;
            if gain < TOLERANCE && gain < QUADRATIC_FALL * predicted {
                let coefficients = (theta + step).as_slice().to_vec();
                return Ok(PlainFit {
                    coefficients,
                    log_likelihood: logit.log_likelihood + gain,
                    covariance,
                });
            }
            let growth = covariance.diagonal().component_div(&first_variances);
            suspect = growth.imax();
            if gain < TOLERANCE && growth[suspect] > RUNAWAY {
                break;
            }
            (before, reached, predicted) = (theta.clone(), logit.log_likelihood, gain);
            theta += step;
        }
        Err(PlainFault::PerfectPrediction(suspect))
    }

    /// The coefficients after a step from the probabilities of another model, and their variances there.
    fn first_step(
        &self,
        regressors: &[Regressor],
        (others, values): (&[Regressor], &[f64]),
    ) -> Result<(Column, Column), PlainFault> {
        let is_new = |other: &&Regressor| !regressors.contains(other);
        let all: Vec<Regressor> = regressors.iter().chain(others.iter().filter(is_new)).cloned().collect();
        let mut known = Column::zeros(all.len());
        for (other, value) in others.iter().zip(values) {
            known[all.iter().position(|own| own == other).unwrap_or_default()] += value;
        }
        let (moments, count) = (self.offers.logit(others, values).moments(&all, 0), regressors.len());
        let covariance = covariance(&Moments {
            information: moments.information.view((0, 0), (count, count)).into_owned(),
            ..moments.clone()
        })?;
        let pull = moments.score + moments.information * known;
        Ok((&covariance * pull.rows(0, count), covariance.diagonal()))
    }

    /// The log-likelihood at given coefficients, and the mean absolute error of the shares in percentage points.
    pub fn predict(&self, regressors: &[Regressor], coefficients: &[f64]) -> [f64; 2] {
        let logit = self.offers.logit(regressors, coefficients);
        let choices = logit.choices(&self.first_choices);
        let total: f64 = choices.iter().map(|[_, observed]| observed).sum();
        let error: f64 = choices.iter().map(|[predicted, observed]| (predicted - observed).abs()).sum();
        [logit.log_likelihood, 100.0 * error / total / choices.len() as f64]
    }

    pub fn tests(&self, regressors: Vec<Regressor>, fit: PlainFit) -> PlainTests<'_> {
        PlainTests { logit: self.offers.logit(&regressors, &fit.coefficients), regressors, fit }
    }
}

/// The inverse of the information. The regressors are on any scales, so each is judged against its own size.
fn covariance(moments: &Moments) -> Result<Matrix, PlainFault> {
    let leading = |count: usize| {
        let inverse = inverse(&moments.information.view((0, 0), (count, count)).into_owned())?;
        (0..count).all(|k| COLLINEAR * moments.size[k] * inverse[(k, k)] < 1.0).then_some(inverse)
    };
    let count = moments.information.nrows();
    leading(count).ok_or_else(|| {
        let counts: Vec<usize> = (1..count).collect();
        PlainFault::Collinear(counts.partition_point(|&count| leading(count).is_some()))
    })
}

impl PlainTests<'_> {
    /// The tests of changes that add any sums of these regressors.
    pub fn with(&self, added: Vec<Regressor>) -> ScoreTests {
        let (own, count) = (self.regressors.len(), added.len());
        let all: Vec<Regressor> = self.regressors.iter().cloned().chain(added).collect();
        let Moments { score, information, .. } = self.logit.moments(&all, own);
        let (across, among) =
            (information.columns(0, own).into_owned(), information.columns(own, count).into_owned());
        ScoreTests::new(self.fit.coefficients.clone(), self.fit.covariance.clone(), score, &across, among)
    }

    /// The gain to expect of each of these nests alone. A λ above 1 is none.
    pub fn gains_of_nests(&self, nests: &[&[usize]]) -> Vec<f64> {
        /// Each batch repeats the work on the model's own regressors, but adds products among its own.
        const BATCH: usize = 12;
        let of_batch = |nests: &[&[usize]]| {
            let tests = self.with(nests.iter().map(|members| self.logit.nest_regressor(members)).collect());
            let gain = |nest: usize| tests.gain(&[], &[vec![nest]]).filter(|(_, step)| step[0] < 0.0);
            (0..nests.len()).map(|nest| gain(nest).map_or(0.0, |(gain, _)| gain)).collect::<Vec<_>>()
        };
        nests.chunks(BATCH).flat_map(of_batch).collect()
    }

    /// The gain to expect if a regressor's coefficient varied between people. It errs on the low side, since the other
    /// coefficients are taken as known.
    pub fn gain_if_random(&self, regressor: &Regressor) -> f64 {
        let [score, squares] = self.logit.variance_score(regressor);
        if score > 0.0 { score * score / squares / 2.0 } else { 0.0 }
    }
}
