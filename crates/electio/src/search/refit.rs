//! Fits at full accuracy, through the ordinary `estimate`, from the very text of the model file that is saved.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};

use super::result::{Figures, Kind, Member, Scored};
use super::screen::Evaluator;
use super::split::HeldOut;
use super::strategy::pareto::{self, Point};
use super::strategy::{Archive, Trial};
use crate::error::{Error, ErrorKind, Result};
use crate::fit::{Fit, FitOptions, estimate};
use crate::progress::Progress;
use crate::spec::Spec;

/// Screening cannot rank mixed models whose criteria are closer than this, so this many runners-up are refitted.
const RUNNERS_UP: (f64, usize) = (4.0, 2);
/// The most refits that may fail before no further model takes their place.
const MOST_REJECTED: usize = 20;

/// A model at full accuracy.
#[derive(Clone, Debug)]
pub struct Refit {
    pub member: Member,
    pub spec: Spec,
    pub fit: Fit,
    pub validation: Option<HeldOut>,
}

impl Refit {
    /// `title` heads the model file, which is saved as `file`.
    fn new(
        evaluator: &Evaluator,
        mut spec: Spec,
        file: String,
        title: &str,
        progress: &dyn Progress,
    ) -> Result<Self> {
        spec.data.path = spec.data.path.map(|path| tidy(&path).unwrap_or(path));
        let model_text = format!("# {}\n\n{}", title.replace(char::is_control, " "), spec.to_toml());
        let spec = Spec::parse(&model_text, &file, "")?;
        let fit = estimate(
            &spec,
            evaluator.split.training.table(),
            FitOptions { progress, ..FitOptions::default() },
        )?;
        fit.ensure_converged()?;
        let validation = evaluator
            .split
            .validation
            .as_ref()
            .map(|sample| HeldOut::exact(&spec, &fit, sample))
            .transpose()?;
        let kind = match (fit.mixed, spec.correlated.is_empty()) {
            (false, _) => Kind::Fixed,
            (true, true) => Kind::Mixed,
            (true, false) => Kind::Correlated,
        };
        let figures =
            Figures::new(fit.log_likelihood, fit.estimated_parameters, fit.tasks, validation.as_ref());
        let member = Member {
            model: file,
            scored: Scored { number: 0, figures, kind, rule: fit.rule.clone(), specification: String::new() },
            simulation_error: fit.simulation_error,
            mae_error: validation.as_ref().map(|held_out| held_out.shares.mae_error),
            test_mae: None,
            test_log_likelihood: None,
            model_text,
        };
        Ok(Self { member, spec, fit, validation })
    }

    /// The benchmark in position `index` of the search file's list.
    pub fn benchmark(
        evaluator: &Evaluator,
        index: usize,
        path: &Path,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let spec = evaluator.split.adopt(path)?;
        // Mistakes should point at the user's own file.
        crate::design::Design::new(&spec, &evaluator.split.training)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (file, title) =
            (format!("models/benchmark-{}.toml", index + 1), format!("{name}, on the training people."));
        let mut refit = Self::new(evaluator, spec, file, &title, progress)?;
        refit.member.scored.specification = name.into_owned();
        Ok(refit)
    }

    fn of_trial(
        evaluator: &Evaluator,
        number: usize,
        trial: &Trial,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (space, specification) = (&evaluator.space, &trial.specification);
        let start = trial.score().map(|score| space.inherit(specification, &score.estimates, specification));
        let mut spec = space.model(specification, start.as_ref());
        let design = evaluator.design(&mut spec)?;
        let title = format!("Model {} of a search, on its training people.", number + 1);
        let mut refit =
            Self::new(evaluator, spec, format!("models/model-{}.toml", number + 1), &title, progress)?;
        if specification
            .terms
            .iter()
            .any(|term| evaluator.has_wrong_sign(term, &design, &refit.fit.solution.values))
        {
            return Err(Error::estimation("the data take a coefficient against its declared sign"));
        }
        let scored = &mut refit.member.scored;
        (scored.number, scored.specification) = (number + 1, space.describe(specification));
        Ok(refit)
    }
}

/// An absolute path without `..`, so that it outlives the folders that it went through.
fn tidy(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let has_detour = path.components().any(|part| part == Component::ParentDir);
    if has_detour { path.canonicalize().ok() } else { Some(path) }
}

/// Cancels a refit at a deadline, or when `watcher` asks for it if `obeys`.
struct Limited<'a> {
    watcher: &'a dyn Progress,
    heading: String,
    deadline: Option<Instant>,
    obeys: bool,
}

