//! Changes of variables that straighten a ridge of the likelihood, or turn a joint limit into plain bounds.
//!
//! The optimiser moves *uncoupled* values, one in the place of each parameter. The couplings turn them into the
//! parameters.

use electio_numerics::normal::{cdf, density};

use super::jet::Jet;

/// The most standard deviations by which the mean of a truncated normal may lie past its cut. There the distribution
/// is nearly exponential: its standard deviation is 96% of its mean, and never exceeds it.
pub(crate) const DEEPEST_CUT: f64 = 4.0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Coupling {
    /// A parameter that moves as a share of its room: from `least` to `most` plus some other parameters, each times a
    /// factor. So the spread of a μ stays below its mean, and a λ below its parent's.
    Share {
        part: usize,
        least: f64,
        most: f64,
        limit: Vec<(usize, f64)>,
    },
    /// A threshold, which moves as its distance from the one below.
    Gap {
        lower: usize,
        upper: usize,
    },
    /// A row of a Cholesky factor whose length is fixed. The other elements move as their ratios to the diagonal.
    Row {
        length: f64,
        diagonal: usize,
        others: Vec<usize>,
    },
    /// A lognormal μ. Its log-mean moves as the median.
    LognormalMu {
        log_mean: usize,
    },
    Truncated(Truncated),
    /// The parameters of a coefficient that multiplies x ^ power or a Box-Cox term. They move as its effect on a typical x, which
    /// stays the same whatever the power is.
    Power {
        power: usize,
        origin: f64,
        typical_log: f64,
        scaled: Vec<usize>,
        logs: Vec<usize>,
    },
}

/// A truncated normal. The data tell its implied mean well and its shape poorly, and the parameters run off along a
/// parabola as the shape nears an exponential. So the implied mean and the shape are what moves.
///
/// The shape is c = u / √(1 + u²), where 1 / u − u is the distance of the mean from the cut in standard deviations.
/// It is close to the coefficient of variation: 0 for a point and 1 for an exponential.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Truncated {
    pub sign: f64,
    pub mean: usize,
    pub sd: usize,
    /// Each shift of the mean, and the average of its covariate. The shape is that of the average person.
    pub shifts: Vec<(usize, f64)>,
}

impl Coupling {
    /// Turns uncoupled values into parameters.
    pub(super) fn apply(&self, values: &mut [Jet]) {
        match self {
            Self::Share { part, least, most, limit } => {
                let room = limit.iter().fold(Jet::constant(most - least), |sum, &(p, factor)| {
                    &sum + &values[p].linear(factor, 0.0)
                });
                values[*part] = (&values[*part] * &room).linear(1.0, *least);
            }
            &Self::Gap { lower, upper } => values[upper] = &values[upper] + &values[lower],
            Self::Row { length, diagonal, others } => {
                let square =
                    others.iter().fold(Jet::constant(1.0), |sum, &p| &sum + &(&values[p] * &values[p]));
                values[*diagonal] = square.power(-0.5).linear(*length, 0.0);
                others.iter().for_each(|&p| values[p] = &values[p] * &values[*diagonal]);
            }
            &Self::LognormalMu { log_mean } => values[log_mean] = values[log_mean].ln(),
            Self::Truncated(truncated) => truncated.apply(values),
            Self::Power { power, origin, typical_log, scaled, logs } => {
                let correction = values[*power].linear(-typical_log, origin * typical_log);
                let factor = correction.exp();
                scaled.iter().for_each(|&p| values[p] = &values[p] * &factor);
                logs.iter().for_each(|&p| values[p] = &values[p] + &correction);
            }
        }
    }

    /// Turns parameters into uncoupled values.
    pub(super) fn undo(&self, values: &mut [f64]) {
        match self {
            Self::Share { part, least, most, limit } => {
                let room = limit.iter().fold(most - least, |sum, &(p, factor)| sum + values[p] * factor);
                values[*part] = if room == 0.0 { 1.0 } else { (values[*part] - least) / room };
            }
            &Self::Gap { lower, upper } => values[upper] -= values[lower],
            Self::Row { length, diagonal, others } => {
                others.iter().for_each(|&p| values[p] /= values[*diagonal]);
                values[*diagonal] = *length;
            }
            &Self::LognormalMu { log_mean } => values[log_mean] = values[log_mean].exp(),
            Self::Truncated(truncated) => truncated.undo(values),
            Self::Power { power, origin, typical_log, scaled, logs } => {
                let drift = (values[*power] - origin) * typical_log;
                scaled.iter().for_each(|&p| values[p] *= drift.exp());
                logs.iter().for_each(|&p| values[p] += drift);
            }
        }
    }
}

impl Truncated {
    /// The shape at [`DEEPEST_CUT`].
    pub fn widest_shape() -> f64 {
        let u = (DEEPEST_CUT + DEEPEST_CUT.hypot(2.0)) / 2.0;
        u / u.hypot(1.0)
    }

