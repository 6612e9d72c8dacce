//! The state machine of a search: it is asked for jobs and told their outcomes, and fits nothing.
//!
//! Job i is a function of the seed, the earlier jobs and the outcomes of jobs up to i − window. So the order in
//! which outcomes arrive changes nothing, and workers need not wait for each other.

mod archive;
mod guide;
mod harmony;
pub mod pareto;

use std::collections::{BTreeMap, VecDeque};

use electio_numerics::sequence::derive_seed;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub use self::archive::{Archive, Trial};
use self::guide::Guide;
use self::harmony::Harmony;
use super::file::{Method, Transform};
use super::result::Ending;
use super::screen::{Evaluator, Job, Outcome};
use super::space::{Space, Specification, key};
use crate::spec::RuleKind;

/// The share of a run after which local search replaces improvisation.
const CLOSING: f64 = 0.8;
/// A step is given up if it cannot get within this of its parent's criterion.
pub const CEILING_MARGIN: f64 = 100.0;
/// The number of best models whose neighbours compete for the next fit.
const PARENTS: usize = 8;
/// Cumulative percentages of a guided search's moves that keep it varied: harmonies, steps from any member of the
/// memory, and steps from the best under one rule. The rest start from the best of all.
const BY_HARMONY: i32 = 15;
const FROM_MEMORY: i32 = 25;
const WITHIN_RULE: i32 = 50;
/// The share of steps that try several changes at once, which saves fits while many changes pay.
const COMBINED: f64 = 0.3;
/// Beside guided moves a harmony only perturbs, so it draws at random as if there were this many candidates.
const RANDOM_CANDIDATES: f64 = 4.0;
/// A search ends when this many models in a row get no score.
const MOST_UNSCORED: usize = 500;

/// A model to try.
#[derive(Clone)]
pub struct Proposal {
    specification: Specification,
    parent: Option<usize>,
    /// Whether it is of use only if it comes near its parent's criterion.
    is_step: bool,
}

impl Proposal {
    /// One that is no step.
    fn new(specification: Specification, parent: Option<usize>) -> Self {
        Self { specification, parent, is_step: false }
    }
}

/// The answer to [`Search::ask`].
#[derive(Debug)]
pub enum Answer {
    Fit(Box<Job>),
    /// The next job depends on an outcome that has not been told.
    Wait,
    Over(Ending),
}

/// How much of its budget a search has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// The number of models to fit to convergence.
    pub models: Option<usize>,
    /// The share of the time that is gone.
    pub time_gone: Option<f64>,
}

/// A search in progress.
pub struct Search<'a> {
    space: &'a Space,
    pub archive: Archive,
    guide: Guide,
    /// The models that begin the first memory.
    opening: Vec<Specification>,
    /// The trials of an earlier run that are still to be reached.
    replay: BTreeMap<usize, Trial>,
    /// The outcomes to take in before the next proposal.
    needed: usize,
    /// Pruned models that wait for their refit.
    pruned: VecDeque<Proposal>,
    /// Every neighbour of the trials before this has been tried.
    swept: usize,
    unscored: usize,
}

impl<'a> Search<'a> {
    /// `starts` join the first memory, and `replay` has the finished trials of an earlier run, by number.
    pub fn new(evaluator: &'a Evaluator, starts: Vec<Specification>, replay: BTreeMap<usize, Trial>) -> Self {
        let Evaluator { space, settings, split, .. } = evaluator;
        let customary = if settings.method == Method::Guided { customary(space) } else { Vec::new() };
        Self {
            space,
            archive: Archive::new(settings.clone(), split.training.weight_unit()),
            guide: Guide::new(evaluator.penalty()),
            opening: starts.into_iter().chain(customary).collect(),
            replay,
            needed: 0,
            pruned: VecDeque::new(),
            swept: 0,
            unscored: 0,
        }
    }

    /// The number of trials that make the first memory.
    pub fn first_memory(&self) -> usize {
        self.archive.settings.memory.max(self.opening.len())
    }

