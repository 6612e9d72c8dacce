//! Lists the readings with a row for each alternative. They rest on counts: each task has one chosen row.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;

use super::families::Family;
use super::field::{Field, Fields, Groups, Level, MISSING};
use super::names::{ALTERNATIVE, TASK};
use super::reading::Reading;
use super::{InitOptions, person};
use crate::error::Result;
use crate::spec::expression::Code;
use crate::spec::{AlternativeSpec, Expr, Operator};

/// So many columns are tried as the person within whom task numbers restart.
const MOST_OWNERS: usize = 4;
/// This share of the tasks may be faulty without hiding the layout. The sample names them later.
const FAULTY: f64 = 0.05;

/// A way to put the rows into groups of two or more.
pub(super) struct Tasks<'a> {
    task: &'a Field<'a>,
    within: Option<&'a Field<'a>>,
    groups: Arc<Groups>,
    most_rows: usize,
}

/// All such ways, each by its likeliest columns.
pub(super) fn groupings<'a>(fields: &'a Fields<'a>, options: &InitOptions) -> Result<Vec<Tasks<'a>>> {
    let is_key = |field: &Field| {
        let is_named = TASK.make(&field.words) || person::name_rank(field) > 0;
        field.levels.len() > 1 && !field.has_gaps() && (is_named || field.is_discrete())
    };
    let mut tasks = fields.given(options.task.as_ref(), is_key)?;
    tasks.sort_by_key(|field| (!TASK.make(&field.words), Reverse(person::name_rank(field))));
    let mut owners =
        fields.given(options.person.as_ref(), |field| is_key(field) && field.levels.len() > 2)?;
    owners.sort_by_cached_key(|own| {
        Reverse((person::name_rank(own).max(1), person::traits(fields, own), own.levels.len()))
    });
    let owners = [None].into_iter().chain(owners.into_iter().take(MOST_OWNERS).map(Some));
    let pairs: Vec<_> = owners.flat_map(|within| tasks.iter().map(move |&task| (within, task))).collect();
    let grouped = |&(within, task): &(Option<&'a Field<'a>>, &'a Field<'a>)| {
        let groups = Groups::by(within.unwrap_or(task).codes.iter().zip(&task.codes));
        let sizes = groups.sizes(|_| true);
        let (alone, most_rows) = (sizes.iter().filter(|&&size| size == 1).count(), sizes.into_iter().max()?);
        (4 * alone < groups.count && (within.is_none() || most_rows <= 200)).then(|| Tasks {
            task,
            within,
            groups: Arc::new(groups),
            most_rows,
        })
    };
    let mut found: Vec<Tasks> = Vec::new();
    for tasks in pairs.par_iter().filter_map(grouped).collect::<Vec<_>>() {
        if found.iter().all(|other| other.groups != tasks.groups) {
            found.push(tasks);
        }
    }
    Ok(found)
}

/// The readings of one column of choices.
pub(super) fn readings<'a>(
    plain: &Reading<'a>,
    groupings: &[Tasks<'a>],
    is_named: bool,
    options: &InitOptions,
) -> Result<Vec<Reading<'a>>> {
    let choice = plain.choice;
    let has = |number: f64| choice.levels.iter().any(|level| level.cell.number == number);
    let is_mark = |level: &&Level| match &options.chosen {
        Some(value) => Code::new(value).matches(&level.cell),
        None => level.cell.number == 1.0 || (choice.levels.len() <= 2 && !(has(0.0) && has(1.0))),
    };
    let mut found = Vec::new();
    for tasks in groupings.iter().filter(|tasks| tasks.task.name != choice.name) {
        if let Some(reading) = by_code(plain, tasks, options)? {
            return Ok(vec![reading]);
        }
    }
    let is_order = is_named && choice.levels.len() > 2 && choice.is_numbering() && !has(0.0);
    for mark in choice.levels.iter().filter(is_mark) {
        let others = choice.levels.iter().filter(|own| own.code != mark.code && own.cell.number != 0.0);
        let is_flag = choice.levels.len() <= 2
            || is_best_worst(choice)
            || 50 * others.map(|own| own.count).sum::<usize>() < choice.codes.len();
        let least = if choice.levels.len() <= 2 { 0.25 } else { 1.0 - FAULTY };
        // The tasks and marks that do not pair off, and the tasks without a mark.
        let faults = |tasks: &Tasks| {
            let (count, marks) = (tasks.groups.count as f64, mark.count as f64);
            let sizes =
                (marks >= least * count).then(|| tasks.groups.sizes(|row| choice.codes[row] == mark.code))?;
            let [none, one] = [0, 1].map(|marks| sizes.iter().filter(|&&size| size == marks).count());
            (one as f64 >= (1.0 - FAULTY) * marks
                && (is_flag || (is_order && choice.is_distinct_in(&tasks.groups))))
            .then_some((tasks.groups.count - one + mark.count - one, none))
        };
        let best = groupings.iter().filter_map(|tasks| Some((faults(tasks)?, tasks))).min_by_key(|own| own.0);
        if let Some(((_, unmarked), tasks)) = best {
            // Any rare 1 marks at most one row of a task, so an opt-out without a row needs a telling name.
            let plain = Reading { is_guess: !is_named && unmarked > 0, ..plain.clone() };
            found.extend(by_mark(&plain, tasks, mark, unmarked, options)?);
        }
    }
    Ok(found)
}

