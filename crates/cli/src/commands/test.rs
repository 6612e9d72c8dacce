//! `electio test`.

use std::path::PathBuf;

use electio::Result;
use electio::analysis::{Tested, test};

use crate::analysis::{Output, Source};

/// Test two saved fits against each other
///
/// Nested models get the likelihood-ratio test, and others those of Ben-Akiva and Swait and of Vuong.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  electio test logit mixed\n  electio test generic specific --nested")]
pub struct Test {
    /// A folder that `estimate`, `compare` or `search` wrote; of a comparison, the model with the lowest BIC
    first: PathBuf,

    /// Another, from the same choices
    second: PathBuf,

    /// Take the smaller model for a special case of the larger, as when it makes coefficients equal
    #[arg(long)]
    nested: bool,
    #[command(flatten)]
    output: Output,
}

impl Test {
    pub fn run(self) -> Result<()> {
        let load = |folder: &PathBuf| self.output.load(&Source { folder: folder.clone(), model: None });
        let loaded = [load(&self.first)?, load(&self.second)?];
        let names = [&self.first, &self.second].map(|path| path.display().to_string());
        let [first, second] =
            [0, 1].map(|i| Tested { name: &names[i], fit: &loaded[i].0, table: &loaded[i].1 });
        self.output.deliver(&[first.fit, second.fit], || test(first, second, self.nested))
    }
}
