//! Multiplies out a utility into products of coefficients and data, perhaps Box-Cox transformed.

use std::collections::HashMap;

use super::Levels;
use crate::error::{Error, Problems, Result, listing};
use crate::limits;
use crate::spec::expression::{ALTERNATIVE, Code, misplaced_dummies, number_text, same_text};
use crate::spec::{ALL, CoefficientSpec, Expr, Function, Operator, Spec};

/// A declared coefficient and, if it multiplies dummies, one of its levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Factor {
    pub declared: usize,
    pub level: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Product {
    /// In the order written.
    pub factors: Vec<Factor>,
    pub data: Expr,
    /// What is transformed, and the declared coefficient that is its estimated power.
    pub box_cox: Option<(Expr, usize)>,
    pub dummies: Option<Dummies>,
    /// The number of operations in it.
    pub size: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Dummies {
    pub column: Expr,
    pub base: String,
    /// The position of the factor that gets a coefficient for each level: the nearest in the product.
    pub owner: Option<usize>,
}

/// What the terms of one expression add to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    EveryAlternative,
    Alternative(usize),
    Membership(usize),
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

/// The utilities and then the membership formulas of a model, multiplied out.
pub(crate) struct Expansions {
    pub all: Vec<Expansion>,
    /// For each declared coefficient, whether it is a fixed Box-Cox power.
    pub fixed_powers: Vec<bool>,
}

impl Expansions {
    pub fn new(spec: &Spec, alternatives: &[String]) -> Result<Self> {
        spec.check_declarations()?;
        let declared =
            spec.coefficients.iter().enumerate().map(|(index, c)| (c.name.as_str(), index)).collect();
        let mut expander =
            Expander { spec, declared, fixed_powers: vec![false; spec.coefficients.len()], size: 0 };
        Ok(Self { all: expander.expand_all(alternatives)?, fixed_powers: expander.fixed_powers })
    }

    /// Turns each product with `dummies()` into one for each level but the base.
    pub(super) fn split_dummies(&mut self, spec: &Spec, levels: &Levels) -> Result<()> {
        let mut size = 0;
        for Expansion { path, products, .. } in &mut self.all {
            for product in std::mem::take(products) {
                let split = by_level(spec, product, levels, &mut size);
                products.extend(split.map_err(|error| spec.data.origin.at_value(error, path))?);
            }
        }
        Ok(())
    }
}

/// Multiplies out expressions.
struct Expander<'a> {
    spec: &'a Spec,
    declared: HashMap<&'a str, usize>,
    fixed_powers: Vec<bool>,
    /// The operations made so far.
    size: usize,
}

