//! The last layer: from each class's slots to the parameters, and the sum over latent classes.

use std::array::from_fn;

use electio_numerics::lanes::{Lanes, Load, Simd, Vector};
use fearless_simd_macros::simd;

use super::Conditional;
use super::underlying::characteristic;
use crate::derivatives::{Chain, Derivatives, add_outer, zero};
use crate::integration::Integral;
use crate::{Loading, Model, Panel};

/// The classes of a block of people.
#[derive(Clone, Debug, Default)]
pub(crate) struct Classes {
    members: Vec<Member>,
    /// The log of the probability of each class, before the person's choices are known.
    pub log_priors: Vec<Lanes>,
    /// The log of the joint probability of each class and the choices.
    log_joints: Vec<Lanes>,
    /// The probability of each class, given the choices.
    pub posteriors: Vec<Lanes>,
    /// The gradient of the person's log-likelihood.
    pub scores: Vec<Lanes>,
    own: Derivatives,
    prior_mean: Vec<Lanes>,
}

#[derive(Clone, Debug)]
struct Member {
    membership: Vec<Loading>,
    /// The characteristic of each loading.
    loaded: Vec<Lanes>,
    /// The slots as a function of the parameters.
    slots: Chain,
    /// The first derivatives of that chain that are a characteristic.
    shifts: Vec<(usize, usize)>,
}

impl Classes {
    pub fn new(model: &Model, conditionals: &[Conditional]) -> Self {
        let members =
            model.classes.iter().zip(conditionals).map(|(class, Conditional { underlying, .. })| {
                let mut slots = Chain::default();
                underlying.locations.iter().for_each(|at| slots.declare_first(at.variable, at.parameter));
                for (i, parameter) in underlying.scales.iter().filter_map(|scale| scale.parameter).enumerate()
                {
                    slots.declare_first(underlying.len() + i, parameter);
                }
                let shifts = underlying.locations.iter().enumerate();
                let shifts = shifts.filter_map(|(index, at)| Some((index, at.characteristic?))).collect();
                Member { membership: class.membership.clone(), loaded: Vec::new(), slots, shifts }
            });
        let [log_priors, log_joints, posteriors] = from_fn(|_| vec![Lanes::ZERO; model.classes.len()]);
        Self { members: members.collect(), log_priors, log_joints, posteriors, ..Self::default() }
    }

    /// Turns to other people, and finds their `log_priors`.
    #[simd]
    pub fn set_people<S: Simd>(&mut self, s: S, panel: &Panel, people: &[usize], parameters: &[f64]) {
        for (member, utility) in self.members.iter_mut().zip(&mut self.log_priors) {
            for &(index, on) in &member.shifts {
                member.slots.first[index] = characteristic(panel, Some(on), people);
            }
            member.loaded.clear();
            *utility = Lanes::ZERO;
            for loading in &member.membership {
                let value = characteristic(panel, Some(loading.on), people);
                utility.add_product(value.get(s), parameters[loading.parameter].get(s));
                member.loaded.push(value);
            }
        }
        let total = log_sum_exp(s, &self.log_priors);
        for utility in &mut self.log_priors {
            utility.increase(-total);
        }
    }

    /// Each person's log-likelihood. Adds `weight` times its derivatives to `totals`, and sets `posteriors`
    /// and, if `totals` has a gradient, `scores`.
    #[simd]
    pub fn combine<S: Simd>(
        &mut self,
        s: S,
        integrals: &[Integral],
        weight: &Lanes,
        totals: &mut Derivatives,
    ) -> Lanes {
        for ((joint, prior), integral) in self.log_joints.iter_mut().zip(&self.log_priors).zip(integrals) {
            joint.set(prior.get(s) + integral.log_likelihood.get(s));
        }
        let log_likelihood = log_sum_exp(s, &self.log_joints);
        for (posterior, joint) in self.posteriors.iter_mut().zip(&self.log_joints) {
            posterior.set((joint.get(s) - log_likelihood).exp());
        }
        let size = totals.gradient.len();
        if size == 0 {
            return log_likelihood.lanes();
        }

        // With G_c the gradient of ln(e^membership × likelihood) in class c, the Hessian is the posterior mean
        // of the classes' Hessians, plus the posterior covariance of G, less the prior covariance of the
        // gradient of membership.
        let (weight, has_classes) = (weight.get(s), self.members.len() > 1);
        zero(&mut self.scores, size);
        zero(&mut self.prior_mean, size);
        for (class, (member, integral)) in self.members.iter().zip(integrals).enumerate() {
            let posterior = self.posteriors[class].get(s);
            member.slots.pull_back(s, &integral.derivatives, &(weight * posterior).lanes(), totals);
            zero(&mut self.own.gradient, size);
            if has_classes {
                let prior = self.log_priors[class].get(s).exp();
                for (&Loading { parameter, .. }, value) in member.membership.iter().zip(&member.loaded) {
                    self.own.gradient[parameter].increase(value.get(s));
                    self.prior_mean[parameter].add_product(prior, value.get(s));
                    totals.gradient[parameter].add_product(weight * (posterior - prior), value.get(s));
                }
                add_outer(&mut totals.hessian, -weight * prior, &self.own.gradient);
            }
            member.slots.pull_back(s, &integral.derivatives, &Lanes::splat(1.0), &mut self.own);
            for (score, own) in self.scores.iter_mut().zip(&self.own.gradient) {
                score.add_product(posterior, own.get(s));
            }
            if has_classes {
                add_outer(&mut totals.hessian, weight * posterior, &self.own.gradient);
            }
        }
        if has_classes {
            add_outer(&mut totals.hessian, -weight, &self.scores);
            add_outer(&mut totals.hessian, weight, &self.prior_mean);
            for (score, mean) in self.scores.iter_mut().zip(&self.prior_mean) {
                score.increase(-mean.get(s));
            }
        }
        log_likelihood.lanes()
    }
}

#[inline(always)]
fn log_sum_exp<S: Simd>(s: S, values: &[Lanes]) -> Vector<S> {
    let mut top = values[0].get(s);
    if values.len() == 1 {
        return top;
    }
    for value in values {
        top = top.max(value.get(s));
    }
    let mut sum = 0.0.get(s);
    for value in values {
        sum += (value.get(s) - top).exp();
    }
    // The logarithm would hide a NaN; the product with 0 keeps it.
    sum.mul_add(0.0, top + sum.ln())
}
