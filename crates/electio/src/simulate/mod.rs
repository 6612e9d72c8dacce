//! Choices drawn from a model with known parameters.

mod columns;

use electio_numerics::sequence::{Sequence, derive_seed};
use electio_table::{Column, Table};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::analysis::{Named, named};
use crate::description::{Description, Parameter, Part, Role};
use crate::design::{Choices, Design, Sample, SampleOptions, rows_in_use};
use crate::error::{Error, Result, listing};
use crate::prediction::{self, PredictionDraws, Request};
use crate::spec::{IdleKeys, Spec};

/// Simulated data. Its fields but `table` are the keys of `electio simulate --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Simulated {
    /// The rows that the model keeps, with the drawn choices.
    #[serde(skip)]
    pub table: Table,
    /// The number of people.
    pub persons: usize,
    /// The number of tasks.
    pub tasks: usize,
    /// The share of tasks in which each alternative was chosen.
    pub shares: Named,
    /// The true value of each parameter.
    pub parameters: Named,
}

/// Draws choices from a model whose `start` and `fixed` values are the truth.
///
/// The attributes come from `table` or, without one, from the recipes under `[simulate]`.
///
/// # Errors
/// If the model or the data are at fault, or a parameter has no value.
pub fn simulate(spec: &Spec, table: Option<&Table>, seed: u64) -> Result<Simulated> {
    let Some(choice) = spec.data.choice.as_deref().filter(|choice| spec.data.variable(choice).is_none())
    else {
        let error = Error::input("there is no column for the simulated choices");
        return Err(spec
            .data
            .origin
            .at_key(error.with_help("set `choice` under [data] to the name of a column"), "data"));
    };
    spec.refuse_idle_keys(&[spec])?;
    // The rows of the file would be used in place of the recipes.
    if spec.data.path.is_some() && spec.simulate.persons.is_none() {
        let keys = [("tasks", spec.simulate.tasks.is_some()), ("columns", !spec.simulate.columns.is_empty())];
        let mut idle = IdleKeys::of(&spec.data);
        idle.add_given("simulate", &keys, "without `persons`", "set `persons` under [simulate]");
        idle.finish()?;
    }
    let mut random = ChaCha8Rng::seed_from_u64(derive_seed(seed, 0));
    let table = table.cloned().map_or_else(|| columns::generate(spec, &mut random), Ok)?;
    let sample =
        Sample::new(&spec.data, &table, &SampleOptions { choices: Choices::Ignored, alternatives: None })?;
    let spec = &*sample.with_means(spec)?;
    let design = Design::new(spec, &sample)?;
    let truth = truth(spec, &design.description)?;
    prediction::check_domain(&design, spec, &sample, &truth, "the true values")?;

    let classes: Vec<usize> =
        prediction::class_priors(&design, &truth).iter().map(|priors| pick(priors, &mut random)).collect();
    let draws = PredictionDraws::new(Sequence::Random, 1, derive_seed(seed, 1));
    let [probabilities, _] =
        prediction::predict(&design, &truth, draws, Request { classes: &classes, ..Request::default() });
    if !probabilities.iter().all(|probability| probability.is_finite()) {
        return Err(Error::input("the true values give probabilities that are not numbers")
            .with_help("check that μ and each λ are above 0 for everyone"));
    }
    let draw = |task: usize| {
        design.available(task).nth(pick(&probabilities[design.cells_of(task)], &mut random)).unwrap_or(0)
    };
    let chosen: Vec<usize> = (0..sample.tasks()).map(draw).collect();

    let mut counts = vec![0.0; sample.alternatives().len()];
    chosen.iter().for_each(|&alternative| counts[alternative] += 1.0);
    Ok(Simulated {
        table: with_choices(spec, &sample, choice, &chosen)?,
        persons: sample.persons(),
        tasks: sample.tasks(),
        shares: named(sample.alternatives(), counts.iter().map(|count| count / chosen.len() as f64)),
        parameters: named(design.description.parameters.iter().map(|parameter| &parameter.name), truth),
    })
}

fn truth(spec: &Spec, description: &Description) -> Result<Vec<f64>> {
    let value = |own: &Parameter| {
        // Correlations and class sizes that are not given are 0 and equal.
        let is_optional =
            own.part == Part::OffDiagonal || description.coefficient_of(own).role == Role::Membership;
        own.fixed.or(own.start).or(is_optional.then_some(0.0))
    };
    let all = description.parameters.iter();
    all.clone().map(value).collect::<Option<_>>().ok_or_else(|| {
        let missing = listing(all.filter(|own| value(own).is_none()).map(|own| &own.name));
        let error = Error::input(format!("there is no true value for {missing}"))
            .with_help("give each a `start`, such as b = { start = -1 } or b = { distribution = \"normal\", start = { mean = -1, sd = 0.5 } }");
        spec.data.origin.at_key(error, "coefficients")
    })
}

/// An index, drawn with these probabilities.
fn pick(probabilities: &[f64], random: &mut ChaCha8Rng) -> usize {
    let mut rest: f64 = random.random();
    let is_reached = |probability: &f64| {
        rest -= probability;
        rest < 0.0
    };
    probabilities.iter().position(is_reached).unwrap_or(probabilities.len() - 1)
}

/// The rows in use, with the choices in column `name`.
fn with_choices(spec: &Spec, sample: &Sample, name: &str, chosen: &[usize]) -> Result<Table> {
    let table = sample.table();
    let code = |alternative: usize| {
        spec.data.alternatives.get(alternative).map(|own| own.code.as_deref().unwrap_or(&own.name))
    };
    let mut cells = vec![Some("0"); table.rows()];
    for (task, &alternative) in chosen.iter().enumerate().filter(|(_, own)| sample.rowless() != Some(**own)) {
        let offer =
            sample.available(task).iter().position(|&offered| offered as usize == alternative).unwrap_or(0);
        cells[sample.rows(task)[offer] as usize] =
            if spec.data.is_long() { Some("1") } else { code(alternative) };
    }
    let mut filled = table.with_column(name, Column::from_text(cells));
    // Written as numbers, the ids `1.1` and `1.10` would become one.
    for id in spec.data.person.iter().chain(&spec.data.task) {
        if let Some(column) = table.column(id)? {
            filled = filled.with_column(id, column.ids().clone());
        }
    }
    Ok(if spec.data.keep.is_none() { filled } else { filled.select_rows(&rows_in_use(&spec.data, table)?) })
}
