//! Tests of the library through its public interface.

mod analysis;
mod design;
mod spec;
