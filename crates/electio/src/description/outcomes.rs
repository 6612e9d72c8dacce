//! The answers that a model explains besides its choices, and the latent variables that they measure.

use serde::Serialize;

use super::catalogue::{Catalogue, implied_by};
use super::{Description, Levels, Term};
use crate::error::{Error, Result};
use crate::spec::{Expr, Family, OutcomeSpec, Per, Spec};

/// An ordered or a normal answer: P(level ≤ k) = F((threshold k − mean) / spread).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Its name.
    pub name: String,
    /// Its distribution.
    pub family: Family,
    /// Its levels in their order; none if it is normal.
    pub levels: Vec<String>,
    /// Whether a person answers once, and not in each task.
    pub per_person: bool,
    /// The terms of its mean.
    pub mean: Vec<Term>,
    /// The terms of its spread.
    pub spread: Vec<Term>,
    /// The terms of each threshold.
    pub thresholds: Vec<Vec<Term>>,
}

impl Outcome {
    /// `written` has the terms of each of its expressions, with its place among the parts.
    pub(super) fn new(
        spec: &Spec,
        outcome: &OutcomeSpec,
        written: Vec<(usize, Vec<Term>)>,
        (catalogue, levels): (&Catalogue, &Levels),
    ) -> Result<Self> {
        let key = outcome.path();
        let own = levels.get(&key).filter(|_| outcome.is_ordered()).cloned().unwrap_or_default();
        let thresholds = own.len().saturating_sub(1);
        if outcome.is_ordered() && (own.len() < 2 || ![0, thresholds].contains(&outcome.thresholds.len())) {
            let problem =
                format!("`{}` has {} levels, which need {thresholds} thresholds", outcome.name, own.len());
            let error =
                Error::input(problem).with_help("give one between each two levels, or list the `levels`");
            return Err(spec.data.origin.at_value(error, &format!("{key}.thresholds")));
        }
        let bare = |coefficients| {
            vec![Term {
                alternative: None,
                coefficients,
                data: Expr::Number(1.0),
                curve: None,
                key: key.clone(),
            }]
        };
        let mut parts = vec![Vec::new(); 2 + thresholds];
        parts[1] = bare(Vec::new());
        for (name, role, place) in implied_by(outcome, levels) {
            parts[place] = bare(vec![catalogue.find(role, &name)]);
        }
        written.into_iter().for_each(|(place, terms)| parts[place] = terms);
        Ok(Self {
            name: outcome.name.clone(),
            family: outcome.family,
            levels: own,
            per_person: outcome.per == Some(Per::Person),
            thresholds: parts.split_off(2),
            spread: parts.remove(1),
            mean: parts.remove(0),
        })
    }

    /// The terms of its mean, of its spread, and of each threshold.
    pub fn parts(&self) -> impl Iterator<Item = &[Term]> {
        [&self.mean, &self.spread].into_iter().chain(&self.thresholds).map(Vec::as_slice)
    }

    /// Whether a coefficient stands in it.
    pub fn holds(&self, coefficient: usize) -> bool {
        self.parts().flatten().any(|term| term.holds(coefficient))
    }
}

impl Term {
    /// Whether a coefficient is one of its factors, or stands in its curve.
    pub fn holds(&self, coefficient: usize) -> bool {
        self.coefficients
            .iter()
            .chain(self.curve.iter().flat_map(|own| &own.coefficients))
            .any(|&k| k == coefficient)
    }
}

impl Description {
    /// Refuses an answer that is given once, but holds a coefficient that is drawn for each task.
    pub(super) fn check_outcomes(&self, spec: &Spec) -> Result<()> {
        for outcome in self.outcomes.iter().filter(|outcome| outcome.per_person) {
            let is_stray = |&k: &usize| self.coefficients[k].per_task && outcome.holds(k);
            if let Some(k) = (0..self.coefficients.len()).find(is_stray) {
                let (name, own) = (&self.coefficients[k].name, &outcome.name);
                let error = Error::input(format!(
                    "`{own}` is answered once, but `{name}` is drawn anew in each task"
                ))
                .with_help("give both the same `per`");
                return Err(spec.data.origin.at_value(error, &format!("outcomes.{own}.per")));
            }
        }
        Ok(())
    }

    /// The terms of the utilities, and then those of the outcomes.
    pub fn all_terms(&self) -> impl Iterator<Item = &Term> + Clone {
        let of_outcome = |own| Vec::from_iter(Outcome::parts(own).flatten());
        self.terms.iter().chain(self.outcomes.iter().flat_map(of_outcome))
    }

    /// Whether a coefficient stands in an outcome.
    pub fn is_in_outcomes(&self, coefficient: usize) -> bool {
        self.outcomes.iter().any(|outcome| outcome.holds(coefficient))
    }

    /// Whether it stands in a spread or a threshold, and so cannot take just any value.
    pub(crate) fn shapes_an_outcome(&self, coefficient: usize) -> bool {
        self.outcomes
            .iter()
            .flat_map(|outcome| outcome.parts().skip(1))
            .flatten()
            .any(|term| term.holds(coefficient))
    }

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

    /// The loadings: the coefficients that do nothing but multiply latent variables, or each other.
    pub(crate) fn loadings(&self) -> Vec<usize> {
        let mut known = self.latent_variables();
        let latent = known.len();
        if latent == 0 {
            return known;
        }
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
