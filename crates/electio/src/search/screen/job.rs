//! What passes between a search and whatever fits its models.

use serde::{Deserialize, Serialize};

use crate::search::result::Figures;
use crate::search::space::{Change, Estimates, Specification};

/// One model to fit. It is a few kilobytes of JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Its place among the jobs of the search, from 0.
    pub number: usize,
    pub(crate) specification: Specification,
    /// A related model, whose estimates start the fit.
    pub(crate) parent: Option<(Specification, Estimates)>,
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub figures: Figures,
    pub estimates: Estimates,
    /// Changes, and the gain in log-likelihood that a test expects of each. Those of a plain logit are found when they
    /// are needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<(Change, f32)>,
    /// Whether they cover additions.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_probed: bool,
}

impl Verdict {
    /// A score, unless one of its numbers is not finite.
    pub fn scored(score: Score) -> Self {
        let Figures { log_likelihood, mae, validation_log_likelihood, .. } = score.figures;
        if [Some(log_likelihood), mae, validation_log_likelihood]
            .iter()
            .flatten()
            .all(|number| number.is_finite())
        {
            Self::Scored(Box::new(score))
        } else {
            Self::Failed("a measure of fit is not a number".into())
        }
    }

    /// Why there is no score.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Scored(_) | Self::Abandoned => None,
            Self::Unidentified(cause) | Self::WrongSign(cause) | Self::Failed(cause) => Some(cause),
        }
    }
}
