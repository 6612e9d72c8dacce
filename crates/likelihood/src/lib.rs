//! Vectorised likelihoods of discrete choice models, with exact derivatives.
//!
//! A person's likelihood is built in layers, and derivatives come back through the same layers:
//!
//! | layer | gives |
//! |---|---|
//! | `integration` | draws and their weights |
//! | `mixing` | the coefficients at a draw, and the sum over latent classes |
//! | `formula` | functions of those coefficients and of data |
//! | `rule` | the probability of the person's choices at those coefficients |
//! | `outcome` | that of their other answers |
//!
//! Every layer works on sixteen lanes. They hold draws of one person while an integral is taken, and sixteen
//! people otherwise. Sums run in a fixed order, so the number of threads changes no digit.
//! `columns` stands beside them: the plain logit alone, for a search that fits it many times.
//! `docs/methods/kernel.md` in the repository derives the formulas of `integration`.

mod batch;
mod centring;
mod columns;
mod derivatives;
mod evaluation;
mod formula;
mod integration;
mod likelihood;
mod mixing;
mod model;
mod outcome;
mod panel;
mod prediction;
mod rule;
mod storage;

pub use centring::Centring;
pub use columns::{Logit, Moments, Offers, Regressor, TaskValues};
pub use evaluation::{Evaluation, Individual, Wanted};
pub use formula::{Curve, CurveData, CurveEvaluator, Formula};
pub use integration::{AdaptiveDraws, Draws, FixedDraws};
pub use likelihood::Likelihood;
pub use model::{
    Class, Coefficient, Distribution, Family, Link, Loading, Model, Nest, Nests, Outcome, Regret, Rule,
    Setting,
};
pub use panel::{Answers, Panel, Stage};
pub use prediction::{Prediction, PredictionOptions};
pub use storage::{CellValues, Compact};
