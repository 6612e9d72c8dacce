//! What a model is, whatever the data and however its likelihood is computed.
//!
//! A [`Description`] follows from a model file and its [`Vocabulary`]. `design` compiles it for the kernel, a fit
//! stores it, and everything after the fit reads it. Its parts refer to each other by their index in its lists.
//!
//! It is built in steps: `expansion` multiplies the utilities out, `catalogue` lists their coefficients, `mixing`
//! arranges the random ones, and `parameters` names what is estimated. `checks` refuses what has no meaning.

mod build;
mod catalogue;
mod checks;
pub(crate) mod expansion;
mod mixing;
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
    /// The coefficients: of the utilities in the order of declaration, then of rules, nests and class membership.
    pub coefficients: Vec<Coefficient>,
    /// The copies of the coefficients that the latent classes use, in the same order.
    pub instances: Vec<Instance>,
    /// The numbers that are estimated or fixed, in the same order.
    pub parameters: Vec<Parameter>,
    /// The latent classes; an ordinary model has one.
    pub classes: Vec<Class>,
    /// The data of a person that shift a coefficient or class membership.
    pub characteristics: Vec<Characteristic>,
    /// The nests of two or more alternatives.
    pub nests: Vec<Nest>,
    /// The products of coefficients that regret compares; none in a utility model.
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
    /// A further factor: what is Box-Cox transformed, and the coefficient that is the power.
    pub box_cox: Option<(Expr, usize)>,
    /// The key of the model file that it comes from, for messages.
    #[serde(skip)]
    pub(crate) key: String,
}

/// A coefficient, whether declared or implied by a rule, a nest or a class.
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
    /// Whether the user exempts it from regret.
    pub is_linear: bool,
}

/// The part that a coefficient plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// It multiplies data in a utility.
    Utility,
    /// The estimated power of a Box-Cox transform.
    Power,
    /// The scale of μ-regret.
    Mu,
    /// The weight of generalised regret.
    Gamma,
    /// The parameter of a nest.
    Lambda,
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

/// A nest of alternatives.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Nest {
    /// Its name.
    pub name: String,
    /// Its alternatives, in ascending order.
    pub alternatives: Vec<usize>,
    /// The coefficient that is its λ.
    pub lambda: usize,
}

impl Description {
    /// Whether any coefficient is random.
    pub fn is_mixed(&self) -> bool {
        self.coefficients.iter().any(|coefficient| coefficient.distribution.is_some())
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
        let has_power = |term: &Term| term.box_cox.as_ref().is_some_and(|&(_, power)| power == coefficient);
        let terms =
            self.terms.iter().filter(|term| term.coefficients.contains(&coefficient) || has_power(term));
        terms.into_iter().any(|term| self.compared.contains(&term.coefficients))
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
