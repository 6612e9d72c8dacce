//! How coefficients are distributed over the people of a sample, through covariates, classes and draws.

use std::collections::BTreeMap;

use electio_likelihood::{FixedDraws, Likelihood, Panel};
use electio_numerics::sequence::Sequence;

use crate::description::{Contrast, Instance};
use crate::design::Design;
use crate::spec::DistributionKind;

/// The kinds of people in a sample: those with the same characteristics are one kind.
pub(crate) struct Population<'a> {
    design: &'a Design,
    /// A person without tasks for each kind.
    kinds: Panel,
}

impl<'a> Population<'a> {
    pub fn new(design: &'a Design) -> Self {
        let panel = &design.panel;
        let traits = |n: usize| panel.characteristics.iter().map(move |values| values[n]);
        let mut order: Vec<usize> = (0..panel.persons()).filter(|&n| panel.weights[n] > 0.0).collect();
        order.sort_by(|&a, &b| traits(a).partial_cmp(traits(b)).unwrap_or(std::cmp::Ordering::Equal));
        let total: f64 = panel.weights.iter().sum();
        let kind = |group: &[usize]| (group[0], group.iter().map(|&n| panel.weights[n]).sum::<f64>() / total);
        Self::of_people(design, panel, order.chunk_by(|&a, &b| traits(a).eq(traits(b))).map(kind).collect())
    }

    /// Each kind is a person of `panel`, with a share of the population.
    fn of_people(design: &'a Design, panel: &Panel, kinds: Vec<(usize, f64)>) -> Self {
        let of_kinds = |values: &Vec<f64>| kinds.iter().map(|&(n, _)| values[n]).collect();
        let kinds = Panel {
            weights: kinds.iter().map(|&(_, share)| share).collect(),
            characteristics: panel.characteristics.iter().map(of_kinds).collect(),
            person_starts: vec![0; kinds.len() + 1],
            ..Panel::default()
        };
        Self { design, kinds }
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
        Self::of_people(self.design, &self.kinds, kinds)
    }

    /// Each class, or `only` one, with the share of the population that each kind makes up in it.
    fn shares(&self, theta: &[f64], only: Option<usize>) -> Vec<(usize, Vec<f64>)> {
        let priors = Likelihood::new(&self.design.model, &self.kinds).class_priors(theta);
        let of = |class: usize| {
            (
                class,
                priors.iter().zip(&self.kinds.weights).map(|(prior, weight)| prior[class] * weight).collect(),
            )
        };
        (0..self.design.model.classes.len())
            .filter(|&class| only.is_none_or(|only| only == class))
            .map(of)
            .collect()
    }

