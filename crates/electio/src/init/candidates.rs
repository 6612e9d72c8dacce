//! The columns that may hold the choice, and all readings of them.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::families::{covered, families, is_position, tag_sets};
use super::field::{Field, Fields};
use super::names::{ALTERNATIVE, ANSWER, AVAILABLE, CHOICE, LATER, TASK, is_identifier};
use super::reading::Reading;
use super::{InitOptions, long, person, wide};
use crate::error::{Error, Result};
use crate::spec::DataSpec;

/// So many readings are tried.
const MOST_READINGS: usize = 400;
/// A column with more values than this holds no choices, unless its name says so.
const MOST_CODES: usize = 30;

/// How far a name speaks of choices: 2 if it says just that, and 1 if it hints at them.
pub(super) fn standing(field: &Field) -> u8 {
    let name = &field.words;
    let is_other = is_identifier(name) || TASK.occur_in(name) || LATER.iter().any(|own| own.occur_in(name));
    if CHOICE.has(&name.concat()) {
        2
    } else {
        u8::from((CHOICE.occur_in(name) || ANSWER.occur_in(name)) && !is_other)
    }
}

/// The columns that the user or their name calls the choice, and the others that could be it.
pub(super) fn columns<'a>(
    fields: &'a Fields<'a>,
    options: &InitOptions,
) -> Result<(Vec<&'a Field<'a>>, Vec<&'a Field<'a>>)> {
    let is_possible = |field: &Field| {
        let is_other = is_identifier(&field.words)
            || AVAILABLE.occur_in(&field.words)
            || (!field.is_binary() && LATER.iter().any(|own| own.occur_in(&field.words)));
        standing(field) > 0
            || ((1..=MOST_CODES).contains(&field.levels.len()) && field.is_discrete() && !is_other)
    };
    match fields.faulty.iter().find(|(name, _)| CHOICE.has(&name.to_lowercase())) {
        Some((_, fault)) if options.choice.is_none() => Err(fault.clone()),
        _ => Ok(fields
            .given(options.choice.as_ref(), is_possible)?
            .into_iter()
            .partition(|own| standing(own) == 2 || options.choice.is_some())),
    }
}

/// The readings of these columns. Counts that show long data are better evidence than any fit of wide data.
pub(super) fn readings<'a>(
    fields: &'a Fields<'a>,
    columns: &[&'a Field<'a>],
    data: &DataSpec,
    options: &InitOptions,
) -> Result<Vec<Reading<'a>>> {
    let is_wide = options.wide || !options.alternatives.is_empty() || columns.is_empty();
    let groupings = if is_wide { Vec::new() } else { long::groupings(fields, options)? };
    let (all, mut found) = (fields.that(|_| !columns.is_empty()), Vec::new());
    let tag_sets = tag_sets(&all);
    let mut attributes = tag_sets.first().map(|tags| families(&all, tags, true)).unwrap_or_default();
    attributes.retain(|own| !own.has_ones(|ones| ones == 1.0));
    for &choice in columns {
        let (plain, is_named) =
            (Reading::new(fields, choice, data), standing(choice) > 0 || options.choice.is_some());
        let own = long::readings(&plain, &groupings, is_named, options)?;
        if !own.is_empty() {
            found.extend(
                own.into_iter()
                    .filter(|_| is_named || !ALTERNATIVE.make(&choice.words) || choice.is_binary()),
            );
        } else if let Some((task, choice)) = options.task.as_ref().zip(options.choice.as_ref()) {
            return Err(Error::input(format!(
                "the tasks in `{task}` do not have one chosen row each in `{choice}`"
            ))
            .with_help("name the person with --person if task numbers restart, or the mark with --chosen"));
        } else if options.task.is_none() && choice.levels.len() > 1 && is_named {
            found.extend(wide::readings(&plain, &tag_sets, options)?);
        } else if options.task.is_none()
            && choice.levels.len() > 1
            && !covered(&attributes).contains(choice.name)
            && !person::is_trait(&plain)
        {
            let own = wide::readings(&plain, &tag_sets, options).into_iter().flatten();
            found.extend(own.filter(|reading| !covered(&reading.families).is_empty()));
        }
    }
    if found.iter().any(|own| own.data.is_long() && standing(own.choice) > 0) {
        found.retain(|own| own.data.is_long());
    }
    Ok(likeliest(found))
}

/// Each reading once, and no more than can be tried.
fn likeliest(mut found: Vec<Reading>) -> Vec<Reading> {
    let is_numbered =
        |own: &Reading| own.data.alternatives.iter().filter(|it| is_position(&it.name)).count() > 1;
    found.sort_by_key(|own| {
        Reverse((standing(own.choice), own.data.is_long(), own.is_literal, is_numbered(own)))
    });
    let stems = |own: &Reading| own.families.iter().map(|family| family.stem.clone()).collect::<Vec<_>>();
    let mut seen = HashSet::new();
    found.retain(|own| seen.insert((own.options.clone(), stems(own))));
    let is_cut = found.len() > MOST_READINGS;
    found.truncate(MOST_READINGS);
    found.iter_mut().for_each(|own| own.is_guess |= is_cut && !own.is_literal && !own.data.is_long());
    found
}
