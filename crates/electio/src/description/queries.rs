//! What is asked of a description: which parts belong together, and what they come to at given parameters.

use super::{Coefficient, Description, Instance, Nonlinear, Parameter, Role, Term};
use crate::spec::Expr;

impl Term {
    /// Whether it reads no data.
    pub(crate) fn is_constant(&self) -> bool {
        self.curve.is_none() && self.data.constant().is_some()
    }

    /// The coefficients that name what regret would compare it as: those that multiply it or, if none does, those in
    /// its curve.
    pub fn attribute(&self) -> &[usize] {
        self.curve
            .as_ref()
            .filter(|_| self.coefficients.is_empty())
            .map_or(&self.coefficients, |curve| &curve.coefficients)
    }
}

impl Coefficient {
    /// Whether it stands inside a function of the utilities or in the scale, other than as a plain Box-Cox power.
    pub fn is_inner(&self) -> bool {
        self.neutral.is_some() && matches!(self.role, Role::Utility | Role::Scale)
    }
}

impl Description {
    /// The alternatives that are chosen among: none in a model of outcomes alone.
    pub fn choice_set(&self) -> &[String] {
        if self.lacks_choice { &[] } else { &self.alternatives }
    }

    /// Whether any coefficient is random.
    pub fn is_mixed(&self) -> bool {
        self.coefficients.iter().any(|coefficient| coefficient.distribution.is_some())
    }

    /// Whether any coefficient [is inner](Coefficient::is_inner).
    pub fn has_functions(&self) -> bool {
        self.coefficients.iter().any(Coefficient::is_inner)
    }

    /// A coefficient itself or, if it is derived, those that it is made of.
    pub fn sources(&self, coefficient: usize) -> Vec<usize> {
        self.coefficients[coefficient]
            .formula
            .as_ref()
            .map_or(vec![coefficient], |own| own.coefficients.clone())
    }

    /// Whether a coefficient, or one that it is made of, is random or has covariates.
    pub fn varies_in_a_class(&self, coefficient: usize) -> bool {
        let mut instances = self.sources(coefficient).into_iter().flat_map(|k| self.instances_of(k));
        instances.any(|own| !own.spread.is_empty() || !own.shifts.is_empty())
    }

    /// Whether it, or one that it is made of, is drawn anew in each task.
    pub fn varies_by_task(&self, coefficient: usize) -> bool {
        self.sources(coefficient).into_iter().any(|k| self.coefficients[k].per_task)
    }

    /// The alternatives that are members of a nest itself, or of the root.
    pub fn alternatives_in(&self, nest: Option<usize>) -> impl Iterator<Item = usize> {
        (0..self.links.len()).filter(move |&own| self.links[own].iter().any(|link| link.nest == nest))
    }

    /// The nests that are.
    pub fn nests_in(&self, nest: Option<usize>) -> impl Iterator<Item = usize> {
        (0..self.nests.len()).filter(move |&own| self.nests[own].parent == nest)
    }

    /// Whether any alternative is in several nests.
    pub fn is_cross_nested(&self) -> bool {
        self.links.iter().any(|links| links.len() > 1)
    }

    /// The value of each coefficient in a class, for a person whose covariates are 0 and whose every draw is about `z`.
    pub fn values_at(&self, theta: &[f64], class: usize, z: f64) -> Vec<f64> {
        let value = |k: usize| {
            let Some(own) = self.instance(class, k) else { return 0.0 };
            let (location, scale) = (theta[own.location], own.covariance(own, theta).sqrt());
            self.coefficients[k].distribution.map_or(location, |own| own.value_near(location, scale, z))
        };
        let any = |k: usize| {
            self.coefficients[k].formula.as_ref().map_or_else(|| value(k), |own| self.value_of(own, value))
        };
        (0..self.coefficients.len()).map(any).collect()
    }

    /// The value of a function of coefficients alone.
    pub fn value_of(&self, function: &Nonlinear, value: impl Fn(usize) -> f64) -> f64 {
        let named = |name: &str| self.coefficient_in(function, name).map(&value);
        function.expression.value(&named).unwrap_or(f64::NAN)
    }

