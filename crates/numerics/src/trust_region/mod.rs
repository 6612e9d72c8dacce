//! Maximisation within bounds by Newton steps in a trust region (Nocedal and Wright 2006, chapter 4).
//!
//! The region is a ball, so the caller should scale the variables alike.

mod step;

use crate::linear::{Column, Matrix};

/// A function's value and derivatives at one point.
#[derive(Clone, Debug)]
pub struct Quadratic {
    /// The value.
    pub value: f64,
    /// The gradient.
    pub gradient: Column,
    /// The Hessian.
    pub hessian: Matrix,
}

/// A function to maximise.
pub trait Objective {
    /// Whatever else an evaluation yields; that of the last accepted point is returned.
    type Extra;

    /// Evaluates the function. A point that is not finite counts as very bad.
    fn evaluate(&mut self, x: &Column) -> (Quadratic, Self::Extra);

    /// The noise in the value of an evaluation, beyond [`Options::noise`].
    fn noise(&self, _extra: &Self::Extra) -> f64 {
        0.0
    }

    /// Called before each step with the current value and the predicted improvement. Returning false ends the run.
    fn proceed(&mut self, _value: f64, _predicted_improvement: f64) -> bool {
        true
    }
}

/// The box that the variables stay in.
#[derive(Clone, Debug)]
pub struct Bounds {
    /// The lower bounds; may be −∞.
    pub lower: Column,
    /// The upper bounds; may be ∞.
    pub upper: Column,
}

/// When to stop, and how far to trust values.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Converged when no step of length 1 has a higher predicted improvement.
    pub tolerance: f64,
    /// Differences in value below this may be noise; such steps are judged by the gradients at their ends.
    pub noise: f64,
    /// The first radius.
    pub radius: f64,
    /// The most evaluations.
    pub evaluations: usize,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// No step has a predicted improvement over the tolerance.
    Converged,
    /// Steps do not bring the predicted improvement.
    Stalled,
    /// The evaluations ran out.
    Exhausted,
    /// The function is not finite at the start.
    NotFinite,
    /// The objective asked to end.
    Abandoned,
}

/// The end of a run.
#[derive(Clone, Debug)]
pub struct Summary<Extra> {
    /// The last accepted point.
    pub x: Column,
    /// What else the evaluation there yielded.
    pub extra: Extra,
    /// Why the run ended.
    pub stop: Stop,
    /// The improvement that the quadratic model predicts for the best step of length 1 from there.
    pub predicted_improvement: f64,
}

impl Quadratic {
    /// Whether the value and all derivatives are finite.
    pub fn is_finite(&self) -> bool {
        self.value.is_finite() && self.gradient.iter().chain(&self.hessian).all(|x| x.is_finite())
    }

    /// The improvement that the quadratic model predicts for a step.
    pub fn gain(&self, step: &Column) -> f64 {
        step.dot(&(&self.gradient + &self.hessian * step * 0.5))
    }
}

impl Bounds {
    /// The nearest point in the box. Points within rounding of a bound land on it.
    pub fn project(&self, x: &Column) -> Column {
        x.zip_zip_map(&self.lower, &self.upper, |x, lower, upper| {
            let rounding = BOUND_ROUNDING * x.abs().max(1.0);
            if x < lower + rounding {
                lower
            } else if x > upper - rounding {
                upper
            } else {
                x
            }
        })
    }
}

/// A point this near a bound, relative to its size, missed it only by the rounding of a step.
const BOUND_ROUNDING: f64 = 1e-14;
/// How often the predicted improvement may fail to fall before a noisy run counts as stalled.
const MOST_SETBACKS: usize = 2;
/// A run has stalled when the region is so small that its best step predicts only this share of the tolerance.
const NEGLIGIBLE_SHARE: f64 = 0.1;
/// Ratios of actual to predicted improvement, after Nocedal and Wright's algorithm 4.1. Any real gain is accepted,
/// since evaluations are dear; a poor ratio shrinks the region, and a good one lets it grow.
const ACCEPTED_RATIO: f64 = 0.01;
const POOR_RATIO: f64 = 0.25;
const GOOD_RATIO: f64 = 0.7;
/// The next radius over the length of a step that failed, was poor or was good: the worse the model, the smaller.
const AFTER_FAILURE: f64 = 0.3;
const AFTER_POOR: f64 = 0.5;
const AFTER_GOOD: f64 = 2.0;

