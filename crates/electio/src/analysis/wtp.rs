//! Willingness to pay: the ratio of two coefficients, and its distribution over people.

use electio_likelihood::Rule;
use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::derive;
use super::fitted::{Fitted, find_coefficient};
use super::inputs::second_slope;
use super::population::{Population, Weighted};
use super::regret::{Substitution, substitution};
use super::uncertainty::{Difference, Quantity};
use crate::design::Design;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::spec::{Expr, Operator};

/// The shares whose quantiles are reported.
pub(super) const SHARES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];
/// The draws of people for a quantile, and for one within a Krinsky–Robb draw.
const SIZES: (usize, usize) = (1 << 16, 1 << 11);
const KRINSKY_ROBB_DRAWS: usize = 2000;

/// How to find a ratio.
#[derive(Clone, Debug)]
pub struct WtpOptions {
    /// The rows to use, in place of the model's own `keep`.
    pub keep: Option<String>,
    /// A factor above 0 for every figure, such as 60 to turn minutes into hours.
    pub scale: f64,
    /// The seed of the Krinsky–Robb draws.
    pub seed: u64,
}

impl Default for WtpOptions {
    fn default() -> Self {
        Self { keep: None, scale: 1.0, seed: 1 }
    }
}

/// The ratio of two coefficients. Its fields are the keys of `electio wtp --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wtp {
    /// The ratio, with any scale.
    pub expression: String,
    /// What `estimate` is: the `ratio` if it is the same for everyone, its `median` over people if either
    /// coefficient is random, and else its `mean` over classes and covariates.
    pub statistic: String,
    /// That statistic, with errors by the delta method.
    #[serde(flatten)]
    pub value: Quantity,
    /// Its 95% interval by Krinsky and Robb's method.
    pub krinsky_robb: Option<[f64; 2]>,
    /// The mean over people, if the ratio varies and has one.
    pub mean: Option<Quantity>,
    /// The quantiles over people, if it varies.
    pub quantiles: Vec<Quantile>,
    /// The share of people for whom it is below 0.
    pub share_negative: Option<f64>,
    /// The statistic within each latent class.
    pub classes: Vec<ClassRatio>,
    /// Under regret, the marginal rate of substitution: in all alternatives, and then in each.
    pub substitution: Vec<Substitution>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// The value that a share of a distribution lies below.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantile {
    /// That share.
    pub share: f64,
    /// The value.
    #[serde(flatten)]
    pub value: Quantity,
}

/// The ratio in one latent class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassRatio {
    /// The class.
    pub name: String,
    /// The ratio.
    #[serde(flatten)]
    pub value: Quantity,
}

