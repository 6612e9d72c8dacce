//! The commands that start from a model, a search file or a bare table.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use electio_table::{ReadOptions, Table};
use serde_json::Value;

use super::answer::{Answer, Form};
use super::request::{Data, Request};
use crate::error::{Error, Result};
use crate::limits;
use crate::spec::{Expr, Keyword, RuleKind};
use crate::store::{DRAFT_FILES, SIMULATED, audit_output, pretty, save_audit, save_draft, save_simulated};
use crate::{Comparison, Contender, Fit, FitOptions, InitOptions, SearchOptions, SearchSpec};

fn fit_options(request: &Request) -> Result<FitOptions<'_>> {
    Ok(FitOptions { starts: request.get("starts")?, progress: &*request.progress })
}

pub fn estimate(request: &Request) -> Result<Answer> {
    let spec = request.model(0)?;
    let folder = request.folder_for(&Fit::output(), spec.data.paths())?;
    let table = request.table(0, &spec.data, spec.wanted_columns())?;
    let mut fit = crate::fit::estimate(&spec, &table, fit_options(request)?)?;
    fit.add_partworths(|_| folder.is_some().then_some(table));
    Ok(Answer::fit(request.form, &fit).saving(folder, |to| fit.save_with_report(to)))
}

pub fn compare(request: &Request) -> Result<Answer> {
    let rules: Vec<String> = request.get("rules")?;
    let rules = rules.iter().map(|rule| RuleKind::from_name(rule)).collect::<Result<Vec<_>>>()?;
    let by: Option<String> = request.get("by")?;
    let classes = request.get::<Option<String>>("classes")?.as_deref().map(class_counts).transpose()?;
    // The groups may be named by a column, or by an expression.
    let groups: Vec<Expr> =
        by.iter().flat_map(|by| [Expr::name(by.trim())].into_iter().chain(Expr::parse(by))).collect();
    let contender = |(index, name)| {
        let spec = request.model(index)?;
        let wanted = spec.data.wanted_columns(spec.expressions().chain(&groups).chain(&spec.observed()));
        Ok(Contender { name, table: request.table(index, &spec.data, wanted)?, spec })
    };
    let contenders =
        model_names(request)?.into_iter().enumerate().map(contender).collect::<Result<Vec<_>>>()?;
    let data = contenders.iter().flat_map(|contender| contender.spec.data.paths());
    let folder = request.folder_for(&Comparison::output(), data)?;
    let options = fit_options(request)?;
    let comparison = match (&contenders[..], classes, by) {
        (_, None, None) => crate::compare::compare(&contenders, &rules, options),
        ([only], Some(counts), None) => crate::compare::compare_classes(only, &counts, &rules, options),
        ([only], None, Some(by)) if rules.is_empty() => crate::compare::compare_groups(only, &by, options),
        _ => Err(Error::input(
            "`classes` and `by` take one model, and `by` takes neither `classes` nor `rules`",
        )
        .with_help("run one comparison for each")),
    }?;
    let comparison = comparison.with_partworths(|fit| {
        let is_own =
            |own: &&Contender| fit.record.spec().is_ok_and(|spec| fit.has_fingerprint_of(&spec, &own.table));
        folder.as_ref().and(contenders.iter().find(is_own)).map(|own| own.table.clone())
    });
    Ok(Answer::comparison(request.form, &comparison).saving(folder, |to| comparison.save_with_report(to)))
}

/// The `names` that are given. Else each file has its stem where that is unique, and other models their numbers.
fn model_names(request: &Request) -> Result<Vec<String>> {
    let given: Option<Vec<String>> = request.get("names")?;
    let Some(specs) = request.get::<Option<Vec<Value>>>("specs")? else {
        return Ok(given.unwrap_or_default());
    };
    let stem = |spec: &Value| {
        let path = Path::new(spec.as_str().filter(|text| !text.contains('\n'))?);
        Some(path.file_stem()?.to_string_lossy().into_owned())
    };
    let name = |(index, spec)| {
        let is_unique = specs.iter().filter(|other| stem(other) == stem(spec)).count() == 1;
        stem(spec).filter(|_| is_unique).unwrap_or_else(|| format!("model {}", index + 1))
    };
    let names = given.unwrap_or_else(|| specs.iter().enumerate().map(name).collect());
    if specs.is_empty() || names.len() != specs.len() || BTreeSet::from_iter(&names).len() != specs.len() {
        return Err(Error::input("`compare` needs at least one model, and a different name for each"));
    }
    Ok(names)
}

/// Reads numbers of classes such as `1..6`, `1-6` or `2,3,5`.
fn class_counts(text: &str) -> Result<Vec<usize>> {
    let run = |part: &str| {
        let (from, to) =
            part.split_once("..").or_else(|| part.split_once(['-', ':'])).unwrap_or((part, part));
        let [from, to] = [from, to].map(|end| end.trim().parse::<usize>().ok());
        Some(from?..=to?).filter(|run| !run.is_empty())
    };
    let runs = text.split(',').map(run).collect::<Option<Vec<_>>>();
    let runs = runs.ok_or_else(|| {
        Error::input(format!("\"{text}\" is no list of numbers of classes")).with_help("write 1..6, or 2,3,5")
    })?;
    runs.iter().try_for_each(|run| limits::CLASSES.check(*run.end()))?;
    Ok(runs.into_iter().flatten().collect())
}

