//! `electio estimate`.

use std::path::PathBuf;

use electio::{Fit, FitOptions, Reported, Result};
use serde_json::json;

use crate::common::{Common, Fitting};
use crate::terminal::Status;

/// Fit one model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  electio estimate model.toml --out fit")]
pub struct Estimate {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    fitting: Fitting,
}

impl Estimate {
    pub fn run(self) -> Result<()> {
        let spec = self.common.spec(&self.model, self.fitting.seed)?;
        let folder = self.common.folder_for(&Fit::output(), &spec.data.path)?;
        let table = spec.read_data(None)?;
        let empty = json!({
            "converged": false, "log_likelihood": null, "simulation_error": null, "bic": null, "aic": null,
            "tasks": null, "persons": null, "seconds": null, "parameters": [],
        });
        let fit = electio::estimate(
            &spec,
            &table,
            FitOptions { starts: self.fitting.starts, progress: &Status::new() },
        )
        .map_err(|error| self.common.refusal(error, empty))?;
        let printed = self.common.print(&fit);
        folder.map_or(Ok(()), |folder| fit.save_with_report(&folder)).and(printed)?;
        fit.ensure_converged()
    }
}
