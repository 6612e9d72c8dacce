//! The distribution of one random coefficient over people.

use crate::spec::Distribution;

/// The steps in the curve of a distribution function.
const CURVE_STEPS: usize = 80;

/// The values at which a distribution function is given: even steps over a range, and a little beyond it.
pub(super) fn curve_steps(low: f64, high: f64) -> impl Iterator<Item = f64> {
    (0..=CURVE_STEPS)
        .map(move |i| low + (high - low) * (1.1 * i as f64 / CURVE_STEPS as f64 - 0.05))
        .filter(|value| value.is_finite())
}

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

    pub fn mean(&self) -> f64 {
        self.average(|location| self.distribution.moments(location, self.scale).0)
    }

    pub fn sd(&self) -> f64 {
        (self.average(|location| self.distribution.moments(location, self.scale).1) - self.mean().powi(2))
            .max(0.0)
            .sqrt()
    }

    /// The share of people whose coefficient times `side` (1 or −1) is above `bound`.
    pub fn share_above(&self, side: f64, bound: f64) -> f64 {
        self.average(|location| self.distribution.share_above(location, self.scale, side, bound))
    }

    /// The quantile, by bisection within the range that Chebyshev's inequality gives.
    pub fn quantile(&self, share: f64) -> f64 {
        // A censored normal has a share at exactly 0, which a bisection would only approach.
        if (self.share_above(-1.0, 0.0)..=1.0 - self.share_above(1.0, 0.0)).contains(&share) {
            return 0.0;
        }
        let reach = self.sd() / share.min(1.0 - share).sqrt();
        let (mut low, mut high) = ((self.mean() - reach).max(-1e100), (self.mean() + reach).min(1e100));
        for _ in 0..400 {
            let middle = (low + high) / 2.0;
            *(if self.share_above(1.0, middle) > 1.0 - share { &mut low } else { &mut high }) = middle;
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
    use crate::spec::{DistributionKind, Keyword, Sign};

    #[test]
    fn moments_agree_with_the_quantiles() {
        let kinds = DistributionKind::WORDS.iter().map(|&(_, kind)| kind);
        let signed = |kind| [Sign::Negative, Sign::Positive].map(|sign| Distribution::new(kind, Some(sign)));
        for distribution in kinds.flat_map(signed) {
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
