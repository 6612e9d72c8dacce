//! The integral over one class's random coefficients, for a block of people.

mod draws;
mod posterior;
mod proposal;
mod shape;
mod steady;
mod sums;
mod transport;

use electio_numerics::lanes::{Lanes, Load, Simd, WIDTH};
use electio_numerics::sequence::{Points, Sequence};
use fearless_simd_macros::simd;

pub(crate) use self::draws::Sample;
pub use self::draws::{AdaptiveDraws, Draws, FixedDraws};
use self::posterior::Posterior;
use self::proposal::Proposal;
pub(crate) use self::shape::memory_size;
use self::shape::{Memory, Shape};
use self::steady::Steady;
use self::sums::{Sums, store_means};
use self::transport::Transport;
use crate::batch::{Block, Data, Person};
use crate::derivatives::{Derivatives, Order, add_outer, add_scaled, triangle, zero};
use crate::mixing::Conditional;

/// Sums are rescaled when a draw's log-weight exceeds their unit by this much.
const HEADROOM: f64 = 50.0;

/// One class's results, with a person in each lane.
#[derive(Clone, Debug, Default)]
pub(crate) struct Integral {
    pub log_likelihood: Lanes,
    /// The derivatives of the log-likelihood in the slots.
    pub derivatives: Derivatives,
    /// The variance that the log-likelihood would have if the draws were independent.
    pub dispersion: Lanes,
    /// The posterior mean of each used coefficient and of its square, if wanted.
    pub moments: Vec<Lanes>,
}

/// What an evaluation asks of every block.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub data: Data<'a>,
    pub parameters: &'a [f64],
    pub draws: &'a Draws,
    pub order: Order,
    pub moments: bool,
}

/// One class and its work space.
#[derive(Clone, Debug)]
pub(crate) struct Integrator {
    pub conditional: Conditional,
    points: Points,
    sample: Sample,
    posterior: Posterior,
    shape: Shape,
    proposal: Proposal,
    transport: Transport,
    steady: Steady,
    sums: Sums,
    /// The posterior mean of the Hessian of ln P in the latent variables, with a person in each lane.
    curvature: Derivatives,
    moments: Vec<Lanes>,
}

impl Integrator {
    pub fn new(conditional: Conditional, draws: &Draws) -> Self {
        let (sequence, seed) = match draws {
            Draws::Fixed(fixed) => (fixed.sequence, fixed.seed),
            Draws::Adaptive(adaptive) => (Sequence::Sobol, adaptive.seed),
        };
        let steady = conditional.derivatives.steady;
        Self {
            points: Points::new(sequence, conditional.latent.dimensions, seed),
            transport: Transport::new(&conditional.latent),
            sums: Sums::new(&conditional.latent, steady),
            curvature: Derivatives::with_steady(steady),
            conditional,
            sample: Sample::default(),
            posterior: Posterior::default(),
            shape: Shape::default(),
            proposal: Proposal::default(),
            steady: Steady::default(),
            moments: Vec::new(),
        }
    }

    /// Integrates for the `people` in `block`. With adaptive draws, `memory` is this class's for this block.
    #[simd]
    pub fn run<S: Simd>(
        &mut self,
        s: S,
        request: &Request,
        people: &[usize],
        block: &mut Block,
        memory: &mut [Lanes],
        into: &mut Integral,
    ) {
        let &Request { data, parameters, draws, order, .. } = request;
        let variables = self.conditional.latent.len();
        zero(&mut into.moments, if request.moments { 2 * self.conditional.used.len() } else { 0 });
        self.conditional.latent.seat(s, data.panel, people, parameters);
        if self.conditional.latent.dimensions == 0 {
            into.log_likelihood = self.conditional.run(s, block, &[], order);
            std::mem::swap(&mut into.derivatives, &mut self.conditional.derivatives);
            return add_moments(
                s,
                self.conditional.inputs.coefficients(),
                &Lanes::splat(1.0),
                &mut into.moments,
            );
        }

        let mut memory = Memory::new(memory, self.conditional.latent.dimensions);
        let is_carried = memory.is_some() && order > Order::Value;
        let learns = matches!(draws, Draws::Adaptive(adaptive) if adaptive.learns);
        if let Some(memory) = &mut memory {
            self.posterior.find(s, &mut self.conditional, block, memory.modes);
            self.shape.set(s, &self.posterior, memory);
            if is_carried {
                self.posterior.respond(s, &self.conditional.latent, memory.steepness);
                zero(&mut self.transport.means, self.conditional.latent.dimensions.pow(2));
            }
        }
        into.derivatives.reset(self.sums.slots(variables), order);
        self.curvature.reset(variables, order);
        let steady = if order == Order::Hessian { self.curvature.steady } else { 0 };
        if steady > 0 {
            self.steady.seat(data.panel, people);
        }
        into.log_likelihood = Lanes::ZERO;
        for (lane, &person) in people.iter().enumerate() {
            match draws {
                Draws::Fixed(fixed) => self.sample.fill(s, &self.points, person, fixed.count),
                Draws::Adaptive(adaptive) => {
                    self.proposal.take(&self.shape, lane);
                    self.proposal.draw(s, &self.points, person, adaptive.counts[person], &mut self.sample);
                }
            }
            if is_carried {
                self.transport.take(&self.conditional.latent, &self.posterior, lane);
            }
            if !data.panel.characteristics.is_empty() {
                self.conditional.latent.seat(s, data.panel, &[person], parameters);
            }
            let log_sum = self.average(s, &mut Person { data, person }, order, is_carried, lane, into);
            into.log_likelihood.0[lane] =
                if memory.is_some() { self.proposal.correct(log_sum) } else { log_sum };
            if learns {
                self.proposal.review(s, &self.sample.log_weights, log_sum, &mut self.shape, lane);
            }
        }
        if let Some(memory) = memory.as_mut().filter(|_| learns) {
            self.shape.learn(s, &into.log_likelihood, memory);
        }
        let (latent, curvature) = (&self.conditional.latent, &self.curvature.hessian);
        if is_carried {
            self.transport.finish(s, latent, &self.posterior, curvature, &mut into.derivatives);
        }
        if order < Order::Hessian {
            return;
        }
        if let Some(mut memory) = memory {
            memory.note_steepness(s, latent, curvature);
        }
        let Derivatives { gradient, hessian, .. } = &mut into.derivatives;
        add_scaled(&mut hessian[triangle(steady)..], 1.0.get(s), &curvature[triangle(steady)..]);
        if steady > 0 {
            self.steady.finish(s, data.panel, block, steady, hessian);
        }
        // So far the Hessian is that of the likelihood, over the likelihood.
        add_outer(hessian, (-1.0).get(s), gradient);
    }

