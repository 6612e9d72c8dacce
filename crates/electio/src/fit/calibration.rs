//! What a fit whose constants were calibrated says of that.

use serde::{Deserialize, Serialize};

/// The targets that a fit's constants were adjusted to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// What divides the tasks into segments, each with targets of its own.
    pub by: Option<String>,
    /// The number of tasks that give the targets.
    pub tasks: usize,
    /// The number of their people.
    pub persons: usize,
    /// The target of each alternative that is on offer, segment by segment.
    pub shares: Vec<CalibratedShare>,
    /// The parameters that were adjusted or added.
    pub constants: Vec<CalibratedConstant>,
    /// What to know about it.
    pub notes: Vec<String>,
}

/// One target, as a fraction of its segment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CalibratedShare {
    /// The segment; `None` for all tasks.
    pub segment: Option<String>,
    /// The alternative.
    pub alternative: String,
    /// Its predicted share before the calibration.
    pub before: f64,
    /// Its share now.
    pub target: f64,
}

/// One parameter that a calibration set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CalibratedConstant {
    /// Its name.
    pub name: String,
    /// Its value before; `None` if the model lacked it.
    pub before: Option<f64>,
    /// Its value now.
    pub calibrated: f64,
}
