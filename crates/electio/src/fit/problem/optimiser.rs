//! One run of the optimiser, and what its end point tells.

use std::ops::Range;

use electio_likelihood::{Draws, Evaluation, Wanted};
use electio_numerics::linear::{Column, Matrix, inverse, raised, sandwich};
use electio_numerics::trust_region::{self, Objective, Options, Quadratic, Stop};

use super::axes::{AxisRole, is_compared};
use super::coordinates::Coordinates;
use super::{Problem, information};
use crate::prediction::accuracy::Sampler;
use crate::prediction::no_draws;

/// The ratios of curvature to score products that are put down to noise. One below them is the true saddle at a spread
/// near 0, where the scores vanish.
const NOISY_CURVATURE: Range<f64> = -3.0..0.35;
/// A run is given up only if it would miss its floor even with this many times the predicted improvement and this
/// margin. The prediction is for a step of 1, and a quadratic may be far off.
const STEPS_AHEAD: f64 = 4.0;
const FLOOR_MARGIN: f64 = 2.0;
/// A coefficient of pure regret that stalls within this many units of 0 has stalled on the kink there.
const AT_KINK: f64 = 1e-4;
/// A run that stalls at a corner of a curve with less than this to gain is at its maximum, to a third of a standard error.
/// Each value of the data puts such a corner into the likelihood of an estimated knot.
const GAIN_AT_CORNER: f64 = 0.06;

/// The settings of a run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Control<'a> {
    /// Parameters that stay at their start, besides the fixed ones.
    pub held: &'a [usize],
    pub options: Options,
    /// Whether to find the score products too.
    pub scores: bool,
    /// Give up when the log-likelihood cannot plausibly reach this.
    pub floor: f64,
    /// The draws for each person, if the run makes its own; 0 for the fewest.
    pub draws: usize,
}

// A run ends when a step predicts less than `tolerance`, and a loss below `noise` does not count against a step. The
// first trust `radius` is shorter where derivatives are noisier.
impl Control<'_> {
    /// For exact derivatives. It ends within about a thousandth of a standard error, and `noise` is rounding error.
    pub const EXACT: Self = Self::of(Options { tolerance: 1e-6, noise: 1e-7, radius: 3.0, evaluations: 300 });
    /// For a start that later runs will refine. It ends within half a standard error.
    pub const ROUGH: Self = Self::of(Options { tolerance: 0.1, noise: 0.5, radius: 1.5, evaluations: 60 });
    /// For adaptive draws, whose values are noisier than their gradients. It ends within a tenth of a standard error.
    pub const NOISY: Self = Self::of(Options { tolerance: 0.004, noise: 0.5, radius: 0.5, evaluations: 60 });

    pub const fn of(options: Options) -> Self {
        Self { held: &[], options, scores: false, floor: f64::NEG_INFINITY, draws: 0 }
    }

    /// The same with another limit on evaluations.
    pub const fn within(self, evaluations: usize) -> Self {
        Self { options: Options { evaluations, ..self.options }, ..self }
    }

    pub fn holding(self, held: &[usize]) -> Control<'_> {
        Control { held, ..self }
    }
}

/// An optimum that is still to be finished, and the draws to go on with.
pub(crate) struct Rough {
    pub optimum: Optimum,
    pub sampler: Sampler,
}

/// The end of a run, which need not be a maximum.
#[derive(Clone, Debug)]
pub(crate) struct Optimum {
    pub theta: Vec<f64>,
    pub at: Evaluation,
    /// The parameters that were held, besides the fixed ones.
    pub held: Vec<usize>,
    pub stop: Stop,
    /// What one more step would gain, by the quadratic model.
    pub predicted_improvement: f64,
}

impl Optimum {
    /// The log-likelihood, or −∞ if it is not a number.
    pub fn log_likelihood(&self) -> f64 {
        if self.stop == Stop::NotFinite { f64::NEG_INFINITY } else { self.at.log_likelihood }
    }

    /// Puts the best first.
    pub fn rank(optima: &mut [Self]) {
        optima.sort_by(|a, b| b.log_likelihood().total_cmp(&a.log_likelihood()));
    }
}

struct Surface<'a> {
    problem: &'a Problem<'a>,
    coordinates: &'a Coordinates<'a>,
    draws: &'a mut Draws,
    control: Control<'a>,
}

