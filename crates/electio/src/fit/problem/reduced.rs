//! The simpler models that a model contains, from which it starts and below which it may not end.

use electio_likelihood::{Distribution, Model};

use super::Problem;
use super::axes::AxisRole;
use crate::description::{Parameter, Part};

/// A lognormal this many units in size is 0 for every purpose.
pub(crate) const NEGLIGIBLE: f64 = 1e-9;

/// A simpler model over the same parameter vector.
pub(crate) struct Reduced {
    pub model: Model,
    pub parameters: Vec<Parameter>,
}

impl Reduced {
    /// A copy of the whole model, to change.
    pub fn same(problem: &Problem) -> Self {
        Self { model: problem.likelihood.model.clone(), parameters: problem.parameters.to_vec() }
    }

    /// The model without the user's start values.
    pub fn without_starts(problem: &Problem) -> Self {
        let mut reduced = Self::same(problem);
        reduced.parameters.iter_mut().for_each(|parameter| parameter.start = None);
        reduced
    }

    /// The model with every spread at 0. A latent variable is then one number, so it and its loadings stay at their starts.
    pub fn without_spread(problem: &Problem) -> Self {
        let mut reduced = Self::with_values(problem, |_| true);
        let held = [problem.description.latent_variables(), problem.description.loadings()].concat();
        for (p, own) in
            reduced.parameters.iter_mut().enumerate().filter(|&(p, _)| held.contains(&problem.coefficient(p)))
        {
            let start =
                if own.part == Part::Location { problem.scales.values[problem.coefficient(p)] } else { 0.0 };
            own.fixed = own.fixed.or(own.start).or(Some(start));
        }
        reduced
    }

    /// The same, where censored and truncated normals keep their covariates and lose their cut; `None` if none has any.
    /// The whole model contains it as long as everyone's value has the right sign.
    pub fn with_uncut_shifts(problem: &Problem) -> Option<Self> {
        let (mut reduced, mut has_any) = (Self::without_spread(problem), false);
        for (class, whole) in reduced.model.classes.iter_mut().zip(&problem.likelihood.model.classes) {
            for (own, whole) in class.coefficients.iter_mut().zip(&whole.coefficients) {
                let is_cut = matches!(
                    whole.distribution,
                    Distribution::Censored { .. } | Distribution::Truncated { .. }
                );
                if is_cut && !whole.shifts.is_empty() {
                    own.shifts.clone_from(&whole.shifts);
                    reduced.parameters[own.location].clone_from(&problem.parameters[own.location]);
                    has_any = true;
                }
            }
        }
        has_any.then_some(reduced)
    }

    /// The model in which the coefficients with these locations are plain values of either sign.
    pub fn with_free_values(problem: &Problem, locations: &[usize]) -> Self {
        let mut reduced = Self::with_values(problem, |location| locations.contains(&location));
        for &p in locations {
            (reduced.parameters[p].lower, reduced.parameters[p].upper) = (f64::NEG_INFINITY, f64::INFINITY);
        }
        reduced
    }

    /// The model in which the coefficients with the chosen locations are not random. A log-mean becomes the
    /// coefficient's value.
    fn with_values(problem: &Problem, is_chosen: impl Fn(usize) -> bool) -> Self {
        let Self { mut model, mut parameters } = Self::same(problem);
        for class in &mut model.classes {
            let mut dropped = Vec::new();
            for coefficient in class.coefficients.iter_mut().filter(|own| is_chosen(own.location)) {
                let Some(own) = coefficient.spread.last() else { continue };
                dropped.push(own.on);
                let p = coefficient.location;
                if let Some(parameter) = as_value(coefficient.distribution, &problem.parameters[p]) {
                    parameters[p] = parameter;
                    coefficient.shifts.clear();
                }
                coefficient.distribution = Distribution::Point;
                coefficient.spread.clear();
            }
            for spread in class.coefficients.iter_mut().map(|coefficient| &mut coefficient.spread) {
                spread.retain(|loading| !dropped.contains(&loading.on));
                spread.iter_mut().for_each(|l| l.on -= dropped.iter().filter(|&&d| d < l.on).count());
            }
        }
        Self { model, parameters }
    }

    /// The parameters of the whole model that give this one at `theta`.
    pub fn embed(&self, whole: &Problem, theta: &[f64]) -> Vec<f64> {
        let own = self.problem(whole).axes;
        let value = |p: usize| match (own[p].role, whole.axes[p].role) {
            (AxisRole::Unused, _) => 0.0,
            (AxisRole::Location | AxisRole::Mu, AxisRole::LogLocation) => {
                theta[p].abs().max(NEGLIGIBLE * whole.scales.units[own[p].owner.1]).ln()
            }
            _ => theta[p],
        };
        (0..theta.len()).map(|p| whole.parameters[p].fixed.unwrap_or_else(|| value(p))).collect()
    }

    /// The model without its last class.
    pub fn without_last_class(problem: &Problem) -> Self {
        let mut reduced = Self::same(problem);
        reduced.model.classes.pop();
        if let [only] = &mut reduced.model.classes[..] {
            only.membership.clear();
        }
        reduced
    }

    /// One class of a model on its own.
    pub fn one_class(problem: &Problem, class: usize) -> Self {
        let mut reduced = Self::same(problem);
        reduced.model.classes = vec![reduced.model.classes.swap_remove(class)];
        reduced.model.classes[0].membership.clear();
        reduced
    }

    /// The reduced model on the data of the whole one.
    pub fn problem<'a>(&'a self, whole: &Problem<'a>) -> Problem<'a> {
        whole.with(&self.model, &self.parameters, whole.scales.clone())
    }
}

/// The location of a signed distribution as the value of a coefficient that is not random.
fn as_value(distribution: Distribution, location: &Parameter) -> Option<Parameter> {
    let value = |location: f64| match distribution {
        Distribution::Lognormal { sign } => Some(sign * location.exp()),
        Distribution::Censored { sign } | Distribution::Truncated { sign } => {
            Some(sign * (sign * location).max(0.0))
        }
        _ => None,
    };
    let ends = [value(location.lower)?, value(location.upper)?];
    Some(Parameter {
        start: location.start.and_then(value),
        fixed: location.fixed.and_then(value),
        lower: ends[0].min(ends[1]),
        upper: ends[0].max(ends[1]),
        ..location.clone()
    })
}
