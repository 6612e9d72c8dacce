//! The changes that are open to a fitted model, each with the gain that a test expects of it, if any does.

use indexmap::IndexMap;

use super::probes::is_testable;
use super::survey::{Survey, Wanted};
use super::{Evaluator, Score};
use crate::search::file::Transform;
use crate::search::space::{Bond, Change, Grouping, Specification, Term, Tier};

/// What each knot, level or partner adds to the criterion while a search decides whether to try it. Each is the best of
/// some tens, and the largest of n test statistics lies about 2 ln n above a single one.
const SELECTION_COST: f64 = 4.0;
/// A mixed model tries so many new nests, and so many error components, of those that its plain logit misses most.
const GROUPINGS_BESIDE_MIXING: usize = 2;

/// A change, and the gain in log-likelihood to expect.
pub type Prospect = (Change, Option<f64>);

impl Evaluator {
    /// What a change of one candidate's terms, which were `gene`, adds to the criterion by its parameters in one class.
    pub(super) fn cost(&self, gene: &[Term], change: &Change) -> f64 {
        let has_power = |term: &Term| term.is(Transform::BoxCox);
        let mut after = gene.iter().filter(|term| !change.removed.contains(term)).chain(&change.added);
        let before = self.space.term_parameters(&change.removed) + usize::from(gene.iter().any(has_power));
        let after = self.space.term_parameters(&change.added) + usize::from(after.any(has_power));
        self.penalty() * (after as f64 - before as f64)
    }

    /// What a specification's picks among many count as. Its nests and error components are such picks too.
    pub(in crate::search) fn selection_cost(&self, specification: &Specification) -> f64 {
        let picks = self.space.selections(&specification.terms, &[]) + specification.groupings.len();
        SELECTION_COST * picks as f64 + self.constants_cost(specification)
    }

    /// The part of that which also counts on the front.
    pub(in crate::search) fn luck_cost(&self, specification: &Specification) -> f64 {
        SELECTION_COST * self.space.long_shots(&specification.terms) as f64
            + self.constants_cost(specification)
    }

    /// A term in the place of a constant is a pick among many. A piece there is no saving that a reader would accept, so it
    /// earns nothing.
    fn constants_cost(&self, specification: &Specification) -> f64 {
        let saving = if self.space.has_pieces_for_constants(specification) { self.penalty() } else { 0.0 };
        (saving + SELECTION_COST) * self.space.displaced_constants(specification) as f64
    }

    /// About what a change of a specification adds to that.
    pub(super) fn surcharge(&self, from: &Specification, change: &Change) -> f64 {
        let [added, removed] =
            [&change.added, &change.removed].map(|terms| self.space.selections(terms, &from.terms));
        SELECTION_COST * (added as f64 - removed as f64)
    }

    /// The changes to a model's terms.
    pub(in crate::search) fn term_prospects(
        &self,
        from: &Specification,
        score: &Score,
        wanted: Wanted,
    ) -> Vec<Prospect> {
        if let Some(survey) = (from.tier() == Tier::Plain).then(|| Survey::new(self, from)).flatten() {
            return survey
                .term_changes(wanted)
                .into_iter()
                .map(|(change, gain)| (change, Some(gain)))
                .collect();
        }
        let structural = self.space.structural_changes(from);
        let basic = self.space.candidates.iter().flat_map(|own| self.space.basic_changes(from, own));
        let mut all: IndexMap<Change, Option<f64>> = basic
            .filter(|change| !score.is_probed || !is_testable(change))
            .map(|change| (change, None))
            .collect();
        let tested = score.tests.iter().filter(|(change, _)| !structural.contains(change));
        all.extend(tested.map(|(change, gain)| (change.clone(), Some(f64::from(*gain)))));
        Vec::from_iter(all)
    }

    /// The changes to its rule, classes, nests and distributions.
    pub(in crate::search) fn structural_prospects(
        &self,
        from: &Specification,
        score: &Score,
    ) -> Vec<Prospect> {
        let mut all: IndexMap<Change, Option<f64>> =
            self.space.structural_changes(from).into_iter().map(|change| (change, None)).collect();
        for (change, gain) in &score.tests {
            all.entry(change.clone()).and_modify(|known| *known = Some(f64::from(*gain)));
        }
        let mut all = Vec::from_iter(all);
        if let Some(survey) = Survey::new(self, from) {
            if from.tier() != Tier::Mixed {
                test_spreads(&survey, from, &mut all);
            }
            test_groupings(&survey, from, &mut all, self.penalty());
        }
        all
    }
}

fn test_spreads(survey: &Survey, from: &Specification, all: &mut [Prospect]) {
    let mut gains = vec![None; from.terms.len()];
    for (change, gain) in all.iter_mut().filter(|(change, _)| !change.added.is_empty()) {
        let of_term = |term: &Term| {
            *gains[from.terms.partition_point(|other| other < term)]
                .get_or_insert_with(|| survey.gain_if_random(term))
        };
        *gain = Some(change.removed.iter().map(of_term).sum());
    }
}

fn test_groupings(survey: &Survey, from: &Specification, all: &mut Vec<Prospect>, penalty: f64) {
    let formed: Vec<Grouping> = all.iter().flat_map(|(change, _)| change.formed.clone()).collect();
    let gains = survey.gains_of_groupings(formed.iter().chain(&from.groupings));
    let expected = |change: &Change| {
        let new = change.formed.first()?;
        // The plain logit lacks the model's own groupings too, and a new one would repeat some of their gain.
        let repeated = from.groupings.iter().filter(|own| {
            change.dissolved.contains(own) || own.alternatives.iter().any(|a| new.alternatives.contains(a))
        });
        Some(gains[new] - repeated.map(|own| gains[own]).fold(0.0, f64::max))
    };
    if from.tier() != Tier::Mixed {
        return all.iter_mut().for_each(|(change, gain)| *gain = expected(change).or(*gain));
    }
    for bond in [Bond::Nest, Bond::ErrorComponent] {
        let is_new =
            |change: &Change| change.dissolved.is_empty() && change.formed.iter().any(|own| own.bond == bond);
        let mut new: Vec<Prospect> = all.extract_if(.., |(change, _)| is_new(change)).collect();
        new.sort_by(|a, b| gains[&b.0.formed[0]].total_cmp(&gains[&a.0.formed[0]]));
        // Mixing may explain all of that gain, so it only earns them a try.
        let tempered = |(change, _): Prospect| (gains[&change.formed[0]].min(penalty), change);
        all.extend(
            new.into_iter()
                .take(GROUPINGS_BESIDE_MIXING)
                .map(tempered)
                .map(|(gain, change)| (change, Some(gain))),
        );
    }
}
