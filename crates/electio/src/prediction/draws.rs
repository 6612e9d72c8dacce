//! Draws that do not adapt to choices.

use electio_likelihood::{Draws, FixedDraws};
use electio_numerics::lanes::WIDTH;
use electio_numerics::sequence::Sequence;

use crate::spec::{DrawKind, DrawSpec};

/// The draws for each person, unless the user chose a number.
const DEFAULT_COUNT: usize = 1024;

/// The draws that a file asks for, unless they are adaptive.
pub(crate) fn fixed_draws(spec: &DrawSpec) -> Option<FixedDraws> {
    let sequence = match spec.kind {
        DrawKind::Adaptive => return None,
        DrawKind::Mlhs => Sequence::Mlhs,
        DrawKind::Halton => Sequence::Halton,
        DrawKind::Sobol => Sequence::Sobol,
        DrawKind::Random => Sequence::Random,
    };
    Some(FixedDraws { sequence, count: spec.count.unwrap_or(DEFAULT_COUNT), seed: spec.seed })
}

/// Draws for a model that needs none.
pub(crate) fn no_draws() -> Draws {
    Draws::Fixed(PredictionDraws::new(Sequence::Sobol, 1, 0).0)
}

/// The draws of a prediction. Everyone has other points, so a share's error falls with the number of people too.
#[derive(Clone, Copy)]
pub(crate) struct PredictionDraws(pub(super) FixedDraws);

impl PredictionDraws {
    pub fn new(sequence: Sequence, count: usize, seed: u64) -> Self {
        Self(FixedDraws { sequence, count, seed })
    }

    /// The model's own unless they are adaptive, which need choices to adapt to.
    pub fn of(spec: &DrawSpec) -> Self {
        fixed_draws(spec).map_or(Self::new(Sequence::Sobol, DEFAULT_COUNT, spec.seed), Self)
    }

    /// The number for each person.
    pub fn count(self) -> usize {
        self.0.count
    }

    pub fn with_count(self, count: usize) -> Self {
        Self(FixedDraws { count, ..self.0 })
    }

    /// Sobol points with about `total` for all people together, if those are fewer.
    pub fn thinned(self, total: usize, persons: usize) -> Self {
        let count = (total / persons).next_power_of_two().max(WIDTH);
        if count < self.count() { Self::new(Sequence::Sobol, count, self.0.seed) } else { self }
    }
}
