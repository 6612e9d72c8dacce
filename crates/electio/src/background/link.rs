//! What work on other threads tells its watcher.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::command::Answer;
use crate::{Progress, Result};

/// `share` with what every worker needs once, `job` with a job's JSON, or `cancel`.
pub type Order = (&'static str, Vec<u8>);

/// What the work and its watcher share.
#[derive(Default)]
pub(super) struct Link {
    state: Mutex<State>,
    pub changed: Condvar,
    pub cancelled: AtomicBool,
}

#[derive(Default)]
pub(super) struct State {
    pub message: String,
    pub orders: Vec<Order>,
    pub ending: Option<std::thread::Result<Result<Answer>>>,
    pub has_news: bool,
}

impl Link {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn announce(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        state.has_news = true;
        self.changed.notify_all();
    }

    /// Passes an order to the executor.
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
