//! The `[nests]` section.

use super::document::Entry;
use super::write::{InlineTable, TomlWriter};
use crate::error::Result;

/// One entry of `[nests]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NestSpec {
    /// Its name.
    pub name: String,
    /// Its alternatives, and the nests within it.
    pub members: Vec<String>,
    /// The declared coefficient that is its λ; else that is `NAME.lambda`.
    pub lambda: Option<String>,
}

impl NestSpec {
    pub(super) fn read(entry: &Entry<'_>) -> Result<Self> {
        let name = entry.key().to_owned();
        if !entry.value().is_object() {
            let members = entry.items().iter().map(Entry::label).collect::<Result<_>>()?;
            return Ok(Self { name, members, lambda: None });
        }
        entry.allow(&["members", "lambda"])?;
        let lambda = entry.optional("lambda", |own| {
            own.text().map_err(|error| {
                error.with_help("name a coefficient, and give its value under [coefficients]")
            })
        })?;
        Ok(Self { name, members: entry.each_item("members", Entry::label)?, lambda })
    }

    pub(super) fn write(&self, out: &mut TomlWriter) {
        match &self.lambda {
            None => out.set(&self.name, &self.members),
            lambda => out.set(
                &self.name,
                InlineTable::default().with("members", Some(&self.members)).with("lambda", lambda.as_ref()),
            ),
        }
    }

    /// The name of the coefficient that is its λ.
    pub fn lambda_name(&self) -> String {
        self.lambda.clone().unwrap_or_else(|| format!("{}.lambda", self.name))
    }
}
