//! Tasks as the rules read them: a few at a time, of one person or of sixteen.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, WIDTH};

use crate::Panel;
use crate::derivatives::zero;

/// A batch ends once it has this many rows, so that its work space stays in the first-level cache.
const BATCH_ROWS: usize = 48;

/// The nest of an alternative that has none.
pub(crate) const NO_NEST: f64 = -1.0;

/// A number in a batch.
pub(crate) trait Datum: Load {
    /// Whether the lanes hold different tasks, so that a row may be absent from some.
    const RAGGED: bool;
}

impl Datum for f64 {
    const RAGGED: bool = false;
}

impl Datum for Lanes {
    const RAGGED: bool = true;
}

/// Consecutive tasks.
pub(crate) struct Batch<'a, T> {
    /// Rows × columns.
    pub x: &'a [T],
    /// The first row of each task and then the end, all counted from some earlier row.
    starts: &'a [usize],
    /// For each row, 1 in the lanes that have it and else 0. Empty unless ragged.
    pub present: &'a [Lanes],
    /// The nest of each alternative: task by task, the reference and then the rows. Empty without nests.
    pub nests: &'a [T],
}

impl<T> Batch<'_, T> {
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.starts[self.tasks()] - self.starts[0]
    }

    #[inline(always)]
    pub fn tasks(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of each task.
    #[inline(always)]
    pub fn task_rows(&self) -> impl Iterator<Item = Range<usize>> {
        let first = self.starts[0];
        self.starts.windows(2).map(move |ends| ends[0] - first..ends[1] - first)
    }
}

/// A panel with its columns at one parameter vector.
#[derive(Clone, Copy)]
pub(crate) struct Data<'a> {
    pub panel: &'a Panel,
    pub differences: &'a [f64],
    pub nests: &'a [f64],
}

/// Hands out the tasks of a person, or of a block of people, in batches.
pub(crate) trait Source {
    type Datum: Datum;

    /// The batch that begins at task `*next` (counted from 0), if there is one. Moves `next` past it.
    fn batch(&mut self, next: &mut usize) -> Option<Batch<'_, Self::Datum>>;
}

/// One person, the same in every lane.
pub(crate) struct Person<'a> {
    pub data: Data<'a>,
    pub person: usize,
}

impl Source for Person<'_> {
    type Datum = f64;

    #[inline(always)]
    fn batch(&mut self, next: &mut usize) -> Option<Batch<'_, f64>> {
        let Data { panel, differences, nests } = self.data;
        let tasks = panel.tasks_of(self.person);
        let first = tasks.start + *next;
        if first == tasks.end {
            return None;
        }
        let starts = &panel.task_starts[first..=tasks.end];
        let count = if starts[starts.len() - 1] - starts[0] <= BATCH_ROWS {
            starts.len() - 1
        } else {
            starts.partition_point(|start| start - starts[0] < BATCH_ROWS)
        };
        *next += count;
        let rows = starts[0]..starts[count];
        Some(Batch {
            x: &differences[rows.start * panel.columns..rows.end * panel.columns],
            starts: &starts[..=count],
            present: &[],
            nests: nests.get(rows.start + first..rows.end + first + count).unwrap_or_default(),
        })
    }
}

/// Up to sixteen people, one in each lane. Lanes that lack a task have one without rows, of probability 1.
#[derive(Default)]
pub(crate) struct Block<'a> {
    data: Option<Data<'a>>,
    people: &'a [usize],
    /// The tasks that the buffers hold.
    held: Range<usize>,
    x: Vec<Lanes>,
    starts: Vec<usize>,
    present: Vec<Lanes>,
    nests: Vec<Lanes>,
}

impl<'a> Block<'a> {
    /// Turns to other people, the one with the most tasks first.
    pub fn seat(&mut self, data: Data<'a>, people: &'a [usize]) {
        (self.data, self.people, self.held) = (Some(data), people, 0..0);
    }

    fn gather(&mut self, data: Data, first: usize, tasks: usize) {
        let Data { panel, differences, nests } = data;
        let task_of = |person: usize, nth: usize| panel.tasks_of(person).nth(nth);
        self.starts.clear();
        self.starts.push(0);
        let mut rows = 0;
        for nth in first..tasks {
            let sizes =
                self.people.iter().filter_map(|&n| task_of(n, nth)).map(|task| panel.rows_of(task).len());
            rows += sizes.max().unwrap_or(0);
            self.starts.push(rows);
            if rows >= BATCH_ROWS {
                break;
            }
        }
        self.held = first..first + self.starts.len() - 1;

        let columns = panel.columns;
        zero(&mut self.x, rows * columns);
        zero(&mut self.present, rows);
        self.nests.clear();
        self.nests.resize(if nests.is_empty() { 0 } else { rows + self.held.len() }, Lanes::splat(NO_NEST));
        for (lane, &person) in (0..WIDTH).zip(self.people) {
            for (i, (task, &start)) in
                panel.tasks_of(person).skip(first).take(self.held.len()).zip(&self.starts).enumerate()
            {
                let own = panel.rows_of(task);
                let values = &differences[own.start * columns..own.end * columns];
                self.x[start * columns..].iter_mut().zip(values).for_each(|(to, &value)| to.0[lane] = value);
                self.present[start..start + own.len()].iter_mut().for_each(|to| to.0[lane] = 1.0);
                if let Some(nests) = nests.get(own.start + task..=own.end + task) {
                    self.nests[start + i..].iter_mut().zip(nests).for_each(|(to, &nest)| to.0[lane] = nest);
                }
            }
        }
    }
}

impl Source for Block<'_> {
    type Datum = Lanes;

    fn batch(&mut self, next: &mut usize) -> Option<Batch<'_, Lanes>> {
        let data = self.data?;
        let tasks = data.panel.tasks_of(self.people[0]).len();
        if *next == tasks {
            return None;
        }
        if self.held.is_empty() || self.held.start != *next {
            self.gather(data, *next, tasks);
        }
        *next = self.held.end;
        Some(Batch { x: &self.x, starts: &self.starts, present: &self.present, nests: &self.nests })
    }
}
