//! What a search has learnt from the outcomes that it has taken in.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::backlog::Backlog;
use super::pareto::{self, Point};
use crate::search::file::{Method, Objective, Settings};
use crate::search::result::Figures;
use crate::search::screen::{Outcome, Score, Verdict};
use crate::search::space::{Estimates, Specification, Tier, key};
use crate::spec::RuleKind;

/// One model that was proposed. With its outcome it is a line of the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub specification: Specification,
    /// The trial that it was derived from.
    pub parent: Option<usize>,
    /// The outcomes of all trials before this one had been taken in when it was proposed.
    pub seen: usize,
    /// Whether it leaves its parent behind, to begin a descent of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_restart: bool,
    pub outcome: Option<Outcome>,
}

impl Trial {
    pub fn score(&self) -> Option<&Score> {
        match &self.outcome.as_ref()?.verdict {
            Verdict::Scored(score) => Some(score),
            _ => None,
        }
    }

    /// Its information criterion, if it has a score.
    pub fn criterion(&self, settings: &Settings) -> Option<f64> {
        Some(self.score()?.figures.loss(settings.criterion()))
    }

    /// What a job needs to start from its estimates.
    pub fn as_parent(&self) -> Option<(Specification, Estimates)> {
        Some((self.specification.clone(), self.score()?.estimates.clone()))
    }
}

/// The models of one rule and one tier, which are searched and paid for together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Track {
    pub rule: RuleKind,
    pub tier: Tier,
}

/// The number of a track's best models whose neighbours compete for the next fit.
const PARENTS: usize = 6;

/// The best of the models up to a tier, in all objectives.
#[derive(Debug, Default)]
pub struct Pool {
    pub front: Vec<Point>,
    /// The harmony memory, the best first.
    pub memory: Vec<Point>,
}

/// All trials, and the best of those that have been taken in.
#[derive(Debug, Default)]
pub struct Archive {
    pub settings: Settings,
    pub trials: Vec<Trial>,
    /// The [`key`] of each.
    pub keys: Vec<u64>,
    /// What the picks among many of each count as.
    pub selection_costs: Vec<f64>,
    tried: HashSet<u64>,
    /// The work that has been asked of each track.
    pub spent: BTreeMap<Track, f64>,
    /// For each trial, the restart that it descends from, or else 0.
    origins: Vec<usize>,
    /// For each descent, by its track and its origin, the best so far.
    descents: BTreeMap<(Track, usize), usize>,
    /// The best few of each track, the best first.
    leaders: BTreeMap<Track, Vec<usize>>,
    /// The number of trials in each tier.
    counts: [usize; 3],
    /// The trials that have not been taken in, and the number of the others.
    pub backlog: Backlog,
    pub seen: usize,
    /// Those with a score, the best information criterion first.
    pub ranking: Vec<usize>,
    pools: [Pool; 3],
    /// The value of `seen` when the front last improved by more than noise.
    pub improved: usize,
    scored: HashSet<u64>,
    /// The weight that stands for one person.
    weight_unit: f64,
}

impl Archive {
    pub fn new(settings: Settings, weight_unit: f64) -> Self {
        Self { settings, weight_unit, ..Self::default() }
    }

    /// A gain in an objective that is too small to keep a search going.
    pub fn negligible(&self, objective: Objective) -> f64 {
        match objective {
            Objective::Bic | Objective::Aic => 1.0,
            Objective::ValidationLl => self.weight_unit,
            Objective::Parameters => 0.0,
            Objective::Mae => 0.1,
        }
    }

    pub fn push(&mut self, trial: Trial, work: f64, selection_cost: f64) {
        self.selection_costs.push(selection_cost);
        let (number, own) = (self.trials.len(), key(&trial.specification));
        self.tried.insert(own);
        self.keys.push(own);
        self.origins.push(if trial.is_restart {
            number
        } else {
            trial.parent.map_or(0, |parent| self.origins[parent])
        });
        *self.spent.entry(self.track(&trial.specification)).or_default() += work;
        let tier = trial.specification.tier();
        self.counts[tier as usize] += 1;
        // The other methods know no tiers.
        let queue = if self.settings.method == Method::Guided { tier } else { Tier::Mixed };
        self.backlog.push(number, queue, work, self.settings.window);
        self.trials.push(trial);
    }

