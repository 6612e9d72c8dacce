//! Willingness to pay: the ratio of two coefficients, and its distribution over people.

use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::fitted::{Applied, Fitted};
use super::moments::Moments;
use super::pair::{Pair, no_rate};
use super::range::Range;
use super::substitution::{Substitution, substitution};
use super::usage::{Usage, is_amount};
use super::weighted::{Quantile, SHARES, Weighted, quantiles};
use super::{derive, levels};
use crate::description::{Coefficient, Description, Part};
use crate::error::{Error, Result};
use crate::fit::{Fit, Quantity};
use crate::prediction::{Population, mean_slope};
use crate::spec::{Expr, Operator, RuleKind, keywords};
use crate::text::significant;

/// The draws of people for a quantile; and the draws, and the most kinds of people, within a Krinsky–Robb draw.
const SIZES: (usize, usize) = (1 << 16, 1 << 11);
const KRINSKY_ROBB_DRAWS: usize = 2000;
/// If one draw makes more than this share of a mean, the tail beyond the draws matters too.
const HEAVIEST_DRAW: f64 = 0.01;

/// How to find a ratio.
#[derive(Clone, Debug)]
#[non_exhaustive]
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

/// The ratio of two coefficients, and the willingness to pay. Its fields are the keys of `electio wtp --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wtp {
    /// What a person pays for one unit more of the attribute, times any scale; below 0 if they pay to avoid it.
    /// It is minus `estimate` or, where that is not the rate, minus the median of `substitution`. `None` if neither is.
    pub willingness_to_pay: Option<f64>,
    /// Its 95% interval, by the delta method.
    pub willingness_to_pay_interval: Option<[f64; 2]>,
    /// The same in words.
    pub sentence: Option<String>,
    /// The ratio, with any scale.
    pub expression: String,
    /// What `estimate` is.
    pub statistic: Statistic,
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
    /// Where the ratio is not the willingness to pay, the marginal rate of substitution that is: in all
    /// alternatives, and then in each.
    pub substitution: Vec<Substitution>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

