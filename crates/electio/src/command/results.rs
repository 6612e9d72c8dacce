//! The commands on finished results: load, save, rank, report and format.

use std::path::{Path, PathBuf};

use super::analyses::keep_estimates;
use super::answer::{Answer, Form};
use super::request::{Data, Request};
use crate::analysis::{
    Bootstrap, Derived, Elasticities, Individuals, PairTest, Partworths, Prediction, Profiles, Profundity,
    Validation, Wtp,
};
use crate::error::{Error, Result};
use crate::report::TableFormat;
use crate::spec::Keyword;
use crate::store::{Analysis, Saved, Stored, save_audit, save_draft, save_simulated};
use crate::{Comparison, Fit, SearchResult};

/// What can be done with one kind of analysis, whatever its type.
struct Kind {
    command: &'static str,
    file: &'static str,
    load: fn(Form, &Path) -> Result<Answer>,
    restore: fn(&Request, Form) -> Result<Answer>,
}

const fn analysis<T: Analysis>() -> Kind {
    Kind {
        command: T::COMMAND,
        file: T::FILE,
        load: |form, path| Ok(Answer::analysis(form, &T::load(path)?, None, None)),
        restore: restore_analysis::<T>,
    }
}

static ANALYSES: [Kind; 11] = [
    analysis::<Prediction>(),
    analysis::<Validation>(),
    analysis::<Wtp>(),
    analysis::<Derived>(),
    analysis::<Elasticities>(),
    analysis::<Individuals>(),
    analysis::<PairTest>(),
    analysis::<Profundity>(),
    analysis::<Bootstrap>(),
    analysis::<Partworths>(),
    analysis::<Profiles>(),
];

fn restore_analysis<T: Analysis>(request: &Request, form: Form) -> Result<Answer> {
    let result: T = request.arguments.result(0)?;
    let table = if let Some(Data::Frame(table)) = request.main_data(0) { Some(table.clone()) } else { None };
    Ok(Answer::analysis(form, &result, table, request.folder([])?))
}

/// A result that has a report. A fit that lacks its market shares or part-worths gains them, if its data are still at hand.
fn as_saved(request: &Request) -> Result<Saved> {
    let table = |fit: &Fit| (!request.data.is_empty()).then(|| request.table_of(0, fit).ok()).flatten();
    Ok(match request.get::<String>("kind")?.as_str() {
        Comparison::COMMAND => {
            Saved::Comparison(request.arguments.result::<Comparison>(0)?.with_partworths(table))
        }
        SearchResult::COMMAND => Saved::Search(Box::new(request.arguments.result(0)?)),
        _ => {
            let fit = request.fit(0)?;
            // The estimates are reported even if the shares of an earlier release's fit cannot be computed.
            let completed = fit.shares.is_none().then(|| fit.with_shares(&table(&fit)?).ok()).flatten();
            let mut fit = completed.unwrap_or(fit);
            fit.add_partworths(table);
            Saved::Fit(Box::new(fit))
        }
    })
}

/// Loads a result's file or, from a folder, its fit, comparison or search, or else its only analysis.
pub fn load(request: &Request) -> Result<Answer> {
    let path: PathBuf = request.get("path")?;
    if let Some(analysis) = ANALYSES.iter().find(|analysis| path.ends_with(analysis.file)) {
        return (analysis.load)(request.form, &path);
    }
    let has = |file: &&str| path.join(file).is_file();
    let has_report = [Fit::FILE, Comparison::FILE, SearchResult::FILE].iter().any(has);
    match ANALYSES.iter().filter(|analysis| !has_report && has(&analysis.file)).collect::<Vec<_>>()[..] {
        [] => Ok(Answer::saved(request.form, &Saved::load(&path)?)),
        [only] => (only.load)(request.form, &path),
        [first, ..] => Err(Error::input(format!("{} holds several results", path.display()))
            .with_help(format!("name one of its files, such as {}", first.file))),
    }
}

/// Makes a result again from its JSON, and saves it if there is a folder.
pub fn restore(request: &Request) -> Result<Answer> {
    let kind: String = request.get("kind")?;
    if let Some(analysis) = ANALYSES.iter().find(|analysis| analysis.command == kind) {
        return (analysis.restore)(request, request.form);
    }
    let saved = as_saved(request)?;
    if matches!(&saved, Saved::Fit(fit) if fit.calibration.is_some()) {
        request.out.as_deref().map(keep_estimates).transpose()?;
    }
    request.folder([])?.map_or(Ok(()), |folder| match &saved {
        Saved::Fit(fit) => fit.save_with_report(&folder),
        Saved::Comparison(comparison) => comparison.save_with_report(&folder),
        Saved::Search(search) => search.save_all(&folder),
    })?;
    Ok(Answer::saved(request.form, &saved))
}

/// Saves a result that has no stored form.
pub fn write(request: &Request) -> Result<Answer> {
    let folder = request.folder([])?.ok_or_else(|| Error::input("argument `out`: name a folder"))?;
    match (request.main_data(0), request.get::<Option<[String; 2]>>("drafts")?) {
        (Some(Data::Frame(table)), _) => save_simulated(table, &folder),
        (_, Some([model, search])) => save_draft([&model, &search], &folder),
        _ => save_audit(&request.get::<String>("audit")?, &folder),
    }?;
    Ok(Answer::default())
}

/// Puts fits side by side.
pub fn rank(request: &Request) -> Result<Answer> {
    let names = request.get::<Vec<String>>("names")?.into_iter().enumerate();
    let fits = names.map(|(index, name)| Ok((name, request.fit(index)?))).collect::<Result<_>>()?;
    Ok(Answer::comparison(request.form, &Comparison::of_fits(fits)?))
}

/// The report, as a part of a page or as a whole `page`.
pub fn report(request: &Request) -> Result<Answer> {
    Ok(Answer::report(as_saved(request)?.report(), request.get::<Option<bool>>("page")?.unwrap_or(false)))
}

/// The covariance of a fit's reported parameters, `robust` or classical.
pub fn covariance(request: &Request) -> Result<Answer> {
    let rows = request.fit(0)?.reported_covariance(request.get("robust")?);
    Ok(Answer::plain(request.form, "covariance", &rows, ""))
}

/// The main table in a format for papers.
pub fn format(request: &Request) -> Result<Answer> {
    let format = TableFormat::from_name(&request.get::<String>("format")?)?;
    let kind: String = request.get("kind")?;
    match ANALYSES.iter().find(|analysis| analysis.command == kind) {
        Some(analysis) => (analysis.restore)(request, format.into()),
        None => Ok(Answer::text(as_saved(request)?.main_table().to_format(format))),
    }
}
