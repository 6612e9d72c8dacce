//! What each operator and function means. NaN is a missing value, and stays missing unless it cannot matter.

use crate::error::{Error, Result};
use crate::spec::{Keyword, keywords};

keywords! {
    /// An operator between two values, other than `+` and `-`. Comparisons and logic give 1 or 0.
    pub enum Operator as "operator" {
        /// `*`
        Multiply = "*",
        /// `/`
        Divide = "/",
        /// `^`
        Power = "^",
        /// `==`
        Equal = "==",
        /// `!=`
        NotEqual = "!=",
        /// `<`
        Less = "<",
        /// `<=`
        LessOrEqual = "<=",
        /// `>`
        Greater = ">",
        /// `>=`
        GreaterOrEqual = ">=",
        /// `and`
        And = "and",
        /// `or`
        Or = "or",
    }
}

/// How tightly a piece of syntax binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

impl Operator {
    /// How it is written.
    pub fn symbol(self) -> &'static str {
        Keyword::name(self)
    }

    /// Whether it computes a number. The others are tests, which give 1 or 0.
    pub(crate) fn is_arithmetic(self) -> bool {
        matches!(self, Self::Multiply | Self::Divide | Self::Power)
    }

    /// The precedence of its left operand, of itself and of its right operand.
    pub(super) fn precedence(self) -> (Precedence, Precedence, Precedence) {
        use Precedence::{And, Atom, Comparison, Not, Or, Power, Product, Sign, Sum};
        match self {
            Self::Or => (Or, Or, And),
            Self::And => (And, And, Not),
            Self::Multiply | Self::Divide => (Product, Product, Sign),
            Self::Power => (Atom, Power, Sign),
            _ => (Sum, Comparison, Sum),
        }
    }

    /// Its value.
    #[inline]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        let is_true = |x: f64| x != 0.0 && !x.is_nan();
        match self {
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::And if a == 0.0 || b == 0.0 => 0.0,
            Self::Or if is_true(a) || is_true(b) => 1.0,
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Self::And => 1.0,
            Self::Or => 0.0,
            Self::Power => a.powf(b),
            Self::Equal => f64::from(a == b),
            Self::NotEqual => f64::from(a != b),
            Self::Less => f64::from(a < b),
            Self::LessOrEqual => f64::from(a <= b),
            Self::Greater => f64::from(a > b),
            Self::GreaterOrEqual => f64::from(a >= b),
        }
    }
}

keywords! {
    /// A built-in function.
    pub enum Function as "function" {
        /// The natural logarithm.
        Log = "log",
        /// The exponential.
        Exp = "exp",
        /// The square root.
        Sqrt = "sqrt",
        /// The absolute value.
        Abs = "abs",
        /// The least of two or more values.
        Min = "min",
        /// The greatest of two or more values.
        Max = "max",
        /// 1 where a value is missing, else 0.
        Missing = "missing",
        /// `boxcox(x, power)`: (x^power − 1) / power, and 0 where x is 0.
        BoxCox = "boxcox",
        /// `dummies(column, base)`: one indicator for each category but the base.
        Dummies = "dummies",
        /// `effects(column, base)`: the same, with each indicator at −1 in the base.
        Effects = "effects",
        /// `piecewise(x, [knots])`: the pieces of a continuous line through 0. Its arguments are x and then the knots.
        Piecewise = "piecewise",
        /// The mean over the rows of the estimation.
        Mean = "mean",
        /// `lottery(id, seed)`: a number in [0, 1) that looks random and is the same for equal ids. Without an id,
        /// each row has its own.
        Lottery = "lottery",
    }
}

impl Function {
    /// How it is written.
    pub fn name(self) -> &'static str {
        Keyword::name(self)
    }

    /// Whether it stands for several columns, and so gives its coefficient levels.
    pub(crate) fn has_levels(self) -> bool {
        matches!(self, Self::Dummies | Self::Effects | Self::Piecewise)
    }

    pub(crate) fn check_arguments(self, count: usize) -> Result<()> {
        let (fits, expected) = match self {
            Self::Min | Self::Max => (count >= 2, "two or more values"),
            Self::BoxCox => (count == 2, "a value and a power, as in boxcox(time, lambda)"),
            Self::Dummies => (count == 2, "a column and its base category, as in dummies(region, \"north\")"),
            Self::Effects => (count == 2, "a column and its base category, as in effects(region, \"north\")"),
            Self::Piecewise => (count >= 2, "a value and a list of knots, as in piecewise(time, [30, 60])"),
            Self::Lottery => (count == 1 || count == 2, "an id and a seed, as in lottery(ID, 1)"),
            _ => (count == 1, "one value"),
        };
        if fits { Ok(()) } else { Err(Error::input(format!("{}() takes {expected}", self.name()))) }
    }

    /// The value of a function of one argument.
    #[inline]
    pub(super) fn apply(self, x: f64) -> f64 {
        match self {
            Self::Log => x.ln(),
            Self::Exp => x.exp(),
            Self::Sqrt => x.sqrt(),
            Self::Abs => x.abs(),
            Self::Missing => f64::from(x.is_nan()),
            _ => f64::NAN,
        }
    }

    /// The value of a function of two arguments; more are folded from the left.
    #[inline]
    pub(super) fn combine(self, a: f64, b: f64) -> f64 {
        match self {
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::BoxCox if a == 0.0 => 0.0,
            Self::BoxCox if b == 0.0 => a.ln(),
            Self::BoxCox => (b * a.ln()).exp_m1() / b,
            _ => f64::NAN,
        }
    }
}
