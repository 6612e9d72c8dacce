//! Tasks that ask for the worst alternative, alone or together with the best; see [`Stage`].
//!
//! With S₊ = Σ exp(V) and S₋ = Σ exp(−V) over a task's J alternatives, and the reference at V = 0:
//!
//! | stage | probability |
//! |---|---|
//! | best | 1 / S₊ |
//! | worst | 1 / S₋ |
//! | pair | exp(−V of the worst) / (S₊ S₋ − J), since the ordered pairs are all products but J |
//!
//! So one formula serves all three, with a sum that a stage lacks at 1, and a pair costs J terms and not J². Let p and q
//! be the shares of the two sums, and c = S₊ S₋ over the denominator. The log of the denominator has the gradient
//! c (p − q) in the values, and the Hessian c (Cov_p + Cov_q) − c (c − 1) (p − q)(p − q)'.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};
use fearless_simd_macros::simd;

use super::{LogProduct, Rows};
use crate::Stage;
use crate::batch::{Batch, Datum};
use crate::derivatives::{Derivatives, add_products, scratch, triangle};

#[derive(Clone, Debug, Default)]
pub(super) struct BestWorst {
    /// For each row, p and q.
    shares: [Vec<Lanes>; 2],
    /// For each task: c, and 1 where it is a pair.
    factors: Vec<Lanes>,
    pairs: Vec<Lanes>,
    weighted: Vec<Lanes>,
}

impl BestWorst {
    /// Multiplies `probability` by that of the batch's answers.
    #[simd]
    pub fn probabilities<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        values: &[Lanes],
        probability: &mut LogProduct,
    ) {
        let (factors, pairs) =
            (scratch(&mut self.factors, batch.tasks()), scratch(&mut self.pairs, batch.tasks()));
        let [best, worst] = self.shares.each_mut().map(|own| scratch(own, batch.rows()));
        for (task, own) in batch.task_rows().enumerate() {
            let stage = batch.stages[own.start + task].get(s);
            let is = |kind: Stage| stage.equals(kind.label()).select(1.0.get(s), 0.0);
            let pair = is(Stage::Pair);
            let logs = log_sum(is(Stage::Best) + pair, 1.0, batch, own.clone(), values, best)
                + log_sum(is(Stage::Worst) + pair, -1.0, batch, own.clone(), values, worst);
            let mut count = 1.0.get(s);
            for row in own.clone() {
                count += presence(s, batch, row);
            }
            let kept = (pair * count * (-logs).exp()).complement();
            let of_worst = if own.is_empty() {
                0.0.get(s)
            } else {
                pair.above(0.0).select(values[own.start].get(s), 0.0)
            };
            probability.divide_by_exp(logs + kept.ln() + of_worst);
            factors[task].set(kept.recip());
            pairs[task].set(pair);
        }
    }

    /// Adds the derivatives that the rows' Jacobian gives, and sets any residuals.
    #[simd]
    pub fn differentiate<S: Simd, T>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        rows: &mut Rows,
        flat: &[bool],
        into: &mut Derivatives,
    ) {
        let (width, [best, worst], weighted) =
            (flat.len(), &self.shares, scratch(&mut self.weighted, batch.rows()));
        for (a, is_flat) in flat.iter().enumerate() {
            let (has_row, slope) =
                (!into.hessian.is_empty() && !is_flat, |row: usize| rows.jacobian[row * width + a].get(s));
            for (task, own) in batch.task_rows().enumerate().filter(|(_, own)| !own.is_empty()) {
                let (c, mut means) = (self.factors[task].get(s), [0.0.get(s); 2]);
                for row in own.clone() {
                    means = [
                        best[row].get(s).mul_add(slope(row), means[0]),
                        worst[row].get(s).mul_add(slope(row), means[1]),
                    ];
                }
                let gap = means[0] - means[1];
                into.gradient[a].increase(-c.mul_add(gap, self.pairs[task].get(s) * slope(own.start)));
                for row in own.filter(|_| has_row) {
                    let (p, q) = (best[row].get(s), worst[row].get(s));
                    let spread = p * (slope(row) - means[0]) + q * (slope(row) - means[1]);
                    weighted[row].set(c * ((c - 1.0) * gap * (p - q) - spread));
                }
            }
            if has_row {
                add_products(
                    s,
                    weighted,
                    &rows.jacobian,
                    width,
                    &mut into.hessian[triangle(a)..=triangle(a) + a],
                );
            }
        }
        if rows.residuals.is_empty() {
            return;
        }
        for (task, own) in batch.task_rows().enumerate() {
            for row in own.clone() {
                let first = if row == own.start { self.pairs[task].get(s) } else { 0.0.get(s) };
                rows.residuals[row]
                    .set(self.factors[task].get(s) * (worst[row].get(s) - best[row].get(s)) - first);
            }
        }
    }
}

#[inline(always)]
fn presence<S: Simd, T>(s: S, batch: &Batch<T>, row: usize) -> Vector<S> {
    batch.present.get(row).map_or(1.0.get(s), |present| present.get(s))
}

/// The log of the sum of exp(`sign` × value) over a task's reference and rows, and each row's share of it. Both are 0 in
/// the lanes where `counts` is 0.
#[inline(always)]
fn log_sum<S: Simd, T>(
    counts: Vector<S>,
    sign: f64,
    batch: &Batch<T>,
    own: Range<usize>,
    values: &[Lanes],
    shares: &mut [Lanes],
) -> Vector<S> {
    let s = counts.simd();
    let mut largest = 0.0.get(s);
    for row in own.clone() {
        shares[row].set((counts * presence(s, batch, row)).above(0.0).select(values[row].get(s) * sign, 0.0));
        largest = largest.max(shares[row].get(s));
    }
    let mut sum = (-largest).exp();
    for row in own.clone() {
        // The last term keeps a value that is not a number from passing unseen.
        let value = shares[row].get(s);
        shares[row].set((value - largest).exp() * counts * presence(s, batch, row));
        sum += value.mul_add(0.0, shares[row].get(s));
    }
    let per_sum = sum.recip();
    for share in &mut shares[own] {
        share.set(share.get(s) * per_sum);
    }
    sum.mul_add(0.0, sum.ln() + largest)
}
