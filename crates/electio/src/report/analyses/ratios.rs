//! Willingness to pay, other functions of the parameters, and the profundity of regret.

use std::fmt;

use super::{ERRORS, Tabulated, cells, page};
use crate::analysis::{Derived, Profundity, Quantile, Quantity, Statistic, Wtp};
use crate::report::{Cell, Grid};
use crate::spec::Keyword;

fn grid(first: &str) -> Grid {
    Grid::new([&[first, "estimate"][..], &ERRORS, &["Krinsky-Robb lower", "Krinsky-Robb upper"]].concat())
}

fn push(grid: &mut Grid, label: &str, value: &Quantity, krinsky_robb: Option<[f64; 2]>) {
    let ends = krinsky_robb.into_iter().flatten().map(Cell::significant);
    grid.push_named(&[label], cells(value, Cell::significant).into_iter().chain(ends));
}

/// The quantiles but the median, which has a row of its own.
fn push_quantiles(grid: &mut Grid, prefix: &str, quantiles: &[Quantile], has_median: bool) {
    for Quantile { share, value } in quantiles.iter().filter(|own| !(has_median && own.share == 0.5)) {
        push(grid, &format!("{prefix}{:.0}% quantile", 100.0 * share), value, None);
    }
}

impl Wtp {
    fn ratio_table(&self) -> Grid {
        let mut grid = grid("statistic");
        push(&mut grid, self.statistic.name(), &self.value, self.krinsky_robb);
        if let Some(mean) = self.mean.filter(|_| self.statistic != Statistic::Mean) {
            push(&mut grid, "mean", &mean, None);
        }
        push_quantiles(&mut grid, "", &self.quantiles, self.statistic == Statistic::Median);
        for class in &self.classes {
            push(&mut grid, &format!("in class {}", class.name), &class.value, None);
        }
        grid
    }

    fn push_rates(&self, grid: &mut Grid, prefix: &str) {
        for rate in &self.substitution {
            let place = rate.alternative.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
            push(grid, &format!("{prefix}median{place}"), &rate.median, None);
            if rate.alternative.is_none() {
                push_quantiles(grid, prefix, &rate.quantiles, true);
            }
        }
    }
}

impl Tabulated for Wtp {
    fn table(&self) -> Grid {
        let mut grid = self.ratio_table();
        self.push_rates(&mut grid, "rate of substitution: ");
        if let Some(estimate) = self.willingness_to_pay {
            let [lower, upper] = [0, 1].map(|side| self.willingness_to_pay_interval.map(|ends| ends[side]));
            push(&mut grid, "willingness to pay", &Quantity { estimate, lower, upper, ..self.rate() }, None);
        }
        grid
    }
}

impl fmt::Display for Wtp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sentence.iter().try_for_each(|sentence| writeln!(out, "{sentence}\n"))?;
        let shown = |share: &f64| (0.0005..0.9995).contains(share);
        let scope = if self.statistic == Statistic::Ratio { "" } else { ", over people" };
        let mut title = format!("{}{scope}", self.expression);
        if let Some(overall) = self.substitution.first() {
            let undefined = Some(overall.share_undefined).filter(shown).map(|share| {
                format!(
                    "In {:.1}% of cases one of the two has no slope; they have no rate, and are left out.",
                    100.0 * share
                )
            });
            let mut rates = grid("statistic");
            self.push_rates(&mut rates, "");
            page(out, "The marginal rate of substitution over the choice sets", rates, &undefined)?;
            title = format!("\nFor comparison, the ratio {title}");
        }
        let negative = self
            .share_negative
            .filter(shown)
            .map(|share| format!("The ratio is below 0 for {:.1}% of people.", 100.0 * share));
        page(out, &title, self.ratio_table(), negative.iter().chain(&self.notes))
    }
}

impl Tabulated for Derived {
    fn table(&self) -> Grid {
        let mut grid = grid("expression");
        self.values.iter().for_each(|own| push(&mut grid, &own.expression, &own.value, own.krinsky_robb));
        grid
    }
}

impl fmt::Display for Derived {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        page(out, "Functions of the parameters", self.table(), &self.notes)
    }
}

impl Tabulated for Profundity {
    fn table(&self) -> Grid {
        let mut grid = Grid::new([&["class", "coefficient", "profundity"][..], &ERRORS].concat());
        for own in &self.attributes {
            let labels = [own.class.as_ref().map_or(Cell::Empty, Cell::from), Cell::from(&own.name)];
            grid.push(labels.into_iter().chain(cells(&own.value, |value| Cell::decimals(value, 3))));
        }
        grid.without_empty_columns()
    }
}

impl fmt::Display for Profundity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = "Profundity of regret: 0 if gains and losses count alike, 1 if only losses count";
        page(out, title, self.table(), &self.notes)
    }
}
