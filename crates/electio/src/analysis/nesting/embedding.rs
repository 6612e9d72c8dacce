//! The ways in which a large model's parameters might make it a small one.

use super::counterparts::{Meaning, is_counterpart, meaning};
use super::side::Side;
use crate::description::{Description, Part, Role};
use crate::fit::MU_LIMITS;
use crate::spec::{Distribution, RuleKind};

/// The γ that stands for 0, where regret is a logit.
const NO_GAMMA: f64 = 1e-12;
/// The most combinations to try, at one likelihood each.
const MOST_TRIALS: usize = 256;

/// Where a parameter of the large model takes its value from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Number(f64),
    /// A parameter of the small model.
    Parameter(usize),
    /// A derived coefficient of the small model, in a class.
    Derived {
        class: usize,
        coefficient: usize,
    },
}

pub(super) struct Embedding<'a> {
    pub inner: &'a Description,
    pub outer: &'a Side,
    /// The large model's estimates, which serve for a parameter that has no effect.
    pub estimates: &'a [f64],
}

impl Embedding<'_> {
    /// Sources for all parameters, the likeliest first: everyone's first, second and later choice, and then mixtures.
    pub fn trials(&self) -> Vec<Vec<Source>> {
        let options: Vec<Vec<Source>> = (0..self.estimates.len()).map(|q| self.options(q)).collect();
        let alike = |nth: usize| options.iter().map(|own| *own.get(nth).unwrap_or(&own[0])).collect();
        let mixed = |mut nth: usize| {
            let pick = |own: &Vec<Source>| {
                let source = own[nth % own.len()];
                nth /= own.len();
                source
            };
            options.iter().map(pick).collect()
        };
        let count = options.iter().fold(1, |count, own| (count * own.len()).min(MOST_TRIALS));
        let mut trials: Vec<Vec<Source>> =
            (0..options.iter().map(Vec::len).max().unwrap_or(1)).map(alike).collect();
        for trial in (0..count).map(mixed) {
            trials.extend((!trials.contains(&trial)).then_some(trial));
        }
        trials
    }

    /// The sources to try for one parameter; at least one.
    fn options(&self, q: usize) -> Vec<Source> {
        let (inner, outer) = (self.inner, &self.outer.design.description);
        let (parameter, all) = (&outer.parameters[q], || 0..inner.parameters.len());
        let coefficient = outer.coefficient_of(parameter);
        let own = all().find(|&p| is_counterpart(inner, p, outer, q));
        let mut options = match (own, parameter.fixed) {
            (Some(p), _) => vec![Source::Parameter(p)],
            (None, Some(fixed)) => return vec![Source::Number(fixed)],
            (None, None) => self.when_absent(q),
        };
        // With more knots, a piece continues any of the fewer.
        let levels = |model: &Description| {
            model.coefficients.iter().filter(|own| own.declared == coefficient.declared).count()
        };
        if coefficient.level.is_some() && parameter.part == Part::Location && levels(inner) != levels(outer) {
            let is_sibling = |&p: &usize| {
                let other = &inner.parameters[p];
                other.part == Part::Location && inner.coefficient_of(other).declared == coefficient.declared
            };
            options.extend(all().filter(is_sibling).map(Source::Parameter));
        }
        let mut distinct = Vec::new();
        options.into_iter().for_each(|own| distinct.extend((!distinct.contains(&own)).then_some(own)));
        distinct
    }

    /// The values at which a parameter that the small model lacks may have no effect.
    fn when_absent(&self, q: usize) -> Vec<Source> {
        let (inner, outer) = (self.inner, &self.outer.design.description);
        let (parameter, estimate) = (&outer.parameters[q], self.estimates[q]);
        let (instance, coefficient) = (&outer.instances[parameter.instance], outer.coefficient_of(parameter));
        let (k, class) = (instance.coefficient, instance.classes[0]);
        let numbers = |values: &[f64]| values.iter().copied().map(Source::Number).collect::<Vec<_>>();
        if parameter.part != Part::Location
            || coefficient.distribution.is_some_and(Distribution::is_lognormal)
        {
            return numbers(&[0.0]);
        }
        match (coefficient.role, self.rule(class)) {
            (Role::Mu, RuleKind::Rum) => numbers(&[MU_LIMITS.1]),
            (Role::Mu, RuleKind::Rrm | RuleKind::GRrm) => numbers(&[1.0]),
            (Role::Mu, _) => numbers(&[MU_LIMITS.0]),
            (Role::Gamma, RuleKind::Rum) => numbers(&[NO_GAMMA]),
            (Role::Gamma, _) => numbers(&[1.0]),
            // A nest vanishes where its λ is that of the nest above it, or of its one member that is a nest.
            (Role::Lambda, _) => {
                let of_small = inner.nests.iter().filter_map(|nest| inner.instance(class, nest.lambda));
                let of_large = outer.nests.iter().filter_map(|nest| outer.instance(class, nest.lambda));
                let fixed = of_large.filter_map(|own| outer.parameters[own.location].fixed);
                let others =
                    of_small.map(|own| Source::Parameter(own.location)).chain(fixed.map(Source::Number));
                std::iter::once(Source::Number(1.0)).chain(others).collect()
            }
            (Role::Share, _) => match inner.find_coefficient(&coefficient.name) {
                Some(coefficient) if class < inner.classes.len() => {
                    vec![Source::Derived { class, coefficient }]
                }
                _ => numbers(&[coefficient.neutral.unwrap_or(0.0), 0.0, 1.0]),
            },
            (Role::Power, _) => numbers(&[1.0, 0.0, estimate]),
            _ if coefficient.is_inner() => numbers(&[coefficient.neutral.unwrap_or(0.0), 0.0, 1.0, estimate]),
            (Role::Utility, _) if !outer.terms.iter().any(|term| term.coefficients == [k]) => {
                numbers(&[0.0, 1.0])
            }
            _ => numbers(&[0.0]),
        }
    }

    fn rule(&self, class: usize) -> RuleKind {
        self.inner.classes.get(class).map_or(RuleKind::Rum, |own| own.rule)
    }

    /// The large model's parameters, given the small one's `values`. One that cannot take its value is NaN.
    pub fn apply(&self, sources: &[Source], values: &[f64]) -> Vec<f64> {
        let value = |(q, source): (usize, &Source)| match *source {
            Source::Number(number) => number,
            Source::Derived { class, coefficient } => self.inner.values_at(values, class, 0.0)[coefficient],
            Source::Parameter(p) => self.carried(p, q, values[p]),
        };
        sources.iter().enumerate().map(value).collect()
    }

    /// The value of the small model's parameter `p` as the large one's `q`.
    fn carried(&self, p: usize, q: usize, value: f64) -> f64 {
        let (design, outer) = (&self.outer.design, &self.outer.design.description);
        let parameter = &outer.parameters[q];
        let (instance, coefficient) = (&outer.instances[parameter.instance], outer.coefficient_of(parameter));
        let (k, class) = (instance.coefficient, instance.classes[0]);
        let is_log = coefficient.distribution.is_some_and(Distribution::is_lognormal);
        let is_log_mean = is_log && parameter.part == Part::Location;
        if let Some(fixed) = parameter.fixed {
            // What the large model fixes, it cannot share with a small one that estimates it.
            // A fixed value and a fixed log-mean are on different scales, so the likelihoods decide between them.
            let is_kept = self.inner.parameters[p].fixed.is_some_and(|own| is_log_mean || own == fixed);
            return if is_kept { fixed } else { f64::NAN };
        }
        // In its limits regret is a logit whose coefficients are J / 2 or J times as large.
        let is_limit = self.rule(class) == RuleKind::Rum
            && outer.classes[class].rule != RuleKind::Rum
            && outer.is_compared(k)
            && outer.terms.iter().any(|term| term.coefficients.contains(&k));
        let tasks = design.panel.tasks() as f64;
        let limit = if outer.with_role(Role::Mu).is_some() { 2.0 } else { 1.0 } * tasks
            / (tasks + design.rows() as f64);
        let scale = if is_limit { limit } else { 1.0 };
        match (is_log_mean, meaning(self.inner, p)) {
            (true, Meaning::Value) => (scale * value.abs()).ln(),
            (true, _) => value + scale.ln(),
            _ if is_log => value,
            _ => value * scale,
        }
    }
}
