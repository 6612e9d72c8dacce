//! Data with one row for each alternative of a task.

use rayon::prelude::*;

use super::alternatives::Alternatives;
use super::arrange::{Arranger, Fault};
use super::{Sample, SampleOptions};
use crate::design::categories::Distinct;
use crate::error::{Error, Result};
use crate::limits;
use crate::spec::Formula;

impl Arranger<'_> {
    pub fn long(&mut self, task: &Formula<'_>, options: &SampleOptions) -> Result<Sample> {
        let (persons, tasks) =
            rayon::join(|| self.persons(), || Distinct::new(task, &self.rows).map(|tasks| tasks.of_row));
        let (persons, tasks) = (persons?, tasks?);
        let persons = persons.as_ref().unwrap_or(&tasks);
        let mut order: Vec<usize> = (0..self.rows.len()).into_par_iter().collect();
        order.sort_by_key(|&position| (persons[position], tasks[position]));
        let same_task = |&a: &usize, &b: &usize| (persons[a], tasks[a]) == (persons[b], tasks[b]);
        let (names, alternative) = self.row_alternatives(order.chunk_by(same_task), options)?;
        let available = self.available_rows(&alternative)?;
        let marked = self.columns.choice.as_ref().map(|choice| self.marks(choice, &available)).transpose()?;

        let mut sample = Sample::empty(self.data, self.table, names, marked.is_some());
        for person in order.chunk_by_mut(|&a, &b| persons[a] == persons[b]) {
            for task in person.chunk_by_mut(same_task) {
                task.sort_by_key(|&position| alternative[position]);
                if let Some(pair) = task.windows(2).find(|pair| alternative[pair[0]] == alternative[pair[1]])
                {
                    let name = &sample.alternatives[alternative[pair[0]] as usize];
                    self.note(Fault::Repeated, pair[1], &format!("has alternative `{name}` twice"));
                    continue;
                }
                for &position in task.iter().filter(|&&position| available[position]) {
                    sample.offer_alternative.push(alternative[position]);
                    sample.offer_row.push(self.rows[position]);
                }
                let chosen = marked.as_ref().and_then(|marked| self.marked_row(task, marked));
                self.close_task(&mut sample, chosen.unwrap_or(task[0]), chosen.map(|p| alternative[p]));
            }
            sample.person_starts.push(sample.tasks());
        }
        Ok(sample)
    }

    /// The alternatives of long data, and that of each position. Without a column, rows count from 1 in a task.
    fn row_alternatives<'t>(
        &self,
        tasks: impl Iterator<Item = &'t [usize]>,
        options: &SampleOptions,
    ) -> Result<(Vec<String>, Vec<u32>)> {
        let declared = Some(Alternatives::declared(self.data)?).filter(|own| !own.names.is_empty());
        let known = declared.or(options.alternatives.clone().map(Alternatives::named).transpose()?);
        if let (Some(column), Some(name)) = (&self.columns.alternative, &self.data.alternative) {
            let alternatives = known.map_or_else(|| Alternatives::found(column, &self.rows), Ok)?;
            let of_row = alternatives.read(column, name, &self.rows, self.table)?;
            return Ok((alternatives.names, of_row));
        }
        let of_row = self.places(tasks)?;
        let last = (0..of_row.len()).rev().max_by_key(|&position| of_row[position]).unwrap_or_default();
        let count = of_row[last] as usize + 1;
        limits::ALTERNATIVES.check(count)?;
        let names = known.map_or_else(|| (1..=count).map(|n| n.to_string()).collect(), |known| known.names);
        if count > names.len() {
            let problem = format!("has {count} rows, but the model has {} alternatives", names.len());
            return Err(Error::input(self.about(last, &problem))
                .with_help("check `task` under [data]; the rows that `keep` drops count too"));
        }
        Ok((names, of_row))
    }

    /// Whether each position of long data is available, by `[data]` and then by `[alternatives]`.
    fn available_rows(&self, alternative: &[u32]) -> Result<Vec<bool>> {
        let mut available = match &self.columns.available {
            Some(formula) => self.availability(formula, &self.rows)?,
            None => vec![true; self.rows.len()],
        };
        for (index, formula) in (0..).zip(&self.columns.availabilities) {
            let Some(formula) = formula else { continue };
            let positions: Vec<_> =
                (0..self.rows.len()).filter(|&p| available[p] && alternative[p] == index).collect();
            let rows: Vec<_> = positions.iter().map(|&position| self.rows[position]).collect();
            for (position, flag) in positions.into_iter().zip(self.availability(formula, &rows)?) {
                available[position] = flag;
            }
        }
        Ok(available)
    }

    /// Whether each position of long data is marked as chosen.
    fn marks(&self, choice: &Formula<'_>, available: &[bool]) -> Result<Vec<bool>> {
        let marks = choice.flags(&self.rows);
        let Some(odd) = (0..marks.len()).find(|&p| available[p] && marks[p].is_none()) else {
            return Ok(marks.into_iter().map(|mark| mark == Some(true)).collect());
        };
        let (row, cell) = (self.rows[odd], choice.cell(self.rows[odd]));
        if cell.is_missing() {
            return Err(choice.explain(row));
        }
        let (place, source) = (self.table.locate(row as usize), choice.source());
        Err(Error::input(format!("{place}: the choice{source} is \"{}\", but must be 1 or 0", cell.label())).with_help(
            "if it names the chosen alternative, add chosen = \"CHOICE == ALT\" under [variables] and use that; \
             if there is one row per task, remove `task`",
        ))
    }

    fn marked_row(&mut self, task: &[usize], marked: &[bool]) -> Option<usize> {
        let mut chosen = task.iter().copied().filter(|&position| marked[position]);
        match (chosen.next(), chosen.next()) {
            (Some(only), None) => return Some(only),
            (None, _) => self.note(Fault::NoChoice, task[0], "has no chosen row"),
            (_, Some(second)) => self.note(Fault::TwoChoices, second, "has more than one chosen row"),
        }
        None
    }
}
