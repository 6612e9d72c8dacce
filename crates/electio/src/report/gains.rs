//! What the rule and what mixing add, where a comparison has one model in all those ways.

use super::grid::{Cell, Grid, with_minus};
use crate::compare::Comparison;
use crate::fit::Fit;
use crate::spec::{Keyword, RuleKind};

/// One kind of change matters more than the other if it adds this much more, beyond twice the simulation errors.
const MARGIN: f64 = 2.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Rule { is_mixed: bool },
    Mixing,
}

/// What one change to a model adds.
pub(super) struct Gain {
    pub label: String,
    pub change: Change,
    /// To the log-likelihood, with one person's weight as 1.
    pub value: f64,
    /// The simulation error of that.
    pub error: f64,
    parameters: f64,
}

impl Comparison {
    fn variant(&self, rule: RuleKind, is_mixed: bool) -> Option<&Fit> {
        let mut converged = self.variants().filter(|(_, fit)| fit.converged);
        converged.find(|&(own, fit)| own == rule && fit.mixed == is_mixed).map(|(_, fit)| fit)
    }

    /// The rules of the variants. The others are set against the first.
    fn rules(&self) -> Vec<RuleKind> {
        let mut rules: Vec<_> = self.variants().filter(|(_, fit)| !fit.mixed).map(|(rule, _)| rule).collect();
        rules.sort_by_key(|&rule| rule != RuleKind::Rum);
        rules
    }

    /// The gains of each rule over the first, and of mixing.
    pub(super) fn gains(&self) -> Vec<Gain> {
        let (rules, mut gains) = (self.rules(), Vec::new());
        for (is_mixed, kind) in [(false, "fixed"), (true, "mixed")] {
            for &rule in rules.iter().skip(1) {
                let label = format!("{} → {}, {kind}", rules[0].name(), rule.name());
                let [from, to] = [rules[0], rule].map(|own| self.variant(own, is_mixed));
                gains.extend(gain(label, Change::Rule { is_mixed }, from, to));
            }
        }
        for rule in rules {
            let label = format!("fixed → mixed, {}", rule.name());
            gains.extend(gain(label, Change::Mixing, self.variant(rule, false), self.variant(rule, true)));
        }
        gains
    }

    pub(super) fn gains_table(&self) -> Grid {
        let mut grid =
            Grid::new(["change", "gain in log-likelihood", "simulation error", "added parameters"]);
        for Gain { label, value, error, parameters, .. } in self.gains() {
            grid.push_named(
                &[&label],
                [Cell::decimals(value, 2), Cell::decimals(error, 2), Cell::decimals(parameters, 0)],
            );
        }
        grid
    }

    /// Whether the rule or mixing matters more. The best of the other rules decides, and its loss counts as a gain would.
    pub(super) fn gains_note(&self) -> Option<String> {
        let gains = self.gains();
        let of = |change: Change| gains.iter().filter(move |own| own.change == change).map(|own| own.value);
        let of_rules = [false, true].map(|is_mixed| of(Change::Rule { is_mixed }));
        let (mixing, rule) = (range(of(Change::Mixing))?, range(of_rules.clone().into_iter().flatten())?);
        let sizes = range(of_rules.into_iter().filter_map(|own| own.reduce(f64::max).map(f64::abs)))?;
        let margin = MARGIN + 4.0 * gains.iter().map(|own| own.error).fold(0.0, f64::max);
        let verdict = match (mixing[0] > sizes[1] + margin, sizes[0] > mixing[1] + margin) {
            (true, _) => "Mixing matters more than the rule",
            (_, true) => "The rule matters more than mixing",
            _ => "Neither the rule nor mixing clearly matters more",
        };
        let [mixing, rule] = [mixing, rule].map(|ends| {
            let mut ends = ends.map(one_decimal).to_vec();
            ends.dedup();
            ends.join(" to ")
        });
        let first = self.rules()[0].name();
        Some(format!(
            "{verdict}: in log-likelihood, random coefficients gain {mixing}, and a rule other than {first} gains {rule}."
        ))
    }
}

/// Without the sign of what rounds to 0.
pub(super) fn one_decimal(value: f64) -> String {
    with_minus(&format!("{:.1}", (10.0 * value).round() / 10.0 + 0.0))
}

fn range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    values.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

fn gain(label: String, change: Change, from: Option<&Fit>, to: Option<&Fit>) -> Option<Gain> {
    let (from, to) = (from?, to?);
    Some(Gain {
        label,
        change,
        value: to.unit_log_likelihood() - from.unit_log_likelihood(),
        error: to.simulation_error.hypot(from.simulation_error) / to.weight_unit,
        parameters: to.estimated_parameters as f64 - from.estimated_parameters as f64,
    })
}
