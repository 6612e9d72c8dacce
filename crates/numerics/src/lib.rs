//! Vector arithmetic, quasi-random points and a trust-region optimiser for electio.
//!
//! Nothing here knows about choices.

pub mod lanes;
pub mod lattice;
pub mod linear;
pub mod normal;
pub mod sequence;
pub mod trust_region;

mod elementary;
