//! A running command, and the worker of an executor, as Python's classes. Whatever waits lets go of the GIL.

use std::time::Duration;

use electio::background::{self, Order};
use electio::command::{Arguments, Data};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::exception;
use crate::table::Table;

/// A table, a fit's own table in a tuple, a path, or a list of the main table and of the others with their names.
fn as_data(object: Bound<'_, PyAny>) -> PyResult<Data> {
    if let Ok(table) = object.cast::<Table>() {
        Ok(Data::Frame(table.get().0.clone()))
    } else if let Ok(list) = object.cast::<PyList>() {
        let main: Option<Bound<'_, PyAny>> = list.get_item(0)?.extract()?;
        let joined: Vec<(String, Bound<'_, PyAny>)> = list.get_item(1)?.extract()?;
        let joined =
            joined.into_iter().map(|(name, data)| Ok((name, as_data(data)?))).collect::<PyResult<_>>()?;
        Ok(Data::Several(main.map(as_data).transpose()?.map(Box::new), joined))
    } else if let Ok((own,)) = object.extract::<(Bound<'_, Table>,)>() {
        Ok(Data::Own(own.get().0.clone()))
    } else {
        object.extract().map(Data::File)
    }
}

/// See [`background::Task`].
#[pyclass(frozen, module = "electio._native")]
pub struct Task(background::Task);

#[pymethods]
impl Task {
    #[new]
    fn new(
        command: String,
        options: &str,
        data: Vec<Option<Bound<'_, PyAny>>>,
        products: Option<Bound<'_, PyAny>>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let arguments = Arguments::parse(options).map_err(exception)?;
        let data = data.into_iter().map(|data| data.map(as_data).transpose()).collect::<PyResult<_>>()?;
        let products = products.map(as_data).transpose()?;
        background::Task::start(command, arguments, data, products, threads).map(Self).map_err(exception)
    }

    fn wait(&self, py: Python<'_>, milliseconds: u64) -> bool {
        py.detach(|| self.0.wait(Duration::from_millis(milliseconds)))
    }

    fn wake(&self) {
        self.0.wake();
    }

    fn message(&self) -> String {
        self.0.message()
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn orders(&self) -> Vec<Order> {
        self.0.orders()
    }

    fn deliver(&self, outcome: String) {
        self.0.deliver(outcome);
    }

    /// The answer of a command that has ended, as JSON, and its table if it has one.
    fn answer(&self) -> PyResult<(String, Option<Table>)> {
        let answer = self.0.answer().ok_or_else(|| PyRuntimeError::new_err("the task has not ended"))?;
        answer.and_then(|answer| Ok((answer.to_object()?, answer.table.map(Table)))).map_err(exception)
    }
}

/// See [`background::Worker`].
#[pyclass(frozen, module = "electio._native")]
pub struct Worker(background::Worker);

#[pymethods]
impl Worker {
    #[new]
    fn new(py: Python<'_>, shared: &[u8]) -> PyResult<Self> {
        py.detach(|| background::Worker::new(shared)).map(Self).map_err(exception)
    }

    fn run(&self, py: Python<'_>, job: &[u8]) -> PyResult<String> {
        py.detach(|| self.0.run(job)).map_err(exception)
    }
}
