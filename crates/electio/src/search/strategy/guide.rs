//! Best-first moves: of the neighbours of some models, fit the one with the best expected criterion.
//!
//! A change is judged by a test at the parent's estimates, and by what the same change did to other models.

use foldhash::HashMap;

use super::archive::Archive;
use super::proposal::Proposal;
use crate::search::screen::{Evaluator, Prospect, Verdict, Wanted};
use crate::search::space::{Change, Specification, Tier, key};

/// A parent's distance from the best counts this many times as much as the expected change, which is less certain.
const PARENT_WEIGHT: f64 = 2.0;
/// What each earlier try adds to the expectation of a change that has not paid, so that others get a turn.
const RETRY_PENALTY: f64 = 1.5;
/// Each change of a combined move must be expected to gain this much.
pub const COMBINED_GAIN: f64 = 2.0;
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
/// Steps are dear to list and large to keep, so the lists of this many parents are kept.
const MOST_KEPT: usize = 200;

/// A neighbour of a parent. Changes are in the information criterion, so that lower is better.
#[derive(Debug)]
struct Step {
    change: Change,
    /// The keys of that, and of the neighbour.
    change_key: u64,
    key: u64,
    /// The dearer of the parent's tier and the neighbour's, and the neighbour's own.
    tier: Tier,
    own_tier: Tier,
    work: f64,
    /// What its extra parameters cost, and what all its picks among many count as.
    cost: f64,
    selection_cost: f64,
    tested: Option<f64>,
}

/// What a change did when it was last made, and how often it was made.
#[derive(Clone, Copy, Debug, Default)]
struct Effect {
    last: f64,
    tries: f64,
}

/// The best next step from some models.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    parent: usize,
    list: List,
    position: usize,
    /// The [merit](Archive::merit) to expect, and whether a test or a try speaks for that.
    pub expected: f64,
    pub is_founded: bool,
    pub work: f64,
}

/// A parent's steps are listed in two parts, since a plain logit mostly needs only the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum List {
    Terms,
    Structure,
}

/// The experience of a search with each change.
pub struct Guide<'a> {
    evaluator: &'a Evaluator,
    effects: HashMap<u64, Effect>,
    /// The steps from recent parents, and the job for which each list was last read.
    steps: HashMap<(usize, List), (Vec<Step>, usize)>,
}

fn lists(tier: Tier) -> &'static [List] {
    if tier == Tier::Plain { &[List::Terms] } else { &[List::Terms, List::Structure] }
}

impl<'a> Guide<'a> {
    pub fn new(evaluator: &'a Evaluator) -> Self {
        Self { evaluator, effects: HashMap::default(), steps: HashMap::default() }
    }

    /// Notes what a trial's change did to its parent. Between plain logits the tests miss nothing but failures.
    pub fn learn(&mut self, archive: &Archive, number: usize) {
        let trial = &archive.trials[number];
        let Some((parent, outcome)) = trial.parent.zip(trial.outcome.as_ref()) else { return };
        let (from, to) = (&archive.trials[parent].specification, &trial.specification);
        let effect = archive.criterion(number).zip(archive.criterion(parent)).map(|(new, old)| new - old);
        let tier = from.tier().max(to.tier());
        if tier == Tier::Plain && effect.is_some() {
            return;
        }
        let mut note = |change: Change, last: f64| {
            let known = self.effects.entry(key(&(change, tier))).or_default();
            *known = Effect { last, tries: known.tries + 1.0 };
        };
        let loss = if outcome.verdict == Verdict::Abandoned { ABANDONED_LOSS } else { FAILED_LOSS };
        note(from.change_to(to), effect.unwrap_or(loss));
        if let Some(effect) = effect {
            note(to.change_to(from), -effect);
        }
    }

