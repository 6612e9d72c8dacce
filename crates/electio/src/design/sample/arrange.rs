//! Arranges rows into people, tasks and offers: the steps that wide and long data share.

use std::collections::BTreeMap;

use electio_table::Table;

use super::columns::Columns;
use super::sampling::Sampler;
use super::{Choices, Sample, SampleOptions};
use crate::design::categories::Distinct;
use crate::error::{Error, Problems, Result};
use crate::limits;
use crate::spec::expression::number_text;
use crate::spec::{DataSpec, Formula, Scope};

/// The sample without its weights.
pub(super) fn arrange(data: &DataSpec, table: &Table, options: &SampleOptions) -> Result<Sample> {
    check_layout(data, options)?;
    limits::ROWS.check(table.rows())?;
    let mut columns = Columns::bind(data, table, options.choices)?;
    let rows = kept_rows(data, table, columns.keep.as_ref())?;
    let is_empty = |column: &Formula<'_>| rows.iter().all(|&row| column.cell(row).is_missing());
    columns.choice.take_if(|column| options.choices != Choices::Required && is_empty(column));
    let mut arranger = Arranger { data, table, columns, rows, faults: BTreeMap::new() };
    let dropped_tasks = arranger.remove_dropped()?;
    if options.choices == Choices::Required {
        arranger.refuse_unknown_dropped()?;
    }
    let sampling = data.sample.as_ref().filter(|_| options.choices == Choices::Required);
    let sampler = sampling.map(|spec| Sampler::new(data, spec, table)).transpose()?;
    let sample = match arranger.columns.task.clone() {
        Some(task) => arranger.long(&task, options)?,
        None if data.is_crossed() => arranger.crossed(options, sampler.as_ref())?,
        None => arranger.wide()?,
    };
    let mut sample = Sample { dropped_tasks, ..sample };
    let rows = std::mem::take(&mut arranger.rows);
    arranger.refuse_faults()?;
    // Crossed data may be too large to list all their offers first.
    if !data.is_crossed() {
        if table.has_unmatched_rows() {
            let rows = if data.is_long() { sample.rows_of_products() } else { rows.clone() };
            rows.into_iter().try_for_each(|row| table.check_match(row))?;
        }
        if let Some(sampler) = &sampler {
            sample = sample.drawn(sampler)?;
        }
    }
    if data.is_ranked() {
        sample.read_rankings(options.choices, &rows)?;
    }
    if options.alternatives.as_ref().is_some_and(|known| *known != sample.alternatives) {
        return Err(Error::input("[alternatives] differs from the alternatives of the fit"));
    }
    Ok(sample)
}

impl Sample {
    /// The tasks of its table with all of their available alternatives, and without weights.
    pub(in crate::design) fn unsampled(&self) -> Result<Self> {
        let options = SampleOptions { choices: Choices::IfPresent, alternatives: None };
        arrange(&self.data, &self.table, &options)
    }
}

fn check_layout(data: &DataSpec, options: &SampleOptions) -> Result<()> {
    let (key, problem, help) = if data.lacks_choice {
        return Ok(());
    } else if options.choices == Choices::Required && data.choice.is_none() && data.rank.is_none() {
        ("data", "the column of choices is not named", "set `choice` under [data]")
    } else if !data.is_long()
        && (data.alternative.is_some() || (data.available.is_some() && !data.is_crossed()))
    {
        (
            if data.alternative.is_some() { "data.alternative" } else { "data.available" },
            "this key is for long data, but no `task` column is named",
            "for one row per alternative, set `task`; for one row per task, use [alternatives]",
        )
    } else if !data.has_offer_rows() && (data.alternatives.len() < 2 || !data.lists_alternatives()) {
        (
            "alternatives",
            "data with one row per task need two or more alternatives",
            "list them under [alternatives]; if there is one row per alternative, set `task` under [data]",
        )
    } else {
        return Ok(());
    };
    Err(data.origin.at_key(Error::input(problem).with_help(help), key))
}

/// The rows that `keep` selects.
pub(crate) fn kept_table(data: &DataSpec, table: &Table) -> Result<Table> {
    let keep = data.keep.as_ref().map(|keep| Scope::new(table, data).bind(keep, "data.keep")).transpose()?;
    let rows: Vec<usize> =
        kept_rows(data, table, keep.as_ref())?.into_iter().map(|row| row as usize).collect();
    Ok(if rows.len() == table.rows() { table.clone() } else { table.select_rows(&rows) })
}

