//! `electio wtp`.

use electio::Result;
use electio::analysis::{WtpOptions, wtp};

use crate::analysis::{Output, Selection};

/// Willingness to pay for an attribute, and the ratio A / B of its coefficient to that of the price
///
/// If either is random, both are medians over people. Under regret, and where utility is not linear in an
/// attribute, the willingness to pay comes from the marginal rate of substitution, and not from the ratio.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  electio wtp fit b_time b_cost --scale 60")]
pub struct Wtp {
    #[command(flatten)]
    selection: Selection,

    /// The coefficient of the attribute
    a: String,

    /// The coefficient of the price
    b: String,

    /// Multiply the ratio by this, such as 60 for a value of time by the hour
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    scale: f64,

    /// The seed of the Krinsky-Robb draws
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    output: Output,
}

impl Wtp {
    pub fn run(self) -> Result<()> {
        let Self { selection: Selection { fit, keep }, a, b, scale, seed, output } = self;
        let fit = fit.load()?;
        let table = output.common.data.as_deref().map(|path| fit.read_data(Some(path))).transpose()?;
        output.deliver(&[&fit], || wtp(&fit, table.as_ref(), [&a, &b], &WtpOptions { keep, scale, seed }))
    }
}
