//! The structure of a model: how parameters give coefficients, and coefficients give choices.
//!
//! Everything here is an index. Names, start values and bounds belong to the caller, and a parameter that
//! the caller holds fixed is a parameter like any other.

use crate::Formula;

/// A model for the data of one [`Panel`](crate::Panel).
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The length of the parameter vector.
    pub parameters: usize,
    /// For each column and constant of the panel, the coefficients whose product multiplies it. The list is empty for an
    /// offset, and a coefficient may repeat.
    pub terms: Vec<Vec<usize>>,
    /// The coefficients that are functions of others, the same in every class. They are numbered after those of a class.
    pub derived: Vec<Formula>,
    /// The latent classes; an ordinary model has one.
    pub classes: Vec<Class>,
    /// The nests, in a nested model.
    pub nests: Option<Nests>,
    /// The answers besides the choices.
    pub outcomes: Vec<Outcome>,
}

/// An ordered or normal answer. Its formulas read the data of its [`Answers`](crate::Answers).
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// Its distribution.
    pub family: Family,
    /// Its mean, its spread, and then any thresholds: P(level ≤ k) = F((threshold k − mean) / spread).
    pub formulas: Vec<Formula>,
    /// Whether a person gives it once, and not in each task. It then holds no coefficient that is drawn for each task.
    pub per_person: bool,
}

/// The distribution of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Ordered levels, with logistic errors.
    OrderedLogit,
    /// The same with normal errors.
    OrderedProbit,
    /// A normal number.
    Normal,
}

impl Outcome {
    /// The coefficients that it holds, in ascending order.
    pub fn coefficients(&self) -> Vec<usize> {
        Formula::Sum(self.formulas.clone()).coefficients()
    }
}

/// A latent class. All classes list the same coefficients, and differ in the parameters behind them.
#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    /// How members of the class decide.
    pub rule: Rule,
    /// The coefficients. Those that no term, outcome, rule or nest of the class uses are ignored.
    pub coefficients: Vec<Coefficient>,
    /// The utility of membership, as loadings on the panel's characteristics. A constant loads on a
    /// characteristic that is 1.
    pub membership: Vec<Loading>,
}

/// A parameter times one element of a vector: a characteristic or a dimension of the draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loading {
    /// The index of the parameter.
    pub parameter: usize,
    /// The index of what it multiplies.
    pub on: usize,
}

/// One coefficient as a function of the parameters, a person's characteristics and a draw.
#[derive(Clone, Debug, PartialEq)]
pub struct Coefficient {
    /// Its distribution over people.
    pub distribution: Distribution,
    /// The parameter that is its value, mean or log-mean.
    pub location: usize,
    /// Loadings on characteristics that add to the location.
    pub shifts: Vec<Loading>,
    /// Loadings on dimensions of the draws: none if it is not random, one for a standard deviation or
    /// spread, and a row of a Cholesky factor, the diagonal last, if it is correlated.
    ///
    /// The k-th random coefficient of a class, in the order of declaration, owns dimension k.
    pub spread: Vec<Loading>,
    /// Whether it is drawn anew in each task. Those that it is correlated with must be too.
    pub per_task: bool,
}

impl Coefficient {
    /// One parameter for everyone.
    pub fn point(location: usize) -> Self {
        let (shifts, spread) = Default::default();
        Self { distribution: Distribution::Point, location, shifts, spread, per_task: false }
    }
}

/// The distribution of a coefficient over people. Each `sign` is 1 or -1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    /// The same for everyone with the same characteristics.
    Point,
    /// Normal. May be correlated.
    Normal,
    /// `sign` times the exponential of a normal. May be correlated.
    Lognormal {
        /// The sign of every value.
        sign: f64,
    },
    /// A normal whose values of the wrong sign are set to 0. May be correlated.
    Censored {
        /// The sign that is kept.
        sign: f64,
    },
    /// A normal conditional on its sign.
    Truncated {
        /// The sign that is kept.
        sign: f64,
    },
    /// Uniform on location ± spread.
    Uniform,
    /// Symmetric triangular on location ± spread.
    Triangular,
}

/// A decision rule.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// Utility maximisation: the terms add up.
    Utility,
    /// Regret minimisation over some terms; the others add up as utility.
    Regret(Regret),
}

