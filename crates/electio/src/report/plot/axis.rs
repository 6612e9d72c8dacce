//! An axis that ends on round numbers.

use crate::report::grid::with_minus;

/// The range is cut into about this many steps.
const STEPS: f64 = 5.0;

/// A linear axis.
#[derive(Clone, Debug)]
pub(in crate::report) struct Axis {
    /// The quantity and its unit.
    pub label: String,
    pub low: f64,
    pub high: f64,
    step: f64,
}

impl Axis {
    /// The axis that holds all finite `values`, with ticks at multiples of 1, 2 or 5 times a power of ten.
    pub fn new(label: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.abs() < 1e300);
        let range = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (mut low, mut high) = range.unwrap_or((0.0, 1.0));
        if high - low <= 1e-9 * high.abs().max(1e-200) {
            let margin = if high == 0.0 { 1.0 } else { (0.01 * high.abs()).max(1e-200) };
            (low, high) = (if low == 0.0 { 0.0 } else { low - margin }, high + margin);
        }
        let rough = (high - low) / STEPS;
        let power = 10f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|f| f * power >= 0.85 * rough).unwrap_or(10.0);
        let (low, high) = ((low / step + 1e-9).floor() * step, (high / step - 1e-9).ceil() * step);
        Self { label: label.into(), low, high, step }
    }

    /// The same for whole numbers, which get no ticks between them.
    #[must_use]
    pub fn of_counts(self) -> Self {
        Self { low: self.low.floor(), high: self.high.ceil(), step: self.step.max(1.0), ..self }
    }

    /// Where a value lies, from 0 at the low end to 1 at the high end.
    pub fn fraction(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// The value and the label of each tick.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let decimals = (-(self.step.log10() + 1e-9).floor()).max(0.0) as usize;
        let is_extreme = decimals > 5 || self.step >= 1e6;
        let digits = (self.low.abs().max(self.high.abs()) / self.step).log10().ceil() as usize;
        let tick = |multiple: i64| {
            let value = multiple as f64 * self.step;
            let label = match multiple {
                0 => "0".to_owned(),
                _ if is_extreme => format!("{value:.digits$e}"),
                _ => format!("{value:.decimals$}"),
            };
            (value, with_minus(&label))
        };
        ((self.low / self.step).round() as i64..=(self.high / self.step).round() as i64).map(tick).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;

    fn labels(values: &[f64]) -> String {
        let ticks = Axis::new("", values.iter().copied()).ticks();
        ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(labels(&[8922.4, 10667.0]), "8500 9000 9500 10000 10500 11000");
        assert_eq!(labels(&[-0.13, 0.3]), "−0.2 −0.1 0 0.1 0.2 0.3");
        assert_eq!(labels(&[0.0, 3e-9]), "0 1.0e−9 2.0e−9 3.0e−9");
    }

    #[test]
    fn no_range_still_gives_an_axis() {
        assert_eq!(labels(&[100.0, f64::NAN, f64::INFINITY]), "99.0 99.5 100.0 100.5 101.0");
        assert_eq!(labels(&[]), labels(&[0.0]));
    }
}
