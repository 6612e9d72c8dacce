//! Refuses names that clash, and declarations past the limits.

use std::collections::HashSet;

use super::model::Spec;
use crate::error::{Error, Problems, Result};
use crate::limits;

impl Spec {
    /// Checks what can be checked before the utilities are multiplied out.
    pub(crate) fn check_declarations(&self) -> Result<()> {
        let origin = &self.data.origin;
        limits::PARAMETERS.check(self.coefficients.len()).map_err(|e| origin.at_key(e, "coefficients"))?;
        limits::CLASSES.check(self.classes.len()).map_err(|e| origin.at_key(e, "classes"))?;
        let clash = |message: String| Error::input(message).with_help("rename one");
        let mut problems = Problems::default();
        let mut seen = HashSet::new();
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
        problems.finish()
    }

    /// Points an error at the declaration of a coefficient.
    pub(crate) fn at_coefficient(&self, error: Error, name: &str) -> Error {
        self.data.origin.at_key(error, &format!("coefficients.{name}"))
    }
}
