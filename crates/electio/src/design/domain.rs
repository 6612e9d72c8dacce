//! Names the row on which a function of the coefficients has no value.

use electio_likelihood::CurveEvaluator;
use rayon::prelude::*;

use super::{Design, Sample};
use crate::description::Nonlinear;
use crate::error::{Error, Result};
use crate::spec::expression::number_text;
use crate::spec::{Expr, Spec};
use crate::text::significant;

/// The standard deviations to either side at which a random coefficient is tried. Any set of draws goes so far.
const FAR_DRAW: f64 = 4.0;

impl Design {
    /// Refuses parameters at which a function has no value or, `with_derivatives`, no derivative. `occasion` says what
    /// they are, as in "the start values". A function of a coefficient with covariates is not checked.
    pub(crate) fn check_domain(
        &self,
        spec: &Spec,
        sample: &Sample,
        theta: &[f64],
        with_derivatives: bool,
        occasion: &str,
    ) -> Result<()> {
        let description = &self.description;
        let draws: &[f64] = if description.is_mixed() { &[0.0, -FAR_DRAW, FAR_DRAW] } else { &[0.0] };
        for (class, &z) in
            (0..description.classes.len()).flat_map(|class| draws.iter().map(move |z| (class, z)))
        {
            let values = description.values_at(theta, class, z);
            let Some((function, row)) = self.first_undefined(sample, &values, with_derivatives) else {
                continue;
            };
            let of_coefficient =
                |&k: &usize| format!("{} = {}", description.coefficients[k].name, significant(values[k]));
            let mut arguments: Vec<String> = function.coefficients.iter().map(of_coefficient).collect();
            for name in
                function.expression.names().into_iter().filter(|name| spec.coefficient(name).is_none())
            {
                let value = sample
                    .scope()
                    .bind(&Expr::name(name), "")
                    .ok()
                    .zip(row)
                    .map(|(formula, row)| formula.values(&[row])[0]);
                let argument = value
                    .filter(|value| !value.is_nan())
                    .map(|value| format!("{name} = {}", number_text(value)));
                arguments.extend(argument.filter(|argument| !arguments.contains(argument)));
            }
            let place = row.map_or(String::new(), |row| format!("{}: ", sample.table().locate(row as usize)));
            let what = if with_derivatives { "value or no derivative" } else { "value" };
            let help = match z {
                0.0 if with_derivatives => {
                    "give its coefficients a `start` at which it has, change the expression, or drop such rows with `keep`"
                }
                0.0 => "change the data or the values, or drop such rows with `keep`",
                _ => {
                    "a random coefficient reaches that value; use a distribution that stays within the function's domain, such as a lognormal"
                }
            };
            let message = format!(
                "{place}at {occasion}, `{}` has no finite {what} where {}",
                function.expression,
                arguments.join(", ")
            );
            return Err(spec.data.origin.at_value(Error::input(message).with_help(help), &function.key));
        }
        Ok(())
    }

    /// The first function that fails at these values of the coefficients and, if it reads data, the row.
    fn first_undefined(
        &self,
        sample: &Sample,
        values: &[f64],
        with_derivatives: bool,
    ) -> Option<(&Nonlinear, Option<u32>)> {
        let (description, columns) = (&self.description, if with_derivatives { usize::MAX } else { 1 });
        let is_known = |ks: &[usize]| {
            ks.iter().flat_map(|&k| description.instances_of(k)).all(|own| own.shifts.is_empty())
        };
        for (k, coefficient) in description.coefficients.iter().enumerate() {
            let Some((function, formula)) = coefficient.formula.as_ref().zip(self.model.formula(k)) else {
                continue;
            };
            if is_known(&function.coefficients)
                && !formula.expansion(values).iter().take(columns).all(|own| own.is_finite())
            {
                return Some((function, None));
            }
        }
        let panel = &self.panel;
        for (curve, terms) in self
            .panel
            .curves
            .iter()
            .zip(&self.curve_terms)
            .filter(|(own, _)| is_known(&own.formula.coefficients()))
        {
            let in_piece = |evaluator: &mut CurveEvaluator, tasks: std::ops::Range<usize>| {
                let expansion =
                    evaluator.expansion(&curve.data_in(panel, tasks.clone()), values).iter().take(columns);
                let place =
                    expansion.filter_map(|column| column.iter().position(|own| !own.is_finite())).min();
                Some(panel.cells_of(tasks.start).start + place?)
            };
            let pieces = panel.pieces().collect::<Vec<_>>().into_par_iter();
            let Some(cell) =
                pieces.map_init(|| CurveEvaluator::new(&curve.formula), in_piece).flatten().min()
            else {
                continue;
            };
            let (task, alternative) = self.panel.cells().nth(cell)?;
            let task = task / (1 + self.panel.later_stages);
            let term = terms
                .iter()
                .map(|&term| &description.terms[term])
                .find(|term| term.alternative.is_none_or(|own| own == alternative));
            let function = term.map_or(description.scale.as_ref(), |term| term.curve.as_ref())?;
            return Some((function, Some(sample.row_of(task, alternative))));
        }
        None
    }
}
