//! Symbolic differentiation, in a graph that holds each distinct operation once.

use std::collections::{BTreeMap, HashMap};

use super::Formula;

/// The index of an operation in a [`Graph`]. Its operands have lower ones.
pub(crate) type Node = usize;

/// Whole exponents up to this size become products, which allows a negative base.
const LARGEST_WHOLE_EXPONENT: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    /// A number that the caller sets, and in which derivatives are taken.
    Argument(usize),
    Offset(usize),
    Datum(usize),
    /// The bits of a number.
    Number(u64),
    Add(Node, Node),
    Multiply(Node, Node),
    /// A product that is 0 if either factor is, even if the other is infinite. The derivative of √(b x) in b needs it
    /// where x is 0.
    Chain(Node, Node),
    Reciprocal(Node),
    Exp(Node),
    Ln(Node),
    /// 1 above 0, and else 0.
    Step(Node),
    /// ∫₀¹ sᵏ e^(ts) ds, for t and k. Its derivative is the next one.
    Moment(Node, usize),
}

use Operation::{Add, Argument, Chain, Datum, Exp, Ln, Moment, Multiply, Number, Offset, Reciprocal, Step};

impl Operation {
    pub fn operands(self) -> impl Iterator<Item = Node> {
        let operands = match self {
            Argument(_) | Offset(_) | Datum(_) | Number(_) => [None; 2],
            Add(a, b) | Multiply(a, b) | Chain(a, b) => [Some(a), Some(b)],
            Reciprocal(a) | Exp(a) | Ln(a) | Step(a) | Moment(a, _) => [Some(a), None],
        };
        operands.into_iter().flatten()
    }
}

pub(crate) struct Graph {
    /// The first nodes are the arguments.
    pub(super) arguments: usize,
    pub(super) operations: Vec<Operation>,
    nodes: HashMap<Operation, Node>,
    gradients: HashMap<Node, Vec<(usize, Node)>>,
}

impl Graph {
    pub fn new(arguments: usize) -> Self {
        let operations = (0..arguments).map(Argument).collect();
        Self { arguments, operations, nodes: HashMap::new(), gradients: HashMap::new() }
    }

    fn node(&mut self, operation: Operation) -> Node {
        *self.nodes.entry(operation).or_insert_with(|| {
            self.operations.push(operation);
            self.operations.len() - 1
        })
    }

    pub fn number(&mut self, value: f64) -> Node {
        self.node(Number(value.to_bits()))
    }

    /// The value of a node that is a number.
    pub fn constant(&self, node: Node) -> Option<f64> {
        if let Number(bits) = self.operations[node] { Some(f64::from_bits(bits)) } else { None }
    }

    /// Whether a node is an offset or a product with one. Its value is 0, but not its derivatives.
    pub fn vanishes(&self, node: Node) -> bool {
        match self.operations[node] {
            Offset(_) => true,
            Multiply(a, b) => self.vanishes(a) || self.vanishes(b),
            _ => false,
        }
    }

