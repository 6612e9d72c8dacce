//! Whether one model is a special case of another, and how many of its restrictions lie on a boundary.
//!
//! Names only suggest the answer, since `b_time` may multiply other data in each model. So values of the small
//! model's parameters are put into the large one, which must then give the same likelihood. Both are evaluated at
//! one draw of their random coefficients, so that what is random must be the same too.

use electio_likelihood::{Distribution, Draws, Evaluation, FixedDraws, Likelihood, Rule, Wanted};
use electio_numerics::sequence::Sequence;
use xxhash_rust::xxh3::xxh3_64;

use super::hypotheses::Evidence;
use crate::design::Design;
use crate::error::Result;
use crate::fit::axes::{Axis, MU_LIMITS, Role, axes, is_compared};
use crate::fit::scales::Scales;

/// A spread that has no effect, but keeps every distribution defined.
const NO_SPREAD: f64 = 1e-12;
/// The relative gap between log-likelihoods that are the same. The values that stand for μ's limits leave less.
const SAME: f64 = 1e-7;
/// The most that a parameter is moved off its estimate, in its natural unit.
const OFFSET: f64 = 0.3;

/// How a small model sits in a large one.
pub(super) struct Nesting {
    /// Whether the likelihoods bear it out.
    pub is_verified: bool,
    /// The restrictions that put a parameter on the edge of its range.
    pub on_boundary: usize,
}

/// Whether the names of the parameters allow `small` to be a special case of `large`.
pub(super) fn may_nest(small: &Evidence, large: &Evidence) -> bool {
    let is_in_large =
        |name: &String| large.fit.solution.names.iter().any(|other| is_counterpart(name, other));
    let is_fixed = |name: &String| small.fit.parameter(name).is_some_and(|parameter| parameter.fixed);
    let keeps_distribution = small.spec.coefficients.iter().all(|own| {
        own.distribution.is_none()
            || large.spec.coefficient(&own.name).is_some_and(|other| other.distribution == own.distribution)
    });
    let is_panel = small.fit.mixed || !small.fit.classes.is_empty();
    keeps_distribution
        && (!is_panel || small.fit.persons == large.fit.persons)
        && small.fit.solution.names.iter().all(|name| is_in_large(name) || is_fixed(name))
}

/// A coefficient that is not random corresponds to the location of one that is.
fn is_counterpart(small: &str, large: &str) -> bool {
    matches!(large.strip_prefix(small), Some("" | ".mean" | ".log_mean"))
}

pub(super) fn examine(small: &Evidence, large: &Evidence) -> Result<Nesting> {
    let (inner, outer) = (Side::new(small)?, Side::new(large)?);
    let estimates = &small.fit.solution.values;
    let probe = inner.near(estimates);
    let target = inner.at_one_draw(&probe);
    let mut first = None;
    // An added parameter is absent at 0, but a scale factor or a power may be at 1.
    for (power, factor) in [(1.0, 0.0), (0.0, 0.0), (1.0, 1.0)] {
        let embed = |values: &[f64]| outer.embed(&inner.design, values, power, factor);
        let (theta, on_boundary) = embed(estimates);
        if may_nest(small, large)
            && outer.admits(&theta)
            && are_same(&outer.at_one_draw(&embed(&probe).0), &target, small.fit.mixed)
        {
            return Ok(Nesting { is_verified: true, on_boundary });
        }
        first.get_or_insert(on_boundary);
    }
    Ok(Nesting { is_verified: false, on_boundary: first.unwrap_or(0) })
}

/// Whether two log-likelihoods agree. Where tasks share a draw, they must also be grouped into the same people.
fn are_same(a: &Evaluation, b: &Evaluation, by_person: bool) -> bool {
    let is_close = |a: f64, b: f64| (a - b).abs() <= SAME * b.abs();
    // A sum of squares depends on the grouping, but not on the order of people.
    let squares = |at: &Evaluation| at.persons.iter().map(|own| own * own).sum::<f64>();
    is_close(a.log_likelihood, b.log_likelihood) && (!by_person || is_close(squares(a), squares(b)))
}

/// A number from 0.5 to 1 that depends on a name alone, so that no two effects are alike by chance.
fn arbitrary(name: &str) -> f64 {
    0.5 + 0.5 * xxh3_64(name.as_bytes()) as f64 / u64::MAX as f64
}

struct Side {
    design: Design,
    axes: Vec<Axis>,
}

fn is_spread(role: Role) -> bool {
    matches!(role, Role::Spread | Role::Cholesky { is_diagonal: true })
}

impl Side {
    fn new(evidence: &Evidence) -> Result<Self> {
        let design =
            Design::for_prediction(&evidence.spec, evidence.sample, &evidence.fit.record.vocabulary)?;
        Ok(Self {
            axes: axes(
                &electio_likelihood::Likelihood::new(&design.model, &design.panel),
                &design.parameters,
                &Scales::new(&design),
            ),
            design,
        })
    }

    /// A point near the estimates. At the estimates themselves a spread of 0 or a λ of 1 would hide its part of the model.
    fn near(&self, estimates: &[f64]) -> Vec<f64> {
        let moved = |p: usize| {
            let (parameter, axis, value) = (&self.design.parameters[p], &self.axes[p], estimates[p]);
            let step = (OFFSET * arbitrary(&parameter.name) * axis.unit).copysign(value);
            let is_allowed =
                |moved: &f64| parameter.fixed.is_none() && (axis.lower..=axis.upper).contains(moved);
            [value + step, value - step].into_iter().find(is_allowed).unwrap_or(value)
        };
        (0..estimates.len()).map(moved).collect()
    }

