//! The changes to one candidate's terms. Some are not admitted, which only settling shows.

use std::collections::BTreeSet;

use super::{Candidate, Change, Form, Part, Space, Specification, Term};
use crate::search::file::{Sharing, Transform};

/// A term moves to another alternative only if there are at most this many ways to do so.
const MOST_RELOCATIONS: usize = 12;

/// A sorted list with one item more, or less.
pub fn toggled(items: &[usize], item: usize) -> Vec<usize> {
    let mut items = items.to_vec();
    match items.binary_search(&item) {
        Ok(position) => drop(items.remove(position)),
        Err(position) => items.insert(position, item),
    }
    items
}

impl Space {
    /// Every change that one decision makes, in an order that depends on nothing but the specification.
    pub fn changes(&self, from: &Specification) -> Vec<Change> {
        let of_candidate = |own| [self.basic_changes(from, own), self.shaping_changes(from, own)].concat();
        self.structural_changes(from)
            .into_iter()
            .chain(self.candidates.iter().flat_map(of_candidate))
            .collect()
    }

    /// The few changes that every search makes: a candidate in or out, in other alternatives, generic or specific, and
    /// with another transform of its whole range.
    pub fn basic_changes(&self, from: &Specification, candidate: &Candidate) -> Vec<Change> {
        let gene = from.gene(candidate.index);
        let (wholes, others): (Vec<Term>, Vec<Term>) =
            gene.iter().cloned().partition(|term| term.form.is_whole());
        let forms: Vec<Form> = candidate.transforms.iter().map(|&one| candidate.first_form(one)).collect();
        let curves = || forms.iter().copied().filter(|form| form.is_whole());
        let mut changes: Vec<Change> =
            gene.iter().map(|term| Change::of_terms(vec![term.clone()], Vec::new())).collect();
        changes.extend((gene.len() > 1).then(|| Change::of_terms(gene.to_vec(), Vec::new())));
        let mut replace = |new: Vec<Term>| {
            let only = |these: &[Term], those: &[Term]| {
                these.iter().filter(|term| !those.contains(term)).cloned().collect()
            };
            changes
                .extend((new != wholes).then(|| Change::of_terms(only(&wholes, &new), only(&new, &wholes))));
        };
        let entered =
            Vec::from_iter(BTreeSet::from_iter(wholes.iter().flat_map(|term| term.alternatives.clone())));
        let absent: Vec<usize> =
            candidate.alternatives.iter().copied().filter(|a| !entered.contains(a)).collect();
        // An effect that is not monotone shows only as dummies, so a new candidate tries every transform.
        let models: Vec<Term> = match wholes.first() {
            Some(term) => vec![term.clone()],
            None if others.is_empty() => forms[..1]
                .iter()
                .copied()
                .chain(curves().filter(|&form| form != forms[0]))
                .map(|form| candidate.term(&[], form))
                .collect(),
            None => curves().map(|form| candidate.term(&[], form)).collect(),
        };
        for model in &models {
            let nearest = |part: Vec<usize>| {
                wholes.iter().find(|term| term.alternatives.contains(&part[0])).unwrap_or(model).placed(part)
            };
            for (&sharing, set) in candidate
                .sharings
                .iter()
                .filter(|&&one| one != Sharing::Grouped || candidate.sharings.len() == 1)
                .flat_map(|one| [(one, candidate.widest()), (one, entered.clone())])
            {
                replace(candidate.divide(&set, sharing).into_iter().map(nearest).collect());
            }
            for &a in absent.iter().filter(|_| !candidate.together) {
                replace([&wholes[..], &[candidate.term(&[a], model.form)]].concat());
            }
        }
        // Like coefficients for all alternatives but one are one coefficient for that one.
        if !candidate.is_attribute && wholes.len() > 1 && absent.len() == 1 {
            replace(vec![wholes[0].placed(absent)]);
        }
        curves().for_each(|form| replace(wholes.iter().map(|term| term.formed(form)).collect()));
        // A plain logit bends where people differ, so its tests never straighten a piece that has become random.
        for term in gene.iter().filter(|term| term.is(Transform::Piecewise) && term.distribution.is_some()) {
            let is_beside =
                |other: &&Term| other.is(Transform::Piecewise) && other.alternatives == term.alternatives;
            let pieces: Vec<Term> = gene.iter().filter(is_beside).cloned().collect();
            changes.extend(curves().map(|form| Change::of_terms(pieces.clone(), vec![term.formed(form)])));
        }
        for term in gene {
            let moved = placements(candidate, term).into_iter().map(|set| term.placed(set));
            let shifted = candidate
                .interactions
                .iter()
                .map(|&partner| Term { interactions: toggled(&term.interactions, partner), ..term.clone() });
            changes.extend(moved.chain(shifted).map(|new| Change::of_terms(vec![term.clone()], vec![new])));
        }
        changes
    }

