//! Vectorised likelihoods of discrete choice models, with exact derivatives.

mod model;
mod panel;

pub use model::{Class, Coefficient, Distribution, Loading, Model, Nests, Regret, Rule, Setting};
pub use panel::{BoxCox, Panel};
