//! Evaluates an expression on many rows at once, and explains a value that is not a number.

use std::collections::HashSet;

use electio_table::{Column, Grain, Table, View};
use rayon::prelude::*;

use super::{Cell, Code, Function, Operator, number_text};
use crate::error::{Error, Result};

/// Rows evaluated together: enough to pay for walking the tree, and few enough to stay in the cache.
const BLOCK: usize = 4096;

/// An expression whose names are tied to columns, made by [`Scope::bind`](crate::spec::Scope::bind).
#[derive(Clone, Debug)]
pub struct Formula<'a> {
    pub(in crate::spec) table: &'a Table,
    pub(in crate::spec) root: Node<'a>,
    pub(in crate::spec) size: usize,
}

#[derive(Clone, Debug)]
pub(in crate::spec) struct Named<'a> {
    pub name: String,
    pub view: View<'a>,
}

#[derive(Clone, Debug)]
pub(in crate::spec) enum Node<'a> {
    Number(f64),
    Column(Named<'a>),
    IsMissing(Named<'a>),
    Is(Named<'a>, Code),
    Same(Named<'a>, Named<'a>),
    Sum(Vec<Node<'a>>),
    Any(Vec<Node<'a>>),
    Binary(Operator, Box<[Node<'a>; 2]>),
    Call(Function, Vec<Node<'a>>),
    /// An id, or none for the record; a seed; and the rows of a record.
    Lottery(Vec<Node<'a>>, f64, u32),
}

impl<'a> Formula<'a> {
    /// The value on every row of the table; NaN where it is missing or undefined.
    pub fn column(&self) -> Vec<f64> {
        self.values(&(0..=u32::MAX).take(self.table.rows()).collect::<Vec<_>>())
    }

    /// The value on each of `rows`; NaN where it is missing or undefined.
    pub fn values(&self, rows: &[u32]) -> Vec<f64> {
        let mut values = vec![0.0; rows.len()];
        values.par_chunks_mut(BLOCK).zip(rows.par_chunks(BLOCK)).for_each(|(out, rows)| self.fill(rows, out));
        values
    }

    /// Whether the value on each of `rows` is 1 or 0, if it is either.
    pub(crate) fn flags(&self, rows: &[u32]) -> Vec<Option<bool>> {
        let mut flags = vec![None; rows.len()];
        flags.par_chunks_mut(BLOCK).zip(rows.par_chunks(BLOCK)).for_each(|(flags, rows)| {
            let mut values = vec![0.0; rows.len()];
            self.fill(rows, &mut values);
            flags
                .iter_mut()
                .zip(values)
                .for_each(|(flag, x)| *flag = (x == 0.0 || x == 1.0).then_some(x == 1.0));
        });
        flags
    }

    /// The value on each of `rows`, or an error that names the first cell to make one not finite.
    pub fn finite_values(&self, rows: &[u32]) -> Result<Vec<f64>> {
        let values = self.values(rows);
        let faulty = rows.iter().zip(&values).filter(|(_, value)| !value.is_finite());
        faulty.map(|(row, _)| *row).min().map_or(Ok(values), |row| Err(self.explain(row)))
    }

    /// The value on one row, with its text if the expression is just a column.
    #[inline]
    pub fn cell(&self, row: u32) -> Cell<'a> {
        self.root.cell(row)
    }

    /// The same as ids: the cells of a column are equal only if they are spelled alike.
    pub(crate) fn into_ids(self) -> Self {
        Self { root: self.root.into_ids(), ..self }
    }

    /// This key of a join and the other. If either has a number in several spellings, both are compared by their spelling.
    pub(crate) fn paired_with(self, other: Self) -> (Self, Self) {
        let has_respellings =
            |own: &Self| matches!(&own.root, Node::Column(named) if named.view.column.has_respellings());
        let spelled = |own: Self| match own.root {
            Node::Column(named) => Self { root: Node::Column(named.in_form(Column::spelled)), ..own },
            _ => own,
        };
        if has_respellings(&self) || has_respellings(&other) {
            (spelled(self), spelled(other))
        } else {
            (self, other)
        }
    }

    /// Refuses a column of categories in which it is open whether `1.1` and `1.10` are one or two.
    pub(crate) fn refuse_respelled(&self, rows: &[u32]) -> Result<()> {
        let Node::Column(Named { name, view }) = &self.root else { return Ok(()) };
        let (column, ids, numbers) = (view.column, view.column.ids(), view.column.numbers());
        let locate = |own: usize| {
            rows.iter()
                .find(|&&row| view.row(row) == Some(own))
                .and_then(|&row| view.locate(self.table, row).ok())
        };
        let rows = || rows.iter().filter_map(|&row| view.row(row));
        let mut seen = HashSet::new();
        for row in rows().filter(|&row| column.is_respelled(row) && seen.insert(ids.text(row))) {
            if let Some(other) =
                rows().find(|&other| numbers[other] == numbers[row] && ids.text(other) != ids.text(row))
            {
                let [here, there] = [row, other]
                    .map(|row| format!("`{}` ({})", ids.label(row), locate(row).unwrap_or_default()));
                return Err(Error::input(format!("column `{name}` holds {here} and {there}, which may be one category or two"))
                    .with_help(format!(
                        "if they are one, add {name} = \"{name} + 0\" under [variables]; if two, give one another code in the data"
                    )));
            }
        }
        Ok(())
    }

    /// Why the value on `row` is not a finite number.
    pub fn explain(&self, row: u32) -> Error {
        let place = self.table.locate(row as usize);
        let mut node = &self.root;
        while let Some(operand) = node.operands().iter().find(|operand| !operand.at(row).is_finite()) {
            node = operand;
        }
        let named = match node {
            Node::Same(a, b) => [a, b].into_iter().find(|named| named.cell(row).is_missing()),
            Node::Column(named) | Node::Is(named, _) => Some(named),
            _ => None,
        };
        named.map_or_else(|| node.undefined(&place, row), |named| named.unusable(self.table, row))
    }

    /// Writes the value on each of `rows` to `out`, on this thread.
    pub(crate) fn fill(&self, rows: &[u32], out: &mut [f64]) {
        self.root.fill(rows, out);
    }

    /// The number of operations.
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// Words that name the first column used, to follow a noun in a message.
    pub(crate) fn source(&self) -> String {
        self.root.first_column().map_or(String::new(), |named| format!(" from column `{}`", named.name))
    }

    /// What the value depends on.
    pub(crate) fn grain(&self) -> Grain<'a> {
        self.root.grain()
    }

    /// Whether the value depends on any column.
    pub(crate) fn reads_data(&self) -> bool {
        self.root.first_column().is_some()
    }
}

impl<'a> Named<'a> {
    #[inline]
    fn cell(&self, row: u32) -> Cell<'a> {
        self.view.row(row).map_or(Cell::of_number(f64::NAN), |own| Cell::of(self.view.column, own))
    }

    /// The same with the cells of another form of its column.
    pub fn in_form(mut self, form: impl FnOnce(&'a Column) -> &'a Column) -> Self {
        self.view.column = form(self.view.column);
        self
    }

    fn unusable(&self, table: &Table, row: u32) -> Error {
        let (name, cell) = (&self.name, self.cell(row));
        let place = match self.view.locate(table, row) {
            Ok(place) => place,
            Err(unmatched) => return unmatched.into(),
        };
        if cell.is_missing() {
            let test = super::Expr::Call(Function::Missing, vec![super::Expr::name(name)]);
            return Error::input(format!("{place}: column `{name}` has no value")).with_column_help(format!(
                "fill in the cell, also if it only repeats the one above; for \"none of these\", set `opt_out = true` under \
                 [alternatives]. Only if such rows hold no choice that you need, set keep = \"not {test}\" under [data]"
            ));
        }
        Error::input(format!(
            "{place}: column `{name}` holds \"{}\", which is not a finite number",
            cell.label()
        ))
        .with_help("correct the cell; for a column of categories, compare it with 'text' or use dummies()")
    }
}

impl<'a> Node<'a> {
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    pub fn negated(self) -> Self {
        Self::binary(Operator::Equal, self, Self::Number(0.0))
    }

    pub fn into_ids(self) -> Self {
        match self {
            Self::Column(named) => Self::Column(named.in_form(Column::ids)),
            other => other,
        }
    }

    fn operands(&self) -> &[Self] {
        match self {
            Self::Sum(operands)
            | Self::Any(operands)
            | Self::Call(_, operands)
            | Self::Lottery(operands, ..) => operands,
            Self::Binary(_, operands) => &operands[..],
            _ => &[],
        }
    }

    fn grain(&self) -> Grain<'a> {
        match self {
            Self::Column(named) | Self::IsMissing(named) | Self::Is(named, _) => named.view.grain(),
            Self::Same(a, b) => a.view.grain().and(b.view.grain()),
            Self::Lottery(id, _, width) if id.is_empty() => {
                if *width > 1 {
                    Grain::Record
                } else {
                    Grain::Row
                }
            }
            _ => self.operands().iter().map(Self::grain).fold(Grain::Constant, Grain::and),
        }
    }

    fn first_column(&self) -> Option<&Named<'a>> {
        match self {
            Self::Column(named) | Self::IsMissing(named) | Self::Is(named, _) | Self::Same(named, _) => {
                Some(named)
            }
            _ => self.operands().iter().find_map(Self::first_column),
        }
    }

    #[inline]
    fn cell(&self, row: u32) -> Cell<'a> {
        match self {
            Self::Column(named) => named.cell(row),
            node => Cell::of_number(node.at(row)),
        }
    }

    fn at(&self, row: u32) -> f64 {
        let mut value = [0.0];
        self.fill(&[row], &mut value);
        value[0]
    }

    fn fill(&self, rows: &[u32], out: &mut [f64]) {
        match self {
            Self::Number(number) => out.fill(*number),
            Self::Column(Named { view, .. }) => {
                let numbers = view.column.numbers();
                if view.is_direct() {
                    gather(rows, out, |row| numbers[row as usize]);
                } else {
                    gather(rows, out, |row| view.row(row).map_or(f64::NAN, |own| numbers[own]));
                }
            }
            Self::IsMissing(named) => gather(rows, out, |row| f64::from(named.cell(row).is_missing())),
            Self::Is(named, code) => gather(rows, out, |row| {
                let cell = named.cell(row);
                if cell.is_missing() { f64::NAN } else { f64::from(code.matches(&cell)) }
            }),
            Self::Same(a, b) => gather(rows, out, |row| compare(a.cell(row), b.cell(row))),
            Self::Lottery(id, seed, width) => gather(rows, out, |row| {
                let own = Cell::of_number(f64::from(row / width));
                ticket(id.first().map_or(own, |id| id.cell(row)), *seed)
            }),
            Self::Sum(terms) => fold(terms, rows, out, |a, b| a + b),
            Self::Any(tests) => fold(tests, rows, out, |a, b| Operator::Or.apply(a, b)),
            // The commonest operators get loops of their own, which vectorise.
            Self::Binary(Operator::Multiply, pair) => fold(&pair[..], rows, out, |a, b| a * b),
            Self::Binary(Operator::Divide, pair) => fold(&pair[..], rows, out, |a, b| a / b),
            Self::Binary(operator, pair) => fold(&pair[..], rows, out, |a, b| operator.apply(a, b)),
            Self::Call(function, arguments) => {
                fold(arguments, rows, out, |a, b| function.combine(a, b));
                if arguments.len() == 1 {
                    out.iter_mut().for_each(|value| *value = function.apply(*value));
                }
            }
        }
    }

    /// The error for an operation that has no finite value although its operands do.
    fn undefined(&self, place: &str, row: u32) -> Error {
        let values: Vec<_> = self.operands().iter().map(|operand| number_text(operand.at(row))).collect();
        let operation = match self {
            Self::Binary(operator, _) => values.join(&format!(" {} ", operator.symbol())),
            Self::Call(Function::BoxCox, _) => format!("the Box-Cox transform of {}", values[0]),
            Self::Call(function, _) => format!("{}({})", function.name(), values.join(", ")),
            _ => "the value".to_owned(),
        };
        let cause = match self {
            Self::Binary(Operator::Divide, pair) => pair[1].first_column(),
            _ => self.first_column(),
        };
        let source = cause.map_or(String::new(), |named| format!(", from column `{}`,", named.name));
        Error::input(format!("{place}: {operation}{source} is not a finite number"))
            .with_help("change the expression, as in log(x + 1), or drop such rows with `keep` under [data]")
    }
}

/// An id's number in a lottery. Saved model files select their people by it, so it must never change.
fn ticket(id: Cell<'_>, seed: f64) -> f64 {
    let hash = |bytes: &[u8]| xxhash_rust::xxh3::xxh3_64_with_seed(bytes, seed.to_bits());
    let bits = match id.text {
        _ if id.is_missing() => return f64::NAN,
        Some(text) if id.number.is_nan() || id.number.abs() >= 9e15 => hash(text.as_bytes()),
        _ => hash(&(id.number + 0.0).to_le_bytes()),
    };
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

fn compare(a: Cell<'_>, b: Cell<'_>) -> f64 {
    if a.is_missing() || b.is_missing() { f64::NAN } else { f64::from(a.equals(&b)) }
}

#[inline]
fn gather(rows: &[u32], out: &mut [f64], value: impl Fn(u32) -> f64) {
    for (out, &row) in out.iter_mut().zip(rows) {
        *out = value(row);
    }
}

/// Combines the operands from the left; 0 if there are none.
#[inline]
fn fold(operands: &[Node<'_>], rows: &[u32], out: &mut [f64], combine: impl Fn(f64, f64) -> f64) {
    let Some((first, rest)) = operands.split_first() else { return out.fill(0.0) };
    first.fill(rows, out);
    let mut other = Vec::new();
    for operand in rest {
        if let Node::Number(number) = *operand {
            out.iter_mut().for_each(|value| *value = combine(*value, number));
        } else {
            other.resize(out.len(), 0.0);
            operand.fill(rows, &mut other);
            out.iter_mut().zip(&other).for_each(|(value, &other)| *value = combine(*value, other));
        }
    }
}
