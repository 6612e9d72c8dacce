//! A specification as an ordinary model file.

use std::collections::HashSet;

use super::estimates::rounded;
use super::{Candidate, Estimates, Space, Specification, Term};
use crate::search::file::Transform;
use crate::spec::{CoefficientSpec, Expr, Function, Spec, Values};

/// The range of a Box-Cox power. Beyond it the transform is all but a dummy of the extreme values.
const POWER_RANGE: (f64, f64) = (-3.0, 3.0);

/// The names of each candidate's coefficients. None is that of another, or of any data.
#[derive(Clone, Debug)]
pub struct Names {
    generic: Vec<String>,
    specific: Vec<Vec<String>>,
    power: Vec<String>,
}

impl Names {
    pub fn new(candidates: &[Candidate], alternatives: &[String], mut taken: HashSet<String>) -> Self {
        let mut unique = |name: String| {
            let mut name = name.replace(|c: char| !c.is_alphanumeric(), "_");
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            name
        };
        let mut names = Self { generic: Vec::new(), specific: Vec::new(), power: Vec::new() };
        for (index, candidate) in candidates.iter().enumerate() {
            let stem = if index == 0 { "asc".to_owned() } else { format!("b_{}", candidate.name) };
            names.specific.push(alternatives.iter().map(|name| unique(format!("{stem}_{name}"))).collect());
            names.generic.push(unique(stem));
            names.power.push(unique(format!("power_{}", candidate.name)));
        }
        names
    }
}

impl Space {
    /// The name of a term's coefficient.
    pub fn name(&self, term: &Term) -> &str {
        match term.alternatives[..] {
            [only] => &self.names.specific[term.candidate][only],
            _ => &self.names.generic[term.candidate],
        }
    }

    /// The name of a term's Box-Cox power, if it has one.
    pub fn power_name(&self, term: &Term) -> Option<&str> {
        (term.transform == Transform::BoxCox).then(|| self.names.power[term.candidate].as_str())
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
            start: value.map(Values::at).into_iter().collect(),
            ..CoefficientSpec::new(name)
        };
        let mut powers = Vec::<CoefficientSpec>::new();
        for (position, term) in terms.iter().enumerate() {
            let start = start.and_then(|start| start.terms[position].as_ref());
            let values = start.map(|start| start.values(&self.covariates(term)));
            self.add_term(&mut spec, term, self.name(term), values);
            if let Some(name) =
                self.power_name(term).filter(|name| powers.last().is_none_or(|p| p.name != *name))
            {
                let (lower, upper) = (Some(POWER_RANGE.0), Some(POWER_RANGE.1));
                powers.push(CoefficientSpec {
                    lower,
                    upper,
                    ..starting(name, start.map(|start| rounded(start.power)))
                });
            }
        }
        spec.coefficients.extend(powers);
        if let Some((name, value)) = specification.rule.shape().zip(start.and_then(|start| start.shape)) {
            spec.coefficients.push(starting(name, Some(rounded(value))));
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
            let data = match (term.transform, self.power_name(term)) {
                (_, Some(power)) => Expr::Call(Function::BoxCox, vec![value, Expr::name(power)]),
                (Transform::Log, _) if candidate.profile.has_zeros => {
                    Expr::Call(Function::BoxCox, vec![value, Expr::Number(0.0)])
                }
                (Transform::Log, _) => Expr::Call(Function::Log, vec![value]),
                (Transform::Dummies, _) => {
                    Expr::Call(Function::Dummies, vec![value, Expr::Text(candidate.categories[0].clone())])
                }
                _ => value,
            };
            let (product, alternative) = (Expr::name(name).times(data), &self.alternatives[alternative]);
            match spec.utilities.iter_mut().find(|(other, _)| other == alternative) {
                Some((_, Expr::Sum(summands))) => summands.push(product),
                _ => spec.utilities.push((alternative.clone(), Expr::Sum(vec![product]))),
            }
        }
    }
}
