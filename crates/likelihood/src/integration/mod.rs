//! The integral over one class's random coefficients, for a block of people.

mod adaptation;
mod deferred;
mod draws;
mod laplace;
mod proposal;
mod reparameterisation;
mod sums;

use electio_numerics::lanes::{Lanes, Load, Simd, WIDTH};
use electio_numerics::sequence::{Points, Sequence};
use fearless_simd_macros::simd;

pub(crate) use self::adaptation::memory_size;
use self::adaptation::{Adaptation, Memory};
use self::deferred::Deferred;
pub(crate) use self::draws::DrawSet;
pub use self::draws::{AdaptiveDraws, Draws, FixedDraws};
use self::laplace::Laplace;
use self::proposal::Proposal;
use self::reparameterisation::Reparameterisation;
use self::sums::{Sums, store_means};
use crate::Panel;
use crate::batch::{Block, Buffers, Data, Person};
use crate::derivatives::{Derivatives, Order, add_outer, add_scaled, scratch, triangle, zero};
use crate::mixing::{Conditional, TaskDraws};

/// Sums are rescaled when the log of a term exceeds that of their unit by this much: seldom, yet long before overflow.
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
    /// Each person's draws with their posterior weights, if wanted.
    pub draws: Vec<DrawSet>,
}

/// What an evaluation asks of every block.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub data: Data<'a>,
    pub parameters: &'a [f64],
    pub draws: &'a Draws,
    pub order: Order,
    pub task_points: Option<usize>,
    pub moments: bool,
    pub keeps_draws: bool,
}

/// One class and its work space.
#[derive(Clone, Debug)]
pub(crate) struct Integrator {
    pub conditional: Conditional,
    points: Points,
    drawn: DrawSet,
    task_draws: TaskDraws,
    /// For each draw, the log of its weight times the probability of the person's choices.
    log_terms: Vec<Lanes>,
    laplace: Laplace,
    adaptation: Adaptation,
    proposal: Proposal,
    reparameterisation: Reparameterisation,
    deferred: Deferred,
    sums: Sums,
    /// The posterior mean of the Hessian of ln P in the underlying variables, with a person in each lane.
    mean_hessian: Derivatives,
    moments: Vec<Lanes>,
}

