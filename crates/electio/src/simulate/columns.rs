//! Attributes and characteristics from the recipes under `[simulate]`.

use electio_numerics::normal;
use electio_table::{Column, Table};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::error::{Error, Result};
use crate::limits;
use crate::spec::Spec;

const HELP: &str = "write normal(mean, sd), uniform(from, to), bernoulli(share) or levels(a, b, ...); \
                    add \"per person\" or \"per task\" for a value that is drawn only that often";

/// A column of `rows` cells, or `None` if the recipe is at fault. A task and a person have the given numbers of rows.
fn draw(
    recipe: &str,
    rows: usize,
    [of_task, of_person]: [usize; 2],
    random: &mut ChaCha8Rng,
) -> Option<Column> {
    let (name, rest) = recipe.split_once('(')?;
    let (arguments, scope) = rest.rsplit_once(')')?;
    let arguments: Vec<&str> = arguments.split(',').map(str::trim).collect();
    let numbers: Option<Vec<f64>> =
        arguments.iter().map(|text| text.parse().ok().filter(|x: &f64| x.abs() < 1e100)).collect();
    // The number of consecutive rows that share a value.
    let run = match scope.trim().to_lowercase().as_str() {
        "" => 1,
        "per task" => of_task,
        "per person" => of_person,
        _ => return None,
    };
    let uniforms = std::iter::repeat_with(|| random.random_range(1e-12..1.0));
    let uniforms = uniforms.flat_map(|u| std::iter::repeat_n(u, run)).take(rows);
    let values = match (name.trim().to_lowercase().as_str(), numbers.as_deref()) {
        ("normal", Some(&[mean, sd])) if sd >= 0.0 => {
            uniforms.map(|u| rounded(mean + sd * normal::quantile(u), sd)).collect()
        }
        ("uniform", Some(&[from, to])) if from <= to => {
            uniforms.map(|u| rounded(from + (to - from) * u, to - from)).collect()
        }
        ("bernoulli", Some(&[share])) if (0.0..=1.0).contains(&share) => {
            uniforms.map(|u| f64::from(u < share)).collect()
        }
        ("levels", _) if !arguments.contains(&"") => {
            let level = |u: f64| arguments[(u * arguments.len() as f64) as usize].trim_matches(['\'', '"']);
            return Some(Column::from_text(uniforms.map(level).map(Some)));
        }
        _ => return None,
    };
    Some(Column::from_numbers(values))
}

/// Four digits of the spread keep the file short.
fn rounded(x: f64, spread: f64) -> f64 {
    let scale = 10f64.powi(3 - spread.max(1e-100).log10().floor() as i32);
    (x * scale).round() / scale
}

/// The table that `[simulate]` describes, without choices.
pub(super) fn generate(spec: &Spec, random: &mut ChaCha8Rng) -> Result<Table> {
    let (data, recipes) = (&spec.data, &spec.simulate);
    let (Some(persons), true) = (recipes.persons, data.lists_alternatives() || data.lacks_choice) else {
        let error = Error::input(
            "data cannot be generated without `persons` under [simulate] and a list of [alternatives]",
        );
        return Err(data.origin.at_key(
            error.with_help("add them, or pass --data FILE to draw choices for its rows"),
            "simulate",
        ));
    };
    let rows_of_task = if data.is_long() { data.alternatives.len() } else { 1 };
    let rows_of_person = rows_of_task.saturating_mul(recipes.tasks.unwrap_or(1));
    let rows = rows_of_person.saturating_mul(persons);
    let names = |name: &String| {
        if !name.contains("{alt}") {
            return vec![name.clone()];
        }
        data.alternatives
            .iter()
            .filter(|own| !own.is_opt_out)
            .map(|own| name.replace("{alt}", &own.name))
            .collect()
    };
    let width = recipes.columns.iter().map(|(name, _)| names(name).len()).sum::<usize>() + 3;
    limits::SIMULATED_CELLS.check(rows.saturating_mul(width))?;

    let counter = |run: usize| Column::from_numbers((0..rows).map(|row| (row / run + 1) as f64).collect());
    let mut columns = vec![(data.person.clone().unwrap_or("person".into()), counter(rows_of_person))];
    columns.extend(data.task.clone().map(|name| (name, counter(rows_of_task))));
    let codes = data.alternatives.iter().map(|own| Some(own.code.as_deref().unwrap_or(&own.name)));
    columns.extend(data.alternative.clone().map(|name| (name, Column::from_text(codes.cycle().take(rows)))));
    for (name, text) in &recipes.columns {
        for own in names(name) {
            let column = draw(text, rows, [rows_of_task, rows_of_person], random).ok_or_else(|| {
                let error = Error::input(format!("\"{text}\" is not a recipe")).with_help(HELP);
                data.origin.at_value(error, &format!("simulate.columns.{name}"))
            })?;
            columns.push((own, column));
        }
    }
    Ok(Table::from_columns("the simulated data", columns)?)
}
