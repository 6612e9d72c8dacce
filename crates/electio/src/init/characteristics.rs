//! The columns that are the same for all alternatives, which the search may use unless there is a reason against.

use super::attributes::{MOST_LEVELS, are_categories, code_for_no_answer, values_of};
use super::families::Family;
use super::field::{Field, Groups, Level};
use super::names::{CHOICE, LATER, PLACE, REPORT, WEIGHT, burden, is_identifier};
use super::person::name_rank;
use super::reading::reason;
use super::trial::Trial;
use crate::search::telltale;

pub(super) struct Characteristic<'a> {
    pub field: &'a Field<'a>,
    /// The number of its categories, unless it is an amount.
    pub categories: Option<usize>,
    /// Why the search should not use it.
    pub objection: Option<String>,
}

pub(super) fn all<'a>(trial: &Trial<'a>) -> Vec<Characteristic<'a>> {
    let (reading, rows) = (&trial.reading, trial.sample.rows_of_products());
    let mut fields = reading.unused();
    fields.retain(|own| reading.families.iter().all(|family| family.members().all(|it| it.name != own.name)));
    fields.retain(|own| reading.left_out.iter().all(|it| it.name != own.name));
    let describe = |&field: &&'a Field<'a>| {
        let values = values_of(field, &rows);
        // A few codes for no answer are further categories.
        let is_code = |own: &&Level| {
            field.is_discrete()
                && (own.cell.number < 0.0 || [97.0, 98.0, 99.0, 999.0].contains(&own.cell.number))
        };
        let given: &Vec<&Level> = &values.iter().copied().filter(|own| !is_code(own)).collect();
        let is_coded =
            given.len() > 1 && are_categories(&field.words, given) && values.len() - given.len() <= 2;
        let categories = is_coded.then_some(values.len());
        Characteristic { field, categories, objection: objection(trial, field, &values, categories, &rows) }
    };
    fields.iter().map(describe).collect()
}

fn objection(
    trial: &Trial,
    field: &Field,
    values: &[&Level],
    categories: Option<usize>,
    rows: &[u32],
) -> Option<String> {
    let (name, sample) = (&field.words, &trial.sample);
    let formula = sample.scope().bind(&field.expression(), "").ok()?;
    let is_numbered = |own: &Field| {
        own.words.split_last().is_some_and(|(last, stem)| {
            last.parse::<u32>().is_ok() && name.starts_with(stem) && stem.len() + 1 == name.len()
        })
    };
    let is_item =
        is_numbered(field) && categories.is_some() && trial.reading.fields.that(is_numbered).len() > 2;
    let is_many = values.len() > MOST_LEVELS[0];
    let steps = || values.windows(2).map(|pair| pair[1].cell.number - pair[0].cell.number);
    let least = steps().fold(f64::INFINITY, f64::min);
    let steps = steps().filter(|&step| step == least).count();
    let is_serial = 10 * values.len() > 9 * sample.persons() && 2 * steps > values.len();
    let is_key =
        is_many && field.is_discrete() && (PLACE.occur_in(name) || is_serial || name_rank(field) > 0);
    let is_told = || {
        telltale(
            sample,
            &(0..sample.alternatives().len()).map(|own| (own, formula.clone())).collect::<Vec<_>>(),
        )
        .is_some()
    };
    let chosen = || {
        let each = sample.choices().into_iter().flatten().zip(0..);
        each.map(|(&own, task)| (own as usize, sample.row_of(task, own as usize)))
    };
    let is_copy_of = |family: &Family| {
        chosen().all(|(own, row)| family.column(own).is_none_or(|column| column.at(row) == field.at(row)))
    };
    let is_recoding = || {
        Groups::by(chosen().map(|(own, row)| (own, field.codes[row as usize]))).count
            == Groups::by(chosen().map(|own| own.0)).count
    };
    let is_gap =
        |row: &&u32| formula.cell(**row).is_missing() || (categories.is_none() && field.at(**row).is_nan());
    let gap = rows.iter().filter(is_gap).min();
    let text = match values {
        [] | [_] => "always the same",
        _ if is_identifier(name) || is_key => "likely an id",
        _ if name.last().is_some_and(|word| WEIGHT.has(word)) => {
            "perhaps weights, which apply only if `weight` under [data] names it"
        }
        _ if is_many && categories.is_some() => "too many categories",
        _ if gap.is_some() => return gap.map(|&row| reason(&formula.explain(row))),
        _ if CHOICE.occur_in(name)
            || LATER[3].occur_in(name)
            || REPORT.occur_in(name)
            || is_recoding()
            || is_told()
            || trial.reading.families.iter().any(is_copy_of) =>
        {
            "perhaps an outcome of the choice"
        }
        _ if is_item => "likely a questionnaire item, which may follow from the choice",
        _ if burden(name).is_some() && is_many => {
            "a cost or time of no one alternative, so perhaps of the chosen one"
        }
        _ if categories.is_none() && code_for_no_answer(values).is_some() => {
            "one value stands apart, likely a code for no answer"
        }
        _ => return None,
    };
    Some(text.to_owned())
}
