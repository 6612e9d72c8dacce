//! The loop that joins a search to its executor, its journal and the clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::executor::{Delivery, Executor};
use super::file::Holdout;
use super::finalists::Finalists;
use super::journal::Journal;
use super::result::Ending;
use super::screen::Job;
use super::space::Tier;
use super::strategy::{Answer, Budget, Search};
use crate::error::{Error, Result};
use crate::progress::Progress;

/// How often the clock and the watcher are consulted while no outcome arrives.
const TICK: Duration = Duration::from_millis(25);
/// How often the time to set aside for the refits is worked out, and at least how many times in a short search.
const PLANNING: Duration = Duration::from_millis(200);
const FEWEST_PLANS: u32 = 50;
/// Refits get this many times their expected duration, which is rough. The best model's cannot be cut short, and gets more.
const MARGIN: f64 = 1.3;
const BEST_MARGIN: u32 = 2;
/// Searching on pays only with time for this many refits of the best model, and for one in this many parts of the whole.
const REFITS_TO_GO_ON: u32 = 3;
const PARTS_TO_GO_ON: u32 = 20;
/// The last of this many parts of the time is for a refit to notice its deadline, and for the result.
const CLOSING_PARTS: u32 = 100;
/// The share of the time after which the best model is refitted, to learn how long that takes.
const REHEARSAL: f64 = 0.3;
/// The most of the time that refits get, unless the best model alone needs more.
const REFITTING: f64 = 0.15;
/// The time for refits after an interruption, unless the best model alone needs more.
const GRACE: Duration = Duration::from_secs(3);
/// A job that is lost this often is likelier to kill its workers than to be unlucky.
const MOST_LOSSES: usize = 5;

/// A running search.
pub struct Driver<'a> {
    pub search: Search<'a>,
    pub finalists: Finalists<'a>,
    pub executor: &'a mut dyn Executor,
    pub journal: Option<Journal>,
    pub watcher: &'a dyn Progress,
    pub models: Option<usize>,
    pub began: Instant,
    pub time: Option<Duration>,
    /// The jobs in flight, and how often each was lost.
    pub in_flight: BTreeMap<usize, (Job, usize)>,
    pub finished: usize,
}

impl Driver<'_> {
    /// Searches, and refits the front.
    pub fn run(&mut self) -> Result<Ending> {
        loop {
            let ending = self.explore();
            self.executor.cancel();
            let ending = ending?;
            if ending == Ending::Time {
                self.finalists.complete(&self.search.archive, self.deadline(), self.watcher);
                // The refits may have taken much less than was set aside.
                let time = self.time.unwrap_or_default();
                let needed = (REFITS_TO_GO_ON * self.time_for_best()).max(time / PARTS_TO_GO_ON);
                if time.saturating_sub(self.began.elapsed()) > needed && !self.watcher.is_cancelled() {
                    self.in_flight.values().try_for_each(|(job, _)| self.executor.submit(job))?;
                    continue;
                }
            }
            self.search.close();
            let was_cancelled = self.watcher.is_cancelled();
            let deadline = if was_cancelled { Some(Instant::now() + GRACE) } else { self.deadline() };
            self.finalists.complete(&self.search.archive, deadline, self.watcher);
            return Ok(if self.watcher.is_cancelled() { Ending::Interrupted } else { ending });
        }
    }

    /// When refits must end.
    fn deadline(&self) -> Option<Instant> {
        self.began
            .checked_add((self.time? - self.time? / CLOSING_PARTS).saturating_sub(self.time_for_pooling()))
    }

    /// The time for the recommended model's fit to the training and validation people, which comes last.
    fn time_for_pooling(&self) -> Duration {
        let has_validation = self.search.archive.settings.validation != Holdout::Share(0.0);
        if has_validation { self.time_for_best() } else { Duration::ZERO }
    }

    /// Fits models until the search is over, or the rest of the time is needed for refits.
    fn explore(&mut self) -> Result<Ending> {
        let (mut planned, mut reserve) = (Instant::now(), Duration::ZERO);
        loop {
            let searching = self.time.map(|time| time.saturating_sub(reserve).as_secs_f64().max(1e-9));
            let time_gone = searching.map(|searching| self.began.elapsed().as_secs_f64() / searching);
            if self.watcher.is_cancelled() {
                return Ok(Ending::Interrupted);
            }
            if time_gone.is_some_and(|gone| gone >= 1.0) && !self.search.archive.ranking.is_empty() {
                return Ok(Ending::Time);
            }
            match self.search.ask(Budget { models: self.models, time_gone }) {
                Answer::Over(ending) => return Ok(ending),
                Answer::Wait => self.receive()?,
                Answer::Fit(job) => {
                    self.executor.submit(&job)?;
                    self.in_flight.insert(job.number, (*job, 0));
                }
            }
            if let Some(time) = self.time.filter(|&all| planned.elapsed() > PLANNING.min(all / FEWEST_PLANS))
            {
                (reserve, planned) = (self.plan(time), Instant::now());
            }
        }
    }

    fn receive(&mut self) -> Result<()> {
        match self.executor.receive(TICK)? {
            Some(Delivery::Done(outcome)) if self.in_flight.remove(&outcome.number).is_some() => {
                let trial = self.search.tell(outcome);
                self.journal.as_mut().map_or(Ok(()), |journal| journal.append(trial))?;
                self.finished += 1;
            }
            Some(Delivery::Lost(number)) => {
                if let Some((job, losses)) = self.in_flight.get_mut(&number) {
                    *losses += 1;
                    if *losses >= MOST_LOSSES {
                        return Err(Error::estimation(format!(
                            "the workers lost model {} {losses} times",
                            number + 1
                        ))
                        .with_help("check their memory and logs; the same call resumes from the journal"));
                    }
                    self.executor.submit(job)?;
                }
            }
            _ => {}
        }
        self.watcher.update(&self.status());
        Ok(())
    }

    fn status(&self) -> String {
        let archive = &self.search.archive;
        let rate = self.finished as f64 / self.began.elapsed().as_secs_f64();
        let criterion = archive.settings.criterion().label();
        let best = archive.best().and_then(|best| best.criterion(&archive.settings));
        let front = archive.pool(Tier::Mixed).front.len();
        let best = best.map(|best| format!(", best {criterion} {best:.1}, front of {front}"));
        format!("{} models, {rate:.1} a second{}", archive.ranking.len(), best.unwrap_or_default())
    }

    /// The time to set aside for the refits.
    fn plan(&mut self, time: Duration) -> Duration {
        let archive = &self.search.archive;
        if self.began.elapsed() > time.mul_f64(REHEARSAL) {
            self.finalists.rehearse(archive, self.watcher);
        }
        let all: Duration =
            self.finalists.pending(archive).iter().map(|trial| self.finalists.duration(trial)).sum();
        // The next outcome may be a new best model, which must be refitted whatever the clock says.
        let best = archive.best().map(|best| &best.specification);
        let others =
            self.finalists.essential(archive).into_iter().filter(|trial| Some(&trial.specification) != best);
        let essential =
            BEST_MARGIN * self.time_for_best() + others.map(|trial| self.finalists.duration(trial)).sum();
        all.mul_f64(MARGIN).min(time.mul_f64(REFITTING)).max(essential)
            + self.time_for_pooling()
            + time / CLOSING_PARTS
    }

    fn time_for_best(&self) -> Duration {
        self.search.archive.best().map_or(Duration::ZERO, |best| self.finalists.duration(best))
    }
}