    /// The coefficient that a name in a function stands for; `None` for data.
    pub(crate) fn coefficient_in(&self, function: &Nonlinear, name: &str) -> Option<usize> {
        function.coefficients.iter().copied().find(|&k| self.coefficients[k].name == name)
    }

    /// Whether a part of a function holds none of its coefficients.
    pub(crate) fn is_data_in(&self, function: &Nonlinear, part: &Expr) -> bool {
        part.names().into_iter().all(|name| self.coefficient_in(function, name).is_none())
    }

    /// Each class that has its own copy of any of these coefficients, with the prefix of its names; or else one for all.
    pub(crate) fn copies(&self, coefficients: &[usize]) -> Vec<(usize, String)> {
        if coefficients.iter().all(|&k| self.instances_of(k).count() == 1) {
            return vec![(0, String::new())];
        }
        self.classes.iter().map(|class| format!("{}.", class.name)).enumerate().collect()
    }

    /// The index of the coefficient with this name.
    pub fn find_coefficient(&self, name: &str) -> Option<usize> {
        self.coefficients.iter().position(|coefficient| coefficient.name == name)
    }

    /// The parameter with this name.
    pub fn find_parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// The coefficient that a parameter belongs to.
    pub fn coefficient_of(&self, parameter: &Parameter) -> &Coefficient {
        &self.coefficients[self.instances[parameter.instance].coefficient]
    }

    /// A class's instance of a coefficient, if it uses that.
    pub fn instance(&self, class: usize, coefficient: usize) -> Option<&Instance> {
        self.classes[class].instances[coefficient].map(|index| &self.instances[index])
    }

    /// The instances of a coefficient.
    pub fn instances_of(&self, coefficient: usize) -> impl Iterator<Item = &Instance> + Clone {
        self.instances.iter().filter(move |instance| instance.coefficient == coefficient)
    }

    /// The standard deviation of a correlated instance, if that is fixed while its correlations are estimated.
    pub fn fixed_deviation(&self, instance: &Instance) -> Option<f64> {
        let (diagonal, others) = instance.spread.split_last()?;
        let is_free = others.iter().any(|loading| self.parameters[loading.parameter].fixed.is_none());
        self.parameters[diagonal.parameter].fixed.filter(|_| is_free)
    }

    /// The first coefficient that plays this part, such as μ.
    pub fn with_role(&self, role: Role) -> Option<usize> {
        self.coefficients.iter().position(|coefficient| coefficient.role == role)
    }

    /// Whether regret compares a coefficient in any class.
    pub fn is_compared(&self, coefficient: usize) -> bool {
        let holds = |term: &&Term| {
            let inner = term.curve.iter().flat_map(|curve| curve.coefficients.clone());
            let mut all =
                term.coefficients.iter().flat_map(|&k| [vec![k], self.sources(k)].concat()).chain(inner);
            all.any(|k| k == coefficient)
        };
        self.terms.iter().filter(holds).any(|term| self.compared.iter().any(|own| own == term.attribute()))
    }

    /// The name of a product of coefficients.
    pub fn product_name(&self, coefficients: &[usize]) -> String {
        let names: Vec<&str> = coefficients.iter().map(|&k| self.coefficients[k].name.as_str()).collect();
        names.join(" * ")
    }
}

impl Instance {
    /// Its location for a person, given each characteristic's value for each person.
    pub fn location_for(&self, theta: &[f64], characteristics: &[Vec<f64>], person: usize) -> f64 {
        let shifts =
            self.shifts.iter().map(|shift| theta[shift.parameter] * characteristics[shift.on][person]);
        theta[self.location] + shifts.sum::<f64>()
    }

    /// The covariance of the normals behind two instances; for a bounded one with itself, its squared spread.
    pub fn covariance(&self, other: &Self, theta: &[f64]) -> f64 {
        self.common_draws(other).map(|(own, other)| theta[own] * theta[other]).sum::<f64>() + 0.0
    }

    /// The pairs of parameters with which two instances load on the same draw.
    pub(super) fn common_draws<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (usize, usize)> + 'a {
        // Both are rows of one Cholesky factor, or have no draw in common.
        let pairs = self.spread.iter().zip(&other.spread).filter(|(own, other)| own.on == other.on);
        pairs.map(|(own, other)| (own.parameter, other.parameter))
    }
}
