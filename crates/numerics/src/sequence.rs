//! Points in the open unit cube, in independent runs that can be made in any order.

use fearless_simd_macros::simd;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sobol_burley::parts::{owen_scramble_rev, sobol_rev};

use crate::lanes::{Lanes, Simd, WIDTH};

/// The most points in a Sobol run.
pub const MOST_POINTS: usize = 1 << 16;

/// Halton sequences start here, as in mlogit and xlogit.
const HALTON_SKIP: u64 = 100;

/// A way of placing points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequence {
    /// Sobol points with an Owen scrambling of their own for each run (Burley 2020).
    Sobol,
    /// Consecutive runs of the Halton sequence. The seed has no effect.
    Halton,
    /// Modified Latin hypercube sampling (Hess, Train and Polak 2006).
    Mlhs,
    /// Pseudo-random points.
    Random,
}

/// A source of runs of points.
#[derive(Clone, Debug)]
pub struct Points {
    sequence: Sequence,
    dimensions: usize,
    seed: u64,
    /// The first Sobol points of each dimension, bits reversed. Later ones differ from them by an XOR.
    sobol: Vec<[u32; WIDTH]>,
    halton: Vec<RadicalInverse>,
}

/// Derives an unrelated seed from a seed and a label (the finaliser of SplitMix64).
#[inline(always)]
pub fn derive_seed(seed: u64, label: u64) -> u64 {
    let mut x = (seed ^ label.wrapping_mul(0xd6e8_feb8_6659_fd93)).wrapping_add(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

#[inline(always)]
fn unit(bits: u32) -> f64 {
    (f64::from(bits) + 0.5) / 4_294_967_296.0
}

impl Points {
    /// A source of points with up to 256 dimensions.
    pub fn new(sequence: Sequence, dimensions: usize, seed: u64) -> Self {
        let primes = (2..).filter(|&n: &u64| (2..n).all(|divisor| n % divisor != 0));
        let first = |dimension| std::array::from_fn(|i| sobol_rev((i as u32).reverse_bits(), dimension));
        let needed = |wanted| if sequence == wanted { dimensions } else { 0 };
        Self {
            sequence,
            dimensions,
            seed,
            sobol: (0..needed(Sequence::Sobol) as u32).map(first).collect(),
            halton: primes.take(needed(Sequence::Halton)).map(RadicalInverse::new).collect(),
        }
    }

    /// Replaces `out` with run number `run`, of `count` points: for each block of sixteen points, each
    /// dimension. Lanes past `count` hold some point of the cube.
    #[simd]
    pub fn fill<S: Simd>(&self, _: S, run: usize, count: usize, out: &mut Vec<Lanes>) {
        out.resize(count.div_ceil(WIDTH) * self.dimensions, Lanes::ZERO);
        let seed = derive_seed(derive_seed(self.seed, 0), run as u64);
        match self.sequence {
            Sequence::Sobol => {
                for (block, points) in out.chunks_exact_mut(self.dimensions).enumerate() {
                    for (dimension, (lanes, first)) in points.iter_mut().zip(&self.sobol).enumerate() {
                        let offset = sobol_rev(((block * WIDTH) as u32).reverse_bits(), dimension as u32);
                        let scramble = derive_seed(seed, dimension as u64) as u32;
                        for (point, first) in lanes.0.iter_mut().zip(first) {
                            *point = unit(owen_scramble_rev(first ^ offset, scramble).reverse_bits());
                        }
                    }
                }
            }
            Sequence::Halton => {
                for (dimension, inverse) in self.halton.iter().enumerate() {
                    let first = HALTON_SKIP + run as u64 * count as u64;
                    inverse.fill(first, out[dimension..].iter_mut().step_by(self.dimensions));
                }
            }
            Sequence::Mlhs => self.latin_hypercube(seed, count, out),
            Sequence::Random => {
                let mut random = ChaCha8Rng::seed_from_u64(seed);
                out.iter_mut().for_each(|lanes| lanes.0.fill_with(|| unit(random.next_u32())));
            }
        }
    }

    fn latin_hypercube(&self, seed: u64, count: usize, out: &mut [Lanes]) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut cells: Vec<u32> = (0..count as u32).collect();
        for dimension in 0..self.dimensions {
            cells.shuffle(&mut random);
            let (shift, width) = (unit(random.next_u32()), 1.0 / count as f64);
            let blocks = out[dimension..].iter_mut().step_by(self.dimensions);
            for (lanes, cells) in blocks.zip(cells.chunks(WIDTH)) {
                *lanes = Lanes::splat(0.5);
                for (point, &cell) in lanes.0.iter_mut().zip(cells) {
                    *point = (f64::from(cell) + shift) * width;
                }
            }
        }
    }
}

/// The digits of an index, mirrored in the point. A table holds the low digits of some blocks of points.
#[derive(Clone, Debug)]
struct RadicalInverse {
    base: u64,
    low: Vec<f64>,
}

impl RadicalInverse {
    fn new(base: u64) -> Self {
        let mut size = base;
        while size < 4 * WIDTH as u64 {
            size *= base;
        }
        let mut inverse = Self { base, low: Vec::new() };
        inverse.low = (0..size).map(|index| inverse.of(index)).collect();
        inverse
    }

    fn of(&self, mut index: u64) -> f64 {
        let (mut mirrored, mut scale) = (0.0, 1.0);
        while index > 0 {
            mirrored = mirrored * self.base as f64 + (index % self.base) as f64;
            scale *= self.base as f64;
            index /= self.base;
        }
        mirrored / scale
    }

    #[inline(always)]
    fn fill<'a>(&self, first: u64, out: impl Iterator<Item = &'a mut Lanes>) {
        let size = self.low.len();
        let (mut page, mut at) = (first / size as u64, (first % size as u64) as usize);
        let mut high = self.of(page) / size as f64;
        for lanes in out {
            if let Some(low) = self.low[at..].first_chunk::<WIDTH>() {
                lanes.0 = low.map(|low| low + high);
                at += WIDTH;
                continue;
            }
            for point in &mut lanes.0 {
                if at == size {
                    (page, at) = (page + 1, 0);
                    high = self.of(page) / size as f64;
                }
                *point = self.low[at] + high;
                at += 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::at_level;
    use crate::lanes::Level;

    fn run(sequence: Sequence, run: usize, count: usize, dimension: usize) -> Vec<f64> {
        let mut out = Vec::new();
        at_level!(Level::new(), s => Points::new(sequence, 3, 7).fill(s, run, count, &mut out));
        out[dimension..].iter().step_by(3).flat_map(|lanes| lanes.0).take(count).collect()
    }

    #[test]
    fn halton_runs_are_consecutive_and_skip_a_hundred_points() {
        // 100 is 1100100 in base 2 and 10201 in base 3.
        assert_eq!(run(Sequence::Halton, 0, 5, 0)[0], 19.0 / 128.0);
        assert!((run(Sequence::Halton, 0, 5, 1)[0] - 100.0 / 243.0).abs() < 1e-15);
        let base_five = RadicalInverse::new(5);
        for (i, point) in run(Sequence::Halton, 3, 300, 2).into_iter().enumerate() {
            assert!((point - base_five.of(1000 + i as u64)).abs() < 1e-15);
        }
    }

    #[test]
    fn sobol_and_mlhs_put_one_point_in_each_cell() {
        for (sequence, count) in [(Sequence::Sobol, 256), (Sequence::Mlhs, 250)] {
            for dimension in 0..3 {
                let points = run(sequence, 4, count, dimension);
                let mut cells: Vec<usize> =
                    points.iter().map(|point| (point * count as f64) as usize).collect();
                cells.sort_unstable();
                assert_eq!(cells, (0..count).collect::<Vec<_>>());
                assert_ne!(points, run(sequence, 5, count, dimension));
            }
        }
    }
}
