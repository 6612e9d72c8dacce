//! The integral over the coefficients that are drawn anew in each task, inside the one over a person's.
//!
//! Each task and lane has a lattice rule with a random shift of its own. So the estimates for a person's tasks are
//! unbiased and independent, and their product is unbiased too. "Variation within people" in `docs/methods/kernel.md` has the formulas.

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};
use electio_numerics::lattice::{Lattices, shift};
use electio_numerics::normal::LN_SQRT_TAU;
use electio_numerics::sequence::derive_seed;
use fearless_simd_macros::simd;

use super::{Scale, Underlying};
use crate::batch::Members;
use crate::derivatives::{Derivatives, Order, add_outer, add_scaled, fill, packed, scratch, triangle};

/// Sums are rescaled when the log of a term exceeds that of their unit by this much.
const HEADROOM: f64 = 50.0;
/// The point at 0 takes at most this share from the sum over the others, so that the integral stays positive.
const MOST_REDUCTION: f64 = 0.7;

/// The rule for the tasks of one draw.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TaskDraws {
    pub seed: u64,
    /// The points of each task: a power of two. One point is a plain draw.
    pub count: usize,
}

impl TaskDraws {
    /// An independent rule for a block of draws.
    #[inline(always)]
    pub fn of_block(self, block: usize) -> Self {
        Self { seed: derive_seed(self.seed, block as u64), ..self }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Within {
    pub draws: TaskDraws,
    scales: Vec<Scale>,
    /// The variable and the dimension of each of those that is estimated, and so is an underlying variable itself.
    slots: Vec<(usize, usize)>,
    lattices: Lattices,
    /// The underlying variables at the person's draw.
    centres: Vec<Lanes>,
    /// For each dimension: the point in the unit cube, and as a standard normal.
    cube: Vec<Lanes>,
    point: Vec<Lanes>,
    /// The task's sums so far: of the weights, of the terms in a unit whose log follows, and of their derivatives.
    weights: Lanes,
    total: Lanes,
    log_unit: Lanes,
    sums: Derivatives,
    /// The derivatives of the log-probability of the tasks so far.
    pub derivatives: Derivatives,
}

/// The scale of the logistic tails. Wider ones make the integrand smoother at the faces of the cube, which pays only with
/// many points to a dimension.
fn logistic_scale(count: usize, dimensions: usize) -> f64 {
    0.65 + 0.2 * f64::from(count.ilog2().clamp(1, 6) - 1) / dimensions as f64
}

impl Within {
    /// `None` if no coefficient is drawn for each task.
    pub fn new(underlying: &Underlying) -> Option<Self> {
        let (dimensions, scales) = (underlying.task_dimensions, underlying.task_scales.clone());
        let estimated = underlying.task_scales.iter().filter(|scale| scale.parameter.is_some());
        (dimensions > 0).then(|| Self {
            draws: TaskDraws::default(),
            slots: estimated.map(|scale| (scale.variable, scale.dimension)).collect(),
            scales,
            lattices: Lattices::new(dimensions),
            centres: Vec::new(),
            cube: vec![Lanes::ZERO; dimensions],
            point: vec![Lanes::ZERO; dimensions],
            weights: Lanes::ZERO,
            total: Lanes::ZERO,
            log_unit: Lanes::ZERO,
            sums: Derivatives::default(),
            derivatives: Derivatives::default(),
        })
    }

    /// Turns to a draw of the person, at which the variables have these values.
    #[inline(always)]
    pub fn set_centres(&mut self, values: &[Lanes], order: Order) {
        values.clone_into(&mut self.centres);
        self.derivatives.reset(values.len(), order);
    }

    /// Turns to each person's task of this number, and returns its number of points.
    pub fn start_task(&mut self, members: Members, nth: usize, order: Order) -> usize {
        let seed_of = |lane: usize| {
            let person = *members.people.get(lane).unwrap_or(&members.people[0]);
            let task = members.task(person, nth).unwrap_or(usize::MAX);
            // One person has a draw in each lane. Among others, their lane must not matter.
            derive_seed(self.draws.seed ^ if members.are_draws { lane as u64 } else { 0 }, task as u64)
        };
        let seeds = std::array::from_fn(seed_of);
        for (dimension, cube) in (0..).zip(&mut self.cube) {
            *cube = Lanes(seeds.map(|seed| shift(seed, dimension)));
        }
        (self.weights, self.total, self.log_unit) = (Lanes::ZERO, Lanes::ZERO, Lanes::splat(f64::MIN));
        self.sums.reset(self.centres.len(), order);
        self.draws.count + usize::from(self.draws.count > 1)
    }

    /// Moves the variables to the task's next point, which has this number, and returns its weight.
    #[simd]
    pub fn place<S: Simd>(&mut self, s: S, number: usize, values: &mut [Lanes]) -> Lanes {
        let weight = match self.draws.count {
            1 => {
                for (point, v) in self.point.iter_mut().zip(&self.cube) {
                    point.set(v.get(s).normal_quantile());
                }
                1.0.get(s)
            }
            // A last point at 0 makes up for what the weights lack. So the rule is exact where a spread is 0.
            count if number == count => {
                fill(s, &mut self.point, 0.0);
                self.weights.get(s).complement()
            }
            _ => self.next_point(s),
        };
        self.weights.increase(weight);
        for scale in &self.scales {
            values[scale.variable].set(self.centres[scale.variable].get(s));
        }
        for scale in &self.scales {
            values[scale.variable].add_product(self.point[scale.dimension].get(s), scale.value.get(s));
        }
        weight.lanes()
    }

    /// Sets the point to the logistic quantile of the next in the cube, and returns its importance weight.
    #[inline(always)]
    fn next_point<S: Simd>(&mut self, s: S) -> Vector<S> {
        let (count, dimensions) = (self.draws.count, self.cube.len());
        let scale = logistic_scale(count, dimensions);
        let (mut density, mut square) = ((count as f64).get(s), 0.0.get(s));
        for ((cube, point), &step) in
            self.cube.iter_mut().zip(&mut self.point).zip(self.lattices.steps(count))
        {
            let v = cube.get(s) + step;
            let v = v.above(1.0).select(v - 1.0, v);
            let w = (v / v.complement()).ln() * scale;
            (density, square) = (density * v * v.complement() * scale.recip(), w.mul_add(w, square));
            cube.set(v);
            point.set(w);
        }
        square.mul_add(-0.5, -LN_SQRT_TAU * dimensions as f64).exp() / density
    }

    /// Adds the task's log-probability at the point, and its derivatives there, which this uses up.
    #[simd]
    pub fn add<S: Simd>(&mut self, s: S, weight: &Lanes, log: &Lanes, at: &mut Derivatives) {
        if log.get(s).above(self.log_unit.get(s) + HEADROOM).any() {
            self.raise_unit(s, log.get(s));
        }
        let term = weight.get(s) * (log.get(s) - self.log_unit.get(s)).exp();
        let term = log.get(s).mul_add(0.0, term.max(self.total.get(s) * -MOST_REDUCTION));
        self.total.increase(term);
        if at.gradient.is_empty() {
            return;
        }
        let (size, Derivatives { gradient, hessian, .. }) = (at.gradient.len(), &mut self.sums);
        add_scaled(gradient, term, &at.gradient);
        for (sum, &(k, d)) in gradient[size..].iter_mut().zip(&self.slots) {
            sum.add_product(term * self.point[d].get(s), at.gradient[k].get(s));
        }
        if hessian.is_empty() {
            return;
        }
        add_outer(&mut at.hessian, 1.0.get(s), &at.gradient);
        add_scaled(hessian, term, &at.hessian);
        for (slot, &(k, d)) in (size..).zip(&self.slots) {
            let weighted = term * self.point[d].get(s);
            let (locations, scales) = hessian[triangle(slot)..=triangle(slot) + slot].split_at_mut(size);
            for (l, sum) in locations.iter_mut().enumerate() {
                sum.add_product(weighted, at.hessian[packed(k, l)].get(s));
            }
            for (sum, &(l, e)) in scales.iter_mut().zip(&self.slots) {
                sum.add_product(weighted * self.point[e].get(s), at.hessian[packed(k, l)].get(s));
            }
        }
    }

    #[inline(always)]
    fn raise_unit<S: Simd>(&mut self, s: S, log: Vector<S>) {
        let (old, new) = (self.log_unit.get(s), log.max(self.log_unit.get(s)));
        self.log_unit.set(new);
        // Before the first point there is nothing to rescale.
        if old.above(f64::MIN).any() {
            let factor = (old - new).max(-1e3).exp();
            for sum in self.sums.gradient.iter_mut().chain(&mut self.sums.hessian).chain([&mut self.total]) {
                sum.set(sum.get(s) * factor);
            }
        }
    }

    /// The log of the task's integral. Adds its derivatives to [`Self::derivatives`].
    #[simd]
    pub fn finish_task<S: Simd>(&mut self, s: S) -> Lanes {
        let total = self.total.get(s).max(f64::MIN_POSITIVE.sqrt());
        let size = self.sums.gradient.len();
        let means = scratch(&mut self.sums.gradient, size);
        for (mean, sum) in means.iter_mut().zip(&mut self.derivatives.gradient) {
            mean.set(mean.get(s) / total);
            sum.increase(mean.get(s));
        }
        add_scaled(&mut self.derivatives.hessian, total.recip(), &self.sums.hessian);
        add_outer(&mut self.derivatives.hessian, (-1.0).get(s), means);
        self.total.get(s).mul_add(0.0, self.log_unit.get(s) + total.ln()).lanes()
    }

    /// Puts the variables back at the person's draw.
    #[inline(always)]
    pub fn restore(&self, values: &mut [Lanes]) {
        values.copy_from_slice(&self.centres);
    }
}
