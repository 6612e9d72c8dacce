//! A function of the estimates, with its errors.

use serde::{Deserialize, Serialize};

/// An estimate with its errors by the delta method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quantity {
    /// The value at the estimates.
    pub estimate: f64,
    /// Its standard error from the classical covariance.
    pub std_error: Option<f64>,
    /// The same from the robust covariance.
    pub robust_std_error: Option<f64>,
    /// The lower end of the 95% interval, from the robust error.
    pub lower: Option<f64>,
    /// The upper end.
    pub upper: Option<f64>,
}
