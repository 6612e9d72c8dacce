//! A TOML file or a dictionary, read key by key with errors that point at the line.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use electio_table::FileFormat;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::expression::{self, Expr, number_text};
use super::keyword::Keyword;
use super::origin::{Origin, Places};
use crate::error::{Error, Problems, Result, listing};
use crate::limits;

/// A model or search file whose syntax is sound and whose keys are still to be interpreted.
#[derive(Clone, Debug)]
pub struct Document {
    root: Value,
    origin: Origin,
    base_dir: PathBuf,
}

impl Document {
    /// Reads a file, in UTF-8 or, with a byte-order mark, UTF-16.
    pub fn read(path: &Path) -> Result<Self> {
        let is_table = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
            || FileFormat::of(path) != FileFormat::Text;
        if is_table {
            return Err(Error::input(format!(
                "{} is a data file, not a model or search file",
                path.display()
            ))
            .with_help("`electio init` writes both for your data"));
        }
        let mut bytes = Vec::new();
        let name = path.display().to_string();
        File::open(path)
            .and_then(|file| file.take(limits::FILE_BYTES.max as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::input(format!("cannot read {name}: {cause}")))?;
        limits::FILE_BYTES.check(bytes.len()).map_err(|error| error.with_place(name.clone()))?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let error = Error::input("the file is not UTF-8 text").with_help("save it again as UTF-8");
            return Err(error.with_snippet(&name, &text, at..at));
        }
        Self::parse(&text, &name, path.parent().unwrap_or(Path::new("")))
    }

    /// Parses TOML. Messages call it `file_name`, and paths in it start from `base_dir`.
    pub fn parse(text: &str, file_name: &str, base_dir: &Path) -> Result<Self> {
        limits::FILE_BYTES.check(text.len())?;
        // Old Macs end a line with a carriage return, and text pasted from a web page has non-breaking spaces.
        let is_stray = |letter: char| letter.is_whitespace() && !letter.is_ascii();
        let table = match DeTable::parse(text) {
            Ok(table) => table,
            Err(_) if text.contains('\r') || text.contains(is_stray) => {
                let plain = text.replace("\r\n", "\n").replace('\r', "\n").replace(is_stray, " ");
                return Self::parse(&plain, file_name, base_dir);
            }
            Err(error) => return Err(syntax_error(&error, file_name, text)),
        };
        let mut places = Places::new();
        let root = convert(&DeValue::Table(table.into_inner()), "", &mut places);
        let origin = Origin::new(file_name, text, places);
        Ok(Self { root, origin, base_dir: base_dir.to_owned() })
    }

    /// Takes a dictionary of the file's shape. Paths in it start from the working directory.
    pub fn from_json(root: Value) -> Self {
        Self { root, origin: Origin::default(), base_dir: PathBuf::new() }
    }

    /// The document after a change to its values.
    pub(crate) fn edited(mut self, edit: impl FnOnce(&mut Value)) -> Self {
        edit(&mut self.root);
        self
    }

    /// The top-level table.
    pub fn root(&self) -> Entry<'_> {
        Entry { document: self, value: &self.root, path: String::new(), key: "" }
    }
}

fn syntax_error(cause: &toml::de::Error, file_name: &str, text: &str) -> Error {
    let help = if cause.message().contains("escape") || cause.message().contains("unicode") {
        "write a path with / or in 'single quotes'"
    } else if cause.message().contains("duplicate") {
        "each key and [section] may appear once"
    } else {
        "each line is a [section] or key = value, with text and expressions in \"straight quotes\""
    };
    let error = Error::input(format!("invalid TOML: {}", cause.message())).with_help(help);
    error.with_snippet(file_name, text, cause.span().unwrap_or_default())
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

fn convert(value: &DeValue<'_>, path: &str, places: &mut Places) -> Value {
    // What JSON has no number for, such as `inf`, stays text.
    let float = |text: &str| expression::as_number(text).map_or(Value::from(text), Value::from);
    let mut child = |step: &str, key: Range<usize>, value: &Spanned<DeValue<'_>>| {
        let path = join(path, step);
        let converted = convert(value.get_ref(), &path, places);
        places.insert(path, (key, value.span()));
        converted
    };
    match value {
        DeValue::String(text) => Value::from(text.as_ref()),
        DeValue::Integer(integer) => i128::from_str_radix(integer.as_str(), integer.radix())
            .ok()
            .and_then(serde_json::Number::from_i128)
            .map_or_else(|| float(&integer.to_string()), Value::Number),
        DeValue::Float(number) => float(number.as_str()),
        DeValue::Boolean(flag) => Value::from(*flag),
        DeValue::Datetime(date) => Value::from(date.to_string()),
        DeValue::Table(table) => {
            table.iter().map(|(key, own)| (key.to_string(), child(key.get_ref(), key.span(), own))).collect()
        }
        DeValue::Array(items) => {
            items.iter().enumerate().map(|(index, own)| child(&index.to_string(), own.span(), own)).collect()
        }
    }
}

/// A value in a [`Document`], and where it is.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    document: &'a Document,
    value: &'a Value,
    path: String,
    key: &'a str,
}

