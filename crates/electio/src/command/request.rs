//! What a command is given, and how it chooses its data and its folder.

use std::path::PathBuf;
use std::sync::Arc;

use electio_table::Table;
use serde::de::DeserializeOwned;

use super::answer::Form;
use super::arguments::Arguments;
use crate::analysis::BootstrapExecutor;
use crate::error::{Error, Result};
use crate::search::Executor;
use crate::spec::DataSpec;
use crate::{Fit, Folder, Output, Progress, SearchSpec, Spec};

/// Data in place of those that a model names.
pub enum Data {
    /// A table in memory.
    Frame(Table),
    /// The frame that a fit was estimated on, which the user may have changed since.
    Own(Table),
    /// A data file.
    File(PathBuf),
}

/// Other processes or machines, which fit the models of a search or a bootstrap.
pub trait Cluster: BootstrapExecutor + Send {
    /// Sends the workers what they need for a search, and gives what takes its jobs.
    fn for_search(&self, spec: &SearchSpec, table: &Table) -> Box<dyn Executor + '_>;
}

/// Everything that a command is given.
#[non_exhaustive]
pub struct Request {
    /// The options.
    pub arguments: Arguments,
    /// What the answer should hold.
    pub form: Form,
    /// The watcher of the work.
    pub progress: Arc<dyn Progress + Send>,
    /// The model or search files, in place of the argument `specs`.
    pub files: Vec<PathBuf>,
    /// The fits, in place of the argument `results`.
    pub fits: Vec<Fit>,
    /// The data of each model or fit, or one entry for all.
    pub data: Vec<Option<Data>>,
    /// A table besides the data: the products of a simulated market, or the targets of a calibration.
    pub products: Option<Data>,
    /// The folder to save in.
    pub out: Option<PathBuf>,
    /// What fits the models, if not this process's threads.
    pub cluster: Option<Box<dyn Cluster>>,
}

impl Request {
    /// A request with nothing but these.
    pub fn new(arguments: Arguments, form: Form, progress: Arc<dyn Progress + Send>) -> Self {
        Self {
            arguments,
            form,
            progress,
            files: vec![],
            fits: vec![],
            data: vec![],
            products: None,
            out: None,
            cluster: None,
        }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.arguments.get(name)
    }

    /// The data given for the model or fit at `index`.
    pub(super) fn given(&self, index: usize) -> Option<&Data> {
        self.data.get(index).or(self.data.first())?.as_ref()
    }

    /// The output folder of a run that reads the files that are given, and these.
    pub(super) fn folder<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Option<Folder>> {
        let data = (self.data.iter().chain([&self.products]))
            .filter_map(|data| if let Some(Data::File(path)) = data { Some(path) } else { None });
        let folder = self.out.as_ref().map(Folder::create).transpose()?;
        Ok(folder.map(|folder| folder.reading(inputs).reading(data)))
    }

    /// The same, if `output` can be saved in it. Call this before the work, so that none is wasted.
    pub(super) fn folder_for<'a>(
        &self,
        output: &Output,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Option<Folder>> {
        self.folder(inputs)?.map(|folder| folder.ready_for(output)).transpose()
    }

    /// Points a model at the data given for it. No result of a frame may claim to come from a file.
    pub(super) fn redirect(&self, index: usize, spec: &mut DataSpec) {
        match self.given(index) {
            Some(Data::File(path)) => spec.path = Some(path.clone()),
            Some(Data::Frame(_) | Data::Own(_)) => spec.path = None,
            None => {}
        }
    }

    /// A model, with the seed and the data that are given.
    pub(super) fn model(&self, index: usize) -> Result<Spec> {
        let given = || Spec::from_root(&self.arguments.document(index, "the model")?.root());
        let mut spec = self.files.get(index).map_or_else(given, Spec::read)?;
        spec.draws.seed = self.get::<Option<u64>>("seed")?.unwrap_or(spec.draws.seed);
        self.redirect(index, &mut spec.data);
        Ok(spec)
    }

    /// The frame that is given, or else what `read` makes of the file that a model names.
    pub(super) fn table(
        &self,
        index: usize,
        spec: &DataSpec,
        read: impl FnOnce() -> Result<Table>,
    ) -> Result<Table> {
        match self.given(index) {
            Some(Data::Frame(table) | Data::Own(table)) => Ok(table.clone()),
            None if spec.path.is_none() && self.form == Form::Object => {
                Err(Error::input("no data are named")
                    .with_help("pass a data frame or a path as `data`, or set `path` under [data]"))
            }
            _ => read(),
        }
    }

    pub(super) fn fit(&self, index: usize) -> Result<Fit> {
        self.fits.get(index).cloned().map_or_else(|| self.arguments.result(index), Ok)
    }

    /// The data given for a fit, or else its own.
    pub(super) fn table_of(&self, index: usize, fit: &Fit) -> Result<Table> {
        match self.given(index) {
            Some(Data::Own(table)) if !fit.has_fingerprint_of(&fit.record.spec()?, table) => {
                Err(Error::input("the data frame has changed since the fit")
                    .with_help("estimate the model again, or pass the frame as `data` to use it as new data"))
            }
            Some(Data::Frame(table) | Data::Own(table)) => Ok(table.clone()),
            Some(Data::File(path)) => fit.read_data(Some(path)),
            None if fit.record.data_path.is_none() && self.form == Form::Object => {
                Err(Error::input("this fit was estimated on a data frame, which is not saved or pickled")
                    .with_help("pass the frame as `data`"))
            }
            None => fit.read_data(None),
        }
    }
}
