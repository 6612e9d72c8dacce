//! The inputs of a rule or an outcome as a function of the underlying variables.
//!
//! Each coefficient follows from its own underlying variables, and each input is a formula in the coefficients: mostly
//! one of them, or a product. One program finds the inputs, and joins the derivatives of both steps.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use crate::derivatives::{Chain, Order};
use crate::formula::{Graph, Node, Program};
use crate::{Distribution, Formula};

/// A coefficient's distribution, the width of its kink, and its underlying variables.
pub(super) type Transform = (Distribution, f64, Range<usize>);

#[derive(Clone, Debug)]
pub(crate) struct Inputs {
    /// Each input at the last draw.
    pub values: Vec<Lanes>,
    /// Their derivatives; none in the usual case, where they are a copy of the underlying variables.
    pub chain: Option<Chain>,
    /// If true, the chain leaves out the curvature of the formulas, which is far from concave (Gauss-Newton).
    pub is_gauss_newton: bool,
    transforms: Vec<Transform>,
    /// The node of each derived coefficient.
    derived: Vec<Node>,
    /// Its arguments are the coefficients, room for the derived ones, a factor that is 0 for Gauss-Newton and else 1, a
    /// first derivative for each underlying variable, and then the second derivatives of each distribution.
    program: Program,
    /// The index and the node of each value, each of the chain's first derivatives other than 1, and each second.
    results: [Vec<(usize, Node)>; 3],
}

impl Inputs {
    /// The coefficients are the `transforms` and then the `derived` ones, and `terms` has those that each input is a
    /// product of. `position` says which of them a coefficient in a formula is.
    pub(super) fn new(
        terms: &[Vec<usize>],
        transforms: Vec<Transform>,
        derived: &[&Formula],
        position: impl Fn(usize) -> usize,
    ) -> Self {
        let (switch, variables) =
            (transforms.len() + derived.len(), transforms.last().map_or(0, |(.., own)| own.end));
        let mut second_starts = vec![switch + 1 + variables];
        for (index, (distribution, ..)) in transforms.iter().enumerate() {
            second_starts.push(second_starts[index] + distribution.second_pairs().len());
        }
        let mut graph = Graph::new(second_starts[transforms.len()]);
        let derived: Vec<Node> = derived.iter().map(|formula| graph.formula(formula, &position)).collect();
        let one = graph.number(1.0);
        let first_of =
            |k: usize, a: usize| if transforms[k].0.second_pairs().is_empty() { one } else { switch + 1 + a };

        let (mut chain, [mut values, mut first, mut second]) = <(Chain, [Vec<(usize, Node)>; 3])>::default();
        for (input, term) in terms.iter().enumerate() {
            let factor = |&k: &usize| k.checked_sub(transforms.len()).map_or(k, |nth| derived[nth]);
            let value = graph.product(&term.iter().map(factor).collect::<Vec<_>>());
            values.extend((!graph.vanishes(value)).then_some((input, value)));
            let mut add_second = |chain: &mut Chain, [a, b]: [usize; 2], node: Node| {
                second.push((chain.second.len(), node));
                chain.declare_second(input, a, b);
            };
            for (coefficients, outer) in graph.derivatives(value) {
                let (k, (distribution, _, own)) = (coefficients[0], &transforms[coefficients[0]]);
                if let Some(&l) = coefficients.get(1) {
                    let pairs = own.clone().flat_map(|a| transforms[l].2.clone().map(move |b| (a, b)));
                    for (a, b) in pairs.filter(|(a, b)| a <= b) {
                        add_second(
                            &mut chain,
                            [a, b],
                            graph.product(&[switch, outer, first_of(k, a), first_of(l, b)]),
                        );
                    }
                    continue;
                }
                for a in own.clone() {
                    let node = graph.product(&[outer, first_of(k, a)]);
                    first.extend((node != one).then_some((chain.first.len(), node)));
                    chain.declare_first(input, a);
                }
                for (&(a, b), inner) in distribution.second_pairs().iter().zip(second_starts[k]..) {
                    add_second(&mut chain, [own.start + a, own.start + b], graph.product(&[outer, inner]));
                }
            }
        }
        let is_copy =
            switch == terms.len() && derived.is_empty() && first.is_empty() && chain.is_diagonal(terms.len());
        let results = [values, first, second];
        let mut nodes = results.each_ref().map(|own| own.iter().map(|&(_, node)| node).collect::<Vec<_>>());
        nodes[0].extend(&derived);
        let mut program = Program::new(&graph, nodes);
        program.arguments_mut()[switch..second_starts[0]].fill(Lanes::splat(1.0));
        let values = vec![Lanes::ZERO; terms.len()];
        Self {
            values,
            chain: (!is_copy).then_some(chain),
            is_gauss_newton: false,
            transforms,
            derived,
            program,
            results,
        }
    }

    /// Each coefficient at the last draw.
    #[inline(always)]
    pub fn coefficients(&self) -> &[Lanes] {
        let count = self.transforms.len() + self.derived.len();
        if self.chain.is_some() { &self.program.arguments()[..count] } else { &self.values }
    }

    /// Those of them that are derived.
    #[inline(always)]
    pub fn derived(&self) -> &[Lanes] {
        &self.program.arguments()[self.transforms.len()..][..self.derived.len()]
    }

    /// The number of underlying variables up to the last that it reads.
    #[inline(always)]
    pub fn variables(&self) -> usize {
        self.transforms.last().map_or(0, |(.., own)| own.end)
    }

    /// Takes each datum that the formulas read.
    #[inline(always)]
    pub fn set_data<S: Simd>(&mut self, s: S, datum: impl Fn(usize) -> Lanes) {
        self.program.set_data(s, 1, |index, _| datum(index));
    }

    /// Sets the coefficients and the inputs, and what their derivatives up to `order` need.
    #[simd]
    pub fn set<S: Simd>(&mut self, s: S, underlying: &[Lanes], order: Order) {
        let variables = self.variables();
        let Some(chain) = &mut self.chain else {
            for (value, variable) in self.values.iter_mut().zip(underlying) {
                value.set(variable.get(s));
            }
            return;
        };
        let switch = self.transforms.len() + self.derived.len();
        let (coefficients, derivatives) = self.program.arguments_mut().split_at_mut(switch + 1);
        coefficients[switch].set(f64::from(!self.is_gauss_newton).get(s));
        let (first, mut second) = derivatives.split_at_mut(variables);
        for (value, (distribution, kink_width, own)) in coefficients.iter_mut().zip(&self.transforms) {
            let (variables, first) = (&underlying[own.start..], &mut first[own.start..]);
            value.set(distribution.apply(s, *kink_width, variables, first, second));
            second = &mut second[distribution.second_pairs().len()..];
        }
        self.program.run(s, order);
        for (k, &node) in (self.transforms.len()..).zip(&self.derived) {
            let value = self.program.result(node)(0).get(s);
            self.program.arguments_mut()[k].set(value);
        }
        let outputs = [&mut self.values, &mut chain.first, &mut chain.second];
        for (outputs, results) in outputs.into_iter().zip(&self.results).take(order as usize + 1) {
            for &(index, node) in results {
                outputs[index].set(self.program.result(node)(0).get(s));
            }
        }
    }
}
