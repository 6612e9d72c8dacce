//! The specifications that one decision sets apart from a given one.

use std::collections::HashSet;

use super::{Candidate, Space, Specification, Term, key};
use crate::search::file::{Sharing, Transform};
use crate::spec::DistributionKind;

/// A term moves to another alternative only if there are at most this many ways to do so.
const MOST_RELOCATIONS: usize = 30;

impl Space {
    /// The neighbours, in an order that depends on nothing but the specification.
    pub fn neighbours(&self, from: &Specification) -> Vec<Specification> {
        let mut all: Vec<Specification> =
            self.rules.iter().map(|&rule| Specification { rule, ..from.clone() }).collect();
        for candidate in &self.candidates {
            let gene = from.gene(candidate.index);
            let genes = inclusions(candidate, gene).into_iter().chain(variants(candidate, gene));
            all.extend(genes.map(|gene| from.with_gene(candidate.index, gene)));
        }
        all.extend(self.blocks(from));
        let mut seen = HashSet::from([key(from)]);
        all.into_iter().filter_map(|one| self.settle(one)).filter(|one| seen.insert(key(one))).collect()
    }

    /// The specification with another block of correlated coefficients.
    fn blocks(&self, from: &Specification) -> Vec<Specification> {
        let may_join = |term: &Term| {
            term.distribution.is_some_and(DistributionKind::can_correlate)
                && self.candidates[term.candidate].correlated != Some(false)
        };
        let (members, others): (Vec<usize>, Vec<usize>) = (0..from.terms.len())
            .filter(|&t| may_join(&from.terms[t]))
            .partition(|&t| from.terms[t].correlated);
        let mut toggles: Vec<Vec<usize>> = members.iter().chain(&others).map(|&t| vec![t]).collect();
        for (i, &first) in others.iter().enumerate() {
            toggles.extend(others[..i].iter().map(|&second| vec![first, second]));
        }
        toggles.extend([members, others]);
        let toggle = |toggled: Vec<usize>| {
            from.edited(|t, term| {
                Some(Term { correlated: term.correlated != toggled.contains(&t), ..term.clone() })
            })
        };
        toggles.into_iter().map(toggle).chain([self.fully_correlated(from)]).collect()
    }

    /// The specification with every random coefficient in the block that may be, as a normal if need be.
    fn fully_correlated(&self, from: &Specification) -> Specification {
        from.edited(|_, term| {
            let candidate = &self.candidates[term.candidate];
            let may_join = term.distribution.is_some() && candidate.correlated != Some(false);
            let mut kinds = term.distribution.iter().chain(candidate.distributions.iter().flatten());
            Some(match kinds.find(|kind| may_join && kind.can_correlate()) {
                Some(&kind) => Term { correlated: true, ..term.distributed(Some(kind)) },
                None => term.clone(),
            })
        })
    }
}

/// The gene in other alternatives, and generic for specific or the reverse.
fn inclusions(candidate: &Candidate, gene: &[Term]) -> Vec<Vec<Term>> {
    let entered: Vec<usize> = gene.iter().flat_map(|term| term.alternatives.clone()).collect();
    let toggled = |alternatives: &[usize]| {
        let is_in = |a: &usize| entered.contains(a) != alternatives.contains(a);
        candidate.alternatives.iter().copied().filter(is_in).collect::<Vec<_>>()
    };
    let absent = toggled(&candidate.alternatives);
    let mut near: Vec<Vec<usize>> = Vec::new();
    if !candidate.together {
        near.extend(candidate.alternatives.iter().flat_map(|&a| [toggled(&[a]), vec![a]]));
    }
    if (!candidate.is_attribute || entered.len() == 1) && entered.len() * absent.len() <= MOST_RELOCATIONS {
        let moves = entered.iter().flat_map(|&from| absent.iter().map(move |&to| [from, to]));
        near.extend(moves.map(|pair| toggled(&pair)));
    }
    let mut genes = vec![Vec::new()];
    for &sharing in &candidate.sharings {
        let is_current = entered.len() < 2 || (sharing == Sharing::Generic) == (gene.len() == 1);
        let sets = [candidate.widest(), entered.clone()];
        let sets = sets.iter().chain(near.iter().filter(|_| is_current));
        genes.extend(sets.map(|alternatives| candidate.gene(alternatives, sharing, gene)));
    }
    // An effect that is not monotone shows only as dummies.
    if gene.is_empty() && candidate.transforms.contains(&Transform::Dummies) {
        let dummies: Vec<_> = genes.iter().map(|gene| transformed(gene, Transform::Dummies)).collect();
        genes.extend(dummies);
    }
    genes
}

/// The gene with another transform, distribution or interaction.
fn variants(candidate: &Candidate, gene: &[Term]) -> Vec<Vec<Term>> {
    if gene.is_empty() {
        return Vec::new();
    }
    let mut genes: Vec<_> =
        candidate.transforms.iter().map(|&transform| transformed(gene, transform)).collect();
    for &distribution in &candidate.distributions {
        genes.push(gene.iter().map(|term| term.distributed(distribution)).collect());
    }
    for (position, term) in gene.iter().enumerate() {
        let interacted = candidate.interactions.iter().map(|partner| {
            let is_in = |other: &usize| term.interactions.contains(other) != (other == partner);
            Term {
                interactions: candidate.interactions.iter().copied().filter(is_in).collect(),
                ..term.clone()
            }
        });
        for variant in candidate.distributions.iter().map(|&kind| term.distributed(kind)).chain(interacted) {
            genes.push([&gene[..position], &[variant], &gene[position + 1..]].concat());
        }
    }
    genes
}

fn transformed(gene: &[Term], transform: Transform) -> Vec<Term> {
    let change = |term: &Term| match transform {
        Transform::Dummies => Term { transform, interactions: Vec::new(), ..term.distributed(None) },
        _ => Term { transform, ..term.clone() },
    };
    gene.iter().map(change).collect()
}
