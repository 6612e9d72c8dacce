//! Finds the columns that `[data]` and `[alternatives]` name.

use electio_table::Table;

use super::Choices;
use crate::error::{Problems, Result};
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
        let choice = data.choice.clone().filter(|name| match choices {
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
