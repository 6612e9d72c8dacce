//! One step: the maximum of a quadratic within a ball and a box.

use super::{Bounds, Quadratic};
use crate::linear::{Column, Matrix, eigen, solve, submatrix, subvector};

/// The free variables keep at least this share of the squared radius, so that their ball is never empty.
const LEAST_ROOM: f64 = 1e-6;
/// How far inside a variable on its bound is tried: not far, since upward curvature there seldom lasts.
const INWARD_STEP: f64 = 0.2;
/// Curvature below this share of the largest is rounding. It counts as none, and is no reason to move.
const CURVATURE_ROUNDING: f64 = 1e-13;
/// Halvings of the range of the log of the damping, which leave it exact to about six digits.
const BISECTIONS: usize = 30;

impl Quadratic {
    /// The best of several steps from `x` within the radius and the bounds, by their predicted improvement.
    pub fn best_step(&self, x: &Column, bounds: &Bounds, radius: f64) -> Column {
        let room = Bounds { lower: &bounds.lower - x, upper: &bounds.upper - x };
        let is_held = |i: usize| {
            (room.lower[i] >= 0.0 && self.gradient[i] <= 0.0)
                || (room.upper[i] <= 0.0 && self.gradient[i] >= 0.0)
        };
        let mut best = Column::zeros(x.len());
        let mut most = 0.0;
        let mut offer = |step: &Column| {
            let gain = self.gain(step);
            if gain > most {
                (best, most) = (step.clone(), gain);
            }
        };

        // Go towards the maximum over the free variables; hold the first that meets a bound, and go on.
        let mut free: Vec<usize> = (0..x.len()).filter(|&i| !is_held(i)).collect();
        let mut step = Column::zeros(x.len());
        while !free.is_empty() {
            let mut target = step.clone();
            free.iter().for_each(|&i| target[i] = 0.0);
            let gradient = subvector(&(&self.gradient + &self.hessian * &target), &free);
            let left = (radius * radius - target.norm_squared()).max(LEAST_ROOM * radius * radius).sqrt();
            let inner = within_ball(&gradient, &-submatrix(&self.hessian, &free), left);
            free.iter().zip(&inner).for_each(|(&i, &length)| target[i] = length);

            let share = |i: usize| {
                let reached = target[i].clamp(room.lower[i], room.upper[i]);
                if reached == target[i] { 1.0 } else { (reached - step[i]) / (target[i] - step[i]) }
            };
            let first =
                (0..free.len()).min_by(|&a, &b| share(free[a]).total_cmp(&share(free[b]))).unwrap_or(0);
            let share = share(free[first]);
            step += (target - &step) * share;
            offer(&step);
            if share >= 1.0 {
                break;
            }
            free.remove(first);
        }

        // A held variable may still gain a little way inside, as a standard deviation does at 0.
        for i in (0..x.len()).filter(|&i| self.hessian[(i, i)] > 0.0 && is_held(i)) {
            let reach = radius.min(INWARD_STEP);
            let mut inwards = Column::zeros(x.len());
            inwards[i] =
                if room.lower[i] >= 0.0 { reach.min(room.upper[i]) } else { room.lower[i].max(-reach) };
            offer(&inwards);
        }
        best
    }
}

/// Maximises `gradient'p − p' curvature p / 2` over `|p| ≤ radius` (Moré and Sorensen 1983).
fn within_ball(gradient: &Column, curvature: &Matrix, radius: f64) -> Column {
    if let Some(newton) = solve(curvature, gradient).filter(|newton| newton.norm() <= radius) {
        return newton;
    }
    let axes = eigen(curvature);
    let rotated: Vec<f64> = axes.iter().map(|(_, axis)| axis.dot(gradient)).collect();
    let largest = axes.iter().fold(f64::MIN_POSITIVE, |most, (value, _)| value.abs().max(most));
    let rounding = CURVATURE_ROUNDING * largest;
    let lengths = |damping: f64| rotated.iter().zip(&axes).map(move |(g, (value, _))| g / (value + damping));
    let is_inside =
        |damping: f64| lengths(damping).map(|length| length * length).sum::<f64>() <= radius * radius;

    let least = (-axes[0].0).max(0.0);
    let (mut low, mut high) = (rounding, rounding + gradient.norm() / radius);
    for _ in 0..BISECTIONS {
        let middle = low.sqrt() * high.sqrt();
        *(if is_inside(least + middle) { &mut high } else { &mut low }) = middle;
    }
    let mut lengths: Vec<f64> = lengths(least + high).collect();
    if least > rounding {
        // Upward curvature: use what is left of the radius along it.
        let others: f64 = lengths[1..].iter().map(|length| length * length).sum();
        lengths[0] = (radius * radius - others).max(0.0).sqrt().copysign(rotated[0]);
    }
    let parts = axes.iter().zip(lengths).map(|((_, axis), length)| axis * length);
    parts.fold(Column::zeros(gradient.len()), |step, part| step + part)
}
