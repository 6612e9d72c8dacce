//! Estimation: start values, optimisation, covariance and a verdict.
//!
//! [`estimate`] checks identification, finds the [`global`] maximum and summarises it. The search uses the parts
//! directly: a [`problem::Problem`] climbs from any start, on any draws.

pub(crate) mod axes;
pub(crate) mod closed_form;
mod coordinates;
mod coupling;
pub(crate) mod covariance;
mod finding;
pub(crate) mod finish;
mod global;
pub(crate) mod identification;
mod jet;
mod marginal;
pub(crate) mod maximum;
pub(crate) mod mixed;
mod pivot;
pub(crate) mod problem;
mod record;
mod restarts;
mod result;
mod runaway;
pub(crate) mod scales;
mod shares;
mod signs;
pub(crate) mod summary;
pub(crate) mod verdict;

use std::time::Instant;

use electio_table::Table;

pub(crate) use self::axes::MU_LIMITS;
use self::axes::Role;
pub use self::finding::{Finding, FindingKind};
use self::problem::Problem;
pub use self::record::{Observations, Record, fingerprint};
pub use self::result::{
    ClassShare, Estimate, Fit, MarketShare, RandomCoefficient, Simulation, Solution, Starts,
};
use self::scales::Scales;
use crate::design::{Design, Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::limits;
use crate::progress::{Progress, Silent};
use crate::spec::{DrawKind, Spec};

/// Settings of a fit that are not part of the model.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct FitOptions<'a> {
    /// The number of starts, if not the default for the kind of model.
    pub starts: Option<usize>,
    /// The watcher of the work.
    pub progress: &'a dyn Progress,
}

impl Default for FitOptions<'_> {
    fn default() -> Self {
        Self { starts: None, progress: &Silent }
    }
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
    let design = &Design::new(spec, sample)?;
    limits::STARTS.check(options.starts.unwrap_or(0))?;
    let scales = Scales::new(design);
    let problem = prepare(spec, design, &scales, options.progress)?;
    let starts = options.starts.map(|starts| starts.max(1));
    let (maximum, record) =
        rayon::join(|| global::find(&problem, &spec.draws, starts), || Record::new(spec, sample, design));
    if options.progress.is_cancelled() {
        return Err(Error::interrupted());
    }

    let fit = summary::summarise(spec, sample, design, maximum, record, began.elapsed().as_secs_f64());
    Ok(Fit { shares: fit.market_shares(spec, design), ..fit })
}

/// The problem of a design, unless something rules out a fit before it begins.
pub(crate) fn prepare<'a>(
    spec: &Spec,
    design: &'a Design,
    scales: &'a Scales,
    progress: &'a dyn Progress,
) -> Result<Problem<'a>> {
    let mut problem =
        Problem::new(&design.model, &design.panel, &design.description.parameters, scales, progress);
    if spec.draws.kind == DrawKind::Adaptive {
        problem.free_cholesky_signs();
    }
    for p in (0..design.description.parameters.len()).filter(|&p| problem.axes[p].role == Role::Mu) {
        let spread =
            problem.owner(p).and_then(|mu| design.description.parameters[mu.spread.first()?.parameter].fixed);
        if design.description.parameters[p].fixed.zip(spread).is_some_and(|(mean, spread)| spread > mean) {
            return Err(Error::input("the fixed spread of μ exceeds its mean, so some μ would be negative")
                .with_help("lower the spread"));
        }
    }
    identification::check(&problem)?;
    Ok(problem)
}

/// The natural size of a parameter, and the bounds within which it is estimated.
pub(crate) struct Span {
    pub unit: f64,
    pub lower: f64,
    pub upper: f64,
}

/// The span of each parameter of a design.
pub(crate) fn spans(design: &Design) -> Vec<Span> {
    let scales = Scales::new(design);
    let problem =
        Problem::new(&design.model, &design.panel, &design.description.parameters, &scales, &Silent);
    problem.axes.iter().map(|axis| Span { unit: axis.unit, lower: axis.lower, upper: axis.upper }).collect()
}