impl Integrator {
    pub fn new(conditional: Conditional, draws: &Draws) -> Self {
        let (sequence, seed) = match draws {
            Draws::Fixed(fixed) => (fixed.sequence, fixed.seed),
            Draws::Adaptive(adaptive) => (Sequence::Sobol, adaptive.seed),
        };
        let deferred = conditional.derivatives.deferred;
        Self {
            points: Points::new(sequence, conditional.underlying.dimensions, seed),
            reparameterisation: Reparameterisation::new(&conditional.underlying),
            sums: Sums::new(&conditional.underlying, deferred),
            mean_hessian: Derivatives::deferring(deferred),
            proposal: Proposal::new(conditional.underlying.dimensions, seed),
            conditional,
            drawn: DrawSet::default(),
            task_draws: TaskDraws::default(),
            log_terms: Vec::new(),
            laplace: Laplace::default(),
            adaptation: Adaptation::default(),
            deferred: Deferred::default(),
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
        let variables = self.conditional.underlying.len();
        zero(&mut into.moments, if request.moments { 2 * self.conditional.used.len() } else { 0 });
        self.conditional.underlying.set_people(s, data.panel, people, parameters);
        let dimensions = self.conditional.underlying.dimensions;
        if self.conditional.within.is_some() {
            // Modes only centre the draws, and need the fewest points.
            let counted = if dimensions == 0 { people } else { &[] };
            self.conditional.set_task_draws(draws.in_tasks(counted, dimensions, request.task_points));
        }
        if dimensions == 0 {
            into.log_likelihood = self.conditional.run(s, block, &[], order);
            std::mem::swap(&mut into.derivatives, &mut self.conditional.derivatives);
            let coefficients = self.conditional.inputs.coefficients();
            return add_moments(s, coefficients, &Lanes::splat(1.0), &mut into.moments);
        }

        let mut memory = Memory::new(memory, dimensions);
        let reparameterises = memory.is_some() && order > Order::Value;
        let learns = matches!(draws, Draws::Adaptive(adaptive) if adaptive.learns);
        if let Some(memory) = &mut memory {
            self.laplace.find(s, &mut self.conditional, block, memory.modes);
            self.adaptation.set(s, &self.laplace, memory);
            if reparameterises {
                let underlying = &self.conditional.underlying;
                self.reparameterisation.set_people(s, underlying, &self.laplace, memory.mean_hessian);
            }
        }
        into.derivatives.reset(self.sums.slots(variables), order);
        self.mean_hessian.reset(variables, order);
        if order == Order::Hessian && self.mean_hessian.deferred > 0 {
            self.deferred.set_people(data.panel, people);
        }
        into.log_likelihood = Lanes::ZERO;
        into.draws.clear();
        let mut buffers = Buffers::default();
        for (lane, &person) in people.iter().enumerate() {
            match draws {
                Draws::Fixed(fixed) => self.drawn.fill(s, &self.points, person, fixed.count),
                Draws::Adaptive(adaptive) => {
                    self.proposal.take(&self.adaptation, lane);
                    self.proposal.draw(s, &self.points, person, adaptive.counts[person], &mut self.drawn);
                }
            }
            if reparameterises {
                self.reparameterisation.take(&self.conditional.underlying, lane);
            }
            if !data.panel.characteristics.is_empty() {
                self.conditional.underlying.set_people(s, data.panel, &[person], parameters);
            }
            self.task_draws = draws.in_tasks(&[person], dimensions, request.task_points);
            let tasks = &mut Person::new(data, &person, &mut buffers);
            let log_sum = self.average(s, tasks, order, reparameterises, lane, into);
            if let Some(variance) = self.proposal.lattice_variance() {
                into.dispersion.0[lane] = variance;
            }
            into.log_likelihood.0[lane] =
                if memory.is_some() { self.proposal.correct(log_sum) } else { log_sum };
            if request.keeps_draws {
                let terms = self.log_terms[..self.drawn.log_weights.len()].iter();
                let log_weights = terms.map(|term| Lanes(term.0.map(|log| log - log_sum))).collect();
                into.draws.push(DrawSet { z: self.drawn.z.clone(), log_weights });
            }
            if learns {
                self.proposal.measure(s, &self.log_terms, log_sum, lane, &mut self.adaptation);
            }
        }
        if let Some(memory) = memory.as_mut().filter(|_| learns) {
            self.adaptation.update(s, &into.log_likelihood, memory);
        }
        if let Some(memory) = memory.as_mut().filter(|_| order == Order::Hessian) {
            memory.update_mean_hessian(s, &self.conditional.underlying, &self.mean_hessian.hessian);
        }
        let (underlying, mean_hessian) = (&self.conditional.underlying, &self.mean_hessian.hessian);
        if reparameterises {
            self.reparameterisation.finish(s, underlying, mean_hessian, &mut into.derivatives);
        }
        if order == Order::Hessian {
            self.complete_hessian(s, data.panel, block, &mut into.derivatives);
        }
    }

    /// The Hessian of ln L is E[gg'] + E[H] − E[g] E[g]'. Among the locations `into` has only the first term so far.
    #[inline(always)]
    fn complete_hessian<S: Simd>(&mut self, s: S, panel: &Panel, block: &mut Block, into: &mut Derivatives) {
        let (mean_hessian, deferred) = (&self.mean_hessian.hessian, self.mean_hessian.deferred);
        let Derivatives { gradient, hessian, .. } = into;
        add_scaled(&mut hessian[triangle(deferred)..], 1.0.get(s), &mean_hessian[triangle(deferred)..]);
        if deferred > 0 {
            self.deferred.finish(s, panel, block, deferred, hessian);
        }
        add_outer(hessian, (-1.0).get(s), gradient);
    }

    /// Averages over one person's draws, into one lane. Sets `log_terms`, and returns the log of the terms' sum.
    #[simd]
    fn average<S: Simd>(
        &mut self,
        s: S,
        tasks: &mut Person,
        order: Order,
        reparameterises: bool,
        lane: usize,
        into: &mut Integral,
    ) -> f64 {
        self.sums.reset(self.conditional.underlying.len(), order);
        zero(&mut self.deferred.sums, self.deferred.means.len());
        zero(&mut self.moments, into.moments.len());
        let (mut total, mut squares) = (0.0.get(s), 0.0.get(s));
        let mut log_unit = f64::NEG_INFINITY;
        let draws = self.drawn.z.chunks_exact(self.conditional.underlying.dimensions);
        let log_terms = scratch(&mut self.log_terms, self.drawn.log_weights.len());
        for (block, ((z, log_weight), stored)) in
            draws.zip(&self.drawn.log_weights).zip(log_terms).enumerate()
        {
            self.conditional.set_task_draws(self.task_draws.of_block(block));
            let log_term = self.conditional.run(s, tasks, z, order).get(s) + log_weight.get(s);
            stored.set(log_term);
            if log_term.above(log_unit + HEADROOM).any() {
                let largest = log_term.largest();
                if log_unit > f64::NEG_INFINITY {
                    let factor = (log_unit - largest).get(s).exp();
                    (total, squares) = (total * factor, squares * factor * factor);
                    self.sums.rescale(factor.largest());
                    let sums =
                        [&mut self.deferred.sums, &mut self.reparameterisation.sums, &mut self.moments];
                    for sum in sums.into_iter().flatten() {
                        sum.set(sum.get(s) * factor);
                    }
                }
                log_unit = largest;
            }
            let weight = (log_term - log_unit).exp();
            (total, squares) = (total + weight, weight.mul_add(weight, squares));
            let weight = weight.lanes();
            add_moments(s, self.conditional.inputs.coefficients(), &weight, &mut self.moments);
            if order == Order::Value {
                continue;
            }
            if reparameterises {
                self.reparameterisation.at_draw(s, &mut self.conditional, z, &weight);
            }
            let reparameterisation = reparameterises.then_some(&mut self.reparameterisation);
            self.sums.add(s, &self.conditional, z, &weight, reparameterisation);
            if !self.deferred.sums.is_empty() {
                self.deferred.add(s, tasks, &self.conditional.probabilities, &weight);
            }
        }

        let total = total.sum();
        let share = total.recip();
        into.dispersion.0[lane] =
            squares.sum() * share * share - 1.0 / (self.drawn.log_weights.len() * WIDTH) as f64;
        self.sums.store(s, share, lane, &mut into.derivatives, &mut self.mean_hessian.hessian);
        store_means(s, &self.deferred.sums, share, lane, &mut self.deferred.means);
        store_means(s, &self.reparameterisation.sums, share, lane, &mut self.reparameterisation.means);
        store_means(s, &self.moments, share, lane, &mut into.moments);
        log_unit + total.ln()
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
