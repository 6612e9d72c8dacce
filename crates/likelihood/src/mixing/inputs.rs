//! The inputs of a rule as a function of the latent variables.
//!
//! Each coefficient follows from its own latent variables, and each input is a product of coefficients. So an
//! input and each of its derivatives is a product of *factors*: coefficients, and their first and second derivatives.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};

use crate::Distribution;
use crate::derivatives::{Chain, Order};

/// A coefficient's distribution, the width of its kink, and its latent variables.
pub(super) type Source = (Distribution, f64, Range<usize>);

#[derive(Clone, Debug)]
pub(crate) struct Inputs {
    /// Each input at the last draw.
    pub values: Vec<Lanes>,
    /// Their derivatives; none in the usual case, where they are a copy of the latent variables.
    pub chain: Option<Chain>,
    /// If false, the chain leaves out the curvature of products, which is far from concave (Gauss-Newton).
    pub bends_products: bool,
    sources: Vec<Source>,
    /// The coefficients, then a first derivative for each latent variable, and then the second derivatives.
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
    /// `terms` has the `sources` that each input is a product of.
    pub(super) fn new(terms: &[Vec<usize>], sources: Vec<Source>) -> Self {
        let variables = sources.last().map_or(0, |(.., own)| own.end);
        let mut bend_starts = vec![sources.len() + variables];
        for (index, (distribution, ..)) in sources.iter().enumerate() {
            bend_starts.push(bend_starts[index] + distribution.bends().len());
        }
        let slope =
            |k: usize, variable: usize| (!sources[k].0.is_linear()).then_some(sources.len() + variable);
        let (mut chain, [mut values, mut first, mut second]) = <(Chain, [Vec<Product>; 3])>::default();
        for (input, term) in terms.iter().enumerate() {
            // The coefficients at other positions. A Box-Cox power stands for 0, and so would their product.
            let others = |i: usize, j: usize| {
                let rest = (0..term.len()).filter(|&at| at != i && at != j).map(|at| term[at]);
                rest.clone().all(|k| sources[k].0 != Distribution::Power).then(|| rest.collect::<Vec<_>>())
            };
            let mut bend = |chain: &mut Chain, [a, b]: [usize; 2], factors: Vec<usize>, orders| {
                second.push(Product { index: chain.second.len(), factors, orders });
                chain.bend(input, a, b);
            };
            values.push(Product { index: input, factors: term.clone(), orders: None });
            for (i, &k) in term.iter().enumerate() {
                let (distribution, _, own) = &sources[k];
                if let Some(rest) = others(i, i) {
                    for a in own.clone() {
                        let factors = rest.iter().copied().chain(slope(k, a)).collect();
                        first.push(Product { index: chain.first.len(), factors, orders: None });
                        chain.link(input, a);
                    }
                    for (&(a, b), factor) in distribution.bends().iter().zip(bend_starts[k]..) {
                        bend(
                            &mut chain,
                            [own.start + a, own.start + b],
                            [&rest[..], &[factor]].concat(),
                            None,
                        );
                    }
                }
                for (rest, l) in (0..i).filter_map(|j| Some((others(i, j)?, term[j]))) {
                    for (a, b) in own.clone().flat_map(|a| sources[l].2.clone().map(move |b| (a, b))) {
                        let factors = rest.iter().copied().chain(slope(k, a)).chain(slope(l, b)).collect();
                        bend(&mut chain, [a, b], factors, Some(if a == b { 2.0 } else { 1.0 }));
                    }
                }
            }
        }
        first.retain(|product| !product.factors.is_empty());
        let mut factors = vec![Lanes::splat(1.0); bend_starts[0]];
        factors.resize(bend_starts[sources.len()], Lanes::ZERO);
        Self {
            values: vec![Lanes::ZERO; terms.len()],
            chain: (!chain.is_diagonal(terms.len())).then_some(chain),
            bends_products: true,
            factors,
            sources,
            products: [values, first, second],
        }
    }

    /// Each coefficient at the last draw.
    #[inline(always)]
    pub fn coefficients(&self) -> &[Lanes] {
        if self.chain.is_some() { &self.factors[..self.sources.len()] } else { &self.values }
    }

    /// Sets the coefficients and the inputs, and what their derivatives up to `order` need.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, s: S, latent: &[Lanes], order: Order) {
        let Some(chain) = &mut self.chain else {
            for (value, variable) in self.values.iter_mut().zip(latent) {
                value.set(variable.get(s));
            }
            return;
        };
        let (coefficients, derivatives) = self.factors.split_at_mut(self.sources.len());
        let (first, mut second) = derivatives.split_at_mut(latent.len());
        for (value, (distribution, kink_width, own)) in coefficients.iter_mut().zip(&self.sources) {
            value.set(distribution.apply(
                s,
                *kink_width,
                &latent[own.start..],
                &mut first[own.start..],
                second,
            ));
            second = &mut second[distribution.bends().len()..];
        }
        let results = [&mut self.values, &mut chain.first, &mut chain.second];
        for (results, products) in results.into_iter().zip(&self.products).take(order as usize + 1) {
            for product in products {
                results[product.index].set(product.of(s, &self.factors, self.bends_products));
            }
        }
    }
}

impl Product {
    #[inline(always)]
    fn of<S: Simd>(&self, s: S, factors: &[Lanes], bends_products: bool) -> Vector<S> {
        let mut product = self.orders.map_or(1.0, |orders| if bends_products { orders } else { 0.0 }).get(s);
        for &factor in &self.factors {
            product *= factors[factor].get(s);
        }
        product
    }
}
