//! A specification as an ordinary model file.

use std::collections::HashSet;

use super::estimates::rounded;
use super::{Candidate, Estimates, Space, Specification, Term};
use crate::search::file::Transform;
use crate::spec::{CoefficientSpec, Expr, Function, Spec, Values};

/// The range of a Box-Cox power. Beyond it the transform is all but a dummy of the extreme values.
const POWER_RANGE: [f64; 2] = [-3.0, 3.0];

/// The names of a candidate's coefficients.
#[derive(Clone, Debug)]
pub struct Names {
    specific: Vec<String>,
    generic: String,
    power: String,
}

/// The names for each candidate. None is that of another, or of any data.
pub fn names(candidates: &[Candidate], alternatives: &[String], mut taken: HashSet<String>) -> Vec<Names> {
    let mut unique = |name: String| {
        let mut name = name.replace(|c: char| !c.is_alphanumeric(), "_");
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        name
    };
    let names = |candidate: &Candidate| {
        let stem = if candidate.index == 0 { "asc".to_owned() } else { format!("b_{}", candidate.name) };
        let specific = alternatives.iter().map(|name| unique(format!("{stem}_{name}"))).collect();
        Names { specific, generic: unique(stem), power: unique(format!("power_{}", candidate.name)) }
    };
    candidates.iter().map(names).collect()
}

impl Space {
    /// The name of a term's coefficient.
    pub fn name(&self, term: &Term) -> &str {
        match term.alternatives[..] {
            [only] => &self.names[term.candidate].specific[only],
            _ => &self.names[term.candidate].generic,
        }
    }

    /// The model on the training people, which starts from `start`.
    pub fn model(&self, specification: &Specification, start: Option<&Estimates>) -> Spec {
        let terms = &specification.terms;
        let block: Vec<String> =
            terms.iter().filter(|term| term.correlated).map(|t| self.name(t).to_owned()).collect();
        let mut spec = Spec {
            data: self.data.clone(),
            draws: self.draws.clone(),
            rule: specification.rule,
            correlated: if block.is_empty() { Vec::new() } else { vec![block] },
            utilities: self.alternatives.iter().map(|name| (name.clone(), Expr::Sum(Vec::new()))).collect(),
            ..Spec::default()
        };
        let starting = |name: &str, value: Option<f64>| CoefficientSpec {
            start: value.map(rounded).map(Values::at).into_iter().collect(),
            ..CoefficientSpec::new(name)
        };
        let start_of = |position: usize| start.and_then(|start| start.terms[position].as_ref());
        for (position, term) in terms.iter().enumerate() {
            let values = start_of(position).map(|start| start.values(&self.covariates(term)));
            self.add_term(&mut spec, term, self.name(term), values);
        }
        for (position, term) in terms.iter().enumerate() {
            let name = &self.names[term.candidate].power;
            if term.transform == Transform::BoxCox && spec.coefficient(name).is_none() {
                let power = starting(name, start_of(position).map(|start| start.power));
                let [lower, upper] = POWER_RANGE.map(Some);
                spec.coefficients.push(CoefficientSpec { lower, upper, ..power });
            }
        }
        if let Some((name, value)) = specification.rule.shape().zip(start.and_then(|start| start.shape)) {
            spec.coefficients.push(starting(name, Some(value)));
        }
        spec.utilities.retain(|(_, utility)| utility.operands().next().is_some());
        spec
    }

    /// Declares a term's coefficient as `name`, and adds the term to the utilities.
    pub fn add_term(&self, spec: &mut Spec, term: &Term, name: &str, start: Option<Values>) {
        let candidate = &self.candidates[term.candidate];
        spec.coefficients.push(CoefficientSpec {
            distribution: term.distribution,
            sign: candidate.sign.filter(|_| term.distribution.is_none_or(|kind| !kind.is_lognormal())),
            covariates: self.covariates(term),
            start: start.into_iter().collect(),
            ..CoefficientSpec::new(name)
        });
        for (alternative, value) in
            term.alternatives.iter().filter_map(|&a| Some((a, candidate.values[a].clone()?)))
        {
            let call = |function, second| Expr::Call(function, vec![value.clone(), second]);
            let data = match term.transform {
                Transform::Linear => value,
                Transform::Log if candidate.profile.has_zeros => call(Function::BoxCox, Expr::Number(0.0)),
                Transform::Log => Expr::Call(Function::Log, vec![value]),
                Transform::BoxCox => call(Function::BoxCox, Expr::name(&self.names[term.candidate].power)),
                Transform::Dummies => call(Function::Dummies, Expr::Text(candidate.categories[0].clone())),
            };
            let (product, alternative) = (Expr::name(name).times(data), &self.alternatives[alternative]);
            match spec.utilities.iter_mut().find(|(other, _)| other == alternative) {
                Some((_, Expr::Sum(summands))) => summands.push(product),
                _ => spec.utilities.push((alternative.clone(), Expr::Sum(vec![product]))),
            }
        }
    }
}
