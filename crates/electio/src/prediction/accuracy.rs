//! The error of a simulated log-likelihood, and how many draws each person needs.

use electio_likelihood::{AdaptiveDraws, Class, Draws, Evaluation, Likelihood, Model, Panel, Wanted};
use electio_numerics::sequence::derive_seed;

/// The most draws for the average person.
pub const MOST_MEAN_DRAWS: usize = 8192;
/// The independent sets of draws that a reported log-likelihood averages.
const REPLICATES: usize = 3;
/// The variance of these quasi-random estimates falls about as this power of the number of draws.
const RATE: f64 = 1.25;
/// The same for lattice rules, for which it is a cautious guess.
const LATTICE_RATE: f64 = 5.0;
/// The error that those aim for.
const LATTICE_TARGET: f64 = 0.01;

/// Whether every class has so few dimensions, those of a task included, that lattice rules take the whole integral.
pub(crate) fn is_on_lattices(model: &Model) -> bool {
    model.classes.iter().all(|class| class.dimensions() <= AdaptiveDraws::LATTICE_DIMENSIONS)
}

/// The fewest draws that a person can have.
pub(crate) fn fewest_draws(model: &Model) -> usize {
    let is_line =
        |class: &Class| class.person_dimensions() <= 1 && class.dimensions() <= class.person_dimensions() + 1;
    if model.classes.iter().all(is_line) { AdaptiveDraws::FEWEST / 2 } else { AdaptiveDraws::FEWEST }
}

/// The error that a reported log-likelihood aims for by default. Lattice rules need a smooth integrand to do better.
pub(crate) fn final_target(likelihood: &Likelihood, has_kinks: bool) -> f64 {
    let Likelihood { model, panel, .. } = likelihood;
    let mean_weight = panel.weights.iter().sum::<f64>() / panel.persons() as f64;
    if is_on_lattices(model) && !has_kinks { LATTICE_TARGET * mean_weight } else { default_target(panel) }
}

/// The target for the error of a log-likelihood on quasi-random draws. Above 1,000 people it grows so that the work for
/// each person stays level.
pub(crate) fn default_target(panel: &Panel) -> f64 {
    let persons = panel.persons() as f64;
    0.2 * (persons / 1000.0).max(1.0).sqrt() * panel.weights.iter().sum::<f64>() / persons
}

/// Adaptive draws that can be renewed and grown.
#[derive(Clone, Debug)]
pub(crate) struct Sampler {
    pub draws: Draws,
    renewals: u64,
    seed: u64,
    rate: f64,
    /// A guess at each person's part of the squared error last measured, steadier than their own few replicates give.
    shares: Vec<f64>,
}

/// A log-likelihood with its root-mean-square error, and each person's part without their weight.
#[derive(Default)]
pub(crate) struct Integral {
    pub log_likelihood: f64,
    pub error: f64,
    pub persons: Vec<f64>,
}

impl Sampler {
    pub fn new(Likelihood { model, panel, .. }: &Likelihood, count: usize, seed: u64) -> Self {
        let count = count.next_power_of_two().clamp(fewest_draws(model), AdaptiveDraws::MOST);
        let draws = Draws::Adaptive(AdaptiveDraws::new(panel.persons(), count, derive_seed(seed, 0)));
        let rate = if is_on_lattices(model) { LATTICE_RATE } else { RATE };
        Self { draws, renewals: 0, seed, rate, shares: Vec::new() }
    }

    fn adaptive(&mut self) -> &mut AdaptiveDraws {
        match &mut self.draws {
            Draws::Adaptive(adaptive) => adaptive,
            Draws::Fixed(_) => unreachable!("a sampler's draws are adaptive"),
        }
    }

    /// The draws of each person.
    pub fn counts(&mut self) -> &[usize] {
        &self.adaptive().counts
    }

    /// Evaluates on draws that no evaluation has used, and improves the proposals from them.
    pub fn fresh(&mut self, likelihood: &Likelihood, theta: &[f64], wanted: Wanted) -> Evaluation {
        self.adaptive().learns = true;
        self.renew();
        let evaluation = likelihood.evaluate(theta, &mut self.draws, Wanted { persons: true, ..wanted });
        self.adaptive().learns = false;
        // The proposals now depend on those draws, which must not serve again.
        self.renew();
        evaluation
    }

    fn renew(&mut self) {
        self.renewals += 1;
        self.adaptive().seed = derive_seed(self.seed, self.renewals);
    }

