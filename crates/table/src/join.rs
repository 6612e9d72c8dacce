//! Tables that are joined by reference: a joined column stays in its own table, and a link finds each row's cell.
//!
//! A *record* is a row of the main table. Where another table lists the alternatives, the joined table is *widened*:
//! row `record × width + alternative` stands for one alternative of one record.

use std::sync::{Arc, OnceLock};

use crate::table::{Places, Slot, folded};
use crate::{Column, Table, TableError};

/// What a link gives where no row matches.
pub const NO_ROW: u32 = u32::MAX;

/// The name that tells the main table's column from another of the same name, as in `data.income`.
pub const MAIN: &str = "data";

/// Which row of another table belongs to each row.
#[derive(Debug)]
pub enum Link {
    /// One for each record.
    ByRecord(Vec<u32>),
    /// One for each alternative in each group of records.
    ByAlternative {
        /// The group of each record; empty if all are in one.
        groups: Arc<[u32]>,
        /// Groups × alternatives.
        rows: Vec<u32>,
    },
}

/// A table that columns come from.
#[derive(Debug)]
pub(crate) struct Source {
    name: String,
    file: String,
    places: Arc<Places>,
    /// `None` for the main table.
    link: Option<Link>,
    /// The columns that its rows were found by: its own, each with the one that it matched.
    keys: Vec<(String, String)>,
}

/// A column of another table, or of the main one once that is widened.
#[derive(Debug)]
pub(crate) struct Linked {
    column: Arc<Column>,
    source: Arc<Source>,
    /// Its cell for every row, which only a caller of [`Table::column`] pays for.
    whole: OnceLock<Column>,
}

/// What a joined table has beside its columns.
#[derive(Clone, Debug)]
pub(crate) struct Joined {
    parts: Arc<Table>,
    /// The rows for each record.
    pub width: u32,
    sources: Vec<Arc<Source>>,
}

/// What a column's value depends on.
#[derive(Clone, Copy, Debug)]
pub enum Grain<'a> {
    /// Nothing.
    Constant,
    /// The record, in a widened table.
    Record,
    /// The alternative, and these groups of records unless they are empty.
    Alternative(&'a [u32]),
    /// The row.
    Row,
}

impl Grain<'_> {
    /// That of a value which is computed from two others.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant, own) | (own, Self::Constant) => own,
            (Self::Record, Self::Record) => Self::Record,
            (Self::Alternative([]), own @ Self::Alternative(_))
            | (own @ Self::Alternative(_), Self::Alternative([])) => own,
            (Self::Alternative(a), Self::Alternative(b)) if std::ptr::eq(a, b) || a == b => self,
            _ => Self::Row,
        }
    }
}

/// A column where it is stored, and the way to its cells from the rows of a table.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// The stored column.
    pub column: &'a Column,
    source: Option<&'a Source>,
    width: u32,
}

impl Source {
    /// The folded name of the column that one of its own was matched with, if that is a key.
    fn matched_with(&self, column: &str) -> Option<String> {
        self.keys.iter().find(|(own, _)| folded(own) == folded(column)).map(|(_, ours)| folded(ours))
    }

    #[inline]
    fn row(&self, row: u32, width: u32) -> u32 {
        let (record, alternative) = (row / width, row % width);
        match &self.link {
            None => record,
            Some(Link::ByRecord(rows)) => rows[record as usize],
            Some(Link::ByAlternative { groups, rows }) => {
                let group = groups.get(record as usize).map_or(0, |&own| own as usize);
                rows[group * width as usize + alternative as usize]
            }
        }
    }
}

impl<'a> View<'a> {
    pub(crate) fn of(column: &'a Column) -> Self {
        Self { column, source: None, width: 1 }
    }

    /// Whether the column's rows are those of the table.
    pub fn is_direct(&self) -> bool {
        self.source.is_none()
    }

    /// The column's row for one of the table, unless none matches.
    #[inline]
    pub fn row(&self, row: u32) -> Option<usize> {
        let own = self.source.map_or(row, |source| source.row(row, self.width));
        (own != NO_ROW).then_some(own as usize)
    }

