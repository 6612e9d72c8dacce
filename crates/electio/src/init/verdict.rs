//! Tries the readings, and takes the one that clearly wins or else asks.

use rayon::prelude::*;

use super::field::{Field, Fields};
use super::names::{ALTERNATIVE, ANSWER, AVAILABLE, CHOICE, LATER, is_identifier};
use super::reading::Reading;
use super::trial::{CLEAR_T, Trial, burden_of, t_ratio};
use super::{InitOptions, families, long, person, wide};
use crate::design::refuse_mistyped;
use crate::error::{Error, Result, listing};
use crate::progress::Progress;
use crate::spec::DataSpec;

/// A reading wins if its score is this much higher. Names that spell out the choices are worth as much.
const MARGIN: f64 = 5.0;
/// Rival readings are compared on so many tasks, and so many are tried.
const MOST_TASKS: usize = 4000;
const MOST_READINGS: usize = 400;
/// A column with more values than this holds no choices, unless its name says so.
const MOST_CODES: usize = 30;
/// A question offers so many layouts.
const MOST_OFFERED: usize = 3;

/// How far a name speaks of choices: 2 if it says just that, and 1 if it hints at them.
fn standing(field: &Field) -> u8 {
    let name = &field.words;
    let is_other = is_identifier(name)
        || super::names::TASK.occur_in(name)
        || LATER.iter().any(|own| own.occur_in(name));
    if CHOICE.has(&name.concat()) {
        2
    } else {
        u8::from((CHOICE.occur_in(name) || ANSWER.occur_in(name)) && !is_other)
    }
}

/// The trial of the right reading, on all tasks.
pub(super) fn settle<'a>(
    fields: &'a Fields<'a>,
    data: &DataSpec,
    options: &InitOptions,
    progress: &dyn Progress,
) -> Result<Trial<'a>> {
    let is_possible = |field: &Field| {
        let is_other =
            is_identifier(&field.words) || AVAILABLE.occur_in(&field.words) || field.words == ["option"];
        standing(field) > 0 || (field.levels.len() <= MOST_CODES && field.is_discrete() && !is_other)
    };
    let columns = fields.given(options.choice.as_ref(), is_possible)?;
    let (named, others): (Vec<_>, Vec<_>) =
        columns.iter().partition(|own| standing(own) == 2 || options.choice.is_some());
    if let Some((_, fault)) =
        fields.faulty.iter().find(|own| named.is_empty() && CHOICE.has(&own.0.to_lowercase()))
    {
        return Err(fault.clone());
    }
    let mut trials = tried(readings(fields, &named, data, options)?, options, progress)?;
    let is_found = |trials: &[(Reading, Trial)]| trials.iter().any(|(_, trial)| trial.is_convincing());
    let is_overruled = !is_found(&trials) && !named.is_empty();
    if !is_found(&trials) {
        trials.extend(tried(readings(fields, &others, data, options)?, options, progress)?);
    }
    let is_stated = options.choice.is_some()
        && (options.wide || options.task.is_some() || !options.alternatives.is_empty());
    let contenders = contenders(trials, is_stated);
    let is_clear = matches!(&contenders[..], [(_, trial)] if is_stated
        || (trial.is_convincing() && trial.burden_t < CLEAR_T && !trial.reading.is_guess && !is_overruled));
    let mut finals = Vec::new();
    for (reading, _) in contenders.iter().take(MOST_OFFERED) {
        for own in person::readings(reading, options)? {
            finals.push(Trial::run(own, usize::MAX, progress)?);
        }
    }
    if is_clear && finals.len() == 1 {
        Ok(finals.remove(0))
    } else {
        Err(question(fields, &finals, is_clear))
    }
}