/// Whether a column has 1 for the best, -1 for the worst, and else 0.
fn is_best_worst(choice: &Field) -> bool {
    choice.levels.iter().map(|level| level.cell.number).eq([-1.0, 0.0, 1.0])
}

/// The reading in which one value marks the chosen row.
fn by_mark<'a>(
    plain: &Reading<'a>,
    tasks: &Tasks<'a>,
    mark: &Level,
    mut unmarked: usize,
    options: &InitOptions,
) -> Result<Option<Reading<'a>>> {
    let (choice, alternative) = (plain.choice, alternatives(plain, tasks, options)?.first().copied());
    if alternative
        .is_some_and(|own| choice.is_constant_in(&Groups::by(&own.codes)) && choice.levels.len() > 1)
    {
        return Ok(None);
    }
    let (mut reading, label) = (plain.clone(), mark.cell.label());
    reading.option("choice", Some(choice.name));
    if choice.levels.len() > 2
        && choice.levels[0].cell.number == 1.0
        && choice.is_distinct_in(&tasks.groups)
        && options.chosen.is_none()
    {
        reading.data.rank = reading.data.choice.take();
        reading.doubts.push(format!("`{}` is taken for ranks, with 1 for the best.", choice.name));
        return Ok(Some(laid_out(reading, tasks, alternative, 0)));
    } else if is_best_worst(choice) {
        let is = |value| Expr::binary(Operator::Equal, choice.expression(), Expr::number(value));
        (reading.data.choice, reading.data.worst) =
            (reading.define("best", is(1.0)), reading.define("worst", is(-1.0)));
    } else if choice.levels.len() == 1 {
        reading.data.choice = reading.define("chosen", choice.is_present());
    } else if mark.cell.number != 1.0 || choice.levels.iter().all(|own| own.cell.number != 0.0) {
        reading.option("chosen", Some(&label));
        reading.data.choice =
            reading.define("chosen", Expr::binary(Operator::Equal, choice.expression(), mark.literal()));
    }
    let answers = tasks.groups.sizes(|row| choice.codes[row] != MISSING);
    let unanswered = answers.iter().filter(|&&count| count == 0).count();
    if unanswered > 0 && choice.levels.len() > 1 {
        reading.keep(choice.is_present());
        reading
            .doubts
            .push(format!("Tasks without an answer are dropped: {unanswered} of {}.", answers.len()));
        unmarked -= unanswered;
    }
    reading.assumptions.push(format!("`{}` holds the choice: {label} marks the chosen row.", choice.name));
    Ok(Some(laid_out(reading, tasks, alternative, unmarked)))
}

