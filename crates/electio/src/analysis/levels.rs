//! What one level of `effects` or `piecewise` stands for.

use crate::description::expansion::{Coding, Expansions, Product, Split};
use crate::description::{Coefficient, Description};
use crate::spec::expression::number_text;
use crate::spec::{Expr, Function, LevelCoding, Spec};

/// The call that gives a declared coefficient its levels, if any.
pub(super) fn split_of(spec: &Spec, description: &Description, declared: &str) -> Option<Split> {
    description.coefficients.iter().find(|own| own.declared == declared && own.level.is_some())?;
    let own = |product: Product| {
        let split = product.split?;
        (spec.declaration(product.factors[split.owner?].declared).name == declared).then_some(split)
    };
    let expansions = Expansions::new(spec, &description.alternatives).ok()?;
    expansions.all.into_iter().flat_map(|expansion| expansion.products).find_map(own)
}

/// The data of a piece as they are between its knots, where they follow the column.
pub(super) fn between_knots(data: &Expr, knots: &[f64]) -> Expr {
    data.replace(&|part| match part {
        Expr::Call(Function::Min | Function::Max, arguments) => match &arguments[..] {
            [inner, Expr::Number(knot)] if knots.contains(knot) => Some(between_knots(inner, knots)),
            _ => None,
        },
        _ => None,
    })
}

/// How to read a figure that is made of a level, unless that is plain.
pub(super) fn note(spec: &Spec, description: &Description, coefficient: &Coefficient) -> Option<String> {
    let Coefficient { name, declared, .. } = coefficient;
    let of_effects = |base: &str| {
        format!(
            "With effects coding `{name}` is relative to the plain mean of all levels, and not to `{base}`, \
             whose value is minus the sum of the others."
        )
    };
    if let Some(own) = description.attributes.iter().find(|own| own.name == *declared) {
        return (own.coding == LevelCoding::Effects).then(|| of_effects(&own.levels[own.reference].label));
    }
    match split_of(spec, description, declared)? {
        Split { function: Function::Effects, coding: Coding::Categories { base }, .. } => {
            Some(of_effects(&base))
        }
        Split { coding: Coding::Pieces(knots), .. } => {
            let mut pieces = description.coefficients.iter().filter(|own| own.declared == *declared);
            let piece = pieces.position(|own| own.name == *name)?;
            let from = piece.checked_sub(1).map(|before| format!("above {}", number_text(knots[before])));
            let to = knots.get(piece).map(|&knot| format!("below {}", number_text(knot)));
            let ends: Vec<String> = from.into_iter().chain(to).collect();
            Some(format!("`{name}` is the slope only where its attribute is {}.", ends.join(" and ")))
        }
        _ => None,
    }
}
