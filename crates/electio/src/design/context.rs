//! What every step of building a design reads.

use super::outcomes::Readings;
use super::sample::{Sample, Stages};
use crate::description::Vocabulary;
use crate::spec::{Scope, Spec};

pub(super) struct Context<'a> {
    pub spec: &'a Spec,
    pub sample: &'a Sample,
    /// Where the sample comes from, if its tasks are the stages of rankings.
    pub stages: Option<&'a Stages>,
    pub readings: Option<&'a Readings<'a>>,
    /// That of an earlier fit, in prediction.
    pub vocabulary: Option<&'a Vocabulary>,
    pub scope: Scope<'a>,
    /// In prediction, whether each alternative is ever available.
    pub offered: Option<Vec<bool>>,
}

impl<'a> Context<'a> {
    pub fn new(spec: &'a Spec, sample: &'a Sample, vocabulary: Option<&'a Vocabulary>) -> Self {
        let scope = Scope::new(sample.table(), &spec.data).with_coefficients(&spec.coefficients);
        let offered = vocabulary.map(|_| {
            let mut offered = vec![false; sample.alternatives().len()];
            sample.offer_alternative.iter().for_each(|&alternative| offered[alternative as usize] = true);
            offered
        });
        Self { spec, sample, stages: None, readings: None, vocabulary, scope, offered }
    }

    /// Whether the data must have the columns of an alternative, or of all. New data may lack one that is not on offer.
    pub fn needs(&self, alternative: Option<usize>) -> bool {
        self.offered.as_ref().zip(alternative).is_none_or(|(offered, alternative)| offered[alternative])
    }
}
