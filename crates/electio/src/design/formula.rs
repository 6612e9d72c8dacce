//! An expression with coefficients as the kernel's formula, and the data that it reads.

use electio_likelihood::Formula;

use crate::description::{Description, Nonlinear, Term};
use crate::spec::{Expr, Function, Operator};

/// The formula, and the expression of each of its data: the largest parts that hold no coefficient.
pub(super) fn translate(description: &Description, function: &Nonlinear) -> (Formula, Vec<Expr>) {
    let mut translator = Translator { description, function, data: Vec::new() };
    (translator.formula(&function.expression), translator.data)
}

/// A formula for each sum of terms, and the data that they share, each with the key of its first term.
pub(super) fn translate_sums<'a>(
    description: &Description,
    sums: impl Iterator<Item = &'a [Term]>,
) -> (Vec<Formula>, Vec<(Expr, &'a str)>) {
    let (mut data, mut keys) = (Vec::new(), Vec::new());
    let mut product = |term: &'a Term| {
        let plain = Nonlinear { expression: Expr::Number(1.0), coefficients: Vec::new(), key: String::new() };
        let function = term.curve.as_ref().unwrap_or(&plain);
        let mut translator = Translator { description, function, data: std::mem::take(&mut data) };
        let factors = [translator.datum(&term.data), translator.formula(&function.expression)];
        data = translator.data;
        keys.resize(data.len(), term.key.as_str());
        Formula::Product(term.coefficients.iter().copied().map(Formula::Coefficient).chain(factors).collect())
    };
    let formulas = sums.map(|terms| Formula::Sum(terms.iter().map(&mut product).collect())).collect();
    (formulas, data.into_iter().zip(keys).collect())
}

struct Translator<'a> {
    description: &'a Description,
    function: &'a Nonlinear,
    data: Vec<Expr>,
}

impl Translator<'_> {
    fn is_data(&self, expression: &Expr) -> bool {
        self.description.is_data_in(self.function, expression)
    }

    fn datum(&mut self, data: &Expr) -> Formula {
        if let Some(number) = data.constant() {
            return Formula::Number(number);
        }
        Formula::Datum(self.data.iter().position(|known| known == data).unwrap_or_else(|| {
            self.data.push(data.clone());
            self.data.len() - 1
        }))
    }

    fn formula(&mut self, expression: &Expr) -> Formula {
        if self.is_data(expression) {
            return self.datum(expression);
        }
        if let Expr::Name(name) = expression
            && let Some(k) = self.description.coefficient_in(self.function, name)
        {
            return Formula::Coefficient(k);
        }
        if let Expr::Call(Function::BoxCox, arguments) = expression {
            // With a power of 0 the transform is ln x, and 0 where x is 0.
            let log = if self.is_data(&arguments[0]) {
                self.datum(&Expr::Call(Function::BoxCox, vec![arguments[0].clone(), Expr::Number(0.0)]))
            } else {
                Formula::Ln(self.formula(&arguments[0]).into())
            };
            return Formula::BoxCox([log, self.formula(&arguments[1])].into());
        }
        let minus = |x: Formula| Formula::Product(vec![Formula::Number(-1.0), x]);
        let power = |x: Formula, exponent: f64| Formula::Power([x, Formula::Number(exponent)].into());
        let mut rest: Vec<Formula> = expression.operands().map(|part| self.formula(part)).collect();
        match expression {
            Expr::Sum(_) => return Formula::Sum(rest),
            Expr::Call(Function::Max, _) => return Formula::Max(rest),
            Expr::Call(Function::Min, _) => {
                return minus(Formula::Max(rest.into_iter().map(minus).collect()));
            }
            _ => {}
        }
        let first = rest.remove(0);
        match expression {
            Expr::Negative(_) => minus(first),
            Expr::Binary(Operator::Multiply, ..) => Formula::Product(vec![first, rest.remove(0)]),
            Expr::Binary(Operator::Divide, ..) => Formula::Product(vec![first, power(rest.remove(0), -1.0)]),
            Expr::Binary(Operator::Power, ..) => Formula::Power([first, rest.remove(0)].into()),
            Expr::Call(Function::Exp, _) => Formula::Exp(first.into()),
            Expr::Call(Function::Log, _) => Formula::Ln(first.into()),
            Expr::Call(Function::Sqrt, _) => power(first, 0.5),
            Expr::Call(Function::Abs, _) => Formula::Abs(first.into()),
            _ => unreachable!("the description refuses a coefficient in `{expression}`"),
        }
    }
}
