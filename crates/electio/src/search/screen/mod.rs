//! Screening: a quick fit of one specification, with a simulation error of about 1.

mod columns;
mod job;
mod plain;
mod probes;
mod prospects;
mod prune;
mod survey;

use std::panic::{AssertUnwindSafe, catch_unwind};

use electio_table::Table;

use self::columns::Columns;
pub use self::job::{Job, Outcome};
pub(super) use self::job::{Score, Verdict};
use self::probes::Probes;
pub(super) use self::prospects::Prospect;
use self::prune::Significance;
pub(super) use self::survey::Wanted;
use super::file::{Method, Objective, SearchSpec, Settings};
use super::result::Figures;
use super::space::{Estimates, Place, Space, Specification, Term, Tier};
use super::split::{HeldOut, Split};
use crate::design::Design;
use crate::error::{Error, Result};
use crate::fit::{Effort, Estimator, Finding, FindingKind, Floors, Tests};
use crate::progress::Progress;
use crate::spec::{DistributionKind, DrawSpec, RuleKind, Spec};

/// A model is measured on more draws if its criterion is within this of its rival's. The value on the
/// optimiser's own draws can be too low by tens.
const NEAR: f64 = 120.0;
/// Within this it may become a parent, and gets a closer fit and score tests.
const CONTENDING: f64 = 3.0;
/// With less curvature than this in its log-mean, a lognormal is within a standard error of 0.
const FADED: f64 = 1.0;
/// A covariate may have switched a lognormal off for some people if it moves the logarithm by more than this.
const SWITCHED_OFF: f64 = 2.5;

/// A verdict, and the model without its insignificant or wrongly signed terms.
type Screened = (Verdict, Option<Specification>);

/// Fits the jobs of one search. Build it once on each worker.
#[derive(Debug)]
pub struct Evaluator {
    pub(super) space: Space,
    pub(super) split: Split,
    pub(super) settings: Settings,
    /// When the search on this machine must end.
    pub(super) deadline: Option<std::time::Instant>,
    draw_seed: u64,
    penalty: f64,
    /// The training and the validation people for plain logits, unless the data do not suit that.
    columns: Option<Columns>,
    validation_columns: Option<Columns>,
}

impl Evaluator {
    /// Checks a search file against its data.
    pub fn new(search: &SearchSpec, table: &Table) -> Result<Self> {
        let split = Split::new(search, table)?;
        let space = Space::new(search, &split)?;
        let mut settings = Settings { seed: search.seed, ..search.settings.clone() };
        // The shares of positions in a task say nothing about a model.
        if settings.has_default_objectives && !space.groups.is_labelled {
            settings.objectives = vec![Objective::Bic, Objective::ValidationLl];
        }
        let penalty = Figures::new(0.0, 1, &split.training, None).loss(settings.criterion());
        let in_columns = |sample| {
            Columns::suit(&split.training).then(|| Columns::new(sample, split.training.weight_unit()))
        };
        let (columns, validation_columns) =
            (in_columns(&split.training), split.validation.as_ref().and_then(in_columns));
        Ok(Self {
            space,
            split,
            settings,
            deadline: None,
            draw_seed: search.draws.seed,
            penalty,
            columns,
            validation_columns,
        })
    }

    /// Fits a job. The outcome depends on nothing but the job, the search file and the data.
    ///
    /// # Errors
    /// Only if `progress` cancels the work; a model that cannot be fitted is an outcome like any other.
    pub fn run(&self, job: &Job, progress: &dyn Progress) -> Result<Outcome> {
        // One model must not end a long search, and every resume of it.
        let screened = catch_unwind(AssertUnwindSafe(|| self.screen(job, progress)));
        let (verdict, pruned) = match screened {
            _ if progress.is_cancelled() => return Err(Error::interrupted()),
            Ok(Ok(screened)) => screened,
            Ok(Err(error)) => (Verdict::Unidentified(error.message().to_owned()), None),
            Err(_) => (Verdict::Failed("the fit met an internal error".into()), None),
        };
        let pruned = pruned.and_then(|pruned| self.space.settle(pruned)).filter(|p| *p != job.specification);
        Ok(Outcome { number: job.number, verdict, pruned })
    }