keywords! {
    /// The figure that stands for a ratio.
    #[derive(Default)]
    pub enum Statistic as "statistic" {
        /// The ratio itself, if it is the same for everyone.
        #[default]
        Ratio = "ratio",
        /// Its median over people, if either coefficient is random.
        Median = "median",
        /// Else its mean over classes and covariates.
        Mean = "mean",
    }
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

/// The ratio `a / b` of two coefficients, or of two parameters, and the willingness to pay. Under regret, and where
/// the utility is not linear in either attribute, that comes from [`Wtp::substitution`].
///
/// Data are needed only in those cases and if the ratio varies. Without `table` they are then the fit's own.
///
/// # Errors
/// If the fit did not converge, if a name is unknown, if data are needed and do not suit the model, or if the ratio
/// is not a willingness to pay and no rate can be found.
pub fn wtp(fit: &Fit, table: Option<&Table>, [a, b]: [&str; 2], options: &WtpOptions) -> Result<Wtp> {
    let fitted = Fitted::new(fit)?;
    let mut wtp = find(&fitted, table, [a, b], options)?;
    let owners = [a, b].into_iter().filter_map(|name| owner(&fitted, name));
    wtp.notes.extend(owners.filter_map(|own| levels::note(&fitted.spec, fitted.description, own)));
    Ok(wtp)
}

fn find(fitted: &Fitted, table: Option<&Table>, [a, b]: [&str; 2], options: &WtpOptions) -> Result<Wtp> {
    if !(options.scale.is_finite() && options.scale > 0.0) {
        return Err(Error::input("the scale must be a number above 0"));
    }
    if a == b {
        return Err(Error::input(format!("`{a}` is named twice"))
            .with_help("name an attribute's coefficient, and then the price's"));
    }
    let ratio =
        Expr::binary(Operator::Divide, Expr::Number(options.scale).times(Expr::name(a)), Expr::name(b));
    let (fit, description) = (fitted.fit, fitted.description);
    let declared = |name| owner(fitted, name).map_or(name, |owner| &owner.declared);
    let usages = [a, b].map(|name| Usage::new(&fitted.spec, description, declared(name)));
    refuse_willingness_to_pay_space(&usages)?;
    let obstacle = Usage::obstacle(&usages, &|_| true);
    let is_number = |name: &&str| fit.parameter(name).is_some() || fitted.derived.contains_key(*name);
    let are_parameters = [a, b].iter().all(is_number);
    let mut coefficients = [a, b].into_iter().filter_map(|name| description.find_coefficient(name));
    let may_vary = coefficients.any(|k| description.varies_in_a_class(k));
    let trade = |price_sign: f64, price_slope: f64| Trade {
        names: [a, b],
        signs: [usages[0].sign(), price_sign],
        price_slope,
        scale: options.scale,
    };
    let with_caveats = |price_sign: f64| {
        let mut wtp = of_parameters(fitted, &ratio, options.seed)?;
        let caveats = parameter_notes(fitted, [a, b], &usages, obstacle.as_deref());
        if let Some(price) = fitted.value(b, fitted.theta).filter(|_| caveats.is_empty()) {
            wtp.add_willingness(&trade(price_sign, price_sign * price), [false; 2]);
        }
        wtp.notes.extend(caveats);
        Ok(wtp)
    };
    let is_plain = !may_vary && fit.compared.is_empty() && obstacle.is_none();
    let needs_no_data = are_parameters && (is_plain || !usages.iter().all(Usage::is_in_a_utility));
    if let Some(price_sign) = usages[1].written_price_sign().filter(|_| needs_no_data) {
        return with_caveats(price_sign);
    }
    let table = table.cloned().map_or_else(|| fit.read_data(None), Ok)?;
    let applied = fitted.on(&table, options.keep.as_deref())?;
    let (design, price_sign) = (&applied.design, usages[1].price_sign(&applied));
    let pair = match (fitted.coefficient(a), fitted.coefficient(b)) {
        (Ok(a), Ok(b)) => [a, b],
        _ if are_parameters => return with_caveats(price_sign),
        (Err(error), _) | (_, Err(error)) => return Err(error),
    };
    let population = Population::new(design);
    let mut wtp = if are_parameters && !may_vary {
        of_parameters(fitted, &ratio, options.seed)?
    } else {
        Wtp { expression: ratio.to_string(), ..over_people(fitted, &population, pair, options)? }
    };
    if let Some(Rate { in_columns, price_slope }) =
        wtp.add_rate(fitted, &applied, &usages, pair, options.scale)?
    {
        let price_slope = price_slope.unwrap_or_else(|| price_sign * population.mean(fitted.theta, pair[1]));
        wtp.add_willingness(&trade(price_sign, price_slope), in_columns);
    }
    wtp.notes.extend(applied.notes);
    Ok(wtp)
}

const UNDER_REGRET: &str = "Under regret a ratio of coefficients is not a willingness to pay. That is the marginal \
                            rate of substitution, which depends on the other alternatives on offer.";

/// The coefficient that has this name, or that a parameter with it belongs to.
fn owner<'a>(fitted: &Fitted<'a>, name: &str) -> Option<&'a Coefficient> {
    let (description, derived) = (fitted.description, fitted.derived.get(name).map(|&(_, k)| k));
    let of_parameter = || description.find_parameter(name).map(|own| description.coefficient_of(own));
    description.find_coefficient(name).or(derived).map(|k| &description.coefficients[k]).or_else(of_parameter)
}

fn refuse_willingness_to_pay_space([a, b]: &[Usage; 2]) -> Result<()> {
    let Some((value, scale)) = [(a, b), (b, a)].into_iter().find(|(value, scale)| value.is_scaled_by(scale))
    else {
        return Ok(());
    };
    let (value, scale) = (value.name, scale.name);
    Err(Error::input(format!(
        "`{scale}` multiplies every term of `{value}`, so their ratio is not a willingness to pay"
    ))
    .with_help(format!(
        "in willingness-to-pay space `{value}` is in money already: read it from the estimates, or use `electio derive`"
    )))
}

/// An attribute that is traded against a price.
struct Trade<'a> {
    /// The coefficients of the two.
    names: [&'a str; 2],
    /// For each, −1 if it multiplies minus its attribute, and else 1.
    signs: [f64; 2],
    /// A number with the sign of the mean slope in the price.
    price_slope: f64,
    /// The units of the attribute that are traded.
    scale: f64,
}

