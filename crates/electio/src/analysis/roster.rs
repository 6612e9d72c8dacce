//! The people whom a bootstrap draws and a validation splits. Where weights are counts, one person of the data
//! stands for several.

use crate::design::Sample;
use crate::error::{Error, Result};

/// The most counted people. Each takes a random number, and in a split eight bytes.
const MOST_PEOPLE: f64 = 5e7;

/// A numbered place for each person that a sample stands for.
pub(super) struct Roster<'a> {
    sample: &'a Sample,
    /// For each person of the sample, the count of those up to and including them.
    ends: Vec<f64>,
    /// The number of places.
    pub size: usize,
}

/// People of a sample, each with a weight.
pub(super) type Selection = Vec<(usize, f64)>;

impl<'a> Roster<'a> {
    pub fn new(sample: &'a Sample) -> Result<Self> {
        let mut total = 0.0;
        let end = |&weight: &f64| {
            total += if sample.has_counts() { weight } else { 1.0 };
            total
        };
        let ends = sample.weights().iter().map(end).collect();
        if sample.has_counts() && total > MOST_PEOPLE {
            return Err(Error::input(format!(
                "the weights count {total:.0} people, too many to draw one by one"
            ))
            .with_help("if they scale a sample up to its population, remove `counts` under [data]"));
        }
        Ok(Self { sample, ends, size: (total.round() as usize).max(1) })
    }

    /// The people at some places, in ascending order. One who is drawn twice is listed twice or, with counts,
    /// has a weight of 2.
    pub fn select(&self, places: impl IntoIterator<Item = usize>) -> Selection {
        // Counts need not be whole numbers.
        let width = self.ends[self.ends.len() - 1] / self.size as f64;
        let mut times = vec![0; self.ends.len()];
        for place in places {
            times[self.ends.partition_point(|&end| end <= (place as f64 + 0.5) * width)] += 1;
        }
        let entries = |(person, times): (usize, usize)| {
            if self.sample.has_counts() {
                std::iter::repeat_n((person, times as f64), times.min(1))
            } else {
                std::iter::repeat_n((person, self.sample.weights()[person]), times)
            }
        };
        times.into_iter().enumerate().flat_map(entries).collect()
    }

    pub fn sample(&self, selection: &[(usize, f64)]) -> Sample {
        let (people, weights): (Vec<usize>, _) = selection.iter().copied().unzip();
        self.sample.subset(&people).with_weights(weights)
    }
}
