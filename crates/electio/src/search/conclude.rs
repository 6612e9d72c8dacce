//! From the trials and refits of a search to its result.

use std::collections::HashSet;

use super::recommend::recommend;
use super::refit::{Refit, Refits};
use super::result::{Decision, Dropped, Ending, Member, Scored, SearchResult};
use super::screen::{Evaluator, Verdict};
use super::split::HeldOut;
use super::strategy::{Archive, Search, pareto};
use crate::error::{Error, Result};
use crate::spec::Keyword;

/// What a result says about the run itself.
pub struct Run {
    pub ending: Ending,
    pub seed: u64,
    pub resumed: usize,
    pub benchmarks: Vec<Member>,
    pub notes: Vec<String>,
}

pub fn conclude(evaluator: &Evaluator, search: &Search, refits: &Refits, run: Run) -> Result<SearchResult> {
    let (archive, settings) = (&search.archive, &evaluator.settings);
    let points = refits.done.iter().map(|(&trial, refit)| archive.point(trial, &refit.member.scored.figures));
    let front = pareto::thin(pareto::divide(points).0, settings.front);
    let mut front: Vec<Refit> = front.iter().map(|point| refits.done[&point.id].clone()).collect();
    if front.is_empty() {
        return Err(nothing_found(archive, refits, run.ending));
    }
    let (chosen, reason) = recommend(&front, settings);
    // A search that will be resumed must not have seen the test people.
    if let Some(test) = evaluator.split.test.as_ref().filter(|_| run.ending != Ending::Interrupted) {
        for Refit { member, spec, fit, .. } in &mut front {
            let held_out = HeldOut::exact(spec, fit, test)?;
            (member.test_mae, member.test_log_likelihood) =
                (Some(held_out.shares.mae), Some(held_out.log_likelihood));
        }
    }
    let history = history(evaluator, archive);
    let first = history.iter().enumerate().filter(|(_, model)| model.number <= search.first_memory());
    let first_front =
        pareto::divide(first.map(|(position, model)| archive.point(position, &model.figures))).0;
    let (models_failed, models_dropped) = count_losses(archive);
    let (near_best, decisions) = decisions(evaluator, archive, front[chosen].member.scored.number - 1);
    Ok(SearchResult {
        models_estimated: history.len(),
        models_failed,
        models_dropped,
        models_resumed: run.resumed,
        seconds: 0.0,
        ending: run.ending,
        method: settings.method,
        seed: run.seed,
        objectives: settings.objectives.clone(),
        persons: evaluator.split.sizes(),
        recommended: front[chosen].member.clone(),
        reason,
        notes: [run.notes, notes(archive, refits, &front[chosen])].concat(),
        fit: front[chosen].fit.clone(),
        front: front.into_iter().map(|refit| refit.member).collect(),
        benchmarks: run.benchmarks,
        first_front: pareto::thin(first_front, usize::MAX).iter().map(|point| point.id).collect(),
        near_best,
        decisions,
        history,
    })
}

fn nothing_found(archive: &Archive, refits: &Refits, ending: Ending) -> Error {
    if ending == Ending::Interrupted {
        return Error::interrupted();
    }
    let screened = archive.trials.iter().filter_map(|trial| trial.outcome.as_ref()?.verdict.cause());
    let cause =
        refits.rejected.values().map(String::as_str).chain(screened).next().unwrap_or("none was fitted");
    Error::estimation(format!(
        "none of the {} models tried has a proper maximum: {cause}",
        archive.trials.len()
    ))
    .with_help("check the `sign` and the values of the required candidates")
}

fn history(evaluator: &Evaluator, archive: &Archive) -> Vec<Scored> {
    let mut numbers: Vec<usize> = archive.ranking.iter().map(|&(trial, _)| trial).collect();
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

fn count_losses(archive: &Archive) -> (usize, Dropped) {
    let (mut failed, mut dropped) = (0, Dropped::default());
    for outcome in archive.trials.iter().filter_map(|trial| trial.outcome.as_ref()) {
        match outcome.verdict {
            Verdict::Scored(_) => {}
            Verdict::Hopeless => dropped.hopeless += 1,
            Verdict::Unidentified(_) => dropped.unidentified += 1,
            Verdict::WrongSign(_) => dropped.wrong_sign += 1,
            Verdict::Failed(_) => failed += 1,
        }
    }
    (failed, dropped)
}

/// The number of models near the best, and how often they make each decision.
fn decisions(evaluator: &Evaluator, archive: &Archive, recommended: usize) -> (usize, Vec<Decision>) {
    let limit = archive.best().unwrap_or(0.0) + SearchResult::NEAR_BEST;
    let made_by = |trial: usize| evaluator.space.decisions(&archive.trials[trial].specification);
    let near = archive.ranking.iter().take_while(|&&(_, criterion)| criterion <= limit);
    let near: Vec<Vec<String>> = near.map(|&(trial, _)| made_by(trial)).collect();
    let (own, mut listed) = (made_by(recommended), HashSet::new());
    let decision = |name: &String| Decision {
        name: name.clone(),
        share: near.iter().filter(|made| made.contains(name)).count() as f64 / near.len() as f64,
        recommended: own.contains(name),
    };
    let mut decisions: Vec<Decision> =
        own.iter().chain(near.iter().flatten()).filter(|name| listed.insert(*name)).map(decision).collect();
    decisions.sort_by(|a, b| b.share.total_cmp(&a.share));
    (near.len(), decisions)
}

fn notes(archive: &Archive, refits: &Refits, recommended: &Refit) -> Vec<String> {
    let mut notes = Vec::new();
    let left_out = refits.pending(archive).len();
    if left_out > 0 {
        notes.push(format!(
            "There was no time to refit {left_out} of the finalists, which the front leaves out."
        ));
    }
    for (trial, cause) in &refits.rejected {
        notes.push(format!("Model {} was dropped at full accuracy: {cause}.", trial + 1));
    }
    for random in &recommended.fit.random_coefficients {
        if let Some(share) = random.share_wrong_sign.filter(|&share| share >= 0.01) {
            let (name, percent) = (&random.name, 100.0 * share);
            notes.push(format!(
                "The mean of `{name}` has its declared sign, but {percent:.0}% of people lie on the other side; to rule that out, allow only \"fixed\" and \"lognormal\" `distributions`."
            ));
        }
    }
    notes.push(
        "The same data chose the model and estimate it, so its p-values and standard errors are optimistic; confirm it on new data, or on `test` people."
            .to_owned(),
    );
    notes
}
