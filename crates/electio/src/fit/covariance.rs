//! The covariance of the estimates.

use electio_numerics::linear::{Matrix, inverse, sandwich};

use super::problem::{Peak, Problem};

/// The classical and the sandwich covariance, if the peak is a maximum in the parameters that are not `pinned`.
/// Working coordinates keep the inverse well conditioned.
pub(crate) fn covariances(problem: &Problem, peak: &Peak, pinned: &[usize]) -> Option<[Matrix; 2]> {
    let coordinates = problem.coordinates(&peak.theta, pinned);
    let bread = inverse(&-coordinates.quadratic(&peak.theta, &peak.at, 1.0).hessian)?;
    let jacobian = coordinates.jacobian(&peak.theta);
    let robust = sandwich(&bread, &sandwich(&jacobian, &peak.at.score_products));
    let weight_unit = if problem.likelihood.panel.counts { 1.0 } else { problem.scales.weight };
    Some([bread * weight_unit, robust].map(|matrix| sandwich(&jacobian.transpose(), &matrix)))
}
