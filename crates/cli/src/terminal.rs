//! Results on standard output, and progress on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use electio::{Error, Progress, Result};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Writes to standard output. A reader that has left, as `head` does, is no error.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("standard output", cause)),
        _ => Ok(()),
    }
}

/// Writes text to standard output.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    let text = text.to_string();
    print_with(|out| out.write_all(text.as_bytes()))
}

/// Writes a line to standard error.
pub fn remark(text: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// For work that has something to show when it is cut short: the first Ctrl-C cancels it, and only the second ends
/// the program.
pub fn catch_interrupt() {
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

/// Progress for work that takes over a second: one changing line on a terminal, else a line now and then.
pub struct Status {
    began: Instant,
    is_terminal: bool,
    /// When the next line is due, and the length of the one that is showing.
    state: Mutex<(Duration, usize)>,
}

impl Status {
    pub fn new() -> Self {
        Self {
            began: Instant::now(),
            is_terminal: io::stderr().is_terminal(),
            state: Mutex::new((Duration::from_secs(1), 0)),
        }
    }
}

impl Progress for Status {
    fn update(&self, message: &str) {
        let elapsed = self.began.elapsed();
        let Some(mut state) = self.state.try_lock().ok().filter(|state| elapsed >= state.0) else { return };
        let line = format!("{:.0} s  {message}", elapsed.as_secs_f64());
        if self.is_terminal {
            // A line that wraps could not be overwritten.
            let line: String = line.chars().take(79).collect();
            let _ = write!(io::stderr(), "\r{line:<0$}", state.1);
            *state = (elapsed + Duration::from_millis(100), line.chars().count());
        } else {
            remark(line);
            state.0 = elapsed + Duration::from_secs(5);
        }
    }

    fn warn(&self, message: &str) {
        remark(format!("Warning: {message}"));
    }

    fn is_cancelled(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        if let Ok(&mut (_, shown @ 1..)) = self.state.get_mut() {
            let _ = write!(io::stderr(), "\r{:shown$}\r", "");
        }
    }
}
