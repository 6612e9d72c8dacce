//! Whether a coefficient multiplies its attribute or minus it, as in `b * cost` and `b * -cost`.
//!
//! The model file says so. The values in the data cannot: a price may be a rebate, or a difference from today's.

use super::inputs::is_step;
use crate::spec::{Expr, Operator, Spec};

/// The direction in which an expression moves with a column.
#[derive(Clone, Copy)]
pub(super) struct Slope<'a> {
    pub column: &'a str,
    /// 1 or −1.
    pub sign: f64,
    pub is_divisor: bool,
}

/// Reads the signs in an expression, through its variables.
#[derive(Clone, Copy)]
pub(super) struct Signs<'a> {
    spec: &'a Spec,
    /// The variable being defined, whose own name means the column.
    within: Option<&'a str>,
}

impl<'a> Signs<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self { spec, within: None }
    }

    fn definition(self, name: &'a str) -> Option<(Self, &'a Expr)> {
        let definition = self.spec.data.variable(name).filter(|_| self.within != Some(name))?;
        Some((Self { within: Some(name), ..self }, definition))
    }

    /// −1 if a minus sign applies to the whole of an expression, and else 1.
    pub fn of_whole(self, expression: &'a Expr) -> f64 {
        match expression {
            Expr::Number(value) => value.signum(),
            Expr::Name(name) => self.definition(name).map_or(1.0, |(inner, own)| inner.of_whole(own)),
            Expr::Negative(inner) => -self.of_whole(inner),
            Expr::Sum(terms) => terms.iter().map(|term| self.of_whole(term)).fold(-1.0, f64::max),
            Expr::Binary(Operator::Multiply | Operator::Divide, a, b) => self.of_whole(a) * self.of_whole(b),
            _ => 1.0,
        }
    }

    /// The slopes of an expression times `factor`, in the order written. The other factors of a product count as
    /// positive, but for their minus signs.
    pub fn slopes(self, expression: &'a Expr, factor: f64) -> Vec<Slope<'a>> {
        let of = |part: &'a Expr, sign: f64| self.slopes(part, factor * sign);
        match expression {
            _ if is_step(expression) => Vec::new(),
            Expr::Name(name) => match self.definition(name) {
                Some((inner, definition)) => inner.slopes(definition, factor),
                None => vec![Slope { column: name, sign: factor, is_divisor: false }],
            },
            Expr::Negative(inner) => of(inner, -1.0),
            Expr::Binary(Operator::Multiply, a, b) => {
                [of(a, self.of_whole(b)), of(b, self.of_whole(a))].concat()
            }
            Expr::Binary(Operator::Divide, a, b) => {
                let below =
                    of(b, -self.of_whole(a)).into_iter().map(|slope| Slope { is_divisor: true, ..slope });
                of(a, self.of_whole(b)).into_iter().chain(below).collect()
            }
            Expr::Binary(Operator::Power, base, exponent) => of(base, self.of_whole(exponent)),
            _ => expression.operands().flat_map(|part| of(part, 1.0)).collect(),
        }
    }
}
