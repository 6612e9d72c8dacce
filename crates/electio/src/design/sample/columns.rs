//! Finds the columns that `[data]` and `[alternatives]` name.

use electio_table::{MAIN, Table};

use super::Choices;
use crate::error::{Problems, Result};
use crate::spec::expression::same_text;
use crate::spec::{DataSpec, Expr, Formula, Scope};

/// The keys of `[data]` and `[alternatives]`, tied to the table.
pub(super) struct Columns<'a> {
    pub keep: Option<Formula<'a>>,
    pub choice: Option<Formula<'a>>,
    pub person: Option<Formula<'a>>,
    pub task: Option<Formula<'a>>,
    pub alternative: Option<Formula<'a>>,
    pub available: Option<Formula<'a>>,
    /// For each entry of `[alternatives]`.
    pub availabilities: Vec<Option<Formula<'a>>>,
}

impl<'a> Columns<'a> {
    pub fn bind(data: &'a DataSpec, table: &'a Table, choices: Choices) -> Result<Self> {
        let scope = Scope::new(table, data);
        let mut problems = Problems::default();
        let mut bind =
            |expression: &Option<Expr>, path: &str| problems.note(scope.bind(expression.as_ref()?, path));
        let column = |name: &Option<String>| name.as_ref().map(Expr::name);
        let choice = choice_column(data).filter(|name| match choices {
            Choices::Required => true,
            Choices::IfPresent => scope.knows(name),
            Choices::Ignored => false,
        });
        // Any other weight may hold a mean, which needs the rows first.
        bind(
            &column(&data.weight).filter(|name| {
                name.names().iter().all(|own| data.variable(own).is_none())
                    && data.weight_in(table).as_ref() == Some(name)
            }),
            "data.weight",
        );
        let columns = Self {
            choice: bind(&column(&choice), "data.choice"),
            person: bind(&column(&data.person), "data.person").map(Formula::into_ids),
            task: bind(&column(&data.task), "data.task").map(Formula::into_ids),
            alternative: bind(&column(&data.alternative), "data.alternative"),
            available: bind(&data.available, "data.available"),
            keep: bind(&data.keep, "data.keep"),
            availabilities: (data.alternatives.iter())
                .map(|one| {
                    let available =
                        one.available.as_ref().map(|available| available.for_alternative(&one.name));
                    bind(&available, &format!("alternatives.{}.available", one.name))
                })
                .collect(),
        };
        problems.finish().map(|()| columns)
    }
}

/// The name of the column of choices. A table of alternatives may call its key the same, but that is never the choice.
pub(super) fn choice_column(data: &DataSpec) -> Option<String> {
    let name = data.choice.as_ref()?;
    let is_key = data.joins.iter().flat_map(|join| &join.alternative).any(|key| same_text(key, name));
    Some(if is_key && data.variable(name).is_none() { format!("{MAIN}.{name}") } else { name.clone() })
}
