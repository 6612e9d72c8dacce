//! Data with one row for each task.

use super::Sample;
use super::alternatives::Alternatives;
use super::arrange::Arranger;
use crate::error::{Problems, Result};
use crate::limits;

/// The one alternative of a model of outcomes alone.
const NO_CHOICE: &str = "(no choice)";

impl Arranger<'_> {
    pub fn wide(&mut self) -> Result<Sample> {
        let lacks_choice = self.data.lacks_choice;
        let alternatives = Alternatives::declared(self.data)?;
        let alternatives =
            if lacks_choice { alternatives.after(vec![NO_CHOICE.to_owned()])? } else { alternatives };
        limits::check_memory(self.rows.len().saturating_mul(alternatives.names.len()))?;
        let mut problems = Problems::default();
        let persons = problems.note(self.persons()).flatten();
        let name = self.data.choice.as_deref().unwrap_or_default();
        let read = |column| problems.note(alternatives.read(column, name, &self.rows, self.table));
        let chosen = self.columns.choice.as_ref().and_then(read);
        let mut available: Vec<_> = (self.columns.availabilities.iter())
            .map(|formula| problems.note(self.availability(formula.as_ref()?, &self.rows)))
            .collect();
        problems.finish()?;
        available.resize(alternatives.names.len(), None);

        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        if let Some(persons) = &persons {
            order.sort_by_key(|&position| persons[position]);
        }
        let mut sample = Sample::empty(self.data, self.table, alternatives.names, chosen.is_some());
        for person in order.chunk_by(|&a, &b| persons.as_ref().is_some_and(|ids| ids[a] == ids[b])) {
            for &position in person {
                for (alternative, flags) in (0..).zip(&available) {
                    if flags.as_ref().is_none_or(|flags| flags[position]) {
                        sample.offer_alternative.push(alternative);
                        sample.offer_row.push(self.rows[position]);
                    }
                }
                self.close_task(&mut sample, position, chosen.as_ref().map(|all| all[position]));
            }
            sample.person_starts.push(sample.tasks());
        }
        Ok(sample)
    }
}
