//! Data with one row for each respondent, and a column of choices for each task.

use electio_table::{Column, Table};

use crate::error::{Error, Result, listing};
use crate::limits;
use crate::spec::expression::{ALTERNATIVE, TASK, same_text};
use crate::spec::{DataSpec, RESPONDENT};

/// The column with the number of each task.
const TASK_COLUMN: &str = "task";

/// The table with a row for each task of each respondent. Columns such as `Q1` and `Q2` also make one named `Q{task}`.
pub(super) fn by_task(data: &DataSpec, table: &Table) -> Result<Table> {
    let refuse = |problem: String, help: String| {
        Err(data.origin.at_value(Error::input(problem).with_help(help), "data.choice"))
    };
    if data.is_long() {
        return refuse(
            format!("with {TASK} in the choices, a row holds all tasks of a person"),
            "remove `task` under [data]".into(),
        );
    }
    if table.position(TASK_COLUMN)?.is_some() {
        let problem =
            format!("{} has a column `{TASK_COLUMN}`, a name that {TASK} needs for its own", table.source());
        return refuse(problem, "rename the column".into());
    }
    let pattern = data.choice.iter().chain(&data.rank).next().map_or("", String::as_str);
    let first = data.alternatives.first().map_or("", |own| &own.name);
    let mut tasks: Vec<(u32, &str)> =
        table.names().iter().filter_map(|name| task_in(name, &pattern.replace(ALTERNATIVE, first))).collect();
    tasks.sort_unstable();
    if tasks.is_empty() {
        let example = pattern.replace(TASK, "1");
        let help = format!("its columns are {}. For a prediction they may be empty", listing(table.names()));
        return refuse(format!("{} has no column such as `{example}`", table.source()), help);
    }
    if let Some([(_, a), (_, b)]) = tasks.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let [a, b] = [a, b].map(|tag| pattern.replace(TASK, tag));
        return refuse(
            format!("`{a}` and `{b}` of {} are the same task", table.source()),
            "rename or delete one".into(),
        );
    }
    let bare = |name: &str| name.replace(|sign: char| !sign.is_alphanumeric() && !"{}".contains(sign), "");
    let is_lost = |name: &&String| {
        task_in(&bare(name), &bare(pattern))
            .is_some_and(|(number, _)| tasks.iter().all(|own| own.0 != number))
    };
    // Beside Q1 and Q2, Q1_2 is a part of a question and not task 12.
    let has_one_number = |name: &&String| {
        name.split(|sign: char| !sign.is_ascii_digit()).filter(|run| !run.is_empty()).count() == 1
    };
    if let Some(name) = table.names().iter().filter(has_one_number).find(is_lost) {
        let problem =
            format!("`{name}` of {} looks like a task, but is not spelled as `{pattern}` is", table.source());
        return refuse(problem, "rename the column".into());
    }
    limits::check_memory(table.rows() * tasks.len() * table.names().len())?;

    let cells = || (0..table.rows()).flat_map(|row| (0..tasks.len()).map(move |task| (row, task)));
    let mut stacked = table.select_rows(&cells().map(|(row, _)| row).collect::<Vec<_>>());
    for pattern in table.names().iter().flat_map(|name| patterns(name, tasks[0].1)) {
        let column = |(_, tag): &(u32, &str)| table.column(&pattern.replace(TASK, tag)).ok().flatten();
        if let Some(columns) = tasks.iter().map(column).collect::<Option<Vec<_>>>() {
            stacked = stacked
                .with_column(pattern, Column::from_cells(cells().map(|(row, task)| (columns[task], row))));
        }
    }
    let numbers = Column::from_numbers(cells().map(|(_, task)| tasks[task].0.into()).collect());
    let respondents = Column::from_numbers(cells().map(|(row, _)| (row + 1) as f64).collect());
    Ok(stacked.with_column(TASK_COLUMN, numbers).with_column(RESPONDENT, respondents))
}

/// The number that stands for `{task}` in a name of this pattern, and its digits.
fn task_in<'a>(name: &'a str, pattern: &str) -> Option<(u32, &'a str)> {
    let mut runs = name.split(|letter: char| !letter.is_ascii_digit());
    runs.find_map(|digits| {
        Some((digits.parse().ok()?, digits)).filter(|_| same_text(&pattern.replace(TASK, digits), name))
    })
}

/// A name with `{task}` in each place where it has just these digits.
fn patterns<'a>(name: &'a str, digits: &'a str) -> impl Iterator<Item = String> + 'a {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let sides = name.match_indices(digits).map(|(at, _)| (&name[..at], &name[at + digits.len()..]));
    let alone =
        sides.filter(move |(before, after)| !before.ends_with(is_digit) && !after.starts_with(is_digit));
    alone.map(|(before, after)| format!("{before}{TASK}{after}"))
}