    /// The many changes that shape a candidate: new forms for any group, and terms that are split, merged or re-formed.
    pub fn shaping_changes(&self, from: &Specification, candidate: &Candidate) -> Vec<Change> {
        let (gene, forms) = (from.gene(candidate.index), candidate.forms());
        let mut changes = Vec::new();
        let mut replace = |old: &[&Term], new: Vec<Term>| {
            changes.push(Change::of_terms(old.iter().copied().cloned().collect(), new))
        };
        let sets = self.sets_for(from, candidate);
        let groups = candidate.groups.as_ref().unwrap_or(&self.groups.listed).iter();
        let groups = groups.filter(|group| {
            candidate.is_grouped()
                && !sets.contains(*group)
                && group.iter().all(|&a| candidate.values[a].is_some())
        });
        let entries = sets
            .iter()
            .flat_map(|set| forms.iter().map(move |&form| (set, form)))
            .chain(groups.map(|group| (group, forms[0])));
        for new in entries.map(|(set, form)| candidate.term(set, form)) {
            if !gene.iter().any(|term| term.clashes_with(&new)) {
                replace(&[], vec![new]);
            }
        }
        for (position, term) in gene.iter().enumerate() {
            let is_shapeable = sets.contains(&term.alternatives);
            let others = forms
                .iter()
                .copied()
                .chain(resized(candidate, term.form))
                .filter(|&form| form != term.form && is_shapeable);
            others.for_each(|form| replace(&[term], vec![term.formed(form)]));
            for halves in halves(candidate, term.form).into_iter().filter(|_| is_shapeable) {
                replace(&[term], halves.map(|form| term.formed(form)).into());
            }
            if term.is_generic() && candidate.is_grouped() {
                for &a in &term.alternatives[usize::from(term.alternatives.len() == 2)..] {
                    replace(&[term], vec![term.placed(vec![a]), term.placed(toggled(&term.alternatives, a))]);
                }
            }
            for other in &gene[..position] {
                joined(candidate, [other, term], &forms)
                    .into_iter()
                    .for_each(|new| replace(&[other, term], new));
            }
        }
        changes
    }

    /// The sets of alternatives that may get any form of a candidate: all, each, and the groups that the model has found.
    fn sets_for(&self, from: &Specification, candidate: &Candidate) -> BTreeSet<Vec<usize>> {
        let mut sets = BTreeSet::new();
        sets.extend(candidate.sharings.contains(&Sharing::Generic).then(|| candidate.widest()));
        // A shape of its own for one position in a task would be noise.
        if self.groups.is_labelled || !candidate.first_form(candidate.transforms[0]).is_whole() {
            sets.extend(from.gene(candidate.index).iter().map(|term| term.alternatives.clone()));
            let is_apart = candidate.sharings.contains(&Sharing::Specific) && !candidate.together;
            sets.extend(candidate.alternatives.iter().filter(|_| is_apart).map(|&a| vec![a]));
        }
        if candidate.is_grouped() {
            let found = from
                .terms
                .iter()
                .map(|term| &term.alternatives)
                .chain(from.groupings.iter().map(|own| &own.alternatives));
            let fits = |set: &&Vec<usize>| {
                (2..=candidate.most).contains(&set.len())
                    && set.iter().all(|&a| candidate.values[a].is_some())
            };
            sets.extend(candidate.groups.clone().unwrap_or_else(|| found.filter(fits).cloned().collect()));
        }
        sets.remove(&Vec::new());
        sets
    }
}

