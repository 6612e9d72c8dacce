//! The commands that start from a fit.

use std::path::{Path, PathBuf};

use electio_table::{ReadOptions, Table};
use serde_json::Value;

use super::answer::{Answer, Form};
use super::request::{Data, Request};
use crate::analysis::{
    self, BootstrapExecutor, BootstrapOptions, CalibrateOptions, ElasticityOptions, IndividualOptions,
    MarketOptions, PartworthOptions, PredictOptions, Prediction, Scenario, Targets, Tested, Threads,
    ValidateOptions, WtpOptions,
};
use crate::error::{Error, Result};
use crate::files::NewFile;
use crate::spec::Keyword;
use crate::store::{Analysis, Stored, output};
use crate::{ExportOptions, Fit, Target};

/// Does some work on `fits`, and saves its result.
fn deliver<T: Analysis>(
    request: &Request,
    fits: &[&Fit],
    work: impl FnOnce() -> Result<T>,
) -> Result<Answer> {
    let folder =
        request.folder_for(&T::output(), fits.iter().flat_map(|fit| fit.record.paths().flatten()))?;
    Ok(Answer::analysis(request.form, &work()?, None, folder))
}

/// The same for work on one fit and its data.
fn analyse<T: Analysis>(request: &Request, work: impl FnOnce(&Fit, &Table) -> Result<T>) -> Result<Answer> {
    let fit = request.fit(0)?;
    let table = request.table_of(0, &fit)?;
    deliver(request, &[&fit], || work(&fit, &table))
}

/// Refuses each of these arguments that is given, since it has no meaning `when`.
fn refuse_given(request: &Request, names: &[&str], when: &str) -> Result<()> {
    let is_given = |name: &&&str| {
        let value = request.arguments.0.get(**name);
        value.is_some_and(|own| {
            !own.is_null() && *own != false && own.as_array().is_none_or(|list| !list.is_empty())
        })
    };
    names
        .iter()
        .find(is_given)
        .map_or(Ok(()), |name| Err(Error::input(format!("`{name}` cannot be used {when}"))))
}

/// A table besides the data, such as that of the products.
fn side_table(data: &Data) -> Result<Table> {
    Ok(match data {
        Data::File(path) => Table::read(path, &ReadOptions::default(), None)?,
        Data::Frame(table) | Data::Own(table) => table.clone(),
        Data::Several(..) => return Err(Error::input("give one table of products or targets")),
    })
}

fn market(request: &Request, products: &Data) -> Result<Answer> {
    refuse_given(
        request,
        &["set", "surplus", "probabilities", "logsums", "draw_choices", "ids", "seed"],
        "with `products`",
    )?;
    let options = MarketOptions {
        keep: request.get("keep")?,
        withdraw: request.get("withdraw")?,
        conditional: request.get("conditional")?,
        first_choice: request.get::<Option<bool>>("first_choice")?.unwrap_or(false),
        by: request.get("by")?,
        sweep: request.get("sweep")?,
        of: request.get("of")?,
        draws: request.get("draws")?,
        shares_only: request.get("shares_only")?,
    };
    let products = side_table(products)?;
    analyse(request, |fit, table| analysis::market(fit, table, &products, &options))
}

pub fn predict(request: &Request) -> Result<Answer> {
    let replacements = match &request.products {
        Some(Data::Several(None, tables)) => &tables[..],
        Some(products) => return market(request, products),
        None => &[],
    };
    refuse_given(request, &["first_choice", "by", "sweep", "of"], "without `products`")?;
    let flag = |name: &str| Ok::<_, Error>(request.get::<Option<bool>>(name)?.unwrap_or(false));
    let (logsums, draws_choices) = (flag("logsums")?, flag("draw_choices")?);
    let prints_probabilities = flag("probabilities")? || logsums || draws_choices;
    let is_kept = request.out.is_some() || request.form == Form::Object;
    if !draws_choices {
        refuse_given(request, &["seed"], "without `draw_choices`")?;
    }
    if !(prints_probabilities || is_kept) {
        refuse_given(request, &["ids"], "without `probabilities`, `logsums`, `draw_choices` or `out`")?;
    }
    let fit = request.fit(0)?;
    let data = fit.record.spec()?.data;
    let replacement = |(name, table): &(String, Data)| Ok((name.clone(), table.as_table(&data, name, None)?));
    let options = PredictOptions {
        keep: request.get("keep")?,
        scenario: Scenario {
            set: request.get("set")?,
            withdraw: request.get("withdraw")?,
            replaced: Vec::new(),
        },
        replace: replacements.iter().map(replacement).collect::<Result<_>>()?,
        surplus: request.get("surplus")?,
        conditional: request.get("conditional")?,
        draws: request.get("draws")?,
        shares_only: request.get("shares_only")? || (prints_probabilities && !is_kept),
        probabilities: prints_probabilities || is_kept,
        ids: request.get::<Option<_>>("ids")?.unwrap_or_default(),
        logsums,
        draw_choices: draws_choices.then_some(request.get::<Option<u64>>("seed")?.unwrap_or(1)),
    };
    let table = request.table_of(0, &fit)?;
    let folder = request.folder_for(&Prediction::output(), fit.record.paths().flatten())?;
    let prediction = analysis::predict(&fit, &table, &options)?;
    Ok(Answer::analysis(request.form, &prediction, prediction.probabilities.clone(), folder))
}

