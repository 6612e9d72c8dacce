//! What a model is, whatever the data and however its likelihood is computed.
//!
//! A [`Description`] follows from a model file and its [`Vocabulary`]. `design` compiles it for the kernel, a fit
//! stores it, and everything after the fit reads it. Its parts refer to each other by their index in its lists.
//!
//! It is built in steps: `expansion` multiplies the utilities out, `network` resolves the nests, `catalogue` lists the
//! coefficients of both, `mixing` arranges the random ones, and `parameters` names what is estimated. `checks` refuses what has no meaning.

mod attributes;
mod build;
mod catalogue;
mod checks;
pub(crate) mod expansion;
mod latent;
mod mixing;
mod network;
mod neutral;
mod outcomes;
mod parameters;
mod queries;
mod reported;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use self::attributes::Contrast;
pub use self::attributes::{Attribute, Level};
pub(crate) use self::expansion::find_alternative;
pub use self::outcomes::Outcome;
pub(crate) use self::reported::ReportedParameter;
use crate::spec::{Distribution, Expr, RuleKind};

/// For each coefficient that multiplies dummies, its levels other than the base. Under `outcomes.NAME`, all those of
/// an ordered answer.
pub type Levels = BTreeMap<String, Vec<String>>;

/// What a model learnt from the estimation data, and must reuse on other data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vocabulary {
    /// The alternatives.
    pub alternatives: Vec<String>,
    /// The levels of dummies and of ordered answers.
    pub levels: Levels,
    /// The products of coefficients that regret compares.
    pub compared: Vec<String>,
}

/// A model, in the terms of the field.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// Whether there is no choice, but only outcomes. One alternative without terms then stands for each task.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_choice: bool,
    /// The name of each alternative.
    pub alternatives: Vec<String>,
    /// Those that are opt-outs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub opt_outs: Vec<usize>,
    /// The declared attributes. Their terms and coefficients are among those below.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<Attribute>,
    /// The terms of the utilities.
    pub terms: Vec<Term>,
    /// The answers besides the choice.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outcomes: Vec<Outcome>,
    /// The coefficients: those declared, in their order, then those of rules, nests and outcomes, then the derived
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
    /// Γ, if regret is multiplied by Γ over the number of available alternatives that are not opt-outs.
    pub size_correction: Option<f64>,
}

/// One term of a utility or an outcome: a product of coefficients times data.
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
    /// The label that the model file gives that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Its level, if it multiplies dummies.
    pub level: Option<String>,
    /// The part that it plays.
    pub role: Role,
    /// Its distribution over people, if it is random.
    pub distribution: Option<Distribution>,
    /// Whether it is drawn anew in each task.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub per_task: bool,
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
    /// It stands in outcomes alone.
    Outcome,
    /// A threshold of an ordered answer that has no expression for it.
    Threshold,
    /// The standard deviation of a normal answer, likewise.
    Deviation,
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
    /// Its element on the diagonal of a Cholesky factor. If that alone is fixed, the value is the length of its row.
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
