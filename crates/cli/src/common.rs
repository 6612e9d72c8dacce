//! The options that commands share.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use clap::Args;
use electio::fit::FindingKind;
use electio::{Error, ErrorKind, Folder, Output, Result, Spec};
use serde::Serialize;
use serde_json::{Value, json};

use crate::terminal;

/// Where data come from and results go.
#[derive(Args)]
pub struct Common {
    /// Read this data file, and not the one that the model names
    #[arg(long, value_name = "FILE")]
    pub data: Option<PathBuf>,

    /// Save the results in this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// How to fit.
#[derive(Args)]
pub struct Fitting {
    /// The seed of the draws and of random starts [default: the model file's, else 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// Try this many starts [default: several where local optima are known]
    #[arg(long, value_name = "N")]
    pub starts: Option<usize>,
}

impl Common {
    /// Reads a model file, with `--data` and a seed applied.
    pub fn spec(&self, path: &Path, seed: Option<u64>) -> Result<Spec> {
        let mut spec = Spec::read(path)?;
        spec.data.path = self.data.clone().or(spec.data.path);
        spec.draws.seed = seed.unwrap_or(spec.draws.seed);
        Ok(spec)
    }

    /// The output folder of a run that reads `--data` and these files.
    pub fn folder<'a>(&'a self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Option<Folder>> {
        let folder = self.out.as_ref().map(Folder::create).transpose()?;
        Ok(folder.map(|folder| folder.reading(inputs).reading(&self.data)))
    }

    /// The same, if `output` can be saved in it. Call this before the work, so that none is wasted.
    pub fn folder_for<'a>(
        &'a self,
        output: &Output,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Option<Folder>> {
        self.folder(inputs)?.map(|folder| folder.ready_for(output)).transpose()
    }

    /// Prints a result as text or JSON.
    pub fn print(&self, result: &(impl Display + Serialize)) -> Result<()> {
        if self.json { print_json(result) } else { terminal::print(result) }
    }

    /// Passes on the error of a model that was refused before its fit. If it is not identified, `--json` still
    /// prints a verdict, with the keys of `empty`, as it does when the fit shows that.
    pub fn refusal(&self, error: Error, mut empty: Value) -> Error {
        if self.json && error.kind() == ErrorKind::Estimation {
            let kind = FindingKind::Unidentified;
            let finding =
                |one: Error| json!({ "kind": kind, "message": one.message(), "remedy": one.help() });
            empty["converged"] = false.into();
            empty["findings"] = error.clone().into_problems().into_iter().map(finding).collect();
            // The refusal matters more than a failure to print it.
            let _ = print_json(&empty);
        }
        error
    }
}

/// Prints a value as JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    terminal::print(serde_json::to_string_pretty(value).expect("results have only text keys") + "\n")
}
