//! What a model is, whatever the data and however its likelihood is computed.
//!
//! A [`Description`] follows from a model file and its [`Vocabulary`]. `design` compiles it for the kernel, a fit
//! stores it, and everything after the fit reads it. Its parts refer to each other by their index in its lists.
//!
//! It is built in steps: `expansion` multiplies the utilities out, `network` resolves the nests, `catalogue` lists the
//! coefficients of both, `mixing` arranges the random ones, and `parameters` names what is estimated. `checks` refuses what has no meaning.

mod build;
mod catalogue;
mod checks;
pub(crate) mod expansion;
mod mixing;
mod network;
mod neutral;
mod parameters;
mod reported;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use self::expansion::find_alternative;
pub(crate) use self::reported::ReportedParameter;
use crate::spec::{Distribution, Expr, RuleKind};

/// For each coefficient that multiplies dummies, its levels other than the base.
pub type Levels = BTreeMap<String, Vec<String>>;

/// What a model learnt from the estimation data, and must reuse on other data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vocabulary {
    /// The alternatives.
    pub alternatives: Vec<String>,
    /// The levels of dummies.
    pub levels: Levels,
    /// The products of coefficients that regret compares.
    pub compared: Vec<String>,
}

/// A model, in the terms of the field.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// The name of each alternative.
    pub alternatives: Vec<String>,
    /// The terms of the utilities.
    pub terms: Vec<Term>,
    /// The coefficients: of the utilities in the order of declaration, then of rules and nests, then the derived
    /// ones, and last those of class membership.
    pub coefficients: Vec<Coefficient>,
    /// The copies of the coefficients that the latent classes use, in the same order.
    pub instances: Vec<Instance>,
    /// The numbers that are estimated or fixed, in the same order.
    pub parameters: Vec<Parameter>,
    /// The latent classes; an ordinary model has one.
    pub classes: Vec<Class>,
    /// The data of a person that shift a coefficient or class membership.
    pub characteristics: Vec<Characteristic>,
    /// The nests of two or more members, each after those within it.
    pub nests: Vec<Nest>,
    /// For each alternative, its place in each of its nests or else under the root. Empty without nests.
    pub links: Vec<Vec<Link>>,
    /// What multiplies the value of every alternative.
    pub scale: Option<Nonlinear>,
    /// The [attributes](Term::attribute) that regret compares; none in a utility model.
    pub compared: Vec<Vec<usize>>,
    /// Γ, if regret is multiplied by Γ over the number of available alternatives.
    pub size_correction: Option<f64>,
}

/// One term of a utility: a product of coefficients times data.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Term {
    /// The alternative that has it; `None` for all.
    pub alternative: Option<usize>,
    /// The coefficients, in ascending order. An offset has none, and one may repeat.
    pub coefficients: Vec<usize>,
    /// The data.
    pub data: Expr,
    /// A further factor, which holds both coefficients and data.
    pub curve: Option<Nonlinear>,
    /// The key of the model file that it comes from, for messages.
    #[serde(skip)]
    pub(crate) key: String,
}

/// An expression that is not multiplied out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Nonlinear {
    /// The expression, with every variable that holds coefficients written out.
    pub expression: Expr,
    /// The coefficients that it names, in ascending order. None is derived.
    pub coefficients: Vec<usize>,
    /// The key of the model file that it comes from, for messages.
    #[serde(skip)]
    pub(crate) key: String,
}

/// A coefficient, whether declared, derived from others, or implied by a rule, a nest or a class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Coefficient {
    /// Its name, such as `b_time` or `b_region.south`.
    pub name: String,
    /// The name that the model file declares, which the levels of dummies share.
    pub declared: String,
    /// Its level, if it multiplies dummies.
    pub level: Option<String>,
    /// The part that it plays.
    pub role: Role,
    /// Its distribution over people, if it is random.
    pub distribution: Option<Distribution>,
    /// If it is derived, how. It then has no instances, and no distribution of its own.
    pub formula: Option<Nonlinear>,
    /// If it stands inside a function or is a share, the value at which it has the least effect there.
    pub neutral: Option<f64>,
    /// Whether the user exempts it from regret.
    pub is_linear: bool,
}

