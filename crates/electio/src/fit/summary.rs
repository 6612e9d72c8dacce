//! From a maximum to a [`Fit`]: covariances, reported parameters and statistics.

use electio_likelihood::{Coefficient, Distribution};
use electio_numerics::linear::{Column, Matrix};

use super::axes::Role;
use super::finding::coefficient_name;
use super::marginal::Marginal;
use super::maximum::Maximum;
use super::problem::Problem;
use super::record::Record;
use super::result::{ClassShare, Estimate, Fit, RandomCoefficient, Solution};
use crate::design::{Design, Sample};
use crate::spec::{DistributionKind, Keyword, Spec};

/// The steps in [`RandomCoefficient::cumulative`].
const CURVE_STEPS: usize = 80;

/// Summarises a maximum of `design`.
pub(crate) fn summarise(
    spec: &Spec,
    sample: &Sample,
    design: &Design,
    problem: &Problem,
    maximum: Maximum,
    record: Record,
    seconds: f64,
) -> Fit {
    let converged = maximum.is_converged();
    let Maximum {
        theta,
        log_likelihood,
        persons,
        pinned,
        covariances,
        findings,
        starts,
        simulation,
        error,
        ..
    } = maximum;
    let panel = &design.panel;
    let clustered = spec.data.person.is_some();
    let clusters = if panel.counts { panel.weights.iter().sum() } else { panel.persons() as f64 };
    let correction = if clustered && clusters > 1.0 { clusters / (clusters - 1.0) } else { 1.0 };
    let rows = |matrix: Matrix| matrix.row_iter().map(|row| row.iter().copied().collect()).collect();
    let (covariance, robust_covariance) = covariances
        .filter(|_| converged)
        .map_or_else(Default::default, |[classical, robust]| (rows(classical), rows(robust * correction)));
    let names = design.parameters.iter().map(|parameter| parameter.name.clone()).collect();
    let solution = Solution { names, values: theta.clone(), covariance, robust_covariance };

    let weight_unit = sample.weight_unit();
    let equal_shares =
        |n: usize| panel.tasks_of(n).map(|task| -(panel.cells_of(task).len() as f64).ln()).sum::<f64>();
    let null_log_likelihood = (0..panel.persons()).map(|n| panel.weights[n] * equal_shares(n)).sum::<f64>();
    let estimated_parameters = problem.free(|_| true).len();
    let count = estimated_parameters as f64;
    let classes = class_shares(spec, design, problem, &theta);
    let mut rules: Vec<&str> = classes.iter().map(|class| class.rule.as_str()).collect();
    if rules.iter().all(|rule| *rule == rules[0]) {
        rules.truncate(1);
    }
    Fit {
        converged,
        rule: if rules.is_empty() { spec.rule.name().to_owned() } else { rules.join("+") },
        mixed: design.model.is_mixed(),
        log_likelihood,
        simulation_error: error,
        null_log_likelihood,
        adjusted_rho_squared: 1.0 - (log_likelihood - count * weight_unit) / null_log_likelihood,
        bic: count * sample.counted_tasks().ln() - 2.0 * log_likelihood / weight_unit,
        aic: 2.0 * count - 2.0 * log_likelihood / weight_unit,
        weight_unit,
        tasks: panel.tasks(),
        persons: panel.persons(),
        clustered,
        estimated_parameters,
        seconds,
        parameters: estimates(problem, &solution, &pinned),
        implied: limits_of_mu(problem, &solution, &pinned),
        random_coefficients: random_coefficients(problem, &theta),
        classes,
        compared: design.compared.clone(),
        shares: None,
        findings,
        starts,
        draws: simulation,
        solution,
        record,
        person_log_likelihoods: persons,
    }
}

/// The covariance of the normals behind two coefficients, and its gradient.
fn inner_product(a: &Coefficient, b: &Coefficient, theta: &[f64]) -> (f64, Column) {
    let (mut value, mut gradient) = (0.0, Column::zeros(theta.len()));
    for (a, b) in a
        .spread
        .iter()
        .flat_map(|a| b.spread.iter().filter(|b| b.on == a.on).map(|b| (a.parameter, b.parameter)))
    {
        value += theta[a] * theta[b];
        gradient[a] += theta[b];
        gradient[b] += theta[a];
    }
    (value, gradient)
}

fn standard_error(variance: Option<f64>) -> Option<f64> {
    variance.map(f64::sqrt).filter(|error| error.is_normal())
}

