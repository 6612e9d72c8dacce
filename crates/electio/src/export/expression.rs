//! Expressions over the data, as arithmetic on whole columns.
//!
//! The data have passed estimation, so no result that is needed depends on a missing value. The scripts may
//! therefore take a comparison with one either way; only `missing()` could tell.

use std::collections::{HashMap, HashSet};

use electio_table::{Column, FileFormat, Table};
use indexmap::IndexSet;

use super::code::{Names, joined, number, operand, quoted, sum};
use crate::error::{Error, Result};
use crate::spec::expression::Code;
use crate::spec::{Cell, DataSpec, Expr, Function, Operator, Scope};

/// The ways in which a name is defined in a script.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Numbers,
    Labels,
    Variable,
}

/// Translates expressions, and defines each column and variable before its first use.
pub(super) struct Translator<'a> {
    table: &'a Table,
    data: &'a DataSpec,
    format: FileFormat,
    defined: HashMap<(Form, String), String>,
    /// The variable being defined, in which its own name means the column.
    open: Option<&'a str>,
    /// The identifiers of the whole script.
    pub names: Names,
    pub definitions: Vec<String>,
    /// The first column that is read, as the file spells it.
    pub first_column: Option<&'a str>,
}

impl<'a> Translator<'a> {
    pub fn new(table: &'a Table, data: &'a DataSpec, format: FileFormat, names: Names) -> Self {
        let (defined, definitions) = Default::default();
        Self { table, data, format, defined, open: None, names, definitions, first_column: None }
    }

    /// The expression, without outer brackets.
    pub fn value(&mut self, expression: &Expr) -> Result<String> {
        Ok(match expression {
            Expr::Number(value) => number(*value),
            Expr::Text(text) => operand(Code::new(text).cell().number),
            Expr::Name(name) => self.name(name)?,
            Expr::Negative(inner) => format!("-{}", self.operand(inner)?),
            Expr::Sum(terms) => sum(terms.iter().map(|it| self.operand(it)).collect::<Result<Vec<_>>>()?),
            Expr::Binary(operator, left, right) if operator.is_arithmetic() => {
                let symbol = if *operator == Operator::Power { "**" } else { operator.symbol() };
                format!("{} {symbol} {}", self.operand(left)?, self.operand(right)?)
            }
            Expr::Call(function, arguments) if *function != Function::Missing => {
                self.call(expression, *function, arguments)?
            }
            _ => format!("1.0 * ({})", self.condition(expression)?),
        })
    }

    /// Whether the expression is true, without outer brackets.
    pub fn condition(&mut self, expression: &Expr) -> Result<String> {
        use Operator::{And, Equal, NotEqual, Or};
        Ok(match expression {
            Expr::Not(inner) => format!("({}) == 0", self.condition(inner)?),
            Expr::In(value, list) => {
                let tests = list.iter().map(|item| Ok(format!("({})", self.equality(value, item)?)));
                joined(tests.collect::<Result<Vec<_>>>()?, " | ")
            }
            Expr::Binary(Equal, left, right) => self.equality(left, right)?,
            Expr::Binary(NotEqual, left, right) => format!("({}) == 0", self.equality(left, right)?),
            Expr::Binary(operator @ (And | Or), left, right) => {
                let symbol = if *operator == And { '&' } else { '|' };
                format!("({}) {symbol} ({})", self.condition(left)?, self.condition(right)?)
            }
            Expr::Binary(operator, left, right) if !operator.is_arithmetic() => {
                format!("{} {} {}", self.operand(left)?, operator.symbol(), self.operand(right)?)
            }
            Expr::Call(Function::Missing, arguments) => self.missing(&arguments[0])?,
            _ => format!("{} != 0", self.operand(expression)?),
        })
    }

