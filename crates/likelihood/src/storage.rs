//! Numbers for each cell of a panel, held once where many cells share them, and written out a few tasks at a time.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::Panel;

/// A number for each of [`Panel::cells`].
#[derive(Clone, Debug, PartialEq)]
pub enum CellValues {
    /// One for each cell.
    Each(Vec<f64>),
    /// One for each task.
    ByTask {
        /// The numbers.
        values: Vec<f64>,
        /// The alternative that has the number while the others have 0, unless all have it.
        only: Option<u32>,
    },
    /// One for each alternative in each group of tasks, such as the distance to each zone from each origin.
    ByAlternative {
        /// Groups × alternatives.
        values: Vec<f64>,
        /// The group of each task; empty if all are in one.
        groups: Arc<[u32]>,
    },
}

impl CellValues {
    /// Calls `visit` with the place and the number of each cell of a task.
    #[inline(always)]
    fn visit(&self, panel: &Panel, task: usize, mut visit: impl FnMut(usize, f64)) {
        let (reference, rows) = (panel.reference[task], &panel.row_alternative[panel.rows_of(task)]);
        match self {
            Self::Each(values) => {
                values[panel.cells_of(task)].iter().enumerate().for_each(|(place, &own)| visit(place, own));
            }
            Self::ByTask { values, only } => {
                let value = |alternative: u32| {
                    if only.is_none_or(|own| own == alternative) { values[task] } else { 0.0 }
                };
                visit(0, value(reference));
                rows.iter().enumerate().for_each(|(row, &own)| visit(row + 1, value(own)));
            }
            Self::ByAlternative { values, groups } => {
                let values = &values[groups.get(task).map_or(0, |&own| own as usize) * panel.alternatives..];
                visit(0, values[reference as usize]);
                rows.iter().enumerate().for_each(|(row, &own)| visit(row + 1, values[own as usize]));
            }
        }
    }

    /// Those of the cells of some tasks.
    pub fn of_tasks(&self, panel: &Panel, tasks: Range<usize>) -> Cow<'_, [f64]> {
        let cells = panel.cells_of_all(tasks.clone());
        if let Self::Each(values) = self {
            return values[cells].into();
        }
        let mut values = Vec::with_capacity(cells.len());
        tasks.for_each(|task| self.visit(panel, task, |_, own| values.push(own)));
        values.into()
    }

    /// Those of all cells.
    pub fn iter<'a>(&'a self, panel: &'a Panel) -> impl Iterator<Item = f64> + Clone + 'a {
        panel.pieces().flat_map(|tasks| self.of_tasks(panel, tasks).into_owned())
    }
}

/// The columns of a panel whose rows would be too large in full. One that is in neither list holds 0, as a curve's do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Compact {
    /// Those that [`Panel::differences`] holds, in ascending order.
    pub stored: Vec<usize>,
    /// Others in ascending order, each with its own values, which are not differences.
    pub apart: Vec<(usize, CellValues)>,
}

impl Panel {
    /// The difference of each row of a task from its reference, in one column.
    pub fn differences_in(&self, task: usize, column: usize) -> impl Iterator<Item = f64> {
        let (mut place, mut width, mut apart) = (Some(column), self.columns, None);
        if let Some(compact) = &self.compact {
            (place, width) = (compact.stored.binary_search(&column).ok(), compact.stored.len());
            let found = compact.apart.binary_search_by_key(&column, |own| own.0).ok();
            apart = found.map(|index| compact.apart[index].1.of_tasks(self, task..task + 1));
        }
        self.rows_of(task).zip(1..).map(move |(row, cell)| match (place, &apart) {
            (Some(place), _) => self.differences[row * width + place],
            (None, Some(values)) => values[cell] - values[0],
            (None, None) => 0.0,
        })
    }

    /// Writes the rows of some tasks with all their columns over zeros.
    pub(crate) fn write_rows(&self, tasks: Range<usize>, mut out: &mut [f64]) {
        let Some(Compact { stored, apart }) = &self.compact else {
            return out.copy_from_slice(
                &self.differences[self.task_starts[tasks.start] * self.columns..][..out.len()],
            );
        };
        for task in tasks {
            let rows = self.rows_of(task);
            let own = out.split_off_mut(..rows.len() * self.columns).unwrap_or_default();
            let values = &self.differences[rows.start * stored.len()..rows.end * stored.len()];
            for (row, values) in values.chunks_exact(stored.len().max(1)).enumerate() {
                stored
                    .iter()
                    .zip(values)
                    .for_each(|(column, &value)| own[row * self.columns + column] = value);
            }
            for (column, values) in apart {
                let mut reference = 0.0;
                values.visit(self, task, |place, value| match place {
                    0 => reference = value,
                    _ => own[(place - 1) * self.columns + column] = value - reference,
                });
            }
        }
    }
}

/// Fills `out` with the value of each of `fields`, cell by cell for some tasks.
pub(crate) fn interleave(fields: &[Cow<CellValues>], panel: &Panel, tasks: Range<usize>, out: &mut Vec<f64>) {
    let cells = panel.cells_of_all(tasks.clone());
    out.resize(cells.len() * fields.len(), 0.0);
    for (index, field) in fields.iter().enumerate() {
        for task in tasks.clone() {
            let own = &mut out[(panel.cells_of(task).start - cells.start) * fields.len() + index..];
            field.visit(panel, task, |place, value| own[place * fields.len()] = value);
        }
    }
}
