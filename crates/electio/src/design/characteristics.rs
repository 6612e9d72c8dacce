//! Values that belong to a person: the covariates of coefficients, and what class membership depends on.

use electio_likelihood::{Coefficient, Loading};

use super::Context;
use super::catalogue::Catalogue;
use super::terms::{Expansion, Target};
use crate::error::{Error, Result};
use crate::spec::Expr;

/// The characteristics that a model uses, each evaluated once.
pub(super) struct Characteristics<'a> {
    context: &'a Context<'a>,
    pub expressions: Vec<Expr>,
    pub values: Vec<Vec<f64>>,
}

impl<'a> Characteristics<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, expressions: Vec::new(), values: Vec::new() }
    }

    /// The index of a characteristic, which is added if it is new. Errors point at the key `path`.
    pub fn index(&mut self, expression: &Expr, path: &str) -> Result<usize> {
        if let Some(index) = self.expressions.iter().position(|known| known == expression) {
            return Ok(index);
        }
        let formula = self.context.scope.bind(expression, path)?;
        let values = self.context.sample.constant_by_person(&formula, expression);
        self.values.push(values.map_err(|error| self.context.origin().at_value(error, path))?);
        self.expressions.push(expression.clone());
        Ok(self.values.len() - 1)
    }

    /// The utility of membership of one class, given the coefficient that each item is in that class.
    pub fn membership(
        &mut self,
        class: usize,
        expansions: &[Expansion],
        catalogue: &Catalogue,
        coefficients: &[Coefficient],
    ) -> Result<Vec<Loading>> {
        let mut loadings = Vec::new();
        if let Some(&(_, item)) = catalogue.constants.iter().find(|(owner, _)| *owner == class) {
            loadings.push(Loading {
                parameter: coefficients[item].location,
                on: self.index(&Expr::Number(1.0), "")?,
            });
        }
        for Expansion { path, terms, .. } in
            expansions.iter().filter(|e| e.target == Target::Membership(class))
        {
            for term in terms {
                match (&term.factors[..], &term.box_cox) {
                    ([], None) if term.data == Expr::Number(0.0) => {}
                    (&[factor], None) => {
                        let parameter = coefficients[catalogue.item_of(factor)].location;
                        loadings.push(Loading { parameter, on: self.index(&term.data, path)? });
                    }
                    _ => {
                        // A misspelt coefficient looks like data, and is the likelier slip.
                        self.context.scope.bind(&term.data, path)?;
                        let error = Error::input(
                            "each term of a membership formula must have exactly one coefficient",
                        )
                        .with_help("write a sum such as \"g_constant + g_income * income\"");
                        return Err(self.context.origin().at_value(error, path));
                    }
                }
            }
        }
        Ok(loadings)
    }
}
