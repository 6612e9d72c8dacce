//! From a rate of substitution to what a person pays, as a number and as a sentence.

use super::uncertainty::Quantity;
use super::wtp::Wtp;
use crate::text::significant;

/// An attribute that is traded against a price.
pub(super) struct Trade<'a> {
    /// The coefficients of the two.
    pub names: [&'a str; 2],
    /// For each, −1 if it multiplies minus its attribute, and else 1.
    pub signs: [f64; 2],
    /// The mean of the price's coefficient.
    pub price_coefficient: f64,
    /// The units of the attribute that are traded.
    pub scale: f64,
}

impl Wtp {
    /// The rate of substitution, or the ratio where that is the same.
    pub(crate) fn rate(&self) -> Quantity {
        self.substitution.first().map_or(self.value, |overall| overall.median)
    }
}

impl Trade<'_> {
    /// Fills in the willingness to pay. A slope that is `in_columns` of the data has its sign already.
    pub fn add_to(&self, wtp: &mut Wtp, in_columns: [bool; 2]) {
        let mut factor = -1.0;
        for side in (0..2).filter(|&side| self.signs[side] < 0.0 && !in_columns[side]) {
            factor = -factor;
            let name = self.names[side];
            wtp.notes.push(format!(
                "`{name}` multiplies minus its attribute; the willingness to pay allows for that."
            ));
        }
        let rate = wtp.rate();
        let amount = factor * rate.estimate + 0.0;
        let interval = rate.lower.zip(rate.upper).map(|(lower, upper)| times(factor, [lower, upper]));
        (wtp.willingness_to_pay, wtp.willingness_to_pay_interval) = (Some(amount), interval);
        if self.signs[1] * self.price_coefficient > 0.0 {
            wtp.notes.push(format!(
                "Warning: people favour more of the attribute of `{}`. If that is a price, its sign is wrong, and the \
                 willingness to pay has no meaning.",
                self.names[1]
            ));
        } else {
            wtp.sentence = Some(self.sentence(wtp, amount, interval));
        }
    }

    fn sentence(&self, wtp: &Wtp, amount: f64, interval: Option<[f64; 2]>) -> String {
        let who = match wtp.statistic.as_str() {
            _ if !wtp.substitution.is_empty() => "in the median case a person",
            "median" => "the median person",
            "mean" => "on average a person",
            _ => "a person",
        };
        let (purpose, sign) = if amount < 0.0 { ("to avoid", -1.0) } else { ("for", 1.0) };
        let units = if self.scale == 1.0 { "one unit".to_owned() } else { format!("{} units", self.scale) };
        let interval = interval.map(|ends| times(sign, ends).map(significant));
        let interval = interval.map(|[lower, upper]| format!(" (95% interval {lower} to {upper})"));
        format!(
            "Willingness to pay: {who} pays {} {purpose} {units} more of the attribute of `{}`{}.",
            significant(amount.abs()),
            self.names[0],
            interval.unwrap_or_default()
        )
    }
}

/// An interval times 1 or −1.
fn times(sign: f64, [lower, upper]: [f64; 2]) -> [f64; 2] {
    if sign < 0.0 { [0.0 - upper, 0.0 - lower] } else { [lower, upper] }
}
