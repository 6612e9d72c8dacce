//! The formulas of one class: its coefficients, their draws, and the value of each alternative.

use electio_likelihood::{self as likelihood, Coefficient, Distribution, Loading, Regret, Rule, Setting};

use super::{Attribute, Class, Model, Parameter};
use crate::design::Design;
use crate::export::code::{Names, joined, number, sum};

pub(super) struct Builder<'a> {
    design: &'a Design,
    names: &'a mut Names,
    pub model: Model,
    characteristics: Vec<Option<String>>,
    /// The name of each dimension of the draws, by the parameter on its diagonal.
    draws: Vec<(usize, String)>,
    /// The name of each coefficient that was defined, by its location parameter.
    defined: Vec<(usize, String)>,
}

impl<'a> Builder<'a> {
    pub fn new(
        design: &'a Design,
        names: &'a mut Names,
        model: Model,
        characteristics: Vec<Option<String>>,
    ) -> Self {
        Self { design, names, model, characteristics, draws: Vec::new(), defined: Vec::new() }
    }

    pub fn class(
        &mut self,
        class: &likelihood::Class,
        name: String,
        attributes: &[Attribute],
        available: &[String],
    ) -> Class {
        let count = available.len();
        let regret = if let Rule::Regret(regret) = &class.rule { Some(regret) } else { None };
        let (mut linear, mut compared, mut definitions) = (vec![Vec::new(); count], Vec::new(), Vec::new());
        for attribute in attributes {
            let terms: Vec<_> =
                (0..count).map(|alternative| self.terms(class, attribute, alternative)).collect();
            if regret.is_none() || !self.design.compared.contains(&attribute.name) {
                linear.iter_mut().zip(terms).for_each(|(all, terms)| all.extend(terms));
                continue;
            }
            let name = |alternative| self.names.fresh(&format!("a {} {alternative}", attribute.name));
            let names: Vec<String> = self.design.alternatives.iter().map(name).collect();
            definitions.extend(names.iter().cloned().zip(terms.into_iter().map(sum)));
            compared.push(names);
        }
        let mut values: Vec<String> = linear.into_iter().map(sum).collect();
        if let Some(regret) = regret {
            for (own, value) in values.iter_mut().enumerate() {
                *value += &self.regret(class, regret, &compared, available, own);
            }
        }
        let lambdas = self.design.model.nests.iter().flat_map(|nests| &nests.lambdas);
        let lambdas = lambdas.map(|&k| self.positive(class, k)).collect();
        Class {
            name,
            attributes: definitions,
            values,
            lambdas,
            membership: sum(self.loadings(&class.membership)),
        }
    }

    fn terms(&mut self, class: &likelihood::Class, attribute: &Attribute, alternative: usize) -> Vec<String> {
        let mut terms = Vec::new();
        for (data, box_cox) in &attribute.terms[alternative] {
            let mut factors: Vec<_> =
                attribute.coefficients.iter().map(|&k| self.coefficient(class, k)).collect();
            factors.extend(data.clone());
            if let Some((log, power)) = box_cox {
                let Parameter { name, value, .. } =
                    &self.model.parameters[class.coefficients[*power].location];
                factors.push(if *value == 0.0 {
                    log.clone()
                } else {
                    format!("(exp({name} * {log}) - 1) / {name}")
                });
            }
            terms.push(if factors.is_empty() { "1".to_owned() } else { factors.join(" * ") });
        }
        terms
    }

    /// What regret takes from the value of the alternative `own`.
    fn regret(
        &mut self,
        class: &likelihood::Class,
        rule: &Regret,
        compared: &[Vec<String>],
        available: &[String],
        own: usize,
    ) -> String {
        let (function, shape) = match (rule.mu, rule.gamma) {
            (Setting::Coefficient(mu), _) => ("regret", format!(", {}", self.positive(class, mu))),
            (_, Setting::Coefficient(gamma)) => {
                ("generalised_regret", format!(", {}", self.coefficient(class, gamma)))
            }
            (Setting::Constant(Regret::PURE_MU), _) => ("positive_part", String::new()),
            _ => ("regret", ", 1".to_owned()),
        };
        let against = |other: usize| {
            let terms = compared.iter().map(|a| format!("{function}({} - {}{shape})", a[other], a[own]));
            format!("{} * ({})", available[other], sum(terms))
        };
        let size =
            rule.size_correction.map(|size| format!("{} / ({}) * ", number(size), available.join(" + ")));
        let others = (0..available.len()).filter(|&other| other != own).map(against);
        format!(" - {}(\n    {}\n)", size.unwrap_or_default(), joined(others, " +\n    "))
    }

