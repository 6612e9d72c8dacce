//! Screening: a quick fit of one specification, with a simulation error of about 1.

mod hints;
mod job;

use std::panic::{AssertUnwindSafe, catch_unwind};

use electio_likelihood::{Distribution, Draws};
use electio_numerics::trust_region::Stop;
use electio_table::Table;

use self::hints::Tests;
pub use self::job::{Job, Outcome};
pub(super) use self::job::{Score, Verdict};
use super::file::{Method, Objective, SearchSpec, Settings};
use super::result::Figures;
use super::space::{Place, Space, Specification, Term};
use super::split::{HeldOut, Split};
use crate::design::Design;
use crate::error::{Error, Result};
use crate::fit::accuracy::Sampler;
use crate::fit::closed_form::{self, Reduced, neutral_start};
use crate::fit::problem::{Climb, Peak, Problem, no_draws};
use crate::fit::scales::Scales;
use crate::fit::{FindingKind, mixed, prepare, verdict};
use crate::progress::Progress;
use crate::spec::{DrawSpec, RuleKind, Spec};

/// The draws for each person: to climb, and to climb again after a failure.
const CLIMBING_DRAWS: [usize; 2] = [32, 128];
/// The draws for each of the replicates that measure a contender.
const MEASURING_DRAWS: usize = 64;
const MOST_EVALUATIONS: usize = 25;
/// A model is measured closely if its criterion is within this of its rival's, and probed if within the second.
const MARGINS: (f64, f64) = (20.0, 3.0);

/// Fits the jobs of one search. Build it once on each worker.
#[derive(Debug)]
pub struct Evaluator {
    pub(super) space: Space,
    pub(super) split: Split,
    pub(super) settings: Settings,
    seed: u64,
}

impl Evaluator {
    /// Checks a search file against its data.
    pub fn new(search: &SearchSpec, table: &Table) -> Result<Self> {
        let split = Split::new(search, table)?;
        let space = Space::new(search, &split)?;
        Ok(Self { space, split, settings: search.settings.clone(), seed: search.draws.seed })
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
        if self.settings.criterion() == Objective::Aic {
            2.0
        } else {
            (self.split.training.tasks() as f64).ln()
        }
    }

    /// Builds a model's design. Regret that finds nothing to compare becomes a logit.
    pub(super) fn design(&self, spec: &mut Spec) -> Result<Design> {
        match Design::new(spec, &self.split.training) {
            Err(error) if error.is_nothing_compared() => {
                *spec = spec.with_rule(RuleKind::Rum);
                Design::new(spec, &self.split.training)
            }
            other => other,
        }
    }

    fn screen(&self, job: &Job, progress: &dyn Progress) -> Result<(Verdict, Option<Specification>)> {
        let specification = &job.specification;
        let mut spec =
            Spec { draws: DrawSpec::default(), ..self.space.model(specification, job.start.as_ref()) };
        let design = self.design(&mut spec)?;
        let scales = Scales::new(&design);
        let problem = prepare(&spec, &design, &scales, progress)?;
        let parameters = problem.free(|_| true).len();
        let cost = self.penalty() * parameters as f64;
        let floor = job.ceiling.map_or(f64::NEG_INFINITY, |ceiling| (cost - ceiling) / 2.0);
        let (peak, mut draws) = match self.climb(&problem, job.start.is_some(), floor) {
            Ok(found) => found,
            Err(verdict) => return Ok((verdict, None)),
        };
        let theta = problem.step(&peak.theta, &peak.held, &peak.at).0;
        let is_wrong = |term: &Term| self.has_wrong_sign(term, &design, &theta);
        if let Some(term) = specification.terms.iter().find(|term| is_wrong(term)) {
            let cause = format!("the data take `{}` against its declared sign", self.space.name(term));
            let pruned = specification.edited(|_, term| (!is_wrong(term)).then(|| term.clone()));
            return Ok((Verdict::WrongSign(cause), Some(pruned)));
        }

        let is_within = |margin: f64, log_likelihood: f64| {
            job.rival.is_none_or(|rival| cost - 2.0 * log_likelihood < rival + margin * scales.weight)
        };
        let mut log_likelihood = peak.height() + peak.promise * scales.weight;
        if design.model.is_mixed() && is_within(MARGINS.0, log_likelihood) {
            let mut sampler = Sampler::new(design.panel.persons(), MEASURING_DRAWS, self.seed);
            log_likelihood = sampler.measure(&problem.likelihood, &theta, &[]).log_likelihood;
        }
        let Some(figures) = self.figures(&spec, &design, &theta, log_likelihood, parameters)? else {
            return Ok((Verdict::Failed("a measure of fit is not a number".into()), None));
        };
        let tests = Tests::new(self, specification, &design, &problem, &peak);
        let wants_hints = self.settings.method == Method::Guided && is_within(MARGINS.0, log_likelihood);
        let probing = is_within(MARGINS.1, log_likelihood).then_some((&spec, &mut draws));
        let hints = if wants_hints { tests.hints(probing) } else { Vec::new() };
        let score = Score { figures, estimates: self.space.estimates(specification, &design, &theta), hints };
        Ok((Verdict::Scored(Box::new(score)), Some(tests.pruned())))
    }

