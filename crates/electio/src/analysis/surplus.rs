//! Consumer surplus: the logsum in units of money.

use serde::{Deserialize, Serialize};

use super::fitted::{Applied, Fitted};
use super::inputs::contains;
use super::moments::Moments;
use super::range::Range;
use super::usage::{Usage, is_amount};
use crate::description::Description;
use crate::design::Design;
use crate::error::{Error, Result};
use crate::fit::Quantity;
use crate::prediction::{Population, each_case};
use crate::spec::{Expr, RuleKind};

const ONE_TERM: &str = "give the price one linear term; `covariates` let it differ between people";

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
        let terms: Vec<_> = description.terms.iter().filter(|term| term.coefficients == [k]).collect();
        if terms.is_empty() || terms.iter().any(|term| term.curve.is_some()) {
            let holds_it = |&other: &usize| other != k && description.sources(other).contains(&k);
            let help =
                match description.terms.iter().flat_map(|term| term.coefficients.clone()).find(holds_it) {
                    Some(whole) => {
                        format!("name the whole coefficient, `{}`", description.coefficients[whole].name)
                    }
                    None => "consumer surplus needs a utility that is linear in money".to_owned(),
                };
            return Err(
                Error::input(format!("`{name}` does not multiply a price on its own")).with_help(help)
            );
        }
        if description.coefficients[k].level.is_some() {
            return Err(Error::input(format!(
                "`{name}` applies to one category or piece, so it is not the marginal utility of money"
            ))
            .with_help(ONE_TERM));
        }
        // The scale of willingness-to-pay space multiplies the other attributes too.
        let alone = Usage::alone(&applied.spec, description, name);
        if let Some(cause) = obstacle(applied, &alone) {
            return Err(Error::input(format!("{cause}, so `{name}` is not the marginal utility of money"))
                .with_help(ONE_TERM));
        }
        let (sign, population) = (alone.price_sign(applied), Population::new(design));
        if sign * population.mean(theta, k) > 0.0 {
            return Err(Error::input(format!("`{name}` favours a higher price, so it gives money no value"))
                .with_help("name the coefficient of the price; if a column holds minus the price, turn its sign in the data"));
        }
        let moments = Moments::of_classes(description, &population, theta);
        if description.coefficients[k].formula.is_some() {
            let is_money = |class: &Moments| {
                let (price, opposite) = (class.written(k), Range::point(-sign));
                class.range(&price).times(opposite).least >= 0.0 && class.tails(&price).reciprocal_has_moments
            };
            if !moments.iter().all(is_money) {
                return Err(Error::input(format!(
                    "`{name}` may be 0 or favour a higher price for some people, so the mean surplus is not known to exist"
                ))
                .with_help("give it a form that keeps its sign, such as -exp(b + s * z)"));
            }
        } else if !population.keeps_sign(theta, k, -sign, None) {
            return Err(Error::input(format!(
                "`{name}` is 0 or favours a higher price for some people, so the mean surplus does not exist"
            ))
            .with_help("name the coefficient of the price, and make it negative-lognormal or not random"));
        }
        check_mean(description, &moments, "surplus")?;
        Ok(Self { coefficient: k, sign })
    }

    /// Refuses a scale that is not above 0, since a logsum is divided by it, and one that differs between the `cases`. The
    /// logsum's constant would then not cancel.
    pub fn check_scale(fitted: &Fitted, cases: &[&Applied]) -> Result<()> {
        let scales = cases.iter().map(|case| positive_scales(case, fitted.theta, "consumer surplus"));
        let scales = scales.collect::<Result<Vec<_>>>()?;
        if scales.first() == scales.last() {
            return Ok(());
        }
        Err(Error::input("the scenario changes the scale, so the change in surplus has no meaning")
            .with_help("leave the columns of the scale as they are, or predict without --surplus"))
    }

    /// The weighted mean of the surplus of each task.
    pub fn mean(self, design: &Design, surplus: &[f64]) -> f64 {
        let sums = design.people().map(|(weight, tasks)| weight * surplus[tasks].iter().sum::<f64>());
        self.sign * sums.sum::<f64>() / design.total_weight()
    }
}

/// Refuses a model whose tasks have no expected maximum utility at the parameters `theta`.
pub(super) fn check_logsum(applied: &Applied, theta: &[f64]) -> Result<()> {
    let (design, description) = (&applied.design, &applied.design.description);
    if description.classes.iter().any(|class| class.rule != RuleKind::Rum) {
        return Err(Error::input(
            "regret has no logsum that measures how good a choice set is: improving an alternative can make it worse",
        )
        .with_help("estimate the model with rule = \"rum\""));
    }
    positive_scales(applied, theta, "logsum")?;
    // Without random coefficients the mean is a finite sum.
    if !description.is_mixed() {
        return Ok(());
    }
    check_mean(description, &Moments::of_classes(description, &Population::new(design), theta), "logsum")
}

/// Each task with each of its scales, if the model has any. One that is not above 0 leaves no `measure`.
fn positive_scales(
    Applied { design, sample, .. }: &Applied,
    theta: &[f64],
    measure: &str,
) -> Result<Vec<(usize, f64)>> {
    let mut scales = Vec::new();
    if design.description.scale.is_some() {
        each_case(design, theta, |case| scales.push((case.task, case.scale())));
    }
    let Some(&(task, _)) = scales.iter().find(|(_, scale)| *scale <= 0.0) else { return Ok(scales) };
    let place = sample.table().locate(sample.rows(task)[0] as usize);
    Err(Error::input(format!("{place}: the scale is not above 0, so there is no {measure}"))
        .with_help("write the scale as exp(...), or leave such rows out with --keep"))
}

/// Refuses a `measure` that is not known to have a mean over the people of each class.
fn check_mean(description: &Description, classes: &[Moments], measure: &str) -> Result<()> {
    let Some(function) = classes.iter().find_map(|class| without_mean(description, class)) else {
        return Ok(());
    };
    Err(Error::input(format!(
        "`{function}` may come too close to 0 or to infinity for the mean {measure} to exist"
    ))
    .with_help("give the random coefficients in it a bounded distribution, such as a triangular"))
}

/// Why a coefficient, with the terms that it has `alone`, is not the whole slope in a price, if it is not.
fn obstacle(applied: &Applied, alone: &Usage) -> Option<String> {
    let prices: Vec<String> = alone.attributes(applied).into_iter().flatten().flatten().collect();
    let curvature = alone.curvature(&|column| contains(&prices, column));
    let mut suspects = if prices.is_empty() { alone.reads(None, false) } else { prices };
    suspects.retain(|column| is_amount(applied, column));
    (curvature.or_else(|| alone.in_a_function(&suspects)))
        .or_else(|| alone.second_term(&|column| is_amount(applied, column), true, None))
}

/// A factor of the utilities, or the scale, that may leave the logsum without a mean.
fn without_mean(description: &Description, class: &Moments) -> Option<Expr> {
    let factors = description.terms.iter().flat_map(|term| {
        let curve = term.curve.iter().map(|curve| curve.expression.clone());
        term.coefficients.iter().map(|&k| class.written(k)).chain(curve)
    });
    let scale = description.scale.iter().map(|scale| scale.expression.clone());
    let scale = scale.filter(|scale| !class.tails(scale).reciprocal_has_moments);
    factors.filter(|factor| !class.tails(factor).has_moments).chain(scale).next()
}
