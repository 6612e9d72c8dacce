//! The expression language of utilities, variables and filters.

mod cell;
mod display;
mod evaluate;
mod lexer;
mod operators;
mod parser;

pub use cell::Cell;
pub(crate) use cell::Code;
pub(crate) use display::number_text;
pub use evaluate::Formula;
pub(super) use evaluate::{Named, Node};
pub use operators::{Function, Operator};
pub(crate) use parser::parse;

use crate::error::{Error, Result};

/// What stands for the alternative's name in a utility.
pub const ALTERNATIVE: &str = "{alt}";
/// Where a row holds all tasks of a person, this stands for the number of a task in the name of a column.
pub(crate) const TASK: &str = "{task}";

/// The key under `[utility]` whose expression is added to every alternative but an opt-out.
pub const ALL: &str = "all";

/// An expression. `Display` writes text that parses to the same value.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A number.
    Number(f64),
    /// Quoted text, to compare a column with.
    Text(String),
    /// A coefficient, variable or column.
    Name(String),
    /// `-x`.
    Negative(Box<Expr>),
    /// `not x`.
    Not(Box<Expr>),
    /// `a + b - c`, where what is subtracted is a [`Expr::Negative`]. It is flat so that long sums stay shallow.
    Sum(Vec<Expr>),
    /// Any other operation on two values.
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// `x in [a, b]`.
    In(Box<Expr>, Vec<Expr>),
    /// A function and its arguments.
    Call(Function, Vec<Expr>),
}

impl Expr {
    /// Parses an expression that is not part of a file.
    pub fn parse(text: &str) -> Result<Self> {
        parse(text).map_err(|(error, span)| error.with_snippet("expression", text, span))
    }

    /// A coefficient, variable or column.
    pub fn name(name: impl Into<String>) -> Self {
        Self::Name(name.into())
    }

    /// A number, in the form that its text parses to.
    pub(crate) fn number(value: f64) -> Self {
        if value < 0.0 { Self::Negative(Self::Number(-value).into()) } else { Self::Number(value + 0.0) }
    }

