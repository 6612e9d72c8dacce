//! Fits a model again on other people, starting from its estimates.

use super::fitted::Fitted;
use crate::design::Sample;
use crate::error::Result;
use crate::fit::{Effort, Estimator, Fit, summarise};
use crate::progress::Progress;
use crate::spec::Spec;

/// The nearest maximum on `sample`, which keeps latent classes in their order. `spec` is the fitted model,
/// perhaps with other draws.
///
/// # Errors
/// If there is no proper maximum, or the work is cancelled.
pub(super) fn refit(fitted: &Fitted, spec: &Spec, sample: &Sample, progress: &dyn Progress) -> Result<Fit> {
    let design = fitted.design(spec, sample)?;
    let maximum = Estimator::new(spec, &design, progress)?.maximise(Effort::Local { from: fitted.theta })?;
    let fit = summarise(spec, sample, &design, maximum, fitted.fit.record.clone(), 0.0);
    fit.ensure_converged().map(|()| fit)
}