impl<'a> Entry<'a> {
    /// Its key, or for an item of a list the key of the list.
    pub fn key(&self) -> &'a str {
        self.key
    }

    /// The dotted path of its key.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The plain value, for keys that take more than one type.
    pub fn value(&self) -> &'a Value {
        self.value
    }

    /// The file that it is in.
    pub fn origin(&self) -> &'a Origin {
        &self.document.origin
    }

    /// An error that points at the value.
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.locate(Error::input(message))
    }

    /// An error that points at the key.
    pub fn key_error(&self, message: impl Into<String>) -> Error {
        self.origin().at_key(Error::input(message), &self.path)
    }

    /// Points an error at the value.
    pub fn locate(&self, error: Error) -> Error {
        self.origin().at_value(error, &self.path)
    }

    /// The error for a value that is not `what`.
    pub fn expected(&self, what: &str) -> Error {
        let name = if self.path.is_empty() { "the model".to_owned() } else { format!("`{}`", self.key) };
        self.error(format!("{name} must be {what}"))
    }

    fn child(&self, step: &str, key: &'a str, value: &'a Value) -> Self {
        Self { document: self.document, value, path: join(&self.path, step), key }
    }

    /// The entries of a table, in the order written.
    pub fn entries(&self) -> Result<Vec<Self>> {
        let map =
            self.value.as_object().ok_or_else(|| self.expected("a table, such as {} or { key = value }"))?;
        Ok(map.iter().filter(|(_, value)| !value.is_null()).map(|(key, v)| self.child(key, key, v)).collect())
    }

    /// Checks that this is a table with no keys but `allowed`.
    pub fn allow(&self, allowed: &[&str]) -> Result<()> {
        let mut problems = Problems::default();
        for entry in self.entries()?.iter().filter(|entry| !allowed.contains(&entry.key)) {
            let place =
                if self.path.is_empty() { "at the top level".into() } else { format!("in [{}]", self.path) };
            let error = entry.key_error(format!("unknown key `{}` {place}", entry.key));
            let help = format!("the keys here are {}", listing(allowed));
            problems.push(error.with_help(help).with_suggestion(entry.key, allowed));
        }
        problems.finish()
    }

    /// The entry of a table under `key`.
    pub fn get(&self, key: &str) -> Option<Self> {
        let (key, value) = self.value.as_object()?.get_key_value(key)?;
        (!value.is_null()).then(|| self.child(key, key, value))
    }

    /// Reads the entry under `key`, if there is one.
    pub fn optional<T>(&self, key: &str, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(|entry| read(&entry)).transpose()
    }

    /// Reads each entry of the table under `key`; none if there is no such table.
    pub fn each_entry<T>(&self, key: &str, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        Problems::gather(self.optional(key, Self::entries)?.iter().flatten().map(read))
    }

    /// The items of a list. Any other value is a list of one.
    pub fn items(&self) -> Vec<Self> {
        match self.value.as_array() {
            Some(items) => {
                items.iter().enumerate().map(|(i, v)| self.child(&i.to_string(), self.key, v)).collect()
            }
            None => vec![self.clone()],
        }
    }

    /// Reads each item of the list under `key`; none if there is no such list.
    pub fn each_item<T>(&self, key: &str, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        Problems::gather(self.get(key).iter().flat_map(Self::items).map(|item| read(&item)))
    }

    /// Text.
    pub fn text(&self) -> Result<String> {
        self.value.as_str().map(str::to_owned).ok_or_else(|| self.expected("text in quotes"))
    }

    /// A name or code, which may be written as a number.
    pub fn label(&self) -> Result<String> {
        match self.value {
            Value::Number(number) if number.is_f64() => self.number().map(number_text),
            Value::Number(number) => Ok(number.to_string()),
            Value::Bool(flag) => Ok(u8::from(*flag).to_string()),
            _ => self.text().map(|text| text.trim().to_owned()),
        }
    }

    /// A path, from the folder of the file.
    pub fn file_path(&self) -> Result<PathBuf> {
        self.text().map(|path| self.document.base_dir.join(path))
    }

    /// A finite number.
    pub fn number(&self) -> Result<f64> {
        self.value.as_f64().ok_or_else(|| self.expected("a number, without quotes"))
    }

    /// A number above 0.
    pub fn positive(&self) -> Result<f64> {
        self.value.as_f64().filter(|&number| number > 0.0).ok_or_else(|| self.expected("a number above 0"))
    }

    /// A whole number that is not negative.
    pub fn integer(&self) -> Result<u64> {
        let whole = self.value.as_f64().filter(|x| x.fract() == 0.0 && (0.0..9e15).contains(x));
        (self.value.as_u64().or(whole.map(|x| x as u64)))
            .ok_or_else(|| self.expected("a whole number, 0 or more"))
    }

    /// A whole number above 0.
    pub fn count(&self) -> Result<usize> {
        let count = self.integer().ok().and_then(|count| usize::try_from(count).ok());
        count.filter(|&count| count > 0).ok_or_else(|| self.expected("a whole number, 1 or more"))
    }

    /// `true` or `false`.
    pub fn flag(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    /// An expression.
    pub fn expression(&self) -> Result<Expr> {
        let text = if self.value.is_string() { self.text()? } else { self.label()? };
        expression::parse(&text)
            .map_err(|(error, span)| self.origin().at_span(error, &self.path, &text, span))
    }

    /// One of a fixed set of words.
    pub fn keyword<K: Keyword>(&self) -> Result<K> {
        K::from_name(&self.text()?).map_err(|error| self.locate(error))
    }
}
