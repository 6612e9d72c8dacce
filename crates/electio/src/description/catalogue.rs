//! Lists every coefficient of a model, declared or implied, with the part that it plays.

use super::expansion::{Expansions, Factor, Target};
use super::network::Network;
use super::{Levels, Nonlinear, Role, neutral};
use crate::error::{Error, Problems, Result};
use crate::limits;
use crate::spec::{CoefficientSpec, Expr, Function, NestSpec, OutcomeSpec, RuleKind, Spec};

impl Role {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Utility => "a coefficient in a utility",
            Self::Power => "an estimated Box-Cox power",
            Self::Scale => "a coefficient of the scale",
            Self::Outcome => "a coefficient in an outcome",
            Self::Threshold => "the threshold of an ordered answer",
            Self::Deviation => "the standard deviation of a normal answer",
            Self::Share => "the share of an alternative in a nest",
            Self::Mu => "the scale of mu-rrm",
            Self::Gamma => "the regret weight of g-rrm",
            Self::Lambda => "the parameter of a nest",
            Self::Membership => "a coefficient of class membership",
        }
    }
}

/// One coefficient.
#[derive(Debug)]
pub(super) struct Item {
    pub name: String,
    /// Its declaration, or the default one.
    pub spec: CoefficientSpec,
    /// The position of its declaration, if it has one.
    pub declared: Option<usize>,
    /// Its level, if it multiplies dummies.
    pub level: Option<String>,
    pub role: Role,
    /// If it is derived, how.
    pub formula: Option<Expr>,
    pub neutral: Option<f64>,
    /// The classes that have an instance of it.
    pub classes: Vec<usize>,
}

/// The coefficients of the utilities, then of the rules, nests and outcomes, then the derived ones, and last of class membership.
pub(super) struct Catalogue {
    pub items: Vec<Item>,
    /// The name and rule of each class.
    pub classes: Vec<(String, RuleKind)>,
    /// For each class that has one, the item that is its automatic constant.
    pub constants: Vec<(usize, usize)>,
    /// The first item of each declared coefficient that is used, and then of each derived one.
    first: Vec<Option<usize>>,
    /// The number of attributes, whose names in an expression are data.
    attributes: usize,
}

/// What the expressions do with one declared coefficient.
#[derive(Clone, Default)]
struct Usage {
    roles: Vec<Role>,
    /// The classes whose membership it enters.
    classes: Vec<usize>,
    neutral: Option<f64>,
}

impl Catalogue {
    pub fn new(spec: &Spec, expansions: &Expansions, levels: &Levels, network: &Network) -> Result<Self> {
        let (usages, fixed_powers) = (usages(spec, expansions), &expansions.fixed_powers);
        let first = vec![None; usages.len()];
        let mut catalogue = Self {
            items: Vec::new(),
            classes: spec.class_rules(),
            constants: Vec::new(),
            first,
            attributes: spec.attributes.len(),
        };
        let everyone: Vec<usize> = (0..catalogue.classes.len()).collect();
        for (declared, usage) in usages.iter().enumerate() {
            match usage.roles[..] {
                [first, second, ..] => {
                    return Err(two_roles(spec, &spec.declaration(declared).name, first, second));
                }
                [role @ (Role::Utility | Role::Power | Role::Scale | Role::Outcome)] => {
                    let mut coefficient = spec.declaration(declared).clone();
                    coefficient.shared |= role == Role::Power || fixed_powers[declared];
                    let levels = levels_of(spec, declared, levels);
                    catalogue.add(coefficient, Some(declared), role, &everyone, &levels)?;
                    catalogue.last().neutral = usage.neutral;
                }
                _ => {}
            }
        }
        for (name, role, rule) in [("mu", Role::Mu, RuleKind::MuRrm), ("gamma", Role::Gamma, RuleKind::GRrm)]
        {
            let classes: Vec<_> =
                everyone.iter().copied().filter(|&c| catalogue.classes[c].1 == rule).collect();
            if !classes.is_empty() {
                catalogue.add_implied(spec, &usages, name, role, &classes)?;
            }
        }
        catalogue.add_network(spec, &usages, network, &everyone)?;
        for (name, role, _) in spec.outcomes.iter().flat_map(|outcome| implied_by(outcome, levels)) {
            catalogue.add_implied(spec, &usages, &name, role, &everyone)?;
        }
        for (name, formula) in &expansions.derived {
            catalogue.first.push(Some(catalogue.items.len()));
            catalogue.add_derived(name, formula, Role::Utility)?;
        }
        catalogue.add_membership(spec, &usages, levels)?;
        Ok(catalogue)
    }

