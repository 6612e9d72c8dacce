//! Tasks as the rules read them: a few at a time, of one person or of sixteen.

use std::borrow::Cow;
use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd, WIDTH};

use crate::derivatives::add_scaled;
use crate::storage::interleave;
use crate::{CellValues, Panel};

/// A batch ends once it has this many rows, so that its work space stays in the first-level cache.
const BATCH_ROWS: usize = 48;

/// With constants, it holds about this many tasks, which then share one pass over their large Hessian.
const TASKS_WITH_CONSTANTS: usize = 8;

/// Fewer labels than this in the lanes are quicker to take one by one, on whole vectors, than the lanes are.
const FEW_LABELS: f64 = 6.0;

/// The label of an alternative that a lane lacks, or that has no constant.
pub(crate) const NO_LABEL: f64 = -1.0;

/// A number in a batch. One that is a label can serve as an index, and stands for nothing if it is [`NO_LABEL`].
pub(crate) trait Datum: Load {
    /// Whether the lanes hold different tasks, so that a row may be absent from some.
    const RAGGED: bool;

    /// The number in memory.
    fn lanes(&self) -> Lanes;

    /// Copies `values` to the elements from `place` of this index on.
    fn put<S: Simd>(&self, s: S, into: &mut [Lanes], place: impl Fn(usize) -> usize, values: &[Lanes]);

    /// The element with this index, or 0.
    fn pick(&self, from: &[Lanes]) -> Lanes;

    /// Adds `values` to the elements from `place` of this index on.
    fn add_at<S: Simd>(&self, s: S, into: &mut [Lanes], place: impl Fn(usize) -> usize, values: &[Lanes]);
}

#[inline(always)]
fn index(label: f64) -> Option<usize> {
    usize::try_from(label as i32).ok()
}

/// The lanes that have a label, each with its index.
#[inline(always)]
fn indices(labels: &Lanes) -> impl Iterator<Item = (usize, usize)> {
    labels.0.iter().enumerate().filter_map(|(lane, &label)| Some((lane, index(label)?)))
}

impl Datum for f64 {
    const RAGGED: bool = false;

    #[inline(always)]
    fn lanes(&self) -> Lanes {
        Lanes::splat(*self)
    }

    #[inline(always)]
    fn put<S: Simd>(&self, _: S, into: &mut [Lanes], place: impl Fn(usize) -> usize, values: &[Lanes]) {
        if let Some(index) = index(*self) {
            into[place(index)..].iter_mut().zip(values).for_each(|(to, value)| *to = *value);
        }
    }

    #[inline(always)]
    fn pick(&self, from: &[Lanes]) -> Lanes {
        index(*self).map_or(Lanes::ZERO, |index| from[index])
    }

    #[inline(always)]
    fn add_at<S: Simd>(&self, s: S, into: &mut [Lanes], place: impl Fn(usize) -> usize, values: &[Lanes]) {
        if let Some(index) = index(*self) {
            add_scaled(&mut into[place(index)..], 1.0.get(s), values);
        }
    }
}

impl Datum for Lanes {
    const RAGGED: bool = true;

    #[inline(always)]
    fn lanes(&self) -> Lanes {
        *self
    }

    #[inline(always)]
    fn put<S: Simd>(&self, s: S, into: &mut [Lanes], place: impl Fn(usize) -> usize, values: &[Lanes]) {
        let labels = self.get(s);
        let (least, most) = (-(-labels.below(0.0).select(f64::MAX, labels)).largest(), labels.largest());
        if most - least >= FEW_LABELS {
            for (lane, index) in indices(self) {
                into[place(index)..]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(to, value)| to.0[lane] = value.0[lane]);
            }
            return;
        }
        for index in least as usize..(most + 1.0) as usize {
            let has_it = labels.equals(index as f64);
            for (to, value) in into[place(index)..].iter_mut().zip(values) {
                to.set(has_it.select(value.get(s), to.get(s)));
            }
        }
    }

    #[inline(always)]
    fn pick(&self, from: &[Lanes]) -> Lanes {
        Lanes(std::array::from_fn(|lane| index(self.0[lane]).map_or(0.0, |index| from[index].0[lane])))
    }

    #[inline(always)]
    fn add_at<S: Simd>(&self, _: S, into: &mut [Lanes], place: impl Fn(usize) -> usize, values: &[Lanes]) {
        for (lane, index) in indices(self) {
            into[place(index)..].iter_mut().zip(values).for_each(|(sum, value)| sum.0[lane] += value.0[lane]);
        }
    }
}

/// Consecutive tasks.
pub(crate) struct Batch<'a, T> {
    /// Rows × columns.
    pub x: &'a [T],
    pub columns: usize,
    /// The first row of each task and then the end, all counted from some earlier row.
    pub starts: &'a [usize],
    /// For each row, 1 in the lanes that have it and else 0. Empty unless ragged.
    pub present: &'a [Lanes],
    /// The alternative of each cell: task by task, the reference and then the rows. Empty unless nests or
    /// opt-outs under regret need it.
    pub alternatives: &'a [T],
    /// Likewise, its index among the panel's constants.
    pub constants: &'a [T],
    /// Likewise, the label of its task's [`Stage`](crate::Stage). Empty if all ask for the best.
    pub stages: &'a [T],
    /// For each cell, the factor and the data of each curve that is evaluated at each draw.
    pub data: &'a [T],
    /// Set if the tasks are one person's, whose batches then come in order.
    pub place: Option<Place>,
}

