//! Reads an outcome's answers: its levels, and each person's or each task's one answer.

use std::ops::Range;

use crate::description::Vocabulary;
use crate::design::categories::{Distinct, categories};
use crate::design::sample::{Choices, Sample};
use crate::error::{Error, Result, listing};
use crate::limits;
use crate::spec::expression::{Code, number_text};
use crate::spec::{Cell, Expr, Formula, OutcomeSpec, Per};

/// With so many people who repeat their answer in every task, and none who does not, it is one answer that was copied.
const COPIES: usize = 10;

/// What the data hold of one outcome. A *unit* is a person or a task, whichever it is asked of.
pub(in crate::design) struct Reading {
    pub levels: Vec<String>,
    /// Each unit's answer: a number, a level counted from 0, or NaN for none.
    pub observed: Vec<f64>,
    /// The rows of each unit that hold its answer or, if it has none, all its rows.
    pub rows: Vec<Vec<u32>>,
}

impl Reading {
    pub fn new(outcome: &OutcomeSpec, sample: &Sample, vocabulary: Option<&Vocabulary>) -> Result<Self> {
        let units: Vec<Range<usize>> = match outcome.per {
            Some(Per::Person) => (0..sample.persons()).map(|person| sample.tasks_of(person)).collect(),
            _ => (0..sample.tasks()).map(|task| task..task + 1).collect(),
        };
        let mut reading = Self {
            levels: vocabulary
                .and_then(|own| own.levels.get(&outcome.path()))
                .unwrap_or(&outcome.levels)
                .clone(),
            observed: vec![f64::NAN; units.len()],
            rows: units.into_iter().map(|tasks| sample.distinct_rows(tasks)).collect(),
        };
        let is_read = match sample.reads() {
            Choices::Required => true,
            Choices::IfPresent => sample.scope().bind(&Expr::name(outcome.column()), "").is_ok(),
            Choices::Ignored => false,
        };
        let key = outcome.path() + if outcome.observed.is_some() { ".observed" } else { "" };
        let locate = |error| sample.data().origin.at_key(error, &key);
        if is_read {
            let column = sample.scope().bind(&Expr::name(outcome.column()), &key)?;
            reading.read(outcome, sample, &column).map_err(locate)?;
        } else if outcome.is_ordered() && reading.levels.is_empty() {
            if outcome.thresholds.is_empty() {
                let error = Error::input(format!(
                    "the levels of `{}` are not known without its answers",
                    outcome.name
                ));
                return Err(locate(error.with_help("list them, as in levels = [1, 2, 3, 4, 5]")));
            }
            reading.levels = (1..=outcome.thresholds.len() + 1).map(|level| level.to_string()).collect();
        }
        if sample.reads() == Choices::Required && vocabulary.is_none() {
            reading
                .check_variation(outcome)
                .and_then(|()| reading.check_copies(outcome, sample))
                .map_err(locate)?;
        }
        Ok(reading)
    }

    /// The rows with an answer or, if there are none, all.
    pub fn telling_rows(&self) -> Vec<u32> {
        let has_any = self.answers().next().is_some();
        let units = self.rows.iter().zip(&self.observed).filter(|(_, answer)| !has_any || !answer.is_nan());
        units.flat_map(|(rows, _)| rows).copied().collect()
    }

    pub fn answers(&self) -> impl Iterator<Item = f64> + Clone {
        self.observed.iter().copied().filter(|answer| !answer.is_nan())
    }

    fn read(&mut self, outcome: &OutcomeSpec, sample: &Sample, column: &Formula<'_>) -> Result<()> {
        let skipped: Vec<Code> = outcome.skip.iter().map(|code| Code::new(code)).collect();
        let is_answer = |row: &u32| {
            let cell = column.cell(*row);
            !cell.is_missing() && !skipped.iter().any(|code| code.matches(&cell))
        };
        let answered: Vec<u32> = self.rows.iter().flatten().copied().filter(is_answer).collect();
        let values = if outcome.is_ordered() {
            self.levels_on(outcome, sample, column, &answered)?
        } else {
            column
                .finite_values(&answered)
                .map_err(|error| error.with_help("list codes for no answer under `skip`"))?
        };
        let mut found = answered.iter().zip(values);
        for (rows, observed) in self.rows.iter_mut().zip(&mut self.observed) {
            let own: Vec<(&u32, f64)> =
                found.by_ref().take(rows.iter().filter(|row| is_answer(row)).count()).collect();
            let Some(&(&first, answer)) = own.first() else { continue };
            if let Some(&(&other, _)) = own.iter().find(|(_, other)| *other != answer) {
                return Err(two_answers(outcome, sample, column, [first, other]));
            }
            (*observed, *rows) = (answer, own.into_iter().map(|(row, _)| *row).collect());
        }
        Ok(())
    }

