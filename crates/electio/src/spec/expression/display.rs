//! Writes an expression with only the brackets that it needs.

use std::fmt::{self, Formatter};

use super::lexer::is_plain_name;
use super::operators::Precedence;
use super::{Expr, Function};

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{}", number_text(*number)),
            Self::Text(text) => write!(f, "'{}'", text.replace('\'', "''")),
            Self::Name(name) if is_plain_name(name) => write!(f, "{name}"),
            Self::Name(name) => write!(f, "`{}`", name.replace('`', "``")),
            Self::Negative(inner) => write!(f, "-{}", Operand(inner, Precedence::Sign)),
            Self::Not(inner) => match &**inner {
                Self::In(value, list) => {
                    write!(f, "{} not in [{}]", Operand(value, Precedence::Sum), joined(list))
                }
                _ => write!(f, "not {}", Operand(inner, Precedence::Not)),
            },
            Self::Sum(terms) if terms.is_empty() => write!(f, "0"),
            Self::Sum(terms) => write!(f, "{}", summands(terms).join(" ")),
            Self::Binary(operator, left, right) => {
                let (before, _, after) = operator.precedence();
                write!(f, "{} {} {}", Operand(left, before), operator.symbol(), Operand(right, after))
            }
            Self::In(value, list) => write!(f, "{} in [{}]", Operand(value, Precedence::Sum), joined(list)),
            Self::Call(Function::Piecewise, arguments) if !arguments.is_empty() => {
                write!(f, "piecewise({}, [{}])", arguments[0], joined(&arguments[1..]))
            }
            Self::Call(function, arguments) => write!(f, "{}({})", function.name(), joined(arguments)),
        }
    }
}

impl Expr {
    /// The text in pieces between which a line may break: the terms of a sum, with their signs.
    pub(crate) fn pieces(&self) -> Vec<String> {
        match self {
            Self::Sum(terms) if !terms.is_empty() => summands(terms),
            _ => vec![self.to_string()],
        }
    }

    fn precedence(&self) -> Precedence {
        match self {
            Self::Number(number) if number.is_sign_negative() => Precedence::Sign,
            Self::Number(_) | Self::Text(_) | Self::Name(_) | Self::Call(..) => Precedence::Atom,
            Self::Negative(_) => Precedence::Sign,
            Self::Not(_) => Precedence::Not,
            Self::Sum(_) => Precedence::Sum,
            Self::Binary(operator, ..) => operator.precedence().1,
            Self::In(..) => Precedence::Comparison,
        }
    }
}

/// An expression in a position that needs at least the given precedence.
struct Operand<'a>(&'a Expr, Precedence);

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.precedence() < self.1 { write!(f, "({})", self.0) } else { write!(f, "{}", self.0) }
    }
}

fn summands(terms: &[Expr]) -> Vec<String> {
    let text = |(index, term): (usize, &Expr)| match term {
        _ if index == 0 => Operand(term, Precedence::Product).to_string(),
        Expr::Negative(inner) => format!("- {}", Operand(inner, Precedence::Product)),
        _ => format!("+ {}", Operand(term, Precedence::Product)),
    };
    terms.iter().enumerate().map(text).collect()
}

fn joined(items: &[Expr]) -> String {
    items.iter().map(Expr::to_string).collect::<Vec<_>>().join(", ")
}

/// The shortest text that reads back as `number`, in an expression or in TOML.
pub(crate) fn number_text(number: f64) -> String {
    if number == 0.0 || (1e-5..1e15).contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

impl serde::Serialize for Expr {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
