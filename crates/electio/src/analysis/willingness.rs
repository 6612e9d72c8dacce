//! From a rate of substitution to what a person pays, as a number and as a sentence.

use super::uncertainty::Quantity;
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

impl Trade<'_> {
    /// What a person pays at a rate of substitution, with its interval.
    pub fn payment(
        &self,
        rate: Quantity,
        in_columns: [bool; 2],
        notes: &mut Vec<String>,
    ) -> (f64, Option<[f64; 2]>) {
        let mut factor = -1.0;
        for side in (0..2).filter(|&side| self.signs[side] < 0.0 && !in_columns[side]) {
            factor = -factor;
            let name = self.names[side];
            notes.push(format!(
                "`{name}` multiplies minus its attribute; the willingness to pay allows for that."
            ));
        }
        let interval = rate.lower.zip(rate.upper).map(|(lower, upper)| times(factor, [lower, upper]));
        (factor * rate.estimate + 0.0, interval)
    }

    /// A payment in words, unless people favour a higher price.
    pub fn sentence(
        &self,
        who: &str,
        amount: f64,
        interval: Option<[f64; 2]>,
        notes: &mut Vec<String>,
    ) -> Option<String> {
        if self.signs[1] * self.price_coefficient > 0.0 {
            notes.push(format!(
                "Warning: people favour more of the attribute of `{}`. If that is a price, its sign is wrong, and the \
                 willingness to pay has no meaning.",
                self.names[1]
            ));
            return None;
        }
        let (purpose, sign) = if amount < 0.0 { ("to avoid", -1.0) } else { ("for", 1.0) };
        let units = if self.scale == 1.0 { "one unit".to_owned() } else { format!("{} units", self.scale) };
        let interval = interval.map(|ends| times(sign, ends).map(significant));
        let interval = interval.map(|[lower, upper]| format!(" (95% interval {lower} to {upper})"));
        Some(format!(
            "Willingness to pay: {who} pays {} {purpose} {units} more of the attribute of `{}`{}.",
            significant(amount.abs()),
            self.names[0],
            interval.unwrap_or_default()
        ))
    }
}

/// An interval times 1 or −1.
fn times(sign: f64, [lower, upper]: [f64; 2]) -> [f64; 2] {
    if sign < 0.0 { [0.0 - upper, 0.0 - lower] } else { [lower, upper] }
}
