//! A command's arguments by name, and the models and results among them.

use electio_table::Table;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::factors::{Factor, spell_out};
use crate::error::{Error, Result};
use crate::spec::Document;
use crate::{SearchSpec, Spec, Stored};

/// Arguments by name.
pub struct Arguments(pub Map<String, Value>);

impl Arguments {
    /// Reads a JSON object.
    pub fn parse(text: &str) -> Result<Self> {
        let unreadable = |cause| Error::input(format!("the arguments cannot be read: {cause}"));
        serde_json::from_str(text).map(Self).map_err(unreadable)
    }

    /// An argument; one that is absent is `None`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(self.0.get(name).unwrap_or(&Value::Null)).map_err(|cause| {
            let cause = ["usize", "u64"]
                .iter()
                .fold(cause.to_string(), |cause, word| cause.replace(word, "a whole number, 0 or more"));
            Error::input(format!("argument `{name}`: {}", cause.replace("f64", "a number")))
        })
    }

    /// A real number. What JSON has no number for, such as `inf`, comes as text, for the command to refuse.
    pub(super) fn number<T: DeserializeOwned + From<f64>>(&self, name: &str) -> Result<T> {
        let spelled = self.0.get(name).and_then(|value| value.as_str()?.parse::<f64>().ok());
        spelled
            .filter(|number| !number.is_finite())
            .map_or_else(|| self.get(name), |number| Ok(number.into()))
    }

    /// Whether the one model or search of a command reads each of these columns, so that no other need be converted.
    pub fn reads(&self, command: &str, columns: &[String]) -> Result<Vec<bool>> {
        let wanted = if command == "search" {
            let search = SearchSpec::from_root(&self.document(0, "the search")?.root())?;
            search.data.wanted_columns(&search.all_expressions()?)
        } else {
            let spec = Spec::from_root(&self.document(0, "the model")?.root())?;
            spec.wanted_columns()
        };
        Ok(columns.iter().map(|name| Table::is_wanted(name, wanted.as_deref())).collect())
    }

    /// The entry at `index` of `specs`, which is a path, a dictionary, or text that messages call `name`.
    pub(super) fn document(&self, index: usize, name: &str) -> Result<Document> {
        let document = match self.0.get("specs").map_or(&Value::Null, |specs| &specs[index]) {
            Value::String(text) if text.contains('\n') => Document::parse(text, name, "".as_ref()),
            Value::String(path) => Document::read(path.as_ref()),
            other => Ok(Document::from_json(other.clone())),
        }?;
        let factors = self.get::<Option<Vec<Factor>>>("factors")?.unwrap_or_default();
        Ok(document.edited(|root| spell_out(root, &factors)))
    }

    /// The result at `index` of `results`, each of which is JSON text.
    pub(super) fn result<T: Stored>(&self, index: usize) -> Result<T> {
        let text = self.0.get("results").and_then(|results| results[index].as_str());
        T::from_json(text.unwrap_or_default(), "the object")
    }
}
