//! `electio individuals`.

use electio::Result;
use electio::analysis::{IndividualOptions, individuals};

use crate::analysis::{Output, Selection};

/// Each person's conditional coefficients, class probabilities and fit, from a saved fit
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  electio individuals fit --worst 20\n  electio individuals fit --csv > people.csv"
)]
pub struct Individuals {
    #[command(flatten)]
    selection: Selection,

    /// How many of the worst-fitting people to show
    #[arg(long, value_name = "N", default_value_t = IndividualOptions::default().worst)]
    worst: usize,
    #[command(flatten)]
    output: Output,
}

impl Individuals {
    pub fn run(self) -> Result<()> {
        let Self { selection: Selection { fit, keep }, worst, output } = self;
        let (fit, table) = output.load(&fit)?;
        output.deliver(&[&fit], || individuals(&fit, &table, &IndividualOptions { keep, worst }))
    }
}
