//! Estimation: start values, optimisation, covariance and a verdict.
//!
//! An `Estimator` checks identification, and maximises with some `Effort`. `local` leads from one start to a `Maximum`
//! through the stages `start`, `problem::optimiser`, `finish` and `verdict`; `global` does so from several.

mod calibration;
mod classes;
mod delta;
mod estimator;
mod finding;
mod finish;
mod global;
mod implied;
mod local;
mod marginal;
mod maximum;
mod normalisation;
mod orientation;
mod partworths;
mod plain;
mod population;
mod problem;
mod quantity;
mod record;
mod result;
mod shares;
mod significance;
mod signs;
mod start;
mod summary;
mod verdict;

use std::time::Instant;

use electio_table::Table;

pub use self::calibration::{CalibratedConstant, CalibratedShare, Calibration};
pub(crate) use self::estimator::{Effort, Estimator};
pub use self::finding::{Finding, FindingKind};
pub(crate) use self::finish::screening::Floors;
pub(crate) use self::implied::high_lambdas;
pub use self::partworths::{AttributeWorth, ClassWorths, LevelWorth, Partworths, WaldTest};
pub(crate) use self::plain::{PlainFault, PlainSample, PlainTests, Regressor, TaskValues};
pub(crate) use self::problem::axes::MU_LIMITS;
use self::problem::axes::axes;
use self::problem::scales::Scales;
pub use self::quantity::Quantity;
pub(crate) use self::record::hash_in;
pub use self::record::{Observations, Record, fingerprint};
pub(crate) use self::result::number_or_nan;
pub use self::result::{
    AnswerShare, ChoicesAlone, ClassShare, Estimate, Fit, MarketShare, RandomCoefficient, Simulation,
    Solution, Starts,
};
pub(crate) use self::significance::{ScoreTests, Tests, chi_squared_tail, wald};
pub(crate) use self::summary::summarise;
use crate::design::{Design, Sample, SampleOptions};
use crate::error::Result;
use crate::limits;
use crate::prediction::Integral;
use crate::progress::Progress;
use crate::spec::Spec;

/// Settings of a fit that are not part of the model.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct FitOptions<'a> {
    /// The number of starts, if not the default for the kind of model.
    pub starts: Option<usize>,
    /// The watcher of the work.
    pub progress: &'a dyn Progress,
}

/// Fits a model to a table.
///
/// A fit that ends without a proper maximum is returned too, with [`Fit::converged`] false and the reason in
/// [`Fit::findings`].
///
/// # Errors
/// If the model or the data are at fault, if the data cannot identify the model, or if the work is cancelled.
pub fn estimate(spec: &Spec, table: &Table, options: FitOptions) -> Result<Fit> {
    spec.refuse_idle_keys(&[spec])?;
    fit_sample(spec, &Sample::new(&spec.data, table, &SampleOptions::default())?, options)
}

/// Fits a model to observations that were made from its `[data]`.
pub(crate) fn fit_sample(spec: &Spec, sample: &Sample, options: FitOptions) -> Result<Fit> {
    let began = Instant::now();
    let spec = &*sample.with_means(spec)?;
    let design = &Design::new(spec, sample)?;
    limits::STARTS.check(options.starts.unwrap_or(0))?;
    let estimator = Estimator::new(spec, sample, design, options.progress)?;
    let effort = Effort::Global { starts: options.starts.map(|starts| starts.max(1)) };
    let (maximum, record) = rayon::join(|| estimator.maximise(effort), || Record::new(spec, sample, design));
    let mut maximum = maximum?;
    classes::arrange(design, &mut maximum);
    let fit = summarise(spec, sample, design, maximum, record, began.elapsed().as_secs_f64());
    let entropy =
        (fit.classes.len() > 1).then(|| classes::entropy(design, &fit.solution.values, spec.draws.seed));
    let (shares, answers) = (fit.market_shares(spec, design), fit.answer_shares(spec, design));
    let is_joint = fit.converged && !spec.outcomes.is_empty() && !spec.data.lacks_choice;
    let choices_alone = is_joint.then(|| Integral::of_choices(design, &fit.solution.values, &spec.draws));
    let choices_alone = choices_alone
        .map(|own| ChoicesAlone { log_likelihood: own.log_likelihood, simulation_error: own.error });
    Ok(Fit { shares, answers, choices_alone, entropy: entropy.filter(|own| own.is_finite()), ..fit })
}

/// The natural size of a parameter, and the bounds within which it is estimated.
pub(crate) struct Span {
    pub unit: f64,
    pub lower: f64,
    pub upper: f64,
}

/// The span of each parameter of a design.
pub(crate) fn spans(design: &Design) -> Vec<Span> {
    let likelihood = electio_likelihood::Likelihood::new(&design.model, &design.panel);
    let axes = axes(
        &design.description,
        &likelihood,
        &design.description.parameters,
        &Scales::new(design, &problem::origin::find(design)),
    );
    axes.iter().map(|axis| Span { unit: axis.unit, lower: axis.lower, upper: axis.upper }).collect()
}
