//! Counts a model's picks among many. Each was the best of several, so it fits better than its parameters account for.

use super::{Space, Specification, Term};
use crate::search::file::{Sharing, Transform};

/// Up to this many alternatives there are no more groups than a candidate has knots.
const FEW_GROUPS: usize = 4;

impl Space {
    /// The picks in some terms: knots, levels, groups, partners and, without a panel, spreads. A group that is among
    /// `known` terms is no new pick.
    pub fn selections(&self, terms: &[Term], known: &[Term]) -> usize {
        let of_term = |term: &Term| {
            let own = &self.candidates[term.candidate];
            let levels = if term.is(Transform::Levels) { own.runs(term.form.part) } else { 0 };
            let partners = if own.interactions.len() > 1 { term.interactions.len() } else { 0 };
            let is_lone_spread = term.distribution.is_some() && !self.is_panel;
            levels + partners + usize::from(term.form.divisor.is_some()) + usize::from(is_lone_spread)
        };
        let groups = self.free_groups(terms, known).map(|term| self.group_picks(term));
        self.knots(terms) + terms.iter().map(of_term).chain(groups).sum::<usize>()
    }

    /// Those of which luck alone nearly always offers one that pays: knots, and groups that are one of dozens.
    pub fn long_shots(&self, terms: &[Term]) -> usize {
        let groups = self.free_groups(terms, &[]).map(|term| self.group_picks(term));
        self.knots(terms) + groups.filter(|&picks| picks > 1).sum::<usize>()
    }

    /// The constants that labelled alternatives lack, if the model has pieces or levels that could stand in for them.
    pub fn displaced_constants(&self, specification: &Specification) -> usize {
        let constants = &self.candidates[0];
        let is_customary =
            self.groups.is_labelled && !constants.together && constants.sharings == [Sharing::Specific];
        let has_parts = specification.terms.iter().any(|term| !term.form.part.is_empty());
        if is_customary && has_parts { constants.most.saturating_sub(specification.gene(0).len()) } else { 0 }
    }

    /// The first term for each group that the search file does not name.
    fn free_groups<'a>(&'a self, terms: &'a [Term], known: &'a [Term]) -> impl Iterator<Item = &'a Term> {
        let is_first = move |&(position, term): &(usize, &Term)| {
            let own = &self.candidates[term.candidate];
            own.is_grouped()
                && own.groups.is_none()
                && term.is_generic()
                && term.alternatives != own.alternatives
                && terms[..position].iter().chain(known).all(|other| other.alternatives != term.alternatives)
        };
        terms.iter().enumerate().filter(is_first).map(|(_, term)| term)
    }

    /// All alternatives but one is among a few such groups, and any other group among dozens.
    fn group_picks(&self, term: &Term) -> usize {
        let count = self.candidates[term.candidate].alternatives.len();
        if count > FEW_GROUPS && term.alternatives.len() + 1 < count { 2 } else { 1 }
    }

    /// The number of knots in some terms. Two pieces that meet share one.
    fn knots(&self, terms: &[Term]) -> usize {
        let of_term = |(position, term): (usize, &Term)| {
            let own = &self.candidates[term.candidate];
            let beside = terms[..position]
                .iter()
                .filter(|other| other.candidate == term.candidate && other.alternatives == term.alternatives);
            (own.bends(term.form) & !beside.fold(0, |all, other| all | own.bends(other.form))).count_ones()
                as usize
        };
        terms.iter().enumerate().map(of_term).sum()
    }
}