/// The reading in which the chosen alternative's code stands on each row of its task, or on the first alone.
fn by_code<'a>(plain: &Reading<'a>, tasks: &Tasks<'a>, options: &InitOptions) -> Result<Option<Reading<'a>>> {
    let (choice, groups) = (plain.choice, &tasks.groups);
    let is_repeated = choice.is_constant_in(groups) && !choice.has_gaps();
    let is_code = |row: usize| is_repeated || choice.codes[row] != MISSING && choice.at(row as u32) != 0.0;
    if !is_repeated
        && (choice.levels.len() < 2 || choice.is_binary() || groups.sizes(is_code).iter().any(|&n| n != 1))
    {
        return Ok(None);
    }
    let mut codes = vec![None; groups.count];
    for row in (0..choice.codes.len()).filter(|&row| is_code(row)) {
        codes[groups.of_row[row] as usize] = choice.levels.iter().find(|own| own.code == choice.codes[row]);
    }
    for alternative in alternatives(plain, tasks, options)? {
        let is_known = |own: &Level| alternative.levels.iter().any(|other| other.cell.equals(&own.cell));
        let cell = |row| crate::spec::Cell::of(alternative.column, row);
        let hits = groups
            .sizes(|row| codes[groups.of_row[row] as usize].is_some_and(|own| own.cell.equals(&cell(row))));
        let missed = || codes.iter().zip(&hits).filter(|(_, hits)| **hits == 0).filter_map(|(code, _)| *code);
        let mut strangers = missed().filter(|own| !is_known(own)).map(|own| own.code);
        let is_one_opt_out = strangers.next().is_none_or(|first| strangers.all(|other| other == first));
        if is_one_opt_out && 4 * missed().count() < 3 * groups.count && !missed().any(is_known) {
            let mut reading = plain.clone();
            reading.option("choice", Some(choice.name));
            let same = Expr::binary(Operator::Equal, choice.expression(), alternative.expression());
            reading.data.choice =
                if is_repeated { reading.define("chosen", same) } else { reading.data.choice };
            reading
                .assumptions
                .push(format!("`{}` holds the choice, as the code of the alternative.", choice.name));
            let mut reading = laid_out(reading, tasks, Some(alternative), missed().count());
            let code = missed().next().map(|own| own.cell.label()).filter(|code| code != "none");
            reading.data.alternatives.iter_mut().for_each(|opt_out| opt_out.code.clone_from(&code));
            return Ok(Some(reading));
        }
    }
    Ok(None)
}

/// The columns that could name the alternatives, the likeliest first: they differ on every row of a task.
fn alternatives<'a>(plain: &Reading<'a>, tasks: &Tasks, options: &InitOptions) -> Result<Vec<&'a Field<'a>>> {
    let is_named =
        |field: &Field| ALTERNATIVE.make(&field.words) || field.words.last().is_some_and(|own| own == "id");
    let is_text = |field: &Field| field.levels.iter().all(|level| level.cell.number.is_nan());
    let mut found = plain.fields.given(options.alternative.as_ref(), |field| {
        let is_whole = field.levels.len() == tasks.most_rows && !field.is_binary();
        let is_short = field.levels.len() <= tasks.most_rows.max(tasks.groups.count / 10);
        ((is_whole && (is_text(field) || field.is_numbering())) || (is_short && is_named(field)))
            && field.name != plain.choice.name
            && !field.has_gaps()
            && field.is_distinct_in(&tasks.groups)
    })?;
    // Words that go one to one with the numbers of a named column are its labels.
    let named: Vec<_> = found.iter().filter(|own| is_named(own)).map(|own| Groups::by(&own.codes)).collect();
    found.sort_by_cached_key(|own| (!named.contains(&Groups::by(&own.codes)), !is_text(own), !is_named(own)));
    Ok(found)
}

/// Adds the tasks, the alternatives, and as families the columns that differ within tasks.
fn laid_out<'a>(
    mut reading: Reading<'a>,
    tasks: &Tasks<'a>,
    alternative: Option<&Field>,
    unmarked: usize,
) -> Reading<'a> {
    let columns = [("task", Some(tasks.task)), ("person", tasks.within), ("alternative", alternative)];
    [reading.data.task, reading.data.person, reading.data.alternative] = columns.map(|(option, field)| {
        let name = field?.name;
        reading.options.extend([format!("--{option}"), name.to_owned()]);
        Some(name.to_owned())
    });
    let naming = alternative.map_or("No column".to_owned(), |field| format!("`{}`", field.name));
    let task = tasks.task.name;
    reading
        .assumptions
        .push(format!("The data are long, and `{task}` numbers the tasks. {naming} names the alternatives."));
    if unmarked > 0 {
        let rows =
            (1..=tasks.most_rows).filter(|_| alternative.is_none()).map(|number| (number.to_string(), false));
        let spec = |(name, is_opt_out)| AlternativeSpec { name, is_opt_out, ..AlternativeSpec::default() };
        reading.data.alternatives = rows.chain([("none".to_owned(), true)]).map(spec).collect();
        let count = tasks.groups.count;
        reading.doubts.push(format!(
            "No row is chosen in {unmarked} of {count} tasks, which are taken to choose none."
        ));
    }
    reading.tasks = tasks.groups.clone();
    let varying = reading.unused().into_iter().filter(|field| !field.is_constant_in(&tasks.groups));
    reading.families =
        varying.map(|field| Family { stem: field.words.clone(), columns: vec![Some(field)] }).collect();
    reading
}
