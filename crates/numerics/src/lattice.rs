//! Rank-1 lattice rules (Sloan and Joe 1994): the points i g / n + shift, modulo 1.
//!
//! With a random shift such a rule is unbiased. For a smooth integrand that vanishes at the faces of the cube, its error
//! falls faster than any power of n.

use crate::sequence::derive_seed;

/// The most multipliers that are tried for a dimension.
const CANDIDATES: usize = 64;
/// 2π² times the weight of each dimension in the criterion of Sloan, Kuo and Joe (2002).
const ROUGHNESS: f64 = 10.0;

/// The rules of one dimension, for numbers of points that are powers of two.
#[derive(Clone, Debug, Default)]
pub struct Lattices {
    dimensions: usize,
    /// The steps of each rule that has been asked for, by the logarithm of its size.
    steps: Vec<Vec<f64>>,
}

impl Lattices {
    /// The rules with so many dimensions.
    pub fn new(dimensions: usize) -> Self {
        Self { dimensions, steps: Vec::new() }
    }

    /// g / n: the step from one point to the next in each dimension.
    pub fn steps(&mut self, count: usize) -> &[f64] {
        let level = count.ilog2() as usize;
        self.steps.resize(self.steps.len().max(level + 1), Vec::new());
        if self.steps[level].is_empty() {
            self.steps[level] = generator(count, self.dimensions).map(|g| g as f64 / count as f64).collect();
        }
        &self.steps[level]
    }
}

/// A shift strictly between 0 and 1. No point that it gives lies on a face of the cube.
#[inline(always)]
pub fn shift(seed: u64, label: u64) -> f64 {
    (f64::from(derive_seed(seed, label) as u32) + 0.5) / 4_294_967_296.0
}

/// Chooses the multipliers one by one, each for the least worst-case error beside the earlier ones.
fn generator(count: usize, dimensions: usize) -> impl Iterator<Item = usize> {
    let factor = move |i: usize, g: usize| {
        let x = (i * g % count) as f64 / count as f64;
        1.0 + ROUGHNESS * (x * x - x + 1.0 / 6.0)
    };
    // g and n − g give mirror images, and an even g would repeat points.
    let odd = (count / 4).max(1);
    let candidate =
        move |i: usize| if odd <= CANDIDATES { i } else { derive_seed(0, i as u64) as usize % odd };
    let mut products = vec![1.0; count];
    (0..dimensions).map(move |dimension| {
        let error = |g: usize| (0..count).map(|i| products[i] * factor(i, g)).sum::<f64>();
        let tried = (0..if dimension == 0 { 0 } else { odd.min(CANDIDATES) }).map(|i| 2 * candidate(i) + 1);
        let best = tried.map(|g| (error(g), g)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, g)| g);
        products.iter_mut().enumerate().for_each(|(i, product)| *product *= factor(i, best));
        best
    })
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    #[test]
    fn a_smooth_periodic_function_is_integrated_to_many_digits() {
        // The mean of exp(sin 2πx) is the Bessel function I₀(1).
        const MEAN: f64 = 1.266_065_877_752_008_4;
        for (dimensions, count, tolerance) in [(1, 16, 1e-14), (2, 128, 1e-7), (3, 4096, 1e-8)] {
            let steps = Lattices::new(dimensions).steps(count).to_vec();
            let at = |i: usize| {
                let angles = (0..).zip(&steps).map(|(d, step)| TAU * (i as f64 * step + shift(7, d)));
                angles.map(|angle| angle.sin().exp() / MEAN).product::<f64>()
            };
            let mean = (0..count).map(at).sum::<f64>() / count as f64;
            assert!((mean - 1.0).abs() < tolerance, "{dimensions} dimensions: {mean}");
        }
    }
}
