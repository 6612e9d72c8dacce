//! What a command is given, and how it chooses its data and its folder.

use std::path::PathBuf;
use std::sync::Arc;

use electio_table::{MAIN, Table};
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
    /// Data for some of the tables that a model joins, by name, and perhaps for its main table.
    Several(Option<Box<Data>>, Vec<(String, Data)>),
}

impl Data {
    fn files(&self) -> Vec<&PathBuf> {
        match self {
            Self::File(path) => vec![path],
            Self::Several(main, joined) => main
                .as_deref()
                .into_iter()
                .chain(joined.iter().map(|(_, own)| own))
                .flat_map(Self::files)
                .collect(),
            Self::Frame(_) | Self::Own(_) => Vec::new(),
        }
    }

    /// These data as the table that has this name in `spec`.
    pub(super) fn as_table(&self, spec: &DataSpec, name: &str, wanted: Option<&[String]>) -> Result<Table> {
        let read = if name == MAIN { &spec.read } else { &spec.joins[spec.join_named(name)?].read };
        match self {
            Self::File(path) => Ok(Table::read(path, read, wanted)?),
            Self::Frame(table) | Self::Own(table) => {
                Ok(table.clone().with_source(format!("the frame `{name}`")))
            }
            Self::Several(..) => Err(Error::input(format!("`{name}` must be one table"))),
        }
    }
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
    /// A table besides the data: the products of a simulated market, the targets of a calibration, or
    /// [several](Data::Several) that a scenario puts in the place of the model's.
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

    /// Whether any table is given for the model or fit at `index`.
    pub(super) fn has_data(&self, index: usize) -> bool {
        !matches!(self.parts(index), (None, []))
    }

    /// What is given for its main table.
    pub(super) fn main_data(&self, index: usize) -> Option<&Data> {
        self.parts(index).0
    }

    /// The same, and the data for joined tables.
    fn parts(&self, index: usize) -> (Option<&Data>, &[(String, Data)]) {
        match self.data.get(index).or(self.data.first()).and_then(Option::as_ref) {
            Some(Data::Several(main, joined)) => (main.as_deref(), joined),
            main => (main, &[]),
        }
    }

    /// `main` with the joined tables that are given, of which files give the `wanted` columns.
    fn with_given_tables(
        &self,
        index: usize,
        spec: &DataSpec,
        mut main: Table,
        wanted: Option<&[String]>,
    ) -> Result<Table> {
        for (name, data) in self.parts(index).1 {
            spec.join_named(name)?;
            main = main.with_companion(name, &data.as_table(spec, name, wanted)?);
        }
        Ok(main)
    }

    /// The output folder of a run that reads the files that are given, and these.
    pub(super) fn folder<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Option<Folder>> {
        let data = self.data.iter().chain([&self.products]).flatten().flat_map(Data::files);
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
        let ((main, joined), path) = (self.parts(index), |data: &Data| data.files().pop().cloned());
        main.into_iter().for_each(|data| spec.path = path(data));
        for (name, data) in joined {
            spec.joins.iter_mut().filter(|join| join.name == *name).for_each(|join| join.path = path(data));
        }
    }

    /// A model, with the seed and the data that are given.
    pub(super) fn model(&self, index: usize) -> Result<Spec> {
        let given = || Spec::from_root(&self.arguments.document(index, "the model")?.root());
        let mut spec = self.files.get(index).map_or_else(given, Spec::read)?;
        if let Some(seed) = self.get("seed")? {
            spec.draws.seed = seed;
            spec.data.sample.iter_mut().for_each(|sample| sample.seed = seed);
        }
        self.redirect(index, &mut spec.data);
        Ok(spec)
    }

    /// The frames that are given, and the `wanted` columns of the other tables that a [redirected](Self::redirect) model names.
    pub(super) fn table(&self, index: usize, spec: &DataSpec, wanted: Option<Vec<String>>) -> Result<Table> {
        let wanted = wanted.as_deref();
        let main = match self.main_data(index) {
            Some(Data::Frame(table) | Data::Own(table)) => table.clone(),
            None if spec.path.is_none() && self.form == Form::Object => {
                return Err(Error::input("no data are named")
                    .with_help("pass a data frame or a path as `data`, or set `path` under [data]"));
            }
            _ => spec.read_main(None, wanted)?,
        };
        spec.with_joined_tables(self.with_given_tables(index, spec, main, wanted)?, wanted)
    }

    pub(super) fn fit(&self, index: usize) -> Result<Fit> {
        self.fits.get(index).cloned().map_or_else(|| self.arguments.result(index), Ok)
    }

    /// The data given for a fit, or else its own.
    pub(super) fn table_of(&self, index: usize, fit: &Fit) -> Result<Table> {
        let ((given, joined), spec) = (self.parts(index), fit.record.spec()?);
        let main = match given {
            Some(Data::Frame(table) | Data::Own(table)) => table.clone(),
            Some(Data::File(path)) => fit.read_main(Some(path))?,
            None if fit.record.data_path.is_none() && self.form == Form::Object => {
                return Err(Error::input(
                    "this fit was estimated on a data frame, which is not stored with it",
                )
                .with_help("pass the frame as `data`"));
            }
            _ => fit.read_main(None)?,
        };
        let table = fit.completed(self.with_given_tables(index, &spec.data, main, None)?, given.is_none())?;
        let mut parts = given.into_iter().chain(joined.iter().map(|(_, own)| own));
        if self.has_data(index)
            && parts.all(|own| matches!(own, Data::Own(_)))
            && !fit.has_fingerprint_of(&spec, &table)
        {
            return Err(Error::input("the data frame has changed since the fit")
                .with_help("estimate the model again, or pass the frame as `data` to use it as new data"));
        }
        Ok(table)
    }
}
