//! One command, running on threads of its own while Python watches.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use electio::command::{self, Answer, Arguments, Data, Form, Request};
use electio::{Progress, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::remote::Remote;
use crate::table::Table;
use crate::{exception, pool};

/// `share` with what every worker needs once, `job` with a job's JSON, or `cancel`.
pub type Order = (&'static str, Vec<u8>);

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

/// A table, a fit's own table in a tuple, a path, or a list of the main table and of the others with their names.
fn as_data(object: Bound<'_, PyAny>) -> PyResult<Data> {
    if let Ok(table) = object.cast::<Table>() {
        Ok(Data::Frame(table.get().0.clone()))
    } else if let Ok(list) = object.cast::<PyList>() {
        let (main, joined): (Option<Bound<'_, PyAny>>, Vec<(String, Bound<'_, PyAny>)>) =
            list.to_tuple().extract()?;
        let joined =
            joined.into_iter().map(|(name, data)| Ok((name, as_data(data)?))).collect::<PyResult<_>>()?;
        Ok(Data::Several(main.map(as_data).transpose()?.map(Box::new), joined))
    } else if let Ok((own,)) = object.extract::<(Bound<'_, Table>,)>() {
        Ok(Data::Own(own.get().0.clone()))
    } else {
        object.extract().map(Data::File)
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
        data: Vec<Option<Bound<'_, PyAny>>>,
        products: Option<Bound<'_, PyAny>>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let (link, (outcomes, receiver)) = (Arc::<Link>::default(), mpsc::channel());
        let mut request =
            Request::new(Arguments::parse(options).map_err(exception)?, Form::Object, link.clone());
        request.data = data.into_iter().map(|data| data.map(as_data).transpose()).collect::<PyResult<_>>()?;
        request.products = products.map(as_data).transpose()?;
        request.out = request.arguments.get("out").map_err(exception)?;
        if request.arguments.get("remote").map_err(exception)? {
            request.cluster = Some(Box::new(Remote { link: Arc::clone(&link), outcomes: receiver }));
        }
        let watcher = Arc::clone(&link);
        pool(threads)?.spawn(move || {
            let ending = catch_unwind(AssertUnwindSafe(|| command::run(&command, request)));
            watcher.announce(|state| state.ending = Some(ending));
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
            Ok(answer) => answer
                .and_then(|answer| Ok((answer.to_object()?, answer.table.map(Table))))
                .map_err(exception),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    }
}
