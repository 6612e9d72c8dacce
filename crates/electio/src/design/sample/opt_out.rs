//! An opt-out that has no rows in long data. Every task offers it, and chooses it by marking no row.
//!
//! Its offer borrows a row of the task, which serves for the columns of the task and the person.

use super::alternatives::Alternatives;
use super::arrange::Arranger;
use super::positions::whole_tasks;
use crate::error::{Error, Result};

impl Arranger<'_> {
    /// The opt-out that no position has, if there is one.
    pub fn rowless_opt_out(&self, names: &[String], of_position: &[u32]) -> Result<Option<u32>> {
        let opt_outs = (0..).zip(names).filter(|(_, name)| self.data.is_opt_out(name));
        let mut rowless = opt_outs.filter(|(index, _)| !of_position.contains(index));
        match (rowless.next(), rowless.next()) {
            (Some((_, first)), Some((_, second))) => {
                let error = Error::input(format!(
                    "neither `{first}` nor `{second}` has rows, so a task without a chosen row may mean either"
                ));
                let error = error.with_help("check their `code`, or keep one opt-out");
                Err(self.data.origin.at_key(error, &format!("alternatives.{second}")))
            }
            (only, _) => Ok(only.map(|(index, _)| index)),
        }
    }

    /// Whether the opt-out is available, by each position's row.
    pub fn opt_out_offers(&self, names: &[String], opt_out: u32) -> Result<Vec<bool>> {
        let declared = self.data.alternatives.iter().position(|own| own.name == names[opt_out as usize]);
        match declared.and_then(|index| self.columns.availabilities[index].as_ref()) {
            Some(formula) => self.availability(formula, &self.rows),
            None => Ok(vec![true; self.rows.len()]),
        }
    }

    /// Refuses a `keep` that drops the chosen row of a task, which would then pass for an opt-out.
    pub fn refuse_dropped_choices(&self, alternatives: &Alternatives, opt_out: u32) -> Result<()> {
        let Some(choice) = self.columns.choice.as_ref().filter(|_| self.rows.len() < self.table.rows())
        else {
            return Ok(());
        };
        for task in whole_tasks(&self.columns, self.table, &self.rows)? {
            let position = |row: &u32| self.rows.binary_search(row).ok();
            let chosen = || task.iter().zip(0..).filter(|(row, _)| choice.cell(**row).number == 1.0);
            let is_opt_out = |(&row, place): (&u32, u32)| match &self.columns.alternative {
                Some(column) => alternatives.position(&column.cell(row)) == Some(opt_out),
                None => place == opt_out && task.len() == alternatives.names.len(),
            };
            if chosen().all(|(row, _)| position(row).is_none()) && !chosen().all(is_opt_out) {
                let kept = task.iter().find_map(position).unwrap_or_default();
                let name = &alternatives.names[opt_out as usize];
                let problem =
                    format!("loses its chosen row to `keep`, and would count as a choice of `{name}`");
                return Err(Error::input(self.about(kept, &problem))
                    .with_help("`keep` must drop a task's other rows with it"));
            }
        }
        Ok(())
    }
}
