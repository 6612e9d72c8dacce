//! Directions of little curvature, examined by a step of one standard error to either side.

use electio_likelihood::Draws;
use electio_numerics::linear::{Column, eigen};

use crate::fit::finding::FindingKind::{self, NoMaximum, PerfectPrediction, Unidentified};
use crate::fit::problem::Problem;
use crate::fit::problem::axes::AxisRole;
use crate::fit::problem::optimiser::Optimum;

/// A direction with less curvature than this, in working coordinates, is probed: its standard error moves utilities
/// by over 4. Upward curvature beyond it is more than noise.
const SUSPICIOUS_CURVATURE: f64 = 0.05;
/// The longest step that is taken to probe one. Every probability that it affects is 0 or 1 by then.
pub(super) const LONGEST_PROBE: f64 = 300.0;
/// A maximum loses about 0.5 at a probe. Less than this is no loss, in a closed form and on draws.
const LEVEL: (f64, f64) = (0.005, 0.02);
/// More than this is clearly a loss.
const CLEAR_LOSS: f64 = 0.1;
/// More than this is a wall: the probe has left a curved ridge.
const WALL: f64 = 20.0;
/// Between walls, less curvature than this is that of a flat ridge.
const FLAT_RIDGE: f64 = 1e-3;
/// A coordinate beyond this is far out: its term alone decides nearly every choice.
pub(super) const FAR: f64 = 5.0;
/// Curvature below this share of the largest is rounding error.
const ROUNDING: f64 = 1e-13;
/// A capped step loses less, but a share below this of the usual loss is lost in rounding.
const LEAST_EXPECTED: f64 = 1e-3;
/// A probe that a bound cuts by more than this share tells nothing.
const CUT_SHORT: f64 = 0.5;
/// A coordinate with less than this share of a direction's largest is not worth naming.
const INVOLVED: f64 = 0.1;

/// The faults that the probes show, each with its parameters.
pub(super) fn faults(
    problem: &Problem,
    optimum: &Optimum,
    draws: &mut Draws,
) -> Vec<(FindingKind, Vec<usize>)> {
    let (weight, coordinates) = (problem.scales.weight, problem.interior(optimum));
    let quadratic = coordinates.quadratic(&optimum.theta, &optimum.at, weight);
    if !quadratic.is_finite() {
        return Vec::new();
    }
    let (x, bounds) = (coordinates.working(&optimum.theta), coordinates.bounds());
    let mut value = |x: &Column| problem.log_likelihood(&coordinates.parameters(x), draws) / weight;
    let axes = eigen(&-&quadratic.hessian);
    let rounding = ROUNDING * axes.last().map_or(0.0, |(value, _)| value.abs());
    let level = if problem.is_mixed() { LEVEL.1 } else { LEVEL.0 };

    let mut faults: Vec<(FindingKind, Vec<usize>)> = Vec::new();
    let mut centre = None;
    for &(curvature, ref direction) in axes.iter().filter(|(value, _)| *value < SUSPICIOUS_CURVATURE) {
        let centre = *centre.get_or_insert_with(|| value(&x));
        let length = curvature.abs().sqrt().recip().min(LONGEST_PROBE);
        let mut is_cut = false;
        let [first, second] = [-length, length].map(|length| {
            let aim = &x + direction * length;
            let probe = bounds.project(&aim);
            is_cut |= (&probe - aim).norm() > CUT_SHORT * length.abs();
            let loss = centre - value(&probe);
            if loss.is_nan() { f64::INFINITY } else { loss }
        });
        let level = level * (curvature * length * length).clamp(LEAST_EXPECTED, 1.0);
        let (least, most) = (first.min(second), first.max(second));
        let is_level_on_one_side = least < level && most > CLEAR_LOSS;
        let is_between_walls = least > WALL;
        let is_flat = most < level || curvature <= rounding || (is_between_walls && curvature < FLAT_RIDGE);
        let is_far =
            |&i: &usize| x[i].abs() > FAR || problem.axes[coordinates.free[i]].role == AxisRole::LogLocation;
        let involved = involved(direction);
        let kind = match () {
            () if is_cut && curvature > rounding => continue,
            () if curvature < -SUSPICIOUS_CURVATURE => NoMaximum,
            () if is_level_on_one_side => PerfectPrediction,
            () if is_flat && is_between_walls && involved.iter().any(is_far) => PerfectPrediction,
            () if is_flat => Unidentified,
            () => continue,
        };
        let parameters = named(direction, &x).map(|i| coordinates.free[i]);
        match faults.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, known)) => known.extend(parameters),
            None => faults.push((kind, parameters.collect())),
        }
    }
    faults
}

/// The coordinates that make up most of a direction.
pub(super) fn involved(direction: &Column) -> Vec<usize> {
    (0..direction.len()).filter(|&i| direction[i].abs() > INVOLVED * direction.amax()).collect()
}

/// The coordinates to name for a fault in a direction: also those that have run further than any probe goes.
pub(super) fn named(direction: &Column, x: &Column) -> impl Iterator<Item = usize> {
    involved(direction).into_iter().chain((0..x.len()).filter(|&i| x[i].abs() > LONGEST_PROBE))
}
