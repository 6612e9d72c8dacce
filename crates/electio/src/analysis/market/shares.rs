//! The shares of each market in each group of people, with their errors.

use std::sync::Arc;

use electio_numerics::sequence::Sequence;

use super::MarketOptions;
use super::shelf::Kind;
use crate::analysis::fitted::{Applied, Fitted};
use crate::design::Design;
use crate::fit::Quantity;
use crate::prediction::{self, Conditioner, Posteriors, PredictionDraws, Request};

/// The draws of all people together, for the shares and for their slopes.
const DRAWS: [usize; 2] = [1 << 19, 1 << 14];
/// The least and the most of one kind of people, and of one person's posterior.
const OF_A_KIND: [usize; 2] = [16, 1 << 16];
const OF_A_POSTERIOR: [usize; 2] = [64, 2048];
/// The draws of the estimates, where a share jumps from one value to another.
const KRINSKY_ROBB_DRAWS: usize = 1000;

/// One share to report.
pub(super) struct Cell {
    pub market: usize,
    pub item: usize,
    /// The kinds of people that it is taken over.
    pub kinds: Arc<[usize]>,
}

pub(super) struct Simulator<'a> {
    pub fitted: &'a Fitted<'a>,
    pub base: &'a Applied,
    pub design: Design,
    pub kinds: Vec<Kind>,
    pub cells: Vec<Cell>,
    pub options: &'a MarketOptions,
}

impl Simulator<'_> {
    /// The share of each cell, and the draws of each kind that gave it.
    pub fn run(&self) -> (Vec<Quantity>, usize) {
        let (Fitted { fit, theta, uncertainty, spec, .. }, options) = (self.fitted, self.options);
        let [least, most] = if options.conditional { OF_A_POSTERIOR } else { OF_A_KIND };
        let [mut many, few] =
            DRAWS.map(|total| (total / self.kinds.len()).next_power_of_two().clamp(least, most));
        many = options.draws.unwrap_or(many);
        let conditioner = |draws| {
            options.conditional.then(|| Conditioner::new(&self.base.design, theta, draws, spec.draws.seed))
        };
        let posteriors = conditioner(many).map(|own| own.at(theta));
        let probabilities = self.probabilities(theta, many, posteriors.as_ref());
        let values = self.shares(&probabilities);
        let rough = |theta: &[f64]| self.shares(&self.probabilities(theta, few, None));
        let quantities = if options.shares_only {
            values.iter().map(|&value| Quantity::new(value, [None; 2])).collect()
        } else if let Some(conditioner) = conditioner(few) {
            self.conditional_errors(&values, &probabilities, &conditioner)
        } else if !options.first_choice {
            uncertainty.quantities(&values, rough)
        } else if fit.mixed {
            uncertainty.jumping_quantities(&values, rough)
        } else {
            let intervals = uncertainty.simulated_intervals(KRINSKY_ROBB_DRAWS, spec.draws.seed, rough);
            let with_interval = |(&estimate, ends): (&f64, Option<[f64; 2]>)| Quantity {
                lower: ends.map(|[lower, _]| lower),
                upper: ends.map(|[_, upper]| upper),
                ..Quantity::new(estimate, [None; 2])
            };
            values.iter().zip(intervals).map(with_interval).collect()
        };
        (quantities, many)
    }

    fn probabilities(&self, theta: &[f64], draws: usize, posteriors: Option<&Posteriors>) -> Vec<f64> {
        let draws = PredictionDraws::new(Sequence::Sobol, draws, self.fitted.spec.draws.seed);
        let request = Request { posteriors, first_choice: self.options.first_choice, ..Request::default() };
        let [probabilities, _] = prediction::predict(&self.design, theta, draws, request);
        probabilities
    }

    /// Each kind of a cell, with its share of their weight and its probability of the cell's item.
    fn members<'s>(
        &'s self,
        cell: &'s Cell,
        probabilities: &'s [f64],
    ) -> impl Iterator<Item = (usize, f64, f64)> {
        let (design, total) =
            (&self.design, cell.kinds.iter().map(|&kind| self.kinds[kind].weight).sum::<f64>());
        cell.kinds.iter().map(move |&kind| {
            let task = design.panel.tasks_of(kind).start + cell.market;
            let place = design.available(task).position(|item| item == cell.item);
            (
                kind,
                self.kinds[kind].weight / total,
                place.map_or(0.0, |own| probabilities[design.cells_of(task).start + own]),
            )
        })
    }

    fn shares(&self, probabilities: &[f64]) -> Vec<f64> {
        let share = |cell| self.members(cell, probabilities).map(|(_, weight, p)| weight * p).sum();
        self.cells.iter().map(share).collect()
    }

    /// A share of conditional probabilities varies with the estimates, with the people who were sampled, and with both
    /// at once, since the same choices give both. With g its gradient, C the classical covariance, and h the sum of each
    /// person's score times their part in its error, that last term is 2 g'Ch. And h is the gradient of a sum of
    /// log-likelihoods f, so the term is var(share + f) − var(share) − var(f).
    fn conditional_errors(
        &self,
        values: &[f64],
        probabilities: &[f64],
        conditioner: &Conditioner,
    ) -> Vec<Quantity> {
        let (sample, count) = (&self.base.sample, values.len());
        // What a person's squared error counts for, over their weight.
        let times = |person: usize| if sample.has_counts() { 1.0 } else { sample.weights()[person] };
        let errors = |index: usize| {
            self.members(&self.cells[index], probabilities)
                .map(move |(person, weight, p)| (person, weight * (p - values[index])))
        };
        let parts = |theta: &[f64]| {
            let posteriors = conditioner.at(theta);
            let shares = self.shares(&self.probabilities(theta, 1, Some(&posteriors)));
            let f = |index: usize| {
                errors(index).map(|(n, error)| error * times(n) * posteriors.log_likelihoods[n]).sum::<f64>()
                    / sample.weight_unit()
            };
            let sums: Vec<f64> = (0..count).map(f).collect();
            let both = shares.iter().zip(&sums).map(|(share, sum)| share + sum).collect();
            [shares, sums, both].concat()
        };
        let found = self.fitted.uncertainty.jumping_quantities(&vec![0.0; 3 * count], parts);
        let quantity = |index: usize| {
            let weighed = errors(index).filter(|&(n, _)| sample.weights()[n] > 0.0);
            let people: f64 = weighed.map(|(n, error)| error * error * times(n) / sample.weights()[n]).sum();
            let [share, sum, both] = [0, 1, 2].map(|part| found[part * count + index]);
            let together =
                || Some(both.std_error?.powi(2) - share.std_error?.powi(2) - sum.std_error?.powi(2));
            let total = |error: Option<f64>| Some((error?.powi(2) + people + together()?).max(0.0).sqrt());
            Quantity::new(values[index], [share.std_error, share.robust_std_error].map(total))
        };
        (0..count).map(quantity).collect()
    }
}
