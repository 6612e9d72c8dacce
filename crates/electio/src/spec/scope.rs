//! Ties the names in an expression to the variables and columns that they stand for.

use electio_table::Table;

use super::coefficient::CoefficientSpec;
use super::data::{DataSpec, STAGE, STAGE_COLUMN};
use super::expression::{
    ALTERNATIVE, Code, Expr, Formula, Function, Named, Node, Operator, as_number, misplaced, misplaced_text,
};
use crate::error::{Error, Problems, Result, listing};
use crate::limits;

/// The names that an expression may use: the `[variables]`, and then the columns in any letter case.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    table: &'a Table,
    data: &'a DataSpec,
    coefficients: &'a [CoefficientSpec],
}

impl<'a> Scope<'a> {
    /// The columns of `table` and the variables of `data`.
    pub fn new(table: &'a Table, data: &'a DataSpec) -> Self {
        Self { table, data, coefficients: &[] }
    }

    /// Names the declared coefficients, which improves the messages about unknown names.
    pub(crate) fn with_coefficients(self, coefficients: &'a [CoefficientSpec]) -> Self {
        Self { coefficients, ..self }
    }

    /// Prepares an expression for evaluation. Errors point at the key with the dotted `path`.
    pub fn bind(&self, expression: &Expr, path: &str) -> Result<Formula<'a>> {
        let mut binder =
            Binder { scope: *self, path, open: Vec::new(), size: 0, problems: Problems::default() };
        let root = binder.node(expression, 1).map_err(|error| self.data.origin.at_value(error, path))?;
        binder.problems.finish()?;
        Ok(Formula { table: self.table, root, size: binder.size })
    }

    /// Whether there is a variable or column of this name.
    pub(crate) fn knows(&self, name: &str) -> bool {
        self.data.variable(name).is_some() || !matches!(self.table.view(name), Ok(None))
    }

    fn unknown(&self, name: &str) -> Error {
        let files = [self.table].into_iter().chain(self.table.companions().iter().map(|(_, own)| own));
        let source = files.map(Table::source).collect::<Vec<_>>().join(" with ");
        let columns = self.table.names().iter().filter(|own| !own.starts_with('`'));
        if name.contains(ALTERNATIVE) {
            return Error::input(format!(
                "`{name}` holds {ALTERNATIVE}, which has a meaning only in [utility]"
            ));
        }
        if self.coefficients.iter().any(|coefficient| coefficient.name == name) {
            return Error::input(format!("`{name}` is a coefficient, but only data can stand here"))
                .with_help("move it to the utility");
        }
        let known = (self.coefficients.iter().map(|coefficient| &coefficient.name))
            .chain(self.data.variables.iter().map(|(name, _)| name))
            .chain(columns.clone());
        let error = if self.coefficients.is_empty() {
            Error::input(format!("{source} has no column `{name}`"))
                .with_help(format!("its columns are {}", listing(columns)))
        } else {
            Error::input(format!("`{name}` is neither a declared coefficient nor a column of {source}"))
                .with_help(format!("declare it under [coefficients], or use one of {}", listing(columns)))
        };
        error.with_suggestion(name, known)
    }
}

struct Binder<'a, 'p> {
    scope: Scope<'a>,
    path: &'p str,
    /// The variables being written out, innermost last.
    open: Vec<&'a str>,
    size: usize,
    problems: Problems,
}

