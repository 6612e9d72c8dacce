//! Figures that follow from the parameters: the ends of a random μ, derived coefficients, and the distributions of
//! variables that are made of random ones.

use electio_numerics::linear::Column;

use super::delta::delta_method;
use super::finding::{Finding, FindingKind};
use super::marginal::curve_steps;
use super::result::{Estimate, RandomCoefficient, Solution};
use crate::description::{Description, Role};
use crate::design::{Design, Sample};
use crate::prediction::draw_people;
use crate::spec::{Expr, Spec};
use crate::text::significant;

/// The draws of all people together for the distribution of a variable. Its quantiles are then good to three digits.
const DRAWS: usize = 1 << 15;
/// The share in each tail that the curve of such a distribution leaves out.
const TAIL: f64 = 0.01;
/// A mean, or a variance, is left out if one draw makes up more than this share of it. It then does not exist, or lies in a
/// tail that the draws miss.
const MOST_OF_ONE_DRAW: (f64, f64) = (0.005, 0.02);
/// The step of the differences that give a gradient, in standard errors.
const DIFFERENCE_STEP: f64 = 1e-4;
/// A λ that exceeds its parent's by less than this equals it but for rounding.
const SAME_LAMBDA: f64 = 1e-9;

pub(super) fn estimates(
    spec: &Spec,
    design: &Design,
    solution: &Solution,
    pinned: &[usize],
) -> Vec<Estimate> {
    [limits_of_mu(&design.description, solution, pinned), derived(spec, &design.description, solution)]
        .concat()
}

/// The lower bound and the range of each uniform or triangular μ, which is how the regret paper gives it.
fn limits_of_mu(description: &Description, solution: &Solution, pinned: &[usize]) -> Vec<Estimate> {
    let (theta, mut limits) = (&solution.values, Vec::new());
    let is_bounded =
        |&mu: &usize| description.coefficients[mu].distribution.is_some_and(|own| !own.is_lognormal());
    for mu in description
        .with_role(Role::Mu)
        .filter(is_bounded)
        .into_iter()
        .flat_map(|mu| description.instances_of(mu))
    {
        let (mean, spread) = (mu.location, mu.spread[0].parameter);
        let combination = |suffix: &str, factors: (f64, f64)| {
            let mut gradient = Column::zeros(theta.len());
            (gradient[mean], gradient[spread]) = factors;
            let value = factors.0 * theta[mean] + factors.1 * theta[spread];
            delta_method(format!("{}.{suffix}", mu.name), value, &gradient, &solution.covariances())
        };
        let mut lower_bound = combination("lower_bound", (1.0, -1.0));
        if pinned.contains(&spread) && theta[spread] > 0.0 {
            lower_bound = Estimate { at_bound: true, ..Estimate::new(lower_bound.name, 0.0, [None; 2]) };
        }
        limits.extend(
            [lower_bound, combination("range", (0.0, 2.0))].map(|own| own.within(0.0, f64::INFINITY)),
        );
    }
    limits
}

/// The last share of each alternative in several nests, and each variable that is one number made of coefficients.
fn derived(spec: &Spec, description: &Description, solution: &Solution) -> Vec<Estimate> {
    let shares = description.coefficients.iter().filter(|own| own.role == Role::Share);
    let shares = shares.filter_map(|own| Some((&own.name, &own.formula.as_ref()?.expression, 0.0..1.0)));
    let written = spec.variables_with_coefficients().unwrap_or_default();
    let variables =
        spec.data.variables.iter().filter_map(|(name, _)| {
            Some((name, written.get(name.as_str())?, f64::NEG_INFINITY..f64::INFINITY))
        });
    let is_number =
        |k: &usize| description.instances_of(*k).all(|own| own.spread.is_empty() && own.shifts.is_empty());
    let (theta, covariances, mut all) = (&solution.values, solution.covariances(), Vec::new());
    for (name, expression, limits) in shares.chain(variables) {
        let coefficient = |name: &str| description.find_coefficient(name).filter(is_number);
        let Some(coefficients) = expression.names().into_iter().map(coefficient).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        for (class, prefix) in description.copies(&coefficients) {
            let value = |p: usize, step: f64| {
                let location = |name: &str| Some(description.instance(class, coefficient(name)?)?.location);
                expression
                    .value(&|name| location(name).map(|q| theta[q] + if q == p { step } else { 0.0 }))
                    .unwrap_or(f64::NAN)
            };
            let slope = |p: usize, _| {
                let error = covariances[0].as_ref().map_or(0.0, |own| own[(p, p)].sqrt());
                let step = DIFFERENCE_STEP * error;
                if step > 0.0 { (value(p, step) - value(p, -step)) / (2.0 * step) } else { 0.0 }
            };
            let estimate = delta_method(
                format!("{prefix}{name}"),
                value(0, 0.0),
                &Column::from_fn(theta.len(), slope),
                &covariances,
            );
            all.extend(estimate.estimate.is_finite().then(|| estimate.within(limits.start, limits.end)));
        }
    }
    all
}

