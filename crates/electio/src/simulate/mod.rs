//! Choices and other answers drawn from a model with known parameters.

mod answers;
mod columns;
mod outcomes;

use electio_numerics::sequence::derive_seed;
use electio_table::Table;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use self::answers::Answers;
use crate::analysis::{Named, named};
use crate::description::{Description, Parameter, Part, Role};
use crate::design::{Choices, Design, Sample, SampleOptions, rows_in_use};
use crate::error::{Error, Result, listing};
use crate::prediction::{self, DrawnPeople};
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
    let data = &spec.data;
    let mut columns = data.choice.iter().chain(&data.later_choices).chain(&data.rank).chain(&data.worst);
    if (data.choice.as_ref().or(data.rank.as_ref()).is_none() && !data.lacks_choice)
        || columns.any(|name| data.variable(name).is_some())
    {
        let error = Error::input("there is no column for the simulated choices");
        return Err(data
            .origin
            .at_key(error.with_help("set `choice` under [data] to the name of a column"), "data"));
    }
    if let Some(own) = spec.outcomes.iter().find(|own| data.variable(own.column()).is_some()) {
        let error = Error::input(format!("there is no column for the simulated answers to `{}`", own.name));
        return Err(data
            .origin
            .at_key(error.with_help("set `observed` to the name of a column"), &own.path()));
    }
    if data.is_by_respondent() || (data.is_crossed() && data.rank.is_some()) {
        let error = Error::input("the answers of this layout cannot be simulated")
            .with_help("simulate on a table with a row for each task, and with `choice`");
        return Err(data.origin.at_key(error, "data"));
    }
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
    let table = data.with_joined_tables(table, None)?;
    let sample =
        Sample::new(&spec.data, &table, &SampleOptions { choices: Choices::Ignored, alternatives: None })?;
    let spec = &*sample.with_means(spec)?;
    let design = Design::new(spec, &sample)?;
    let truth = truth(spec, &design.description)?;
    prediction::check_domain(&design, spec, &sample, &truth, "the true values")?;

    let people = DrawnPeople::new(&design, &truth, seed, &mut random);
    let predict = |design: &Design| {
        let probabilities = people.probabilities(design);
        if probabilities.iter().all(|probability| probability.is_finite()) {
            return Ok(probabilities);
        }
        Err(Error::input("the true values give probabilities that are not numbers")
            .with_help("check that μ and each λ are above 0 for everyone"))
    };
    let answers = Answers::draw(spec, (&sample, &design), predict, &mut random)?;

    let distributions = people.answers(&design);
    let filled = answers.write(spec, &sample);
    let filled = outcomes::write((spec, &sample, &design.description), &distributions, filled, &mut random)?;

    let mut counts = vec![0.0; sample.alternatives().len()];
    answers.choices.iter().for_each(|own| counts[own[0] as usize] += 1.0);
    Ok(Simulated {
        table: in_use(spec, sample.table(), filled)?,
        persons: sample.persons(),
        tasks: sample.tasks(),
        shares: named(
            design.description.choice_set(),
            counts.iter().map(|count| count / sample.tasks() as f64),
        ),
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
    let mut truth: Vec<f64> = all.clone().map(value).collect::<Option<_>>().ok_or_else(|| {
        let missing = listing(all.filter(|own| value(own).is_none()).map(|own| &own.name));
        let error = Error::input(format!("there is no true value for {missing}"))
            .with_help("give each a `start`, such as b = { start = -1 } or b = { distribution = \"normal\", start = { mean = -1, sd = 0.5 } }");
        spec.data.origin.at_key(error, "coefficients")
    })?;
    for own in &description.instances {
        let Some((deviation, (diagonal, others))) =
            description.fixed_deviation(own).zip(own.spread.split_last())
        else {
            continue;
        };
        let explained: f64 = others.iter().map(|loading| truth[loading.parameter].powi(2)).sum();
        if explained > deviation * deviation {
            let error =
                Error::input(format!("the `cholesky` row of `{}` is longer than its fixed spread", own.name));
            return Err(spec.data.origin.at_key(error.with_help("shorten it"), "coefficients"));
        }
        truth[diagonal.parameter] = (deviation * deviation - explained).sqrt();
    }
    Ok(truth)
}

/// The rows in use of `filled`, which is `table` with the answers.
fn in_use(spec: &Spec, table: &Table, mut filled: Table) -> Result<Table> {
    // Written as numbers, the ids `1.1` and `1.10` would become one.
    for id in spec.data.person.iter().chain(&spec.data.task) {
        if let Some(column) = table.unjoined().column(id)? {
            filled = filled.with_column(id, column.ids().clone());
        }
    }
    Ok(if spec.data.keep.is_none() { filled } else { filled.select_rows(&rows_in_use(&spec.data, table)?) })
}
