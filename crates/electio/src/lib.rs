//! Discrete choice modelling: logit and regret models, and a search for their specification.

pub mod design;
pub mod error;
pub mod limits;
pub mod spec;

pub use error::{Error, ErrorKind, Result};
