//! `electio predict`.

use electio::Result;
use electio::analysis::{PredictOptions, Prediction, Scenario, Tabulated, predict};

use crate::analysis::{Output, Selection, save};
use crate::terminal::{print_with, remark};

/// Forecast market shares from a saved fit: on its data, on new data, or in a scenario
#[derive(clap::Args)]
#[command(after_help = "Examples:
  electio predict fit
  electio predict fit --data next-year.csv --probabilities > probabilities.csv
  electio predict fit --set \"cost_car = cost_car * 1.2\" --surplus b_cost
  electio predict fit --set \"cost = 0 where mode == 'bus'\" --withdraw train")]
pub struct Predict {
    #[command(flatten)]
    selection: Selection,

    /// Change a column or variable: "NAME = EXPRESSION [where CONDITION]". May be repeated
    #[arg(long, value_name = "ASSIGNMENT")]
    set: Vec<String>,

    /// Make an alternative unavailable. May be repeated
    #[arg(long, value_name = "ALTERNATIVE")]
    withdraw: Vec<String>,

    /// Give consumer surplus, in the units of the price that this coefficient multiplies
    #[arg(long, value_name = "COEFFICIENT")]
    surplus: Option<String>,

    /// Predict each task given the person's choices in their earlier tasks
    #[arg(long)]
    conditional: bool,

    /// The draws for each person in a mixed model [default: the model's if they are fixed, else 1024]
    #[arg(long, value_name = "N")]
    draws: Option<usize>,

    /// Leave out the intervals and the measures of fit, which is faster
    #[arg(long)]
    shares_only: bool,

    /// Print each task's probabilities as CSV, in place of the shares. --out always saves them
    #[arg(long, conflicts_with = "json")]
    probabilities: bool,
    #[command(flatten)]
    output: Output,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let (fit, table) = self.output.load(&self.selection.fit)?;
        let folder = self.output.common.folder_for(&Prediction::output(), &fit.record.data_path)?;
        let options = PredictOptions {
            keep: self.selection.keep,
            scenario: Scenario { set: self.set, withdraw: self.withdraw },
            surplus: self.surplus,
            conditional: self.conditional,
            draws: self.draws,
            shares_only: self.shares_only || (self.probabilities && folder.is_none()),
            probabilities: self.probabilities || folder.is_some(),
        };
        let prediction = predict(&fit, &table, &options)?;
        let printed = match prediction.probabilities.as_ref().filter(|_| self.probabilities) {
            Some(table) => {
                prediction.notes.iter().for_each(remark);
                print_with(|out| table.write_csv(out))
            }
            None => self.output.print(&prediction),
        };
        save(&prediction, folder.as_ref()).and(printed)
    }
}
