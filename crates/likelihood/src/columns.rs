//! The plain logit, on data that are stored by alternative, so that a term costs only where it enters.
//!
//! With probabilities p, a regressor x has the mean m = Σ_j p_j x_j in each task. Its score is Σ w (x_chosen − m), and
//! its information with another is Σ w (Σ_j p_j x_j x'_j − m m'). The first sum runs over the alternatives that both
//! enter, which are mostly one or none. Here the lanes hold tasks.

use std::ops::Range;
use std::sync::Arc;

use electio_numerics::at_level;
use electio_numerics::lanes::{LARGEST_EXPONENT, Lanes, Level, Load, Simd, WIDTH, is_wide};
use electio_numerics::linear::{Column, Matrix};
use fearless_simd_macros::simd;

/// The vectors of tasks that are worked on together, so that the columns of a model stay in the cache.
const BLOCK: usize = 24;

/// A number for each task.
#[derive(Clone, Debug)]
pub struct TaskValues(Arc<[Lanes]>);

impl TaskValues {
    /// From the values in the order of the tasks.
    pub fn new(values: &[f64]) -> Self {
        let lanes = |chunk: &[f64]| {
            let mut lanes = Lanes::ZERO;
            lanes.0[..chunk.len()].copy_from_slice(chunk);
            lanes
        };
        Self(values.chunks(WIDTH).map(lanes).collect())
    }
}

impl PartialEq for TaskValues {
    fn eq(&self, other: &Self) -> bool {
        // Equal values are mostly one allocation, and others differ early.
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

/// The data of one coefficient: each alternative that it enters, with values that are finite in every task.
pub type Regressor = Vec<(usize, TaskValues)>;

/// What was offered and chosen.
#[derive(Clone, Debug)]
pub struct Offers {
    /// For each alternative, 1 where it is available and else 0.
    pub available: Vec<TaskValues>,
    /// The same for where it is chosen.
    pub chosen: Vec<TaskValues>,
    /// The weight of each task.
    pub weights: TaskValues,
    /// The tasks of each person.
    pub persons: Vec<Range<usize>>,
}

/// A logit at given coefficients.
#[derive(Clone, Debug)]
pub struct Logit<'a> {
    offers: &'a Offers,
    /// For each alternative and task.
    probabilities: Vec<Vec<Lanes>>,
    /// The weighted log-likelihood.
    pub log_likelihood: f64,
}

/// The derivatives of the log-likelihood in the coefficients of some regressors.
#[derive(Clone, Debug)]
pub struct Moments {
    /// The gradient.
    pub score: Column,
    /// Minus the second derivatives: a row for each of these regressors, and a column for every one.
    pub information: Matrix,
    /// Σ w p x² for each. The rounding error of its information is relative to this.
    pub size: Column,
}

impl Offers {
    /// The logit with these regressors and coefficients.
    pub fn logit(&self, regressors: &[Regressor], coefficients: &[f64]) -> Logit<'_> {
        at_level!(Level::new(), s => self.evaluate(s, regressors, coefficients))
    }

    #[simd]
    fn evaluate<S: Simd>(&self, s: S, regressors: &[Regressor], coefficients: &[f64]) -> Logit<'_> {
        let mut values = vec![vec![Lanes::ZERO; self.weights.0.len()]; self.available.len()];
        for (regressor, coefficient) in regressors.iter().zip(coefficients) {
            for (alternative, data) in regressor {
                for (value, x) in values[*alternative].iter_mut().zip(&*data.0) {
                    value.add_product(x.get(s), coefficient.get(s));
                }
            }
        }
        let mut log_likelihood = 0.0.get(s);
        for (i, weight) in self.weights.0.iter().enumerate() {
            let (mut reference, mut sum) = (0.0.get(s), 0.0.get(s));
            for (value, chosen) in values.iter().zip(&self.chosen) {
                reference = value[i].get(s).mul_add(chosen.0[i].get(s), reference);
            }
            for (value, available) in values.iter_mut().zip(&self.available) {
                let difference = (value[i].get(s) - reference).min(LARGEST_EXPONENT).max(-LARGEST_EXPONENT);
                let odds = difference.exp() * available.0[i].get(s);
                value[i].set(odds);
                sum += odds;
            }
            // The lanes beyond the last task offer nothing.
            let sum = sum.max(1.0);
            log_likelihood -= sum.ln() * weight.get(s);
            let chance = sum.recip();
            for value in &mut values {
                let probability = value[i].get(s) * chance;
                value[i].set(probability);
            }
        }
        Logit { offers: self, probabilities: values, log_likelihood: log_likelihood.sum() }
    }
}

