//! Counts a model's picks among many. Each was the best of several, so it fits better than its parameters account for.

use super::{Space, Specification, Term};
use crate::search::file::{Sharing, Transform};

/// A pick among so few options, or a group among so few alternatives, is no long shot.
const FEW: usize = 4;

/// Some picks of one kind, and whether they are among many options.
type Picks = (usize, bool);

impl Space {
    /// The picks in some terms: knots, levels, groups, partners and, without a panel, spreads. A group that is among
    /// `known` terms is no new pick.
    pub fn selections(&self, terms: &[Term], known: &[Term]) -> usize {
        self.picks(terms, known).map(|(count, _)| count).sum()
    }

    /// Those among so many options that luck alone often offers one that pays.
    pub fn long_shots(&self, terms: &[Term]) -> usize {
        self.picks(terms, &[]).filter(|&(_, is_long)| is_long).map(|(count, _)| count).sum()
    }

    fn picks<'a>(&'a self, terms: &'a [Term], known: &'a [Term]) -> impl Iterator<Item = Picks> {
        let of_term = |term: &Term| {
            let own = &self.candidates[term.candidate];
            let levels = if term.is(Transform::Levels) { own.runs(term.form.part) } else { 0 };
            let partners = if own.interactions.len() > 1 { term.interactions.len() } else { 0 };
            [
                (levels, own.categories.len() > FEW),
                // With many partners for each of several attributes, a pair is among dozens, and counts twice.
                if own.interactions.len() > FEW { (2 * partners, true) } else { (partners, false) },
                (usize::from(term.form.divisor.is_some()), own.divisors.len() > FEW),
                (usize::from(term.distribution.is_some() && !self.is_panel), false),
            ]
        };
        // All alternatives but one is among a few such groups. Any other is among dozens too.
        let of_group = |term: &Term| {
            let count = self.candidates[term.candidate].alternatives.len();
            if count > FEW && term.alternatives.len() + 1 < count { (2, true) } else { (1, false) }
        };
        let groups = self.free_groups(terms, known).map(of_group);
        terms.iter().flat_map(of_term).chain(groups).chain([(self.knots(terms), true)])
    }

    /// The gaps in the constants of labelled alternatives, if some of them have pieces or levels that could stand in.
    /// To have no constants at all is a choice that can be defended.
    pub fn displaced_constants(&self, specification: &Specification) -> usize {
        let (constants, present) = (&self.candidates[0], specification.gene(0).len());
        let is_customary = self.groups.is_labelled && constants.sharings == [Sharing::Specific];
        let may_stand_in =
            |term: &Term| !term.form.part.is_empty() && term.alternatives.len() < self.alternatives.len();
        let has_gaps = is_customary && present > 0 && specification.terms.iter().any(may_stand_in);
        if has_gaps { constants.most.saturating_sub(present) } else { 0 }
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
