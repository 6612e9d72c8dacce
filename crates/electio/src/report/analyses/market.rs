//! The shares of a simulated market.

use std::fmt;

use super::{ERRORS, cells, page, percent};
use crate::analysis::{Forecast, Market, MarketCase, Prediction, Sweep};
use crate::report::{Cell, Grid};

impl Market {
    /// A row for each product in each case: overall, in each group, and then at each point of the sweep.
    pub(super) fn table(&self, overall: &[Forecast], with_sweep: bool) -> Grid {
        let swept = self.sweep.as_ref().filter(|_| with_sweep);
        let value = swept.map_or(String::new(), |own| format!("{} of {}", own.column, own.product));
        let mut grid = Grid::new([&[&*value, "group", "product", "share"][..], &ERRORS].concat());
        let cases = self.groups.iter().chain(swept.iter().flat_map(|own| &own.points));
        let cases = cases.map(|own| (own.value.as_deref(), own.group.as_deref(), &own.alternatives[..]));
        for (value, group, shares) in [(None, None, overall)].into_iter().chain(cases) {
            let group = self.by.as_ref().map(|_| group.unwrap_or("all"));
            for own in shares {
                let labels =
                    [value, group, Some(&own.name)].map(|label| label.map_or(Cell::Empty, Cell::from));
                grid.push(labels.into_iter().chain(cells(&own.share, percent)));
            }
        }
        grid.without_empty_columns()
    }

    pub(super) fn write(&self, out: &mut fmt::Formatter<'_>, prediction: &Prediction) -> fmt::Result {
        let kind = if self.first_choice { "First-choice shares" } else { "Shares" };
        let basis = if prediction.conditional { ", given each person's own choices" } else { "" };
        let by = self.by.as_ref().map(|by| format!(", by {by}")).unwrap_or_default();
        let title = format!("{kind} among {} people{basis}{by}", prediction.persons);
        let shares = self.table(&prediction.alternatives, false);
        let Some(sweep) = &self.sweep else { return page(out, &title, shares, &prediction.notes) };
        page(out, &title, shares, [])?;
        let title = format!(
            "\nShares at each {} of {}, with the 95% interval of its own",
            sweep.column, sweep.product
        );
        page(out, &title, sweep.table(self.by.is_some()), &prediction.notes)
    }
}

impl Sweep {
    /// A row for each point, and a column for each product.
    pub(super) fn table(&self, has_groups: bool) -> Grid {
        let is_own = |own: &&Forecast| own.name == self.product;
        let rivals = |point: &MarketCase| {
            point.alternatives.iter().filter(|own| !is_own(own)).cloned().collect::<Vec<_>>()
        };
        let mut grid = Grid::new([&*self.column, "group", &self.product, "95% from", "95% to"]);
        grid.header.extend(self.points.iter().take(1).flat_map(rivals).map(|own| own.name));
        for point in &self.points {
            let group = has_groups.then(|| point.group.as_deref().unwrap_or("all"));
            let labels = [point.value.as_deref(), group].map(|label| label.map_or(Cell::Empty, Cell::from));
            let own = point
                .alternatives
                .iter()
                .filter(is_own)
                .flat_map(|own| [Some(own.share.estimate), own.share.lower, own.share.upper]);
            let shares = own.chain(rivals(point).into_iter().map(|own| Some(own.share.estimate)));
            grid.push(labels.into_iter().chain(shares.map(percent)));
        }
        grid.without_empty_columns()
    }
}
