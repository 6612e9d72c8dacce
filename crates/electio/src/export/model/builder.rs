//! The formulas of one class: its coefficients, their draws, and the value of each alternative.

use std::collections::HashMap;

use super::formula::Formula;
use super::{Class, Formulas, Model, nesting};
use crate::description::{Description, Instance, Loading, Role};
use crate::export::code::{Names, joined, number, sum};
use crate::spec::{DistributionKind, RuleKind};

/// The least value of a coefficient that is divided by, and the most that its lower bound is raised to.
const LEAST_DIVISOR: f64 = 1e-9;
const DIVISOR_BOUND: f64 = 1e-3;

pub(super) struct Builder<'a> {
    description: &'a Description,
    names: &'a mut Names,
    pub model: Model,
    formulas: &'a Formulas<'a>,
    /// The name of each normal draw, by the instance that owns it.
    draws: HashMap<usize, String>,
    /// The name of each coefficient that was defined, by its location parameter.
    defined: HashMap<usize, String>,
    /// The name of each derived coefficient or scale that was defined, by its code. Classes may share one.
    named: HashMap<String, String>,
}

impl<'a> Builder<'a> {
    pub fn new(
        description: &'a Description,
        formulas: &'a Formulas<'a>,
        names: &'a mut Names,
        model: Model,
    ) -> Self {
        let (draws, defined, named) = Default::default();
        Self { description, names, model, formulas, draws, defined, named }
    }

    pub fn add_class(&mut self, class: usize, name: String, nests: &[String], available: &[String]) {
        let (description, formulas, count) = (self.description, self.formulas, available.len());
        let has_regret = description.classes[class].rule != RuleKind::Rum;
        let (mut linear, mut compared, mut definitions) = (vec![Vec::new(); count], Vec::new(), Vec::new());
        for (attribute, terms) in &formulas.attributes {
            let terms: Vec<Vec<String>> =
                terms.iter().map(|own| own.iter().map(|term| self.filled(class, term)).collect()).collect();
            if !has_regret || !description.compared.iter().any(|own| own == attribute) {
                linear.iter_mut().zip(terms).for_each(|(all, terms)| all.extend(terms));
                continue;
            }
            let product = description.product_name(attribute);
            let name = |alternative| self.names.fresh(&format!("a {product} {alternative}"));
            let names: Vec<String> = description.alternatives.iter().map(name).collect();
            definitions
                .extend(names.iter().zip(terms).map(|(name, terms)| format!("{name} = {}", sum(terms))));
            compared.push(names);
        }
        let mut values: Vec<String> = linear.into_iter().map(sum).collect();
        if has_regret {
            for (own, value) in
                values.iter_mut().enumerate().filter(|(own, _)| !description.opt_outs.contains(own))
            {
                *value += &self.regret(class, &compared, available, own);
            }
        }
        if let Some(scale) = &formulas.scale {
            let scale = self.define(class, "scale", scale);
            values = values.iter().map(|value| format!("{scale} * ({value})")).collect();
        }
        let nests = nesting::nests(description, nests, |k| match description.coefficients[k].role {
            Role::Lambda => self.positive(class, k),
            _ => self.coefficient(class, k),
        });
        let membership = sum(self.loadings(&description.classes[class].membership));
        self.model.classes.push(Class { name, attributes: definitions, values, nests, membership });
    }

    fn filled(&mut self, class: usize, formula: &Formula) -> String {
        formula.filled(|k| self.coefficient(class, k))
    }

    /// The name of a formula's value, which is defined on its first use.
    fn define(&mut self, class: usize, stem: &str, formula: &Formula) -> String {
        let code = self.filled(class, formula);
        let define = |code: &String| {
            let name = self.names.fresh(stem);
            self.model.definitions.push(format!("{name} = {code}"));
            name
        };
        self.named.entry(code).or_insert_with_key(define).clone()
    }

