//! What a coefficient multiplies: a transform of a candidate, a part of its range, or a ratio.

use std::ops::{BitAnd, BitOr, BitXor};

use serde::{Deserialize, Serialize};

use crate::search::file::Transform;

/// A set of a candidate's categories, or of the segments between its knots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Part(u64);

impl Part {
    pub fn only(member: usize) -> Self {
        Self(1 << member)
    }

    /// The first `count` members.
    pub fn first(count: usize) -> Self {
        Self((1 << count) - 1)
    }

    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_within(self, other: Self) -> bool {
        self & other == self
    }

    /// Its members in ascending order.
    pub fn members(self) -> impl Iterator<Item = usize> {
        self.span().filter(move |&member| self.0 >> member & 1 == 1)
    }

    /// From its first member to its last.
    pub fn span(self) -> std::ops::Range<usize> {
        self.0.trailing_zeros() as usize..(u64::BITS - self.0.leading_zeros()) as usize
    }

    /// Whether it has no gap.
    pub fn is_run(self) -> bool {
        self.span().len() == self.count()
    }

    /// Bit i is set if only one of the members i and i + 1, of `count`, is in it.
    pub fn boundaries(self, count: usize) -> u64 {
        (self.0 ^ self.0 >> 1) & Self::first(count - 1).0
    }
}

impl FromIterator<usize> for Part {
    fn from_iter<I: IntoIterator<Item = usize>>(members: I) -> Self {
        members.into_iter().map(Self::only).fold(Self::default(), Self::bitor)
    }
}

macro_rules! set_operations {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Part {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

set_operations!(BitAnd bitand, BitOr bitor, BitXor bitxor);

/// The function of a candidate that one term holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Form {
    pub transform: Transform,
    /// The segments over which a piece has its slope, or the categories that levels indicate.
    #[serde(default, skip_serializing_if = "Part::is_empty")]
    pub part: Part,
    /// The characteristic that a linear term is divided by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub divisor: Option<usize>,
}

impl Form {
    pub const LINEAR: Self = Self::whole(Transform::Linear);

    pub const fn whole(transform: Transform) -> Self {
        Self { transform, part: Part(0), divisor: None }
    }

    /// Whether it is a function of the candidate alone, over its whole range.
    pub fn is_whole(self) -> bool {
        self == Self::whole(self.transform)
    }

    /// Whether the two describe some of the same values in the same way. A line is all of its pieces.
    pub fn overlaps(self, other: Self) -> bool {
        use Transform::{Dummies, Levels, Linear, Piecewise};
        self.divisor == other.divisor
            && match (self.transform, other.transform) {
                (Piecewise, Piecewise) | (Levels, Levels) => !(self.part & other.part).is_empty(),
                (Linear, Piecewise) | (Piecewise, Linear) | (Dummies, _) | (_, Dummies) => true,
                _ => self.part.is_empty() && other.part.is_empty(),
            }
    }
}
