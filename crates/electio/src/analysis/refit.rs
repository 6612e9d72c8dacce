//! Fits a model again on other people, starting from its estimates.

use super::fitted::Fitted;
use crate::design::Sample;
use crate::error::{Error, Result};
use crate::fit::problem::Climb;
use crate::fit::scales::Scales;
use crate::fit::summary::summarise;
use crate::fit::{Fit, closed_form, finish, prepare};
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
        let mut sampler = finish::new_sampler(&problem, &spec.draws);
        let rough = problem.climb(&start, &mut sampler.draws, Climb::ROUGH);
        finish::mixed(&problem, &rough, &mut sampler, &spec.draws)
    } else {
        finish::closed(&problem, &closed_form::climb(&problem, &start, Climb::EXACT))
    };
    if progress.is_cancelled() {
        return Err(Error::interrupted());
    }
    let fit = summarise(spec, sample, &design, maximum, fitted.fit.record.clone(), 0.0);
    fit.ensure_converged().map(|()| fit)
}
