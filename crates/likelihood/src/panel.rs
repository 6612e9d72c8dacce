//! Choice data, packed by person.

use std::ops::Range;

use crate::{Compact, Curve};

/// About so many cells make one of [`Panel::pieces`].
const PIECE_CELLS: usize = 4096;

/// The numbers that a likelihood reads, in the user's units.
///
/// Each task has a *reference* alternative: the chosen one or, in data without choices, any available one.
/// Every other available alternative is a *row*, and holds its differences from the reference. A task whose
/// only alternative is the reference has no rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Panel {
    /// The number of alternatives in the model.
    pub alternatives: usize,
    /// The number of columns, one for each term but the [`constants`](Self::constants).
    pub columns: usize,
    /// The last terms may be 1 for one alternative each and 0 for the others. These are those alternatives, all
    /// different. Such terms need no column, which saves much where there are many. Regret never compares them.
    pub constants: Vec<usize>,
    /// Rows × columns, row by row. The columns of a [`Curve`] hold 0.
    pub differences: Vec<f64>,
    /// If set, those rows have only some of the columns.
    pub compact: Option<Compact>,
    /// Tasks × columns: the reference alternative's own values. Only logsums need them; else empty.
    pub levels: Vec<f64>,
    /// The alternative of each row.
    pub row_alternative: Vec<u32>,
    /// The reference alternative of each task.
    pub reference: Vec<u32>,
    /// The first row of each task, and then the number of rows.
    pub task_starts: Vec<usize>,
    /// The first task of each person, and then the number of tasks. People are in ascending order of id.
    pub person_starts: Vec<usize>,
    /// The weight of each person.
    pub weights: Vec<f64>,
    /// Whether a weight counts identical, independent people. Otherwise it is a sampling weight of one person.
    pub counts: bool,
    /// For each characteristic, its value for each person.
    pub characteristics: Vec<Vec<f64>>,
    /// The terms that are not linear in their coefficients.
    pub curves: Vec<Curve>,
    /// The curve that is no term, but multiplies every value before any nests do. It is the same for all alternatives
    /// of a task, its first column has no coefficient, and a row holds its own value and not a difference.
    pub scale: Option<usize>,
    /// What each task asks for; empty if all ask for the best. A panel that has these cannot have nests, or be predicted.
    pub stages: Vec<Stage>,
    /// With rankings, so many tasks after the first make up each. They share their answers and the draws of a task.
    pub later_stages: usize,
    /// The data of each outcome of the model; empty for the choices alone.
    pub answers: Vec<Answers>,
}

/// The data of an [`Outcome`](crate::Outcome), for each person or else for each task with its later stages.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    /// The number, or the level counted from 0. It is not a number where there is no answer.
    pub observed: Vec<f64>,
    /// Each datum of its formulas.
    pub data: Vec<Vec<f64>>,
}

/// What a task asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The best alternative, which is the reference.
    Best,
    /// The worst, which is the reference, and is chosen by −V.
    Worst,
    /// Both, as one choice among ordered pairs. The reference is the best, and the first row the worst.
    Pair,
}

impl Stage {
    /// What stands for it in a batch.
    pub(crate) fn label(self) -> f64 {
        f64::from(self as u8)
    }
}

impl Panel {
    /// The number of people.
    pub fn persons(&self) -> usize {
        self.weights.len()
    }

    /// What multiplies the square of a person's part in the sampling variance of a weighted sum over people.
    #[inline]
    pub fn variance_weight(&self, person: usize) -> f64 {
        if self.counts { self.weights[person] } else { self.weights[person].powi(2) }
    }

    /// The columns of the [scale](Self::scale).
    pub fn scale_columns(&self) -> Range<usize> {
        self.scale.map_or(0..0, |index| self.curves[index].columns.clone())
    }

    /// The index of the curve whose value is in a column.
    pub fn curve_at(&self, column: usize) -> Option<usize> {
        self.curves.iter().position(|curve| curve.columns.start == column)
    }

    /// The coefficients that stand in curves, once for each curve.
    pub fn curve_coefficients(&self) -> Vec<usize> {
        self.curves.iter().flat_map(|curve| curve.formula.coefficients()).collect()
    }

    /// The number of tasks.
    pub fn tasks(&self) -> usize {
        self.reference.len()
    }

    /// Whether no task has more than two available alternatives.
    pub fn is_binary(&self) -> bool {
        self.task_starts.windows(2).all(|ends| ends[1] - ends[0] < 2)
    }

    /// The tasks of one person.
    #[inline]
    pub fn tasks_of(&self, person: usize) -> Range<usize> {
        self.person_starts[person]..self.person_starts[person + 1]
    }

    /// The rows of one task.
    #[inline]
    pub fn rows_of(&self, task: usize) -> Range<usize> {
        self.task_starts[task]..self.task_starts[task + 1]
    }

    /// The available alternatives of one task: the reference and then the rows.
    pub fn available(&self, task: usize) -> impl Iterator<Item = usize> {
        let rows = &self.row_alternative[self.rows_of(task)];
        std::iter::once(&self.reference[task]).chain(rows).map(|&alternative| alternative as usize)
    }

    /// The task and the alternative of each cell: [`Panel::available`] for all tasks in turn.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.tasks()).flat_map(|task| self.available(task).map(move |alternative| (task, alternative)))
    }

    /// The number of [cells](Panel::cells).
    pub fn cell_count(&self) -> usize {
        self.row_alternative.len() + self.tasks()
    }

    /// Where [`Panel::available`] lies among [`Panel::cells`].
    #[inline]
    pub fn cells_of(&self, task: usize) -> Range<usize> {
        self.task_starts[task] + task..self.task_starts[task + 1] + task + 1
    }

    /// The same for a run of tasks.
    #[inline]
    pub fn cells_of_all(&self, tasks: Range<usize>) -> Range<usize> {
        self.task_starts[tasks.start] + tasks.start..self.task_starts[tasks.end] + tasks.end
    }

    /// All tasks, in runs whose cells fit in the cache.
    pub fn pieces(&self) -> impl Iterator<Item = Range<usize>> + Clone + use<> {
        let (tasks, step) = (self.tasks(), (PIECE_CELLS * self.tasks() / self.cell_count().max(1)).max(1));
        (0..tasks).step_by(step).map(move |first| first..tasks.min(first + step))
    }
}
