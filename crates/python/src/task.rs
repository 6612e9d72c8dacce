//! One command, running on threads of its own while Python watches.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use electio::{Error, Progress, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::answer::Answer;
use crate::remote::Order;
use crate::request::{Data, Options, Request};
use crate::table::Table;
use crate::{analyses, exception, models, pool, results};

/// What the work and its watcher share.
#[derive(Default)]
pub struct Link {
    state: Mutex<State>,
    changed: Condvar,
    cancelled: AtomicBool,
}

#[derive(Default)]
struct State {
    message: String,
    orders: Vec<Order>,
    ending: Option<std::thread::Result<Result<Answer>>>,
    has_news: bool,
}

impl Link {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn announce(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        state.has_news = true;
        self.changed.notify_all();
    }

    /// Passes an order to Python's executor.
    pub fn order(&self, order: Order) {
        self.announce(|state| state.orders.push(order));
    }
}

impl Progress for Link {
    fn update(&self, message: &str) {
        message.clone_into(&mut self.state().message);
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

fn run(command: &str, request: &Request) -> Result<Answer> {
    match command {
        "init" => models::init(request),
        "check" => models::check(request),
        "estimate" => models::estimate(request),
        "compare" => models::compare(request),
        "search" => models::search(request),
        "simulate" => models::simulate(request),
        "predict" => analyses::predict(request),
        "validate" => analyses::validate(request),
        "wtp" => analyses::wtp(request),
        "derive" => analyses::derive(request),
        "elasticities" => analyses::elasticities(request),
        "individuals" => analyses::individuals(request),
        "test" => analyses::test(request),
        "profundity" => analyses::profundity(request),
        "bootstrap" => analyses::bootstrap(request),
        "export" => analyses::export(request),
        "load" => results::load(request),
        "rank" => results::rank(request),
        "restore" => results::restore(request),
        "report" => results::report(request),
        "format" => results::format(request),
        "write" => results::write(request),
        _ => Err(Error::input(format!("there is no command `{command}`"))),
    }
}

/// A running command.
#[pyclass(frozen, module = "electio._native")]
pub struct Task {
    link: Arc<Link>,
    outcomes: mpsc::Sender<String>,
}

#[pymethods]
impl Task {
    /// Starts a command. `data` has one entry for each model or fit.
    #[new]
    fn new(
        command: String,
        options: &str,
        data: Vec<Option<Data>>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let (link, (outcomes, receiver)) = (Arc::<Link>::default(), mpsc::channel());
        let options = Options::parse(options).map_err(exception)?;
        let request = Request { options, data, link: Arc::clone(&link), outcomes: receiver };
        pool(threads)?.spawn(move || {
            let ending = catch_unwind(AssertUnwindSafe(|| run(&command, &request)));
            request.link.announce(|state| state.ending = Some(ending));
        });
        Ok(Self { link, outcomes })
    }

    /// Waits, without the GIL, for an order, the end, or `wake`. Returns whether the command has ended.
    fn wait(&self, py: Python<'_>, milliseconds: u64) -> bool {
        py.detach(|| {
            let patience = Duration::from_millis(milliseconds);
            let waited =
                self.link.changed.wait_timeout_while(self.link.state(), patience, |state| !state.has_news);
            let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            state.has_news = false;
            state.ending.is_some()
        })
    }

    /// Ends a `wait`, from any thread.
    fn wake(&self) {
        self.link.announce(|_| {});
    }

    /// What the work is doing.
    fn message(&self) -> String {
        self.link.state().message.clone()
    }

    /// Asks the work to end as soon as it can.
    fn cancel(&self) {
        self.link.cancelled.store(true, Ordering::Relaxed);
    }

    /// The new orders for the executor, each a name and its bytes.
    fn orders(&self) -> Vec<Order> {
        std::mem::take(&mut self.link.state().orders)
    }

    /// Hands in the outcome of a job.
    fn deliver(&self, outcome: String) {
        // The work may be over, and then nobody listens.
        let _ = self.outcomes.send(outcome);
    }

    /// The answer of a command that has ended, as JSON, and its table if it has one.
    fn answer(&self) -> PyResult<(String, Option<Table>)> {
        let ending = self.link.state().ending.take();
        match ending.ok_or_else(|| PyRuntimeError::new_err("the task has not ended"))? {
            Ok(answer) => answer.map(|answer| (answer.to_json(), answer.table.map(Table))).map_err(exception),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    }
}
