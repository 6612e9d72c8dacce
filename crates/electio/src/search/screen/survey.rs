//! Tests thousands of changes to a specification in one pass over the data, at the plain logit with its terms.
//!
//! Any piece or level, for any group, is a sum of segments or categories in single alternatives. So the derivatives are
//! taken for those alone, and each change costs a few additions.

use std::time::Instant;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Evaluator;
use super::columns::{Columns, Feature, features};
use super::plain::places;
use crate::fit::{PlainTests, Regressor, ScoreTests};
use crate::search::file::Transform;
use crate::search::space::{
    Bond, Candidate, Change, Form, Grouping, MANY_ALTERNATIVES, Part, Place, Specification, Term,
};

/// The changes that are kept for each candidate: of those that simplify it, that add a power, and of the others.
const KEPT: [usize; 3] = [8, 2, 10];
/// Gains closer than this are those of one model in two forms.
const SAME_GAIN: f64 = 1e-4;

/// A change, and the gain in log-likelihood that a test expects of it.
pub type Tested = (Change, f64);

/// Which changes to test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    All,
    /// Those that save parameters.
    Simpler,
}

/// The plain logit with the terms of a specification.
pub(super) struct Survey<'a> {
    evaluator: &'a Evaluator,
    columns: &'a Columns,
    specification: &'a Specification,
    places: Vec<Place>,
    tests: PlainTests<'a>,
}

/// The regressors that the new terms of some changes are sums of.
struct Basis<'a> {
    survey: &'a Survey<'a>,
    regressors: Vec<Regressor>,
    single: HashMap<(Feature, usize), usize>,
    whole: HashMap<(Feature, Vec<usize>), usize>,
}

impl Basis<'_> {
    /// The positions of the regressors that sum to a feature in some alternatives.
    fn parts(&mut self, feature: Feature, alternatives: &[usize]) -> Vec<usize> {
        let (Survey { evaluator, columns, .. }, regressors) = (self.survey, &mut self.regressors);
        let mut add = |feature: Feature, alternatives: &[usize]| {
            regressors.push(columns.regressor(&evaluator.space, feature, alternatives));
            regressors.len() - 1
        };
        // These are tried for few sets of alternatives, so that the parts would outnumber the sums.
        if feature.covariate.is_some() || alternatives.len() > MANY_ALTERNATIVES {
            return vec![
                *self
                    .whole
                    .entry((feature, alternatives.to_vec()))
                    .or_insert_with(|| add(feature, alternatives)),
            ];
        }
        let members =
            feature.form.part.members().map(|member| Form { part: Part::only(member), ..feature.form });
        let mut parts = Vec::with_capacity(alternatives.len() * feature.form.part.count().max(1));
        for form in members.chain(feature.form.part.is_empty().then_some(feature.form)) {
            let feature = Feature { form, ..feature };
            parts.extend(
                alternatives
                    .iter()
                    .map(|&a| *self.single.entry((feature, a)).or_insert_with(|| add(feature, &[a]))),
            );
        }
        parts
    }
}

impl<'a> Survey<'a> {
    /// There is none if the data are not in columns, or that logit has no maximum.
    pub fn new(evaluator: &'a Evaluator, specification: &'a Specification) -> Option<Self> {
        let (columns, terms) = (evaluator.columns.as_ref()?, &specification.terms);
        let regressors = columns.of_terms(&evaluator.space, terms);
        let fit = columns.plain.fit(&regressors, (&[], &[])).ok()?;
        let (places, tests) = (places(&evaluator.space, terms), columns.plain.tests(regressors, fit));
        Some(Self { evaluator, columns, specification, places, tests })
    }

    /// The best changes to the terms of each candidate.
    pub fn term_changes(&self, wanted: Wanted) -> Vec<Tested> {
        // On large data a survey takes seconds, and what it finds after the deadline would never be fitted.
        let is_late = || self.evaluator.deadline.is_some_and(|deadline| Instant::now() > deadline);
        let candidates = self.evaluator.space.candidates.par_iter().with_max_len(1);
        candidates
            .filter(|_| wanted == Wanted::Simpler || !is_late())
            .flat_map_iter(|own| self.best(own, self.test(own, wanted)))
            .collect()
    }