/// A term's alternatives with one more or one fewer, or with its only one exchanged.
fn placements(candidate: &Candidate, term: &Term) -> Vec<Vec<usize>> {
    let mut sets = Vec::new();
    if !candidate.together && candidate.sharings != [Sharing::Specific] {
        sets.extend(candidate.alternatives.iter().map(|&a| toggled(&term.alternatives, a)));
    }
    if !term.is_generic() && candidate.alternatives.len() <= MOST_RELOCATIONS {
        sets.extend(candidate.alternatives.iter().map(|&a| vec![a]));
    }
    sets.retain(|set| !set.is_empty() && *set != term.alternatives);
    sets
}

/// A piece with one end at any other knot, or levels with one category more or fewer.
fn resized(candidate: &Candidate, form: Form) -> Vec<Form> {
    let (count, span) = (candidate.pieces(form.transform), form.part.span());
    let parts: Vec<Part> = match form.transform {
        Transform::Levels => (0..candidate.common).map(|level| form.part ^ Part::only(level)).collect(),
        Transform::Piecewise => {
            let starts = (0..span.end).map(|start| (start..span.end).collect());
            starts.chain((span.start + 1..=count).map(|end| (span.start..end).collect())).collect()
        }
        _ => Vec::new(),
    };
    parts
        .into_iter()
        .filter(|part| (1..count).contains(&part.count()))
        .map(|part| Form { part, ..form })
        .collect()
}

/// The ways to cut a form in two: a line or a piece at a knot, and levels into one and the rest.
fn halves(candidate: &Candidate, form: Form) -> Vec<[Form; 2]> {
    let is_line = form.is_whole()
        && form.transform != Transform::Dummies
        && candidate.transforms.contains(&Transform::Piecewise);
    let form = match is_line {
        true => Form { part: Part::first(candidate.knots.len() + 1), ..Form::whole(Transform::Piecewise) },
        false => form,
    };
    let cut = |member: usize| {
        let first = if form.transform == Transform::Levels {
            Part::only(member)
        } else {
            form.part & Part::first(member)
        };
        [first, form.part ^ first].map(|part| Form { part, ..form })
    };
    form.part.members().map(cut).filter(|halves| halves.iter().all(|half| !half.part.is_empty())).collect()
}

/// What may take the place of two terms: one for the alternatives of both, one form for both of theirs, or two pieces
/// that meet at another knot.
fn joined(candidate: &Candidate, pair: [&Term; 2], forms: &[Form]) -> Vec<Vec<Term>> {
    let [first, second] = pair;
    if first.alternatives != second.alternatives {
        let both =
            Vec::from_iter(BTreeSet::from_iter(pair.iter().flat_map(|term| term.alternatives.clone())));
        let distinct = if first.form == second.form { &pair[..1] } else { &pair[..] };
        return distinct
            .iter()
            .filter(|_| candidate.is_grouped())
            .map(|term| vec![term.placed(both.clone())])
            .collect();
    }
    let mut all: Vec<Vec<Term>> = forms
        .iter()
        .filter(|&&form| pair.iter().all(|term| term.form != form))
        .map(|&form| vec![first.formed(form)])
        .collect();
    let union = Form { part: first.form.part | second.form.part, ..first.form };
    if first.is(second.form.transform) && !union.part.is_empty() {
        all.push(vec![first.formed(union)]);
        let others = halves(candidate, union).into_iter().filter(|halves| !halves.contains(&first.form));
        all.extend(others.map(|[low, high]| vec![first.formed(low), second.formed(high)]));
    }
    all
}