/// Maximises `objective` from `start`.
pub fn maximise<O: Objective>(
    objective: &mut O,
    start: &Column,
    bounds: &Bounds,
    options: Options,
) -> Summary<O::Extra> {
    let mut x = bounds.project(start);
    let (mut at, mut extra) = objective.evaluate(&x);
    let (mut evaluations, mut radius) = (1, options.radius);
    let (mut predicted_improvement, mut least_predicted, mut setbacks) = (f64::INFINITY, f64::INFINITY, 0);
    let stop = loop {
        if !at.is_finite() {
            break Stop::NotFinite;
        }
        predicted_improvement = at.gain(&at.best_step(&x, bounds, 1.0));
        if predicted_improvement <= options.tolerance {
            break Stop::Converged;
        }
        if !objective.proceed(at.value, predicted_improvement) {
            break Stop::Abandoned;
        }
        // Near the optimum of a noisy function the prediction wanders, and further steps gain nothing.
        setbacks += usize::from(least_predicted < options.noise && predicted_improvement >= least_predicted);
        least_predicted = least_predicted.min(predicted_improvement);
        if setbacks >= MOST_SETBACKS && predicted_improvement < options.noise && objective.noise(&extra) > 0.0
        {
            break Stop::Stalled;
        }
        if evaluations >= options.evaluations {
            break Stop::Exhausted;
        }
        let step = at.best_step(&x, bounds, radius);
        let predicted = at.gain(&step);
        if radius < 1.0 && predicted <= NEGLIGIBLE_SHARE * options.tolerance {
            break Stop::Stalled;
        }

        let trial = bounds.project(&(&x + &step));
        let (there, there_extra) = objective.evaluate(&trial);
        evaluations += 1;
        let mut gain = there.value - at.value;
        let noise = options.noise + objective.noise(&extra);
        if predicted < noise && gain.abs() < noise {
            gain = 0.5 * step.dot(&(&at.gradient + &there.gradient));
        }
        let ratio = if there.is_finite() { gain / predicted } else { f64::NEG_INFINITY };
        if ratio < POOR_RATIO {
            radius = step.norm() * if ratio > 0.0 { AFTER_POOR } else { AFTER_FAILURE };
        } else if ratio > GOOD_RATIO {
            radius = radius.max(AFTER_GOOD * step.norm());
        }
        if ratio > ACCEPTED_RATIO {
            (x, at, extra) = (trial, there, there_extra);
        }
    };
    Summary { x, extra, stop, predicted_improvement }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Plane<F>(F);

    impl<F: Fn(f64, f64) -> (f64, [f64; 2], [f64; 4])> Objective for Plane<F> {
        type Extra = ();
        fn evaluate(&mut self, x: &Column) -> (Quadratic, ()) {
            let (value, gradient, hessian) = self.0(x[0], x[1]);
            let (gradient, hessian) =
                (Column::from_row_slice(&gradient), Matrix::from_row_slice(2, 2, &hessian));
            (Quadratic { value, gradient, hessian }, ())
        }
    }

    fn run(
        f: impl Fn(f64, f64) -> (f64, [f64; 2], [f64; 4]),
        start: [f64; 2],
        range: [f64; 2],
    ) -> Summary<()> {
        let bounds = Bounds {
            lower: Column::from_row_slice(&[range[0], f64::NEG_INFINITY]),
            upper: Column::from_row_slice(&[range[1], f64::INFINITY]),
        };
        let options = Options { tolerance: 1e-14, noise: 1e-12, radius: 1.0, evaluations: 100 };
        maximise(&mut Plane(f), &Column::from_row_slice(&start), &bounds, options)
    }

    fn rosenbrock(x: f64, y: f64) -> (f64, [f64; 2], [f64; 4]) {
        let valley = y - x * x;
        let value = -(1.0 - x).powi(2) - 100.0 * valley * valley;
        let gradient = [2.0 * (1.0 - x) + 400.0 * x * valley, -200.0 * valley];
        (value, gradient, [400.0 * valley - 800.0 * x * x - 2.0, 400.0 * x, 400.0 * x, -200.0])
    }

    #[test]
    fn follows_a_curved_valley_to_its_optimum_or_to_a_bound() {
        for (upper, best) in [(5.0, 1.0), (0.5, 0.5)] {
            let end = run(rosenbrock, [-1.2, 1.0], [-5.0, upper]);
            assert_eq!(end.stop, Stop::Converged);
            assert!((end.x[0] - best).abs() < 1e-6 && (end.x[1] - best * best).abs() < 1e-6, "{}", end.x);
        }
    }

    #[test]
    fn leaves_a_saddle_on_a_bound_even_if_the_gradient_points_outwards() {
        for tilt in [0.0, -1e-3] {
            let saddle = |x: f64, y: f64| {
                let value = tilt * x + 2.0 * x * x - x.powi(4) - y * y;
                (value, [tilt + 4.0 * x - 4.0 * x.powi(3), -2.0 * y], [4.0 - 12.0 * x * x, 0.0, 0.0, -2.0])
            };
            let end = run(saddle, [0.0, 0.0], [0.0, 9.0]);
            assert!(end.stop == Stop::Converged && (end.x[0] - 1.0).abs() < 1e-3, "{}", end.x);
        }
    }

    #[test]
    fn a_gradient_that_never_delivers_is_not_convergence() {
        let misleading = |x: f64, _| (-x.abs() * 1e3, [1.0, 0.0], [-1.0, 0.0, 0.0, -1.0]);
        assert_ne!(run(misleading, [0.0, 0.0], [-9.0, 9.0]).stop, Stop::Converged);
    }
}
