//! The commands on finished results: load, save, rank, report and format.

use std::path::{Path, PathBuf};

use electio::analysis::{
    Bootstrap, Derived, Elasticities, Individuals, PairTest, Prediction, Profundity, Tabulated, Validation,
    Wtp,
};
use electio::report::{Saved, TableFormat};
use electio::spec::Keyword;
use electio::{Audit, Comparison, Draft, Error, Fit, Reported, Result, SearchResult, Simulated, Stored};

use crate::answer::Answer;
use crate::request::{Data, Request};

/// What can be done with one kind of analysis, whatever its type.
struct Analysis {
    kind: &'static str,
    file: &'static str,
    load: fn(&Path) -> Result<Answer>,
    restore: fn(&Request) -> Result<Answer>,
    table: fn(&Request) -> Result<electio::report::Grid>,
}

const fn analysis<T: Tabulated>() -> Analysis {
    Analysis {
        kind: T::COMMAND,
        file: T::FILE,
        load: |path| Answer::analysis(&T::load(path)?, None),
        restore: |request| Answer::analysis(&request.options.result::<T>(0)?, request.folder([])?),
        table: |request| Ok(request.options.result::<T>(0)?.table()),
    }
}

static ANALYSES: [Analysis; 9] = [
    Analysis { restore: restore_prediction, ..analysis::<Prediction>() },
    analysis::<Validation>(),
    analysis::<Wtp>(),
    analysis::<Derived>(),
    analysis::<Elasticities>(),
    analysis::<Individuals>(),
    analysis::<PairTest>(),
    analysis::<Profundity>(),
    analysis::<Bootstrap>(),
];

fn restore_prediction(request: &Request) -> Result<Answer> {
    let mut prediction: Prediction = request.options.result(0)?;
    if let Some(Data::Frame(table)) = request.given(0) {
        prediction.probabilities = Some(table.clone());
    }
    Answer::analysis(&prediction, request.folder([])?)
}

fn as_analysis(request: &Request) -> Result<Option<&'static Analysis>> {
    let kind: String = request.get("kind")?;
    Ok(ANALYSES.iter().find(|analysis| analysis.kind == kind))
}

/// A result that has a report. A stored fit that lacks its market shares gains them, if its data are still at hand.
fn as_saved(request: &Request) -> Result<Saved> {
    Ok(match request.get::<String>("kind")?.as_str() {
        Comparison::COMMAND => Saved::Comparison(request.options.result(0)?),
        SearchResult::COMMAND => Saved::Search(Box::new(request.options.result(0)?)),
        _ => {
            let mut fit: Fit = request.options.result(0)?;
            if !request.data.is_empty()
                && let Ok((_, table)) = request.fit_with_data(0)
            {
                // The estimates are reported even if the shares cannot be computed.
                let _ = fit.add_shares(&table);
            }
            Saved::Fit(Box::new(fit))
        }
    })
}

/// Loads a result's file or, from a folder, its fit, comparison or search, or else its only analysis.
pub fn load(request: &Request) -> Result<Answer> {
    let path: PathBuf = request.get("path")?;
    if let Some(analysis) = ANALYSES.iter().find(|analysis| path.ends_with(analysis.file)) {
        return (analysis.load)(&path);
    }
    let has = |file: &&str| path.join(file).is_file();
    let has_report = [Fit::FILE, Comparison::FILE, SearchResult::FILE].iter().any(has);
    match ANALYSES.iter().filter(|analysis| !has_report && has(&analysis.file)).collect::<Vec<_>>()[..] {
        [] => Ok(Answer::saved(&Saved::load(&path)?)),
        [only] => (only.load)(&path),
        [first, ..] => Err(Error::input(format!("{} holds several results", path.display()))
            .with_help(format!("name one of its files, such as {}", first.file))),
    }
}

/// Makes a result again from its JSON, and saves it if there is a folder.
pub fn restore(request: &Request) -> Result<Answer> {
    if let Some(analysis) = as_analysis(request)? {
        return (analysis.restore)(request);
    }
    let saved = as_saved(request)?;
    request.folder([])?.map_or(Ok(()), |folder| match &saved {
        Saved::Fit(fit) => fit.save_with_report(&folder),
        Saved::Comparison(comparison) => comparison.save_with_report(&folder),
        Saved::Search(search) => search.save_all(&folder),
    })?;
    Ok(Answer::saved(&saved))
}

/// Saves a result that has no stored form.
pub fn write(request: &Request) -> Result<Answer> {
    let folder = electio::Folder::create(request.get::<PathBuf>("out")?)?;
    match (request.given(0), request.get::<Option<[String; 2]>>("drafts")?) {
        (Some(Data::Frame(table)), _) => Simulated::save_table(table, &folder),
        (_, Some([model, search])) => {
            folder.write_new(&[(Draft::FILES[0], &model), (Draft::FILES[1], &search)])
        }
        _ => Audit::save_json(&request.get::<String>("audit")?, &folder),
    }?;
    Ok(Answer::default())
}

/// Puts fits side by side.
pub fn rank(request: &Request) -> Result<Answer> {
    let names = request.get::<Vec<String>>("names")?.into_iter().enumerate();
    let fits =
        names.map(|(index, name)| Ok((name, request.options.result(index)?))).collect::<Result<_>>()?;
    Ok(Answer::comparison(&Comparison::of_fits(fits)?))
}

/// The report, as a part of a page.
pub fn report(request: &Request) -> Result<Answer> {
    Ok(Answer::text(as_saved(request)?.report().to_fragment()))
}

/// The main table in a format for papers.
pub fn format(request: &Request) -> Result<Answer> {
    let grid = match as_analysis(request)? {
        Some(analysis) => (analysis.table)(request)?,
        None => as_saved(request)?.main_table(),
    };
    Ok(Answer::text(grid.to_format(TableFormat::from_name(&request.get::<String>("format")?)?)))
}
