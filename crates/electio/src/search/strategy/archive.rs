//! What a search has learnt from the outcomes that it has taken in.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::pareto::{self, Point};
use crate::search::file::{Objective, Settings};
use crate::search::result::Figures;
use crate::search::screen::{Outcome, Score, Verdict};
use crate::search::space::{Estimates, Space, Specification, key};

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

    /// Its information criterion, if it has a score.
    pub fn criterion(&self, settings: &Settings) -> Option<f64> {
        Some(self.score()?.figures.loss(settings.criterion()))
    }

    /// The change in log-likelihood that a test expects of the neighbour in this position.
    pub fn expected_gain(&self, neighbour: usize) -> Option<f64> {
        self.score()?.expected_gains.iter().find(|(own, _)| *own == neighbour).map(|&(_, gain)| gain.into())
    }

    /// The start that its estimates give a related specification.
    pub fn start_for(&self, space: &Space, child: &Specification) -> Option<Estimates> {
        Some(space.inherit(&self.specification, &self.score()?.estimates, child))
    }
}

/// All trials, and the best of those that have been taken in.
#[derive(Debug, Default)]
pub struct Archive {
    pub settings: Settings,
    pub trials: Vec<Trial>,
    tried: HashSet<u64>,
    /// The number of trials, from the first, that what follows reflects.
    pub seen: usize,
    /// Those with a score, the best information criterion first.
    pub ranking: Vec<usize>,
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
        self.trials[trial].criterion(&self.settings)
    }

    pub fn best(&self) -> Option<&Trial> {
        self.ranking.first().map(|&best| &self.trials[best])
    }

    /// Takes in the next trial.
    pub fn advance(&mut self) {
        let number = self.seen;
        self.seen += 1;
        let (trial, criterion) = (&self.trials[number], self.criterion(number));
        let Some(score) = trial.score() else { return };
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
        let rank = self.ranking.partition_point(|&other| self.criterion(other) <= criterion);
        self.ranking.insert(rank, number);
        self.memory.push(point.clone());
        self.memory = pareto::select(std::mem::take(&mut self.memory), self.settings.memory);
        pareto::admit(&mut self.front, point);
    }
}
