//! The log-likelihood of all people: blocks of them go to threads, and their sums are added in order.

use std::sync::Mutex;

use electio_numerics::at_level;
use electio_numerics::lanes::{Lanes, Load, Simd, WIDTH};
use electio_numerics::linear::{Column, Matrix};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::batch::Block;
use crate::derivatives::{Derivatives, Order, add_outer, packed, triangle, zero};
use crate::integration::{DrawSet, Integral, Integrator, Request, memory_size};
use crate::mixing::{Classes, Tasks};
use crate::{Draws, Likelihood};

/// The most parts that the people are split into. Each keeps a Hessian, so there are few, unless an integral makes
/// the work uneven and fewer than `MANY_PARAMETERS` keep the Hessian small.
const MOST_PARTS: usize = 32;
const MOST_MIXED_PARTS: usize = 512;
const MANY_PARAMETERS: usize = 50;

/// What an evaluation should find besides the log-likelihood.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    /// The gradient, and the sum of the outer products of people's scores.
    pub scores: bool,
    /// The gradient and the Hessian.
    pub hessian: bool,
    /// Each person's log-likelihood and its dispersion.
    pub persons: bool,
    /// Each person's posterior.
    pub individuals: bool,
    /// With that, the weighted draws that stand for it.
    pub draws: bool,
}

impl Wanted {
    /// The log-likelihood alone.
    pub const VALUE: Self =
        Self { scores: false, hessian: false, persons: false, individuals: false, draws: false };
    /// With each person's part.
    pub const PERSONS: Self = Self { persons: true, ..Self::VALUE };
    /// With the gradient and the outer product of the scores.
    pub const SCORES: Self = Self { scores: true, ..Self::VALUE };
    /// With the gradient and the Hessian.
    pub const HESSIAN: Self = Self { hessian: true, ..Self::VALUE };
}

/// The log-likelihood at one parameter vector. What was not [`Wanted`] is empty.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The weighted sum over people.
    pub log_likelihood: f64,
    /// Its gradient.
    pub gradient: Column,
    /// Its Hessian.
    pub hessian: Matrix,
    /// The sum over people of the outer product of their scores, times [`variance_weight`](crate::Panel::variance_weight).
    pub score_products: Matrix,
    /// Each person's log-likelihood, without the weight.
    pub persons: Vec<f64>,
    /// The variance that each of those would have if the draws were independent; empty without draws.
    pub dispersions: Vec<f64>,
    /// Each person's posterior.
    pub individuals: Vec<Individual>,
}

/// What a person's choices say about them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Individual {
    /// The probability of each class.
    pub classes: Vec<f64>,
    /// The mean of each coefficient, over draws and classes. One that a class does not use counts as 0 there.
    pub means: Vec<f64>,
    /// The mean of the square of each coefficient.
    pub squares: Vec<f64>,
    /// For each class, draws whose weights sum to 1, if they are wanted.
    pub(crate) draws: Vec<DrawSet>,
}

/// The results of some blocks. The lists of people are in the order of `by_tasks`.
#[derive(Default)]
struct Part {
    /// The log-likelihood, the gradient, the packed Hessian and the packed score products.
    sums: [Vec<f64>; 4],
    persons: Vec<f64>,
    dispersions: Vec<f64>,
    individuals: Vec<Individual>,
}

/// The work space of a thread.
struct Worker<'a> {
    request: Request<'a>,
    block: Block<'a>,
    integrators: Vec<Integrator>,
    integrals: Vec<Integral>,
    classes: Classes,
    totals: Derivatives,
    score_products: Vec<Lanes>,
}