    /// What its cells depend on.
    pub fn grain(&self) -> Grain<'a> {
        match self.source.map(|source| &source.link) {
            Some(Some(Link::ByAlternative { groups, .. })) => Grain::Alternative(groups),
            Some(_) if self.width > 1 => Grain::Record,
            _ => Grain::Row,
        }
    }

    /// Where the cell for a row of `table` stands in its own file, or else why it has none.
    pub fn locate(&self, table: &Table, row: u32) -> Result<String, TableError> {
        match (self.source, self.row(row)) {
            (Some(source), Some(own)) => Ok(source.places.locate(&source.file, own)),
            // A key may lack its value because an earlier table has no row.
            (Some(source), None) => table.check_match(row).and(Err(table.no_match(source, row))),
            (None, _) => Ok(table.locate(row as usize)),
        }
    }
}

impl Linked {
    fn slot(column: &Arc<Column>, source: &Arc<Source>) -> Slot {
        Slot::Linked(Arc::new(Self {
            column: column.clone(),
            source: source.clone(),
            whole: OnceLock::new(),
        }))
    }

    pub fn view(&self, width: usize) -> View<'_> {
        View { column: &self.column, source: Some(&self.source), width: width as u32 }
    }

    pub fn select(&self, rows: impl Iterator<Item = usize>, width: usize) -> Column {
        let view = self.view(width);
        self.column.select(&rows.map(|row| view.row(row as u32).unwrap_or(usize::MAX)).collect::<Vec<_>>())
    }

    pub fn whole(&self, table: &Table) -> &Column {
        self.whole.get_or_init(|| self.select(0..table.rows(), table.width()))
    }
}

impl Table {
    /// This table with another that a model may join to it, in place of any of that name.
    #[must_use]
    pub fn with_companion(&self, name: &str, table: &Self) -> Self {
        let mut main = self.unjoined().clone();
        main.companions.retain(|(other, _)| other != name);
        main.companions.push((name.to_owned(), table.unjoined().clone()));
        main
    }

    /// Those other tables, with their names.
    pub fn companions(&self) -> &[(String, Self)] {
        &self.unjoined().companions
    }

    /// The one of this name.
    pub fn companion(&self, name: &str) -> Option<&Self> {
        self.companions().iter().find(|(other, _)| other == name).map(|(_, table)| table)
    }

    /// Whether it is the result of a join.
    pub fn is_joined(&self) -> bool {
        self.joined.is_some()
    }

    /// The main table as it was before any join, with its companions.
    pub fn unjoined(&self) -> &Self {
        self.joined.as_ref().map_or(self, |joined| &joined.parts)
    }

    /// The number of rows for each record.
    pub fn width(&self) -> usize {
        self.joined.as_ref().map_or(1, |joined| joined.width as usize)
    }

    /// The start of a join of `parts`, whose records are the rows of this table.
    #[must_use]
    pub fn as_records_of(&self, parts: &Self) -> Self {
        let (file, places) = (self.source.clone(), self.places.clone());
        let main = Source { name: MAIN.to_owned(), file, places, link: None, keys: Vec::new() };
        let joined = Joined { parts: Arc::new(parts.clone()), width: 1, sources: vec![Arc::new(main)] };
        Self { joined: Some(joined), companions: Vec::new(), ..self.clone() }
    }

    /// A joined table with a row for each record and each cell of `alternatives`, which is its column `name`.
    ///
    /// # Panics
    /// If the table is not joined, or is widened already.
    #[must_use]
    pub fn widened(mut self, name: &str, alternatives: Column) -> Self {
        let joined = self.joined.as_mut().filter(|own| own.width == 1).expect("a table is widened once");
        joined.width = alternatives.len() as u32;
        for slot in &mut self.slots {
            if let Slot::Ready(column) = slot {
                *slot = Linked::slot(column, &joined.sources[0]);
            }
        }
        let link = Link::ByAlternative { groups: [].into(), rows: (0..joined.width).collect() };
        let places = Arc::new(Places::counting(alternatives.len()));
        let source = Source {
            name: name.to_owned(),
            file: name.to_owned(),
            places,
            link: Some(link),
            keys: Vec::new(),
        };
        self.names.push(name.to_owned());
        self.slots.push(Linked::slot(&Arc::new(alternatives), &Arc::new(source)));
        self
    }

