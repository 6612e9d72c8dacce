//! `electio profundity`.

use electio::Result;
use electio::analysis::profundity;

use crate::analysis::{Output, Selection};

/// The profundity of regret in each attribute of a saved fit: from 0, as under utility, to 1
#[derive(clap::Args)]
#[command(after_help = "Example:\n  electio profundity fit")]
pub struct Profundity {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

impl Profundity {
    pub fn run(self) -> Result<()> {
        let (fit, table) = self.output.load(&self.selection.fit)?;
        self.output.deliver(&[&fit], || profundity(&fit, &table, self.selection.keep.as_deref()))
    }
}
