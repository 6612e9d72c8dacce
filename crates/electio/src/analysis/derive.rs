//! Any function of the parameters, with its uncertainty.

use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::range::Range;
use crate::error::{Error, Result, listing};
use crate::fit::{Fit, Quantity};
use crate::spec::Expr;

/// The draws of a Krinsky–Robb interval for a function that is cheap.
const DRAWS: usize = 20_000;

/// Functions of the parameters. Its fields are the keys of `electio derive --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Derived {
    /// The functions.
    pub values: Vec<DerivedValue>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// One function of the parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DerivedValue {
    /// The function.
    pub expression: String,
    /// Its value, with errors by the delta method.
    #[serde(flatten)]
    pub value: Quantity,
    /// Its 95% interval by Krinsky and Robb's method, unless many draws leave it undefined.
    pub krinsky_robb: Option<[f64; 2]>,
}

/// Evaluates expressions in the names of a fit's parameters. `seed` is that of the Krinsky–Robb draws.
///
/// # Errors
/// If the fit did not converge, or an expression is at fault or has no finite value.
pub fn derive(fit: &Fit, expressions: &[String], seed: u64) -> Result<Derived> {
    let fitted = Fitted::new(fit)?;
    let parsed = expressions.iter().map(|text| Expr::parse(text)).collect::<Result<Vec<_>>>()?;
    let values =
        parsed.iter().map(|expression| evaluate(&fitted, expression, seed)).collect::<Result<_>>()?;
    Ok(Derived { values, notes: bound_notes(&fitted, parsed.iter().flat_map(Expr::names).collect()) })
}

/// Refuses an expression that is not a finite function of the parameters.
pub(super) fn evaluate(fitted: &Fitted, expression: &Expr, seed: u64) -> Result<DerivedValue> {
    let known = || fitted.fit.parameters.iter().map(|own| &own.name).chain(fitted.derived.keys());
    if let Some(name) = expression.names().into_iter().find(|name| fitted.value(name, fitted.theta).is_none())
    {
        if fitted.description.coefficients.iter().any(|own| own.name == name && own.formula.is_some()) {
            return Err(Error::input(format!("`{name}` differs between people, so it is not one number"))
                .with_help(format!(
                    "use `electio wtp` for a ratio, or write a function of {}",
                    listing(known())
                )));
        }
        return Err(Error::input(format!("`{name}` is not a parameter of the fit"))
            .with_help(format!("its parameters are {}", listing(known())))
            .with_suggestion(name, known()));
    }
    if !expression.value(&|name| fitted.value(name, fitted.theta))?.is_finite() {
        return Err(Error::input(format!("{expression} has no finite value at the estimates"))
            .with_help("look for a division by 0, or the root or logarithm of a negative number"));
    }
    let value = |theta: &[f64]| expression.value(&|name| fitted.value(name, theta)).unwrap_or(f64::NAN);
    let range = Range::of_expression(expression, &|name| fitted.range(name));
    Ok(DerivedValue {
        expression: expression.to_string(),
        value: fitted.uncertainty.quantity(range, value),
        krinsky_robb: fitted.uncertainty.krinsky_robb(DRAWS, seed, range, value),
    })
}

/// A note for each of the named parameters whose uncertainty is left out.
pub(super) fn bound_notes<'a>(fitted: &Fitted<'a>, mut names: Vec<&'a str>) -> Vec<String> {
    let description = fitted.description;
    for (class, k) in names.clone().into_iter().filter_map(|name| fitted.derived.get(name)) {
        let sources = description.sources(*k).into_iter().filter_map(|k| description.instance(*class, k));
        names.extend(sources.map(|own| own.name.as_str()));
    }
    let pinned =
        fitted.fit.parameters.iter().filter(|own| own.at_bound && names.contains(&own.name.as_str()));
    pinned.map(|parameter| format!("`{}` is at a bound, and counts as known.", parameter.name)).collect()
}
