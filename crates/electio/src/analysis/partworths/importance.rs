//! Relative importance: an attribute's range of part-worths as a share of the sum of those ranges.

use super::Study;

/// A range bends where two levels change places, which the delta method cannot see. So the estimates are drawn.
const DRAWS: usize = 2000;
/// The most kinds of people within one such draw.
const KINDS: usize = 128;

/// The importance of each attribute, with its interval. `ranges` are those of the amounts in the data.
pub(super) fn importances(
    study: &Study,
    ranges: &[Option<[f64; 2]>],
    seed: u64,
) -> Vec<(f64, Option<[f64; 2]>)> {
    let (theta, few) = (study.fitted.theta, study.population.thinned(KINDS));
    let means =
        |population, theta: &[f64]| study.moments(population, theta).into_iter().map(|(mean, _)| mean);
    let exact: Vec<f64> = means(&study.population, theta).collect();
    // The error of the few people is nearly the same at every parameter vector.
    let offsets: Vec<f64> =
        exact.iter().zip(means(&few, theta)).map(|(exact, rough)| exact - rough).collect();
    let drawn = |theta: &[f64]| {
        let means: Vec<f64> = means(&few, theta).zip(&offsets).map(|(mean, offset)| mean + offset).collect();
        shares(study, ranges, &means)
    };
    let intervals = study.fitted.uncertainty.simulated_intervals(DRAWS, seed, drawn);
    shares(study, ranges, &exact).into_iter().zip(intervals).collect()
}

fn shares(study: &Study, ranges: &[Option<[f64; 2]>], mut means: &[f64]) -> Vec<f64> {
    let mut all = Vec::new();
    for _ in &study.whose {
        let mut spans = Vec::new();
        for (attribute, range) in study.attributes().iter().zip(ranges) {
            let own = means.split_off(..attribute.levels.len().max(1)).unwrap_or_default().iter().copied();
            let [least, most] = [f64::min, f64::max].map(|pick| own.clone().reduce(pick).unwrap_or(0.0));
            spans.push(range.map_or(most - least, |[from, to]| most.abs() * (to - from)));
        }
        let total = spans.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        all.extend(spans.iter().map(|span| span / total));
    }
    all
}