    fn add_network(
        &mut self,
        spec: &Spec,
        usages: &[Usage],
        network: &Network,
        everyone: &[usize],
    ) -> Result<()> {
        // The λ are listed in the order of [nests].
        let index = |own: &NestSpec| network.nests.iter().position(|&(other, _)| std::ptr::eq(own, other));
        for lambda in spec.nests.iter().filter_map(index).map(|nest| network.lambda(spec, nest)) {
            if self.with_role(Role::Lambda).all(|known| self.items[known].name != lambda.name) {
                self.add_implied(spec, usages, &lambda.name, Role::Lambda, everyone)?;
                self.last().spec = lambda;
            }
        }
        let shares = || network.links.iter().flatten().filter_map(|link| link.share.as_ref());
        for share in shares().filter(|share| share.remainder.is_none()) {
            self.add_implied(spec, usages, &share.name, Role::Share, everyone)?;
            self.last().neutral = Some(share.even);
        }
        shares().try_for_each(|share| {
            share.remainder.iter().try_for_each(|own| self.add_derived(&share.name, own, Role::Share))
        })
    }

    fn add_derived(&mut self, name: &str, formula: &Expr, role: Role) -> Result<()> {
        self.add(CoefficientSpec::new(name), None, role, &[], &[])?;
        self.last().formula = Some(formula.clone());
        Ok(())
    }

    fn last(&mut self) -> &mut Item {
        self.items.last_mut().expect("an item has been added")
    }

    /// The item with this role and name.
    pub fn find(&self, role: Role, name: &str) -> usize {
        self.with_role(role).find(|&item| self.items[item].name == name).expect("it has been added")
    }

    /// An expression with the items that it names.
    pub fn nonlinear(&self, expression: &Expr, key: &str) -> Result<Nonlinear> {
        let names = expression.names();
        let is_named = |&item: &usize| {
            self.items[item].formula.is_none() && names.contains(&self.items[item].spec.name.as_str())
        };
        let can_stand = |&item: &usize| {
            self.items[item].declared.is_some_and(|place| place >= self.attributes)
                || (self.items[item].role == Role::Share && key.is_empty())
        };
        let coefficients: Vec<usize> = (0..self.items.len()).filter(is_named).filter(can_stand).collect();
        limits::FUNCTION_COEFFICIENTS.check(coefficients.len())?;
        Ok(Nonlinear { expression: expression.clone(), coefficients, key: key.to_owned() })
    }

    fn add_membership(&mut self, spec: &Spec, usages: &[Usage], levels: &Levels) -> Result<()> {
        for (class, _) in
            spec.classes.iter().enumerate().skip(1).filter(|(_, class)| class.membership.is_none())
        {
            let item = self.items.len();
            self.constants.push((class, item));
            let name = format!("{}.constant", self.classes[class].0);
            self.add_implied(spec, usages, &name, Role::Membership, &[class])?;
            // Its name holds the class already.
            self.items[item].spec.shared = true;
        }
        for (declared, usage) in
            usages.iter().enumerate().filter(|(_, usage)| usage.roles == [Role::Membership])
        {
            self.add(
                spec.declaration(declared).clone(),
                Some(declared),
                Role::Membership,
                &usage.classes,
                &levels_of(spec, declared, levels),
            )?;
        }
        Ok(())
    }

