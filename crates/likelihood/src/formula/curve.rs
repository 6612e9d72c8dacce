//! Terms that are not linear in their coefficients, as columns that the linear rules can read.

use std::borrow::Cow;
use std::ops::Range;

use electio_numerics::at_level;
use electio_numerics::lanes::{Lanes, Level, Load, Simd, WIDTH};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::program::chain;
use super::{Formula, Graph, Node, Program};
use crate::batch::{Batch, Datum, Place};
use crate::derivatives::{Order, scratch};
use crate::{CellValues, Panel};

/// The cells that are evaluated together: enough to pay for reading the program, and few enough to stay in the cache.
const RUN: usize = 32 * WIDTH;

/// A term factor × f(coefficients, data), as its second-order expansion around the current coefficients.
///
/// It has a column for each of its [`Formula::orders`]. If the first is multiplied by `b` in
/// [`Model::terms`](crate::Model::terms), each other is multiplied by `b` and by the [`Formula::Offset`] of each
/// coefficient of its order. Those products are 0, but the chain rule carries the exact derivatives through them. So no
/// rule needs code for curves.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// Its columns.
    pub columns: Range<usize>,
    /// f.
    pub formula: Formula,
    /// The factor in each of [`Panel::cells`]. Where it is 0 so is the term, whatever f is.
    pub factor: CellValues,
    /// Each datum.
    pub data: Vec<CellValues>,
}

/// The numbers of a curve in some cells, written out.
#[derive(Clone, Debug)]
pub struct CurveData<'a> {
    /// The factor.
    pub factor: Cow<'a, [f64]>,
    /// Each datum.
    pub data: Vec<Cow<'a, [f64]>>,
}

impl Curve {
    /// Its numbers in the cells of some tasks.
    pub fn data_in(&self, panel: &Panel, tasks: Range<usize>) -> CurveData<'_> {
        let data = self.data.iter().map(|datum| datum.of_tasks(panel, tasks.clone())).collect();
        CurveData { factor: self.factor.of_tasks(panel, tasks), data }
    }
}

impl CurveData<'_> {
    /// Those of some of these cells.
    pub fn part(&self, cells: Range<usize>) -> CurveData<'_> {
        let data = self.data.iter().map(|datum| datum[cells.clone()].into()).collect();
        CurveData { factor: self.factor[cells].into(), data }
    }

    /// A copy that borrows nothing.
    pub fn into_owned(self) -> CurveData<'static> {
        let data = self.data.into_iter().map(|datum| datum.into_owned().into()).collect();
        CurveData { factor: self.factor.into_owned().into(), data }
    }
}

/// The expansion of a formula, ready to run.
#[derive(Clone, Debug)]
pub(crate) struct CurveProgram {
    /// The coefficient that each argument is.
    pub coefficients: Vec<usize>,
    pub orders: Vec<Vec<usize>>,
    /// The node of each order.
    results: Vec<Node>,
    program: Program,
}

impl CurveProgram {
    pub fn new(formula: &Formula) -> Self {
        let coefficients = formula.coefficients();
        let mut graph = Graph::new(coefficients.len());
        let value = graph.formula(formula, &|k| coefficients.partition_point(|&other| other < k));
        let (mut orders, mut results, mut by_order) = (Vec::new(), Vec::new(), [const { Vec::new() }; 3]);
        for (arguments, derivative) in std::iter::once((Vec::new(), value)).chain(graph.derivatives(value)) {
            let factorial = graph.number(if matches!(arguments[..], [a, b] if a == b) { 0.5 } else { 1.0 });
            let result = graph.product(&[factorial, derivative]);
            results.push(result);
            by_order[arguments.len()].push(result);
            orders.push(arguments.iter().map(|&argument| coefficients[argument]).collect());
        }
        Self { program: Program::new(&graph, by_order), coefficients, orders, results }
    }

    #[inline(always)]
    fn set_coefficients(&mut self, value: impl Fn(usize) -> Lanes) {
        self.program.arguments_mut().iter_mut().zip(&self.coefficients).for_each(|(to, &k)| *to = value(k));
    }

    /// The number of columns that derivatives up to `order` need.
    #[inline(always)]
    fn columns(&self, order: Order) -> usize {
        self.orders.partition_point(|own| own.len() <= order as usize)
    }
}

/// Evaluates a curve at coefficients that are the same in every cell.
#[derive(Clone, Debug)]
pub struct CurveEvaluator {
    curve: CurveProgram,
    level: Level,
    /// For each column, its value in each cell of the last call.
    columns: Vec<Vec<f64>>,
}

