//! `electio derive`.

use std::path::PathBuf;

use electio::analysis::derive;
use electio::{Fit, Result, Stored};

use crate::analysis::Output;

/// Evaluate any function of a saved fit's parameters, with its errors and intervals
///
/// No data are read. Put -- before an expression that starts with a minus sign.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  electio derive fit \"60 * b_time.mean / b_cost\" \"b_time.sd / b_time.mean\""
)]
pub struct Derive {
    /// The folder that `electio estimate --out` wrote
    #[arg(value_name = "DIR")]
    fit: PathBuf,

    /// Expressions in the names of the parameters
    #[arg(required = true)]
    expressions: Vec<String>,

    /// The seed of the Krinsky-Robb draws
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    output: Output,
}

impl Derive {
    pub fn run(self) -> Result<()> {
        let fit = Fit::load(&self.fit)?;
        self.output.deliver(|| derive(&fit, &self.expressions, self.seed))
    }
}
