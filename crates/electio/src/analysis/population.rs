//! How coefficients are distributed over the people of a sample, through covariates, classes and draws.

use electio_likelihood::{Coefficient, Distribution, FixedDraws, Likelihood, Model, Panel};
use electio_numerics::sequence::Sequence;

use crate::design::Design;
use crate::fit::marginal::Marginal;

/// More kinds of people than this are merged with their neighbours.
const MOST_KINDS: usize = 2048;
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
        let mut groups: Vec<&[usize]> = order.chunk_by(|&a, &b| traits(a).eq(traits(b))).collect();
        if groups.len() > MOST_KINDS {
            groups = order.chunks(order.len().div_ceil(MOST_KINDS)).collect();
        }
        let total: f64 = panel.weights.iter().sum();
        let kinds = Panel {
            weights: groups
                .iter()
                .map(|group| group.iter().map(|&n| panel.weights[n] / total).sum())
                .collect(),
            characteristics: (panel.characteristics.iter())
                .map(|values| groups.iter().map(|group| values[group[group.len() / 2]]).collect())
                .collect(),
            person_starts: vec![0; groups.len() + 1],
            ..Panel::default()
        };
        Self { model, kinds }
    }

    /// For each class, the share of the population that each kind makes up in it.
    fn shares(&self, theta: &[f64]) -> Vec<Vec<f64>> {
        let priors = Likelihood::new(self.model, &self.kinds).class_priors(theta);
        let of = |class: usize| {
            priors.iter().zip(&self.kinds.weights).map(|(prior, weight)| prior[class] * weight).collect()
        };
        (0..self.model.classes.len()).map(of).collect()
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
        let kinds: Vec<usize> = (0..self.kinds.persons()).collect();
        let (likelihood, mut pairs) = (Likelihood::new(self.model, &self.kinds), Vec::new());
        for (class, shares) in
            self.shares(theta).iter().enumerate().filter(|(class, _)| only.is_none_or(|only| only == *class))
        {
            let count = if self.model.classes[class].dimensions() == 0 {
                1
            } else {
                (size / kinds.len()).next_power_of_two()
            };
            let values = likelihood.draw_coefficients(
                theta,
                class,
                &kinds,
                FixedDraws { sequence: Sequence::Sobol, count, seed: 1 },
            );
            let ratios = values[a].iter().zip(&values[b]).map(|(a, b)| a / b).enumerate();
            pairs.extend(ratios.map(|(draw, ratio)| (ratio, shares[draw / count] / count as f64)));
        }
        Weighted::new(pairs)
    }

    /// The mean of that ratio, in closed form; NaN if it does not exist.
    pub fn mean_ratio(&self, theta: &[f64], [a, b]: [usize; 2], only: Option<usize>) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for (class, shares) in
            self.shares(theta).iter().enumerate().filter(|(class, _)| only.is_none_or(|only| only == *class))
        {
            let [a, b] = [a, b].map(|k| &self.model.classes[class].coefficients[k]);
            for (kind, share) in shares.iter().enumerate() {
                // Dividing by a lognormal tilts the normal behind the numerator by minus their covariance.
                let location = self.location(a, theta, kind) - covariance(a, b, theta);
                let scale = covariance(a, a, theta).sqrt();
                let mean = match a.distribution {
                    Distribution::Point | Distribution::Power => location,
                    distribution => Marginal { distribution, locations: vec![(location, 1.0)], scale }.mean(),
                };
                sum += share * mean * mean_reciprocal(b, self.location(b, theta, kind), theta);
                total += share;
            }
        }
        sum / total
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