impl CurveEvaluator {
    /// One for curves with this formula.
    pub fn new(formula: &Formula) -> Self {
        Self::of(CurveProgram::new(formula))
    }

    fn of(curve: CurveProgram) -> Self {
        Self { columns: vec![Vec::new(); curve.orders.len()], curve, level: Level::new() }
    }

    /// The value in some cells, given the value of every coefficient.
    pub fn values(&mut self, curve: &CurveData, coefficients: &[f64]) -> &[f64] {
        at_level!(self.level, s => self.run(s, curve, coefficients, Order::Value));
        &self.columns[0]
    }

    /// The same for each of its columns.
    pub fn expansion(&mut self, curve: &CurveData, coefficients: &[f64]) -> &[Vec<f64>] {
        at_level!(self.level, s => self.run(s, curve, coefficients, Order::Hessian));
        &self.columns
    }

    #[simd]
    fn run<S: Simd>(&mut self, s: S, curve: &CurveData, coefficients: &[f64], order: Order) {
        let cells = curve.factor.len();
        self.curve.set_coefficients(|k| Lanes::splat(coefficients[k]));
        self.columns.iter_mut().for_each(Vec::clear);
        for first in (0..cells).step_by(RUN) {
            let run = first..cells.min(first + RUN);
            let (blocks, program) = (run.len().div_ceil(WIDTH), &mut self.curve.program);
            program.set_data(s, blocks, |index, block| padded(&curve.data[index][run.clone()], block));
            program.run(s, order);
            for (column, &node) in
                self.columns.iter_mut().zip(&self.curve.results[..self.curve.columns(order)])
            {
                let result = self.curve.program.result(node);
                for block in 0..blocks {
                    let factor = padded(&curve.factor[run.clone()], block).get(s);
                    column.extend_from_slice(&chain(factor, result(block).get(s)).lanes().0);
                }
                column.truncate(run.end);
            }
        }
    }
}

/// One block of some values, with zeros after the last.
#[inline(always)]
fn padded(values: &[f64], block: usize) -> Lanes {
    let rest = &values[block * WIDTH..];
    rest.first_chunk()
        .map_or_else(|| Lanes(std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&0.0))), |all| Lanes(*all))
}

/// [`Panel::differences`] with the columns of some curves, whose `coefficients` are the same for everyone; and
/// whether their values are finite.
pub(crate) fn fill_columns(
    panel: &Panel,
    curves: &[(usize, CurveProgram)],
    coefficients: &[f64],
) -> (Vec<f64>, bool) {
    let mut differences = vec![0.0; panel.row_alternative.len() * panel.columns];
    let (mut rest, mut pieces) = (&mut differences[..], Vec::new());
    for tasks in panel.pieces() {
        let rows = panel.task_starts[tasks.end] - panel.task_starts[tasks.start];
        pieces.push((tasks, rest.split_off_mut(..rows * panel.columns).unwrap_or_default()));
    }
    let evaluators = || curves.iter().map(|(_, own)| CurveEvaluator::of(own.clone())).collect::<Vec<_>>();
    let verdicts = pieces.into_par_iter().map_init(evaluators, |evaluators, (tasks, piece)| {
        panel.write_rows(tasks.clone(), piece);
        for (&(index, _), evaluator) in curves.iter().zip(&mut *evaluators) {
            let (curve, is_scale) = (&panel.curves[index], panel.scale == Some(index));
            for (column, values) in curve
                .columns
                .clone()
                .zip(evaluator.expansion(&curve.data_in(panel, tasks.clone()), coefficients))
            {
                let (mut values, mut rows) = (&values[..], piece.chunks_exact_mut(panel.columns));
                for task in tasks.clone() {
                    let own = values.split_off(..panel.cells_of(task).len()).unwrap_or_default();
                    let reference = if is_scale { 0.0 } else { own[0] };
                    own[1..]
                        .iter()
                        .zip(rows.by_ref())
                        .for_each(|(value, row)| row[column] = value - reference);
                }
            }
        }
        evaluators.iter().flat_map(|own| &own.columns[0]).fold(true, |all, value| all & value.is_finite())
    });
    let are_finite = verdicts.reduce(|| true, |a, b| a & b);
    (differences, are_finite)
}

/// The curves whose coefficients differ between people or draws. Their columns are made anew for each batch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expansion {
    curves: Vec<DrawnCurve>,
    /// The batch of one person that the buffers hold. The next draw needs only its curves anew.
    held: Option<Place>,
    x: Vec<Lanes>,
    present: Vec<Lanes>,
    alternatives: Vec<Lanes>,
    constants: Vec<Lanes>,
    stages: Vec<Lanes>,
    /// Tasks × curves: the value in the reference alternative.
    references: Vec<Lanes>,
    /// 0, or not a number in the lanes in which a value is not finite.
    pub fault: Lanes,
}

