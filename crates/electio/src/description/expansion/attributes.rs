//! The terms that `[attributes]` adds to the utilities.

use super::levels::indicator;
use super::{Expander, Expansion, Factor, Target, find_alternative};
use crate::error::{Error, Result};
use crate::spec::{ALL, AttributeSpec, Expr, LevelCoding, Spec};

impl Expander<'_> {
    /// The terms of the attribute that is declared in this place: one for each level but the reference.
    pub(super) fn attribute(&mut self, declared: usize, alternatives: &[String]) -> Result<Vec<Expansion>> {
        let attribute = &self.spec.attributes[declared];
        let values = values_by_alternative(self.spec, attribute, alternatives)?;
        let targets: Vec<(Target, &Expr)> = match &values[..] {
            [Some(first), ..] if values.iter().all(|own| own.as_ref() == Some(first)) => {
                vec![(Target::EveryAlternative, first)]
            }
            _ => (values.iter().enumerate())
                .filter_map(|(index, own)| Some((Target::Alternative(index), own.as_ref()?)))
                .collect(),
        };
        let negated = attribute.levels.get(attribute.reference).map(|reference| reference.code.as_str());
        let negated = negated.filter(|_| attribute.coding == LevelCoding::Effects);
        let mut expansions = Vec::new();
        for (target, values) in targets {
            let levels = attribute.estimated_levels().map(|level| indicator(values, &level.code, negated));
            let amount = attribute.levels.is_empty().then(|| values.clone());
            let product = |(level, data): (usize, Expr)| {
                self.leaf(&data, |term| {
                    term.factors.push(Factor { declared, level });
                    term.data = data.clone();
                })
            };
            let products = levels.chain(amount).enumerate().map(product).collect::<Result<_>>()?;
            expansions.push(Expansion { target, path: attribute.path(), products });
        }
        Ok(expansions)
    }
}

/// The attribute's data in each alternative. Those of one that is named replace those of `all`.
pub(in crate::description) fn values_by_alternative(
    spec: &Spec,
    attribute: &AttributeSpec,
    alternatives: &[String],
) -> Result<Vec<Option<Expr>>> {
    let general = attribute.values.iter().find(|(key, _)| key.eq_ignore_ascii_case(ALL));
    let of = |name: &String| Some(general.filter(|_| !spec.data.is_opt_out(name))?.1.for_alternative(name));
    let mut values: Vec<Option<Expr>> = alternatives.iter().map(of).collect();
    for (key, own) in attribute.values.iter().filter(|(key, _)| !key.eq_ignore_ascii_case(ALL)) {
        let locate = |error| spec.data.origin.at_key(error, &format!("{}.values.{key}", attribute.path()));
        let index = find_alternative(key, alternatives).map_err(locate)?;
        if spec.data.is_opt_out(&alternatives[index]) {
            let error = Error::input(format!("`{key}` is an opt-out, which has no attributes"));
            return Err(locate(error.with_help("remove `opt_out` if it is a status quo with levels")));
        }
        values[index] = Some(match own {
            Expr::Text(level) => Expr::Text(attribute.code_of(level).map_err(locate)?.to_owned()),
            _ => own.for_alternative(&alternatives[index]),
        });
    }
    Ok(values)
}