    /// The change in the criterion to expect of a step, on the optimistic side.
    fn expect(&self, step: &Step) -> f64 {
        let damped = |change: f64| if change > 0.0 { change.min(DAMPING * change.ln_1p()) } else { change };
        let (expected, tries) = match (step.tested, self.effects.get(&step.change_key)) {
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

    fn is_founded(&self, step: &Step) -> bool {
        step.tested.is_some() || self.effects.contains_key(&step.change_key)
    }

    fn list(&self, archive: &Archive, parent: usize, list: List) -> Vec<Step> {
        let (evaluator, trial) = (self.evaluator, &archive.trials[parent]);
        let (space, from, Some(score)) = (&evaluator.space, &trial.specification, trial.score()) else {
            return Vec::new();
        };
        let (size, rule) = (space.parameters(from) as f64, archive.track(from).rule);
        let step = |(change, gain): Prospect| {
            // A model under another rule is that rule's work, unless it is only a class.
            let to = space.apply(from, &change).filter(|to| {
                archive.track(to).rule == rule || !to.other_classes.is_empty() || change.rules.is_none()
            })?;
            let (cost, tier) =
                (evaluator.penalty() * (space.parameters(&to) as f64 - size), from.tier().max(to.tier()));
            let change = from.change_to(&to);
            Some(Step {
                change_key: key(&(&change, tier)),
                key: key(&to),
                work: space.work(&to),
                selection_cost: evaluator.selection_cost(&to),
                tested: gain.map(|gain| cost - 2.0 * gain),
                own_tier: to.tier(),
                change,
                tier,
                cost,
            })
        };
        let prospects = match list {
            List::Terms => evaluator.term_prospects(from, score, Wanted::All),
            List::Structure => evaluator.structural_prospects(from, score),
        };
        prospects.into_iter().filter_map(step).collect()
    }

    fn expand(&mut self, archive: &Archive, parents: &[usize], tier: Tier) {
        let now = archive.trials.len();
        if self.steps.len() > MOST_KEPT {
            self.steps.retain(|_, (_, read)| *read + 1 >= now);
        }
        for key in parents.iter().flat_map(|&parent| lists(tier).iter().map(move |&list| (parent, list))) {
            let steps =
                self.steps.remove(&key).map_or_else(|| self.list(archive, key.0, key.1), |(known, _)| known);
            self.steps.insert(key, (steps, now));
        }
    }

    /// The steps within a tier from a parent, each with the merit to expect. A step that makes more picks among many
    /// than `best` has must be expected to pay for them, or the search would try noise until some of it fits.
    fn options(
        &self,
        archive: &'a Archive,
        parent: usize,
        tier: Tier,
        best: usize,
    ) -> impl Iterator<Item = (Pick, &Step)> {
        let (own, to_beat) = (archive.criterion(parent).unwrap_or(f64::INFINITY), archive.merit(best));
        let allowed = archive.selection_costs[best];
        let all = lists(tier).iter().flat_map(move |&list| {
            self.steps[&(parent, list)].0.iter().enumerate().map(move |(at, step)| (list, at, step))
        });
        let open = all.filter(move |(.., step)| step.tier == tier && archive.may_try(tier, step.own_tier));
        open.filter_map(move |(list, position, step)| {
            let (expected, is_founded) =
                (own + self.expect(step) + step.selection_cost, self.is_founded(step));
            let is_paid = step.selection_cost <= allowed || (is_founded && expected < to_beat);
            is_paid.then_some((Pick { parent, list, position, expected, is_founded, work: step.work }, step))
        })
    }

    /// The new neighbour of any of `parents`, within a tier, with the best expected criterion.
    pub fn pick(&mut self, archive: &Archive, parents: &[usize], tier: Tier) -> Option<Pick> {
        self.expand(archive, parents, tier);
        let best = parents.iter().copied().min_by(|&a, &b| archive.merit(a).total_cmp(&archive.merit(b)))?;
        let new = parents
            .iter()
            .flat_map(|&parent| self.options(archive, parent, tier, best))
            .filter(|(_, step)| archive.is_new(step.key));
        let rank = |pick: &Pick| pick.expected + (PARENT_WEIGHT - 1.0) * archive.merit(pick.parent);
        new.map(|(pick, _)| (rank(&pick), pick)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pick)| pick)
    }

    /// The model of a pick. With `count` above 1 it is its parent with up to so many good changes at once, if that is new.
    pub fn propose(&mut self, archive: &Archive, pick: Pick, tier: Tier, count: usize) -> Option<Proposal> {
        self.expand(archive, &[pick.parent], tier);
        let (from, step) = (
            &archive.trials[pick.parent].specification,
            &self.steps[&(pick.parent, pick.list)].0[pick.position],
        );
        let combined = (count > 1).then(|| self.combine(archive, pick.parent, tier, count)).flatten();
        Some(Proposal::step(
            combined.or_else(|| self.evaluator.space.apply(from, &step.change))?,
            pick.parent,
        ))
    }

    fn combine(&self, archive: &Archive, parent: usize, tier: Tier, most: usize) -> Option<Specification> {
        let (space, to_beat) = (&self.evaluator.space, archive.merit(parent) - COMBINED_GAIN);
        let mut good: Vec<_> = self
            .options(archive, parent, tier, parent)
            .filter(|(pick, _)| pick.is_founded && pick.expected < to_beat)
            .collect();
        good.sort_by(|a, b| a.0.expected.total_cmp(&b.0.expected));
        let (mut to, mut made) = (archive.trials[parent].specification.clone(), Vec::<&Change>::new());
        for change in good.into_iter().map(|(_, step)| &step.change) {
            if made.len() < most && made.iter().all(|other| are_apart(change, other)) {
                let Some(next) = space.apply(&to, change) else { continue };
                to = next;
                made.push(change);
            }
        }
        (made.len() > 1 && archive.may_try(tier, to.tier()) && archive.is_new(key(&to))).then_some(to)
    }
}

/// Whether the gains of two changes may add up. Changes to one candidate mostly find the same thing, unless each has
/// alternatives of its own.
fn are_apart(first: &Change, second: &Change) -> bool {
    let is_structural = |change: &Change| change.terms().next().is_none();
    let are_near = first
        .terms()
        .any(|one| second.terms().any(|other| one.candidate == other.candidate && one.meets(other)));
    !(are_near || (is_structural(first) && is_structural(second)))
}
