//! The observations: who faced which alternatives in which task, and what they chose.

mod alternatives;
mod arrange;
mod columns;
mod crossed;
mod dropped;
mod groups;
mod joins;
mod long;
mod opt_out;
mod positions;
mod rankings;
mod sampling;
mod stages;
mod wide;

use std::borrow::Cow;
use std::ops::Range;

use electio_likelihood::Stage;
use electio_table::{Column, Table};

pub(crate) use self::alternatives::refuse_mistyped;
pub(crate) use self::arrange::kept_table;
pub(crate) use self::groups::Groups;
pub(crate) use self::joins::joined;
pub(crate) use self::positions::rows_in_use;
use self::rankings::Ranking;
pub(super) use self::sampling::WEIGHT_KEY;
pub(super) use self::stages::Stages;
use crate::error::{Error, Result};
use crate::spec::expression::number_text;
use crate::spec::{Cell, DataSpec, Expr, Formula, Scope};

/// Whether the data must hold choices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Choices {
    /// They must, as for estimation. Only then does `sample` under `[data]` apply.
    #[default]
    Required,
    /// They are used unless their column is absent or empty, as for prediction.
    IfPresent,
    /// They are not read, as for simulation.
    Ignored,
}

/// How to make a [`Sample`]. The default suits estimation.
#[derive(Clone, Debug, Default)]
pub struct SampleOptions {
    /// Whether the data must hold choices.
    pub choices: Choices,
    /// The alternatives of an earlier fit. The data may lack some, but may not have others.
    pub alternatives: Option<Vec<String>>,
}

/// Checked observations, by person and task, for any number of models.
///
/// An *offer* is an available alternative in a task. The offers of a task are in the order of the alternatives.
#[derive(Clone, Debug)]
pub struct Sample {
    table: Table,
    data: DataSpec,
    alternatives: Vec<String>,
    /// The first task of each person, and then the number of tasks.
    pub(super) person_starts: Vec<usize>,
    /// The first offer of each task, and then the number of offers.
    pub(super) task_starts: Vec<usize>,
    /// The alternative of each offer.
    pub(super) offer_alternative: Vec<u32>,
    /// The table row of each offer.
    pub(super) offer_row: Vec<u32>,
    /// The opt-out whose offers borrow a row, since long data have none for it.
    rowless: Option<u32>,
    /// Whether a task has two rows for one alternative, as data that users sampled may.
    has_repeats: bool,
    /// The number of tasks that were left out for choosing an alternative that is dropped.
    dropped_tasks: usize,
    /// Whether choices and other answers were asked of the data.
    reads: Choices,
    chosen: Option<Vec<u32>>,
    /// The rest of each task's answer; empty unless the data hold rankings.
    rankings: Vec<Ranking>,
    /// If the tasks are the stages of rankings: what each asks for, and the worst of a pair.
    pub(super) stages: Vec<(Stage, Option<u32>)>,
    weights: Vec<f64>,
}

impl Sample {
    /// Joins the companions of `table` to it, and selects, orders and checks the rows.
    pub fn new(data: &DataSpec, table: &Table, options: &SampleOptions) -> Result<Self> {
        let mut sample = arrange::arrange(data, &*joined(data, table)?, options)?;
        sample.reads = options.choices;
        sample.data = sample.data_with_means(data)?;
        sample.weights = sample.read_weights()?;
        Ok(sample)
    }

