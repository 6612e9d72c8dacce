//! What the fit of any model says about changes to it: Wald tests for removals, and score tests for the additions that
//! a survey finds promising. The survey's plain logit cannot know what regret or mixing already explain.

use indexmap::IndexSet;

use super::job::Score;
use super::prune::Significance;
use super::survey::{Survey, Tested, Wanted};
use crate::design::Design;
use crate::fit::Tests;
use crate::search::file::Transform;
use crate::search::space::{Change, Place, Term};
use crate::spec::Spec;

/// The most numbers in the extra columns of a score test, and the most such columns.
const MOST_PROBED_CELLS: usize = 1 << 24;
const MOST_PROBES: usize = 60;
/// So many changes that only the survey can test are passed on, with this share of its gain.
const MOST_UNPROBED: usize = 6;
const TRUST_IN_SURVEY: f64 = 0.5;

/// The tests at one fit.
pub(super) struct Probes<'a> {
    pub significance: &'a Significance<'a>,
    pub spec: &'a Spec,
    pub design: &'a Design,
    pub tests: &'a Tests,
}

/// The term and the partner, if a change does nothing but add or remove an interaction.
fn interaction(change: &Change) -> Option<(&Term, usize)> {
    let ([old], [new]) = (&change.removed[..], &change.added[..]) else { return None };
    let mut partners = old.interactions.iter().chain(&new.interactions);
    let partner = partners.find(|one| old.interactions.contains(one) != new.interactions.contains(one))?;
    (Term { interactions: old.interactions.clone(), ..new.clone() } == *old).then_some((old, *partner))
}

/// Whether a Wald or score test covers a change of terms. None tells one random term or one curve from another.
pub(super) fn is_testable(change: &Change) -> bool {
    let is_plain = |term: &Term| term.distribution.is_none() && !term.is(Transform::BoxCox);
    interaction(change).is_some() || change.terms().all(is_plain)
}

