//! The columns of Box-Cox terms at the current power.

use std::borrow::Cow;

use electio_numerics::at_level;
use electio_numerics::lanes::{LARGEST_EXPONENT, Lanes, Level, Load, Simd, WIDTH};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::{BoxCox, Centring, Panel};

/// Tasks in one piece of parallel work.
const PIECE: usize = 2048;
/// Below this |λ ln x| the upward recurrence of [`expand`] cancels, and twelve terms of the series are exact.
const SERIES_LIMIT: f64 = 0.25;

impl Panel {
    /// [`Panel::differences`] with the Box-Cox columns filled in for these parameters.
    pub fn differences_at(&self, parameters: &[f64]) -> Cow<'_, [f64]> {
        self.centred_differences(parameters, &[])
    }

    /// The same, with the derivatives of some terms taken as their [`Centring`] says.
    pub(crate) fn centred_differences(&self, parameters: &[f64], centrings: &[Centring]) -> Cow<'_, [f64]> {
        if self.box_cox.is_empty() {
            return Cow::Borrowed(&self.differences);
        }
        let mut differences = self.differences.clone();
        let mut rest = &mut differences[..];
        let mut pieces = Vec::new();
        for first in (0..self.tasks()).step_by(PIECE) {
            let tasks = first..(first + PIECE).min(self.tasks());
            let rows = self.task_starts[tasks.end] - self.task_starts[first];
            let (piece, after) = rest.split_at_mut(rows * self.columns);
            rest = after;
            pieces.push((tasks, piece));
        }
        pieces.into_par_iter().for_each(|(tasks, piece)| {
            let cells = self.cells_of(tasks.start).start..self.cells_of(tasks.end - 1).end;
            for term in &self.box_cox {
                let (log_x, factor) = (&term.log_x[cells.clone()], &term.factor[cells.clone()]);
                let expansion =
                    at_level!(Level::new(), s => expand(s, log_x, factor, parameters[term.parameter]));
                let centring = centrings.iter().find(|centring| centring.columns.contains(&term.column));
                let c = centring.map_or(0.0, |centring| centring.typical_log);
                let (mut cell, mut rows) = (0, piece.chunks_exact_mut(self.columns));
                for task in tasks.clone() {
                    let reference = expansion[cell];
                    for row in rows.by_ref().take(self.rows_of(task).len()) {
                        cell += 1;
                        let [value, first, half_second] =
                            [0, 1, 2].map(|k| expansion[cell][k] - reference[k]);
                        let centred = [value, first - c * value, half_second - c * (first - 0.5 * c * value)];
                        row[term.column..][..3].copy_from_slice(&centred);
                    }
                    cell += 1;
                }
            }
        });
        Cow::Owned(differences)
    }

    /// [`Panel::levels`] with the first column of each Box-Cox term filled in; the others multiply 0.
    pub(crate) fn levels_at(&self, parameters: &[f64]) -> Vec<f64> {
        let mut levels = self.levels.clone();
        for BoxCox { column, parameter, log_x, factor } in &self.box_cox {
            let expansion = at_level!(Level::new(), s => expand(s, log_x, factor, parameters[*parameter]));
            for (task, row) in levels.chunks_exact_mut(self.columns).enumerate() {
                row[*column] = expansion[self.cells_of(task).start][0];
            }
        }
        levels
    }
}

/// The transform, its derivative in λ and half its second derivative.
///
/// With l = ln x, the k-th derivative is l^(k+1) I_k(λ l), where I_k(t) = ∫₀¹ s^k e^(ts) ds. The recurrence
/// I_k = (e^t − k I_(k−1)) / t is stable upwards for large t. Near t = 0 it runs downwards from a series.
#[simd]
fn expand<S: Simd>(s: S, log_x: &[f64], factor: &[f64], power: f64) -> Vec<[f64; 3]> {
    const SERIES: [f64; 12] = {
        let mut series = [0.0; 12];
        let (mut n, mut factorial) = (0, 1.0);
        while n < 12 {
            series[11 - n] = 1.0 / (factorial * (n + 3) as f64);
            n += 1;
            factorial *= n as f64;
        }
        series
    };
    let mut expansion = Vec::with_capacity(log_x.len());
    for (log_x, factor) in log_x.chunks(WIDTH).zip(factor.chunks(WIDTH)) {
        let mut padded = Lanes::ZERO;
        padded.0[..log_x.len()].copy_from_slice(log_x);
        let l = padded.get(s);
        let t = (l * power).min(LARGEST_EXPONENT);
        let (exp, inverse, is_small) = (t.exp(), t.recip(), t.abs().below(SERIES_LIMIT));
        let low_2 = t.polynomial(SERIES);
        let low_1 = (exp - t * low_2) * 0.5;
        let i_0 = is_small.select(exp - t * low_1, (exp - 1.0) * inverse);
        let i_1 = is_small.select(low_1, (exp - i_0) * inverse);
        let i_2 = is_small.select(low_2, (exp - i_1 * 2.0) * inverse);
        let orders = [(l * i_0).lanes(), (l * l * i_1).lanes(), (l * l * l * i_2 * 0.5).lanes()];
        let of_lane = |(lane, factor): (usize, &f64)| orders.each_ref().map(|order| factor * order.0[lane]);
        expansion.extend(factor.iter().enumerate().map(of_lane));
    }
    expansion
}
