//! How coefficients are distributed over the people of a sample, through covariates, classes and draws.

use std::collections::BTreeMap;

use electio_likelihood::{Coefficient, Distribution, FixedDraws, Likelihood, Model, Panel};
use electio_numerics::sequence::Sequence;

use super::range::Range;
use crate::design::Design;
use crate::fit::marginal::Marginal;

/// The share on each side of a quantile that its slope is averaged over: in general, and within equal values.
const BANDS: (f64, f64) = (0.025, 0.001);

/// Values with weights, in ascending order.
pub(super) struct Weighted {
    pairs: Vec<(f64, f64)>,
    pub total: f64,
}

impl Weighted {
    /// Leaves out values that are not finite.
    pub fn new(mut pairs: Vec<(f64, f64)>) -> Self {
        pairs.retain(|(value, weight)| value.is_finite() && *weight > 0.0);
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        Self { total: pairs.iter().map(|pair| pair.1).sum(), pairs }
    }

    pub fn quantile(&self, share: f64) -> f64 {
        self.mean_between(share - 1e-7, share + 1e-7)
    }

    /// The shares around a quantile whose mean value has its slope. That of the quantile itself would be the slope of
    /// one draw, unless many cases have just that value, as in a latent class.
    pub fn band(&self, share: f64) -> [f64; 2] {
        let around = |reach: f64| [share - reach, share + reach];
        let [low, high] = around(BANDS.1).map(|share| self.quantile(share));
        around(if high - low <= 1e-7 * high.abs() { BANDS.1 } else { BANDS.0 })
    }

    pub fn mean_between(&self, low: f64, high: f64) -> f64 {
        let (mut reached, mut sum, mut mass) = (0.0, 0.0, 0.0);
        for (value, weight) in &self.pairs {
            let next = reached + weight / self.total;
            let part = (next.min(high) - f64::max(reached, low)).max(0.0);
            (reached, sum, mass) = (next, sum + part * value, mass + part);
        }
        sum / mass
    }

    pub fn share_negative(&self) -> f64 {
        self.pairs.iter().filter(|pair| pair.0 < 0.0).map(|pair| pair.1).sum::<f64>() / self.total + 0.0
    }
}

/// The kinds of people in a sample: those with the same characteristics are one kind.
pub(super) struct Population<'a> {
    model: &'a Model,
    /// A person without tasks for each kind.
    kinds: Panel,
}

impl<'a> Population<'a> {
    pub fn new(Design { model, panel, .. }: &'a Design) -> Self {
        let traits = |n: usize| panel.characteristics.iter().map(move |values| values[n]);
        let mut order: Vec<usize> = (0..panel.persons()).filter(|&n| panel.weights[n] > 0.0).collect();
        order.sort_by(|&a, &b| traits(a).partial_cmp(traits(b)).unwrap_or(std::cmp::Ordering::Equal));
        let total: f64 = panel.weights.iter().sum();
        let kind = |group: &[usize]| (group[0], group.iter().map(|&n| panel.weights[n]).sum::<f64>() / total);
        Self::of_people(model, panel, order.chunk_by(|&a, &b| traits(a).eq(traits(b))).map(kind).collect())
    }

    /// Each kind is a person of `panel`, with a share of the population.
    fn of_people(model: &'a Model, panel: &Panel, kinds: Vec<(usize, f64)>) -> Self {
        let of_kinds = |values: &Vec<f64>| kinds.iter().map(|&(n, _)| values[n]).collect();
        let kinds = Panel {
            weights: kinds.iter().map(|&(_, share)| share).collect(),
            characteristics: panel.characteristics.iter().map(of_kinds).collect(),
            person_starts: vec![0; kinds.len() + 1],
            ..Panel::default()
        };
        Self { model, kinds }
    }

    /// At most `size` kinds: if there are more, a systematic sample in proportion to their shares.
    pub fn thinned(&self, size: usize) -> Self {
        let mut kinds: Vec<(usize, f64)> = self.kinds.weights.iter().copied().enumerate().collect();
        if kinds.len() > size {
            let (mut reached, size) = (0.0_f64, size as f64);
            for (_, share) in &mut kinds {
                let before = (reached * size).round();
                reached += *share;
                *share = ((reached * size).round() - before) / size;
            }
            kinds.retain(|&(_, share)| share > 0.0);
        }
        Self::of_people(self.model, &self.kinds, kinds)
    }

    /// Each class, or `only` one, with the share of the population that each kind makes up in it.
    fn shares(&self, theta: &[f64], only: Option<usize>) -> Vec<(usize, Vec<f64>)> {
        let priors = Likelihood::new(self.model, &self.kinds).class_priors(theta);
        let of = |class: usize| {
            (
                class,
                priors.iter().zip(&self.kinds.weights).map(|(prior, weight)| prior[class] * weight).collect(),
            )
        };
        (0..self.model.classes.len()).filter(|&class| only.is_none_or(|only| only == class)).map(of).collect()
    }

