//! Whether one model is a special case of another, and how many of its restrictions lie on a boundary.
//!
//! Names only suggest the answer, since `b_time` may multiply other data in each model. So the small model's
//! estimates are put into the large one, which must then give the same likelihood.

use electio_likelihood::{Draws, FixedDraws, Likelihood, Rule, Wanted};
use electio_numerics::sequence::Sequence;

use super::hypotheses::Evidence;
use crate::design::Design;
use crate::error::Result;
use crate::fit::axes::{Axis, MU_LIMITS, Role, axes, is_compared};
use crate::fit::scales::Scales;

/// A spread that has no effect, but keeps every distribution defined.
const NO_SPREAD: f64 = 1e-12;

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
    let target = inner.at_locations(&small.fit.solution.values);
    let mut first = None;
    // An added parameter is absent at 0, but a scale factor or a power may be at 1.
    for (power, factor) in [(1.0, 0.0), (0.0, 0.0), (1.0, 1.0)] {
        let (theta, on_boundary) = outer.embed(small, &inner.design, power, factor);
        if may_nest(small, large) && (outer.at_locations(&theta) - target).abs() <= 1e-7 * target.abs() {
            return Ok(Nesting { is_verified: true, on_boundary });
        }
        first.get_or_insert(on_boundary);
    }
    Ok(Nesting { is_verified: false, on_boundary: first.unwrap_or(0) })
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

    /// The log-likelihood without any spread, which needs no draws.
    fn at_locations(&self, theta: &[f64]) -> f64 {
        let value = |(axis, &value): (&Axis, &f64)| {
            if matches!(axis.role, Role::Spread | Role::Cholesky { .. }) {
                NO_SPREAD * axis.unit
            } else {
                value
            }
        };
        let theta: Vec<f64> = self.axes.iter().zip(theta).map(value).collect();
        let mut draws = Draws::Fixed(FixedDraws { sequence: Sequence::Sobol, count: 1, seed: 0 });
        Likelihood::new(&self.design.model, &self.design.panel)
            .evaluate(&theta, &mut draws, Wanted::VALUE)
            .log_likelihood
    }

    /// This model's parameters where it should equal `small`, and how many restrictions are then on a boundary.
    fn embed(&self, small: &Evidence, inner: &Design, power: f64, factor: f64) -> (Vec<f64>, usize) {
        let (model, panel, solution) = (&self.design.model, &self.design.panel, &small.fit.solution);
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
            let own = solution.names.iter().position(|name| is_counterpart(name, &parameter.name));
            let value =
                match (own.map(|p| (solution.values[p], solution.names[p] == parameter.name)), axis.role) {
                    (Some((value, true)), Role::LogLocation) => value + scale.ln(),
                    (Some((value, false)), Role::LogLocation) => (scale * value.abs()).ln(),
                    (Some((value, _)), Role::Location | Role::Shift) => scale * value,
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
        if theta.iter().any(|value| value.is_nan()) {
            theta.fill(f64::NAN);
        }
        (theta, on_boundary)
    }
}
