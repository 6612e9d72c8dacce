//! What one fit says about its neighbours without fitting them: Wald tests for removals, score tests for additions.

use electio_likelihood::{Draws, Likelihood, Wanted};
use electio_numerics::linear::{Column, Matrix, inverse, solve, submatrix, subvector};
use electio_numerics::normal;

use super::Evaluator;
use crate::design::Design;
use crate::fit::covariance::covariances;
use crate::fit::problem::{Peak, Problem, information};
use crate::fit::verdict::pinned;
use crate::search::space::{Place, Specification, Term};
use crate::spec::{DistributionKind, Spec};

/// The most numbers in the extra columns of a score test.
const MOST_PROBED_CELLS: usize = 1 << 24;
const MOST_PROBES: usize = 300;

/// The tests at one maximum.
pub(super) struct Tests<'a> {
    evaluator: &'a Evaluator,
    specification: &'a Specification,
    design: &'a Design,
    peak: &'a Peak,
    pinned: Vec<usize>,
    covariance: Option<Matrix>,
    /// The curvature that the products of the scores imply.
    information: Matrix,
}

/// An addition to test, and the position of the neighbour that makes it.
struct Probe<'a> {
    neighbour: usize,
    /// The terms that are new or, with `partner`, the one that gains an interaction.
    terms: Vec<&'a Term>,
    partner: Option<usize>,
}

impl<'a> Tests<'a> {
    pub fn new(
        evaluator: &'a Evaluator,
        specification: &'a Specification,
        design: &'a Design,
        problem: &Problem,
        peak: &'a Peak,
    ) -> Self {
        let pinned = pinned(problem, peak);
        let covariance = covariances(problem, peak, &pinned).map(|[classical, _]| classical);
        let information = information(&design.panel, &peak.at);
        Self { evaluator, specification, design, peak, pinned, covariance, information }
    }

    fn place(&self, term: &Term) -> Place {
        Place::of(self.evaluator.space.name(term), self.design)
    }

    /// The Wald statistic for all of these parameters being 0. Those at a bound are 0 already.
    fn wald(&self, parameters: &[usize]) -> Option<f64> {
        let free: Vec<usize> = parameters.iter().copied().filter(|p| !self.pinned.contains(p)).collect();
        let values = Column::from_iterator(free.len(), free.iter().map(|&p| self.peak.theta[p]));
        Some(values.dot(&solve(&submatrix(self.covariance.as_ref()?, &free), &values)?))
    }

    /// The parameters that are 0 without a term. A lognormal has no such values.
    fn whole(&self, term: &Term) -> Option<Vec<usize>> {
        let Place { locations, shifts, spread } = self.place(term);
        term.distribution
            .and_then(DistributionKind::own_sign)
            .is_none()
            .then(|| [locations, shifts, spread].concat())
    }

    /// The shifts of one interaction among all that a coefficient with these `partners` has.
    fn shifts_of(&self, shifts: &[usize], partners: &[usize], partner: usize) -> Vec<usize> {
        let count = |&other: &usize| self.evaluator.space.candidates[other].covariates().len();
        let before = partners.iter().take_while(|&&other| other != partner).map(count).sum();
        shifts.iter().copied().skip(before).take(count(&partner)).collect()
    }

