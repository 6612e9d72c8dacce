//! Tables to and from Python.

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use electio::background::pool;
use electio::{Column, Error};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyCapsule};

use crate::exception;

/// Typed columns, which own their cells.
#[pyclass(frozen, module = "electio._native")]
pub struct Table(pub electio::Table);

#[pymethods]
impl Table {
    /// Restores a pickled table.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        electio::Table::from_bytes(bytes).map(Self).map_err(|error| exception(error.into()))
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.to_bytes(),)
    }

    /// Copies what `__arrow_c_stream__` returned. `unread` names the frame's other columns.
    #[staticmethod]
    fn from_arrow(
        capsule: &Bound<'_, PyCapsule>,
        unread: Vec<String>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let (stream, pool) = (take_stream(capsule)?, pool(threads).map_err(exception)?);
        let read = move || {
            let batches = RecordBatchStreamReader::try_new(stream)
                .map_err(|cause| Error::input(format!("the data frame cannot be read: {cause}")))?;
            Ok(Self(electio::Table::from_arrow("the data frame", batches)?.with_unread(&unread)))
        };
        capsule.py().detach(|| pool.install(read)).map_err(exception)
    }

    /// Each usable column's name, its numbers as native doubles, and its cells as text if it has any text.
    fn columns<'py>(&self, py: Python<'py>) -> Vec<(&str, Bound<'py, PyByteArray>, Option<Labels>)> {
        let names = self.0.names().iter();
        let columns = names.filter_map(|name| Some((name.as_str(), self.0.column(name).ok()??)));
        let bytes = |column: &Column| {
            let doubles: Vec<[u8; 8]> = column.numbers().iter().map(|x| x.to_ne_bytes()).collect();
            PyByteArray::new(py, doubles.as_flattened())
        };
        columns.map(|(name, column)| (name, bytes(column), column.labels())).collect()
    }
}

type Labels = Vec<Option<String>>;

/// Moves the stream out of its capsule. This is the crate's only unsafe code.
#[allow(unsafe_code)]
fn take_stream(capsule: &Bound<'_, PyCapsule>) -> PyResult<FFI_ArrowArrayStream> {
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by the Arrow PyCapsule interface, a capsule of this name points to an initialised ArrowArrayStream.
    // We hold the capsule and the GIL. `from_raw` leaves a released stream, which the capsule's destructor skips.
    Ok(unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) })
}
