//! How long work reports what it is doing, and learns that it should stop.

/// A watcher of long work. Its methods are called often, from any thread.
pub trait Progress: Sync {
    /// The work is now at the stage that `message` describes.
    fn update(&self, _message: &str) {}

    /// Something that the user should know before the work ends. The result has it among its notes too.
    fn warn(&self, _message: &str) {}

    /// Whether the work should end as soon as it can.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Shows nothing and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Progress for Silent {}

impl Default for &dyn Progress {
    fn default() -> Self {
        &Silent
    }
}

/// Passes progress on under a heading.
pub(crate) struct Headed<'a>(pub &'a str, pub &'a dyn Progress);

impl Progress for Headed<'_> {
    fn update(&self, message: &str) {
        self.1.update(&format!("{}: {message}", self.0));
    }

    fn is_cancelled(&self) -> bool {
        self.1.is_cancelled()
    }
}
