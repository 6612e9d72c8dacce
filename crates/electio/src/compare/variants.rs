//! One model under each rule, with and without random coefficients.

use crate::description::{Description, Parameter, Part, Role};
use crate::design::{Design, Sample};
use crate::error::Result;
use crate::prediction::Integral;
use crate::spec::{CoefficientSpec, DistributionKind, Keyword, RuleKind, Spec, Values};

/// With two alternatives μ has no effect. Holds it at 1 then, so that the rest of the table can be made, and says
/// whether it did.
pub(super) fn hold_idle_mu(spec: &mut Spec, sample: &Sample) -> bool {
    let is_idle =
        spec.rule == RuleKind::MuRrm && (0..sample.tasks()).all(|task| sample.available(task).len() < 3);
    if is_idle {
        spec.coefficients.retain(|coefficient| coefficient.name != "mu");
        spec.coefficients
            .push(CoefficientSpec { fixed: vec![Values::at(1.0)], ..CoefficientSpec::new("mu") });
    }
    is_idle
}

pub(super) fn fixed_and_mixed(
    spec: &Spec,
    sample: &Sample,
    rules: &[RuleKind],
) -> Result<Vec<(String, Spec)>> {
    let mut mixed = spec.clone();
    let logit = spec.with_rule(RuleKind::Rum);
    let design =
        (!logit.is_mixed() || !spec.outcomes.is_empty()).then(|| Design::new(&logit, sample)).transpose()?;
    // A latent variable is no mixing that could be left out, and its loadings are no tastes.
    let names = |all: fn(&Description) -> Vec<usize>| -> Vec<String> {
        let of = |Design { description, .. }: &Design| {
            Vec::from_iter(all(description).into_iter().map(|k| description.coefficients[k].declared.clone()))
        };
        design.iter().flat_map(of).collect()
    };
    let (latent, loadings) = (names(Description::latent_variables), names(Description::loadings));
    let has_tastes = |spec: &Spec| {
        spec.declarations().any(|own| own.distribution.is_some() && !latent.contains(&own.name))
    };
    if let Some(design) = design.as_ref().filter(|_| !has_tastes(&logit)) {
        let coefficients = design.description.coefficients.iter().enumerate();
        let slopes =
            coefficients.filter(|(k, own)| own.role == Role::Utility && !design.constants.contains(k));
        let in_terms =
            |&(k, _): &(usize, _)| design.description.terms.iter().any(|own| own.coefficients.contains(&k));
        let slopes: Vec<&String> = slopes.filter(in_terms).map(|(_, own)| &own.declared).collect();
        for coefficient in mixed.declarations_mut().filter(|coefficient| coefficient.fixed.is_empty()) {
            if slopes.contains(&&coefficient.name)
                && !latent.contains(&coefficient.name)
                && !loadings.contains(&coefficient.name)
            {
                coefficient.distribution = Some(DistributionKind::Normal);
            }
        }
    }
    let plain = if latent.is_empty() { without_draws(spec, sample) } else { with_only(spec, &latent) };
    let mut variants = under_rules("", &plain, rules);
    if has_tastes(&mixed) {
        variants.extend(under_rules("mixed ", &mixed, rules));
    }
    Ok(variants)
}

/// A model in which only the coefficients with these names stay random.
fn with_only(spec: &Spec, names: &[String]) -> Spec {
    let mut plain = spec.clone();
    plain
        .declarations_mut()
        .filter(|own| !names.contains(&own.name))
        .for_each(|own| *own = own.without_distribution());
    plain.correlated.iter_mut().for_each(|block| block.retain(|name| names.contains(name)));
    plain.correlated.retain(|block| block.len() > 1);
    plain
}

/// A model without its spreads. What acts only through a draw, as `s` does in `m + s * z`, is then held at 0.
fn without_draws(spec: &Spec, sample: &Sample) -> Spec {
    /// A step off the start values, after which no coefficient hides another by being 0.
    const OFFSET: f64 = 0.137;
    let mut plain = spec.without_mixing();
    let has_bare_draw = spec.declarations().any(|own| own.fixed.iter().any(|values| values.spread.is_some()));
    let design = has_bare_draw.then(|| Design::new(&plain.with_rule(RuleKind::Rum), sample).ok());
    let Some(design) = design.flatten() else { return plain };
    let description = &design.description;
    let usual = |own: &Parameter| {
        let start = own.start.or(description.coefficient_of(own).neutral).unwrap_or(0.0);
        own.fixed.unwrap_or((start + OFFSET).clamp(own.lower, own.upper))
    };
    let without = |name: &str| {
        let value =
            |own: &Parameter| if description.coefficient_of(own).declared == name { 0.0 } else { usual(own) };
        Integral::at_one_draw(&design, &description.parameters.iter().map(value).collect::<Vec<_>>())
            .log_likelihood
    };
    let whole = without("");
    for own in plain.declarations_mut().filter(|own| own.fixed.is_empty()) {
        let is_in_values = description.parameters.iter().any(|parameter| {
            let coefficient = description.coefficient_of(parameter);
            coefficient.declared == own.name
                && parameter.part == Part::Location
                && usual(parameter) != 0.0
                && matches!(coefficient.role, Role::Utility | Role::Scale)
        });
        if is_in_values && whole.is_finite() && without(&own.name) == whole {
            *own = CoefficientSpec { fixed: vec![Values::at(0.0)], ..CoefficientSpec::new(&own.name) };
        }
    }
    plain
}

/// A model under each rule, with the rule's name after `prefix`.
pub(super) fn under_rules(prefix: &str, spec: &Spec, rules: &[RuleKind]) -> Vec<(String, Spec)> {
    rules.iter().map(|&rule| (format!("{prefix}{}", rule.name()), spec.with_rule(rule))).collect()
}
