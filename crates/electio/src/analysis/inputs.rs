//! The columns and variables that a model reads, and through which expressions.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use crate::spec::expression::same_text;
use crate::spec::{ALL, Expr, Function, Spec};

/// Whether a column is among some, whatever its letter case.
pub(super) fn contains(columns: &[String], name: &str) -> bool {
    columns.iter().any(|column| same_text(column, name))
}

/// Whether an expression only jumps, and so has no slope.
pub(super) fn is_step(expression: &Expr) -> bool {
    match expression {
        Expr::Binary(operator, ..) => !operator.is_arithmetic(),
        Expr::Not(_)
        | Expr::In(..)
        | Expr::Call(Function::Missing | Function::Dummies | Function::Effects, _) => true,
        _ => false,
    }
}

/// An expression with its variables written out, so that each name is a column. `within` is the variable being
/// defined, whose own name means the column.
pub(super) fn written_out(spec: &Spec, expression: &Expr, within: Option<&str>) -> Expr {
    expression.replace(&|part| {
        let Expr::Name(name) = part else { return None };
        let definition = spec.data.variable(name).filter(|_| within != Some(name))?;
        Some(written_out(spec, definition, Some(name)))
    })
}

/// The names that some expressions read, directly or through variables, in the order written.
pub(super) struct Inputs<'a> {
    spec: &'a Spec,
    through_steps: bool,
    pub columns: Vec<String>,
    pub variables: BTreeSet<String>,
}

impl<'a> Inputs<'a> {
    /// None yet. Without `through_steps`, what only comparisons and dummies read will not count.
    pub fn new(spec: &'a Spec, through_steps: bool) -> Self {
        Self { spec, through_steps, columns: Vec::new(), variables: BTreeSet::new() }
    }

    /// Adds those of some expressions.
    pub fn with(mut self, expressions: impl IntoIterator<Item = impl Borrow<Expr>>) -> Self {
        expressions.into_iter().for_each(|expression| self.visit(expression.borrow(), None));
        self
    }

    /// Adds those of the utility of one alternative.
    pub fn with_utility(self, alternative: &str) -> Self {
        let is_own = |key: &str| {
            same_text(key, alternative) || (same_text(key, ALL) && !self.spec.data.is_opt_out(alternative))
        };
        let spec = self.spec;
        let attributes = spec
            .attributes
            .iter()
            .flat_map(|own| own.values.iter().map(|(key, values)| (key, own.as_factor(values))));
        let parts = attributes.chain(spec.utilities.iter().map(|(key, utility)| (key, utility.clone())));
        let own: Vec<_> = parts.filter(|(key, _)| is_own(key)).collect();
        self.with(own.into_iter().map(|(_, part)| part.for_alternative(alternative)))
    }

    /// Adds those of all utilities, covariates, memberships and outcomes, and of the scale.
    pub fn with_model(self, alternatives: &[String]) -> Self {
        let others = self.spec.common_expressions();
        alternatives.iter().fold(self, |inputs, alternative| inputs.with_utility(alternative)).with(others)
    }

    /// `within` is the variable being defined, whose own name means the column.
    fn visit(&mut self, expression: &Expr, within: Option<&str>) {
        let spec = self.spec;
        match expression {
            Expr::Name(name) if spec.coefficient(name).is_some() => {}
            Expr::Name(name) => match spec.data.variable(name).filter(|_| within != Some(name)) {
                Some(definition) if self.variables.insert(name.clone()) => self.visit(definition, Some(name)),
                None if !self.has_column(name) => self.columns.push(name.clone()),
                _ => {}
            },
            _ if is_step(expression) && !self.through_steps => {}
            _ => expression.operands().for_each(|operand| self.visit(operand, within)),
        }
    }

    pub fn has_column(&self, name: &str) -> bool {
        contains(&self.columns, name)
    }
}
