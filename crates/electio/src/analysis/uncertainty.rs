//! The uncertainty of any function of the parameters: the delta method, and Krinsky and Robb's simulation.

use electio_numerics::linear::{Column, Matrix, eigen};
use electio_numerics::normal;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::range::Range;
use crate::description::Parameter;
use crate::fit::{Estimate, Quantity, Solution};

/// The standard errors on each side of a 95% interval.
const REACH: f64 = 1.959_963_984_540_054;
/// The step of a difference, in standard errors.
const STEP: f64 = 1e-4;
/// The same where draws jump: so wide that one jump is little, and so narrow that curves are nearly straight.
const WIDE_STEP: f64 = 0.5;
/// The share of its distance from a limit that such a step may move a parameter. Effects often bend like a logarithm there.
const SHARE_OF_ROOM: f64 = 0.3;
/// The step that looks for jumps.
const PROBE: f64 = 0.1;
/// The draws of all people together for the slopes of a mean. Their noise averages out, so a few for each person give a
/// standard error to about 1%.
pub(super) const SLOPE_DRAWS: usize = 8192;

impl Quantity {
    /// An estimate with its classical and its robust error.
    pub(super) fn new(estimate: f64, [std_error, robust_std_error]: [Option<f64>; 2]) -> Self {
        let end = |side: f64| robust_std_error.map(|error| estimate + side * REACH * error);
        Self { estimate, std_error, robust_std_error, lower: end(-1.0), upper: end(1.0) }
    }

    /// The same without errors if they are 0, as those of a fixed value are.
    pub(super) fn unless_certain(self) -> Self {
        if self.robust_std_error == Some(0.0) { Self::new(self.estimate, [None; 2]) } else { self }
    }

    /// The same times 1 or −1.
    pub(super) fn times(self, sign: f64) -> Self {
        Self::new(sign * self.estimate, [self.std_error, self.robust_std_error])
    }

    /// The same, with the interval cut to the values that the quantity can take.
    pub(super) fn within(self, range: Range) -> Self {
        let [lower, upper] = [self.lower, self.upper].map(|end| end.map(|end| range.cut(end)));
        Self { lower, upper, ..self }
    }
}

impl Estimate {
    /// The 95% interval from the robust error, cut to the parameter's limits.
    pub fn interval(&self) -> Option<[f64; 2]> {
        let errors = [self.std_error, self.robust_std_error];
        let Quantity { lower, upper, .. } =
            Quantity::new(self.estimate, errors).within(Range::of_parameter(self));
        Some([lower?, upper?])
    }
}

/// The sampling distribution of the estimates.
pub(super) struct Uncertainty<'a> {
    theta: &'a [f64],
    covariances: [Option<Matrix>; 2],
    /// The parameters that are not fixed or at a bound, with their robust errors.
    varying: Vec<(usize, f64)>,
    /// For each parameter, the distance to its nearer limit.
    room: Vec<f64>,
}

impl<'a> Uncertainty<'a> {
    /// `None` if the sizes of the solution's parts do not match.
    pub fn new(solution: &'a Solution, parameters: &[Parameter]) -> Option<Self> {
        let size = solution.names.len();
        let is_whole = |rows: &&Vec<Vec<f64>>| {
            let is_row = |(p, row): (usize, &Vec<f64>)| row.len() == size && row[p] >= 0.0;
            rows.is_empty() || (rows.len() == size && rows.iter().enumerate().all(is_row))
        };
        if solution.values.len() != size
            || ![&solution.covariance, &solution.robust_covariance].iter().all(is_whole)
        {
            return None;
        }
        let errors = solution.robust_covariance.iter().enumerate().map(|(p, row)| (p, row[p].sqrt()));
        let varying = errors.filter(|(_, error)| *error > 0.0).collect();
        let room = parameters
            .iter()
            .zip(&solution.values)
            .map(|(own, value)| (value - own.lower).min(own.upper - value));
        Some(Self {
            theta: &solution.values,
            covariances: solution.covariances(),
            varying,
            room: room.collect(),
        })
    }

