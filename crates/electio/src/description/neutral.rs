//! The value at which a coefficient inside a function has the least effect, by its place there.

use crate::spec::{Expr, Function, Operator};

/// Calls `note` with each name in `expression` and its neutral value. That is `plain` for a name in a sum or a product at
/// the top, and `exponent` for one in an exponent.
pub(super) fn find<'a>(expression: &'a Expr, plain: f64, exponent: f64, note: &mut impl FnMut(&'a str, f64)) {
    let mut within = |part: &'a Expr, plain: f64| find(part, plain, exponent, note);
    match expression {
        Expr::Name(name) => note(name, plain),
        Expr::Binary(Operator::Divide, above, below) => {
            within(above, plain);
            within(below, 1.0);
        }
        Expr::Binary(Operator::Power, base, power) => {
            within(base, 1.0);
            within(power, exponent);
        }
        Expr::Call(Function::Exp, _) => expression.operands().for_each(|part| within(part, 0.0)),
        Expr::Call(Function::Log | Function::Sqrt | Function::Abs | Function::BoxCox, _) => {
            expression.operands().for_each(|part| within(part, 1.0));
        }
        _ => expression.operands().for_each(|part| within(part, plain)),
    }
}