impl Logit<'_> {
    /// The derivatives for the regressors from `first` on.
    pub fn moments(&self, regressors: &[Regressor], first: usize) -> Moments {
        at_level!(Level::new(), s => self.sum_moments(s, regressors, first))
    }

    #[simd]
    fn sum_moments<S: Simd>(&self, s: S, regressors: &[Regressor], first: usize) -> Moments {
        let (count, length) = (regressors.len(), self.offers.weights.0.len());
        let mut entering = vec![Vec::new(); self.probabilities.len()];
        for (k, regressor) in regressors.iter().enumerate() {
            regressor.iter().for_each(|(alternative, data)| entering[*alternative].push((k, &*data.0)));
        }
        let mut score = Column::zeros(count);
        let (mut within, mut between) = (Matrix::zeros(count, count), Matrix::zeros(count, count));
        let (mut means, mut scaled) = (vec![Lanes::ZERO; count * BLOCK], vec![Lanes::ZERO; count * BLOCK]);
        let everyone: Vec<usize> = (0..count).collect();
        for start in (0..length).step_by(BLOCK) {
            let block = start..length.min(start + BLOCK);
            let (weights, n) = (&self.offers.weights.0[block.clone()], block.len());
            means.fill(Lanes::ZERO);
            for (alternative, members) in entering.iter().enumerate().filter(|(_, all)| !all.is_empty()) {
                // Both factors of a product carry the root of its weight.
                let [mut to_scaled, mut to_mean, mut residuals] = [[Lanes::ZERO; BLOCK]; 3];
                let chosen = &self.offers.chosen[alternative].0[block.clone()];
                for (i, p) in self.probabilities[alternative][block.clone()].iter().enumerate() {
                    let (p, weight) = (p.get(s), weights[i].get(s));
                    to_scaled[i].set((weight * p).sqrt());
                    to_mean[i].set(weight.sqrt() * p);
                    residuals[i].set(weight * (chosen[i].get(s) - p));
                }
                for (&(k, data), scaled) in members.iter().zip(scaled.chunks_exact_mut(n)) {
                    let (mean, mut sum) = (&mut means[k * n..][..n], 0.0.get(s));
                    for (i, x) in data[block.clone()].iter().enumerate() {
                        scaled[i].set(x.get(s) * to_scaled[i].get(s));
                        mean[i].add_product(x.get(s), to_mean[i].get(s));
                        sum = x.get(s).mul_add(residuals[i].get(s), sum);
                    }
                    score[k] += sum.sum();
                }
                let members: Vec<usize> = members.iter().map(|&(k, _)| k).collect();
                add_products(s, &scaled, n, &members, first, &mut within);
            }
            add_products(s, &means, n, &everyone, first, &mut between);
        }
        let (size, lower) = (within.diagonal(), within - between);
        let entry = |i: usize, j: usize| lower[((first + i).max(j), (first + i).min(j))];
        Moments {
            score: score.rows(first, count - first).into_owned(),
            information: Matrix::from_fn(count - first, count, entry),
            size: size.rows(first, count - first).into_owned(),
        }
    }

    /// The predicted and the observed choices of each alternative that is ever offered, under these weights.
    pub fn choices(&self, weights: &TaskValues) -> Vec<[f64; 2]> {
        let Offers { available, chosen, .. } = self.offers;
        let total = |values: &[Lanes]| numbers(values).zip(numbers(&weights.0)).map(|(x, w)| x * w).sum();
        let offered = (0..chosen.len()).filter(|&j| numbers(&available[j].0).any(|is| is > 0.0));
        offered.map(|j| [total(&self.probabilities[j]), total(&chosen[j].0)]).collect()
    }

    /// The derivative of the utilities in the λ of a nest, at λ = 1: minus the logarithm of each member's probability
    /// within it (McFadden 1987).
    pub fn nest_regressor(&self, members: &[usize]) -> Regressor {
        at_level!(Level::new(), s => self.surprisals(s, members))
    }

    #[simd]
    fn surprisals<S: Simd>(&self, s: S, members: &[usize]) -> Regressor {
        let mut totals = vec![Lanes::splat(f64::MIN_POSITIVE); self.offers.weights.0.len()];
        for &member in members {
            for (total, p) in totals.iter_mut().zip(&self.probabilities[member]) {
                total.increase(p.get(s));
            }
        }
        let mut regressor = Regressor::new();
        for &member in members {
            let mut values = totals.clone();
            for (value, p) in values.iter_mut().zip(&self.probabilities[member]) {
                let share = (p.get(s) / value.get(s)).max(f64::MIN_POSITIVE);
                value.set(-share.ln());
            }
            regressor.push((member, TaskValues(values.into())));
        }
        regressor
    }

    /// The score of the variance over people of a regressor's coefficient, at 0, and the sum of its squares. A person's
    /// is half their squared score less their information (Chesher 1984).
    pub fn variance_score(&self, regressor: &Regressor) -> [f64; 2] {
        let sums = at_level!(Level::new(), s => self.task_derivatives(s, regressor));
        let at = |values: &[Lanes], task: usize| values[task / WIDTH].0[task % WIDTH];
        let (mut score, mut squares) = (0.0, 0.0);
        for tasks in &self.offers.persons {
            let [gradient, information] = [0, 1].map(|i| tasks.clone().map(|t| at(&sums[i], t)).sum::<f64>());
            let (own, weight) =
                ((gradient * gradient - information) / 2.0, at(&self.offers.weights.0, tasks.start));
            score += weight * own;
            squares += weight * own * own;
        }
        [score, squares]
    }

    /// Each task's score and information, without its weight.
    #[simd]
    fn task_derivatives<S: Simd>(&self, s: S, regressor: &Regressor) -> [Vec<Lanes>; 2] {
        let (mut scores, mut informations) = (Vec::new(), Vec::new());
        for i in 0..self.offers.weights.0.len() {
            let [mut observed, mut mean, mut square] = [0.0.get(s); 3];
            for (alternative, data) in regressor {
                let (x, p) = (data.0[i].get(s), self.probabilities[*alternative][i].get(s));
                observed += x * self.offers.chosen[*alternative].0[i].get(s);
                mean += p * x;
                square += p * x * x;
            }
            scores.push((observed - mean).lanes());
            informations.push((square - mean * mean).lanes());
        }
        [scores, informations]
    }
}