/// How to read a rate of substitution, or a ratio that is one.
#[derive(Default)]
struct Rate {
    /// As in [`Pair::in_columns`].
    in_columns: [bool; 2],
    /// The mean slope in the price, if that is in columns. Through a curve the model file does not show its sign.
    price_slope: Option<f64>,
}

impl Wtp {
    /// The rate of substitution, or the ratio where that is the same.
    pub(crate) fn rate(&self) -> Quantity {
        self.substitution.first().map_or(self.value, |overall| overall.median)
    }

    /// Fills in the willingness to pay. A slope that is `in_columns` of the data has its sign already.
    fn add_willingness(&mut self, trade: &Trade, in_columns: [bool; 2]) {
        let (rate, mut factor) = (self.rate(), -1.0);
        for side in (0..2).filter(|&side| trade.signs[side] < 0.0 && !in_columns[side]) {
            factor = -factor;
            let name = trade.names[side];
            self.notes.push(format!(
                "`{name}` multiplies minus its attribute; the willingness to pay allows for that."
            ));
        }
        let amount = factor * rate.estimate + 0.0;
        self.willingness_to_pay = Some(amount);
        self.willingness_to_pay_interval = rate.lower.zip(rate.upper).map(|ends| times(factor, ends.into()));
        if trade.price_slope > 0.0 {
            self.notes.push(format!(
                "Warning: people favour more of the attribute of `{}`. If that is a price, its sign is wrong, and the \
                 willingness to pay has no meaning.",
                trade.names[1]
            ));
        } else {
            self.sentence = Some(self.in_words(trade, amount));
        }
    }

    fn in_words(&self, trade: &Trade, amount: f64) -> String {
        let who = match self.statistic {
            _ if !self.substitution.is_empty() => "in the median case a person",
            Statistic::Median => "the median person",
            Statistic::Mean => "on average a person",
            Statistic::Ratio => "a person",
        };
        let (purpose, sign) = if amount < 0.0 { ("to avoid", -1.0) } else { ("for", 1.0) };
        let units = if trade.scale == 1.0 { "one unit".to_owned() } else { format!("{} units", trade.scale) };
        let interval = self.willingness_to_pay_interval.map(|ends| times(sign, ends).map(significant));
        let interval = interval.map(|[lower, upper]| format!(" (95% interval {lower} to {upper})"));
        format!(
            "Willingness to pay: {who} pays {} {purpose} {units} more of the attribute of `{}`{}.",
            significant(amount.abs()),
            trade.names[0],
            interval.unwrap_or_default()
        )
    }

    /// Adds the marginal rate of substitution, unless the ratio is that rate. Returns `None` if neither is a rate.
    fn add_rate(
        &mut self,
        fitted: &Fitted,
        applied: &Applied,
        usages: &[Usage; 2],
        pair: [usize; 2],
        scale: f64,
    ) -> Result<Option<Rate>> {
        let obstacle = Usage::obstacle(usages, &|column| is_amount(applied, column));
        let has_regret = pair.iter().any(|&k| fitted.description.is_compared(k));
        if !usages.iter().all(Usage::is_in_a_utility) {
            return Ok(None);
        }
        if obstacle.is_none() && !has_regret {
            return Ok(Some(Rate::default()));
        }
        let Pair { slopes, is_proportional, in_columns, notes } =
            Pair::new(fitted, applied, usages, pair, obstacle.is_none())?;
        self.notes.extend(has_regret.then(|| UNDER_REGRET.into()));
        if has_regret || !is_proportional {
            // Regret multiplies each coefficient by something above 0, so only the sign of their ratio carries over.
            let signed = ratio_range(fitted.description, pair).times(Range::NOT_NEGATIVE);
            let range = if is_proportional { signed } else { Range::ALL };
            self.substitution = substitution(fitted, &applied.design, &slopes, scale, range);
        }
        let is_missing = self.substitution.is_empty();
        match obstacle.filter(|_| !is_proportional) {
            Some(cause) if is_missing => {
                return Err(no_rate(&format!("{cause}, and no alternative has both attributes")));
            }
            Some(cause) => self.notes.extend([
                format!("Since {cause}, the willingness to pay comes from the rate, and not from the ratio."),
                format!("It is in units of {} for each unit of {}.", slopes[1].unit, slopes[0].unit),
            ]),
            None if is_missing && has_regret => {
                self.notes.push(
                    "That rate is not given, since no alternative has a slope in both attributes.".into(),
                );
            }
            None => {}
        }
        self.notes.extend(notes);
        let price_slope = in_columns[1].then(|| mean_slope(&applied.design, fitted.theta, &slopes[1]));
        Ok((!(is_missing && has_regret)).then_some(Rate { in_columns, price_slope }))
    }
}

