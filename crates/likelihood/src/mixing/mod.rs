//! From parameters and a draw to the inputs of a rule, and the chain rule back.
//!
//! latent variables → coefficients (a distribution each) → inputs (products of coefficients) → rule

mod classes;
mod distribution;
mod latent;

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};
use fearless_simd_macros::simd;

pub(crate) use self::classes::Classes;
pub(crate) use self::latent::Latent;
use crate::batch::Source;
use crate::derivatives::{Chain, Derivatives, Order};
use crate::rule::{Kernel, LogProduct};
use crate::{Class, Coefficient, Distribution, Likelihood};

/// The log-probability of a person's choices in one class at one draw, and its work space.
#[derive(Clone, Debug)]
pub(crate) struct Conditional {
    pub latent: Latent,
    /// The coefficients that the class uses, by their index in the model.
    pub used: Vec<usize>,
    /// The value of each of those.
    pub coefficients: Vec<Lanes>,
    /// The distribution of each, and the width of its kink.
    distributions: Vec<(Distribution, f64)>,
    /// For each input, its factors among the used coefficients.
    factors: Vec<Vec<usize>>,
    pub inputs: Vec<Lanes>,
    pub kernel: Kernel,
    /// If false, the Hessian leaves out the curvature of products, which is far from concave (Gauss-Newton).
    pub bends_products: bool,
    /// The derivatives of the inputs and of the coefficients; the usual case, a plain copy, has none.
    products: Option<Chain>,
    transforms: Option<Chain>,
    /// The derivatives of the last run in the latent variables.
    pub derivatives: Derivatives,
    spare: Derivatives,
}

impl Conditional {
    pub fn new(likelihood: &Likelihood, class: &Class, parameters: &[f64]) -> Self {
        let Likelihood { model, kink_width, .. } = likelihood;
        let distribution = |coefficient: &Coefficient| {
            let variance: f64 =
                coefficient.spread.iter().map(|loading| parameters[loading.parameter].powi(2)).sum();
            (coefficient.distribution, kink_width * variance.sqrt())
        };
        let (kernel, mut factors) = Kernel::new(model, &class.rule);
        let mut used = Vec::new();
        for factor in factors.iter_mut().flatten() {
            *factor = used.iter().position(|known| known == factor).unwrap_or_else(|| {
                used.push(*factor);
                used.len() - 1
            });
        }

        let mut products = Chain::default();
        for (input, factors) in factors.iter().enumerate() {
            for (i, &factor) in factors.iter().enumerate() {
                products.link(input, factor);
                factors[..i].iter().for_each(|&other| products.bend(input, factor, other));
            }
        }
        let mut latent = Latent::default();
        latent.dimensions = class.dimensions();
        let mut transforms = Chain::default();
        for (output, coefficient) in used.iter().map(|&index| &class.coefficients[index]).enumerate() {
            let first = latent.len();
            latent.push(coefficient, parameters);
            (first..latent.len()).for_each(|variable| transforms.link(output, variable));
            for (a, b) in coefficient.distribution.bends() {
                transforms.bend(output, first + a, first + b);
            }
        }
        Self {
            latent,
            coefficients: vec![Lanes::ZERO; used.len()],
            distributions: used.iter().map(|&index| distribution(&class.coefficients[index])).collect(),
            inputs: vec![Lanes::ZERO; factors.len()],
            kernel,
            bends_products: true,
            products: (!products.is_diagonal(factors.len())).then_some(products),
            transforms: (!transforms.is_diagonal(used.len())).then_some(transforms),
            used,
            factors,
            derivatives: Derivatives::default(),
            spare: Derivatives::default(),
        }
    }

    /// Sets the coefficients and the inputs for a draw, and what their derivatives up to `order` need.
    #[simd]
    pub fn place<S: Simd>(&mut self, s: S, z: &[Lanes], order: Order) {
        self.latent.place(s, z);
        match &mut self.transforms {
            None => self.coefficients.copy_from_slice(&self.latent.values),
            Some(Chain { first, second, .. }) => {
                let (mut variable, mut bend) = (0, 0);
                for (value, &(distribution, kink_width)) in
                    self.coefficients.iter_mut().zip(&self.distributions)
                {
                    let latent = &self.latent.values[variable..];
                    value.set(distribution.apply(
                        s,
                        kink_width,
                        latent,
                        &mut first[variable..],
                        &mut second[bend..],
                    ));
                    variable += if distribution.is_compound() { 3 } else { 1 };
                    bend += distribution.bends().len();
                }
            }
        }
        let Some(Chain { first, second, .. }) = &mut self.products else {
            return self.inputs.copy_from_slice(&self.coefficients);
        };
        let (mut link, mut bend) = (0, 0);
        for (input, factors) in self.inputs.iter_mut().zip(&self.factors) {
            let none = factors.len();
            input.set(product_without(s, &self.coefficients, factors, none, none));
            if order == Order::Value || factors.len() == 1 {
                // The derivative of a lone factor is always 1.
                link += 1;
                continue;
            }
            for i in 0..factors.len() {
                first[link].set(product_without(s, &self.coefficients, factors, i, none));
                link += 1;
                for j in 0..i {
                    let both_orders =
                        if factors[i] == factors[j] { 2.0 } else { 1.0 } * f64::from(self.bends_products);
                    second[bend].set(product_without(s, &self.coefficients, factors, i, j) * both_orders);
                    bend += 1;
                }
            }
        }
    }

    /// The log-probability at a draw. Leaves its derivatives in `self.derivatives`.
    #[simd]
    pub fn run<S: Simd>(&mut self, s: S, tasks: &mut impl Source, z: &[Lanes], order: Order) -> Lanes {
        self.place(s, z, order);
        self.derivatives.reset(self.inputs.len(), order);
        let (mut probability, mut next) = (LogProduct::ONE, 0);
        while let Some(batch) = tasks.batch(&mut next) {
            self.kernel.run(s, &batch, &self.inputs, order, &mut probability, &mut self.derivatives);
        }
        if order > Order::Value {
            for (chain, size) in [(&self.products, self.used.len()), (&self.transforms, self.latent.len())] {
                if let Some(chain) = chain {
                    self.spare.reset(size, order);
                    chain.pull_back(s, &self.derivatives, &Lanes::splat(1.0), &mut self.spare);
                    std::mem::swap(&mut self.derivatives, &mut self.spare);
                }
            }
        }
        probability.ln(s).lanes()
    }
}

/// The product of `factors` without those at positions `i` and `j`.
#[inline(always)]
fn product_without<S: Simd>(s: S, values: &[Lanes], factors: &[usize], i: usize, j: usize) -> Vector<S> {
    let mut product = 1.0.get(s);
    for (position, &factor) in factors.iter().enumerate() {
        if position != i && position != j {
            product *= values[factor].get(s);
        }
    }
    product
}
