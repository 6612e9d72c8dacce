//! The jobs whose outcomes a search has not taken in, and when it must.
//!
//! That is a matter of counts, so the order in which outcomes arrive changes nothing. Dearer jobs never count, so a
//! tier sees the same outcomes whether or not they are allowed. Cheaper ones count by their work, so a dear fit does not hold
//! them up.

use crate::search::space::Tier;

/// With this window a fit is taken to last while as much cheaper work is done. A wider one stands for more workers.
const USUAL_WINDOW: f64 = 8.0;

#[derive(Debug)]
struct Entry {
    number: usize,
    tier: Tier,
    /// The further jobs of its tier, and the further work in cheaper ones, that make it due.
    jobs: usize,
    work: f64,
}

/// In the order of their numbers.
#[derive(Debug, Default)]
pub struct Backlog(Vec<Entry>);

impl Backlog {
    pub fn push(&mut self, number: usize, tier: Tier, work: f64, window: usize) {
        for earlier in &mut self.0 {
            if earlier.tier == tier {
                earlier.jobs = earlier.jobs.saturating_sub(1);
            } else if earlier.tier > tier {
                earlier.work -= work;
            }
        }
        self.0.push(Entry { number, tier, jobs: window - 1, work: work * window as f64 / USUAL_WINDOW });
    }

    /// The first that is due. All before job `needed` are.
    pub fn due(&self, needed: usize) -> Option<usize> {
        let first = |is_due: &dyn Fn(&&Entry) -> bool| self.0.iter().find(is_due).map(|entry| entry.number);
        // A replay must keep the order of the run, which knew what was needed only after it had taken in the rest.
        first(&|entry| entry.jobs == 0 || entry.work <= 0.0).or_else(|| first(&|entry| entry.number < needed))
    }

    pub fn remove(&mut self, number: usize) {
        self.0.retain(|entry| entry.number != number);
    }

    pub fn numbers(&self) -> impl ExactSizeIterator<Item = usize> {
        self.0.iter().map(|entry| entry.number)
    }
}
