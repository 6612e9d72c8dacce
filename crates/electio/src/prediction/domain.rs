//! Refuses data on which a model has no prediction.

use electio_numerics::sequence::Sequence;

use super::{PredictionDraws, probabilities};
use crate::design::{Design, Sample};
use crate::error::{Error, Result};
use crate::spec::Spec;

/// The draws for each person that look for a task without probabilities.
const DRAWS: usize = 16;

/// Names a row on which a function of the coefficients has no value. `occasion` says what `theta` is.
pub(crate) fn check_domain(
    design: &Design,
    spec: &Spec,
    sample: &Sample,
    theta: &[f64],
    occasion: &str,
) -> Result<()> {
    design.check_domain(spec, sample, theta, false, occasion)?;
    // That leaves out functions of coefficients with covariates, which only a prediction shows.
    let description = &design.description;
    let mut shifted = description.instances.iter().filter(|own| !own.shifts.is_empty());
    if !shifted.any(|own| description.coefficients[own.coefficient].is_inner()) {
        return Ok(());
    }
    let found = probabilities(design, theta, PredictionDraws::new(Sequence::Sobol, DRAWS, 1));
    let Some(((task, _), _)) = design.cells().zip(found).find(|(_, own)| !own.is_finite()) else {
        return Ok(());
    };
    let place = sample.table().locate(sample.rows(task)[0] as usize);
    Err(Error::input(format!(
        "{place}: at {occasion}, a function of the coefficients has no value in this task"
    ))
    .with_help("change the data or the values, or drop such rows with `keep`"))
}
