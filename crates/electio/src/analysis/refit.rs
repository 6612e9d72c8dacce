//! Fits a model again on other people, starting from its estimates.

use electio_likelihood::AdaptiveDraws;

use super::fitted::Fitted;
use crate::design::Sample;
use crate::error::{Error, Result};
use crate::fit::accuracy::Sampler;
use crate::fit::maximum::{Maximum, finish_mixed, polish};
use crate::fit::problem::{Climb, no_draws};
use crate::fit::scales::Scales;
use crate::fit::summary::summarise;
use crate::fit::verdict::judge;
use crate::fit::{Fit, Starts, closed_form, prepare};
use crate::progress::Progress;
use crate::spec::Spec;

/// The nearest maximum on `sample`, which keeps latent classes in their order. `spec` is the fitted model,
/// perhaps with other draws.
///
/// # Errors
/// If there is no proper maximum, or the work is cancelled.
pub(super) fn refit(fitted: &Fitted, spec: &Spec, sample: &Sample, progress: &dyn Progress) -> Result<Fit> {
    let design = fitted.design(spec, sample)?;
    let scales = Scales::new(&design);
    let problem = prepare(spec, &design, &scales, progress)?;
    let mut start = fitted.theta.to_vec();
    for p in problem.free(|_| true) {
        start[p] = start[p].max(problem.axes[p].lower).min(problem.axes[p].upper);
    }
    let maximum = if design.model.is_mixed() {
        let mut sampler = Sampler::new(sample.persons(), AdaptiveDraws::FEWEST, spec.draws.seed);
        let rough = problem.climb(&start, &mut sampler.draws, Climb::ROUGH);
        finish_mixed(&problem, &rough, &mut sampler, &spec.draws)
    } else {
        let peak = polish(&problem, closed_form::climb(&problem, &start, Climb::EXACT), &mut no_draws());
        let findings = judge(&problem, &peak, &mut no_draws());
        Maximum { peak, findings, starts: Starts { tried: 1, agreed: 1 }, simulation: None, error: 0.0 }
    };
    if progress.is_cancelled() {
        return Err(Error::interrupted());
    }
    let fit = summarise(spec, sample, &design, &problem, maximum, fitted.fit.record.clone(), 0.0);
    fit.ensure_converged().map(|()| fit)
}