    fn test(&self, candidate: &Candidate, wanted: Wanted) -> Vec<Tested> {
        let (space, from) = (&self.evaluator.space, self.specification);
        let mut changes = space.basic_changes(from, candidate);
        changes.append(&mut space.shaping_changes(from, candidate));
        if wanted == Wanted::Simpler {
            changes.retain(|change| self.evaluator.cost(from.gene(candidate.index), change) < 0.0);
        }
        let mut basis = Basis {
            survey: self,
            regressors: Vec::new(),
            single: HashMap::default(),
            whole: HashMap::default(),
        };
        let mut sums_of = |change: &Change| {
            let mut sums = Vec::new();
            for term in &change.added {
                sums.extend(
                    features(space, term).into_iter().map(|feature| basis.parts(feature, &term.alternatives)),
                );
            }
            sums
        };
        let sums: Vec<Vec<Vec<usize>>> = changes.iter().map(&mut sums_of).collect();
        let tests = self.tests.with(basis.regressors);
        let tested = |(change, sums): (Change, Vec<Vec<usize>>)| {
            self.gain(&tests, &change, &sums).map(|gain| (change, gain))
        };
        changes.into_iter().zip(sums).filter_map(tested).collect()
    }

    /// There is none if a new term is not identified, or would have the wrong sign.
    fn gain(&self, tests: &ScoreTests, change: &Change, sums: &[Vec<usize>]) -> Option<f64> {
        let place =
            |term: &Term| self.places[self.specification.terms.partition_point(|other| other < term)].all();
        let removed: Vec<usize> = change.removed.iter().flat_map(place).collect();
        let (gain, values) = tests.gain(&removed, sums)?;
        let is_signed = change
            .added
            .first()
            .is_some_and(|term| self.evaluator.space.candidates[term.candidate].sign.is_some());
        let is_wrong = |(term, place): (&Term, &Place)| {
            // Only a fit tells the sign of a curve.
            !term.is(Transform::BoxCox) && self.evaluator.is_against_sign(term, place, values.as_slice())
        };
        let has_wrong =
            is_signed && change.added.iter().zip(&places(&self.evaluator.space, &change.added)).any(is_wrong);
        (!has_wrong).then_some(gain)
    }

    /// The few that are allowed and promise most, of each kind.
    fn best(&self, candidate: &Candidate, tested: Vec<Tested>) -> Vec<Tested> {
        let (evaluator, gene) = (self.evaluator, self.specification.gene(candidate.index));
        let mut ranked: Vec<(f64, f64, Tested)> = Vec::with_capacity(tested.len());
        for (change, gain) in tested {
            let cost = evaluator.cost(gene, &change);
            ranked.push((
                cost + evaluator.surcharge(self.specification, &change) - 2.0 * gain,
                cost,
                (change, gain),
            ));
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut room, mut kept, mut seen) = (KEPT, Vec::new(), vec![(0.0, 0.0)]);
        for (_, cost, (change, gain)) in ranked {
            let adds_power = change.added.iter().any(|term| term.is(Transform::BoxCox));
            let kind = if cost < 0.0 {
                0
            } else if adds_power {
                1
            } else {
                2
            };
            let is_repeat = || {
                seen.iter().any(|&(its_cost, its_gain): &(f64, f64)| {
                    its_cost == cost && (its_gain - gain).abs() < SAME_GAIN
                })
            };
            let after = || {
                gene.iter()
                    .filter(|term| !change.removed.contains(term))
                    .chain(&change.added)
                    .cloned()
                    .collect::<Vec<_>>()
            };
            if room[kind] > 0 && !is_repeat() && candidate.admits(&after()) {
                room[kind] -= 1;
                seen.push((cost, gain));
                kept.push((change, gain));
            }
        }
        kept
    }

    /// The gain to expect from making a term random.
    pub fn gain_if_random(&self, term: &Term) -> f64 {
        let space = &self.evaluator.space;
        let features =
            features(space, term).into_iter().take(if term.is(Transform::Dummies) { usize::MAX } else { 1 });
        features
            .map(|one| self.tests.gain_if_random(&self.columns.regressor(space, one, &term.alternatives)))
            .sum()
    }

    /// The gain to expect of each nest or error component alone.
    pub fn gains_of_groupings<'g>(
        &self,
        groupings: impl IntoIterator<Item = &'g Grouping>,
    ) -> HashMap<&'g Grouping, f64> {
        let all = indexmap::IndexSet::<_>::from_iter(groupings);
        let (nests, components): (Vec<&Grouping>, Vec<&Grouping>) =
            all.into_iter().partition(|own| own.bond == Bond::Nest);
        let members: Vec<&[usize]> = nests.iter().map(|own| &own.alternatives[..]).collect();
        let of_component =
            |own: &'g Grouping| (own, self.tests.gain_if_random(&self.columns.indicator(&own.alternatives)));
        nests
            .into_iter()
            .zip(self.tests.gains_of_nests(&members))
            .chain(components.into_iter().map(of_component))
            .collect()
    }
}
