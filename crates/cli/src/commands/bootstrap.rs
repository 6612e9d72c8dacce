//! `electio bootstrap`.

use electio::Result;
use electio::analysis::{BootstrapOptions, Threads, bootstrap};

use crate::analysis::{Output, Source};
use crate::terminal::Status;

/// Errors and intervals for a saved fit, from fits to resamples of its people
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  electio bootstrap fit --replicates 500 --derive \"60 * b_time / b_cost\""
)]
pub struct Bootstrap {
    #[command(flatten)]
    fit: Source,

    /// The number of resamples
    #[arg(long, value_name = "N", default_value_t = BootstrapOptions::default().replicates)]
    replicates: usize,

    /// A function of the parameters to report too. May be repeated
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    derive: Vec<String>,

    /// The seed of the resamples
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    output: Output,
}

impl Bootstrap {
    pub fn run(self) -> Result<()> {
        let Self { fit, replicates, derive: expressions, seed, output } = self;
        let (fit, table) = output.load(&fit)?;
        output.deliver(&[&fit], || {
            let options = BootstrapOptions {
                replicates,
                seed,
                expressions,
                executor: &Threads,
                progress: &Status::new(),
            };
            bootstrap(&fit, &table, &options)
        })
    }
}
