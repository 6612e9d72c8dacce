//! The tables and sentences that describe a comparison, and its text for a terminal.

use std::fmt;

use super::grid::{Cell, Grid};
use crate::compare::{ComparedFit, Comparison};
use crate::description::{Parameter, Part};
use crate::fit::{Estimate, Fit};

/// The row of a parameter. A coefficient shares one with the mean of its random counterpart.
fn row_name<'a>(fit: &'a Fit, estimate: &'a Estimate) -> &'a str {
    let description = &fit.record.description;
    let is_mean = |own: &&Parameter| {
        own.part == Part::Location
            && description.coefficient_of(own).distribution.is_some_and(|own| !own.is_lognormal())
    };
    let mean = description.find_parameter(&estimate.name).filter(is_mean);
    mean.map_or(&estimate.name, |own| &description.instances[own.instance].name)
}

impl Comparison {
    /// The models side by side: measures of fit, and then each estimate over its robust t-ratio.
    pub fn table(&self) -> Grid {
        let mut grid =
            Grid::new(std::iter::once("").chain(self.models.iter().map(|model| model.name.as_str())));
        let mut row = |label: &str, cell: &dyn Fn(&ComparedFit) -> Cell| {
            let cells: Vec<Cell> = self.models.iter().map(cell).collect();
            if cells.iter().any(|cell| *cell != Cell::Empty) {
                grid.push_named(&[label], cells);
            }
        };
        row("log-likelihood", &|model| Cell::decimals(model.fit.log_likelihood, 2));
        row("simulation error", &|model| {
            Cell::decimals(model.fit.mixed.then_some(model.fit.simulation_error), 2)
        });
        row("parameters", &|model| Cell::count(model.fit.estimated_parameters));
        row("BIC", &|model| Cell::decimals(model.fit.bic, 2));
        row("BIC above best", &|model| match model.bic_difference {
            Some(difference) if model.within_error => Cell::Number(difference, format!("~{difference:.2}")),
            Some(difference) => Cell::decimals(difference, 2),
            None => Cell::from("no maximum"),
        });
        row("relative time", &|model| Cell::decimals(model.relative_time, 1));

        for name in self.parameter_rows() {
            let find = |model: &ComparedFit| {
                model.fit.parameters.iter().find(|parameter| row_name(&model.fit, parameter) == name).cloned()
            };
            row(name, &|model| Cell::significant(find(model).map(|parameter| parameter.estimate)));
            row("", &|model| match find(model) {
                Some(Estimate { t_ratio: Some(t), .. }) => Cell::Number(t, format!("({t:.2})")),
                other => other.and_then(|parameter| parameter.note()).map_or(Cell::Empty, Cell::from),
            });
        }
        grid
    }

    /// The tests between the models. A small p-value favours the model that its row names first.
    pub fn tests_table(&self) -> Grid {
        super::analyses::tests_table(&self.tests)
    }

    /// The rows of all parameters, each after the one that it follows in its own model.
    fn parameter_rows(&self) -> Vec<&str> {
        let mut rows: Vec<&str> = Vec::new();
        for model in &self.models {
            let mut next = 0;
            for name in model.fit.parameters.iter().map(|own| row_name(&model.fit, own)) {
                if !rows.contains(&name) {
                    rows.insert(next, name);
                }
                next = rows.iter().position(|row| *row == name).unwrap_or(0) + 1;
            }
        }
        rows
    }

    /// What to conclude, and what to know about each fit.
    pub fn notes(&self) -> Vec<String> {
        let mut notes: Vec<String> =
            self.best().map(|best| format!("Lowest BIC: {}.", best.name)).into_iter().collect();
        if self.models.iter().any(|model| model.within_error) {
            notes.push("~ marks a difference that is within twice its simulation error.".to_owned());
        }
        if self.models.iter().all(|model| model.fit.converged) {
            notes.push(format!("All {} models converged.", self.models.len()));
        }
        notes.extend_from_slice(&self.notes);
        if self.models.iter().any(|model| model.fit.weight_unit != 1.0) {
            notes.push("BIC and gains take the weights scaled to a mean of 1.".to_owned());
        }
        if !self.tests_table().rows.is_empty() {
            notes.push("In a test, a small p-value favours the model that is named first.".to_owned());
        }
        for note in self.tests.iter().flat_map(|test| &test.notes) {
            notes.extend((!notes.contains(note)).then(|| note.clone()));
        }
        if let Some(model) = self.models.iter().find(|model| !model.fit.compared.is_empty()) {
            notes.push(format!("Regret compares {}.", model.fit.compared.join(", ")));
        }
        for ComparedFit { name, fit, .. } in &self.models {
            notes.extend(fit.findings.iter().map(|finding| format!("{name}: {}.", finding.message)));
        }
        notes
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sample = self.models.first().map(|model| model.fit.sample_text()).unwrap_or_default();
        writeln!(out, "{} models on {sample}; robust t-ratios in brackets\n", self.models.len())?;
        writeln!(out, "{}", self.table().to_text())?;
        let tests = self.tests_table();
        if !tests.rows.is_empty() {
            writeln!(out, "{}", tests.to_text())?;
        }
        self.notes().iter().try_for_each(|note| writeln!(out, "{note}"))
    }
}