    /// What one parameter adds to the information criterion.
    pub(super) fn penalty(&self) -> f64 {
        self.penalty
    }

    /// A design on the training people in which one person weighs 1. Every log-likelihood, test and floor of
    /// screening then measures evidence, whatever the unit of the weights.
    fn unit_design(&self, spec: &Spec) -> Result<Design> {
        Ok(Design::new(spec, &self.split.training)?.in_weights_of(self.split.training.weight_unit()))
    }

    /// Builds a model's design. Regret that finds nothing to compare becomes a logit.
    pub(super) fn design(&self, spec: &mut Spec) -> Result<Design> {
        match self.unit_design(spec) {
            Err(error) if error.is_nothing_compared() => {
                *spec = spec.with_rule(RuleKind::Rum);
                self.unit_design(spec)
            }
            other => other,
        }
    }

    fn screen(&self, job: &Job, progress: &dyn Progress) -> Result<Screened> {
        let specification = &job.specification;
        if let Some(columns) = self.columns.as_ref().filter(|_| specification.tier() == Tier::Plain) {
            return Ok(self.screen_plain(job, columns));
        }
        let start =
            job.parent.as_ref().map(|(parent, known)| self.space.inherit(parent, known, specification));
        let has_same_classes =
            job.parent.as_ref().is_some_and(|(parent, _)| parent.rules() == specification.rules());
        if specification.other_classes.is_empty() || has_same_classes {
            return self.screen_design(job, start.as_ref(), progress);
        }
        // New classes have many maxima, and take the starts of a full fit.
        let (spec, design) = self.screening_model(specification, start.as_ref())?;
        let estimator = Estimator::new(&spec, &self.split.training, &design, progress)?;
        let theta = estimator.maximise(Effort::Global { starts: None })?.theta;
        self.screen_design(job, Some(&self.space.estimates(specification, &design, &theta)), progress)
    }

    fn screening_model(
        &self,
        specification: &Specification,
        start: Option<&Estimates>,
    ) -> Result<(Spec, Design)> {
        let draws = DrawSpec { seed: self.draw_seed, ..DrawSpec::default() };
        let mut spec = Spec { draws, ..self.space.model(specification, start) };
        let design = self.design(&mut spec)?;
        Ok((spec, design))
    }

    fn screen_design(
        &self,
        job: &Job,
        start: Option<&Estimates>,
        progress: &dyn Progress,
    ) -> Result<Screened> {
        let specification = &job.specification;
        let (spec, design) = self.screening_model(specification, start)?;
        let estimator = Estimator::new(&spec, &self.split.training, &design, progress)?;
        let (parameters, weight) = (estimator.parameters(), estimator.mean_weight());
        // The log-likelihood that brings the model within a margin of a criterion.
        let needed = |criterion: Option<f64>, margin: f64| {
            let cost = self.penalty() * parameters as f64;
            criterion.map_or(f64::NEG_INFINITY, |criterion| (cost - criterion - margin * weight) / 2.0)
        };
        let (measured, refined) = (needed(job.rival, NEAR), needed(job.rival, CONTENDING));
        let floors = Floors { continued: needed(job.ceiling, 0.0), measured, refined };
        let maximum = estimator.maximise(Effort::Screening { is_warm: start.is_some(), floors })?;
        let (theta, log_likelihood) = (maximum.theta, maximum.log_likelihood);
        let Some(tests) = &maximum.tests else {
            let verdict = match maximum.findings.into_iter().find(Finding::is_failure) {
                None => Verdict::Abandoned,
                Some(failure) if failure.kind != FindingKind::NoMaximum => {
                    Verdict::Unidentified(failure.message)
                }
                // Inherited values can be worse than none. A mixed step is one of many, and not worth a second fit.
                Some(_)
                    if start.is_some()
                        && specification.other_classes.is_empty()
                        && (job.ceiling.is_none() || specification.tier() != Tier::Mixed) =>
                {
                    return self.screen_design(job, None, progress);
                }
                Some(failure) => Verdict::Failed(failure.message),
            };
            return Ok((verdict, None));
        };
        let places = self.space.places(specification, &design);
        let is_wrong = |(term, place): (&Term, &Place)| {
            // A lognormal of the wrong sign fades towards 0, where the likelihood is too flat for the optimiser to go on.
            let is_flat = |&p: &usize| tests.curvature(p).abs() < FADED * weight;
            let has_faded = term.distribution.is_some_and(DistributionKind::is_lognormal)
                && place.locations.iter().any(is_flat);
            has_faded || self.has_wrong_sign(term, place, &design, &theta)
        };
        let is_wrong: Vec<bool> = specification.terms.iter().zip(&places).map(is_wrong).collect();
        if let Some(screened) = self.wrongly_signed(specification, &is_wrong) {
            return Ok(screened);
        }
        if let Some(cause) = fading_shift(&design, &theta, tests) {
            return Ok((Verdict::Unidentified(cause), None));
        }
        if !theta.iter().all(|value| value.is_finite()) {
            return Ok((Verdict::Failed("an estimate is not a number".into()), None));
        }
        let Split { training, validation, .. } = &self.split;
        let predict = |sample| HeldOut::rough(&spec, &design.vocabulary, &theta, sample);
        let held_out = validation.as_ref().map(predict).transpose()?;
        let figures =
            Figures::new(log_likelihood * training.weight_unit(), parameters, training, held_out.as_ref());
        let mut score = Score {
            figures,
            estimates: self.space.estimates(specification, &design, &theta),
            ..Score::default()
        };
        let wald = |parameters: &[usize]| tests.wald(parameters);
        let significance = Significance { evaluator: self, specification, places: &places, wald: &wald };
        if self.settings.method == Method::Guided {
            Probes { significance: &significance, spec: &spec, design: &design, tests }
                .add_to(&mut score, log_likelihood > refined);
        }
        Ok((Verdict::scored(score), Some(significance.pruned())))
    }

