//! `electio search`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use electio::{Result, SearchOptions, SearchSpec};

use crate::common::{Common, print_json};
use crate::terminal::{self, Status};

/// Search for the specification that fits and predicts best
#[derive(clap::Args)]
#[command(
    mut_arg("out", |out| out.required(true).help("Keep the journal and the results in this folder; a search that was cut short resumes from it")),
    after_help = "Without --time or --models, the search ends when its front no longer improves.\n\nExamples:\n  electio search search.toml --out results --time 60\n  electio search search.toml --out results --models 500 --seed 2"
)]
pub struct Search {
    /// The search file
    search: PathBuf,

    /// End after this long, the final refits included
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,

    /// End when this many models have been estimated
    #[arg(long, value_name = "N")]
    models: Option<usize>,

    /// The seed of the search [default: the search file's, else 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    common: Common,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds < 1e9);
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds above 0 and below 1e9")
}

impl Search {
    pub fn run(self) -> Result<()> {
        let began = Instant::now();
        let mut spec = SearchSpec::read(&self.search)?;
        spec.data.path = self.common.data.clone().or(spec.data.path);
        spec.seed = self.seed.unwrap_or(spec.seed);
        let table = spec.read_data(None)?;
        let folder = self.common.folder([&self.search])?;
        let time = self.time.map(|time| time.saturating_sub(began.elapsed()));
        let (models, status) = (self.models, Status::interruptible());
        let options =
            SearchOptions { time, models, folder: folder.as_ref(), executor: None, progress: &status };
        let result = electio::search(&spec, &table, options)?;
        drop(status);
        if self.common.json { print_json(&result.summary()) } else { terminal::print(&result) }
    }
}