impl Surface<'_> {
    fn is_adaptive(&self) -> bool {
        matches!(self.draws, Draws::Adaptive(_)) && self.problem.is_mixed()
    }
}

impl Objective for Surface<'_> {
    type Extra = Evaluation;

    fn evaluate(&mut self, x: &Column) -> (Quadratic, Evaluation) {
        let theta = self.coordinates.parameters(x);
        let scores = self.control.scores || self.is_adaptive();
        let wanted = Wanted { hessian: true, scores, persons: scores, ..Wanted::VALUE };
        let at = self.problem.likelihood.evaluate(&theta, self.draws, wanted);
        let Self { problem, coordinates, .. } = *self;
        let safe = self.is_adaptive().then(|| problem.regularised(&theta, &at, coordinates)).flatten();
        (coordinates.quadratic(&theta, safe.as_ref().unwrap_or(&at), problem.scales.weight), at)
    }

    fn noise(&self, at: &Evaluation) -> f64 {
        let weights = &self.problem.likelihood.panel.weights;
        let variances = at.dispersions.iter().zip(weights).map(|(dispersion, w)| dispersion * w * w);
        if self.is_adaptive() { variances.sum::<f64>().sqrt() / self.problem.scales.weight } else { 0.0 }
    }

    fn proceed(&mut self, value: f64, predicted_improvement: f64) -> bool {
        let Problem { progress, scales, .. } = self.problem;
        progress.update(&format!("log-likelihood {:.1}", value * scales.weight));
        let reach = value + STEPS_AHEAD * predicted_improvement + FLOOR_MARGIN;
        reach * scales.weight >= self.control.floor && !progress.is_cancelled()
    }
}

