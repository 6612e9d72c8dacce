//! The terms that `[attributes]` adds to the utilities.

use super::levels::indicator;
use super::{Expander, Expansion, Factor, Target};
use crate::description::attributes::values_by_alternative;
use crate::error::Result;
use crate::spec::{Expr, LevelCoding};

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
