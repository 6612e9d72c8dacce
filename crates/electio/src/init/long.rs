//! Recognises data with one row for each alternative of a task.

use super::field::{Field, Fields, Groups, question};
use super::names::{ALTERNATIVE, AVAILABLE, PERSON, TASK, UNIT};
use super::plan::Plan;
use super::{InitOptions, roles};
use crate::error::Result;

/// The columns that tell tasks apart, and the tasks.
pub(super) struct Tasks<'f, 'a> {
    task: &'f Field<'a>,
    /// The column within which task numbers restart.
    within: Option<&'f Field<'a>>,
    groups: Groups,
}

/// The columns that split the rows into groups with one chosen row each, if there are any.
pub(super) fn tasks<'f, 'a>(
    fields: &'f Fields<'a>,
    choice: &Field,
    options: &InitOptions,
) -> Result<Option<Tasks<'f, 'a>>> {
    let (rows, marks) = (fields.table.rows(), choice.column.numbers());
    let chosen = marks.iter().filter(|&&mark| mark == 1.0).count();
    let is_plausible = |field: &Field| field.name != choice.name && field.levels.len() > 1;
    let mut candidates = match &options.task {
        Some(name) => vec![fields.named(name)?],
        None if !choice.is_mostly_binary() || 3 * chosen > 2 * rows => return Ok(None),
        None => fields.that(|field| is_plausible(field) && (TASK.make(&field.words) || field.is_discrete())),
    };
    candidates.sort_by_key(|field| !TASK.make(&field.words));
    let is_person = |field: &Field| PERSON.make(&field.words) || UNIT.make(&field.words);
    let mut outer = match &options.person {
        Some(name) => vec![fields.named(name)?],
        None => fields
            .that(|field| is_plausible(field) && (is_person(field) || field.runs() == field.levels.len())),
    };
    outer.sort_by_key(|field| !is_person(field));

    // A few faulty tasks must not hide the layout: the sample names them later.
    let fits = |groups: &Groups| {
        let counts = groups.sizes(|row| marks[row] == 1.0);
        10 * counts.iter().filter(|&&count| count == 1).count() >= 9 * groups.count.max(chosen)
    };
    for within in [None].into_iter().chain(outer.into_iter().map(Some)) {
        let base = within.map_or(Groups::whole(rows), |field| Groups::whole(rows).split(field));
        for &task in candidates.iter().filter(|task| 10 * task.levels.len() * base.count >= 9 * chosen) {
            let groups = base.split(task);
            if fits(&groups) {
                return Ok(Some(Tasks { task, within, groups }));
            }
        }
    }
    let Some(task) = options.task.as_ref().map(|_| candidates[0]) else { return Ok(None) };
    let text =
        format!("the tasks in column `{}` do not have one row each with 1 in `{}`", task.name, choice.name);
    Err(question(
        text,
        "--person COLUMN if task numbers restart for each person, or another --task or --choice",
        &[],
    ))
}

/// Fills in the plan.
pub(super) fn describe(plan: &mut Plan, fields: &Fields, tasks: &Tasks, options: &InitOptions) -> Result<()> {
    let Tasks { task, within, groups } = tasks;
    plan.data.task = Some(task.name.to_owned());
    plan.assume(format!(
        "The data are long, with a row for each alternative, and `{}` numbers the tasks.",
        task.name
    ));
    let person = match within {
        Some(person) => Some(*person),
        None => roles::person(fields, groups, &plan.roles(), options)?,
    };
    plan.set_person(person);

    let alternative = match &options.alternative {
        Some(name) => Some(fields.named(name)?),
        None => alternative(fields, groups, &plan.roles()),
    };
    plan.data.alternative = alternative.map(|field| field.name.to_owned());
    plan.has_constants = alternative.is_some();
    plan.assume(match alternative {
        Some(field) => format!("`{}` names the alternatives.", field.name),
        None => "No column names the alternatives, so they have no constants.".to_owned(),
    });
    if let Some(field) = fields
        .that(|field| AVAILABLE.occur_in(&field.words) && field.is_binary() && !field.is_constant_in(groups))
        .first()
    {
        plan.data.available = Some(field.expression());
        plan.assume(format!("`{}` is 1 where an alternative is available.", field.name));
    }
    for field in plan.unused(fields) {
        plan.add_column(field, !field.is_constant_in(groups));
    }
    Ok(())
}

/// The column that differs on every row of a task, and has a telling name or no more labels than a task has rows.
fn alternative<'f, 'a>(fields: &'f Fields<'a>, tasks: &Groups, taken: &[&str]) -> Option<&'f Field<'a>> {
    let most = tasks.sizes(|_| true).into_iter().max().unwrap_or(0);
    let is_named = |field: &Field| ALTERNATIVE.make(&field.words);
    let is_numbering = |field: &Field| {
        let numbers = field.column.numbers();
        numbers.chunk_by(|a, b| *b == a + 1.0).count() == tasks.count && !field.is_binary()
    };
    let found = fields.that(|field| {
        let is_short = field.levels.len() == most && (field.is_text() || is_numbering(field));
        (is_short || (is_named(field) && field.levels.len() <= most.max(tasks.count / 10)))
            && !taken.contains(&field.name)
            && tasks.split(field).count == fields.table.rows()
    });
    found.into_iter().min_by_key(|field| (!is_named(field), !field.is_text()))
}