/// A function of the parameters with this gradient.
fn delta_method(name: String, value: f64, gradient: &Column, covariances: &[Option<Matrix>; 2]) -> Estimate {
    let variances = covariances.each_ref().map(|own| own.as_ref().map(|own| gradient.dot(&(own * gradient))));
    Estimate::new(name, value, variances.map(standard_error))
}

/// The lower bound and the range of each uniform or triangular μ, which is how the regret paper gives it.
fn limits_of_mu(problem: &Problem, solution: &Solution, pinned: &[usize]) -> Vec<Estimate> {
    let (theta, mut limits) = (&solution.values, Vec::new());
    for mean in (0..theta.len()).filter(|&p| problem.axes[p].role == Role::Mu) {
        let Some(spread) = problem.owner(mean).and_then(|mu| mu.spread.first()) else { continue };
        let (spread, name) = (spread.parameter, coefficient_name(&problem.parameters[mean].name));
        let is_widest = pinned.contains(&spread) && theta[spread] > 0.0;
        for (suffix, factors) in [("lower_bound", [1.0, -1.0]), ("range", [0.0, 2.0])] {
            let mut gradient = Column::zeros(theta.len());
            (gradient[mean], gradient[spread]) = factors.into();
            let (name, value) = (format!("{name}.{suffix}"), gradient.dot(&Column::from_row_slice(theta)));
            let estimate = if is_widest && suffix == "lower_bound" {
                Estimate { at_bound: true, ..Estimate::new(name, 0.0, [None; 2]) }
            } else {
                delta_method(name, value, &gradient, &solution.covariances())
            };
            limits.push(estimate.within(0.0, f64::INFINITY));
        }
    }
    limits
}

fn estimates(problem: &Problem, solution: &Solution, pinned: &[usize]) -> Vec<Estimate> {
    let (theta, covariances) = (&solution.values, solution.covariances());
    let (mut estimates, mut correlations) = (Vec::new(), Vec::new());
    for (p, (parameter, axis)) in problem.parameters.iter().zip(&problem.axes).enumerate() {
        let Role::Cholesky { is_diagonal } = axis.role else {
            let variances = covariances.each_ref().map(|own| own.as_ref().map(|own| own[(p, p)]));
            let errors = if pinned.contains(&p) { [None; 2] } else { variances.map(standard_error) };
            let mut estimate = Estimate::new(parameter.name.clone(), theta[p], errors);
            if matches!(axis.role, Role::Mu | Role::Gamma | Role::Lambda | Role::Power) {
                estimate.t_ratio_against_one =
                    estimate.robust_std_error.map(|error| (theta[p] - 1.0) / error);
            }
            estimates.push(Estimate {
                fixed: parameter.fixed.is_some(),
                at_bound: pinned.contains(&p),
                ..estimate.within(parameter.lower, parameter.upper)
            });
            continue;
        };
        let coefficients = &problem.likelihood.model.classes[axis.owner.0].coefficients;
        let own = &coefficients[axis.owner.1];
        let (variance, slope) = inner_product(own, own, theta);
        let delta = |name, value, gradient: Column| delta_method(name, value, &gradient, &covariances);
        if is_diagonal {
            let estimate = delta(parameter.name.clone(), variance.sqrt(), slope / (2.0 * variance.sqrt()));
            estimates.push(Estimate { at_bound: variance == 0.0, ..estimate.within(0.0, f64::INFINITY) });
            continue;
        }
        let dimension = own.spread.iter().find(|loading| loading.parameter == p).map(|loading| loading.on);
        for other in
            coefficients.iter().filter(|other| other.spread.last().map(|loading| loading.on) == dimension)
        {
            let ((other_variance, other_slope), (covariance, cross)) =
                (inner_product(other, other, theta), inner_product(own, other, theta));
            let scale = (variance * other_variance).sqrt();
            let gradient =
                (cross - (&slope / variance + other_slope / other_variance) * (covariance / 2.0)) / scale;
            let [first, second] = [other, own]
                .map(|coefficient| coefficient_name(&problem.parameters[coefficient.location].name));
            let (name, correlation) = (format!("corr({first}, {second})"), covariance / scale);
            // At ±1 the gradient is 0 but for rounding, which would pass for a tiny error.
            correlations.push(match correlation {
                _ if correlation.is_nan() => Estimate::new(name, 0.0, [None; 2]),
                _ if correlation.abs() < 1.0 - 1e-9 => delta(name, correlation, gradient),
                _ => Estimate { at_bound: true, ..Estimate::new(name, correlation.signum(), [None; 2]) },
            });
        }
    }
    estimates.extend(correlations.into_iter().map(|correlation| correlation.within(-1.0, 1.0)));
    estimates
}

