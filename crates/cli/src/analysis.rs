//! The options that the commands on a saved fit share.

use std::path::PathBuf;

use clap::Args;
use electio::analysis::Tabulated;
use electio::report::Saved;
use electio::{Fit, Folder, Result, Stored, Table};

use crate::common::Common;
use crate::terminal;

/// Where data come from, and where and how the result goes.
#[derive(Args)]
pub struct Output {
    #[command(flatten)]
    pub common: Common,

    /// Print the table as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

/// A saved fit.
#[derive(Args)]
pub struct Source {
    /// The folder that `estimate`, `compare` or `search` wrote
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,

    /// The model of a comparison, such as "mixed rrm" [default: that with the lowest BIC]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
}

impl Source {
    /// The folder's own fit, or else one of its comparison. Standard error names the best, if that is taken.
    pub fn load(&self) -> Result<Fit> {
        if self.model.is_none() && self.folder.join(Fit::FILE).is_file() {
            return Fit::load(&self.folder);
        }
        let saved = Saved::load(&self.folder)?;
        if let (Saved::Comparison(comparison), None) = (&saved, &self.model)
            && let Some(best) = comparison.best()
        {
            terminal::remark(format!(
                "Using \"{}\", the model with the lowest BIC in {}.",
                best.name,
                self.folder.display()
            ));
        }
        saved.into_fit(self.model.as_deref())
    }
}

/// The people to apply a fit to.
#[derive(Args)]
pub struct Selection {
    #[command(flatten)]
    pub fit: Source,

    /// Use the rows on which this holds, in place of the model's own `keep`
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    pub keep: Option<String>,
}

impl Output {
    /// A saved fit with `--data`, or else with its own data.
    pub fn load(&self, source: &Source) -> Result<(Fit, Table)> {
        let fit = source.load()?;
        let table = fit.read_data(self.common.data.as_deref())?;
        Ok((fit, table))
    }

    /// Does some work on `fits`, and prints and saves its result.
    pub fn deliver<T: Tabulated>(&self, fits: &[&Fit], work: impl FnOnce() -> Result<T>) -> Result<()> {
        let folder =
            self.common.folder_for(&T::output(), fits.iter().flat_map(|fit| &fit.record.data_path))?;
        let result = work()?;
        let printed = self.print(&result);
        save(&result, folder.as_ref()).and(printed)
    }

    /// Prints a result. CSV has no place for notes, so they go to standard error.
    pub fn print(&self, result: &impl Tabulated) -> Result<()> {
        if !self.csv {
            return self.common.print(result);
        }
        result.notes().iter().for_each(terminal::remark);
        terminal::print(result.table().to_csv())
    }
}

/// Saves a result, if there is a folder for it.
pub fn save(result: &impl Tabulated, folder: Option<&Folder>) -> Result<()> {
    folder.map_or(Ok(()), |folder| result.save_with_table(folder))
}
