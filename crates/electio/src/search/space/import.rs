//! Finds the specification that a model file stands for. Terms are matched by their data, in any units.

use std::collections::{BTreeMap, BTreeSet};

use super::{Candidate, Form, Space, Specification, Term};
use crate::description::find_alternative;
use crate::design::{Design, Sample};
use crate::error::{Error, Result};
use crate::search::file::Transform;
use crate::spec::{ALL, CoefficientSpec, Expr, Function, Scope, Spec};

const HELP: &str =
    "a starting model must be one that the search could propose; list others under `benchmarks`";

struct Importer<'a> {
    space: &'a Space,
    spec: &'a Spec,
    sample: &'a Sample,
}

impl Space {
    /// The specification of a model that is on the training people.
    pub fn import(&self, spec: &Spec, sample: &Sample) -> Result<Specification> {
        let description = Design::new(spec, sample)?.description;
        let importer = Importer { space: self, spec, sample };
        let refuse = |message: String, path: &str| {
            spec.data.origin.at_value(Error::input(message).with_help(HELP), path)
        };
        if description.scale.is_some() {
            return Err(refuse("the search has no models with a scale".into(), "model.scale"));
        }
        // Else `exp(b) * time` would pass for `b * time`, whose data it has.
        if let Some(inner) = description.coefficients.iter().find(|own| own.is_inner()) {
            let message = format!("`{}` stands inside a function, as in no model of the search", inner.name);
            return Err(refuse(message, &format!("coefficients.{}", inner.declared)));
        }
        let mut terms = BTreeMap::<(&str, usize), Term>::new();
        for attribute in &spec.attributes {
            let own =
                self.candidates.iter().find(|own| own.attribute.is_some() && own.name == attribute.name());
            let term =
                own.and_then(|own| importer.with_settings(own.full_gene().pop()?, &attribute.coefficient));
            let term = term.ok_or_else(|| {
                refuse(format!("the search has no attribute like `{}`", attribute.name()), &attribute.path())
            })?;
            terms.insert((attribute.name(), term.candidate), term);
        }
        for (target, utility) in &spec.utilities {
            let own = (target != ALL).then(|| find_alternative(target, &self.alternatives)).transpose()?;
            for alternative in (0..self.alternatives.len())
                .filter(|&a| own.map_or(!spec.data.is_opt_out(&self.alternatives[a]), |own| own == a))
            {
                for summand in summands(&utility.for_alternative(&self.alternatives[alternative])) {
                    let (name, term) = importer.term(summand, alternative).ok_or_else(|| {
                        refuse(
                            format!("`{summand}` is not a coefficient times a candidate"),
                            &format!("utility.{target}"),
                        )
                    })?;
                    terms.entry((name, term.candidate)).or_insert(term).alternatives.push(alternative);
                }
            }
        }
        terms.values_mut().for_each(|term| term.alternatives.sort_unstable());
        let is_in_family =
            spec.nests.is_empty() && spec.classes.is_empty() && self.rules.contains(&spec.rule);
        let settled = self.settle(Specification::new(spec.rule, terms.into_values().collect()));
        settled
            .filter(|_| is_in_family)
            .ok_or_else(|| refuse("the search file rules out this starting model".into(), ""))
    }
}

/// A candidate's pieces, levels and ratios.
fn parts_of(candidate: &Candidate) -> impl Iterator<Item = Form> {
    let count = if candidate.transforms.contains(&Transform::Piecewise) { candidate.knots.len() } else { 0 };
    let between = (1..count).flat_map(move |from| (from..count).map(move |to| (from..=to).collect()));
    let between = between.map(|part| Form { part, ..Form::whole(Transform::Piecewise) });
    candidate.forms().into_iter().filter(|form| !form.is_whole()).chain(between)
}

fn summands(expression: &Expr) -> Vec<&Expr> {
    match expression {
        Expr::Sum(terms) => terms.iter().flat_map(summands).collect(),
        Expr::Number(0.0) => Vec::new(),
        other => vec![other],
    }
}

