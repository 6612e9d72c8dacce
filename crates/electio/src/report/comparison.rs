//! The tables and sentences that describe a comparison, and its text for a terminal.

use std::fmt;

use indexmap::IndexMap;

use super::grid::{Cell, Grid, significant};
use super::labels::Labels;
use crate::compare::{ComparedFit, Comparison, ComparisonKind};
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
    /// The models side by side: measures of fit, and then each estimate over its robust t-ratio. Numbers of
    /// classes have a row each instead.
    pub fn table(&self) -> Grid {
        if self.kind == ComparisonKind::Classes {
            return self.class_counts_table();
        }
        let is_ranked = self.kind != ComparisonKind::Groups;
        let mut grid =
            Grid::new(std::iter::once("").chain(self.models.iter().map(|model| model.name.as_str())));
        let mut row = |label: Cell, cell: &dyn Fn(&ComparedFit) -> Cell| {
            let cells: Vec<Cell> = self.models.iter().map(cell).collect();
            if cells.iter().any(|cell| *cell != Cell::Empty) {
                grid.push([label].into_iter().chain(cells));
            }
        };
        if !is_ranked {
            row("people".into(), &|model| Cell::count(model.fit.persons));
            row("tasks".into(), &|model| Cell::count(model.fit.tasks));
        }
        row("log-likelihood".into(), &|model| Cell::decimals(model.fit.log_likelihood, 2));
        row("simulation error".into(), &|model| {
            Cell::decimals(model.fit.mixed.then_some(model.fit.simulation_error), 2)
        });
        row("parameters".into(), &|model| Cell::count(model.fit.estimated_parameters));
        if is_ranked {
            row("BIC".into(), &|model| Cell::decimals(model.fit.bic, 2));
            row("BIC above best".into(), &|model| match model.bic_difference {
                Some(difference) if model.within_error => {
                    Cell::Number(difference, format!("~{difference:.2}"))
                }
                Some(difference) => Cell::decimals(difference, 2),
                None => Cell::from("no maximum"),
            });
            row("relative time".into(), &|model| Cell::decimals(model.relative_time, 1));
        } else {
            row("adjusted ρ²".into(), &|model| match model.fit.converged {
                true => Cell::decimals(model.fit.adjusted_rho_squared, 3),
                false => Cell::from("no maximum"),
            });
        }

        let labels: Vec<Labels> = self.models.iter().map(|model| model.fit.labels()).collect();
        let labelled = |name: &str| {
            Cell::named(
                name,
                labels.iter().map(|own| own.text(name)).find(|label| *label != name).unwrap_or(name),
            )
        };
        for name in self.parameter_rows() {
            let find = |model: &ComparedFit| {
                model.fit.parameters.iter().find(|parameter| row_name(&model.fit, parameter) == name).cloned()
            };
            row(labelled(name), &|model| Cell::significant(find(model).map(|parameter| parameter.estimate)));
            row("".into(), &|model| match find(model) {
                Some(Estimate { t_ratio: Some(t), .. }) => Cell::Number(t, format!("({t:.2})")),
                other => other.and_then(|parameter| parameter.note()).map_or(Cell::Empty, Cell::from),
            });
        }
        grid
    }

    /// The tests between the models. A small p-value favours the model that its row names first.
    pub fn tests_table(&self) -> Grid {
        self.swait_louviere
            .as_ref()
            .map_or_else(|| super::analyses::tests_table(&self.tests), |test| test.table())
    }

    /// The willingness to pay of each level in each fit that keeps its part-worths. It is free of each fit's scale.
    pub fn willingness_table(&self) -> Grid {
        let mut rows: IndexMap<[&str; 2], Vec<Cell>> = IndexMap::new();
        for (index, model) in self.models.iter().enumerate() {
            for attribute in model.fit.partworths.iter().flat_map(|own| &own.attributes) {
                for level in &attribute.levels {
                    let Some((rate, error)) =
                        level.willingness_to_pay.zip(level.willingness_to_pay_std_error)
                    else {
                        continue;
                    };
                    let row = rows
                        .entry([&attribute.label, &level.label])
                        .or_insert_with(|| vec![Cell::Empty; self.models.len()]);
                    row[index] =
                        Cell::Number(rate, format!("{} ({})", significant(rate), significant(error)));
                }
            }
        }
        let mut grid =
            Grid::new(["attribute", "level"].into_iter().chain(self.models.iter().map(|model| &*model.name)));
        rows.into_iter().for_each(|(names, cells)| grid.push_named(&names, cells));
        grid.without_empty_columns()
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

    /// The size of the sample that the fits share, in words.
    pub(super) fn sample_text(&self) -> String {
        let first = self.models.first().filter(|_| self.kind != ComparisonKind::Groups);
        first.map_or("different choices".to_owned(), |model| model.fit.sample_text())
    }

    /// What to conclude, and what to know about each fit.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.lead_notes();
        notes.extend(self.gains_note());
        notes.extend(self.class_count_notes());
        match &self.swait_louviere {
            Some(test) => notes.push(test.conclusion()),
            None if self.kind == ComparisonKind::Groups => {
                notes.push("The fits explain different choices, so they are not ranked.".into())
            }
            None => {}
        }
        if self.kind == ComparisonKind::Groups {
            notes.push("Each fit has a scale of its own: compare ratios, such as willingness to pay, and not single estimates.".into());
        }
        if self.kind == ComparisonKind::Models && self.models.iter().any(|model| model.within_error) {
            notes.push("~ marks a difference that is within twice its simulation error.".to_owned());
        }
        if self.models.iter().all(|model| model.fit.converged) {
            notes.push(format!("All {} models converged.", self.models.len()));
        }
        notes.extend_from_slice(&self.notes);
        if self.models.iter().any(|model| model.fit.weight_unit != 1.0) {
            notes.push("BIC and gains take the weights scaled to a mean of 1.".to_owned());
        }
        if !super::analyses::tests_table(&self.tests).rows.is_empty() {
            notes.push("In a test, a small p-value favours the model that is named first.".to_owned());
        }
        for note in self.tests.iter().flat_map(|test| &test.notes) {
            notes.extend((!notes.contains(note)).then(|| note.clone()));
        }
        if let Some(model) = self.models.iter().find(|model| !model.fit.compared.is_empty()) {
            notes.push(format!("Regret compares {}.", model.fit.compared.join(", ")));
        }
        for ComparedFit { name, fit, .. } in &self.models {
            if self.kind == ComparisonKind::Classes && !fit.converged {
                notes.push(format!(
                    "{name}: no start reached a proper maximum, so the data may not carry so many."
                ));
                continue;
            }
            notes.extend(fit.findings.iter().map(|finding| format!("{name}: {}.", finding.message)));
        }
        notes
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = if self.kind == ComparisonKind::Classes { "" } else { "; robust t-ratios in brackets" };
        writeln!(out, "{} models on {}{key}\n", self.models.len(), self.sample_text())?;
        writeln!(out, "{}", self.table().to_text())?;
        let tests = self.tests_table();
        if !tests.rows.is_empty() {
            writeln!(out, "{}", tests.to_text())?;
        }
        self.notes().iter().try_for_each(|note| writeln!(out, "{note}"))
    }
}
