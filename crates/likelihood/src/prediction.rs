//! The probability of every available alternative, averaged over draws and classes.

use electio_numerics::at_level;
use electio_numerics::lanes::{Lanes, Load, Simd, Vector, WIDTH};
use electio_numerics::sequence::Points;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::batch::{Data, Datum, Person, Source};
use crate::derivatives::{Derivatives, Order, zero};
use crate::integration::DrawSet;
use crate::mixing::{Classes, Conditional};
use crate::rule::LogProduct;
use crate::{Class, FixedDraws, Individual, Likelihood};

/// About this many tasks make one piece of parallel work.
const PIECE: usize = 128;

/// The log-probability of what cannot happen.
const NEVER: f64 = -1e300;
/// Probabilities within this factor of the highest tie with it.
const TIE: f64 = 1.0 - 1e-10;

/// What to predict.
#[derive(Clone, Copy, Debug)]
pub struct PredictionOptions<'a> {
    /// The draws, for a model with random coefficients.
    pub draws: FixedDraws,
    /// Whether each task is predicted given the person's choices in their earlier tasks.
    pub conditional: bool,
    /// If not empty, the class that each person is known to belong to.
    pub classes: &'a [usize],
    /// If not empty, each person's posterior from other tasks, which takes the place of the draws and the classes' priors.
    /// It must come with [its draws](crate::Wanted::draws).
    pub posteriors: &'a [Individual],
    /// Whether each draw goes wholly to its most probable alternative. Ties share it.
    pub first_choice: bool,
    /// If set, consumer surplus is found too, in units of this column: the logsum over minus the column's
    /// multiplier and any scale. It needs [`Panel::levels`](crate::Panel::levels), and means nothing under regret.
    pub numeraire: Option<usize>,
}

/// Predictions for every task.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prediction {
    /// The probability of each available alternative; see [`Panel::cells_of`](crate::Panel::cells_of).
    pub probabilities: Vec<f64>,
    /// The expected consumer surplus of each task, if asked for.
    pub surplus: Vec<f64>,
}

/// The work space of a thread.
struct Predictor<'a> {
    data: Data<'a>,
    parameters: &'a [f64],
    options: PredictionOptions<'a>,
    conditionals: Vec<Conditional>,
    points: Vec<Points>,
    classes: Classes,
    drawn: DrawSet,
    /// One person's weighted sums: the probability of each task's reference, that of each row, and each surplus.
    sums: [Vec<Lanes>; 3],
    /// The log of the unit of each task's sums.
    units: Vec<f64>,
}