pub fn search(request: &Request) -> Result<Answer> {
    let began = Instant::now();
    let time = request.get::<Option<f64>>("time")?.map(duration).transpose()?;
    let given = || SearchSpec::from_root(&request.arguments.document(0, "the search")?.root());
    let mut spec = request.files.first().map_or_else(given, SearchSpec::read)?;
    spec.seed = request.get::<Option<u64>>("seed")?.unwrap_or(spec.seed);
    request.redirect(0, &mut spec.data);
    let table = request.table(0, &spec.data, spec.data.wanted_columns(&spec.all_expressions()?))?;
    let folder = request.folder(&request.files)?;
    let mut executor = request.cluster.as_ref().map(|cluster| cluster.for_search(&spec, &table));
    let options = SearchOptions {
        time: time.map(|time| time.saturating_sub(began.elapsed())),
        models: request.get("models")?,
        folder: folder.as_ref(),
        executor: executor.as_mut().map(|executor| &mut **executor as _),
        progress: &*request.progress,
    };
    Ok(Answer::search(request.form, &crate::store::search(&spec, &table, options)?))
}

fn duration(seconds: f64) -> Result<Duration> {
    let valid = (seconds > 0.0 && seconds < 1e9).then(|| Duration::from_secs_f64(seconds));
    valid.ok_or_else(|| Error::input("argument `time`: give a number of seconds above 0 and below 1e9"))
}

pub fn simulate(request: &Request) -> Result<Answer> {
    let spec = request.model(0)?;
    let is_generated = request.main_data(0).is_none() && spec.simulate.persons.is_some();
    let folder = request.folder(spec.data.paths().filter(|_| !is_generated))?;
    let has_table = !is_generated && (request.main_data(0).is_some() || spec.data.path.is_some());
    let table = has_table.then(|| request.table(0, &spec.data, None)).transpose()?;
    let simulated = crate::simulate::simulate(&spec, table.as_ref(), spec.draws.seed)?;
    let tasks = format!("{} simulated tasks", simulated.tasks);
    let text = format!("{tasks} of {} people\n", simulated.persons);
    let mut answer = Answer::plain(request.form, "simulate", &simulated, text);
    if let Some(folder) = folder {
        save_simulated(&simulated.table, &folder)?;
        answer.remarks.push(format!("Wrote {tasks} to {}", folder.path().join(SIMULATED).display()));
    }
    answer.table = Some(simulated.table);
    Ok(answer)
}

pub fn check(request: &Request) -> Result<Answer> {
    let spec = request.model(0)?;
    let folder = request.folder_for(&audit_output(), spec.data.paths())?;
    let audit = crate::audit::check(&spec, &request.table(0, &spec.data, spec.wanted_columns())?);
    // An object lists the problems, which a terminal shows as the error.
    let listed = audit.problems.iter().filter(|_| request.form == Form::Object);
    let problems: String = listed.map(|problem| format!("\n{problem}\n")).collect();
    let mut answer = Answer::plain(request.form, "check", &audit, format!("{audit}{problems}"))
        .with_grid("main", audit.columns_grid())
        .with_grid("alternatives", audit.alternatives_grid());
    answer.failure = audit.ensure_sound().err();
    Ok(answer.saving(folder, |to| save_audit(&pretty(&audit), to)))
}

pub fn init(request: &Request) -> Result<Answer> {
    let folder = request.folder([])?;
    folder.iter().try_for_each(|folder| folder.ensure_absent(&DRAFT_FILES))?;
    let mut read = ReadOptions::default();
    read.separator = request.get("separator")?;
    read.decimal = request.get("decimal")?;
    read.encoding = request.get("encoding")?;
    read.header_row = request.get("header_row")?;
    read.sheet = request.get("sheet")?;
    // An object may yet be saved in any folder, so it keeps the absolute path of its data.
    let home = folder.as_ref().filter(|_| request.form != Form::Object);
    let table_in =
        |file| Table::read(file, &read, None).map_err(|error| Error::from(error).concerning_data());
    let (table, path) = match (request.main_data(0), home) {
        (Some(Data::File(file)), Some(home)) => (table_in(file)?, Some(home.path_to(file)?)),
        (Some(Data::File(file)), None) => (table_in(file)?, std::path::absolute(file).ok()),
        (Some(Data::Frame(table) | Data::Own(table)), _) => (table.clone(), None),
        _ => return Err(Error::input("`init` needs a data frame or the path of a data file")),
    };
    let options = InitOptions {
        path,
        read,
        choice: request.get("choice")?,
        chosen: request.get("chosen")?,
        person: request.get("person")?,
        no_person: request.get("no_person")?,
        task: request.get("task")?,
        alternative: request.get("alternative")?,
        wide: request.get("wide")?,
        alternatives: request.get("alternatives")?,
        keep: request.get::<Option<String>>("keep")?.as_deref().map(Expr::parse).transpose()?,
    };
    let draft = crate::init::init(&table, &options, &*request.progress)?;
    folder.map_or(Ok(()), |folder| save_draft([&draft.model, &draft.search], &folder))?;
    Ok(Answer::plain(request.form, "init", &draft, &draft))
}
