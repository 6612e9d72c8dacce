//! Whom the distribution of a random coefficient is over: everyone or a latent class, and people or their tasks.

use super::result::{Fit, RandomCoefficient};
use crate::description::Instance;

/// Those whose shares a [`RandomCoefficient`] gives.
pub(crate) struct Population {
    /// Their latent classes; none if they are everyone.
    pub classes: Vec<usize>,
    /// What follows "18% of".
    pub words: String,
}

impl Fit {
    /// The instance that a distribution is of; `None` for a variable.
    pub(crate) fn instance_behind(&self, random: &RandomCoefficient) -> Option<&Instance> {
        self.record.description.instances.iter().find(|own| !own.spread.is_empty() && own.name == random.name)
    }

    pub(crate) fn population(&self, random: &RandomCoefficient) -> Population {
        let description = &self.record.description;
        let (mut classes, coefficients) = match self.instance_behind(random) {
            Some(own) => (own.classes.clone(), vec![own.coefficient]),
            None => self.variable_behind(random).unwrap_or_default(),
        };
        if classes.len() == description.classes.len() {
            classes.clear();
        }
        let unit =
            if coefficients.iter().any(|&k| description.varies_by_task(k)) { "tasks" } else { "people" };
        let names: Vec<&str> = classes.iter().map(|&class| &*description.classes[class].name).collect();
        let words = match names[..] {
            [] => unit.to_owned(),
            _ => format!("the {unit} in the class {}", names.join(" or ")),
        };
        Population { classes, words }
    }

    /// The class that has this copy of a variable, unless all share it, and the coefficients that it is made of.
    fn variable_behind(&self, random: &RandomCoefficient) -> Option<(Vec<usize>, Vec<usize>)> {
        let (description, spec) = (&self.record.description, self.record.spec().ok()?);
        spec.variables_with_coefficients().ok()?.iter().find_map(|(name, expression)| {
            let names = expression.names().into_iter().filter(|name| spec.coefficient(name).is_some());
            let coefficients: Vec<usize> =
                names.filter_map(|name| description.find_coefficient(name)).collect();
            let mut copies = description.copies(&coefficients).into_iter();
            let (class, prefix) = copies.find(|(_, prefix)| format!("{prefix}{name}") == random.name)?;
            Some((Vec::from_iter((!prefix.is_empty()).then_some(class)), coefficients))
        })
    }
}
