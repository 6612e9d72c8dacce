//! The quick way to a maximum, and closer looks for the models that turn out to matter.

use electio_likelihood::Draws;
use electio_numerics::linear::cholesky;
use electio_numerics::trust_region::Stop;

use super::job::Verdict;
use crate::fit::closed_form::{self, Reduced, neutral_start};
use crate::fit::problem::{Climb, Peak, Problem, information};
use crate::fit::{FindingKind, mixed, verdict};
use crate::prediction::accuracy::{Sampler, default_target};

/// The draws for each person and the most evaluations: to climb, and to go on after a failure.
const ATTEMPTS: [(usize, usize); 2] = [(32, 14), (128, 10)];
/// The draws for each of the replicates that measure a model.
const MEASURING_DRAWS: usize = 64;
/// The error that a sharpened model aims for, as a multiple of that of a final fit.
const SHARP_ERROR: f64 = 4.0;
/// A promise below this is lost in the noise of so few draws.
const NOISE: f64 = 1.0;

/// A proper maximum.
pub(super) struct Summit {
    pub peak: Peak,
    /// One Newton step on from the peak.
    pub theta: Vec<f64>,
    pub log_likelihood: f64,
    pub draws: Draws,
}

impl Summit {
    fn new(problem: &Problem, peak: Peak, draws: Draws) -> Self {
        let theta = problem.step(&peak.theta, &peak.held, &peak.at).0;
        Self { log_likelihood: peak.height() + peak.promise * problem.scales.weight, theta, peak, draws }
    }

    /// Climbs from the problem's start values if `is_warm`, and gives up if it cannot reach `floor`.
    pub fn find(problem: &Problem, is_warm: bool, floor: f64, seed: u64) -> Result<Self, Verdict> {
        let (mut start, mut failure) = (start(problem, is_warm), String::new());
        let is_mixed = problem.likelihood.model.is_mixed();
        for (count, evaluations) in ATTEMPTS {
            let mut draws = Sampler::new(problem.likelihood.panel.persons(), count, seed).draws;
            let mut peak = if is_mixed {
                problem.climb(&start, &mut draws, Climb { floor, ..Climb::SCREENING.within(evaluations) })
            } else {
                closed_form::climb(problem, &start, Climb { scores: true, floor, ..Climb::EXACT })
            };
            match peak.stop {
                Stop::Abandoned => return Err(Verdict::Hopeless),
                Stop::NotFinite => {}
                _ if is_mixed => steady(problem, &mut peak),
                _ => {}
            }
            match verdict::judge(problem, &peak, &mut draws).into_iter().find(|finding| finding.is_failure())
            {
                None => return Ok(Self::new(problem, peak, draws)),
                Some(finding) if finding.kind == FindingKind::NoMaximum => failure = finding.message,
                Some(finding) => return Err(Verdict::Unidentified(finding.message)),
            }
            start = peak.theta;
        }
        Err(Verdict::Failed(failure))
    }

    /// Measures a mixed model on more draws. If it then lies above `contending`, the people who need it get more
    /// still, and the climb goes on from there.
    pub fn sharpen(&mut self, problem: &Problem, contending: f64, seed: u64) {
        let (likelihood, panel) = (&problem.likelihood, problem.likelihood.panel);
        let mut sampler = Sampler::new(panel.persons(), MEASURING_DRAWS, seed);
        let first = sampler.measure(likelihood, &self.theta, &[]);
        self.log_likelihood = first.log_likelihood;
        let aim = SHARP_ERROR * default_target(panel);
        if first.log_likelihood + first.error > contending && first.error > aim {
            sampler.grow(panel, &first, aim.max(0.5 * first.error), 0);
            let mut peak = problem.climb(&self.theta, &mut sampler.draws, Climb::SCREENING.within(3));
            if peak.stop != Stop::NotFinite {
                steady(problem, &mut peak);
            }
            if peak.stop == Stop::Converged {
                *self = Self::new(problem, peak, self.draws.clone());
            }
            self.log_likelihood = sampler.measure(likelihood, &self.theta, &[]).log_likelihood;
        }
    }
}

/// Judges the end of a climb on few draws. Their Hessian may be indefinite by chance, and then the products of
/// the scores take its place.
fn steady(problem: &Problem, peak: &mut Peak) {
    let coordinates = problem.coordinates(&peak.theta, &verdict::pinned(problem, peak));
    if let Some(steadied) = problem.steadied(&peak.theta, &peak.at, &coordinates) {
        peak.at = steadied;
    }
    if cholesky(&-coordinates.quadratic(&peak.theta, &peak.at, 1.0).hessian).is_none() {
        peak.at.hessian = -information(problem.likelihood.panel, &peak.at);
        peak.promise = problem.step(&peak.theta, &peak.held, &peak.at).1;
    }
    peak.stop = if peak.promise < NOISE { Stop::Converged } else { Stop::Stalled };
}

/// Where to begin: at the inherited values, or else at the maximum of the model without its spreads.
fn start(problem: &Problem, is_warm: bool) -> Vec<f64> {
    let best_of = |problem: &Problem| {
        let best = closed_form::peaks(problem).into_iter().max_by(|a, b| a.height().total_cmp(&b.height()));
        best.map_or_else(|| neutral_start(problem), |peak| peak.theta)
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
    mixed::start_from(problem, &closed)
}
