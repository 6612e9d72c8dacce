//! `electio simulate`.

use std::path::PathBuf;

use electio::{Result, Simulated, Table};

use crate::common::{Common, print_json};
use crate::terminal::{print_with, remark};

/// Draw choices from a model whose `start` and `fixed` values are the truth
///
/// The attributes are generated from the model's [simulate] section or, without one or with --data, read from its
/// data. The table goes to standard output, or to DIR/simulated.csv.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  electio simulate model.toml --seed 2 > choices.csv")]
pub struct Simulate {
    /// The model file
    model: PathBuf,

    /// The seed [default: the model file's, else 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    common: Common,
}

impl Simulate {
    pub fn run(self) -> Result<()> {
        let spec = self.common.spec(&self.model, self.seed)?;
        let is_generated = self.common.data.is_none() && spec.simulate.persons.is_some();
        let path = spec.data.path.as_ref().filter(|_| !is_generated);
        let folder = self.common.folder(path)?;
        let table = path.map(|path| Table::read(path, &spec.data.read, None)).transpose()?;
        let simulated = electio::simulate(&spec, table.as_ref(), spec.draws.seed)?;
        match &folder {
            Some(folder) => {
                Simulated::save_table(&simulated.table, folder)?;
                remark(format!(
                    "Wrote {} simulated tasks to {}",
                    simulated.tasks,
                    folder.path().join(Simulated::FILE).display()
                ));
            }
            None if !self.common.json => print_with(|out| simulated.table.write_csv(out))?,
            None => {}
        }
        if self.common.json { print_json(&simulated) } else { Ok(()) }
    }
}
