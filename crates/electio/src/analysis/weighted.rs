//! The quantiles of weighted values.

use std::cell::LazyCell;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::range::Range;
use super::uncertainty::Uncertainty;
use crate::fit::Quantity;

/// The shares whose quantiles are reported.
pub(super) const SHARES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];
/// The share on each side of a quantile that its slope is averaged over, since its own is that of one draw.
const BAND: f64 = 0.025;
/// The least such share where draws jump, and the draws that it should hold. A wide band overstates the slope in the
/// long tail of such a ratio.
const NARROW_BAND: (f64, f64) = (0.005, 200.0);
/// A value is shared if this share on each side of a quantile has it too.
const TIE: f64 = 0.001;

/// Values with their weights. Each draw or case keeps its place, whatever the parameters.
pub(super) type Draws = Vec<(f64, f64)>;

/// Values with weights, in ascending order.
pub(super) struct Weighted {
    /// Each value with the weight up to and including it.
    pairs: Vec<(f64, f64)>,
    pub total: f64,
}

impl Weighted {
    /// Leaves out values that are not finite.
    pub fn new(mut pairs: Draws) -> Self {
        pairs.retain(|(value, weight)| value.is_finite() && *weight > 0.0);
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut total = 0.0;
        for (_, weight) in &mut pairs {
            total += *weight;
            *weight = total;
        }
        Self { pairs, total }
    }

    pub fn quantile(&self, share: f64) -> f64 {
        self.mean_around(share, 1e-7)
    }

    /// The mean value between the shares `reach` below and above `share`.
    fn mean_around(&self, share: f64, reach: f64) -> f64 {
        let [mut reached, high] = [share - reach, share + reach].map(|share| share * self.total);
        let (mut sum, mut mass) = (0.0, 0.0);
        for (value, next) in &self.pairs[self.pairs.partition_point(|pair| pair.1 <= reached)..] {
            let part = next.min(high) - reached;
            (reached, sum, mass) = (*next, sum + part * value, mass + part);
            if reached >= high {
                break;
            }
        }
        sum / mass
    }

