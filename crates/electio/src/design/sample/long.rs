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
        let (alternatives, alternative) = self.row_alternatives(order.chunk_by(same_task), options)?;
        let available = self.available_rows(&alternative, alternatives.names.len())?;
        let by_code =
            |choice| self.marks_by_code(choice, order.chunk_by(same_task), &alternatives, &alternative);
        let marks = |choice| self.marks(choice, &available).or_else(|error| by_code(choice).ok_or(error));
        let marked = self.columns.choice.as_ref().map(marks).transpose()?;
        let rowless = self.rowless_opt_out(&alternatives.names, &alternative)?;
        rowless.map_or(Ok(()), |opt_out| self.refuse_dropped_choices(&alternatives, opt_out))?;
        let offers_opt_out = rowless.map(|own| self.opt_out_offers(&alternatives.names, own)).transpose()?;

        let mut sizes = order.chunk_by(same_task).map(<[usize]>::len);
        // Users who sample with replacement give every task the same number of rows, and fewer than all alternatives.
        let size =
            sizes.next().filter(|&size| size < alternatives.names.len() && sizes.all(|own| own == size));
        let may_repeat = size.is_some() && !self.data.is_ranked() && !self.data.lists_alternatives();
        let mut sample =
            Sample { rowless, ..Sample::empty(self.data, self.table, alternatives.names, marked.is_some()) };
        for person in order.chunk_by_mut(|&a, &b| persons[a] == persons[b]) {
            for task in person.chunk_by_mut(same_task) {
                // Of two rows of an alternative, the chosen one comes first.
                task.sort_by_key(|&position| {
                    (alternative[position], marked.as_ref().is_none_or(|own| !own[position]))
                });
                let twice = task.windows(2).find(|pair| alternative[pair[0]] == alternative[pair[1]]);
                sample.has_repeats |= twice.is_some();
                if let Some(pair) = twice.filter(|_| !may_repeat) {
                    let name = &sample.alternatives[alternative[pair[0]] as usize];
                    self.note(Fault::Repeated, pair[1], &format!("has alternative `{name}` twice"));
                    continue;
                }
                for &position in task.iter().filter(|&&position| available[position]) {
                    sample.offer_alternative.push(alternative[position]);
                    sample.offer_row.push(self.rows[position]);
                }
                let lender = task.iter().copied().find(|&position| available[position]).unwrap_or(task[0]);
                if let Some(opt_out) =
                    rowless.filter(|_| offers_opt_out.as_ref().is_some_and(|own| own[lender]))
                {
                    let first = sample.task_starts[sample.tasks()];
                    let at = first + sample.offer_alternative[first..].partition_point(|&own| own < opt_out);
                    sample.offer_alternative.insert(at, opt_out);
                    sample.offer_row.insert(at, self.rows[lender]);
                }
                let (position, chosen) = match &marked {
                    Some(marked) if rowless.is_some() && !task.iter().any(|&own| marked[own]) => {
                        (task[0], rowless)
                    }
                    Some(marked) => self
                        .marked_row(task, marked)
                        .map_or((task[0], None), |own| (own, Some(alternative[own]))),
                    None => (task[0], None),
                };
                self.close_task(&mut sample, position, chosen);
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
    ) -> Result<(Alternatives, Vec<u32>)> {
        let (declared, is_whole) = (Alternatives::declared(self.data)?, self.data.lists_alternatives());
        if let (Some(column), Some(name)) = (&self.columns.alternative, &self.data.alternative) {
            let alternatives = Alternatives::of_column(self.data, column, &self.rows, options)?;
            let of_row = alternatives.read(column, name, &self.rows, self.table)?;
            return Ok((alternatives, of_row));
        }
        if !is_whole && !declared.names.is_empty() {
            let error = Error::input("it is unclear which row of a task, if any, is the opt-out").with_help(
                "list every alternative here in the order of the rows, or set `alternative` under [data]",
            );
            return Err(self.data.origin.at_key(error, "alternatives"));
        }
        let mut of_row = self.places(tasks)?;
        let last = (0..of_row.len()).rev().max_by_key(|&position| of_row[position]).unwrap_or_default();
        let count = of_row[last] as usize + 1;
        limits::ALTERNATIVES.check(count)?;
        let numbered = || (1..=count).map(|n| n.to_string()).collect();
        let alternatives = if is_whole {
            declared
        } else {
            declared.after(options.alternatives.clone().unwrap_or_else(numbered))?
        };
        let names = &alternatives.names;
        if count > names.len() {
            let problem = format!("has {count} rows, but the model has {} alternatives", names.len());
            return Err(Error::input(self.about(last, &problem))
                .with_help("check `task` under [data]; the rows that `keep` drops count too"));
        }
        // If no task has a row to spare for an opt-out, the rows are those of the other alternatives.
        let products: Vec<u32> =
            (0..).zip(names).filter(|(_, own)| !self.data.is_opt_out(own)).map(|(j, _)| j).collect();
        if count <= products.len() && products.len() < names.len() {
            of_row.iter_mut().for_each(|place| *place = products[*place as usize]);
        }
        Ok((alternatives, of_row))
    }

    /// Whether each position of long data is available, by `[data]` and then by `[alternatives]`, whose entries are
    /// the last of `count` alternatives.
    fn available_rows(&self, alternative: &[u32], count: usize) -> Result<Vec<bool>> {
        let mut available = match &self.columns.available {
            Some(formula) => self.availability(formula, &self.rows)?,
            None => vec![true; self.rows.len()],
        };
        for (index, formula) in
            ((count - self.data.alternatives.len()) as u32..).zip(&self.columns.availabilities)
        {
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

    /// The same if every task has the chosen code on the row of its first alternative and nowhere else, as ChoiceModelR
    /// lays data out. A slip among marks of 1 and 0 never has that form.
    fn marks_by_code<'t>(
        &self,
        choice: &Formula<'_>,
        tasks: impl Iterator<Item = &'t [usize]>,
        alternatives: &Alternatives,
        alternative: &[u32],
    ) -> Option<Vec<bool>> {
        let (mut marks, cell) =
            (vec![false; self.rows.len()], |position: usize| choice.cell(self.rows[position]));
        for task in tasks {
            let first = task.iter().min_by_key(|&&position| alternative[position])?;
            let filled =
                task.iter().filter(|&&position| !cell(position).is_missing() && cell(position).number != 0.0);
            let chosen = alternatives.position(&cell(*first)).filter(|_| filled.eq([first]))?;
            match task.iter().find(|&&position| alternative[position] == chosen) {
                Some(&position) => marks[position] = true,
                None if self.data.is_opt_out(&alternatives.names[chosen as usize]) => {}
                None => return None,
            }
        }
        self.columns.alternative.is_some().then_some(marks)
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
