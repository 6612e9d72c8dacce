//! Sixteen numbers at a time, on the vector instructions that the processor has.
//!
//! The width is the same on every processor, so data layouts and the order of sums are too. It is two AVX-512
//! or four AVX2 registers, which is enough independent work to hide the latency of a polynomial.

use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use fearless_simd::prelude::*;
pub use fearless_simd::{Level, Simd, dispatch};
use fearless_simd::{f64x8, mask64x8, u64x8};

/// The number of lanes.
pub const WIDTH: usize = 16;
/// A cap on the argument of an exponential, which overflows from 709.8 on.
pub const LARGEST_EXPONENT: f64 = 700.0;

/// Sixteen numbers in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Lanes(pub [f64; WIDTH]);

/// Sixteen numbers in registers.
#[derive(Clone, Copy, Debug)]
pub struct Vector<S: Simd>(f64x8<S>, f64x8<S>);

/// The result of comparing two [`Vector`]s.
#[derive(Clone, Copy)]
pub struct Mask<S: Simd>(mask64x8<S>, mask64x8<S>);

/// Evaluates an expression with `$s` bound to the token of a [`Level`].
///
/// SSE4.2 runs as SSE2: it adds nothing that the kernels use, and each level costs compile time.
#[macro_export]
macro_rules! at_level {
    ($level:expr, $s:ident => $work:expr) => {{
        let level: $crate::lanes::Level = $level;
        #[cfg(target_arch = "x86_64")]
        let result = if let Some($s) = level.as_avx512() {
            $work
        } else if let Some($s) = level.as_avx2() {
            $work
        } else {
            let $s = level.as_sse2().expect("every x86-64 processor has SSE2");
            $work
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = $crate::lanes::dispatch!(level, $s => $work);
        result
    }};
}

/// Every level that [`at_level!`] tells apart on this processor, the fastest first.
pub fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    return [
        best.as_avx512().map(Level::Avx512),
        best.as_avx2().map(Level::Avx2),
        best.as_sse2().map(Level::Sse2),
    ]
    .into_iter()
    .flatten()
    .collect();
    #[cfg(not(target_arch = "x86_64"))]
    vec![best]
}

impl Lanes {
    /// Zero in every lane.
    pub const ZERO: Self = Self([0.0; WIDTH]);

    /// The same number in every lane.
    #[inline(always)]
    pub const fn splat(value: f64) -> Self {
        Self([value; WIDTH])
    }

    /// Stores a vector.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, value: Vector<S>) {
        let (low, high) = self.0.split_at_mut(WIDTH / 2);
        value.0.store_slice(low);
        value.1.store_slice(high);
    }

    /// Adds a vector.
    #[inline(always)]
    pub fn increase<S: Simd>(&mut self, value: Vector<S>) {
        self.set(self.get(value.simd()) + value);
    }

    /// Adds the product of two vectors.
    #[inline(always)]
    pub fn add_product<S: Simd>(&mut self, a: Vector<S>, b: Vector<S>) {
        self.set(a.mul_add(b, self.get(a.simd())));
    }
}

/// Something that loads as a [`Vector`]: a number that is the same in every lane, or [`Lanes`].
pub trait Load: Copy {
    /// Loads the value.
    fn get<S: Simd>(&self, s: S) -> Vector<S>;
}

impl Load for f64 {
    #[inline(always)]
    fn get<S: Simd>(&self, s: S) -> Vector<S> {
        let half = f64x8::splat(s, *self);
        Vector(half, half)
    }
}

impl Load for Lanes {
    #[inline(always)]
    fn get<S: Simd>(&self, s: S) -> Vector<S> {
        Vector(f64x8::from_slice(s, &self.0[..WIDTH / 2]), f64x8::from_slice(s, &self.0[WIDTH / 2..]))
    }
}

/// The right-hand side of a vector operation: a vector or a number.
pub trait Operand<S: Simd>: Copy {
    /// The operand as a vector.
    fn vector(self, s: S) -> Vector<S>;
}

impl<S: Simd> Operand<S> for f64 {
    #[inline(always)]
    fn vector(self, s: S) -> Vector<S> {
        self.get(s)
    }
}

impl<S: Simd> Operand<S> for Vector<S> {
    #[inline(always)]
    fn vector(self, _: S) -> Vector<S> {
        self
    }
}