pub fn calibrate(request: &Request) -> Result<Answer> {
    let options =
        CalibrateOptions { keep: request.get("keep")?, by: request.get("by")?, progress: &*request.progress };
    let targets = match (&request.products, request.get("shares")?) {
        (Some(table), _) => Targets::from_table(&side_table(table)?, options.by.as_deref()),
        (None, Value::String(text)) => Targets::parse(&text),
        (None, dictionary) => Targets::from_json(&dictionary),
    }?;
    let fit = request.fit(0)?;
    let table = request.table_of(0, &fit)?;
    request.out.as_deref().map(keep_estimates).transpose()?;
    let folder = request.folder_for(&Fit::output(), fit.record.paths().flatten())?;
    let mut calibrated = analysis::calibrate(&fit, &table, &targets, &options)?;
    let mut data = fit.record.spec()?.data;
    request.redirect(0, &mut data);
    calibrated.record.take_paths(&mut data);
    calibrated.add_partworths(|_| folder.is_some().then_some(table));
    Ok(Answer::fit(request.form, &calibrated).saving(folder, |to| calibrated.save_with_report(to)))
}

/// Refuses to save a calibrated fit over an estimated one, which could not be had back from it.
pub(super) fn keep_estimates(out: &Path) -> Result<()> {
    if !Fit::load(out).is_ok_and(|own| own.calibration.is_none()) {
        return Ok(());
    }
    Err(Error::input(format!(
        "{} holds an estimated fit, which a calibrated one would replace",
        out.display()
    ))
    .with_help("save it in a folder of its own"))
}

pub fn validate(request: &Request) -> Result<Answer> {
    let options = ValidateOptions {
        keep: request.get("keep")?,
        folds: request.get("folds")?,
        holdout: request.arguments.number("holdout")?,
        seed: request.get("seed")?,
        progress: &*request.progress,
    };
    analyse(request, |fit, table| analysis::validate(fit, table, &options))
}

pub fn wtp(request: &Request) -> Result<Answer> {
    let scale = request.arguments.number("scale")?;
    let options = WtpOptions { keep: request.get("keep")?, scale, seed: request.get("seed")? };
    let (a, b, fit): (String, String, _) = (request.get("a")?, request.get("b")?, request.fit(0)?);
    // A ratio of fixed coefficients needs no data.
    let table = request.has_data(0).then(|| request.table_of(0, &fit)).transpose()?;
    deliver(request, &[&fit], || analysis::wtp(&fit, table.as_ref(), [&a, &b], &options))
}

pub fn partworths(request: &Request) -> Result<Answer> {
    let options = PartworthOptions {
        keep: request.get("keep")?,
        against: request.get("against")?,
        seed: request.get("seed")?,
    };
    let fit = request.fit(0)?;
    // A saved fit has the usual ones, and then needs no data.
    let kept =
        fit.partworths.as_ref().filter(|_| options == PartworthOptions::default() && !request.has_data(0));
    deliver(request, &[&fit], || {
        kept.cloned().map_or_else(|| analysis::partworths(&fit, &request.table_of(0, &fit)?, &options), Ok)
    })
}

pub fn profiles(request: &Request) -> Result<Answer> {
    let (columns, keep): (Vec<String>, Option<String>) = (request.get("columns")?, request.get("keep")?);
    analyse(request, |fit, table| analysis::profiles(fit, table, &columns, keep.as_deref()))
}

pub fn derive(request: &Request) -> Result<Answer> {
    let (expressions, fit): (Vec<String>, _) = (request.get("expressions")?, request.fit(0)?);
    deliver(request, &[&fit], || analysis::derive(&fit, &expressions, request.get("seed")?))
}

pub fn elasticities(request: &Request) -> Result<Answer> {
    let options = ElasticityOptions {
        columns: request.get("columns")?,
        of: request.get("of")?,
        keep: request.get("keep")?,
        draws: request.get("draws")?,
        progress: &*request.progress,
    };
    analyse(request, |fit, table| analysis::elasticities(fit, table, &options))
}

pub fn individuals(request: &Request) -> Result<Answer> {
    let options = IndividualOptions { keep: request.get("keep")?, worst: request.get("worst")? };
    analyse(request, |fit, table| analysis::individuals(fit, table, &options))
}

pub fn test(request: &Request) -> Result<Answer> {
    let (names, fits): ([String; 2], _) = (request.get("names")?, [request.fit(0)?, request.fit(1)?]);
    let tables = [request.table_of(0, &fits[0])?, request.table_of(1, &fits[1])?];
    let [first, second] = [0, 1].map(|i| Tested { name: &names[i], fit: &fits[i], table: &tables[i] });
    deliver(request, &fits.each_ref(), || analysis::test(first, second, request.get("nested")?))
}

pub fn profundity(request: &Request) -> Result<Answer> {
    let keep: Option<String> = request.get("keep")?;
    analyse(request, |fit, table| analysis::profundity(fit, table, keep.as_deref()))
}

pub fn bootstrap(request: &Request) -> Result<Answer> {
    let options = BootstrapOptions {
        replicates: request.get("replicates")?,
        seed: request.get("seed")?,
        expressions: request.get("derive")?,
        executor: request.cluster.as_deref().map_or(&Threads, |cluster| cluster as &dyn BootstrapExecutor),
        progress: &*request.progress,
    };
    analyse(request, |fit, table| analysis::bootstrap(fit, table, &options))
}

pub fn export(request: &Request) -> Result<Answer> {
    let target = Target::from_name(&request.get::<String>("to")?)?;
    let file: Option<PathBuf> = match request.main_data(0) {
        Some(Data::File(file)) => Some(file.clone()),
        _ => request.get("file")?,
    };
    let options = ExportOptions { data: file.as_deref(), draws: request.get("draws")? };
    let mut answer = Answer::text(crate::export::export(&request.fit(0)?, target, options)?);
    if let Some(folder) = request.folder([])? {
        let name = target.file_name();
        folder.save(&output("export", name), vec![NewFile::text(name, &answer.text)])?;
        answer.remarks.push(format!("Wrote {}", folder.path().join(name).display()));
    }
    Ok(answer)
}
