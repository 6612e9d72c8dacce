//! The quantiles of weighted values.

use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::range::Range;
use super::uncertainty::Quantity;

/// The shares whose quantiles are reported.
pub(super) const SHARES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];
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

/// The value that a share of a distribution lies below.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantile {
    /// That share.
    pub share: f64,
    /// The value.
    #[serde(flatten)]
    pub value: Quantity,
}

/// The usual quantiles of each of some distributions, times `scale`. `range` holds all their values.
pub(super) fn quantiles(
    fitted: &Fitted,
    scale: f64,
    range: Range,
    distributions: impl Fn(&[f64]) -> Vec<Weighted> + Sync,
) -> Vec<Vec<Quantile>> {
    let centre = distributions(fitted.theta);
    let estimates: Vec<f64> =
        centre.iter().flat_map(|values| SHARES.map(|share| scale * values.quantile(share))).collect();
    let bands: Vec<_> = centre.into_iter().map(|values| SHARES.map(|share| values.band(share))).collect();
    let quantities = fitted.uncertainty.quantities(&estimates, |theta| {
        let means = |(values, bands): (Weighted, &[[f64; 2]; 5])| {
            bands.map(|[low, high]| scale * values.mean_between(low, high))
        };
        distributions(theta).into_iter().zip(&bands).flat_map(means).collect()
    });
    let label = |values: &[Quantity]| {
        let quantile = |(&share, value): (_, &Quantity)| Quantile { share, value: value.within(range) };
        SHARES.iter().zip(values).map(quantile).collect()
    };
    quantities.chunks(SHARES.len()).map(label).collect()
}
