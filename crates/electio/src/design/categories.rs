//! The distinct values of a column: ids, alternatives and the levels of dummies.

use std::cmp::Ordering;

use crate::error::Result;
use crate::spec::expression::as_number;
use crate::spec::{Cell, Formula};

/// The distinct cells on some rows, in ascending order: as numbers if all are numbers, else as text.
pub(super) struct Distinct<'a> {
    formula: Formula<'a>,
    /// The first row that holds each cell.
    first_rows: Vec<u32>,
    /// For each of the rows, the index of its cell.
    pub of_row: Vec<u32>,
}

impl<'a> Distinct<'a> {
    /// Fails if a cell is missing.
    pub fn new(formula: &Formula<'a>, rows: &[u32]) -> Result<Self> {
        let mut known = foldhash::HashMap::default();
        let (mut first_rows, mut of_row) = (Vec::new(), Vec::with_capacity(rows.len()));
        // A column holds each of its words once, so their addresses tell them apart.
        let key_of =
            |cell: Cell<'a>| ((cell.number + 0.0).to_bits(), cell.text.map(|text| text.as_ptr().addr()));
        let (mut last_key, mut index, mut top) = (None, 0, f64::NEG_INFINITY);
        for &row in rows {
            let cell = formula.cell(row);
            if cell.is_missing() {
                return Err(formula.explain(row));
            }
            // Ids come in runs and mostly in order, which saves the look-ups.
            if last_key.replace(key_of(cell)) != Some(key_of(cell)) {
                index = first_rows.len() as u32;
                if known.is_empty() && cell.number > top {
                    top = cell.number;
                } else {
                    if known.is_empty() {
                        known.extend(first_rows.iter().map(|&row| key_of(formula.cell(row))).zip(0..));
                    }
                    index = *known.entry(key_of(cell)).or_insert(index);
                }
                if index as usize == first_rows.len() {
                    first_rows.push(row);
                }
            }
            of_row.push(index);
        }
        let mut distinct = Self { formula: formula.clone(), first_rows, of_row };
        if !known.is_empty() {
            distinct.sort();
        }
        Ok(distinct)
    }

    /// Each cell, and the first row that holds it.
    pub fn cells(&self) -> Vec<(Cell<'a>, u32)> {
        self.first_rows.iter().map(|&row| (self.formula.cell(row), row)).collect()
    }

    fn sort(&mut self) {
        let order = ascending(&self.cells());
        let mut rank = vec![0; order.len()];
        for (position, &index) in (0..).zip(&order) {
            rank[index] = position;
        }
        self.of_row.iter_mut().for_each(|index| *index = rank[*index as usize]);
        self.first_rows = order.iter().map(|&index| self.first_rows[index]).collect();
    }
}

fn ascending(cells: &[(Cell<'_>, u32)]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..cells.len()).collect();
    let number =
        |cell: &Cell<'_>| Some(cell.number).filter(|x| !x.is_nan()).or_else(|| as_number(cell.text?));
    match cells.iter().map(|(cell, _)| number(cell)).collect::<Option<Vec<f64>>>() {
        Some(numbers) => order.sort_by(|&a, &b| {
            numbers[a].total_cmp(&numbers[b]).then_with(|| cells[a].0.text.cmp(&cells[b].0.text))
        }),
        None => order.sort_by_cached_key(|&index| cells[index].0.label()),
    }
    order
}

/// The [`categories`] of some rows.
pub(crate) fn categories_on(column: &Formula<'_>, rows: &[u32]) -> Result<Vec<String>> {
    Ok(categories(Distinct::new(column, rows)?.cells().into_iter().map(|(cell, _)| cell).collect()))
}

/// One label for each category among `cells`, in an order that neither letter case nor row order changes.
pub(super) fn categories(mut cells: Vec<Cell<'_>>) -> Vec<String> {
    let lower = |cell: &Cell<'_>| cell.text.map(str::to_lowercase);
    cells.sort_by(|a, b| {
        let by_value = match (a.number.is_nan(), b.number.is_nan()) {
            (true, true) => lower(a).cmp(&lower(b)),
            (false, false) => a.number.partial_cmp(&b.number).unwrap_or(Ordering::Equal),
            (a_is_text, b_is_text) => a_is_text.cmp(&b_is_text),
        };
        by_value.then_with(|| a.text.cmp(&b.text))
    });
    cells.dedup_by(|a, b| a.equals(b));
    cells.iter().map(Cell::label).collect()
}
