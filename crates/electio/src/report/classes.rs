//! The tables of latent classes: a fit with a column for each class, and a comparison of their numbers.

use indexmap::IndexMap;

use super::grid::{Cell, Grid};
use crate::compare::{ComparedFit, Comparison};
use crate::description::{Instance, ReportedParameter, Role};
use crate::fit::{Estimate, Fit};

/// A parameter in every class that has it.
pub(super) struct ParameterRow<'a> {
    pub name: Cell,
    pub copies: Vec<ClassCopy<'a>>,
}

/// A parameter as one class has it, or several share it.
pub(super) struct ClassCopy<'a> {
    pub estimate: &'a Estimate,
    pub instance: &'a Instance,
    pub reported: ReportedParameter<'a>,
}

impl Fit {
    /// The latent classes and their sizes.
    pub fn classes_table(&self) -> Grid {
        Grid::of_records(self.classes.iter().map(|class| {
            [
                ("class", Cell::from(&class.name)),
                ("rule", Cell::from(&class.rule)),
                ("share", Cell::percent(class.share)),
                ("robust error", Cell::percent(class.robust_std_error)),
            ]
        }))
    }

    /// The size and the estimates of each latent class in a column, each beside its robust error. Empty for one class.
    pub fn by_class_table(&self) -> Grid {
        if self.classes.len() < 2 {
            return Grid::default();
        }
        let columns = self.classes.iter().flat_map(|own| [own.name.clone(), "s.e.".to_owned()]);
        let mut grid = Grid::new(["parameter".to_owned()].into_iter().chain(columns));
        if self.rule.contains('+') {
            grid.push_named(
                &["rule"],
                self.classes.iter().flat_map(|own| [Cell::from(&own.rule), Cell::Empty]),
            );
        }
        let sizes = self.classes.iter().flat_map(|own| [Some(own.share), own.robust_std_error]);
        grid.push_named(&["class size"], sizes.map(Cell::percent));
        for ParameterRow { name, copies } in self.parameter_rows() {
            let mut cells = vec![Cell::Empty; 2 * self.classes.len()];
            for ClassCopy { estimate, instance, .. } in copies {
                for &class in &instance.classes {
                    cells[2 * class] = Cell::significant(estimate.estimate);
                    cells[2 * class + 1] =
                        estimate.note().map_or(Cell::significant(estimate.robust_std_error), Cell::from);
                }
            }
            grid.push([name].into_iter().chain(cells));
        }
        grid.without_empty_columns()
    }

    /// The reported parameters, each with its copies in the classes.
    pub(super) fn parameter_rows(&self) -> Vec<ParameterRow<'_>> {
        let (description, labels) = (&self.record.description, self.labels());
        let mut rows: IndexMap<String, ParameterRow> = IndexMap::new();
        for (name, reported) in description.reported() {
            let Some(estimate) = self.parameter(&name) else { continue };
            let (instance, stem) = (description.owner(reported), description.without_class(&name, reported));
            let is_membership = description.coefficients[instance.coefficient].role == Role::Membership;
            let prefix = if is_membership { "membership: " } else { "" };
            let [name, label] = [&stem, labels.text(&stem)].map(|own| format!("{prefix}{own}"));
            let empty = ParameterRow { name: Cell::named(&name, &label), copies: Vec::new() };
            rows.entry(name).or_insert(empty).copies.push(ClassCopy { estimate, instance, reported });
        }
        rows.into_values().collect()
    }
}

impl Comparison {
    /// A row for each number of classes.
    pub(super) fn class_counts_table(&self) -> Grid {
        Grid::of_records(self.models.iter().map(|ComparedFit { name, fit, criteria, .. }| {
            [
                ("model", Cell::from(name)),
                ("parameters", Cell::count(fit.estimated_parameters)),
                ("log-lik.", Cell::decimals(fit.log_likelihood, 1)),
                ("AIC", Cell::decimals(fit.aic, 1)),
                ("BIC tasks", Cell::decimals(fit.bic, 1)),
                ("BIC people", Cell::decimals(criteria.map(|own| own.bic_on_people), 1)),
                ("CAIC", Cell::decimals(criteria.map(|own| own.caic), 1)),
                ("entropy", Cell::decimals(fit.entropy, 3)),
                ("smallest", Cell::percent(criteria.map(|own| own.smallest_class))),
                ("agreed", format!("{} of {}", fit.starts.agreed, fit.starts.tried).into()),
                ("note", if fit.converged { Cell::Empty } else { "no maximum".into() }),
            ]
        }))
    }

    /// What the criteria on people favour, and whether more classes might do better still.
    pub(super) fn class_count_notes(&self) -> Vec<String> {
        let converged = || {
            self.models.iter().filter(|own| own.fit.converged).filter_map(|own| Some((own, own.criteria?)))
        };
        let on_people = converged().min_by(|a, b| a.1.bic_on_people.total_cmp(&b.1.bic_on_people));
        let by_caic = converged().min_by(|a, b| a.1.caic.total_cmp(&b.1.caic));
        let Some(((on_people, criteria), (by_caic, _))) = on_people.zip(by_caic) else { return Vec::new() };
        let mut notes =
            vec![format!("Lowest BIC on people: {}. Lowest CAIC: {}.", on_people.name, by_caic.name)];
        let most = self.models.iter().filter_map(|own| own.criteria).map(|own| own.classes).max();
        if most == Some(criteria.classes) && self.models.len() > 1 {
            notes.push("BIC on people is lowest with the most classes tried. Tastes may vary smoothly: compare a mixed model too.".into());
        }
        notes
    }
}
