//! Discrete choice modelling: logit and regret models, and a search for their specification.
//!
//! A [`Spec`] is a model file and a [`Table`] is its data. [`estimate`] gives a [`Fit`].
//!
//! ```
//! let model = r#"
//!     data = { choice = "choice" }
//!     alternatives = { bus = {}, car = {} }
//!     utility = { all = "b_time * time_{alt}" }
//!     coefficients = { b_time = { start = -0.1 } }
//!     simulate = { persons = 2000, columns = { "time_{alt}" = "uniform(10, 60)" } }
//! "#;
//! let spec = electio::Spec::parse(model, "model.toml", ".")?;
//! let table = electio::simulate(&spec, None, 1)?.table;
//!
//! let fit = electio::estimate(&spec, &table, Default::default())?;
//! fit.ensure_converged()?;
//! assert!((fit.parameters[0].estimate + 0.1).abs() < 0.01);
//! println!("{fit}");
//! # Ok::<(), electio::Error>(())
//! ```

pub mod analysis;
pub mod description;
pub mod design;
pub mod error;
pub mod fit;
pub mod limits;
pub mod report;
pub mod search;
pub mod spec;

mod check;
mod compare;
mod export;
mod init;
mod prediction;
mod progress;
mod simulate;
mod store;
mod text;

pub use check::{AlternativeSummary, Audit, ColumnSummary, check};
pub use compare::{ComparedFit, Comparison, Contender, compare};
pub use electio_table::{Column, ReadOptions, Table};
pub use error::{Error, ErrorKind, Result};
pub use export::{ExportOptions, Target, export};
pub use fit::{Fit, FitOptions, estimate};
pub use init::{Draft, InitOptions, LeftOut, init};
pub use progress::{Progress, Silent};
pub use report::Reported;
pub use search::{SearchOptions, SearchResult, SearchSpec, search};
pub use simulate::{Simulated, simulate};
pub use spec::Spec;
pub use store::{FORMAT_VERSION, Folder, Output, Stored};
