//! Data with one row for each task, whose alternatives are the rows of a joined table.

use electio_table::Grain;
use rayon::prelude::*;

use super::alternatives::Alternatives;
use super::arrange::Arranger;
use super::joins::ALTERNATIVE_COLUMN;
use super::sampling::{Offer, Sampler};
use super::{Sample, SampleOptions};
use crate::error::{Error, Result};
use crate::limits;
use crate::spec::{Expr, Formula, Scope};

/// About so many offers are made at once, on all threads.
const BATCH_OFFERS: usize = 1 << 20;

/// The offers of a task that has every alternative, with the rows of the first record.
struct ChoiceSet {
    offers: Vec<Offer>,
    /// The place among them of each that has a rule of its own, and that rule's index.
    ruled: Vec<(usize, usize)>,
    is_opt_out: Vec<bool>,
    may_lack_rows: bool,
}

impl Arranger<'_> {
    /// The kept rows are the first of each record.
    pub fn crossed(&mut self, options: &SampleOptions, sampler: Option<&Sampler<'_>>) -> Result<Sample> {
        for (formula, key) in
            [(&self.columns.choice, "choice"), (&self.columns.person, "person"), (&self.columns.keep, "keep")]
        {
            formula.iter().try_for_each(|formula| self.check_by_record(formula, key))?;
        }
        let (alternatives, set) = self.choice_set(options)?;
        let size = sampler.map_or(set.offers.len(), |own| own.size());
        limits::check_memory(2 * self.rows.len() * size)?;
        let name = self.data.choice.as_deref().unwrap_or_default();
        let read = |column| alternatives.read(column, name, &self.rows, self.table);
        let (chosen, persons) = (self.columns.choice.as_ref().map(read).transpose()?, self.persons()?);
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        if let Some(persons) = &persons {
            order.sort_by_key(|&position| persons[position]);
        }

        let mut sample = Sample::empty(self.data, self.table, alternatives.names, chosen.is_some());
        let is_whole = self.columns.available.is_none() && set.ruled.is_empty() && !set.may_lack_rows;
        for batch in order.chunks(BATCH_OFFERS.div_ceil(size)) {
            let offers = |&position: &usize| {
                let first = self.rows[position];
                let available = if is_whole { None } else { Some(self.available_offers(&set, first)?) };
                let available = available.as_deref().unwrap_or(&set.offers);
                match sampler.zip(chosen.as_ref()) {
                    Some((sampler, chosen)) => sampler.draw(available, first, chosen[position]),
                    None => Ok(available.iter().map(|&(own, row)| (own, first + row)).collect()),
                }
            };
            let offers: Vec<Result<Vec<Offer>>> = batch.par_iter().map(offers).collect();
            for (&position, offers) in batch.iter().zip(offers) {
                sample.push_offers(&offers?);
                self.close_task(&mut sample, position, chosen.as_ref().map(|all| all[position]));
            }
        }
        for person in order.chunk_by(|&a, &b| persons.as_ref().is_some_and(|ids| ids[a] == ids[b])) {
            sample.person_starts.push(sample.person_starts[sample.persons()] + person.len());
        }
        Ok(sample)
    }

    fn choice_set(&self, options: &SampleOptions) -> Result<(Alternatives, ChoiceSet)> {
        let column = Scope::new(self.table, self.data).bind(&Expr::name(ALTERNATIVE_COLUMN), "")?;
        let rows: Vec<u32> = (0..self.table.width() as u32).collect();
        let alternatives = Alternatives::of_column(self.data, &column, &rows, options)?;
        let offer = |row: u32| {
            let own = alternatives.position(&column.cell(row)).ok_or_else(|| {
                Error::input(format!("the alternative \"{}\" is not among those of the fit", column.cell(row).label()))
                    .with_help("estimate on a table that lists it too, with `available` under [data] to keep it out there")
            });
            Ok((own?, row))
        };
        let mut offers =
            rows.into_par_iter().map(offer).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
        offers.sort_unstable();
        let first_declared = alternatives.names.len() - self.data.alternatives.len();
        let rule = |(place, (own, _)): (usize, &Offer)| {
            let index = (*own as usize).checked_sub(first_declared)?;
            self.columns.availabilities[index].as_ref().map(|_| (place, index))
        };
        let set = ChoiceSet {
            ruled: offers.iter().enumerate().filter_map(rule).collect(),
            is_opt_out: offers
                .iter()
                .map(|(own, _)| self.data.is_opt_out(&alternatives.names[*own as usize]))
                .collect(),
            may_lack_rows: self.table.has_unmatched_rows(),
            offers,
        };
        Ok((alternatives, set))
    }

    /// Those that are available in the record that starts at row `first`. An opt-out needs no row in any table.
    fn available_offers(&self, set: &ChoiceSet, first: u32) -> Result<Vec<Offer>> {
        let products = || (0..set.offers.len()).filter(|&place| !set.is_opt_out[place]);
        let row = |place: usize| first + set.offers[place].1;
        let mut is_available = vec![true; set.offers.len()];
        if let Some(rule) = &self.columns.available {
            let flags = self.availability(rule, &products().map(row).collect::<Vec<_>>())?;
            products().zip(flags).for_each(|(place, flag)| is_available[place] = flag);
        }
        for &(place, index) in &set.ruled {
            if let Some(rule) = self.columns.availabilities[index].as_ref().filter(|_| is_available[place]) {
                is_available[place] = self.availability(rule, &[row(place)])?[0];
            }
        }
        if set.may_lack_rows {
            products()
                .filter(|&place| is_available[place])
                .try_for_each(|place| self.table.check_match(row(place)))?;
        }
        Ok(set.offers.iter().zip(is_available).filter(|own| own.1).map(|(offer, _)| *offer).collect())
    }

    /// Refuses a key of `[data]` whose value differs between the alternatives of a task.
    fn check_by_record(&self, formula: &Formula<'_>, key: &str) -> Result<()> {
        let differs = |&first: &u32| {
            let values = formula.values(&(first..first + self.table.width() as u32).collect::<Vec<_>>());
            values.iter().any(|own| own.to_bits() != values[0].to_bits())
        };
        let mut firsts = (0..self.table.rows() as u32).step_by(self.table.width());
        if matches!(formula.grain(), Grain::Constant | Grain::Record) || !firsts.any(|first| differs(&first))
        {
            return Ok(());
        }
        let error = Error::input(format!("`{key}` differs between the alternatives of a task")).with_help(
            "let it read only columns of the task or the person; `available` under [data] selects alternatives",
        );
        Err(self.data.origin.at_value(error, &format!("data.{key}")))
    }
}