    /// The mean over people of a function of a class and a kind.
    fn average(&self, theta: &[f64], only: Option<usize>, of: impl Fn(usize, usize) -> f64) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for (class, shares) in self.shares(theta, only) {
            for (kind, share) in shares.iter().enumerate() {
                sum += share * of(class, kind);
                total += share;
            }
        }
        sum / total
    }

    fn location(&self, instance: &Instance, theta: &[f64], kind: usize) -> f64 {
        instance.location_for(theta, &self.kinds.characteristics, kind)
    }

    /// The location of a coefficient for each kind.
    pub fn locations(&self, instance: &Instance, theta: &[f64]) -> impl Iterator<Item = f64> {
        (0..self.kinds.persons()).map(move |kind| self.location(instance, theta, kind))
    }

    /// The ratio of two coefficients on about `size` draws, in one class or in all, each with its share of the people.
    pub fn ratios(
        &self,
        theta: &[f64],
        [a, b]: [usize; 2],
        only: Option<usize>,
        size: usize,
    ) -> Vec<(f64, f64)> {
        self.contrast_ratios(theta, &[vec![(a, 1.0)]], b, only, size).swap_remove(0)
    }

    /// The same for each of some sums of coefficients, over one coefficient.
    pub fn contrast_ratios(
        &self,
        theta: &[f64],
        contrasts: &[Contrast],
        below: usize,
        only: Option<usize>,
        size: usize,
    ) -> Vec<Vec<(f64, f64)>> {
        let ratios = |values: &[Vec<f64>], contrast: &Contrast| {
            let above = |draw: usize| {
                contrast.iter().map(|&(k, weight)| Some(weight * values[k].get(draw)?)).sum::<Option<f64>>()
            };
            values[below].iter().enumerate().map_while(|(draw, below)| Some(above(draw)? / below)).collect()
        };
        self.drawn(theta, only, size, |values| contrasts.iter().map(|own| ratios(values, own)).collect())
    }

    /// The same for any functions of the draws of all coefficients.
    fn drawn(
        &self,
        theta: &[f64],
        only: Option<usize>,
        size: usize,
        of: impl Fn(&[Vec<f64>]) -> Vec<Vec<f64>>,
    ) -> Vec<Vec<(f64, f64)>> {
        let (likelihood, mut pairs) = (Likelihood::new(&self.design.model, &self.kinds), Vec::new());
        for (class, shares) in self.shares(theta, only) {
            let size = if self.design.model.classes[class].dimensions() == 0 { 0.0 } else { size as f64 };
            // Each kind has draws in proportion to its share.
            let mut by_count = BTreeMap::<usize, Vec<usize>>::new();
            for (kind, share) in self.kinds.weights.iter().enumerate() {
                by_count.entry(((size * share).round() as usize).next_power_of_two()).or_default().push(kind);
            }
            for (count, kinds) in by_count {
                let draws = FixedDraws { sequence: Sequence::Sobol, count, seed: 1 };
                let values = likelihood.draw_coefficients(theta, class, &kinds, draws);
                let found = of(&values);
                pairs.resize(found.len(), Vec::new());
                for (pairs, found) in pairs.iter_mut().zip(found) {
                    let found = found.into_iter().enumerate();
                    pairs.extend(
                        found.map(|(draw, value)| (value, shares[kinds[draw / count]] / count as f64)),
                    );
                }
            }
        }
        pairs
    }

    /// The mean of that ratio, in closed form; NaN if it does not exist. With a derived coefficient it is that of about
    /// `size` draws, which is finite whether or not it exists.
    pub fn mean_ratio(&self, theta: &[f64], [a, b]: [usize; 2], only: Option<usize>, size: usize) -> f64 {
        let description = &self.design.description;
        if [a, b].iter().any(|&k| description.coefficients[k].formula.is_some()) {
            return weighted_mean(&self.ratios(theta, [a, b], only, size));
        }
        self.average(theta, only, |class, kind| {
            let Some((a, b)) = description.instance(class, a).zip(description.instance(class, b)) else {
                return f64::NAN;
            };
            // Dividing by a lognormal tilts the normal behind the numerator by minus their covariance.
            let location = self.location(a, theta, kind) - a.covariance(b, theta);
            self.mean_at(a, location, theta) * self.mean_reciprocal(b, theta, kind)
        })
    }

    /// The mean of one coefficient, which counts as 0 in a class that lacks it. That of a derived one is rough.
    pub fn mean(&self, theta: &[f64], k: usize) -> f64 {
        const DRAWS: usize = 1 << 12;
        if self.design.description.coefficients[k].formula.is_some() {
            return weighted_mean(&self.drawn(theta, None, DRAWS, |values| vec![values[k].clone()])[0]);
        }
        self.average(theta, None, |class, kind| {
            let instance = self.design.description.instance(class, k);
            instance.map_or(0.0, |own| self.mean_at(own, self.location(own, theta, kind), theta))
        })
    }

    /// The share of the people in a class.
    pub fn class_share(&self, theta: &[f64], class: usize) -> f64 {
        self.shares(theta, Some(class))[0].1.iter().sum()
    }

    /// The mean and the variance over people of sums of declared coefficients. The variance is NaN if the sum holds
    /// correlated coefficients that are not both normal or both lognormal.
    pub fn moments(&self, theta: &[f64], contrasts: &[Contrast], only: Option<usize>) -> Vec<(f64, f64)> {
        let description = &self.design.description;
        let (mut sums, mut total) = (vec![(0.0, 0.0); contrasts.len()], 0.0);
        for (class, shares) in self.shares(theta, only) {
            total += shares.iter().sum::<f64>();
            for (contrast, (means, squares)) in contrasts.iter().zip(&mut sums) {
                let parts: Vec<_> = contrast
                    .iter()
                    .filter_map(|&(k, weight)| Some((description.instance(class, k)?, weight)))
                    .collect();
                let is_common = parts.iter().all(|(own, _)| own.shifts.is_empty());
                let common = is_common.then(|| self.moments_of_kind(theta, &parts, 0));
                for (kind, share) in shares.iter().enumerate() {
                    let (mean, variance) =
                        common.unwrap_or_else(|| self.moments_of_kind(theta, &parts, kind));
                    *means += share * mean;
                    *squares += share * (variance + mean * mean);
                }
            }
        }
        let centred = |(means, squares): (f64, f64)| {
            let (mean, square) = (means / total, squares / total);
            // What is left of a variance of 0 is rounding.
            (mean, if square - mean * mean < 1e-14 * square { 0.0 } else { square - mean * mean })
        };
        sums.into_iter().map(centred).collect()
    }

    fn moments_of_kind(&self, theta: &[f64], parts: &[(&Instance, f64)], kind: usize) -> (f64, f64) {
        let distribution =
            |own: &Instance| self.design.description.coefficients[own.coefficient].distribution;
        // The mean, and the mean square.
        let moments = |own: &Instance| {
            let location = self.location(own, theta, kind);
            distribution(own).map_or((location, location * location), |random| {
                random.moments(location, own.covariance(own, theta).sqrt())
            })
        };
        let covariance =
            |a: &Instance, b: &Instance| match (a.covariance(b, theta), distribution(a).zip(distribution(b)))
            {
                _ if a.coefficient == b.coefficient => moments(a).1 - moments(a).0.powi(2),
                (0.0, _) => 0.0,
                (normal, Some((x, y))) if x.is_lognormal() && y.is_lognormal() => {
                    moments(a).0 * moments(b).0 * normal.exp_m1()
                }
                (normal, Some((x, y))) if [x.kind, y.kind] == [DistributionKind::Normal; 2] => normal,
                _ => f64::NAN,
            };
        let pairs = parts.iter().flat_map(|a| parts.iter().map(move |b| (a, b)));
        (
            parts.iter().map(|&(own, weight)| weight * moments(own).0).sum(),
            pairs.map(|(&(a, x), &(b, y))| x * y * covariance(a, b)).sum(),
        )
    }

    /// Whether a declared coefficient has this sign for everyone, or everyone in one class, and stays away from 0.
    pub fn keeps_sign(&self, theta: &[f64], k: usize, sign: f64, only: Option<usize>) -> bool {
        let keeps =
            |own| (0..self.kinds.persons()).all(|kind| sign * self.mean_reciprocal(own, theta, kind) > 0.0);
        let instances = self.design.description.instances_of(k);
        instances.filter(|own| only.is_none_or(|class| own.classes.contains(&class))).all(keeps)
    }

    fn mean_at(&self, instance: &Instance, location: f64, theta: &[f64]) -> f64 {
        let distribution = self.design.description.coefficients[instance.coefficient].distribution;
        distribution
            .map_or(location, |own| own.moments(location, instance.covariance(instance, theta).sqrt()).0)
    }

    fn mean_reciprocal(&self, instance: &Instance, theta: &[f64], kind: usize) -> f64 {
        let location = self.location(instance, theta, kind);
        let distribution = self.design.description.coefficients[instance.coefficient].distribution;
        distribution.map_or(location.recip(), |own| {
            own.mean_reciprocal(location, instance.covariance(instance, theta))
        })
    }
}

