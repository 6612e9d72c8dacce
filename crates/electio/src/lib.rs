//! Discrete choice modelling: logit and regret models, and a search for their specification.
//!
//! A [`Spec`] is a model and a [`Table`] is its data. [`estimate`] gives a [`Fit`], which [`analysis`] puts to use.
//! [`Spec::read`] reads a model file, and [`SpecBuilder`] makes the same in code, with the same checks.
//!
//! ```
//! let spec = electio::SpecBuilder::new()
//!     .set("data", "choice", "choice")
//!     .alternative("bus")
//!     .alternative("car")
//!     .utility("all", "b_time * time_{alt}")
//!     .coefficient("b_time").with("start", -0.1)
//!     .set("simulate", "persons", 2000)
//!     .with("columns", serde_json::json!({ "time_{alt}": "uniform(10, 60)" }))
//!     .build()?;
//! let table = electio::simulate(&spec, None, 1)?.table;
//!
//! // Options may gain fields, so start from their default.
//! let mut options = electio::FitOptions::default();
//! options.starts = Some(2);
//! let fit = electio::estimate(&spec, &table, options)?;
//! fit.ensure_converged()?;
//! assert!((fit.parameters[0].estimate + 0.1).abs() < 0.01);
//! println!("{fit}");
//! # Ok::<(), electio::Error>(())
//! ```

pub mod analysis;
pub mod command;
pub mod description;
pub mod fit;
pub mod report;
pub mod search;
pub mod spec;

mod audit;
pub mod background;
mod compare;
mod design;
mod error;
mod export;
mod files;
mod init;
mod limits;
mod prediction;
mod progress;
mod simulate;
mod store;
mod text;

/// For this project's own tests and benchmarks. Any release may change it.
#[doc(hidden)]
pub mod internals {
    pub use crate::design::{Choices, Design, Sample, SampleOptions};
    pub use crate::spec::Scope;
}

pub use audit::{AlternativeSummary, Audit, ColumnSummary, OutcomeSummary, check};
pub use compare::{
    ClassCriteria, ComparedFit, Comparison, ComparisonKind, Contender, GroupTest, SwaitLouviere, compare,
    compare_classes, compare_groups,
};
pub use electio_table::{Column, ReadOptions, Table};
pub use error::{Error, ErrorKind, Result};
pub use export::{ExportOptions, Target, export};
pub use files::{Folder, Output};
pub use fit::{Fit, FitOptions, estimate};
pub use init::{Draft, InitOptions, LeftOut, init};
pub use progress::{Progress, Silent};
pub use report::Reported;
pub use search::{SearchOptions, SearchResult, SearchSpec};
pub use simulate::{Simulated, simulate};
pub use spec::{Spec, SpecBuilder};
pub use store::{FORMAT_VERSION, Saved, Stored, search};
