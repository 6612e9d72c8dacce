//! Best-first moves: of the neighbours of the best models, fit the one with the best expected criterion.
//!
//! A change is judged by a test at the parent's estimates, and by what the same change did to other models.

use std::collections::HashMap;

use super::Proposal;
use super::archive::Archive;
use crate::search::screen::Verdict;
use crate::search::space::{Space, Specification, key};

/// A parent's distance from the best counts this many times as much as the expected change, which is less certain.
const PARENT_WEIGHT: f64 = 2.0;
/// What each earlier try adds to the expectation of a change that has not paid, so that others get a turn.
const RETRY_PENALTY: f64 = 1.5;
/// A combined move makes at most this many changes, each of which must be expected to gain clearly: this much.
const MOST_COMBINED: usize = 4;
const COMBINED_GAIN: f64 = 4.0;
/// The changes in the criterion that an abandoned fit and a failed one count as.
const ABANDONED_LOSS: f64 = 60.0;
const FAILED_LOSS: f64 = 600.0;
/// A change with neither a test nor a try is expected to lose this share of its cost, less a bonus for exploring.
const UNTRIED_COST: f64 = 0.3;
const EXPLORATION_BONUS: f64 = 3.0;
/// In another model a change may do quite differently, so a loss counts as at most this many times its logarithm.
const DAMPING: f64 = 3.0;
/// One bad try may be due to its model, and only tempers a test. This many overrule it.
const CONVINCING_TRIES: f64 = 2.0;
/// Neighbours are dear to list and large to keep, so this many lists are kept for each current parent, and this many more.
const KEPT_PER_PARENT: usize = 8;
const KEPT_BESIDES: usize = 50;

/// A neighbour of a parent. Changes are in the information criterion, so that lower is better.
#[derive(Debug)]
struct Step {
    to: Specification,
    key: u64,
    change: u64,
    /// What its extra parameters cost.
    cost: f64,
    tested: Option<f64>,
}

/// What a change did when it was last made, and how often it was made.
#[derive(Clone, Copy, Debug, Default)]
struct Effect {
    last: f64,
    tries: f64,
}

/// The experience of a search with each change.
#[derive(Debug)]
pub struct Guide {
    /// What one parameter adds to the criterion.
    penalty: f64,
    effects: HashMap<u64, Effect>,
    /// The neighbours of recent parents.
    steps: HashMap<usize, Vec<Step>>,
}

impl Guide {
    pub fn new(penalty: f64) -> Self {
        Self { penalty, effects: HashMap::new(), steps: HashMap::new() }
    }

    /// Notes what a trial's change did to its parent.
    pub fn learn(&mut self, archive: &Archive, number: usize) {
        let trial = &archive.trials[number];
        let Some((parent, outcome)) = trial.parent.zip(trial.outcome.as_ref()) else { return };
        let (from, to) = (&archive.trials[parent].specification, &trial.specification);
        let effect = archive.criterion(number).zip(archive.criterion(parent)).map(|(new, old)| new - old);
        let mut note = |change: u64, last: f64| {
            let known = self.effects.entry(change).or_default();
            *known = Effect { last, tries: known.tries + 1.0 };
        };
        let loss = if outcome.verdict == Verdict::Abandoned { ABANDONED_LOSS } else { FAILED_LOSS };
        note(key(&from.change_to(to)), effect.unwrap_or(loss));
        if let Some(effect) = effect {
            note(key(&to.change_to(from)), -effect);
        }
    }

    /// The change in the criterion to expect of a step, on the optimistic side.
    fn expect(&self, step: &Step) -> f64 {
        let damped = |change: f64| if change > 0.0 { change.min(DAMPING * change.ln_1p()) } else { change };
        let (expected, tries) = match (step.tested, self.effects.get(&step.change)) {
            (None, None) => return UNTRIED_COST * step.cost - EXPLORATION_BONUS,
            (Some(tested), None) => (tested, 1.0),
            (Some(tested), Some(effect)) if effect.tries < CONVINCING_TRIES => {
                ((tested + effect.last.max(tested)) / 2.0, 1.0)
            }
            (Some(tested), Some(effect)) => (tested.max(effect.last), effect.tries),
            (None, Some(effect)) => (effect.last, effect.tries),
        };
        let tried = if step.tested.is_some_and(|tested| tested > 0.0) { expected } else { damped(expected) };
        tried + if expected > -RETRY_PENALTY { RETRY_PENALTY * (tries - 1.0) } else { 0.0 }
    }

    fn expand(&mut self, space: &Space, archive: &Archive, parents: &[usize]) {
        if self.steps.len() > KEPT_PER_PARENT * parents.len() + KEPT_BESIDES {
            self.steps.retain(|parent, _| parents.contains(parent));
        }
        for &parent in parents {
            let trial = &archive.trials[parent];
            self.steps.entry(parent).or_insert_with(|| {
                let from = &trial.specification;
                let size = space.parameters(from) as f64;
                let step = |(position, to): (usize, Specification)| {
                    let cost = self.penalty * (space.parameters(&to) as f64 - size);
                    let tested = trial.expected_gain(position).map(|gain| cost - 2.0 * gain);
                    Step { key: key(&to), change: key(&from.change_to(&to)), cost, tested, to }
                };
                space.neighbours(from).into_iter().enumerate().map(step).collect()
            });
        }
    }

    /// The new neighbour of any of `parents` with the best expected criterion.
    pub fn step(&mut self, space: &Space, archive: &Archive, parents: &[usize]) -> Option<Proposal> {
        self.expand(space, archive, parents);
        let options = parents.iter().flat_map(|&parent| {
            let (handicap, this) = (PARENT_WEIGHT * archive.criterion(parent).unwrap_or(0.0), &*self);
            let new = this.steps[&parent].iter().filter(|step| archive.is_new(step.key));
            new.map(move |step| (handicap + this.expect(step), parent, step))
        });
        let (_, parent, step) = options.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Proposal { specification: step.to.clone(), parent: Some(parent), is_step: true })
    }

    /// A parent with several good changes at once, each to other candidates.
    pub fn combine(&mut self, space: &Space, archive: &Archive, parent: usize) -> Option<Proposal> {
        self.expand(space, archive, &[parent]);
        let is_known = |step: &&Step| step.tested.is_some() || self.effects.contains_key(&step.change);
        let mut steps: Vec<(f64, &Step)> =
            self.steps[&parent].iter().filter(is_known).map(|step| (self.expect(step), step)).collect();
        steps.retain(|(expected, _)| *expected < -COMBINED_GAIN);
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));

        let from = &archive.trials[parent].specification;
        let (mut to, mut touched, mut count) = (from.clone(), Vec::new(), 0);
        for (_, step) in steps {
            let change = from.change_to(&step.to);
            let candidates: Vec<usize> =
                change.removed.iter().chain(&change.added).map(|term| term.candidate).collect();
            if count < MOST_COMBINED && !candidates.iter().any(|candidate| touched.contains(candidate)) {
                to.terms.retain(|term| !change.removed.contains(&term));
                to.terms.extend(change.added.into_iter().cloned());
                to.rule = change.rules.map_or(to.rule, |[_, new]| new);
                touched.extend(candidates);
                count += 1;
            }
        }
        let specification = space.settle(to).filter(|to| count > 1 && archive.is_new(key(to)))?;
        Some(Proposal { specification, parent: Some(parent), is_step: true })
    }
}