    /// Whether the bounds allow these values.
    fn admits(&self, theta: &[f64]) -> bool {
        self.design.parameters.iter().zip(theta).all(|(own, value)| (own.lower..=own.upper).contains(value))
    }

    /// The log-likelihood if everyone had the same draw, which depends on the names of the coefficients alone.
    fn at_one_draw(&self, theta: &[f64]) -> Evaluation {
        let Design { model, panel, coefficients: names, .. } = &self.design;
        let mut moved = theta.to_vec();
        for class in &model.classes {
            let mut draw = vec![0.0; class.dimensions()];
            for (coefficient, name) in class.coefficients.iter().zip(names) {
                // On the other side a censored coefficient might be 0.
                let side = match coefficient.distribution {
                    Distribution::Censored { sign } | Distribution::Truncated { sign } => sign,
                    _ => 1.0,
                };
                coefficient.spread.last().inspect(|own| draw[own.on] = side * arbitrary(name));
            }
            for coefficient in class.coefficients.iter().filter(|own| !own.spread.is_empty()) {
                moved[coefficient.location] = theta[coefficient.location];
                for loading in &coefficient.spread {
                    moved[coefficient.location] += theta[loading.parameter] * draw[loading.on];
                    moved[loading.parameter] = NO_SPREAD * self.axes[loading.parameter].unit;
                }
            }
        }
        let mut draws = Draws::Fixed(FixedDraws { sequence: Sequence::Sobol, count: 1, seed: 0 });
        Likelihood::new(model, panel).evaluate(&moved, &mut draws, Wanted::PERSONS)
    }

    /// This model's parameters where it should equal `inner` at `values`, and how many restrictions are then on a
    /// boundary. A parameter that cannot take its value is NaN.
    fn embed(&self, inner: &Design, values: &[f64], power: f64, factor: f64) -> (Vec<f64>, usize) {
        let (model, panel) = (&self.design.model, &self.design.panel);
        let size = 1.0 + panel.row_alternative.len() as f64 / panel.tasks() as f64;
        let (mut theta, mut on_boundary) = (Vec::new(), 0);
        for (parameter, axis) in self.design.parameters.iter().zip(&self.axes) {
            let (c, k) = axis.owner;
            let rule = inner.model.classes.get(c).map_or(&Rule::Utility, |class| &class.rule);
            let (mu, gamma) = match rule {
                Rule::Utility => (MU_LIMITS.1, 0.0),
                Rule::Regret(regret) if regret.mu == electio_likelihood::Setting::Constant(1.0) => (1.0, 1.0),
                Rule::Regret(_) => (MU_LIMITS.0, 1.0),
            };
            // In its limits regret is a logit whose coefficients are J / 2 or J times as large.
            let is_limit = *rule == Rule::Utility && is_compared(model, &model.classes[c], k);
            let has_mu = self.axes.iter().any(|other| other.role == Role::Mu);
            let scale = if !is_limit {
                1.0
            } else if has_mu {
                2.0 / size
            } else {
                1.0 / size
            };
            let is_log = (model.classes[c].coefficients.get(k))
                .is_some_and(|own| matches!(own.distribution, Distribution::Lognormal { .. }));
            let own = inner.parameters.iter().position(|own| is_counterpart(&own.name, &parameter.name));
            let value =
                match (own.map(|p| (values[p], inner.parameters[p].name == parameter.name)), axis.role) {
                    (Some((value, true)), Role::LogLocation) => value + scale.ln(),
                    (Some((value, false)), Role::LogLocation) => (scale * value.abs()).ln(),
                    (
                        Some((value, _)),
                        Role::Location | Role::Shift | Role::Spread | Role::Cholesky { .. },
                    ) if !is_log => scale * value,
                    (Some((value, _)), _) => value,
                    (None, Role::Mu) => mu,
                    (None, Role::Gamma) => f64::max(gamma, 1e-12),
                    (None, Role::Lambda) => 1.0,
                    (None, Role::Power) => power,
                    (None, Role::Location) if !model.terms.iter().any(|term| *term == [k]) => factor,
                    (None, _) => 0.0,
                };
            let is_restricted =
                parameter.fixed.is_none() && own.is_none_or(|p| inner.parameters[p].fixed.is_some());
            let is_edge =
                if is_spread(axis.role) { value == 0.0 } else { value <= axis.lower || value >= axis.upper };
            on_boundary += usize::from(is_restricted && is_edge);
            // What the large model fixes, it cannot share with a small one that estimates it.
            // A fixed value and a fixed log-mean are on different scales, so the likelihoods decide between them.
            let is_lost = parameter.fixed.is_some()
                && own.is_some_and(|p| match (inner.parameters[p].fixed, axis.role) {
                    (Some(_), Role::LogLocation) => false,
                    (fixed, _) => fixed != parameter.fixed,
                });
            theta.push(if is_lost { f64::NAN } else { parameter.fixed.unwrap_or(value) });
        }
        (theta, on_boundary)
    }
}
