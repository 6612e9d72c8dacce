//! Terms and other functions of the coefficients, as code that each class fills in with its own.

use crate::description::{Description, Nonlinear, Term};
use crate::error::{Error, Result};
use crate::export::code::{joined, operand, sum};
use crate::export::database::Database;
use crate::spec::{Expr, Function, Operator};

/// Code with a gap for each of its coefficients.
pub(super) struct Formula {
    code: String,
    coefficients: Vec<usize>,
}

/// It cannot be taken for anything else, since the code holds only identifiers, numbers and operators.
fn gap(coefficient: usize) -> String {
    format!("{{{coefficient}}}")
}

impl Formula {
    /// A term in the utility of an alternative; `None` if it has a curve that is never needed there.
    pub fn of_term(
        description: &Description,
        database: &mut Database,
        term: &Term,
        alternative: usize,
    ) -> Result<Option<Self>> {
        if term.curve.is_some() && database.is_always_zero(&term.data, alternative)? {
            return Ok(None);
        }
        let product = description.product_name(term.attribute());
        let stem = format!("x {product} {}", description.alternatives[alternative]);
        let mut coefficients = term.coefficients.clone();
        let mut factors: Vec<String> = coefficients.iter().copied().map(gap).collect();
        factors.extend(database.factor(&stem, &term.data, Some(alternative))?);
        if let Some(function) = &term.curve {
            let (alternative, factor) = (Some(alternative), &term.data);
            let mut writer = Writer { description, function, database, stem: &stem, alternative, factor };
            factors.push(writer.operand(&function.expression)?);
            coefficients.extend(&function.coefficients);
        }
        let code = if factors.is_empty() { "1".to_owned() } else { factors.join(" * ") };
        Ok(Some(Self { code, coefficients }))
    }

    /// A function whose data, if it has any, are the same for all alternatives. Their columns are named after `stem`.
    pub fn of_function(
        description: &Description,
        database: &mut Database,
        function: &Nonlinear,
        stem: &str,
    ) -> Result<Self> {
        let factor = &Expr::Number(1.0);
        let mut writer = Writer { description, function, database, stem, alternative: None, factor };
        Ok(Self { code: writer.value(&function.expression)?, coefficients: function.coefficients.clone() })
    }

    /// The code, with the name that `name` gives each coefficient.
    pub fn filled(&self, mut name: impl FnMut(usize) -> String) -> String {
        self.coefficients.iter().fold(self.code.clone(), |code, &k| code.replace(&gap(k), &name(k)))
    }
}

/// Writes a function. Its largest parts without a coefficient become columns of the database.
struct Writer<'a, 'data> {
    description: &'a Description,
    function: &'a Nonlinear,
    database: &'a mut Database<'data>,
    stem: &'a str,
    /// The function is needed where this alternative is available, and this factor is not 0.
    alternative: Option<usize>,
    factor: &'a Expr,
}

impl Writer<'_, '_> {
    fn is_data(&self, expression: &Expr) -> bool {
        self.description.is_data_in(self.function, expression)
    }

    /// The expression, fit to stand beside an operator.
    fn operand(&mut self, expression: &Expr) -> Result<String> {
        let code = self.value(expression)?;
        let is_whole = self.is_data(expression) || matches!(expression, Expr::Name(_) | Expr::Call(..));
        Ok(if is_whole { code } else { format!("({code})") })
    }

    /// The expression, without outer brackets.
    fn value(&mut self, expression: &Expr) -> Result<String> {
        if let Some(number) = constant(expression) {
            return Ok(operand(number));
        }
        if self.is_data(expression) {
            return self.database.add_argument(self.stem, expression, self.alternative, self.factor);
        }
        if let Expr::Name(name) = expression
            && let Some(k) = self.description.coefficient_in(self.function, name)
        {
            return Ok(gap(k));
        }
        Ok(match expression {
            Expr::Negative(inner) => format!("-{}", self.operand(inner)?),
            Expr::Sum(terms) => sum(self.values(terms)?),
            Expr::Binary(Operator::Power, base, exponent) => match constant(exponent) {
                Some(whole) if whole.fract() == 0.0 => {
                    format!("{} ** {}", self.operand(base)?, operand(whole))
                }
                _ => format!("raised({}, {})", self.value(base)?, self.value(exponent)?),
            },
            Expr::Binary(operator, left, right) if operator.is_arithmetic() => {
                format!("{} {} {}", self.operand(left)?, operator.symbol(), self.operand(right)?)
            }
            Expr::Call(function, arguments) => self.call(*function, arguments)?,
            _ => return Err(self.unsupported()),
        })
    }

    fn values(&mut self, expressions: &[Expr]) -> Result<Vec<String>> {
        expressions.iter().map(|part| self.value(part)).collect()
    }

    fn call(&mut self, function: Function, arguments: &[Expr]) -> Result<String> {
        if let (Function::BoxCox, [x, power]) = (function, arguments) {
            // With a power of 0 the transform of data is ln x, and 0 where x is 0.
            let log = if self.is_data(x) {
                Expr::Call(Function::BoxCox, vec![x.clone(), Expr::Number(0.0)])
            } else {
                Expr::Call(Function::Log, vec![x.clone()])
            };
            return Ok(format!("box_cox_from_log({})", joined(self.values(&[log, power.clone()])?, ", ")));
        }
        let mut values = self.values(arguments)?;
        let first = values.remove(0);
        let fold = |name, first| values.iter().fold(first, |all, next| format!("{name}({all}, {next})"));
        Ok(match function {
            Function::Exp => format!("exp({first})"),
            Function::Log => format!("log({first})"),
            Function::Sqrt => format!("raised({first}, 0.5)"),
            Function::Abs => format!("larger({first}, -({first}))"),
            Function::Max => fold("larger", first),
            Function::Min => fold("smaller", first),
            _ => return Err(self.unsupported()),
        })
    }

    fn unsupported(&self) -> Error {
        Error::input(format!("`{}` cannot be exported", self.function.expression))
            .with_help("keep coefficients to arithmetic, exp, log, sqrt, abs, min, max and boxcox")
    }
}

/// The [constant](Expr::constant) that an expression is, if that is finite.
fn constant(expression: &Expr) -> Option<f64> {
    expression.constant().filter(|value| value.is_finite())
}
