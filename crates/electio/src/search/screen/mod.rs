//! Screening: a quick fit of one specification, with a simulation error of about 1.

mod job;
mod neighbours;

use std::panic::{AssertUnwindSafe, catch_unwind};

use electio_table::Table;

pub use self::job::{Job, Outcome};
pub(super) use self::job::{Score, Verdict};
use self::neighbours::Neighbourhood;
use super::file::{Method, SearchSpec, Settings};
use super::result::Figures;
use super::space::{Estimates, Place, Space, Specification, Term};
use super::split::{HeldOut, Split};
use crate::description::Instance;
use crate::design::Design;
use crate::error::{Error, Result};
use crate::fit::{Effort, Estimator, Finding, FindingKind, Floors};
use crate::progress::Progress;
use crate::spec::{DistributionKind, DrawSpec, RuleKind, Spec};

/// A model is measured on more draws if its criterion is within this of its rival's. The value on the
/// optimiser's own draws can be too low by tens.
const NEAR: f64 = 120.0;
/// Within this it may become a parent, and gets a closer fit and score tests.
const CONTENDING: f64 = 3.0;
/// With less curvature than this in its log-mean, a lognormal is within a standard error of 0.
const FADED: f64 = 1.0;

/// Fits the jobs of one search. Build it once on each worker.
#[derive(Debug)]
pub struct Evaluator {
    pub(super) space: Space,
    pub(super) split: Split,
    pub(super) settings: Settings,
    draw_seed: u64,
}

impl Evaluator {
    /// Checks a search file against its data.
    pub fn new(search: &SearchSpec, table: &Table) -> Result<Self> {
        let split = Split::new(search, table)?;
        let space = Space::new(search, &split)?;
        let settings = Settings { seed: search.seed, ..search.settings.clone() };
        Ok(Self { space, split, settings, draw_seed: search.draws.seed })
    }

    /// Fits a job. The outcome depends on nothing but the job, the search file and the data.
    ///
    /// # Errors
    /// Only if `progress` cancels the work; a model that cannot be fitted is an outcome like any other.
    pub fn run(&self, job: &Job, progress: &dyn Progress) -> Result<Outcome> {
        // One model must not end a long search, and every resume of it.
        let screened = catch_unwind(AssertUnwindSafe(|| self.screen(job, job.start.as_ref(), progress)));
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
        Figures::new(0.0, 1, &self.split.training, None).loss(self.settings.criterion())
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

    fn screen(
        &self,
        job: &Job,
        start: Option<&Estimates>,
        progress: &dyn Progress,
    ) -> Result<(Verdict, Option<Specification>)> {
        let specification = &job.specification;
        let draws = DrawSpec { seed: self.draw_seed, ..DrawSpec::default() };
        let mut spec = Spec { draws, ..self.space.model(specification, start) };
        let design = self.design(&mut spec)?;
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
                // Inherited values can be worse than none.
                Some(_) if start.is_some() => return self.screen(job, None, progress),
                Some(failure) => Verdict::Failed(failure.message),
            };
            return Ok((verdict, None));
        };
        // A lognormal of the wrong sign fades towards 0, where the likelihood is too flat for the optimiser to go on.
        let has_faded = |term: &Term| {
            let is_flat = |&p: &usize| tests.curvature(p).abs() < FADED * weight;
            term.distribution.is_some_and(DistributionKind::is_lognormal)
                && Place::of(self.space.name(term), &design).locations.iter().any(is_flat)
        };
        let is_wrong = |term: &Term| self.has_wrong_sign(term, &design, &theta) || has_faded(term);
        if let Some(term) = specification.terms.iter().find(|term| is_wrong(term)) {
            let cause = format!("the data take `{}` against its declared sign", self.space.name(term));
            let pruned = specification.edited(|_, term| (!is_wrong(term)).then(|| term.clone()));
            return Ok((Verdict::WrongSign(cause), Some(pruned)));
        }
        let Split { training, validation, .. } = &self.split;
        let predict = |sample| HeldOut::rough(&spec, &design.vocabulary, &theta, sample);
        let held_out = validation.as_ref().map(predict).transpose()?;
        let figures =
            Figures::new(log_likelihood * training.weight_unit(), parameters, training, held_out.as_ref());
        let numbers = [Some(log_likelihood), figures.mae, figures.validation_log_likelihood];
        if !numbers.iter().flatten().chain(&theta).all(|number| number.is_finite()) {
            return Ok((Verdict::Failed("a measure of fit is not a number".into()), None));
        }
        let neighbours = Neighbourhood { evaluator: self, specification, design: &design, tests };
        let probed = (log_likelihood > refined).then_some(&spec);
        let is_guided = self.settings.method == Method::Guided;
        let expected_gains = if is_guided { neighbours.expected_gains(probed) } else { Vec::new() };
        let estimates = self.space.estimates(specification, &design, &theta);
        let score = Score { figures, estimates, expected_gains };
        Ok((Verdict::Scored(Box::new(score)), Some(neighbours.pruned())))
    }

    /// Whether a coefficient's value or mean is 0 or on the wrong side for anyone. At 0 it is held by its bound.
    pub(super) fn has_wrong_sign(&self, term: &Term, design: &Design, theta: &[f64]) -> bool {
        let Some(sign) = self.space.candidates[term.candidate].sign else { return false };
        let (description, name) = (&design.description, self.space.name(term));
        let is_bounded = |own: &&Instance| {
            let coefficient = &description.coefficients[own.coefficient];
            coefficient.declared == name && coefficient.distribution.is_none_or(|d| d.only_sign().is_none())
        };
        let mut means =
            description.instances.iter().filter(is_bounded).flat_map(|own| design.locations(own, theta));
        means.any(|mean| sign.factor() * mean <= 0.0)
    }
}
