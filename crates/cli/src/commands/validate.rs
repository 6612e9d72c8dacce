//! `electio validate`.

use electio::Result;
use electio::analysis::{ValidateOptions, validate};

use crate::analysis::{Output, Selection};
use crate::terminal::Status;

/// Measure how well a saved fit predicts people whom it did not see
///
/// With --keep or --data that select other people, the estimates are applied as they are. On the fit's own people
/// the model is fitted again without each of five folds.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  electio validate fit --keep \"TRAINING == 0\"
  electio validate fit --folds 10
  electio validate fit --holdout 0.2")]
pub struct Validate {
    #[command(flatten)]
    selection: Selection,

    /// Split the people into this many folds, and predict each from a fit on the others
    #[arg(long, value_name = "K", conflicts_with = "holdout")]
    folds: Option<usize>,

    /// Set this share of the people aside, and predict them from a fit on the others
    #[arg(long, value_name = "SHARE")]
    holdout: Option<f64>,

    /// The seed of the split
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    output: Output,
}

impl Validate {
    pub fn run(self) -> Result<()> {
        let Self { selection: Selection { fit, keep }, folds, holdout, seed, output } = self;
        let (fit, table) = output.load(&fit)?;
        output.deliver(&[&fit], || {
            validate(&fit, &table, &ValidateOptions { keep, folds, holdout, seed, progress: &Status::new() })
        })
    }
}