fn random_coefficients(problem: &Problem, theta: &[f64]) -> Vec<RandomCoefficient> {
    let (model, panel) = (problem.likelihood.model, problem.likelihood.panel);
    let total: f64 = panel.weights.iter().sum();
    let mut summaries = Vec::new();
    for (p, axis) in problem.axes.iter().enumerate().filter(|(_, axis)| axis.role != Role::Unused) {
        let owner = model.classes[axis.owner.0].coefficients.get(axis.owner.1);
        let Some(coefficient) = owner.filter(|c| c.location == p && !c.spread.is_empty()) else { continue };
        let shift = |n: usize| {
            coefficient
                .shifts
                .iter()
                .map(|l| theta[l.parameter] * panel.characteristics[l.on][n])
                .sum::<f64>()
        };
        let mut locations = vec![(theta[p], 1.0)];
        if !coefficient.shifts.is_empty() {
            locations =
                (0..panel.persons()).map(|n| (theta[p] + shift(n), panel.weights[n] / total)).collect();
            locations.sort_by(|a, b| a.0.total_cmp(&b.0));
            // Nearly equal locations are merged at their mean, which bounds the work.
            let width = (locations[locations.len() - 1].0 - locations[0].0) / 2000.0;
            locations.dedup_by(|next, kept| {
                let is_close = next.0 - kept.0 <= width;
                if is_close && next.1 > 0.0 {
                    *kept = (kept.0 + (next.0 - kept.0) * next.1 / (kept.1 + next.1), kept.1 + next.1);
                }
                is_close
            });
        }
        let scale = inner_product(coefficient, coefficient, theta).0.sqrt();
        let marginal = Marginal { distribution: coefficient.distribution, locations, scale };
        summaries.push(describe(&marginal, &problem.parameters[p]));
    }
    summaries
}

fn describe(marginal: &Marginal, location: &crate::design::Parameter) -> RandomCoefficient {
    let (kind, is_symmetric) = match marginal.distribution {
        Distribution::Lognormal { sign } if sign < 0.0 => (DistributionKind::NegativeLognormal, false),
        Distribution::Lognormal { .. } => (DistributionKind::Lognormal, false),
        Distribution::Censored { .. } => (DistributionKind::CensoredNormal, false),
        Distribution::Truncated { .. } => (DistributionKind::TruncatedNormal, false),
        Distribution::Uniform => (DistributionKind::Uniform, true),
        Distribution::Triangular => (DistributionKind::Triangular, true),
        Distribution::Point | Distribution::Power | Distribution::Normal => (DistributionKind::Normal, true),
    };
    let (share_positive, share_negative) = (marginal.share_above(1.0, 0.0), marginal.share_above(-1.0, 0.0));
    let wrong = if location.upper <= 0.0 {
        Some(share_positive)
    } else {
        (location.lower >= 0.0).then_some(share_negative)
    };
    // A lognormal's far tail would leave no room for its bulk.
    let tail = |side: f64| {
        if marginal.distribution == (Distribution::Lognormal { sign: side }) { 0.03 } else { 0.001 }
    };
    let (low, high) = (marginal.quantile(tail(-1.0)), marginal.quantile(1.0 - tail(1.0)));
    let values = (0..=CURVE_STEPS).map(|i| low + (high - low) * (1.1 * i as f64 / CURVE_STEPS as f64 - 0.05));
    RandomCoefficient {
        name: coefficient_name(&location.name).to_owned(),
        distribution: kind.name().to_owned(),
        mean: marginal.mean(),
        median: marginal.quantile(0.5),
        sd: marginal.sd(),
        share_positive,
        share_negative,
        share_wrong_sign: wrong.filter(|_| is_symmetric),
        cumulative: values
            .filter(|value| value.is_finite())
            .map(|value| (value, 1.0 - marginal.share_above(1.0, value)))
            .collect(),
    }
}

fn class_shares(spec: &Spec, design: &Design, problem: &Problem, theta: &[f64]) -> Vec<ClassShare> {
    if spec.classes.is_empty() {
        return Vec::new();
    }
    let (priors, weights) = (problem.likelihood.class_priors(theta), &design.panel.weights);
    let share = |c: usize| {
        priors.iter().zip(weights).map(|(prior, weight)| prior[c] * weight).sum::<f64>()
            / weights.iter().sum::<f64>()
    };
    let class = |(c, name): (usize, &String)| ClassShare {
        name: name.clone(),
        rule: spec.classes[c].rule.unwrap_or(spec.rule).name().to_owned(),
        share: share(c),
    };
    design.classes.iter().enumerate().map(class).collect()
}