    fn is_insignificant(&self, parameters: &[usize]) -> bool {
        // Wilson and Hilferty's normal approximation to χ², which one degree of freedom does not need.
        let p_value = |statistic: f64| match parameters.len() as f64 {
            1.0 => 2.0 * normal::cdf(-statistic.sqrt()),
            k => normal::cdf((1.0 - 2.0 / (9.0 * k) - (statistic / k).cbrt()) * (4.5 * k).sqrt()),
        };
        !parameters.is_empty()
            && self.wald(parameters).is_some_and(|w| p_value(w) > self.evaluator.settings.significance)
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
            let whole: Option<Vec<_>> = tested.iter().map(|term| self.whole(term)).collect();
            if may_go && whole.is_some_and(|whole| self.is_insignificant(&whole.concat())) {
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
    /// evaluation, and are made only if the model and its draws are given.
    pub fn hints(&self, probing: Option<(&Spec, &mut Draws)>) -> Vec<(usize, f32)> {
        let neighbours = self.evaluator.space.neighbours(self.specification);
        let (mut hints, mut probes) = (Vec::new(), Vec::new());
        for (neighbour, other) in
            neighbours.iter().enumerate().filter(|(_, other)| other.rule == self.specification.rule)
        {
            let change = self.specification.change_to(other);
            let gain = match (&change.removed[..], &change.added[..]) {
                ([], terms) if terms.iter().all(|term| term.distribution.is_none()) => {
                    probes.push(Probe { neighbour, terms: terms.to_vec(), partner: None });
                    None
                }
                (terms, []) => terms
                    .iter()
                    .map(|term| self.whole(term))
                    .collect::<Option<Vec<_>>>()
                    .and_then(|all| self.loss(&all.concat())),
                ([old], [new])
                    if old.interactions != new.interactions
                        && old.alternatives == new.alternatives
                        && old.transform == new.transform =>
                {
                    let gained = new.interactions.iter().find(|partner| !old.interactions.contains(partner));
                    probes.extend(gained.map(|&partner| Probe {
                        neighbour,
                        terms: vec![old],
                        partner: Some(partner),
                    }));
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
            hints.extend(gain.map(|gain| (neighbour, gain)));
        }
        hints.extend(
            probing.and_then(|(spec, draws)| self.score_tests(&probes, spec, draws)).unwrap_or_default(),
        );
        let short = |(neighbour, gain): (usize, f64)| (neighbour, (gain * 10.0).round() as f32 / 10.0);
        hints.into_iter().map(short).filter(|(_, gain)| gain.is_finite()).collect()
    }

    fn loss(&self, parameters: &[usize]) -> Option<f64> {
        self.wald(parameters).map(|statistic| -statistic / 2.0)
    }

    /// The gain from making a coefficient fixed, or random.
    fn redistribution(&self, old: &Term, new: &Term) -> Option<f64> {
        let place = self.place(old);
        match (old.distribution, new.distribution) {
            _ if old.distributed(new.distribution) != *new => None,
            (Some(_), None) => self.loss(&place.spread),
            // The score of a variance at 0 is half the sum of people's squared scores and second derivatives
            // (Chesher 1984). Its own variance is taken to be that of moderately heavy-tailed scores.
            (None, Some(_)) => {
                let (at, p) = (&self.peak.at, place.locations[0]);
                let panel = &self.design.panel;
                let excess = (self.information[(p, p)] / -at.hessian[(p, p)]).ln().max(0.0);
                Some(panel.weights.iter().sum::<f64>() * excess * excess / 6.0)
            }
            _ => None,
        }
    }

    /// Evaluates the model once with all the additions at 0, and tests each alone.
    fn score_tests(&self, probes: &[Probe], spec: &Spec, draws: &mut Draws) -> Option<Vec<(usize, f64)>> {
        let room = (MOST_PROBED_CELLS / self.design.panel.row_alternative.len().max(1)).min(MOST_PROBES);
        let (extended, new_terms) = self.extend(spec, probes, room);
        let design = self.evaluator.unit_design(&extended).ok()?;
        let old = |name: &str| {
            self.design.description.parameters.iter().position(|parameter| parameter.name == name)
        };
        let origins: Vec<Option<usize>> =
            design.description.parameters.iter().map(|parameter| old(&parameter.name)).collect();
        let theta: Vec<f64> =
            origins.iter().map(|origin| origin.map_or(0.0, |p| self.peak.theta[p])).collect();
        // A mixed model's Hessian is dear, and at a good fit the products of scores do as well.
        let is_mixed = design.model.is_mixed();
        let wanted = if is_mixed { Wanted::SCORES } else { Wanted::HESSIAN };
        let at = Likelihood::new(&design.model, &design.panel).evaluate(&theta, draws, wanted);
        let information = if is_mixed { information(&design.panel, &at) } else { -at.hessian };

        let own: Vec<usize> =
            (0..theta.len()).filter(|&p| origins[p].is_some_and(|p| !self.pinned.contains(&p))).collect();
        let across = Matrix::from_fn(theta.len(), own.len(), |p, i| information[(p, own[i])]);
        let projection = &across * inverse(&submatrix(&information, &own))?;
        let score = &at.gradient - &projection * subvector(&at.gradient, &own);
        let residual = &information - projection * across.transpose();
        let test = |probe: &Probe| {
            let added = self.added_parameters(probe, &new_terms, &extended, &design)?;
            // What the model's own columns explain in full is not identified.
            let is_new = added.iter().all(|&p| residual[(p, p)] > 1e-8 * information[(p, p)]);
            let score = subvector(&score, &added);
            let step = solve(&submatrix(&residual, &added), &score).filter(|_| is_new);
            let sign = self.evaluator.space.candidates[probe.terms[0].candidate]
                .sign
                .filter(|_| probe.partner.is_none());
            let step =
                step.filter(|step| sign.is_none_or(|sign| step.iter().all(|x| sign.factor() * x > 0.0)));
            Some((probe.neighbour, step.map_or(0.0, |step| score.dot(&step) / 2.0)))
        };
        Some(probes.iter().filter_map(test).collect())
    }

    /// The model with the additions of all probes, and the new terms in the order of their coefficients.
    fn extend<'p>(&self, spec: &Spec, probes: &[Probe<'p>], room: usize) -> (Spec, Vec<&'p Term>) {
        let space = &self.evaluator.space;
        let (mut extended, mut new_terms) = (spec.clone(), Vec::new());
        for probe in probes {
            for &term in &probe.terms {
                let has_power = space.power_name(term).is_none_or(|power| spec.coefficient(power).is_some());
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
