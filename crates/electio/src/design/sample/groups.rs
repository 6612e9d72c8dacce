//! Columns that describe a person or a task, whether numbers or words, and the groups that they make.

use std::ops::Range;

use super::Sample;
use crate::design::categories::categories;
use crate::error::{Error, Result};
use crate::limits;
use crate::spec::expression::Code;
use crate::spec::{Cell, Expr, Formula};

/// The categories of some cells.
pub(crate) struct Groups {
    /// Their labels, in ascending order.
    pub labels: Vec<String>,
    /// The category of each cell, unless it is empty.
    pub of_cell: Vec<Option<usize>>,
}

impl Groups {
    pub fn new(cells: &[Cell<'_>]) -> Result<Self> {
        let labels = categories(cells.iter().copied().filter(|cell| !cell.is_missing()).collect());
        limits::GROUPS.check(labels.len())?;
        let codes: Vec<Code> = labels.iter().map(|label| Code::new(label)).collect();
        let of_cell = cells.iter().map(|cell| codes.iter().position(|code| code.matches(cell))).collect();
        Ok(Self { labels, of_cell })
    }
}

impl Sample {
    /// What a user typed for a column, a variable or an expression.
    pub(crate) fn expression(&self, text: &str) -> Result<Expr> {
        if self.scope().knows(text.trim()) { Ok(Expr::name(text.trim())) } else { Expr::parse(text) }
    }

    /// A row of each person that is not an opt-out's, if they have one.
    pub(crate) fn person_rows(&self) -> Vec<u32> {
        let rows = self.rows_for_characteristics();
        (0..self.persons()).map(|person| rows[self.offers_of(self.tasks_of(person)).start]).collect()
    }

    /// Each person's cell, which may be empty but may not differ between their rows.
    pub(crate) fn person_cells(&self, expression: &Expr) -> Result<Vec<Cell<'_>>> {
        let people = (0..self.persons()).map(|person| self.tasks_of(person));
        self.cells_of(expression, &self.rows_for_characteristics(), people, "person")
    }

    /// The same for each task, over all of its rows.
    pub(crate) fn task_cells(&self, expression: &Expr) -> Result<Vec<Cell<'_>>> {
        self.cells_of(expression, &self.offer_row, (0..self.tasks()).map(|task| task..task + 1), "task")
    }

    fn cells_of(
        &self,
        expression: &Expr,
        rows: &[u32],
        units: impl Iterator<Item = Range<usize>>,
        unit: &str,
    ) -> Result<Vec<Cell<'_>>> {
        let formula: Formula<'_> = self.scope().bind(expression, "")?;
        let cell_of = |tasks: Range<usize>| {
            let rows = &rows[self.offers_of(tasks)];
            let first = formula.cell(rows[0]);
            let is_same = |cell: Cell<'_>| cell.equals(&first) || (cell.is_missing() && first.is_missing());
            let Some(&other) = rows.iter().find(|&&row| row != rows[0] && !is_same(formula.cell(row))) else {
                return Ok(first);
            };
            let [here, there] = [rows[0], other].map(|row| {
                let cell = formula.cell(row);
                let text =
                    if cell.is_missing() { "empty".to_owned() } else { format!("\"{}\"", cell.label()) };
                format!("{text} ({})", self.table.locate(row as usize))
            });
            let name = expression.to_string();
            let name = name.trim_matches('`');
            Err(Error::input(format!(
                "`{name}` must be the same throughout a {unit}, but it is {here} and {there}"
            ))
            .with_help(format!("name a column that describes the {unit}")))
        };
        units.map(cell_of).collect()
    }
}
