//! From parameters and a draw to the inputs of a rule, and the chain rule back.
//!
//! latent variables → coefficients (a distribution each) → inputs (products of coefficients) → rule

mod classes;
mod distribution;
mod inputs;
mod latent;

use electio_numerics::lanes::{Lanes, Simd};
use fearless_simd_macros::simd;

pub(crate) use self::classes::Classes;
use self::inputs::Inputs;
pub(crate) use self::latent::{Latent, Scale};
use crate::batch::Source;
use crate::derivatives::{Derivatives, Order, triangle};
use crate::rule::{Kernel, LogProduct};
use crate::{Class, Distribution, Likelihood};

/// The most pairs of rows for which a person's sums are kept, to spare the Hessian its steady rows.
const MOST_STEADY_PAIRS: usize = 1 << 18;

/// The log-probability of a person's choices in one class at one draw, and its work space.
#[derive(Clone, Debug)]
pub(crate) struct Conditional {
    pub latent: Latent,
    /// The coefficients that the class uses, by their index in the model.
    pub used: Vec<usize>,
    pub inputs: Inputs,
    pub kernel: Kernel,
    /// The derivatives of the last run in the latent variables.
    pub derivatives: Derivatives,
    /// If some are steady, the probability of each row in the last run with a Hessian.
    pub probabilities: Vec<Lanes>,
    /// The derivatives in the inputs, if those are not the latent variables.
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
        let mut latent = Latent::default();
        latent.dimensions = class.dimensions();
        let source = |&index: &usize| {
            let (coefficient, first) = (&class.coefficients[index], latent.len());
            latent.push(coefficient, parameters);
            let variance: f64 =
                coefficient.spread.iter().map(|loading| parameters[loading.parameter].powi(2)).sum();
            (coefficient.distribution, likelihood.kink_width * variance.sqrt(), first..latent.len())
        };
        let sources: Vec<_> = used.iter().map(source).collect();

        let is_steady = |&i: &usize| {
            terms[i] == [i] && uses[i] == 1 && sources[i].0 == Distribution::Point && kernel.is_plain_in(i)
        };
        let steady = (0..terms.len()).take_while(is_steady).count();
        let steady = if latent.dimensions > 0 && pays_to_defer(likelihood, steady) { steady } else { 0 };
        Self {
            latent,
            used,
            inputs: Inputs::new(&terms, sources),
            kernel,
            derivatives: Derivatives::with_steady(steady),
            probabilities: Vec::new(),
            in_inputs: Derivatives::with_steady(steady),
        }
    }

    /// Sets the coefficients and the inputs for a draw, and what their derivatives up to `order` need.
    #[simd]
    pub fn place<S: Simd>(&mut self, s: S, z: &[Lanes], order: Order) {
        self.latent.place(s, z);
        self.inputs.set(s, &self.latent.values, order);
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
            if into.steady > 0 && order == Order::Hessian {
                self.probabilities.extend_from_slice(&self.kernel.logit.rows[..batch.rows()]);
            }
        }
        if let Some(chain) = chain.as_ref().filter(|_| order > Order::Value) {
            self.derivatives.reset(self.latent.len(), order);
            chain.pull_back(s, &self.in_inputs, &Lanes::splat(1.0), &mut self.derivatives);
        }
        probability.ln(s).lanes()
    }
}

/// Whether sums over the pairs of a task's rows cost less than so many rows of the Hessian.
fn pays_to_defer(Likelihood { panel, seating, .. }: &Likelihood, steady: usize) -> bool {
    let most_tasks = seating.first().map_or(0, |&person| panel.tasks_of(person).len());
    steady * steady >= 8 * panel.alternatives
        && most_tasks * triangle(panel.alternatives) <= MOST_STEADY_PAIRS
}
