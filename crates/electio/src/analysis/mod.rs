//! What a fit is for: forecasts, calibration, validation, willingness to pay, part-worths, elasticities and tests.
//!
//! Each function takes a converged [`Fit`](crate::Fit) and a [`Table`](crate::Table), which
//! [`Fit::read_data`](crate::Fit::read_data) finds for a saved fit. Each result is [`Tabulated`](crate::report::Tabulated).
//!
//! ```
//! use electio::analysis::{PredictOptions, predict};
//! # let model = r#"
//! #     data = { choice = "choice" }
//! #     alternatives = { bus = {}, car = {} }
//! #     utility = { all = "b_time * time_{alt}" }
//! #     coefficients = { b_time = { start = -0.1 } }
//! #     simulate = { persons = 500, columns = { "time_{alt}" = "uniform(10, 60)" } }
//! # "#;
//! # let spec = electio::Spec::parse(model, "model.toml", ".")?;
//! # let table = electio::simulate(&spec, None, 1)?.table;
//! let fit = electio::estimate(&spec, &table, Default::default())?;
//! let mut options = PredictOptions::default();
//! options.scenario.set.push("time_car = time_car + 10".into());
//! let forecast = predict(&fit, &table, &options)?;
//! assert!(forecast.alternatives[0].change.unwrap().estimate > 0.0);
//! # Ok::<(), electio::Error>(())
//! ```

mod answers;
mod bootstrap;
mod by_task;
mod calibration;
mod derive;
mod difference;
mod direction;
mod elasticities;
pub(crate) mod evidence;
mod fitted;
pub(crate) mod hypotheses;
mod individuals;
mod inputs;
mod levels;
mod market;
mod moments;
mod nesting;
mod pair;
mod parameter_change;
mod partworths;
mod predict;
mod profiles;
mod range;
mod regret;
mod roster;
mod saved;
mod scenario;
mod substitution;
mod surplus;
mod uncertainty;
mod usage;
mod validate;
mod weighted;
mod wtp;

pub use self::answers::{AnswerForecast, AnswerScore};
pub use self::bootstrap::{
    Bootstrap, BootstrapExecutor, BootstrapJob, BootstrapOptions, BootstrapOutcome, BootstrapWorker,
    Resampled, Threads, bootstrap,
};
pub use self::calibration::{CalibrateOptions, Targets, calibrate};
pub use self::derive::{Derived, DerivedValue, derive};
pub use self::elasticities::{Effect, Elasticities, ElasticityOptions, elasticities};
pub use self::hypotheses::{BenAkivaSwait, LikelihoodRatio, PairTest, Tested, Vuong, test};
pub use self::individuals::{IndividualOptions, Individuals, Person, individuals};
pub use self::market::{MarketOptions, market};
pub use self::partworths::{PartworthOptions, partworths};
pub use self::predict::{Forecast, Market, MarketCase, PredictOptions, Prediction, Sweep, predict};
pub use self::profiles::{ProfileRow, Profiles, profiles};
pub use self::regret::{AttributeProfundity, Profundity, profundity};
pub use self::scenario::Scenario;
pub use self::substitution::Substitution;
pub use self::surplus::Surplus;
pub use self::validate::{Score, ValidateOptions, Validation, validate};
pub use self::weighted::Quantile;
pub use self::wtp::{ClassRatio, Statistic, Wtp, WtpOptions, wtp};
pub use crate::fit::{Partworths, Quantity};

/// Numbers by name, in the model's order.
pub type Named = serde_json::Map<String, serde_json::Value>;

pub(crate) fn named<'a>(
    names: impl IntoIterator<Item = &'a String>,
    values: impl IntoIterator<Item = f64>,
) -> Named {
    names.into_iter().cloned().zip(values.into_iter().map(Into::into)).collect()
}
