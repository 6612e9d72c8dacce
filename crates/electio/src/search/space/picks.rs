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
                // A divisor takes no parameter, so that any gain at all would pay for it.
                (usize::from(term.form.divisor.is_some()), true),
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

    /// The gaps in the constants of labelled alternatives, if anything else sets some of them apart. Any such term whose data
    /// are not 0 on average can stand in for a constant, and so pass for an effect.
    pub fn displaced_constants(&self, specification: &Specification) -> usize {
        let constants = &self.candidates[0];
        let is_customary = self.groups.is_labelled && constants.sharings == [Sharing::Specific];
        let may_stand_in =
            self.partial_terms(specification).next().is_some() || !specification.groupings.is_empty();
        let gaps = constants.most.saturating_sub(specification.gene(0).len());
        if is_customary && may_stand_in { gaps } else { 0 }
    }

    /// Whether a model has some constants, and pieces or levels that could be any others in all but name.
    pub fn has_pieces_for_constants(&self, specification: &Specification) -> bool {
        !specification.gene(0).is_empty()
            && self.partial_terms(specification).any(|term| !term.form.part.is_empty())
    }

    /// The terms, other than constants, that leave some alternatives out.
    fn partial_terms<'a>(
        &self,
        specification: &'a Specification,
    ) -> impl Iterator<Item = &'a Term> + use<'a> {
        let count = self.alternatives.len();
        specification.terms.iter().filter(move |term| term.candidate > 0 && term.alternatives.len() < count)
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
