//! The names of a specification's coefficients and nests.

use std::collections::HashSet;

use super::{Bond, Space, Specification, Term};
use crate::search::file::Transform;
use crate::spec::expression::number_text;

/// None is that of another, or of any data.
#[derive(Clone, Debug)]
pub struct Names {
    /// The coefficient of each term.
    pub terms: Vec<String>,
    /// The power of each term that has one.
    pub powers: Vec<Option<String>>,
    /// The name of each nest, and the coefficient of each error component.
    pub groupings: Vec<String>,
}

impl Space {
    pub fn names(&self, specification: &Specification) -> Names {
        let attributes = self.candidates.iter().filter(|own| own.attribute.is_some());
        let mut given: HashSet<String> = attributes.map(|own| own.name.clone()).collect();
        let mut unique = |name: String| {
            let mut name = name.replace(|c: char| !c.is_alphanumeric(), "_");
            while self.taken.contains(&name)
                || self.alternatives.contains(&name)
                || !given.insert(name.clone())
            {
                name.push('_');
            }
            name
        };
        let of_term = |term: &Term| match &self.candidates[term.candidate].attribute {
            Some(attribute) => attribute.name().to_owned(),
            None => unique(self.term_name(term)),
        };
        let terms = specification.terms.iter().map(of_term).collect();
        let mut powers = Vec::new();
        for gene in specification.genes() {
            let has_power = gene.iter().any(|term| term.is(Transform::BoxCox));
            let power =
                has_power.then(|| unique(format!("power_{}", self.candidates[gene[0].candidate].name)));
            powers.extend(gene.iter().map(|term| power.clone().filter(|_| term.is(Transform::BoxCox))));
        }
        let groupings =
            specification.groupings.iter().map(|own| match (own.bond, self.groups.name(&own.alternatives)) {
                (Bond::Nest, Some(name)) => unique(name.clone()),
                (Bond::Nest, None) => unique(format!("nest_{}", self.set_name(&own.alternatives, "_"))),
                (Bond::ErrorComponent, _) => {
                    unique(format!("error_{}", self.set_name(&own.alternatives, "_")))
                }
            });
        Names { terms, powers, groupings: groupings.collect() }
    }

    /// The name of a group, or those of its members.
    pub fn set_name(&self, alternatives: &[usize], separator: &str) -> String {
        let names = || {
            alternatives.iter().map(|&a| self.alternatives[a].as_str()).collect::<Vec<_>>().join(separator)
        };
        self.groups.name(alternatives).cloned().unwrap_or_else(names)
    }

    /// Such as `b_time`, `b_time_bus_rail_from_30`, `b_region_car_is_north` or `b_cost_per_income`.
    fn term_name(&self, term: &Term) -> String {
        let candidate = &self.candidates[term.candidate];
        let mut words =
            vec![if candidate.index == 0 { "asc".to_owned() } else { format!("b_{}", candidate.name) }];
        if !term.is_generic() || term.alternatives != candidate.alternatives {
            words.push(self.set_name(&term.alternatives, "_"));
        }
        if term.is(Transform::Piecewise) {
            let ends = ["from", "to"].into_iter().zip(candidate.ends(term.form.part));
            words.extend(ends.filter_map(|(word, knot)| {
                Some(format!("{word}_{}", number_text(knot?).replace('-', "minus_")))
            }));
        } else if term.is(Transform::Levels) {
            words.push(format!("is_{}", candidate.list(term.form.part, "_", "_or_more")));
        }
        words.extend(term.form.divisor.map(|divisor| format!("per_{}", self.candidates[divisor].name)));
        words.join("_")
    }
}