impl Likelihood<'_> {
    /// Predicts every task of the panel.
    pub fn predict(&self, parameters: &[f64], options: PredictionOptions) -> Prediction {
        if options.numeraire.is_some() && self.drawn_curves.len() < self.panel.curves.len() {
            // Only curves that are evaluated at each draw keep the reference's own values, which a logsum needs.
            return Self::with_common_curves(self.model, self.panel, |_| false).predict(parameters, options);
        }
        let (differences, _) = self.differences(parameters);
        let people: Vec<usize> = (0..self.panel.persons()).collect();
        let piece = (PIECE * people.len()).div_ceil(self.panel.tasks().max(1)).max(1);
        let FixedDraws { sequence, seed, .. } = options.draws;
        let start = || {
            let data = self.data(&differences);
            let conditionals = self.conditionals(parameters);
            let classes = Classes::new(self.model, &conditionals);
            let points = |class: &Class| Points::new(sequence, class.dimensions(), seed);
            let points = self.model.classes.iter().map(points).collect();
            let (drawn, sums, units) = Default::default();
            Predictor { data, parameters, options, conditionals, points, classes, drawn, sums, units }
        };
        let (probabilities, surplus): (Vec<_>, Vec<_>) = (people.par_chunks(piece))
            .map_init(start, |predictor, people| {
                let mut part = Prediction::default();
                for &person in people {
                    at_level!(self.level, s => predictor.run(s, person, &mut part));
                }
                (part.probabilities, part.surplus)
            })
            .unzip();
        Prediction { probabilities: probabilities.concat(), surplus: surplus.concat() }
    }

    /// For each person, the probability of each class before their choices are known.
    pub fn class_priors(&self, parameters: &[f64]) -> Vec<Vec<f64>> {
        let mut classes = Classes::new(self.model, &self.conditionals(parameters));
        let people: Vec<usize> = (0..self.panel.persons()).collect();
        let mut priors = Vec::with_capacity(people.len());
        for people in people.chunks(WIDTH) {
            at_level!(self.level, s => classes.set_people(s, self.panel, people, parameters));
            let of_lane = |lane: usize| classes.log_priors.iter().map(|log| log.0[lane].exp()).collect();
            priors.extend((0..people.len()).map(of_lane));
        }
        priors
    }

    /// Draws from the distribution of the coefficients of one class: for each coefficient, `draws.count` values
    /// for each of `people` in turn. A coefficient that the class does not use has none.
    pub fn draw_coefficients(
        &self,
        parameters: &[f64],
        class: usize,
        people: &[usize],
        draws: FixedDraws,
    ) -> Vec<Vec<f64>> {
        let class = &self.model.classes[class];
        let mut conditional = Conditional::new(self, class, parameters);
        let dimensions = class.dimensions();
        let points = Points::new(draws.sequence, dimensions.max(1), draws.seed);
        let (mut drawn, mut values) = (DrawSet::default(), vec![Vec::new(); self.model.coefficients()]);
        for &person in people {
            at_level!(self.level, s => {
                drawn.fill(s, &points, person, draws.count);
                conditional.underlying.set_people(s, self.panel, &[person], parameters);
            });
            for (block, z) in drawn.z.chunks_exact(dimensions.max(1)).enumerate() {
                at_level!(self.level, s => conditional.place(s, z, Order::Value));
                for (&coefficient, lanes) in conditional.used.iter().zip(conditional.inputs.coefficients()) {
                    values[coefficient].extend(lanes.0.iter().take(draws.count - block * WIDTH));
                }
            }
        }
        values
    }
}

