//! From parameters and a draw to the inputs of a rule, and the chain rule back.
//!
//! underlying variables → coefficients (a distribution each) → inputs (formulas in coefficients) → rule or outcome

mod classes;
mod distribution;
mod inputs;
mod underlying;
mod within;

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

pub(crate) use self::classes::Classes;
pub(crate) use self::inputs::Inputs;
use self::inputs::Transform;
pub(crate) use self::underlying::{Scale, Tasks, Underlying};
pub(crate) use self::within::TaskDraws;
use self::within::Within;
use crate::batch::{Batch, Datum, Members, Source};
use crate::derivatives::{Derivatives, Order, triangle};
use crate::formula::Expansion;
use crate::outcome::{Occasion, Response};
use crate::rule::{Kernel, LogProduct};
use crate::{Class, Distribution, Likelihood, Outcome};

/// Rows of the Hessian are deferred only for people with at most this many pairs of alternatives: 64 MB of sums.
const MOST_DEFERRED_PAIRS: usize = 1 << 18;
/// The squared number of rows, for each alternative, from which they cost more than the sums over those pairs.
const DEFERRAL_BREAK_EVEN: usize = 8;

/// The log-probability of a person's choices and answers in one class at one draw, and its work space.
#[derive(Clone, Debug)]
pub(crate) struct Conditional {
    pub underlying: Underlying,
    /// The coefficients that the class uses, by their index in the model. The derived ones come last.
    pub used: Vec<usize>,
    pub inputs: Inputs,
    pub kernel: Kernel,
    /// The outcomes that count.
    pub responses: Vec<Response>,
    pub within: Option<Within>,
    /// The derivatives of the last run in the underlying variables.
    pub derivatives: Derivatives,
    /// If some rows of the Hessian are deferred, the probability of each row in the last run with a Hessian.
    pub probabilities: Vec<Lanes>,
    /// The derivatives in the inputs, if those are not the underlying variables.
    in_inputs: Derivatives,
}

impl Conditional {
    pub fn new(likelihood: &Likelihood, class: &Class, parameters: &[f64], tasks: Tasks) -> Self {
        let Likelihood { model, panel, drawn_curves, .. } = likelihood;
        let (mut kernel, mut terms) = Kernel::new(likelihood, class);
        let mut uses = vec![0; model.coefficients()];
        let in_curves = drawn_curves.iter().flat_map(|(_, curve)| curve.coefficients.clone());
        let mut used: Vec<usize> =
            terms.iter().flatten().flat_map(|&k| model.sources(k)).chain(in_curves).collect();
        used.extend(model.outcomes.iter().flat_map(Outcome::coefficients));
        used.extend(terms.iter().flatten().filter(|&&k| model.formula(k).is_some()));
        used.retain(|&k| {
            uses[k] += 1;
            uses[k] == 1
        });
        let mut positions = vec![0; uses.len()];
        used.iter().enumerate().for_each(|(position, &k)| positions[k] = position);
        terms.iter_mut().flatten().for_each(|k| *k = positions[*k]);
        kernel.curves = Expansion::new(panel, drawn_curves, |k| positions[k]);

        let derived: Vec<_> = used.iter().filter_map(|&k| model.formula(k)).collect();
        let mut underlying = Underlying::new(class, tasks);
        let transform = |&index: &usize| {
            let (coefficient, first) = (&class.coefficients[index], underlying.len());
            underlying.push(coefficient, parameters);
            let variance: f64 =
                coefficient.spread.iter().map(|loading| parameters[loading.parameter].powi(2)).sum();
            (coefficient.distribution, likelihood.kink_width * variance.sqrt(), first..underlying.len())
        };
        let transforms: Vec<_> = used[..used.len() - derived.len()].iter().map(transform).collect();
        underlying.push_task_scales();
        let counted =
            model.outcomes.iter().take(if likelihood.counts_answers { panel.answers.len() } else { 0 });
        let response = |(index, own)| Response::new(index, own, inputs_of(own, &transforms, &positions));
        let (responses, within) = (counted.enumerate().map(response).collect(), Within::new(&underlying));

        let is_deferrable = |&i: &usize| {
            let is_point = transforms.get(i).is_some_and(|own| own.0 == Distribution::Point);
            terms[i] == [i] && uses[used[i]] == 1 && is_point && kernel.is_plain_in(i)
        };
        let deferred = (0..terms.len()).take_while(is_deferrable).count();
        let deferred = if underlying.dimensions > 0 && within.is_none() && pays_to_defer(likelihood, deferred)
        {
            deferred
        } else {
            0
        };
        Self {
            underlying,
            used,
            inputs: Inputs::new(&terms, transforms, &derived, |k| positions[k]),
            kernel,
            responses,
            within,
            derivatives: Derivatives::deferring(deferred),
            probabilities: Vec::new(),
            in_inputs: Derivatives::deferring(deferred),
        }
    }