/// The same by their numbers, which in a widened table are those of each record's first row.
pub(super) fn kept_rows(data: &DataSpec, table: &Table, keep: Option<&Formula<'_>>) -> Result<Vec<u32>> {
    let all: Vec<u32> = (0..table.rows() as u32).step_by(table.width()).collect();
    if all.is_empty() {
        return Err(Error::input(format!("{} has no rows of data", table.source())));
    }
    let Some(keep) = keep else { return Ok(all) };
    let values = keep.finite_values(&all).map_err(|error| {
        let help =
            "`keep` must be decided on every row: write `not missing(x) and ...`, and text in 'quotes'";
        data.origin.at_value(error.with_help(help), "data.keep")
    })?;
    let kept: Vec<u32> =
        all.iter().zip(values).filter(|(_, value)| *value != 0.0).map(|(row, _)| *row).collect();
    if kept.is_empty() {
        let error =
            Error::input(format!("`keep` leaves none of the {} rows of {}", all.len(), table.source()));
        return Err(data.origin.at_value(error, "data.keep"));
    }
    Ok(kept)
}

/// What can be wrong with a task. One message stands for all of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    Repeated,
    NoChoice,
    TwoChoices,
    Unavailable,
    Empty,
}

impl Fault {
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Repeated => {
                "correct the rows; if task numbers restart for each person, set `person` under [data]. \
                 Alternatives that you sampled may repeat if all tasks have as many rows, and [alternatives] lists none"
            }
            Self::TwoChoices => {
                "correct the rows; if task numbers restart for each person, set `person` under [data]"
            }
            Self::NoChoice => {
                "mark one row of each task with 1; `keep` must drop a task's other rows with it. If such a task \
                 means \"none of these\", add none = { opt_out = true } under [alternatives], and leave it no rows"
            }
            Self::Unavailable => {
                "correct the choice or the availability, or drop such tasks with `keep` under [data]"
            }
            Self::Empty => "correct the availability, or drop such tasks with `keep` under [data]",
        }
    }
}

/// Works on the kept rows. A *position* is an index into them.
pub(super) struct Arranger<'a> {
    pub data: &'a DataSpec,
    pub table: &'a Table,
    pub columns: Columns<'a>,
    pub rows: Vec<u32>,
    /// For each kind of fault, a description of the first and their number.
    faults: BTreeMap<Fault, (String, usize)>,
}

impl Arranger<'_> {
    /// The rank of each position's person.
    pub fn persons(&self) -> Result<Option<Vec<u32>>> {
        self.columns.person.as_ref().map(|person| Ok(Distinct::new(person, &self.rows)?.of_row)).transpose()
    }

    pub fn availability(&self, formula: &Formula<'_>, rows: &[u32]) -> Result<Vec<bool>> {
        let values = formula.finite_values(rows)?;
        let Some(odd) = values.iter().position(|&value| value != 0.0 && value != 1.0) else {
            return Ok(values.iter().map(|&value| value == 1.0).collect());
        };
        let (place, value) = (self.table.locate(rows[odd] as usize), number_text(values[odd]));
        let source = formula.source();
        Err(Error::input(format!("{place}: availability{source} is {value}, but must be 1 or 0"))
            .with_help("write a comparison, such as available = \"CARS > 0\""))
    }

    /// Ends the task whose offers were just added.
    pub fn close_task(&mut self, sample: &mut Sample, position: usize, chosen: Option<u32>) {
        sample.task_starts.push(sample.offer_row.len());
        let offered = sample.available(sample.tasks() - 1);
        if let Some(chosen) = chosen.filter(|chosen| !offered.contains(chosen)) {
            let name = &sample.alternatives[chosen as usize];
            self.note(Fault::Unavailable, position, &format!("has `{name}` chosen, but it is not available"));
        } else if offered.is_empty() {
            self.note(Fault::Empty, position, "has no available alternative");
        }
        if let Some(choices) = &mut sample.chosen {
            choices.extend(chosen);
        }
    }

    pub fn note(&mut self, fault: Fault, position: usize, problem: &str) {
        match self.faults.get_mut(&fault) {
            Some((_, count)) => *count += 1,
            None => drop(self.faults.insert(fault, (self.about(position, problem), 1))),
        }
    }

    fn refuse_faults(self) -> Result<()> {
        Problems::refuse(self.faults.into_iter().map(|(fault, (first, count))| {
            let message =
                if count > 1 { format!("{first} (the first of {count} such tasks)") } else { first };
            Error::input(message).with_help(fault.remedy())
        }))
    }

    /// A sentence about the task at `position`.
    pub fn about(&self, position: usize, problem: &str) -> String {
        let row = self.rows[position];
        let id = |column: &Option<Formula<'_>>| column.as_ref().map(|column| column.cell(row).label());
        let task = id(&self.columns.task).map_or("this task".to_owned(), |id| format!("task {id}"));
        let person = id(&self.columns.person).map_or(String::new(), |id| format!(" of person {id}"));
        format!("{}: {task}{person} {problem}", self.table.locate(row as usize))
    }
}
