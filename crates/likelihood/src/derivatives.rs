//! Gradients and Hessians in lanes, and the chain rule that carries them back through a sparse map.

use electio_numerics::lanes::{Lanes, Load, Simd, Vector, is_wide};
use fearless_simd_macros::simd;

/// How many derivatives to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Order {
    Value,
    Gradient,
    Hessian,
}

/// Where row `a` starts in a lower triangle that is stored row by row.
#[inline(always)]
pub(crate) fn triangle(a: usize) -> usize {
    a * (a + 1) / 2
}

/// Where element (a, b) of a symmetric matrix lies in its lower triangle.
#[inline(always)]
pub(crate) fn packed(a: usize, b: usize) -> usize {
    triangle(a.max(b)) + a.min(b)
}

/// A gradient and the lower triangle of a Hessian.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derivatives {
    pub gradient: Vec<Lanes>,
    pub hessian: Vec<Lanes>,
    /// The first rows of the Hessian, which are neither written nor read; see `integration::deferred`.
    pub deferred: usize,
}

impl Derivatives {
    pub fn deferring(deferred: usize) -> Self {
        Self { deferred, ..Self::default() }
    }

    /// Sets the derivatives up to `order` to zero, for `size` variables. Higher ones become empty.
    #[inline(always)]
    pub fn reset(&mut self, size: usize, order: Order) {
        zero(&mut self.gradient, if order >= Order::Gradient { size } else { 0 });
        self.hessian.truncate(triangle(self.deferred));
        self.hessian.resize(if order == Order::Hessian { triangle(size) } else { 0 }, Lanes::ZERO);
    }
}

/// Makes `buffer` hold `size` zeros.
#[inline(always)]
pub(crate) fn zero(buffer: &mut Vec<Lanes>, size: usize) {
    buffer.clear();
    buffer.resize(size, Lanes::ZERO);
}

/// Sets every element to a number. The compiler turns `slice::fill` into slow scatter instructions.
#[inline(always)]
pub(crate) fn fill<S: Simd>(s: S, buffer: &mut [Lanes], value: f64) {
    for lanes in buffer {
        lanes.set(value.get(s));
    }
}

/// The first `size` elements of a scratch buffer, whatever they hold.
#[inline(always)]
pub(crate) fn scratch(buffer: &mut Vec<Lanes>, size: usize) -> &mut [Lanes] {
    if buffer.len() < size {
        buffer.resize(size, Lanes::ZERO);
    }
    &mut buffer[..size]
}

/// Adds `weight × vector` to `sums`, as far as both go.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(sums: &mut [Lanes], weight: Vector<S>, vector: &[Lanes]) {
    for (sum, element) in sums.iter_mut().zip(vector) {
        sum.add_product(weight, element.get(weight.simd()));
    }
}

/// Adds `weight × vector × vector'` to a lower triangle. An empty triangle stays empty.
#[inline(always)]
pub(crate) fn add_outer<S: Simd>(lower: &mut [Lanes], weight: Vector<S>, vector: &[Lanes]) {
    if lower.is_empty() {
        return;
    }
    let s = weight.simd();
    for (a, left) in vector.iter().enumerate() {
        add_scaled(&mut lower[triangle(a)..=triangle(a) + a], weight * left.get(s), vector);
    }
}

