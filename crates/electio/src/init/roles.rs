//! The columns of choices and of people, which both layouts have.

use super::InitOptions;
use super::field::{Field, Fields, Groups, question};
use super::names::{ALTERNATIVE, CHOICE, OUTCOME, PERSON, TASK, UNIT, words};
use crate::error::Result;
use crate::spec::{Expr, Operator};

/// A column with more values than this is not taken for the choice unless its name says so.
const MOST_LABELS: usize = 100;

/// The column of choices: by its name, or else because its labels recur in the names of other columns.
pub(super) fn choice<'f, 'a>(fields: &'f Fields<'a>, options: &InitOptions) -> Result<&'f Field<'a>> {
    if let Some(name) = &options.choice {
        return fields.named(name);
    }
    if let Some((_, fault)) = fields.faulty.iter().find(|(name, _)| CHOICE.has(&name.to_lowercase())) {
        return Err(fault.clone());
    }
    let is_plausible = |field: &Field| {
        (1..=MOST_LABELS).contains(&field.levels.len())
            && field.levels.len() < fields.table.rows()
            && field.is_discrete()
    };
    let names_others = |field: &Field| {
        let is_in_a_name = |label: &[String]| {
            fields
                .all
                .iter()
                .any(|other| other.words.len() > label.len() && label.iter().all(|w| other.words.contains(w)))
        };
        let recurring = field.levels.iter().filter(|level| is_in_a_name(&words(&field.label(level)))).count();
        field.is_text() && recurring >= 2 && 2 * recurring > field.levels.len()
    };
    let tests: [&dyn Fn(&Field) -> bool; 4] = [
        &|field| CHOICE.has(&field.words.concat()),
        &|field| is_plausible(field) && CHOICE.occur_in(&field.words) && !TASK.occur_in(&field.words),
        &|field| is_plausible(field) && OUTCOME.has(&field.words.concat()),
        &|field| is_plausible(field) && names_others(field),
    ];
    let found = tests.iter().map(|test| fields.that(test)).find(|found| !found.is_empty());
    match found.as_deref() {
        Some([only]) => Ok(only),
        _ => {
            let likely = found.unwrap_or_else(|| fields.that(is_plausible));
            Err(question(
                format!("which column of {} holds the choice?", fields.table.source()),
                "--choice COLUMN",
                &likely,
            ))
        }
    }
}

/// A column for each alternative of wide data, with 1 in that of the chosen one. Gives the choice as an expression,
/// and the alternatives with their codes.
pub(super) fn indicators(fields: &Fields) -> Option<(Expr, Vec<(String, String)>)> {
    let marks =
        fields.that(|field| CHOICE.occur_in(&field.words) && field.words.len() > 1 && field.is_binary());
    let is_single = |row: usize| marks.iter().map(|field| field.column.numbers()[row]).sum::<f64>() == 1.0;
    if marks.len() < 2 || !(0..fields.table.rows()).all(is_single) {
        return None;
    }
    let tag = |field: &Field| {
        let own = field.words.iter().filter(|word| !marks.iter().all(|other| other.words.contains(word)));
        own.cloned().collect::<Vec<_>>().join("_")
    };
    let coded = || marks.iter().zip(1..);
    let terms = coded().map(|(field, code)| Expr::Number(code.into()).times(field.expression()));
    Some((Expr::sum(terms.collect()), coded().map(|(field, code)| (tag(field), code.to_string())).collect()))
}

/// The choice in long data that leave the rows not chosen empty, or name the chosen alternative on every row.
pub(super) fn marks(fields: &Fields, choice: &Field, options: &InitOptions) -> Result<Option<Expr>> {
    if choice.levels.len() == 1 && choice.has_gaps() {
        return Ok(Some(choice.is_present()));
    }
    let candidates = match &options.alternative {
        Some(name) => vec![fields.named(name)?],
        None => fields.that(|field| ALTERNATIVE.make(&field.words)),
    };
    // Within a task the alternative changes on each row, and the choice on none.
    let is_alternative = |field: &&Field| {
        let labels: Vec<String> =
            field.levels.iter().map(|level| field.label(level).to_lowercase()).collect();
        (options.alternative.is_some() || 3 * choice.runs() < 2 * field.runs())
            && labels.len() <= MOST_LABELS
            && choice.levels.iter().all(|level| labels.contains(&choice.label(level).to_lowercase()))
    };
    let alternative = candidates.into_iter().filter(|_| !choice.is_binary()).find(is_alternative);
    Ok(alternative.map(|field| Expr::binary(Operator::Equal, choice.expression(), field.expression())))
}

/// The column of people's ids, if anyone has several tasks. `taken` names the columns that have other roles.
pub(super) fn person<'f, 'a>(
    fields: &'f Fields<'a>,
    tasks: &Groups,
    taken: &[&str],
    options: &InitOptions,
) -> Result<Option<&'f Field<'a>>> {
    if let Some(name) = &options.person {
        return fields.named(name).map(Some);
    }
    let is_possible = |field: &Field| {
        !options.no_person
            && !taken.contains(&field.name)
            && field.levels.len() > 2
            && field.is_constant_in(tasks)
    };
    let named =
        [PERSON, UNIT].map(|words| fields.that(|field| words.make(&field.words) && is_possible(field)));
    let found = named.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
    let is_panel = |field: &Field| field.levels.len() < tasks.count;
    let likely = match found.iter().copied().filter(|field| is_panel(field)).collect::<Vec<_>>()[..] {
        [only] => return Ok(Some(only)),
        // Ids without a telling name come in one stretch each, but so does any column that the file is sorted by.
        [] => fields.that(|field| {
            let is_in_stretches = field.levels.len() >= 10 && field.runs() == field.levels.len();
            is_in_stretches && is_panel(field) && field.is_discrete() && is_possible(field)
        }),
        ref several => several.to_vec(),
    };
    if likely.is_empty() {
        return Ok(None);
    }
    let option = "--person COLUMN, or --no-person if each task is from a different person";
    Err(question(format!("which column of {} identifies people?", fields.table.source()), option, &likely))
}