impl<'a> Binder<'a, '_> {
    fn node(&mut self, expression: &Expr, depth: usize) -> Result<Node<'a>> {
        self.size += 1;
        limits::EXPANDED_SIZE.check(self.size)?;
        limits::EXPRESSION_DEPTH.check(depth)?;
        let depth = depth + 1;
        Ok(match expression {
            Expr::Number(number) => Node::Number(*number),
            Expr::Text(text) => return Err(misplaced_text(text)),
            Expr::Name(name) => self.name(name, depth)?,
            Expr::Negative(inner) => {
                Node::binary(Operator::Multiply, self.node(inner, depth)?, Node::Number(-1.0))
            }
            Expr::Not(inner) => self.node(inner, depth)?.negated(),
            Expr::Sum(terms) => Node::Sum(self.nodes(terms, depth)?),
            Expr::Binary(Operator::Equal, left, right) => self.equality(left, right, depth)?,
            Expr::Binary(Operator::NotEqual, left, right) => self.equality(left, right, depth)?.negated(),
            Expr::Binary(operator, left, right) => {
                Node::binary(*operator, self.node(left, depth)?, self.node(right, depth)?)
            }
            Expr::In(value, list) => {
                Node::Any(list.iter().map(|item| self.equality(value, item, depth)).collect::<Result<_>>()?)
            }
            Expr::Call(function, _) if function.has_levels() || *function == Function::Mean => {
                return Err(misplaced(*function));
            }
            Expr::Call(function, arguments) => {
                function.check_arguments(arguments.len())?;
                let arguments = self.nodes(arguments, depth)?;
                match (function, &arguments[..]) {
                    (Function::Missing, [Node::Column(column)]) => Node::IsMissing(column.clone()),
                    (Function::Lottery, [id @ .., Node::Number(seed)]) => Node::Lottery(
                        id.iter().cloned().map(Node::into_ids).collect(),
                        *seed,
                        self.scope.table.width() as u32,
                    ),
                    (Function::Lottery, _) => {
                        return Err(Error::input("the seed of lottery() must be a number, 0 or more")
                            .with_help("write lottery(ID, 1)"));
                    }
                    _ => Node::Call(*function, arguments),
                }
            }
        })
    }

    fn nodes(&mut self, expressions: &[Expr], depth: usize) -> Result<Vec<Node<'a>>> {
        expressions.iter().map(|expression| self.node(expression, depth)).collect()
    }

    /// A variable's own name in its definition is the column, so that `cost = "cost / 100"` works.
    fn name(&mut self, name: &str, depth: usize) -> Result<Node<'a>> {
        let variable = self.scope.data.variables.iter().find(|(other, _)| other == name);
        if let Some((name, definition)) = variable.filter(|_| self.open.last() != Some(&name)) {
            if self.open.contains(&name.as_str()) {
                let cycle = self.open.join(" -> ");
                return Err(Error::input(format!(
                    "the variables are defined in a circle: {cycle} -> {name}"
                )));
            }
            self.open.push(name);
            let node = self.node(definition, depth);
            self.open.pop();
            let origin = &self.scope.data.origin;
            return node.map_err(|error| origin.at_value(error, &format!("variables.{name}")));
        }
        if name == STAGE && variable.is_none() && self.scope.data.is_ranked() {
            let view = self.scope.table.view(STAGE_COLUMN).ok().flatten();
            return Ok(
                view.map_or(Node::Number(1.0), |view| Node::Column(Named { name: name.to_owned(), view }))
            );
        }
        let error = match self.scope.table.view(name) {
            Ok(Some(view)) => return Ok(Node::Column(Named { name: name.to_owned(), view })),
            Ok(None) => self.scope.unknown(name),
            Err(error) => error.into(),
        };
        let path = self.open.last().map_or(self.path.to_owned(), |variable| format!("variables.{variable}"));
        self.problems.push(self.scope.data.origin.at_word(error, &path, name));
        if self.problems.is_full() {
            self.problems.finish()?;
        }
        Ok(Node::Number(f64::NAN))
    }

    fn equality(&mut self, left: &Expr, right: &Expr, depth: usize) -> Result<Node<'a>> {
        Ok(match (left, right) {
            (Expr::Text(a), Expr::Text(b)) => {
                Node::Number(f64::from(Code::new(a).matches(&Code::new(b).cell())))
            }
            (Expr::Text(text), other) | (other, Expr::Text(text)) => match self.node(other, depth)? {
                Node::Column(named) => {
                    let code = Code::new(text);
                    Node::Is(named.in_form(|column| code.cells_in(column)), code)
                }
                Node::Number(number) if number.is_nan() => Node::Number(number),
                node => {
                    let number = as_number(text).ok_or_else(|| misplaced_text(text))?;
                    Node::binary(Operator::Equal, node, Node::Number(number))
                }
            },
            _ => match (self.node(left, depth)?, self.node(right, depth)?) {
                (Node::Column(a), Node::Column(b)) => Node::Same(a, b),
                (a, b) => Node::binary(Operator::Equal, a, b),
            },
        })
    }
}
