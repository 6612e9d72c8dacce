//! What Python asks for: options, models, fits and data.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use electio::spec::DataSpec;
use electio::{Error, Fit, Folder, Output, Result, SearchSpec, Spec, Stored, Table};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::task::Link;

/// Data in place of those that a model names.
#[derive(FromPyObject)]
pub enum Data {
    Frame(#[pyo3(from_py_with = table_of)] Table),
    /// The frame that a fit was estimated on, which the user may have changed since.
    Own(#[pyo3(from_py_with = only_table_of)] Table),
    File(PathBuf),
}

fn table_of(object: &Bound<'_, PyAny>) -> PyResult<Table> {
    Ok(object.cast::<crate::table::Table>()?.get().0.clone())
}

fn only_table_of(object: &Bound<'_, PyAny>) -> PyResult<Table> {
    table_of(&object.extract::<(Bound<'_, PyAny>,)>()?.0)
}

/// Keyword arguments.
pub struct Options(Map<String, Value>);

impl Options {
    pub fn parse(text: &str) -> Result<Self> {
        let unreadable = |cause| Error::input(format!("the arguments cannot be read: {cause}"));
        serde_json::from_str(text).map(Self).map_err(unreadable)
    }

    /// An argument; one that is absent is `None`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(self.0.get(name).unwrap_or(&Value::Null)).map_err(|cause| {
            let cause = ["usize", "u64"]
                .iter()
                .fold(cause.to_string(), |cause, word| cause.replace(word, "a whole number, 0 or more"));
            Error::input(format!("argument `{name}`: {}", cause.replace("f64", "a number")))
        })
    }

    /// The model at `index` of `specs`, which is a path, the text of a file, or a dictionary.
    pub fn model(&self, index: usize) -> Result<Spec> {
        match &self.0["specs"][index] {
            Value::String(text) if text.contains('\n') => Spec::parse(text, "the model", ""),
            Value::String(path) => Spec::read(path),
            other => Spec::from_json(other.clone()),
        }
    }

    /// The only entry of `specs`, as a search file.
    pub fn search(&self) -> Result<SearchSpec> {
        match &self.0["specs"][0] {
            Value::String(text) if text.contains('\n') => SearchSpec::parse(text, "the search", ""),
            Value::String(path) => SearchSpec::read(path),
            other => SearchSpec::from_json(other.clone()),
        }
    }

    /// The result at `index` of `results`, each of which is JSON text.
    pub fn result<T: Stored>(&self, index: usize) -> Result<T> {
        T::from_json(self.0["results"][index].as_str().unwrap_or_default(), "the Python object")
    }
}

/// Everything that a command is given.
pub struct Request {
    pub options: Options,
    pub data: Vec<Option<Data>>,
    pub link: Arc<Link>,
    /// The outcomes of the jobs that were sent to Python's executor.
    pub outcomes: mpsc::Receiver<String>,
}

impl Request {
    /// See [`Options::get`].
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.options.get(name)
    }

    /// The data given for the model or fit at `index`.
    pub fn given(&self, index: usize) -> Option<&Data> {
        self.data.get(index)?.as_ref()
    }

    /// The output folder of a run that reads the data files that are given, and these.
    pub fn folder<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Option<Folder>> {
        let given = self
            .data
            .iter()
            .filter_map(|data| if let Some(Data::File(path)) = data { Some(path) } else { None });
        let folder = self.get::<Option<PathBuf>>("out")?.map(Folder::create).transpose()?;
        Ok(folder.map(|folder| folder.reading(inputs).reading(given)))
    }

    /// The same, if `output` can be saved in it. Call this before the work, so that none is wasted.
    pub fn folder_for<'a>(
        &self,
        output: &Output,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Option<Folder>> {
        self.folder(inputs)?.map(|folder| folder.ready_for(output)).transpose()
    }

    /// Points a model at the data given for it, and returns them if they are a frame.
    pub fn redirect(&self, index: usize, spec: &mut DataSpec) -> Option<Table> {
        match self.given(index)? {
            Data::File(path) => {
                spec.path = Some(path.clone());
                None
            }
            Data::Frame(table) | Data::Own(table) => {
                // No result may claim to come from the file that the model names.
                spec.path = None;
                Some(table.clone())
            }
        }
    }

    /// A model with the seed applied, and its data if they are a frame.
    pub fn model(&self, index: usize) -> Result<(Spec, Option<Table>)> {
        let mut spec = self.options.model(index)?;
        spec.draws.seed = self.get::<Option<u64>>("seed")?.unwrap_or(spec.draws.seed);
        let frame = self.redirect(index, &mut spec.data);
        Ok((spec, frame))
    }

    /// A model with the seed applied, and its data.
    pub fn model_with_data(&self, index: usize) -> Result<(Spec, Table)> {
        let (spec, frame) = self.model(index)?;
        let table = frame_or_file(frame, &spec.data, || spec.read_data(None))?;
        Ok((spec, table))
    }

    /// A fit with the data given for it, or else with its own.
    pub fn fit_with_data(&self, index: usize) -> Result<(Fit, Table)> {
        let fit: Fit = self.options.result(index)?;
        let table = match self.given(index) {
            Some(Data::Own(table)) if !fit.has_fingerprint_of(&fit.record.spec()?, table) => {
                return Err(Error::input("the data frame has changed since the fit").with_help(
                    "estimate the model again, or pass the frame as `data` to use it as new data",
                ));
            }
            Some(Data::Frame(table) | Data::Own(table)) => table.clone(),
            Some(Data::File(path)) => fit.read_data(Some(path))?,
            None if fit.record.data_path.is_none() => {
                return Err(Error::input(
                    "this fit was estimated on a data frame, which is not saved or pickled",
                )
                .with_help("pass the frame as `data`"));
            }
            None => fit.read_data(None)?,
        };
        Ok((fit, table))
    }
}

/// The frame, or else what `read` makes of the file that a model names.
pub fn frame_or_file(
    frame: Option<Table>,
    spec: &DataSpec,
    read: impl FnOnce() -> Result<Table>,
) -> Result<Table> {
    match (frame, &spec.path) {
        (Some(frame), _) => Ok(frame),
        (None, Some(_)) => read(),
        (None, None) => Err(Error::input("no data are named")
            .with_help("pass a data frame or a path as `data`, or set `path` under [data]")),
    }
}
