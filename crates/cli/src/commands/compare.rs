//! `electio compare`.

use std::path::PathBuf;

use electio::spec::{Keyword, RuleKind};
use electio::{Comparison, Contender, FitOptions, Reported, Result};
use serde_json::json;

use crate::common::{Common, Fitting};
use crate::terminal::Status;

/// Fit a model under each decision rule, with fixed and with random coefficients; or rank several models
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  electio compare model.toml\n  electio compare model.toml --rules rum,p-rrm\n  electio compare linear.toml nested.toml"
)]
pub struct Compare {
    /// The model files
    #[arg(required = true)]
    models: Vec<PathBuf>,

    /// The rules, from rum, rrm, mu-rrm, p-rrm and g-rrm [default for one file: rum,rrm,mu-rrm]
    #[arg(long, value_delimiter = ',')]
    rules: Vec<String>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    fitting: Fitting,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let rules = self.rules.iter().map(|rule| RuleKind::from_name(rule)).collect::<Result<Vec<_>>>()?;
        let contender = |path: &PathBuf| {
            let spec = self.common.spec(path, self.fitting.seed)?;
            let is_unique =
                self.models.iter().filter(|other| other.file_stem() == path.file_stem()).count() == 1;
            let name = path
                .file_stem()
                .filter(|_| is_unique)
                .unwrap_or(path.as_os_str())
                .to_string_lossy()
                .into_owned();
            Ok(Contender { name, table: spec.read_data(None)?, spec })
        };
        let contenders = self.models.iter().map(contender).collect::<Result<Vec<_>>>()?;
        let data = contenders.iter().flat_map(|contender| &contender.spec.data.path);
        let folder = self.common.folder_for(&Comparison::output(), data)?;
        let comparison = electio::compare(
            &contenders,
            &rules,
            FitOptions { starts: self.fitting.starts, progress: &Status::new() },
        )
        .map_err(|error| self.common.refusal(error, json!({ "models": [] })))?;
        let printed = self.common.print(&comparison);
        folder.map_or(Ok(()), |folder| comparison.save_with_report(&folder)).and(printed)?;
        comparison.ensure_converged()
    }
}
