//! Tests of the program as users run it.

mod analysis;
mod example;
#[cfg(unix)]
mod manual;
mod program;
mod reports;
