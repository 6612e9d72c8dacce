//! Factors that stand for several columns, each with a coefficient of its own: `dummies`, `effects` and `piecewise`.

use super::{Expansion, Expansions, Product};
use crate::description::Levels;
use crate::error::{Error, Result};
use crate::limits;
use crate::spec::expression::number_text;
use crate::spec::{Expr, Function, Operator, Spec};

#[derive(Clone, Debug)]
pub(crate) struct Split {
    pub function: Function,
    pub column: Expr,
    pub coding: Coding,
    /// The position of the factor that gets a coefficient for each level: the nearest in the product.
    pub owner: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Coding {
    /// An indicator of each category but the base.
    Categories { base: String },
    /// The pieces between these knots.
    Pieces(Vec<f64>),
}

impl Split {
    /// From a call of one of the three functions.
    pub(super) fn new(function: Function, arguments: &[Expr]) -> Result<Self> {
        function.check_arguments(arguments.len())?;
        let coding = match function {
            Function::Piecewise => Coding::Pieces(knots(&arguments[1..])?),
            _ => Coding::Categories { base: base_label(function, &arguments[1])? },
        };
        Ok(Self { function, column: arguments[0].clone(), coding, owner: None })
    }

    /// The data of one level.
    fn data(&self, level: usize, label: &str) -> Expr {
        match &self.coding {
            Coding::Categories { base } => {
                indicator(&self.column, label, (self.function == Function::Effects).then_some(base))
            }
            Coding::Pieces(knots) => {
                let (mut piece, mut at_zero) = (self.column.clone(), 0.0_f64);
                if let Some(&from) = level.checked_sub(1).map(|before| &knots[before]) {
                    (piece, at_zero) =
                        (Expr::Call(Function::Max, vec![piece, Expr::Number(from)]), at_zero.max(from));
                }
                if let Some(&to) = knots.get(level) {
                    (piece, at_zero) =
                        (Expr::Call(Function::Min, vec![piece, Expr::Number(to)]), at_zero.min(to));
                }
                if at_zero == 0.0 {
                    piece
                } else {
                    Expr::Sum(vec![piece, Expr::Negative(Expr::Number(at_zero).into())])
                }
            }
        }
    }
}

/// 1 where a column holds `code`, −1 where it holds `negated`, and else 0.
pub(super) fn indicator(column: &Expr, code: &str, negated: Option<&str>) -> Expr {
    let is = |code: &str| Expr::binary(Operator::Equal, column.clone(), Expr::Text(code.to_owned()));
    Expr::sum([is(code)].into_iter().chain(negated.map(|base| Expr::Negative(is(base).into()))).collect())
}

fn base_label(function: Function, base: &Expr) -> Result<String> {
    match base {
        Expr::Text(text) => Ok(text.clone()),
        _ => base.value(&|_| None).map(number_text).map_err(|_| {
            Error::input(format!(
                "the base of {}() must be a number or quoted text, not `{base}`",
                function.name()
            ))
            .with_help(format!("write '{base}'"))
        }),
    }
}

fn knots(written: &[Expr]) -> Result<Vec<f64>> {
    let knots: Option<Vec<f64>> =
        written.iter().map(|knot| knot.value(&|_| None).ok().filter(|x| x.is_finite())).collect();
    knots.filter(|knots| knots.is_sorted_by(|a, b| a < b)).ok_or_else(|| {
        Error::input("the knots of piecewise() must be numbers in ascending order")
            .with_help("write piecewise(time, [30, 60]); to estimate a knot, write b * max(time - knot, 0)")
    })
}

impl Expansions {
    /// Turns each product with a [`Split`] into one for each level.
    pub(in crate::description) fn split_levels(&mut self, spec: &Spec, levels: &Levels) -> Result<()> {
        for (name, expression) in &self.derived {
            refuse_levels(expression.names(), levels)
                .map_err(|error| spec.data.origin.at_key(error, &format!("variables.{name}")))?;
        }
        let mut size = 0;
        for Expansion { path, products, .. } in &mut self.all {
            for product in std::mem::take(products) {
                let split = by_level(spec, product, levels, &mut size);
                products.extend(split.map_err(|error| spec.data.origin.at_value(error, path))?);
            }
        }
        Ok(())
    }
}

/// Refuses any of these names that has levels.
fn refuse_levels<'a>(names: impl IntoIterator<Item = &'a str>, levels: &Levels) -> Result<()> {
    let Some(stray) = names.into_iter().find(|name| levels.contains_key(*name)) else { return Ok(()) };
    Err(Error::input(format!("`{stray}` is used both with and without dummies(), effects() or piecewise()"))
        .with_help("each of those belongs to the nearest coefficient; declare another for the other use"))
}

fn by_level(spec: &Spec, mut term: Product, levels: &Levels, size: &mut usize) -> Result<Vec<Product>> {
    let name = |position: usize| {
        spec.declarations().nth(term.factors[position].declared).map(|own| own.name.as_str())
    };
    let split = term.split.take();
    let owner = split.as_ref().and_then(|split| split.owner);
    let others = (0..term.factors.len()).filter(|&position| Some(position) != owner).filter_map(name);
    refuse_levels(others.chain(term.curve.iter().flat_map(Expr::names)), levels)?;
    let Some((owner, split)) = owner.zip(split) else { return Ok(vec![term]) };
    let labels = name(owner).and_then(|name| levels.get(name));
    let labels = labels.ok_or_else(|| Error::input("the levels of dummies() are not known"))?;
    if matches!(&split.coding, Coding::Pieces(knots) if knots.len() + 1 != labels.len()) {
        return Err(Error::input("the pieces of piecewise() are not those of the fit"));
    }
    *size += term.size * labels.len();
    limits::EXPANDED_SIZE.check(*size)?;
    let for_level = |(level, label): (usize, &String)| {
        let mut term = term.clone();
        term.factors[owner].level = level;
        term.data = term.data.times(split.data(level, label));
        term
    };
    Ok(labels.iter().enumerate().map(for_level).collect())
}
