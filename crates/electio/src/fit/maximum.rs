//! A maximum of the likelihood, and the verdict on it.

use electio_likelihood::Draws;
use electio_numerics::linear::Matrix;
use electio_numerics::trust_region::Stop;

use super::finding::{Finding, FindingKind};
use super::problem::Problem;
use super::problem::optimiser::Optimum;
use super::result::{Simulation, Starts};
use super::significance::Tests;
use super::verdict::{differing_errors, explain_fault, judge, runaway};

/// The result of a maximisation, whatever its effort.
#[derive(Default)]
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
    /// Whether the optimiser gave up, since it could not reach its floor or was cancelled.
    pub is_abandoned: bool,
    /// Where a second attempt should start, if this one failed and another may not.
    pub(super) restart: Option<Vec<f64>>,
    pub starts: Starts,
    pub simulation: Option<Simulation>,
    /// What a screening that converged has in place of covariances.
    pub tests: Option<Tests>,
}

impl Maximum {
    pub(super) fn new(problem: &Problem, optimum: &Optimum, findings: Vec<Finding>) -> Self {
        Self {
            theta: optimum.theta.clone(),
            log_likelihood: optimum.at.log_likelihood,
            persons: optimum.at.persons.clone(),
            pinned: problem.pinned(optimum),
            findings,
            is_abandoned: optimum.stop == Stop::Abandoned,
            starts: Starts { tried: 1, agreed: 1 },
            ..Self::default()
        }
    }

    /// With the whole verdict, which follows curved ridges too, and the covariances.
    pub(super) fn examined(problem: &Problem, optimum: &Optimum, draws: &mut Draws) -> Self {
        let mut maximum = Self::new(problem, optimum, judge(problem, optimum, draws));
        if !maximum.is_converged() {
            return maximum;
        }
        if let Some(ridge) = runaway::find(problem, optimum, &maximum.pinned, draws) {
            maximum
                .findings
                .insert(0, explain_fault(problem, FindingKind::PerfectPrediction, ridge.parameters));
            maximum.restart = ridge.higher;
        } else if let Some(both) = problem.covariances(optimum) {
            maximum.findings.extend(differing_errors(problem, &both));
            maximum.covariances = Some(both);
        } else {
            maximum.findings.insert(0, Finding::not_concave());
        }
        maximum
    }

    pub fn is_converged(&self) -> bool {
        !self.is_abandoned && !self.findings.iter().any(Finding::is_failure)
    }

    /// A parameter over the larger of its two errors, if it has them.
    pub(super) fn t_ratio(&self, p: usize) -> Option<f64> {
        let [classical, robust] = self.covariances.as_ref()?;
        Some(self.theta[p] / classical[(p, p)].max(robust[(p, p)]).sqrt()).filter(|t| t.is_finite())
    }
}
