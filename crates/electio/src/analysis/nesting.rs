//! Whether one model is a special case of another, and how many of its restrictions lie on a boundary.
//!
//! Names only suggest the answer, since `b_time` may multiply other data in each model. So values of the small
//! model's parameters are put into the large one, which must then give the same likelihood. Both are evaluated at
//! one draw of their random coefficients, so that what is random must be the same too.

use xxhash_rust::xxh3::xxh3_64;

use super::evidence::Evidence;
use crate::description::{Description, Loading, Part, Role};
use crate::design::Design;
use crate::error::Result;
use crate::fit::{MU_LIMITS, Span, spans};
use crate::prediction::Integral;
use crate::spec::{Distribution, DistributionKind, Expr, RuleKind};

/// A spread that has no effect, but keeps every distribution defined.
const NO_SPREAD: f64 = 1e-12;
/// The γ that stands for 0, where regret is a logit.
const NO_GAMMA: f64 = 1e-12;
/// The relative gap between log-likelihoods that are the same. The values that stand for μ's limits leave less.
const SAME: f64 = 1e-7;
/// The most that a parameter is moved off its estimate, in its natural unit.
const OFFSET: f64 = 0.3;
/// The values to try for an added Box-Cox power and an added factor. A parameter is absent at 0, but these may be at 1.
const ABSENT: [(f64, f64); 3] = [(1.0, 0.0), (0.0, 0.0), (1.0, 1.0)];

/// If `small` is a special case of `large`, or is `asserted` to be, how many of its restrictions put a parameter on
/// the edge of its range.
pub(super) fn on_boundary(small: &Evidence, large: &Evidence, asserted: bool) -> Result<Option<usize>> {
    let may_nest = may_nest(small, large);
    if !may_nest && !asserted {
        return Ok(None);
    }
    let (inner, outer) = (Side::new(small)?, Side::new(large)?);
    let estimates = &small.fit.solution.values;
    let probe = inner.near(estimates);
    let target = inner.at_one_draw(&probe);
    let embed = |values: &[f64], absent| outer.embed(&inner.design.description, values, absent);
    let is_borne_out = |&absent: &(f64, f64)| {
        may_nest
            && outer.admits(&embed(estimates, absent).0)
            && are_same(&outer.at_one_draw(&embed(&probe, absent).0), &target, small.fit.mixed)
    };
    let absent = ABSENT.into_iter().find(is_borne_out).or(asserted.then_some(ABSENT[0]));
    Ok(absent.map(|absent| embed(estimates, absent).1))
}

/// Whether the descriptions allow `small` to be a special case of `large`.
fn may_nest(small: &Evidence, large: &Evidence) -> bool {
    let (inner, outer) = (&small.fit.record.description, &large.fit.record.description);
    let is_in_large = |p: usize| (0..outer.parameters.len()).any(|q| is_counterpart(inner, p, outer, q));
    let keeps_distribution = inner.coefficients.iter().all(|own| {
        let other = outer.coefficients.iter().find(|other| other.declared == own.declared);
        own.distribution.is_none_or(|own| {
            other.and_then(|other| other.distribution).is_some_and(|other| other.kind == own.kind)
        })
    });
    let is_panel = small.fit.mixed || !small.fit.classes.is_empty();
    keeps_distribution
        && (!is_panel || small.fit.persons == large.fit.persons)
        && inner.parameters.iter().enumerate().all(|(p, own)| own.fixed.is_some() || is_in_large(p))
}

