//! What the tests between models read of each.

use crate::design::Sample;
use crate::fit::Fit;
use crate::spec::Spec;

/// A fit with what its tests read.
pub(crate) struct Evidence<'a> {
    pub name: &'a str,
    pub fit: &'a Fit,
    pub spec: Spec,
    pub sample: &'a Sample,
    /// Each person's log-likelihood.
    pub persons: &'a [f64],
}

impl Evidence<'_> {
    /// The log-likelihood with one person's weight as 1. The unit is the sample's, since a stored fit may lack it.
    pub(super) fn log_likelihood(&self) -> f64 {
        self.fit.log_likelihood / self.sample.weight_unit()
    }

    pub(super) fn simulation_error(&self) -> f64 {
        self.fit.simulation_error / self.sample.weight_unit()
    }

    pub(super) fn parameters(&self) -> f64 {
        self.fit.estimated_parameters as f64
    }
}