    /// The mean over people of a function of a class's coefficients and a kind.
    fn average(&self, theta: &[f64], only: Option<usize>, of: impl Fn(&[Coefficient], usize) -> f64) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for (class, shares) in self.shares(theta, only) {
            for (kind, share) in shares.iter().enumerate() {
                sum += share * of(&self.model.classes[class].coefficients, kind);
                total += share;
            }
        }
        sum / total
    }

    fn location(&self, coefficient: &Coefficient, theta: &[f64], kind: usize) -> f64 {
        let shifts = coefficient
            .shifts
            .iter()
            .map(|shift| theta[shift.parameter] * self.kinds.characteristics[shift.on][kind]);
        theta[coefficient.location] + shifts.sum::<f64>()
    }

    /// The ratio of two coefficients on about `size` draws, in one class or in all.
    pub fn ratios(&self, theta: &[f64], [a, b]: [usize; 2], only: Option<usize>, size: usize) -> Weighted {
        let (likelihood, mut pairs) = (Likelihood::new(self.model, &self.kinds), Vec::new());
        for (class, shares) in self.shares(theta, only) {
            let size = if self.model.classes[class].dimensions() == 0 { 0.0 } else { size as f64 };
            // Each kind has draws in proportion to its share.
            let mut by_count = BTreeMap::<usize, Vec<usize>>::new();
            for (kind, share) in self.kinds.weights.iter().enumerate() {
                by_count.entry(((size * share).round() as usize).next_power_of_two()).or_default().push(kind);
            }
            for (count, kinds) in by_count {
                let draws = FixedDraws { sequence: Sequence::Sobol, count, seed: 1 };
                let values = likelihood.draw_coefficients(theta, class, &kinds, draws);
                let ratios = values[a].iter().zip(&values[b]).map(|(a, b)| a / b).enumerate();
                pairs.extend(ratios.map(|(draw, ratio)| (ratio, shares[kinds[draw / count]] / count as f64)));
            }
        }
        Weighted::new(pairs)
    }

    /// The mean of that ratio, in closed form; NaN if it does not exist.
    pub fn mean_ratio(&self, theta: &[f64], [a, b]: [usize; 2], only: Option<usize>) -> f64 {
        self.average(theta, only, |coefficients, kind| {
            let (a, b) = (&coefficients[a], &coefficients[b]);
            // Dividing by a lognormal tilts the normal behind the numerator by minus their covariance.
            let location = self.location(a, theta, kind) - covariance(a, b, theta);
            mean(a, location, theta) * mean_reciprocal(b, self.location(b, theta, kind), theta)
        })
    }

    /// The mean of one coefficient.
    pub fn mean(&self, theta: &[f64], k: usize) -> f64 {
        self.average(theta, None, |all, kind| mean(&all[k], self.location(&all[k], theta, kind), theta))
    }

    /// Whether a coefficient has this sign for everyone, and stays away from 0.
    pub fn keeps_sign(&self, theta: &[f64], k: usize, sign: f64) -> bool {
        self.model.classes.iter().map(|class| &class.coefficients[k]).all(|own| {
            (0..self.kinds.persons())
                .all(|kind| sign * mean_reciprocal(own, self.location(own, theta, kind), theta) > 0.0)
        })
    }
}

/// The covariance of the variables behind two coefficients; for a bounded one with itself, its squared spread.
fn covariance(a: &Coefficient, b: &Coefficient, theta: &[f64]) -> f64 {
    let pairs = a.spread.iter().flat_map(|a| b.spread.iter().filter(|b| b.on == a.on).map(move |b| (a, b)));
    pairs.map(|(a, b)| theta[a.parameter] * theta[b.parameter]).sum()
}

/// The values that a coefficient can have for anyone, whatever the estimates.
pub(super) fn coefficient_range(design: &Design, k: usize) -> Range {
    let in_class = |own: &Coefficient| match own.distribution {
        Distribution::Lognormal { sign }
        | Distribution::Censored { sign }
        | Distribution::Truncated { sign } => Range::NOT_NEGATIVE.times(Range::point(sign)),
        Distribution::Point if own.shifts.is_empty() => {
            let parameter = &design.parameters[own.location];
            parameter.fixed.map_or(Range { least: parameter.lower, most: parameter.upper }, Range::point)
        }
        _ => Range::ALL,
    };
    let ranges = design.model.classes.iter().map(|class| in_class(&class.coefficients[k]));
    ranges.reduce(Range::join).unwrap_or(Range::ALL)
}

fn mean(coefficient: &Coefficient, location: f64, theta: &[f64]) -> f64 {
    let scale = covariance(coefficient, coefficient, theta).sqrt();
    match coefficient.distribution {
        Distribution::Point | Distribution::Power => location,
        distribution => Marginal { distribution, locations: vec![(location, 1.0)], scale }.mean(),
    }
}

/// The mean of 1 / coefficient; NaN if the coefficient has density at 0.
fn mean_reciprocal(coefficient: &Coefficient, location: f64, theta: &[f64]) -> f64 {
    let variance = covariance(coefficient, coefficient, theta);
    let t = variance.sqrt() / location.abs();
    match coefficient.distribution {
        Distribution::Lognormal { sign } => sign * (variance / 2.0 - location).exp(),
        Distribution::Censored { sign } | Distribution::Truncated { sign } if sign * location <= 0.0 => {
            f64::NAN
        }
        _ if t == 0.0 => location.recip(),
        Distribution::Uniform if t < 1.0 => t.atanh() / t / location,
        Distribution::Triangular if t < 1.0 => (2.0 * t * t.atanh() + (-t * t).ln_1p()) / (t * t) / location,
        _ => f64::NAN,
    }
}