/// The distribution over people of each variable in the model that is made of a random coefficient, and of no data that
/// vary within a person.
pub(super) fn random_variables(
    spec: &Spec,
    sample: &Sample,
    design: &Design,
    theta: &[f64],
) -> Vec<RandomCoefficient> {
    let (description, mut all) = (&design.description, Vec::new());
    let Ok(written) = spec.variables_with_coefficients() else { return all };
    for (name, expression) in
        spec.data.variables.iter().filter_map(|(name, _)| Some((name, written.get(name.as_str())?)))
    {
        let names = expression.names();
        let coefficient =
            |name: &str| description.find_coefficient(name).filter(|_| spec.coefficient(name).is_some());
        let coefficients: Vec<usize> = names.iter().filter_map(|name| coefficient(name)).collect();
        if coefficients.iter().all(|&k| description.coefficients[k].distribution.is_none()) {
            continue;
        }
        // The largest parts without a coefficient are data, and stand under their own text.
        let is_data = |part: &Expr| {
            !part.names().is_empty() && part.names().iter().all(|name| spec.coefficient(name).is_none())
        };
        let parts = expression.outermost(&is_data);
        let of_people = |part: &&Expr| Some((part.to_string(), sample.person_values(part, "").ok()?));
        let Some(data) = parts.iter().map(of_people).collect::<Option<Vec<_>>>() else { continue };
        let expression = expression.replace(&|part| is_data(part).then(|| Expr::name(part.to_string())));
        for (class, prefix) in description.copies(&coefficients) {
            let (people, draws) = draw_people(design, theta, class, DRAWS, data.is_empty());
            let value = |(draw, &(person, share)): (usize, &(usize, f64))| {
                let of_data =
                    |name: &str| data.iter().find(|(text, _)| text == name).map(|(_, values)| values[person]);
                let lookup =
                    |name: &str| of_data(name).or_else(|| draws[coefficient(name)?].get(draw).copied());
                Some((expression.value(&lookup).ok().filter(|value| value.is_finite())?, share))
            };
            let values: Option<Vec<(f64, f64)>> = people.iter().enumerate().map(value).collect();
            all.extend(values.map(|values| empirical(format!("{prefix}{name}"), values)));
        }
    }
    all
}

/// The summary of some values, each with its share.
fn empirical(name: String, mut values: Vec<(f64, f64)>) -> RandomCoefficient {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mean_of =
        |of: &dyn Fn(f64) -> f64| values.iter().map(|&(value, share)| share * of(value)).sum::<f64>() + 0.0;
    let reached: Vec<f64> =
        values.iter().scan(0.0, |sum, own| Some(*sum + own.1).inspect(|next| *sum = *next)).collect();
    let quantile = |share: f64| values[reached.partition_point(|&own| own < share).min(values.len() - 1)].0;
    let share_up_to = |bound: f64| {
        values.partition_point(|own| own.0 <= bound).checked_sub(1).map_or(0.0, |last| reached[last])
    };
    let settled_mean = |of: &dyn Fn(f64) -> f64, most: f64| {
        let most = most * mean_of(&|value| of(value).abs());
        if values.iter().any(|&(value, share)| share * of(value).abs() > most) {
            f64::NAN
        } else {
            mean_of(of)
        }
    };
    let (mean, low, high) =
        (settled_mean(&|value| value, MOST_OF_ONE_DRAW.0), quantile(TAIL), quantile(1.0 - TAIL));
    RandomCoefficient {
        name,
        distribution: "derived".to_owned(),
        mean,
        median: quantile(0.5),
        sd: settled_mean(&|value| (value - mean).powi(2), MOST_OF_ONE_DRAW.1).sqrt(),
        share_positive: mean_of(&|value| f64::from(value > 0.0)),
        share_negative: mean_of(&|value| f64::from(value < 0.0)),
        share_wrong_sign: None,
        cumulative: curve_steps(low, high).map(|value| (value, share_up_to(value))).collect(),
    }
}

/// A note for each λ above its parent's, or above 1 at the root.
pub(crate) fn high_lambdas(description: &Description, theta: &[f64]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (class, nest) in (0..description.classes.len())
        .flat_map(|class| description.nests.iter().map(move |nest| (class, nest)))
    {
        let Some(own) = description.instance(class, nest.lambda) else { continue };
        let parent =
            nest.parent.and_then(|parent| description.instance(class, description.nests[parent].lambda));
        let limit = parent.map_or("1".to_owned(), |parent| format!("`{}` of the nest above it", parent.name));
        if theta[own.location] > parent.map_or(1.0, |parent| theta[parent.location]) + SAME_LAMBDA {
            let message = format!(
                "`{}` is {}, which exceeds {limit} and so contradicts utility maximisation",
                own.name,
                significant(theta[own.location])
            );
            let remedy = "a better member can then raise the share of another; try other nests before forecasting with these";
            let finding = Finding::new(FindingKind::HighLambda, &[&own.name], message, remedy);
            findings.extend((!findings.contains(&finding)).then_some(finding));
        }
    }
    findings
}
