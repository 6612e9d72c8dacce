//! Results for people: tables, and the formats that show them.

mod analyses;
mod audit;
mod calibration;
mod classes;
mod comparison;
mod fit;
mod formats;
mod gains;
mod grid;
mod labels;
mod lines;
mod markup;
mod page;
mod pages;
mod plot;
mod ranking;
mod search;
mod subgroups;

pub use self::analyses::Tabulated;
pub use self::formats::TableFormat;
pub use self::grid::{Cell, Grid, significant};
pub(crate) use self::page::Illustrated;
pub use self::page::Report;
pub use self::pages::Reported;
