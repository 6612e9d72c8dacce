//! A specification as an ordinary model file.

use super::estimates::rounded;
use super::knots::roundest;
use super::names::Names;
use super::{Bond, Candidate, Estimates, Form, Space, Specification, Term};
use crate::search::file::Transform;
use crate::spec::{
    AttributeSpec, ClassSpec, CoefficientSpec, DistributionKind, Expr, Function, LevelCoding, NestSpec,
    Operator, Spec, Values,
};

/// The range of a Box-Cox power. Beyond it the transform is all but a dummy of the extreme values.
const POWER_RANGE: [f64; 2] = [-3.0, 3.0];

impl Candidate {
    /// The round, typical value at which its Box-Cox transform is 0. Without one the transform is nearly a constant for
    /// some powers, and the true constants cannot be told from it.
    pub fn centre(&self) -> f64 {
        const LATITUDE: f64 = 1.3;
        roundest(self.profile.typical / LATITUDE, self.profile.typical * LATITUDE)
    }

    /// The column of one level of its dummies.
    fn level(&self, value: &Expr, level: usize) -> Expr {
        let declared = |label: &String| {
            self.attribute.iter().flat_map(|own| &own.levels).find(|own| own.label == *label)
        };
        let is = |label: &String| {
            Expr::binary(
                Operator::Equal,
                value.clone(),
                Expr::Text(declared(label).map_or(label, |own| &own.code).clone()),
            )
        };
        match self.attribute.as_ref().map(|own| own.coding) {
            Some(LevelCoding::Effects) => {
                Expr::Sum(vec![is(&self.categories[level]), Expr::Negative(is(&self.categories[0]).into())])
            }
            _ => is(&self.categories[level]),
        }
    }

    /// A form of one of its values, but for any divisor. A Box-Cox transform has this `power`.
    pub fn transformed(&self, value: Expr, form: Form, power: Expr) -> Expr {
        let call = |function, first, second| Expr::Call(function, vec![first, second]);
        match form.transform {
            Transform::Linear => value,
            Transform::Log if self.profile.has_zeros => call(Function::BoxCox, value, Expr::Number(0.0)),
            Transform::Log => Expr::Call(Function::Log, vec![value]),
            Transform::BoxCox => {
                // The plain transform takes 0 as it takes 1. Divided by the centre, 0 would pass for a typical value.
                let positive = match (self.profile.has_zeros, self.profile.has_fractions) {
                    (false, _) => value,
                    (true, false) => call(Function::Max, value, Expr::Number(1.0)),
                    (true, true) => Expr::Sum(vec![
                        value.clone(),
                        Expr::binary(Operator::Equal, value, Expr::Number(0.0)),
                    ]),
                };
                call(
                    Function::BoxCox,
                    Expr::binary(Operator::Divide, positive, Expr::Number(self.centre())),
                    power,
                )
            }
            Transform::Dummies if !form.part.is_empty() => self.level(&value, form.part.span().start),
            Transform::Dummies => call(Function::Dummies, value, Expr::Text(self.categories[0].clone())),
            Transform::Piecewise => {
                let [from, to] = self.ends(form.part);
                let capped =
                    to.into_iter().fold(value, |value, to| call(Function::Min, value, Expr::number(to)));
                let beyond = |value, from: f64| {
                    let excess =
                        if from == 0.0 { value } else { Expr::Sum(vec![value, Expr::number(-from)]) };
                    call(Function::Max, excess, Expr::Number(0.0))
                };
                from.into_iter().fold(capped, beyond)
            }
            Transform::Levels => {
                let code = |label: &str| match label.parse() {
                    Ok(number) if self.profile.text.is_none() => Expr::number(number),
                    _ => Expr::Text(label.to_owned()),
                };
                if let Some(least) = self.threshold(form.part) {
                    return Expr::binary(Operator::GreaterOrEqual, value, code(least));
                }
                match &self.labels(form.part)[..] {
                    [only] => Expr::binary(Operator::Equal, value, code(only)),
                    several => Expr::In(Box::new(value), several.iter().copied().map(code).collect()),
                }
            }
        }
    }
}

/// A coefficient with a start for each class, or one for all.
fn starting(name: &str, values: impl IntoIterator<Item = f64>) -> CoefficientSpec {
    CoefficientSpec {
        start: values.into_iter().map(rounded).map(Values::at).collect(),
        ..CoefficientSpec::new(name)
    }
}

impl Space {
    /// The model on the training people, which starts from `start`.
    pub fn model(&self, specification: &Specification, start: Option<&Estimates>) -> Spec {
        let (terms, names) = (&specification.terms, self.names(specification));
        let block: Vec<String> =
            self.block(specification).into_iter().map(|t| names.terms[t].clone()).collect();
        let mut spec = Spec {
            data: self.data.clone(),
            draws: self.draws.clone(),
            rule: specification.rule,
            correlated: if block.is_empty() { Vec::new() } else { vec![block] },
            utilities: self.alternatives.iter().map(|name| (name.clone(), Expr::Sum(Vec::new()))).collect(),
            ..Spec::default()
        };
        let classes: Vec<&Estimates> = start.iter().flat_map(|start| start.classes()).collect();
        for (t, term) in terms.iter().enumerate() {
            let values = classes
                .iter()
                .map(|class| Some(class.terms[t].as_ref()?.values(term, &self.covariates(term))));
            let values = values.collect::<Option<_>>().unwrap_or_default();
            self.add_term(
                &mut spec,
                term,
                [&names.terms[t], names.powers[t].as_deref().unwrap_or_default()],
                values,
            );
        }
        for (t, name) in names.powers.iter().enumerate() {
            if let Some(name) = name.as_ref().filter(|name| spec.coefficient(name).is_none()) {
                let power = starting(name, start.and_then(|start| Some(start.terms[t].as_ref()?.power)));
                let [lower, upper] = POWER_RANGE.map(Some);
                spec.coefficients.push(CoefficientSpec { lower, upper, ..power });
            }
        }
        self.add_groupings(&mut spec, specification, &names, start);
        add_classes(&mut spec, specification, &classes);
        spec.utilities.retain(|(_, utility)| utility.operands().next().is_some());
        spec
    }

