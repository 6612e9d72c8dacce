//! The log-probability of one answer, and its derivatives in the mean, the spread and the thresholds.
//!
//! Each family is a function of two standardised ends, (threshold − mean) / spread above and below the answer. A normal
//! answer is its own upper end, and has no lower one.

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};
use electio_numerics::normal::LN_SQRT_TAU;
use fearless_simd_macros::simd;

use crate::Family;
use crate::derivatives::{Derivatives, Order, packed, scratch, triangle};

/// The inputs of a family are the mean, the spread, and then the thresholds.
pub(super) const MEAN: usize = 0;
pub(super) const SPREAD: usize = 1;
const THRESHOLDS: usize = 2;
/// The end of the highest level. Every tail is exactly 0 there, and no polynomial overflows.
const UNBOUNDED: f64 = 1e30;

/// A function of the upper and the lower end, with its derivatives: in each end, twice in each, and in both.
struct Interval<S: Simd> {
    log: Vector<S>,
    first: [Vector<S>; 2],
    second: [Vector<S>; 2],
    mixed: Vector<S>,
}

/// The derivatives of the last answer, and work space.
#[derive(Clone, Debug, Default)]
pub(super) struct Density {
    pub derivatives: Derivatives,
    /// For each input, the derivatives of the upper and the lower end in it.
    ends: Vec<Lanes>,
}

impl Density {
    /// The log-probability of `answer`. It is not a number unless the spread is positive and the thresholds rise.
    #[simd]
    pub fn run<S: Simd>(
        &mut self,
        s: S,
        family: Family,
        inputs: &[Lanes],
        answer: &Lanes,
        order: Order,
    ) -> Lanes {
        let (mean, spread, answer) = (inputs[MEAN].get(s), inputs[SPREAD].get(s), answer.get(s));
        let (per_spread, mut fault) =
            (spread.recip(), spread.above(0.0).select((mean + spread) * 0.0, f64::NAN));
        let (mut upper, mut lower, mut previous) = (UNBOUNDED.get(s), (-UNBOUNDED).get(s), f64::MIN.get(s));
        let ends = scratch(&mut self.ends, 2 * inputs.len()).as_chunks_mut::<2>().0;
        for (k, (threshold, [of_upper, of_lower])) in
            inputs.iter().zip(&mut *ends).skip(THRESHOLDS).enumerate()
        {
            let (is_above, is_below) = (answer.equals(k as f64), answer.equals((k + 1) as f64));
            let (threshold, end) = (threshold.get(s), (threshold.get(s) - mean) * per_spread);
            (upper, lower) = (is_above.select(end, upper), is_below.select(end, lower));
            of_upper.set(is_above.select(per_spread, 0.0));
            of_lower.set(is_below.select(per_spread, 0.0));
            (fault, previous) = (threshold.above(previous).select(fault, f64::NAN), threshold);
        }
        let at = match family {
            Family::OrderedLogit => logistic(upper, lower),
            Family::OrderedProbit => probit(upper, lower),
            Family::Normal => {
                upper = (answer - mean) * per_spread;
                let (log, zero) = ((upper * -0.5).mul_add(upper, -spread.ln() - LN_SQRT_TAU), 0.0.get(s));
                Interval { log, first: [-upper, zero], second: [(-1.0).get(s), zero], mixed: zero }
            }
        };
        if order > Order::Value {
            for (side, end) in [upper, lower].into_iter().enumerate() {
                ends[MEAN][side].set(-per_spread);
                ends[SPREAD][side].set(-end * per_spread);
            }
            self.differentiate(&at, per_spread, family == Family::Normal, inputs.len(), order);
        }
        (at.log + fault).lanes()
    }

