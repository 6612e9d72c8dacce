//! Finds the shifts of the constants at which the shares equal their targets.
//!
//! Under every rule the shares less their targets are the gradient of a convex function of the shifts: the mean logsum,
//! less the targets times the shifts. So Newton's method, damped and never stepping past the lowest point of its line,
//! converges from anywhere. Adding ln(target / share) again and again does not, if a λ is small or the scale is large.

use electio_numerics::linear::{Column, Matrix, general_inverse, solve, subvector};

use crate::error::{Error, Result};

/// A share is reached within this part of its target, plus what rounding leaves of a sum over tasks.
const TOLERANCE: (f64, f64) = (1e-10, 1e-12);
const MOST_STEPS: usize = 600;
const MOST_HALVINGS: usize = 60;
/// The step of the differences, in units of utility.
const STEP: f64 = 1e-5;
/// The longest first step, likewise.
const FIRST_RADIUS: f64 = 4.0;
/// From this many shifts in a segment on, a step without slopes is tried first.
const MANY_SHIFTS: usize = 8;
/// It is taken if it leaves less than this part of the gaps.
const SHORTCUT_GAIN: f64 = 0.9;

/// The shares at some shifts. Both have a number for each alternative in each segment in turn.
type Shares<'a> = &'a dyn Fn(&[f64]) -> Vec<f64>;

/// One equation for each shift that is free.
pub(super) struct Equations<'a> {
    pub targets: Vec<f64>,
    /// For each segment, the alternatives that are shifted.
    pub shifted: &'a [Vec<usize>],
    pub shares: Shares<'a>,
    /// The same on fewer draws, for slopes.
    pub rough_shares: Shares<'a>,
}

fn length(vector: &[f64]) -> f64 {
    vector.iter().map(|own| own * own).sum::<f64>().sqrt()
}

