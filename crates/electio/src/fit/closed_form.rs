//! Fitting a model without random coefficients, which is also where every mixed model starts.

use electio_likelihood::{Distribution, Model, Rule, Setting};
use electio_numerics::trust_region::Stop;

use super::axes::{Role, is_compared};
use super::problem::{Climb, Peak, Problem, no_draws};
use super::scales::{linearised, plain_terms, resolve};
use super::signs::NEGLIGIBLE;
use crate::description::Parameter;

/// A simpler model over the same parameter vector.
pub(crate) struct Reduced {
    pub model: Model,
    pub parameters: Vec<Parameter>,
}

impl Reduced {
    /// A copy of the whole model, to change.
    pub fn same(problem: &Problem) -> Self {
        Self { model: problem.likelihood.model.clone(), parameters: problem.parameters.to_vec() }
    }

    /// The model without the user's start values.
    pub fn without_starts(problem: &Problem) -> Self {
        let mut reduced = Self::same(problem);
        reduced.parameters.iter_mut().for_each(|parameter| parameter.start = None);
        reduced
    }

    /// The model with every spread at 0.
    pub fn without_spread(problem: &Problem) -> Self {
        Self::with_values(problem, |_| true)
    }

    /// The model in which the coefficients with these locations are plain values of either sign.
    pub fn with_free_values(problem: &Problem, locations: &[usize]) -> Self {
        let mut reduced = Self::with_values(problem, |location| locations.contains(&location));
        for &p in locations {
            (reduced.parameters[p].lower, reduced.parameters[p].upper) = (f64::NEG_INFINITY, f64::INFINITY);
        }
        reduced
    }

    /// The model in which the coefficients with the chosen locations are not random. A log-mean becomes the
    /// coefficient's value.
    pub fn with_values(problem: &Problem, is_chosen: impl Fn(usize) -> bool) -> Self {
        let Self { mut model, mut parameters } = Self::same(problem);
        for class in &mut model.classes {
            let mut dropped = Vec::new();
            for coefficient in class.coefficients.iter_mut().filter(|own| is_chosen(own.location)) {
                let Some(own) = coefficient.spread.last() else { continue };
                dropped.push(own.on);
                let p = coefficient.location;
                if let Some(parameter) = as_value(coefficient.distribution, &problem.parameters[p]) {
                    parameters[p] = parameter;
                    coefficient.shifts.clear();
                }
                coefficient.distribution = Distribution::Point;
                coefficient.spread.clear();
            }
            for spread in class.coefficients.iter_mut().map(|coefficient| &mut coefficient.spread) {
                spread.retain(|loading| !dropped.contains(&loading.on));
                spread.iter_mut().for_each(|l| l.on -= dropped.iter().filter(|&&d| d < l.on).count());
            }
        }
        Self { model, parameters }
    }

    /// The parameters of the whole model that give this one at `theta`.
    pub fn embed(&self, whole: &Problem, theta: &[f64]) -> Vec<f64> {
        let own = self.problem(whole).axes;
        let value = |p: usize| match (own[p].role, whole.axes[p].role) {
            (Role::Unused, _) => 0.0,
            (Role::Location | Role::Mu, Role::LogLocation) => {
                theta[p].abs().max(NEGLIGIBLE * whole.scales.units[own[p].owner.1]).ln()
            }
            _ => theta[p],
        };
        (0..theta.len()).map(|p| whole.parameters[p].fixed.unwrap_or_else(|| value(p))).collect()
    }

    /// The model without its last class.
    pub fn without_last_class(problem: &Problem) -> Self {
        let mut reduced = Self::same(problem);
        reduced.model.classes.pop();
        if let [only] = &mut reduced.model.classes[..] {
            only.membership.clear();
        }
        reduced
    }

    /// One class of a model on its own.
    pub fn one_class(problem: &Problem, class: usize) -> Self {
        let mut model = problem.likelihood.model.clone();
        model.classes = vec![model.classes.swap_remove(class)];
        model.classes[0].membership.clear();
        Self { model, parameters: problem.parameters.to_vec() }
    }

    /// The reduced model on the data of the whole one.
    pub fn problem<'a>(&'a self, whole: &Problem<'a>) -> Problem<'a> {
        let mut problem =
            Problem::new(&self.model, whole.likelihood.panel, &self.parameters, whole.scales, whole.progress);
        if whole.has_free_cholesky_signs {
            problem.free_cholesky_signs();
        }
        problem
    }
}

