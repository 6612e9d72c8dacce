//! One point of the space, and the difference between two.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::search::file::Transform;
use crate::search::result::Kind;
use crate::spec::{DistributionKind, RuleKind};

/// One coefficient of a candidate. It is generic if it has several alternatives.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term {
    pub candidate: usize,
    pub alternatives: Vec<usize>,
    pub transform: Transform,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distribution: Option<DistributionKind>,
    /// Whether it is in the model's one block of correlated coefficients.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub correlated: bool,
    /// The characteristics that shift it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub interactions: Vec<usize>,
}

impl Term {
    pub fn is_generic(&self) -> bool {
        self.alternatives.len() > 1
    }

    /// The same with another distribution.
    pub fn distributed(&self, distribution: Option<DistributionKind>) -> Self {
        let correlated = self.correlated && distribution.is_some_and(DistributionKind::can_correlate);
        Self { distribution, correlated, ..self.clone() }
    }
}

/// A model, as the decisions that make it. [`Space::settle`](super::Space::settle) gives equal models one form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Specification {
    pub rule: RuleKind,
    /// In the order of the candidates, and then of the alternatives.
    pub terms: Vec<Term>,
}

/// What makes one specification of another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change<'a> {
    pub rules: Option<[RuleKind; 2]>,
    pub removed: Vec<&'a Term>,
    pub added: Vec<&'a Term>,
}

/// A short stand-in for a specification or a change. It is never stored.
pub fn key(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Specification {
    /// The terms of one candidate.
    pub fn gene(&self, candidate: usize) -> &[Term] {
        let start = self.terms.partition_point(|term| term.candidate < candidate);
        &self.terms[start..self.terms.partition_point(|term| term.candidate <= candidate)]
    }

    /// The same with other terms for one candidate.
    pub fn with_gene(&self, candidate: usize, gene: impl IntoIterator<Item = Term>) -> Self {
        let others = self.terms.iter().filter(|term| term.candidate != candidate).cloned();
        Self { rule: self.rule, terms: others.chain(gene).collect() }
    }

    /// The same with each term replaced, given its position, by any that `edit` returns.
    pub fn edited(&self, edit: impl Fn(usize, &Term) -> Option<Term>) -> Self {
        let terms = self.terms.iter().enumerate().filter_map(|(position, term)| edit(position, term));
        Self { rule: self.rule, terms: terms.collect() }
    }

    /// The number of random coefficients.
    pub fn dimensions(&self) -> usize {
        self.terms.iter().filter(|term| term.distribution.is_some()).count()
    }

    pub fn kind(&self) -> Kind {
        match self.dimensions() {
            0 => Kind::Fixed,
            _ if self.terms.iter().any(|term| term.correlated) => Kind::Correlated,
            _ => Kind::Mixed,
        }
    }

    pub fn change_to<'a>(&'a self, other: &'a Self) -> Change<'a> {
        let only_in =
            |a: &'a Self, b: &'a Self| a.terms.iter().filter(|t| b.terms.binary_search(t).is_err()).collect();
        Change {
            rules: (self.rule != other.rule).then_some([self.rule, other.rule]),
            removed: only_in(self, other),
            added: only_in(other, self),
        }
    }
}
