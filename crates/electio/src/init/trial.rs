//! Fits the first model, and takes out what the data cannot estimate, so that the files run as they are.

use std::collections::HashSet;

use super::names::words;
use super::plan::{Candidate, Plan, identifier, unique};
use crate::design::Sample;
use crate::error::{Error, Result};
use crate::fit::{FitOptions, fit_sample};
use crate::progress::Progress;
use crate::spec::{ALL, CoefficientSpec, DataSpec, Expr, Spec};

/// A first model with more alternatives than this has no constants.
const MOST_CONSTANTS: usize = 50;

/// A coefficient, and what it multiplies in each utility.
struct Term {
    coefficient: String,
    /// The attribute that it stands for, unless it is a constant.
    attribute: Option<String>,
    factors: Vec<(String, Expr)>,
}

/// A logit with constants and a generic coefficient for each attribute. The plan loses what it cannot use.
pub(super) fn first_model(plan: &mut Plan, sample: &Sample, progress: &dyn Progress) -> Result<Spec> {
    let terms = terms(plan, sample);
    let mut trial = Trial { data: &plan.data, sample, progress, kept: Vec::new(), refused: Vec::new() };
    trial.admit(&terms);
    if progress.is_cancelled() {
        return Err(Error::interrupted());
    }
    let (spec, refused) = (trial.spec(), trial.refused);
    if spec.coefficients.is_empty() {
        return Err(refused.into_iter().next().map(|(_, error)| error).unwrap_or_else(|| {
            Error::input("no column differs between the alternatives of a task")
                .with_help("check --choice and --task, or name the alternatives with --alternative COLUMN")
        }));
    }
    for (term, error) in refused {
        plan.attributes.retain(|candidate| Some(&candidate.name) != term.attribute.as_ref());
        plan.leave_out_for(term.attribute.as_ref().unwrap_or(&term.coefficient), &error);
    }
    keep_usable_characteristics(plan, sample);
    Ok(spec)
}

fn terms(plan: &Plan, sample: &Sample) -> Vec<Term> {
    // A coefficient would hide a column of its name.
    let mut taken: HashSet<String> = sample.table().names().iter().map(|name| name.to_lowercase()).collect();
    let mut terms = Vec::new();
    if plan.has_constants && sample.alternatives().len() <= MOST_CONSTANTS {
        let base = sample.choices().into_iter().flatten().min().map(|&first| first as usize);
        for (_, name) in sample.alternatives().iter().enumerate().filter(|(index, _)| Some(*index) != base) {
            let coefficient = unique(&format!("asc_{}", identifier(&words(name))), &mut taken);
            terms.push(Term {
                coefficient,
                attribute: None,
                factors: vec![(name.clone(), Expr::Number(1.0))],
            });
        }
    }
    for Candidate { name, values } in &plan.attributes {
        let coefficient = unique(&format!("b_{name}"), &mut taken);
        terms.push(Term { coefficient, attribute: Some(name.clone()), factors: values.clone() });
    }
    terms
}

struct Trial<'a, 't> {
    data: &'a DataSpec,
    sample: &'a Sample,
    progress: &'a dyn Progress,
    kept: Vec<&'t Term>,
    refused: Vec<(&'t Term, Error)>,
}

impl<'t> Trial<'_, 't> {
    /// Adds the terms if the model then converges, and else tries each half.
    fn admit(&mut self, terms: &'t [Term]) {
        if terms.is_empty() || self.progress.is_cancelled() {
            return;
        }
        self.kept.extend(terms);
        let fit = fit_sample(&self.spec(), self.sample, FitOptions { starts: None, progress: self.progress });
        let Err(error) = fit.and_then(|fit| fit.ensure_converged()) else { return };
        self.kept.truncate(self.kept.len() - terms.len());
        if let [only] = terms {
            self.refused.push((only, error));
        } else {
            terms.chunks(terms.len().div_ceil(2)).for_each(|half| self.admit(half));
        }
    }

    fn spec(&self) -> Spec {
        let utility = |key: &str| {
            let products = self.kept.iter().flat_map(|term| {
                let own = term.factors.iter().filter(|(alternative, _)| alternative == key);
                own.map(|(_, factor)| Expr::name(&term.coefficient).times(factor.clone()))
            });
            let products: Vec<_> = products.collect();
            (!products.is_empty()).then(|| (key.to_owned(), Expr::sum(products)))
        };
        let keys = [ALL].into_iter().chain(self.sample.alternatives().iter().map(String::as_str));
        Spec {
            data: self.data.clone(),
            utilities: keys.filter_map(utility).collect(),
            coefficients: self.kept.iter().map(|term| CoefficientSpec::new(&term.coefficient)).collect(),
            ..Spec::default()
        }
    }
}

fn keep_usable_characteristics(plan: &mut Plan, sample: &Sample) {
    let rows = sample.rows_offering(None);
    for candidate in std::mem::take(&mut plan.characteristics) {
        let (_, values) = &candidate.values[0];
        match sample.scope().bind(values, "").and_then(|formula| formula.finite_values(&rows)) {
            Ok(values) if values.iter().any(|&value| value != values[0]) => {
                plan.characteristics.push(candidate)
            }
            Ok(_) => plan.leave_out(&candidate.name, "it never varies"),
            Err(error) => plan.leave_out_for(&candidate.name, &error),
        }
    }
}
