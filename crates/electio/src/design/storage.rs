//! Decides how the panel holds each column and each datum of a curve.
//!
//! With many alternatives, most values repeat: a zone's size in every task, a distance in all tasks from one origin,
//! and 0 in all alternatives but one. Those are held once, and the kernel writes them out a task at a time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use electio_likelihood::CellValues;
use electio_table::Grain;

use super::block::Block;
use super::layout::{Layout, Part, Slot};
use super::sample::Sample;
use crate::error::Result;
use crate::limits;

/// With fewer alternatives than this, whole rows are small enough, and quicker.
const MANY_ALTERNATIVES: usize = 16;

/// The form of some [`CellValues`].
enum Shape {
    Each,
    ByTask(Option<u32>),
    ByAlternative(Arc<[u32]>),
}

pub(super) struct Storage {
    /// The columns that are held as rows of differences.
    pub stored: Vec<usize>,
    /// The other columns but those of curves, and the data of curves. Threads that write to one place write the same bits.
    apart: BTreeMap<Slot, (Shape, Vec<AtomicU64>)>,
}

impl Storage {
    pub fn new(sample: &Sample, layout: &Layout<'_>) -> Result<Self> {
        let is_compact = sample.alternatives().len() >= MANY_ALTERNATIVES;
        let mut parts = BTreeMap::<Slot, Vec<&Part<'_>>>::new();
        layout.parts.iter().for_each(|part| parts.entry(part.slot).or_default().push(part));
        let shape = |slot| {
            if is_compact {
                Shape::of(parts.get(&slot).map_or(&[], Vec::as_slice), sample)
            } else {
                Shape::Each
            }
        };
        let (mut stored, mut shapes) = (Vec::new(), Vec::new());
        for column in 0..layout.columns() {
            match shape(Slot::Column(column)) {
                Shape::Each => stored.push(column),
                _ if !parts.contains_key(&Slot::Column(column)) => {}
                shared => shapes.push((Slot::Column(column), shared)),
            }
        }
        shapes.extend((0..layout.data).map(|index| (Slot::Datum(index), shape(Slot::Datum(index)))));
        let apart: usize = shapes.iter().map(|(_, shape)| shape.size(sample)).sum();
        limits::check_memory(sample.offer_row.len().saturating_mul(stored.len()).saturating_add(apart))?;
        let with_room = |(slot, shape): (Slot, Shape)| {
            let values = std::iter::repeat_with(AtomicU64::default).take(shape.size(sample)).collect();
            (slot, (shape, values))
        };
        Ok(Self { stored, apart: shapes.into_iter().map(with_room).collect() })
    }

    /// Takes the values of a block that has been ordered.
    pub fn take(&self, block: &Block, sample: &Sample, tasks: Range<usize>) {
        let (first, count) = (sample.task_starts[tasks.start], sample.alternatives().len());
        for (slot, (shape, into)) in &self.apart {
            let values = block.slot(*slot);
            // Reading first keeps the threads from fighting over places that they all fill.
            let put = |place: usize, offer: usize| {
                let bits = values[offer - first].to_bits();
                if into[place].load(Relaxed) != bits {
                    into[place].store(bits, Relaxed);
                }
            };
            for task in tasks.clone() {
                let mut offers = sample.offers_of(task..task + 1).zip(sample.available(task));
                match shape {
                    Shape::Each => {
                        offers.for_each(|(cell, _)| put(cell, first + block.ordered[cell - first]))
                    }
                    Shape::ByTask(only) => {
                        let own = offers.find(|(_, alternative)| only.is_none_or(|own| own == **alternative));
                        own.into_iter().for_each(|(offer, _)| put(task, offer));
                    }
                    Shape::ByAlternative(groups) => {
                        let start = groups.get(task).map_or(0, |&own| own as usize) * count;
                        offers.for_each(|(offer, &alternative)| put(start + alternative as usize, offer));
                    }
                }
            }
        }
    }

    /// The columns that are held apart, and the data of the curves.
    pub fn finish(self) -> (Vec<(usize, CellValues)>, Vec<CellValues>) {
        let (mut columns, mut data) = (Vec::new(), Vec::new());
        for (slot, (shape, bits)) in self.apart {
            let values = bits.into_iter().map(|own| f64::from_bits(own.into_inner())).collect();
            let values = match shape {
                Shape::Each => CellValues::Each(values),
                Shape::ByTask(only) => CellValues::ByTask { values, only },
                Shape::ByAlternative(groups) => CellValues::ByAlternative { values, groups },
            };
            match slot {
                Slot::Column(column) => columns.push((column, values)),
                Slot::Datum(_) => data.push(values),
            }
        }
        (columns, data)
    }
}

impl Shape {
    /// The smallest that holds the sum of these parts.
    fn of(parts: &[&Part<'_>], sample: &Sample) -> Self {
        let grains = parts.iter().map(|part| {
            let own = if part.alternative.is_some() { Grain::Alternative(&[]) } else { Grain::Constant };
            part.formula.grain().and(own)
        });
        let only = parts.first().and_then(|first| first.alternative);
        let only =
            only.filter(|_| parts.iter().all(|part| part.alternative == only) && !sample.has_repeats());
        let shape = match (grains.fold(Grain::Constant, Grain::and), only) {
            (Grain::Constant | Grain::Alternative([]), _) => Self::ByAlternative([].into()),
            (Grain::Record, _) => Self::ByTask(None),
            (_, Some(only)) => Self::ByTask(Some(only as u32)),
            (Grain::Alternative(groups), None) => {
                let group = |task: usize| groups[sample.rows(task)[0] as usize / sample.table().width()];
                Self::ByAlternative((0..sample.tasks()).map(group).collect())
            }
            (Grain::Row, None) => Self::Each,
        };
        if shape.size(sample) < sample.offer_row.len() { shape } else { Self::Each }
    }

    fn size(&self, sample: &Sample) -> usize {
        match self {
            Self::Each => sample.offer_row.len(),
            Self::ByTask(_) => sample.tasks(),
            Self::ByAlternative(groups) => {
                groups.iter().max().map_or(1, |&last| last as usize + 1) * sample.alternatives().len()
            }
        }
    }
}
