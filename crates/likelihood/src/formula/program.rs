//! The operations of a graph that some results need, run on vectors.

use std::ops::Range;

use electio_numerics::lanes::{LARGEST_EXPONENT, Lanes, Load, Simd, Vector};
use fearless_simd_macros::simd;

use super::graph::{Graph, Node, Operation};
use crate::derivatives::{Order, scratch};

/// Below this |t| the recurrence of [`moment`] cancels, and twelve terms of its series are exact.
const SERIES_LIMIT: f64 = 0.25;

/// Where a node's value is kept: once or, if it depends on data, for each cell.
#[derive(Clone, Copy, Debug, Default)]
struct Register {
    index: usize,
    varies: bool,
    /// False if it follows from the data and plain numbers alone.
    moves: bool,
}

impl Register {
    /// Where its first cell lies in a memory with so many registers that are kept `once`, and the step to the next.
    #[inline(always)]
    fn place(self, once: usize, cells: usize) -> (usize, usize) {
        if self.varies { (once + self.index * cells, 1) } else { (self.index, 0) }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    /// What the data alone give, then what the values need, what first derivatives need besides, and the same for second
    /// ones. Each has the registers of its result and its operands.
    steps: [Vec<(Operation, [Register; 3])>; 4],
    registers: Vec<Register>,
    /// The number of registers that are kept once, and for each cell.
    counts: [usize; 2],
    /// The node of each datum that is used.
    data: Vec<(usize, Node)>,
    cells: usize,
    /// The arguments, the other registers that are kept once, and then the cells of each that varies.
    memory: Vec<Lanes>,
}

impl Program {
    /// `results` has the nodes that are read after a run of each order.
    pub fn new(graph: &Graph, results: [Vec<Node>; 3]) -> Self {
        let mut needed_from: Vec<Option<usize>> = vec![None; graph.operations.len()];
        needed_from[..graph.arguments].fill(Some(0));
        let need = |from: &mut Option<usize>, order: usize| *from = Some(from.unwrap_or(order).min(order));
        for (order, nodes) in results.iter().enumerate() {
            nodes.iter().for_each(|&node| need(&mut needed_from[node], order));
        }
        for (node, operation) in graph.operations.iter().enumerate().rev() {
            let Some(order) = needed_from[node] else { continue };
            operation.operands().for_each(|operand| need(&mut needed_from[operand], order));
        }

        let mut program = Self { registers: vec![Register::default(); needed_from.len()], ..Self::default() };
        for (node, (&operation, order)) in graph.operations.iter().zip(needed_from).enumerate() {
            let Some(order) = order else { continue };
            let varies = matches!(operation, Operation::Datum(_))
                || operation.operands().any(|operand| program.registers[operand].varies);
            let is_number = matches!(operation, Operation::Number(_) | Operation::Datum(_));
            let moves = (!varies && !is_number)
                || operation.operands().any(|operand| program.registers[operand].moves);
            program.registers[node] = Register { index: program.counts[usize::from(varies)], varies, moves };
            program.counts[usize::from(varies)] += 1;
            program.memory.extend((!varies).then(|| Lanes::splat(graph.constant(node).unwrap_or(0.0))));
            match operation {
                Operation::Datum(index) => program.data.push((index, node)),
                _ if operation.operands().next().is_some() => {
                    let mut registers = [program.registers[node]; 3];
                    registers[1..]
                        .iter_mut()
                        .zip(operation.operands())
                        .for_each(|(to, own)| *to = program.registers[own]);
                    program.steps[if moves { 1 + order } else { 0 }].push((operation, registers));
                }
                _ => {}
            }
        }
        program
    }

    #[inline(always)]
    pub fn arguments(&self) -> &[Lanes] {
        &self.memory
    }

    #[inline(always)]
    pub fn arguments_mut(&mut self) -> &mut [Lanes] {
        &mut self.memory
    }

    /// Turns to so many cells, and takes each datum of each.
    #[inline(always)]
    pub fn set_data<S: Simd>(&mut self, s: S, cells: usize, datum: impl Fn(usize, usize) -> Lanes) {
        self.cells = cells;
        scratch(&mut self.memory, self.counts[0] + self.counts[1] * cells);
        for &(index, node) in &self.data {
            let (first, _) = self.registers[node].place(self.counts[0], cells);
            for (cell, value) in self.memory[first..first + cells].iter_mut().enumerate() {
                *value = datum(index, cell);
            }
        }
        self.run_stages(s, 0..1);
    }

