//! Leaves out the alternatives with `drop = true`, and the tasks that chose them.

use super::alternatives::Alternatives;
use super::arrange::Arranger;
use crate::design::categories::Distinct;
use crate::error::{Error, Result};
use crate::spec::{Expr, Formula, Scope};

impl Arranger<'_> {
    /// Removes their rows, and gives the number of tasks that went.
    pub fn remove_dropped(&mut self) -> Result<usize> {
        let (data, Some(first)) = (self.data, self.data.dropped.first()) else { return Ok(0) };
        let refuse = |problem: &str, help: &str| {
            Err(data
                .origin
                .at_key(Error::input(problem).with_help(help), &format!("alternatives.{}.drop", first.name)))
        };
        if data.is_ranked() {
            return refuse(
                "an alternative cannot be dropped from rankings",
                "rank the others anew in the data",
            );
        } else if data.is_long() && data.alternative.is_none() {
            return refuse(
                "the rows do not say which alternative they are",
                "set `alternative` under [data]",
            );
        }
        let dropped = Alternatives::dropped(data)?;
        let names_one = |column: &Formula<'_>, row: u32| dropped.position(&column.cell(row)).is_some();
        // A scenario reads no choices, but must have the tasks of its base.
        let choice = data
            .choice
            .as_ref()
            .and_then(|name| Scope::new(self.table, data).bind(&Expr::name(name), "").ok());
        let before = self.rows.len();
        let count = if let Some((task, alternative)) =
            self.columns.task.as_ref().zip(self.columns.alternative.as_ref())
        {
            let (tasks, persons) = (Distinct::new(task, &self.rows)?.of_row, self.persons()?);
            let task_of = |position: usize| (persons.as_ref().map(|all| all[position]), tasks[position]);
            let is_chosen = |row: u32| choice.as_ref().is_some_and(|own| own.cell(row).number == 1.0);
            let chooses_one = |&position: &usize| {
                is_chosen(self.rows[position]) && names_one(alternative, self.rows[position])
            };
            let gone: foldhash::HashSet<_> = (0..before).filter(chooses_one).map(task_of).collect();
            let stays = |(position, row): &(usize, u32)| {
                !gone.contains(&task_of(*position)) && !names_one(alternative, *row)
            };
            self.rows = self.rows.iter().copied().enumerate().filter(stays).map(|(_, row)| row).collect();
            gone.len()
        } else {
            self.rows.retain(|&row| choice.as_ref().is_none_or(|own| !names_one(own, row)));
            before - self.rows.len()
        };
        if self.rows.is_empty() {
            refuse("every task chose an alternative that is dropped", "keep it")
        } else {
            Ok(count)
        }
    }
}
