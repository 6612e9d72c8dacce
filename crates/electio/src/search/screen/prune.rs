//! Removes what a fitted model's Wald tests do not support.

use super::Evaluator;
use crate::fit::chi_squared_tail;
use crate::search::space::{Place, Specification, Term};
use crate::spec::DistributionKind;

/// The Wald tests of a fitted specification.
pub(super) struct Significance<'a> {
    pub evaluator: &'a Evaluator,
    pub specification: &'a Specification,
    /// Where the parameters of each term are.
    pub places: &'a [Place],
    /// The statistic for some parameters being 0.
    pub wald: &'a dyn Fn(&[usize]) -> Option<f64>,
}

impl Significance<'_> {
    pub fn place(&self, term: &Term) -> &Place {
        &self.places[self.specification.terms.partition_point(|other| other < term)]
    }

    /// The parameters that are 0 without these terms. A lognormal has no such values.
    pub fn whole(&self, terms: &[Term]) -> Option<Vec<usize>> {
        let of_term = |term: &Term| {
            (!term.distribution.is_some_and(DistributionKind::is_lognormal)).then(|| self.place(term).all())
        };
        Some(terms.iter().map(of_term).collect::<Option<Vec<_>>>()?.concat())
    }

    /// The shifts of one of a term's interactions, in every class.
    pub fn shifts_of(&self, term: &Term, partner: usize) -> Vec<usize> {
        let count = |&other: &usize| self.evaluator.space.candidates[other].covariate_count();
        let owners =
            term.interactions.iter().flat_map(|other| std::iter::repeat_n(*other, count(other))).cycle();
        self.place(term)
            .shifts
            .iter()
            .zip(owners)
            .filter(|(_, owner)| *owner == partner)
            .map(|(&p, _)| p)
            .collect()
    }

    fn is_insignificant(&self, parameters: &[usize]) -> bool {
        let p_value = || (self.wald)(parameters).map(|wald| chi_squared_tail(wald, parameters.len()));
        !parameters.is_empty() && p_value().is_some_and(|p| p > self.evaluator.settings.significance)
    }

    /// The specification without the terms, spreads and interactions that are insignificant and not required.
    pub fn pruned(&self) -> Specification {
        self.specification.edited(|t, term| {
            let candidate = &self.evaluator.space.candidates[term.candidate];
            let gene = self.specification.gene(term.candidate);
            let may_go = if candidate.together {
                candidate.fewest == 0
            } else {
                candidate.fewest == candidate.required.len()
                    && !term.alternatives.iter().any(|a| candidate.required.contains(a))
            };
            let tested = if candidate.together { gene } else { std::slice::from_ref(term) };
            if may_go && self.whole(tested).is_some_and(|whole| self.is_insignificant(&whole)) {
                return None;
            }
            let is_fixed =
                candidate.distributions.contains(&None) && self.is_insignificant(&self.places[t].spread);
            let mut kept = if is_fixed { term.distributed(None) } else { term.clone() };
            kept.interactions.retain(|&partner| {
                candidate.required_interactions.contains(&partner)
                    || !self.is_insignificant(&self.shifts_of(term, partner))
            });
            Some(kept)
        })
    }
}
