//! Where the jobs of a search are fitted.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::screen::{Evaluator, Job, Outcome};
use crate::error::{Error, Result};
use crate::progress::Progress;

/// What an [`Executor`] has to say about a job.
#[derive(Clone, Debug, PartialEq)]
pub enum Delivery {
    /// It was fitted.
    Done(Outcome),
    /// The job with this number will have no outcome, as when its worker died. It will be submitted again.
    Lost(usize),
}

/// Something that runs jobs through [`Evaluator::run`], anywhere and in any order.
///
/// A search has at most `window` jobs in flight. Its result does not depend on the executor.
pub trait Executor {
    /// Starts or queues a job, without waiting for it.
    fn submit(&mut self, job: &Job) -> Result<()>;

    /// The next delivery, or `None` if there is none within `patience`.
    fn receive(&mut self, patience: Duration) -> Result<Option<Delivery>>;

    /// The jobs in flight are no longer awaited. They may still be delivered, and may be submitted again.
    fn cancel(&mut self) {}
}

/// Threads of this process, as many as the caller's pool has.
pub(super) struct Threads {
    evaluator: Arc<Evaluator>,
    pool: rayon::ThreadPool,
    channel: (mpsc::Sender<Outcome>, mpsc::Receiver<Outcome>),
    cancelled: Arc<AtomicBool>,
}

/// A flag that cancels when it is set.
impl Progress for AtomicBool {
    fn is_cancelled(&self) -> bool {
        self.load(Ordering::Relaxed)
    }
}

impl Threads {
    pub fn new(evaluator: Arc<Evaluator>) -> Result<Self> {
        // The caller waits on a thread of its own pool, which may have no other.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
        let pool = pool.map_err(|cause| {
            Error::input(format!("cannot start threads: {cause}")).with_help("use fewer threads")
        })?;
        Ok(Self { evaluator, pool, channel: mpsc::channel(), cancelled: Arc::default() })
    }
}

impl Executor for Threads {
    fn submit(&mut self, job: &Job) -> Result<()> {
        let (evaluator, job) = (Arc::clone(&self.evaluator), job.clone());
        let (sender, cancelled) = (self.channel.0.clone(), Arc::clone(&self.cancelled));
        self.pool.spawn_fifo(move || {
            if let Some(Ok(outcome)) = (!cancelled.is_cancelled()).then(|| evaluator.run(&job, &*cancelled)) {
                // The search may be over, and then nobody listens.
                let _ = sender.send(outcome);
            }
        });
        Ok(())
    }

    fn receive(&mut self, patience: Duration) -> Result<Option<Delivery>> {
        Ok(self.channel.1.recv_timeout(patience).ok().map(Delivery::Done))
    }

    fn cancel(&mut self) {
        std::mem::take(&mut self.cancelled).store(true, Ordering::Relaxed);
    }
}
