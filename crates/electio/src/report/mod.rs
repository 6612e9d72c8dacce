//! Results for people: tables, and the formats that show them.

mod comparison;
mod fit;
mod grid;

pub use self::grid::{Cell, Grid, significant};
