//! Draws some of the alternatives of each task, for an estimation on a large choice set.
//!
//! Without a weight, the chosen alternative is joined by a simple random sample of the others, and McFadden's (1978)
//! correction is the same for all. With one, the others are drawn with replacement, and each draw is an offer of its
//! own whose utility gets −ln(weight).

use electio_numerics::sequence::derive_seed;
use electio_table::Table;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{Choices, Sample};
use crate::error::{Error, Result};
use crate::spec::expression::number_text;
use crate::spec::{DataSpec, Expr, Formula, Function, RuleKind, SamplingSpec, Scope, Spec};

pub(in crate::design) const WEIGHT_KEY: &str = "data.sample.weight";

/// An alternative and its table row.
pub(super) type Offer = (u32, u32);

pub(super) struct Sampler<'a> {
    spec: &'a SamplingSpec,
    weight: Option<Formula<'a>>,
    table: &'a Table,
}

impl<'a> Sampler<'a> {
    pub fn new(data: &'a DataSpec, spec: &'a SamplingSpec, table: &'a Table) -> Result<Self> {
        let problem = match () {
            () if data.is_ranked() => Some("rankings need all alternatives"),
            () if data.alternatives.iter().any(|own| own.is_opt_out) => Some("an opt-out cannot be sampled"),
            () if spec.weight.is_some() && !data.has_offer_rows() => {
                Some("a weight needs a row for each alternative")
            }
            () => None,
        };
        if let Some(problem) = problem {
            return Err(data
                .origin
                .at_key(Error::input(problem).with_help("remove `sample`"), "data.sample"));
        }
        let weight = spec.weight.as_ref().map(|weight| Scope::new(table, data).bind(weight, WEIGHT_KEY));
        Ok(Self { spec, weight: weight.transpose()?, table })
    }

    pub fn size(&self) -> usize {
        self.spec.size
    }

    /// The offers of one task, from those that are `available`, whose rows count from `first`. A task has the same draws
    /// whichever others are kept.
    pub fn draw(&self, available: &[Offer], first: u32, chosen: u32) -> Result<Vec<Offer>> {
        let offer = |place: usize| (available[place].0, first + available[place].1);
        // The caller names a choice that is not available.
        let Ok(chosen) = available.binary_search_by_key(&chosen, |own| own.0) else { return Ok(Vec::new()) };
        let record = u64::from(offer(0).1) / self.table.width() as u64;
        let mut random = ChaCha8Rng::seed_from_u64(derive_seed(self.spec.seed, record));
        let mut places = vec![chosen];
        if let Some(weight) = &self.weight {
            let sums =
                self.running_sums(weight, &(0..available.len()).map(|own| offer(own).1).collect::<Vec<_>>())?;
            let (total, edges) = (sums[sums.len() - 1], &sums[..sums.len() - 1]);
            let draws = (1..self.spec.size).map(|_| random.random::<f64>() * total);
            places.extend(draws.map(|draw| edges.partition_point(|&edge| edge <= draw)));
        } else {
            // Floyd's method gives each subset of the others the same chance.
            let others = available.len() - 1;
            let skip_chosen = |place: usize| place + usize::from(place >= chosen);
            for last in others.saturating_sub(self.spec.size - 1)..others {
                let drawn = skip_chosen(random.random_range(0..=last as u32) as usize);
                places.push(if places.contains(&drawn) { skip_chosen(last) } else { drawn });
            }
        }
        places.sort_unstable();
        Ok(places.into_iter().map(offer).collect())
    }

    fn running_sums(&self, weight: &Formula<'_>, rows: &[u32]) -> Result<Vec<f64>> {
        let (mut sums, mut sum) = (vec![0.0; rows.len()], 0.0);
        weight.fill(rows, &mut sums);
        for (own, &row) in sums.iter_mut().zip(rows) {
            if !own.is_finite() {
                return Err(weight.explain(row));
            } else if *own <= 0.0 {
                let (place, value) = (self.table.locate(row as usize), number_text(*own));
                return Err(Error::input(format!("{place}: the weight of `sample`{} is {value} for an alternative", weight.source()))
                    .with_help("each needs a chance above 0: add a small number, or leave it out with `available` under [data]"));
            }
            sum += *own;
            *own = sum;
        }
        Ok(sums)
    }
}

impl Sample {
    /// The same tasks with their drawn offers.
    pub(super) fn drawn(self, sampler: &Sampler<'_>) -> Result<Self> {
        if self.has_repeats {
            let error = Error::input("the alternatives of these data are sampled already")
                .with_help("remove `sample`");
            return Err(self.data.origin.at_key(error, "data.sample"));
        }
        let draw = |(task, &chosen): (usize, &u32)| {
            let offers: Vec<Offer> =
                self.available(task).iter().copied().zip(self.rows(task).iter().copied()).collect();
            sampler.draw(&offers, 0, chosen)
        };
        let drawn: Vec<_> = self.choices().unwrap_or_default().par_iter().enumerate().map(draw).collect();
        let mut sample =
            Self { offer_alternative: Vec::new(), offer_row: Vec::new(), task_starts: vec![0], ..self };
        drawn.into_iter().try_for_each(|offers| offers.map(|own| sample.push_task(&own)))?;
        Ok(sample)
    }

    /// How its offers were drawn, unless they are all that are available.
    pub(crate) fn sampling(&self) -> Option<&SamplingSpec> {
        self.data.sample.as_ref().filter(|_| self.reads == Choices::Required)
    }

    /// What that adds to each utility.
    pub(in crate::design) fn sampling_correction(&self) -> Option<Expr> {
        let weight = self.sampling()?.weight.clone()?;
        Some(Expr::Negative(Box::new(Expr::Call(Function::Log, vec![weight]))))
    }
}

impl Spec {
    /// Refuses to sample for any model but a logit, for which alone McFadden's (1978) correction is consistent.
    pub(crate) fn check_sampling(&self) -> Result<()> {
        let part = match () {
            () if self.data.sample.is_none() => return Ok(()),
            () if !self.nests.is_empty() => "nests",
            () if self.rule != RuleKind::Rum => "regret",
            () if !self.classes.is_empty() => "latent classes",
            () if self.is_mixed() => "random coefficients",
            () if self.scale.is_some() => "a `scale`",
            () => return Ok(()),
        };
        let error = Error::input(format!("with {part}, estimates on sampled alternatives would be biased"))
            .with_help("remove `sample` to estimate on all alternatives, or estimate a plain logit");
        Err(self.data.origin.at_key(error, "data.sample"))
    }
}
