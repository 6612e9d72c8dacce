//! Latent classes after the maximum: their order, their sizes and how well they separate people.

use electio_numerics::linear::{Column, Matrix};

use super::delta::delta_method;
use super::maximum::Maximum;
use super::result::{ClassShare, Solution};
use crate::description::{Description, Instance, Parameter, Role};
use crate::design::Design;
use crate::prediction::{class_priors, posteriors};
use crate::spec::Keyword;

/// Distances that differ by less than this are equal.
const ROUNDING: f64 = 1e-9;

/// The mean probability of each class, with its errors by the delta method.
pub(super) fn shares(design: &Design, solution: &Solution) -> Vec<ClassShare> {
    let (classes, covariances) = (&design.description.classes, solution.covariances());
    let (priors, total) = (class_priors(design, &solution.values), design.panel.weights.iter().sum::<f64>());
    let share = |c: usize| {
        let (mut share, mut gradient) = (0.0, Column::zeros(solution.values.len()));
        for (n, (prior, weight)) in priors.iter().zip(&design.panel.weights).enumerate() {
            share += weight * prior[c];
            for (d, class) in classes.iter().enumerate() {
                let slope = weight / total * prior[c] * (f64::from(c == d) - prior[d]);
                for loading in &class.membership {
                    gradient[loading.parameter] += slope * design.panel.characteristics[loading.on][n];
                }
            }
        }
        let found = delta_method(classes[c].name.clone(), share / total, &gradient, &covariances);
        ClassShare {
            name: found.name,
            rule: classes[c].rule.name().to_owned(),
            share: found.estimate,
            std_error: found.std_error,
            robust_std_error: found.robust_std_error,
        }
    };
    (0..classes.len()).map(share).collect()
}

/// 1 if each person's choices leave no doubt of their class, and 0 if all classes are equally likely for everyone
/// (Ramaswamy et al. 1993).
pub(super) fn entropy(design: &Design, theta: &[f64], seed: u64) -> f64 {
    let weights = &design.panel.weights;
    let doubt = |([classes, ..], weight): (&[Vec<f64>; 3], &f64)| {
        -weight * classes.iter().filter(|&&p| p > 0.0).map(|p| p * p.ln()).sum::<f64>()
    };
    let total: f64 = posteriors(design, theta, seed).iter().zip(weights).map(doubt).sum();
    1.0 - total / (weights.iter().sum::<f64>() * (design.description.classes.len() as f64).ln())
}

/// Arranges the classes that could change places without changing the likelihood: each where the start values are nearest
/// to its estimates and, as far as those leave it open, the largest first.
pub(super) fn arrange(design: &Design, maximum: &mut Maximum) {
    let description = &design.description;
    if description.classes.len() < 2 || !has_symmetric_membership(description) || !maximum.is_converged() {
        return;
    }
    let priors = class_priors(design, &maximum.theta);
    let size =
        |c: usize| priors.iter().zip(&design.panel.weights).map(|(prior, weight)| prior[c] * weight).sum();
    let sizes: Vec<f64> = (0..description.classes.len()).map(size).collect();
    // The class that moves into each place.
    let mut from: Vec<usize> = (0..sizes.len()).collect();
    let distances = distances(description, &maximum.theta);
    let is_misplaced = |from: &[usize], a: usize, b: usize| {
        let gain =
            (distances[a][from[a]] - distances[b][from[a]]) + (distances[b][from[b]] - distances[a][from[b]]);
        are_alike(description, a, b)
            && (gain > ROUNDING || (gain.abs() <= ROUNDING && sizes[from[b]] > sizes[from[a]]))
    };
    let pairs: Vec<_> = (0..from.len()).flat_map(|a| (a + 1..sizes.len()).map(move |b| (a, b))).collect();
    for &(a, b) in pairs.iter().cycle().take(pairs.len() * from.len()) {
        if is_misplaced(&from, a, b) {
            from.swap(a, b);
        }
    }
    if from.is_sorted() {
        return;
    }
    let map = relabelling(description, &from);
    maximum.theta = (&map * Column::from_column_slice(&maximum.theta)).iter().copied().collect();
    maximum.covariances.iter_mut().flatten().for_each(|own| *own = &map * &*own * map.transpose());
    let moved = |&p: &usize| (0..map.nrows()).find(|&to| map[(to, p)] == 1.0).unwrap_or(p);
    maximum.pinned = maximum.pinned.iter().map(moved).collect();
    let rename = |text: &str| {
        let mut places = from.iter().zip(&description.classes);
        let renamed = places.find_map(|(&old, new)| {
            Some(format!(
                "{}.{}",
                new.name,
                text.strip_prefix(&description.classes[old].name)?.strip_prefix('.')?
            ))
        });
        renamed.unwrap_or_else(|| text.to_owned())
    };
    for finding in &mut maximum.findings {
        finding.parameters = finding.parameters.iter().map(|name| rename(name)).collect();
        finding.message = finding.message.split('`').map(rename).collect::<Vec<_>>().join("`");
    }
}