/// The part that a coefficient plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// It stands in a utility.
    Utility,
    /// The estimated power of Box-Cox transforms and nothing else, the same for everyone.
    Power,
    /// It stands in the scale alone.
    Scale,
    /// The scale of μ-regret.
    Mu,
    /// The weight of generalised regret.
    Gamma,
    /// The parameter of a nest.
    Lambda,
    /// The share of an alternative in one of its nests.
    Share,
    /// It multiplies a characteristic in the utility of belonging to a class.
    Membership,
}

/// A coefficient with its parameters, as one latent class has it or several share it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Instance {
    /// The coefficient's name, after that of its class if it is not shared.
    pub name: String,
    /// The coefficient.
    pub coefficient: usize,
    /// The classes that use it.
    pub classes: Vec<usize>,
    /// The parameter that is its value, mean or log-mean.
    pub location: usize,
    /// The parameters that add to that, each times a characteristic.
    pub shifts: Vec<Loading>,
    /// The parameters that multiply the draws of instances: none if it is not random, one for its own draw, and a
    /// row of a Cholesky factor, its own draw last, if it is correlated.
    pub spread: Vec<Loading>,
}

/// A parameter times a characteristic or a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Loading {
    /// The parameter.
    pub parameter: usize,
    /// What it multiplies.
    pub on: usize,
}

/// One number that a fit estimates or holds fixed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Parameter {
    /// Its name in the output, such as `b_time.mean`.
    pub name: String,
    /// The instance that it belongs to.
    pub instance: usize,
    /// What it is there.
    pub part: Part,
    /// The start value, if the user gave one.
    pub start: Option<f64>,
    /// Its value, if it is not estimated.
    pub fixed: Option<f64>,
    /// The least value allowed; may be −∞.
    pub lower: f64,
    /// The greatest value allowed; may be +∞.
    pub upper: f64,
}

/// What a parameter is to its coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Part {
    /// Its value, mean or log-mean.
    Location,
    /// The effect of a covariate on that.
    Shift,
    /// Its standard deviation or spread, if it is not correlated.
    Spread,
    /// Its element on the diagonal of a Cholesky factor.
    Diagonal,
    /// An element to the left of that.
    OffDiagonal,
}

/// A latent class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Class {
    /// Its name.
    pub name: String,
    /// How its members decide.
    pub rule: RuleKind,
    /// Its instance of each coefficient, if it uses that.
    pub instances: Vec<Option<usize>>,
    /// Its random instances in the order of declaration, which is that of their draws.
    pub random: Vec<usize>,
    /// The utility of belonging to it, as loadings on characteristics.
    pub membership: Vec<Loading>,
}

/// Data that are constant within a person.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Characteristic {
    /// The data.
    pub data: Expr,
    /// The key of the model file that first uses it, for messages.
    #[serde(skip)]
    pub(crate) key: String,
}

/// A nest of alternatives and other nests.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Nest {
    /// Its name.
    pub name: String,
    /// The nest that it is in; `None` for the root.
    pub parent: Option<usize>,
    /// The coefficient that is its λ, relative to the root.
    pub lambda: usize,
    /// Whether its λ has an `upper` of its own, and so is not kept below its parent's.
    pub may_exceed_parent: bool,
}

/// The place of an alternative in a nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    /// The nest; `None` for the root.
    pub nest: Option<usize>,
    /// The coefficient that is its share, if it has several links.
    pub share: Option<usize>,
}

impl Term {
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
        let named = |name: &str| {
            function.coefficients.iter().find(|&&k| self.coefficients[k].name == name).map(|&k| value(k))
        };
        function.expression.value(&named).unwrap_or(f64::NAN)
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
    fn common_draws<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (usize, usize)> + 'a {
        // Both are rows of one Cholesky factor, or have no draw in common.
        let pairs = self.spread.iter().zip(&other.spread).filter(|(own, other)| own.on == other.on);
        pairs.map(|(own, other)| (own.parameter, other.parameter))
    }
}
