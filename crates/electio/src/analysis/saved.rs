//! Finds the data of a saved fit again, wherever its folder has gone.

use std::path::Path;

use electio_table::Table;

use super::fitted::damaged;
use crate::error::{Error, Result};
use crate::fit::{Fit, fingerprint};
use crate::spec::Spec;

impl Fit {
    /// Reads the file `path` as the model reads its data or, without one, the data of the estimation.
    ///
    /// # Errors
    /// Without `path`, also if those data are gone or have changed.
    pub fn read_data(&self, path: Option<&Path>) -> Result<Table> {
        let spec = self.spec()?;
        // All columns are read, since a scenario or a filter may use any.
        let read = |path: &Path| Ok(Table::read(path, &spec.data.read, None)?);
        if let Some(path) = path {
            return read(path);
        }
        let Some(path) = &self.record.data_path else {
            return Err(Error::input("the data of this fit did not come from a file")
                .with_help("pass them with --data FILE"));
        };
        if !path.exists() {
            return Err(Error::io(path, "the data of this fit are no longer there")
                .with_help("say where they are with --data FILE"));
        }
        let table = read(path)?;
        if self.has_fingerprint_of(&spec, &table) {
            return Ok(table);
        }
        Err(Error::input(format!("{} has changed since the fit", path.display()))
            .with_help("estimate the model again, or name the file with --data to use it as new data"))
    }

    pub(super) fn spec(&self) -> Result<Spec> {
        self.record.spec().map_err(|error| damaged(error.message()))
    }

    /// Whether the columns that the model reads are those of the estimation.
    pub fn has_fingerprint_of(&self, spec: &Spec, table: &Table) -> bool {
        let wanted = spec.wanted_columns();
        fingerprint(table, wanted.as_deref()) == self.record.data_fingerprint
    }

    /// Takes `nearby` for the data, unless only the recorded file has the data of the estimation.
    pub(crate) fn prefer_data_at(&mut self, nearby: &Path) {
        let Ok(nearby) = nearby.canonicalize() else { return };
        let recorded = self.record.data_path.as_ref().and_then(|path| path.canonicalize().ok());
        if recorded.as_ref() == Some(&nearby) {
            return;
        }
        let before = self.record.data_path.replace(nearby);
        if recorded.is_some() && self.read_data(None).is_err() {
            self.record.data_path = before;
        }
    }
}