    pub fn share_negative(&self) -> f64 {
        self.pairs.iter().take_while(|pair| pair.0 < 0.0).last().map_or(0.0, |pair| pair.1) / self.total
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

/// What gives a quantile its slope.
enum Slope {
    /// The draws that share its value, as in a latent class. Their median change ignores a few that jump.
    Tied(Vec<usize>),
    /// The mean of a band around it, over a small step.
    Smooth,
    /// The mean of a band with this reach, over a wide step. A draw that jumps shifts the ranks of the others. That is
    /// a true part of the slope, but a small step sees either none of it or far too much.
    Jumping(f64),
}

impl Slope {
    fn new(draws: &Draws, sorted: &Weighted, share: f64, has_jumps: bool) -> Self {
        let [low, high] = [share - TIE, share + TIE].map(|share| sorted.quantile(share));
        let margin = 1e-7 * high.abs();
        if high - low <= margin {
            Self::Tied((0..draws.len()).filter(|&i| (draws[i].0 - high).abs() <= margin).collect())
        } else if has_jumps {
            Self::Jumping((NARROW_BAND.1 / sorted.pairs.len() as f64).clamp(NARROW_BAND.0, BAND))
        } else {
            Self::Smooth
        }
    }
}

/// Whether single draws jump, pass through infinity or become undefined between the neighbours of the estimates. If
/// most do, a number that they share is near 0, and only a small step stays clear of it.
fn has_jumps([below, centre, above]: [&Draws; 3]) -> bool {
    let jumps = |&i: &usize| {
        let values @ [below, centre, above] = [below[i].0, centre[i].0, above[i].0];
        if values.iter().all(|value| value.is_finite()) {
            (above - 2.0 * centre + below).abs() > 0.5 * (above - below).abs() + 0.01 * centre.abs()
        } else {
            values.iter().any(|value| value.is_finite())
        }
    };
    let weight = |i: usize| centre[i].1;
    let jumping: f64 = (0..centre.len()).filter(jumps).map(weight).sum();
    jumping > 0.0 && jumping < 0.5 * (0..centre.len()).map(weight).sum::<f64>()
}

/// The usual quantiles of each of some distributions, times `scale`. `centre` is the distributions at the estimates,
/// and `range` holds all their values.
pub(super) fn quantiles(
    fitted: &Fitted,
    scale: f64,
    range: Range,
    centre: &[Draws],
    distributions: impl Fn(&[f64]) -> Vec<Draws> + Sync,
) -> Vec<Vec<Quantile>> {
    quantiles_at(&SHARES, fitted, (scale, range), centre, distributions)
}

/// The median of each of some distributions, with its errors from a `rough` form of them that is quicker to find.
pub(super) fn medians(
    fitted: &Fitted,
    exact: Vec<Draws>,
    rough: impl Fn(&[f64]) -> Vec<Draws> + Sync,
) -> Vec<Quantity> {
    let found = quantiles_at(&[0.5], fitted, (1.0, Range::ALL), &rough(fitted.theta), &rough);
    let median = |(exact, rough): (Draws, Vec<Quantile>)| {
        Quantity::new(
            Weighted::new(exact).quantile(0.5),
            [rough[0].value.std_error, rough[0].value.robust_std_error],
        )
    };
    exact.into_par_iter().zip(found).map(median).collect()
}

fn quantiles_at(
    shares: &[f64],
    fitted: &Fitted,
    (scale, range): (f64, Range),
    centre: &[Draws],
    distributions: impl Fn(&[f64]) -> Vec<Draws> + Sync,
) -> Vec<Vec<Quantile>> {
    let uncertainty = &fitted.uncertainty;
    let (mut estimates, mut slopes) = (Vec::new(), Vec::new());
    let [below, above] = uncertainty.neighbours();
    let (below, above) = rayon::join(|| distributions(&below), || distributions(&above));
    for ((below, draws), above) in below.into_iter().zip(centre).zip(above) {
        let (sorted, has_jumps) = (Weighted::new(draws.clone()), has_jumps([&below, draws, &above]));
        estimates.extend(shares.iter().map(|&share| scale * sorted.quantile(share)));
        slopes.extend(shares.iter().map(|&share| Slope::new(draws, &sorted, share, has_jumps)));
    }
    // Values that change as the quantiles do.
    let proxies = |theta: &[f64]| {
        let moved = if theta == fitted.theta { centre.to_vec() } else { distributions(theta) };
        let mut proxies = Vec::new();
        for ((draws, centre), slopes) in moved.iter().zip(centre).zip(slopes.chunks(shares.len())) {
            let sorted = LazyCell::new(|| Weighted::new(draws.clone()));
            let change = |&i: &usize| (draws[i].0 - centre[i].0, centre[i].1);
            proxies.extend(shares.iter().zip(slopes).map(|(&share, slope)| {
                scale
                    * match slope {
                        Slope::Tied(tied) => Weighted::new(tied.iter().map(change).collect()).quantile(0.5),
                        Slope::Smooth => sorted.mean_around(share, BAND),
                        Slope::Jumping(reach) => sorted.mean_around(share, *reach),
                    }
            }));
        }
        proxies
    };
    let is_wide = |i: usize| matches!(slopes[i], Slope::Jumping(_));
    let mut quantities: Vec<_> = estimates.iter().map(|&value| Quantity::new(value, [None; 2])).collect();
    for wide in [false, true] {
        let own: Vec<_> =
            (0..slopes.len()).filter(|&i| is_wide(i) == wide && estimates[i].is_finite()).collect();
        if !own.is_empty() {
            let find = if wide { Uncertainty::jumping_quantities } else { Uncertainty::quantities };
            let found = find(uncertainty, &estimates, &proxies);
            own.into_iter().for_each(|i| quantities[i] = found[i]);
        }
    }
    let label = |values: &[Quantity]| {
        let quantile = |(&share, value): (_, &Quantity)| Quantile { share, value: value.within(range) };
        shares.iter().zip(values).map(quantile).collect()
    };
    quantities.chunks(shares.len()).map(label).collect()
}