/// Adds Σ_row left[row] × right[row][b] to each `sums[b]`.
#[inline(always)]
pub(crate) fn add_products<S: Simd>(
    s: S,
    left: &[impl Load],
    right: &[impl Load],
    width: usize,
    sums: &mut [Lanes],
) {
    // As many sums as stay in registers.
    let most = if is_wide::<S>() { 6 } else { 3 };
    for (i, sums) in sums.chunks_mut(most).enumerate() {
        let first = i * most;
        match sums.len() {
            1 => add_tile::<S, 1>(s, left, right, width, first, sums),
            2 => add_tile::<S, 2>(s, left, right, width, first, sums),
            3 => add_tile::<S, 3>(s, left, right, width, first, sums),
            4 => add_tile::<S, 4>(s, left, right, width, first, sums),
            5 => add_tile::<S, 5>(s, left, right, width, first, sums),
            _ => add_tile::<S, 6>(s, left, right, width, first, sums),
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd, const N: usize>(
    s: S,
    left: &[impl Load],
    right: &[impl Load],
    width: usize,
    first: usize,
    sums: &mut [Lanes],
) {
    let mut tile = [0.0.get(s); N];
    for (left, right) in left.iter().zip(right.chunks_exact(width)) {
        for (sum, right) in tile.iter_mut().zip(&right[first..first + N]) {
            *sum = left.get(s).mul_add(right.get(s), *sum);
        }
    }
    for (sum, part) in sums.iter_mut().zip(tile) {
        sum.increase(part);
    }
}

/// The derivatives of a map from inputs to outputs, of which few are not zero.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chain {
    /// The output and input of each first derivative. Repeats add up.
    first_at: Vec<(usize, usize)>,
    /// For each of those, each one up to it: their packed outputs and inputs, and whether both orders land there.
    pairs: Vec<(u32, u32, bool)>,
    /// The output and the packed pair of inputs of each second derivative.
    second_at: Vec<(usize, usize)>,
    /// The first derivatives, in the order of [`Chain::declare_first`]; 1 until they are set.
    pub first: Vec<Lanes>,
    /// The second derivatives, in the order of [`Chain::declare_second`].
    pub second: Vec<Lanes>,
}

impl Chain {
    pub fn declare_first(&mut self, output: usize, input: usize) {
        let pair = |&(a, b): &(usize, usize)| (packed(output, a) as u32, packed(input, b) as u32, input == b);
        self.pairs.extend(self.first_at.iter().map(pair));
        self.pairs.push((packed(output, output) as u32, packed(input, input) as u32, false));
        self.first_at.push((output, input));
        self.first.push(Lanes::splat(1.0));
    }

    /// Once for both orders of the inputs.
    pub fn declare_second(&mut self, output: usize, a: usize, b: usize) {
        self.second_at.push((output, packed(a, b)));
        self.second.push(Lanes::ZERO);
    }

    /// Whether the map only hands each input to the output of the same index.
    pub fn is_diagonal(&self, outputs: usize) -> bool {
        self.second_at.is_empty() && self.first_at.iter().copied().eq((0..outputs).map(|i| (i, i)))
    }

    /// Adds `weight` times the derivatives in the inputs to `into`, given those in the outputs.
    #[simd]
    pub fn pull_back<S: Simd>(&self, s: S, from: &Derivatives, weight: &Lanes, into: &mut Derivatives) {
        let deferred = from.deferred;
        let (first_at, first, weight) = (&self.first_at[..], &self.first[..], weight.get(s));
        let (from_hessian, gradient, hessian) =
            (&from.hessian[..], &mut into.gradient[..], &mut into.hessian[..]);
        for (i, (&(output, input), derivative)) in first_at.iter().zip(first).enumerate() {
            let weighted = weight * derivative.get(s);
            gradient[input].add_product(weighted, from.gradient[output].get(s));
            if hessian.is_empty() || input < deferred {
                continue;
            }
            let pairs = &self.pairs[triangle(i)..=triangle(i) + i];
            for (&(from, to, is_twice), other) in pairs.iter().zip(first) {
                let factor = weighted * other.get(s);
                let factor = if is_twice { factor + factor } else { factor };
                hessian[to as usize].add_product(factor, from_hessian[from as usize].get(s));
            }
        }
        if !hessian.is_empty() {
            for (&(output, pair), second) in self.second_at.iter().zip(&self.second) {
                hessian[pair].add_product(weight * second.get(s), from.gradient[output].get(s));
            }
        }
    }
}