fn numbers(values: &[Lanes]) -> impl Iterator<Item = f64> {
    values.iter().flat_map(|lanes| lanes.0)
}

/// Adds the inner products of columns of this `length` to the lower triangle of `sums`, from row `first` on. `indices`
/// has the row of each column, in ascending order.
#[inline(always)]
fn add_products<S: Simd>(
    s: S,
    columns: &[Lanes],
    length: usize,
    indices: &[usize],
    first: usize,
    sums: &mut Matrix,
) {
    let from = indices.partition_point(|&index| index < first);
    // A tile of sums, and one value of each of its rows and columns, must fit in the registers.
    if is_wide::<S>() {
        add_tiles::<S, 3, 3>(s, columns, length, indices, from, sums);
    } else {
        add_tiles::<S, 1, 2>(s, columns, length, indices, from, sums);
    }
}

#[inline(always)]
fn add_tiles<S: Simd, const ROWS: usize, const COLUMNS: usize>(
    s: S,
    columns: &[Lanes],
    length: usize,
    indices: &[usize],
    from: usize,
    sums: &mut Matrix,
) {
    let count = indices.len();
    // A tile at the edge repeats the last column, and drops those sums.
    let column = |k: usize| &columns[k.min(count - 1) * length..][..length];
    for top in (from..count).step_by(ROWS) {
        let rows: [&[Lanes]; ROWS] = std::array::from_fn(|r| column(top + r));
        for left in (0..count.min(top + ROWS)).step_by(COLUMNS) {
            let others: [&[Lanes]; COLUMNS] = std::array::from_fn(|c| column(left + c));
            let mut tile = [[0.0.get(s); COLUMNS]; ROWS];
            for i in 0..length {
                for (row, sums) in rows.iter().zip(&mut tile) {
                    let x = row[i].get(s);
                    for (other, sum) in others.iter().zip(sums) {
                        *sum = x.mul_add(other[i].get(s), *sum);
                    }
                }
            }
            for (row, tile) in (top..count).zip(&tile) {
                for (other, sum) in (left..=row).zip(tile) {
                    sums[(indices[row], indices[other])] += sum.sum();
                }
            }
        }
    }
}