    /// `estimates` with their errors by the delta method. `function` gives their slopes, and may be rougher than they
    /// are, but must use the same draws in every call.
    pub fn quantities(
        &self,
        estimates: &[f64],
        function: impl Fn(&[f64]) -> Vec<f64> + Sync,
    ) -> Vec<Quantity> {
        // Forward differences are good to four digits, at half the cost.
        let errors = self.errors(false, function);
        estimates.iter().zip(errors).map(|(&estimate, errors)| Quantity::new(estimate, errors)).collect()
    }

    /// The classical and the robust error of each value of `function`.
    fn errors(
        &self,
        is_central: bool,
        function: impl Fn(&[f64]) -> Vec<f64> + Sync,
    ) -> Vec<[Option<f64>; 2]> {
        let centre = function(self.theta);
        let slopes = self.differences((!is_central).then_some(&centre), function);
        let errors = |value: usize| self.errors_of(slopes.iter().map(|slopes| slopes[value]));
        (0..centre.len()).map(errors).collect()
    }

    /// Each parameter that varies, with the slopes of the values of `function` in it.
    pub fn slopes(&self, function: impl Fn(&[f64]) -> Vec<f64> + Sync) -> Vec<(usize, Vec<f64>)> {
        self.varying.iter().map(|&(p, _)| p).zip(self.differences(None, function)).collect()
    }

    /// Those slopes: forward from the values at the `centre` if it is given, and else central.
    fn differences(
        &self,
        centre: Option<&Vec<f64>>,
        function: impl Fn(&[f64]) -> Vec<f64> + Sync,
    ) -> Vec<Vec<f64>> {
        let slope = |&(p, error): &(usize, f64)| {
            // An error far above the value must not carry a step across 0.
            let step = STEP * error.min(self.theta[p].abs().max(0.01 * error));
            let at = |step: f64| {
                let mut theta = self.theta.to_vec();
                theta[p] += step;
                function(&theta)
            };
            let (below, width) = centre.map_or_else(|| (at(-step), 2.0), |own| (own.clone(), 1.0));
            at(step).iter().zip(below).map(|(above, below)| (above - below) / (width * step)).collect()
        };
        self.varying.par_iter().map(slope).collect()
    }

    /// The classical and the robust error of a value with these slopes in the varying parameters.
    fn errors_of(&self, slopes: impl Iterator<Item = f64>) -> [Option<f64>; 2] {
        let mut gradient = Column::zeros(self.theta.len());
        self.varying.iter().zip(slopes).for_each(|(&(p, _), slope)| gradient[p] = slope);
        self.covariances.each_ref().map(|covariance| {
            let variance = gradient.dot(&(covariance.as_ref()? * &gradient));
            variance.is_finite().then(|| variance.max(0.0).sqrt())
        })
    }

    /// The principal axes of the varying parameters, each with its variance, in units of their robust errors.
    fn axes(&self) -> Option<Vec<(f64, Column)>> {
        let (covariance, varying) = (self.covariances[1].as_ref()?, &self.varying);
        // Correlations keep the decomposition accurate whatever the units, and it may be singular.
        Some(eigen(&Matrix::from_fn(varying.len(), varying.len(), |i, j| {
            (covariance[(varying[i].0, varying[j].0)] / varying[i].1 / varying[j].1).clamp(-1.0, 1.0)
        })))
    }

