//! Market shares: predicted, observed, and how far apart they are.
//!
//! A share is a weighted mean over tasks, in which an unavailable alternative counts as 0.

use crate::design::Design;

/// Predicted against observed shares. Shares are fractions, and the MAE and its errors are percentage points.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ShareFit {
    pub predicted: Vec<f64>,
    pub observed: Vec<f64>,
    /// The standard error of each difference between the two, from the sampling of people.
    pub errors: Vec<f64>,
    /// The mean absolute difference, over the alternatives that are ever available.
    pub mae: f64,
    /// Its standard error, from the sampling of people.
    pub mae_error: f64,
    /// The MAE that the true model would have on average, from that sampling alone.
    pub mae_noise: f64,
}

/// The share of each alternative.
pub(crate) fn shares(design: &Design, probabilities: &[f64]) -> Vec<f64> {
    let (panel, total) = (design.choices(), design.total_weight());
    let mut shares = vec![0.0; panel.alternatives];
    for (person, weight) in panel.weights.iter().enumerate() {
        for task in panel.tasks_of(person) {
            for (alternative, p) in panel.available(task).zip(&probabilities[panel.cells_of(task)]) {
                shares[alternative] += weight * p;
            }
        }
    }
    shares.iter().map(|sum| sum / total).collect()
}

impl ShareFit {
    /// The shares of a design whose data hold choices, given the probability of each offer.
    pub fn new(design: &Design, probabilities: &[f64]) -> Self {
        let panel = design.choices();
        let (predicted, mut observed) = (shares(design, probabilities), vec![0.0; panel.alternatives]);
        for (weight, tasks) in design.people() {
            tasks.for_each(|task| observed[panel.reference[task] as usize] += weight);
        }
        let total = design.total_weight();
        observed.iter_mut().for_each(|sum| *sum /= total);
        let gaps: Vec<f64> = predicted.iter().zip(&observed).map(|(p, o)| p - o).collect();
        let (mut variances, mut mae_variance) = (vec![0.0; gaps.len()], 0.0);
        let (mut offered, mut residuals) = (vec![false; gaps.len()], vec![0.0; gaps.len()]);
        for person in 0..panel.persons() {
            let (tasks, weight) = (panel.tasks_of(person), panel.variance_weight(person));
            residuals.iter_mut().zip(&gaps).for_each(|(sum, gap)| *sum = -gap * tasks.len() as f64);
            for task in tasks {
                for (place, (alternative, p)) in
                    panel.available(task).zip(&probabilities[panel.cells_of(task)]).enumerate()
                {
                    residuals[alternative] += p - f64::from(place == 0);
                    offered[alternative] = true;
                }
            }
            variances.iter_mut().zip(&residuals).for_each(|(sum, r)| *sum += weight * r * r);
            mae_variance +=
                weight * residuals.iter().zip(&gaps).map(|(r, gap)| r * gap.signum()).sum::<f64>().powi(2);
        }
        let [persons, _] = design.counted_size();
        let scale = (persons / (persons - 1.0).max(1.0)).sqrt() / design.total_weight();
        let errors: Vec<f64> = variances.iter().map(|variance| scale * variance.sqrt()).collect();
        let points = 100.0 / offered.iter().filter(|&&is_offered| is_offered).count() as f64;
        Self {
            mae: points * gaps.iter().map(|gap| gap.abs()).sum::<f64>(),
            mae_error: points * scale * f64::sqrt(mae_variance),
            mae_noise: points * std::f64::consts::FRAC_2_PI.sqrt() * errors.iter().sum::<f64>(),
            predicted,
            observed,
            errors,
        }
    }
}
