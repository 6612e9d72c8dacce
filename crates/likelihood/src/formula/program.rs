//! The operations of a graph that some results need, run on vectors.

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
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    /// What the values need, what first derivatives need besides, and the same for second ones.
    steps: [Vec<(Node, Operation)>; 3],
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
            program.registers[node] = Register { index: program.counts[usize::from(varies)], varies };
            program.counts[usize::from(varies)] += 1;
            program.memory.extend((!varies).then(|| Lanes::splat(graph.constant(node).unwrap_or(0.0))));
            match operation {
                Operation::Datum(index) => program.data.push((index, node)),
                _ if operation.operands().next().is_some() => program.steps[order].push((node, operation)),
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
    pub fn set_data(&mut self, cells: usize, datum: impl Fn(usize, usize) -> Lanes) {
        self.cells = cells;
        scratch(&mut self.memory, self.counts[0] + self.counts[1] * cells);
        for &(index, node) in &self.data {
            let (first, _) = self.place(node);
            for (cell, value) in self.memory[first..first + cells].iter_mut().enumerate() {
                *value = datum(index, cell);
            }
        }
    }

    /// Where the first cell of a node lies in the memory, and the step to the next.
    #[inline(always)]
    fn place(&self, node: Node) -> (usize, usize) {
        let Register { index, varies } = self.registers[node];
        if varies { (self.counts[0] + index * self.cells, 1) } else { (index, 0) }
    }

    /// After a run: a node's value in each cell.
    #[inline(always)]
    pub fn result<'a>(&'a self, node: Node) -> impl Fn(usize) -> &'a Lanes {
        let (first, step) = self.place(node);
        move |cell| &self.memory[first + cell * step]
    }

    #[simd]
    pub fn run<S: Simd>(&mut self, s: S, order: Order) {
        for stage in 0..=order as usize {
            for step in 0..self.steps[stage].len() {
                let (node, operation) = self.steps[stage][step];
                // Closures would not be inlined, and so would lose the vector instructions.
                macro_rules! each_cell {
                    ($($operand:ident),* => $value:expr) => {{
                        let (first, varies) = self.place(node);
                        $(let $operand = self.place($operand);)*
                        for cell in 0..if varies == 1 { self.cells } else { 1 } {
                            $(let $operand = self.memory[$operand.0 + cell * $operand.1].get(s);)*
                            self.memory[first + cell].set($value);
                        }
                    }};
                }
                match operation {
                    Operation::Add(a, b) => each_cell!(a, b => a + b),
                    Operation::Multiply(a, b) => each_cell!(a, b => a * b),
                    Operation::Chain(a, b) => each_cell!(a, b => chain(a, b)),
                    Operation::Reciprocal(a) => each_cell!(a => a.recip()),
                    Operation::Exp(a) => each_cell!(a => exp(a)),
                    Operation::Ln(a) => each_cell!(a => ln(a)),
                    Operation::Step(a) => each_cell!(a => a.above(0.0).select(1.0, 0.0)),
                    Operation::Moment(a, k) => each_cell!(a => moment(a, k)),
                    Operation::Argument(_)
                    | Operation::Offset(_)
                    | Operation::Datum(_)
                    | Operation::Number(_) => {}
                }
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
