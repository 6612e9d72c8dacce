//! `electio wtp`.

use electio::Result;
use electio::analysis::{WtpOptions, wtp};

use crate::analysis::{Output, Selection};

/// Willingness to pay: the ratio A / B of two coefficients of a saved fit
///
/// If either is random, the estimate is the median over people. Under regret, and where utility is not linear in
/// an attribute, the ratio is not the willingness to pay; the marginal rate of substitution then comes first.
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
        output.deliver(|| wtp(&fit, table.as_ref(), [&a, &b], &WtpOptions { keep, scale, seed }))
    }
}
