//! The specifications that a search file allows.

mod candidate;
mod describe;
mod estimates;
mod idle;
mod import;
mod model;
mod neighbours;
mod profile;
mod specification;

use std::collections::HashSet;

pub use self::candidate::Candidate;
pub use self::estimates::{Estimates, Place};
pub use self::specification::{Specification, Term, key};
use super::file::{SearchSpec, Sharing, Transform};
use super::split::Split;
use crate::error::{Error, Problems, Result};
use crate::spec::{DataSpec, DistributionKind, DrawSpec, Expr, RuleKind};

/// The candidates and rules of a search.
#[derive(Clone, Debug)]
pub struct Space {
    pub candidates: Vec<Candidate>,
    pub rules: Vec<RuleKind>,
    max_random: usize,
    alternatives: Vec<String>,
    data: DataSpec,
    draws: DrawSpec,
    names: Vec<model::Names>,
}

impl Space {
    pub(super) fn new(search: &SearchSpec, split: &Split) -> Result<Self> {
        let candidates =
            Problems::gather((0..search.candidates.len()).map(|index| Candidate::new(search, index, split)))?;
        let alternatives = split.everyone.alternatives().to_vec();
        let in_use = search.data.wanted_columns(candidates.iter().flat_map(|c| c.values.iter().flatten()));
        let variables = search.data.variables.iter().map(|(name, _)| name.clone());
        let taken: HashSet<String> = in_use.into_iter().flatten().chain(variables).collect();
        let space = Self {
            names: model::names(&candidates, &alternatives, taken),
            rules: search.settings.rules.clone(),
            max_random: search.settings.max_random,
            data: split.data.clone(),
            draws: search.draws.clone(),
            candidates,
            alternatives,
        };
        Problems::gather(space.candidates.iter().map(|candidate| space.check(candidate, split)))?;
        if space.simplest().is_none() {
            let error = Error::input("no model meets the requirements of the candidates")
                .with_help("raise `max_random` under [search], or require fewer random coefficients");
            return Err(search.data.origin.at_key(error, "search"));
        }
        idle::refuse_idle_keys(search, &space)?;
        Ok(space)
    }

    /// Checks what a candidate's keys imply together, and for its partners in interactions.
    fn check(&self, candidate: &Candidate, split: &Split) -> Result<()> {
        let path = format!("candidates.{}", candidate.name);
        for partner in candidate.interactions.iter().map(|&partner| &self.candidates[partner]) {
            if partner.is_attribute || partner.index == candidate.index || partner.index == 0 {
                let error =
                    Error::input(format!("`{}` cannot interact with `{}`", candidate.name, partner.name))
                        .with_help(
                            "name a characteristic of the person, or make the product a candidate of its own",
                        );
                return Err(self.data.origin.at_key(error, &path));
            }
            for covariate in partner.covariates() {
                split.everyone.person_values(&covariate, &format!("{path}.interactions"))?;
            }
        }
        if !candidate.admits(&candidate.full_gene()) {
            let error = Error::input(format!("the keys of `{}` contradict each other", candidate.name))
                .with_help("dummies need the distribution \"fixed\", and cannot have interactions");
            return Err(self.data.origin.at_key(error, &path));
        }
        Ok(())
    }

    /// The simplest model with the constants and every attribute or, if not `is_full`, with what is required.
    pub fn plain(&self, rule: RuleKind, is_full: bool) -> Option<Specification> {
        let gene = |candidate: &Candidate| {
            let is_wanted = is_full && (candidate.index == 0 || candidate.is_attribute);
            let is_whole =
                candidate.fewest > candidate.required.len() || (candidate.together && candidate.fewest > 0);
            let alternatives = if is_wanted || is_whole { &candidate.widest() } else { &candidate.required };
            candidate.gene(alternatives, candidate.sharings[0], &[])
        };
        self.settle(Specification { rule, terms: self.candidates.iter().flat_map(gene).collect() })
    }

