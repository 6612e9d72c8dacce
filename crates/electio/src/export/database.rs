//! The lines that turn the user's table, wide or long, into `database`: one row for each task, sorted by person,
//! with a number in every cell.

use super::code::{Names, block, joined, number, operand, quoted};
use super::expression::{Translator, distinct};
use super::source::Reading;
use crate::design::Sample;
use crate::error::{Error, Result};
use crate::spec::{Cell, DataSpec, Expr};

pub(super) struct Database<'a> {
    sample: &'a Sample,
    reading: Reading,
    pub translator: Translator<'a>,
    lines: Vec<String>,
    /// For each alternative, the name of the mask of the table's rows that offer it.
    offers: Vec<String>,
    /// For each alternative, the column that says whether it is available.
    pub availabilities: Vec<String>,
    /// The columns, but for `person_id`.
    pub columns: Vec<String>,
    pub is_weighted: bool,
}

impl<'a> Database<'a> {
    /// The script divides the weights by `weight_unit`.
    pub fn new(
        data: &'a DataSpec,
        sample: &'a Sample,
        reading: Reading,
        weight_unit: f64,
        names: Names,
    ) -> Result<Self> {
        let mut database = Self {
            sample,
            translator: Translator::new(sample.table(), data, reading.format, names),
            reading,
            lines: Vec::new(),
            offers: Vec::new(),
            availabilities: Vec::new(),
            columns: Vec::new(),
            is_weighted: data.weight.is_some(),
        };
        database.number_tasks(data)?;
        let mut choices = Vec::new();
        for (index, name) in sample.alternatives().iter().enumerate() {
            let offers = database.translator.names.fresh(&format!("offers_{name}"));
            let condition = database.is_offered(data, index)?;
            database.lines.push(format!("{offers} = {condition}"));
            let chosen = database.is_chosen(data, index)?;
            choices.push(if sample.rowless() == Some(index) {
                format!("{} * (1 - per_task(1, kept & holds({chosen})))", index + 1)
            } else {
                format!("per_task({}, {offers} & holds({chosen}))", index + 1)
            });
            let available = database.translator.names.fresh(&format!("av_{name}"));
            database.set(&available, &format!("per_task(1, {offers})"));
            database.availabilities.push(available);
            database.offers.push(offers);
        }
        // In long data the row of an opt-out may hold anything.
        let offers = database
            .offers
            .iter()
            .zip(sample.opt_outs())
            .filter(|(_, is_opt_out)| !(*is_opt_out && data.is_long()));
        database.lines.push(format!("available = {}", joined(offers.map(|(own, _)| own), " | ")));
        database.lines.push("database[\"person_id\"] = per_task(person, kept)".to_owned());
        database.set("choice_number", &format!("(\n    {}\n)", choices.join(" +\n    ")));
        if let Some(weight) = data.weight_in(sample.table()) {
            let weight = database.translator.value(&weight)?;
            database.lines.push(format!("WEIGHT_UNIT = {}", number(weight_unit)));
            database.set("weight", &format!("per_task({weight}, available) / WEIGHT_UNIT"));
        }
        Ok(database)
    }

    /// Some data as a factor: nothing for 1, a number, or a new column with their value for an alternative, and 0 where
    /// that is unavailable. Without an alternative, the data must be the same for all.
    pub fn factor(&mut self, name: &str, data: &Expr, alternative: Option<usize>) -> Result<Option<String>> {
        match data {
            Expr::Number(1.0) => Ok(None),
            Expr::Number(value) => Ok(Some(operand(*value))),
            _ => self.add(name, "per_task", data, &self.rows_of(alternative)).map(Some),
        }
    }

    /// A new column for a function to read. The function may have no value at 0, and the targets compute it also where
    /// the alternative is unavailable or `factor` is 0, so there the column repeats the value of another task.
    pub fn add_argument(
        &mut self,
        name: &str,
        data: &Expr,
        alternative: Option<usize>,
        factor: &Expr,
    ) -> Result<String> {
        let mut rows = self.rows_of(alternative);
        if !matches!(factor, Expr::Number(_)) {
            rows += &format!(" & holds({})", self.translator.condition(factor)?);
        }
        self.add(name, "per_task_filled", data, &rows)
    }

    /// Whether some data are 0 wherever an alternative is available.
    pub fn is_always_zero(&self, data: &Expr, alternative: usize) -> Result<bool> {
        let rows: Vec<u32> =
            (0..self.sample.tasks()).filter_map(|task| self.row(task, alternative)).collect();
        Ok(self.sample.scope().bind(data, "")?.values(&rows).iter().all(|&value| value == 0.0))
    }

