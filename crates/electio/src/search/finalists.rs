//! From the screened models to the final front.
//!
//! A finalist is first checked against its simplifications, and gives way to one that beats it. Only then is it
//! refitted at full accuracy. The best model and the best under each rule always get that far, and the others while there
//! is time. Those best models are first tried under each other's rules.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::file::Objective;
use super::refit::Refit;
use super::result::Figures;
use super::screen::Evaluator;
use super::space::{Specification, key};
use super::strategy::{Archive, OUT_OF_REACH, Trial, pareto};
use crate::error::{ErrorKind, Result};
use crate::progress::Progress;
use crate::spec::RuleKind;

/// Screening cannot rank mixed models whose criteria are closer than this, so this many runners-up are refitted.
const RUNNERS_UP: (f64, usize) = (4.0, 2);
/// The most refits that may fail before no further model takes their place.
const MOST_REJECTED: usize = 20;
/// The share of a negligible gain that is put down to the optimiser's tolerance, where there are no draws to blame.
const CLOSED_FORM_SLACK: f64 = 0.1;
/// The work that every refit has, as so many more parameters and dimensions. The latter is all that a closed form has.
const BASE_PARAMETERS: f64 = 5.0;
const BASE_DIMENSIONS: f64 = 0.3;
/// The measure of work is too rough to carry a duration over to a refit with more than this many times as much.
const COMPARABLE_WORK: f64 = 4.0;

/// A model and its measures, at either accuracy.
#[derive(Clone, Copy)]
pub struct Measured<'a> {
    pub trial: &'a Trial,
    pub figures: &'a Figures,
    /// The information criterion among those.
    pub criterion: f64,
}

impl<'a> Measured<'a> {
    fn new(trial: &'a Trial, figures: &'a Figures, archive: &Archive) -> Self {
        Self { trial, figures, criterion: figures.loss(archive.settings.criterion()) }
    }

    fn screened(trial: &'a Trial, archive: &Archive) -> Option<Self> {
        Some(Self::new(trial, &trial.score()?.figures, archive))
    }

    /// Whether it is as good as `other` in every objective, but for numerical noise in those of the hold-out.
    fn covers(self, other: Self, archive: &Archive) -> bool {
        let is_mixed = [self, other].iter().any(|model| model.trial.specification.dimensions() > 0);
        let share = if is_mixed { 1.0 } else { CLOSED_FORM_SLACK };
        // Without a criterion among the objectives, the first one says which model is best, and must not slip.
        let leading = (!archive.settings.is_by_criterion()).then_some(archive.settings.objectives[0]);
        let slack = |one: Objective| {
            if one.is_held_out() && Some(one) != leading { share * archive.negligible(one) } else { 0.0 }
        };
        let mut objectives = archive.settings.objectives.iter();
        objectives.all(|&one| self.figures.loss(one) <= other.figures.loss(one) + slack(one))
    }
}

/// The positions of the front among models that are in the order of their criterion. Of models that only noise tells
/// apart, such as two forms of one model, the first stays.
fn front(models: &[Measured], archive: &Archive) -> Vec<usize> {
    let points = models.iter().enumerate().map(|(position, model)| archive.point(position, model.figures));
    let mut distinct: Vec<pareto::Point> = Vec::new();
    for point in pareto::divide(points).0 {
        if !distinct.iter().any(|kept| models[kept.id].covers(models[point.id], archive)) {
            distinct.push(point);
        }
    }
    pareto::thin(distinct, archive.settings.front).iter().map(|point| point.id).collect()
}

/// Shows one heading, and cancels at a deadline or, if it `obeys`, when `watcher` asks for it.
struct Limited<'a> {
    watcher: &'a dyn Progress,
    heading: &'static str,
    deadline: Option<Instant>,
    obeys: bool,
}

impl<'a> Limited<'a> {
    /// Nothing cancels the work on the best model.
    fn for_best(watcher: &'a dyn Progress) -> Self {
        Self { watcher, heading: "refitting the best model at full accuracy", deadline: None, obeys: false }
    }
}