    /// Sets the rule for the tasks of the next draws.
    #[inline(always)]
    pub fn set_task_draws(&mut self, draws: TaskDraws) {
        self.within.iter_mut().for_each(|within| within.draws = draws);
    }

    /// Makes the Hessian leave out the curvature of the formulas, or take it in again.
    pub fn set_gauss_newton(&mut self, is_on: bool) {
        let of_outcomes = self.responses.iter_mut().map(|response| &mut response.inputs);
        of_outcomes.chain([&mut self.inputs]).for_each(|inputs| inputs.is_gauss_newton = is_on);
    }

    /// Sets the coefficients and the inputs for a draw, and what their derivatives up to `order` need.
    #[simd]
    pub fn place<S: Simd>(&mut self, s: S, z: &[Lanes], order: Order) {
        self.underlying.place(s, z);
        if let Some(within) = &mut self.within {
            within.set_centres(&self.underlying.values, order);
        }
        self.set_inputs(s, order);
    }

    #[inline(always)]
    fn set_inputs<S: Simd>(&mut self, s: S, order: Order) {
        self.inputs.set(s, &self.underlying.values, order);
        if let Some(curves) = &mut self.kernel.curves {
            curves.set_coefficients(self.inputs.coefficients());
        }
    }

    /// Turns to each person's task of this number, and returns the points of its own integral: 1 if it has none.
    #[inline(always)]
    pub fn start_task(&mut self, members: Members, nth: usize, order: Order) -> usize {
        self.within.as_mut().map_or(1, |within| within.start_task(members, nth, order))
    }

    /// Moves to the next of those points, which has this number, and returns its weight.
    #[inline(always)]
    pub fn place_in_task<S: Simd>(&mut self, s: S, point: usize, order: Order) -> Lanes {
        let Some(within) = &mut self.within else { return Lanes::splat(1.0) };
        let weight = within.place(s, point, &mut self.underlying.values);
        self.set_inputs(s, order);
        weight
    }