    /// `left operator right`.
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new(left), Box::new(right))
    }

    /// `self * other`, without needless factors of 1.
    #[must_use]
    pub fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Number(1.0), factor) | (factor, Self::Number(1.0)) => factor,
            (left, right) => Self::binary(Operator::Multiply, left, right),
        }
    }

    /// The sum of any number of terms.
    pub fn sum(mut terms: Vec<Self>) -> Self {
        if terms.len() > 1 { Self::Sum(terms) } else { terms.pop().unwrap_or(Self::Number(0.0)) }
    }

    /// The direct operands.
    pub fn operands(&self) -> impl Iterator<Item = &Self> {
        let (first, second, rest): (Option<&Self>, Option<&Self>, &[Self]) = match self {
            Self::Number(_) | Self::Text(_) | Self::Name(_) => (None, None, &[]),
            Self::Negative(inner) | Self::Not(inner) => (Some(inner), None, &[]),
            Self::Binary(_, left, right) => (Some(left), Some(right), &[]),
            Self::In(value, list) => (Some(value), None, list),
            Self::Sum(list) | Self::Call(_, list) => (None, None, list),
        };
        first.into_iter().chain(second).chain(rest)
    }

    /// Its value, if that is the same on every row.
    pub(crate) fn constant(&self) -> Option<f64> {
        let lottery = self.find(&|part| matches!(part, Self::Call(Function::Lottery, _)));
        self.value(&|_| None).ok().filter(|_| lottery.is_none())
    }

    /// The number of operations.
    pub(crate) fn size(&self) -> usize {
        1 + self.operands().map(Self::size).sum::<usize>()
    }

    /// The depth of the tree, found without recursion because it need not be known to be small.
    pub(crate) fn height(&self) -> usize {
        let (mut level, mut height) = (vec![self], 0);
        while !level.is_empty() {
            level = level.into_iter().flat_map(Self::operands).collect();
            height += 1;
        }
        height
    }

    /// Whether it is a call of a function that [has levels](Function::has_levels).
    pub(crate) fn has_levels(&self) -> bool {
        matches!(self, Self::Call(function, _) if function.has_levels())
    }

    /// Calls `visit` on the expression and on every part of it, from left to right.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        for operand in self.operands() {
            operand.walk(visit);
        }
    }

    /// The first part, from the left, that passes `test`.
    pub fn find(&self, test: &impl Fn(&Self) -> bool) -> Option<&Self> {
        if test(self) { Some(self) } else { self.operands().find_map(|operand| operand.find(test)) }
    }

    /// The outermost parts that pass `test`, from the left.
    pub(crate) fn outermost(&self, test: &impl Fn(&Self) -> bool) -> Vec<&Self> {
        if test(self) { vec![self] } else { self.operands().flat_map(|part| part.outermost(test)).collect() }
    }

    /// Every name, in the order written, with repeats.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.walk(&mut |part| {
            if let Self::Name(name) = part {
                names.push(name.as_str());
            }
        });
        names
    }

    /// A copy in which each part that `replace` answers for is replaced.
    #[must_use]
    pub fn replace(&self, replace: &impl Fn(&Self) -> Option<Self>) -> Self {
        let one = |part: &Self| Box::new(part.replace(replace));
        let each = |parts: &[Self]| parts.iter().map(|part| part.replace(replace)).collect();
        replace(self).unwrap_or_else(|| match self {
            Self::Number(_) | Self::Text(_) | Self::Name(_) => self.clone(),
            Self::Negative(inner) => Self::Negative(one(inner)),
            Self::Not(inner) => Self::Not(one(inner)),
            Self::Sum(terms) => Self::Sum(each(terms)),
            Self::Binary(operator, left, right) => Self::Binary(*operator, one(left), one(right)),
            Self::In(value, list) => Self::In(one(value), each(list)),
            Self::Call(function, arguments) => Self::Call(*function, each(arguments)),
        })
    }

    /// A copy in which each name that `replace` answers for is replaced.
    #[must_use]
    pub(crate) fn with_names(&self, replace: impl Fn(&str) -> Option<Self>) -> Self {
        self.replace(&|part| if let Self::Name(name) = part { replace(name) } else { None })
    }

    /// Whether `{alt}` appears.
    pub fn mentions_alternative(&self) -> bool {
        self.find(&|part| matches!(part, Self::Name(text) | Self::Text(text) if text.contains(ALTERNATIVE)))
            .is_some()
    }

    /// The expression with `{alt}` replaced by `alternative`.
    #[must_use]
    pub fn for_alternative(&self, alternative: &str) -> Self {
        self.replace(&|part| match (part, as_number(alternative)) {
            (Self::Name(name), Some(number)) if name == ALTERNATIVE => Some(Self::Number(number)),
            (Self::Name(name), _) => Some(Self::Name(name.replace(ALTERNATIVE, alternative))),
            (Self::Text(text), _) => Some(Self::Text(text.replace(ALTERNATIVE, alternative))),
            _ => None,
        })
    }

    /// The value when `lookup` gives a number for each name, as for a function of the parameters.
    pub fn value(&self, lookup: &impl Fn(&str) -> Option<f64>) -> Result<f64> {
        let each = |parts: &[Self]| parts.iter().map(|part| part.value(lookup)).collect::<Result<Vec<_>>>();
        Ok(match self {
            Self::Number(number) => *number,
            Self::Text(text) => return Err(misplaced_text(text)),
            Self::Name(name) => lookup(name).ok_or_else(|| Error::input(format!("unknown name `{name}`")))?,
            Self::Negative(inner) => -inner.value(lookup)?,
            Self::Not(inner) => Operator::Equal.apply(inner.value(lookup)?, 0.0),
            Self::Sum(terms) => each(terms)?.iter().sum(),
            Self::Binary(operator, left, right) => operator.apply(left.value(lookup)?, right.value(lookup)?),
            Self::In(value, list) => {
                let value = value.value(lookup)?;
                let matches = each(list)?.into_iter().map(|item| Operator::Equal.apply(value, item));
                matches.fold(0.0, |any, one| Operator::Or.apply(any, one))
            }
            Self::Call(function, _) if function.has_levels() || *function == Function::Mean => {
                return Err(misplaced(*function));
            }
            Self::Call(function, arguments) => {
                function.check_arguments(arguments.len())?;
                let values = each(arguments)?;
                match values[..] {
                    [only] => function.apply(only),
                    _ => values.into_iter().reduce(|a, b| function.combine(a, b)).unwrap_or(f64::NAN),
                }
            }
        })
    }
}

/// The finite number that `text` spells, if any.
pub(crate) fn as_number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether two labels are equal but for letter case.
pub(crate) fn same_text(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        a.eq_ignore_ascii_case(b)
    } else {
        a.to_lowercase() == b.to_lowercase()
    }
}

pub(super) fn misplaced_text(text: &str) -> Error {
    Error::input(format!("the text \"{text}\" is used as a number")).with_help(
        "text can only be compared with a column, by ==, != or in; a column's name goes in `backticks`",
    )
}

/// The error for `mean()`, or a function that has levels, where it has no meaning.
pub(crate) fn misplaced(function: Function) -> Error {
    let name = function.name();
    let example = match function {
        Function::Mean => {
            return Error::input("mean() cannot stand here, since it is taken over the rows of the estimation")
                .with_help("write the number; a mean may be in utilities, covariates, memberships, the scale and the weight");
        }
        Function::Piecewise => "b_time * piecewise(time, [30, 60])".to_owned(),
        _ => format!("b_region * {name}(region, \"north\")"),
    };
    Error::input(format!("{name}() must be multiplied by a coefficient of its own, outside any function"))
        .with_help(format!("write, in a utility or a membership formula, {example}"))
}