/// What a parameter is to its instance, in terms that hold across models.
#[derive(PartialEq)]
enum Meaning<'a> {
    Value,
    Mean {
        of_log: bool,
    },
    Deviation {
        of_log: bool,
    },
    HalfWidth,
    Shift(&'a Expr),
    /// Its loading on the draw of another instance.
    Loading(&'a str),
}

fn meaning(description: &Description, p: usize) -> Meaning<'_> {
    let parameter = &description.parameters[p];
    let instance = &description.instances[parameter.instance];
    let on = |all: &[Loading]| all.iter().find(|own| own.parameter == p).expect("its instance lists it").on;
    match (parameter.part, description.coefficient_of(parameter).distribution.map(|own| own.kind)) {
        (Part::Shift, _) => Meaning::Shift(&description.characteristics[on(&instance.shifts)].data),
        (Part::OffDiagonal, _) => Meaning::Loading(&description.instances[on(&instance.spread)].name),
        (_, None) => Meaning::Value,
        (Part::Location, Some(kind)) => Meaning::Mean { of_log: kind.is_lognormal() },
        (_, Some(DistributionKind::Uniform | DistributionKind::Triangular)) => Meaning::HalfWidth,
        (_, Some(kind)) => Meaning::Deviation { of_log: kind.is_lognormal() },
    }
}

/// Whether parameter `p` of one model and `q` of another mean the same to the same instance. A coefficient that is
/// not random also corresponds to the location of one that is.
fn is_counterpart(inner: &Description, p: usize, outer: &Description, q: usize) -> bool {
    inner.instances[inner.parameters[p].instance].name == outer.instances[outer.parameters[q].instance].name
        && match (meaning(inner, p), meaning(outer, q)) {
            (Meaning::Value, Meaning::Mean { .. }) => true,
            (small, large) => small == large,
        }
}

/// Whether two log-likelihoods agree. Where tasks share a draw, they must also be grouped into the same people.
fn are_same(a: &Integral, b: &Integral, by_person: bool) -> bool {
    let is_close = |a: f64, b: f64| (a - b).abs() <= SAME * b.abs();
    // A sum of squares depends on the grouping, but not on the order of people.
    let squares = |at: &Integral| at.persons.iter().map(|own| own * own).sum::<f64>();
    is_close(a.log_likelihood, b.log_likelihood) && (!by_person || is_close(squares(a), squares(b)))
}

/// A number from 0.5 to 1 that depends on a name alone, so that no two effects are alike by chance.
fn arbitrary(name: &str) -> f64 {
    0.5 + 0.5 * xxh3_64(name.as_bytes()) as f64 / u64::MAX as f64
}

struct Side {
    design: Design,
    spans: Vec<Span>,
}

impl Side {
    fn new(evidence: &Evidence) -> Result<Self> {
        let design =
            Design::for_prediction(&evidence.spec, evidence.sample, &evidence.fit.record.vocabulary)?;
        Ok(Self { spans: spans(&design), design })
    }

    /// A point near the estimates. At the estimates themselves a spread of 0 or a λ of 1 would hide its part of the model.
    fn near(&self, estimates: &[f64]) -> Vec<f64> {
        let moved = |p: usize| {
            let (parameter, span, value) =
                (&self.design.description.parameters[p], &self.spans[p], estimates[p]);
            let step = (OFFSET * arbitrary(&parameter.name) * span.unit).copysign(value);
            let is_allowed =
                |moved: &f64| parameter.fixed.is_none() && (span.lower..=span.upper).contains(moved);
            [value + step, value - step].into_iter().find(is_allowed).unwrap_or(value)
        };
        (0..estimates.len()).map(moved).collect()
    }

    /// Whether the bounds allow these values.
    fn admits(&self, theta: &[f64]) -> bool {
        let parameters = &self.design.description.parameters;
        parameters.iter().zip(theta).all(|(own, value)| (own.lower..=own.upper).contains(value))
    }

    /// The log-likelihood if everyone had the same draw, which depends on the names of the coefficients alone.
    fn at_one_draw(&self, theta: &[f64]) -> Integral {
        let (description, mut moved) = (&self.design.description, theta.to_vec());
        let draw = |instance: usize| {
            let coefficient = &description.coefficients[description.instances[instance].coefficient];
            // On the other side a censored coefficient might be 0.
            let side = coefficient.distribution.filter(|own| !own.is_lognormal()).map_or(1.0, |own| own.sign);
            side * arbitrary(&coefficient.name)
        };
        for instance in &description.instances {
            for loading in &instance.spread {
                moved[instance.location] += theta[loading.parameter] * draw(loading.on);
                moved[loading.parameter] = NO_SPREAD * self.spans[loading.parameter].unit;
            }
        }
        Integral::at_one_draw(&self.design, &moved)
    }