    /// The level on each of some rows. If no levels are known yet, they are those that occur.
    fn levels_on(
        &mut self,
        outcome: &OutcomeSpec,
        sample: &Sample,
        column: &Formula<'_>,
        rows: &[u32],
    ) -> Result<Vec<f64>> {
        let distinct = Distinct::new(column, rows)?;
        let cells = distinct.cells();
        if self.levels.is_empty() {
            self.levels = occurring(outcome, cells.iter().map(|(cell, _)| *cell).collect())?;
        }
        let codes: Vec<Code> = self.levels.iter().map(|level| Code::new(level)).collect();
        let level = |(cell, row): &(Cell<'_>, u32)| {
            codes.iter().position(|code| code.matches(cell)).ok_or_else(|| {
                let (place, label) = (sample.table().locate(*row as usize), cell.label());
                Error::input(format!(
                    "{place}: `{}` is \"{label}\", which is no level of `{}`",
                    outcome.column(),
                    outcome.name
                ))
                .with_help(format!(
                    "the levels are {}; list a code for no answer under `skip`",
                    listing(&self.levels)
                ))
                .with_suggestion(&label, &self.levels)
            })
        };
        let levels = cells.iter().map(level).collect::<Result<Vec<_>>>()?;
        Ok(distinct.of_row.iter().map(|&index| levels[index as usize] as f64).collect())
    }

    /// Refuses answers from which the outcome's own parameters cannot be estimated.
    fn check_variation(&self, outcome: &OutcomeSpec) -> Result<()> {
        let (name, first) = (&outcome.name, self.answers().next());
        if self.answers().all(|answer| Some(answer) == first) {
            let problem = if first.is_some() { "is the same in every answer" } else { "has no answers" };
            return Err(Error::input(format!("`{name}` {problem}"))
                .with_help("check `skip` and `keep`, or remove the outcome"));
        }
        let is_unused = |&level: &usize| self.answers().all(|answer| answer != level as f64);
        match (0..self.levels.len()).find(is_unused).filter(|_| outcome.thresholds.is_empty()) {
            Some(level) => Err(Error::input(format!(
                "no one gives \"{}\" for `{name}`, so a threshold beside it has no estimate",
                self.levels[level]
            ))
            .with_help("take it out of `levels`")),
            None => Ok(()),
        }
    }

    /// Refuses to count in each task, by default, what is plainly one answer of each person.
    fn check_copies(&self, outcome: &OutcomeSpec, sample: &Sample) -> Result<()> {
        let mut copied = 0;
        for person in (0..sample.persons()).filter(|_| outcome.per.is_none()) {
            let own: Vec<&f64> =
                self.observed[sample.tasks_of(person)].iter().filter(|own| !own.is_nan()).collect();
            if own.iter().any(|answer| *answer != own[0]) {
                return Ok(());
            }
            copied += usize::from(own.len() > 1);
        }
        if copied < COPIES {
            return Ok(());
        }
        Err(Error::input(format!(
            "`{}` is the same in all tasks of each person, but would count in each",
            outcome.name
        ))
        .with_help("set per = \"person\" to count it once, or per = \"task\" if it was asked each time"))
    }
}

/// The levels that the cells have, if their order is beyond doubt and none looks like a code for no answer.
fn occurring(outcome: &OutcomeSpec, cells: Vec<Cell<'_>>) -> Result<Vec<String>> {
    let mut numbers: Vec<f64> = cells.iter().map(|cell| cell.number).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    let (name, levels) = (&outcome.name, categories(cells));
    limits::ANSWER_LEVELS.check(levels.len())?;
    if numbers.iter().any(|number| number.is_nan()) {
        return Err(Error::input(format!(
            "the answers to `{name}` hold words, whose order is not known: {}",
            listing(&levels)
        ))
        .with_help("list them under `levels`, the lowest first, and any that mean no answer under `skip`"));
    }
    let gaps: Vec<f64> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
    if gaps.iter().any(|gap| (gap / gaps[0] - 1.0).abs() > 1e-6) {
        let values = listing(numbers.into_iter().map(number_text));
        return Err(Error::input(format!(
            "the answers to `{name}` are not evenly spaced, so some may mean no answer: {values}"
        ))
        .with_help("list such codes under `skip` or, if all are levels, list them under `levels`"));
    }
    Ok(levels)
}

fn two_answers(outcome: &OutcomeSpec, sample: &Sample, column: &Formula<'_>, rows: [u32; 2]) -> Error {
    let [here, there] =
        rows.map(|row| format!("{} ({})", column.cell(row).label(), sample.table().locate(row as usize)));
    let (unit, help) = match outcome.per {
        Some(Per::Person) => {
            ("person", "correct the data or, if it was asked in each task, set per = \"task\"")
        }
        _ => ("task", "give it the same value on all rows of a task, or leave all but one empty"),
    };
    Error::input(format!("one {unit} has two answers to `{}`: {here} and {there}", outcome.name))
        .with_help(help)
}