    /// Whether the expression equals one of `cells`, which come from its own values.
    pub fn is_among(&mut self, expression: &Expr, cells: &[Cell]) -> Result<String> {
        let mut tests = IndexSet::new();
        for cell in cells {
            tests.insert(match (self.column_behind(expression), cell.text) {
                (Some(column), Some(text)) if cell.number.is_nan() || cell.number.abs() >= 9e15 => {
                    format!("has_label({}, {})", self.column(&column, Form::Labels)?, quoted(text))
                }
                _ => format!("has_number({}, {})", self.value(expression)?, number(cell.number)),
            });
        }
        Ok(if tests.is_empty() { "0 == 1".to_owned() } else { joined(tests, " | ") })
    }

    /// Values that are equal for equal ids.
    pub fn ids(&mut self, name: &str) -> Result<String> {
        let are_exact =
            |column: &Column| column.is_numeric() && !column.numbers().iter().any(|x| x.abs() >= 9e15);
        match self.column_behind(&Expr::name(name)) {
            Some(column) if !are_exact(self.find(&column)?.1.ids()) => self.column(&column, Form::Labels),
            _ => self.name(name),
        }
    }

    fn operand(&mut self, expression: &Expr) -> Result<String> {
        match expression {
            Expr::Number(value) => Ok(operand(*value)),
            Expr::Name(name) => self.name(name),
            _ => Ok(format!("({})", self.value(expression)?)),
        }
    }

    fn call(&mut self, whole: &Expr, function: Function, arguments: &[Expr]) -> Result<String> {
        let name = match function {
            Function::Log => "logarithm",
            Function::Exp => "exponential",
            Function::Sqrt => "square_root",
            Function::Abs => "abs",
            Function::Min => "least",
            Function::Max => "greatest",
            Function::BoxCox => "box_cox",
            Function::Lottery => return self.lottery(whole),
            Function::Missing
            | Function::Dummies
            | Function::Effects
            | Function::Piecewise
            | Function::Mean => return Err(unsupported(whole)),
        };
        let arguments = arguments.iter().map(|argument| self.value(argument)).collect::<Result<Vec<_>>>()?;
        Ok(format!("{name}({})", arguments.join(", ")))
    }

    /// The targets lack the hash behind a lottery, so its tickets are written out, in runs of rows.
    fn lottery(&mut self, call: &Expr) -> Result<String> {
        let key = (Form::Variable, call.to_string());
        if !self.defined.contains_key(&key) {
            let tickets = Scope::new(self.table, self.data).bind(call, "")?.column();
            let runs: Vec<&[f64]> = tickets.chunk_by(|a, b| a.to_bits() == b.to_bits()).collect();
            let pair = |run: &&[f64]| {
                format!("{}, {}", number(if run[0].is_nan() { -1.0 } else { run[0] }), run.len())
            };
            let lines = runs.chunks(4).map(|chunk| joined(chunk.iter().map(pair), ", "));
            self.define(key.clone(), "tickets", &format!("runs(\n    {}\n)", joined(lines, ",\n    ")));
        }
        Ok(self.defined[&key].clone())
    }

    fn equality(&mut self, left: &Expr, right: &Expr) -> Result<String> {
        match (left, right, self.column_behind(left), self.column_behind(right)) {
            (Expr::Text(a), Expr::Text(b), ..) => {
                Ok(format!("1 == {}", u8::from(Code::new(a).matches(&Code::new(b).cell()))))
            }
            (other, Expr::Text(text), Some(column), _) | (Expr::Text(text), other, _, Some(column)) => {
                let code = Code::new(text);
                let column = code.cells_in(self.find(&column)?.1);
                // Several labelled numbers may have this text, in different letter cases.
                let cells = (0..column.len()).map(|row| Cell::of(column, row));
                self.is_among(other, &distinct(cells.filter(|cell| code.matches(cell))))
            }
            (.., Some(a), Some(b)) if !(self.find(&a)?.1.is_numeric() && self.find(&b)?.1.is_numeric()) => {
                let [a, b] = [self.column(&a, Form::Labels)?, self.column(&b, Form::Labels)?];
                Ok(format!("has_label({a}, {b})"))
            }
            _ => Ok(format!("{} == {}", self.operand(left)?, self.operand(right)?)),
        }
    }

