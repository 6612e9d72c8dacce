//! `electio elasticities`.

use electio::Result;
use electio::analysis::{ElasticityOptions, elasticities};

use crate::analysis::{Output, Selection};
use crate::terminal::Status;

/// Direct and cross elasticities of the market shares of a saved fit, and marginal effects
#[derive(clap::Args)]
#[command(after_help = "Examples:
  electio elasticities fit
  electio elasticities fit cost_car time_car
  electio elasticities fit cost --of car")]
pub struct Elasticities {
    #[command(flatten)]
    selection: Selection,

    /// Columns of the data [default: all in which the model has a slope]
    columns: Vec<String>,

    /// In long data, change only the rows of this alternative. May be repeated [default: each in turn]
    #[arg(long, value_name = "ALTERNATIVE")]
    of: Vec<String>,

    /// The draws for each person in a mixed model [default: as for predict]
    #[arg(long, value_name = "N")]
    draws: Option<usize>,
    #[command(flatten)]
    output: Output,
}

impl Elasticities {
    pub fn run(self) -> Result<()> {
        let Self { selection: Selection { fit, keep }, columns, of, draws, output } = self;
        let (fit, table) = output.load(&fit)?;
        output.deliver(&[&fit], || {
            elasticities(
                &fit,
                &table,
                &ElasticityOptions { columns, of, keep, draws, progress: &Status::new() },
            )
        })
    }
}