    #[inline(always)]
    fn differentiate<S: Simd>(
        &mut self,
        at: &Interval<S>,
        per_spread: Vector<S>,
        is_density: bool,
        size: usize,
        order: Order,
    ) {
        let (s, ends) = (per_spread.simd(), &self.ends.as_chunks::<2>().0[..size]);
        self.derivatives.reset(size, order);
        let Derivatives { gradient, hessian, .. } = &mut self.derivatives;
        for (element, [upper, lower]) in gradient.iter_mut().zip(ends) {
            element.set(at.first[0].mul_add(upper.get(s), at.first[1] * lower.get(s)));
        }
        if order == Order::Hessian {
            for (a, [upper, lower]) in ends.iter().enumerate() {
                let in_upper = at.second[0].mul_add(upper.get(s), at.mixed * lower.get(s));
                let in_lower = at.second[1].mul_add(lower.get(s), at.mixed * upper.get(s));
                for (element, [upper, lower]) in hessian[triangle(a)..=triangle(a) + a].iter_mut().zip(ends) {
                    element.set(in_upper.mul_add(upper.get(s), in_lower * lower.get(s)));
                }
            }
            // An end is a linear function over the spread, so its own second derivatives follow from its first.
            for (a, element) in gradient.iter().enumerate() {
                let factor = if a == SPREAD { -2.0 } else { -1.0 };
                hessian[packed(a, SPREAD)].add_product(per_spread * factor, element.get(s));
            }
            if is_density {
                hessian[packed(SPREAD, SPREAD)].add_product(per_spread, per_spread);
            }
        }
        if is_density {
            gradient[SPREAD].increase(-per_spread);
        }
    }
}

/// F(u) − F(l) is F(u) F(−l) (1 − e^(l − u)), which loses no digits in either tail.
#[inline(always)]
fn logistic<S: Simd>(upper: Vector<S>, lower: Vector<S>) -> Interval<S> {
    let (of_upper, of_lower, overlap) =
        ((-upper.abs()).exp(), (-lower.abs()).exp(), (lower - upper).min(0.0).exp());
    let (per_upper, per_lower) = ((of_upper + 1.0).recip(), (of_lower + 1.0).recip());
    let width = overlap.complement().max(f64::MIN_POSITIVE.sqrt());
    let odds = overlap / width;
    let mixed = odds.mul_add(odds, odds);
    Interval {
        log: (width * per_upper * per_lower).ln() + upper.min(0.0) - lower.max(0.0),
        first: [
            upper.above(0.0).select(of_upper, 1.0).mul_add(per_upper, odds),
            -lower.below(0.0).select(of_lower, 1.0).mul_add(per_lower, odds),
        ],
        second: [
            -(of_upper * per_upper).mul_add(per_upper, mixed),
            -(of_lower * per_lower).mul_add(per_lower, mixed),
        ],
        mixed,
    }
}

/// The interval is mirrored to lie mostly above 0, and the density at its near end is taken out, so nothing underflows.
#[inline(always)]
fn probit<S: Simd>(upper: Vector<S>, lower: Vector<S>) -> Interval<S> {
    let is_mirrored = (upper + lower).below(0.0);
    let (near, far) = (is_mirrored.select(-upper, lower), is_mirrored.select(-lower, upper));
    let unit = near.max(0.0) * near * 0.5;
    let (at_near, at_far) = ((unit - near * near * 0.5).exp(), (unit - far * far * 0.5).min(0.0).exp());
    let tail = near.scaled_normal_tail() * at_near;
    let mass = near.above(0.0).select(tail, tail.complement()) - far.scaled_normal_tail() * at_far;
    let mass = mass.max(f64::MIN_POSITIVE.sqrt());
    let factor = mass.recip() * (-LN_SQRT_TAU).exp();
    let first = [is_mirrored.select(at_near, at_far) * factor, -is_mirrored.select(at_far, at_near) * factor];
    Interval {
        log: mass.ln() - unit,
        first,
        second: [-first[0] * (upper + first[0]), -first[1] * (lower + first[1])],
        mixed: -first[0] * first[1],
    }
}
