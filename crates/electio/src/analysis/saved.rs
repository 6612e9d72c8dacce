//! Finds the data of a saved fit again, wherever its folder has gone.

use std::path::{Path, PathBuf};

use electio_table::Table;

use super::fitted::damaged;
use crate::error::{Error, Result};
use crate::fit::{Fit, fingerprint};
use crate::spec::{JoinSpec, Spec};

impl Fit {
    /// Reads the file `path` as the model reads its data or, without one, the data of the estimation. The tables that the
    /// model joins are those of the estimation.
    ///
    /// # Errors
    /// Without `path`, also if those data are gone or have changed.
    pub fn read_data(&self, path: Option<&Path>) -> Result<Table> {
        let table = self.with_joined_tables(self.read_main(path)?)?;
        if path.is_none() {
            self.ensure_unchanged(&table)?;
        }
        Ok(table)
    }

    /// The same for the main table alone, and unchecked. All columns are read, since a scenario or a filter may use any.
    pub(crate) fn read_main(&self, path: Option<&Path>) -> Result<Table> {
        let own = || match &self.record.data_path {
            None => Err(Error::input("the data of this fit did not come from a file")
                .with_help("pass them with --data FILE")),
            Some(path) if !path.exists() => Err(Error::io(path, "the data of this fit are no longer there")
                .with_help("say where they are with --data FILE")),
            Some(path) => Ok(path.as_path()),
        };
        Ok(Table::read(path.map_or_else(own, Ok)?, &self.spec()?.data.read, None)?)
    }

    /// Adds the joined tables of the estimation that `main` does not carry, unless they have changed.
    pub(crate) fn with_joined_tables(&self, main: Table) -> Result<Table> {
        let spec = self.spec()?;
        let own: Vec<_> =
            spec.data.joins.iter().filter(|join| main.companion(&join.name).is_none()).collect();
        if let Some((name, path)) =
            own.iter().find_map(|join| Some((&join.name, join.path.as_ref().filter(|own| !own.exists())?)))
        {
            return Err(Error::io(path, "this table of the fit is no longer there")
                .with_help(format!("say where it is with --join {name}=FILE")));
        }
        let table = spec.data.with_joined_tables(main, None)?;
        let found = if own.is_empty() {
            String::new()
        } else {
            fingerprint(&table, spec.wanted_columns().as_deref())
        };
        let part = |all: &str, name: &str| {
            all.split('+').find_map(|own| Some(own.strip_prefix(name)?.strip_prefix(':')?.to_owned()))
        };
        match own
            .iter()
            .find(|join| part(&found, &join.name) != part(&self.record.data_fingerprint, &join.name))
        {
            None => Ok(table),
            Some(JoinSpec { name, path, .. }) => Err(Error::input(format!(
                "{} has changed since the fit",
                path.clone().unwrap_or_default().display()
            ))
            .with_help(format!(
                "estimate the model again, or name the file with --join {name}=FILE to use it as new data"
            ))),
        }
    }

    pub(crate) fn ensure_unchanged(&self, table: &Table) -> Result<()> {
        if self.has_fingerprint_of(&self.spec()?, table) {
            return Ok(());
        }
        let path = self.record.data_path.clone().unwrap_or_default();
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

    /// Takes the file that is `nearby` for each table, unless only the recorded files have the data of the estimation.
    pub(crate) fn prefer_data_at<'a>(&mut self, nearby: impl Fn(&Path) -> Option<&'a PathBuf>) {
        let mut has_rival = false;
        let before: Vec<_> = self.record.paths().cloned().collect();
        for path in self.record.paths_mut().flatten() {
            let (recorded, nearby) =
                (path.canonicalize().ok(), nearby(path).and_then(|own| own.canonicalize().ok()));
            if let Some(nearby) = nearby.filter(|own| Some(own) != recorded.as_ref()) {
                (*path, has_rival) = (nearby, has_rival || recorded.is_some());
            }
        }
        if has_rival && self.read_data(None).is_err() {
            self.record.paths_mut().zip(before).for_each(|(path, before)| *path = before);
        }
    }
}
