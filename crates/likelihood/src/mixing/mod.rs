//! From parameters and a draw to the inputs of a rule, and the chain rule back.
//!
//! underlying variables → coefficients (a distribution each) → inputs (formulas in coefficients) → rule

mod classes;
mod distribution;
mod inputs;
mod underlying;

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

pub(crate) use self::classes::Classes;
use self::inputs::Inputs;
pub(crate) use self::underlying::{Scale, Underlying};
use crate::batch::Source;
use crate::derivatives::{Derivatives, Order, triangle};
use crate::formula::Expansion;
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
    /// The coefficients that the class uses, by their index in the model. The derived ones come last.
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
        let Likelihood { model, panel, drawn_curves, .. } = likelihood;
        let (mut kernel, mut terms) = Kernel::new(likelihood, class);
        let mut uses = vec![0; model.coefficients()];
        let in_curves = drawn_curves.iter().flat_map(|(_, curve)| curve.coefficients.clone());
        let mut used: Vec<usize> =
            terms.iter().flatten().flat_map(|&k| model.sources(k)).chain(in_curves).collect();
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
        let mut underlying = Underlying::default();
        underlying.dimensions = class.dimensions();
        let transform = |&index: &usize| {
            let (coefficient, first) = (&class.coefficients[index], underlying.len());
            underlying.push(coefficient, parameters);
            let variance: f64 =
                coefficient.spread.iter().map(|loading| parameters[loading.parameter].powi(2)).sum();
            (coefficient.distribution, likelihood.kink_width * variance.sqrt(), first..underlying.len())
        };
        let transforms: Vec<_> = used[..used.len() - derived.len()].iter().map(transform).collect();

        let is_deferrable = |&i: &usize| {
            let is_point = transforms.get(i).is_some_and(|own| own.0 == Distribution::Point);
            terms[i] == [i] && uses[used[i]] == 1 && is_point && kernel.is_plain_in(i)
        };
        let deferred = (0..terms.len()).take_while(is_deferrable).count();
        let deferred =
            if underlying.dimensions > 0 && pays_to_defer(likelihood, deferred) { deferred } else { 0 };
        Self {
            underlying,
            used,
            inputs: Inputs::new(&terms, transforms, &derived, |k| positions[k]),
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
        if let Some(curves) = &mut self.kernel.curves {
            curves.set_coefficients(self.inputs.coefficients());
        }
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
        // Some rules would hide a derived coefficient that is not finite.
        for derived in self.inputs.derived() {
            probability.spoil(derived.get(s));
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
