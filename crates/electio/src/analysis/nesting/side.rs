//! One of two models, and its likelihood at single draws.

use xxhash_rust::xxh3::xxh3_64;

use crate::analysis::evidence::Evidence;
use crate::description::{Coefficient, Role};
use crate::design::Design;
use crate::error::Result;
use crate::fit::{Span, spans};
use crate::prediction::Integral;
use crate::spec::DistributionKind;

/// A spread that has no effect, but keeps every distribution defined.
const NO_SPREAD: f64 = 1e-12;
/// The relative gap between log-likelihoods that are the same. The values that stand for μ's limits leave less.
const SAME: f64 = 1e-7;
/// The most that a parameter is moved off its estimate, in its natural unit.
const OFFSET: f64 = 0.3;
/// The sizes of the draws at which functions are compared. At a single draw, `abs(z)` would pass for `z`.
pub(super) const REACHES: [f64; 4] = [1.0, -1.0, 3.0, -3.0];
/// A λ may exceed its parent's by this much from rounding.
pub(super) const ROUNDING: f64 = 1e-9;

/// Whether two log-likelihoods agree. Where tasks share a draw, they must also be grouped into the same people.
pub(super) fn are_same(a: &Integral, b: &Integral, by_person: bool) -> bool {
    let is_close = |a: f64, b: f64| (a - b).abs() <= SAME * b.abs();
    // A sum of squares depends on the grouping, but not on the order of people.
    let squares = |at: &Integral| at.persons.iter().map(|own| own * own).sum::<f64>();
    is_close(a.log_likelihood, b.log_likelihood) && (!by_person || is_close(squares(a), squares(b)))
}

/// A number from 0.5 to 1 that depends on a name alone, so that no two effects are alike by chance.
fn arbitrary(name: &str) -> f64 {
    0.5 + 0.5 * xxh3_64(name.as_bytes()) as f64 / u64::MAX as f64
}

pub(super) struct Side {
    pub design: Design,
    pub spans: Vec<Span>,
}

impl Side {
    pub fn new(evidence: &Evidence) -> Result<Self> {
        let design =
            Design::for_prediction(&evidence.spec, evidence.sample, &evidence.fit.record.vocabulary)?;
        Ok(Self { spans: spans(&design), design })
    }

    /// A step of one parameter that has a clear effect.
    pub fn step(&self, p: usize) -> f64 {
        OFFSET * arbitrary(&self.design.description.parameters[p].name) * self.spans[p].unit
    }

    /// A value of one parameter near `value`, unless it cannot move.
    pub fn moved(&self, p: usize, value: f64) -> f64 {
        let (span, step) = (&self.spans[p], self.step(p).copysign(value));
        let is_free = self.design.description.parameters[p].fixed.is_none();
        let is_allowed = |moved: &f64| is_free && (span.lower..=span.upper).contains(moved);
        [value + step, value - step].into_iter().find(is_allowed).unwrap_or(value)
    }

    /// A point near the estimates. At the estimates themselves a spread of 0 or a λ of 1 would hide its part of the model.
    pub fn near(&self, estimates: &[f64]) -> Vec<f64> {
        let mut near = estimates.to_vec();
        for p in 0..near.len() {
            near[p] = self.moved(p, estimates[p]);
            if self.shares(&near).any(|share| share < 0.0) {
                near[p] = estimates[p] / 2.0;
            }
        }
        near
    }

    /// Each share of an alternative in a nest, once for all the classes that have it in common.
    pub fn shares(&self, theta: &[f64]) -> impl Iterator<Item = f64> {
        let description = &self.design.description;
        let shares = description.links.iter().flatten().filter_map(|link| link.share);
        shares.flat_map(move |k| {
            let copies =
                description.sources(k).into_iter().map(|k| description.instances_of(k).count()).max();
            (0..copies.unwrap_or(1)).map(move |class| description.values_at(theta, class, 0.0)[k])
        })
    }

    /// Each parameter that is a λ, with the other one that it may not exceed.
    pub fn ordered_lambdas(&self) -> Vec<(usize, usize)> {
        let description = &self.design.description;
        let of_class = |class: usize| {
            description.nests.iter().filter(|nest| !nest.may_exceed_parent).filter_map(move |nest| {
                let location = |k: usize| description.instance(class, k).map(|own| own.location);
                location(nest.lambda).zip(location(description.nests[nest.parent?].lambda))
            })
        };
        (0..description.classes.len()).flat_map(of_class).filter(|(own, parent)| own != parent).collect()
    }

    /// Whether the bounds allow these values.
    pub fn admits(&self, theta: &[f64]) -> bool {
        let parameters = &self.design.description.parameters;
        parameters.iter().zip(theta).all(|(own, value)| (own.lower..=own.upper).contains(value))
            && self.ordered_lambdas().iter().all(|&(own, parent)| theta[own] <= theta[parent] + ROUNDING)
            && self.shares(theta).all(|share| share >= -ROUNDING)
    }

    /// The log-likelihood if everyone had the same draw, which depends on the names of the coefficients and on one of
    /// the [`REACHES`] alone.
    pub fn at_one_draw(&self, theta: &[f64], reach: f64) -> Integral {
        let (description, mut moved) = (&self.design.description, theta.to_vec());
        for instance in &description.instances {
            for loading in &instance.spread {
                let drawn = &description.coefficients[description.instances[loading.on].coefficient];
                moved[instance.location] += theta[loading.parameter] * draw(drawn, reach);
                moved[loading.parameter] = NO_SPREAD * self.spans[loading.parameter].unit;
            }
        }
        Integral::at_one_draw(&self.design, &moved)
    }
}

fn draw(coefficient: &Coefficient, reach: f64) -> f64 {
    let size = arbitrary(&coefficient.name);
    match coefficient.distribution {
        _ if coefficient.role == Role::Mu => size,
        Some(own) if matches!(own.kind, DistributionKind::Uniform | DistributionKind::Triangular) => {
            size * reach.signum()
        }
        // On the other side a censored coefficient might be 0.
        Some(own) if !own.is_lognormal() => own.sign * size * reach,
        _ => size * reach,
    }
}
