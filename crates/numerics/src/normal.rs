//! The standard normal distribution, for numbers and for vectors.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::at_level;
use crate::lanes::{Level, Load, Simd, Vector};

/// ln √(2π).
pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_7;

/// The density.
pub fn density(z: f64) -> f64 {
    (-0.5 * z * z - LN_SQRT_TAU).exp()
}

/// The distribution function.
pub fn cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

/// The quantile function, for `p` strictly between 0 and 1.
pub fn quantile(p: f64) -> f64 {
    at_level!(Level::baseline(), s => p.get(s).precise_normal_quantile().largest())
}

impl<S: Simd> Vector<S> {
    /// The standard normal density.
    #[inline(always)]
    pub fn normal_density(self) -> Self {
        (self * -0.5).mul_add(self, -LN_SQRT_TAU).exp()
    }

    /// The probability beyond |z|. The absolute error is about 1e-16.
    #[inline(always)]
    pub fn normal_tail(self) -> Self {
        (self * self * -0.5).exp() * self.scaled_normal_tail()
    }

    /// That probability times e^(z² / 2), by the rational approximation 5666 of Hart et al. (1968).
    #[inline(always)]
    pub fn scaled_normal_tail(self) -> Self {
        let z = self.abs();
        let above = z.polynomial([
            3.526_249_659_989_11e-2,
            0.700_383_064_443_688,
            6.373_962_203_531_65,
            33.912_866_078_383,
            112.079_291_497_871,
            221.213_596_169_931,
            220.206_867_912_376,
        ]);
        let below = z.polynomial([
            8.838_834_764_831_84e-2,
            1.755_667_163_182_64,
            16.064_177_579_207,
            86.780_732_202_946_1,
            296.564_248_779_674,
            637.333_633_378_831,
            793.826_512_519_948,
            440.413_735_824_752,
        ]);
        above / below
    }

    /// The standard normal distribution function.
    #[inline(always)]
    pub fn normal_cdf(self) -> Self {
        let tail = self.normal_tail();
        self.above(0.0).select(tail.complement(), tail)
    }

    /// The standard normal quantile, by Acklam's rational approximation. The relative error is 1e-9.
    #[inline(always)]
    pub fn normal_quantile(self) -> Self {
        let centred = self - 0.5;
        let square = centred * centred;
        let mut above = centred
            * square.polynomial([
                -39.696_830_286_653_76,
                220.946_098_424_520_5,
                -275.928_510_446_968_7,
                138.357_751_867_269,
                -30.664_798_066_147_16,
                2.506_628_277_459_239,
            ]);
        let mut below = square.polynomial([
            -54.476_098_798_224_06,
            161.585_836_858_040_9,
            -155.698_979_859_886_6,
            66.801_311_887_719_72,
            -13.280_681_552_885_72,
            1.0,
        ]);
        let tail = self.min(self.complement());
        let far = tail.below(0.02425);
        if far.any() {
            let root = (tail.ln() * -2.0).sqrt();
            let tail_above = root.polynomial([
                -7.784_894_002_430_293e-3,
                -0.322_396_458_041_136_5,
                -2.400_758_277_161_838,
                -2.549_732_539_343_734,
                4.374_664_141_464_968,
                2.938_163_982_698_783,
            ]);
            let tail_below = root.polynomial([
                7.784_695_709_041_462e-3,
                0.322_467_129_070_039_8,
                2.445_134_137_142_996,
                3.754_408_661_907_416,
                1.0,
            ]);
            above = far.select(tail_above.copysign(centred), above);
            below = far.select(tail_below, below);
        }
        above / below
    }

    /// The quantile after one Newton step, which makes it the inverse of [`Self::normal_cdf`].
    #[inline(always)]
    pub fn precise_normal_quantile(self) -> Self {
        let z = self.normal_quantile();
        z - (z.normal_cdf() - self) / z.normal_density()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::levels;

    #[test]
    fn vector_functions_match_the_error_function() {
        for level in levels() {
            for i in -700..500 {
                let z = f64::from(i) / 100.0;
                let p = cdf(z);
                assert!((at_level!(level, s => z.get(s).normal_cdf().largest()) - p).abs() < 1e-15);
                assert!((at_level!(level, s => p.get(s).normal_quantile().largest()) - z).abs() < 1e-8);
            }
        }
        assert!((quantile(0.975) - 1.959_963_984_540_054).abs() < 1e-14);
    }
}