/// Where a batch lies in the panel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// Its first task. Rows alone do not tell, since a task may have none.
    pub task: usize,
    /// The person's first row.
    pub first_row: usize,
    /// The number of their rows before the batch.
    pub earlier_rows: usize,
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
    /// Whether the rows of `differences` are whole, although the panel may be compact.
    pub has_all_columns: bool,
    /// What makes up the alternatives, constants, stages and data of a [`Batch`].
    pub fields: &'a [Vec<Cow<'a, CellValues>>; 4],
    /// Unless the panel is compact, those written out for all tasks; each with the number that a cell has.
    pub cells: [(&'a [f64], usize); 4],
    /// Whether each batch is one task with its later stages, as draws for each task need.
    pub is_by_task: bool,
}

/// The rows and the cells of a run of tasks, as in [`Data`].
#[derive(Clone, Copy)]
struct Run<'a> {
    x: &'a [f64],
    cells: [(&'a [f64], usize); 4],
}

/// Where the tasks of a compact panel are written out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Buffers {
    held: Range<usize>,
    x: Vec<f64>,
    cells: [Vec<f64>; 4],
}

impl Buffers {
    fn hold(&mut self, data: &Data, tasks: Range<usize>) {
        let panel = data.panel;
        if !data.has_all_columns {
            self.x.clear();
            self.x
                .resize((panel.task_starts[tasks.end] - panel.task_starts[tasks.start]) * panel.columns, 0.0);
            panel.write_rows(tasks.clone(), &mut self.x);
        }
        data.fields
            .iter()
            .zip(&mut self.cells)
            .for_each(|(own, out)| interleave(own, panel, tasks.clone(), out));
        self.held = tasks;
    }
}

impl<'a> Data<'a> {
    #[inline(always)]
    fn run(&self, tasks: Range<usize>, buffers: &'a mut Buffers) -> Run<'a> {
        let (panel, cells) = (self.panel, self.panel.cells_of_all(tasks.clone()));
        let (rows, differences) =
            (panel.task_starts[tasks.start]..panel.task_starts[tasks.end], self.differences);
        let whole = || &differences[rows.start * panel.columns..rows.end * panel.columns];
        if panel.compact.is_none() {
            let cells = self.cells.map(|(all, width)| (&all[cells.start * width..cells.end * width], width));
            return Run { x: whole(), cells };
        }
        if buffers.held != tasks {
            buffers.hold(self, tasks);
        }
        let (Buffers { x, cells, .. }, widths) = (&*buffers, self.cells.map(|(_, width)| width));
        let cells = std::array::from_fn(|kind| (&cells[kind][..], widths[kind]));
        Run { x: if self.has_all_columns { whole() } else { x }, cells }
    }

    #[inline(always)]
    fn batch_rows(&self) -> usize {
        BATCH_ROWS.max(TASKS_WITH_CONSTANTS * self.panel.constants.len())
    }
}

/// The people in the lanes.
#[derive(Clone, Copy)]
pub(crate) struct Members<'a> {
    pub panel: &'a Panel,
    /// In descending order of their number of tasks.
    pub people: &'a [usize],
    /// Whether they are one person, with a draw in each lane.
    pub are_draws: bool,
}

impl Members<'_> {
    /// The most tasks of any of them. Here and below, later stages do not count.
    #[inline(always)]
    pub fn tasks(self) -> usize {
        self.panel.tasks_of(self.people[0]).len() / (1 + self.panel.later_stages)
    }

    /// The index of a person's task of this number, if they have so many.
    #[inline(always)]
    pub fn task(self, person: usize, nth: usize) -> Option<usize> {
        let (tasks, stages) = (self.panel.tasks_of(person), 1 + self.panel.later_stages);
        (nth * stages < tasks.len()).then(|| tasks.start / stages + nth)
    }
}

/// Hands out the tasks of a person, or of a block of people, in batches.
pub(crate) trait Source<'a> {
    type Datum: Datum;

    fn members(&self) -> Members<'a>;

    /// The batch that begins at task `*next` (counted from 0), if there is one. Moves `next` past it.
    fn batch(&mut self, next: &mut usize) -> Option<Batch<'_, Self::Datum>>;
}

/// One person, the same in every lane.
pub(crate) struct Person<'a> {
    pub data: Data<'a>,
    pub person: &'a usize,
    run: Run<'a>,
}

impl<'a> Person<'a> {
    #[inline(always)]
    pub fn new(data: Data<'a>, person: &'a usize, buffers: &'a mut Buffers) -> Self {
        Self { data, person, run: data.run(data.panel.tasks_of(*person), buffers) }
    }
}

