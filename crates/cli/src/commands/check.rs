//! `electio check`.

use std::path::PathBuf;

use electio::{Audit, Result};

use crate::common::Common;

/// Describe a model's data, and list everything that `estimate` would refuse, without fitting
#[derive(clap::Args)]
#[command(after_help = "Example:\n  electio check model.toml")]
pub struct Check {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    common: Common,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let spec = self.common.spec(&self.model, None)?;
        let folder = self.common.folder_for(&Audit::output(), &spec.data.path)?;
        let audit = electio::check(&spec, &spec.read_data(None)?);
        let printed = self.common.print(&audit);
        folder.map_or(Ok(()), |folder| audit.save(&folder)).and(printed)?;
        audit.ensure_sound()
    }
}
