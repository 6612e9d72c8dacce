//! What each command does: choose the data, run, and save. A front end only translates its arguments into a
//! [`Request`], and shows the [`Answer`].
//!
//! Arguments go by the names of the command line's options. In a language with objects, `specs` lists the models
//! (paths, texts or dictionaries) and `results` the JSON of earlier answers. R's `factors` complete the models.

mod analyses;
mod answer;
mod arguments;
mod factors;
mod models;
mod request;
mod results;

pub use self::answer::{Answer, Form};
pub use self::arguments::Arguments;
pub use self::request::{Cluster, Data, Request};
use crate::error::{Error, Result};
pub use crate::store::DRAFT_FILES;

/// Runs a command of the command line, or one on a finished result: `load`, `restore`, `write`, `rank`, `report`,
/// `covariance` or `format`.
pub fn run(command: &str, request: Request) -> Result<Answer> {
    let work = match command {
        "init" => models::init,
        "check" => models::check,
        "estimate" => models::estimate,
        "compare" => models::compare,
        "search" => models::search,
        "simulate" => models::simulate,
        "predict" => analyses::predict,
        "calibrate" => analyses::calibrate,
        "validate" => analyses::validate,
        "wtp" => analyses::wtp,
        "partworths" => analyses::partworths,
        "profiles" => analyses::profiles,
        "derive" => analyses::derive,
        "elasticities" => analyses::elasticities,
        "individuals" => analyses::individuals,
        "test" => analyses::test,
        "profundity" => analyses::profundity,
        "bootstrap" => analyses::bootstrap,
        "export" => analyses::export,
        "load" => results::load,
        "rank" => results::rank,
        "restore" => results::restore,
        "report" => results::report,
        "covariance" => results::covariance,
        "format" => results::format,
        "write" => results::write,
        _ => return Err(Error::input(format!("there is no command `{command}`"))),
    };
    work(&request)
}