    fn apply(&self, values: &mut [Jet]) {
        let shape = &values[self.sd];
        let stretch = (shape * shape).linear(-1.0, 1.0).power(-0.5);
        let u = shape * &stretch;
        let size = &values[self.mean] * &implied_mean(&u).power(-1.0);
        values[self.sd] = (&size * &u).linear(self.sign, 0.0);
        values[self.mean] = &size * &(&u * &u).linear(-1.0, 1.0);
        for &(shift, average) in &self.shifts {
            // A shift of the mean moves the implied mean less, by about 1 + u².
            values[shift] = &values[shift] * &(&stretch * &stretch);
            values[self.mean] = &values[self.mean] + &values[shift].linear(-average, 0.0);
        }
    }

    fn undo(&self, values: &mut [f64]) {
        let shifted: f64 = self.shifts.iter().map(|&(shift, average)| values[shift] * average).sum();
        let (mean, sd) = (self.sign * (values[self.mean] + shifted), values[self.sd]);
        // A mean further past the cut is brought back to the limit.
        let mean = mean.max(-DEEPEST_CUT * sd);
        let size = (mean + mean.hypot(2.0 * sd)) / 2.0;
        let u = if sd > 0.0 { sd / size } else { 0.0 };
        values[self.mean] = self.sign * size * implied_mean(&Jet::constant(u)).value;
        values[self.sd] = u / u.hypot(1.0);
        self.shifts.iter().for_each(|&(shift, _)| values[shift] /= 1.0 + u * u);
    }
}

/// The mean of the positive part of a normal with mean 1 − u² and standard deviation u.
fn implied_mean(u: &Jet) -> Jet {
    /// Below this u the cut is ten standard deviations away, and removes nothing.
    const UNCUT: f64 = 0.1;
    let mean = (u * u).linear(-1.0, 1.0);
    if u.value < UNCUT {
        return mean;
    }
    let distance = &mean * &u.power(-1.0);
    let a = distance.value;
    let mills = density(a) / cdf(a);
    let first = -mills * (a + mills);
    let inverse_mills_ratio = distance.apply([mills, first, -first * (a + mills) - mills * (1.0 + first)]);
    &mean + &(u * &inverse_mills_ratio)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn couplings_are_undone_and_their_derivatives_match_differences() {
        let truncated = |sign| Truncated { sign, mean: 0, sd: 1, shifts: vec![(2, 3.0)] };
        let box_cox =
            Coupling::Power { power: 1, origin: 1.0, typical_log: 2.5, scaled: vec![0], logs: vec![2] };
        let cases = [
            (
                Coupling::Share { part: 1, least: 0.1, most: 0.5, limit: vec![(0, 1.0), (2, -1.0)] },
                [2.0, 0.7, 0.3],
            ),
            (Coupling::LognormalMu { log_mean: 0 }, [2.0, 0.7, 0.0]),
            (Coupling::Truncated(truncated(1.0)), [0.4, 0.05, 0.1]),
            (Coupling::Truncated(truncated(1.0)), [0.4, 0.6, 0.1]),
            (Coupling::Truncated(truncated(-1.0)), [-0.4, 0.95, -0.2]),
            (Coupling::Gap { lower: 0, upper: 2 }, [-0.4, 0.3, 0.8]),
            (Coupling::Row { length: 2.0, diagonal: 2, others: vec![0, 1] }, [-0.4, 0.3, 2.0]),
            (box_cox, [-0.4, 0.3, 0.8]),
        ];
        for (coupling, point) in cases {
            let at = |moved: usize, step: f64| {
                let variable = |i: usize| Jet::variable(i, point[i] + if i == moved { step } else { 0.0 });
                let mut values = [0, 1, 2].map(variable);
                coupling.apply(&mut values);
                values
            };
            let assert_close = |found: Option<&f64>, expected: f64| {
                let gap = found.unwrap_or(&0.0) - expected;
                assert!(gap.abs() < 1e-5 * (1.0 + expected.abs()), "{coupling:?}: {found:?}, {expected}");
            };
            let here = at(0, 0.0);
            let mut undone = here.each_ref().map(|jet| jet.value);
            coupling.undo(&mut undone);
            (0..3).for_each(|p| assert_close(Some(&undone[p]), point[p]));
            for (p, i, j) in (0..27).map(|n| (n / 9, n / 3 % 3, n % 3)) {
                let (above, below) = (&at(i, 1e-6)[p], &at(i, -1e-6)[p]);
                assert_close(here[p].first.get(&i), (above.value - below.value) / 2e-6);
                let first = |jet: &Jet| jet.first.get(&j).copied().unwrap_or(0.0);
                assert_close(here[p].second.get(&(i, j)), (first(above) - first(below)) / 2e-6);
            }
        }
    }
}