    /// The log-probability at a draw. Leaves its derivatives in `self.derivatives`.
    #[simd]
    pub fn run<'a, S: Simd>(
        &mut self,
        s: S,
        tasks: &mut impl Source<'a>,
        z: &[Lanes],
        order: Order,
    ) -> Lanes {
        self.place(s, z, order);
        let (members, mut next) = (tasks.members(), 0);
        let mut log = 0.0.get(s);
        if self.within.is_some() {
            for nth in 0..members.tasks() {
                let Some(batch) = tasks.batch(&mut next) else { break };
                log += self.integrate_task(s, &batch, (members, nth), order).get(s);
            }
            if let Some(within) = &mut self.within {
                within.restore(&mut self.underlying.values);
                std::mem::swap(&mut self.derivatives, &mut within.derivatives);
            }
            self.set_inputs(s, Order::Value);
        } else {
            let mut probability = self.start_choices(order);
            while let Some(batch) = tasks.batch(&mut next) {
                self.add_choices(s, &batch, order, &mut probability);
            }
            log = self.finish_choices(s, probability, order).get(s);
            for nth in 0..if self.responses.iter().all(|own| own.per_person) { 0 } else { members.tasks() } {
                log += self.add_answers(s, (members, Occasion::Task(nth)), order).get(s);
            }
        }
        (log + self.add_answers(s, (members, Occasion::Once), order).get(s)).lanes()
    }

    /// The log-probability of one task's choices and answers, over the coefficients that are drawn for it.
    #[simd]
    fn integrate_task<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        (members, nth): (Members, usize),
        order: Order,
    ) -> Lanes {
        for point in 0..self.start_task(members, nth, order) {
            let weight = self.place_in_task(s, point, order);
            let mut probability = self.start_choices(order);
            self.add_choices(s, batch, order, &mut probability);
            let mut log = self.finish_choices(s, probability, order);
            log.increase(self.add_answers(s, (members, Occasion::Task(nth)), order).get(s));
            if let Some(within) = &mut self.within {
                within.add(s, &weight, &log, &mut self.derivatives);
            }
        }
        self.within.as_mut().map_or(Lanes::ZERO, |within| within.finish_task(s))
    }

    #[inline(always)]
    fn start_choices(&mut self, order: Order) -> LogProduct {
        let into = if self.inputs.chain.is_some() { &mut self.in_inputs } else { &mut self.derivatives };
        into.reset(self.inputs.values.len(), order);
        self.probabilities.clear();
        LogProduct::ONE
    }

    #[inline(always)]
    fn add_choices<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        order: Order,
        product: &mut LogProduct,
    ) {
        let into = if self.inputs.chain.is_some() { &mut self.in_inputs } else { &mut self.derivatives };
        self.kernel.run(s, batch, &self.inputs.values, order, product, into);
        if into.deferred > 0 && order == Order::Hessian {
            self.probabilities.extend_from_slice(&self.kernel.logit.rows[..batch.rows()]);
        }
    }

    /// The log of the product. Sets `self.derivatives` to its derivatives.
    #[inline(always)]
    fn finish_choices<S: Simd>(&mut self, s: S, mut product: LogProduct, order: Order) -> Lanes {
        if let Some(chain) = &self.inputs.chain {
            self.derivatives.reset(self.inputs.variables(), order);
            if order > Order::Value {
                chain.pull_back(s, &self.in_inputs, &Lanes::splat(1.0), &mut self.derivatives);
            }
        }
        // Some rules would hide a derived coefficient that is not finite.
        for derived in self.inputs.derived() {
            product.spoil(derived.get(s));
        }
        product.ln(s).lanes()
    }

    /// The log-probability of the answers of an occasion. Adds its derivatives to `self.derivatives`.
    #[inline(always)]
    fn add_answers<S: Simd>(&mut self, s: S, occasion: (Members, Occasion), order: Order) -> Lanes {
        let mut log = Lanes::ZERO;
        for response in &mut self.responses {
            log.increase(
                response.add(s, occasion, &self.underlying.values, order, &mut self.derivatives).get(s),
            );
        }
        log
    }
}

/// The formulas of an outcome as inputs. `positions` says which of the `transforms` each coefficient has.
fn inputs_of(outcome: &Outcome, transforms: &[Transform], positions: &[usize]) -> Inputs {
    let mut own: Vec<usize> = outcome.coefficients().into_iter().map(|k| positions[k]).collect();
    own.sort_unstable();
    let terms: Vec<_> = (0..outcome.formulas.len()).map(|nth| vec![own.len() + nth]).collect();
    let transforms = own.iter().map(|&position| transforms[position].clone()).collect();
    let position = |k: usize| own.partition_point(|&other| other < positions[k]);
    Inputs::new(&terms, transforms, &Vec::from_iter(&outcome.formulas), position)
}

/// Whether sums over the pairs of a task's rows cost less than so many rows of the Hessian.
fn pays_to_defer(Likelihood { panel, by_tasks, .. }: &Likelihood, deferred: usize) -> bool {
    let most_tasks = by_tasks.first().map_or(0, |&person| panel.tasks_of(person).len());
    deferred * deferred >= DEFERRAL_BREAK_EVEN * panel.alternatives
        && most_tasks * triangle(panel.alternatives) <= MOST_DEFERRED_PAIRS
}