impl<'a> Source<'a> for Person<'a> {
    type Datum = f64;

    #[inline(always)]
    fn members(&self) -> Members<'a> {
        Members { panel: self.data.panel, people: std::slice::from_ref(self.person), are_draws: true }
    }

    #[inline(always)]
    fn batch(&mut self, next: &mut usize) -> Option<Batch<'_, f64>> {
        let panel = self.data.panel;
        let tasks = panel.tasks_of(*self.person);
        let first = tasks.start + *next;
        if first == tasks.end {
            return None;
        }
        let starts = &panel.task_starts[first..=tasks.end];
        let count = if self.data.is_by_task {
            1 + panel.later_stages
        } else if starts[starts.len() - 1] - starts[0] <= self.data.batch_rows() {
            starts.len() - 1
        } else {
            starts.partition_point(|start| start - starts[0] < self.data.batch_rows())
        };
        *next += count;
        let first_row = panel.task_starts[tasks.start];
        let rows = starts[0] - first_row..starts[count] - first_row;
        let cells = rows.start + first - tasks.start..rows.end + *next;
        let [alternatives, constants, stages, data] =
            self.run.cells.map(|(all, width)| &all[cells.start * width..cells.end * width]);
        Some(Batch {
            x: &self.run.x[rows.start * panel.columns..rows.end * panel.columns],
            columns: panel.columns,
            starts: &starts[..=count],
            present: &[],
            place: Some(Place { task: first, first_row, earlier_rows: rows.start }),
            alternatives,
            constants,
            stages,
            data,
        })
    }
}

/// Up to sixteen people, one in each lane. Lanes that lack a task have one without rows, of probability 1.
pub(crate) struct Block<'a> {
    data: Data<'a>,
    people: &'a [usize],
    /// The tasks that the buffers hold.
    held: Range<usize>,
    x: Vec<Lanes>,
    starts: Vec<usize>,
    present: Vec<Lanes>,
    cells: [Vec<Lanes>; 4],
    buffers: Buffers,
}

impl<'a> Block<'a> {
    pub fn new(data: Data<'a>) -> Self {
        let (people, held, x, starts, present, cells, buffers) = Default::default();
        Self { data, people, held, x, starts, present, cells, buffers }
    }

    /// Turns to other people, in descending order of their number of tasks.
    pub fn set_people(&mut self, people: &'a [usize]) {
        (self.people, self.held) = (people, 0..0);
    }

    /// Takes the people's tasks from number `first` on, as many as make a batch.
    fn gather(&mut self, data: Data, first: usize, tasks: usize) {
        self.starts.clear();
        self.starts.push(0);
        for buffer in [&mut self.x, &mut self.present].into_iter().chain(&mut self.cells) {
            buffer.clear();
        }
        self.held = first..first;
        let (end, rows) = if data.is_by_task {
            (first + 1 + data.panel.later_stages, usize::MAX)
        } else {
            (tasks, data.batch_rows())
        };
        while self.held.end < end && self.present.len() < rows {
            self.add_task(data);
        }
    }

    fn add_task(&mut self, data: Data) {
        let (panel, columns, start) = (data.panel, data.panel.columns, self.present.len());
        for (lane, &person) in (0..WIDTH).zip(self.people) {
            let tasks = panel.tasks_of(person);
            let task = tasks.start + self.held.end;
            if task >= tasks.end {
                break;
            }
            let own = panel.rows_of(task);
            if self.present.len() < start + own.len() {
                self.present.resize(start + own.len(), Lanes::ZERO);
                self.x.resize(self.present.len() * columns, Lanes::ZERO);
            }
            let Run { x: values, cells } = data.run(task..task + 1, &mut self.buffers);
            self.x[start * columns..].iter_mut().zip(values).for_each(|(to, &value)| to.0[lane] = value);
            self.present[start..][..own.len()].iter_mut().for_each(|to| to.0[lane] = 1.0);
            for ((to, (values, width)), absent) in
                self.cells.iter_mut().zip(cells).zip([NO_LABEL, NO_LABEL, NO_LABEL, 0.0])
            {
                if width > 0 {
                    to.resize((self.present.len() + self.starts.len()) * width, Lanes::splat(absent));
                    let to = &mut to[(start + self.held.len()) * width..];
                    to.iter_mut().zip(values).for_each(|(to, &value)| to.0[lane] = value);
                }
            }
        }
        self.starts.push(self.present.len());
        self.held.end += 1;
    }
}

impl<'a> Source<'a> for Block<'a> {
    type Datum = Lanes;

    #[inline(always)]
    fn members(&self) -> Members<'a> {
        Members { panel: self.data.panel, people: self.people, are_draws: false }
    }

    fn batch(&mut self, next: &mut usize) -> Option<Batch<'_, Lanes>> {
        let data = self.data;
        let tasks = data.panel.tasks_of(self.people[0]).len();
        if *next == tasks {
            return None;
        }
        if self.held.is_empty() || self.held.start != *next {
            self.gather(data, *next, tasks);
        }
        *next = self.held.end;
        let (Self { x, starts, present, cells, .. }, columns) = (&*self, data.panel.columns);
        let [alternatives, constants, stages, data] = cells;
        Some(Batch { x, columns, starts, present, alternatives, constants, stages, data, place: None })
    }
}