impl<'a> Expander<'a> {
    fn expand_all(&mut self, alternatives: &[String]) -> Result<Vec<Expansion>> {
        let spec = self.spec;
        let mut problems = Problems::default();
        let mut expansions = Vec::new();
        for (key, utility) in &spec.utilities {
            let path = format!("utility.{key}");
            let targets: Vec<_> = if !key.eq_ignore_ascii_case(ALL) {
                let found =
                    find_alternative(key, alternatives).map_err(|e| spec.data.origin.at_key(e, &path));
                problems.note(found).map(Target::Alternative).into_iter().collect()
            } else if utility.mentions_alternative() {
                (0..alternatives.len()).map(Target::Alternative).collect()
            } else {
                vec![Target::EveryAlternative]
            };
            let results = targets.into_iter().map(|target| match target {
                Target::Alternative(index) => {
                    self.expand(&self.for_alternative(utility, &alternatives[index]), target, &path)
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
        problems.finish().map(|()| expansions)
    }

    /// Fills in `{alt}`. `asc_{alt}` finds `asc_car` even if it is the data that name the alternative, as `CAR`.
    fn for_alternative(&self, utility: &Expr, alternative: &str) -> Expr {
        let declared = |part: &Expr| {
            let Expr::Name(pattern) = part else { return None };
            let (before, after) =
                pattern.split_once(ALTERNATIVE).filter(|_| self.spec.data.alternatives.is_empty())?;
            let fits = |name: &&String| {
                let middle = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
                middle.is_some_and(|middle| same_text(middle, alternative))
            };
            self.spec.coefficients.iter().map(|coefficient| &coefficient.name).find(fits).map(Expr::name)
        };
        utility.replace(&declared).for_alternative(alternative)
    }

    fn expand(&mut self, expression: &Expr, target: Target, path: &str) -> Result<Expansion> {
        let expression = self.with_fixed_powers(expression);
        let terms = self.terms(&expression).and_then(|terms| {
            let is_orphan =
                |term: &Product| term.dummies.as_ref().is_some_and(|dummies| dummies.owner.is_none());
            if terms.iter().any(is_orphan) { Err(misplaced_dummies()) } else { Ok(terms) }
        });
        let terms = terms.map_err(|error| self.spec.data.origin.at_value(error, path))?;
        Ok(Expansion { target, path: path.to_owned(), products: terms })
    }

    /// Puts numbers in the place of fixed powers, which makes their transforms plain data.
    fn with_fixed_powers(&mut self, expression: &Expr) -> Expr {
        let mut met = Vec::new();
        expression.walk(&mut |part| met.extend(self.fixed_power(part).map(|(_, index, _)| index)));
        met.iter().for_each(|&index| self.fixed_powers[index] = true);
        self.substitute(expression)
    }

    fn substitute(&self, expression: &Expr) -> Expr {
        expression.replace(&|part| {
            let (x, _, power) = self.fixed_power(part)?;
            Some(Expr::Call(Function::BoxCox, vec![self.substitute(x), Expr::Number(power)]))
        })
    }

    fn fixed_power<'e>(&self, part: &'e Expr) -> Option<(&'e Expr, usize, f64)> {
        let Expr::Call(Function::BoxCox, arguments) = part else { return None };
        let [x, power] = &arguments[..] else { return None };
        let index = self.coefficient(power)?;
        let CoefficientSpec { distribution: None, fixed, covariates, .. } = &self.spec.coefficients[index]
        else {
            return None;
        };
        match (&fixed[..], covariates.is_empty()) {
            ([only], true) => Some((x, index, only.location?)),
            _ => None,
        }
    }

    fn coefficient(&self, expression: &Expr) -> Option<usize> {
        if let Expr::Name(name) = expression { self.declared.get(name.as_str()).copied() } else { None }
    }

    /// The first part that is not plain data.
    fn structure<'e>(&self, expression: &'e Expr) -> Option<&'e Expr> {
        expression.find(&|part| {
            self.coefficient(part).is_some() || matches!(part, Expr::Call(Function::Dummies, _))
        })
    }

    fn terms(&mut self, expression: &Expr) -> Result<Vec<Product>> {
        let Some(structure) = self.structure(expression) else {
            return Ok(vec![self.leaf(expression, |term| term.data = expression.clone())?]);
        };
        match expression {
            Expr::Name(name) => {
                let factor = Factor { declared: self.declared[name.as_str()], level: 0 };
                Ok(vec![self.leaf(expression, |term| term.factors.push(factor))?])
            }
            Expr::Negative(inner) => self.scaled(inner, &Expr::Number(-1.0), Operator::Multiply),
            Expr::Sum(parts) => {
                Ok(parts.iter().map(|part| self.terms(part)).collect::<Result<Vec<_>>>()?.concat())
            }
            Expr::Binary(Operator::Multiply, left, right) => {
                let (left, right) = (self.terms(left)?, self.terms(right)?);
                self.products(left, right)
            }
            Expr::Binary(Operator::Divide, left, right) => match self.structure(right) {
                None => self.scaled(left, right, Operator::Divide),
                Some(divisor) => Err(nonlinear(divisor, expression)),
            },
            Expr::Call(function, arguments) => match (function, &arguments[..]) {
                (Function::BoxCox, [x, power]) if self.structure(x).is_none() => {
                    let power = self.coefficient(power).ok_or_else(|| nonlinear(structure, expression))?;
                    Ok(vec![self.leaf(x, |term| term.box_cox = Some((x.clone(), power)))?])
                }
                (Function::Dummies, [column, base]) if self.structure(column).is_none() => {
                    let dummies = Dummies { column: column.clone(), base: base_label(base)?, owner: None };
                    Ok(vec![self.leaf(column, |term| term.dummies = Some(dummies))?])
                }
                _ => Err(nonlinear(structure, expression)),
            },
            _ => Err(nonlinear(structure, expression)),
        }
    }

    /// A term of 1, changed by `set` to hold a copy of `content`.
    fn leaf(&mut self, content: &Expr, set: impl FnOnce(&mut Product)) -> Result<Product> {
        let size = size(content);
        self.spend(size)?;
        let mut term =
            Product { factors: Vec::new(), data: Expr::Number(1.0), box_cox: None, dummies: None, size };
        set(&mut term);
        Ok(term)
    }

    fn scaled(&mut self, expression: &Expr, by: &Expr, operator: Operator) -> Result<Vec<Product>> {
        let (terms, size) = (self.terms(expression)?, size(by));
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
        left.iter().flat_map(|a| right.iter().map(move |b| product(a, b))).collect()
    }

    fn spend(&mut self, size: usize) -> Result<()> {
        self.size = self.size.saturating_add(size);
        limits::EXPANDED_SIZE.check(self.size)
    }
}

fn size(expression: &Expr) -> usize {
    1 + expression.operands().map(size).sum::<usize>()
}

fn product(a: &Product, b: &Product) -> Result<Product> {
    if a.box_cox.is_some() && b.box_cox.is_some() {
        return Err(Error::input("two Box-Cox transforms with estimated powers cannot multiply each other")
            .with_help("give one of the powers as a number"));
    }
    let split = a.factors.len();
    let dummies = match (a.dummies.clone(), b.dummies.clone()) {
        (Some(_), Some(_)) => {
            return Err(Error::input("dummies() cannot multiply dummies()")
                .with_help("make one column of the combinations, such as 10 * region + purpose"));
        }
        (Some(left), None) => {
            Some(Dummies { owner: left.owner.or((!b.factors.is_empty()).then_some(split)), ..left })
        }
        (None, Some(right)) => {
            Some(Dummies { owner: right.owner.map(|owner| owner + split).or(split.checked_sub(1)), ..right })
        }
        (None, None) => None,
    };
    Ok(Product {
        factors: [&a.factors[..], &b.factors].concat(),
        data: a.data.clone().times(b.data.clone()),
        box_cox: a.box_cox.clone().or_else(|| b.box_cox.clone()),
        dummies,
        size: a.size + b.size,
    })
}

fn base_label(base: &Expr) -> Result<String> {
    match base {
        Expr::Text(text) => Ok(text.clone()),
        _ => base.value(&|_| None).map(number_text).map_err(|_| {
            Error::input(format!("the base of dummies() must be a number or quoted text, not `{base}`"))
                .with_help(format!("write '{base}'"))
        }),
    }
}

fn nonlinear(culprit: &Expr, within: &Expr) -> Error {
    if !matches!(culprit, Expr::Name(_)) {
        return misplaced_dummies();
    }
    let help = match within {
        Expr::Binary(Operator::Divide, ..) => "multiply by a coefficient that stands for its reciprocal",
        Expr::Binary(Operator::Power, ..) => {
            "for an estimated power of data write boxcox(x, power); for a square, b * b"
        }
        Expr::Call(Function::Exp, _) => {
            "to keep it positive, set sign = \"positive\" or distribution = \"lognormal\""
        }
        _ => "a coefficient may multiply data or other coefficients, or be the power in boxcox(x, power)",
    };
    Error::input(format!("the coefficient `{culprit}` cannot be estimated inside `{within}`")).with_help(help)
}

fn by_level(spec: &Spec, mut term: Product, levels: &Levels, size: &mut usize) -> Result<Vec<Product>> {
    let name = |position: usize| &spec.coefficients[term.factors[position].declared].name;
    let dummies = term.dummies.take().and_then(|dummies| Some((dummies.owner?, dummies.column)));
    let owner = dummies.as_ref().map(|(owner, _)| *owner);
    if let Some(stray) = (0..term.factors.len()).find(|&p| Some(p) != owner && levels.contains_key(name(p))) {
        return Err(Error::input(format!("`{}` is used both with and without dummies()", name(stray)))
            .with_help("dummies() belongs to the nearest coefficient; declare another for the other use"));
    }
    let Some((owner, column)) = dummies else { return Ok(vec![term]) };
    let labels =
        levels.get(name(owner)).ok_or_else(|| Error::input("the levels of dummies() are not known"))?;
    *size += term.size * labels.len();
    limits::EXPANDED_SIZE.check(*size)?;
    let for_level = |(level, label): (usize, &String)| {
        let mut term = term.clone();
        term.factors[owner].level = level;
        term.data = term.data.times(Expr::binary(Operator::Equal, column.clone(), Expr::Text(label.clone())));
        term
    };
    Ok(labels.iter().enumerate().map(for_level).collect())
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
