//! What people give of one amount for each level: willingness to pay, or the most risk or waiting that they accept.
//!
//! Over a price that is not random it is a mean, in closed form. Otherwise it is a median: of draws over a random
//! price, whose reciprocal seldom has a useful mean, and of the marginal rates in the data under regret.

use super::{Study, Who};
use crate::analysis::inputs::written_out;
use crate::analysis::range::Range;
use crate::analysis::weighted::{Draws, medians};
use crate::description::{Attribute, Contrast};
use crate::error::{Error, Result, listing};
use crate::fit::Quantity;
use crate::prediction::{Slopes, some_cases};
use crate::spec::expression::same_text;
use crate::spec::{Expr, Function, Operator, RuleKind};

/// The draws of people for a median, and for its error.
const DRAWS: [usize; 2] = [1 << 16, 1 << 12];

/// The tasks for the error of a median under regret.
const FEW_CASES: usize = 1 << 11;

/// The rate of each level, in the order of [`Study::whose`].
pub(super) struct Rates<'a> {
    pub against: Option<&'a Attribute>,
    pub values: Vec<Option<Quantity>>,
    pub notes: Vec<String>,
}

/// The levels to be valued in one amount.
struct Trade<'a> {
    study: &'a Study<'a>,
    /// The amount's coefficient.
    against: usize,
    gains: Vec<(&'a Attribute, Contrast)>,
}

impl<'a> Rates<'a> {
    pub fn new(study: &'a Study<'a>, against: Option<&str>) -> Result<Self> {
        let attributes = study.attributes();
        let against = against.map(|name| amount(attributes, name)).transpose()?;
        let against = against.or(attributes.iter().find(|own| own.is_price));
        let levels: Vec<_> =
            attributes.iter().flat_map(|own| std::iter::repeat(own).zip(own.gains())).collect();
        let mut rates =
            Self { against, values: vec![None; levels.len() * study.whose.len()], notes: Vec::new() };
        let Some(against) = against else {
            rates.notes.push(
                "For willingness to pay, set `price = true` on an amount, or name one with --against.".into(),
            );
            return Ok(rates);
        };
        if study.has_other_terms(against) {
            return Ok(rates);
        }
        let unit = (against.values.iter().flatten().map(|own| written_out(&study.fitted.spec, own, None)))
            .find(|own| !own.names().is_empty() && !matches!(own, Expr::Name(_)));
        if let Some(unit) = unit.as_ref().filter(|own| against.is_price && own.find(&is_curved).is_some()) {
            let name = &against.name;
            rates.notes.push(format!(
                "No WTP is given, since `{name}` is `{unit}`, which is not money. `wtp` gives the rate in the data's own units."
            ));
            return Ok(rates);
        }
        let (places, gains): (Vec<usize>, Vec<_>) =
            (levels.iter().cloned().enumerate()).filter(|(_, (own, _))| !study.has_other_terms(own)).unzip();
        let trade = Trade { study, against: against.coefficients[0], gains };
        let sign = if against.is_price { -1.0 } else { trade.mean_slope(None).estimate.signum() };
        rates.notes.push(meaning(against, unit, sign) + &trade.statistic(against));
        for (run, &who) in study.whose.iter().enumerate() {
            if !rates.can_trade(&trade, against, sign, who) {
                continue;
            }
            for (&place, ratio) in places.iter().zip(trade.ratios(who)) {
                rates.values[run * levels.len() + place] =
                    ratio.estimate.is_finite().then(|| ratio.times(sign));
            }
        }
        Ok(rates)
    }

