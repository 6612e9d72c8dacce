//! Sorts the families of a reading into the marks of an opt-out and attributes.

use std::collections::HashSet;

use super::families::{Family, is_position};
use super::field::{Field, Groups, Level, is_numbering};
use super::names::{self, COUNT, DISTANCE, NONE, burden, identifier, is_identifier, unique, words};
use super::reading::Reading;
use crate::design::{Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::spec::expression::ALTERNATIVE;
use crate::spec::{ALL, AlternativeSpec, AttributeSpec, CoefficientSpec, Expr, LevelSpec};

/// The most levels that are numbered, and that are words.
pub(super) const MOST_LEVELS: [usize; 2] = [12, 30];

pub(super) fn sample(reading: &Reading) -> Result<Sample> {
    Sample::new(&reading.data, reading.fields.table, &SampleOptions::default())
        .map_err(Error::concerning_data)
}

/// Keeps the families that describe alternatives. The columns of the others may still describe people.
pub(super) fn select(reading: &mut Reading, sample: &Sample) {
    let person = reading.fields.all.iter().find(|field| Some(field.name) == reading.data.person.as_deref());
    let persons = person.map(|field| Groups::by(&field.codes));
    let varies =
        |family: &Family| persons.iter().any(|own| family.members().any(|field| !field.is_constant_in(own)));
    let (is_panel, is_long) = (reading.families.iter().any(varies), reading.data.is_long());
    let (rows, mut families) = (sample.rows_by_alternative(), std::mem::take(&mut reading.families));
    let choices = Groups::by(&reading.choice.codes);
    families.retain(|family| {
        // Without a panel, only their form tells the dummies of a category, or numbered questions, from an attribute.
        let is_shared = family.members().count() > 1
            && !family.has_ones(|ones| ones <= 1.0)
            && !names::ITEM.has(&family.stem.concat());
        let is_counter = |own: &Field| own.levels.len() == own.codes.len() && own.is_discrete();
        // A name alone removes no cost or time, and no column whose few values do not count up as ids do.
        let is_label = |own: &Field| own.levels.len() > MOST_LEVELS[0] || own.is_numbering();
        let is_burden = burden(&family.stem).is_some();
        let is_id = !is_burden && is_identifier(&family.stem) && family.members().all(is_label);
        let is_report = names::REPORT.occur_in(&family.stem);
        let reason = if is_id || (is_long && family.members().all(is_counter)) {
            "likely an id"
        } else if is_report && !(is_burden && (is_long || is_shared)) {
            "perhaps an outcome of the choice"
        } else if (0..rows.len())
            .all(|own| sample.rowless() == Some(own) || values(family, own, &rows[own]).len() <= 1)
            && (!is_long || reading.data.alternative.is_some())
        {
            "fixed for each alternative, as a constant is"
        } else if family.members().all(|own| own.is_constant_in(&choices)) {
            "a copy of the choice"
        } else {
            let is_kept = is_long || is_burden || if is_panel { varies(family) } else { is_shared };
            if is_kept && (is_report || names::JUDGED.occur_in(&family.stem)) {
                let name = identifier(&family.stem);
                reading.doubts.push(format!(
                    "`{name}` is taken for an attribute; delete it if it follows from the choice."
                ));
            }
            return is_kept;
        };
        family.members().for_each(|field| reading.leave_out(field.name, reason));
        false
    });
    families.sort_by_key(|family| burden(&family.stem).is_none());
    reading.families = families;
}

/// Marks as an opt-out each alternative whose attributes are all empty, 0, or a level of its own.
pub(super) fn find_opt_outs(reading: &mut Reading, sample: &Sample) {
    let (rows, names) = (sample.rows_by_alternative(), sample.alternatives());
    let is_blank = |family: &Family, own: usize| match values(family, own, &rows[own])[..] {
        [] => true,
        [only] if only.cell.number.is_nan() => (0..rows.len()).all(|other| {
            other == own || values(family, other, &rows[other]).iter().all(|it| !it.cell.equals(&only.cell))
        }),
        [only] => only.cell.number <= 0.0,
        _ => false,
    };
    let is_bare = |own: &usize| {
        !reading.families.is_empty() && reading.families.iter().all(|family| is_blank(family, *own))
    };
    let is_named = !reading.data.is_long() || reading.data.alternative.is_some();
    for own in (0..names.len())
        .filter(is_bare)
        .filter(|&own| is_named && sample.rowless() != Some(own))
        .collect::<Vec<_>>()
    {
        let name = &names[own];
        let is_opt_out = reading.data.is_long() || is_position(name) || NONE.occur_in(&words(name));
        match reading.data.alternatives.iter_mut().find(|listed| listed.name == *name) {
            Some(listed) => listed.is_opt_out = is_opt_out,
            None => reading.data.alternatives.push(AlternativeSpec {
                name: name.clone(),
                is_opt_out,
                ..Default::default()
            }),
        }
        let role = if is_opt_out { "is taken for \"none of these\"" } else { "gets only a constant" };
        reading.doubts.push(format!("Alternative `{name}` has no attributes, and {role}."));
        // pandas numbers repeated names from the second on, as `time`, `time.1` and `time.2`.
        let is_untagged = |field: &&Field| {
            reading.families.iter().any(|own| own.members().count() > 1 && own.stem == field.words)
        };
        let untagged: Vec<&str> =
            reading.unused().into_iter().filter(is_untagged).map(|own| own.name).collect();
        if let [first, ..] = untagged[..] {
            reading.is_guess = true;
            reading.doubts.push(format!(
                "Left out `{first}`: if it belongs to an alternative, name it as that one's others."
            ));
        }
    }
    // Several are more likely the grades of an answer, such as "probably A" and "surely A".
    reading.is_guess |= reading.data.alternatives.iter().filter(|own| own.is_opt_out).count() > 1;
}

/// The levels of an alternative's column on some rows.
fn values<'a>(family: &Family<'a>, alternative: usize, rows: &[u32]) -> Vec<&'a Level<'a>> {
    family.column(alternative).map_or(Vec::new(), |field| values_of(field, rows))
}