    /// A proper maximum and the draws that it was found on, or why there is none.
    fn climb(&self, problem: &Problem, is_warm: bool, floor: f64) -> Result<(Peak, Draws), Verdict> {
        let mut start = start(problem, is_warm);
        let mut failure = Verdict::Hopeless;
        let is_mixed = problem.likelihood.model.is_mixed();
        for count in CLIMBING_DRAWS.into_iter().take(if is_mixed { 2 } else { 1 }) {
            let mut draws = Sampler::new(problem.likelihood.panel.persons(), count, self.seed).draws;
            let mut peak = if is_mixed {
                problem.climb(
                    &start,
                    &mut draws,
                    Climb { scores: true, floor, ..Climb::ROUGH.within(MOST_EVALUATIONS) },
                )
            } else {
                draws = no_draws();
                closed_form::climb(problem, &start, Climb { scores: true, floor, ..Climb::EXACT })
            };
            match peak.stop {
                Stop::Abandoned => return Err(Verdict::Hopeless),
                // What is still promised is lost in the noise of the draws.
                Stop::Stalled | Stop::Exhausted if is_mixed && peak.promise < 0.5 => {
                    peak.stop = Stop::Converged
                }
                _ => {}
            }
            match verdict::judge(problem, &peak, &mut draws).into_iter().find(|finding| finding.is_failure())
            {
                None => return Ok((peak, draws)),
                Some(finding) if finding.kind == FindingKind::NoMaximum => {
                    failure = Verdict::Failed(finding.message)
                }
                Some(finding) => return Err(Verdict::Unidentified(finding.message)),
            }
            start = if peak.stop == Stop::NotFinite { self::start(problem, false) } else { peak.theta };
        }
        Err(failure)
    }

    /// Whether a coefficient's value or mean is 0 or on the wrong side for anyone. At 0 it is held by its bound.
    pub(super) fn has_wrong_sign(&self, term: &Term, design: &Design, theta: &[f64]) -> bool {
        let Some(sign) = self.space.candidates[term.candidate].sign else { return false };
        let locations = Place::of(self.space.name(term), design).locations;
        let own = design.model.classes[0].coefficients.iter().filter(|own| locations.contains(&own.location));
        own.filter(|own| {
            matches!(
                own.distribution,
                Distribution::Point | Distribution::Normal | Distribution::Uniform | Distribution::Triangular
            )
        })
        .any(|own| {
            let shift = |n: usize| {
                own.shifts
                    .iter()
                    .map(|l| theta[l.parameter] * design.panel.characteristics[l.on][n])
                    .sum::<f64>()
            };
            (0..design.panel.persons()).any(|n| sign.factor() * (theta[own.location] + shift(n)) <= 0.0)
        })
    }

    /// The measures of a fit, unless one is not a number.
    fn figures(
        &self,
        spec: &Spec,
        design: &Design,
        theta: &[f64],
        log_likelihood: f64,
        parameters: usize,
    ) -> Result<Option<Figures>> {
        let validation = self
            .split
            .validation
            .as_ref()
            .map(|sample| Design::for_prediction(spec, sample, &design.vocabulary));
        let held_out = validation.transpose()?.map(|design| HeldOut::rough(&design, theta, self.seed));
        let figures = Figures::new(log_likelihood, parameters, design.panel.tasks(), held_out.as_ref());
        let numbers = [Some(log_likelihood), figures.mae, figures.validation_log_likelihood];
        Ok(numbers.iter().flatten().chain(theta).all(|number| number.is_finite()).then_some(figures))
    }
}

/// Where to begin: at the inherited values, or else at the maximum of the model without its spreads.
fn start(problem: &Problem, is_warm: bool) -> Vec<f64> {
    let best_of = |problem: &Problem| {
        let peaks = closed_form::peaks(problem).into_iter();
        peaks
            .max_by(|a, b| a.height().total_cmp(&b.height()))
            .map_or_else(|| neutral_start(problem), |peak| peak.theta)
    };
    if !problem.likelihood.model.is_mixed() {
        // The likelihood may peak at both ends of μ, which only several starts show.
        let has_mu = problem.parameters.iter().any(|parameter| parameter.name == "mu");
        return if is_warm && !has_mu { neutral_start(problem) } else { best_of(problem) };
    }
    let closed = if is_warm {
        neutral_start(problem)
    } else {
        best_of(&Reduced::without_spread(problem).problem(problem))
    };
    mixed::start_from(problem, &closed, true)
}