    /// The next job, if there is one yet.
    pub fn ask(&mut self, budget: Budget) -> Answer {
        loop {
            let number = self.archive.trials.len();
            if let Some(trial) = self.replay.remove(&number) {
                self.needed = self.needed.max(trial.seen);
                self.archive.push(trial);
                continue;
            }
            self.needed = self.needed.max((number + 1).saturating_sub(self.archive.settings.window));
            while self.archive.seen < self.needed {
                if self.archive.trials[self.archive.seen].outcome.is_none() {
                    return Answer::Wait;
                }
                self.advance();
            }
            match self.propose(budget) {
                Ok(proposal) => return Answer::Fit(Box::new(self.issue(proposal))),
                Err(ending) if self.archive.seen == number => return Answer::Over(ending),
                // A model in flight may yet give a reason to go on.
                Err(_) => self.needed = self.archive.seen + 1,
            }
        }
    }

    /// Records an outcome, and returns its trial.
    pub fn tell(&mut self, outcome: Outcome) -> &Trial {
        let trial = &mut self.archive.trials[outcome.number];
        trial.outcome = Some(outcome);
        trial
    }

    /// Takes in every outcome that has arrived, whatever is still missing. No more jobs may be asked for.
    pub fn close(&mut self) {
        for (number, trial) in std::mem::take(&mut self.replay) {
            while self.archive.trials.len() < number {
                self.archive.trials.push(Trial { outcome: None, ..trial.clone() });
            }
            self.archive.push(trial);
        }
        while self.archive.seen < self.archive.trials.len() {
            self.archive.advance();
        }
    }

    fn advance(&mut self) {
        let number = self.archive.seen;
        self.archive.advance();
        self.guide.learn(&self.archive, number);
        let (trial, criterion) = (&self.archive.trials[number], self.archive.criterion(number));
        self.unscored = if criterion.is_some() { 0 } else { self.unscored + 1 };
        let is_worthwhile = match self.archive.settings.method {
            Method::Harmony => true,
            Method::Random => false,
            Method::Guided => {
                criterion.is_none() || self.archive.memory.iter().any(|member| member.id == number)
            }
        };
        let pruned = trial.outcome.as_ref().and_then(|outcome| outcome.pruned.clone());
        let parent = if criterion.is_some() { Some(number) } else { trial.parent };
        self.pruned.extend(pruned.filter(|_| is_worthwhile).map(|pruned| Proposal::new(pruned, parent)));
    }

    fn issue(&mut self, Proposal { specification, parent, is_step }: Proposal) -> Job {
        let archive = &self.archive;
        let start = parent.and_then(|parent| archive.trials[parent].start_for(self.space, &specification));
        let own_rival = parent.filter(|_| is_step).and_then(|parent| archive.criterion(parent));
        // With a second objective, any model may reach the front.
        let is_by_criterion = archive.settings.objectives == [archive.settings.criterion()];
        let last_in_memory =
            archive.memory.last().filter(|_| is_by_criterion && archive.settings.method == Method::Guided);
        let to_reach = own_rival.or(last_in_memory.map(|last| last.losses[0]));
        let ceiling = to_reach.map(|criterion| criterion + CEILING_MARGIN);
        let rival = own_rival.or_else(|| archive.best()?.criterion(&archive.settings));
        let (number, seen) = (archive.trials.len(), archive.seen);
        self.archive.push(Trial { specification: specification.clone(), parent, seen, outcome: None });
        Job { number, specification, start, ceiling, rival }
    }

    /// How far the search has come, from 0 to 1, or why it is over.
    fn progress(&self, budget: Budget) -> Result<f64, Ending> {
        let archive = &self.archive;
        let expected = archive.ranking.len() + archive.trials.len() - archive.seen;
        let stall = (archive.seen - archive.improved) as f64 / archive.settings.patience as f64;
        match (budget.models, budget.time_gone) {
            _ if self.unscored >= MOST_UNSCORED => Err(Ending::Settled),
            (Some(models), _) if expected >= models => Err(Ending::Models),
            // The clock stays out of it, so that the same models are fitted for as long as the time lasts.
            (Some(models), _) => Ok(expected as f64 / models as f64),
            (None, Some(gone)) => Ok(gone.min(1.0)),
            (None, None) if stall >= 1.0 => Err(Ending::Settled),
            (None, None) => {
                Ok(stall.max((archive.seen as f64 / archive.settings.patience as f64).min(CLOSING)))
            }
        }
    }

