//! Finds the row of a table that has some keys. Two keys match as two cells are equal in an expression.

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::spec::{Cell, Formula};

/// From here on, different integers share a number.
const EXACT: f64 = 9e15;

/// The rows with some keys.
pub(super) enum Match {
    None,
    One(u32),
    /// The first two.
    Two([u32; 2]),
}

pub(super) struct Index {
    columns: Vec<Dictionary>,
    /// The first row of each combination of keys, and any second.
    first_rows: HashMap<u64, u32>,
    second_rows: HashMap<u64, u32>,
}

/// The distinct cells of one column, counted from 0.
#[derive(Default)]
struct Dictionary {
    numbers: HashMap<u64, u32>,
    /// In lower case.
    texts: HashMap<String, u32>,
    count: u32,
}

fn number(cell: &Cell<'_>) -> Option<u64> {
    (cell.number.abs() < EXACT || (cell.text.is_none() && !cell.number.is_nan()))
        .then(|| (cell.number + 0.0).to_bits())
}

impl Dictionary {
    fn find(&self, cell: &Cell<'_>) -> Option<u32> {
        let by_text = cell.text.and_then(|text| self.texts.get(&text.to_lowercase()));
        by_text.or_else(|| self.numbers.get(&number(cell)?)).copied()
    }

    fn add(&mut self, cell: &Cell<'_>) {
        if cell.is_missing() || self.find(cell).is_some() {
            return;
        }
        self.numbers.extend(number(cell).map(|key| (key, self.count)));
        self.texts.extend(cell.text.map(|text| (text.to_lowercase(), self.count)));
        self.count += 1;
    }
}

impl Index {
    /// A row with an empty key matches nothing.
    pub fn new(keys: &[Formula<'_>], rows: usize) -> Result<Self> {
        let dictionary = |key: &Formula<'_>| {
            let mut dictionary = Dictionary::default();
            (0..rows as u32).for_each(|row| dictionary.add(&key.cell(row)));
            dictionary
        };
        let columns: Vec<Dictionary> = keys.iter().map(dictionary).collect();
        columns.iter().try_fold(1u64, |product, own| product.checked_mul(own.count.into())).ok_or_else(
            || {
                Error::input("the keys of a join have too many combinations")
                    .with_help("join on fewer columns")
            },
        )?;
        let mut index = Self { columns, first_rows: HashMap::default(), second_rows: HashMap::default() };
        index.first_rows.reserve(rows);
        for row in 0..rows as u32 {
            let Some(combination) = index.combination(keys.iter().map(|key| key.cell(row))) else { continue };
            if *index.first_rows.entry(combination).or_insert(row) != row {
                index.second_rows.entry(combination).or_insert(row);
            }
        }
        Ok(index)
    }

    fn combination<'c>(&self, cells: impl Iterator<Item = Cell<'c>>) -> Option<u64> {
        (self.columns.iter().zip(cells)).try_fold(0, |earlier, (own, cell)| {
            Some(earlier * u64::from(own.count) + u64::from(own.find(&cell)?))
        })
    }

    pub fn find<'c>(&self, cells: impl Iterator<Item = Cell<'c>>) -> Match {
        let rows =
            |combination| Some((*self.first_rows.get(&combination)?, self.second_rows.get(&combination)));
        match self.combination(cells).and_then(rows) {
            None => Match::None,
            Some((only, None)) => Match::One(only),
            Some((first, Some(&second))) => Match::Two([first, second]),
        }
    }
}
