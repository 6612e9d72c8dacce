//! Decision rules and nests in the likelihood's terms.

use electio_likelihood::{Regret, Rule, Setting};

use super::catalogue::{Catalogue, Role};
use super::layout::{Attribute, Layout};
use super::variation::Variation;
use super::{Context, find_alternative};
use crate::error::{Error, Result};
use crate::spec::{RuleKind, SizeCorrection};

/// The names of the nests that have a λ, and the nest of each alternative. A nest of one is no nest.
pub(super) fn nests(context: &Context<'_>) -> Result<(Vec<String>, Vec<Option<usize>>)> {
    let alternatives = context.sample.alternatives();
    let mut names = Vec::new();
    let mut of_alternative = vec![None; alternatives.len()];
    let mut listed = vec![false; alternatives.len()];
    for (nest, members) in &context.spec.nests {
        for member in members {
            let locate = |error| context.origin().at_word(error, &format!("nests.{nest}"), member);
            let alternative = find_alternative(member, alternatives).map_err(locate)?;
            if std::mem::replace(&mut listed[alternative], true) {
                let error = Error::input(format!("`{member}` is listed twice in [nests]"));
                return Err(locate(error.with_help("an alternative belongs to one nest at most")));
            }
            of_alternative[alternative] = (members.len() > 1).then_some(names.len());
        }
        names.extend((members.len() > 1).then(|| nest.clone()));
    }
    Ok((names, of_alternative))
}

/// What regret compares; nothing if no class follows a regret rule.
pub(super) struct Comparison {
    /// Each product of coefficients.
    pub names: Vec<String>,
    columns: Vec<Vec<usize>>,
}

impl Comparison {
    pub fn new(
        context: &Context<'_>,
        catalogue: &Catalogue,
        layout: &Layout<'_>,
        variations: &[Variation],
    ) -> Result<Self> {
        let linear = context.spec.linear.iter().map(|name| catalogue.named(context, name, "model.linear"));
        let linear = linear.collect::<Result<Vec<_>>>()?.concat();
        let mut comparison = Self { names: Vec::new(), columns: Vec::new() };
        if catalogue.classes.iter().all(|(_, rule)| *rule == RuleKind::Rum) {
            return Ok(comparison);
        }
        for (attribute, variation) in layout.attributes.iter().zip(variations) {
            let name = product_name(attribute, catalogue);
            let is_compared = match context.vocabulary {
                Some(vocabulary) => vocabulary.compared.contains(&name),
                None => {
                    variation.is_comparable(attribute)
                        && !attribute.coefficients.iter().any(|c| linear.contains(c))
                }
            };
            if is_compared {
                comparison.names.push(name);
                comparison.columns.push(attribute.columns());
            }
        }
        if comparison.names.is_empty() {
            let path = if context.spec.rule == RuleKind::Rum { "classes" } else { "model.rule" };
            return Err(context.origin().at_key(Error::nothing_compared(), path));
        }
        Ok(comparison)
    }

    pub fn rule(&self, kind: RuleKind, context: &Context<'_>, catalogue: &Catalogue) -> Rule {
        let one = Setting::Constant(1.0);
        let estimated = |role| catalogue.with_role(role).next().map_or(one, Setting::Coefficient);
        let (mu, gamma) = match kind {
            RuleKind::Rum => return Rule::Utility,
            RuleKind::Rrm => (one, one),
            RuleKind::MuRrm => (estimated(Role::Mu), one),
            RuleKind::PRrm => (Setting::Constant(Regret::PURE_MU), one),
            RuleKind::GRrm => (one, estimated(Role::Gamma)),
        };
        let size_correction = context.spec.size_correction.map(|correction| match correction {
            SizeCorrection::Alternatives => context.sample.alternatives().len() as f64,
            SizeCorrection::Value(value) => value,
        });
        Rule::Regret(Regret { attributes: self.columns.clone(), mu, gamma, size_correction })
    }
}

fn product_name(attribute: &Attribute, catalogue: &Catalogue) -> String {
    attribute
        .coefficients
        .iter()
        .map(|&item| catalogue.items[item].name.as_str())
        .collect::<Vec<_>>()
        .join(" * ")
}

/// The coefficients that multiply nothing but alternative-specific constants.
pub(super) fn constants(layout: &Layout<'_>, variations: &[Variation], coefficients: usize) -> Vec<usize> {
    let mut verdicts: Vec<Option<bool>> = vec![None; coefficients];
    for (attribute, variation) in layout.attributes.iter().zip(variations) {
        for &coefficient in &attribute.coefficients {
            *verdicts[coefficient].get_or_insert(true) &= variation.is_constant(attribute);
        }
    }
    (0..coefficients).filter(|&coefficient| verdicts[coefficient] == Some(true)).collect()
}
