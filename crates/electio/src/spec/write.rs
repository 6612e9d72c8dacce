//! Writes TOML as a person would: short inline tables, no defaults, and long sums over several lines.

use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::expression::{Expr, number_text};

/// Lines longer than this are broken where they can be.
const WIDTH: usize = 110;

/// A value as TOML text.
#[derive(Clone, Debug)]
pub struct Toml(String);

/// A value that can be written in a file.
pub trait ToToml {
    /// The value as TOML text on one line.
    fn to_toml(&self) -> Toml;
}

impl ToToml for Toml {
    fn to_toml(&self) -> Toml {
        self.clone()
    }
}

impl ToToml for str {
    fn to_toml(&self) -> Toml {
        Toml(TomlStringBuilder::new(self).as_basic().to_toml_value())
    }
}

impl ToToml for String {
    fn to_toml(&self) -> Toml {
        self.as_str().to_toml()
    }
}

impl ToToml for Expr {
    fn to_toml(&self) -> Toml {
        self.to_string().to_toml()
    }
}

impl ToToml for f64 {
    fn to_toml(&self) -> Toml {
        Toml(number_text(*self))
    }
}

impl ToToml for u64 {
    fn to_toml(&self) -> Toml {
        Toml(self.to_string())
    }
}

impl ToToml for bool {
    fn to_toml(&self) -> Toml {
        Toml(self.to_string())
    }
}

impl<T: ToToml> ToToml for Vec<T> {
    fn to_toml(&self) -> Toml {
        Toml(format!("[{}]", self.iter().map(|item| item.to_toml().0).collect::<Vec<_>>().join(", ")))
    }
}

impl<T: ToToml + ?Sized> ToToml for &T {
    fn to_toml(&self) -> Toml {
        (**self).to_toml()
    }
}

/// A table on one line.
#[derive(Clone, Debug, Default)]
pub struct InlineTable(Vec<String>);

impl InlineTable {
    /// Adds a key, if it has a value.
    #[must_use]
    pub fn with(mut self, key: &str, value: Option<impl ToToml>) -> Self {
        self.0.extend(value.map(|value| pair(key, &value)));
        self
    }
}

impl ToToml for InlineTable {
    fn to_toml(&self) -> Toml {
        Toml(if self.0.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", self.0.join(", ")) })
    }
}

fn pair(key: &str, value: &impl ToToml) -> String {
    format!("{} = {}", key.to_toml_key(), value.to_toml().0)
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
        if let Some(header) = self.pending.take() {
            self.header(&header);
        }
        self.text += &pair(key, &value);
        self.text.push('\n');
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
            self.set(key, Toml(format!("\"\"\"\n    {}\"\"\"", pieces.join("\n    "))));
        }
    }

    /// The text of the file.
    pub fn finish(self) -> String {
        self.text
    }
}
