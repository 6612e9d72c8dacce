//! Consumer surplus: the logsum in units of money.

use serde::{Deserialize, Serialize};

use super::fitted::{Applied, Fitted};
use super::inputs::contains;
use super::uncertainty::Quantity;
use super::usage::{Usage, is_amount};
use crate::design::Design;
use crate::error::{Error, Result};
use crate::prediction::Population;
use crate::spec::RuleKind;

/// The mean consumer surplus of a task, in the units of the price that a coefficient multiplies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Surplus {
    /// That coefficient.
    pub coefficient: String,
    /// The surplus. It has an arbitrary constant, so only its changes mean something.
    pub level: Quantity,
    /// That of the scenario less that of the base.
    pub change: Option<Quantity>,
}

/// The coefficient of money.
#[derive(Clone, Copy)]
pub(super) struct Numeraire {
    pub coefficient: usize,
    /// -1 if it multiplies minus the price, as in willingness-to-pay space.
    sign: f64,
}

impl Numeraire {
    pub fn new(fitted: &Fitted, applied: &Applied, name: &str) -> Result<Self> {
        let (design, description, theta) = (&applied.design, fitted.description, fitted.theta);
        if description.classes.iter().any(|class| class.rule != RuleKind::Rum) {
            return Err(Error::input("consumer surplus is defined under utility, but not under regret")
                .with_help("estimate the model with rule = \"rum\""));
        }
        let k = fitted.coefficient(name)?;
        let mut terms = description.terms.iter().filter(|term| term.coefficients.contains(&k));
        if terms.clone().any(|term| term.curve.is_some()) || !terms.any(|term| term.coefficients == [k]) {
            return Err(Error::input(format!("`{name}` does not multiply a price on its own"))
                .with_help("consumer surplus needs a utility that is linear in money"));
        }
        // The scale of willingness-to-pay space multiplies the other attributes too.
        let alone = Usage::alone(&applied.spec, description, name);
        if let Some(cause) = obstacle(applied, &alone) {
            return Err(Error::input(format!("{cause}, so `{name}` is not the marginal utility of money"))
                .with_help("give the price one linear term; `covariates` let it differ between people"));
        }
        let (sign, population) = (alone.price_sign(applied), Population::new(design));
        if sign * population.mean(theta, k) > 0.0 {
            return Err(Error::input(format!("`{name}` favours a higher price, so it gives money no value"))
                .with_help("name the coefficient of the price; if a column holds minus the price, turn its sign in the data"));
        }
        if !population.keeps_sign(theta, k, -sign) {
            return Err(Error::input(format!(
                "`{name}` is 0 or favours a higher price for some people, so the mean surplus does not exist"
            ))
            .with_help("name the coefficient of the price, and make it negative-lognormal or not random"));
        }
        Ok(Self { coefficient: k, sign })
    }

    /// The weighted mean of the surplus of each task.
    pub fn mean(self, design: &Design, surplus: &[f64]) -> f64 {
        let sums = design.people().map(|(weight, tasks)| weight * surplus[tasks].iter().sum::<f64>());
        self.sign * sums.sum::<f64>() / design.total_weight()
    }
}

/// Why a coefficient, with the terms that it has `alone`, is not the whole slope in a price, if it is not.
fn obstacle(applied: &Applied, alone: &Usage) -> Option<String> {
    if applied.spec.coefficient(alone.name).is_none() {
        return Some(format!("`{}` applies to one category", alone.name));
    }
    let prices: Vec<String> = alone.attributes(applied).into_iter().flatten().flatten().collect();
    let curvature = alone.curvature(&|column| contains(&prices, column));
    curvature.or_else(|| alone.second_term(&|column| is_amount(applied, column), true, None))
}
