//! The state machine of a search: it is asked for jobs and told their outcomes, and fits nothing.
//!
//! Job i is a function of the seed, the earlier jobs and the outcomes that have left the backlog. So the order in
//! which outcomes arrive changes nothing, and workers need not wait for each other.

mod archive;
mod backlog;
mod grafts;
mod guide;
mod harmony;
pub mod pareto;
mod proposal;
mod schedule;

use std::collections::{BTreeMap, VecDeque};

use rand_chacha::ChaCha8Rng;

pub use self::archive::{Archive, Trial};
pub use self::grafts::OUT_OF_REACH;
use self::guide::Guide;
use self::harmony::{Harmony, stream};
use self::proposal::Proposal;
use self::schedule::Schedule;
use super::file::Method;
use super::result::Ending;
use super::screen::{Evaluator, Job, Outcome};
use super::space::{Space, Specification, Tier, key};

/// The share of a run after which local search replaces improvisation.
const CLOSING: f64 = 0.8;
/// A step is given up if it cannot get within this of its parent's criterion.
pub const CEILING_MARGIN: f64 = 100.0;
/// A search ends when this many models in a row get no score.
const MOST_UNSCORED: usize = 500;
/// Even with time left, it ends when this many have not improved the front. More would only fill the memory and the disk.
const MOST_IDLE: usize = 100_000;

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
    evaluator: &'a Evaluator,
    space: &'a Space,
    pub archive: Archive,
    guide: Guide<'a>,
    /// The models that begin the first memory.
    opening: Vec<Specification>,
    /// The trials of an earlier run that are still to be reached.
    replay: BTreeMap<usize, Trial>,
    /// The outcomes of all jobs before this one are taken in before the next proposal.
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
        // The models that an analyst would try first: under each rule the plain one, and the least.
        let rules = space.rules.iter().filter(|_| settings.method == Method::Guided);
        let customary = rules.flat_map(|&rule| [space.plain(rule, true), space.plain(rule, false)]).flatten();
        Self {
            evaluator,
            space,
            archive: Archive::new(settings.clone(), split.training.weight_unit()),
            guide: Guide::new(evaluator),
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
            self.needed = self.needed.max(self.replay.get(&number).map_or(0, |trial| trial.seen));
            let is_in_flight = |archive: &Archive, job: usize| archive.trials[job].outcome.is_none();
            while let Some(due) = self.archive.backlog.due(self.needed) {
                if is_in_flight(&self.archive, due) {
                    return Answer::Wait;
                }
                self.advance(due);
            }
            if let Some(trial) = self.replay.remove(&number) {
                self.push(trial);
                continue;
            }
            let archive = &self.archive;
            if archive.backlog.numbers().filter(|&job| is_in_flight(archive, job)).count()
                >= archive.settings.window
            {
                return Answer::Wait;
            }
            match self.propose(budget) {
                Ok(proposal) => return Answer::Fit(Box::new(self.issue(proposal))),
                Err(ending) if self.first_unseen() == number => return Answer::Over(ending),
                // A model in flight may yet give a reason to go on.
                Err(_) => self.needed = self.first_unseen() + 1,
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
                self.push(Trial { outcome: None, parent: None, ..trial.clone() });
            }
            self.push(trial);
        }
        for number in Vec::from_iter(self.archive.backlog.numbers()) {
            self.archive.advance(number);
        }
    }

    fn push(&mut self, trial: Trial) {
        let selection_cost = self.evaluator.selection_cost(&trial.specification);
        let work = self.space.work(&trial.specification);
        self.archive.push(trial, work, selection_cost);
    }

    /// The first job whose outcome has not been taken in, which may be the next.
    fn first_unseen(&self) -> usize {
        self.archive.backlog.numbers().next().unwrap_or(self.archive.trials.len())
    }

    fn advance(&mut self, number: usize) {
        self.archive.advance(number);
        self.guide.learn(&self.archive, number);
        let (trial, criterion) = (&self.archive.trials[number], self.archive.criterion(number));
        self.unscored = if criterion.is_some() { 0 } else { self.unscored + 1 };
        let is_worthwhile = |pruned: &Specification| match self.archive.settings.method {
            Method::Harmony => true,
            Method::Random => false,
            Method::Guided => {
                let track = self.archive.track(&trial.specification);
                self.archive.may_try(track.tier, pruned.tier())
                    && (criterion.is_none() || self.archive.leaders(track).first() == Some(&number))
            }
        };
        let pruned = trial.outcome.as_ref().and_then(|outcome| outcome.pruned.clone());
        let parent = if criterion.is_some() { Some(number) } else { trial.parent };
        self.pruned.extend(pruned.filter(is_worthwhile).map(|pruned| Proposal::new(pruned, parent)));
    }

    fn issue(&mut self, Proposal { specification, parent, is_step, is_restart }: Proposal) -> Job {
        let (archive, settings) = (&self.archive, &self.archive.settings);
        let to_reach = parent.filter(|_| is_step).and_then(|parent| archive.criterion(parent));
        let ceiling = to_reach
            .or(parent.filter(|_| is_restart).and_then(|parent| archive.criterion(parent)))
            .map(|criterion| criterion + CEILING_MARGIN);
        // Each track builds on its own best, however far behind that is.
        let to_beat = if settings.method == Method::Guided {
            archive.leaders(archive.track(&specification))
        } else {
            &archive.ranking
        };
        let best = to_beat.first().and_then(|&best| archive.criterion(best)).filter(|_| !is_restart);
        // A step counts if it beats its parent, unless that is of a cheaper tier.
        let is_peer =
            parent.is_some_and(|parent| archive.trials[parent].specification.tier() == specification.tier());
        let rival = to_reach.filter(|_| is_peer).or(best);
        let (number, seen, start) = (
            archive.trials.len(),
            self.first_unseen(),
            parent.and_then(|parent| archive.trials[parent].as_parent()),
        );
        self.push(Trial { specification: specification.clone(), parent, seen, is_restart, outcome: None });
        Job { number, specification, parent: start, ceiling, rival }
    }

    /// How far the search has come, from 0 to 1, or why it is over.
    fn progress(&self, budget: Budget) -> Result<f64, Ending> {
        let archive = &self.archive;
        let expected = archive.ranking.len() + archive.backlog.numbers().len();
        let stall = (archive.seen - archive.improved) as f64 / archive.settings.patience as f64;
        match (budget.models, budget.time_gone) {
            (None, _) if archive.seen - archive.improved >= MOST_IDLE.max(archive.settings.patience) => {
                Err(Ending::Settled)
            }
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
        let mut random = stream(&self.archive, Tier::Mixed);
        if let Some(opening) = self.opening.iter().find(|one| self.archive.is_new(key(one))) {
            return Ok(Proposal::new(opening.clone(), None));
        }
        let proposal = match self.archive.settings.method {
            Method::Guided => self.next_pruned().or_else(|| {
                Schedule { space: self.space, archive: &self.archive, guide: &mut self.guide }.next()
            }),
            Method::Harmony if number >= self.first_memory() => {
                self.next_pruned().or_else(|| self.harmonic(progress, &mut random))
            }
            _ => None,
        };
        // Blind models are dear, and an outcome in flight may give a guided search something better to do.
        if proposal.is_none()
            && self.archive.settings.method == Method::Guided
            && self.first_unseen() < number
        {
            return Err(Ending::Exhausted);
        }
        let mut harmony = Harmony::new(self.space, &self.archive, Tier::Mixed, &mut random);
        proposal.or_else(|| harmony.fresh()).or_else(|| self.sweep()).ok_or(Ending::Exhausted)
    }

    fn next_pruned(&mut self) -> Option<Proposal> {
        while self.pruned.front().is_some_and(|next| !self.archive.is_new(key(&next.specification))) {
            self.pruned.pop_front();
        }
        self.pruned.front().cloned()
    }

    fn harmonic(&self, progress: f64, random: &mut ChaCha8Rng) -> Option<Proposal> {
        let settings = &self.archive.settings;
        let [hmcr, par] = [settings.hmcr, settings.par]
            .map(|[first, last]| (first + (last - first) * progress).clamp(0.0, 1.0));
        let mut harmony = Harmony::new(self.space, &self.archive, Tier::Mixed, random);
        let local = (progress > CLOSING).then(|| harmony.perturb());
        local.flatten().or_else(|| harmony.improvise(hmcr, par)).or_else(|| harmony.perturb())
    }

    /// Any model that is next to a trial. When there is none, the whole space has been tried.
    fn sweep(&mut self) -> Option<Proposal> {
        let is_new = |one: &Specification| self.archive.is_new(key(one));
        let mut found = self.space.simplest().filter(is_new);
        while found.is_none() {
            let from = &self.archive.trials.get(self.swept)?.specification;
            found = self
                .space
                .changes(from)
                .iter()
                .filter_map(|change| self.space.apply(from, change))
                .find(is_new);
            self.swept += usize::from(found.is_none());
        }
        found.map(|specification| Proposal::new(specification, None))
    }
}