    /// The estimates, moved by a length along each of some axes.
    fn moved<'b>(&self, moves: impl IntoIterator<Item = (f64, &'b Column)>) -> Vec<f64> {
        let mut theta = self.theta.to_vec();
        for (length, axis) in moves {
            self.varying.iter().zip(axis).for_each(|(&(p, error), part)| theta[p] += error * part * length);
        }
        theta
    }

    /// The longest step along an axis that takes no parameter far towards a limit, such as a vague μ towards 0.
    fn longest_step(&self, axis: &Column) -> f64 {
        let allowed =
            |(&(p, error), part): (&(usize, f64), &f64)| SHARE_OF_ROOM * self.room[p] / (error * part.abs());
        self.varying.iter().zip(axis).map(allowed).fold(f64::INFINITY, f64::min)
    }

    /// The parameters a little to each side of the estimates, along all axes at once.
    pub fn neighbours(&self) -> [Vec<f64>; 2] {
        let axes = self.axes().unwrap_or_default();
        // Unequal parts do not cancel where a model is symmetric.
        let part = |nth: usize| PROBE * (2.0 / (nth + 2) as f64).sqrt();
        [-1.0, 1.0].map(|side| {
            let moves = axes.iter().enumerate();
            self.moved(moves.map(|(nth, (variance, axis))| {
                (side * (part(nth) * variance.max(0.0).sqrt()).min(self.longest_step(axis)), axis)
            }))
        })
    }

    /// As [`Self::quantities`], for a function with many small jumps, whose trend is a part of its slope.
    pub fn jumping_quantities(
        &self,
        estimates: &[f64],
        function: impl Fn(&[f64]) -> Vec<f64> + Sync,
    ) -> Vec<Quantity> {
        // Along the axes a wide step stays among likely values, however strongly the parameters are correlated.
        let axes = self.axes().unwrap_or_default();
        let slope = |(variance, axis): &(f64, Column)| {
            let step = (WIDE_STEP * variance.max(0.0).sqrt()).min(self.longest_step(axis)).max(1e-3 * STEP);
            let [below, above] = [-step, step].map(|step| function(&self.moved([(step, axis)])));
            above.iter().zip(below).map(|(above, below)| (above - below) / (2.0 * step)).collect()
        };
        let slopes: Vec<Vec<f64>> = axes.par_iter().map(slope).collect();
        let quantity = |(value, &estimate): (usize, &f64)| {
            let in_parameter = |(i, &(_, error)): (usize, &(usize, f64))| {
                axes.iter().zip(&slopes).map(|((_, axis), slopes)| axis[i] * slopes[value]).sum::<f64>()
                    / error
            };
            Quantity::new(estimate, self.errors_of(self.varying.iter().enumerate().map(in_parameter)))
        };
        estimates.iter().enumerate().map(quantity).collect()
    }

    /// The value of a cheap function whose values lie in `range`, with its errors.
    pub fn quantity(&self, range: Range, function: impl Fn(&[f64]) -> f64 + Sync) -> Quantity {
        Quantity::new(function(self.theta), self.errors(true, |theta| vec![function(theta)])[0]).within(range)
    }

    /// The same for several values.
    pub fn smooth_quantities(&self, function: impl Fn(&[f64]) -> Vec<f64> + Sync) -> Vec<Quantity> {
        let errors = self.errors(true, &function);
        function(self.theta)
            .into_iter()
            .zip(errors)
            .map(|(value, errors)| Quantity::new(value, errors))
            .collect()
    }

    /// One of [`Self::simulated_intervals`], cut to `range`.
    pub fn krinsky_robb(
        &self,
        count: usize,
        seed: u64,
        range: Range,
        function: impl Fn(&[f64]) -> f64 + Sync,
    ) -> Option<[f64; 2]> {
        self.simulated_intervals(count, seed, |theta| vec![function(theta)])[0]
            .map(|ends| ends.map(|end| range.cut(end)))
    }

    /// The 95% interval of each value of `function` over `count` draws from the robust distribution of the estimates;
    /// `None` for one that has no value in over 1% of them.
    pub fn simulated_intervals(
        &self,
        count: usize,
        seed: u64,
        function: impl Fn(&[f64]) -> Vec<f64> + Sync,
    ) -> Vec<Option<[f64; 2]>> {
        let Some(axes) = self.axes() else { return vec![None; function(self.theta).len()] };
        let value = |draw: usize| {
            // Draws come in mirrored pairs.
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            random.set_stream(draw as u64 / 2);
            let side = if draw.is_multiple_of(2) { 1.0 } else { -1.0 };
            let moves = axes.iter().map(|(variance, axis)| {
                let z = side * normal::quantile(random.random::<f64>().max(f64::EPSILON));
                (z * variance.max(0.0).sqrt(), axis)
            });
            function(&self.moved(moves))
        };
        let drawn: Vec<Vec<f64>> = (0..count).into_par_iter().map(value).collect();
        let interval = |index: usize| {
            let values: Vec<f64> =
                drawn.iter().map(|own| own[index]).filter(|value| value.is_finite()).collect();
            (100 * values.len() >= 99 * count).then(|| percentile_interval(values))
        };
        (0..drawn[0].len()).map(interval).collect()
    }
}

/// The 2.5th and 97.5th percentiles of some values.
pub(super) fn percentile_interval(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_by(f64::total_cmp);
    [0.025, 0.975].map(|share| {
        let place = share * (values.len() - 1) as f64;
        let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
        below + place.fract() * (above - below)
    })
}
