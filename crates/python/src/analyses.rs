//! The commands that start from a fit.

use electio::analysis::{
    self, BootstrapOptions, Derived, ElasticityOptions, IndividualOptions, PredictOptions, Scenario,
    Tabulated, Tested, Threads, ValidateOptions, Wtp, WtpOptions,
};
use electio::spec::Keyword;
use electio::{ExportOptions, Fit, Result, Table, Target};

use crate::answer::Answer;
use crate::remote::Remote;
use crate::request::Request;

/// Applies the first fit to its data, and saves the result.
fn analyse<T: Tabulated>(request: &Request, work: impl FnOnce(&Fit, &Table) -> Result<T>) -> Result<Answer> {
    let (fit, table) = request.fit_with_data(0)?;
    let folder = request.folder_for(&T::output(), &fit.record.data_path)?;
    Answer::analysis(&work(&fit, &table)?, folder)
}

pub fn predict(request: &Request) -> Result<Answer> {
    let options = PredictOptions {
        keep: request.get("keep")?,
        scenario: Scenario { set: request.get("set")?, withdraw: request.get("withdraw")? },
        surplus: request.get("surplus")?,
        conditional: request.get("conditional")?,
        draws: request.get("draws")?,
        shares_only: request.get("shares_only")?,
        probabilities: true,
    };
    let mut probabilities = None;
    let answer = analyse(request, |fit, table| {
        analysis::predict(fit, table, &options).inspect(|made| probabilities.clone_from(&made.probabilities))
    })?;
    Ok(answer.with_table(probabilities))
}

pub fn validate(request: &Request) -> Result<Answer> {
    let options = ValidateOptions {
        keep: request.get("keep")?,
        folds: request.get("folds")?,
        holdout: request.get("holdout")?,
        seed: request.get("seed")?,
        progress: &*request.link,
    };
    analyse(request, |fit, table| analysis::validate(fit, table, &options))
}

pub fn wtp(request: &Request) -> Result<Answer> {
    let options =
        WtpOptions { keep: request.get("keep")?, scale: request.get("scale")?, seed: request.get("seed")? };
    let (a, b): (String, String) = (request.get("a")?, request.get("b")?);
    // A ratio of fixed coefficients needs no data.
    let table = request.given(0).map(|_| request.fit_with_data(0)).transpose()?.map(|(_, table)| table);
    let fit: Fit = request.options.result(0)?;
    let folder = request.folder_for(&Wtp::output(), &fit.record.data_path)?;
    Answer::analysis(&analysis::wtp(&fit, table.as_ref(), [&a, &b], &options)?, folder)
}

pub fn derive(request: &Request) -> Result<Answer> {
    let (expressions, folder): (Vec<String>, _) =
        (request.get("expressions")?, request.folder_for(&Derived::output(), [])?);
    Answer::analysis(
        &analysis::derive(&request.options.result(0)?, &expressions, request.get("seed")?)?,
        folder,
    )
}

pub fn elasticities(request: &Request) -> Result<Answer> {
    let options = ElasticityOptions {
        columns: request.get("columns")?,
        of: request.get("of")?,
        keep: request.get("keep")?,
        draws: request.get("draws")?,
        progress: &*request.link,
    };
    analyse(request, |fit, table| analysis::elasticities(fit, table, &options))
}

pub fn individuals(request: &Request) -> Result<Answer> {
    let options = IndividualOptions { keep: request.get("keep")?, worst: request.get("worst")? };
    analyse(request, |fit, table| analysis::individuals(fit, table, &options))
}

pub fn test(request: &Request) -> Result<Answer> {
    let ([first, second], nested): ([String; 2], bool) = (request.get("names")?, request.get("nested")?);
    let other = request.fit_with_data(1)?;
    let other = Tested { name: &second, fit: &other.0, table: &other.1 };
    analyse(request, |fit, table| analysis::test(Tested { name: &first, fit, table }, other, nested))
}

pub fn profundity(request: &Request) -> Result<Answer> {
    let keep: Option<String> = request.get("keep")?;
    analyse(request, |fit, table| analysis::profundity(fit, table, keep.as_deref()))
}

pub fn bootstrap(request: &Request) -> Result<Answer> {
    let remote = Remote(request);
    let options = BootstrapOptions {
        replicates: request.get("replicates")?,
        seed: request.get("seed")?,
        expressions: request.get("derive")?,
        executor: if request.get("remote")? { &remote } else { &Threads },
        progress: &*request.link,
    };
    analyse(request, |fit, table| analysis::bootstrap(fit, table, &options))
}

pub fn export(request: &Request) -> Result<Answer> {
    let target = Target::from_name(&request.get::<String>("to")?)?;
    let file: Option<std::path::PathBuf> = request.get("file")?;
    let options = ExportOptions { data: file.as_deref(), draws: request.get("draws")? };
    let script = electio::export(&request.options.result(0)?, target, options)?;
    request.folder([])?.map_or(Ok(()), |folder| folder.write("export", target.file_name(), &script))?;
    Ok(Answer::text(script))
}
