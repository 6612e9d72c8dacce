//! Both ends of work on an executor of Python or R: the orders that go out, and the worker that fits a job.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::link::Link;
use super::pool::pool;
use crate::analysis::{BootstrapExecutor, BootstrapJob, BootstrapOutcome, BootstrapWorker};
use crate::command::Cluster;
use crate::search::{Delivery, Evaluator, Executor, Job};
use crate::{Error, Progress, Result, SearchSpec, Silent, Table};

/// The first byte of what is shared.
const SEARCH: u8 = b's';
const BOOTSTRAP: u8 = b'b';
/// How often a bootstrap that is waiting for workers looks whether it was cancelled.
const PATIENCE: Duration = Duration::from_millis(50);

fn encode(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("jobs and outcomes have only text keys")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes)
        .map_err(|cause| Error::input(format!("a message to or from a worker is damaged: {cause}")))
}

/// The executor that the language was given. That sends a lost job again or gives up, so none is reported here.
pub(super) struct Remote {
    pub link: Arc<Link>,
    /// The outcomes of the jobs that were sent.
    pub outcomes: mpsc::Receiver<String>,
}

impl Cluster for Remote {
    fn for_search(&self, spec: &SearchSpec, table: &Table) -> Box<dyn Executor + '_> {
        let shared = [vec![SEARCH], encode(&spec.to_json()).into_bytes(), vec![0], table.to_bytes()];
        self.link.order(("share", shared.concat()));
        Box::new(self)
    }
}

impl Remote {
    fn send(&self, job: &impl Serialize) {
        self.link.order(("job", encode(job).into_bytes()));
    }

    fn outcome<T: DeserializeOwned>(&self, patience: Duration) -> Result<Option<T>> {
        self.outcomes.recv_timeout(patience).ok().map(|text| decode(text.as_bytes())).transpose()
    }
}

impl Executor for &Remote {
    fn submit(&mut self, job: &Job) -> Result<()> {
        self.send(job);
        Ok(())
    }

    fn receive(&mut self, patience: Duration) -> Result<Option<Delivery>> {
        Ok(self.outcome(patience)?.map(Delivery::Done))
    }

    fn cancel(&mut self) {
        self.link.order(("cancel", Vec::new()));
    }
}

impl BootstrapExecutor for Remote {
    fn run(
        &self,
        worker: &BootstrapWorker,
        jobs: &[BootstrapJob],
        progress: &dyn Progress,
    ) -> Result<Vec<BootstrapOutcome>> {
        self.link.order(("share", [vec![BOOTSTRAP], worker.to_bytes()].concat()));
        jobs.iter().for_each(|job| self.send(job));
        let mut outcomes = Vec::new();
        while outcomes.len() < jobs.len() {
            if progress.is_cancelled() {
                return Err(Error::interrupted());
            }
            outcomes.extend(self.outcome(PATIENCE)?);
            progress.update(&format!("{} of {} resamples", outcomes.len(), jobs.len()));
        }
        Ok(outcomes)
    }
}

/// Gives the outcome of a job.
type Fitter = Box<dyn Fn(&[u8]) -> Result<String> + Send + Sync>;

fn fitter(shared: &[u8]) -> Result<Fitter> {
    if let Some(bytes) = shared.strip_prefix(&[BOOTSTRAP]) {
        let worker = BootstrapWorker::from_bytes(bytes)?;
        return Ok(Box::new(move |job| Ok(encode(&worker.run(&decode(job)?)?))));
    }
    let mut parts = shared.strip_prefix(&[SEARCH]).unwrap_or_default().splitn(2, |&byte| byte == 0);
    let spec = SearchSpec::from_json(decode(parts.next().unwrap_or_default())?)?;
    let evaluator = Evaluator::new(&spec, &Table::from_bytes(parts.next().unwrap_or_default())?)?;
    Ok(Box::new(move |job| Ok(encode(&evaluator.run(&decode(job)?, &Silent)?))))
}

/// The data of one search or bootstrap, ready to fit its jobs. Each call takes one thread, as executors expect.
pub struct Worker(Fitter);

impl Worker {
    /// Takes what an order `share` held.
    pub fn new(shared: &[u8]) -> Result<Self> {
        pool(Some(1))?.install(|| fitter(shared)).map(Self)
    }

    /// The outcome of a job.
    pub fn run(&self, job: &[u8]) -> Result<String> {
        pool(Some(1))?.install(|| (self.0)(job))
    }
}
