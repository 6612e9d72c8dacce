//! Lists every coefficient of a model, declared or implied, with the part that it plays.

use super::expansion::{Expansions, Factor, Target};
use super::{Levels, Role};
use crate::error::{Error, Problems, Result};
use crate::limits;
use crate::spec::{CoefficientSpec, RuleKind, Spec};

impl Role {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Utility => "a coefficient in a utility",
            Self::Power => "an estimated Box-Cox power",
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
    /// The classes that use it.
    pub classes: Vec<usize>,
}

/// The coefficients of the utilities, then of the rules and nests, then of class membership.
pub(super) struct Catalogue {
    pub items: Vec<Item>,
    /// The name and rule of each class.
    pub classes: Vec<(String, RuleKind)>,
    /// For each class that has one, the item that is its automatic constant.
    pub constants: Vec<(usize, usize)>,
    /// The first item of each declared coefficient that is used.
    first: Vec<Option<usize>>,
}

/// What the expressions do with one declared coefficient.
#[derive(Clone, Default)]
struct Usage {
    roles: Vec<Role>,
    /// The classes whose membership it enters.
    classes: Vec<usize>,
}

impl Catalogue {
    pub fn new<'a>(
        spec: &Spec,
        expansions: &Expansions,
        levels: &Levels,
        nests: impl Iterator<Item = &'a String>,
    ) -> Result<Self> {
        let (usages, fixed_powers) = (usages(expansions), &expansions.fixed_powers);
        let first = vec![None; usages.len()];
        let mut catalogue =
            Self { items: Vec::new(), classes: spec.class_rules(), constants: Vec::new(), first };
        let everyone: Vec<usize> = (0..catalogue.classes.len()).collect();
        for (declared, usage) in usages.iter().enumerate() {
            match usage.roles[..] {
                [first, second, ..] => {
                    return Err(two_roles(spec, &spec.coefficients[declared].name, first, second));
                }
                [role @ (Role::Utility | Role::Power)] => {
                    let mut coefficient = spec.coefficients[declared].clone();
                    coefficient.shared |= role == Role::Power || fixed_powers[declared];
                    catalogue.add(coefficient, Some(declared), role, &everyone, levels)?;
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
        for nest in nests {
            catalogue.add_implied(spec, &usages, &format!("{nest}.lambda"), Role::Lambda, &everyone)?;
        }
        catalogue.add_membership(spec, &usages, levels)?;
        Ok(catalogue)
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
                spec.coefficients[declared].clone(),
                Some(declared),
                Role::Membership,
                &usage.classes,
                levels,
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
        let declared = spec.coefficients.iter().position(|coefficient| coefficient.name == name);
        if let Some(&other) = declared.and_then(|declared| usages[declared].roles.first()) {
            return Err(two_roles(spec, name, other, role));
        }
        let coefficient = spec.coefficient(name).cloned().unwrap_or_else(|| CoefficientSpec::new(name));
        self.add(coefficient, declared, role, classes, &Levels::new())
    }

    fn add(
        &mut self,
        spec: CoefficientSpec,
        declared: Option<usize>,
        role: Role,
        classes: &[usize],
        levels: &Levels,
    ) -> Result<()> {
        if let Some(declared) = declared {
            self.first[declared] = Some(self.items.len());
        }
        let levels =
            levels.get(&spec.name).map_or(vec![None], |levels| levels.iter().cloned().map(Some).collect());
        for level in levels {
            let name = level.as_ref().map_or(spec.name.clone(), |level| format!("{}.{level}", spec.name));
            self.items.push(Item {
                name,
                spec: spec.clone(),
                declared,
                level,
                role,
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
        for (coefficient, _) in spec.coefficients.iter().zip(&self.first).filter(|(_, first)| first.is_none())
        {
            let name = &coefficient.name;
            let help = match name.as_str() {
                "mu" => "`mu` belongs to rule = \"mu-rrm\"; set that rule, or remove it",
                "gamma" => "`gamma` belongs to rule = \"g-rrm\"; set that rule, or remove it",
                _ if name.ends_with(".lambda") => {
                    "only a nest of two or more alternatives in [nests] has a lambda"
                }
                _ => "use it in a utility, or remove it",
            };
            let error =
                Error::input(format!("the coefficient `{name}` is declared but never used")).with_help(help);
            problems.push(spec.at_coefficient(error, name));
        }
    }
}

fn usages(Expansions { all: expansions, fixed_powers }: &Expansions) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); fixed_powers.len()];
    let mut note = |declared: usize, role: Role, class: Option<usize>| {
        let Usage { roles, classes } = &mut usages[declared];
        roles.extend((!roles.contains(&role)).then_some(role));
        classes.extend(class.filter(|class| !classes.contains(class)));
    };
    (0..fixed_powers.len())
        .filter(|&declared| fixed_powers[declared])
        .for_each(|d| note(d, Role::Utility, None));
    for expansion in expansions {
        let (role, class) = match expansion.target {
            Target::Membership(class) => (Role::Membership, Some(class)),
            _ => (Role::Utility, None),
        };
        for term in &expansion.products {
            term.factors.iter().for_each(|factor| note(factor.declared, role, class));
            term.box_cox.iter().for_each(|&(_, power)| note(power, Role::Power, None));
        }
    }
    usages
}

fn two_roles(spec: &Spec, name: &str, first: Role, second: Role) -> Error {
    let error = Error::input(format!("`{name}` is both {} and {}", first.describe(), second.describe()));
    spec.at_coefficient(error.with_help("give the first use a coefficient with another name"), name)
}
