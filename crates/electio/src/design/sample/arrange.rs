//! Arranges the rows of wide or long data into people, tasks and offers.

use electio_table::Table;

use super::alternatives::Alternatives;
use super::faults::{Fault, Faults};
use super::{Choices, Sample, SampleOptions};
use crate::design::categories::Distinct;
use crate::error::{Error, Problems, Result};
use crate::limits;
use crate::spec::expression::number_text;
use crate::spec::{Cell, DataSpec, Expr, Formula, Scope};

/// The sample without its weights.
pub(super) fn arrange(data: &DataSpec, table: &Table, options: &SampleOptions) -> Result<Sample> {
    check_layout(data, options)?;
    limits::ROWS.check(table.rows())?;
    let columns = Columns::bind(data, table, options.choices)?;
    let rows = kept_rows(data, table, columns.keep.as_ref())?;
    let has_values = |column: &Formula<'_>| rows.iter().any(|&row| !column.cell(row).is_missing());
    let has_choices =
        columns.choice.as_ref().is_some_and(|c| options.choices == Choices::Required || has_values(c));
    let arranger = Arranger { data, table, columns, rows, has_choices };
    let sample = match &arranger.columns.task {
        Some(task) => arranger.long(task, options)?,
        None => arranger.wide()?,
    };
    if options.alternatives.as_ref().is_some_and(|known| *known != sample.alternatives) {
        return Err(Error::input("[alternatives] differs from the alternatives of the fit"));
    }
    Ok(sample)
}