macro_rules! lane_wise {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($operand:ty) -> $result:ident = $method:ident) => {
        $(#[$doc])*
        #[inline(always)]
        $vis fn $name(self, other: $operand) -> $result<S> {
            let other = other.vector(self.simd());
            $result(self.0.$method(other.0), self.1.$method(other.1))
        }
    };
}

macro_rules! operator {
    ($trait:ident $method:ident $(, $assign_trait:ident $assign:ident)?) => {
        impl<S: Simd, T: Operand<S>> $trait<T> for Vector<S> {
            type Output = Self;
            lane_wise!(fn $method(T) -> Vector = $method);
        }
        $(impl<S: Simd, T: Operand<S>> $assign_trait<T> for Vector<S> {
            #[inline(always)]
            fn $assign(&mut self, other: T) {
                *self = self.$method(other);
            }
        })?
    };
}

operator!(Add add, AddAssign add_assign);
operator!(Sub sub, SubAssign sub_assign);
operator!(Mul mul, MulAssign mul_assign);
operator!(Div div);

impl<S: Simd> Neg for Vector<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl<S: Simd> Vector<S> {
    /// The token of the instruction set.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.0.simd
    }

    /// The vector in memory.
    #[inline(always)]
    pub fn lanes(self) -> Lanes {
        let mut lanes = Lanes::ZERO;
        lanes.set(self);
        lanes
    }

    /// `self * factor + term`, fused where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<S>, term: impl Operand<S>) -> Self {
        let (factor, term) = (factor.vector(self.simd()), term.vector(self.simd()));
        Self(self.0.mul_add(factor.0, term.0), self.1.mul_add(factor.1, term.1))
    }

    lane_wise!(
        /// The larger in each lane.
        pub fn max(impl Operand<S>) -> Vector = max
    );
    lane_wise!(
        /// The smaller in each lane.
        pub fn min(impl Operand<S>) -> Vector = min
    );
    lane_wise!(
        /// The size of `self` with the sign of `other`.
        pub fn copysign(impl Operand<S>) -> Vector = copysign
    );
    lane_wise!(
        /// Where `self` is greater.
        pub fn above(impl Operand<S>) -> Mask = simd_gt
    );
    lane_wise!(
        /// Where `self` is less.
        pub fn below(impl Operand<S>) -> Mask = simd_lt
    );
    lane_wise!(
        /// Where the two are equal.
        pub fn equals(impl Operand<S>) -> Mask = simd_eq
    );

    /// The absolute value.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0.abs(), self.1.abs())
    }

    /// The square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt(), self.1.sqrt())
    }

    /// `1 / self`.
    #[inline(always)]
    pub fn recip(self) -> Self {
        1.0.get(self.simd()) / self
    }

    /// `1 - self`.
    #[inline(always)]
    pub fn complement(self) -> Self {
        1.0.get(self.simd()) - self
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        (self.0 + self.1).reduce_sum()
    }

    /// The largest lane.
    #[inline(always)]
    pub fn largest(self) -> f64 {
        self.0.max(self.1).reduce_max()
    }

    /// Applies a function to the bits of both halves.
    #[inline(always)]
    pub(crate) fn map_bits(self, f: impl Fn(u64x8<S>) -> u64x8<S>) -> Self {
        Self(f(self.0.bitcast()).bitcast(), f(self.1.bitcast()).bitcast())
    }
}

impl<S: Simd> Mask<S> {
    /// `yes` where the mask is set, and `no` elsewhere.
    #[inline(always)]
    pub fn select(self, yes: impl Operand<S>, no: impl Operand<S>) -> Vector<S> {
        let (yes, no) = (yes.vector(self.0.token()), no.vector(self.0.token()));
        Vector(self.0.select(yes.0, no.0), self.1.select(yes.1, no.1))
    }

    /// Whether any lane is set.
    #[inline(always)]
    pub fn any(self) -> bool {
        (self.0 | self.1).any_true()
    }
}

/// Whether a [`Vector`] takes only two registers, so that a dozen of them fit in the processor.
#[inline(always)]
pub const fn is_wide<S: Simd>() -> bool {
    S::f64s::LEN == WIDTH / 2
}