impl Likelihood<'_> {
    /// Evaluates the log-likelihood. Adaptive draws remember where they found each person.
    pub fn evaluate(&self, parameters: &[f64], draws: &mut Draws, wanted: Wanted) -> Evaluation {
        let order = match wanted {
            Wanted { hessian: true, .. } => Order::Hessian,
            Wanted { scores: true, .. } => Order::Gradient,
            _ => Order::Value,
        };
        let blocks = self.by_tasks.len().div_ceil(WIDTH);
        // The split depends on the problem alone, never on the threads.
        let is_fine = self.model.is_mixed() && parameters.len() < MANY_PARAMETERS;
        let blocks_per_part = blocks.div_ceil(if is_fine { MOST_MIXED_PARTS } else { MOST_PARTS }).max(1);

        let (mut memory, per_block) = match draws {
            Draws::Adaptive(adaptive) => (
                std::mem::take(&mut adaptive.memory),
                self.model.classes.iter().map(|class| memory_size(class.person_dimensions())).sum(),
            ),
            Draws::Fixed(_) => (Vec::new(), 0),
        };
        // A person's place in it must not depend on the split, since a score test takes the draws to a larger model.
        memory.resize(blocks * per_block, Lanes::ZERO);
        let mut rest = &mut memory[..];
        let own = |people: &[usize]| {
            rest.split_off_mut(..people.len().div_ceil(WIDTH) * per_block).unwrap_or_default()
        };
        let memories: Vec<&mut [Lanes]> = self.by_tasks.chunks(blocks_per_part * WIDTH).map(own).collect();

        let (differences, are_finite) = self.differences(parameters);
        let request = Request {
            data: self.data(&differences, Tasks::Apart),
            parameters,
            draws,
            order,
            task_points: self.task_points,
            moments: wanted.individuals,
            keeps_draws: wanted.draws,
        };
        // A work space costs as much as a small part does, so each serves many.
        let idle = Mutex::new(Vec::new());
        let parts: Vec<Part> = (self.by_tasks.par_chunks(blocks_per_part * WIDTH))
            .zip(memories)
            .map(|(people, memory)| {
                let taken = idle.lock().ok().and_then(|mut idle| idle.pop());
                let mut worker = taken.unwrap_or_else(|| Box::new(Worker::new(self, request)));
                let part = at_level!(self.level, s => worker.run(s, self, people, memory, wanted));
                if let Ok(mut idle) = idle.lock() {
                    idle.push(worker);
                }
                part
            })
            .collect();
        drop(idle);
        if let Draws::Adaptive(adaptive) = draws {
            adaptive.memory = memory;
        }
        let mut evaluation = self.assemble(parts, wanted);
        if !are_finite {
            evaluation.log_likelihood = f64::NAN;
        }
        crate::centring::undo(&self.centrings, parameters, &mut evaluation);
        evaluation
    }

    fn assemble(&self, parts: Vec<Part>, wanted: Wanted) -> Evaluation {
        let mut totals: [Vec<f64>; 4] = Default::default();
        for part in &parts {
            for (total, sums) in totals.iter_mut().zip(&part.sums) {
                total.resize(sums.len(), 0.0);
                total.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            }
        }
        let [value, gradient, hessian, score_products] = totals;
        let unpack = |lower: Vec<f64>, is_wanted: bool| {
            let size = if is_wanted { gradient.len() } else { 0 };
            Matrix::from_fn(size, size, |a, b| lower[packed(a, b)])
        };
        Evaluation {
            log_likelihood: value.iter().sum(),
            hessian: unpack(hessian, wanted.hessian),
            score_products: unpack(score_products, wanted.scores),
            gradient: Column::from_vec(gradient),
            persons: self.in_panel_order(&parts, |part| &part.persons),
            dispersions: self.in_panel_order(&parts, |part| &part.dispersions),
            individuals: self.in_panel_order(&parts, |part| &part.individuals),
        }
    }

    /// Joins the lists of the parts, in the order of the panel.
    fn in_panel_order<T: Clone + Default>(&self, parts: &[Part], list: fn(&Part) -> &Vec<T>) -> Vec<T> {
        let listed = parts.iter().map(list);
        let mut ordered = vec![T::default(); listed.clone().map(Vec::len).sum()];
        listed.flatten().zip(&self.by_tasks).for_each(|(item, &person)| ordered[person] = item.clone());
        ordered
    }
}