impl Probes<'_> {
    /// Puts the tests into a score. Only a model that may become a parent `is_contender`, and has its additions tested.
    pub fn add_to(&self, score: &mut Score, is_contender: bool) {
        let additions = is_contender.then(|| self.additions()).flatten();
        score.is_probed = additions.is_some();
        // A tenth is precise enough to rank them, and keeps the journal small.
        let short = |(change, gain): Tested| (change, (gain * 10.0).round() as f32 / 10.0);
        let all = self.at_hand().into_iter().chain(additions.into_iter().flatten());
        score.tests = all.map(short).filter(|(_, gain)| gain.is_finite()).collect();
    }

    /// The changes that need no further evaluation: removals, and coefficients that become fixed or random.
    fn at_hand(&self) -> Vec<Tested> {
        let Significance { evaluator, specification, .. } = self.significance;
        let space = &evaluator.space;
        let basic = space.candidates.iter().flat_map(|own| space.basic_changes(specification, own));
        let tested = |change: Change| self.gain_at_hand(&change).map(|gain| (change, gain));
        basic.chain(space.structural_changes(specification)).filter_map(tested).collect()
    }

    fn gain_at_hand(&self, change: &Change) -> Option<f64> {
        let (own, Change { removed, added, .. }) = (self.significance, change);
        if let Some((term, partner)) = interaction(change) {
            return self.loss(&own.shifts_of(term, partner));
        }
        if added.is_empty() {
            return self.loss(&own.whole(removed)?);
        }
        let redistribution = |(old, new): (&Term, &Term)| match (old.distribution, new.distribution) {
            _ if old.distributed(new.distribution) != *new => None,
            (Some(_), None) => self.loss(&own.place(old).spread),
            // Without mixing, the survey has the sharper test.
            (None, Some(_)) if own.specification.dimensions() > 0 || own.evaluator.columns.is_none() => {
                Some(own.place(old).locations.iter().map(|&p| self.tests.gain_if_random(p)).sum())
            }
            _ => None,
        };
        (removed.len() == added.len()).then(|| removed.iter().zip(added).map(redistribution).sum())?
    }

    fn loss(&self, parameters: &[usize]) -> Option<f64> {
        self.tests.wald(parameters).filter(|_| !parameters.is_empty()).map(|statistic| -statistic / 2.0)
    }

    /// The changes that add terms. They cost a survey, and one evaluation of the model with all of those at 0.
    fn additions(&self) -> Option<Vec<Tested>> {
        let Significance { evaluator, specification, .. } = self.significance;
        let (changes, mut tested) = self.shortlist();
        let room = (MOST_PROBED_CELLS / self.design.rows().max(1)).min(MOST_PROBES);
        let (mut extended, mut new_terms, mut columns, mut probed) =
            (self.spec.clone(), IndexSet::new(), 0, Vec::new());
        let (space, names) = (&evaluator.space, evaluator.space.names(specification).terms);
        let name = |term: &Term| &names[specification.terms.partition_point(|other| other < term)];
        for change in &changes {
            if columns >= room {
                break;
            }
            if let Some((term, partner)) = interaction(change) {
                let own = extended.declarations_mut().find(|own| own.name == *name(term))?;
                own.covariates.extend(space.candidates[partner].covariates());
                columns += space.candidates[partner].covariate_count();
            } else {
                for term in change.added.iter().filter(|&term| !new_terms.contains(term)).collect::<Vec<_>>()
                {
                    space.add_term(&mut extended, term, [&probe_name(new_terms.len()), ""], Vec::new());
                    columns += space.term_parameters(std::slice::from_ref(term));
                    new_terms.insert(term);
                }
            }
            probed.push(change);
        }
        let design = evaluator.unit_design(&extended).ok()?;
        let scores = self.tests.scores(self.design, &design)?;
        let test = |change: &Change| {
            if let Some((term, partner)) = interaction(change) {
                let added = space.candidates[partner].covariates();
                let shifts = Place::of(name(term), &design).shifts.into_iter().zip(
                    extended.declarations().find(|own| own.name == *name(term))?.covariates.iter().cycle(),
                );
                let added: Vec<_> =
                    shifts.filter(|(_, covariate)| added.contains(covariate)).map(|(p, _)| vec![p]).collect();
                return Some(scores.gain(&[], &added)?.0);
            }
            let removed: Vec<usize> =
                change.removed.iter().flat_map(|term| Place::of(name(term), &design).all()).collect();
            let place =
                |term: &Term| Some(Place::of(&probe_name(new_terms.get_index_of(term)?), &design).all());
            let added = change.added.iter().map(place).collect::<Option<Vec<_>>>()?.concat();
            let (gain, values) =
                scores.gain(&removed, &added.into_iter().map(|p| vec![p]).collect::<Vec<_>>())?;
            let sign = space.candidates[change.added[0].candidate]
                .sign
                .filter(|_| change.added.iter().all(|term| term.interactions.is_empty()));
            values.iter().all(|value| sign.is_none_or(|sign| sign.factor() * value > 0.0)).then_some(gain)
        };
        tested.extend(probed.into_iter().filter_map(|change| Some((change.clone(), test(change)?))));
        Some(tested)
    }

    /// The changes to test, the most urgent first, and those for which the survey's word is taken.
    fn shortlist(&self) -> (Vec<Change>, Vec<Tested>) {
        let Significance { evaluator, specification, .. } = *self.significance;
        let space = &evaluator.space;
        let needs_probe = |change: &Change| !change.added.is_empty() && self.gain_at_hand(change).is_none();
        let basic = space.candidates.iter().flat_map(|own| space.basic_changes(specification, own));
        let basic = basic.filter(|change| {
            is_testable(change) && needs_probe(change) && space.apply(specification, change).is_some()
        });
        let Some(survey) = Survey::new(evaluator, specification) else {
            return (basic.collect(), Vec::new());
        };
        let mut surveyed = survey.term_changes(Wanted::All);
        surveyed.retain(|(change, _)| needs_probe(change));
        // Candidates take turns, since the one that a plain logit misses most may be what mixing explains.
        let mut turns = vec![0; space.candidates.len()];
        let expected = |(change, gain): &Tested| {
            evaluator.cost(specification.gene(change.added[0].candidate), change)
                + evaluator.surcharge(specification, change)
                - 2.0 * gain
        };
        surveyed.sort_by(|a, b| expected(a).total_cmp(&expected(b)));
        let (mut testable, mut others): (Vec<Tested>, Vec<Tested>) =
            surveyed.into_iter().partition(|(change, _)| is_testable(change));
        testable.sort_by_cached_key(|(change, _)| {
            turns[change.added[0].candidate] += 1;
            turns[change.added[0].candidate]
        });
        others.truncate(MOST_UNPROBED);
        others.iter_mut().for_each(|(_, gain)| *gain = gain.min(*gain * TRUST_IN_SURVEY));
        // What shifts a random coefficient shows poorly in a plain logit.
        let shifts =
            basic.filter(|change| interaction(change).is_some_and(|(term, _)| term.distribution.is_some()));
        let changes: IndexSet<Change> =
            shifts.take(MOST_PROBES / 3).chain(testable.into_iter().map(|(change, _)| change)).collect();
        (Vec::from_iter(changes), others)
    }
}

fn probe_name(index: usize) -> String {
    format!("probe #{index}")
}
