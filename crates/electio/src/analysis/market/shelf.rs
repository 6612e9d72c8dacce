//! The products put before the people of a sample, as a design of its own.

use std::collections::HashMap;

use electio_table::{Column, Table};

use super::products::Product;
use crate::analysis::fitted::{Applied, Fitted};
use crate::description::{Characteristic, Description, Nonlinear, Term};
use crate::design::{Design, Groups, Sample};
use crate::error::{Error, Result};
use crate::limits;

/// Everything on offer, and the markets that are made of it.
pub(super) struct Shelf {
    /// The products, then the opt-outs, and then the versions of a sweep.
    pub items: Vec<Product>,
    /// The items of each market, in the order in which their shares are listed.
    pub markets: Vec<Vec<usize>>,
    /// The columns that the items' terms read, with a row for each item.
    pub columns: Vec<(String, Column)>,
    /// Those of the data that they read from each person.
    pub personal: Vec<String>,
    pub scale: Option<Nonlinear>,
    pub characteristics: Vec<Characteristic>,
}

/// People who are alike in all that the model reads, and in their group.
pub(super) struct Kind {
    /// The first of them.
    pub person: usize,
    pub weight: f64,
}

impl Shelf {
    /// For each person, the alternatives that are closed to them: those whose declared availability never changes
    /// within a person, as that of a car does not. Any other describes the tasks, and not the people.
    pub fn closed(&self, fitted: &Fitted, Applied { spec, sample, .. }: &Applied) -> Vec<Vec<usize>> {
        let offers = |person: usize, j: usize| {
            sample.tasks_of(person).filter(|&task| sample.available(task).contains(&(j as u32))).count()
        };
        let is_personal = |&j: &usize| {
            let own = spec.data.alternative_named(&fitted.description.alternatives[j]);
            (spec.data.available.is_some() || own.is_some_and(|own| own.available.is_some()))
                && (0..sample.persons())
                    .all(|person| [0, sample.tasks_of(person).len()].contains(&offers(person, j)))
        };
        let mut placed: Vec<usize> = self.items.iter().filter_map(|own| own.alternative).collect();
        placed.sort_unstable();
        placed.dedup();
        placed.retain(|own| !fitted.description.opt_outs.contains(own) && is_personal(own));
        (0..sample.persons())
            .map(|person| placed.iter().copied().filter(|&j| offers(person, j) == 0).collect())
            .collect()
    }

    /// Merges the people who would get the same shares, so that they can share their draws.
    pub fn kinds(
        &self,
        sample: &Sample,
        groups: Option<&Groups>,
        closed: &[Vec<usize>],
    ) -> Result<Vec<Kind>> {
        let columns = self.personal_columns(sample)?;
        let (mut kinds, mut known) = (Vec::<Kind>::new(), HashMap::new());
        for (person, &weight) in sample.weights().iter().enumerate() {
            let cells: Vec<_> =
                columns.iter().map(|(_, own)| (own.numbers()[person].to_bits(), own.text(person))).collect();
            let key = (cells, groups.map(|own| own.of_cell[person]), &closed[person]);
            let index = *known.entry(key).or_insert(kinds.len());
            kinds.extend((index == kinds.len()).then_some(Kind { person, weight: 0.0 }));
            kinds[index].weight += weight;
        }
        Ok(kinds)
    }

    /// The personal columns, with a row for each person.
    fn personal_columns(&self, sample: &Sample) -> Result<Vec<(String, Column)>> {
        let rows: Vec<usize> = sample.person_rows().into_iter().map(|row| row as usize).collect();
        let column =
            |name: &String| Ok(sample.table().column(name)?.map(|own| (name.clone(), own.select(&rows))));
        self.personal.iter().filter_map(|name| column(name).transpose()).collect()
    }

    /// The design in which each kind is a person, and each market one of their tasks.
    pub fn design(
        &self,
        fitted: &Fitted,
        sample: &Sample,
        kinds: &[Kind],
        closed: &[Vec<usize>],
    ) -> Result<Design> {
        let count = self.items.len();
        limits::check_memory(
            kinds.len().saturating_mul(count).saturating_mul(self.columns.len() + self.personal.len()),
        )?;
        let (of_item, of_person): (Vec<usize>, Vec<usize>) =
            kinds.iter().flat_map(|kind| (0..count).map(|item| (item, kind.person))).unzip();
        let columns = (self.columns.iter().map(|(name, own)| (name.clone(), own.select(&of_item)))).chain(
            self.personal_columns(sample)?.into_iter().map(|(name, own)| (name, own.select(&of_person))),
        );
        // This one gives the table its rows, even if the model reads nothing.
        let rows = (String::new(), Column::from_numbers(vec![0.0; of_item.len()]));
        let table = Table::from_columns("the products", columns.chain([rows]).collect())?;

        let names: Vec<String> = self.items.iter().map(|own| own.name.clone()).collect();
        let mut market = Sample::empty(&Default::default(), &table, names.clone(), false);
        for (index, kind) in kinds.iter().enumerate() {
            let is_open = |item: &&usize| {
                self.items[**item].alternative.is_none_or(|own| !closed[kind.person].contains(&own))
            };
            if !self.markets[0].iter().any(|item| is_open(&item)) {
                let person = sample.person_id(kind.person);
                return Err(Error::input(format!("none of the products is available to person {person}"))
                    .with_help("leave such people out with --keep"));
            }
            let offers = |items: &Vec<usize>| {
                items
                    .iter()
                    .filter(is_open)
                    .map(|&item| (item as u32, (index * count + item) as u32))
                    .collect()
            };
            market.push_person(kind.weight, self.markets.iter().map(offers));
        }
        Design::of_description(
            self.description(fitted.description, names),
            &market,
            &fitted.fit.record.vocabulary,
        )
    }

    /// The fitted model with the items as its alternatives. Its parameters stay as they are.
    fn description(&self, model: &Description, alternatives: Vec<String>) -> Description {
        let is_opt_out =
            |&item: &usize| self.items[item].alternative.is_some_and(|own| model.opt_outs.contains(&own));
        let terms = |(item, own): (usize, &Product)| {
            own.template
                .terms
                .iter()
                .map(|term| Term { alternative: Some(item), ..term.clone() })
                .collect::<Vec<_>>()
        };
        let links =
            self.items.iter().filter(|_| !model.links.is_empty()).map(|own| own.template.links.clone());
        Description {
            alternatives,
            opt_outs: (0..self.items.len()).filter(is_opt_out).collect(),
            attributes: Vec::new(),
            terms: self.items.iter().enumerate().flat_map(terms).collect(),
            links: links.collect(),
            scale: self.scale.clone(),
            characteristics: self.characteristics.clone(),
            ..model.clone()
        }
    }
}
