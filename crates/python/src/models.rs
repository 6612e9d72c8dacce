//! The commands that start from a model, a search file or a bare table.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use electio::spec::{Expr, Keyword, RuleKind};
use electio::{
    Audit, Comparison, Contender, Draft, Error, Fit, FitOptions, InitOptions, ReadOptions, Reported, Result,
    SearchOptions, Simulated, Table,
};
use pyo3::prelude::*;

use crate::answer::Answer;
use crate::exception;
use crate::remote::Remote;
use crate::request::{Data, Options, Request, frame_or_file};

/// Whether the one model or search in `options` reads each of these columns.
#[pyfunction]
pub fn wanted(command: &str, options: &str, names: Vec<String>) -> PyResult<Vec<bool>> {
    let columns = |options: Options| {
        if command == "search" {
            let search = options.search()?;
            return Ok(search.data.wanted_columns(&search.all_expressions()?));
        }
        let spec = options.model(0)?;
        Ok(spec.data.wanted_columns(spec.expressions()))
    };
    let wanted = Options::parse(options).and_then(columns).map_err(exception)?;
    Ok(names.iter().map(|name| Table::is_wanted(name, wanted.as_deref())).collect())
}

fn fit_options(request: &Request) -> Result<FitOptions<'_>> {
    Ok(FitOptions { starts: request.get("starts")?, progress: &*request.link })
}

pub fn estimate(request: &Request) -> Result<Answer> {
    let (spec, table) = request.model_with_data(0)?;
    let folder = request.folder_for(&Fit::output(), &spec.data.path)?;
    let fit = electio::estimate(&spec, &table, fit_options(request)?)?;
    folder.map_or(Ok(()), |folder| fit.save_with_report(&folder))?;
    Ok(Answer::fit(&fit).with_verdict(fit.ensure_converged()))
}

pub fn compare(request: &Request) -> Result<Answer> {
    let rules: Vec<String> = request.get("rules")?;
    let rules = rules.iter().map(|rule| RuleKind::from_name(rule)).collect::<Result<Vec<_>>>()?;
    let contender =
        |(index, name)| request.model_with_data(index).map(|(spec, table)| Contender { name, spec, table });
    let names: Vec<String> = request.get("names")?;
    let contenders = names.into_iter().enumerate().map(contender).collect::<Result<Vec<_>>>()?;
    let data = contenders.iter().flat_map(|contender| &contender.spec.data.path);
    let folder = request.folder_for(&Comparison::output(), data)?;
    let comparison = electio::compare(&contenders, &rules, fit_options(request)?)?;
    folder.map_or(Ok(()), |folder| comparison.save_with_report(&folder))?;
    Ok(Answer::comparison(&comparison).with_verdict(comparison.ensure_converged()))
}

pub fn search(request: &Request) -> Result<Answer> {
    let began = Instant::now();
    let time = request.get::<Option<f64>>("time")?.map(duration).transpose()?;
    let mut spec = request.options.search()?;
    spec.seed = request.get::<Option<u64>>("seed")?.unwrap_or(spec.seed);
    let frame = request.redirect(0, &mut spec.data);
    let table = frame_or_file(frame, &spec.data, || spec.read_data(None))?;
    let folder = request.folder([])?;
    let mut remote = request.get::<bool>("remote")?.then(|| Remote::for_search(request, &spec, &table));
    let options = SearchOptions {
        time: time.map(|time| time.saturating_sub(began.elapsed())),
        models: request.get("models")?,
        folder: folder.as_ref(),
        executor: remote.as_mut().map(|remote| remote as _),
        progress: &*request.link,
    };
    Ok(Answer::search(&electio::search(&spec, &table, options)?))
}

fn duration(seconds: f64) -> Result<Duration> {
    let valid = (seconds > 0.0 && seconds < 1e9).then(|| Duration::from_secs_f64(seconds));
    valid.ok_or_else(|| Error::input("argument `time`: give a number of seconds above 0 and below 1e9"))
}

pub fn simulate(request: &Request) -> Result<Answer> {
    let (spec, frame) = request.model(0)?;
    let is_generated = request.given(0).is_none() && spec.simulate.persons.is_some();
    let path = spec.data.path.as_ref().filter(|_| !is_generated);
    let folder = request.folder(path)?;
    let file = path.map(|path| Table::read(path, &spec.data.read, None)).transpose()?;
    let simulated = electio::simulate(&spec, frame.or(file).as_ref(), spec.draws.seed)?;
    folder.map_or(Ok(()), |folder| Simulated::save_table(&simulated.table, &folder))?;
    let text = format!("{} simulated tasks of {} people\n", simulated.tasks, simulated.persons);
    Ok(Answer::plain("simulate", &simulated, text).with_table(Some(simulated.table)))
}

pub fn check(request: &Request) -> Result<Answer> {
    let (spec, table) = request.model_with_data(0)?;
    let folder = request.folder_for(&Audit::output(), &spec.data.path)?;
    let audit = electio::check(&spec, &table);
    folder.map_or(Ok(()), |folder| audit.save(&folder))?;
    let problems: String = audit.problems.iter().map(|problem| format!("\n{problem}\n")).collect();
    Ok(Answer::plain("check", &audit, format!("{audit}{problems}"))
        .with_grid("main", audit.columns_grid())
        .with_grid("alternatives", audit.alternatives_grid()))
}

pub fn init(request: &Request) -> Result<Answer> {
    let folder = request.folder([])?;
    folder.iter().try_for_each(|folder| folder.ensure_absent(&Draft::FILES))?;
    let read = ReadOptions {
        separator: request.get("separator")?,
        decimal: request.get("decimal")?,
        encoding: request.get("encoding")?,
        header_row: request.get("header_row")?,
        sheet: request.get("sheet")?,
    };
    let (table, path): (Table, Option<PathBuf>) = match request.given(0) {
        Some(Data::File(file)) => (Table::read(file, &read, None)?, std::path::absolute(file).ok()),
        Some(Data::Frame(table) | Data::Own(table)) => (table.clone(), None),
        None => return Err(Error::input("`init` needs a data frame or the path of a data file")),
    };
    let options = InitOptions {
        path,
        read,
        choice: request.get("choice")?,
        person: request.get("person")?,
        no_person: request.get("no_person")?,
        task: request.get("task")?,
        alternative: request.get("alternative")?,
        wide: request.get("wide")?,
        alternatives: request.get("alternatives")?,
        keep: request.get::<Option<String>>("keep")?.as_deref().map(Expr::parse).transpose()?,
    };
    let draft = electio::init(&table, &options, &*request.link)?;
    folder.map_or(Ok(()), |folder| draft.save(&folder))?;
    Ok(Answer::plain("init", &draft, &draft))
}