    fn add(&mut self, a: Node, b: Node) -> Node {
        match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) => self.number(a + b),
            (Some(0.0), _) => b,
            (_, Some(0.0)) => a,
            _ => self.node(Add(a.min(b), a.max(b))),
        }
    }

    fn times(&mut self, kind: fn(Node, Node) -> Operation, a: Node, b: Node) -> Node {
        match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) => self.number(a * b),
            (Some(1.0), _) => b,
            (_, Some(1.0)) => a,
            _ => self.node(kind(a.min(b), a.max(b))),
        }
    }

    fn scaled(&mut self, factor: f64, node: Node) -> Node {
        let factor = self.number(factor);
        self.times(Multiply, factor, node)
    }

    pub fn product(&mut self, factors: &[Node]) -> Node {
        self.fold(factors, 1.0, |graph, a, b| graph.times(Multiply, a, b))
    }

    /// Combines nodes by halves, which keeps the graph shallow.
    fn fold(&mut self, nodes: &[Node], empty: f64, combine: fn(&mut Self, Node, Node) -> Node) -> Node {
        match nodes {
            [] => self.number(empty),
            &[only] => only,
            _ => {
                let (left, right) = nodes.split_at(nodes.len() / 2);
                let (left, right) = (self.fold(left, empty, combine), self.fold(right, empty, combine));
                combine(self, left, right)
            }
        }
    }

    /// Adds a formula, given the argument that each of its coefficients is.
    pub fn formula(&mut self, formula: &Formula, argument: &impl Fn(usize) -> usize) -> Node {
        let operands: Vec<Node> = formula.operands().iter().map(|own| self.formula(own, argument)).collect();
        match *formula {
            Formula::Number(value) => self.number(value),
            Formula::Coefficient(k) => argument(k),
            Formula::Offset(k) => self.node(Offset(argument(k))),
            Formula::Datum(index) => self.node(Datum(index)),
            Formula::Sum(_) => self.fold(&operands, 0.0, Self::add),
            Formula::Product(_) => self.product(&operands),
            Formula::Exp(_) => self.node(Exp(operands[0])),
            Formula::Ln(_) => self.node(Ln(operands[0])),
            Formula::Power(_) => self.power(operands[0], operands[1]),
            Formula::BoxCox(_) => {
                let exponent = self.product(&operands);
                let moment = self.node(Moment(exponent, 0));
                self.product(&[operands[0], moment])
            }
            Formula::Max(_) => self.fold(&operands, f64::NEG_INFINITY, Self::max),
            Formula::Abs(_) => {
                let minus = self.scaled(-1.0, operands[0]);
                self.max(operands[0], minus)
            }
        }
    }

    fn power(&mut self, base: Node, exponent: Node) -> Node {
        let is_whole = |value: &f64| value.fract() == 0.0 && value.abs() <= LARGEST_WHOLE_EXPONENT;
        let Some(whole) = self.constant(exponent).filter(is_whole) else {
            let log = self.node(Ln(base));
            let scaled = self.product(&[exponent, log]);
            return self.node(Exp(scaled));
        };
        let mut square = if whole < 0.0 { self.node(Reciprocal(base)) } else { base };
        let (mut bits, mut factors) = (whole.abs() as u32, Vec::new());
        while bits > 0 {
            factors.extend((bits % 2 == 1).then_some(square));
            (bits, square) = (bits / 2, self.product(&[square, square]));
        }
        self.product(&factors)
    }

    fn max(&mut self, a: Node, b: Node) -> Node {
        let minus_b = self.scaled(-1.0, b);
        let lead = self.add(a, minus_b);
        let is_a = self.node(Step(lead));
        let (one, minus_is_a) = (self.number(1.0), self.scaled(-1.0, is_a));
        let is_b = self.add(one, minus_is_a);
        let (a, b) = (self.product(&[is_a, a]), self.product(&[is_b, b]));
        self.add(a, b)
    }

    /// The derivatives of a node in its operands.
    fn partials(&mut self, node: Node) -> Vec<(Node, Node)> {
        match self.operations[node] {
            Argument(_) | Offset(_) | Datum(_) | Number(_) | Step(_) => Vec::new(),
            Add(a, b) => vec![(a, self.number(1.0)), (b, self.number(1.0))],
            Multiply(a, b) | Chain(a, b) => vec![(a, b), (b, a)],
            Reciprocal(a) => {
                let minus = self.scaled(-1.0, node);
                vec![(a, self.product(&[minus, node]))]
            }
            Exp(a) => vec![(a, node)],
            Ln(a) => vec![(a, self.node(Reciprocal(a)))],
            Moment(a, k) => vec![(a, self.node(Moment(a, k + 1)))],
        }
    }

    /// The derivatives of a node that are not always 0, by argument.
    fn gradient(&mut self, node: Node) -> Vec<(usize, Node)> {
        if let Argument(argument) | Offset(argument) = self.operations[node] {
            return vec![(argument, self.number(1.0))];
        }
        if let Some(known) = self.gradients.get(&node) {
            return known.clone();
        }
        let kind = if matches!(self.operations[node], Multiply(..)) { Multiply } else { Chain };
        let mut sums = BTreeMap::new();
        for (operand, partial) in self.partials(node) {
            for (argument, inner) in self.gradient(operand) {
                let term = self.times(kind, partial, inner);
                let sum = sums.get(&argument).map_or(term, |&earlier| self.add(earlier, term));
                sums.insert(argument, sum);
            }
        }
        self.gradients.entry(node).or_insert(sums.into_iter().collect()).clone()
    }

    /// The first derivatives of a node and then the second, each pair once, with the arguments that they are taken in.
    /// Those that are always 0 are left out.
    pub fn derivatives(&mut self, node: Node) -> Vec<(Vec<usize>, Node)> {
        let gradient = self.gradient(node);
        let mut all: Vec<_> = gradient.iter().map(|&(a, first)| (vec![a], first)).collect();
        for (a, first) in gradient {
            let row = self.gradient(first).into_iter().filter(|&(b, _)| b <= a);
            all.extend(row.map(|(b, second)| (vec![b, a], second)));
        }
        all.retain(|&(_, derivative)| !self.vanishes(derivative));
        all
    }
}