impl Progress for Limited<'_> {
    fn update(&self, _: &str) {
        self.watcher.update(&self.heading);
    }

    fn is_cancelled(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || (self.obeys && self.watcher.is_cancelled())
    }
}

/// The refits of a search so far, and what they say about the time that others will take.
pub struct Refits<'a> {
    evaluator: &'a Evaluator,
    pub done: BTreeMap<usize, Refit>,
    /// The trials that did not hold up at full accuracy, and why.
    pub rejected: BTreeMap<usize, String>,
    seconds: f64,
    work: f64,
    most_work: f64,
}

impl<'a> Refits<'a> {
    pub fn new(evaluator: &'a Evaluator) -> Self {
        Self {
            evaluator,
            done: BTreeMap::new(),
            rejected: BTreeMap::new(),
            seconds: 0.0,
            work: 0.0,
            most_work: 0.0,
        }
    }

    /// The trials that may be on the final front and have not been refitted, the best criterion first.
    pub fn pending(&self, archive: &Archive) -> Vec<usize> {
        let ranking = || archive.ranking.iter().filter(|(trial, _)| !self.rejected.contains_key(trial));
        let point =
            |&(trial, _): &(usize, f64)| Some(archive.point(trial, &archive.trials[trial].score()?.figures));
        let front: Vec<Point> =
            pareto::thin(pareto::divide(ranking().filter_map(point)).0, archive.settings.front);
        let best = ranking().next().map_or(0.0, |&(_, criterion)| criterion);
        let is_by_criterion = archive.settings.objectives.contains(&archive.settings.criterion());
        let is_finalist = |&(rank, &(trial, criterion)): &(usize, &(usize, f64))| {
            let is_close = rank <= RUNNERS_UP.1 && criterion < best + RUNNERS_UP.0;
            let is_noisy = archive.trials[trial].specification.dimensions() > 0;
            front.iter().any(|member| member.id == trial) || (is_by_criterion && is_close && is_noisy)
        };
        let finalists = ranking().enumerate().filter(is_finalist).map(|(_, &(trial, _))| trial);
        finalists.filter(|trial| !self.done.contains_key(trial)).collect()
    }

    /// A measure of the work of a refit, which grows fast with the dimensions of the integral.
    fn work(&self, trial: &Trial) -> f64 {
        let dimensions = trial.specification.dimensions() as f64;
        (self.evaluator.space.parameters(&trial.specification) as f64 + 5.0) * (0.3 + dimensions).powi(2)
    }

    /// The time to expect of a refit; 0 until one has been made.
    pub fn duration(&self, trial: &Trial) -> Duration {
        Duration::from_secs_f64(self.seconds * self.work(trial) / self.work.max(f64::MIN_POSITIVE))
    }

    /// Whether the refits so far say little about the time of this one.
    pub fn is_unlike(&self, trial: &Trial) -> bool {
        self.work(trial) > 4.0 * self.most_work
    }

    /// Refits one trial. The deadline and the watcher can cancel it only if there is another result to report.
    /// Returns whether it ran to its end.
    pub fn refit(
        &mut self,
        archive: &Archive,
        number: usize,
        deadline: Option<Instant>,
        watcher: &dyn Progress,
    ) -> bool {
        let (trial, began, may_stop) = (&archive.trials[number], Instant::now(), !self.done.is_empty());
        let heading = format!("refitting model {} at full accuracy", number + 1);
        let obeys = may_stop && !watcher.is_cancelled();
        let progress = Limited { watcher, heading, deadline: deadline.filter(|_| may_stop), obeys };
        match Refit::of_trial(self.evaluator, number, trial, &progress) {
            Ok(refit) => drop(self.done.insert(number, refit)),
            Err(error) if error.kind() == ErrorKind::Interrupted => return false,
            Err(error) => drop(self.rejected.insert(number, error.message().to_owned())),
        }
        self.seconds += began.elapsed().as_secs_f64();
        self.work += self.work(trial);
        self.most_work = self.most_work.max(self.work(trial));
        true
    }

    /// Refits the finalists, as many as can be done by the deadline.
    pub fn complete(&mut self, archive: &Archive, deadline: Option<Instant>, watcher: &dyn Progress) {
        let mut is_first = true;
        while self.rejected.len() < MOST_REJECTED {
            let left =
                deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
            let fits = |&trial: &usize| {
                self.done.is_empty()
                    || (!left.is_zero() && (is_first || self.duration(&archive.trials[trial]) < left))
            };
            let Some(next) = self.pending(archive).into_iter().find(fits) else { return };
            if !self.refit(archive, next, deadline, watcher) {
                return;
            }
            is_first = false;
        }
    }
}