pub(super) fn values_of<'a>(field: &'a Field<'a>, rows: &[u32]) -> Vec<&'a Level<'a>> {
    let codes: HashSet<u32, foldhash::fast::RandomState> =
        rows.iter().map(|&row| field.codes[row as usize]).collect();
    field.levels.iter().filter(|level| codes.contains(&level.code)).collect()
}

/// Whether sorted values are categories: mostly words, labelled codes, or small codes that are not plainly amounts.
pub(super) fn are_categories(name: &[String], values: &[&Level]) -> bool {
    let count = |is_word: bool| {
        values.iter().filter(|own| own.cell.number.is_nan() == is_word).map(|own| own.count).sum::<usize>()
    };
    let is_measured = burden(name).is_some() || DISTANCE.occur_in(name);
    let is_rated = values.len() <= 5 && values[0].cell.number == 1.0 && is_numbering(values);
    let is_amount = COUNT.occur_in(name) || (is_measured && !is_rated);
    let is_small = |own: &&Level| {
        own.cell.number.fract() == 0.0 && (0.0..=MOST_LEVELS[0] as f64).contains(&own.cell.number)
    };
    let is_dummy = values.iter().all(|own| own.cell.number == 0.0 || own.cell.number == 1.0);
    // Codes may skip a number or two. Values as far apart as 0, 7 and 9 are amounts.
    let is_dense =
        values[values.len() - 1].cell.number - values[0].cell.number + 1.0 < 2.0 * values.len() as f64;
    let is_coded = values.len() <= MOST_LEVELS[0] && values.iter().all(is_small) && is_dense && !is_dummy;
    count(true) > count(false)
        || (is_coded
            && (!is_amount || (is_numbering(values) && values.iter().all(|own| own.cell.text.is_some()))))
}

