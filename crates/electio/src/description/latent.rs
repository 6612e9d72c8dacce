//! The latent variables of a model, and the coefficients that act through them. A model file declares neither, so both are
//! read off its terms.

use std::collections::BTreeSet;

use super::{Description, Term};

impl Description {
    /// The latent variables: the random coefficients in the mean of an outcome that act through other coefficients, or on
    /// more than that one outcome.
    pub fn latent_variables(&self) -> Vec<usize> {
        let is_latent = |&k: &usize| {
            let measures =
                self.outcomes.iter().filter(|own| own.mean.iter().any(|term| term.holds(k))).count();
            let is_in_utility = self.terms.iter().any(|term| self.term_reads(term, k));
            let is_loaded =
                self.all_terms().any(|term| term.coefficients.contains(&k) && term.coefficients.len() > 1);
            self.coefficients[k].distribution.is_some()
                && measures > 0
                && (measures > 1 || is_in_utility || is_loaded)
        };
        (0..if self.outcomes.is_empty() { 0 } else { self.coefficients.len() }).filter(is_latent).collect()
    }

    /// Whether a term holds a coefficient, or a derived one that is made of it.
    pub(crate) fn term_reads(&self, term: &Term, coefficient: usize) -> bool {
        term.holds(coefficient) || term.coefficients.iter().any(|&k| self.sources(k).contains(&coefficient))
    }

    /// The coefficient that multiplies a latent variable wherever that stands, as `s` does in `g * age + s * z`.
    pub(crate) fn scale_of(&self, latent: usize) -> Option<usize> {
        let uses = || self.all_terms().filter(|term| term.coefficients.contains(&latent));
        let is_scale = |k: &usize| *k != latent && uses().all(|term| term.coefficients.contains(k));
        uses().next()?.coefficients.iter().copied().find(is_scale).filter(|_| self.places(latent).len() > 1)
    }

    /// The expressions that a coefficient stands in, each with what multiplies it there.
    fn places(&self, coefficient: usize) -> BTreeSet<(&str, BTreeSet<usize>)> {
        let uses = self.all_terms().filter(|term| term.coefficients.contains(&coefficient));
        let others = |term: &Term| term.coefficients.iter().copied().filter(|&k| k != coefficient).collect();
        uses.map(|term| (term.key.as_str(), others(term))).collect()
    }

    /// The coefficients of a structural equation that is written out, such as `g` in `g * age + s * z`. They stand wherever the
    /// draw does, with the same factors.
    fn structural(&self, latent: usize) -> impl Iterator<Item = usize> {
        let scale = self.scale_of(latent);
        let without_scale = |(key, factors): (_, BTreeSet<usize>)| {
            (key, factors.into_iter().filter(|&k| Some(k) != scale).collect())
        };
        let places: BTreeSet<_> = self.places(latent).into_iter().map(without_scale).collect();
        (0..self.coefficients.len()).filter(move |&k| {
            let own = &self.coefficients[k];
            own.distribution.is_none()
                && own.formula.is_none()
                && places.len() > 1
                && self.places(k) == places
        })
    }

    /// The loadings: the coefficients that act only through latent variables. They multiply one or each other, or stand in its
    /// structural equation.
    pub(crate) fn loadings(&self) -> Vec<usize> {
        let mut known = self.latent_variables();
        let latent = known.len();
        if latent == 0 {
            return known;
        }
        known.extend(BTreeSet::from_iter(known.iter().flat_map(|&k| self.structural(k))));
        loop {
            let only_multiplies = |&k: &usize| {
                let mut terms = self.all_terms().filter(|term| self.term_reads(term, k)).peekable();
                !known.contains(&k)
                    && self.coefficients[k].formula.is_none()
                    && terms.peek().is_some()
                    && terms.all(|term| term.coefficients.iter().any(|factor| known.contains(factor)))
            };
            let Some(next) = (0..self.coefficients.len()).find(only_multiplies) else { break };
            known.push(next);
        }
        known.split_off(latent)
    }
}