fn weighted_mean(values: &[(f64, f64)]) -> f64 {
    values.iter().map(|(value, share)| value * share).sum::<f64>()
        / values.iter().map(|own| own.1).sum::<f64>()
}

/// About `total` draws of the members of a class: the person and the share of each, and each coefficient's value there.
/// If nobody's own data are needed, `is_anonymous`, and people are alike, one stands for all: one sequence covers the tails best.
pub(crate) fn draw_people(
    design: &Design,
    theta: &[f64],
    class: usize,
    total: usize,
    is_anonymous: bool,
) -> (Vec<(usize, f64)>, Vec<Vec<f64>>) {
    let (likelihood, weights) = (Likelihood::new(&design.model, &design.panel), &design.panel.weights);
    let are_alike = is_anonymous && design.panel.characteristics.is_empty();
    let people: Vec<usize> = (0..weights.len())
        .filter(|&n| weights[n] > 0.0)
        .take(if are_alike { 1 } else { usize::MAX })
        .collect();
    let draws =
        FixedDraws { sequence: Sequence::Sobol, count: (total / people.len()).next_power_of_two(), seed: 1 };
    let shares: Vec<f64> = likelihood
        .class_priors(theta)
        .iter()
        .zip(weights)
        .map(|(priors, weight)| priors[class] * weight)
        .collect();
    let sum = people.iter().map(|&person| shares[person]).sum::<f64>() * draws.count as f64;
    let drawn =
        people.iter().flat_map(|&person| std::iter::repeat_n((person, shares[person] / sum), draws.count));
    (drawn.collect(), likelihood.draw_coefficients(theta, class, &people, draws))
}