/// The regret family: V_i = linear terms − Σ_k Σ_{j ≠ i} μ ln(γ + exp((a_jk − a_ik) / μ)).
#[derive(Clone, Debug, PartialEq)]
pub struct Regret {
    /// The columns whose terms add up to each compared attribute a_k. There is one column, unless the
    /// attribute holds a [`Curve`](crate::Curve).
    pub attributes: Vec<Vec<usize>>,
    /// μ: 1 for classical regret, [`Regret::PURE_MU`] for P-RRM.
    pub mu: Setting,
    /// γ: 1 except in G-RRM. At most one of μ and γ is a coefficient.
    pub gamma: Setting,
    /// Γ, if regret is multiplied by Γ / (number of available alternatives).
    pub size_correction: Option<f64>,
    /// The alternatives that have no regret, cause none, and do not count in that number. If there are any, each
    /// comparison is less μ ln(1 + γ), its value at a tie. Else the others would lose to them by their mere number.
    pub opt_outs: Vec<usize>,
}

impl Regret {
    /// The μ that stands for the limit μ → 0. It moves a utility by under 1e-9 for each comparison.
    pub const PURE_MU: f64 = 1e-9;
}

/// A shape parameter of a rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    /// Set by the rule.
    Constant(f64),
    /// The coefficient with this index.
    Coefficient(usize),
}

/// A network of nests.
#[derive(Clone, Debug, PartialEq)]
pub struct Nests {
    /// The nests, each after those within it.
    pub nests: Vec<Nest>,
    /// For each alternative, its place in each nest that it is in: one at least.
    pub links: Vec<Vec<Link>>,
}

/// A nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nest {
    /// The coefficient that is its λ, relative to the root.
    pub lambda: usize,
    /// The nest that it is in; `None` for the root.
    pub parent: Option<usize>,
}

/// The place of an alternative in a nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The nest; `None` for the root.
    pub nest: Option<usize>,
    /// The coefficient that is its share α, if and only if it has several links.
    pub share: Option<usize>,
}

impl Class {
    /// The number of dimensions of a draw.
    pub fn dimensions(&self) -> usize {
        self.coefficients.iter().flat_map(|c| &c.spread).map(|loading| loading.on + 1).max().unwrap_or(0)
    }

    /// Whether a dimension is drawn anew in each task.
    pub fn is_per_task(&self, dimension: usize) -> bool {
        self.coefficients.iter().any(|own| own.per_task && own.spread.iter().any(|l| l.on == dimension))
    }

    /// The number of dimensions that are drawn once for a person.
    pub fn person_dimensions(&self) -> usize {
        (0..self.dimensions()).filter(|&dimension| !self.is_per_task(dimension)).count()
    }
}

impl Model {
    /// The number of coefficients, the derived ones included.
    pub fn coefficients(&self) -> usize {
        self.classes[0].coefficients.len() + self.derived.len()
    }

    /// The formula of a coefficient, if it is derived.
    pub fn formula(&self, coefficient: usize) -> Option<&Formula> {
        self.derived.get(coefficient.checked_sub(self.classes[0].coefficients.len())?)
    }

    /// Whether a coefficient is an [offset](Formula::Offset), and so makes a product 0.
    pub fn is_offset(&self, coefficient: usize) -> bool {
        matches!(self.formula(coefficient), Some(Formula::Offset(_)))
    }

    /// Whether a coefficient that is not derived is one parameter for everyone.
    pub fn is_common(&self, coefficient: usize) -> bool {
        let first = &self.classes[0].coefficients[coefficient];
        let is_shared = self.classes.iter().all(|class| class.coefficients[coefficient] == *first);
        is_shared && first.shifts.is_empty() && first.spread.is_empty()
    }

    /// A coefficient itself or, if it is derived, those that it is made of.
    pub fn sources(&self, coefficient: usize) -> Vec<usize> {
        self.formula(coefficient).map_or(vec![coefficient], Formula::coefficients)
    }

    /// For each coefficient of a class, whether a term, an outcome, a nest or its rule uses it.
    pub fn used(&self, class: &Class) -> Vec<bool> {
        let mut direct = self.terms.concat();
        direct.extend(self.outcomes.iter().flat_map(Outcome::coefficients));
        if let Some(Nests { nests, links }) = &self.nests {
            direct.extend(
                nests
                    .iter()
                    .map(|nest| nest.lambda)
                    .chain(links.iter().flatten().filter_map(|link| link.share)),
            );
        }
        if let Rule::Regret(
            Regret { mu: Setting::Coefficient(k), .. } | Regret { gamma: Setting::Coefficient(k), .. },
        ) = class.rule
        {
            direct.push(k);
        }
        let mut used = vec![false; class.coefficients.len()];
        direct.into_iter().flat_map(|k| self.sources(k)).for_each(|k| used[k] = true);
        used
    }

    /// Whether any coefficient is random, so that the likelihood is an integral.
    pub fn is_mixed(&self) -> bool {
        self.classes.iter().any(|class| class.dimensions() > 0)
    }
}
