//! A command's arguments by name, and the models and results among them.

use electio_table::Table;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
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
            let search = self.search()?;
            search.data.wanted_columns(&search.all_expressions()?)
        } else {
            let spec = self.model(0)?;
            spec.data.wanted_columns(spec.expressions())
        };
        Ok(columns.iter().map(|name| Table::is_wanted(name, wanted.as_deref())).collect())
    }

    fn item(&self, list: &str, index: usize) -> &Value {
        self.0.get(list).map_or(&Value::Null, |items| &items[index])
    }

    /// The model at `index` of `specs`, which is a path, the text of a file, or a dictionary.
    pub(super) fn model(&self, index: usize) -> Result<Spec> {
        match self.item("specs", index) {
            Value::String(text) if text.contains('\n') => Spec::parse(text, "the model", ""),
            Value::String(path) => Spec::read(path),
            other => Spec::from_json(other.clone()),
        }
    }

    /// The only entry of `specs`, as a search file.
    pub(super) fn search(&self) -> Result<SearchSpec> {
        match self.item("specs", 0) {
            Value::String(text) if text.contains('\n') => SearchSpec::parse(text, "the search", ""),
            Value::String(path) => SearchSpec::read(path),
            other => SearchSpec::from_json(other.clone()),
        }
    }

    /// The result at `index` of `results`, each of which is JSON text.
    pub(super) fn result<T: Stored>(&self, index: usize) -> Result<T> {
        T::from_json(self.item("results", index).as_str().unwrap_or_default(), "the object")
    }
}
