//! The commands that turn saved results into a report or a script.

use std::path::{Path, PathBuf};

use electio::report::{Report, TableFormat};
use electio::spec::Keyword;
use electio::{Error, Folder, Result, Saved};
use serde_json::json;

use crate::common::{Common, run};
use crate::terminal::{print, remark};

/// Write report.html, with its figures and tables, from saved results; or print their table
///
/// The fits of several folders are put side by side, and ranked if they explain the same choices. The data are not needed.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  electio report fit\n  electio report logit mixed --table latex > table.tex"
)]
pub struct WriteReport {
    /// The folders that `estimate`, `compare` or `search` wrote
    #[arg(required = true, value_name = "DIR")]
    results: Vec<PathBuf>,

    /// Print the main table as latex, markdown or csv
    #[arg(long, value_name = "FORMAT")]
    table: Option<String>,

    /// Write the report in this folder [default: DIR]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl WriteReport {
    pub fn run(self) -> Result<()> {
        let format = self.table.as_deref().map(TableFormat::from_name).transpose()?;
        let saved = Saved::load_all(&self.results)?;
        if let Some(format) = format {
            print(saved.main_table().to_format(format))?;
            if let Saved::Fit(fit) = &saved {
                fit.ensure_converged()?;
            }
        }
        let folder = match (&self.out, &self.results[..]) {
            (Some(out), _) => out,
            _ if format.is_some() => return Ok(()),
            (_, [file]) if file.is_file() => file.parent().filter(|it| it.is_dir()).unwrap_or(Path::new(".")),
            (_, [folder]) => folder,
            _ => {
                return Err(Error::input("a report of several results needs a folder of its own")
                    .with_help("add --out DIR, or --table latex to print the table"));
            }
        };
        saved.save_report(&Folder::create(folder)?, &self.results)?;
        remark(format!("Wrote {}", folder.join(Report::FILE).display()));
        Ok(())
    }
}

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
        let common = Common { data: self.data, join: Vec::new(), out: self.out, json: false };
        let mut request = common.request(&json!({ "to": self.to, "draws": self.draws }));
        request.fits.push(Saved::load(&self.result)?.into_fit(self.model.as_deref())?);
        let answer = run("export", request)?;
        if common.out.is_some() { Ok(()) } else { print(answer.text) }
    }
}
