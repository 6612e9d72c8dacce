//! The inputs of a rule as a function of the underlying variables.
//!
//! Each coefficient follows from its own underlying variables, and each input is a product of coefficients. So an
//! input and each of its derivatives is a product of *factors*: coefficients, and their first and second derivatives.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};

use crate::Distribution;
use crate::derivatives::{Chain, Order};

/// A coefficient's distribution, the width of its kink, and its underlying variables.
pub(super) type Transform = (Distribution, f64, Range<usize>);

#[derive(Clone, Debug)]
pub(crate) struct Inputs {
    /// Each input at the last draw.
    pub values: Vec<Lanes>,
    /// Their derivatives; none in the usual case, where they are a copy of the underlying variables.
    pub chain: Option<Chain>,
    /// If true, the chain leaves out the curvature of products, which is far from concave (Gauss-Newton).
    pub is_gauss_newton: bool,
    transforms: Vec<Transform>,
    /// The coefficients, then a first derivative for each underlying variable, and then the second derivatives.
    factors: Vec<Lanes>,
    /// The values, the chain's first derivatives other than 1, and its second derivatives.
    products: [Vec<Product>; 3],
}

#[derive(Clone, Debug)]
struct Product {
    /// Where the result goes.
    index: usize,
    factors: Vec<usize>,
    /// Set for a derivative in two coefficients: how many of its orders land in one place.
    orders: Option<f64>,
}

impl Inputs {
    /// `terms` has the `transforms` that each input is a product of.
    pub(super) fn new(terms: &[Vec<usize>], transforms: Vec<Transform>) -> Self {
        let variables = transforms.last().map_or(0, |(.., own)| own.end);
        let mut second_starts = vec![transforms.len() + variables];
        for (index, (distribution, ..)) in transforms.iter().enumerate() {
            second_starts.push(second_starts[index] + distribution.second_pairs().len());
        }
        let is_linear = |k: usize| transforms[k].0.second_pairs().is_empty();
        let first_of = |k: usize, variable: usize| (!is_linear(k)).then_some(transforms.len() + variable);
        let (mut chain, [mut values, mut first, mut second]) = <(Chain, [Vec<Product>; 3])>::default();
        for (input, term) in terms.iter().enumerate() {
            // The coefficients at other positions. A Box-Cox power stands for 0, and so would their product.
            let others = |i: usize, j: usize| {
                let rest = (0..term.len()).filter(|&at| at != i && at != j).map(|at| term[at]);
                rest.clone().all(|k| transforms[k].0 != Distribution::Power).then(|| rest.collect::<Vec<_>>())
            };
            let mut add_second = |chain: &mut Chain, [a, b]: [usize; 2], factors: Vec<usize>, orders| {
                second.push(Product { index: chain.second.len(), factors, orders });
                chain.declare_second(input, a, b);
            };
            values.push(Product { index: input, factors: term.clone(), orders: None });
            for (i, &k) in term.iter().enumerate() {
                let (distribution, _, own) = &transforms[k];
                if let Some(rest) = others(i, i) {
                    for a in own.clone() {
                        let factors = rest.iter().copied().chain(first_of(k, a)).collect();
                        first.push(Product { index: chain.first.len(), factors, orders: None });
                        chain.declare_first(input, a);
                    }
                    for (&(a, b), factor) in distribution.second_pairs().iter().zip(second_starts[k]..) {
                        let factors = [&rest[..], &[factor]].concat();
                        add_second(&mut chain, [own.start + a, own.start + b], factors, None);
                    }
                }
                for (rest, l) in (0..i).filter_map(|j| Some((others(i, j)?, term[j]))) {
                    for (a, b) in own.clone().flat_map(|a| transforms[l].2.clone().map(move |b| (a, b))) {
                        let factors = rest.iter().copied().chain(first_of(k, a)).chain(first_of(l, b));
                        add_second(
                            &mut chain,
                            [a, b],
                            factors.collect(),
                            Some(if a == b { 2.0 } else { 1.0 }),
                        );
                    }
                }
            }
        }
        first.retain(|product| !product.factors.is_empty());
        let mut factors = vec![Lanes::splat(1.0); second_starts[0]];
        factors.resize(second_starts[transforms.len()], Lanes::ZERO);
        Self {
            values: vec![Lanes::ZERO; terms.len()],
            chain: (!chain.is_diagonal(terms.len())).then_some(chain),
            is_gauss_newton: false,
            factors,
            transforms,
            products: [values, first, second],
        }
    }

    /// Each coefficient at the last draw.
    #[inline(always)]
    pub fn coefficients(&self) -> &[Lanes] {
        if self.chain.is_some() { &self.factors[..self.transforms.len()] } else { &self.values }
    }

    /// Sets the coefficients and the inputs, and what their derivatives up to `order` need.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, s: S, underlying: &[Lanes], order: Order) {
        let Some(chain) = &mut self.chain else {
            for (value, variable) in self.values.iter_mut().zip(underlying) {
                value.set(variable.get(s));
            }
            return;
        };
        let (coefficients, derivatives) = self.factors.split_at_mut(self.transforms.len());
        let (first, mut second) = derivatives.split_at_mut(underlying.len());
        for (value, (distribution, kink_width, own)) in coefficients.iter_mut().zip(&self.transforms) {
            let (variables, first) = (&underlying[own.start..], &mut first[own.start..]);
            value.set(distribution.apply(s, *kink_width, variables, first, second));
            second = &mut second[distribution.second_pairs().len()..];
        }
        let results = [&mut self.values, &mut chain.first, &mut chain.second];
        for (results, products) in results.into_iter().zip(&self.products).take(order as usize + 1) {
            for product in products {
                results[product.index].set(product.of(s, &self.factors, self.is_gauss_newton));
            }
        }
    }
}

impl Product {
    #[inline(always)]
    fn of<S: Simd>(&self, s: S, factors: &[Lanes], is_gauss_newton: bool) -> Vector<S> {
        let mut product = self.orders.map_or(1.0, |orders| if is_gauss_newton { 0.0 } else { orders }).get(s);
        for &factor in &self.factors {
            product *= factors[factor].get(s);
        }
        product
    }
}