/// An interval times 1 or −1.
fn times(sign: f64, [lower, upper]: [f64; 2]) -> [f64; 2] {
    if sign < 0.0 { [0.0 - upper, 0.0 - lower] } else { [lower, upper] }
}

fn of_parameters(fitted: &Fitted, ratio: &Expr, seed: u64) -> Result<Wtp> {
    let derive::DerivedValue { expression, value, krinsky_robb } = derive::evaluate(fitted, ratio, seed)?;
    let mut notes = derive::bound_notes(fitted, ratio.names());
    notes.extend(ratio.names().last().and_then(|name| weakness(fitted, name)));
    Ok(Wtp { expression, statistic: Statistic::Ratio, value, krinsky_robb, notes, ..Wtp::default() })
}

/// A warning if a denominator is within two errors of 0.
fn weakness(fitted: &Fitted, name: &str) -> Option<String> {
    let of_derived = || {
        let value =
            fitted.uncertainty.quantity(Range::ALL, |theta| fitted.value(name, theta).unwrap_or(f64::NAN));
        Some(value.estimate / value.std_error?)
    };
    (fitted.fit.parameter(name).map_or_else(of_derived, |own| own.t_ratio)?.abs() < 2.0)
        .then(|| format!("`{name}` may well be 0, so neither interval can be trusted."))
}

/// Why a ratio of parameters is not the willingness to pay, if it may not be.
fn parameter_notes(
    fitted: &Fitted,
    names: [&str; 2],
    usages: &[Usage; 2],
    obstacle: Option<&str>,
) -> Vec<String> {
    if let Some(usage) = usages.iter().find(|usage| !usage.is_in_a_utility()) {
        return vec![format!(
            "`{}` multiplies no attribute, so this is not a willingness to pay.",
            usage.name
        )];
    }
    // Only the mean of a numerator passes through a ratio.
    let description = fitted.description;
    let parameters = names.map(|name| description.find_parameter(name));
    let is_part = |&side: &usize| {
        parameters[side].is_some_and(|parameter| {
            let distribution = description.coefficient_of(parameter).distribution;
            let is_mean = side == 0 && parameter.part == Part::Location;
            !description.instances[parameter.instance].shifts.is_empty()
                || distribution.is_some_and(|own| !is_mean || own.only_sign().is_some())
        })
    };
    let part = (0..2)
        .find(is_part)
        .map(|side| format!("`{}` is only one parameter of `{}`", names[side], usages[side].name));
    let caveat = obstacle.map(str::to_owned).or(part).map(|cause| {
        format!("Since {cause}, this need not be the willingness to pay; name the two coefficients for that.")
    });
    let classes = parameters.iter().flatten().map(|own| &description.instances[own.instance].classes[..]);
    let is_utility =
        |classes: &[usize]| matches!(classes, &[only] if description.classes[only].rule == RuleKind::Rum);
    let has_regret = !description.compared.is_empty() && !classes.into_iter().any(is_utility);
    caveat.into_iter().chain(has_regret.then(|| UNDER_REGRET.into())).collect()
}

/// The values that the ratio of two coefficients can have for anyone.
fn ratio_range(description: &Description, [a, b]: [usize; 2]) -> Range {
    Range::of_coefficient(description, a).over(Range::of_coefficient(description, b))
}