    /// What regret takes from the value of the alternative `own`.
    fn regret(&mut self, class: usize, compared: &[Vec<String>], available: &[String], own: usize) -> String {
        let shape = |role| self.description.with_role(role).expect("a rule has its coefficient");
        let (function, shape) = match self.description.classes[class].rule {
            RuleKind::MuRrm => ("regret", format!(", {}", self.positive(class, shape(Role::Mu)))),
            RuleKind::GRrm => {
                ("generalised_regret", format!(", {}", self.coefficient(class, shape(Role::Gamma))))
            }
            RuleKind::PRrm => ("positive_part", String::new()),
            RuleKind::Rrm | RuleKind::Rum => ("regret", ", 1".to_owned()),
        };
        let against = |other: usize| {
            let terms = compared.iter().map(|a| format!("{function}({} - {}{shape})", a[other], a[own]));
            format!("{} * ({})", available[other], sum(terms))
        };
        let rivals = || (0..available.len()).filter(|other| !self.description.opt_outs.contains(other));
        let size = self.description.size_correction.map(|size| {
            format!("{} / ({}) * ", number(size), joined(rivals().map(|j| &available[j]), " + "))
        });
        let others = rivals().filter(|&other| other != own).map(against);
        format!(" - {}(\n    {}\n)", size.unwrap_or_default(), joined(others, " +\n    "))
    }

    /// A coefficient that is divided by, and so is kept off its bound of 0.
    fn positive(&mut self, class: usize, index: usize) -> String {
        let location = self.instance(class, index).location;
        let parameter = &mut self.model.parameters[location];
        if parameter.bounds[0] == 0.0 {
            parameter.value = parameter.value.max(LEAST_DIVISOR);
            parameter.bounds[0] = parameter.value.min(DIVISOR_BOUND);
        }
        self.coefficient(class, index)
    }

    fn instance(&self, class: usize, coefficient: usize) -> &'a Instance {
        self.description
            .instance(class, coefficient)
            .expect("a class has the coefficients of its terms and its rule")
    }

    /// The name of a coefficient, which is defined on its first use.
    fn coefficient(&mut self, class: usize, index: usize) -> String {
        let declared = &self.description.coefficients[index];
        if let Some(formula) = &self.formulas.derived[index] {
            return self.define(class, &declared.name, formula);
        }
        let coefficient = self.instance(class, index);
        let location = self.model.parameters[coefficient.location].name.clone();
        if coefficient.shifts.is_empty() && coefficient.spread.is_empty() {
            return location;
        }
        if let Some(name) = self.defined.get(&coefficient.location) {
            return name.clone();
        }
        let name = self.names.fresh(&declared.name);
        let centre = sum([location].into_iter().chain(self.loadings(&coefficient.shifts)));
        if let Some(distribution) = declared.distribution {
            let spread = self.model.parameters[coefficient.spread[0].parameter].name.clone();
            let is_normal = distribution.kind.can_correlate();
            let location = if is_normal { self.normal(coefficient, centre) } else { centre };
            let formula = distribution.as_code(&location, &spread, || self.uniform(&name));
            self.model.random.push((name.clone(), formula));
            if distribution.kind == DistributionKind::TruncatedNormal {
                self.model.truncated.push(declared.name.clone());
            }
        } else {
            self.model.definitions.push(format!("{name} = {centre}"));
        }
        self.defined.insert(coefficient.location, name.clone());
        name
    }

    fn uniform(&mut self, coefficient: &str) -> String {
        let name = self.names.fresh(&format!("u_{coefficient}"));
        self.model.uniform_draws.push(name.clone());
        name
    }

    /// The centre plus a row of the Cholesky factor times normal draws.
    fn normal(&mut self, instance: &Instance, centre: String) -> String {
        let mut terms = vec![centre];
        for loading in &instance.spread {
            let draw = self.draws.entry(loading.on).or_insert_with(|| {
                let name = self.names.fresh(&format!("z_{}", self.model.normal_draws.len() + 1));
                self.model.normal_draws.push(name.clone());
                name
            });
            terms.push(format!("{} * {draw}", self.model.parameters[loading.parameter].name));
        }
        sum(terms)
    }

    /// Parameters times characteristics.
    fn loadings(&self, loadings: &[Loading]) -> Vec<String> {
        let term = |loading: &Loading| {
            let parameter = &self.model.parameters[loading.parameter].name;
            joined([parameter].into_iter().chain(&self.formulas.characteristics[loading.on]), " * ")
        };
        loadings.iter().map(term).collect()
    }
}
