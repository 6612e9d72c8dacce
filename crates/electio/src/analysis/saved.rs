//! Finds the data of a saved fit again, wherever its folder has gone.

use std::path::{Path, PathBuf};

use electio_table::Table;

use super::fitted::damaged;
use crate::error::{Error, Result};
use crate::fit::{Fit, fingerprint, hash_in};
use crate::spec::{JoinSpec, Spec};

impl Fit {
    /// Reads the file `path` as the model reads its data or, without one, the data of the estimation. The tables that the
    /// model joins are those of the estimation.
    ///
    /// # Errors
    /// Without `path`, also if those data are gone or have changed.
    pub fn read_data(&self, path: Option<&Path>) -> Result<Table> {
        self.completed(self.read_main(path)?, path.is_none())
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

    /// Adds the joined tables of the estimation that `main` does not carry. It fails if one of those has changed, or if
    /// `main` has and is the fit's own.
    pub(crate) fn completed(&self, main: Table, is_own: bool) -> Result<Table> {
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
        if own.is_empty() && !is_own {
            return Ok(table);
        }
        let found = fingerprint(&table, spec.wanted_columns().as_deref());
        let has_changed = |name| hash_in(&found, name) != hash_in(&self.record.data_fingerprint, name);
        let (path, option) = match own.iter().find(|join| has_changed(Some(&join.name))) {
            Some(JoinSpec { name, path, .. }) => (path, format!("--join {name}=FILE")),
            None if is_own && has_changed(None) => (&self.record.data_path, "--data".to_owned()),
            None => return Ok(table),
        };
        Err(Error::input(format!("{} has changed since the fit", path.clone().unwrap_or_default().display()))
            .with_help(format!(
                "estimate the model again, or name the file with {option} to use it as new data"
            )))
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
