//! Refuses data on which a model has no prediction.

use electio_numerics::sequence::Sequence;

use super::{PredictionDraws, answer_distributions, probabilities};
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
    check_answers(design, sample, theta, occasion)?;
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

/// Names a row on which an outcome has all its data, and yet no distribution.
fn check_answers(design: &Design, sample: &Sample, theta: &[f64], occasion: &str) -> Result<()> {
    let found = answer_distributions(design, theta, PredictionDraws::new(Sequence::Sobol, DRAWS, 1), &[]);
    for ((outcome, answers), found) in
        design.description.outcomes.iter().zip(&design.panel.answers).zip(found)
    {
        let width = found.len() / answers.observed.len();
        let is_faulty = |&at: &usize| {
            found[at * width..][..width].iter().any(|own| own.is_nan())
                && answers.data.iter().all(|datum| !datum[at].is_nan())
        };
        let Some(at) = (0..answers.observed.len()).find(is_faulty) else { continue };
        let task = if outcome.per_person { sample.tasks_of(at).start } else { at };
        let place = sample.table().locate(sample.rows(task)[0] as usize);
        return Err(Error::input(format!(
            "{place}: at {occasion}, the thresholds of `{}` do not rise, its spread is not above 0, or its mean has no value",
            outcome.name
        ))
        .with_help("the model does not reach so far; change the data or the values, or drop such rows with `keep`"));
    }
    Ok(())
}