    /// The mask of the table's rows that offer an alternative, or any.
    fn rows_of(&self, alternative: Option<usize>) -> String {
        alternative.map_or("available", |alternative| &self.offers[alternative]).to_owned()
    }

    fn add(&mut self, name: &str, gather: &str, data: &Expr, rows: &str) -> Result<String> {
        let (name, value) = (self.translator.names.fresh(name), self.translator.value(data)?);
        self.set(&name, &format!("{gather}({value}, {rows})"));
        Ok(name)
    }

    /// All the lines.
    pub fn code(&self) -> String {
        format!(
            "{}\n# The columns and variables. A column's total, of absolute values, checks that it was read correctly.\n\
             {}\n# One row for each task. Alternatives are numbered from 1, and an unavailable one's attributes are 0.\n{}",
            self.reading.code(self.sample.table(), self.translator.first_column.unwrap_or_default()),
            block("", &self.translator.definitions),
            block("", &self.lines),
        )
    }

    fn set(&mut self, column: &str, value: &str) {
        self.lines.push(format!("database[{}] = {value}", quoted(column)));
        self.columns.push(column.to_owned());
    }

    fn number_tasks(&mut self, data: &DataSpec) -> Result<()> {
        let keep = data.keep.as_ref().map(|keep| self.translator.condition(keep)).transpose()?;
        let mut ids = |column: &Option<String>| column.as_ref().map(|it| self.translator.ids(it)).transpose();
        let task = ids(&data.task)?.unwrap_or_else(|| "row_numbers()".to_owned());
        let person = ids(&data.person)?.unwrap_or_else(|| task.clone());
        self.lines.extend([
            format!("kept = holds({})", keep.as_deref().unwrap_or("1")),
            format!("person = groups(kept, {person})"),
            format!("task = groups(kept, person, {task})"),
            format!("database = empty_database(tasks={})", self.sample.tasks()),
        ]);
        if data.is_long() && data.alternative.is_none() {
            self.lines.push(format!("position = position_in_task({person}, {task})"));
        }
        Ok(())
    }

    fn is_offered(&mut self, data: &DataSpec, index: usize) -> Result<String> {
        let mut conditions = Vec::new();
        let (name, rowless) = (&self.sample.alternatives()[index], self.sample.rowless());
        let has_rows = rowless != Some(index);
        if let Some(column) = data.alternative.as_ref().filter(|_| has_rows) {
            let offers = (0..self.sample.tasks()).filter_map(|task| self.row(task, index));
            let cells = self.cells(column, offers)?;
            conditions.push(self.translator.is_among(&Expr::name(column), &cells)?);
        } else if data.is_long() && has_rows {
            conditions
                .push(format!("position == {}", index + usize::from(rowless.is_none_or(|own| own > index))));
        }
        let own =
            data.alternative_named(name).and_then(|it| Some(it.available.as_ref()?.for_alternative(name)));
        for available in data.available.iter().filter(|_| has_rows).chain(&own) {
            conditions.push(self.translator.condition(available)?);
        }
        let conditions = conditions.iter().map(|condition| format!("holds({condition})"));
        Ok(joined(["kept".to_owned()].into_iter().chain(conditions), " & "))
    }

    fn is_chosen(&mut self, data: &DataSpec, index: usize) -> Result<String> {
        let column = data.choice.as_deref().unwrap_or_default();
        if data.is_long() {
            let cells = self.cells(column, self.sample.rows_offering(None).into_iter())?;
            if cells.iter().any(|cell| cell.number != 0.0 && cell.number != 1.0) {
                return Err(Error::input(format!("a script cannot read the codes in `{column}`"))
                    .with_help("mark the chosen row of each task with 1, and the others with 0"));
            }
            return self.translator.condition(&Expr::name(column));
        }
        let choices = self.sample.choices().unwrap_or_default().iter().enumerate();
        let tasks = choices.filter(|(_, chosen)| **chosen as usize == index);
        let cells = self.cells(column, tasks.filter_map(|(task, _)| self.row(task, index)))?;
        self.translator.is_among(&Expr::name(column), &cells)
    }

    /// The table's row that offers an alternative in a task.
    fn row(&self, task: usize, alternative: usize) -> Option<u32> {
        let position = self.sample.available(task).binary_search(&(alternative as u32)).ok()?;
        Some(self.sample.rows(task)[position])
    }

    /// The distinct cells of a column on some rows: the ways in which the data spell an alternative.
    fn cells(&self, column: &str, rows: impl Iterator<Item = u32>) -> Result<Vec<Cell<'a>>> {
        let formula = self.sample.scope().bind(&Expr::name(column), "")?;
        Ok(distinct(rows.map(|row| formula.cell(row))))
    }
}
