//! Vector arithmetic, quasi-random points and a trust-region optimiser for electio.
