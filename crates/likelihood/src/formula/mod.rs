//! Functions of coefficients and data, with exact derivatives.
//!
//! A [`Formula`] is differentiated once, symbolically (`graph`), into a list of vector operations (`program`). That
//! serves both of its uses: as a coefficient that is derived from others, and as a [`Curve`] in the data.

mod curve;
mod graph;
mod program;

pub use self::curve::{Curve, CurveData, CurveEvaluator};
pub(crate) use self::curve::{CurveProgram, Expansion, fill_columns};
pub(crate) use self::graph::{Graph, Node};
pub(crate) use self::program::Program;

/// A function of coefficients and data. Outside its domain it is not finite.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    /// A number.
    Number(f64),
    /// The coefficient with this index, which may not be derived.
    Coefficient(usize),
    /// Its distance from its current value: 0, with a derivative of 1. See [`Curve`].
    Offset(usize),
    /// The element of [`Curve::data`] or [`Answers::data`](crate::Answers::data) with this index.
    Datum(usize),
    /// A sum.
    Sum(Vec<Formula>),
    /// A product.
    Product(Vec<Formula>),
    /// The exponential.
    Exp(Box<Formula>),
    /// The natural logarithm.
    Ln(Box<Formula>),
    /// The absolute value.
    Abs(Box<Formula>),
    /// A base and its exponent. The base may be negative only under a whole number, and 0 only under a positive one.
    Power(Box<[Formula; 2]>),
    /// (x^λ − 1) / λ, from ln x and λ.
    BoxCox(Box<[Formula; 2]>),
    /// The greatest of several.
    Max(Vec<Formula>),
}

impl Formula {
    /// The direct operands.
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Number(_) | Self::Coefficient(_) | Self::Offset(_) | Self::Datum(_) => &[],
            Self::Sum(all) | Self::Product(all) | Self::Max(all) => all,
            Self::Exp(one) | Self::Ln(one) | Self::Abs(one) => std::slice::from_ref(one),
            Self::Power(pair) | Self::BoxCox(pair) => &pair[..],
        }
    }

    /// The coefficients that it holds, in ascending order.
    pub fn coefficients(&self) -> Vec<usize> {
        let mut all: Vec<usize> = match *self {
            Self::Coefficient(k) | Self::Offset(k) => vec![k],
            _ => self.operands().iter().flat_map(Self::coefficients).collect(),
        };
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The terms of its expansion to the second order that are not always 0, each as the coefficients whose offsets
    /// it has: none for the value, then single ones, and then pairs.
    pub fn orders(&self) -> Vec<Vec<usize>> {
        CurveProgram::new(self).orders
    }

    /// The value of each of those for a formula without data, given the value of every coefficient.
    pub fn expansion(&self, coefficients: &[f64]) -> Vec<f64> {
        let curve = CurveData { factor: vec![1.0].into(), data: Vec::new() };
        CurveEvaluator::new(self).expansion(&curve, coefficients).concat()
    }
}
