//! The `[draws]` section: how the integral of a mixed model is simulated.

use super::document::Entry;
use super::keyword::{Keyword, keywords};
use super::write::TomlWriter;
use crate::error::Result;
use crate::limits;

keywords! {
    /// A way to place draws.
    #[derive(Default)]
    pub enum DrawKind as "kind of draws" {
        /// Importance sampling around each person's posterior.
        #[default]
        Adaptive = "adaptive",
        /// Modified Latin hypercube sampling.
        Mlhs = "mlhs",
        /// Halton sequences, as in xlogit and mlogit.
        Halton = "halton",
        /// Scrambled Sobol sequences.
        Sobol = "sobol",
        /// Pseudo-random numbers.
        Random = "random",
    }
}

/// The `[draws]` section of a model or search file.
#[derive(Clone, Debug, PartialEq)]
pub struct DrawSpec {
    /// How draws are placed.
    pub kind: DrawKind,
    /// The draws for each person, if the user chose.
    pub count: Option<usize>,
    /// The seed.
    pub seed: u64,
    /// The simulation error of the log-likelihood to aim for, if the user chose.
    pub target_error: Option<f64>,
}

impl Default for DrawSpec {
    fn default() -> Self {
        Self { kind: DrawKind::default(), count: None, seed: 1, target_error: None }
    }
}

impl DrawSpec {
    /// Reads `[draws]` from the top-level table of a file.
    pub fn from_root(root: &Entry<'_>) -> Result<Self> {
        let default = Self::default();
        let Some(draws) = root.get("draws") else { return Ok(default) };
        draws.allow(&["kind", "count", "seed", "target_error"])?;
        Ok(Self {
            kind: draws.optional("kind", Entry::keyword)?.unwrap_or(default.kind),
            count: draws.optional("count", |entry| {
                let count = entry.count()?;
                limits::DRAWS.check(count).map(|()| count).map_err(|error| entry.locate(error))
            })?,
            seed: draws.optional("seed", Entry::integer)?.unwrap_or(default.seed),
            target_error: draws.optional("target_error", Entry::positive)?,
        })
    }

    /// Writes the section, without the keys that have their default.
    pub fn write(&self, out: &mut TomlWriter) {
        let default = Self::default();
        out.section("draws");
        out.optional("kind", (self.kind != default.kind).then(|| self.kind.name()));
        out.optional("count", self.count);
        out.optional("seed", (self.seed != default.seed).then_some(self.seed));
        out.optional("target_error", self.target_error);
    }
}
