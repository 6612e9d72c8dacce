//! Numbers that carry their first and second derivatives in a few variables.

use std::collections::BTreeMap;
use std::ops::{Add, Mul};

/// A value, and its derivatives that are not 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Jet {
    pub value: f64,
    pub first: BTreeMap<usize, f64>,
    /// Both triangles of the Hessian.
    pub second: BTreeMap<(usize, usize), f64>,
}

impl Jet {
    pub fn constant(value: f64) -> Self {
        Self { value, ..Self::default() }
    }

    pub fn variable(index: usize, value: f64) -> Self {
        Self { value, first: BTreeMap::from([(index, 1.0)]), ..Self::default() }
    }

    /// A function of this number, given its value and its two derivatives here.
    pub fn apply(&self, [value, first, second]: [f64; 3]) -> Self {
        let mut result = Self::constant(value);
        result.add_derivatives(self, first);
        if second != 0.0 {
            result.add_outer_product(self, self, second);
        }
        result
    }

    /// `factor` times this number, plus `offset`.
    pub fn linear(&self, factor: f64, offset: f64) -> Self {
        self.apply([factor * self.value + offset, factor, 0.0])
    }

    pub fn power(&self, exponent: f64) -> Self {
        let term = |lowered: f64| self.value.powf(exponent - lowered);
        self.apply([term(0.0), exponent * term(1.0), exponent * (exponent - 1.0) * term(2.0)])
    }

    pub fn exp(&self) -> Self {
        self.apply([self.value.exp(); 3])
    }

    pub fn ln(&self) -> Self {
        self.apply([self.value.ln(), self.value.recip(), -self.value.powi(-2)])
    }

    fn add_derivatives(&mut self, other: &Self, factor: f64) {
        for (&variable, derivative) in &other.first {
            *self.first.entry(variable).or_default() += factor * derivative;
        }
        for (&pair, derivative) in &other.second {
            *self.second.entry(pair).or_default() += factor * derivative;
        }
    }

    fn add_outer_product(&mut self, left: &Self, right: &Self, factor: f64) {
        for (&i, a) in &left.first {
            for (&j, b) in &right.first {
                *self.second.entry((i, j)).or_default() += factor * a * b;
            }
        }
    }
}

impl Add for &Jet {
    type Output = Jet;

    fn add(self, other: Self) -> Jet {
        let mut sum = self.linear(1.0, other.value);
        sum.add_derivatives(other, 1.0);
        sum
    }
}

impl Mul for &Jet {
    type Output = Jet;

    fn mul(self, other: Self) -> Jet {
        let mut product = self.linear(other.value, 0.0);
        product.add_derivatives(other, self.value);
        product.add_outer_product(self, other, 1.0);
        product.add_outer_product(other, self, 1.0);
        product
    }
}