    /// After a run: a node's value in each cell.
    #[inline(always)]
    pub fn result<'a>(&'a self, node: Node) -> impl Fn(usize) -> &'a Lanes {
        let (first, step) = self.registers[node].place(self.counts[0], self.cells);
        move |cell| &self.memory[first + cell * step]
    }

    #[inline(always)]
    pub fn run<S: Simd>(&mut self, s: S, order: Order) {
        let stages = 1..2 + order as usize;
        if self.steps[stages.clone()].iter().any(|steps| !steps.is_empty()) {
            self.run_stages(s, stages);
        }
    }

    #[simd]
    fn run_stages<S: Simd>(&mut self, s: S, stages: Range<usize>) {
        let (memory, once, cells) = (&mut self.memory[..], self.counts[0], self.cells);
        for &(operation, [result, a, b]) in self.steps[stages].iter().flatten() {
            let (first, count) = (result.place(once, cells).0, if result.varies { cells } else { 1 });
            let (a, b) = (a.place(once, cells), b.place(once, cells));
            // Closures would not be inlined, and so would lose the vector instructions.
            macro_rules! each_cell {
                ($($operand:ident),* => $value:expr) => {
                    for cell in 0..count {
                        $(let $operand = memory[$operand.0 + cell * $operand.1].get(s);)*
                        memory[first + cell].set($value);
                    }
                };
            }
            match operation {
                Operation::Add(..) => each_cell!(a, b => a + b),
                Operation::Multiply(..) => each_cell!(a, b => a * b),
                Operation::Chain(..) => each_cell!(a, b => chain(a, b)),
                Operation::Reciprocal(_) => each_cell!(a => a.recip()),
                Operation::Exp(_) => each_cell!(a => exp(a)),
                Operation::Ln(_) => each_cell!(a => ln(a)),
                Operation::Step(_) => each_cell!(a => a.above(0.0).select(1.0, 0.0)),
                Operation::Moment(_, k) => each_cell!(a => moment(a, k)),
                Operation::Argument(_)
                | Operation::Offset(_)
                | Operation::Datum(_)
                | Operation::Number(_) => {}
            }
        }
    }
}

/// See [`Operation::Chain`].
#[inline(always)]
pub(super) fn chain<S: Simd>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    a.equals(0.0).select(0.0, b.equals(0.0).select(0.0, a * b))
}

/// The exponential of any number.
#[inline(always)]
fn exp<S: Simd>(x: Vector<S>) -> Vector<S> {
    x.above(LARGEST_EXPONENT).select(f64::INFINITY, x.exp())
}

/// The logarithm of any number.
#[inline(always)]
fn ln<S: Simd>(x: Vector<S>) -> Vector<S> {
    let outside = x.abs().below(f64::MIN_POSITIVE).select(f64::NEG_INFINITY, f64::NAN);
    x.above(f64::MIN_POSITIVE).select(x.below(f64::INFINITY).select(x.ln(), x), outside)
}

/// I_k(t) = ∫₀¹ sᵏ e^(ts) ds for k up to 2, from which the Box-Cox transform and its derivatives follow.
///
/// The recurrence I_k = (e^t − k I_(k−1)) / t is stable upwards for large t. Near t = 0 it runs downwards from a series.
#[inline(always)]
fn moment<S: Simd>(t: Vector<S>, k: usize) -> Vector<S> {
    const SERIES: [f64; 12] = {
        let mut series = [0.0; 12];
        let (mut n, mut factorial) = (0, 1.0);
        while n < 12 {
            series[11 - n] = 1.0 / (factorial * (n + 3) as f64);
            n += 1;
            factorial *= n as f64;
        }
        series
    };
    let (exp, inverse) = (exp(t), t.recip());
    let (mut upwards, mut downwards) = ((exp - 1.0) * inverse, t.polynomial(SERIES));
    for order in 1..=k {
        upwards = (exp - upwards * order as f64) * inverse;
    }
    for order in (k + 1..=2).rev() {
        downwards = (exp - t * downwards) * (order as f64).recip();
    }
    t.abs().below(SERIES_LIMIT).select(downwards, upwards)
}
