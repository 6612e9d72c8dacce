//! A maximum of the likelihood, and the verdict on it.

use electio_likelihood::Draws;
use electio_numerics::linear::Matrix;

use super::covariance::covariances;
use super::finding::{Finding, FindingKind};
use super::problem::{Peak, Problem};
use super::result::{Simulation, Starts};
use super::runaway;
use super::verdict::{differing_errors, explain_fault, judge, pinned};

#[derive(Clone, Debug)]
pub(crate) struct Maximum {
    pub theta: Vec<f64>,
    pub log_likelihood: f64,
    /// The root-mean-square error of that.
    pub error: f64,
    /// Each person's log-likelihood.
    pub persons: Vec<f64>,
    /// The estimated parameters that are at a bound or held at a special value.
    pub pinned: Vec<usize>,
    /// The classical and the sandwich covariance.
    pub covariances: Option<[Matrix; 2]>,
    pub findings: Vec<Finding>,
    /// A higher point that the verdict came upon.
    pub higher: Option<Vec<f64>>,
    pub starts: Starts,
    pub simulation: Option<Simulation>,
}

impl Maximum {
    /// Judges the end of a climb.
    pub(super) fn new(problem: &Problem, peak: Peak, draws: &mut Draws) -> Self {
        let (mut findings, pinned) = (judge(problem, &peak, draws), pinned(problem, &peak));
        let (mut higher, mut found) = (None, None);
        if !findings.iter().any(Finding::is_failure) {
            found = covariances(problem, &peak, &pinned);
            if let Some(ridge) = runaway::find(problem, &peak, &pinned, draws) {
                findings.insert(0, explain_fault(problem, FindingKind::PerfectPrediction, ridge.parameters));
                (higher, found) = (ridge.higher, None);
            } else if let Some(both) = &found {
                findings.extend(differing_errors(problem, both));
            } else {
                findings.insert(0, Finding::not_concave());
            }
        }
        Self {
            log_likelihood: peak.at.log_likelihood,
            theta: peak.theta,
            error: 0.0,
            persons: peak.at.persons,
            pinned,
            covariances: found,
            findings,
            higher,
            starts: Starts { tried: 1, agreed: 1 },
            simulation: None,
        }
    }

    pub fn is_converged(&self) -> bool {
        !self.findings.iter().any(Finding::is_failure)
    }

    /// A parameter over the larger of its two errors, if it has them.
    pub(super) fn t_ratio(&self, p: usize) -> Option<f64> {
        let [classical, robust] = self.covariances.as_ref()?;
        Some(self.theta[p] / classical[(p, p)].max(robust[(p, p)]).sqrt()).filter(|t| t.is_finite())
    }
}
