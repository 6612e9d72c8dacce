//! Leaves out the alternatives with `drop = true`, and the tasks that chose them.

use super::alternatives::Alternatives;
use super::arrange::Arranger;
use super::columns::choice_column;
use crate::design::categories::Distinct;
use crate::error::{Error, Result};
use crate::spec::{DataSpec, Expr, Formula, Scope};

impl Arranger<'_> {
    /// Refuses to drop what is no alternative, where the data and not the model file list those.
    pub fn refuse_unknown_dropped(&self) -> Result<()> {
        let data = self.data;
        if data.dropped.is_empty() || data.lists_alternatives() {
            return Ok(());
        }
        let (dropped, mut is_found) = (Alternatives::dropped(data)?, vec![false; data.dropped.len()]);
        let keys = data
            .joins
            .iter()
            .filter_map(|join| self.table.companion(&join.name).zip(join.alternative.as_ref()));
        let none = DataSpec::default();
        let joined =
            keys.map(|(table, key)| Ok((Scope::new(table, &none).bind(&Expr::name(key), "")?, table.rows())));
        let own = self.columns.alternative.clone().map(|column| Ok::<_, Error>((column, self.table.rows())));
        for entry in own.into_iter().chain(joined) {
            let (column, rows) = entry?;
            let places = (0..rows as u32).filter_map(|row| dropped.position(&column.cell(row)));
            places.for_each(|place| is_found[place as usize] = true);
        }
        let Some((unknown, _)) = data.dropped.iter().zip(is_found).find(|(_, is_found)| !is_found) else {
            return Ok(());
        };
        let error = Error::input(format!("the data have no alternative `{}` to drop", unknown.name));
        Err(data.origin.at_key(
            error.with_help("name it, or give its `code`, as the data do"),
            &format!("alternatives.{}", unknown.name),
        ))
    }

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
        let bind = |name: String| Scope::new(self.table, data).bind(&Expr::name(name), "").ok();
        let choice = choice_column(data).and_then(bind);
        let before = self.rows.len();
        let count = if let Some((task, alternative)) =
            self.columns.task.as_ref().zip(self.columns.alternative.as_ref())
        {
            if choice.iter().any(|own| self.rows.iter().any(|&row| own.cell(row).number > 1.0)) {
                return refuse(
                    "an alternative can be dropped from long data only if 1 marks the chosen row",
                    "mark the rows with 1 and 0 in the data",
                );
            }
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
