//! From parameters and a draw to the inputs of a rule, and the chain rule back.
//!
//! underlying variables → coefficients (a distribution each) → inputs (products of coefficients) → rule

mod classes;
mod distribution;
mod inputs;
mod underlying;

use electio_numerics::lanes::{Lanes, Simd};
use fearless_simd_macros::simd;

pub(crate) use self::classes::Classes;
use self::inputs::Inputs;
pub(crate) use self::underlying::{Scale, Underlying};
use crate::batch::Source;
use crate::derivatives::{Derivatives, Order, triangle};
use crate::rule::{Kernel, LogProduct};
use crate::{Class, Distribution, Likelihood};

/// Rows of the Hessian are deferred only for people with at most this many pairs of alternatives: 64 MB of sums.
const MOST_DEFERRED_PAIRS: usize = 1 << 18;
/// The squared number of rows, for each alternative, from which they cost more than the sums over those pairs.
const DEFERRAL_BREAK_EVEN: usize = 8;

/// The log-probability of a person's choices in one class at one draw, and its work space.
#[derive(Clone, Debug)]
pub(crate) struct Conditional {
    pub underlying: Underlying,
    /// The coefficients that the class uses, by their index in the model.
    pub used: Vec<usize>,
    pub inputs: Inputs,
    pub kernel: Kernel,
    /// The derivatives of the last run in the underlying variables.
    pub derivatives: Derivatives,
    /// If some rows of the Hessian are deferred, the probability of each row in the last run with a Hessian.
    pub probabilities: Vec<Lanes>,
    /// The derivatives in the inputs, if those are not the underlying variables.
    in_inputs: Derivatives,
}

impl Conditional {
    pub fn new(likelihood: &Likelihood, class: &Class, parameters: &[f64]) -> Self {
        let (kernel, mut terms) = Kernel::new(likelihood, class);
        let (mut used, mut uses) = (Vec::new(), Vec::new());
        let mut positions = vec![None; class.coefficients.len()];
        for factor in terms.iter_mut().flatten() {
            *factor = *positions[*factor].get_or_insert_with(|| {
                used.push(*factor);
                uses.push(0);
                used.len() - 1
            });
            uses[*factor] += 1;
        }
        let mut underlying = Underlying::default();
        underlying.dimensions = class.dimensions();
        let transform = |&index: &usize| {
            let (coefficient, first) = (&class.coefficients[index], underlying.len());
            underlying.push(coefficient, parameters);
            let variance: f64 =
                coefficient.spread.iter().map(|loading| parameters[loading.parameter].powi(2)).sum();
            (coefficient.distribution, likelihood.kink_width * variance.sqrt(), first..underlying.len())
        };
        let transforms: Vec<_> = used.iter().map(transform).collect();

        let is_deferrable = |&i: &usize| {
            terms[i] == [i] && uses[i] == 1 && transforms[i].0 == Distribution::Point && kernel.is_plain_in(i)
        };
        let deferred = (0..terms.len()).take_while(is_deferrable).count();
        let deferred =
            if underlying.dimensions > 0 && pays_to_defer(likelihood, deferred) { deferred } else { 0 };
        Self {
            underlying,
            used,
            inputs: Inputs::new(&terms, transforms),
            kernel,
            derivatives: Derivatives::deferring(deferred),
            probabilities: Vec::new(),
            in_inputs: Derivatives::deferring(deferred),
        }
    }

    /// Sets the coefficients and the inputs for a draw, and what their derivatives up to `order` need.
    #[simd]
    pub fn place<S: Simd>(&mut self, s: S, z: &[Lanes], order: Order) {
        self.underlying.place(s, z);
        self.inputs.set(s, &self.underlying.values, order);
    }

    /// The log-probability at a draw. Leaves its derivatives in `self.derivatives`.
    #[simd]
    pub fn run<S: Simd>(&mut self, s: S, tasks: &mut impl Source, z: &[Lanes], order: Order) -> Lanes {
        self.place(s, z, order);
        let Inputs { values, chain, .. } = &self.inputs;
        let into = if chain.is_some() { &mut self.in_inputs } else { &mut self.derivatives };
        into.reset(values.len(), order);
        self.probabilities.clear();
        let (mut probability, mut next) = (LogProduct::ONE, 0);
        while let Some(batch) = tasks.batch(&mut next) {
            self.kernel.run(s, &batch, values, order, &mut probability, into);
            if into.deferred > 0 && order == Order::Hessian {
                self.probabilities.extend_from_slice(&self.kernel.logit.rows[..batch.rows()]);
            }
        }
        if let Some(chain) = chain.as_ref().filter(|_| order > Order::Value) {
            self.derivatives.reset(self.underlying.len(), order);
            chain.pull_back(s, &self.in_inputs, &Lanes::splat(1.0), &mut self.derivatives);
        }
        probability.ln(s).lanes()
    }
}

/// Whether sums over the pairs of a task's rows cost less than so many rows of the Hessian.
fn pays_to_defer(Likelihood { panel, by_tasks, .. }: &Likelihood, deferred: usize) -> bool {
    let most_tasks = by_tasks.first().map_or(0, |&person| panel.tasks_of(person).len());
    deferred * deferred >= DEFERRAL_BREAK_EVEN * panel.alternatives
        && most_tasks * triangle(panel.alternatives) <= MOST_DEFERRED_PAIRS
}
