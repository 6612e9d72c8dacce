//! Reads the tables that `[data]` names.

use std::path::{Path, PathBuf};

use electio_table::Table;

use super::data::DataSpec;
use super::expression::Expr;
use crate::error::{Error, Result, listing};

impl DataSpec {
    /// Reads the columns that these sections and `expressions` use, from `path` or else from [`Self::path`].
    pub fn read_table<'a>(
        &'a self,
        path: Option<&Path>,
        expressions: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Table> {
        let wanted = self.wanted_columns(expressions);
        self.with_joined_tables(self.read_main(path, wanted.as_deref())?, wanted.as_deref())
    }

    /// The same for the main table alone.
    pub(crate) fn read_main(&self, path: Option<&Path>, wanted: Option<&[String]>) -> Result<Table> {
        let Some(path) = path.or(self.path.as_deref()) else {
            let error = Error::input("no data file is named")
                .with_help("set `path` under [data], or pass --data FILE");
            return Err(self.origin.at_key(error, "data"));
        };
        Ok(Table::read(path, &self.read, wanted)?)
    }

    /// `main` with each table to be joined that it does not carry yet, of which the `wanted` columns are read.
    pub fn with_joined_tables(&self, mut main: Table, wanted: Option<&[String]>) -> Result<Table> {
        for join in &self.joins {
            if main.companion(&join.name).is_none() {
                let path = join.path.as_ref().ok_or_else(|| join.not_given())?;
                main = main.with_companion(&join.name, &Table::read(path, &join.read, wanted)?);
            }
        }
        Ok(main)
    }

    /// The place among the joins of the one with this name.
    pub(crate) fn join_named(&self, name: &str) -> Result<usize> {
        let names = || self.joins.iter().map(|join| &join.name);
        names().position(|own| own == name).ok_or_else(|| {
            let help = match self.joins.len() {
                0 => "it has no [[data.join]]".to_owned(),
                _ => format!("its tables are {}", listing(names())),
            };
            Error::input(format!("the model joins no table `{name}`"))
                .with_help(help)
                .with_suggestion(name, names())
        })
    }

    /// The files of all its tables.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.path.iter().chain(self.joins.iter().flat_map(|join| &join.path))
    }
}