/// Why draws may not give the mean of a ratio with a derived coefficient, if they may not.
fn doubt_about_mean(fitted: &Fitted, population: &Population, pair: [usize; 2]) -> Option<&'static str> {
    pair.iter().find(|&&k| fitted.description.coefficients[k].formula.is_some())?;
    let classes = Moments::of_classes(fitted.description, population, fitted.theta);
    if !classes.iter().all(|class| class.has_mean_ratio(pair)) {
        return Some("it is not known to exist: the ratio may have no bound, or its denominator may reach 0");
    }
    let ratios = population.ratios(fitted.theta, pair, None, SIZES.0);
    let parts: Vec<f64> = ratios.iter().map(|(ratio, share)| (ratio * share).abs()).collect();
    let heaviest = parts.iter().copied().fold(0.0, f64::max);
    (heaviest > HEAVIEST_DRAW * parts.iter().sum::<f64>())
        .then_some("its tail is too long for draws to find it")
}

/// The distribution of a ratio that differs between people.
fn over_people(
    fitted: &Fitted,
    population: &Population,
    pair: [usize; 2],
    options: &WtpOptions,
) -> Result<Wtp> {
    let (description, uncertainty, scale) = (fitted.description, &fitted.uncertainty, options.scale);
    let range = ratio_range(description, pair).times(Range::point(scale));
    let ratios = |theta: &[f64], class| population.ratios(theta, pair, class, SIZES.0);
    let is_random = pair
        .iter()
        .flat_map(|&k| description.sources(k))
        .any(|k| description.coefficients[k].distribution.is_some());
    // Without a spread in either coefficient, one draw of each person is exact.
    let draws = |size: usize| if is_random { size } else { 0 };
    let mean = |class| {
        uncertainty.quantity(range, |theta| scale * population.mean_ratio(theta, pair, class, draws(SIZES.0)))
    };
    let quantiles = |class| {
        let draws = |theta: &[f64]| vec![ratios(theta, class)];
        quantiles(fitted, scale, range, &draws(fitted.theta), draws).remove(0)
    };
    let (all, overall_mean, overall) =
        (Weighted::new(ratios(fitted.theta, None)), mean(None), quantiles(None));
    let value = if is_random { overall[SHARES.len() / 2].value } else { overall_mean };
    let denominator = &description.coefficients[pair[1]].name;
    if !value.estimate.is_finite() {
        return Err(Error::input(format!(
            "the ratio has no value, since `{denominator}` is 0 for some people or is not in a utility"
        )));
    }
    let few = population.thinned(SIZES.1);
    let rough = |theta: &[f64]| {
        scale
            * if is_random {
                Weighted::new(few.ratios(theta, pair, None, SIZES.1)).quantile(0.5)
            } else {
                few.mean_ratio(theta, pair, None, 0)
            }
    };
    // The error of the few people and draws is nearly the same at every parameter vector.
    let offset = value.estimate - rough(fitted.theta);
    let corrected = |theta: &[f64]| rough(theta) + offset;
    let classes = description.classes.len();
    let in_class = |class: usize| ClassRatio {
        name: description.classes[class].name.clone(),
        value: if is_random { quantiles(Some(class))[SHARES.len() / 2].value } else { mean(Some(class)) },
    };
    let mut notes = Vec::new();
    let doubt = is_random.then(|| doubt_about_mean(fitted, population, pair)).flatten();
    let has_mean = doubt.is_none() && overall_mean.estimate.is_finite();
    if let Some(doubt) = doubt {
        notes.push(format!("The mean is not given, since {doubt}."));
    } else if !has_mean {
        notes.push(format!(
            "The mean does not exist, since `{denominator}` comes arbitrarily close to 0 for some people."
        ));
    }
    let below = description.instances_of(pair[1]);
    let mut numbers = below.filter(|own| own.spread.is_empty() && own.shifts.is_empty());
    notes.extend(numbers.find_map(|own| weakness(fitted, &description.parameters[own.location].name)));
    if all.total < 0.9995 {
        notes.push(format!(
            "`{denominator}` is 0 for {:.1}% of people, who are left out.",
            100.0 * (1.0 - all.total)
        ));
    }
    Ok(Wtp {
        statistic: if is_random { Statistic::Median } else { Statistic::Mean },
        value,
        krinsky_robb: uncertainty.krinsky_robb(KRINSKY_ROBB_DRAWS, options.seed, range, corrected),
        mean: has_mean.then_some(overall_mean),
        quantiles: overall,
        share_negative: Some(all.share_negative()),
        classes: if classes > 1 { (0..classes).map(in_class).collect() } else { Vec::new() },
        notes,
        ..Wtp::default()
    })
}
