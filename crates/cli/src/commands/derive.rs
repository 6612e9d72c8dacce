//! `electio derive`.

use electio::Result;
use electio::analysis::derive;

use crate::analysis::{Output, Source};
use crate::terminal::remark;

/// Evaluate any function of a saved fit's parameters, with its errors and intervals
///
/// No data are read. Put -- before an expression that starts with a minus sign.
#[derive(clap::Args)]
#[command(
    mut_arg("data", |data| data.hide(true)),
    after_help = "Example:\n  electio derive fit \"60 * b_time.mean / b_cost\" \"b_time.sd / b_time.mean\""
)]
pub struct Derive {
    #[command(flatten)]
    fit: Source,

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
        let fit = self.fit.load()?;
        if self.output.common.data.is_some() {
            remark(
                "--data has no effect: these are functions of the saved estimates. `electio wtp` averages over data.",
            );
        }
        self.output.deliver(&[&fit], || derive(&fit, &self.expressions, self.seed))
    }
}