    /// The verdict, if any term `is_wrong`.
    fn wrongly_signed(&self, specification: &Specification, is_wrong: &[bool]) -> Option<Screened> {
        let first = is_wrong.iter().position(|&is| is)?;
        let cause = format!(
            "the data take `{}` against its declared sign",
            self.space.names(specification).terms[first]
        );
        Some((
            Verdict::WrongSign(cause),
            Some(specification.edited(|t, term| (!is_wrong[t]).then(|| term.clone()))),
        ))
    }

    /// Whether a coefficient's value or mean is on the wrong side for anyone, or is held at 0 by its bound. A class may
    /// ignore an attribute, as long as another heeds it.
    pub(super) fn has_wrong_sign(&self, term: &Term, place: &Place, design: &Design, theta: &[f64]) -> bool {
        let Some(sign) = self.space.candidates[term.candidate].sign else { return false };
        let description = &design.description;
        let instances =
            place.locations.iter().map(|&p| &description.instances[description.parameters[p].instance]);
        let bounded = instances.filter(|own| {
            description.coefficients[own.coefficient].distribution.is_none_or(|d| d.only_sign().is_none())
        });
        let least: Vec<f64> = bounded
            .map(|own| {
                design.locations(own, theta).map(|mean| sign.factor() * mean).fold(f64::INFINITY, f64::min)
            })
            .collect();
        least.iter().any(|&value| value < 0.0)
            || (!least.is_empty() && least.iter().all(|&value| value == 0.0))
    }
}

/// Names a covariate that leaves a lognormal within a standard error of 0 for some people. A screening stops on such a
/// slope, but the refit runs down it and fails, and so would that of every model which inherits the term.
fn fading_shift(design: &Design, theta: &[f64], tests: &Tests) -> Option<String> {
    let description = &design.description;
    let is_lognormal =
        |k: usize| description.coefficients[k].distribution.is_some_and(|own| own.kind.is_lognormal());
    let mut shifts =
        description.instances.iter().filter(|own| is_lognormal(own.coefficient)).flat_map(|own| &own.shifts);
    let fading = shifts.find(|shift| {
        let values = design.panel.characteristics[shift.on].iter().copied();
        let range = values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
        let span = range * theta[shift.parameter].abs();
        span > SWITCHED_OFF && tests.wald(&[shift.parameter]).is_some_and(|wald| wald < FADED * span * span)
    })?;
    Some(format!(
        "`{}` takes a lognormal coefficient to 0 for some people",
        description.parameters[fading.parameter].name
    ))
}
