//! One model with each number of latent classes.

use serde::{Deserialize, Serialize};

use super::{Comparison, ComparisonKind, Contender, fit_named};
use crate::design::{Sample, SampleOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::fit::{Fit, FitOptions};
use crate::limits;
use crate::spec::{ClassSpec, Keyword, RuleKind, Spec};

/// What is usual to choose a number of classes by, besides the figures of each fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassCriteria {
    /// The number of classes.
    pub classes: usize,
    /// The BIC with N = people.
    pub bic_on_people: f64,
    /// The consistent AIC, with N = people.
    pub caic: f64,
    /// The share of the smallest class.
    pub smallest_class: f64,
}

/// Fits a model with each of these numbers of classes, under its own rule or else under each of `rules`.
///
/// The model's own classes, if it has any, lend their `membership` to every class but the first.
///
/// # Errors
/// As for [`estimate`](crate::estimate). A number of classes that the data cannot identify is left out, with a note.
pub fn compare_classes(
    contender: &Contender,
    counts: &[usize],
    rules: &[RuleKind],
    options: FitOptions,
) -> Result<Comparison> {
    let mut counts = counts.to_vec();
    counts.sort_unstable();
    counts.dedup();
    let (Some(1..), Some(&most)) = (counts.first(), counts.last()) else {
        return Err(Error::input("a model has one class or more").with_help("write --classes 1..6"));
    };
    limits::CLASSES.check(most)?;
    let sample = Sample::new(&contender.spec.data, &contender.table, &SampleOptions::default())?;
    let spec = &*sample.with_means(&contender.spec)?;
    let mut variants = Vec::new();
    for (prefix, spec) in under_each(spec, rules)? {
        let name = |count: usize| format!("{prefix}{count} {}", if count == 1 { "class" } else { "classes" });
        variants.extend(counts.iter().map(|&count| (name(count), with_classes(&spec, count))));
    }
    with_classes(spec, most.max(2))
        .refuse_idle_keys(&variants.iter().map(|(_, spec)| spec).collect::<Vec<_>>())?;

    let (mut fits, mut notes) = (Vec::new(), Vec::new());
    for (name, spec) in variants {
        match fit_named(&name, &spec, &sample, options) {
            Ok(fit) => fits.push((name, fit)),
            Err(error) if !fits.is_empty() && error.kind() == ErrorKind::Estimation => {
                notes.push(format!("{name} is left out, since {}.", error.message()));
            }
            Err(error) => return Err(error),
        }
    }
    let people = if sample.has_counts() { sample.weights().iter().sum() } else { sample.persons() as f64 };
    let mut comparison = Comparison { kind: ComparisonKind::Classes, notes, ..Comparison::rank(fits) };
    comparison.models.iter_mut().for_each(|model| model.criteria = criteria(&model.fit, people));
    Ok(comparison)
}

fn under_each(spec: &Spec, rules: &[RuleKind]) -> Result<Vec<(String, Spec)>> {
    if !rules.is_empty() {
        return Ok(rules.iter().map(|&rule| (format!("{}, ", rule.name()), spec.with_rule(rule))).collect());
    }
    let own = spec.class_rules();
    if own.iter().any(|(_, rule)| *rule != own[0].1) {
        let error = Error::input(
            "the classes have different rules, so it is unclear which another class should have",
        )
        .with_help("name one with --rules, or write a file for each number of classes and compare those");
        return Err(spec.data.origin.at_key(error, "classes"));
    }
    Ok(vec![(String::new(), spec.with_rule(own[0].1))])
}

/// The model with so many classes, and without the start values of the classes that it had.
fn with_classes(spec: &Spec, count: usize) -> Spec {
    let membership = spec.classes.iter().rev().find_map(|class| class.membership.clone());
    let class = |index: usize| ClassSpec {
        membership: membership.clone().filter(|_| index > 0),
        ..ClassSpec::default()
    };
    let mut changed = Spec { classes: (0..count).filter(|_| count > 1).map(class).collect(), ..spec.clone() };
    changed.declarations_mut().filter(|own| own.start.len() > 1).for_each(|own| own.start.clear());
    // The coefficients of a membership that is gone go with it.
    let constants: Vec<String> =
        spec.class_rules().iter().map(|(name, _)| format!("{name}.constant")).collect();
    let is_in =
        |spec: &Spec, name: &str| spec.expressions_and_variables().any(|own| own.names().contains(&name));
    let is_gone = |name: &String| constants.contains(name) || (is_in(spec, name) && !is_in(&changed, name));
    let kept = changed.coefficients.iter().filter(|own| !is_gone(&own.name)).cloned().collect();
    Spec { coefficients: kept, ..changed }
}

fn criteria(fit: &Fit, people: f64) -> Option<ClassCriteria> {
    let (parameters, deviance) = (fit.estimated_parameters as f64, -2.0 * fit.unit_log_likelihood());
    deviance.is_finite().then(|| ClassCriteria {
        classes: fit.record.description.classes.len(),
        bic_on_people: deviance + parameters * people.ln(),
        caic: deviance + parameters * (people.ln() + 1.0),
        smallest_class: fit.classes.iter().map(|class| class.share).fold(1.0, f64::min),
    })
}
