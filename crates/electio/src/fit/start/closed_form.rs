//! The starts of a model without random coefficients, whose optimum is also where every mixed model starts.

use electio_likelihood::{Rule, Setting};

use super::neutral_start;
use crate::description::{Parameter, Role};
use crate::fit::problem::Problem;
use crate::fit::problem::axes::AxisRole;
use crate::fit::problem::identification::repeats_a_curve;
use crate::fit::problem::optimiser::{Control, Optimum};
use crate::fit::problem::reduced::Reduced;
use crate::fit::problem::scales::{Scales, linearised, plain_terms, resolve};
use crate::prediction::no_draws;

/// Starts for μ and γ near each end of their ranges.
pub(crate) const EXTREME_MUS: [f64; 2] = [0.1, 10.0];
/// The same for γ. The first is close enough to 0 to find the maximum of the logit that lies there.
const EXTREME_GAMMAS: [f64; 3] = [1e-3, 0.1, 0.9];
/// Beside a linear term in the same column, a Box-Cox power has a pole at 1. These start it on either side.
const POWERS_BESIDE_LINEAR: [f64; 2] = [0.0, 2.0];
/// A start for λ over its parent's: the middle of its range.
const INNER_LAMBDA: f64 = 0.5;
/// A start is another one only if the logarithm of its shape differs by more than this: by a factor of 3.
const DISTINCT_SHAPE: f64 = 1.1;
/// A first trust radius that does not jump over a nearby optimum of a shape.
const CAUTIOUS_RADIUS: f64 = 0.3;
/// A concave logit needs no more evaluations than this, unless a multiplier runs off.
const LOGIT_EVALUATIONS: usize = 15;

/// The optima that a model of one class reaches from its default starts.
pub(crate) fn optima(problem: &Problem) -> Vec<Optimum> {
    let (mut starts, powers) =
        (start_products(problem, neutral_start(problem)), problem.free(|role| role == AxisRole::Power));
    if !powers.is_empty() && repeats_a_curve(problem) {
        for power in POWERS_BESIDE_LINEAR {
            let mut start = neutral_start(problem);
            powers.iter().for_each(|&p| start[p] = problem.axes[p].clamp(power));
            starts.push(start);
        }
    }
    starts.into_iter().flat_map(|start| optima_from(problem, start)).collect()
}

fn optima_from(problem: &Problem, mut start: Vec<f64>) -> Vec<Optimum> {
    start_pure_regret(problem, &mut start);
    let shapes = problem.shapes();
    if shapes.is_empty() {
        return vec![problem.optimise_closed(&start, Control::EXACT)];
    }
    let first = problem.optimise(&start, &mut no_draws(), Control::ROUGH.holding(&shapes)).theta;
    let mut others = other_shapes(problem, &first, &[EXTREME_MUS[0], 1.0, EXTREME_MUS[1]]);
    others.extend(inside_network(problem, &first));
    std::iter::once(&first).chain(&others).map(|start| optimise_from_profile(problem, start)).collect()
}

/// A start with each λ well below its parent's, for nests within nests and crossed ones. Where λ is at its limit, the
/// shares and the nests below have no slope.
fn inside_network(problem: &Problem, theta: &[f64]) -> Option<Vec<f64>> {
    let nests = &problem.description.nests;
    if !problem.description.is_cross_nested() && nests.iter().all(|nest| nest.parent.is_none()) {
        return None;
    }
    let (mut start, lambdas) = (theta.to_vec(), problem.free(|role| role == AxisRole::Lambda));
    for &p in &lambdas {
        let own = nests.iter().position(|nest| nest.lambda == problem.axes[p].owner.1);
        let depth = std::iter::successors(own, |&nest| nests[nest].parent).count();
        start[p] = problem.axes[p].clamp(INNER_LAMBDA.powi(depth as i32));
    }
    Some(problem.optimise(&start, &mut no_draws(), Control::ROUGH.holding(&lambdas)).theta)
}

/// Starts with a μ at each of `mus`, or a γ elsewhere. The likelihood is flat at the ends of both, and may have a
/// maximum there and inside.
pub(crate) fn other_shapes(problem: &Problem, theta: &[f64], mus: &[f64]) -> Vec<Vec<f64>> {
    let mut starts = Vec::new();
    for p in problem.free(|role| matches!(role, AxisRole::Mu | AxisRole::Gamma)) {
        let values = if problem.axes[p].role == AxisRole::Mu { mus } else { &EXTREME_GAMMAS };
        for value in values.iter().map(|value| problem.axes[p].clamp(*value)) {
            if (value / theta[p]).ln().abs() > DISTINCT_SHAPE {
                let mut start = theta.to_vec();
                start[p] = value;
                starts.push(start);
            }
        }
    }
    starts
}