impl<'a> Worker<'a> {
    fn new(likelihood: &Likelihood, request: Request<'a>) -> Self {
        let conditionals = likelihood.conditionals(request.parameters, Tasks::Apart);
        Self {
            request,
            block: Block::new(request.data),
            integrals: vec![Integral::default(); conditionals.len()],
            classes: Classes::new(likelihood.model, &conditionals),
            integrators: conditionals.into_iter().map(|own| Integrator::new(own, request.draws)).collect(),
            totals: Derivatives::default(),
            score_products: Vec::new(),
        }
    }

    #[simd]
    fn run<S: Simd>(
        &mut self,
        s: S,
        likelihood: &Likelihood,
        people: &'a [usize],
        mut memory: &mut [Lanes],
        wanted: Wanted,
    ) -> Part {
        let (request, panel) = (self.request, likelihood.panel);
        let size = request.parameters.len();
        let is_mixed = likelihood.model.is_mixed();
        let is_adaptive = matches!(request.draws, Draws::Adaptive(_));
        self.totals.reset(size, request.order);
        zero(&mut self.score_products, if wanted.scores { triangle(size) } else { 0 });
        let (mut part, mut total) = (Part::default(), [Lanes::ZERO]);
        for people in people.chunks(WIDTH) {
            self.block.set_people(people);
            for (integrator, integral) in self.integrators.iter_mut().zip(&mut self.integrals) {
                let dimensions = integrator.conditional.underlying.dimensions;
                let own;
                (own, memory) = memory.split_at_mut(if is_adaptive { memory_size(dimensions) } else { 0 });
                integrator.run(s, &request, people, &mut self.block, own, integral);
            }
            let (mut weights, mut variance_weights) = (Lanes::ZERO, Lanes::ZERO);
            for (lane, &person) in people.iter().enumerate() {
                weights.0[lane] = panel.weights[person];
                variance_weights.0[lane] = panel.variance_weight(person);
            }
            self.classes.set_people(s, panel, people, request.parameters);
            let log_likelihoods = self.classes.combine(s, &self.integrals, &weights, &mut self.totals);
            total[0].add_product(weights.get(s), log_likelihoods.get(s));
            add_outer(&mut self.score_products, variance_weights.get(s), &self.classes.scores);
            if wanted.persons {
                part.persons.extend(&log_likelihoods.0[..people.len()]);
                if is_mixed {
                    part.dispersions.extend((0..people.len()).map(|lane| self.dispersion(lane)));
                }
            }
            if wanted.individuals {
                let coefficients = likelihood.model.coefficients();
                part.individuals.extend((0..people.len()).map(|lane| self.individual(lane, coefficients)));
            }
        }
        let lanes = [&total[..], &self.totals.gradient, &self.totals.hessian, &self.score_products];
        for (sums, lanes) in part.sums.iter_mut().zip(lanes) {
            sums.reserve(lanes.len());
            for lanes in lanes {
                sums.push(lanes.get(s).sum());
            }
        }
        part
    }

    fn dispersion(&self, lane: usize) -> f64 {
        let classes = self.classes.posteriors.iter().zip(&self.integrals);
        classes.map(|(share, own)| share.0[lane].powi(2) * own.dispersion.0[lane].max(0.0)).sum()
    }

    fn individual(&self, lane: usize, coefficients: usize) -> Individual {
        let classes: Vec<f64> = self.classes.posteriors.iter().map(|posterior| posterior.0[lane]).collect();
        let (mut means, mut squares) = (vec![0.0; coefficients], vec![0.0; coefficients]);
        for (class, posterior) in classes.iter().enumerate() {
            let (used, moments) = (&self.integrators[class].conditional.used, &self.integrals[class].moments);
            for (&coefficient, [mean, square]) in used.iter().zip(moments.as_chunks().0) {
                means[coefficient] += posterior * mean.0[lane];
                squares[coefficient] += posterior * square.0[lane];
            }
        }
        let draws =
            self.integrals.iter().map(|own| own.draws.get(lane).cloned().unwrap_or_default()).collect();
        Individual { classes, means, squares, draws }
    }
}
