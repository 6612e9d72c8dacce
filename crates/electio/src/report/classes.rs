//! The tables of latent classes: a fit with a column for each class, and a comparison of their numbers.

use indexmap::IndexMap;

use super::grid::{Cell, Grid};
use crate::compare::{ComparedFit, Comparison};
use crate::description::{ReportedParameter, Role};
use crate::fit::Fit;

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
        let description = &self.record.description;
        if self.classes.len() < 2 {
            return Grid::default();
        }
        let blank = || vec![Cell::Empty; 2 * self.classes.len()];
        let mut rows: IndexMap<String, Vec<Cell>> = IndexMap::new();
        rows.insert(
            "class size".into(),
            self.classes
                .iter()
                .flat_map(|own| [Some(own.share), own.robust_std_error].map(Cell::percent))
                .collect(),
        );
        for (name, reported) in description.reported() {
            let Some(estimate) = self.parameter(&name) else { continue };
            let instance = match reported {
                ReportedParameter::Parameter(p) => &description.instances[description.parameters[p].instance],
                ReportedParameter::Deviation(own) | ReportedParameter::Correlation(own, _) => own,
            };
            let prefix = format!("{}.", description.classes[instance.classes[0]].name);
            let stem = match name.strip_prefix("corr(") {
                Some(_) => name.replace(&format!("({prefix}"), "(").replace(&format!(" {prefix}"), " "),
                None => name.strip_prefix(&prefix).unwrap_or(&name).to_owned(),
            };
            let is_membership = description.coefficients[instance.coefficient].role == Role::Membership;
            let row = rows
                .entry(if is_membership { format!("membership: {stem}") } else { stem })
                .or_insert_with(blank);
            for &class in &instance.classes {
                row[2 * class] = Cell::significant(estimate.estimate);
                row[2 * class + 1] =
                    estimate.note().map_or(Cell::significant(estimate.robust_std_error), Cell::from);
            }
        }
        let columns = self.classes.iter().flat_map(|own| [own.name.clone(), "s.e.".to_owned()]);
        let mut grid = Grid::new(["parameter".to_owned()].into_iter().chain(columns));
        if self.rule.contains('+') {
            grid.push_named(
                &["rule"],
                self.classes.iter().flat_map(|own| [Cell::from(&own.rule), Cell::Empty]),
            );
        }
        rows.into_iter().for_each(|(name, cells)| grid.push_named(&[&name], cells));
        grid.without_empty_columns()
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
