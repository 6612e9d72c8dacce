//! Threads for one call.

use crate::{Error, Result};

const MOST_THREADS: usize = 1024;

/// So many threads, or one for each core. Rayon's global pool must never start in Python or R, since a forked child
/// would wait for it for ever.
pub fn pool(threads: Option<usize>) -> Result<rayon::ThreadPool> {
    if threads.is_some_and(|count| !(1..=MOST_THREADS).contains(&count)) {
        return Err(Error::input(format!(
            "argument `threads`: expected a whole number from 1 to {MOST_THREADS}"
        )));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    pool.map_err(|cause| Error::input(format!("cannot start threads: {cause}")).with_help("lower `threads`"))
}
