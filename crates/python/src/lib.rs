//! `electio._native`, the Rust half of the Python package. Options and results cross as JSON.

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
    module.add_class::<task::Worker>()?;
    module.add_class::<table::Table>()?;
    module.add_class::<task::Task>()?;
    module.add_function(wrap_pyfunction!(wanted, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}
