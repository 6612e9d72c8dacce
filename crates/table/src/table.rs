//! Named columns of equal length that remember where each row came from.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::cells::{composed, undecodable};
use crate::join::{Joined, Linked};
use crate::{Column, TableError, View};

/// A data set. Cloning it copies no cells.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) source: String,
    pub(crate) names: Vec<String>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) places: Arc<Places>,
    /// The tables that wait to be joined to this one, by name.
    pub(crate) companions: Vec<(String, Table)>,
    pub(crate) joined: Option<Joined>,
}

/// What stands behind a column's name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Slot {
    Ready(Arc<Column>),
    Faulty(TableError),
    Unread,
    #[serde(skip)]
    Linked(Arc<Linked>),
}

/// Each row's line or row number in the source, counted from 1.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Places {
    pub are_lines: bool,
    pub numbers: Vec<u32>,
}

impl Places {
    pub fn counting(rows: usize) -> Self {
        Self { are_lines: false, numbers: (1..=u32::MAX).take(rows).collect() }
    }

    pub fn locate(&self, source: &str, row: usize) -> String {
        format!("{source}, {} {}", if self.are_lines { "line" } else { "row" }, self.numbers[row])
    }
}

/// The form in which names are compared when letter case does not count.
pub(crate) fn folded(name: &str) -> String {
    composed(name.trim()).to_lowercase()
}

impl Table {
    /// A table of the given columns, which must be equally long. Messages call it `source`.
    pub fn from_columns(
        source: impl Into<String>,
        columns: Vec<(String, Column)>,
    ) -> Result<Self, TableError> {
        let source = source.into();
        let rows = columns.first().map_or(0, |(_, column)| column.len());
        if let Some((name, column)) = columns.iter().find(|(_, column)| column.len() != rows) {
            let message =
                format!("column `{name}` has {} rows, but `{}` has {rows}", column.len(), columns[0].0);
            return Err(TableError::new(message, "give every column the same length").at(source));
        }
        let columns = columns.into_iter().map(|(name, column)| (name, Some(column)));
        Ok(Self::assemble(&source, Places::counting(rows), columns))
    }

    /// Joins a reader's columns, with `None` for one that was not wanted.
    pub(crate) fn assemble(
        source: &str,
        places: Places,
        columns: impl IntoIterator<Item = (String, Option<Column>)>,
    ) -> Self {
        let mut table = Self::plain(source.to_owned(), Vec::new(), Vec::new(), Arc::new(places));
        for (name, column) in columns {
            table.slots.push(column.map_or(Slot::Unread, |column| table.slot(&name, column)));
            table.names.push(composed(name.trim()).into_owned());
        }
        table
    }

    pub(crate) fn plain(source: String, names: Vec<String>, slots: Vec<Slot>, places: Arc<Places>) -> Self {
        Self { source, names, slots, places, companions: Vec::new(), joined: None }
    }

    fn slot(&self, name: &str, mut column: Column) -> Slot {
        let Some(fault) = column.fault.take() else { return Slot::Ready(Arc::new(column)) };
        let place = fault.row.map_or_else(|| self.source.clone(), |row| self.locate(row));
        Slot::Faulty(fault.error.at(format_args!("{place}, column `{name}`")))
    }

    /// The number of rows, without title, header and empty rows.
    pub fn rows(&self) -> usize {
        self.places.numbers.len() * self.width()
    }

    /// The names of all columns, read or not, in the source's order. An unnamed column has an empty name.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The file's name, or the name given to data from memory.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Where a row stands in the source, such as `trips.csv, line 17` or `trips.dta, row 17`.
    pub fn locate(&self, row: usize) -> String {
        self.places.locate(&self.source, row / self.width())
    }

    /// The column of exactly this name, else the one whose name differs only in letter case.
    ///
    /// Fails if several columns fit, or if the column's cells are ambiguous or of no usable type.
    pub fn column(&self, name: &str) -> Result<Option<&Column>, TableError> {
        match self.position(name)?.map(|index| &self.slots[index]) {
            Some(Slot::Linked(linked)) => Ok(Some(linked.whole(self))),
            _ => Ok(self.view(name)?.map(|view| view.column)),
        }
    }

