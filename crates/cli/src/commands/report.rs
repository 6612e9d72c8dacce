//! `electio report`.

use std::path::{Path, PathBuf};

use electio::report::{Report, Saved, TableFormat};
use electio::spec::Keyword;
use electio::{Error, Folder, Result};

use crate::terminal::{print, remark};

/// Write report.html, with its figures and tables, from saved results; or print their table
///
/// The fits of several folders are put side by side. The data are not needed.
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
