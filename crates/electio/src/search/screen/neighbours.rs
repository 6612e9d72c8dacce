//! What one fit says about its neighbours without fitting them: Wald tests for removals, score tests for additions.

use super::Evaluator;
use crate::design::Design;
use crate::fit::{Tests, chi_squared_tail};
use crate::search::file::Transform;
use crate::search::space::{Place, Specification, Term};
use crate::spec::{DistributionKind, Spec};

/// The most numbers in the extra columns of a score test.
const MOST_PROBED_CELLS: usize = 1 << 24;
const MOST_PROBES: usize = 300;

/// The neighbours of a fitted specification.
pub(super) struct Neighbourhood<'a> {
    pub evaluator: &'a Evaluator,
    pub specification: &'a Specification,
    pub design: &'a Design,
    pub tests: &'a Tests,
}

/// An addition to test, and the position of the neighbour that makes it.
struct Probe<'a> {
    neighbour: usize,
    /// The terms that are new or, with `partner`, the one that gains an interaction.
    terms: Vec<&'a Term>,
    partner: Option<usize>,
}

impl Neighbourhood<'_> {
    fn place(&self, term: &Term) -> Place {
        Place::of(self.evaluator.space.name(term), self.design)
    }

    /// The parameters that are 0 without these terms. A lognormal has no such values.
    fn whole<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Option<Vec<usize>> {
        let of_term = |term: &Term| {
            let Place { locations, shifts, spread } = self.place(term);
            let is_lognormal = term.distribution.is_some_and(DistributionKind::is_lognormal);
            (!is_lognormal).then(|| [locations, shifts, spread].concat())
        };
        Some(terms.into_iter().map(of_term).collect::<Option<Vec<_>>>()?.concat())
    }

    /// The shifts of one interaction among all that a coefficient with these `partners` has.
    fn shifts_of(&self, shifts: &[usize], partners: &[usize], partner: usize) -> Vec<usize> {
        let count = |&other: &usize| self.evaluator.space.candidates[other].covariates().len();
        let before = partners.iter().take_while(|&&other| other != partner).map(count).sum();
        shifts.iter().copied().skip(before).take(count(&partner)).collect()
    }

    fn is_insignificant(&self, parameters: &[usize]) -> bool {
        let p_value = self.tests.wald(parameters).map(|wald| chi_squared_tail(wald, parameters.len()));
        !parameters.is_empty() && p_value.is_some_and(|p| p > self.evaluator.settings.significance)
    }

    /// The specification without the terms, spreads and interactions that are insignificant and not required.
    pub fn pruned(&self) -> Specification {
        self.specification.edited(|_, term| {
            let (candidate, place) = (&self.evaluator.space.candidates[term.candidate], self.place(term));
            let gene = self.specification.gene(term.candidate);
            let may_go = if candidate.together {
                candidate.fewest == 0
            } else {
                candidate.fewest == candidate.required.len()
                    && !term.alternatives.iter().any(|a| candidate.required.contains(a))
            };
            let tested = if candidate.together { gene } else { std::slice::from_ref(term) };
            if may_go && self.whole(tested).is_some_and(|whole| self.is_insignificant(&whole)) {
                return None;
            }
            let is_fixed = candidate.distributions.contains(&None) && self.is_insignificant(&place.spread);
            let mut kept = if is_fixed { term.distributed(None) } else { term.clone() };
            kept.interactions.retain(|&partner| {
                candidate.required_interactions.contains(&partner)
                    || !self.is_insignificant(&self.shifts_of(&place.shifts, &term.interactions, partner))
            });
            Some(kept)
        })
    }

    /// The expected change in log-likelihood for each neighbour that a test covers. Score tests cost one more
    /// evaluation, and are made only if the model is given.
    pub fn expected_gains(&self, probed: Option<&Spec>) -> Vec<(usize, f32)> {
        let neighbours = self.evaluator.space.neighbours(self.specification);
        let (mut gains, mut probes) = (Vec::new(), Vec::new());
        for (neighbour, other) in
            neighbours.iter().enumerate().filter(|(_, other)| other.rule == self.specification.rule)
        {
            let change = self.specification.change_to(other);
            let gain = match (&change.removed[..], &change.added[..]) {
                ([], terms) if terms.iter().all(|term| term.distribution.is_none()) => {
                    probes.push(Probe { neighbour, terms: terms.to_vec(), partner: None });
                    None
                }
                (terms, []) => self.whole(terms.iter().copied()).and_then(|all| self.loss(&all)),
                ([old], [new])
                    if old.interactions != new.interactions
                        && old.alternatives == new.alternatives
                        && old.transform == new.transform =>
                {
                    let gained = new.interactions.iter().find(|partner| !old.interactions.contains(partner));
                    let probe = |&partner| Probe { neighbour, terms: vec![old], partner: Some(partner) };
                    probes.extend(gained.map(probe));
                    let lost = old.interactions.iter().find(|partner| !new.interactions.contains(partner));
                    lost.and_then(|&partner| {
                        self.loss(&self.shifts_of(&self.place(old).shifts, &old.interactions, partner))
                    })
                }
                (old, new) if old.len() == new.len() => {
                    old.iter().zip(new).map(|(old, new)| self.redistribution(old, new)).sum()
                }
                _ => None,
            };
            gains.extend(gain.map(|gain| (neighbour, gain)));
        }
        gains.extend(probed.and_then(|spec| self.score_tests(&probes, spec)).unwrap_or_default());
        // A tenth is precise enough to rank them, and keeps the journal small.
        let short = |(neighbour, gain): (usize, f64)| (neighbour, (gain * 10.0).round() as f32 / 10.0);
        gains.into_iter().map(short).filter(|(_, gain)| gain.is_finite()).collect()
    }

    fn loss(&self, parameters: &[usize]) -> Option<f64> {
        self.tests.wald(parameters).map(|statistic| -statistic / 2.0)
    }

    /// The gain from making a coefficient fixed, or random.
    fn redistribution(&self, old: &Term, new: &Term) -> Option<f64> {
        let place = self.place(old);
        match (old.distribution, new.distribution) {
            _ if old.distributed(new.distribution) != *new => None,
            (Some(_), None) => self.loss(&place.spread),
            (None, Some(_)) => Some(self.tests.gain_if_random(place.locations[0])),
            _ => None,
        }
    }

    /// Evaluates the model once with all the additions at 0, and tests each alone.
    fn score_tests(&self, probes: &[Probe], spec: &Spec) -> Option<Vec<(usize, f64)>> {
        let room = (MOST_PROBED_CELLS / self.design.rows().max(1)).min(MOST_PROBES);
        let (extended, new_terms) = self.extend(spec, probes, room);
        let design = self.evaluator.unit_design(&extended).ok()?;
        let scores = self.tests.scores(self.design, &design)?;
        let test = |probe: &Probe| {
            let added = self.added_parameters(probe, &new_terms, &extended, &design)?;
            let candidate = &self.evaluator.space.candidates[probe.terms[0].candidate];
            let sign = candidate.sign.filter(|_| probe.partner.is_none());
            let has_sign = |value: &f64| sign.is_none_or(|sign| sign.factor() * value > 0.0);
            let allowed = scores.gain(&added).filter(|(_, values)| values.iter().all(has_sign));
            Some((probe.neighbour, allowed.map_or(0.0, |(gain, _)| gain)))
        };
        Some(probes.iter().filter_map(test).collect())
    }

    /// The model with the additions of all probes, and the new terms in the order of their coefficients.
    fn extend<'p>(&self, spec: &Spec, probes: &[Probe<'p>], room: usize) -> (Spec, Vec<&'p Term>) {
        let space = &self.evaluator.space;
        let (mut extended, mut new_terms) = (spec.clone(), Vec::new());
        for probe in probes {
            for &term in &probe.terms {
                let is_box_cox = |term: &Term| term.transform == Transform::BoxCox;
                let has_power =
                    !is_box_cox(term) || self.specification.gene(term.candidate).iter().any(is_box_cox);
                if let Some(partner) = probe.partner {
                    let own = extended.coefficients.iter_mut().filter(|own| own.name == space.name(term));
                    own.for_each(|own| own.covariates.extend(space.candidates[partner].covariates()));
                } else if has_power && new_terms.len() < room && !new_terms.contains(&term) {
                    space.add_term(&mut extended, term, &probe_name(new_terms.len()), None);
                    new_terms.push(term);
                }
            }
        }
        (extended, new_terms)
    }

    fn added_parameters(
        &self,
        probe: &Probe,
        new_terms: &[&Term],
        extended: &Spec,
        design: &Design,
    ) -> Option<Vec<usize>> {
        let space = &self.evaluator.space;
        if let Some(partner) = probe.partner {
            let (name, added) = (space.name(probe.terms[0]), space.candidates[partner].covariates());
            let shifts = extended.coefficient(name)?.covariates.iter().zip(Place::of(name, design).shifts);
            return Some(shifts.filter(|(covariate, _)| added.contains(covariate)).map(|(_, p)| p).collect());
        }
        let of_term = |term: &&Term| {
            let place = Place::of(&probe_name(new_terms.iter().position(|new| new == term)?), design);
            Some([place.locations, place.shifts].concat())
        };
        Some(probe.terms.iter().map(of_term).collect::<Option<Vec<_>>>()?.concat())
    }
}

fn probe_name(index: usize) -> String {
    format!("probe #{index}")
}
