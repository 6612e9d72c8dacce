//! Multiplies out a utility into products of coefficients, data and functions of both.

mod attributes;
mod functions;
mod levels;

use std::collections::HashMap;

pub(super) use self::attributes::values_by_alternative;
pub(crate) use self::levels::{Coding, Split};
use crate::error::{Error, Problems, Result, listing};
use crate::limits;
use crate::spec::expression::{Code, misplaced};
use crate::spec::{ALL, Expr, Function, Operator, Spec};

/// A coefficient and, if it has levels, one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Factor {
    /// Its place among the declared coefficients and then the [derived](Expansions::derived) ones.
    pub declared: usize,
    pub level: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Product {
    /// In the order written.
    pub factors: Vec<Factor>,
    pub data: Expr,
    /// A function of declared coefficients and data.
    pub curve: Option<Expr>,
    pub split: Option<Split>,
    /// The number of operations in it.
    pub size: usize,
}

/// What the terms of one expression add to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    EveryAlternative,
    Alternative(usize),
    Membership(usize),
    Scale,
    /// An outcome, and the place among its mean, its spread and its thresholds.
    Outcome(usize, usize),
}

impl Target {
    pub fn alternative(self) -> Option<usize> {
        if let Self::Alternative(alternative) = self { Some(alternative) } else { None }
    }
}

/// One expression of the model file, multiplied out.
#[derive(Debug)]
pub(crate) struct Expansion {
    pub target: Target,
    /// The dotted path of its key.
    pub path: String,
    pub products: Vec<Product>,
}

/// The utilities, the membership formulas, the scale and the outcomes of a model, multiplied out.
pub(crate) struct Expansions {
    pub all: Vec<Expansion>,
    /// For each declared coefficient, whether it is a fixed power.
    pub fixed_powers: Vec<bool>,
    /// The factors that are functions of declared coefficients alone, each named as its variable or as it is written.
    pub derived: Vec<(String, Expr)>,
}

impl Expansions {
    pub fn new(spec: &Spec, alternatives: &[String]) -> Result<Self> {
        spec.check_declarations()?;
        let declared =
            spec.coefficients.iter().map(|own| own.name.as_str()).zip(spec.attributes.len()..).collect();
        let (variables, fixed_powers) =
            (spec.variables_with_coefficients()?, vec![false; spec.declaration_count()]);
        let mut expander =
            Expander { spec, declared, variables, fixed_powers, derived: Vec::new(), derives: true, size: 0 };
        Ok(Self {
            all: expander.expand_all(alternatives)?,
            fixed_powers: expander.fixed_powers,
            derived: expander.derived,
        })
    }
}

/// Multiplies out expressions.
struct Expander<'a> {
    spec: &'a Spec,
    declared: HashMap<&'a str, usize>,
    /// The variables that hold coefficients, written out.
    variables: HashMap<&'a str, Expr>,
    fixed_powers: Vec<bool>,
    derived: Vec<(String, Expr)>,
    /// Whether a function of coefficients alone becomes a derived coefficient. In an outcome it is a curve.
    derives: bool,
    /// The operations made so far.
    size: usize,
}

impl<'a> Expander<'a> {
    fn expand_all(&mut self, alternatives: &[String]) -> Result<Vec<Expansion>> {
        let spec = self.spec;
        let mut problems = Problems::default();
        let mut expansions = Vec::new();
        for declared in 0..spec.attributes.len() {
            expansions.extend(problems.note(self.attribute(declared, alternatives)).unwrap_or_default());
        }
        let products: Vec<usize> =
            (0..alternatives.len()).filter(|&j| !spec.data.is_opt_out(&alternatives[j])).collect();
        for (key, utility) in &spec.utilities {
            let path = format!("utility.{key}");
            let targets: Vec<_> = if !key.eq_ignore_ascii_case(ALL) {
                let found =
                    find_alternative(key, alternatives).map_err(|e| spec.data.origin.at_key(e, &path));
                problems.note(found).map(Target::Alternative).into_iter().collect()
            } else if utility.mentions_alternative() || products.len() < alternatives.len() {
                products.iter().copied().map(Target::Alternative).collect()
            } else {
                vec![Target::EveryAlternative]
            };
            let results = targets.into_iter().map(|target| match target {
                Target::Alternative(index) => {
                    self.expand(&spec.for_alternative(utility, &alternatives[index]), target, &path)
                }
                _ => self.expand(utility, target, &path),
            });
            expansions.extend(problems.note(results.collect::<Result<Vec<_>>>()).unwrap_or_default());
        }
        for (index, class) in spec.classes.iter().enumerate() {
            if let Some(formula) = &class.membership {
                let path = format!("classes.{index}.membership");
                expansions.extend(problems.note(self.expand(formula, Target::Membership(index), &path)));
            }
        }
        if let Some(scale) = &spec.scale {
            expansions.extend(problems.note(self.expand(scale, Target::Scale, "model.scale")));
        }
        self.derives = false;
        for (index, outcome) in spec.outcomes.iter().enumerate() {
            for (place, path, part) in outcome.parts() {
                expansions.extend(problems.note(self.expand(part, Target::Outcome(index, place), &path)));
            }
        }
        problems.finish().map(|()| expansions)
    }

