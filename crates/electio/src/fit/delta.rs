//! Standard errors by the delta method.

use electio_numerics::linear::{Column, Matrix};

use super::result::Estimate;

/// A function of the parameters with this gradient.
pub(super) fn delta_method(
    name: String,
    value: f64,
    gradient: &Column,
    covariances: &[Option<Matrix>; 2],
) -> Estimate {
    Estimate::new(name, value, standard_errors(covariances, |own| gradient.dot(&(own * gradient))))
}

pub(super) fn standard_errors(
    covariances: &[Option<Matrix>; 2],
    variance: impl Fn(&Matrix) -> f64,
) -> [Option<f64>; 2] {
    covariances
        .each_ref()
        .map(|own| own.as_ref().map(|own| variance(own).sqrt()).filter(|error| error.is_normal()))
}
