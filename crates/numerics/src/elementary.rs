//! The exponential and the logarithm of a [`Vector`], to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use crate::lanes::{Load, Simd, Vector};

/// ln 2 in two parts; the first times any exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
const TWO_TO_52: f64 = 4_503_599_627_370_496.0;
const MANTISSA: u64 = (1 << 52) - 1;

/// 1 / n! for n = first, first + 2, ..., the highest first.
const fn alternate_taylor_terms<const N: usize>(first: usize) -> [f64; N] {
    let mut terms = [0.0; N];
    let (mut n, mut factorial) = (0, 1.0);
    while n < first + 2 * N - 1 {
        if n >= first && (n - first).is_multiple_of(2) {
            terms[N - 1 - (n - first) / 2] = 1.0 / factorial;
        }
        n += 1;
        factorial *= n as f64;
    }
    terms
}

/// The even Taylor terms of e^r, with that in r^12 spread over the others by Chebyshev's polynomial. For |r| up to
/// ln 2 / 2 this changes the sum by less than 1e-17.
const EVEN_TERMS: [f64; 6] = {
    const CHEBYSHEV: [f64; 7] = [2048.0, -6144.0, 6912.0, -3584.0, 840.0, -72.0, 1.0];
    let taylor = alternate_taylor_terms::<7>(0);
    let (mut terms, mut scale, mut i) = ([0.0; 6], taylor[0] / CHEBYSHEV[0], 1);
    while i < 7 {
        scale *= LN_2 * LN_2 / 4.0;
        terms[i - 1] = taylor[i] - scale * CHEBYSHEV[i];
        i += 1;
    }
    terms
};

impl<S: Simd> Vector<S> {
    /// The polynomial with these coefficients, the highest power first.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [f64; N]) -> Self {
        let mut sum = coefficients[0].get(self.simd());
        for &coefficient in &coefficients[1..] {
            sum = sum.mul_add(self, coefficient);
        }
        sum
    }

    /// e^self, for `self` up to 709.
    ///
    /// It is exactly 0 below −340, so that a product of two results is never subnormal, which would be slow.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // Adding 1.5 × 2^52 rounds to an integer and leaves it, with the exponent's bias, in the low bits.
        const ROUND: f64 = 1.5 * TWO_TO_52 + 1023.0;
        let rounded = self.mul_add(LOG2_E, ROUND);
        let exponent = rounded - ROUND;
        let rest = exponent.mul_add(-LN_2_LOW, exponent.mul_add(-LN_2_HIGH, self));
        let square = rest * rest;
        let even = square.polynomial(EVEN_TERMS);
        let odd = square.polynomial(const { alternate_taylor_terms::<6>(1) });
        let power = rounded.map_bits(
            #[inline(always)]
            |bits| bits << 52,
        );
        self.below(-340.0).select(0.0, odd.mul_add(rest, even) * power)
    }

    /// A positive normal number as (m, e) with `self` = m × 2^e and m in [√½, √2).
    #[inline(always)]
    pub fn split(self) -> (Self, Self) {
        const LOW: u64 = FRAC_1_SQRT_2.to_bits();
        const SHIFT: u64 = 1f64.to_bits() - LOW;
        let mantissa = self.map_bits(
            #[inline(always)]
            |bits| ((bits + SHIFT) & MANTISSA) + LOW,
        );
        let exponent = self.map_bits(
            #[inline(always)]
            |bits| ((bits + SHIFT) >> 52) | TWO_TO_52.to_bits(),
        );
        (mantissa, exponent - (TWO_TO_52 + 1023.0))
    }

    /// The natural logarithm of a positive normal number.
    #[inline(always)]
    pub fn ln(self) -> Self {
        // ln m = 2 artanh r, for r = (m − 1) / (m + 1).
        const SERIES: [[f64; 5]; 2] = {
            let mut series = [[0.0; 5]; 2];
            let mut i = 0;
            while i < 10 {
                series[i % 2][i / 2] = 2.0 / (19 - 2 * i) as f64;
                i += 1;
            }
            series
        };
        let (mantissa, exponent) = self.split();
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        // Two short chains of operations run side by side.
        let square = ratio * ratio;
        let fourth = square * square;
        let sum = fourth.polynomial(SERIES[0]).mul_add(square, fourth.polynomial(SERIES[1]));
        sum.mul_add(ratio, exponent * LN_2)
    }
}

#[cfg(test)]
mod tests {
    use crate::at_level;
    use crate::lanes::{Load, levels};

    #[test]
    fn exp_and_ln_match_the_standard_library_on_every_level() {
        for level in levels() {
            for i in -3390..7080 {
                let x = f64::from(i) / 10.0 + 0.0123;
                let exp = at_level!(level, s => x.get(s).exp().lanes().0[9]);
                assert!((exp / x.exp() - 1.0).abs() < 1e-15, "exp({x}) on {level:?}");
                let y = (x * x * x / 1e6).exp();
                let ln = at_level!(level, s => y.get(s).ln().lanes().0[3]);
                assert!((ln - y.ln()).abs() <= 1e-15 * y.ln().abs(), "ln({y}) on {level:?}");
            }
            assert_eq!(at_level!(level, s => (-1e300).get(s).exp().sum()), 0.0);
        }
    }
}
