//! What readers see in place of the names of coefficients and parameters, where the model file gives a label.

use std::collections::{HashMap, HashSet};

use super::grid::{Cell, Grid};
use crate::description::{Description, Instance, Part, ReportedParameter};

/// The labels of a model, by name. A name without its class has the label without it.
pub(super) struct Labels(HashMap<String, String>);

impl Labels {
    pub fn new(description: &Description) -> Self {
        let mut labels = Self(of_coefficients(description));
        let mut found = Vec::new();
        let of = |own: &Instance, part: Option<&str>, has_class: bool| {
            let name = &description.coefficients[own.coefficient].name;
            let class = (has_class && own.name != *name).then(|| &*description.classes[own.classes[0]].name);
            let details: Vec<&str> = part.into_iter().chain(class).collect();
            let label = labels.0.get(name)?;
            Some(if details.is_empty() { label.clone() } else { format!("{label} ({})", details.join(", ")) })
        };
        found.extend(description.instances.iter().map(|own| (own.name.clone(), of(own, None, true))));
        for (name, reported) in description.reported() {
            let own = description.owner(reported);
            let label = |has_class: bool| {
                if let ReportedParameter::Correlation(a, b) = reported {
                    let name = |own: &Instance| {
                        if has_class { &own.name } else { &description.coefficients[own.coefficient].name }
                            .clone()
                    };
                    let [a, b] = [a, b].map(|own| of(own, None, has_class).unwrap_or_else(|| name(own)));
                    return Some(format!("corr({a}, {b})"));
                }
                let is_shift = matches!(reported, ReportedParameter::Parameter(p) if description.parameters[p].part == Part::Shift);
                let suffix = name.strip_prefix(&own.name).and_then(|rest| rest.strip_prefix('.'));
                let part = suffix
                    .map(|own| if is_shift { format!("shift by {own}") } else { own.replace('_', "-") });
                of(own, part.as_deref(), has_class)
            };
            found.extend([
                (description.without_class(&name, reported), label(false)),
                (name.clone(), label(true)),
            ]);
        }
        labels.0.extend(found.into_iter().filter_map(|(name, label)| Some((name, label?))));
        labels
    }

    /// The label, or else the name.
    pub fn text<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, |label| label)
    }

    pub fn cell(&self, name: &str) -> Cell {
        Cell::named(name, self.text(name))
    }

    /// A grid whose first column has names.
    pub fn apply(&self, mut grid: Grid) -> Grid {
        grid.rows.iter_mut().for_each(|row| row[0] = self.cell(row[0].text()));
        grid
    }
}

/// A label that several declarations share is followed by the name, since it must tell them apart.
fn of_coefficients(description: &Description) -> HashMap<String, String> {
    let labelled = || description.coefficients.iter().filter_map(|own| Some((own, own.label.as_ref()?)));
    let mut bearers: HashMap<&String, HashSet<&String>> = HashMap::new();
    for own in &description.coefficients {
        bearers.entry(own.label.as_ref().unwrap_or(&own.declared)).or_default().insert(&own.declared);
    }
    let entries = labelled().map(|(own, label)| {
        let name = if bearers[label].len() > 1 { format!(" [{}]", own.declared) } else { String::new() };
        let level = own.level.as_ref().map(|level| format!(": {level}")).unwrap_or_default();
        (own.name.clone(), format!("{label}{name}{level}"))
    });
    entries.collect()
}