    /// Adds a coefficient that exists whether or not it is declared.
    fn add_implied(
        &mut self,
        spec: &Spec,
        usages: &[Usage],
        name: &str,
        role: Role,
        classes: &[usize],
    ) -> Result<()> {
        let declared = spec.declarations().position(|coefficient| coefficient.name == name);
        if let Some(&other) = declared.and_then(|declared| usages[declared].roles.first()) {
            return Err(two_roles(spec, name, other, role));
        }
        let coefficient = spec.coefficient(name).cloned().unwrap_or_else(|| CoefficientSpec::new(name));
        self.add(coefficient, declared, role, classes, &[])
    }

    fn add(
        &mut self,
        spec: CoefficientSpec,
        declared: Option<usize>,
        role: Role,
        classes: &[usize],
        levels: &[String],
    ) -> Result<()> {
        if let Some(declared) = declared {
            self.first[declared] = Some(self.items.len());
        }
        for level in levels.iter().cloned().map(Some).chain(levels.is_empty().then_some(None)) {
            let name = level.as_ref().map_or(spec.name.clone(), |level| format!("{}.{level}", spec.name));
            self.items.push(Item {
                name,
                spec: spec.clone(),
                declared,
                level,
                role,
                formula: None,
                neutral: None,
                classes: classes.to_vec(),
            });
        }
        limits::PARAMETERS.check(self.items.len())
    }

    /// The item that a factor of a term stands for.
    pub fn item_of(&self, factor: Factor) -> usize {
        self.first[factor.declared].expect("every coefficient in a term is listed") + factor.level
    }

    /// The items that are not of class membership.
    fn coefficients(&self) -> &[Item] {
        &self.items[..self.with_role(Role::Membership).next().unwrap_or(self.items.len())]
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.items.len()).filter(move |&index| self.items[index].role == role)
    }

    /// The coefficients that a name in the list at `path` stands for: one, or each level of dummies.
    pub fn named(&self, spec: &Spec, name: &str, path: &str) -> Result<Vec<usize>> {
        let items = self.coefficients();
        let found: Vec<_> =
            (0..items.len()).filter(|&i| items[i].name == name || items[i].spec.name == name).collect();
        if found.is_empty() {
            let error = Error::input(format!("`{name}` is not a coefficient in the utilities"))
                .with_suggestion(name, items.iter().map(|item| &item.name));
            return Err(spec.data.origin.at_word(error, path, name));
        }
        Ok(found)
    }

    /// Refuses declarations that have no effect, since each is most likely a slip.
    pub fn check_unused(&self, spec: &Spec, problems: &mut Problems) {
        for (coefficient, _) in spec.declarations().zip(&self.first).filter(|(_, first)| first.is_none()) {
            let name = &coefficient.name;
            let help = match name.as_str() {
                "mu" => "`mu` belongs to rule = \"mu-rrm\"; set that rule, or remove it",
                "gamma" => "`gamma` belongs to rule = \"g-rrm\"; set that rule, or remove it",
                _ if name.ends_with(".lambda") => {
                    "only a nest of two or more members in [nests], which names no `lambda` of its own, has this"
                }
                _ if spec.outcomes.is_empty() => "use it in a utility, or remove it",
                _ => "use it in a utility or an outcome, or remove it",
            };
            let error =
                Error::input(format!("the coefficient `{name}` is declared but never used")).with_help(help);
            problems.push(spec.at_coefficient(error, name));
        }
    }
}

/// The coefficients that an outcome has for want of expressions: each with its role, and its place among the parts.
pub(super) fn implied_by(outcome: &OutcomeSpec, levels: &Levels) -> Vec<(String, Role, usize)> {
    let name = &outcome.name;
    if !outcome.is_ordered() {
        return Vec::from_iter(outcome.spread.is_none().then(|| (format!("{name}.sd"), Role::Deviation, 1)));
    }
    let count = levels.get(&outcome.path()).filter(|_| outcome.thresholds.is_empty()).map_or(0, Vec::len);
    (1..count).map(|k| (format!("{name}.threshold{k}"), Role::Threshold, 1 + k)).collect()
}