    /// Whether people trade the amount at all. If a rate cannot be given, or cannot be trusted, a note says why.
    fn can_trade(&mut self, trade: &Trade, against: &Attribute, sign: f64, who: Who) -> bool {
        let Study { fitted, population, whose, .. } = trade.study;
        let (name, slope) = (&against.name, trade.mean_slope(who));
        let place = who.map(|class| format!(" in {}", fitted.description.classes[class].name));
        let place = place.unwrap_or(if whose.len() > 1 { " over all classes".into() } else { String::new() });
        // A mean of ratios has no meaning unless everyone is on the same side.
        let is_sound = sign * slope.estimate > 0.0
            && (trade.is_median(who) || population.keeps_sign(fitted.theta, trade.against, sign, who));
        if !is_sound {
            let side = if sign < 0.0 { "more" } else { "less" };
            self.notes.push(format!(
                "No rate is given{place}, since some or all people favour {side} of `{name}`, or ignore it."
            ));
        } else if slope.robust_std_error.is_some_and(|error| slope.estimate.abs() < 2.0 * error) {
            let all = if who.is_some() { ", or over all classes," } else { "" };
            self.notes
                .push(format!("`{name}` may well be 0{place}, so its rates there{all} cannot be trusted."));
        }
        is_sound
    }
}

/// The amount with this name or label.
fn amount<'a>(attributes: &'a [Attribute], name: &str) -> Result<&'a Attribute> {
    let amounts = || attributes.iter().filter(|own| own.is_amount()).map(|own| &own.name);
    let problem =
        match attributes.iter().find(|own| same_text(&own.name, name) || same_text(&own.label, name)) {
            Some(found) if found.is_amount() => return Ok(found),
            Some(_) => format!("`{name}` has levels, so there is no one rate at which it is traded"),
            None => format!("`{name}` is not an attribute"),
        };
    let help = match amounts().next() {
        Some(_) => format!("name one of the amounts: {}", listing(amounts())),
        None => "declare it without `levels`, and estimate the model again".to_owned(),
    };
    Err(Error::input(problem).with_help(help).with_suggestion(name, amounts()))
}

/// Whether an operation takes a price out of money, as a logarithm or a division by income does.
fn is_curved(part: &Expr) -> bool {
    match part {
        Expr::Call(function, _) => {
            matches!(function, Function::Log | Function::Exp | Function::Sqrt | Function::BoxCox)
        }
        Expr::Binary(Operator::Divide, _, below) => !below.names().is_empty(),
        Expr::Binary(Operator::Power, base, _) => !base.names().is_empty(),
        _ => false,
    }
}

/// `unit` is the expression behind the amount, if that is not a column.
fn meaning(against: &Attribute, unit: Option<Expr>, sign: f64) -> String {
    let label = format!("\"{}\"{}", against.label, unit.map(|own| format!(" (`{own}`)")).unwrap_or_default());
    let what = "for a level in place of the reference, or for one unit more of an amount";
    match (against.is_price, sign < 0.0) {
        (true, _) => format!("WTP is what a person pays, in the units of {label}, {what}."),
        (false, true) => format!("The rate is the most that a person accepts more of {label}, {what}."),
        (false, false) => format!("The rate is the most that a person gives up of {label}, {what}."),
    }
}

