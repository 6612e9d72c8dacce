//! `electio._native`, the Rust half of the Python package. Options and results cross as JSON.
//!
//! No Rust thread ever calls Python. Work runs as a [`task::Task`] that Python polls, so Python alone handles
//! signals, progress and executors, and may abandon a task at any time.

mod remote;
mod table;
mod task;

use std::ffi::OsString;

use electio::command::Arguments;
use electio::{Error, ErrorKind};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(electio._errors, InputError);
import_exception!(electio._errors, EstimationError);
import_exception!(electio._errors, FileError);

/// The Python exception for an error, with the message that the command line prints.
fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Input => InputError::new_err(message),
        ErrorKind::Estimation => EstimationError::new_err(message),
        ErrorKind::Io => FileError::new_err(message),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

/// Threads for one call. Rayon's global pool must never start, since a forked child would wait for it for ever.
fn pool(threads: Option<usize>) -> PyResult<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    pool.map_err(|cause| {
        exception(Error::input(format!("cannot start threads: {cause}")).with_help("lower `threads`"))
    })
}

/// Runs the command line, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| electio_cli::run(arguments))
}

/// Whether the one model or search in `options` reads each of these columns.
#[pyfunction]
fn wanted(command: &str, options: &str, names: Vec<String>) -> PyResult<Vec<bool>> {
    Arguments::parse(options).and_then(|arguments| arguments.reads(command, &names)).map_err(exception)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<remote::Worker>()?;
    module.add_class::<table::Table>()?;
    module.add_class::<task::Task>()?;
    module.add_function(wrap_pyfunction!(wanted, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}
