//! From the trials and refits of a search to its result.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;

use super::finalists::{Finalists, Measured};
use super::recommend::recommend;
use super::refit::Refit;
use super::result::{Decision, Dropped, Ending, Scored, SearchResult};
use super::screen::{Evaluator, Verdict};
use super::strategy::{Archive, Search, Trial, pareto};
use super::variables;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::progress::{Headed, Progress};
use crate::spec::Keyword;

/// The result, but for what only the run knows: its time, what it resumed, and its benchmarks.
pub fn conclude<'a>(
    evaluator: &Evaluator,
    search: &'a Search,
    finalists: &'a Finalists,
    ending: Ending,
    progress: &dyn Progress,
) -> Result<SearchResult> {
    let (archive, settings) = (&search.archive, &evaluator.settings);
    let number = |trial: &Trial| finalists.number(archive, &trial.specification);
    let numbered = |(trial, refit): (&'a Trial, &Refit)| (trial, refit.clone().numbered(number(trial)));
    let (trials, mut front): (Vec<&Trial>, Vec<Refit>) =
        finalists.front(archive).into_iter().map(numbered).unzip();
    let mut by_rule: Vec<_> = finalists.by_rule(archive).into_iter().map(numbered).collect();
    if front.is_empty() {
        return Err(nothing_found(archive, finalists, ending));
    }
    let (chosen, reason) = recommend(&front, settings, evaluator.split.validation.as_ref());
    let reported = reported(archive, finalists, &trials);
    let reason = no_effects(evaluator, &reported, &front[chosen]).unwrap_or_default() + &reason;
    // A search that will be resumed must not have seen the test people.
    if ending != Ending::Interrupted {
        let mut all = front.iter_mut().chain(by_rule.iter_mut().map(|(_, refit)| refit));
        all.try_for_each(|refit| refit.score_test(&evaluator.split))?;
    }
    let (specification, mut notes) = (&trials[chosen].specification, notes(archive, finalists, &front));
    let (mut refit, mut fit, mut estimates) =
        (None, front[chosen].fit.clone(), front[chosen].estimates.clone());
    if evaluator.split.validation.is_some() {
        let pooling = || {
            front[chosen].pooled(
                evaluator,
                specification,
                &Headed("refitting on the validation people too", progress),
            )
        };
        match if ending == Ending::Interrupted { Err(Error::interrupted()) } else { pooling() } {
            Ok(pooled) => (refit, fit, estimates) = (Some(pooled.0), pooled.1, pooled.2),
            Err(error) => notes.insert(0, format!("The recommended model is fitted to the training people alone. With the validation people too: {}.", error.message())),
        }
    }
    notes.extend(cautions(&fit));
    fit.add_partworths(|_| Some(evaluator.split.training.table().clone()));
    let history = history(evaluator, archive);
    let first = history.iter().enumerate().filter(|(_, model)| model.number <= search.first_memory());
    let first_front =
        pareto::divide(first.map(|(position, model)| archive.point(position, &model.figures))).0;
    let (models_failed, models_dropped) = count_losses(archive);
    let (near_best, decisions) = decisions(evaluator, &reported, &front, trials[chosen]);
    Ok(SearchResult {
        models_estimated: history.len(),
        models_failed,
        models_dropped,
        models_resumed: 0,
        seconds: 0.0,
        ending,
        method: settings.method,
        seed: settings.seed,
        objectives: settings.objectives.clone(),
        persons: evaluator.split.sizes(),
        recommended: front[chosen].member.clone(),
        reason,
        notes,
        effects: variables::effects(&evaluator.space, specification, &fit),
        shapes: variables::shapes(&evaluator.space, specification, &estimates),
        labels: labels(evaluator),
        fit,
        refit,
        rule_comparison: evaluator.compare_rules(&by_rule, &reported),
        rules: by_rule.into_iter().map(|(_, refit)| refit.member).collect(),
        front: front.into_iter().map(|refit| refit.member).collect(),
        benchmarks: Vec::new(),
        first_front: pareto::thin(first_front, usize::MAX).iter().map(|point| point.id).collect(),
        near_best,
        decisions,
        history,
    })
}

fn nothing_found(archive: &Archive, finalists: &Finalists, ending: Ending) -> Error {
    if ending == Ending::Interrupted {
        return Error::interrupted();
    }
    let screened = archive.trials.iter().filter_map(|trial| trial.outcome.as_ref()?.verdict.cause());
    let rejected = finalists.rejected.iter().map(|(_, cause)| cause.as_str());
    let (cause, tried) = (rejected.chain(screened).next().unwrap_or("none was fitted"), archive.trials.len());
    Error::estimation(format!("none of the {tried} models tried has a proper maximum: {cause}"))
        .with_help("check the `sign` and the values of the required candidates")
}

fn history(evaluator: &Evaluator, archive: &Archive) -> Vec<Scored> {
    let mut numbers = archive.ranking.clone();
    numbers.sort_unstable();
    let scored = |number: usize| {
        let trial = &archive.trials[number];
        Some(Scored {
            number: number + 1,
            figures: trial.score()?.figures,
            kind: trial.specification.kind(),
            rule: trial.specification.rule.name().to_owned(),
            specification: evaluator.space.describe(&trial.specification),
        })
    };
    numbers.into_iter().filter_map(scored).collect()
}

fn labels(evaluator: &Evaluator) -> BTreeMap<String, String> {
    let attributes = evaluator.space.candidates.iter().filter_map(|own| own.attribute.as_ref());
    attributes.filter_map(|own| Some((own.name().to_owned(), own.coefficient.label.clone()?))).collect()
}

fn count_losses(archive: &Archive) -> (usize, Dropped) {
    let (mut failed, mut dropped) = (0, Dropped::default());
    for outcome in archive.trials.iter().filter_map(|trial| trial.outcome.as_ref()) {
        match outcome.verdict {
            Verdict::Scored(_) => {}
            Verdict::Abandoned => dropped.hopeless += 1,
            Verdict::Unidentified(_) => dropped.unidentified += 1,
            Verdict::WrongSign(_) => dropped.wrong_sign += 1,
            Verdict::Failed(_) => failed += 1,
        }
    }
    (failed, dropped)
}

/// The models that the result lists and has not dropped: the front, and the others of its history. Each has its
/// most accurate measures.
fn reported<'a>(archive: &'a Archive, finalists: &'a Finalists, front: &[&Trial]) -> Vec<Measured<'a>> {
    let history = archive.ranking.iter().map(|&trial| &archive.trials[trial]);
    let listed: HashSet<_> = history.chain(front.iter().copied()).map(|trial| &trial.specification).collect();
    let accurate = |model| finalists.refitted(model, archive).unwrap_or(model);
    let standing = finalists.standing(archive).into_iter();
    standing.filter(|model| listed.contains(&model.trial.specification)).map(accurate).collect()
}

/// The sentence that opens the reason for the recommendation, if no model is clearly better than constants alone.
fn no_effects(evaluator: &Evaluator, reported: &[Measured], Refit { fit, .. }: &Refit) -> Option<String> {
    let best = reported.iter().min_by(|a, b| a.criterion.total_cmp(&b.criterion))?;
    let null_log_likelihood = fit.null_log_likelihood / fit.weight_unit;
    let constants = evaluator.unbeaten_constants(best.trial, best.criterion, null_log_likelihood)?;
    Some(format!(
        "Nothing beats the constants: alone they have {} {constants:.1}, and no candidate that was tried clearly adds to them. \
         Any other term below is chance, or stands in for a constant. ",
        evaluator.settings.criterion().label()
    ))
}

/// The number of reported models near the best refitted one, and how often they make each decision.
fn decisions(
    evaluator: &Evaluator,
    reported: &[Measured],
    front: &[Refit],
    recommended: &Trial,
) -> (usize, Vec<Decision>) {
    let criterion = evaluator.settings.criterion();
    let best = front.iter().map(|refit| refit.figures().loss(criterion)).fold(f64::INFINITY, f64::min);
    let made_by = |trial: &Trial| evaluator.space.decisions(&trial.specification);
    let near = reported.iter().filter(|model| model.criterion <= best + SearchResult::NEAR_BEST);
    let (own, near) = (made_by(recommended), Vec::from_iter(near));
    let mut counts: IndexMap<String, usize> = own.iter().map(|name| (name.clone(), 0)).collect();
    near.iter().flat_map(|model| made_by(model.trial)).for_each(|name| *counts.entry(name).or_default() += 1);
    let decision = |(name, count): (String, usize)| Decision {
        share: count as f64 / near.len() as f64,
        recommended: own.contains(&name),
        name,
    };
    let mut decisions: Vec<Decision> = counts.into_iter().map(decision).collect();
    decisions.sort_by(|a, b| b.share.total_cmp(&a.share));
    (near.len(), decisions)
}

fn notes(archive: &Archive, finalists: &Finalists, front: &[Refit]) -> Vec<String> {
    let mut notes = Vec::new();
    let left_out = finalists.pending(archive).len();
    if left_out > 0 {
        notes.push(format!(
            "There was no time to refit {left_out} of the finalists, which the front leaves out."
        ));
    }
    for (specification, cause) in &finalists.rejected {
        let number = finalists.number(archive, specification);
        notes.push(format!("Model {number} was dropped at full accuracy: {cause}."));
    }
    if let Some(lucky) = finalists.lucky(archive) {
        let (number, name) =
            (finalists.number(archive, &lucky.trial.specification), archive.settings.criterion().label());
        notes.push(format!(
            "Model {number} has {name} {:.1} as screened, but is not on the front: it gains no more than luck would by its further knots, levels, groups or partners, or it lacks a constant.",
            lucky.criterion
        ));
    }
    let tried = archive.trials.len();
    if front.iter().any(|refit| refit.member.scored.number > tried) {
        notes.push(format!(
            "Numbers above {tried} are models that the search found, simplified or under another rule."
        ));
    }
    notes
}

/// What to bear in mind about the final fit of the recommended model.
fn cautions(fit: &Fit) -> Vec<String> {
    let mut notes = Vec::new();
    for random in &fit.random_coefficients {
        if let Some(share) = random.share_wrong_sign.filter(|&share| share >= 0.01) {
            let (name, percent, whom) = (&random.name, 100.0 * share, fit.population(random).words);
            notes.push(format!(
                "The mean of `{name}` has its declared sign, but {percent:.0}% of {whom} lie on the other side; to rule that out, allow only \"fixed\" and \"lognormal\" `distributions`."
            ));
        }
    }
    notes.push(
        "The same data chose the model and estimate it, so its p-values and standard errors are optimistic; confirm it on new data, or on `test` people."
            .to_owned(),
    );
    notes
}