    fn expand(&mut self, expression: &Expr, target: Target, path: &str) -> Result<Expansion> {
        let products = if target == Target::Scale {
            self.function(expression)
                .and_then(|whole| Ok(vec![self.leaf(&whole, |term| term.curve = Some(whole.clone()))?]))
        } else {
            self.terms(expression).and_then(|terms| {
                let is_orphan =
                    |term: &&Product| term.split.as_ref().is_some_and(|split| split.owner.is_none());
                terms
                    .iter()
                    .find(is_orphan)
                    .and_then(|term| term.split.as_ref())
                    .map_or(Ok(()), |split| Err(misplaced(split.function)))?;
                Ok(terms)
            })
        };
        let products = products.map_err(|error| self.spec.data.origin.at_value(error, path))?;
        Ok(Expansion { target, path: path.to_owned(), products })
    }

    fn coefficient(&self, expression: &Expr) -> Option<usize> {
        if let Expr::Name(name) = expression { self.declared.get(name.as_str()).copied() } else { None }
    }

    /// The first coefficient, or variable that holds one.
    fn first_coefficient<'e>(&self, expression: &'e Expr) -> Option<&'e Expr> {
        let holds = |name: &str| self.declared.contains_key(name) || self.variables.contains_key(name);
        expression.find(&|part| matches!(part, Expr::Name(name) if holds(name)))
    }

    fn is_data(&self, expression: &Expr) -> bool {
        self.first_coefficient(expression).is_none() && expression.find(&Expr::has_levels).is_none()
    }

    fn reads_data(&self, expression: &Expr) -> bool {
        let is_data = |part: &Expr| match part {
            Expr::Name(name) => self
                .variables
                .get(name.as_str())
                .map_or(self.coefficient(part).is_none(), |own| self.reads_data(own)),
            _ => matches!(part, Expr::Call(Function::Lottery, _)),
        };
        expression.find(&is_data).is_some()
    }

    /// Whether brackets alone multiply an expression out into products of coefficients and data.
    fn is_multilinear(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Negative(_) | Expr::Sum(_) | Expr::Binary(Operator::Multiply, ..) => {
                expression.operands().all(|part| self.is_multilinear(part))
            }
            Expr::Binary(Operator::Divide, left, right) => self.is_multilinear(left) && self.is_data(right),
            _ => matches!(expression, Expr::Name(_)) || self.is_data(expression),
        }
    }

    fn terms(&mut self, expression: &Expr) -> Result<Vec<Product>> {
        let expression = self.with_fixed_powers(expression);
        self.multiply_out(&expression)
    }

    fn multiply_out(&mut self, expression: &Expr) -> Result<Vec<Product>> {
        if self.is_data(expression) {
            return Ok(vec![self.leaf(expression, |term| term.data = expression.clone())?]);
        }
        match expression {
            Expr::Name(name) => match (self.coefficient(expression), self.spec.data.variable(name)) {
                (Some(declared), _) => {
                    Ok(vec![self.leaf(expression, |term| term.factors.push(Factor { declared, level: 0 }))?])
                }
                (None, Some(definition)) if self.reads_data(definition) || !self.derives => {
                    self.terms(definition)
                }
                _ => self.whole(expression),
            },
            Expr::Negative(inner) => self.scaled(inner, &Expr::Number(-1.0), Operator::Multiply),
            // A sum that makes one coefficient from functions of others stays whole, so that regret compares it as one.
            Expr::Sum(parts) if self.reads_data(expression) || self.is_multilinear(expression) => {
                Ok(parts.iter().map(|part| self.multiply_out(part)).collect::<Result<Vec<_>>>()?.concat())
            }
            Expr::Binary(Operator::Multiply, left, right) => {
                let (left, right) = (self.multiply_out(left)?, self.multiply_out(right)?);
                self.products(left, right)
            }
            Expr::Binary(Operator::Divide, left, right) if self.is_data(right) => {
                self.scaled(left, right, Operator::Divide)
            }
            Expr::Binary(Operator::Divide, left, right) if self.reads_data(expression) => {
                let reciprocal = Expr::binary(Operator::Divide, Expr::Number(1.0), Expr::clone(right));
                let (left, right) = (self.multiply_out(left)?, self.whole(&reciprocal)?);
                self.products(left, right)
            }
            Expr::Call(function, arguments) if function.has_levels() => {
                let split = Split::new(*function, arguments)?;
                if !self.is_data(&split.column) {
                    return Err(Error::input(format!(
                        "{}() takes data, not `{}`",
                        function.name(),
                        split.column
                    )));
                }
                Ok(vec![self.leaf(expression, |term| term.split = Some(split))?])
            }
            _ => self.whole(expression),
        }
    }

    /// A term of 1, changed by `set` to hold a copy of `content`.
    fn leaf(&mut self, content: &Expr, set: impl FnOnce(&mut Product)) -> Result<Product> {
        let size = content.size();
        self.spend(size)?;
        let mut term =
            Product { factors: Vec::new(), data: Expr::Number(1.0), curve: None, split: None, size };
        set(&mut term);
        Ok(term)
    }

    fn scaled(&mut self, expression: &Expr, by: &Expr, operator: Operator) -> Result<Vec<Product>> {
        let (terms, size) = (self.multiply_out(expression)?, by.size());
        self.spend(size.saturating_mul(terms.len()))?;
        let scale = |term: Product| Product {
            data: Expr::binary(operator, term.data, by.clone()),
            size: term.size + size,
            ..term
        };
        Ok(terms.into_iter().map(scale).collect())
    }

    fn products(&mut self, left: Vec<Product>, right: Vec<Product>) -> Result<Vec<Product>> {
        limits::TERMS.check(left.len().saturating_mul(right.len()))?;
        let copies = |terms: &[Product], others: &[Product]| {
            terms.iter().map(|t| t.size).sum::<usize>() * (others.len() - 1)
        };
        self.spend(copies(&left, &right) + copies(&right, &left))?;
        let declared = self.spec.declaration_count();
        left.iter().flat_map(|a| right.iter().map(move |b| product(a, b, declared))).collect()
    }

    fn spend(&mut self, size: usize) -> Result<()> {
        self.size = self.size.saturating_add(size);
        limits::EXPANDED_SIZE.check(self.size)
    }
}

