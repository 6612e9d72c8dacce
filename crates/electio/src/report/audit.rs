//! An audit as tables and text.

use std::fmt;

use super::grid::{Cell, Grid};
use crate::audit::Audit;

impl Audit {
    /// How often each alternative is available and chosen.
    pub fn alternatives_grid(&self) -> Grid {
        let mut grid =
            Grid::new(["alternative", "available", "chosen", "share where available", "always chosen by"]);
        let count = |count: Option<usize>| count.map_or(Cell::Empty, Cell::count);
        for own in &self.alternatives {
            let share = own.chosen.map(|chosen| chosen as f64 / own.available as f64);
            let (available, always) = (Cell::count(own.available), count(own.always_chosen_by));
            grid.push([own.name.as_str().into(), available, count(own.chosen), Cell::percent(share), always]);
        }
        grid.without_empty_columns()
    }

    /// What each outcome takes for an answer. A code for "don't know" shows here, as a level or an end of the range.
    pub fn outcomes_grid(&self) -> Grid {
        let mut grid = Grid::new(["outcome", "answers", "levels", "min", "max"]);
        for own in &self.outcomes {
            let levels =
                if own.levels.is_empty() { Cell::Empty } else { own.levels.join(" < ").as_str().into() };
            let range = [0, 1].map(|end| Cell::significant(own.range.map(|range| range[end])));
            grid.push([own.name.as_str().into(), Cell::count(own.answers), levels].into_iter().chain(range));
        }
        grid.without_empty_columns()
    }

    /// The range and the gaps of each column.
    pub fn columns_grid(&self) -> Grid {
        let mut grid = Grid::new(["column", "rows used", "missing", "min", "mean", "max", "text"]);
        for own in &self.columns {
            let counts = [own.name.as_str().into(), Cell::count(own.rows), Cell::count(own.missing)];
            let range = [own.min, own.mean, own.max].map(Cell::significant);
            grid.push(counts.into_iter().chain(range).chain((own.text > 0).then(|| Cell::count(own.text))));
        }
        grid.without_empty_columns()
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tasks > 0 {
            let [fewest, most] = self.tasks_per_person;
            let each = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
            writeln!(
                f,
                "{} tasks of {} people ({each} each), from {} rows\n",
                self.tasks, self.persons, self.rows
            )?;
        }
        for grid in [self.alternatives_grid(), self.outcomes_grid(), self.columns_grid()]
            .iter()
            .filter(|grid| !grid.rows.is_empty())
        {
            writeln!(f, "{}", grid.to_text())?;
        }
        if let Some(loyal) =
            self.alternatives.iter().filter_map(|own| own.always_chosen_by).reduce(|a, b| a + b)
        {
            writeln!(f, "People who always choose the same: {loyal} of {}.", self.persons)?;
        }
        for warning in &self.warnings {
            writeln!(f, "Warning: {}.", warning.replace(char::is_control, " "))?;
        }
        match (self.problems.len(), self.parameters) {
            (0, Some(parameters)) => writeln!(f, "No problems found. Parameters to estimate: {parameters}."),
            (1, _) => writeln!(f, "One problem stands in the way of a fit."),
            (count, _) => writeln!(f, "{count} problems stand in the way of a fit."),
        }
    }
}
