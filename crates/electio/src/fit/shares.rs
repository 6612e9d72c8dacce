//! Observed against predicted shares, which a fit keeps so that its report needs no data.

use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::Fit;
use crate::design::{Design, Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::prediction::{PredictionDraws, ShareFit};
use crate::spec::{DrawKind, Spec};

/// The draws of all people together, unless the model fixes its own. They give a share to about 0.0002, at a small part
/// of the cost of the fit.
const TOTAL_DRAWS: usize = 1 << 16;

/// One alternative's share of the choices that were fitted, as fractions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarketShare {
    /// The alternative.
    pub alternative: String,
    /// The weighted share of tasks in which it was chosen.
    pub observed: f64,
    /// Its weighted mean probability.
    pub predicted: f64,
    /// The standard error of the difference between the two, from the sampling of people.
    pub std_error: f64,
}

impl Fit {
    /// Fills in [`Fit::shares`], for a stored fit that lacks them, from the table that was fitted.
    pub fn add_shares(&mut self, table: &Table) -> Result<()> {
        if self.converged && self.shares.is_none() {
            let spec = self.record.spec()?;
            self.shares = self.market_shares(&spec, &self.rebuild(&spec, table)?.1);
        }
        Ok(())
    }

    /// The shares in the design that was fitted. A fit that did not converge has none.
    pub(super) fn market_shares(&self, spec: &Spec, design: &Design) -> Option<Vec<MarketShare>> {
        if !self.converged {
            return None;
        }
        let full = PredictionDraws::of(&spec.draws);
        let draws = if spec.draws.kind == DrawKind::Adaptive {
            full.thinned(TOTAL_DRAWS, self.persons)
        } else {
            full
        };
        let ShareFit { observed, predicted, errors, .. } = ShareFit::at(design, &self.solution.values, draws);
        let share = |(j, alternative): (usize, String)| MarketShare {
            alternative,
            observed: observed[j],
            predicted: predicted[j],
            std_error: errors[j],
        };
        // JSON could not hold anything else.
        let are_finite = predicted.iter().chain(&errors).all(|value| value.is_finite());
        are_finite.then(|| design.description.alternatives.iter().cloned().enumerate().map(share).collect())
    }

    /// The observations and the design of the estimation, from the recorded model `spec` and the same data.
    pub(crate) fn rebuild(&self, spec: &Spec, table: &Table) -> Result<(Sample, Design)> {
        if !self.has_fingerprint_of(spec, table) {
            return Err(Error::input(format!("{} does not hold the data that were fitted", table.source()))
                .with_help("name the original data, or estimate the model again"));
        }
        let sample = Sample::new(&spec.data, table, &SampleOptions::default())?;
        let design = Design::new(spec, &sample)?;
        let names = design.description.parameters.iter().map(|parameter| &parameter.name);
        if !names.eq(&self.solution.names)
            || self.solution.values.len() != design.description.parameters.len()
        {
            return Err(Error::input("the saved estimates do not belong to the saved model")
                .with_help("estimate the model again"));
        }
        Ok((sample, design))
    }
}