impl Progress for Limited<'_> {
    fn update(&self, _: &str) {
        self.watcher.update(self.heading);
    }

    fn is_cancelled(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || (self.obeys && self.watcher.is_cancelled())
    }
}

/// The work on the finalists so far, and what it says about the time that others will take. Models are known by the
/// [`key`] of their specification.
pub struct Finalists<'a> {
    evaluator: &'a Evaluator,
    /// The simplifications that turned out to matter, and the best models under each other's rules.
    variants: Vec<Trial>,
    /// The models that have been checked against their simplifications.
    checked: HashSet<u64>,
    /// For each model that gave way, the simplification that beat it.
    beaten: HashMap<u64, Specification>,
    refits: HashMap<u64, Refit>,
    /// The models that did not hold up at full accuracy, and why.
    pub rejected: Vec<(Specification, String)>,
    seconds: f64,
    work: f64,
    most_work: f64,
}

impl<'a> Finalists<'a> {
    pub fn new(evaluator: &'a Evaluator) -> Self {
        Self {
            evaluator,
            variants: Vec::new(),
            checked: HashSet::new(),
            beaten: HashMap::new(),
            refits: HashMap::new(),
            rejected: Vec::new(),
            seconds: 0.0,
            work: 0.0,
            most_work: 0.0,
        }
    }

