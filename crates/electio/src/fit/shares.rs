//! Observed against predicted shares, which a fit keeps so that its report needs no data.

use electio_table::Table;

use super::result::{AnswerShare, Fit, MarketShare};
use crate::design::{Design, Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::prediction::{
    PredictionDraws, Series, ShareFit, answer_cells, expected_answers, probabilities, series, series_means,
};
use crate::spec::{DrawKind, Spec};

/// The draws of all people together, unless the model fixes its own. They give a share to about 0.0002, at a small part
/// of the cost of the fit.
const TOTAL_DRAWS: usize = 1 << 16;

impl Fit {
    /// A stored fit that lacks [`Fit::shares`] with those of the table that was fitted.
    pub fn with_shares(&self, table: &Table) -> Result<Self> {
        self.require_a_maximum("a check of the fitted shares")?;
        let spec = self.record.spec()?;
        Ok(Self { shares: self.market_shares(&spec, &self.rebuild(&spec, table)?.1), ..self.clone() })
    }

    fn draws_for_shares(&self, spec: &Spec) -> PredictionDraws {
        let draws = PredictionDraws::of(&spec.draws);
        if spec.draws.kind == DrawKind::Adaptive { draws.thinned(TOTAL_DRAWS, self.persons) } else { draws }
    }

    /// The answers in the design that was fitted. A fit that did not converge has none.
    pub(super) fn answer_shares(&self, spec: &Spec, design: &Design) -> Vec<AnswerShare> {
        if !self.converged {
            return Vec::new();
        }
        let (cells, expected) = (
            answer_cells(design),
            expected_answers(design, &self.solution.values, self.draws_for_shares(spec)),
        );
        let of_answered =
            cells.iter().zip(expected).map(|(cell, own)| if cell.observed.is_nan() { f64::NAN } else { own });
        let (observed, predicted) =
            (series_means(&cells, cells.iter().map(|cell| cell.observed)), series_means(&cells, of_answered));
        let share = |(j, Series { outcome, level, .. }): (usize, Series)| AnswerShare {
            outcome: outcome.to_owned(),
            level: level.map(str::to_owned),
            observed: observed[j],
            predicted: predicted[j],
        };
        series(&design.description)
            .into_iter()
            .enumerate()
            .map(share)
            .filter(|own| own.predicted.is_finite())
            .collect()
    }

    /// The same for the shares of the alternatives.
    pub(super) fn market_shares(&self, spec: &Spec, design: &Design) -> Option<Vec<MarketShare>> {
        // Shares among sampled alternatives are no prediction.
        if !self.converged || spec.data.lacks_choice || spec.data.sample.is_some() {
            return None;
        }
        let probabilities = probabilities(design, &self.solution.values, self.draws_for_shares(spec));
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
                .with_help("name the original data, with all of their digits, or estimate the model again"));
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
