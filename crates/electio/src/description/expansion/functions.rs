//! The factors that stay whole: functions of coefficients, with or without data.

use super::{Expander, Factor, Product};
use crate::error::{Error, Result};
use crate::limits;
use crate::spec::expression::misplaced;
use crate::spec::{CoefficientSpec, Expr, Function, Operator};

impl Expander<'_> {
    /// A factor that is not multiplied out: a curve if it reads data, and else a derived coefficient.
    pub(super) fn whole(&mut self, expression: &Expr) -> Result<Vec<Product>> {
        let function = self.function(expression)?;
        if self.reads_data(&function) || !self.derives {
            return Ok(vec![self.leaf(&function, |term| term.curve = Some(function.clone()))?]);
        }
        let name = if let Expr::Name(name) = expression { name.clone() } else { expression.to_string() };
        let index = self.derived.iter().position(|(other, _)| *other == name).unwrap_or(self.derived.len());
        self.derived.extend((index == self.derived.len()).then(|| (name, function.clone())));
        let factor = Factor { declared: self.spec.declaration_count() + index, level: 0 };
        Ok(vec![self.leaf(&function, |term| term.factors.push(factor))?])
    }

    /// An expression with its variables of coefficients written out, if it has derivatives in those.
    pub(super) fn function(&mut self, expression: &Expr) -> Result<Expr> {
        self.spend(
            expression.names().iter().filter_map(|name| self.variables.get(name)).map(Expr::size).sum(),
        )?;
        let function =
            self.with_fixed_powers(&expression.with_names(|name| self.variables.get(name).cloned()));
        limits::EXPRESSION_DEPTH.check(function.height())?;
        if let Some(&Expr::Call(stray, _)) = function.find(&Expr::has_levels) {
            return Err(misplaced(stray));
        }
        let only_jumps = |part: &Expr| match part {
            Expr::Binary(operator, ..) => !operator.is_arithmetic(),
            _ => matches!(
                part,
                Expr::Not(_)
                    | Expr::In(..)
                    | Expr::Call(Function::Missing | Function::Lottery | Function::Mean, _)
            ),
        };
        let stray = function.find(&|part| only_jumps(part) && self.first_coefficient(part).is_some());
        if let Some((within, culprit)) =
            stray.and_then(|within| Some((within, self.first_coefficient(within)?)))
        {
            return Err(Error::input(format!(
                "the coefficient `{culprit}` cannot be estimated inside `{within}`, which has no slope in it"
            ))
            .with_help(
                "write a number there, or a smooth step such as 1 / (1 + exp((threshold - x) / width))",
            ));
        }
        Ok(function)
    }

    /// Puts numbers in the place of fixed powers, which makes their transforms of data plain data.
    pub(super) fn with_fixed_powers(&mut self, expression: &Expr) -> Expr {
        let mut met = Vec::new();
        expression.walk(&mut |part| met.extend(self.fixed_power(part).map(|(_, index, _)| index)));
        met.iter().for_each(|&index| self.fixed_powers[index] = true);
        self.substitute(expression)
    }

    fn substitute(&self, expression: &Expr) -> Expr {
        expression.replace(&|part| {
            let (x, _, power) = self.fixed_power(part)?;
            Some(match part {
                Expr::Binary(..) => Expr::binary(Operator::Power, self.substitute(x), Expr::Number(power)),
                _ => Expr::Call(Function::BoxCox, vec![self.substitute(x), Expr::Number(power)]),
            })
        })
    }

    fn fixed_power<'e>(&self, part: &'e Expr) -> Option<(&'e Expr, usize, f64)> {
        let (Expr::Call(Function::BoxCox, _) | Expr::Binary(Operator::Power, ..)) = part else { return None };
        let [x, power] = part.operands().collect::<Vec<_>>()[..] else { return None };
        let index = self.coefficient(power)?;
        let CoefficientSpec { distribution: None, fixed, covariates, .. } = self.spec.declaration(index)
        else {
            return None;
        };
        match (&fixed[..], covariates.is_empty()) {
            ([only], true) => Some((x, index, only.location?)),
            _ => None,
        }
    }
}