/// The readings of some columns of choices. Counts that show long data are better evidence than any fit of wide data.
fn readings<'a>(
    fields: &'a Fields<'a>,
    columns: &[&'a Field<'a>],
    data: &DataSpec,
    options: &InitOptions,
) -> Result<Vec<Reading<'a>>> {
    let is_wide = options.wide || !options.alternatives.is_empty();
    let groupings =
        if is_wide || columns.is_empty() { Vec::new() } else { long::groupings(fields, options)? };
    let (tag_sets, mut found) = (families::tag_sets(&fields.that(|_| !columns.is_empty())), Vec::new());
    let attributes = tag_sets
        .first()
        .map(|tags| families::families(&fields.that(|_| true), tags, true))
        .unwrap_or_default();
    let attributes = families::covered(
        &attributes.into_iter().filter(|own| !own.has_ones(|ones| ones == 1.0)).collect::<Vec<_>>(),
    );
    for &choice in columns.iter().filter(|field| !field.levels.is_empty()) {
        let (plain, is_named) =
            (Reading::new(fields, choice, data), standing(choice) > 0 || options.choice.is_some());
        let mut own = long::readings(&plain, &groupings, options)?;
        // Any rare 1 would mark at most one row of a task.
        own.iter_mut()
            .for_each(|reading| reading.is_guess = !is_named && !reading.data.alternatives.is_empty());
        own.retain(|_| is_named || !ALTERNATIVE.make(&choice.words) || choice.is_binary());
        if let Some(task) = options.task.as_ref().filter(|_| own.is_empty() && options.choice.is_some()) {
            return Err(Error::input(format!(
                "the tasks in `{task}` do not have one chosen row each in `{}`",
                choice.name
            ))
            .with_help("name the person with --person if task numbers restart, or the mark with --chosen"));
        }
        if own.is_empty()
            && options.task.is_none()
            && choice.levels.len() > 1
            && (is_named || !attributes.contains(choice.name))
        {
            crate::limits::ALTERNATIVES.check(choice.levels.len())?;
            let labels: Vec<_> = choice
                .levels
                .iter()
                .map(|own| own.cell.label())
                .filter(|_| is_named && options.alternatives.is_empty())
                .collect();
            refuse_mistyped(
                &labels,
                &format!(" in column `{}`", choice.name),
                "list them with --alternatives",
            )?;
            own = wide::readings(&plain, &tag_sets, options);
            own.retain(|reading| is_named || !families::covered(&reading.families).is_empty());
        }
        found.extend(own);
    }
    if found.iter().any(|own| own.data.is_long() && standing(own.choice) > 0) {
        found.retain(|own| own.data.is_long());
    }
    let mut seen = std::collections::HashSet::new();
    let names = |own: &Reading<'a>| {
        own.families.iter().map(|it| it.members().map(|own| own.name).collect()).collect::<Vec<Vec<_>>>()
    };
    found.sort_by_key(|own| {
        std::cmp::Reverse((
            standing(own.choice),
            own.data.is_long(),
            own.is_literal,
            own.data.alternatives.iter().filter(|it| families::is_position(&it.name)).count() > 1,
        ))
    });
    found.retain(|own| seen.insert((own.options.clone(), names(own))));
    let is_cut = found.len() > MOST_READINGS;
    found.truncate(MOST_READINGS);
    found.iter_mut().for_each(|own| own.is_guess |= !own.is_literal && !own.data.is_long() && is_cut);
    Ok(found)
}

/// Each reading that can be fitted, with its trial. If the names vouch for one and none can, its fault is the error.
fn tried<'a>(
    readings: Vec<Reading<'a>>,
    options: &InitOptions,
    progress: &dyn Progress,
) -> Result<Vec<(Reading<'a>, Trial<'a>)>> {
    progress.update(&format!("trying {} readings", readings.len()));
    let trials: Vec<_> = readings
        .par_iter()
        .map(|own| Trial::run(person::readings(own, options)?.remove(0), MOST_TASKS, progress))
        .collect();
    let has_failed = !trials.iter().flatten().any(|own| own.explains && standing(own.reading.choice) > 0);
    let is_vouched_for = |own: &Reading| {
        readings.len() == 1 || (standing(own.choice) > 0 && (own.is_literal || own.data.is_long()))
    };
    match readings.iter().zip(&trials).find(|(own, trial)| trial.is_err() && is_vouched_for(own)) {
        _ if progress.is_cancelled() => Err(Error::interrupted()),
        Some((_, Err(error))) if has_failed => Err(error.clone()),
        _ => {
            Ok(readings.into_iter().zip(trials).filter_map(|(own, trial)| Some((own, trial.ok()?))).collect())
        }
    }
}