    /// A model with what is required or, if nothing is, with the first candidate that can enter.
    pub fn simplest(&self) -> Option<Specification> {
        let rule = self.rules[0];
        let alone = |candidate: &Candidate| self.settle(Specification { rule, terms: candidate.full_gene() });
        self.plain(rule, false).or_else(|| self.candidates.iter().find_map(alone))
    }

    /// Logits with nothing but fixed constants: those that a specification has, and all. The search file may forbid
    /// them.
    pub fn constants_alone(&self, specification: &Specification) -> Vec<Specification> {
        let all = self.candidates[0].gene(&self.candidates[0].widest(), Sharing::Specific, &[]);
        let own = specification.gene(0).iter().map(|term| Term { interactions: Vec::new(), ..term.clone() });
        let genes = [own.collect(), all].into_iter().filter(|terms| !terms.is_empty());
        let fixed = |terms: Vec<Term>| terms.iter().map(|term| term.distributed(None)).collect();
        genes.map(|terms| Specification { rule: RuleKind::Rum, terms: fixed(terms) }).collect()
    }

    /// The one form that all equivalent specifications share, or `None` if the search file forbids them.
    pub fn settle(&self, mut specification: Specification) -> Option<Specification> {
        let Specification { rule, terms } = &mut specification;
        terms.sort_unstable();
        for term in terms.iter_mut() {
            let is_forced = self.candidates.get(term.candidate)?.correlated == Some(true);
            term.correlated = (term.correlated || is_forced)
                && term.distribution.is_some_and(DistributionKind::can_correlate);
        }
        if terms.iter().filter(|term| term.correlated).count() < 2 {
            terms.iter_mut().for_each(|term| term.correlated = false);
        }
        terms.chunk_by_mut(|a, b| a.candidate == b.candidate).for_each(|gene| self.choose_base(gene));
        // With nothing to compare, and between two alternatives, regret is a logit.
        if !terms.iter().any(|term| self.is_comparable(term)) || self.alternatives.len() == 2 {
            *rule = RuleKind::Rum;
        } else if !self.rules.contains(rule) {
            *rule = self.rules[0];
        }
        let is_admitted = !specification.terms.is_empty()
            && specification.dimensions() <= self.max_random
            && self.candidates.iter().all(|candidate| candidate.admits(specification.gene(candidate.index)));
        is_admitted.then_some(specification)
    }

    /// J − 1 fixed coefficients of a characteristic make the same model whichever alternative is the base.
    fn choose_base(&self, gene: &mut [Term]) {
        let candidate = &self.candidates[gene[0].candidate];
        let is_plain =
            |term: &Term| !term.is_generic() && term.distribution.is_none() && term.interactions.is_empty();
        let is_free = candidate.most < candidate.alternatives.len() && candidate.sign.is_none();
        if is_free && gene.len() == candidate.most && gene.iter().all(is_plain) {
            gene.iter_mut().zip(candidate.widest()).for_each(|(term, a)| term.alternatives = vec![a]);
        }
    }

    /// Whether regret would compare a term. It compares only generic attributes.
    fn is_comparable(&self, term: &Term) -> bool {
        term.is_generic() && self.candidates[term.candidate].is_attribute
    }

    /// The covariates of a term's coefficient.
    pub fn covariates(&self, term: &Term) -> Vec<Expr> {
        term.interactions.iter().flat_map(|&partner| self.candidates[partner].covariates()).collect()
    }

    /// The number of parameters that a specification has.
    pub fn parameters(&self, specification: &Specification) -> usize {
        let of_term = |term: &Term| match term.transform {
            Transform::Dummies => self.candidates[term.candidate].categories.len().saturating_sub(1),
            _ => 1 + usize::from(term.distribution.is_some()) + self.covariates(term).len(),
        };
        let terms = &specification.terms;
        let genes = terms.chunk_by(|a, b| a.candidate == b.candidate);
        let block = terms.iter().filter(|term| term.correlated).count();
        terms.iter().map(of_term).sum::<usize>()
            + genes.filter(|gene| gene[0].transform == Transform::BoxCox).count()
            + block * block.saturating_sub(1) / 2
            + usize::from(specification.rule.shape().is_some())
    }
}
