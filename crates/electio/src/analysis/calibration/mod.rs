//! Adjusts the constants of a fit so that it predicts target shares.
//!
//! `targets` reads those, `segments` holds them against the data, `constants` gives the model what it lacks, and `solver`
//! finds the shifts. The constants are then functions of the other parameters, and take their covariance from those.

mod constants;
mod segments;
mod solver;
mod targets;

use electio_numerics::linear::{Column, Matrix, sandwich};
use electio_table::Table;

use self::constants::Extended;
use self::segments::{Segment, Segments};
use self::solver::Equations;
pub use self::targets::Targets;
use super::fitted::{Applied, Fitted};
use super::uncertainty::SLOPE_DRAWS;
use crate::design::Design;
use crate::error::{Error, Result};
use crate::fit::{CalibratedConstant, CalibratedShare, Calibration, Fit, Observations, Solution};
use crate::prediction::probabilities;
use crate::progress::Progress;
use crate::spec::Expr;

/// A constant with less variance than this follows from the targets alone, and has only the noise of differences.
const NO_VARIANCE: f64 = 1e-12;

/// Where the targets hold.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct CalibrateOptions<'a> {
    /// The rows to use, in place of the model's own `keep`.
    pub keep: Option<String>,
    /// A column or expression that divides the tasks into segments, each with targets of its own.
    pub by: Option<String>,
    /// The watcher of the work.
    pub progress: &'a dyn Progress,
}

/// The fit with constants at which [`predict`](super::predict) gives the targets on `table`.
///
/// That table becomes the data of the fit. Unless it is that of the estimation, the result names no data file.
///
/// # Errors
/// As for [`predict`](super::predict), and if the targets are at fault or cannot be reached.
pub fn calibrate(fit: &Fit, table: &Table, targets: &Targets, options: &CalibrateOptions) -> Result<Fit> {
    let fitted = Fitted::new(fit)?;
    fitted.require_a_choice("calibration")?;
    if let Some(by) = fit.calibration.as_ref().and_then(|own| own.by.as_ref()) {
        return Err(Error::input(format!("the fit is calibrated by {by} already"))
            .with_help("calibrate the fit that `estimate` saved"));
    }
    let base = fitted.on(table, options.keep.as_deref())?;
    let by = options.by.as_deref().map(|text| base.typed(text)).transpose()?;
    let mut notes = base.notes.clone();
    notes.retain(|note| Some(note) != fitted.calibration_note().as_ref());
    let segments = Segments::new(&base.sample, by.as_ref(), targets, &mut notes)?;

    let is_own_table = fit.has_fingerprint_of(&fitted.spec, table);
    let mut spec = fitted.spec.clone();
    spec.data.keep.clone_from(&base.spec.data.keep);
    spec.data.path.take_if(|_| !is_own_table);
    let model = Extended::new(&fitted, &base, spec, by.as_ref(), &segments.all)?;
    let design = Design::for_prediction(&model.spec, &base.sample, &model.vocabulary)?;
    let Solved { solution, before, constants } =
        solve(&fitted, &model, &design, &segments, options.progress)?;

    let calibration = Calibration {
        by: by.map(|by| if let Expr::Name(name) = by { name } else { by.to_string() }),
        tasks: base.sample.tasks(),
        persons: base.sample.persons(),
        shares: shares(&segments.all, &before, base.sample.alternatives()),
        constants,
        notes,
    };
    let mut calibrated = fit.calibrated((&model.spec, &base.sample, &design), solution, calibration);
    // On other data a log-likelihood would not belong beside the size of the estimation.
    if is_own_table
        && fit.log_likelihood.is_finite()
        && base.is_observed()
        && fit.record.observations.are_same(&Observations::new(&fitted.spec, &base.sample))
    {
        let integral = Fitted::new(&calibrated)?.log_likelihood(&Applied { design, ..base });
        (calibrated.log_likelihood, calibrated.simulation_error) = (integral.log_likelihood, integral.error);
    }
    Ok(calibrated)
}