impl Predictor<'_> {
    #[simd]
    fn run<S: Simd>(&mut self, s: S, person: usize, into: &mut Prediction) {
        let panel = self.data.panel;
        let tasks = panel.tasks_of(person);
        let rows = panel.task_starts[tasks.end] - panel.task_starts[tasks.start];
        for (sums, size) in self.sums.iter_mut().zip([tasks.len(), rows, tasks.len()]) {
            zero(sums, size);
        }

        self.units.clear();
        self.units.resize(tasks.len(), if self.options.conditional { f64::MIN } else { 0.0 });
        self.classes.set_people(s, panel, &[person], self.parameters);

        for class in 0..self.conditionals.len() {
            let posterior = self.options.posteriors.get(person);
            let log_prior = match self.options.classes.get(person) {
                None => posterior
                    .map_or(self.classes.log_priors[class].0[0], |own| own.classes[class].ln().max(NEVER)),
                Some(&known) if known == class => 0.0,
                Some(_) => continue,
            };
            let (conditional, points) = (&mut self.conditionals[class], &self.points[class]);
            let dimensions = conditional.underlying.dimensions;
            conditional.underlying.set_people(s, panel, &[person], self.parameters);
            if dimensions == 0 {
                self.drawn.log_weights = vec![Lanes::splat(-(WIDTH as f64).ln())];
            } else if let Some(posterior) = posterior {
                self.drawn.clone_from(&posterior.draws[class]);
            } else {
                self.drawn.fill(s, points, person, self.options.draws.count);
            }
            for block in 0..self.drawn.log_weights.len() {
                let z = &self.drawn.z[block * dimensions..][..dimensions];
                self.conditionals[class].place(s, z, Order::Value);
                let log_weight = self.drawn.log_weights[block].get(s) + log_prior;
                self.add_draws(s, person, class, log_weight.lanes());
            }
        }

        let ([references, rows, surpluses], mut row) = (&self.sums, 0);
        for (nth, task) in tasks.enumerate() {
            let (first, own) = (into.probabilities.len(), row..row + panel.rows_of(task).len());
            row = own.end;
            into.probabilities.push(references[nth].get(s).sum());
            for sum in &rows[own] {
                into.probabilities.push(sum.get(s).sum());
            }
            let share = into.probabilities[first..].iter().sum::<f64>().recip();
            into.probabilities[first..].iter_mut().for_each(|sum| *sum *= share);
            if self.options.numeraire.is_some() {
                into.surplus.push(surpluses[nth].get(s).sum() * share);
            }
        }
    }

    /// Adds the predictions at the draws that the class has been placed at.
    #[simd]
    fn add_draws<S: Simd>(&mut self, s: S, person: usize, class: usize, log_weight: Lanes) {
        let Conditional { kernel, inputs, .. } = &mut self.conditionals[class];
        let (panel, inputs, mut log_posterior) = (self.data.panel, &inputs.values, log_weight.get(s));
        let PredictionOptions { conditional, numeraire, first_choice, .. } = self.options;
        let (mut source, mut next) = (Person { data: self.data, person }, 0);
        let (mut probability, mut weight) = (LogProduct::ONE, log_posterior.exp());
        let ([references, others, surpluses], mut first_row) = (&mut self.sums, 0);
        while let (first, Some(batch)) = (next, source.batch(&mut next)) {
            kernel.run(s, &batch, inputs, Order::Value, &mut probability, &mut Derivatives::default());
            let (references, others) = (&mut references[first..], &mut others[first_row..]);
            first_row += batch.rows();
            if !conditional && numeraire.is_none() && !first_choice {
                kernel.logit.add_to(weight, [0..batch.tasks(), 0..batch.rows()], [references, others]);
                continue;
            }
            for (task, rows) in batch.task_rows().enumerate() {
                let (surplus, old_unit) = (&mut surpluses[first + task], &mut self.units[first + task]);
                if conditional {
                    let unit = log_posterior.largest().max(*old_unit);
                    let factor = (*old_unit - unit).exp();
                    for sum in others[rows.clone()].iter_mut().chain([&mut references[task], surplus]) {
                        sum.set(sum.get(s) * factor);
                    }
                    (*old_unit, weight) = (unit, (log_posterior - unit).exp());
                    log_posterior += kernel.logit.log_reference(s, task);
                }
                if let Some(numeraire) = numeraire {
                    let levels =
                        &panel.levels[(panel.person_starts[person] + first + task) * panel.columns..];
                    let (mut reference, mut scale) = (0.0.get(s), 1.0.get(s));
                    for (level, input) in levels[..panel.columns].iter().zip(inputs) {
                        reference += level.get(s) * input.get(s);
                    }
                    for (column, level) in kernel.curves.iter().flat_map(|curves| curves.references(task)) {
                        if panel.scale_columns().contains(&column) {
                            scale = level.get(s);
                        } else {
                            reference += level.get(s) * inputs[column].get(s);
                        }
                    }
                    if !batch.constants.is_empty() {
                        reference += batch.constants[rows.start + task].pick(&inputs[panel.columns..]).get(s);
                    }
                    let logsum = kernel.logsum(s, task).get(s) / scale + reference;
                    let in_money = -weight * logsum / inputs[numeraire].get(s);
                    surplus.increase(weight.above(0.0).select(in_money, 0.0));
                }
                if first_choice {
                    let sums = std::iter::once(&mut references[task]).chain(&mut others[rows.clone()]);
                    add_to_best(
                        weight,
                        kernel.logit.reference(s, task).lanes(),
                        &kernel.logit.rows[rows],
                        sums,
                    );
                } else {
                    kernel.logit.add_to(weight, [task..task + 1, rows], [references, others]);
                }
            }
        }
    }
}

/// Adds `weight` to the sum of the most probable of a task's reference and rows.
#[inline(always)]
fn add_to_best<'a, S: Simd>(
    weight: Vector<S>,
    reference: Lanes,
    rows: &[Lanes],
    sums: impl Iterator<Item = &'a mut Lanes>,
) {
    let (s, all) = (weight.simd(), || std::iter::once(&reference).chain(rows));
    let (mut highest, mut ties) = (0.0.get(s), 0.0.get(s));
    for p in all() {
        highest = highest.max(p.get(s));
    }
    for p in all() {
        ties += p.get(s).above(highest * TIE).select(1.0.get(s), 0.0);
    }
    for (sum, p) in sums.zip(all()) {
        sum.increase(p.get(s).above(highest * TIE).select(weight / ties, 0.0));
    }
}