impl Equations<'_> {
    /// The solution. `check` sees each point on the way, and may end the work.
    pub fn solve(&self, check: impl Fn(&[f64]) -> Result<()>) -> Result<Vec<f64>> {
        let mut shifts = vec![0.0; self.targets.len()];
        let (mut gaps, mut radius) = (self.gaps(&shifts), FIRST_RADIUS);
        let mut least = length(&gaps);
        for _ in 0..MOST_STEPS {
            check(&shifts)?;
            let is_met = |(gap, target): (&f64, &f64)| gap.abs() <= TOLERANCE.0 * target + TOLERANCE.1;
            if gaps.iter().zip(&self.targets).all(is_met) {
                return Ok(shifts);
            }
            if let Some((next, next_gaps)) = self.shortcut(&shifts, &gaps, least) {
                (least, shifts, gaps) = (length(&next_gaps), next, next_gaps);
                continue;
            }
            let damping = length(&gaps) / radius;
            let direction = self.by_segment(&self.slopes(&shifts), &gaps, |slopes, gaps| {
                let damped =
                    (slopes + slopes.transpose()) / 2.0 + Matrix::identity(gaps.len(), gaps.len()) * damping;
                -solve(&damped, &gaps).unwrap_or(gaps / damping)
            });
            let attempt = |halvings: usize| {
                let part = 0.5_f64.powi(halvings as i32);
                let next: Vec<f64> =
                    shifts.iter().zip(&direction).map(|(own, step)| own + part * step).collect();
                let gaps = self.gaps(&next);
                let slope: f64 = gaps.iter().zip(&direction).map(|(gap, step)| gap * step).sum();
                (slope <= 0.0 || length(&gaps) < least / 2.0).then_some((next, gaps, part))
            };
            let Some((next, next_gaps, part)) = (0..MOST_HALVINGS).find_map(attempt) else { break };
            radius *= 2.0 * part;
            (least, shifts, gaps) = (least.min(length(&next_gaps)), next, next_gaps);
        }
        Err(Error::estimation("no constants were found that give the targets")
            .with_help("check that each scale and λ is above 0, and that no λ exceeds its parent's"))
    }

    /// The shifts after adding ln(target / share), and their gaps, if those are well below the `least` so far. Among many
    /// alternatives that often holds, and it takes one prediction where slopes take two for each.
    fn shortcut(&self, shifts: &[f64], gaps: &[f64], least: f64) -> Option<(Vec<f64>, Vec<f64>)> {
        self.shifted.iter().find(|own| own.len() >= MANY_SHIFTS)?;
        let (mut next, ratio) = (shifts.to_vec(), |target: f64, gap: f64| (target / (target + gap)).ln());
        for places in self.places() {
            let sum = |all: &[f64]| places.iter().map(|&place| all[place]).sum::<f64>();
            let of_reference = ratio(1.0 - sum(&self.targets), -sum(gaps));
            places.iter().for_each(|&own| next[own] += ratio(self.targets[own], gaps[own]) - of_reference);
        }
        let gaps = next.iter().all(|own| own.is_finite()).then(|| self.gaps(&next))?;
        (length(&gaps) < SHORTCUT_GAIN * least).then_some((next, gaps))
    }

    /// How the solution `shifts` moves to undo each of some changes in the shares.
    pub fn responses(&self, shifts: &[f64], changes: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let inverse = |own: &Matrix| if own.is_empty() { Some(own.clone()) } else { general_inverse(own) };
        let inverses: Option<Vec<Matrix>> = self.slopes(shifts).iter().map(inverse).collect();
        let inverses =
            inverses.filter(|all| all.iter().flatten().all(|own| own.is_finite())).ok_or_else(|| {
                Error::estimation(
                    "the shares do not respond to some constant, so the targets do not determine it",
                )
                .with_help("give targets that lie further from 0, and from what availability allows")
            })?;
        Ok(changes
            .iter()
            .map(|own| self.by_segment(&inverses, own, |inverse, own| -(inverse * own)))
            .collect())
    }

    /// The places of each segment's free shifts among all.
    fn places(&self) -> impl Iterator<Item = Vec<usize>> {
        let width = self.targets.len() / self.shifted.len();
        self.shifted.iter().enumerate().map(move |(s, own)| own.iter().map(|j| s * width + j).collect())
    }

    /// Each share less its target, or 0 where there is no equation.
    fn gaps(&self, shifts: &[f64]) -> Vec<f64> {
        let (shares, mut gaps) = ((self.shares)(shifts), vec![0.0; shifts.len()]);
        self.places().flatten().for_each(|place| gaps[place] = shares[place] - self.targets[place]);
        gaps
    }

    /// For each segment, the derivatives of its shares in its shifts. Segments do not touch, so one difference serves all.
    fn slopes(&self, shifts: &[f64]) -> Vec<Matrix> {
        let places: Vec<Vec<usize>> = self.places().collect();
        let column = |nth: usize| {
            [STEP, -STEP].map(|step| {
                let mut moved = shifts.to_vec();
                places.iter().filter_map(|own| own.get(nth)).for_each(|&place| moved[place] += step);
                (self.rough_shares)(&moved)
            })
        };
        let columns: Vec<_> = (0..places.iter().map(Vec::len).max().unwrap_or(0)).map(column).collect();
        let slope =
            |place: usize, [above, below]: &[Vec<f64>; 2]| (above[place] - below[place]) / (2.0 * STEP);
        let of_segment =
            |own: &Vec<usize>| Matrix::from_fn(own.len(), own.len(), |i, j| slope(own[i], &columns[j]));
        places.iter().map(of_segment).collect()
    }

    /// Maps each segment's part of a vector, with that segment's matrix.
    fn by_segment(
        &self,
        matrices: &[Matrix],
        vector: &[f64],
        map: impl Fn(&Matrix, Column) -> Column,
    ) -> Vec<f64> {
        let (vector, mut image) = (Column::from_row_slice(vector), vec![0.0; vector.len()]);
        for (places, matrix) in self.places().zip(matrices).filter(|(places, _)| !places.is_empty()) {
            let own = map(matrix, subvector(&vector, &places));
            places.iter().zip(&own).for_each(|(&place, &value)| image[place] = value);
        }
        image
    }
}