fn check_layout(data: &DataSpec, options: &SampleOptions) -> Result<()> {
    let (key, problem, help) = if options.choices == Choices::Required && data.choice.is_none() {
        ("data", "the column of choices is not named", "set `choice` under [data]")
    } else if !data.is_long() && (data.alternative.is_some() || data.available.is_some()) {
        (
            if data.alternative.is_some() { "data.alternative" } else { "data.available" },
            "this key is for long data, but no `task` column is named",
            "for one row per alternative, set `task`; for one row per task, use [alternatives]",
        )
    } else if !data.is_long() && data.alternatives.len() < 2 {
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

/// The keys of `[data]` and `[alternatives]`, tied to the table.
struct Columns<'a> {
    keep: Option<Formula<'a>>,
    choice: Option<Formula<'a>>,
    person: Option<Formula<'a>>,
    task: Option<Formula<'a>>,
    alternative: Option<Formula<'a>>,
    available: Option<Formula<'a>>,
    /// For each entry of `[alternatives]`.
    availabilities: Vec<Option<Formula<'a>>>,
}

impl<'a> Columns<'a> {
    fn bind(data: &'a DataSpec, table: &'a Table, choices: Choices) -> Result<Self> {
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
        bind(&column(&data.weight), "data.weight");
        let columns = Self {
            choice: bind(&column(&choice), "data.choice"),
            person: bind(&column(&data.person), "data.person"),
            task: bind(&column(&data.task), "data.task"),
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

fn kept_rows(data: &DataSpec, table: &Table, keep: Option<&Formula<'_>>) -> Result<Vec<u32>> {
    let all: Vec<u32> = (0..table.rows() as u32).collect();
    if all.is_empty() {
        return Err(Error::input(format!("{} has no rows of data", table.source())));
    }
    let Some(keep) = keep else { return Ok(all) };
    let values = keep.finite_values(&all).map_err(|error| {
        let help =
            "`keep` must be decided on every row: write `not missing(x) and ...`, and text in 'quotes'";
        data.origin.at_value(error.with_help(help), "data.keep")
    })?;
    let kept: Vec<u32> = all.into_iter().filter(|&row| values[row as usize] != 0.0).collect();
    if kept.is_empty() {
        let error =
            Error::input(format!("`keep` leaves none of the {} rows of {}", table.rows(), table.source()));
        return Err(data.origin.at_value(error, "data.keep"));
    }
    Ok(kept)
}

/// Works on the kept rows. A *position* is an index into them.
pub(super) struct Arranger<'a> {
    data: &'a DataSpec,
    table: &'a Table,
    columns: Columns<'a>,
    rows: Vec<u32>,
    has_choices: bool,
}

impl Arranger<'_> {
    fn wide(&self) -> Result<Sample> {
        let alternatives =
            Alternatives::declared(self.data)?.map_or_else(|| Alternatives::named(Vec::new()), Ok)?;
        let mut problems = Problems::default();
        let persons = problems.note(self.persons()).flatten();
        let name = self.data.choice.as_deref().unwrap_or_default();
        let chosen =
            self.choice().and_then(|c| problems.note(alternatives.read(c, name, &self.rows, self.table)));
        let available: Vec<_> = (self.columns.availabilities.iter())
            .map(|formula| problems.note(self.availability(formula.as_ref()?, &self.rows)))
            .collect();
        problems.finish()?;

        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        if let Some(persons) = &persons {
            order.sort_by_key(|&position| persons[position]);
        }
        let mut sample = Sample::empty(self.data, self.table, alternatives.names, self.has_choices);
        let mut faults = Faults::default();
        for person in order.chunk_by(|&a, &b| persons.as_ref().is_some_and(|ids| ids[a] == ids[b])) {
            for &position in person {
                for (alternative, flags) in (0..).zip(&available) {
                    if flags.as_ref().is_none_or(|flags| flags[position]) {
                        sample.offer_alternative.push(alternative);
                        sample.offer_row.push(self.rows[position]);
                    }
                }
                self.close_task(&mut sample, position, chosen.as_ref().map(|all| all[position]), &mut faults);
            }
            sample.person_starts.push(sample.tasks());
        }
        faults.finish().map(|()| sample)
    }

    fn long(&self, task: &Formula<'_>, options: &SampleOptions) -> Result<Sample> {
        let persons = self.persons()?;
        let tasks = Distinct::new(task, &self.rows)?.of_row;
        let persons = persons.as_ref().unwrap_or(&tasks);
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        order.sort_by_key(|&position| (persons[position], tasks[position]));
        let same_task = |&a: &usize, &b: &usize| (persons[a], tasks[a]) == (persons[b], tasks[b]);
        let (names, alternative) = self.row_alternatives(order.chunk_by(same_task), options)?;
        let available = self.available_rows(&alternative)?;
        let marked = self.choice().map(|choice| self.marks(choice, &available)).transpose()?;

        let mut sample = Sample::empty(self.data, self.table, names, self.has_choices);
        let mut faults = Faults::default();
        for person in order.chunk_by_mut(|&a, &b| persons[a] == persons[b]) {
            for task in person.chunk_by_mut(same_task) {
                task.sort_by_key(|&position| alternative[position]);
                if let Some(pair) = task.windows(2).find(|pair| alternative[pair[0]] == alternative[pair[1]])
                {
                    let name = &sample.alternatives[alternative[pair[0]] as usize];
                    faults.add(Fault::Repeated, || {
                        self.about(pair[1], &format!("has alternative `{name}` twice"))
                    });
                    continue;
                }
                for &position in task.iter().filter(|&&position| available[position]) {
                    sample.offer_alternative.push(alternative[position]);
                    sample.offer_row.push(self.rows[position]);
                }
                let chosen = marked.as_ref().and_then(|marked| self.marked_row(task, marked, &mut faults));
                self.close_task(
                    &mut sample,
                    chosen.unwrap_or(task[0]),
                    chosen.map(|p| alternative[p]),
                    &mut faults,
                );
            }
            sample.person_starts.push(sample.tasks());
        }
        faults.finish().map(|()| sample)
    }

    fn choice(&self) -> Option<&Formula<'_>> {
        self.columns.choice.as_ref().filter(|_| self.has_choices)
    }

    /// The rank of each position's person.
    fn persons(&self) -> Result<Option<Vec<u32>>> {
        self.columns.person.as_ref().map(|person| Ok(Distinct::new(person, &self.rows)?.of_row)).transpose()
    }

    /// The alternatives of long data, and that of each position. Without a column, rows count from 1 in a task.
    fn row_alternatives<'t>(
        &self,
        tasks: impl Iterator<Item = &'t [usize]> + Clone,
        options: &SampleOptions,
    ) -> Result<(Vec<String>, Vec<u32>)> {
        let declared = Alternatives::declared(self.data)?;
        let earlier = options.alternatives.clone().map(Alternatives::named).transpose()?;
        let known = declared.or(earlier);
        if let (Some(column), Some(name)) = (&self.columns.alternative, &self.data.alternative) {
            let alternatives = known.map_or_else(|| Alternatives::found(column, &self.rows), Ok)?;
            let of_row = alternatives.read(column, name, &self.rows, self.table)?;
            return Ok((alternatives.names, of_row));
        }
        let longest = tasks.clone().max_by_key(|task| task.len()).unwrap_or_default();
        limits::ALTERNATIVES.check(longest.len())?;
        let names =
            known.map_or_else(|| (1..=longest.len()).map(|n| n.to_string()).collect(), |known| known.names);
        if let Some(&extra) = longest.get(names.len()) {
            let problem =
                format!("has {} rows, but the model has {} alternatives", longest.len(), names.len());
            return Err(Error::input(self.about(extra, &problem)).with_help("check `task` under [data]"));
        }
        let mut of_row = vec![0; self.rows.len()];
        tasks.flat_map(|task| task.iter().zip(0..)).for_each(|(&position, number)| of_row[position] = number);
        Ok((names, of_row))
    }

    /// Whether each position of long data is available, by `[data]` and then by `[alternatives]`.
    fn available_rows(&self, alternative: &[u32]) -> Result<Vec<bool>> {
        let mut available = match &self.columns.available {
            Some(formula) => self.availability(formula, &self.rows)?,
            None => vec![true; self.rows.len()],
        };
        for (index, formula) in (0..).zip(&self.columns.availabilities) {
            let Some(formula) = formula else { continue };
            let positions: Vec<_> =
                (0..self.rows.len()).filter(|&p| available[p] && alternative[p] == index).collect();
            let rows: Vec<_> = positions.iter().map(|&position| self.rows[position]).collect();
            for (position, flag) in positions.into_iter().zip(self.availability(formula, &rows)?) {
                available[position] = flag;
            }
        }
        Ok(available)
    }

    fn availability(&self, formula: &Formula<'_>, rows: &[u32]) -> Result<Vec<bool>> {
        let values = formula.finite_values(rows)?;
        let Some(odd) = values.iter().position(|&value| value != 0.0 && value != 1.0) else {
            return Ok(values.iter().map(|&value| value == 1.0).collect());
        };
        let (place, value) = (self.table.locate(rows[odd] as usize), number_text(values[odd]));
        let source = formula.source();
        Err(Error::input(format!("{place}: availability{source} is {value}, but must be 1 or 0"))
            .with_help("write a comparison, such as available = \"CARS > 0\""))
    }

    /// Whether each position of long data is marked as chosen.
    fn marks(&self, choice: &Formula<'_>, available: &[bool]) -> Result<Vec<bool>> {
        let values = choice.values(&self.rows);
        let Some(odd) = (0..values.len()).find(|&p| available[p] && values[p] != 0.0 && values[p] != 1.0)
        else {
            return Ok(values.iter().map(|&value| value == 1.0).collect());
        };
        let (row, cell): (_, Cell<'_>) = (self.rows[odd], choice.cell(self.rows[odd]));
        if cell.is_missing() {
            return Err(choice.explain(row));
        }
        let (place, source) = (self.table.locate(row as usize), choice.source());
        Err(Error::input(format!("{place}: the choice{source} is \"{}\", but must be 1 or 0", cell.label())).with_help(
            "if it names the chosen alternative, add chosen = \"CHOICE == ALT\" under [variables] and use that; \
             if there is one row per task, remove `task`",
        ))
    }

    fn marked_row(&self, task: &[usize], marked: &[bool], faults: &mut Faults) -> Option<usize> {
        let mut chosen = task.iter().copied().filter(|&position| marked[position]);
        match (chosen.next(), chosen.next()) {
            (Some(only), None) => return Some(only),
            (None, _) => faults.add(Fault::NoChoice, || self.about(task[0], "has no chosen row")),
            (_, Some(second)) => {
                faults.add(Fault::TwoChoices, || self.about(second, "has more than one chosen row"))
            }
        }
        None
    }

    /// Ends the task whose offers were just added.
    fn close_task(&self, sample: &mut Sample, position: usize, chosen: Option<u32>, faults: &mut Faults) {
        sample.task_starts.push(sample.offer_row.len());
        let offered = sample.available(sample.tasks() - 1);
        match chosen {
            Some(chosen) if !offered.contains(&chosen) => faults.add(Fault::Unavailable, || {
                let name = &sample.alternatives[chosen as usize];
                self.about(position, &format!("has `{name}` chosen, but it is not available"))
            }),
            None if offered.is_empty() => {
                faults.add(Fault::Empty, || self.about(position, "has no available alternative"));
            }
            _ => {}
        }
        if let Some(choices) = &mut sample.chosen {
            choices.extend(chosen);
        }
    }

    /// A sentence about the task at `position`.
    fn about(&self, position: usize, problem: &str) -> String {
        let row = self.rows[position];
        let id = |column: &Option<Formula<'_>>| column.as_ref().map(|column| column.cell(row).label());
        let task = id(&self.columns.task).map_or("this task".to_owned(), |id| format!("task {id}"));
        let person = id(&self.columns.person).map_or(String::new(), |id| format!(" of person {id}"));
        format!("{}: {task}{person} {problem}", self.table.locate(row as usize))
    }
}