    fn missing(&mut self, argument: &Expr) -> Result<String> {
        if let Some(column) = self.column_behind(argument) {
            return Ok(format!("is_missing({})", self.column(&column, Form::Labels)?));
        }
        if self.has_logic(argument, self.open) {
            return Err(unsupported(&Expr::Call(Function::Missing, vec![argument.clone()])));
        }
        Ok(format!("is_missing({})", self.value(argument)?))
    }

    fn has_logic(&self, expression: &Expr, open: Option<&str>) -> bool {
        let is_logic = |part: &Expr| match part {
            Expr::Not(_) | Expr::In(..) => true,
            Expr::Binary(operator, ..) => !operator.is_arithmetic(),
            Expr::Name(name) => {
                self.variable(name, open).is_some_and(|(name, it)| self.has_logic(it, Some(name)))
            }
            _ => false,
        };
        expression.find(&is_logic).is_some()
    }

    fn variable(&self, name: &str, open: Option<&str>) -> Option<&'a (String, Expr)> {
        self.data.variables.iter().find(|(other, _)| other == name).filter(|_| open != Some(name))
    }

    /// The column that an expression is, through any variables that only rename it.
    fn column_behind(&self, expression: &Expr) -> Option<String> {
        let (mut expression, mut open) = (expression, self.open);
        while let Expr::Name(name) = expression {
            let Some((name, definition)) = self.variable(name, open) else { return Some(name.clone()) };
            (expression, open) = (definition, Some(name.as_str()));
        }
        None
    }

    fn name(&mut self, name: &str) -> Result<String> {
        let Some((name, definition)) = self.variable(name, self.open) else {
            return self.column(name, Form::Numbers);
        };
        let key = (Form::Variable, name.clone());
        if !self.defined.contains_key(&key) {
            let outer = self.open.replace(name);
            let value = self.value(definition)?;
            self.open = outer;
            self.define(key.clone(), &format!("v_{name}"), &value);
        }
        Ok(self.defined[&key].clone())
    }

    fn column(&mut self, name: &str, form: Form) -> Result<String> {
        let (position, column) = self.find(name)?;
        let name = &self.table.names()[position];
        let key = (form, name.clone());
        if !self.defined.contains_key(&key) {
            self.first_column.get_or_insert(name);
            // A text file's header need not line up with its cells, so its columns are found by position.
            let place =
                if self.format == FileFormat::Text { (position + 1).to_string() } else { quoted(name) };
            let total: f64 = column.numbers().iter().filter(|x| x.is_finite()).map(|x| x.abs()).sum();
            let (prefix, call) = match form {
                Form::Labels => ("t", format!("texts({place})")),
                _ => ("c", format!("numbers({place}, total={:.9e})", total.min(f64::MAX) + 0.0)),
            };
            self.define(key.clone(), &format!("{prefix}_{name}"), &call);
        }
        Ok(self.defined[&key].clone())
    }

    fn define(&mut self, key: (Form, String), stem: &str, value: &str) {
        let identifier = self.names.fresh(stem);
        self.definitions.push(format!("{identifier} = {value}"));
        self.defined.insert(key, identifier);
    }

    fn find(&self, name: &str) -> Result<(usize, &'a Column)> {
        let found = self.table.position(name)?.zip(self.table.column(name)?);
        found.ok_or_else(|| Error::input(format!("{} has no column `{name}`", self.table.source())))
    }
}

/// Each spelling and number once.
pub(super) fn distinct<'c>(cells: impl Iterator<Item = Cell<'c>>) -> Vec<Cell<'c>> {
    let mut seen = HashSet::new();
    cells.filter(|cell| seen.insert((cell.number.to_bits(), cell.text))).collect()
}

fn unsupported(expression: &Expr) -> Error {
    Error::input(format!("`{expression}` cannot be exported"))
        .with_help("apply missing() to the columns themselves")
}
