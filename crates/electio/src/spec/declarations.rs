//! Refuses names that clash, and declarations past the limits.

use std::collections::HashSet;

use super::coefficient::CoefficientSpec;
use super::model::{BestWorst, Spec};
use crate::error::{Error, Problems, Result};
use crate::limits;

impl Spec {
    /// Checks what can be checked before the utilities are multiplied out.
    pub(crate) fn check_declarations(&self) -> Result<()> {
        let origin = &self.data.origin;
        limits::PARAMETERS.check(self.declaration_count()).map_err(|e| origin.at_key(e, "coefficients"))?;
        limits::CLASSES.check(self.classes.len()).map_err(|e| origin.at_key(e, "classes"))?;
        let clash = |message: String| Error::input(message).with_help("rename one");
        let mut problems = Problems::default();
        let mut seen = HashSet::new();
        for attribute in self.attributes.iter().filter(|own| self.coefficient(own.name()).is_some()) {
            let name = attribute.name();
            let error = Error::input(format!("`{name}` is an attribute, and so has its coefficient already"))
                .with_help("move its keys to its entry under [attributes], or rename one");
            problems.push(origin.at_key(error, &format!("coefficients.{name}")));
        }
        for name in self.coefficients.iter().map(|coefficient| &coefficient.name) {
            let problem = match () {
                () if !seen.insert(name) => "is declared twice",
                () if self.data.variable(name).is_some() => "is both a coefficient and a variable",
                () => continue,
            };
            problems.push(self.at_coefficient(clash(format!("`{name}` {problem}")), name));
        }
        let mut seen = HashSet::new();
        for (index, (name, _)) in self.class_rules().into_iter().enumerate() {
            if !seen.insert(name.clone()) {
                let error = clash(format!("two classes are named `{name}`"));
                problems.push(origin.at_key(error, &format!("classes.{index}")));
            }
        }
        if let [only] = &self.classes[..]
            && only.membership.is_some()
        {
            let error = Error::input("a model of one class has no membership")
                .with_help("add another [[classes]] entry");
            problems.push(origin.at_key(error, "classes.0.membership"));
        }
        if self.best_worst == BestWorst::Paired
            && (self.data.worst.is_none() || !self.data.later_choices.is_empty())
        {
            let error = Error::input("a pair is one best and one worst")
                .with_help("set `worst` under [data], and one column as `choice`");
            problems.push(origin.at_key(error, "model.best_worst"));
        }
        if self.data.is_ranked() && !self.nests.is_empty() {
            let error = Error::input("with nests, a ranking is no run of independent choices")
                .with_help("use error components in place of the nests, or the first choices alone");
            problems.push(origin.at_key(error, "nests"));
        }
        problems.finish()
    }

    /// The number of [declarations](Self::declarations).
    pub(crate) fn declaration_count(&self) -> usize {
        self.attributes.len() + self.coefficients.len()
    }

    /// The one in this place among them.
    pub(crate) fn declaration(&self, place: usize) -> &CoefficientSpec {
        let listed = || &self.coefficients[place - self.attributes.len()];
        self.attributes.get(place).map_or_else(listed, |attribute| &attribute.coefficient)
    }

    /// The place among them of a coefficient that expressions can name.
    pub(crate) fn place_of(&self, name: &str) -> Option<usize> {
        Some(self.attributes.len() + self.coefficients.iter().position(|own| own.name == name)?)
    }

    /// The dotted path of the declaration of a coefficient.
    pub(crate) fn path_of(&self, name: &str) -> String {
        let attribute = self.attributes.iter().find(|own| own.name() == name);
        attribute.map_or_else(|| format!("coefficients.{name}"), |own| own.path())
    }

    /// Points an error at that declaration.
    pub(crate) fn at_coefficient(&self, error: Error, name: &str) -> Error {
        self.data.origin.at_key(error, &self.path_of(name))
    }
}
