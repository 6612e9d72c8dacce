//! Observed against predicted shares, which a fit keeps so that its report needs no data.

use electio_table::Table;

use super::result::{Fit, MarketShare};
use crate::design::{Design, Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::prediction::{PredictionDraws, ShareFit, probabilities};
use crate::spec::{DrawKind, Spec};

/// The draws of all people together, unless the model fixes its own. They give a share to about 0.0002, at a small part
/// of the cost of the fit.
const TOTAL_DRAWS: usize = 1 << 16;

impl Fit {
    /// A stored fit that lacks [`Fit::shares`] with those of the table that was fitted.
    pub fn with_shares(&self, table: &Table) -> Result<Self> {
        let spec = self.record.spec()?;
        Ok(Self { shares: self.market_shares(&spec, &self.rebuild(&spec, table)?.1), ..self.clone() })
    }

    /// The shares in the design that was fitted. A fit that did not converge has none.
    pub(super) fn market_shares(&self, spec: &Spec, design: &Design) -> Option<Vec<MarketShare>> {
        if !self.converged {
            return None;
        }
        let mut draws = PredictionDraws::of(&spec.draws);
        if spec.draws.kind == DrawKind::Adaptive {
            draws = draws.thinned(TOTAL_DRAWS, self.persons);
        }
        let probabilities = probabilities(design, &self.solution.values, draws);
        let ShareFit { observed, predicted, errors, .. } = ShareFit::new(design, &probabilities);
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