    /// One without people.
    pub(crate) fn empty(
        data: &DataSpec,
        table: &Table,
        alternatives: Vec<String>,
        has_choices: bool,
    ) -> Self {
        Self {
            table: table.clone(),
            data: data.clone(),
            alternatives,
            person_starts: vec![0],
            task_starts: vec![0],
            offer_alternative: Vec::new(),
            offer_row: Vec::new(),
            rowless: None,
            has_repeats: false,
            dropped_tasks: 0,
            reads: Choices::Ignored,
            chosen: has_choices.then(Vec::new),
            rankings: Vec::new(),
            stages: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// Adds a person without choices. Each of their tasks lists its alternatives, each with its row.
    pub(crate) fn push_person(&mut self, weight: f64, tasks: impl Iterator<Item = Vec<(u32, u32)>>) {
        for mut offers in tasks {
            offers.sort_unstable();
            self.push_task(&offers);
        }
        self.close_person(weight);
    }

    fn push_offers(&mut self, offers: &[(u32, u32)]) {
        self.offer_alternative.extend(offers.iter().map(|(alternative, _)| alternative));
        self.offer_row.extend(offers.iter().map(|(_, row)| row));
    }

    fn push_task(&mut self, offers: &[(u32, u32)]) {
        self.push_offers(offers);
        self.task_starts.push(self.offer_row.len());
    }

    fn close_person(&mut self, weight: f64) {
        self.person_starts.push(self.tasks());
        self.weights.push(weight);
    }

    fn without_people(&self) -> Self {
        let empty = Self::empty(&self.data, &self.table, self.alternatives.clone(), self.chosen.is_some());
        Self { rowless: self.rowless, has_repeats: self.has_repeats, reads: self.reads, ..empty }
    }

    fn read_weights(&self) -> Result<Vec<f64>> {
        let Some((column, weight)) = self.data.weight.as_ref().zip(self.data.weight_in(&self.table)) else {
            return Ok(vec![1.0; self.persons()]);
        };
        let weights = self.person_values(&weight, "data.weight")?;
        let problem = match weights.iter().position(|&weight| weight < 0.0) {
            Some(person) => {
                let place = self.table.locate(self.first_row(self.person_starts[person]));
                format!("{place}: the weight in column `{column}` is negative")
            }
            None if weights.iter().all(|&weight| weight == 0.0) => {
                format!("every weight in column `{column}` is 0")
            }
            None => return Ok(weights),
        };
        Err(Error::input(problem)
            .with_help("weights must be 0 or more; drop people with `keep` under [data]"))
    }

    /// The given people, in the given order. One who is listed twice counts as two, as in a bootstrap.
    #[must_use]
    pub fn subset(&self, persons: &[usize]) -> Self {
        let mut subset = self.without_people();
        for &person in persons {
            for task in self.tasks_of(person) {
                subset.offer_alternative.extend(self.available(task));
                subset.offer_row.extend(self.rows(task));
                subset.task_starts.push(subset.offer_row.len());
            }
            if let (Some(some), Some(all)) = (&mut subset.chosen, &self.chosen) {
                some.extend(&all[self.tasks_of(person)]);
            }
            subset.rankings.extend_from_slice(self.rankings.get(self.tasks_of(person)).unwrap_or_default());
            subset.close_person(self.weights[person]);
        }
        subset
    }

    /// The same observations with another weight for each person.
    pub(crate) fn with_weights(self, weights: Vec<f64>) -> Self {
        Self { weights, ..self }
    }

    /// The same observations with the cells of another table that has the same rows, as in a scenario.
    ///
    /// # Panics
    /// If the number of rows differs.
    #[must_use]
    pub fn with_table(&self, table: Table) -> Self {
        assert_eq!(table.rows(), self.table.rows(), "a sample's tables must have the same rows");
        Self { table, ..self.clone() }
    }

    /// The data.
    pub fn table(&self) -> &Table {
        &self.table
    }

    pub(super) fn data(&self) -> &DataSpec {
        &self.data
    }

    pub(super) fn reads(&self) -> Choices {
        self.reads
    }

    /// The table rows of some tasks, each once.
    pub(crate) fn distinct_rows(&self, tasks: Range<usize>) -> Vec<u32> {
        let mut rows = self.offer_row[self.offers_of(tasks)].to_vec();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    /// The columns and variables that expressions may use.
    pub fn scope(&self) -> Scope<'_> {
        Scope::new(&self.table, &self.data)
    }

    /// The names of the alternatives.
    pub fn alternatives(&self) -> &[String] {
        &self.alternatives
    }

    /// The number of people.
    pub fn persons(&self) -> usize {
        self.person_starts.len() - 1
    }

    /// The number of tasks.
    pub fn tasks(&self) -> usize {
        self.task_starts.len() - 1
    }

    /// The tasks of one person.
    pub fn tasks_of(&self, person: usize) -> Range<usize> {
        self.person_starts[person]..self.person_starts[person + 1]
    }

    /// The available alternatives of one task, in ascending order.
    pub fn available(&self, task: usize) -> &[u32] {
        &self.offer_alternative[self.offers_of(task..task + 1)]
    }

    /// The table row of each of a task's [`available`](Self::available) alternatives.
    pub fn rows(&self, task: usize) -> &[u32] {
        &self.offer_row[self.offers_of(task..task + 1)]
    }

    /// The table row of an alternative that is available in a task.
    pub(crate) fn row_of(&self, task: usize, alternative: usize) -> u32 {
        self.rows(task)[self.available(task).partition_point(|&other| (other as usize) < alternative)]
    }

    /// The chosen alternative of each task, if the data hold choices.
    pub fn choices(&self) -> Option<&[u32]> {
        self.chosen.as_deref()
    }

    /// The rest of each task's answer, if the data hold rankings.
    pub(crate) fn rankings(&self) -> &[Ranking] {
        &self.rankings
    }

    /// The places among a task's offers in the order of a panel: the reference, the worst of a pair, and the others.
    pub(super) fn panel_order(&self, task: usize) -> impl Iterator<Item = usize> {
        let available = self.available(task);
        let place = |own: u32| available.partition_point(|&other| other < own);
        let reference = self.chosen.as_ref().map_or(0, |all| place(all[task]));
        let second = self.stages.get(task).and_then(|(_, worst)| worst.map(place));
        let others = (0..available.len()).filter(move |&own| own != reference && Some(own) != second);
        std::iter::once(reference).chain(second).chain(others)
    }

    /// The weight of each person.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Whether the weights count people.
    pub fn has_counts(&self) -> bool {
        self.data.counts
    }

    /// The weight that stands for one person: the mean weight or, if weights are counts, 1. A log-likelihood
    /// divided by it measures evidence.
    pub fn weight_unit(&self) -> f64 {
        if self.has_counts() { 1.0 } else { self.weights.iter().sum::<f64>() / self.persons() as f64 }
    }

    /// The N of the BIC: the number of tasks, each as often as its person counts.
    pub fn counted_tasks(&self) -> f64 {
        if !self.has_counts() {
            return self.tasks() as f64;
        }
        (0..self.persons()).map(|person| self.weights[person] * self.tasks_of(person).len() as f64).sum()
    }

    /// A person's id as the data give it. Without a `person` column it is that of their one task.
    pub fn person_id(&self, person: usize) -> String {
        self.ids(&[&self.data.person, &self.data.task])(self.person_starts[person]).label()
    }

    /// For every task, the id of its person and its own, which in wide data is the number of its row, from 1.
    pub(crate) fn id_columns(&self) -> [Column; 2] {
        [&[&self.data.person, &self.data.task][..], &[&self.data.task]].map(|columns| {
            let cells: Vec<Cell> = (0..self.tasks()).map(self.ids(columns)).collect();
            if cells.iter().all(|cell| cell.text.is_none()) {
                return Column::from_numbers(cells.iter().map(|cell| cell.number + 0.0).collect());
            }
            let labels: Vec<String> = cells.iter().map(Cell::label).collect();
            Column::from_text(labels.iter().map(|label| Some(label.as_str()))).ids().clone()
        })
    }

    /// Each person's value of an expression that may not vary within a person. Errors point at the key `path`.
    pub fn person_values(&self, expression: &Expr, path: &str) -> Result<Vec<f64>> {
        self.constant_by_person(&self.scope().bind(expression, path)?, expression)
            .map_err(|error| self.data.origin.at_value(error, path))
    }

    pub(super) fn constant_by_person(&self, formula: &Formula<'_>, expression: &Expr) -> Result<Vec<f64>> {
        let rows = self.rows_for_characteristics();
        let values = formula.finite_values(&rows)?;
        let value_of = |person: usize| {
            let mut offers = self.offers_of(self.tasks_of(person));
            let first = offers.start;
            let Some(other) = offers.find(|&offer| values[offer] != values[first]) else {
                return Ok(values[first]);
            };
            let [here, there] = [first, other].map(|offer| {
                format!("{} ({})", number_text(values[offer]), self.table.locate(rows[offer] as usize))
            });
            let (text, id) = (expression.to_string(), self.person_id(person));
            let text = text.trim_matches('`');
            Err(Error::input(format!(
                "`{text}` must be constant within a person, but for person {id} it is {here} and {there}"
            ))
            .with_help("correct the data, or check `person` under [data]"))
        };
        (0..self.persons()).map(value_of).collect()
    }

    pub(super) fn offers_of(&self, tasks: Range<usize>) -> Range<usize> {
        self.task_starts[tasks.start]..self.task_starts[tasks.end]
    }

    /// The table rows on which an alternative, or any, is available.
    pub(crate) fn rows_offering(&self, alternative: Option<usize>) -> Vec<u32> {
        let offers = self.offer_alternative.iter().zip(&self.offer_row);
        offers
            .filter(|(other, _)| alternative.is_none_or(|one| one == **other as usize))
            .map(|(_, row)| *row)
            .collect()
    }

    /// The same for each alternative in turn.
    pub(crate) fn rows_by_alternative(&self) -> Vec<Vec<u32>> {
        let mut rows = vec![Vec::new(); self.alternatives.len()];
        self.offer_alternative
            .iter()
            .zip(&self.offer_row)
            .for_each(|(&own, &row)| rows[own as usize].push(row));
        rows
    }

    /// The same for all that are not opt-outs, whose cells may hold anything.
    pub(crate) fn rows_of_products(&self) -> Vec<u32> {
        let is_opt_out = self.opt_outs();
        let offers = self.offer_alternative.iter().zip(&self.offer_row);
        offers.filter(|(own, _)| !is_opt_out[**own as usize]).map(|(_, row)| *row).collect()
    }

    /// Whether each alternative is an opt-out.
    pub(crate) fn opt_outs(&self) -> Vec<bool> {
        self.alternatives.iter().map(|name| self.data.is_opt_out(name)).collect()
    }

    /// Whether a task has two rows for one alternative.
    pub(crate) fn has_repeats(&self) -> bool {
        self.has_repeats
    }

    /// The number of tasks that chose an alternative with `drop = true`.
    pub(crate) fn dropped_tasks(&self) -> usize {
        self.dropped_tasks
    }

    /// The opt-out that has no rows in the table.
    pub(crate) fn rowless(&self) -> Option<usize> {
        self.rowless.map(|own| own as usize)
    }

    /// The row that each offer's person is read from: its own or, for an opt-out, another of the task.
    fn rows_for_characteristics(&self) -> Cow<'_, [u32]> {
        let (is_opt_out, mut rows) = (self.opt_outs(), Cow::Borrowed(&self.offer_row[..]));
        for task in (0..self.tasks()).take_while(|_| self.data.is_long() && is_opt_out.contains(&true)) {
            let is_product = |offer: &usize| !is_opt_out[self.offer_alternative[*offer] as usize];
            let offers = self.offers_of(task..task + 1);
            if let Some(product) = offers.clone().find(is_product) {
                offers
                    .filter(|offer| !is_product(offer))
                    .for_each(|offer| rows.to_mut()[offer] = self.offer_row[product]);
            }
        }
        rows
    }

    /// The first row on which some data differ from those of the first row of its task.
    pub(crate) fn differs_within_a_task(&self, formula: &Formula<'_>) -> Option<u32> {
        let values = formula.values(&self.offer_row);
        let in_task = |task: usize| {
            let first = values[self.task_starts[task]].to_bits();
            self.offers_of(task..task + 1).find(|&offer| values[offer].to_bits() != first)
        };
        (0..self.tasks()).find_map(in_task).map(|offer| self.offer_row[offer])
    }

    fn first_row(&self, task: usize) -> usize {
        self.offer_row[self.task_starts[task]] as usize
    }

    /// Gives a task's cell in the first of `columns` that the model names, or else the number of its row.
    fn ids<'a>(&'a self, columns: &[&Option<String>]) -> impl Fn(usize) -> Cell<'a> + use<'a> {
        let formula = columns.iter().find_map(|name| self.scope().bind(&Expr::name(name.as_ref()?), "").ok());
        let formula = formula.map(Formula::into_ids);
        move |task| {
            let row = self.first_row(task);
            formula
                .as_ref()
                .map_or(Cell::of_number((row / self.table.width() + 1) as f64), |ids| ids.cell(row as u32))
        }
    }
}
