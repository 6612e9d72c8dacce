//! `[[data.join]]`: further tables, and the keys by which their rows are found.

use std::path::PathBuf;

use electio_table::{MAIN, ReadOptions};

use super::document::Entry;
use super::file::{self, column_name};
use super::write::{InlineTable, TomlWriter};
use crate::error::{Error, Result};

/// One entry of `[[data.join]]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JoinSpec {
    /// What commands call the table; by default its file's name without the extension.
    pub name: String,
    /// Its file, already joined to the folder of the file that names it.
    pub path: Option<PathBuf>,
    /// How to read it.
    pub read: ReadOptions,
    /// Each of its columns that is a key, with our column or variable that must equal it.
    pub on: Vec<(String, String)>,
    /// Its column of alternatives, if it has a row for each.
    pub alternative: Option<String>,
}

impl JoinSpec {
    pub(super) fn read_all(data: &Entry<'_>) -> Result<Vec<Self>> {
        let joins = data.each_item("join", Self::read)?;
        for (index, entry) in data.get("join").iter().flat_map(Entry::items).enumerate() {
            let name = &joins[index].name;
            if name == MAIN || joins[..index].iter().any(|other| other.name == *name) {
                let error = entry.error(format!("two tables are named `{name}`"));
                return Err(error.with_help("give this one a `name` of its own"));
            }
        }
        Ok(joins)
    }

    fn read(entry: &Entry<'_>) -> Result<Self> {
        entry.allow(&[&["name", "on", "alternative"], &file::KEYS[..]].concat())?;
        let (path, read) = file::read(entry)?;
        let stem = path.as_ref().and_then(|path| path.file_name()?.to_str()?.split('.').next());
        // With its column, it must make a name that an expression can spell.
        let stem = stem.map(|stem| stem.replace(|letter: char| !letter.is_alphanumeric(), "_"));
        let name = entry.optional("name", column_name)?.or(stem).ok_or_else(|| {
            entry
                .error("this join names no table")
                .with_help("set `path`, or a `name` under which it is passed")
        })?;
        let on = match entry.get("on") {
            Some(on) if on.value().is_object() => {
                entry.each_entry("on", |own| Ok((own.key().to_owned(), column_name(own)?)))?
            }
            _ => entry.each_item("on", |own| column_name(own).map(|name| (name.clone(), name)))?,
        };
        let alternative = entry.optional("alternative", column_name)?;
        if on.is_empty() && alternative.is_none() {
            return Err(entry.error(format!("nothing says which row of `{name}` belongs to a row of the data")).with_help(
                "set on = \"KEY\" or on = { its_column = \"our_column\" }; if it has a row for each alternative, set `alternative`",
            ));
        }
        Ok(Self { name, path, read, on, alternative })
    }

    pub(super) fn write(&self, out: &mut TomlWriter) {
        out.header("[[data.join]]");
        file::write(self.path.as_deref(), &self.read, out);
        out.set("name", &self.name);
        let pairs =
            self.on.iter().fold(InlineTable::default(), |table, (its, ours)| table.with(its, Some(ours)));
        match &self.on[..] {
            [] => {}
            [(its, ours)] if its == ours => out.set("on", its),
            _ => out.set("on", pairs),
        }
        out.optional("alternative", self.alternative.as_ref());
    }

    /// The columns that it matches, in its table and in ours.
    pub(super) fn keys(&self) -> impl Iterator<Item = &String> {
        self.on.iter().flat_map(|(its, ours)| [its, ours]).chain(&self.alternative)
    }

    pub(crate) fn not_given(&self) -> Error {
        let name = &self.name;
        Error::input(format!("the model joins a table `{name}`, which is not given")).with_help(format!(
            "set its `path`, or pass it: --join {name}=FILE, or in Python data=electio.Tables(main, {name}=frame)"
        ))
    }
}
