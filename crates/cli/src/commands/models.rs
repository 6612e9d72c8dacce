//! The commands that start from a model or search file.

use std::path::PathBuf;

use electio::fit::FindingKind;
use electio::{Error, ErrorKind, Result};
use serde::Serialize;
use serde_json::{Value, json};

use crate::common::{Common, show};
use crate::terminal;

/// How to fit.
#[derive(clap::Args, Serialize)]
pub struct Fitting {
    /// The seed of the draws and of random starts [default: the model file's, else 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Try this many starts [default: several where local optima are known]
    #[arg(long, value_name = "N")]
    starts: Option<usize>,
}

#[derive(clap::Subcommand)]
pub enum OnModel {
    /// Describe a model's data, and list everything that `estimate` would refuse, without fitting
    #[command(after_help = "Example:\n  electio check model.toml")]
    Check {
        /// The model file
        model: PathBuf,
        #[command(flatten)]
        common: Common,
    },
    /// Fit one model
    #[command(after_help = "Example:\n  electio estimate model.toml --out fit")]
    Estimate {
        /// The model file
        model: PathBuf,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        fitting: Fitting,
    },
    /// Fit a model under each decision rule, with fixed and with random coefficients; or rank several models
    ///
    /// --classes fits each number of latent classes instead, and --by each group of people.
    #[command(
        after_help = "Examples:\n  electio compare model.toml\n  electio compare model.toml --rules rum,p-rrm\n  electio compare linear.toml nested.toml\n  electio compare model.toml --classes 1..6\n  electio compare model.toml --by region"
    )]
    Compare {
        /// The model files
        #[arg(required = true)]
        models: Vec<PathBuf>,

        /// The rules, from rum, rrm, mu-rrm, p-rrm and g-rrm [default for one file: rum,rrm,mu-rrm]
        #[arg(long, value_delimiter = ',')]
        rules: Vec<String>,

        /// The numbers of latent classes, such as 1..6 or 2,3,5
        #[arg(long, value_name = "NUMBERS")]
        classes: Option<String>,

        /// Fit each group that this column or expression makes, and give the Swait-Louviere test
        #[arg(long, value_name = "COLUMN")]
        by: Option<String>,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        fitting: Fitting,
    },
    /// Search for the specification that fits and predicts best
    #[command(
        mut_arg("out", |out| out.required(true).help("Keep the journal and the results in this folder; a search that was cut short resumes from it")),
        after_help = "Without --time or --models, the search ends when its front no longer improves.\n\nExamples:\n  electio search search.toml --out results --time 60\n  electio search search.toml --out results --models 500 --seed 2"
    )]
    Search {
        /// The search file
        search: PathBuf,

        /// End after this long, the final refits included
        #[arg(long, value_name = "SECONDS", value_parser = seconds)]
        time: Option<f64>,

        /// End when this many models have been estimated
        #[arg(long, value_name = "N")]
        models: Option<usize>,

        /// The seed of the search [default: the search file's, else 1]
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
        #[command(flatten)]
        common: Common,
    },
}

impl OnModel {
    pub fn run(self) -> Result<()> {
        show(match self {
            Self::Check { model, common } => common.on_files("check", &json!({}), &[model])?,
            Self::Estimate { model, common, fitting } => {
                let empty = json!({
                    "converged": false, "log_likelihood": null, "simulation_error": null, "bic": null, "aic": null,
                    "tasks": null, "persons": null, "seconds": null, "parameters": [],
                });
                let answer = common.on_files("estimate", &fitting, &[model]);
                answer.inspect_err(|error| print_refusal(&common, error, empty))?
            }
            Self::Compare { models, rules, classes, by, common, fitting: Fitting { seed, starts } } => {
                let arguments = json!({ "names": names(&models), "rules": rules, "classes": classes, "by": by, "seed": seed, "starts": starts });
                let answer = common.on_files("compare", &arguments, &models);
                answer.inspect_err(|error| print_refusal(&common, error, json!({ "models": [] })))?
            }
            Self::Search { search, time, models, seed, common } => {
                terminal::catch_interrupt();
                common.on_files(
                    "search",
                    &json!({ "time": time, "models": models, "seed": seed }),
                    &[search],
                )?
            }
        })
    }
}

/// The stem of each file where that is unique, and otherwise its path.
fn names(models: &[PathBuf]) -> Vec<String> {
    let name = |path: &PathBuf| {
        let is_unique = models.iter().filter(|other| other.file_stem() == path.file_stem()).count() == 1;
        path.file_stem().filter(|_| is_unique).unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    };
    models.iter().map(name).collect()
}

/// If a model is refused before its fit as not identified, `--json` still prints a verdict, with the keys of `empty`.
fn print_refusal(common: &Common, error: &Error, mut empty: Value) {
    if common.json && error.kind() == ErrorKind::Estimation {
        let kind = FindingKind::Unidentified;
        let finding = |one: Error| json!({ "kind": kind, "message": one.message(), "remedy": one.help() });
        empty["converged"] = false.into();
        empty["findings"] = error.clone().into_problems().into_iter().map(finding).collect();
        // The refusal matters more than a failure to print it.
        let _ = terminal::print(format_args!("{empty:#}\n"));
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds < 1e9);
    seconds.ok_or("give a number of seconds above 0 and below 1e9")
}

/// Draw choices from a model whose `start` and `fixed` values are the truth
///
/// The attributes are generated from the model's [simulate] section or, without one or with --data, read from its
/// data. The table goes to standard output, or to DIR/simulated.csv.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  electio simulate model.toml --seed 2 > choices.csv")]
pub struct Simulate {
    /// The model file
    model: PathBuf,

    /// The seed [default: the model file's, else 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    common: Common,
}

impl Simulate {
    pub fn run(self) -> Result<()> {
        let answer = self.common.on_files("simulate", &json!({ "seed": self.seed }), &[self.model])?;
        match answer.table.filter(|_| self.common.out.is_none()) {
            _ if self.common.json => terminal::print(answer.text),
            Some(table) => terminal::print_with(|out| table.write_csv(out)),
            None => Ok(()),
        }
    }
}
