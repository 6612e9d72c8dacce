//! Who is in each latent class.

use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::fitted::{Applied, Fitted};
use super::{Named, named};
use crate::design::Groups;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::prediction::posteriors;
use crate::spec::expression::same_text;
use crate::spec::{Cell, Expr};

/// Whole numbers with at most this many values may be codes, so each value gets a row beside their mean.
const MOST_CODES: usize = 7;
/// A column of words with more values than this is shown only if it is named.
const MOST_WORDS: usize = 12;

/// The people of each class. Its fields are the keys of `electio profiles --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profiles {
    /// The share of the people in each class, given their choices.
    pub sizes: Named,
    /// A row for each column of numbers, and for each category.
    pub rows: Vec<ProfileRow>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// The mean of a column, or the share of one of its categories.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProfileRow {
    /// The column, variable or expression.
    pub column: String,
    /// The category; `None` for a mean.
    pub category: Option<String>,
    /// The figure in each class.
    pub classes: Named,
    /// The figure over everyone.
    pub overall: f64,
}

/// Describes the classes by `columns` or, without any, by all that are the same throughout a person. Each person counts
/// in a class with their weight times their probability of it, given their choices.
///
/// # Errors
/// If the fit has no latent classes, if the data hold no choices, or if a column does not describe people.
pub fn profiles(fit: &Fit, table: &Table, columns: &[String], keep: Option<&str>) -> Result<Profiles> {
    let fitted = Fitted::new(fit)?;
    let names: Vec<&String> = fitted.description.classes.iter().map(|class| &class.name).collect();
    if names.len() < 2 {
        return Err(Error::input("the fit has no latent classes")
            .with_help("add [[classes]] to the model, or run `electio compare MODEL --classes 1..6`"));
    }
    let applied = fitted.on(table, keep)?;
    applied.require_choices("a profile")?;
    let people = posteriors(&applied.design, fitted.theta, fitted.spec.draws.seed);
    // The mean of a value in each class and then overall, among those who have one.
    let means = |value: &dyn Fn(usize) -> Option<f64>| {
        let mean = |class: usize| {
            let weight = |n: usize| applied.sample.weights()[n] * people[n][0].get(class).unwrap_or(&1.0);
            let parts = (0..people.len()).filter_map(|n| Some([weight(n) * value(n)?, weight(n)]));
            let [sum, total] = parts.fold([0.0; 2], |sums, own| [sums[0] + own[0], sums[1] + own[1]]);
            sum / total
        };
        (0..=names.len()).map(mean).collect::<Vec<f64>>()
    };
    let (mut rows, mut notes) = (Vec::new(), Vec::new());
    for (column, cells) in described(&applied, columns)? {
        let mut push = |category: Option<&String>, found: Vec<f64>| {
            let (column, classes) = (column.clone(), named(names.iter().copied(), found.iter().copied()));
            rows.push(ProfileRow {
                column,
                category: category.cloned(),
                classes,
                overall: found[names.len()],
            });
        };
        let are_numbers = cells.iter().all(|cell| cell.text.is_none());
        if are_numbers {
            push(None, means(&|n| Some(cells[n].number).filter(|number| !number.is_nan())));
        }
        let groups = if are_numbers { codes(&cells) } else { Some(Groups::new(&cells)?) };
        for Groups { labels, of_cell } in groups.iter() {
            for (group, label) in labels.iter().enumerate() {
                push(Some(label), means(&|n| of_cell[n].map(|own| f64::from(own == group))));
            }
        }
        let missing = cells.iter().filter(|cell| cell.is_missing()).count();
        notes.extend((missing > 0).then(|| {
            format!("`{column}` is empty for {missing} of {} people, who are left out of it.", cells.len())
        }));
    }
    notes.push("Doubt about people's classes makes the classes look more alike than they are. To test a column, put it in `membership`.".into());
    let size = |class: usize| means(&|n| Some(people[n][0][class]))[names.len()];
    Ok(Profiles {
        sizes: named(names.iter().copied(), (0..names.len()).map(size)),
        rows,
        notes: [notes, applied.notes.clone()].concat(),
    })
}

/// The categories of numbers that may be codes. The mean of 0 and 1 is a share already.
fn codes(cells: &[Cell<'_>]) -> Option<Groups> {
    let are_whole = cells.iter().all(|cell| cell.is_missing() || cell.number.fract() == 0.0);
    let groups = are_whole.then(|| Groups::new(cells).ok()).flatten()?;
    ((2..=MOST_CODES).contains(&groups.labels.len()) && groups.labels != ["0", "1"]).then_some(groups)
}

/// The name of each column to show, and each person's cell in it.
fn described<'a>(
    Applied { spec, sample, .. }: &'a Applied,
    columns: &[String],
) -> Result<Vec<(String, Vec<Cell<'a>>)>> {
    let is_filled = |cells: &Vec<Cell<'_>>| cells.iter().any(|cell| !cell.is_missing());
    if !columns.is_empty() {
        let read = |text: &String| match sample.person_cells(&sample.expression(text)?)? {
            cells if is_filled(&cells) => Ok((text.clone(), cells)),
            _ => Err(Error::input(format!("`{text}` has no value for anyone"))),
        };
        return columns.iter().map(read).collect();
    }
    let data = &spec.data;
    let is_key = |name: &str| {
        [&data.person, &data.task, &data.choice].into_iter().flatten().any(|key| same_text(key, name))
    };
    let is_telling = |cells: &Vec<Cell<'_>>| {
        let are_few = || Groups::new(cells).is_ok_and(|groups| groups.labels.len() <= MOST_WORDS);
        is_filled(cells)
            && cells.iter().any(|cell| !cell.equals(&cells[0]))
            && (cells.iter().all(|cell| cell.text.is_none()) || are_few())
    };
    let read =
        |name: &String| Some((name.clone(), sample.person_cells(&Expr::name(name)).ok().filter(is_telling)?));
    Ok(sample.table().names().iter().filter(|name| !is_key(name)).filter_map(read).collect())
}