#[derive(Clone, Debug)]
struct DrawnCurve {
    curve: CurveProgram,
    first_column: usize,
    is_scale: bool,
    /// Where its factor lies among the [`Batch::data`] of a cell. Its data follow.
    first_datum: usize,
}

impl Expansion {
    /// `None` if there are no curves. `position` says where each coefficient lies in those of a draw.
    pub fn new(
        panel: &Panel,
        curves: &[(usize, CurveProgram)],
        position: impl Fn(usize) -> usize,
    ) -> Option<Self> {
        let (mut expansion, mut first_datum) = (Self::default(), 0);
        for (index, program) in curves {
            let (Curve { columns, data, .. }, mut curve) = (&panel.curves[*index], program.clone());
            curve.coefficients.iter_mut().for_each(|k| *k = position(*k));
            let is_scale = panel.scale == Some(*index);
            expansion.curves.push(DrawnCurve { curve, first_column: columns.start, is_scale, first_datum });
            first_datum += 1 + data.len();
        }
        (!curves.is_empty()).then_some(expansion)
    }

    /// Turns to a draw.
    #[inline(always)]
    pub fn set_coefficients(&mut self, coefficients: &[Lanes]) {
        self.curves.iter_mut().for_each(|own| own.curve.set_coefficients(|k| coefficients[k]));
    }

    /// After [`Expansion::of`]: the first column of each curve, with its value in the reference alternative of a task.
    #[inline(always)]
    pub fn references(&self, task: usize) -> impl Iterator<Item = (usize, &Lanes)> {
        self.curves.iter().map(|own| own.first_column).zip(&self.references[task * self.curves.len()..])
    }

    /// A batch with the columns of the curves, as far as derivatives up to `order` need them.
    #[simd]
    pub fn of<'a, S: Simd, T: Datum>(
        &'a mut self,
        s: S,
        batch: &Batch<'a, T>,
        order: Order,
    ) -> Batch<'a, Lanes> {
        let (cells, count) = (batch.rows() + batch.tasks(), self.curves.len());
        let is_held = batch.place.is_some() && batch.place == self.held;
        if !is_held {
            self.held = batch.place;
            self.present.resize(batch.rows(), Lanes::splat(1.0));
            widen(s, batch.x, &mut self.x);
            widen(s, batch.alternatives, &mut self.alternatives);
            widen(s, batch.constants, &mut self.constants);
            widen(s, batch.stages, &mut self.stages);
        }
        let (x, width) = (&mut self.x[..batch.x.len()], batch.data.len() / cells);
        let (references, mut fault) = (scratch(&mut self.references, batch.tasks() * count), 0.0.get(s));
        for (nth, DrawnCurve { curve, first_column, is_scale, first_datum }) in
            self.curves.iter_mut().enumerate()
        {
            let data = &batch.data[*first_datum..];
            if !is_held {
                curve.program.set_data(s, cells, |index, cell| data[cell * width + 1 + index].lanes());
            }
            curve.program.run(s, order);
            for (column, &node) in (*first_column..).zip(&curve.results[..curve.columns(order)]) {
                let result = curve.program.result(node);
                for (task, rows) in batch.task_rows().enumerate() {
                    let cell = rows.start + task;
                    let mut reference = chain(data[cell * width].get(s), result(cell).get(s));
                    if column == *first_column {
                        references[task * count + nth].set(reference);
                    }
                    if *is_scale {
                        reference = 0.0.get(s);
                    }
                    for (row, cell) in rows.zip(cell + 1..) {
                        let value = chain(data[cell * width].get(s), result(cell).get(s)) - reference;
                        x[row * batch.columns + column].set(value);
                        fault = value.mul_add(0.0, fault);
                    }
                }
            }
        }
        self.fault.set(fault);
        Batch {
            x,
            columns: batch.columns,
            starts: batch.starts,
            present: if T::RAGGED { batch.present } else { &self.present },
            alternatives: &self.alternatives[..batch.alternatives.len()],
            constants: &self.constants[..batch.constants.len()],
            stages: &self.stages[..batch.stages.len()],
            data: &[],
            place: None,
        }
    }
}

#[inline(always)]
fn widen<S: Simd>(s: S, values: &[impl Load], buffer: &mut Vec<Lanes>) {
    for (wide, value) in scratch(buffer, values.len()).iter_mut().zip(values) {
        wide.set(value.get(s));
    }
}
