//! `mean(x)`, which the rows of the estimation decide once and for all.
//!
//! Each call becomes a variable that is named as the call is written and holds the number. A fit stores the model in
//! that form, so that other data, scenarios and exported scripts meet a plain constant.

use std::borrow::Cow;

use electio_table::Grain;

use super::Sample;
use crate::error::{Error, Result};
use crate::spec::{ALL, DataSpec, Expr, Function, Scope, Spec};

impl Sample {
    /// The model with the value that each `mean()` has in these observations.
    pub fn with_means<'a>(&self, spec: &'a Spec) -> Result<Cow<'a, Spec>> {
        let mut all = spec.expressions_and_variables();
        if !all.any(has_mean) && !spec.data.weight_expression().is_some_and(|own| has_mean(&own)) {
            return Ok(Cow::Borrowed(spec));
        }
        let mut pinned = Spec { data: self.data_with_means(&spec.data)?, ..spec.clone() };
        let Spec { data, attributes, utilities, coefficients, classes, scale, outcomes, .. } = &mut pinned;
        let in_utilities = utilities.iter_mut().map(|part| (format!("utility.{}", part.0), part));
        let in_attributes =
            attributes.iter_mut().flat_map(|own| std::iter::repeat(own.path()).zip(&mut own.values));
        let products: Vec<String> =
            self.alternatives().iter().filter(|own| !data.is_opt_out(own)).cloned().collect();
        for (path, (key, part)) in in_attributes.chain(in_utilities) {
            let alternatives =
                if key.eq_ignore_ascii_case(ALL) { &products } else { std::slice::from_ref(key) };
            self.pin(data, part, alternatives, &path)?;
        }
        for coefficient in attributes.iter_mut().map(|own| &mut own.coefficient).chain(coefficients) {
            let path = format!("{}.covariates", spec.path_of(&coefficient.name));
            coefficient.covariates.iter_mut().try_for_each(|own| self.pin(data, own, &[], &path))?;
        }
        for (index, class) in classes.iter_mut().enumerate() {
            class
                .membership
                .iter_mut()
                .try_for_each(|own| self.pin(data, own, &[], &format!("classes.{index}.membership")))?;
        }
        scale.iter_mut().try_for_each(|own| self.pin(data, own, &[], "model.scale"))?;
        for outcome in outcomes {
            let path = outcome.path();
            outcome.parts_mut().try_for_each(|own| self.pin(data, own, &[], &path))?;
        }
        Ok(Cow::Owned(pinned))
    }

    /// The same for the variables and the weight.
    pub(crate) fn data_with_means(&self, data: &DataSpec) -> Result<DataSpec> {
        let mut pinned = data.clone();
        // A mean may be of a variable that holds another, in any order of declaration.
        let mut open: Vec<usize> =
            (0..data.variables.len()).filter(|&own| has_mean(&data.variables[own].1)).collect();
        while !open.is_empty() {
            let (before, mut fault) = (open.len(), None);
            open.retain(|&index| {
                let (name, mut definition) = pinned.variables[index].clone();
                let outcome = self.pin_within(&mut pinned, &mut definition, &name);
                pinned.variables[index].1 = definition;
                outcome.map_err(|error| fault = Some(error)).is_err()
            });
            if let Some(fault) = fault.filter(|_| open.len() == before) {
                return Err(fault);
            }
        }
        if let Some(mut weight) = data.weight_in(self.table()).filter(has_mean) {
            self.pin(&mut pinned, &mut weight, &[], "data.weight")?;
            pinned.weight = Some(weight.to_string());
        }
        Ok(pinned)
    }

    /// The same for the definition of a variable, in which its own name is the column. Such a mean is then not the one that
    /// other expressions name, and is written as a number.
    fn pin_within(&self, data: &mut DataSpec, definition: &mut Expr, variable: &str) -> Result<()> {
        let path = format!("variables.{variable}");
        if !definition.names().contains(&variable) {
            return self.pin(data, definition, &[], &path);
        }
        let is_mean =
            |part: &Expr| matches!(part, Expr::Call(Function::Mean, _)) && part.names().contains(&variable);
        let (mut others, own_means) = (
            data.clone(),
            definition.outermost(&is_mean).iter().map(ToString::to_string).collect::<Vec<_>>(),
        );
        others.variables.retain(|(name, _)| name != variable && !own_means.contains(name));
        let (known, mut named) = (others.variables.len(), definition.clone());
        self.pin(&mut others, &mut named, &[], &path)?;
        *definition = named.with_names(|name| {
            others.variables[known..].iter().find(|(own, _)| own == name).map(|(_, mean)| mean.clone())
        });
        Ok(())
    }

    /// Puts a name in the place of each mean in `expression`, and defines it in `data`: for each of `alternatives`, if it
    /// holds `{alt}`.
    fn pin(
        &self,
        data: &mut DataSpec,
        expression: &mut Expr,
        alternatives: &[String],
        path: &str,
    ) -> Result<()> {
        while has_mean(expression) {
            let is_innermost = |part: &Expr| matches!(part, Expr::Call(Function::Mean, inner) if !inner.iter().any(has_mean));
            for call in expression.outermost(&is_innermost) {
                let (name, inner) =
                    (Expr::name(call.to_string()), Expr::sum(call.operands().cloned().collect()));
                let for_each =
                    alternatives.iter().map(|own| (name.for_alternative(own), inner.for_alternative(own)));
                let versions = if inner.mentions_alternative() && !alternatives.is_empty() {
                    for_each.collect()
                } else {
                    vec![(name, inner)]
                };
                for (name, inner) in versions {
                    let name = name.names().concat();
                    if data.variable(&name).is_none() {
                        let mean = self.mean(data, &inner, path)?;
                        data.variables.push((name, Expr::number(mean)));
                    }
                }
            }
            *expression =
                expression.replace(&|part| is_innermost(part).then(|| Expr::name(part.to_string())));
        }
        Ok(())
    }

    /// The plain mean over the rows of the table that are in use, but for an opt-out's and those with an empty cell in
    /// it. An unavailable alternative may have those.
    fn mean(&self, data: &DataSpec, of: &Expr, path: &str) -> Result<f64> {
        let scope = Scope::new(self.table(), data);
        let formula = scope.bind(of, path)?;
        // Sampled alternatives favour the chosen one, and those with a high weight.
        let is_biased = self.sampling().is_some() && !matches!(formula.grain(), Grain::Record);
        let mut rows = if is_biased { self.unsampled()?.rows_of_products() } else { self.rows_of_products() };
        rows.sort_unstable();
        rows.dedup();
        for name in of.names() {
            let is_missing =
                scope.bind(&Expr::Call(Function::Missing, vec![Expr::name(name)]), path)?.values(&rows);
            rows = rows
                .into_iter()
                .zip(is_missing)
                .filter(|(_, is_missing)| *is_missing == 0.0)
                .map(|(row, _)| row)
                .collect();
        }
        let values = formula.finite_values(&rows)?;
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        if mean.is_finite() {
            Ok(mean)
        } else {
            Err(data.origin.at_value(Error::input(format!("`{of}` has no finite mean")), path))
        }
    }
}

fn has_mean(expression: &Expr) -> bool {
    expression.find(&|part| matches!(part, Expr::Call(Function::Mean, _))).is_some()
}
