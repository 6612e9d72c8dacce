//! Market shares: predicted, observed, and how far apart they are.
//!
//! A share is a weighted mean over tasks, in which an unavailable alternative counts as 0.

use electio_likelihood::{FixedDraws, Likelihood, Panel, PredictionOptions};
use electio_numerics::sequence::Sequence;

use crate::design::Design;
use crate::fit::finish::fixed_draws;
use crate::spec::DrawSpec;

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

/// The draws to predict with: the model's own unless they are adaptive, which need choices to adapt to.
///
/// Everyone has other points, so a share's error falls with the number of people too.
pub(crate) fn prediction_draws(spec: &DrawSpec) -> FixedDraws {
    fixed_draws(spec).unwrap_or(FixedDraws { sequence: Sequence::Sobol, count: 1024, seed: spec.seed })
}

/// The probability of each available alternative, in the order of [`Panel::cells_of`].
pub(crate) fn probabilities(design: &Design, theta: &[f64], draws: FixedDraws) -> Vec<f64> {
    let options = PredictionOptions { draws, conditional: false, classes: &[], numeraire: None };
    Likelihood::new(&design.model, &design.panel).predict(theta, options).probabilities
}

/// The sum of the weights of all tasks.
pub(crate) fn total_weight(panel: &Panel) -> f64 {
    (0..panel.persons()).map(|person| panel.weights[person] * panel.tasks_of(person).len() as f64).sum()
}

/// The numbers of people and of tasks, each as often as it counts.
pub(crate) fn counted_size(panel: &Panel) -> [f64; 2] {
    if panel.counts {
        [panel.weights.iter().sum(), total_weight(panel)]
    } else {
        [panel.persons() as f64, panel.tasks() as f64]
    }
}

/// The share of each alternative.
pub(crate) fn shares(panel: &Panel, probabilities: &[f64]) -> Vec<f64> {
    let (mut shares, total) = (vec![0.0; panel.alternatives], total_weight(panel));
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
    /// The shares of a design whose data hold choices, at the parameters `theta`.
    pub fn at(design: &Design, theta: &[f64], draws: FixedDraws) -> Self {
        Self::new(&design.panel, &probabilities(design, theta, draws))
    }

    /// The same from probabilities. The panel's reference alternatives must be the chosen ones.
    pub fn new(panel: &Panel, probabilities: &[f64]) -> Self {
        let mut chosen = vec![0.0; probabilities.len()];
        (0..panel.tasks()).for_each(|task| chosen[panel.cells_of(task).start] = 1.0);
        let (predicted, observed) = (shares(panel, probabilities), shares(panel, &chosen));
        let gaps: Vec<f64> = predicted.iter().zip(&observed).map(|(p, o)| p - o).collect();
        let (mut variances, mut mae_variance) = (vec![0.0; gaps.len()], 0.0);
        let (mut offered, mut residuals) = (vec![false; gaps.len()], vec![0.0; gaps.len()]);
        for person in 0..panel.persons() {
            let (tasks, weight) = (panel.tasks_of(person), panel.variance_weight(person));
            residuals.iter_mut().zip(&gaps).for_each(|(sum, gap)| *sum = -gap * tasks.len() as f64);
            for (alternative, cell) in tasks.flat_map(|task| panel.available(task).zip(panel.cells_of(task)))
            {
                residuals[alternative] += probabilities[cell] - chosen[cell];
                offered[alternative] = true;
            }
            variances.iter_mut().zip(&residuals).for_each(|(sum, r)| *sum += weight * r * r);
            mae_variance +=
                weight * residuals.iter().zip(&gaps).map(|(r, gap)| r * gap.signum()).sum::<f64>().powi(2);
        }
        let [persons, _] = counted_size(panel);
        let scale = (persons / (persons - 1.0).max(1.0)).sqrt() / total_weight(panel);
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