/// Optimises with μ and γ held, and then in short steps with them free.
pub(crate) fn optimise_from_profile(problem: &Problem, start: &[f64]) -> Optimum {
    let mu_and_gamma = problem.free(|role| matches!(role, AxisRole::Mu | AxisRole::Gamma));
    if mu_and_gamma.is_empty() {
        return problem.optimise_closed(start, Control::EXACT);
    }
    let profile = problem.optimise(start, &mut no_draws(), Control::ROUGH.holding(&mu_and_gamma));
    let mut cautious = Control::EXACT;
    cautious.options.radius = CAUTIOUS_RADIUS;
    problem.optimise_closed(&profile.theta, cautious)
}

/// Products of coefficients have a saddle at 0, and a pole where a scale changes sign. So the logit with a free
/// multiplier for each term is fitted, which is concave, and the coefficients are read off its multipliers.
///
/// With more multipliers than coefficients, as with pooled scales, they may contradict each other. A second start
/// then has each scale at 1, and the rest fitted to that.
fn start_products(problem: &Problem, mut start: Vec<f64>) -> Vec<Vec<f64>> {
    let (model, panel) = (problem.likelihood.model, problem.likelihood.panel);
    if plain_terms(model, panel).all(|(_, factors)| factors.len() < 2) {
        return vec![start];
    }
    let location = |k: usize| model.classes[0].coefficients[k].location;
    let at_start: Vec<f64> = model.classes[0].coefficients.iter().map(|own| start[own.location]).collect();
    let known = |k: usize| match model.formula(k) {
        Some(formula) => Some(formula.expansion(&at_start)[0]),
        None if problem.is_inner(location(k)) => Some(start[location(k)]),
        None => problem.parameters[location(k)].fixed,
    };
    let mut values: Vec<Option<f64>> = (0..model.coefficients()).map(known).collect();
    let variance = |column: usize| problem.scales.covariance[(column, column)];

    let mut linear = Reduced { model: linearised(model), parameters: problem.parameters.to_vec() };
    let mut scales = Scales::clone(&problem.scales);
    scales.units.truncate(at_start.len());
    scales.units.extend((0..model.terms.len()).map(|column| variance(column).max(1e-200).sqrt().recip()));
    let mut theta = start.to_vec();
    let is_in_utility = |own: &&Parameter| problem.description.coefficient_of(own).role == Role::Utility;
    let Some(template) = problem.parameters.iter().find(is_in_utility) else { return vec![start] };
    for (column, factors) in model.terms.iter().enumerate() {
        let is_plain = plain_terms(model, panel).any(|(plain, _)| plain == column);
        let fixed = if is_plain { factors.iter().map(|&k| values[k]).product() } else { Some(0.0) };
        let (lower, upper) = (f64::NEG_INFINITY, f64::INFINITY);
        let multiplier = Parameter { start: None, fixed, lower, upper, ..template.clone() };
        linear.parameters.push(multiplier);
        theta.push(fixed.unwrap_or(0.0));
    }
    let mut linear = problem.with(&linear.model, &linear.parameters, scales.into());
    linear.likelihood = linear.likelihood.without_scale();
    let mut logit = linear.optimise(&theta, &mut no_draws(), Control::EXACT.within(LOGIT_EVALUATIONS));
    let multipliers = logit.theta.split_off(model.parameters);

    let mut with_unit_scales = start.clone();
    resolve(plain_terms(model, panel), &problem.scales.covariance, &mut values, |k, terms| {
        let axis = &problem.axes[location(k)];
        let sum = |f: &dyn Fn(usize, f64) -> f64| {
            terms.iter().map(|&(column, others)| variance(column) * others * f(column, others)).sum::<f64>()
        };
        let fitted = sum(&|column, _| multipliers[column]) / sum(&|_, others| others);
        let is_usable = fitted.is_normal() && fitted > axis.lower && fitted < axis.upper;
        let inside = axis.clamp(if axis.upper <= 0.0 { -axis.unit } else { axis.unit });
        start[location(k)] =
            if is_usable { fitted } else { problem.parameters[location(k)].start.unwrap_or(inside) };
        start[location(k)]
    });

    let terms =
        plain_terms(model, panel).filter(|&(column, _)| variance(column) > 0.0).map(|(_, factors)| factors);
    let mut free = problem.free(|role| role == AxisRole::Location);
    free.retain(|&p| !problem.is_inner(p));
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
    vec![start, problem.optimise(&with_unit_scales, &mut no_draws(), Control::ROUGH.holding(&held)).theta]
}

/// Pure regret has a kink at 0, so it starts from classical regret.
fn start_pure_regret(problem: &Problem, start: &mut Vec<f64>) {
    if problem.is_pure_regret(0, start) {
        let mut classical = Reduced::one_class(problem, 0);
        if let Rule::Regret(regret) = &mut classical.model.classes[0].rule {
            regret.mu = Setting::Constant(1.0);
        }
        *start = classical.problem(problem).optimise(start, &mut no_draws(), Control::ROUGH).theta;
    }
}