impl Problem<'_> {
    /// Optimises from `start`.
    pub fn optimise(&self, start: &[f64], draws: &mut Draws, control: Control) -> Optimum {
        let coordinates = self.coordinates(start, control.held);
        let bounds = coordinates.bounds();
        let mut surface = Surface { problem: self, coordinates: &coordinates, draws, control };
        let end = trust_region::maximise(&mut surface, &coordinates.working(start), &bounds, control.options);
        Optimum {
            theta: coordinates.parameters(&end.x),
            at: end.extra,
            held: control.held.to_vec(),
            stop: end.stop,
            predicted_improvement: end.predicted_improvement,
        }
    }

    /// The log-likelihood alone.
    pub fn log_likelihood(&self, theta: &[f64], draws: &mut Draws) -> f64 {
        self.likelihood.evaluate(theta, draws, Wanted::VALUE).log_likelihood
    }

    /// An evaluation on adaptive draws with a Hessian that is safe to step on, if its own is not.
    ///
    /// On few draws the Hessian is far noisier than the score products, which estimate the same curvature. Where it
    /// is much flatter than they are, that is mostly chance, and would send a step far astray.
    pub fn regularised(
        &self,
        theta: &[f64],
        at: &Evaluation,
        coordinates: &Coordinates,
    ) -> Option<Evaluation> {
        let jacobian = coordinates.jacobian(theta);
        let guide = sandwich(&jacobian, &information(self.likelihood.panel, at));
        let curvature = -coordinates.quadratic(theta, at, 1.0).hessian;
        let change = &curvature - raised(&curvature, &guide, NOISY_CURVATURE)?;
        let mut regularised = at.clone();
        regularised.hessian += sandwich(&coordinates.inverse_jacobian(theta)?, &change);
        Some(regularised)
    }

    /// Where one more step from an evaluation leads, and its predicted improvement.
    pub fn step(&self, theta: &[f64], held: &[usize], at: &Evaluation) -> (Vec<f64>, f64) {
        let coordinates = self.coordinates(theta, held);
        let (x, bounds) = (coordinates.working(theta), coordinates.bounds());
        let quadratic = coordinates.quadratic(theta, at, self.scales.weight);
        if !quadratic.is_finite() {
            return (theta.to_vec(), f64::INFINITY);
        }
        let step = quadratic.best_step(&x, &bounds, 1.0);
        (coordinates.parameters(&bounds.project(&(x + &step))), quadratic.gain(&step))
    }

    /// Where one more step leads from the end of a run on adaptive draws.
    pub fn safe_step(&self, optimum: &Optimum, held: &[usize]) -> Vec<f64> {
        let safe = self.regularised(&optimum.theta, &optimum.at, &self.coordinates(&optimum.theta, held));
        self.step(&optimum.theta, held, safe.as_ref().unwrap_or(&optimum.at)).0
    }

    /// Optimises a closed form, and stops on any corner of a function, and any kink that pure regret has at a coefficient of 0.
    pub fn optimise_closed(&self, start: &[f64], control: Control) -> Optimum {
        let optimum = self.optimise(start, &mut no_draws(), control);
        if optimum.stop != Stop::Stalled {
            return optimum;
        }
        let corners: Vec<usize> =
            self.in_corners().into_iter().filter(|p| !control.held.contains(p)).collect();
        if !corners.is_empty() {
            let rest =
                self.optimise_closed(&optimum.theta, control.holding(&[control.held, &corners].concat()));
            let held: Vec<usize> = rest.held.iter().copied().filter(|p| !corners.contains(p)).collect();
            let predicted_improvement = self.step(&rest.theta, &held, &rest.at).1;
            let stop = if predicted_improvement < GAIN_AT_CORNER { rest.stop } else { Stop::Stalled };
            return Optimum { held, stop, predicted_improvement, ..rest };
        }
        let (model, mut theta) = (self.likelihood.model, optimum.theta.clone());
        let mut kinks = self.free(|role| role == AxisRole::Location);
        kinks.retain(|&p| {
            let (class, k) = self.axes[p].owner;
            let is_at_zero = theta[p].abs() < AT_KINK * self.axes[p].unit && !control.held.contains(&p);
            is_at_zero && self.is_pure_regret(class, &theta) && is_compared(model, &model.classes[class], k)
        });
        kinks.iter().for_each(|&p| theta[p] = 0.0);
        let held = [control.held, &kinks].concat();
        if kinks.is_empty() { optimum } else { self.optimise_closed(&theta, control.holding(&held)) }
    }

    /// Optimises any model: a mixed one on new adaptive draws.
    pub fn approach(&self, start: &[f64], control: Control) -> Rough {
        let mut sampler = self.sampler(control.draws);
        let optimum = if self.is_mixed() {
            self.optimise(start, &mut sampler.draws, control)
        } else {
            self.optimise_closed(start, control)
        };
        Rough { optimum, sampler }
    }

    /// New adaptive draws, `count` for each person.
    pub fn sampler(&self, count: usize) -> Sampler {
        Sampler::new(&self.likelihood, count, self.draws.seed)
    }

    /// The estimated parameters that are at a bound or held at a special value. They have no standard errors.
    pub fn pinned(&self, optimum: &Optimum) -> Vec<usize> {
        let coordinates = self.coordinates(&optimum.theta, &optimum.held);
        let bounds = coordinates.bounds();
        let x = bounds.project(&coordinates.working(&optimum.theta));
        let at_bound = (0..x.len()).filter(|&i| x[i] == bounds.lower[i] || x[i] == bounds.upper[i]);
        let pinned = at_bound.map(|i| coordinates.free[i]).chain(optimum.held.iter().copied());
        Vec::from_iter(std::collections::BTreeSet::from_iter(pinned))
    }

    /// The coordinates of the parameters that are not pinned.
    pub fn interior(&self, optimum: &Optimum) -> Coordinates<'_> {
        self.coordinates(&optimum.theta, &self.pinned(optimum))
    }

    /// The classical and the sandwich covariance, if the Hessian is that of a maximum. Working coordinates keep its
    /// inverse well conditioned.
    pub fn covariances(&self, optimum: &Optimum) -> Option<[Matrix; 2]> {
        let coordinates = self.interior(optimum);
        let bread = inverse(&-coordinates.quadratic(&optimum.theta, &optimum.at, 1.0).hessian)?;
        let jacobian = coordinates.jacobian(&optimum.theta);
        let robust = sandwich(&bread, &sandwich(&jacobian, &optimum.at.score_products));
        let weight_unit = if self.likelihood.panel.counts { 1.0 } else { self.scales.weight };
        Some([bread * weight_unit, robust].map(|matrix| sandwich(&jacobian.transpose(), &matrix)))
    }
}