    /// Measures the integral on independent draws. `fresh` are such evaluations that are already at hand.
    pub fn measure(&mut self, likelihood: &Likelihood, theta: &[f64], fresh: &[&Evaluation]) -> Integral {
        let more: Vec<_> =
            (fresh.len()..REPLICATES).map(|_| self.fresh(likelihood, theta, Wanted::VALUE)).collect();
        let replicates: Vec<&Evaluation> = fresh.iter().copied().chain(&more).collect();
        let count = replicates.len() as f64;
        let (mut persons, mut variances, mut dispersions) = (Vec::new(), Vec::new(), Vec::new());
        let (mut log_likelihood, mut bias_variance) = (0.0, 0.0);
        for (n, weight) in likelihood.panel.weights.iter().enumerate() {
            let logs = replicates.iter().map(|replicate| replicate.persons[n]);
            let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
            let mean = logs.clone().map(|log| (log - top).exp()).sum::<f64>() / count;
            let squares = logs.map(|log| ((log - top).exp() / mean - 1.0).powi(2)).sum::<f64>();
            let variance = squares / (count * (count - 1.0));
            // The logarithm of an unbiased estimate is too low by half its relative variance.
            persons.push(top + mean.ln() + variance / 2.0);
            log_likelihood += weight * persons[n];
            bias_variance += (weight * variance / 2.0).powi(2);
            variances.push(weight * weight * variance);
            let dispersion: f64 = replicates.iter().filter_map(|own| own.dispersions.get(n)).sum();
            dispersions.push(weight * weight * dispersion);
        }
        let variance: f64 = variances.iter().sum();
        self.shares = steady_shares(self.counts(), &variances, &dispersions);
        Integral { log_likelihood, error: (variance + bias_variance).sqrt(), persons }
    }

    /// Gives everyone at least `fewest` draws, and doubles those that buy the most accuracy for their cost until
    /// the error last measured should be `aim`. Returns whether anything changed.
    pub fn grow(&mut self, panel: &Panel, aim: f64, fewest: usize) -> bool {
        let (shares, rate, counts) = (self.shares.clone(), self.rate, &mut self.adaptive().counts);
        let before = counts.clone();
        let share_at = |n: usize, count: usize| shares[n] * (before[n] as f64 / count as f64).powf(rate);
        counts.iter_mut().for_each(|count| *count = fewest.min(MOST_MEAN_DRAWS).max(*count));
        let mut variance: f64 = counts.iter().enumerate().map(|(n, &count)| share_at(n, count)).sum();
        let mut room = (MOST_MEAN_DRAWS * counts.len()).saturating_sub(counts.iter().sum());

        // The bits of a positive float sort as the float does.
        let worth = |n: usize, count: usize| {
            (share_at(n, count) / (count * (panel.tasks_of(n).len() + 2)) as f64).to_bits()
        };
        let mut queue: std::collections::BinaryHeap<_> =
            counts.iter().enumerate().map(|(n, &count)| (worth(n, count), n)).collect();
        while let Some((_, n)) = queue.pop().filter(|_| variance > aim * aim) {
            let count = counts[n];
            // Predictions far from the measured count are poor, so the next measurement comes first.
            if count < AdaptiveDraws::MOST && count <= room && count < 16 * before[n] {
                (counts[n], room) = (2 * count, room - count);
                variance -= share_at(n, count) - share_at(n, 2 * count);
                queue.push((worth(n, 2 * count), n));
            }
        }
        *counts != before
    }

    /// Measures, and grows the draws until the error is at most what `target` allows for the value found.
    pub fn integrate(
        &mut self,
        likelihood: &Likelihood,
        theta: &[f64],
        target: impl Fn(f64) -> f64,
    ) -> Integral {
        loop {
            let measurement = self.measure(likelihood, theta, &[]);
            let target = target(measurement.log_likelihood);
            if measurement.error <= target || !self.grow(likelihood.panel, 0.75 * target, 0) {
                return measurement;
            }
        }
    }
}

/// Blends each person's variance with what the spread of their weights implies, among people with as many draws.
fn steady_shares(counts: &[usize], variances: &[f64], dispersions: &[f64]) -> Vec<f64> {
    let group = |n: usize| counts[n].ilog2() as usize;
    let mut totals = [(0.0, f64::MIN_POSITIVE); usize::BITS as usize];
    for n in 0..counts.len() {
        totals[group(n)].0 += variances[n];
        totals[group(n)].1 += dispersions[n];
    }
    let blend =
        |n: usize| 0.6 * variances[n] + 0.4 * dispersions[n] / totals[group(n)].1 * totals[group(n)].0;
    (0..counts.len()).map(blend).collect()
}