    /// The number of trials up to a tier.
    pub fn count(&self, ceiling: Tier) -> usize {
        self.counts[..=ceiling as usize].iter().sum()
    }

    pub fn pool(&self, ceiling: Tier) -> &Pool {
        &self.pools[ceiling as usize]
    }

    /// Whether the search of a tier may try a model of another. It leaves a cheaper tier to its own search, once that
    /// has a model to start from, since anything handed down would change that search's path.
    pub fn may_try(&self, tier: Tier, model: Tier) -> bool {
        model == tier || (model < tier && self.leaders.keys().all(|track| track.tier != model))
    }

    /// A regret model with nothing to compare is a logit, also in a search without that rule.
    pub fn track(&self, specification: &Specification) -> Track {
        let (rule, rules) = (specification.rule, &self.settings.rules);
        Track { rule: if rules.contains(&rule) { rule } else { rules[0] }, tier: specification.tier() }
    }

    /// The best few of a track, the best first.
    pub fn leaders(&self, track: Track) -> &[usize] {
        self.leaders.get(&track).map_or(&[], Vec::as_slice)
    }

    /// The best of each of a track's descents, the latest first.
    pub fn descents(&self, track: Track) -> impl Iterator<Item = usize> {
        self.descents.range((track, 0)..=(track, usize::MAX)).rev().map(|(_, &best)| best)
    }

    /// The best of a track and of the cheaper ones under its rule, and its merit.
    pub fn champion(&self, track: Track) -> Option<(usize, f64)> {
        let tiers = Tier::ALL.into_iter().filter(|&tier| tier <= track.tier);
        let firsts = tiers.filter_map(|tier| self.leaders(Track { tier, ..track }).first().copied());
        firsts.map(|trial| (trial, self.merit(trial))).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub fn is_new(&self, key: u64) -> bool {
        !self.tried.contains(&key)
    }

    pub fn point(&self, id: usize, figures: &Figures) -> Point {
        Point {
            id,
            losses: self.settings.objectives.iter().map(|&objective| figures.loss(objective)).collect(),
        }
    }

    /// The information criterion of a trial that has a score.
    pub fn criterion(&self, trial: usize) -> Option<f64> {
        self.trials[trial].criterion(&self.settings)
    }

    /// That with the cost of its picks among many, by which a guided search steers. It is infinite without a score.
    pub fn merit(&self, trial: usize) -> f64 {
        self.criterion(trial).map_or(f64::INFINITY, |criterion| criterion + self.selection_costs[trial])
    }

    pub fn best(&self) -> Option<&Trial> {
        self.ranking.first().map(|&best| &self.trials[best])
    }

    /// Takes in a trial of the backlog.
    pub fn advance(&mut self, number: usize) {
        self.backlog.remove(number);
        self.seen += 1;
        let (trial, criterion) = (&self.trials[number], self.criterion(number));
        let Some(score) = trial.score() else { return };
        // A search by the clock may propose a model again while it fills the gaps of a journal.
        if !self.scored.insert(self.keys[number]) {
            return;
        }
        let point = self.point(number, &score.figures);
        let is_as_good = |member: &Point| {
            let mut losses = member.losses.iter().zip(&point.losses).zip(&self.settings.objectives);
            losses.all(|((own, new), &objective)| *own <= new + self.negligible(objective))
        };
        if !self.pool(Tier::Mixed).front.iter().any(is_as_good) {
            self.improved = self.seen;
        }
        let rank = self.ranking.partition_point(|&other| self.criterion(other) <= criterion);
        self.ranking.insert(rank, number);
        let track = self.track(&trial.specification);
        let rank = self.leaders(track).partition_point(|&other| self.merit(other) <= self.merit(number));
        let leaders = self.leaders.entry(track).or_default();
        leaders.insert(rank, number);
        leaders.truncate(PARENTS);
        let descent = (track, self.origins[number]);
        if self.descents.get(&descent).is_none_or(|&best| self.merit(number) < self.merit(best)) {
            self.descents.insert(descent, number);
        }
        for Pool { front, memory } in &mut self.pools[track.tier as usize..] {
            memory.push(point.clone());
            *memory = pareto::select(std::mem::take(memory), self.settings.memory);
            pareto::admit(front, point.clone());
        }
    }
}
