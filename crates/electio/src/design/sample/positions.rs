//! Long data without a column of alternatives, in which a row's place in its task says which alternative it is.
//!
//! The rows that `keep` drops are counted too, or dropping one would renumber those after it.

use electio_table::Table;

use super::Choices;
use super::arrange::{Arranger, kept_rows};
use super::columns::Columns;
use crate::design::categories::Distinct;
use crate::error::{Error, Result};
use crate::spec::{DataSpec, Formula};

/// Every row of the tasks that have one of the `kept` rows, by task and then in the order of the file.
pub(super) fn whole_tasks(columns: &Columns<'_>, table: &Table, kept: &[u32]) -> Result<Vec<Vec<u32>>> {
    let ids: Vec<&Formula<'_>> = columns.person.iter().chain(&columns.task).collect();
    let has_ids = |row: &u32| ids.iter().all(|id| !id.cell(*row).is_missing());
    let rows: Vec<u32> = (0..table.rows() as u32).filter(has_ids).collect();
    let ranks = ids.iter().map(|id| Ok(Distinct::new(id, &rows)?.of_row)).collect::<Result<Vec<_>>>()?;
    let task_of = |&position: &usize| (ranks[0][position], ranks[ranks.len() - 1][position]);
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(task_of);
    let tasks = order.chunk_by(|a, b| task_of(a) == task_of(b));
    let tasks = tasks.map(|task| task.iter().map(|&position| rows[position]).collect::<Vec<_>>());
    Ok(tasks.filter(|task| task.iter().any(|row| kept.binary_search(row).is_ok())).collect())
}

/// The records that `keep` selects, and any others that give them their numbers.
pub(crate) fn rows_in_use(data: &DataSpec, table: &Table) -> Result<Vec<usize>> {
    let columns = Columns::bind(data, table, Choices::Ignored)?;
    let mut rows = kept_rows(data, table, columns.keep.as_ref())?;
    if data.is_long() && data.alternative.is_none() && rows.len() < table.rows() {
        rows = whole_tasks(&columns, table, &rows)?.concat();
        rows.sort_unstable();
    }
    Ok(rows.into_iter().map(|row| row as usize / table.width()).collect())
}

impl Arranger<'_> {
    /// Each position's place in its task, from 0. `tasks` has the positions of each task, in the order of the file.
    pub fn places<'t>(&self, tasks: impl Iterator<Item = &'t [usize]>) -> Result<Vec<u32>> {
        let mut places = vec![0; self.rows.len()];
        if self.rows.len() == self.table.rows() {
            tasks
                .flat_map(|task| task.iter().zip(0..))
                .for_each(|(&position, place)| places[position] = place);
            return Ok(places);
        }
        let is_chosen = |row: &&u32| self.columns.choice.iter().any(|own| own.cell(**row).number == 1.0);
        let is_dropped = |row: &&u32| self.rows.binary_search(row).is_err();
        for task in whole_tasks(&self.columns, self.table, &self.rows)? {
            let kept = task
                .iter()
                .zip(0..)
                .filter_map(|(row, place)| Some((self.rows.binary_search(row).ok()?, place)));
            for ((position, place), among_kept) in kept.zip(0..) {
                // A second choice shows that the dropped rows are another task with the same id.
                let chosen = || task.iter().filter(is_chosen);
                if place != among_kept && chosen().count() > 1 && chosen().any(|row| is_dropped(&row)) {
                    let problem = "has a second chosen row, which `keep` drops, so it is unclear which alternative each row is";
                    return Err(Error::input(self.about(position, problem)).with_help(
                        "set `alternative` under [data] or, if task ids are used again, give `task` a variable \
                         that tells them apart, such as \"1000 * WAVE + TASK\"",
                    ));
                }
                places[position] = place;
            }
        }
        Ok(places)
    }
}