/// The location of a signed distribution as the value of a coefficient that is not random.
fn as_value(distribution: Distribution, location: &Parameter) -> Option<Parameter> {
    let value = |location: f64| match distribution {
        Distribution::Lognormal { sign } => Some(sign * location.exp()),
        Distribution::Censored { sign } | Distribution::Truncated { sign } => {
            Some(sign * (sign * location).max(0.0))
        }
        _ => None,
    };
    let ends = [value(location.lower)?, value(location.upper)?];
    Some(Parameter {
        start: location.start.and_then(value),
        fixed: location.fixed.and_then(value),
        lower: ends[0].min(ends[1]),
        upper: ends[0].max(ends[1]),
        ..location.clone()
    })
}

/// The user's values, and neutral ones for the rest.
pub(crate) fn neutral_start(problem: &Problem) -> Vec<f64> {
    let value = |(parameter, axis): (&Parameter, &super::axes::Axis)| {
        let neutral =
            if matches!(axis.role, Role::Mu | Role::Gamma | Role::Lambda | Role::Power) { 1.0 } else { 0.0 };
        parameter.fixed.unwrap_or(axis.clamp(parameter.start.unwrap_or(neutral)))
    };
    problem.parameters.iter().zip(&problem.axes).map(value).collect()
}

/// The peaks that a model of one class reaches from its default starts.
pub(crate) fn peaks(problem: &Problem) -> Vec<Peak> {
    let starts = start_products(problem, neutral_start(problem));
    starts.into_iter().flat_map(|start| peaks_from(problem, start)).collect()
}

fn peaks_from(problem: &Problem, mut start: Vec<f64>) -> Vec<Peak> {
    start_pure_regret(problem, &mut start);
    let shapes = problem.free(|role| matches!(role, Role::Mu | Role::Gamma | Role::Lambda | Role::Power));
    if shapes.is_empty() {
        return vec![climb(problem, &start, Climb::EXACT)];
    }
    // While the slopes are 0 a shape has no effect, so they are found first.
    let first = problem.climb(&start, &mut no_draws(), Climb { held: &shapes, ..Climb::ROUGH }).theta;
    let others = other_shapes(problem, &first, &[0.1, 1.0, 10.0]);
    std::iter::once(&first).chain(&others).map(|start| climb_from_profile(problem, start)).collect()
}

/// Starts with a μ at each of `mus`, or a γ elsewhere. The likelihood is flat at the ends of both, and may peak
/// there and inside.
pub(crate) fn other_shapes(problem: &Problem, theta: &[f64], mus: &[f64]) -> Vec<Vec<f64>> {
    let mut starts = Vec::new();
    for p in problem.free(|role| matches!(role, Role::Mu | Role::Gamma)) {
        let values = if problem.axes[p].role == Role::Mu { mus } else { &[0.1, 0.9] };
        for value in values.iter().map(|value| value.max(problem.axes[p].lower).min(problem.axes[p].upper)) {
            if (value / theta[p]).ln().abs() > 1.1 {
                let mut start = theta.to_vec();
                start[p] = value;
                starts.push(start);
            }
        }
    }
    starts
}

/// Climbs with μ and γ held, and then in short steps with them free, so as not to jump over a nearby peak.
pub(crate) fn climb_from_profile(problem: &Problem, start: &[f64]) -> Peak {
    let shapes = problem.free(|role| matches!(role, Role::Mu | Role::Gamma));
    if shapes.is_empty() {
        return climb(problem, start, Climb::EXACT);
    }
    let profile = problem.climb(start, &mut no_draws(), Climb { held: &shapes, ..Climb::ROUGH });
    let mut cautious = Climb::EXACT;
    cautious.options.radius = 0.3;
    climb(problem, &profile.theta, cautious)
}

/// Climbs, and stops on any kink that pure regret has at a coefficient of 0.
pub(crate) fn climb(problem: &Problem, start: &[f64], how: Climb) -> Peak {
    let peak = problem.climb(start, &mut no_draws(), how);
    if peak.stop != Stop::Stalled {
        return peak;
    }
    let model = problem.likelihood.model;
    let mut theta = peak.theta.clone();
    let mut held = how.held.to_vec();
    for p in problem.free(|role| role == Role::Location) {
        let (class, k) = problem.axes[p].owner;
        let is_at_zero = theta[p].abs() < 1e-4 * problem.axes[p].unit && !held.contains(&p);
        if is_at_zero && problem.is_pure_regret(class, &theta) && is_compared(model, &model.classes[class], k)
        {
            theta[p] = 0.0;
            held.push(p);
        }
    }
    if held.len() == how.held.len() { peak } else { climb(problem, &theta, Climb { held: &held, ..how }) }
}

