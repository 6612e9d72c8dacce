//! What a search has learnt from the outcomes that it has taken in.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::pareto::{self, Point};
use crate::search::file::{Objective, Settings};
use crate::search::result::Figures;
use crate::search::screen::{Outcome, Score, Verdict};
use crate::search::space::{Specification, key};

/// One model that was proposed. With its outcome it is a line of the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub specification: Specification,
    /// The trial that it was derived from.
    pub parent: Option<usize>,
    /// The number of outcomes that had been taken in when it was proposed.
    pub seen: usize,
    pub outcome: Option<Outcome>,
}

impl Trial {
    pub fn score(&self) -> Option<&Score> {
        match &self.outcome.as_ref()?.verdict {
            Verdict::Scored(score) => Some(score),
            _ => None,
        }
    }
}

/// All trials, and the best of those that have been taken in.
#[derive(Debug)]
pub struct Archive {
    pub settings: Settings,
    pub trials: Vec<Trial>,
    tried: HashSet<u64>,
    /// The number of trials, from the first, that what follows reflects.
    pub seen: usize,
    /// Those with a score and their information criterion, the best first.
    pub ranking: Vec<(usize, f64)>,
    pub front: Vec<Point>,
    /// The harmony memory, the best first.
    pub memory: Vec<Point>,
    /// The value of `seen` when the front last improved by more than noise.
    pub improved: usize,
    scored: HashSet<u64>,
    /// The weight that stands for one person.
    weight_unit: f64,
}

impl Archive {
    pub fn new(settings: Settings, weight_unit: f64) -> Self {
        let (trials, ranking, front, memory) = Default::default();
        Self {
            settings,
            trials,
            tried: HashSet::new(),
            seen: 0,
            ranking,
            front,
            memory,
            improved: 0,
            scored: HashSet::new(),
            weight_unit,
        }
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

    pub fn push(&mut self, trial: Trial) {
        self.tried.insert(key(&trial.specification));
        self.trials.push(trial);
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
        Some(self.trials[trial].score()?.figures.loss(self.settings.criterion()))
    }

    pub fn best(&self) -> Option<f64> {
        self.ranking.first().map(|&(_, criterion)| criterion)
    }

    /// Takes in the next trial.
    pub fn advance(&mut self) {
        let number = self.seen;
        self.seen += 1;
        let (trial, criterion) = (&self.trials[number], self.criterion(number));
        let Some((score, criterion)) = trial.score().zip(criterion) else { return };
        // A search by the clock may propose a model again while it fills the gaps of a journal.
        if !self.scored.insert(key(&trial.specification)) {
            return;
        }
        let point = self.point(number, &score.figures);
        let is_as_good = |member: &Point| {
            let mut losses = member.losses.iter().zip(&point.losses).zip(&self.settings.objectives);
            losses.all(|((own, new), &objective)| *own <= new + self.negligible(objective))
        };
        if !self.front.iter().any(is_as_good) {
            self.improved = self.seen;
        }
        self.ranking
            .insert(self.ranking.partition_point(|&(_, other)| other <= criterion), (number, criterion));
        self.memory.push(point.clone());
        self.memory = pareto::select(std::mem::take(&mut self.memory), self.settings.memory);
        pareto::admit(&mut self.front, point);
    }
}
