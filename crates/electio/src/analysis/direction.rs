//! Whether a coefficient multiplies its attribute or minus it, as in `b * cost` and `b * -cost`.
//!
//! The model file says so. The values in the data cannot: a price may be a rebate, or a difference from today's.
//! The expressions here have their variables written out.

use super::inputs::is_step;
use crate::spec::{Expr, Operator};

/// The direction in which an expression moves with a column.
#[derive(Clone)]
pub(super) struct Slope {
    pub column: String,
    /// 1 or −1.
    pub sign: f64,
    pub is_divisor: bool,
}

/// −1 if a minus sign applies to the whole of an expression, and else 1.
pub(super) fn sign(expression: &Expr) -> f64 {
    match expression {
        Expr::Number(value) => value.signum(),
        Expr::Negative(inner) => -sign(inner),
        Expr::Sum(terms) => terms.iter().map(sign).fold(-1.0, f64::max),
        Expr::Binary(Operator::Multiply | Operator::Divide, a, b) => sign(a) * sign(b),
        _ => 1.0,
    }
}

/// The slopes of an expression times `factor`, in the order written. The other factors of a product count as
/// positive, but for their minus signs.
pub(super) fn slopes(expression: &Expr, factor: f64) -> Vec<Slope> {
    let of = |part: &Expr, sign: f64| slopes(part, factor * sign);
    match expression {
        _ if is_step(expression) => Vec::new(),
        Expr::Name(name) => vec![Slope { column: name.clone(), sign: factor, is_divisor: false }],
        Expr::Negative(inner) => of(inner, -1.0),
        Expr::Binary(Operator::Multiply, a, b) => [of(a, sign(b)), of(b, sign(a))].concat(),
        Expr::Binary(Operator::Divide, a, b) => {
            let below = of(b, -sign(a)).into_iter().map(|slope| Slope { is_divisor: true, ..slope });
            of(a, sign(b)).into_iter().chain(below).collect()
        }
        Expr::Binary(Operator::Power, base, exponent) => of(base, sign(exponent)),
        _ => expression.operands().flat_map(|part| of(part, 1.0)).collect(),
    }
}