impl<'a> Importer<'a> {
    /// The coefficient and the term, without alternatives, that a summand is.
    fn term(&self, summand: &Expr, alternative: usize) -> Option<(&'a str, Term)> {
        let rows = self.sample.rows_offering(Some(alternative));
        let readings = [Some((Transform::Linear, summand.clone())), untransformed(summand)];
        readings.into_iter().flatten().find_map(|(transform, product)| {
            let mut coefficients = product.names().into_iter().filter_map(|name| self.spec.coefficient(name));
            let coefficient = coefficients.next().filter(|_| coefficients.next().is_none())?;
            let data = product
                .replace(&|part| (*part == Expr::name(&coefficient.name)).then_some(Expr::Number(1.0)));
            let mut candidates = self.space.candidates.iter().filter(|own| own.values[alternative].is_some());
            let is_alike = |own: &Candidate, form: Form| {
                self.are_alike(&data, &self.space.data(own.index, form, alternative, ""), &rows)
            };
            let whole = candidates.clone().find(|own| is_alike(own, Form::LINEAR));
            let (candidate, form) = match whole {
                Some(own) => (own, Form::whole(transform)),
                None if transform == Transform::Linear => candidates
                    .find_map(|own| Some((own, parts_of(own).find(|&form| is_alike(own, form))?)))?,
                None => return None,
            };
            let term = candidate.term(&[], form);
            Some((coefficient.name.as_str(), self.with_settings(term, coefficient)?))
        })
    }

    /// A term with the distribution and the interactions of a declared coefficient.
    fn with_settings(&self, term: Term, coefficient: &CoefficientSpec) -> Option<Term> {
        let is_in_block = self.spec.correlated.iter().any(|block| block.contains(&coefficient.name));
        let (distribution, correlated) = (coefficient.distribution, self.spec.correlates_all || is_in_block);
        Some(Term { distribution, correlated, interactions: self.interactions(coefficient)?, ..term })
    }

    fn interactions(&self, coefficient: &CoefficientSpec) -> Option<Vec<usize>> {
        let rows = self.sample.rows_offering(None);
        let partner = |covariate: &Expr| {
            let mut candidates = self.space.candidates.iter();
            candidates.position(|c| {
                !c.is_attribute && c.covariates().iter().any(|own| self.are_alike(covariate, own, &rows))
            })
        };
        coefficient.covariates.iter().map(partner).collect::<Option<BTreeSet<_>>>().map(Vec::from_iter)
    }

    /// Whether two expressions are proportional on `rows`, or are the same text column.
    fn are_alike(&self, a: &Expr, b: &Expr, rows: &[u32]) -> bool {
        let scope = Scope::new(self.sample.table(), &self.spec.data);
        let (Ok(x), Ok(y)) = (scope.bind(a, ""), scope.bind(b, "")) else { return false };
        let (x, y) = (x.values(rows), y.values(rows));
        let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
        match dot(&x, &y).powi(2) / (dot(&x, &x) * dot(&y, &y)) {
            cosine if cosine.is_nan() => a.names().concat().eq_ignore_ascii_case(&b.names().concat()),
            cosine => cosine > 1.0 - 1e-10,
        }
    }
}

/// The transform in a summand, and the summand without it.
fn untransformed(summand: &Expr) -> Option<(Transform, Expr)> {
    let call = summand
        .find(&|part| matches!(part, Expr::Call(Function::Log | Function::BoxCox | Function::Dummies, _)))?;
    let Expr::Call(function, arguments) = call else { return None };
    let transform = match (function, arguments.get(1)) {
        (Function::Dummies, _) => Transform::Dummies,
        (_, None | Some(Expr::Number(0.0))) => Transform::Log,
        _ => Transform::BoxCox,
    };
    Some((transform, summand.replace(&|part| (part == call).then(|| arguments[0].clone()))))
}
