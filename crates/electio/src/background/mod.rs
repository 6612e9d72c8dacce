//! A command on threads of its own, for a language that polls it. No such thread calls the language, which alone
//! handles signals, progress and executors, and may abandon a task at any time.

mod link;
mod pool;
mod remote;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError, mpsc};
use std::time::Duration;

use self::link::Link;
pub use self::link::Order;
pub use self::pool::pool;
use self::remote::Remote;
pub use self::remote::Worker;
use crate::Result;
use crate::command::{self, Answer, Arguments, Data, Form, Request};

/// A running command.
pub struct Task {
    link: Arc<Link>,
    outcomes: mpsc::Sender<String>,
}

impl Task {
    /// Starts a command. `data` has one entry for each model or fit. With the argument `remote`, its models go out as
    /// [orders](Self::orders).
    pub fn start(
        command: String,
        arguments: Arguments,
        data: Vec<Option<Data>>,
        products: Option<Data>,
        threads: Option<usize>,
    ) -> Result<Self> {
        let (link, (outcomes, receiver)) = (Arc::<Link>::default(), mpsc::channel());
        let mut request = Request::new(arguments, Form::Object, link.clone());
        (request.data, request.products) = (data, products);
        request.out = request.arguments.get("out")?;
        if request.arguments.get("remote")? {
            request.cluster = Some(Box::new(Remote { link: Arc::clone(&link), outcomes: receiver }));
        }
        let watcher = Arc::clone(&link);
        pool(threads)?.spawn(move || {
            let ending = catch_unwind(AssertUnwindSafe(|| command::run(&command, request)));
            watcher.announce(|state| state.ending = Some(ending));
        });
        Ok(Self { link, outcomes })
    }

    /// Waits for an order, the end, or [`wake`](Self::wake). Returns whether the command has ended.
    pub fn wait(&self, patience: Duration) -> bool {
        let waited =
            self.link.changed.wait_timeout_while(self.link.state(), patience, |state| !state.has_news);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.has_news = false;
        state.ending.is_some()
    }

    /// Ends a `wait`, from any thread.
    pub fn wake(&self) {
        self.link.announce(|_| {});
    }

    /// What the work is doing.
    pub fn message(&self) -> String {
        self.link.state().message.clone()
    }

    /// Asks the work to end as soon as it can.
    pub fn cancel(&self) {
        self.link.cancelled.store(true, Ordering::Relaxed);
    }

    /// The new orders for the executor.
    pub fn orders(&self) -> Vec<Order> {
        std::mem::take(&mut self.link.state().orders)
    }

    /// Hands in the outcome of a job.
    pub fn deliver(&self, outcome: String) {
        // The work may be over, and then nobody listens.
        let _ = self.outcomes.send(outcome);
    }

    /// The answer, once, of a command that has ended. If the command panicked, so does this.
    pub fn answer(&self) -> Option<Result<Answer>> {
        let ending = self.link.state().ending.take()?;
        Some(ending.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}