    /// Adds the columns of `other`. `keys` pairs the columns that matched, its own with ours.
    ///
    /// A name in two tables is at fault, and each column is then also `NAME.column` by its table's `name`.
    ///
    /// # Panics
    /// If the table is not joined.
    #[must_use]
    pub fn join(mut self, name: &str, other: &Self, link: Link, keys: &[(String, String)]) -> Self {
        let source = Arc::new(Source {
            name: name.to_owned(),
            file: other.source.clone(),
            places: other.places.clone(),
            link: Some(link),
            keys: keys.to_vec(),
        });
        let joined = self.joined.as_mut().expect("a join starts with `as_records_of`");
        joined.sources.push(source.clone());
        let (earlier, main) = (self.names.len(), joined.sources[0].clone());
        for (column, slot) in other.names.iter().zip(&other.slots).filter(|(column, _)| !column.is_empty()) {
            let slot = if let Slot::Ready(own) = slot { Linked::slot(own, &source) } else { slot.clone() };
            let Some(twin) = self.names[..earlier].iter().position(|own| folded(own) == folded(column))
            else {
                self.names.push(column.clone());
                self.slots.push(slot);
                continue;
            };
            self.names.push(format!("{name}.{column}"));
            self.slots.push(slot);
            let first = match &self.slots[twin] {
                Slot::Ready(_) => main.clone(),
                Slot::Linked(own) => own.source.clone(),
                _ => continue,
            };
            // Two columns that were matched with each other, or with a third, say the same.
            if source
                .matched_with(column)
                .is_some_and(|ours| ours == folded(column) || Some(ours) == first.matched_with(column))
            {
                continue;
            }
            let qualified = format!("{}.{}", first.name, self.names[twin]);
            let error = TableError::new(
                format!("both {} and {} have a column `{column}`", first.file, source.file),
                format!("write {qualified} or {name}.{column}"),
            );
            let slot = std::mem::replace(&mut self.slots[twin], Slot::Faulty(error));
            self.names.push(qualified);
            self.slots.push(slot);
        }
        self
    }

    /// Whether some row has no match in a joined table.
    pub fn has_unmatched_rows(&self) -> bool {
        self.sources().iter().flat_map(|own| &own.link).any(|link| match link {
            Link::ByRecord(rows) | Link::ByAlternative { rows, .. } => rows.contains(&NO_ROW),
        })
    }

    /// Fails if this row is one of them.
    pub fn check_match(&self, row: u32) -> Result<(), TableError> {
        let lacking = self.sources().iter().find(|own| own.row(row, self.width() as u32) == NO_ROW);
        lacking.map_or(Ok(()), |source| Err(self.no_match(source, row)))
    }

    fn sources(&self) -> &[Arc<Source>] {
        self.joined.as_ref().map_or(&[], |joined| &joined.sources)
    }

    fn no_match(&self, source: &Source, row: u32) -> TableError {
        let key = |(_, name): &(String, String)| {
            let view = self.view(name).ok().flatten();
            let label = view.and_then(|view| Some(view.column.label(view.row(row)?)));
            format!("{} {}", name.trim_matches('`'), label.unwrap_or_default()).trim_end().to_owned()
        };
        let keys: Vec<String> = source.keys.iter().map(key).collect();
        let remedy = match source.link {
            Some(Link::ByAlternative { .. }) => "make such alternatives unavailable with available",
            _ => "drop such rows with keep",
        };
        TableError::new(
            format!("{} has no row for {}", source.file, keys.join(" and ")),
            format!("add the row or correct the key; or {remedy} = \"not missing(COLUMN)\" under [data], on a column of that table"),
        )
        .at(self.locate(row as usize))
    }
}