    /// Averages over the sample, into one lane. Multiplies its weights by the probabilities, and returns the log
    /// of their sum.
    #[simd]
    fn average<S: Simd>(
        &mut self,
        s: S,
        tasks: &mut Person,
        order: Order,
        is_carried: bool,
        lane: usize,
        into: &mut Integral,
    ) -> f64 {
        self.sums.reset(self.conditional.latent.len(), order);
        zero(&mut self.steady.sums, self.steady.means.len());
        zero(&mut self.moments, into.moments.len());
        let (mut total, mut squares) = (0.0.get(s), 0.0.get(s));
        let mut unit = f64::NEG_INFINITY;
        let dimensions = self.conditional.latent.dimensions;
        for (z, log_weight) in self.sample.z.chunks_exact(dimensions).zip(&mut self.sample.log_weights) {
            log_weight.increase(self.conditional.run(s, tasks, z, order).get(s));
            let log_weight = log_weight.get(s);
            if log_weight.above(unit + HEADROOM).any() {
                let largest = log_weight.largest();
                if unit > f64::NEG_INFINITY {
                    let factor = (unit - largest).get(s).exp();
                    (total, squares) = (total * factor, squares * factor * factor);
                    self.sums.rescale(factor.largest());
                    let sums = [&mut self.steady.sums, &mut self.transport.sums, &mut self.moments];
                    for sum in sums.into_iter().flatten() {
                        sum.set(sum.get(s) * factor);
                    }
                }
                unit = largest;
            }
            let weight = (log_weight - unit).exp();
            (total, squares) = (total + weight, weight.mul_add(weight, squares));
            let weight = weight.lanes();
            add_moments(s, self.conditional.inputs.coefficients(), &weight, &mut self.moments);
            if order == Order::Value {
                continue;
            }
            let Conditional { latent, derivatives, probabilities, .. } = &mut self.conditional;
            if is_carried {
                self.transport.carry(s, latent, z, &weight, derivatives);
            }
            self.sums.add(s, latent, z, &weight, derivatives, is_carried.then_some(&mut self.transport));
            if !self.steady.sums.is_empty() {
                self.steady.add(s, tasks.data.panel, tasks.person, probabilities, &weight);
            }
        }

        let total = total.sum();
        let share = total.recip();
        into.dispersion.0[lane] =
            squares.sum() * share * share - 1.0 / (self.sample.log_weights.len() * WIDTH) as f64;
        self.sums.store(s, share, lane, &mut into.derivatives, &mut self.curvature);
        store_means(s, &self.steady.sums, share, lane, &mut self.steady.means);
        store_means(s, &self.transport.sums, share, lane, &mut self.transport.means);
        store_means(s, &self.moments, share, lane, &mut into.moments);
        unit + total.ln()
    }
}

#[inline(always)]
fn add_moments<S: Simd>(s: S, coefficients: &[Lanes], weight: &Lanes, moments: &mut [Lanes]) {
    for ([first, second], value) in moments.as_chunks_mut().0.iter_mut().zip(coefficients) {
        let weighted = weight.get(s) * value.get(s);
        first.increase(weighted);
        second.add_product(weighted, value.get(s));
    }
}
