//! Columns with their distinct values counted, in an order that does not depend on that of the file.

use electio_table::{Column, Table};
use indexmap::{IndexMap, IndexSet};

use super::names::words;
use crate::error::{Error, Result, listing};
use crate::spec::{Cell, Expr, Function};

/// The code of a missing cell.
pub(super) const MISSING: u32 = u32::MAX;

type Hasher = foldhash::fast::RandomState;

/// One distinct value.
pub(super) struct Level<'a> {
    pub cell: Cell<'a>,
    pub code: u32,
    pub count: usize,
}

/// A column that has a name and can be read.
pub(super) struct Field<'a> {
    pub name: &'a str,
    /// Its place among the columns of the file.
    pub place: usize,
    pub words: Vec<String>,
    pub column: &'a Column,
    /// By number, and then by text.
    pub levels: Vec<Level<'a>>,
    /// The code of each row's level.
    pub codes: Vec<u32>,
}

impl Level<'_> {
    /// As an expression writes it.
    pub fn literal(&self) -> Expr {
        self.cell.text.map_or(Expr::number(self.cell.number), |text| Expr::Text(text.to_owned()))
    }
}

impl<'a> Field<'a> {
    fn new(name: &'a str, place: usize, column: &'a Column) -> Self {
        let mut levels = IndexMap::<_, _, Hasher>::default();
        let mut code = |row: usize| {
            let number = column.numbers()[row] + 0.0;
            // Different ids share a number if they are this long, or spelled like `1.1` and `1.10`.
            let is_plain = number.abs() < 9e15 && !column.is_respelled(row);
            let key =
                if is_plain { Ok(number.to_bits()) } else { Err(column.ids().label(row).to_lowercase()) };
            let code = levels.len() as u32;
            let level = levels.entry(key).or_insert(Level { cell: Cell::of(column, row), code, count: 0 });
            level.count += 1;
            level.code
        };
        let codes =
            (0..column.len()).map(|row| if column.is_missing(row) { MISSING } else { code(row) }).collect();
        let mut levels: Vec<Level> = levels.into_values().collect();
        levels.sort_by(|a, b| a.cell.number.total_cmp(&b.cell.number).then(a.cell.text.cmp(&b.cell.text)));
        Self { name, place, words: words(name), column, levels, codes }
    }

    pub fn expression(&self) -> Expr {
        Expr::name(self.name)
    }

    /// The test that it has a value.
    pub fn is_present(&self) -> Expr {
        Expr::Not(Box::new(Expr::Call(Function::Missing, vec![self.expression()])))
    }

    pub fn at(&self, row: u32) -> f64 {
        self.column.numbers()[row as usize]
    }

    pub fn has_gaps(&self) -> bool {
        self.codes.contains(&MISSING)
    }

    /// Whether it holds only 0 and 1.
    pub fn is_binary(&self) -> bool {
        self.levels.iter().all(|level| level.cell.number == 0.0 || level.cell.number == 1.0)
    }

    /// Whether its values could be ids or codes: words or whole numbers.
    pub fn is_discrete(&self) -> bool {
        self.levels.iter().all(|level| level.cell.number.is_nan() || level.cell.number.fract() == 0.0)
    }

    /// Whether its values are 0 or 1 and the numbers that follow.
    pub fn is_numbering(&self) -> bool {
        is_numbering(&self.levels.iter().collect::<Vec<_>>())
    }

    /// Whether all rows of a group that have a value have the same.
    pub fn is_constant_in(&self, groups: &Groups) -> bool {
        let (mut seen, mut cells) = (vec![None; groups.count], groups.of_row.iter().zip(&self.codes));
        cells.all(|(&group, code)| *code == MISSING || seen[group as usize].get_or_insert(code) == &code)
    }

    /// Whether no two rows of a group have the same value.
    pub fn is_distinct_in(&self, groups: &Groups) -> bool {
        let mut seen = IndexSet::<_, Hasher>::default();
        groups.of_row.iter().zip(&self.codes).all(|key| *key.1 == MISSING || seen.insert(key))
    }
}

/// Whether sorted levels are 0 or 1 and the numbers that follow.
pub(super) fn is_numbering(levels: &[&Level]) -> bool {
    [0, 1]
        .into_iter()
        .any(|first| levels.iter().zip(first..).all(|(level, n)| level.cell.number == f64::from(n)))
}

/// A partition of the rows. Equal partitions have equal numbers.
#[derive(Clone, PartialEq)]
pub(super) struct Groups {
    pub count: usize,
    pub of_row: Vec<u32>,
}

impl Groups {
    /// The rows that have equal keys.
    pub fn by<K: std::hash::Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Self {
        let mut known = IndexSet::<_, Hasher>::default();
        let of_row = keys.into_iter().map(|key| known.insert_full(key).0 as u32).collect();
        Self { count: known.len(), of_row }
    }

    /// How many of the rows of each group pass a test.
    pub fn sizes(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut sizes = vec![0; self.count];
        (0..self.of_row.len()).filter(|&row| test(row)).for_each(|row| sizes[self.of_row[row] as usize] += 1);
        sizes
    }
}

/// The columns of a table, by name.
pub(super) struct Fields<'a> {
    pub table: &'a Table,
    pub all: Vec<Field<'a>>,
    /// The named columns that cannot be read, and why.
    pub faulty: Vec<(&'a str, Error)>,
}

impl<'a> Fields<'a> {
    pub fn new(table: &'a Table) -> Self {
        let (mut all, mut faulty) = (Vec::new(), Vec::new());
        for (place, name) in table.names().iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            match table.column(name) {
                Ok(column) => all.extend(column.map(|column| Field::new(name, place, column))),
                Err(error) => faulty.push((name.as_str(), Error::from(error).concerning_data())),
            }
        }
        all.sort_by(|a, b| (&a.words, a.name).cmp(&(&b.words, b.name)));
        Self { table, all, faulty }
    }

    /// The column that the user named, or else all that pass a test.
    pub fn given(&self, name: Option<&String>, test: impl Fn(&Field) -> bool) -> Result<Vec<&Field<'a>>> {
        let Some(name) = name else { return Ok(self.that(test)) };
        let unknown = || {
            Error::input(format!("{} has no column `{name}`", self.table.source()))
                .with_help(format!("its columns are {}", listing(self.table.names())))
                .with_suggestion(name, self.table.names())
        };
        let column = self.table.column(name).map_err(|error| Error::from(error).concerning_data())?;
        let found = self.that(|field| column.is_some_and(|column| std::ptr::eq(column, field.column)));
        if found.is_empty() { Err(unknown()) } else { Ok(found) }
    }

    /// The columns that pass a test.
    pub fn that(&self, test: impl Fn(&Field) -> bool) -> Vec<&Field<'a>> {
        self.all.iter().filter(|field| test(field)).collect()
    }
}
