//! Part-worths, and the profiles of latent classes.

use std::fmt;

use super::{Tabulated, page};
use crate::analysis::Profiles;
use crate::fit::{AttributeWorth, ClassWorths, LevelWorth, Partworths};
use crate::report::{Cell, Grid};

/// What the rows of all people are called beside those of the classes.
const EVERYONE: &str = "all";

impl Partworths {
    /// The attributes of everyone and then of each class, with the name of each if there are classes.
    fn sections(&self) -> impl Iterator<Item = (Cell, &[AttributeWorth])> {
        let everyone = if self.classes.is_empty() { Cell::Empty } else { EVERYONE.into() };
        let classes = self.classes.iter().map(|class| (Cell::from(&class.name), &class.attributes[..]));
        [(everyone, &self.attributes[..])].into_iter().chain(classes)
    }

    fn level_cells(&self, attribute: &AttributeWorth, level: &LevelWorth) -> [(&'static str, Cell); 9] {
        // An amount is worth itself, which says nothing.
        let is_unit = self.against.as_ref() == Some(&attribute.name);
        let (rate, ends) = (level.willingness_to_pay.filter(|_| !is_unit), level.willingness_to_pay_interval);
        let plain = |value: f64| if value == 0.0 { Cell::count(0) } else { Cell::significant(value) };
        let [rate_name, from, to] = if self.is_against_price {
            ["WTP", "WTP from", "WTP to"]
        } else {
            ["rate", "rate from", "rate to"]
        };
        let mut all = self.attributes.iter().flat_map(|own| &own.levels);
        let is_random = all.any(|own| own.sd.is_some());
        [
            ("attribute", Cell::from(&attribute.label)),
            (
                "level",
                if level.is_reference {
                    format!("{} (ref.)", level.label).into()
                } else {
                    Cell::from(&level.label)
                },
            ),
            (if is_random { "mean" } else { "estimate" }, plain(level.value.estimate)),
            ("s.e.", Cell::significant(level.value.robust_std_error)),
            ("sd", level.sd.map_or(Cell::Empty, |sd| plain(sd.estimate))),
            ("its s.e.", Cell::significant(level.sd.and_then(|sd| sd.robust_std_error))),
            (rate_name, rate.map_or(Cell::Empty, plain)),
            (from, Cell::significant(ends.map(|[lower, _]| lower))),
            (to, Cell::significant(ends.map(|[_, upper]| upper))),
        ]
    }

    /// Each level's part-worth and willingness to pay.
    pub fn levels_table(&self) -> Grid {
        self.by_level(|_| Vec::new())
    }

    /// Each attribute's importance and joint test.
    pub fn attributes_table(&self) -> Grid {
        Grid::of_records(self.sections().flat_map(|(class, attributes)| {
            let row = move |own: &AttributeWorth| {
                let names = [("class", class.clone()), ("attribute", Cell::from(&own.label))];
                names.into_iter().chain(attribute_cells(own)).collect::<Vec<_>>()
            };
            attributes.iter().map(row)
        }))
    }

    fn by_level(&self, more: impl Fn(&AttributeWorth) -> Vec<(&'static str, Cell)>) -> Grid {
        let mut rows = Vec::new();
        for (class, attributes) in self.sections() {
            for (attribute, level) in
                attributes.iter().flat_map(|own| std::iter::repeat(own).zip(&own.levels))
            {
                rows.push(
                    [
                        vec![("class", class.clone())],
                        self.level_cells(attribute, level).to_vec(),
                        more(attribute),
                    ]
                    .concat(),
                );
            }
        }
        Grid::of_records(rows.into_iter())
    }
}

fn attribute_cells(own: &AttributeWorth) -> Vec<(&'static str, Cell)> {
    vec![
        ("importance", Cell::percent(own.importance)),
        ("95% from", Cell::percent(own.importance_interval.map(|[lower, _]| lower))),
        ("95% to", Cell::percent(own.importance_interval.map(|[_, upper]| upper))),
        ("Wald χ²", Cell::decimals(own.test.map(|test| test.statistic), 1)),
        ("d.f.", own.test.map_or(Cell::Empty, |test| Cell::count(test.degrees_of_freedom))),
        ("p", Cell::p_value(own.test.map(|test| test.p_value))),
    ]
}

impl Tabulated for Partworths {
    /// A row for each level, which repeats the figures of its attribute.
    fn table(&self) -> Grid {
        self.by_level(attribute_cells)
    }

    fn paper_tables(&self) -> Vec<(&'static str, Grid)> {
        vec![("levels", self.levels_table()), ("attributes", self.attributes_table())]
    }
}

impl fmt::Display for Partworths {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |own: &ClassWorths| format!("{} {}", own.name, Cell::percent(own.share).text());
        let sizes: Vec<String> = self.classes.iter().map(size).collect();
        let sizes =
            if sizes.is_empty() { String::new() } else { format!("\nClass sizes: {}", sizes.join(", ")) };
        page(
            out,
            &format!("Part-worths, with robust errors and 95% intervals{sizes}"),
            self.levels_table(),
            [],
        )?;
        page(
            out,
            "\nRelative importance, and the test that an attribute has no effect",
            self.attributes_table(),
            &self.notes,
        )
    }
}

impl Tabulated for Profiles {
    fn table(&self) -> Grid {
        let mut grid = Grid::new(
            ["column", "category"].into_iter().chain(self.sizes.keys().map(|name| &**name)).chain([EVERYONE]),
        );
        let sizes = self.sizes.values().map(|size| size.as_f64()).chain([Some(1.0)]);
        grid.push([Cell::from("size"), Cell::Empty].into_iter().chain(sizes.map(Cell::percent)));
        for row in &self.rows {
            let cell = if row.category.is_some() { Cell::percent } else { Cell::significant };
            let values = row.classes.values().map(|value| value.as_f64()).chain([Some(row.overall)]);
            grid.push_named(&[&row.column, row.category.as_deref().unwrap_or("(mean)")], values.map(cell));
        }
        grid.without_empty_columns()
    }
}

impl fmt::Display for Profiles {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        page(
            out,
            "The people of each class, by their probabilities given their choices",
            self.table(),
            &self.notes,
        )
    }
}
