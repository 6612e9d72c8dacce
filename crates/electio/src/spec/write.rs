//! Writes TOML as a person would: short inline tables, no defaults, and long sums over several lines.

use serde::Serialize;
use serde_json::{Map, Value};
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::expression::{Expr, number_text};

/// Lines longer than this are broken where they can be.
const WIDTH: usize = 110;

/// A value that can be written in a file.
pub trait ToToml: Serialize {
    /// The value in the types that a file has.
    fn to_toml(&self) -> Value {
        serde_json::to_value(self).expect("settings have only text keys")
    }
}

impl<T: Serialize> ToToml for T {}

/// A table on one line.
#[derive(Clone, Debug, Default, Serialize)]
pub struct InlineTable(Map<String, Value>);

impl InlineTable {
    /// Adds a key, if it has a value. An infinite bound is none.
    #[must_use]
    pub fn with(mut self, key: &str, value: Option<impl ToToml>) -> Self {
        let value = Some(value.to_toml()).filter(|value| !value.is_null());
        self.0.extend(value.map(|value| (key.to_owned(), value)));
        self
    }
}

/// A code of the data: a number if it is a whole one, and else text.
pub(super) fn label(code: &str) -> Value {
    code.parse::<i64>()
        .ok()
        .filter(|number| number.to_string() == code)
        .map_or_else(|| code.into(), Value::from)
}

/// A value as TOML text on one line.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => TomlStringBuilder::new(text).as_basic().to_toml_value(),
        Value::Number(number) if number.is_f64() => number_text(number.as_f64().unwrap_or_default()),
        Value::Array(items) => format!("[{}]", items.iter().map(text).collect::<Vec<_>>().join(", ")),
        Value::Object(table) if !table.is_empty() => {
            format!("{{ {} }}", table.iter().map(|(key, own)| pair(key, own)).collect::<Vec<_>>().join(", "))
        }
        as_in_json => as_in_json.to_string(),
    }
}

fn pair(key: &str, value: &impl ToToml) -> String {
    format!("{} = {}", key.to_toml_key(), text(&value.to_toml()))
}

/// A file being written.
#[derive(Debug, Default)]
pub struct TomlWriter {
    text: String,
    pending: Option<String>,
}

impl TomlWriter {
    /// Starts `[name]`. A section that gets no keys is left out.
    pub fn section(&mut self, name: &str) {
        self.pending = Some(format!("[{name}]"));
    }

    /// Starts `[section.name]`.
    pub fn subsection(&mut self, section: &str, name: &str) {
        self.section(&format!("{section}.{}", name.to_toml_key()));
    }

    /// Writes a header that stands even without keys, such as `[[classes]]`.
    pub fn header(&mut self, header: &str) {
        self.pending = None;
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.text += &format!("{gap}{header}\n");
    }

    /// Writes a line of comment.
    pub fn comment(&mut self, text: &str) {
        self.text += &format!("# {}\n", text.replace(char::is_control, " "));
    }

    /// Writes `key = value`.
    pub fn set(&mut self, key: &str, value: impl ToToml) {
        self.line(&pair(key, &value));
    }

    fn line(&mut self, line: &str) {
        if let Some(header) = self.pending.take() {
            self.header(&header);
        }
        self.text += &format!("{line}\n");
    }

    /// Writes `key = value`, if there is a value.
    pub fn optional(&mut self, key: &str, value: Option<impl ToToml>) {
        if let Some(value) = value {
            self.set(key, value);
        }
    }

    /// Writes an expression, with a line for each term if it is a long sum.
    pub fn expression(&mut self, key: &str, expression: &Expr) {
        let pieces = expression.pieces();
        let needs_escapes =
            pieces.iter().any(|piece| piece.contains(|c: char| c.is_control() || "\"\\".contains(c)));
        if pieces.len() == 1 || needs_escapes || pair(key, expression).len() <= WIDTH {
            self.set(key, expression);
        } else {
            self.line(&format!("{} = \"\"\"\n    {}\"\"\"", key.to_toml_key(), pieces.join("\n    ")));
        }
    }

    /// The text of the file.
    pub fn finish(self) -> String {
        self.text
    }
}