/// The ratio `a / b` of two coefficients, or of two parameters.
///
/// Data are needed only if the ratio varies or regret applies. Without `table` they are then the fit's own.
///
/// # Errors
/// If the fit did not converge, if a name is unknown, or if data are needed and do not suit the model.
pub fn wtp(fit: &Fit, table: Option<&Table>, [a, b]: [&str; 2], options: &WtpOptions) -> Result<Wtp> {
    let fitted = Fitted::new(fit)?;
    if !(options.scale.is_finite() && options.scale > 0.0) {
        return Err(Error::input("the scale must be a number above 0"));
    }
    if a == b {
        return Err(Error::input(format!("`{a}` is named twice"))
            .with_help("name an attribute's coefficient, and then the price's"));
    }
    let ratio =
        Expr::binary(Operator::Divide, Expr::Number(options.scale).times(Expr::name(a)), Expr::name(b));
    let are_parameters = [a, b].iter().all(|name| fit.parameter(name).is_some());
    let may_vary = fit.parameters.iter().any(|parameter| {
        [a, b].iter().any(|name| parameter.name.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')))
    });
    if are_parameters && !may_vary && fit.compared.is_empty() {
        return of_parameters(&fitted, &ratio, options.seed);
    }
    let table = table.cloned().map_or_else(|| fit.read_data(None), Ok)?;
    let applied = fitted.on(&table, options.keep.as_deref())?;
    let design = &applied.design;
    let pair = match (find_coefficient(design, a), find_coefficient(design, b)) {
        (Ok(a), Ok(b)) => [a, b],
        _ if are_parameters => return of_parameters(&fitted, &ratio, options.seed),
        (Err(error), _) | (_, Err(error)) => return Err(error),
    };
    let mut wtp = if are_parameters && !may_vary {
        of_parameters(&fitted, &ratio, options.seed)?
    } else {
        Wtp { expression: ratio.to_string(), ..over_people(&fitted, design, pair, options)? }
    };
    let is_compared = |class: &electio_likelihood::Class| {
        matches!(class.rule, Rule::Regret(_))
            && pair.iter().any(|&k| crate::fit::axes::is_compared(&design.model, class, k))
    };
    wtp.notes.retain(|note| note != UNDER_REGRET);
    if design.model.classes.iter().any(is_compared) {
        wtp.notes.push(UNDER_REGRET.into());
        let [above, below] = pair.map(|k| second_slope(&applied, &design.coefficients[k]));
        match above?.or(below?) {
            Some(cause) => wtp.notes.push(format!("That rate is not given, since {cause}.")),
            None => wtp.substitution = substitution(&fitted, design, pair, options.scale),
        }
    }
    wtp.notes.extend(applied.notes);
    Ok(wtp)
}

const UNDER_REGRET: &str = "Under regret a ratio of coefficients is not a willingness to pay. That is the marginal \
                            rate of substitution, which depends on the other alternatives on offer.";

fn of_parameters(fitted: &Fitted, ratio: &Expr, seed: u64) -> Result<Wtp> {
    let derive::DerivedValue { expression, value, krinsky_robb } = derive::evaluate(fitted, ratio, seed)?;
    let mut notes = derive::bound_notes(fitted.fit, ratio.names());
    let denominator = ratio.names().last().and_then(|name| fitted.fit.parameter(name));
    if let Some(weak) = denominator.filter(|parameter| parameter.t_ratio.is_some_and(|t| t.abs() < 2.0)) {
        notes.push(format!("`{}` may well be 0, so neither interval can be trusted.", weak.name));
    }
    notes.extend((!fitted.fit.compared.is_empty()).then(|| UNDER_REGRET.into()));
    Ok(Wtp { expression, statistic: "ratio".into(), value, krinsky_robb, notes, ..Wtp::default() })
}

/// The distribution of a ratio that differs between people.
fn over_people(fitted: &Fitted, design: &Design, pair: [usize; 2], options: &WtpOptions) -> Result<Wtp> {
    let (population, uncertainty, scale) = (Population::new(design), &fitted.uncertainty, options.scale);
    let ratios = |theta: &[f64], class, size| population.ratios(theta, pair, class, size);
    let mean =
        |class| uncertainty.quantities(|theta| vec![scale * population.mean_ratio(theta, pair, class)])[0];
    let quantiles = |class| quantiles(fitted, scale, |theta| vec![ratios(theta, class, SIZES.0)]).remove(0);
    let is_random = design
        .model
        .classes
        .iter()
        .any(|class| pair.iter().any(|&k| !class.coefficients[k].spread.is_empty()));
    let (all, overall_mean, overall) = (ratios(fitted.theta, None, SIZES.0), mean(None), quantiles(None));
    let value = if is_random { overall[SHARES.len() / 2].value } else { overall_mean };
    let denominator = &design.coefficients[pair[1]];
    if !value.estimate.is_finite() {
        return Err(Error::input(format!(
            "the ratio has no value, since `{denominator}` is 0 for some people or is not in a utility"
        )));
    }
    let rough = |theta: &[f64]| {
        scale
            * if is_random {
                ratios(theta, None, SIZES.1).quantile(0.5)
            } else {
                population.mean_ratio(theta, pair, None)
            }
    };
    // The error of the few draws is nearly the same at every parameter vector.
    let offset = value.estimate - rough(fitted.theta);
    let in_class = |(class, name): (usize, &String)| ClassRatio {
        name: name.clone(),
        value: if is_random { quantiles(Some(class))[SHARES.len() / 2].value } else { mean(Some(class)) },
    };
    let mut notes = Vec::new();
    if !overall_mean.estimate.is_finite() {
        notes.push(format!(
            "The mean does not exist, since `{denominator}` comes arbitrarily close to 0 for some people."
        ));
    }
    if all.total < 0.9995 {
        notes.push(format!(
            "`{denominator}` is 0 for {:.1}% of people, who are left out.",
            100.0 * (1.0 - all.total)
        ));
    }
    Ok(Wtp {
        statistic: if is_random { "median" } else { "mean" }.into(),
        value,
        krinsky_robb: uncertainty
            .krinsky_robb(KRINSKY_ROBB_DRAWS, options.seed, |theta| rough(theta) + offset),
        mean: overall_mean.estimate.is_finite().then_some(overall_mean),
        quantiles: overall,
        share_negative: Some(all.share_negative()),
        classes: design
            .classes
            .iter()
            .enumerate()
            .filter(|_| design.classes.len() > 1)
            .map(in_class)
            .collect(),
        notes,
        ..Wtp::default()
    })
}

/// The usual quantiles of each of some distributions, times `scale`.
pub(super) fn quantiles(
    fitted: &Fitted,
    scale: f64,
    distributions: impl Fn(&[f64]) -> Vec<Weighted> + Sync,
) -> Vec<Vec<Quantile>> {
    let each = |theta: &[f64], quantile: fn(&Weighted, f64) -> f64| -> Vec<f64> {
        distributions(theta)
            .iter()
            .flat_map(|values| SHARES.map(|share| scale * quantile(values, share)))
            .collect()
    };
    let errors =
        fitted.uncertainty.errors(Difference::Forward, |theta| each(theta, Weighted::smooth_quantile));
    let label = |values: &[Quantity]| {
        SHARES.iter().zip(values).map(|(&share, &value)| Quantile { share, value }).collect()
    };
    Quantity::all(&each(fitted.theta, Weighted::quantile), &errors).chunks(SHARES.len()).map(label).collect()
}