impl Trade<'_> {
    fn mean_slope(&self, who: Who) -> Quantity {
        let Study { fitted, population, .. } = self.study;
        let slope = [vec![(self.against, 1.0)]];
        fitted.uncertainty.quantity(Range::ALL, |theta| population.moments(theta, &slope, who)[0].0)
    }

    fn has_regret(&self, who: Who) -> bool {
        let mut classes = self.study.fitted.description.classes.iter().enumerate();
        classes.any(|(class, own)| who.is_none_or(|who| who == class) && own.rule != RuleKind::Rum)
    }

    fn is_median(&self, who: Who) -> bool {
        self.has_regret(who)
            || self.study.fitted.description.coefficients[self.against].distribution.is_some()
    }

    /// A further sentence on what stands for the rates of different people, if they differ.
    fn statistic(&self, against: &Attribute) -> String {
        let Study { fitted, whose, .. } = self.study;
        let mut coefficients = self.gains.iter().flat_map(|(own, _)| &own.coefficients);
        if self.has_regret(None) {
            " Under regret it depends on the rivals: it is the median marginal rate over the tasks in the data.".into()
        } else if self.is_median(None) {
            format!(" It is the median over people, since `{}` is random.", against.name)
        } else if whose.len() > 1 || coefficients.any(|&k| fitted.description.varies_in_a_class(k)) {
            " It is the mean over people.".into()
        } else {
            String::new()
        }
    }

    /// Each gain over the slope in the amount.
    fn ratios(&self, who: Who) -> Vec<Quantity> {
        let Study { fitted, population, .. } = self.study;
        // The reference, and the amount itself, need no estimate.
        let known = |gain: &Contrast| {
            gain.is_empty().then_some(0.0).or((*gain == [(self.against, 1.0)]).then_some(1.0))
        };
        let open: Vec<_> = self.gains.iter().filter(|(_, gain)| known(gain).is_none()).cloned().collect();
        let gains: Vec<Contrast> = open.iter().map(|(_, gain)| gain.clone()).collect();
        let found = if self.has_regret(who) {
            let design = &self.study.applied.design;
            let slopes: Vec<_> = (0..design.description.coefficients.len())
                .map(|k| Slopes::in_multiplicand(design, k, false).filter(|_| self.is_used(k)))
                .collect();
            let rates = |theta: &[f64], most| self.marginal_rates(theta, &open, &slopes, (who, most));
            medians(fitted, rates(fitted.theta, None), |theta| rates(theta, Some(FEW_CASES)))
        } else if self.is_median(who) {
            let drawn =
                |theta: &[f64], size| population.contrast_ratios(theta, &gains, self.against, who, size);
            medians(fitted, drawn(fitted.theta, DRAWS[0]), |theta| drawn(theta, DRAWS[1]))
        } else {
            let mean = |theta: &[f64], gain: &Contrast| {
                gain.iter()
                    .map(|&(k, weight)| weight * population.mean_ratio(theta, [k, self.against], who, 0))
                    .sum()
            };
            fitted.uncertainty.smooth_quantities(|theta| gains.iter().map(|gain| mean(theta, gain)).collect())
        };
        let mut found = found.into_iter();
        let certain = |value| Quantity::new(value, [None; 2]);
        self.gains.iter().filter_map(|(_, gain)| known(gain).map(certain).or_else(|| found.next())).collect()
    }

    fn is_used(&self, k: usize) -> bool {
        self.gains.iter().any(|(attribute, _)| attribute.coefficients.contains(&k))
    }

    /// For each gain, its rate in every alternative of every task that has both attributes.
    fn marginal_rates(
        &self,
        theta: &[f64],
        gains: &[(&Attribute, Contrast)],
        slopes: &[Option<Slopes>],
        (who, most): (Who, Option<usize>),
    ) -> Vec<Draws> {
        let design = &self.study.applied.design;
        let (mut rates, mut values, mut scratch) =
            (vec![Vec::new(); gains.len()], vec![Vec::new(); slopes.len()], Vec::new());
        let Some(below) = &slopes[self.against] else { return rates };
        some_cases(design, theta, most, |case| {
            if who.is_some_and(|class| class != case.class) {
                return;
            }
            for (slopes, values) in slopes.iter().zip(&mut values) {
                slopes.iter().for_each(|own| case.marginal_values(own, &mut scratch, values));
            }
            let cells = design.available(case.task).zip(design.cells_of(case.task)).enumerate();
            for (i, (alternative, _)) in cells.filter(|(_, (_, cell))| below.applies[*cell]) {
                for ((_, gain), rates) in
                    gains.iter().zip(&mut rates).filter(|((own, _), _)| own.values[alternative].is_some())
                {
                    let above: f64 =
                        gain.iter().map(|&(k, weight)| weight * values[k].get(i).unwrap_or(&f64::NAN)).sum();
                    rates.push((above / values[self.against][i], case.weight));
                }
            }
        });
        rates
    }
}
