//! Tries the readings, and takes the one that clearly wins or else asks.

use rayon::prelude::*;

use super::candidates::{self, standing};
use super::field::Fields;
use super::reading::Reading;
use super::trial::{CLEAR_T, Trial, t_ratio};
use super::{InitOptions, person};
use crate::error::{Error, Result, listing};
use crate::progress::Progress;
use crate::spec::DataSpec;

/// A reading wins if its score is this much higher. Names that spell out the choices are worth as much.
const MARGIN: f64 = 5.0;
/// If they do not, it must also be this share higher: with similar alternatives, a wrong match can fit a little better.
const RELATIVE_MARGIN: f64 = 0.15;
/// Rival readings are compared on so many tasks.
const MOST_TASKS: usize = 2500;
/// A question offers so many layouts.
const MOST_OFFERED: usize = 3;

/// The trial of the right reading, on all tasks.
pub(super) fn settle<'a>(
    fields: &'a Fields<'a>,
    data: &DataSpec,
    options: &InitOptions,
    progress: &dyn Progress,
) -> Result<Trial<'a>> {
    let (named, others) = candidates::columns(fields, options)?;
    let mut trials = tried(candidates::readings(fields, &named, data, options)?, options, progress)?;
    let is_found = |trials: &[(Reading, Trial)]| trials.iter().any(|(_, trial)| trial.is_convincing());
    let is_overruled = !is_found(&trials) && !named.is_empty();
    let is_stated =
        named.len() == 1 && (options.wide || options.task.is_some() || !options.alternatives.is_empty());
    if !is_found(&trials) && !is_stated {
        trials.extend(tried(candidates::readings(fields, &others, data, options)?, options, progress)?);
    }
    let contenders = contenders(trials, is_stated);
    let is_clear = matches!(&contenders[..], [(_, trial)] if is_stated
        || (trial.is_convincing() && trial.is_score_telling() && trial.burden_t < CLEAR_T && !trial.reading.is_guess && !is_overruled));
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
    // An unconvincing reading stays if it fits better than all convincing ones, or only its column is plainly named.
    let convincing = || all.iter().map(|(_, trial)| trial).filter(|trial| trial.is_convincing());
    let (bar, is_named) =
        (convincing().map(merit).reduce(f64::max), convincing().any(|own| standing(own.reading.choice) == 2));
    let is_vouched_for = |own: &Reading| standing(own.choice) == 2 && !is_named;
    let is_better = |trial: &Trial| {
        bar.is_none_or(|bar| standing(trial.reading.choice) > 0 && trial.explains && merit(trial) > bar)
    };
    all.retain(|(own, trial)| trial.is_convincing() || is_better(trial) || is_vouched_for(own));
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
            || (is_vouched_for(own) && bar.is_some())
    });
    all.sort_by(|a, b| merit(&b.1).total_cmp(&merit(&a.1)));
    let is_open = all.first().is_some_and(|(_, best)| !best.is_score_telling());
    let mut left: Vec<(Reading, Trial)> = Vec::new();
    for (reading, trial) in all {
        let beats = |(other, better): &(Reading, Trial)| {
            let is_comparable =
                other.choice.name == reading.choice.name || standing(other.choice) > standing(reading.choice);
            let is_rival =
                !trial.spec.attributes.is_empty() && (better.is_convincing() || !trial.is_convincing());
            let margin = if other.is_literal { MARGIN } else { MARGIN.max(RELATIVE_MARGIN * better.score) };
            let estimates = |own: &Trial| {
                own.spec.attributes.iter().map(|it| (1e3 * t_ratio(&own.fit, it)).round()).sum::<f64>()
            };
            let is_same = (better.score - trial.score).abs() < 1e-3
                && (estimates(better) - estimates(&trial)).abs() < 5.0;
            (is_comparable && !is_open && is_rival && merit(better) > merit(&trial) + margin)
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
    if is_open {
        // A code for all other modes comes first or last.
        let is_inside = |own: &Trial| {
            own.bare().iter().any(|&place| place > 0 && place + 1 < own.sample.alternatives().len())
        };
        left.sort_by_key(|(_, trial)| (is_inside(trial), trial.burden_t.round() as i64));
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
        let burdens = trial
            .spec
            .attributes
            .iter()
            .filter(|own| trial.reading.burden(own).is_some() || trial.burden_t == 0.0);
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
        let doubts = trial.reading.doubts.iter().filter(|_| trial.reading.is_guess);
        lines.extend(doubts.take(4).map(|doubt| format!("   {}", doubt.replace(char::is_control, " "))));
    }
    lines.push(
        "For another reading, name the column of choices with --choice. Long data need --task, a column that"
            .into(),
    );
    lines.push("numbers the tasks, and wide data --alternatives NAME=CODE,... with the names as the columns spell them.".into());
    let answers = trials.iter().map(|trial| trial.reading.options.clone()).collect();
    Error::input(text).with_help(lines.join("\n        ")).with_answers(answers)
}
