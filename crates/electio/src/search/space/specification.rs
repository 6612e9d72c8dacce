//! One point of the space, and the difference between two.

use std::hash::{BuildHasher, Hash};

use serde::{Deserialize, Serialize};

use super::form::Form;
use crate::search::file::Transform;
use crate::search::result::Kind;
use crate::spec::{DistributionKind, RuleKind};

/// One coefficient of a candidate. It is generic if it has several alternatives.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term {
    pub candidate: usize,
    pub alternatives: Vec<usize>,
    #[serde(flatten)]
    pub form: Form,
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

    pub fn is(&self, transform: Transform) -> bool {
        self.form.transform == transform
    }

    /// The same with another distribution.
    pub fn distributed(&self, distribution: Option<DistributionKind>) -> Self {
        let correlated = self.correlated && distribution.is_some_and(DistributionKind::can_correlate);
        Self { distribution, correlated, ..self.clone() }
    }

    /// The same in another form.
    pub fn formed(&self, form: Form) -> Self {
        match form.transform {
            Transform::Dummies | Transform::Levels if form != self.form => {
                Self { form, interactions: Vec::new(), ..self.distributed(None) }
            }
            _ => Self { form, ..self.clone() },
        }
    }

    /// The same for other alternatives.
    pub fn placed(&self, alternatives: Vec<usize>) -> Self {
        Self { alternatives, interactions: self.interactions.clone(), ..*self }
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.alternatives.iter().any(|a| other.alternatives.contains(a))
    }

    /// Whether two terms of one candidate say the same thing twice. A piece or a level may be laid over a term of other
    /// alternatives, and a fixed term over a random one.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let is_same_set = self.alternatives == other.alternatives;
        if self.distribution.is_some() != other.distribution.is_some() {
            return is_same_set && self.form == other.form;
        }
        let is_same_kind = self.form == other.form || (self.form.is_whole() && other.form.is_whole());
        self.form.overlaps(other.form) && (is_same_set || (is_same_kind && self.meets(other)))
    }
}

/// How the errors of some alternatives are correlated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bond {
    Nest,
    /// A normal error that they share, and that stays with a person.
    ErrorComponent,
}

/// A nest or an error component. Each has one parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Grouping {
    pub bond: Bond,
    pub alternatives: Vec<usize>,
}

/// What a model costs to fit. Each is ten times or more as dear as the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Tier {
    /// A logit that is linear in its coefficients.
    Plain,
    /// Any other closed form: regret, nests or a Box-Cox power.
    Closed,
    /// Random coefficients or latent classes.
    Mixed,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Closed, Self::Mixed];

    /// The one before it.
    pub fn cheaper(self) -> Option<Self> {
        Self::ALL.into_iter().rfind(|&other| other < self)
    }
}

/// A model, as the decisions that make it. [`Space::settle`](super::Space::settle) gives equal models one form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Specification {
    /// The rule of its only or first class.
    pub rule: RuleKind,
    /// In the order of the candidates, and then of the alternatives.
    pub terms: Vec<Term>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groupings: Vec<Grouping>,
    /// The rule of each further latent class.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_classes: Vec<RuleKind>,
}

/// What makes one specification of another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<Term>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<Term>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dissolved: Vec<Grouping>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub formed: Vec<Grouping>,
    /// The rules of the classes, before and after.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<[Vec<RuleKind>; 2]>,
}

impl Change {
    pub fn of_terms(removed: Vec<Term>, added: Vec<Term>) -> Self {
        Self { removed, added, ..Self::default() }
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.removed.iter().chain(&self.added)
    }
}

/// A short stand-in for a specification or a change. It is never stored.
pub fn key(value: &impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

fn only_in<T: Clone + PartialEq>(these: &[T], others: &[T]) -> Vec<T> {
    these.iter().filter(|one| !others.contains(one)).cloned().collect()
}

impl Specification {
    /// With one class, and independent errors.
    pub fn new(rule: RuleKind, terms: Vec<Term>) -> Self {
        Self { rule, terms, groupings: Vec::new(), other_classes: Vec::new() }
    }

    /// The terms of one candidate.
    pub fn gene(&self, candidate: usize) -> &[Term] {
        let start = self.terms.partition_point(|term| term.candidate < candidate);
        &self.terms[start..self.terms.partition_point(|term| term.candidate <= candidate)]
    }

    /// The terms of each candidate that has any.
    pub fn genes(&self) -> impl Iterator<Item = &[Term]> {
        self.terms.chunk_by(|a, b| a.candidate == b.candidate)
    }

    pub fn with_terms(&self, terms: impl IntoIterator<Item = Term>) -> Self {
        let (groupings, other_classes) = (self.groupings.clone(), self.other_classes.clone());
        Self { rule: self.rule, terms: terms.into_iter().collect(), groupings, other_classes }
    }

    /// The same with other terms for one candidate.
    pub fn with_gene(&self, candidate: usize, gene: impl IntoIterator<Item = Term>) -> Self {
        self.with_terms(self.terms.iter().filter(|term| term.candidate != candidate).cloned().chain(gene))
    }

    /// The same with each term replaced, given its position, by any that `edit` returns.
    pub fn edited(&self, edit: impl Fn(usize, &Term) -> Option<Term>) -> Self {
        self.with_terms(self.terms.iter().enumerate().filter_map(|(position, term)| edit(position, term)))
    }

    /// The rule of each class.
    pub fn rules(&self) -> Vec<RuleKind> {
        [&[self.rule], &self.other_classes[..]].concat()
    }

    /// The same with one rule in every class.
    pub fn under(&self, rule: RuleKind) -> Self {
        Self { rule, other_classes: vec![rule; self.other_classes.len()], ..self.clone() }
    }

    /// The number of random terms and error components.
    pub fn dimensions(&self) -> usize {
        self.terms.iter().filter(|term| term.distribution.is_some()).count()
            + self.groupings.iter().filter(|own| own.bond == Bond::ErrorComponent).count()
    }

    pub fn kind(&self) -> Kind {
        match self.dimensions() {
            0 if self.other_classes.is_empty() => Kind::Fixed,
            0 => Kind::Classes,
            _ if self.terms.iter().any(|term| term.correlated) => Kind::Correlated,
            _ => Kind::Mixed,
        }
    }

    pub fn tier(&self) -> Tier {
        let has_power = self.terms.iter().any(|term| term.is(Transform::BoxCox));
        match self.kind() {
            Kind::Fixed if self.rule == RuleKind::Rum && self.groupings.is_empty() && !has_power => {
                Tier::Plain
            }
            Kind::Fixed => Tier::Closed,
            _ => Tier::Mixed,
        }
    }

    pub fn change_to(&self, other: &Self) -> Change {
        let is_same = self.rule == other.rule && self.other_classes == other.other_classes;
        Change {
            removed: only_in(&self.terms, &other.terms),
            added: only_in(&other.terms, &self.terms),
            dissolved: only_in(&self.groupings, &other.groupings),
            formed: only_in(&other.groupings, &self.groupings),
            rules: (!is_same).then(|| [self.rules(), other.rules()]),
        }
    }

    /// The same after a change, and still to be settled.
    pub fn changed(&self, change: &Change) -> Self {
        let rules = change.rules.as_ref().map_or_else(|| self.rules(), |[_, after]| after.clone());
        let (mut terms, mut groupings) =
            (only_in(&self.terms, &change.removed), only_in(&self.groupings, &change.dissolved));
        terms.extend_from_slice(&change.added);
        groupings.extend_from_slice(&change.formed);
        Self { rule: rules[0], terms, groupings, other_classes: rules[1..].to_vec() }
    }
}
