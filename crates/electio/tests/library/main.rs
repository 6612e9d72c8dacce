//! Tests of the library through its public interface.

mod analysis;
mod check;
mod design;
mod fit;
mod init;
mod search;
mod spec;