fn shares(segments: &[Segment], before: &[f64], names: &[String]) -> Vec<CalibratedShare> {
    let mut shares = Vec::new();
    for (segment, before) in segments.iter().zip(before.chunks(names.len())) {
        shares.extend(segment.offered().map(|j| CalibratedShare {
            segment: segment.label.clone(),
            alternative: names[j].clone(),
            before: before[j],
            target: segment.targets[j],
        }));
    }
    shares
}

struct Solved {
    solution: Solution,
    /// The shares of each segment before the shifts.
    before: Vec<f64>,
    constants: Vec<CalibratedConstant>,
}

/// The parameters of `model` that give the targets, with their covariances.
fn solve(
    fitted: &Fitted,
    model: &Extended,
    design: &Design,
    segments: &Segments,
    progress: &dyn Progress,
) -> Result<Solved> {
    let names: Vec<String> = design.description.parameters.iter().map(|own| own.name.clone()).collect();
    let estimated = &fitted.fit.solution;
    let origins: Vec<Option<usize>> =
        names.iter().map(|name| estimated.names.iter().position(|own| own == name)).collect();
    let levers = model.levers(&design.description);
    let shifted = |theta: &[f64], shifts: &[f64]| {
        levers.pull(origins.iter().map(|origin| origin.map_or(0.0, |p| theta[p])).collect(), shifts)
    };
    // The slopes take the draws that those of a prediction do, so that its base shares have no error.
    let draws = fitted.draws(None)?;
    let few = draws.thinned(SLOPE_DRAWS, design.panel.persons());
    let shares = |theta: &[f64], shifts: &[f64], draws| {
        segments.shares(design, &probabilities(design, &shifted(theta, shifts), draws))
    };
    let equations = Equations {
        targets: segments.all.iter().flat_map(|own| own.targets.iter().copied()).collect(),
        shifted: &model.shifted,
        shares: &|shifts| shares(fitted.theta, shifts, draws),
        rough_shares: &|shifts| shares(fitted.theta, shifts, few),
    };
    let before = (equations.shares)(&vec![0.0; equations.targets.len()]);
    if !before.iter().all(|share| share.is_finite()) {
        return Err(
            Error::input("the predictions are not finite").with_help("check the data for huge numbers")
        );
    }
    progress.update("adjusting the constants");
    let shifts = equations.solve(|shifts| {
        if progress.is_cancelled() { Err(Error::interrupted()) } else { segments.check_reach(shifts) }
    })?;

    // By the implicit function theorem, the shifts undo whatever a parameter does to the shares.
    let (varying, slopes): (Vec<usize>, Vec<_>) =
        fitted.uncertainty.slopes(|theta| shares(theta, &shifts, few)).into_iter().unzip();
    let mut derivatives = Matrix::zeros(names.len(), fitted.theta.len());
    for (p, response) in varying.into_iter().zip(equations.responses(&shifts, &slopes)?) {
        let unit: Vec<f64> = (0..fitted.theta.len()).map(|q| f64::from(p == q)).collect();
        derivatives.set_column(p, &Column::from_vec(shifted(&unit, &response)));
    }
    let [covariance, robust_covariance] = estimated.covariances().map(|own| {
        let Some(mut own) = own.map(|own| sandwich(&derivatives, &own)) else { return Vec::new() };
        for p in levers.parameters() {
            if own[(p, p)] < NO_VARIANCE {
                own.fill_row(p, 0.0);
                own.fill_column(p, 0.0);
            }
        }
        own.row_iter().map(|row| row.iter().copied().collect()).collect()
    });
    let values = shifted(fitted.theta, &shifts);
    let constant = |p: usize| CalibratedConstant {
        name: names[p].clone(),
        before: origins[p].map(|own| fitted.theta[own]),
        calibrated: values[p],
    };
    let constants = levers.parameters().map(constant).collect();
    Ok(Solved { solution: Solution { names, values, covariance, robust_covariance }, before, constants })
}
