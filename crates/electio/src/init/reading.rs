//! One way to read a table, and what the user should know about it.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use super::families::Family;
use super::field::{Field, Fields, Groups};
use super::names::{Burden, unique};
use crate::error::Error;
use crate::spec::expression::ALTERNATIVE;
use crate::spec::{AttributeSpec, DataSpec, Expr, Operator};

/// A column or term that the files do not use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    /// Its name.
    pub name: String,
    /// Why it is not used.
    pub reason: String,
}

/// A layout that the counts of a table allow.
#[derive(Clone)]
pub(super) struct Reading<'a> {
    pub fields: &'a Fields<'a>,
    pub choice: &'a Field<'a>,
    pub data: DataSpec,
    pub tasks: Arc<Groups>,
    pub families: Vec<Family<'a>>,
    /// The attributes that are amounts of money or time.
    pub burdens: Vec<(String, Burden)>,
    /// The options of `init` that select it.
    pub options: Vec<String>,
    /// Whether the names of the columns spell out the choices.
    pub is_literal: bool,
    /// Whether the user must confirm it, however well it fits.
    pub is_guess: bool,
    pub doubts: Vec<String>,
    pub assumptions: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

impl<'a> Reading<'a> {
    /// One that takes each row for a task.
    pub fn new(fields: &'a Fields<'a>, choice: &'a Field<'a>, data: &DataSpec) -> Self {
        let data = DataSpec { choice: Some(choice.name.to_owned()), ..data.clone() };
        let tasks = Arc::new(Groups::by(0..fields.table.rows()));
        let (families, burdens, options, is_literal, is_guess, doubts, assumptions, left_out) =
            Default::default();
        Self {
            fields,
            choice,
            data,
            tasks,
            families,
            burdens,
            options,
            is_literal,
            is_guess,
            doubts,
            assumptions,
            left_out,
        }
    }

    pub fn burden(&self, attribute: &AttributeSpec) -> Option<Burden> {
        self.burdens.iter().find(|(name, _)| name == attribute.name()).map(|(_, kind)| *kind)
    }

    pub fn option(&mut self, name: &str, value: Option<&str>) {
        self.options.extend([format!("--{name}")].into_iter().chain(value.map(str::to_owned)));
    }

    /// Adds a variable, and gives its name.
    pub fn define(&mut self, name: &str, definition: Expr) -> Option<String> {
        let name = unique(name, &mut self.taken_names());
        self.data.variables.push((name.clone(), definition));
        Some(name)
    }

    /// The names that a variable or coefficient would hide.
    pub fn taken_names(&self) -> HashSet<String> {
        self.fields.table.names().iter().map(|name| name.to_lowercase()).collect()
    }

    /// Keeps only the rows that also meet a condition.
    pub fn keep(&mut self, condition: Expr) {
        let all = self.data.keep.take().into_iter().chain([condition]);
        self.data.keep = all.reduce(|left, right| Expr::binary(Operator::And, left, right));
    }

    /// The columns that have no part in the layout.
    pub fn unused(&self) -> Vec<&'a Field<'a>> {
        let data = &self.data;
        let keys = [&data.choice, &data.person, &data.task, &data.alternative, &data.rank, &data.worst];
        let rules = data.alternatives.iter().flat_map(|own| &own.available).chain(&data.available);
        let rules = rules.filter(|rule| is_flag(rule));
        let mut taken: Vec<&str> =
            keys.into_iter().flatten().chain(&data.later_choices).map(String::as_str).collect();
        taken.extend(
            data.variables.iter().map(|(_, definition)| definition).chain(rules).flat_map(Expr::names),
        );
        let is_rank = |name: &str| {
            data.rank.iter().any(|rank| {
                data.alternatives
                    .iter()
                    .any(|own| rank.replace(ALTERNATIVE, &own.name).eq_ignore_ascii_case(name))
            })
        };
        self.fields.that(|field| !taken.contains(&field.name) && !is_rank(field.name))
    }

    pub fn leave_out(&mut self, name: &str, reason: impl Into<String>) {
        self.left_out.push(LeftOut { name: name.to_owned(), reason: reason.into() });
    }
}

/// Whether a rule of availability reads a column that is there for this purpose alone.
pub(super) fn is_flag(rule: &Expr) -> bool {
    matches!(rule, Expr::Name(_) | Expr::Binary(Operator::Equal, ..))
}

/// An error as the reason for leaving a column out.
pub(super) fn reason(error: &Error) -> String {
    let remedy = error.column_help().filter(|help| !help.contains("keep ="));
    format!("{}{}", error.message(), remedy.map(|help| format!("; {help}")).unwrap_or_default())
}