    /// This model's parameters where it should equal `inner` at `values`, and how many restrictions are then on a
    /// boundary. A parameter that cannot take its value is NaN.
    fn embed(&self, inner: &Description, values: &[f64], (power, factor): (f64, f64)) -> (Vec<f64>, usize) {
        let outer = &self.design.description;
        let mean_choice_set = self.design.cells().count() as f64
            / self.design.people().map(|(_, own)| own.len()).sum::<usize>() as f64;
        let (mut theta, mut on_boundary) = (Vec::new(), 0);
        for (q, (parameter, span)) in outer.parameters.iter().zip(&self.spans).enumerate() {
            let (instance, coefficient) =
                (&outer.instances[parameter.instance], outer.coefficient_of(parameter));
            let (k, class) = (instance.coefficient, instance.classes[0]);
            let rule = inner.classes.get(class).map_or(RuleKind::Rum, |own| own.rule);
            // In its limits regret is a logit whose coefficients are J / 2 or J times as large.
            let is_limit =
                rule == RuleKind::Rum && outer.classes[class].rule != RuleKind::Rum && outer.is_compared(k);
            let limit = if outer.with_role(Role::Mu).is_some() { 2.0 } else { 1.0 } / mean_choice_set;
            let scale = if is_limit && coefficient.role == Role::Utility { limit } else { 1.0 };
            let is_log = coefficient.distribution.is_some_and(Distribution::is_lognormal);
            let is_log_mean = is_log && parameter.part == Part::Location;

            let own = (0..inner.parameters.len()).find(|&p| is_counterpart(inner, p, outer, q));
            let value = match own {
                Some(p) if is_log_mean && meaning(inner, p) == Meaning::Value => {
                    (scale * values[p].abs()).ln()
                }
                Some(p) if is_log_mean => values[p] + scale.ln(),
                Some(p) => values[p] * if is_log { 1.0 } else { scale },
                None if parameter.part != Part::Location || is_log => 0.0,
                None => match (coefficient.role, rule) {
                    (Role::Mu, RuleKind::Rum) => MU_LIMITS.1,
                    (Role::Mu, RuleKind::Rrm | RuleKind::GRrm) | (Role::Lambda, _) => 1.0,
                    (Role::Mu, _) => MU_LIMITS.0,
                    (Role::Gamma, RuleKind::Rum) => NO_GAMMA,
                    (Role::Gamma, _) => 1.0,
                    (Role::Power, _) => power,
                    (Role::Utility, _) if !outer.terms.iter().any(|term| term.coefficients == [k]) => factor,
                    _ => 0.0,
                },
            };
            let own_fixed = own.map(|p| inner.parameters[p].fixed);
            let is_restricted = parameter.fixed.is_none() && own_fixed.is_none_or(|fixed| fixed.is_some());
            let is_spread = matches!(parameter.part, Part::Spread | Part::Diagonal);
            let is_edge = if is_spread { value == 0.0 } else { value <= span.lower || value >= span.upper };
            on_boundary += usize::from(is_restricted && is_edge);
            // What the large model fixes, it cannot share with a small one that estimates it.
            // A fixed value and a fixed log-mean are on different scales, so the likelihoods decide between them.
            let differs = |fixed: Option<f64>| !(is_log_mean && fixed.is_some()) && fixed != parameter.fixed;
            let is_lost = parameter.fixed.is_some() && own_fixed.is_some_and(differs);
            theta.push(if is_lost { f64::NAN } else { parameter.fixed.unwrap_or(value) });
        }
        (theta, on_boundary)
    }
}
