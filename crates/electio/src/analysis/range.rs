//! The values that a parameter, or a function of parameters, can take at all. Intervals are cut to them.
//!
//! The truth lies within the range, so a cut interval covers it as often as the whole one.

use crate::description::{Description, Instance, Parameter};
use crate::fit::Estimate;
use crate::spec::{Expr, Function, Operator};

/// A closed range, whose ends may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub least: f64,
    pub most: f64,
}

/// The least and the greatest of some values, with one more.
pub(super) fn widened([least, most]: [f64; 2], value: f64) -> [f64; 2] {
    [least.min(value), most.max(value)]
}

impl Range {
    pub const ALL: Self = Self { least: f64::NEG_INFINITY, most: f64::INFINITY };
    pub const NOT_NEGATIVE: Self = Self { least: 0.0, most: f64::INFINITY };
    pub const SHARE: Self = Self { least: 0.0, most: 1.0 };
    pub const CHANGE_IN_SHARE: Self = Self { least: -1.0, most: 1.0 };

    pub fn point(value: f64) -> Self {
        Self { least: value, most: value }
    }

    pub fn of_parameter(parameter: &Estimate) -> Self {
        if parameter.fixed {
            return Self::point(parameter.estimate);
        }
        let [least, most] = parameter.limits;
        Self { least: least.unwrap_or(f64::NEG_INFINITY), most: most.unwrap_or(f64::INFINITY) }
    }

    /// The values that a coefficient can have for anyone, whatever the estimates.
    pub fn of_coefficient(description: &Description, k: usize) -> Self {
        if let Some(formula) = &description.coefficients[k].formula {
            let of_source = |name: &str| {
                description
                    .coefficient_in(formula, name)
                    .map_or(Self::ALL, |k| Self::of_coefficient(description, k))
            };
            return Self::of_expression(&formula.expression, &of_source);
        }
        if let Some(distribution) = description.coefficients[k].distribution {
            return distribution
                .only_sign()
                .map_or(Self::ALL, |sign| Self::NOT_NEGATIVE.times(Self::point(sign)));
        }
        let of = |instance: &Instance| {
            let &Parameter { fixed, lower, upper, .. } = &description.parameters[instance.location];
            let own = fixed.map_or(Self { least: lower, most: upper }, Self::point);
            if instance.shifts.is_empty() { own } else { Self::ALL }
        };
        description.instances_of(k).map(of).reduce(Self::join).unwrap_or(Self::ALL)
    }

    /// A range that holds every value of an expression whose names have these ranges, by interval arithmetic.
    pub fn of_expression(expression: &Expr, of_name: &dyn Fn(&str) -> Self) -> Self {
        let operands: Vec<Self> =
            expression.operands().map(|part| Self::of_expression(part, of_name)).collect();
        match (expression, &operands[..]) {
            (Expr::Number(value), _) => Self::point(*value),
            (Expr::Name(name), _) => of_name(name),
            (Expr::Negative(_), [x]) => x.times(Self::point(-1.0)),
            (Expr::Sum(_), _) => Self::combine(&operands, |a, b| a + b),
            (Expr::Binary(Operator::Multiply, ..), [x, y]) => x.times(*y),
            (Expr::Binary(Operator::Divide, ..), [x, y]) => x.over(*y),
            (Expr::Binary(Operator::Power, ..), [x, y]) => x.power(*y),
            (Expr::Call(Function::Abs, _), [x]) => x.abs(),
            (Expr::Call(Function::Exp, _), [x]) => x.map(f64::exp),
            (Expr::Call(Function::Log, _), [x]) => x.map(|end| end.max(0.0).ln()),
            (Expr::Call(Function::Sqrt, _), [x]) => x.map(|end| end.max(0.0).sqrt()),
            (Expr::Call(Function::Min, _), _) => Self::combine(&operands, f64::min),
            (Expr::Call(Function::Max, _), _) => Self::combine(&operands, f64::max),
            _ => Self::ALL,
        }
    }

    /// The nearest value within the range.
    pub fn cut(self, value: f64) -> f64 {
        value.max(self.least).min(self.most) + 0.0
    }

    /// The least range that holds both.
    pub fn join(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    pub fn times(self, other: Self) -> Self {
        // An infinite end stands for large numbers, whose product with 0 is 0.
        let by = |factor: f64| self.map(|end| if end == 0.0 || factor == 0.0 { 0.0 } else { end * factor });
        by(other.least).join(by(other.most))
    }

    pub fn over(self, other: Self) -> Self {
        let reciprocal = if other.least >= 0.0 {
            other.map(|end| end.abs().recip())
        } else if other.most <= 0.0 {
            other.map(|end| -end.abs().recip())
        } else {
            Self::ALL
        };
        self.times(reciprocal)
    }

    fn power(self, exponent: Self) -> Self {
        let is_even = exponent.least == exponent.most && exponent.least % 2.0 == 0.0;
        if self.least < 0.0 && !is_even {
            return Self::ALL;
        }
        self.abs().map(f64::ln).times(exponent).map(f64::exp)
    }

    fn abs(self) -> Self {
        self.map(f64::abs).join(Self::point(self.cut(0.0).abs()))
    }

    /// The image under a monotonic function.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::point(function(self.least)).join(Self::point(function(self.most)))
    }

    /// The image under an operation that rises with each operand.
    fn combine(operands: &[Self], operation: fn(f64, f64) -> f64) -> Self {
        let both =
            |a: Self, b: Self| Self { least: operation(a.least, b.least), most: operation(a.most, b.most) };
        operands.iter().copied().reduce(both).unwrap_or(Self::ALL)
    }
}