    /// The same where it is stored. Unlike [`column`](Self::column), this never copies that of a joined table.
    pub fn view(&self, name: &str) -> Result<Option<View<'_>>, TableError> {
        match self.position(name)?.map(|index| &self.slots[index]) {
            None => Ok(None),
            Some(Slot::Ready(column)) => Ok(Some(View::of(column))),
            Some(Slot::Linked(linked)) => Ok(Some(linked.view(self.width()))),
            Some(Slot::Faulty(error)) => Err(error.clone()),
            Some(Slot::Unread) => {
                let message = format!("column `{name}` was not read");
                Err(TableError::new(message, "list it among the wanted columns").at(&self.source))
            }
        }
    }

    /// Where among the [`names`](Self::names) the column is that [`column`](Self::column) finds.
    pub fn position(&self, name: &str) -> Result<Option<usize>, TableError> {
        let find = |fits: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&index| fits(&self.names[index])).collect()
        };
        let mut found = find(&|other| other == name);
        if found.is_empty() {
            let name = folded(name);
            found = find(&|other| folded(other) == name);
        }
        let error = match found[..] {
            [index] => return Ok(Some(index)),
            [] => match self.names.iter().find(|other| is_garbled_form(other, name)) {
                Some(garbled) => undecodable(garbled),
                None => return Ok(None),
            },
            [first, second, ..] if self.names[first] == self.names[second] => TableError::new(
                format!("columns {} and {} are both named `{}`", first + 1, second + 1, self.names[first]),
                "rename or delete one of them",
            ),
            [first, second, ..] => TableError::new(
                format!("`{name}` could be column `{}` or `{}`", self.names[first], self.names[second]),
                "write the name in the same letter case as the data do",
            ),
        };
        Err(error.at(&self.source))
    }

    /// This table with a column added, or put in place of the one that [`column`](Self::column) finds.
    ///
    /// # Panics
    /// If the column's length is not [`rows`](Self::rows).
    pub fn with_column(&self, name: impl Into<String>, column: Column) -> Self {
        assert_eq!(column.len(), self.rows(), "a new column must have one cell for each row");
        let name = name.into();
        let slot = self.slot(&name, column);
        let mut table = self.clone();
        if let Ok(Some(index)) = self.position(&name) {
            table.slots[index] = slot;
        } else {
            let others = table.names.into_iter().zip(table.slots).filter(|(other, _)| *other != name);
            (table.names, table.slots) = others.chain([(name.clone(), slot)]).unzip();
        }
        table
    }

    /// Whether [`read`](Self::read) would store the column `name`, when given `wanted`.
    pub fn is_wanted(name: &str, wanted: Option<&[String]>) -> bool {
        let name = folded(name);
        wanted.is_none_or(|wanted| wanted.iter().any(|other| folded(other) == name))
    }

    /// This table with the names of columns that its source has but that were not read, for messages to suggest.
    #[must_use]
    pub fn with_unread(mut self, names: &[String]) -> Self {
        self.names.extend(names.iter().map(|name| composed(name.trim()).into_owned()));
        self.slots.resize(self.names.len(), Slot::Unread);
        self
    }

    /// The given rows in the given order. They keep their places in the source, and joined columns become their own.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let select = |slot: &Slot| match slot {
            Slot::Ready(column) => Slot::Ready(Arc::new(column.select(rows))),
            Slot::Linked(linked) => Slot::Ready(Arc::new(linked.select(rows.iter().copied(), self.width()))),
            other => other.clone(),
        };
        let numbers = rows.iter().map(|&row| self.places.numbers[row / self.width()]).collect();
        let places = Arc::new(Places { are_lines: self.places.are_lines, numbers });
        let table = Self::plain(
            self.source.clone(),
            self.names.clone(),
            self.slots.iter().map(select).collect(),
            places,
        );
        Self { companions: self.companions.clone(), ..table }
    }

    /// This table under another name for messages.
    #[must_use]
    pub fn with_source(self, source: impl Into<String>) -> Self {
        Self { source: source.into(), ..self }
    }
}

/// Whether `found` is `name` with its accented letters lost in decoding.
fn is_garbled_form(found: &str, name: &str) -> bool {
    let ascii = |text: &str| folded(text).replace(|letter: char| !letter.is_ascii(), "");
    found.contains(char::REPLACEMENT_CHARACTER) && !name.is_ascii() && ascii(found) == ascii(name)
}
