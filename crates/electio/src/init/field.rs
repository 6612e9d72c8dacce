//! A column with its distinct values counted.

use electio_table::{Column, Table};
use indexmap::{IndexMap, IndexSet};

use super::names::words;
use crate::error::{Error, Result, listing};
use crate::spec::{Expr, Function};

/// The level of a missing cell.
const MISSING: u32 = u32::MAX;

/// One distinct value.
pub(super) struct Level {
    pub first_row: usize,
    pub count: usize,
}

/// A column that has a name and can be read.
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub words: Vec<String>,
    pub column: &'a Column,
    pub levels: Vec<Level>,
    /// The level of each row.
    pub codes: Vec<u32>,
}

impl<'a> Field<'a> {
    pub fn new(name: &'a str, column: &'a Column) -> Self {
        let mut levels = IndexMap::new();
        let mut code = |row: usize| {
            let number = column.numbers()[row] + 0.0;
            // Different ids share a number if they are this long, or spelled like `1.1` and `1.10`.
            let key = if number.abs() < 9e15 && !column.is_respelled(row) {
                Ok(number.to_bits())
            } else {
                Err(column.ids().label(row).to_lowercase())
            };
            let entry = levels.entry(key);
            let code = entry.index();
            entry.or_insert(Level { first_row: row, count: 0 }).count += 1;
            code as u32
        };
        let codes =
            (0..column.len()).map(|row| if column.is_missing(row) { MISSING } else { code(row) }).collect();
        Self { name, words: words(name), column, levels: levels.into_values().collect(), codes }
    }

    pub fn expression(&self) -> Expr {
        Expr::name(self.name)
    }

    /// The test that it has a value.
    pub fn is_present(&self) -> Expr {
        Expr::Not(Box::new(Expr::Call(Function::Missing, vec![self.expression()])))
    }

    /// One of its values, as an expression writes it.
    pub fn literal(&self, level: &Level) -> Expr {
        let text = self.column.text(level.first_row);
        text.map_or(Expr::Number(self.number(level)), |text| Expr::Text(text.to_owned()))
    }

    pub fn label(&self, level: &Level) -> String {
        self.column.label(level.first_row)
    }

    pub fn number(&self, level: &Level) -> f64 {
        self.column.numbers()[level.first_row]
    }

    pub fn has_gaps(&self) -> bool {
        self.codes.contains(&MISSING)
    }

    /// The number of cells, but for missing ones, whose number passes a test.
    fn count(&self, test: impl Fn(f64) -> bool) -> usize {
        self.levels.iter().filter(|level| test(self.number(level))).map(|level| level.count).sum()
    }

    /// Whether it holds only 0 and 1.
    pub fn is_binary(&self) -> bool {
        self.count(|x| x != 0.0 && x != 1.0) == 0
    }

    /// Whether it does but for a few cells, which may be mistakes.
    pub fn is_mostly_binary(&self) -> bool {
        50 * self.count(|x| x != 0.0 && x != 1.0) <= self.codes.len()
    }

    /// Whether most of its cells are words. A few among numbers are mistakes, not categories.
    pub fn is_text(&self) -> bool {
        self.count(f64::is_nan) > self.count(|x| !x.is_nan())
    }

    /// Whether its values could be ids: words or whole numbers.
    pub fn is_discrete(&self) -> bool {
        self.levels.iter().map(|level| self.number(level)).all(|x| x.is_nan() || x.fract() == 0.0)
    }

    /// Whether it counts the rows.
    pub fn is_counter(&self) -> bool {
        self.column.numbers().windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    }

    /// The number of stretches of equal cells.
    pub fn runs(&self) -> usize {
        self.codes.chunk_by(|a, b| a == b).count()
    }

    /// Whether all rows of a group have the same cell.
    pub fn is_constant_in(&self, groups: &Groups) -> bool {
        let (mut seen, mut cells) = (vec![None; groups.count], groups.of_row.iter().zip(&self.codes));
        cells.all(|(&group, code)| seen[group as usize].get_or_insert(code) == &code)
    }
}

/// A partition of the rows.
pub(super) struct Groups {
    pub count: usize,
    pub of_row: Vec<u32>,
}

impl Groups {
    /// Each row alone.
    pub fn single(rows: usize) -> Self {
        Self { count: rows, of_row: (0..rows as u32).collect() }
    }

    /// All rows together.
    pub fn whole(rows: usize) -> Self {
        Self { count: 1, of_row: vec![0; rows] }
    }

    /// These groups, split by a column.
    pub fn split(&self, field: &Field) -> Self {
        let mut known = IndexSet::new();
        let of_row =
            self.of_row.iter().zip(&field.codes).map(|key| known.insert_full(key).0 as u32).collect();
        Self { count: known.len(), of_row }
    }

    /// How many of the rows of each group pass a test.
    pub fn sizes(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut sizes = vec![0; self.count];
        (0..self.of_row.len()).filter(|&row| test(row)).for_each(|row| sizes[self.of_row[row] as usize] += 1);
        sizes
    }
}

/// The columns of a table.
pub(super) struct Fields<'a> {
    pub table: &'a Table,
    pub all: Vec<Field<'a>>,
    /// The named columns that cannot be read, and why.
    pub faulty: Vec<(&'a str, Error)>,
}

impl<'a> Fields<'a> {
    pub fn new(table: &'a Table) -> Self {
        let (mut all, mut faulty) = (Vec::new(), Vec::new());
        for name in table.names().iter().filter(|name| !name.is_empty()) {
            match table.column(name) {
                Ok(column) => all.extend(column.map(|column| Field::new(name, column))),
                Err(error) => faulty.push((name.as_str(), Error::from(error).concerning_data())),
            }
        }
        Self { table, all, faulty }
    }

    /// The column that the user named.
    pub fn named(&self, name: &str) -> Result<&Field<'a>> {
        let column = self.table.column(name).map_err(|error| Error::from(error).concerning_data())?;
        let found =
            self.all.iter().find(|field| column.is_some_and(|column| std::ptr::eq(column, field.column)));
        found.ok_or_else(|| {
            Error::input(format!("{} has no column `{name}`", self.table.source()))
                .with_help(format!("its columns are {}", listing(self.table.names())))
                .with_suggestion(name, self.table.names())
        })
    }

    /// The columns that pass a test.
    pub fn that(&self, test: impl Fn(&Field) -> bool) -> Vec<&Field<'a>> {
        self.all.iter().filter(|field| test(field)).collect()
    }
}

/// A question that an option answers, with the columns that are likely answers.
pub(super) fn question(text: impl Into<String>, option: &str, likely: &[&Field]) -> Error {
    let help = match likely {
        [] => format!("pass {option}"),
        _ => format!("pass {option}; it may be {}", listing(likely.iter().map(|field| field.name))),
    };
    Error::input(text).with_help(help)
}
