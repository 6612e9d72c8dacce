//! Consumer surplus: the logsum in units of money.

use electio_likelihood::{Panel, Rule};
use serde::{Deserialize, Serialize};

use super::fitted::{Applied, find_coefficient};
use super::inputs::contains;
use super::population::Population;
use super::shares::total_weight;
use super::uncertainty::Quantity;
use super::usage::{Usage, is_amount};
use crate::design::WrittenTerm;
use crate::error::{Error, Result};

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

/// The column of a panel that holds money.
#[derive(Clone, Copy)]
pub(super) struct Numeraire {
    pub column: usize,
    /// -1 if the column holds minus the price, as in willingness-to-pay space.
    sign: f64,
}

impl Numeraire {
    pub fn new(applied: &Applied, theta: &[f64], name: &str) -> Result<Self> {
        let design = &applied.design;
        let (model, panel) = (&design.model, &design.panel);
        if model.classes.iter().any(|class| class.rule != Rule::Utility) {
            return Err(Error::input("consumer surplus is defined under utility, but not under regret")
                .with_help("estimate the model with rule = \"rum\""));
        }
        let k = find_coefficient(design, name)?;
        let is_transformed = panel.box_cox.iter().any(|term| model.terms[term.column].contains(&k));
        let Some(column) = model.terms.iter().position(|term| *term == [k]).filter(|_| !is_transformed)
        else {
            return Err(Error::input(format!("`{name}` does not multiply a price on its own"))
                .with_help("consumer surplus needs a utility that is linear in money"));
        };
        let terms = WrittenTerm::all(&applied.spec, &design.alternatives)?;
        // The scale of willingness-to-pay space multiplies the other attributes too.
        let alone = Usage::alone(&applied.spec, &terms, name);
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
        Ok(Self { column, sign })
    }

    /// The weighted mean of the surplus of each task.
    pub fn mean(self, panel: &Panel, surplus: &[f64]) -> f64 {
        let of = |person: usize| panel.weights[person] * surplus[panel.tasks_of(person)].iter().sum::<f64>();
        self.sign * (0..panel.persons()).map(of).sum::<f64>() / total_weight(panel)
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