    /// A coefficient that is divided by, and so is kept off its bound of 0.
    fn positive(&mut self, class: &likelihood::Class, index: usize) -> String {
        let parameter = &mut self.model.parameters[class.coefficients[index].location];
        if parameter.bounds[0] == 0.0 {
            parameter.value = parameter.value.max(Regret::PURE_MU);
            parameter.bounds[0] = parameter.value.min(1e-3);
        }
        self.coefficient(class, index)
    }

    /// The name of a coefficient, which is defined on its first use.
    fn coefficient(&mut self, class: &likelihood::Class, index: usize) -> String {
        let coefficient = &class.coefficients[index];
        let location = self.model.parameters[coefficient.location].name.clone();
        if coefficient.shifts.is_empty() && coefficient.spread.is_empty() {
            return location;
        }
        if let Some((_, name)) = self.defined.iter().find(|(known, _)| *known == coefficient.location) {
            return name.clone();
        }
        let name = self.names.fresh(&self.design.coefficients[index]);
        let centre = sum([location].into_iter().chain(self.loadings(&coefficient.shifts)));
        if coefficient.spread.is_empty() {
            self.model.shifted.push((name.clone(), centre));
        } else {
            let formula = self.random(class, coefficient, &centre, &name);
            self.model.random.push((name.clone(), formula));
        }
        if matches!(coefficient.distribution, Distribution::Truncated { .. }) {
            self.model.truncated.push(self.design.coefficients[index].clone());
        }
        self.defined.push((coefficient.location, name.clone()));
        name
    }

    fn random(
        &mut self,
        class: &likelihood::Class,
        coefficient: &Coefficient,
        centre: &str,
        name: &str,
    ) -> String {
        let spread = self.model.parameters[coefficient.spread[0].parameter].name.clone();
        let minus = |sign: f64| if sign < 0.0 { "-" } else { "" };
        match coefficient.distribution {
            Distribution::Uniform => format!("{centre} + {spread} * (2 * {} - 1)", self.uniform(name)),
            Distribution::Triangular => {
                format!("{centre} + {spread} * ({} + {} - 1)", self.uniform(name), self.uniform(name))
            }
            Distribution::Truncated { sign } => {
                let (uniform, side) = (self.uniform(name), if sign < 0.0 { '+' } else { '-' });
                format!(
                    "{centre} {side} {spread} * qnorm({uniform} * pnorm({}({centre}) / {spread}))",
                    minus(sign)
                )
            }
            Distribution::Lognormal { sign } => {
                format!("{}exp({})", minus(sign), self.normal(class, coefficient, centre))
            }
            Distribution::Censored { sign } => {
                format!("{0}positive_part({0}({1}))", minus(sign), self.normal(class, coefficient, centre))
            }
            Distribution::Normal | Distribution::Point | Distribution::Power => {
                self.normal(class, coefficient, centre)
            }
        }
    }

    fn uniform(&mut self, coefficient: &str) -> String {
        let name = self.names.fresh(&format!("u_{coefficient}"));
        self.model.uniform_draws.push(name.clone());
        name
    }

    /// The centre plus a row of the Cholesky factor times normal draws.
    fn normal(&mut self, class: &likelihood::Class, coefficient: &Coefficient, centre: &str) -> String {
        let mut terms = vec![centre.to_owned()];
        for loading in &coefficient.spread {
            let diagonals = class.coefficients.iter().filter_map(|other| other.spread.last());
            let diagonal = diagonals.filter(|last| last.on == loading.on).map(|last| last.parameter).next();
            let diagonal = diagonal.unwrap_or(loading.parameter);
            let known = self.draws.iter().position(|(parameter, _)| *parameter == diagonal);
            let index = known.unwrap_or_else(|| {
                let name = self.names.fresh(&format!("z_{}", self.draws.len() + 1));
                self.model.normal_draws.push(name.clone());
                self.draws.push((diagonal, name));
                self.draws.len() - 1
            });
            terms
                .push(format!("{} * {}", self.model.parameters[loading.parameter].name, self.draws[index].1));
        }
        sum(terms)
    }

    /// Parameters times characteristics.
    fn loadings(&self, loadings: &[Loading]) -> Vec<String> {
        let term = |loading: &Loading| {
            let parameter = &self.model.parameters[loading.parameter].name;
            joined([parameter].into_iter().chain(&self.characteristics[loading.on]), " * ")
        };
        loadings.iter().map(term).collect()
    }
}