    /// Every model with a score, also one that the strategy has not taken in yet, by its criterion. Each has its key.
    fn screened<'b>(&'b self, archive: &'b Archive) -> Vec<(Measured<'b>, u64)> {
        let mut listed = HashSet::new();
        let variants = self.variants.iter().map(|trial| (trial, key(&trial.specification)));
        let all = archive.trials.iter().zip(archive.keys.iter().copied()).chain(variants);
        let scored = all.filter_map(|(trial, key)| Some((Measured::screened(trial, archive)?, key)));
        let mut models: Vec<_> = scored.filter(|(_, key)| listed.insert(*key)).collect();
        models.sort_by(|a, b| a.0.criterion.total_cmp(&b.0.criterion));
        models
    }

    /// Those that have not given way to a simplification, and do not lead by luck.
    pub fn standing<'b>(&'b self, archive: &'b Archive) -> Vec<Measured<'b>> {
        let mut models = self.unbeaten(archive);
        models.split_off(self.leader(&models, archive))
    }

    /// The model with the lowest criterion, if it has that only by luck.
    pub fn lucky<'b>(&'b self, archive: &'b Archive) -> Option<Measured<'b>> {
        let models = self.unbeaten(archive);
        (self.leader(&models, archive) > 0).then(|| models[0])
    }

    /// A criterion less what luck gave it. Among a dozen knots, say, one nearly always beats a line that is in truth straight.
    fn without_luck(&self, model: Measured) -> f64 {
        model.criterion + self.evaluator.luck_cost(&model.trial.specification)
    }

    /// The position of the best such figure among models that are in the order of their criterion.
    fn leader(&self, models: &[Measured], archive: &Archive) -> usize {
        let Some(&first) = models.first().filter(|_| archive.settings.is_by_criterion()) else { return 0 };
        let limit = self.without_luck(first);
        let rivals =
            models.iter().take_while(|model| model.criterion <= limit).map(|&model| self.without_luck(model));
        rivals.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(position, _)| position)
    }

    /// Those that are neither rejected nor beaten by a simplification that stands in for them.
    fn unbeaten<'b>(&'b self, archive: &'b Archive) -> Vec<Measured<'b>> {
        let stands = |(model, key): &(Measured, u64)| {
            !self.is_rejected(&model.trial.specification)
                && self.beaten.get(key).is_none_or(|simpler| self.is_rejected(simpler))
        };
        self.screened(archive).into_iter().filter(stands).map(|(model, _)| model).collect()
    }

    fn is_rejected(&self, specification: &Specification) -> bool {
        self.rejected.iter().any(|(rejected, _)| rejected == specification)
    }

    /// A model with the measures of its refit, if it has one.
    pub fn refitted<'b>(&'b self, model: Measured<'b>, archive: &Archive) -> Option<Measured<'b>> {
        Some(Measured::new(model.trial, self.refit_of(model.trial)?.figures(), archive))
    }

    /// The models that may be on the final front, the best criterion first.
    fn finalists<'b>(&'b self, archive: &'b Archive) -> Vec<&'b Trial> {
        let (models, settings) = (self.standing(archive), &archive.settings);
        let front = front(&models, archive);
        let is_runner_up = |rank: usize| {
            settings.is_by_criterion()
                && rank <= RUNNERS_UP.1
                && models[rank].criterion < models[0].criterion + RUNNERS_UP.0
                && models[rank].trial.specification.dimensions() > 0
        };
        let ranks = (0..models.len()).filter(|&rank| front.contains(&rank) || is_runner_up(rank));
        ranks.map(|rank| models[rank].trial).collect()
    }

    /// The best model under each rule. One that gave way to another rule's is still the best of its own.
    fn champions<'b>(&'b self, archive: &'b Archive) -> Vec<&'b Trial> {
        let models = self.screened(archive);
        let champion = |&rule: &RuleKind| {
            let is_under =
                |own: &Specification| own.rules().iter().all(|&one| one == rule) && !self.is_rejected(own);
            let stands = |(model, key): &&(Measured<'b>, u64)| {
                is_under(&model.trial.specification) && !self.beaten.get(key).is_some_and(is_under)
            };
            let own: Vec<Measured> = models.iter().filter(stands).map(|(model, _)| *model).collect();
            own.get(self.leader(&own, archive)).map(|model| model.trial)
        };
        archive.settings.rules.iter().filter_map(champion).collect()
    }

    /// One rule's best model, the same under another rule if that has not been tried, and the criterion that this must
    /// beat. A search may end just after one rule has found mixing, say, and the rules must not be judged by that.
    fn untried_twin<'b>(&'b self, archive: &'b Archive) -> Option<(&'b Trial, Specification, f64)> {
        let champions = self.champions(archive);
        let is_tried = |twin: &Specification| {
            let scored = archive.trials.iter().filter(|trial| trial.score().is_some());
            scored.chain(&self.variants).any(|trial| trial.specification == *twin)
        };
        let twin = |(donor, rival): (&'b Trial, &Trial)| {
            let (rule, to_beat) = (rival.specification.rule, rival.criterion(&archive.settings)?);
            let twin = self.evaluator.space.settle(donor.specification.under(rule))?;
            let is_in_reach = donor.criterion(&archive.settings)? < to_beat + OUT_OF_REACH;
            (twin.rule == rule && is_in_reach && !is_tried(&twin)).then_some((donor, twin, to_beat))
        };
        champions.iter().flat_map(|&donor| champions.iter().map(move |&rival| (donor, rival))).find_map(twin)
    }

    /// The models that are reported whatever the clock says, and have not been refitted.
    pub fn essential<'b>(&'b self, archive: &'b Archive) -> Vec<&'b Trial> {
        let best = self.standing(archive).first().map(|best| best.trial);
        let others = self.champions(archive).into_iter().filter(|&own| Some(own) != best);
        best.into_iter().chain(others).filter(|trial| self.refit_of(trial).is_none()).collect()
    }

    /// The best refitted model under each rule.
    pub fn by_rule<'b>(&'b self, archive: &'b Archive) -> Vec<(&'b Trial, &'b Refit)> {
        let refitted =
            self.standing(archive).into_iter().map(|model| model.trial).chain(self.champions(archive));
        let refitted: Vec<_> = refitted.filter_map(|trial| Some((trial, self.refit_of(trial)?))).collect();
        let criterion = |refit: &Refit| refit.figures().loss(archive.settings.criterion());
        let best = |&rule: &RuleKind| {
            let own = refitted
                .iter()
                .filter(|(trial, _)| trial.specification.rules().iter().all(|&one| one == rule));
            own.min_by(|a, b| criterion(a.1).total_cmp(&criterion(b.1))).copied()
        };
        archive.settings.rules.iter().filter_map(best).collect()
    }

    fn refit_of(&self, trial: &Trial) -> Option<&Refit> {
        self.refits.get(&key(&trial.specification))
    }

    /// The finalists that have not been refitted.
    pub fn pending<'b>(&'b self, archive: &'b Archive) -> Vec<&'b Trial> {
        self.finalists(archive).into_iter().filter(|trial| self.refit_of(trial).is_none()).collect()
    }

    /// The final front, by its first objective.
    pub fn front<'b>(&'b self, archive: &'b Archive) -> Vec<(&'b Trial, &'b Refit)> {
        let exact = |model| self.refitted(model, archive);
        let mut models: Vec<_> = self.standing(archive).into_iter().filter_map(exact).collect();
        models.sort_by(|a, b| a.criterion.total_cmp(&b.criterion));
        let trials = front(&models, archive).into_iter().map(|position| models[position].trial);
        trials.filter_map(|trial| Some((trial, self.refit_of(trial)?))).collect()
    }

    /// A model's number, from 1. Variants that the search did not score come after all that it tried.
    pub fn number(&self, archive: &Archive, specification: &Specification) -> usize {
        let mut all = archive.trials.iter().chain(&self.variants);
        all.position(|trial| trial.score().is_some() && trial.specification == *specification)
            .map_or(0, |at| at + 1)
    }

    /// A measure of the work of a refit, which grows fast with the dimensions of the integral.
    fn work(&self, trial: &Trial) -> f64 {
        let parameters = BASE_PARAMETERS + self.evaluator.space.parameters(&trial.specification) as f64;
        parameters * (BASE_DIMENSIONS + self.evaluator.space.dimensions(&trial.specification) as f64).powi(2)
    }

    /// The time to expect of a finalist's check and refit; 0 until one has been made.
    pub fn duration(&self, trial: &Trial) -> Duration {
        let rate = if self.work > 0.0 { self.seconds / self.work } else { 0.0 };
        Duration::from_secs_f64(rate * self.work(trial))
    }

    /// Whether the refits so far say little about the time of this one.
    fn is_unlike(&self, trial: &Trial) -> bool {
        self.work(trial) > COMPARABLE_WORK * self.most_work
    }

    /// Learns how long the refit of the search's best model takes, unless a like one has been made.
    pub fn rehearse(&mut self, archive: &Archive, watcher: &dyn Progress) {
        let Some(best) = archive.best().filter(|best| self.is_unlike(best)) else { return };
        self.secure_best(archive, false, watcher);
        // A far lighter model may have been refitted in its place, and that says little about this one.
        let progress = Limited::for_best(watcher);
        while self.is_unlike(best) && self.advance(archive, best, &progress).is_ok() {}
    }

    /// Checks and refits the best model and, if `with_rules`, the best under each rule. Neither the clock nor the watcher
    /// stops that.
    fn secure_best(&mut self, archive: &Archive, with_rules: bool, watcher: &dyn Progress) {
        let progress = Limited::for_best(watcher);
        while self.rejected.len() < MOST_REJECTED {
            if let Some((donor, twin, to_beat)) = with_rules.then(|| self.untried_twin(archive)).flatten() {
                let Ok(twin) = self.evaluator.screen_alone(donor, twin, Some(to_beat), &progress) else {
                    return;
                };
                self.variants.push(twin);
                continue;
            }
            let first = self.finalists(archive).first().copied().filter(|best| self.refit_of(best).is_none());
            let other = || self.essential(archive).first().copied().filter(|_| with_rules);
            let Some(best) = first.or_else(other).cloned() else { return };
            if self.advance(archive, &best, &progress).is_err() {
                return;
            }
        }
    }

    /// Checks and refits the best model, and as many other finalists as can be done by the deadline.
    pub fn complete(&mut self, archive: &Archive, deadline: Option<Instant>, watcher: &dyn Progress) {
        let heading = "refitting the front at full accuracy";
        let progress = Limited { watcher, heading, deadline, obeys: !watcher.is_cancelled() };
        loop {
            // A simplification of any finalist may be the new best.
            self.secure_best(archive, true, watcher);
            let pending = self.pending(archive);
            let next = if let Some(deadline) = deadline {
                pending.iter().find(|trial| Instant::now() + self.duration(trial) < deadline)
            } else {
                // Checks change who the finalists are, so they come first and no refit is wasted.
                pending.iter().min_by_key(|trial| self.checked.contains(&key(&trial.specification)))
            };
            let Some(next) = next.map(|&trial| trial.clone()) else { return };
            if self.rejected.len() >= MOST_REJECTED || self.advance(archive, &next, &progress).is_err() {
                return;
            }
        }
    }

    /// Takes a finalist one step further. It fails only if it is cancelled.
    fn advance(&mut self, archive: &Archive, trial: &Trial, progress: &dyn Progress) -> Result<()> {
        let began = Instant::now();
        let own = key(&trial.specification);
        if self.checked.contains(&own) || self.beaten.contains_key(&own) {
            self.refit(trial, progress)?;
            self.work += self.work(trial);
            self.most_work = self.most_work.max(self.work(trial));
        } else {
            self.check(archive, trial, progress)?;
        }
        self.seconds += began.elapsed().as_secs_f64();
        Ok(())
    }

    /// Looks for a simplification that beats a finalist, or that has the best criterion of all.
    fn check(&mut self, archive: &Archive, trial: &Trial, progress: &dyn Progress) -> Result<()> {
        let own = Measured::screened(trial, archive).expect("a finalist has a score");
        let known: HashMap<_, _> =
            self.screened(archive).iter().map(|(model, key)| (*key, model.trial)).collect();
        let beats = |other: &Trial| {
            let other = Measured::screened(other, archive);
            other.is_some_and(|other| {
                other.criterion < own.criterion
                    && self.without_luck(other) < self.without_luck(own)
                    && other.covers(own, archive)
            })
        };
        let best = self.standing(archive).first().map_or(f64::NEG_INFINITY, |&best| self.without_luck(best));
        let is_new_best = |other: &Trial| {
            archive.settings.is_by_criterion()
                && !known.contains_key(&key(&other.specification))
                && Measured::screened(other, archive).is_some_and(|other| self.without_luck(other) < best)
        };
        let is_better =
            |other: &Trial| !self.is_rejected(&other.specification) && (beats(other) || is_new_best(other));
        match self.evaluator.find_simpler(trial, &known, is_better, progress)? {
            Some(simpler) if beats(&simpler) => self.replace(trial, simpler),
            Some(simpler) => self.variants.push(simpler),
            None => drop(self.checked.insert(key(&trial.specification))),
        }
        Ok(())
    }

    fn refit(&mut self, trial: &Trial, progress: &dyn Progress) -> Result<()> {
        match Refit::of_trial(self.evaluator, trial, progress) {
            Ok((refit, without_idle_spreads)) => {
                // The noise of screening can hide that a spread does nothing.
                if let Some(simpler) = without_idle_spreads {
                    let simpler = self.evaluator.screen_from(trial, simpler, progress)?;
                    if simpler.score().is_some() {
                        self.replace(trial, simpler);
                    }
                }
                self.refits.insert(key(&trial.specification), refit);
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            Err(error) => self.rejected.push((trial.specification.clone(), error.message().to_owned())),
        }
        Ok(())
    }

    fn replace(&mut self, trial: &Trial, simpler: Trial) {
        self.beaten.insert(key(&trial.specification), simpler.specification.clone());
        self.variants.push(simpler);
    }
}
