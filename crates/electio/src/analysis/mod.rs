//! What a fit is for: forecasts, validation, willingness to pay, elasticities and tests.

#[allow(dead_code)]
pub(crate) mod shares;
