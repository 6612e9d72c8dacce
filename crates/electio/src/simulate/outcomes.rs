//! Draws the answers to the outcomes, and writes each on all rows of its person or task.

use electio_numerics::normal;
use electio_table::{Column, Table};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::description::Description;
use crate::design::Sample;
use crate::error::{Error, Result};
use crate::prediction::pick;
use crate::spec::Spec;

/// `table` with a column for each outcome. `distributions` are those of each answer at the coefficients that were drawn.
pub(super) fn write(
    (spec, sample, description): (&Spec, &Sample, &Description),
    distributions: &[Vec<f64>],
    mut table: Table,
    random: &mut ChaCha8Rng,
) -> Result<Table> {
    for ((declared, outcome), numbers) in spec.outcomes.iter().zip(&description.outcomes).zip(distributions) {
        let tasks = |unit: usize| if outcome.per_person { sample.tasks_of(unit) } else { unit..unit + 1 };
        let mut answers = vec![f64::NAN; table.rows()];
        for (unit, own) in numbers.chunks(outcome.levels.len().max(2)).enumerate() {
            let rows = sample.distinct_rows(tasks(unit));
            if !own.iter().all(|number| number.is_finite()) {
                let problem = format!(
                    "{}: `{}` has no distribution",
                    sample.table().locate(rows[0] as usize),
                    outcome.name
                );
                let help = "its spread must be above 0, its thresholds must rise, and its columns must have one value for each answer";
                return Err(spec.data.origin.at_key(Error::input(problem).with_help(help), &declared.path()));
            }
            let answer = match *own {
                [mean, square] if outcome.levels.is_empty() => {
                    mean + (square - mean * mean).max(0.0).sqrt()
                        * normal::quantile(random.random_range(1e-12..1.0))
                }
                _ => pick(own, random) as f64,
            };
            rows.into_iter().for_each(|row| answers[row as usize / sample.table().width()] = answer);
        }
        let label = |level: &f64| (!level.is_nan()).then(|| outcome.levels[*level as usize].as_str());
        let column = match outcome.levels.is_empty() {
            true => Column::from_numbers(answers),
            false => Column::from_text(answers.iter().map(label)),
        };
        table = table.with_column(declared.column(), column);
    }
    Ok(table)
}
