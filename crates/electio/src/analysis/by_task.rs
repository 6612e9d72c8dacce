//! The table of a prediction with a row for each task: ids, probabilities, logsums and drawn choices.

use electio_numerics::sequence::derive_seed;
use electio_table::{Column, Table};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::fitted::{Applied, Fitted};
use super::surplus::check_logsum;
use crate::error::{Error, Result};
use crate::limits;
use crate::prediction::{self, DrawnPeople, PredictionDraws};
use crate::spec::Cell;
use crate::spec::expression::same_text;

type Columns = Vec<(String, Column)>;

/// The tasks of some cases: a scenario, if there is one, and the base.
pub(super) struct ByTask<'a> {
    pub fitted: &'a Fitted<'a>,
    pub cases: &'a [&'a Applied],
}

impl ByTask<'_> {
    fn base(&self) -> &Applied {
        self.cases[self.cases.len() - 1]
    }

    /// The table: the columns `ids` of the data, the model's own ids, any choice, and then `columns`.
    ///
    /// Its tasks are in the order of the data, not by person, since users put it beside their own rows.
    pub fn table(&self, ids: Columns, columns: Columns) -> Result<Table> {
        let sample = &self.base().sample;
        let is_given = |name: &str| ids.iter().any(|(own, _)| same_text(own, name));
        let mut own: Columns =
            ["person", "task"].map(str::to_owned).into_iter().zip(sample.id_columns()).collect();
        own.extend(
            sample
                .choices()
                .map(|chosen| ("choice".to_owned(), self.names(chosen.iter().map(|&j| j as usize)))),
        );
        own.retain(|(name, _)| !is_given(name));
        if let Some((name, _)) = columns.iter().find(|(name, _)| is_given(name)) {
            return Err(Error::input(format!(
                "the table has a column `{name}` of its own, so no id can have that name"
            ))
            .with_help("rename the column in the data"));
        }
        let table =
            Table::from_columns("probabilities", ids.into_iter().chain(own).chain(columns).collect())?;
        let mut order: Vec<usize> = (0..sample.tasks()).collect();
        order.sort_by_cached_key(|&task| sample.rows(task).iter().min().copied());
        Ok(if order.is_sorted() { table } else { table.select_rows(&order) })
    }

    /// Each task's cell in some columns or variables, each of which must be the same throughout a task.
    pub fn ids(&self, names: &[String]) -> Result<Columns> {
        let (sample, mut columns) = (&self.base().sample, Columns::new());
        for name in names.iter().map(|name| name.trim()) {
            let cells = sample.task_cells(&self.base().typed(name)?)?;
            let column =
                match sample.table().view(name)?.filter(|_| self.fitted.spec.data.variable(name).is_none()) {
                    Some(view) => {
                        let row = |task: usize| view.row(sample.rows(task)[0]).unwrap_or(usize::MAX);
                        view.column.ids().select(&Vec::from_iter((0..cells.len()).map(row)))
                    }
                    None => {
                        let labels: Vec<_> =
                            cells.iter().map(|own| (!own.is_missing()).then(|| Cell::label(own))).collect();
                        Column::from_text(labels.iter().map(Option::as_deref))
                    }
                };
            if !columns.iter().any(|(known, _)| same_text(known, name)) {
                columns.push((name.to_owned(), column));
            }
        }
        Ok(columns)
    }

    /// `p_NAME` and `base_NAME`, given the probabilities of each case's cells.
    pub fn probabilities(&self, probabilities: &[Vec<f64>]) -> Result<Columns> {
        let mut columns = Columns::new();
        for ((case, probabilities), prefix) in self.cases.iter().zip(probabilities).zip(["p", "base"]) {
            let (tasks, alternatives) = (case.sample.tasks(), case.sample.alternatives().len());
            limits::check_memory(tasks.saturating_mul(alternatives))?;
            let mut values = vec![vec![0.0; tasks]; alternatives];
            case.design.cells().zip(probabilities).for_each(|((task, j), &p)| values[j][task] += p);
            let column = |(name, values)| (format!("{prefix}_{name}"), Column::from_numbers(values));
            columns.extend(case.design.description.choice_set().iter().zip(values).map(column));
        }
        Ok(columns)
    }

    /// `logsum` and `base_logsum`, or why the model has none.
    pub fn logsums(&self, draws: PredictionDraws, conditional: bool) -> Result<Columns> {
        self.fitted.require_a_choice("a logsum")?;
        let column = |(case, name): (&&Applied, &str)| {
            let theta = case.parameters(self.fitted.theta);
            check_logsum(case, &theta)?;
            let logsums = prediction::logsums(&case.design, &theta, draws, conditional);
            Ok((name.to_owned(), Column::from_numbers(logsums)))
        };
        self.cases.iter().zip(["logsum", "base_logsum"]).map(column).collect()
    }

    /// `drawn` and `base_drawn`.
    ///
    /// Each alternative of each task has a random number of its own, the same in both cases. So a choice changes only for
    /// a reason, whatever is withdrawn, and no matter which alternative the data show as chosen.
    pub fn drawn_choices(&self, seed: u64) -> Columns {
        let column = |(case, name): (&&Applied, &str)| {
            let (design, theta) = (&case.design, case.parameters(self.fitted.theta));
            let mut random = ChaCha8Rng::seed_from_u64(derive_seed(seed, 0));
            let probabilities = DrawnPeople::new(design, &theta, seed, &mut random).probabilities(design);
            let choice = |task: usize| {
                let of_task = derive_seed(derive_seed(seed, 2), task as u64);
                // Of exponential waiting times at the rates p, each is the shortest with probability p.
                let wait = |(j, p): (usize, &f64)| {
                    let uniform =
                        ((derive_seed(of_task, j as u64) >> 12) as f64 + 0.5) / (1_u64 << 52) as f64;
                    (j, -uniform.ln() / p)
                };
                let waits = design.available(task).zip(&probabilities[design.cells_of(task)]).map(wait);
                waits.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(j, _)| j)
            };
            (name.to_owned(), self.names((0..case.sample.tasks()).map(choice)))
        };
        self.cases.iter().zip(["drawn", "base_drawn"]).map(column).collect()
    }

    /// A column of the names of some alternatives.
    fn names(&self, alternatives: impl Iterator<Item = usize>) -> Column {
        let names = self.base().sample.alternatives().iter().map(|name| Some(name.as_str()));
        Column::from_text(names).select(&alternatives.collect::<Vec<_>>())
    }
}