/// The value at either end of sorted ones that looks like a code for no answer, such as -99 or 999.
pub(super) fn code_for_no_answer(values: &[&Level]) -> Option<f64> {
    let numbers: Vec<f64> = values.iter().map(|own| own.cell.number).filter(|own| !own.is_nan()).collect();
    let [first, second, .., before_last, last] = numbers[..] else { return None };
    let is_low = [-1.0, -9.0, -99.0, -999.0].contains(&first) && second >= 0.0;
    let is_high = [99.0, 999.0, 9999.0].contains(&last) && before_last < last / 3.0;
    is_low.then_some(first).or(is_high.then_some(last))
}

/// Each family as an entry of `[attributes]`, for the alternatives in which it has values.
pub(super) fn declare(reading: &mut Reading, sample: &Sample) -> Vec<AttributeSpec> {
    let (rows, opt_outs, names) = (sample.rows_by_alternative(), sample.opt_outs(), sample.alternatives());
    let products: Vec<usize> =
        (0..names.len()).filter(|&own| !opt_outs[own] && !rows[own].is_empty()).collect();
    let (mut found, mut taken) = (Vec::new(), HashSet::from(["constants", "mu", "gamma"].map(String::from)));
    for family in reading.families.clone() {
        let mut all: Vec<&Level> =
            products.iter().flat_map(|&own| values(&family, own, &rows[own])).collect();
        all.sort_by(|a, b| a.cell.number.total_cmp(&b.cell.number).then(a.cell.text.cmp(&b.cell.text)));
        all.dedup_by(|a, b| a.cell.equals(&b.cell));
        let name = unique(&identifier(&family.stem), &mut taken);
        let is_levels = !all.is_empty() && are_categories(&family.stem, &all);
        if all.is_empty() || (is_levels && all.len() > MOST_LEVELS[1]) {
            reading.leave_out(&name, if is_levels { "text with many values" } else { "empty" });
            continue;
        }
        // `high_fee` may be a dummy, which says nothing of the direction.
        let is_amount = !is_levels && all.iter().any(|own| ![-1.0, 0.0, 1.0].contains(&own.cell.number));
        reading.burdens.extend(burden(&family.stem).filter(|_| is_amount).map(|kind| (name.clone(), kind)));
        if let Some(code) = code_for_no_answer(&all).filter(|_| !is_levels) {
            reading.is_guess |= code != -1.0 || all.len() > MOST_LEVELS[0];
            reading.doubts.push(format!("In `{name}`, {code} is taken for an amount; if it means no answer, drop those rows with --keep."));
        }
        let level = |own: &&Level| LevelSpec { code: own.cell.label(), label: own.cell.label() };
        let has_values = |own: &&usize| !values(&family, **own, &rows[**own]).is_empty();
        let columns = products
            .iter()
            .filter(has_values)
            .filter_map(|&own| Some((&names[own], family.column(own)?.name)));
        let columns: Vec<_> = columns.collect();
        let values = match template(&columns).filter(|_| columns.len() == products.len()) {
            Some(shared) => vec![(ALL.to_owned(), Expr::name(shared))],
            None => columns.iter().map(|(own, column)| (own.to_string(), Expr::name(*column))).collect(),
        };
        let levels = all.iter().filter(|_| is_levels).map(level).collect();
        let (reference, coding, is_price) = Default::default();
        found.push(AttributeSpec {
            coefficient: CoefficientSpec::new(&name),
            values,
            levels,
            reference,
            coding,
            is_price,
        });
    }
    found
}

/// The one name, perhaps with `{alt}`, that gives each alternative's column.
fn template(columns: &[(&String, &str)]) -> Option<String> {
    let (alternative, first) = columns.first()?;
    let places = first
        .to_ascii_lowercase()
        .match_indices(&alternative.to_ascii_lowercase())
        .map(|own| own.0)
        .collect::<Vec<_>>();
    let forms =
        places.iter().map(|&at| format!("{}{ALTERNATIVE}{}", &first[..at], &first[at + alternative.len()..]));
    let fits = |form: &String| {
        columns.iter().all(|(own, column)| form.replace(ALTERNATIVE, own).eq_ignore_ascii_case(column))
    };
    [first.to_string()].into_iter().chain(forms).find(fits)
}