/// Products of coefficients have a saddle at 0, and a pole where a scale changes sign. So the logit with a free
/// multiplier for each term is fitted, which is concave, and the coefficients are read off its multipliers.
///
/// With more multipliers than coefficients, as with pooled scales, they may contradict each other. A second start
/// then has each scale at 1, and the rest fitted to that.
fn start_products(problem: &Problem, mut start: Vec<f64>) -> Vec<Vec<f64>> {
    let model = problem.likelihood.model;
    if plain_terms(model).all(|(_, factors)| factors.len() < 2) {
        return vec![start];
    }
    let location = |k: usize| model.classes[0].coefficients[k].location;
    let mut values: Vec<Option<f64>> =
        (0..problem.scales.units.len()).map(|k| problem.parameters[location(k)].fixed).collect();
    let variance = |column: usize| problem.scales.covariance[(column, column)];

    let mut linear = Reduced { model: linearised(model), parameters: problem.parameters.to_vec() };
    let mut scales = problem.scales.clone();
    scales.units = (0..model.terms.len()).map(|column| variance(column).max(1e-200).sqrt().recip()).collect();
    let mut theta = start.to_vec();
    for (column, factors) in model.terms.iter().enumerate() {
        let is_plain = plain_terms(model).any(|(plain, _)| plain == column);
        let fixed = if is_plain { factors.iter().map(|&k| values[k]).product() } else { Some(0.0) };
        let (lower, upper) = (f64::NEG_INFINITY, f64::INFINITY);
        linear.parameters.push(Parameter {
            start: None,
            fixed,
            lower,
            upper,
            ..problem.parameters[0].clone()
        });
        theta.push(fixed.unwrap_or(0.0));
    }
    let linear =
        Problem::new(&linear.model, problem.likelihood.panel, &linear.parameters, &scales, problem.progress);
    let multipliers =
        linear.climb(&theta, &mut no_draws(), Climb::EXACT.within(15)).theta.split_off(model.parameters);

    let mut with_unit_scales = start.clone();
    resolve(model, &problem.scales.covariance, &mut values, |k, terms| {
        let axis = &problem.axes[location(k)];
        let sum = |f: &dyn Fn(usize, f64) -> f64| {
            terms.iter().map(|&(column, others)| variance(column) * others * f(column, others)).sum::<f64>()
        };
        let fitted = sum(&|column, _| multipliers[column]) / sum(&|_, others| others);
        let is_usable = fitted.is_normal() && fitted > axis.lower && fitted < axis.upper;
        let inside = (if axis.upper <= 0.0 { -axis.unit } else { axis.unit }).max(axis.lower).min(axis.upper);
        start[location(k)] =
            if is_usable { fitted } else { problem.parameters[location(k)].start.unwrap_or(inside) };
        start[location(k)]
    });

    let terms = plain_terms(model).filter(|&(column, _)| variance(column) > 0.0).map(|(_, factors)| factors);
    let free = problem.free(|role| role == Role::Location);
    if terms.clone().count() <= free.len() {
        return vec![start];
    }
    let uses = |k: usize| terms.clone().filter(move |factors| factors.contains(&k));
    // A scale never stands alone, and multiplies a coefficient that does or that has fewer uses.
    let rank = |k: usize| (uses(k).all(|factors| factors.len() > 1), uses(k).count());
    let is_scale = |&p: &usize| {
        let k = problem.axes[p].owner.1;
        rank(k).0 && uses(k).flatten().any(|&other| rank(other) < rank(k))
    };
    let held: Vec<usize> = free.into_iter().filter(is_scale).collect();
    held.iter().for_each(|&p| with_unit_scales[p] = problem.axes[p].clamp(1.0));
    vec![
        start,
        problem.climb(&with_unit_scales, &mut no_draws(), Climb { held: &held, ..Climb::ROUGH }).theta,
    ]
}

/// Pure regret has a kink at 0, so it starts from classical regret.
fn start_pure_regret(problem: &Problem, start: &mut Vec<f64>) {
    if problem.is_pure_regret(0, start) {
        let mut classical = Reduced::one_class(problem, 0);
        if let Rule::Regret(regret) = &mut classical.model.classes[0].rule {
            regret.mu = Setting::Constant(1.0);
        }
        *start = classical.problem(problem).climb(start, &mut no_draws(), Climb::ROUGH).theta;
    }
}
