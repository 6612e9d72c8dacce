//! How a multiplicand varies in the data, which decides whether it is a constant and whether regret compares it.

use std::borrow::Cow;
use std::ops::Range;

use super::block::Block;
use super::layout::{Layout, Multiplicand};
use super::sample::Sample;

/// What some tasks show about one multiplicand.
#[derive(Clone, Debug, Default)]
pub(super) struct Variation {
    /// Whether, in some task, two alternatives that have the multiplicand differ in it.
    differs: bool,
    /// Whether some alternative's value changes from task to task.
    changes: bool,
    /// Until one changes, each alternative's value; NaN before it is seen.
    values: Vec<f64>,
}

impl Variation {
    pub fn of(
        multiplicand: &Multiplicand,
        layout: &Layout<'_>,
        block: &Block,
        sample: &Sample,
        tasks: Range<usize>,
    ) -> Self {
        let values = values(multiplicand, layout, block);
        let offers = sample.offers_of(tasks.clone());
        let differs_in = |task: usize| {
            let own = &values[sample.task_starts[task] - offers.start..];
            let mut present =
                sample.available(task).iter().zip(own).filter(|(a, _)| multiplicand.present[**a as usize]);
            present.next().is_some_and(|(_, first)| present.any(|(_, value)| value != first))
        };
        let is_shared = multiplicand.present.iter().filter(|&&present| present).nth(1).is_some();
        let mut variation = Self {
            differs: is_shared && tasks.into_iter().any(differs_in),
            changes: !multiplicand.curves.is_empty(),
            values: vec![f64::NAN; multiplicand.present.len()],
        };
        variation
            .see(sample.offer_alternative[offers].iter().map(|&a| a as usize).zip(values.iter().copied()));
        variation
    }

    /// That of a bare coefficient.
    pub fn of_constant() -> Self {
        Self { values: vec![1.0], ..Self::default() }
    }

    fn see(&mut self, mut values: impl Iterator<Item = (usize, f64)>) {
        self.changes = self.changes
            || values.any(|(alternative, value)| {
                let before = std::mem::replace(&mut self.values[alternative], value);
                !before.is_nan() && before != value
            });
        if self.changes {
            self.values = Vec::new();
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.differs |= other.differs;
        self.changes |= other.changes;
        self.values.resize(other.values.len().max(self.values.len()), f64::NAN);
        self.see(other.values.into_iter().enumerate().filter(|(_, value)| !value.is_nan()));
    }

    /// Whether the multiplicand only tells alternatives apart: a bare coefficient, or a dummy of the alternative.
    pub fn is_constant(&self, multiplicand: &Multiplicand) -> bool {
        let nonzero = || self.values.iter().filter(|value| value.abs() > 0.0);
        let is_dummy = nonzero().all(|value| value.abs() == 1.0);
        !self.changes
            && nonzero().next().is_some()
            && (is_dummy || !(multiplicand.reads_data || self.differs))
    }

    /// Whether regret compares it, unless the user exempts it.
    pub fn is_comparable(&self, multiplicand: &Multiplicand) -> bool {
        !multiplicand.coefficients.is_empty() && self.differs && !self.is_constant(multiplicand)
    }
}

/// The multiplicand's value for each offer. For a curve it is an arbitrary mixture of its data, which differs if they do.
fn values<'a>(multiplicand: &Multiplicand, layout: &Layout<'_>, block: &'a Block) -> Cow<'a, [f64]> {
    let mut sum = Cow::Borrowed(multiplicand.plain.map_or(&[][..], |column| block.column(column)));
    for data in multiplicand.curves.iter().map(|&curve| &layout.curves[curve].data) {
        let (factors, weight) = (block.datum(data.start), |index: usize| (index as f64 + 2.0).ln());
        sum.to_mut().resize(factors.len(), 0.0);
        for (offer, (sum, factor)) in sum.to_mut().iter_mut().zip(factors).enumerate() {
            let mixture: f64 =
                data.clone().skip(1).map(|index| weight(index) * block.datum(index)[offer]).sum();
            *sum += factor * (weight(data.start) + mixture);
        }
    }
    sum
}
