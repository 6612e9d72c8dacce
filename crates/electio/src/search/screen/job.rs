//! What passes between a search and whatever fits its models.

use serde::{Deserialize, Serialize};

use crate::search::result::Figures;
use crate::search::space::{Estimates, Specification};

/// One model to fit. It is a kilobyte or two of JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Its place among the jobs of the search, from 0.
    pub number: usize,
    pub(crate) specification: Specification,
    pub(crate) start: Option<Estimates>,
    /// The fit is given up if its information criterion cannot get below this.
    pub(crate) ceiling: Option<f64>,
    /// The criterion to beat. A model near it is measured more closely, and one below it tests its neighbours.
    pub(crate) rival: Option<f64>,
}

/// What came of a [`Job`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The number of the job.
    pub number: usize,
    pub(crate) verdict: Verdict,
    /// The model without its insignificant or wrongly signed terms, if it has any that may go.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) pruned: Option<Specification>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Scored(Box<Score>),
    /// It could not get below the job's ceiling.
    #[serde(rename = "hopeless")]
    Abandoned,
    Unidentified(String),
    WrongSign(String),
    Failed(String),
}

/// A converged fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub figures: Figures,
    pub estimates: Estimates,
    /// Positions in the list of its neighbours, and the change in log-likelihood that a test expects of each.
    #[serde(rename = "hints")]
    pub expected_gains: Vec<(usize, f32)>,
}

impl Verdict {
    /// Why there is no score.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Scored(_) | Self::Abandoned => None,
            Self::Unidentified(cause) | Self::WrongSign(cause) | Self::Failed(cause) => Some(cause),
        }
    }
}
