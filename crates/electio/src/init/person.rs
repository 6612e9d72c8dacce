//! Finds the column that identifies people: one within which their traits are constant, and the tasks are not.

use super::InitOptions;
use super::field::{Field, Fields, Groups};
use super::names::{PERSON, PERSONAL, TASK, UNIT};
use super::reading::Reading;
use crate::error::Result;

/// A column without a telling name needs so many values.
const LEAST_PERSONS: usize = 15;

/// How far a name speaks of people.
pub(super) fn name_rank(field: &Field) -> u8 {
    match field.words.last().map_or("", String::as_str) {
        _ if PERSON.make(&field.words) => 3,
        _ if TASK.make(&field.words) => 0,
        last if UNIT.make(&field.words) || (UNIT.has(last) && last != "id") => 2,
        last => u8::from(last.ends_with("id")),
    }
}

/// The number of columns with fewer values that are constant within it.
pub(super) fn traits(fields: &Fields, field: &Field) -> usize {
    let groups = Groups::by(&field.codes);
    fields
        .that(|other| (2..field.levels.len()).contains(&other.levels.len()) && other.is_constant_in(&groups))
        .len()
}

/// The reading with each column that may identify people, or with none. If there are several, the user must say.
pub(super) fn readings<'a>(reading: &Reading<'a>, options: &InitOptions) -> Result<Vec<Reading<'a>>> {
    let with = |person: Option<&Field>| {
        let mut own = reading.clone();
        if own.data.person.is_none() {
            own.data.person = person.map(|field| field.name.to_owned());
            own.option(if person.is_some() { "person" } else { "no-person" }, person.map(|field| field.name));
        }
        let sentence = own.data.person.as_ref().map(|name| format!("`{name}` identifies people."));
        own.assumptions.push(sentence.unwrap_or("Each task is from a different person.".to_owned()));
        own
    };
    let found = match &options.person {
        _ if options.no_person || reading.data.person.is_some() => vec![None],
        Some(name) => reading.fields.given(Some(name), |_| true)?.into_iter().map(Some).collect(),
        None => candidates(reading),
    };
    Ok(found.into_iter().map(with).collect())
}

/// Whether each person of a panel always has the same value in the column that is taken for the choice.
pub(super) fn is_trait(reading: &Reading) -> bool {
    matches!(candidates(reading)[..], [Some(person)] if reading.choice.is_constant_in(&Groups::by(&person.codes)))
}

fn candidates<'a>(reading: &Reading<'a>) -> Vec<Option<&'a Field<'a>>> {
    let (fields, tasks) = (reading.fields, &reading.tasks);
    let members = || reading.families.iter().flat_map(|family| family.members());
    let personal =
        fields.that(|own| own.words.len() == 1 && PERSONAL.has(&own.words[0]) && own.is_constant_in(tasks));
    let is_possible = |field: &&Field| {
        let groups = Groups::by(&field.codes);
        // The number of a card in the design fixes the attributes.
        let is_card = members().count() > 0 && members().all(|own| own.is_constant_in(&groups));
        // A household, or a person's number within one, has several ages. So has a person who is followed for years.
        let is_plain = (name_rank(field) == 3 || field.words == ["id"]) && groups.count >= LEAST_PERSONS;
        let is_one_person = personal.iter().all(|own| own.name != field.name && own.is_constant_in(&groups));
        (!is_card || name_rank(field) == 3)
            && (is_plain || is_one_person)
            && (groups.count >= LEAST_PERSONS || tasks.count <= 50 * groups.count)
    };
    let mut found = fields.that(|field| {
        let is_id = name_rank(field) > 0 || (field.is_discrete() && field.levels.len() >= LEAST_PERSONS);
        is_id
            && field.levels.len() > 2
            && field.is_constant_in(tasks)
            && members().all(|own| own.name != field.name)
    });
    found.retain(|field| field.name != reading.choice.name && is_possible(field));
    // An id of tasks shows that there is no panel only if its name is a person's.
    found.retain(|field| field.levels.len() < tasks.count || name_rank(field) == 3);
    found.sort_by_key(|field| std::cmp::Reverse((name_rank(field), field.levels.len())));
    if let Some(named) = found.first().filter(|field| name_rank(field) > 1) {
        return vec![Some(*named).filter(|field| field.levels.len() < tasks.count)];
    }
    // People's tasks mostly follow each other.
    let mut order: Vec<u32> = (0..fields.table.rows() as u32).collect();
    for task in fields.that(|field| Some(field.name) == reading.data.task.as_deref()) {
        order.sort_by(|&a, &b| task.at(a).total_cmp(&task.at(b)));
    }
    let is_unbroken = |field: &Field| {
        order.chunk_by(|&a, &b| field.codes[a as usize] == field.codes[b as usize]).count()
            == field.levels.len()
    };
    let evidence = |field: &Field| {
        let mut sizes: Vec<usize> = field.levels.iter().map(|level| level.count).collect();
        sizes.sort_unstable();
        let is_balanced =
            sizes[sizes.len() / 4] == sizes[3 * sizes.len() / 4] && 2 * sizes.len() <= tasks.count;
        let (groups, is_panel) = (Groups::by(&field.codes), 2 * sizes.len() <= tasks.count);
        let has_counter = fields.all.iter().any(|own| {
            own.levels.len() > 2 && own.levels.len() <= sizes[sizes.len() - 1] && own.is_distinct_in(&groups)
        });
        let is_text = field.levels[0].cell.number.is_nan();
        let signs = [
            is_balanced,
            is_panel && has_counter,
            is_panel && is_text,
            traits(fields, field) > 0,
            is_panel && !personal.is_empty(),
        ];
        signs.into_iter().filter(|&is| is).count()
    };
    found.retain(|field| evidence(field) > 0 || is_unbroken(field) || name_rank(field) > 0);
    match found.iter().filter(|field| evidence(field) > 1).collect::<Vec<_>>()[..] {
        [only] => vec![Some(only)],
        _ => found.into_iter().take(2).map(Some).chain([None]).collect(),
    }
}
