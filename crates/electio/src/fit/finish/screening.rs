//! A finish that is good enough to rank models, with closer looks for those that turn out to matter.

use electio_numerics::linear::cholesky;
use electio_numerics::trust_region::{Options, Stop};

use crate::fit::finding::FindingKind;
use crate::fit::maximum::Maximum;
use crate::fit::problem::optimiser::{Control, Optimum, Rough};
use crate::fit::problem::{Problem, information};
use crate::fit::significance::Tests;
use crate::fit::verdict::judge;
use crate::prediction::accuracy::default_target;

/// A mixed model's run ends within a standard error, and the step that is left is worth taking untested.
pub(crate) const RUN: Control = Control {
    scores: true,
    ..Control::of(Options { tolerance: 0.5, noise: 0.5, radius: 1.0, evaluations: 14 })
};
/// A failure may be the noise of so few draws, so the second attempt has more.
pub(crate) const SECOND_RUN: Control = Control { draws: 128, ..RUN.within(10) };
/// A contender is close to its maximum already.
const REFINING_RUN: Control = RUN.within(3);
/// The draws for each of the replicates that measure a model.
const MEASURING_DRAWS: usize = 64;
/// The error that a contender aims for, as a multiple of that of a final fit.
const CONTENDER_ERROR: f64 = 4.0;
/// A predicted improvement below this is lost in the noise of so few draws.
const NOISE: f64 = 1.0;

/// The log-likelihoods that a screened model must reach to get more work.
#[derive(Clone, Copy)]
pub(crate) struct Floors {
    /// It is given up if it cannot get here.
    pub continued: f64,
    /// A mixed model is measured on more draws.
    pub measured: f64,
    /// The people who need it get more draws still, and the optimiser goes on.
    pub refined: f64,
}

pub(crate) fn finish(problem: &Problem, mut rough: Rough, floors: Floors) -> Maximum {
    if rough.optimum.stop == Stop::Abandoned {
        return Maximum::new(problem, &rough.optimum, Vec::new());
    }
    if problem.is_mixed() {
        allow_for_noise(problem, &mut rough.optimum);
        // A verdict and a second run cost several times the first, which only a contender is worth.
        let reach =
            rough.optimum.log_likelihood() + rough.optimum.predicted_improvement * problem.scales.weight;
        if rough.optimum.stop == Stop::Stalled && reach < floors.refined && floors.continued.is_finite() {
            return Maximum::new(problem, &rough.optimum, Vec::new());
        }
    }
    let findings = judge(problem, &rough.optimum, &mut rough.sampler.draws);
    let mut maximum = Maximum::new(problem, &rough.optimum, findings);
    if let Some(failure) = maximum.findings.iter().find(|finding| finding.is_failure()) {
        maximum.restart = (failure.kind == FindingKind::NoMaximum).then_some(rough.optimum.theta);
        return maximum;
    }
    let last_step = |optimum: &Optimum| problem.step(&optimum.theta, &optimum.held, &optimum.at).0;
    maximum.theta = last_step(&rough.optimum);
    maximum.log_likelihood += rough.optimum.predicted_improvement * problem.scales.weight;
    if problem.is_mixed() && maximum.log_likelihood > floors.measured {
        let (likelihood, mut sampler) = (&problem.likelihood, problem.sampler(MEASURING_DRAWS));
        let mut measurement = sampler.measure(likelihood, &maximum.theta, &[]);
        let aim = CONTENDER_ERROR * default_target(likelihood.panel);
        if measurement.log_likelihood + measurement.error > floors.refined && measurement.error > aim {
            // Halving the error is as much work as a screening is worth.
            sampler.grow(likelihood.panel, aim.max(0.5 * measurement.error), 0);
            let mut closer = problem.optimise(&maximum.theta, &mut sampler.draws, REFINING_RUN);
            allow_for_noise(problem, &mut closer);
            if closer.stop == Stop::Converged {
                (maximum.theta, rough.optimum) = (last_step(&closer), closer);
            }
            measurement = sampler.measure(likelihood, &maximum.theta, &[]);
        }
        (maximum.log_likelihood, maximum.error) = (measurement.log_likelihood, measurement.error);
    }
    Maximum { tests: Some(Tests::new(problem, rough)), ..maximum }
}

/// Decides whether a run on few draws has converged. Their Hessian may be indefinite by chance, and then the products
/// of the scores take its place.
fn allow_for_noise(problem: &Problem, optimum: &mut Optimum) {
    if optimum.stop == Stop::NotFinite {
        return;
    }
    let coordinates = problem.interior(optimum);
    if let Some(safe) = problem.regularised(&optimum.theta, &optimum.at, &coordinates) {
        optimum.at = safe;
    }
    if cholesky(&-coordinates.quadratic(&optimum.theta, &optimum.at, 1.0).hessian).is_none() {
        optimum.at.hessian = -information(problem.likelihood.panel, &optimum.at);
        optimum.predicted_improvement = problem.step(&optimum.theta, &optimum.held, &optimum.at).1;
    }
    optimum.stop = if optimum.predicted_improvement < NOISE { Stop::Converged } else { Stop::Stalled };
}