    /// What a form of a candidate is for one alternative.
    pub fn data(&self, candidate: usize, form: Form, alternative: usize, power: &str) -> Expr {
        let own = &self.candidates[candidate];
        let value = own.values[alternative].clone().expect("a term enters only alternatives with values");
        let divisor = form.divisor.and_then(|divisor| self.candidates[divisor].datum.clone());
        let divide = |data, divisor| Expr::binary(Operator::Divide, data, divisor);
        divisor.into_iter().fold(own.transformed(value, form, Expr::name(power)), divide)
    }

    /// Declares a term's coefficient as `name`, and adds the term to the utilities. Any `power` is declared elsewhere.
    pub fn add_term(&self, spec: &mut Spec, term: &Term, [name, power]: [&str; 2], start: Vec<Values>) {
        let Candidate { sign, attribute, .. } = &self.candidates[term.candidate];
        let takes_sign = match term.distribution {
            Some(kind) if !kind.has_signed_mean() => !kind.is_lognormal(),
            // It would bound the coefficient where its covariates are 0, as no one's year of birth is.
            _ => term.interactions.is_empty(),
        };
        let coefficient = CoefficientSpec {
            label: attribute.as_ref().and_then(|own| own.coefficient.label.clone()),
            distribution: term.distribution,
            sign: sign.filter(|_| takes_sign),
            covariates: self.covariates(term),
            start,
            ..CoefficientSpec::new(name)
        };
        if let Some(attribute) = attribute {
            return spec.attributes.push(AttributeSpec { coefficient, ..attribute.clone() });
        }
        spec.coefficients.push(coefficient);
        for &alternative in &term.alternatives {
            self.add_summand(
                spec,
                alternative,
                Expr::name(name).times(self.data(term.candidate, term.form, alternative, power)),
            );
        }
    }

    fn add_summand(&self, spec: &mut Spec, alternative: usize, summand: Expr) {
        let alternative = &self.alternatives[alternative];
        match spec.utilities.iter_mut().find(|(other, _)| other == alternative) {
            Some((_, Expr::Sum(summands))) => summands.push(summand),
            _ => spec.utilities.push((alternative.clone(), Expr::Sum(vec![summand]))),
        }
    }

    fn add_groupings(
        &self,
        spec: &mut Spec,
        specification: &Specification,
        names: &Names,
        start: Option<&Estimates>,
    ) {
        let all = || specification.groupings.iter().zip(&names.groupings);
        for (position, (own, name)) in all().enumerate() {
            let value = start.and_then(|start| *start.groupings.get(position)?);
            if own.bond == Bond::ErrorComponent {
                let start = value.map(|sd| Values { spread: Some(rounded(sd.abs())), ..Values::default() });
                spec.coefficients.push(CoefficientSpec {
                    distribution: Some(DistributionKind::Normal),
                    fixed: vec![Values::at(0.0)],
                    start: start.into_iter().collect(),
                    ..CoefficientSpec::new(name)
                });
                own.alternatives.iter().for_each(|&a| self.add_summand(spec, a, Expr::name(name)));
                continue;
            }
            // An alternative is listed through the largest nest within this one that holds it.
            let member = |a: &usize| {
                let holds = |other: &super::Grouping| {
                    other.bond == Bond::Nest
                        && other.alternatives.len() < own.alternatives.len()
                        && other.alternatives.contains(a)
                };
                let inner =
                    all().filter(|(other, _)| holds(other)).max_by_key(|(other, _)| other.alternatives.len());
                inner.map_or(&self.alternatives[*a], |(_, name)| name).clone()
            };
            let members =
                Vec::from_iter(own.alternatives.iter().map(member).collect::<indexmap::IndexSet<_>>());
            let nest = NestSpec { name: name.clone(), members, lambda: None };
            let shared = !specification.other_classes.is_empty();
            if shared || value.is_some() {
                spec.coefficients.push(CoefficientSpec { shared, ..starting(&nest.lambda_name(), value) });
            }
            spec.nests.push(nest);
        }
    }
}

/// Adds the classes, and the starts of their rules and shares.
fn add_classes(spec: &mut Spec, specification: &Specification, starts: &[&Estimates]) {
    let rules = specification.rules();
    if rules.len() > 1 {
        let class = |&rule| ClassSpec { rule: (rule != spec.rule).then_some(rule), ..ClassSpec::default() };
        spec.classes = rules.iter().map(class).collect();
    }
    for name in indexmap::IndexSet::<_>::from_iter(rules.iter().filter_map(|rule| rule.shape())) {
        let has_it = |class: usize| rules[class].shape() == Some(name);
        if let Some(any) =
            (0..starts.len()).filter(|&class| has_it(class)).find_map(|class| starts[class].shape)
        {
            let value = |class: usize| starts[class].shape.filter(|_| has_it(class)).unwrap_or(any);
            spec.coefficients.push(starting(name, (0..starts.len()).map(value)));
        }
    }
    for ((name, _), start) in spec.class_rules().iter().zip(starts).skip(1) {
        spec.coefficients.push(starting(&format!("{name}.constant"), start.membership));
    }
}