/// The readings that the evidence leaves standing, the likeliest first.
fn contenders<'a>(mut all: Vec<(Reading<'a>, Trial<'a>)>, is_stated: bool) -> Vec<(Reading<'a>, Trial<'a>)> {
    let merit = |own: &Trial| own.score + if own.reading.is_literal { MARGIN + 1.0 } else { 0.0 };
    // A reading whose column is plainly named stays even if only another column's is convincing.
    let is_found =
        |least: u8| all.iter().any(|(own, trial)| trial.is_convincing() && standing(own.choice) >= least);
    let found = [0, 0, 2].map(is_found);
    all.retain(|(own, trial)| trial.is_convincing() || !found[usize::from(standing(own.choice))]);
    // Without attributes, only the labels as they are make sense.
    all.retain(|(own, trial)| {
        is_stated
            || !trial.spec.attributes.is_empty()
            || own.data.alternatives.iter().all(|it| it.code.is_none())
    });
    let explains = all.iter().any(|(_, trial)| trial.explains);
    all.retain(|(own, trial)| {
        trial.explains
            || !explains
            || trial.spec.attributes.is_empty()
            || standing(own.choice) == 2 && found[0]
    });
    all.sort_by(|a, b| merit(&b.1).total_cmp(&merit(&a.1)));
    let mut left: Vec<(Reading, Trial)> = Vec::new();
    for (reading, trial) in all {
        let beats = |(other, better): &(Reading, Trial)| {
            let is_comparable =
                other.choice.name == reading.choice.name || standing(other.choice) > standing(reading.choice);
            let estimates = |own: &Trial| {
                own.spec.attributes.iter().map(|it| (1e3 * t_ratio(&own.fit, it)).round()).sum::<f64>()
            };
            let is_same = (better.score - trial.score).abs() < 1e-3
                && (estimates(better) - estimates(&trial)).abs() < 5.0;
            (is_comparable && !trial.spec.attributes.is_empty() && merit(better) > merit(&trial) + MARGIN)
                || other.options == reading.options
                || (is_same && trial.explains)
        };
        if !left.iter().any(beats) {
            left.push((reading, trial));
        }
    }
    if left.iter().any(|(_, trial)| trial.burden_t < -CLEAR_T) {
        left.retain(|(_, trial)| trial.burden_t < CLEAR_T);
    }
    left.sort_by_key(|(own, _)| std::cmp::Reverse(standing(own.choice)));
    left.truncate(if is_stated && left.iter().all(|(_, trial)| !trial.explains) { 1 } else { usize::MAX });
    left
}

/// The question, with the options for each reading that is left.
fn question(fields: &Fields, trials: &[Trial], is_layout_clear: bool) -> Error {
    let source = fields.table.source();
    let text = match trials.first() {
        None => format!("which column of {source} holds the choice? None of them gives a model"),
        Some(_) if trials.len() == 1 => {
            format!("is this the right reading of {source}? The data do not confirm it")
        }
        Some(_) if is_layout_clear => format!("which column of {source} identifies people?"),
        Some(_) => format!("which reading of {source} is right? The data do not settle it"),
    };
    let quoted = |word: &String| {
        let is_plain = word.chars().all(|letter| letter.is_alphanumeric() || "_=,.-".contains(letter));
        if is_plain { word.clone() } else { format!("'{}'", word.replace('\'', "'\\''")) }
    };
    let mut lines = Vec::new();
    for (trial, number) in trials.iter().zip(1..) {
        let burdens =
            trial.spec.attributes.iter().filter(|own| burden_of(own).is_some() || trial.burden_t == 0.0);
        let sign = |own| {
            format!(
                "{} {}",
                crate::spec::AttributeSpec::name(own),
                if t_ratio(&trial.fit, own) > 0.0 { "attracts" } else { "deters" }
            )
        };
        let effects = listing(burdens.filter(|own| own.levels.is_empty()).take(4).map(sign));
        let finding = match trial.spec.attributes.len() {
            0 => "No column is an attribute, so the model has only constants".to_owned(),
            _ if !trial.explains => "The attributes explain nothing".to_owned(),
            _ => format!("The log-likelihood is {:.1}; {effects}", trial.fit.log_likelihood),
        };
        lines.push(format!(
            "{number}. pass {}",
            trial.reading.options.iter().map(quoted).collect::<Vec<_>>().join(" ")
        ));
        lines.push(format!(
            "   {} tasks of {} people. {}.",
            trial.sample.tasks(),
            trial.sample.persons(),
            finding.trim_end_matches("; ")
        ));
    }
    lines.push(
        "For another reading, name the column of choices with --choice. Long data need --task, a column that"
            .into(),
    );
    lines.push("numbers the tasks, and wide data --alternatives NAME=CODE,... with the names as the columns spell them.".into());
    let answers = trials.iter().map(|trial| trial.reading.options.clone()).collect();
    Error::input(text).with_help(lines.join("\n        ")).with_answers(answers)
}
