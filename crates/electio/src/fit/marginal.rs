//! The distribution of one random coefficient over people.

use electio_likelihood::Distribution;
use electio_numerics::normal::{cdf, density};

/// A coefficient's distribution, mixed over the locations that people's characteristics give it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Marginal {
    pub distribution: Distribution,
    /// Each location and its share of the people.
    pub locations: Vec<(f64, f64)>,
    /// The standard deviation or spread.
    pub scale: f64,
}

impl Marginal {
    fn average(&self, of: impl Fn(f64) -> f64) -> f64 {
        self.locations.iter().map(|&(location, share)| share * of(location)).sum()
    }

    /// The mean and the mean square at one location.
    fn moments(&self, location: f64) -> (f64, f64) {
        let scale = self.scale;
        let symmetric = |variance: f64| (location, location * location + variance * scale * scale);
        match self.distribution {
            Distribution::Point | Distribution::Power | Distribution::Normal => symmetric(1.0),
            Distribution::Uniform => symmetric(1.0 / 3.0),
            Distribution::Triangular => symmetric(1.0 / 6.0),
            Distribution::Lognormal { sign } => {
                (sign * (location + scale * scale / 2.0).exp(), (2.0 * (location + scale * scale)).exp())
            }
            Distribution::Censored { sign } | Distribution::Truncated { sign } if scale == 0.0 => {
                let value = sign * (sign * location).max(0.0);
                (value, value * value)
            }
            Distribution::Censored { sign } | Distribution::Truncated { sign } => {
                let (mean, a) = (sign * location, self.standardise(sign * location).max(-30.0));
                let mass =
                    if matches!(self.distribution, Distribution::Truncated { .. }) { cdf(a) } else { 1.0 };
                let first = mean * cdf(a) + scale * density(a);
                (sign * first / mass, (mean * first + scale * scale * cdf(a)) / mass)
            }
        }
    }

    fn standardise(&self, distance: f64) -> f64 {
        distance / self.scale.max(f64::MIN_POSITIVE)
    }

    pub fn mean(&self) -> f64 {
        self.average(|location| self.moments(location).0)
    }

    pub fn sd(&self) -> f64 {
        (self.average(|location| self.moments(location).1) - self.mean().powi(2)).max(0.0).sqrt()
    }

    /// The share of people whose coefficient times `side` (1 or −1) is above `bound`.
    pub fn share_above(&self, side: f64, bound: f64) -> f64 {
        self.average(|location| {
            if self.scale == 0.0 {
                return f64::from(side * self.moments(location).0 > bound);
            }
            let gap = self.standardise(side * location - bound);
            match self.distribution {
                Distribution::Point | Distribution::Power | Distribution::Normal => cdf(gap),
                Distribution::Uniform => (0.5 + 0.5 * gap).clamp(0.0, 1.0),
                Distribution::Triangular => {
                    0.5 + (1.0 - (1.0 - gap.abs().min(1.0)).powi(2)).copysign(gap) / 2.0
                }
                Distribution::Lognormal { sign }
                | Distribution::Censored { sign }
                | Distribution::Truncated { sign } => {
                    // All the mass lies on one side of 0; `beyond` is the share that is larger in size than |bound|.
                    let is_along = sign == side;
                    if (bound < 0.0) == is_along {
                        return if is_along { 1.0 } else { 0.0 };
                    }
                    let normal = cdf(self.standardise(sign * location - bound.abs()));
                    let beyond = match self.distribution {
                        Distribution::Lognormal { .. } => cdf(self.standardise(location - bound.abs().ln())),
                        Distribution::Truncated { .. } => {
                            normal / cdf(self.standardise(sign * location)).max(f64::MIN_POSITIVE)
                        }
                        _ => normal,
                    };
                    if is_along { beyond } else { 1.0 - beyond }
                }
            }
        })
    }

    /// The quantile, by bisection within the range that Chebyshev's inequality gives.
    pub fn quantile(&self, share: f64) -> f64 {
        let reach = self.sd() / share.min(1.0 - share).sqrt();
        let (mut low, mut high) = ((self.mean() - reach).max(-1e100), (self.mean() + reach).min(1e100));
        for _ in 0..400 {
            let middle = (low + high) / 2.0;
            *(if self.share_above(1.0, middle) > 1.0 - share { &mut low } else { &mut high }) = middle;
            if low <= 0.0 && high >= 0.0 && high - low < 1e-13 * reach.min(self.scale.max(self.mean().abs()))
            {
                return 0.0;
            }
            if high - low <= 1e-12 * middle.abs() {
                break;
            }
        }
        (low + high) / 2.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_agree_with_the_quantiles() {
        let mut distributions = vec![Distribution::Normal, Distribution::Uniform, Distribution::Triangular];
        for sign in [-1.0, 1.0] {
            distributions.extend([
                Distribution::Lognormal { sign },
                Distribution::Censored { sign },
                Distribution::Truncated { sign },
            ]);
        }
        for distribution in distributions {
            let marginal = Marginal { distribution, locations: vec![(0.3, 0.25), (-0.2, 0.75)], scale: 0.5 };
            let values: Vec<f64> =
                (0..4000).map(|i| marginal.quantile((f64::from(i) + 0.5) / 4000.0)).collect();
            let mean = values.iter().sum::<f64>() / 4000.0;
            let sd = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 4000.0).sqrt();
            assert!(
                (mean - marginal.mean()).abs() < 1e-3 && (sd - marginal.sd()).abs() < 5e-3,
                "{distribution:?}"
            );
            for side in [-1.0, 1.0] {
                let share = values.iter().filter(|&&value| side * value > 0.0).count() as f64 / 4000.0;
                assert!((share - marginal.share_above(side, 0.0)).abs() < 1e-3, "{distribution:?}");
            }
        }
    }
}