/// Only the first `declared` coefficients can have levels.
fn product(a: &Product, b: &Product, declared: usize) -> Result<Product> {
    let can_own = |factor: &Factor| factor.declared < declared;
    let split = match (a.split.clone(), b.split.clone()) {
        (Some(left), Some(right)) => {
            return Err(Error::input(format!(
                "{}() cannot multiply {}()",
                left.function.name(),
                right.function.name()
            ))
            .with_help("make one column of the combinations, such as 10 * region + purpose"));
        }
        (Some(left), None) => {
            let nearest = b.factors.iter().position(can_own).map(|owner| a.factors.len() + owner);
            Some(Split { owner: left.owner.or(nearest), ..left })
        }
        (None, Some(right)) => {
            let own = right.owner.map(|owner| a.factors.len() + owner);
            Some(Split { owner: own.or(a.factors.iter().rposition(can_own)), ..right })
        }
        (None, None) => None,
    };
    let curve = a.curve.iter().chain(&b.curve).cloned().reduce(Expr::times);
    limits::EXPRESSION_DEPTH.check(curve.as_ref().map_or(0, Expr::height))?;
    Ok(Product {
        factors: [&a.factors[..], &b.factors].concat(),
        data: a.data.clone().times(b.data.clone()),
        curve,
        split,
        size: a.size + b.size,
    })
}

/// The alternative that a model file calls `name`, in any letter case.
pub(crate) fn find_alternative(name: &str, alternatives: &[String]) -> Result<usize> {
    let loosely = || {
        let code = Code::new(name);
        alternatives.iter().position(|other| code.matches(&Code::new(other).cell()))
    };
    alternatives.iter().position(|other| other == name).or_else(loosely).ok_or_else(|| {
        Error::input(format!("`{name}` is not an alternative"))
            .with_help(format!("the alternatives are {}", listing(alternatives)))
            .with_suggestion(name, alternatives)
    })
}
