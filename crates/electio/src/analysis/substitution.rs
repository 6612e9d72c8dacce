//! The marginal rate of substitution over a sample: the willingness to pay where a ratio of coefficients is not.

use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::range::Range;
use super::weighted::{Draws, Quantile, SHARES, quantiles};
use crate::design::Design;
use crate::fit::Quantity;
use crate::prediction::{Slopes, each_case};

/// The marginal rate of substitution over a sample's choice sets: the change in one attribute that leaves an
/// alternative's utility or regret as it was, for each unit of another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Substitution {
    /// The alternative; `None` for all that have both attributes.
    pub alternative: Option<String>,
    /// Its median.
    pub median: Quantity,
    /// Its quantiles.
    pub quantiles: Vec<Quantile>,
    /// The share of cases that are left out because one attribute has no slope there, as under pure regret.
    pub share_undefined: f64,
}

/// The rate between two attributes, in all alternatives and then in each; none if no alternative has both. `range`
/// holds every rate.
pub(super) fn substitution(
    fitted: &Fitted,
    design: &Design,
    pair: &[Slopes; 2],
    scale: f64,
    range: Range,
) -> Vec<Substitution> {
    let alternatives = &design.description.alternatives;
    let rates = |theta: &[f64]| {
        let mut rates = vec![Vec::new(); alternatives.len() + 1];
        let (mut scratch, mut above, mut below) = Default::default();
        each_case(design, theta, |case| {
            case.marginal_values(&pair[0], &mut scratch, &mut above);
            case.marginal_values(&pair[1], &mut scratch, &mut below);
            for (i, (alternative, cell)) in
                design.available(case.task).zip(design.cells_of(case.task)).enumerate()
            {
                if above.len() > 1 && pair.iter().all(|slopes| slopes.applies[cell]) {
                    let rate = (above[i] / below[i], case.weight);
                    rates[0].push(rate);
                    rates[alternative + 1].push(rate);
                }
            }
        });
        rates
    };
    let undefined = |rates: &Draws| {
        let weight = |all: bool| {
            rates.iter().filter(|rate| all || !rate.0.is_finite()).map(|rate| rate.1).sum::<f64>()
        };
        weight(false) / weight(true) + 0.0
    };
    let names = std::iter::once(None).chain(alternatives.iter().cloned().map(Some));
    let centre = rates(fitted.theta);
    let found = quantiles(fitted, scale, range, &centre, rates);
    (names.zip(found).zip(centre.iter().map(undefined)))
        .map(|((alternative, quantiles), share_undefined)| Substitution {
            alternative,
            median: quantiles[SHARES.len() / 2].value,
            quantiles,
            share_undefined,
        })
        .filter(|rate| rate.median.estimate.is_finite())
        .collect()
}
