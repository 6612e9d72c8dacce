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

    /// Called before each step with the current value and the gain that a full step promises. Returning
    /// false ends the run.
    fn proceed(&mut self, _value: f64, _promise: f64) -> bool {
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
    /// Converged when no step of length 1 promises more than this.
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
    /// No step promises a gain over the tolerance.
    Converged,
    /// Steps promise a gain but do not deliver it.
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
    /// The function there.
    pub at: Quadratic,
    /// The rest of the evaluation there.
    pub extra: Extra,
    /// Why the run ended.
    pub stop: Stop,
    /// The gain that a step of length 1 from there promises.
    pub promise: f64,
    /// The number of evaluations.
    pub evaluations: usize,
}

impl Quadratic {
    /// Whether the value and all derivatives are finite.
    pub fn is_finite(&self) -> bool {
        self.value.is_finite() && self.gradient.iter().chain(&self.hessian).all(|x| x.is_finite())
    }

    /// The gain that the quadratic model predicts for a step.
    pub fn gain(&self, step: &Column) -> f64 {
        step.dot(&(&self.gradient + &self.hessian * step * 0.5))
    }

    /// The step from `x` with the highest predicted gain that was found within the radius and the bounds.
    pub fn best_step(&self, x: &Column, bounds: &Bounds, radius: f64) -> Column {
        step::best(self, x, bounds, radius)
    }
}

impl Bounds {
    /// The nearest point in the box. Points within rounding of a bound land on it.
    pub fn project(&self, x: &Column) -> Column {
        x.zip_zip_map(&self.lower, &self.upper, |x, lower, upper| {
            let rounding = 1e-14 * x.abs().max(1.0);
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

/// How often the promise may fail to fall before a noisy run counts as stalled.
const MOST_SETBACKS: usize = 2;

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
    let (mut promise, mut least_promise, mut setbacks) = (f64::INFINITY, f64::INFINITY, 0);
    let stop = loop {
        if !at.is_finite() {
            break Stop::NotFinite;
        }
        promise = at.gain(&at.best_step(&x, bounds, 1.0));
        if promise <= options.tolerance {
            break Stop::Converged;
        }
        if !objective.proceed(at.value, promise) {
            break Stop::Abandoned;
        }
        // Near the top of a noisy function the promise wanders, and further steps gain nothing.
        setbacks += usize::from(least_promise < options.noise && promise >= least_promise);
        least_promise = least_promise.min(promise);
        if setbacks >= MOST_SETBACKS && promise < options.noise && objective.noise(&extra) > 0.0 {
            break Stop::Stalled;
        }
        if evaluations >= options.evaluations {
            break Stop::Exhausted;
        }
        let step = at.best_step(&x, bounds, radius);
        let predicted = at.gain(&step);
        if radius < 1.0 && predicted <= 0.1 * options.tolerance {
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
        let agreement = if there.is_finite() { gain / predicted } else { f64::NEG_INFINITY };
        if agreement < 0.25 {
            radius = step.norm() * if agreement > 0.0 { 0.5 } else { 0.3 };
        } else if agreement > 0.7 {
            radius = radius.max(2.0 * step.norm());
        }
        if agreement > 0.01 {
            (x, at, extra) = (trial, there, there_extra);
        }
    };
    Summary { x, at, extra, stop, promise, evaluations }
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
    fn follows_a_curved_valley_to_its_top_or_to_a_bound() {
        for (upper, top) in [(5.0, 1.0), (0.5, 0.5)] {
            let end = run(rosenbrock, [-1.2, 1.0], [-5.0, upper]);
            assert_eq!(end.stop, Stop::Converged);
            assert!((end.x[0] - top).abs() < 1e-6 && (end.x[1] - top * top).abs() < 1e-6, "{}", end.x);
        }
    }

    #[test]
    fn leaves_a_saddle_on_a_bound_even_if_the_slope_points_outwards() {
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
