//! `sample` under `[data]`: estimation on some of the alternatives of each task.

use super::document::Entry;
use super::expression::Expr;
use super::write::{InlineTable, TomlWriter};
use crate::error::Result;
use crate::limits;

const DEFAULT_SEED: u64 = 1;

/// How the alternatives are drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct SamplingSpec {
    /// The number in each task, with the chosen one.
    pub size: usize,
    /// What each one's chance is proportional to; else all have the same.
    pub weight: Option<Expr>,
    /// The seed of the draws.
    pub seed: u64,
}

impl SamplingSpec {
    pub(super) fn read(entry: &Entry<'_>) -> Result<Self> {
        let size = |own: &Entry<'_>| match own.count()? {
            size @ 2.. => limits::ALTERNATIVES.check(size).map(|()| size).map_err(|error| own.locate(error)),
            _ => Err(own.expected("2 or more, as it counts the chosen alternative")),
        };
        if !entry.value().is_object() {
            return Ok(Self { size: size(entry)?, weight: None, seed: DEFAULT_SEED });
        }
        entry.allow(&["size", "weight", "seed"])?;
        let lacking =
            || entry.error("`sample` has no `size`").with_help("write { size = 50, weight = \"jobs\" }");
        Ok(Self {
            size: entry.optional("size", size)?.ok_or_else(lacking)?,
            weight: entry.optional("weight", Entry::expression)?,
            seed: entry.optional("seed", Entry::integer)?.unwrap_or(DEFAULT_SEED),
        })
    }

    pub(super) fn write(&self, out: &mut TomlWriter) {
        if self.weight.is_none() && self.seed == DEFAULT_SEED {
            return out.set("sample", self.size);
        }
        let table = InlineTable::default().with("size", Some(self.size)).with("weight", self.weight.as_ref());
        out.set("sample", table.with("seed", (self.seed != DEFAULT_SEED).then_some(self.seed)));
    }
}