/// The levels that the declaration in this place has a coefficient for.
fn levels_of(spec: &Spec, place: usize, found: &Levels) -> Vec<String> {
    match spec.attributes.get(place) {
        Some(attribute) => attribute.estimated_levels().map(|level| level.label.clone()).collect(),
        None => found.get(&spec.declaration(place).name).cloned().unwrap_or_default(),
    }
}

fn usages(spec: &Spec, Expansions { all: expansions, fixed_powers, derived }: &Expansions) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); fixed_powers.len()];
    let mut note = |declared: usize, role: Role, class: Option<usize>, value: Option<f64>| {
        let Some(Usage { roles, classes, neutral }) = usages.get_mut(declared) else { return };
        // One that plays several parts in the values, or one there and one in an outcome, is an ordinary coefficient.
        let is_in_values =
            |role: Role| matches!(role, Role::Utility | Role::Power | Role::Scale | Role::Outcome);
        match roles.iter_mut().find(|known| **known == role || (is_in_values(**known) && is_in_values(role)))
        {
            Some(known) if *known != role => *known = Role::Utility,
            Some(_) => {}
            None => roles.push(role),
        }
        classes.extend(class.filter(|class| !classes.contains(class)));
        // Only the functions of utilities make a coefficient inner.
        *neutral = neutral.or(value.filter(|_| role != Role::Outcome || *roles == [Role::Outcome]));
    };
    (0..fixed_powers.len())
        .filter(|&declared| fixed_powers[declared])
        .for_each(|d| note(d, Role::Utility, None, None));
    let position = |name: &str| spec.place_of(name).unwrap_or(usize::MAX);
    for (_, formula) in derived {
        neutral::find(formula, 0.0, 1.0, &mut |name, value| {
            note(position(name), Role::Utility, None, Some(value))
        });
    }
    for expansion in expansions {
        let (role, class) = match expansion.target {
            Target::Membership(class) => (Role::Membership, Some(class)),
            Target::Scale => (Role::Scale, None),
            Target::Outcome(..) => (Role::Outcome, None),
            _ => (Role::Utility, None),
        };
        for term in &expansion.products {
            term.factors.iter().for_each(|factor| note(factor.declared, role, class, None));
            let Some(curve) = &term.curve else { continue };
            let role =
                if role == Role::Utility && is_plain_box_cox(spec, curve) { Role::Power } else { role };
            // A power of 0 takes a factor out of a product. It would leave nothing of one that stands alone.
            let is_factor = role == Role::Scale || !term.data.names().is_empty();
            let (plain, exponent) = (f64::from(role == Role::Scale), f64::from(!is_factor));
            neutral::find(curve, plain, exponent, &mut |name, value| {
                note(position(name), role, class, Some(value))
            });
        }
    }
    usages
}

/// Whether a curve is a Box-Cox transform of data, with a power that is one number.
fn is_plain_box_cox(spec: &Spec, curve: &Expr) -> bool {
    let Expr::Call(Function::BoxCox, arguments) = curve else { return false };
    let [x, Expr::Name(power)] = &arguments[..] else { return false };
    let is_one_number = |own: &CoefficientSpec| own.distribution.is_none() && own.covariates.is_empty();
    spec.coefficient(power).is_some_and(is_one_number)
        && x.names().iter().all(|name| spec.coefficient(name).is_none())
}

fn two_roles(spec: &Spec, name: &str, first: Role, second: Role) -> Error {
    let error = Error::input(format!("`{name}` is both {} and {}", first.describe(), second.describe()));
    spec.at_coefficient(error.with_help("give the first use a coefficient with another name"), name)
}
