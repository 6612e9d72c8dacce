//! The search for a specification.
#![allow(dead_code)]

mod file;
mod result;

pub use self::file::{Method, Objective, SearchSpec};
pub use self::result::{Decision, Dropped, Ending, Figures, Kind, Member, Scored, SearchResult, SplitSizes};