/// Whether the first class is the base of membership, and the others have free parameters on the same data.
fn has_symmetric_membership(Description { classes, parameters, instances, .. }: &Description) -> bool {
    let is_free = |own: &Parameter| {
        let is_open = own.lower == f64::NEG_INFINITY && own.upper == f64::INFINITY;
        is_open && own.fixed.is_none() && instances[own.instance].classes.len() == 1
    };
    let data = |class: usize| classes[class].membership.iter().map(|loading| loading.on);
    let is_regular = |class: usize| {
        let own = &classes[class].membership;
        let is_once = |p: usize| own.iter().filter(|loading| loading.parameter == p).count() == 1;
        data(class).eq(data(1))
            && own.iter().all(|own| is_free(&parameters[own.parameter]) && is_once(own.parameter))
    };
    classes[0].membership.is_empty() && (1..classes.len()).all(is_regular)
}

/// The parameters of a class, but for those of its membership.
fn parameters_of(description: &Description, class: usize) -> impl Iterator<Item = usize> {
    let own =
        (0..description.coefficients.len()).filter(|&k| description.coefficients[k].role != Role::Membership);
    own.filter_map(move |k| description.instance(class, k)).flat_map(|own: &Instance| {
        [own.location]
            .into_iter()
            .chain(own.shifts.iter().chain(&own.spread).map(|loading| loading.parameter))
    })
}

/// Whether two classes have the same rule and the same fixed values.
fn are_alike(description: &Description, a: usize, b: usize) -> bool {
    let fixed = |class| parameters_of(description, class).map(|p| description.parameters[p].fixed);
    description.classes[a].rule == description.classes[b].rule && fixed(a).eq(fixed(b))
}

/// For each place, how far each class lies from its start values, with each coefficient in units of its largest size.
fn distances(description: &Description, theta: &[f64]) -> Vec<Vec<f64>> {
    let (parameters, classes) = (&description.parameters, 0..description.classes.len());
    let coefficient =
        |p: usize| (description.instances[parameters[p].instance].coefficient, parameters[p].part);
    let unit = |p: usize| {
        let copies = (0..theta.len()).filter(|&other| coefficient(other) == coefficient(p));
        copies
            .map(|own| theta[own].abs().max(parameters[own].start.unwrap_or(0.0).abs()))
            .fold(f64::MIN_POSITIVE, f64::max)
    };
    let distance = |place: usize, class: usize| {
        let pairs = parameters_of(description, place).zip(parameters_of(description, class));
        pairs.filter_map(|(own, p)| Some(((theta[p] - parameters[own].start?) / unit(own)).powi(2))).sum()
    };
    classes.clone().map(|place| classes.clone().map(|class| distance(place, class)).collect()).collect()
}

/// The linear map from the parameters to those with class `from[c]` in place c. Membership counts from the new first class.
fn relabelling(description: &Description, from: &[usize]) -> Matrix {
    let mut map = Matrix::zeros(description.parameters.len(), description.parameters.len());
    for (place, &old) in from.iter().enumerate() {
        for (to, p) in parameters_of(description, place).zip(parameters_of(description, old)) {
            map[(to, p)] = 1.0;
        }
        for (class, sign) in [(old, 1.0), (from[0], -1.0)] {
            for (to, own) in
                description.classes[place].membership.iter().zip(&description.classes[class].membership)
            {
                map[(to.parameter, own.parameter)] = sign;
            }
        }
    }
    map
}
