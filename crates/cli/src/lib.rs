//! The electio command line.
