//! A model written in code. It fills in the keys of a model file, and that file's reader checks them.

use serde_json::{Value, json};

use super::model::Spec;
use crate::error::{Error, Problems, Result};

/// A model in the making, with the keys and values of a model file. The [front page](crate) has an example.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SpecBuilder {
    root: Value,
    /// The JSON pointer of the table that [`Self::with`] adds to.
    current: String,
    faults: Vec<Error>,
}

impl SpecBuilder {
    /// A model with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a key of any section, as in `set("data", "choice", "mode")` or `set("model", "rule", "rrm")`.
    pub fn set(self, section: &str, key: &str, value: impl Into<Value>) -> Self {
        self.open(section, json!({})).with(key, value)
    }

    /// Gives an alternative, or `"all"`, its utility.
    pub fn utility(self, alternative: &str, expression: &str) -> Self {
        self.set("utility", alternative, expression)
    }

    /// Adds an alternative.
    pub fn alternative(self, name: &str) -> Self {
        self.set("alternatives", name, json!({})).enter(name)
    }

    /// Adds an attribute.
    pub fn attribute(self, name: &str) -> Self {
        self.set("attributes", name, json!({})).enter(name)
    }

    /// Adds a coefficient.
    pub fn coefficient(self, name: &str) -> Self {
        self.set("coefficients", name, json!({})).enter(name)
    }

    /// Adds an outcome.
    pub fn outcome(self, name: &str) -> Self {
        self.set("outcomes", name, json!({})).enter(name)
    }

    /// Adds a latent class.
    pub fn class(mut self, name: &str) -> Self {
        self = self.open("classes", json!([]));
        let mut classes = self.root["classes"].as_array_mut();
        let place = classes.as_ref().map_or(0, |classes| classes.len());
        classes.iter_mut().for_each(|classes| classes.push(json!({})));
        self.enter(&place.to_string()).with("name", name)
    }

    /// Sets a key of the alternative, attribute, coefficient, outcome, class or section of the last call.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        let fault = match self.root.pointer_mut(&self.current).and_then(Value::as_object_mut) {
            None => "belongs to no alternative, coefficient, class or section",
            // JSON has no NaN or infinity, and the reader would take the key for absent.
            Some(_) if value.is_null() => "has no finite value",
            Some(table) if table.contains_key(key) => "is set twice",
            Some(table) => {
                table.insert(key.to_owned(), value);
                return self;
            }
        };
        self.faults.push(Error::input(format!("`{key}` {fault}")));
        self
    }

    /// The model, or everything that would be refused in a file.
    pub fn build(self) -> Result<Spec> {
        Problems::refuse(self.faults)?;
        Spec::from_json(self.root)
    }

    fn open(mut self, section: &str, empty: Value) -> Self {
        if self.root[section].is_null() {
            self.root[section] = empty;
        }
        Self { current: String::new(), ..self }.enter(section)
    }

    fn enter(mut self, key: &str) -> Self {
        self.current += &format!("/{}", key.replace('~', "~0").replace('/', "~1"));
        self
    }
}
