//! `electio export`.

use std::path::PathBuf;

use electio::report::Saved;
use electio::spec::Keyword;
use electio::{ExportOptions, Folder, Result, Target};

use crate::terminal::{print, remark};

/// Write a Biogeme or Apollo script for a saved fit, started at its estimates
///
/// The script reads the original data file. It goes to standard output, or to DIR/model_biogeme.py or
/// DIR/model_apollo.R.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  electio export fit --to biogeme > check.py")]
pub struct Export {
    /// The folder that `estimate`, `compare` or `search` wrote
    #[arg(value_name = "DIR")]
    result: PathBuf,

    /// The program: biogeme or apollo
    #[arg(long, value_name = "PROGRAM")]
    to: String,

    /// The model of a comparison, such as "mixed rrm" [default: that with the lowest BIC]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,

    /// The script's draws for each person [default: those of the model file, unless adaptive; else 1000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    draws: Option<u32>,

    /// The data file, if it has moved since the fit
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,

    /// Save the script in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let target = Target::from_name(&self.to)?;
        let fit = Saved::load(&self.result)?.into_fit(self.model.as_deref())?;
        let options =
            ExportOptions { data: self.data.as_deref(), draws: self.draws.map(|draws| draws as usize) };
        let script = electio::export(&fit, target, options)?;
        let Some(out) = &self.out else { return print(script) };
        Folder::create(out)?.write("export", target.file_name(), &script)?;
        remark(format!("Wrote {}", out.join(target.file_name()).display()));
        Ok(())
    }
}