    fn propose(&mut self, budget: Budget) -> Result<Proposal, Ending> {
        let progress = self.progress(budget)?;
        let number = self.archive.trials.len();
        let mut random = ChaCha8Rng::seed_from_u64(derive_seed(self.archive.settings.seed, number as u64));
        if let Some(opening) = self.opening.iter().find(|one| self.archive.is_new(key(one))) {
            return Ok(Proposal::new(opening.clone(), None));
        }
        let mut proposal = None;
        if number >= self.first_memory() && self.archive.settings.method != Method::Random {
            proposal = (self.next_pruned())
                .or_else(|| self.guided(&mut random))
                .or_else(|| self.harmonic(progress, &mut random));
        }
        let mut harmony = Harmony::new(self.space, &self.archive, &mut random);
        proposal.or_else(|| harmony.fresh()).or_else(|| self.sweep()).ok_or(Ending::Exhausted)
    }

    fn next_pruned(&mut self) -> Option<Proposal> {
        while self.pruned.front().is_some_and(|next| !self.archive.is_new(key(&next.specification))) {
            self.pruned.pop_front();
        }
        self.pruned.front().cloned()
    }

    fn guided(&mut self, random: &mut ChaCha8Rng) -> Option<Proposal> {
        let archive = &self.archive;
        if archive.settings.method != Method::Guided {
            return None;
        }
        let ranked = archive.ranking.iter().copied();
        let parents: Vec<usize> = match random.random_range(0..100) {
            ..BY_HARMONY => return None,
            BY_HARMONY..FROM_MEMORY => vec![archive.memory.choose(random)?.id],
            // Each rule gets to build on its own best, which other decisions may suit.
            FROM_MEMORY..WITHIN_RULE if self.space.rules.len() > 1 => {
                let rule = *self.space.rules.choose(random)?;
                let has_rule = |&trial: &usize| archive.trials[trial].specification.rule == rule;
                ranked.filter(has_rule).take(PARENTS / 2).collect()
            }
            _ => ranked.take(PARENTS).collect(),
        };
        let leader = *parents.first()?;
        let combined = random.random_bool(COMBINED).then(|| self.guide.combine(self.space, archive, leader));
        combined.flatten().or_else(|| self.guide.step(self.space, archive, &parents))
    }

    fn harmonic(&self, progress: f64, random: &mut ChaCha8Rng) -> Option<Proposal> {
        let settings = &self.archive.settings;
        let [mut hmcr, par] = [settings.hmcr, settings.par]
            .map(|[first, last]| (first + (last - first) * progress).clamp(0.0, 1.0));
        if settings.method == Method::Guided {
            hmcr = 1.0 - (1.0 - hmcr) * (RANDOM_CANDIDATES / self.space.candidates.len() as f64).min(1.0);
        }
        let mut harmony = Harmony::new(self.space, &self.archive, random);
        let local = (progress > CLOSING).then(|| harmony.perturb());
        local.flatten().or_else(|| harmony.improvise(hmcr, par)).or_else(|| harmony.perturb())
    }

    /// Any model that is next to a trial. When there is none, the whole space has been tried.
    fn sweep(&mut self) -> Option<Proposal> {
        let mut options: Vec<Specification> = self.space.simplest().into_iter().collect();
        loop {
            let trial = self.archive.trials.get(self.swept);
            options.extend(trial.iter().flat_map(|trial| self.space.neighbours(&trial.specification)));
            if let Some(specification) = options.drain(..).find(|one| self.archive.is_new(key(one))) {
                return Some(Proposal::new(specification, None));
            }
            trial?;
            self.swept += 1;
        }
    }
}

/// The models that an analyst would try first: under each rule the plain and the least one, and the plain one
/// with normal coefficients or, where a sign is declared, lognormal ones.
fn customary(space: &Space) -> Vec<Specification> {
    let mixed = |plain: &Specification, prefers_lognormal: bool| {
        space.settle(plain.edited(|_, term| {
            let options = &space.candidates[term.candidate].distributions;
            let mut random =
                options.iter().flatten().copied().filter(|_| term.transform != Transform::Dummies);
            let lognormal = random.clone().find(|kind| prefers_lognormal && kind.is_lognormal());
            Some(term.distributed(lognormal.or_else(|| random.next())))
        }))
    };
    let of_rule = |&rule: &RuleKind| {
        let plain = space.plain(rule, true);
        let [normal, lognormal] =
            [false, true].map(|prefers| plain.as_ref().and_then(|plain| mixed(plain, prefers)));
        [plain, normal, lognormal, space.plain(rule, false)]
    };
    space.rules.iter().flat_map(of_rule).flatten().collect()
}
