//! The probability of every available alternative and of every answer, averaged over draws and classes.

use electio_numerics::at_level;
use electio_numerics::lanes::{Lanes, Load, Simd, Vector, WIDTH};
use electio_numerics::sequence::Points;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::batch::{Batch, Buffers, Data, Datum, Person, Source};
use crate::derivatives::{Derivatives, Order, zero};
use crate::integration::DrawSet;
use crate::mixing::{Classes, Conditional, Tasks};
use crate::outcome::Occasion;
use crate::rule::{Kernel, LogProduct};
use crate::{Draws, FixedDraws, Individual, Likelihood, Panel};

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
    /// Whether, without a numeraire, surplus is found in units of utility: the logsum over any scale.
    pub logsum: bool,
    /// Whether to predict the outcomes too. Earlier choices never condition them.
    pub outcomes: bool,
}

impl PredictionOptions<'_> {
    fn has_surplus(&self) -> bool {
        self.logsum || self.numeraire.is_some()
    }
}

/// Predictions for every task.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prediction {
    /// The probability of each available alternative; see [`Panel::cells_of`](crate::Panel::cells_of).
    pub probabilities: Vec<f64>,
    /// The expected consumer surplus of each task, if asked for.
    pub surplus: Vec<f64>,
    /// If asked for, each outcome's numbers for each of its [answers](crate::Answers) in turn: the probability of each
    /// level, or else the mean and the mean square.
    pub outcomes: Vec<Vec<f64>>,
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
    buffers: Buffers,
    /// One person's weighted sums: the probability of each task's reference, that of each row, and each surplus.
    sums: [Vec<Lanes>; 3],
    /// The same for each outcome.
    answers: Vec<Vec<Lanes>>,
    task_points: Option<usize>,
    /// The log of the unit of each task's sums.
    units: Vec<f64>,
}

impl Likelihood<'_> {
    /// Predicts every task of the panel.
    pub fn predict(&self, parameters: &[f64], options: PredictionOptions) -> Prediction {
        if options.has_surplus() && self.drawn_curves.len() < self.panel.curves.len() {
            // Only curves that are evaluated at each draw keep the reference's own values, which a logsum needs.
            return Self::with_common_curves(self.model, self.panel, |_| false).predict(parameters, options);
        }
        let (differences, _) = self.differences(parameters);
        let people: Vec<usize> = (0..self.panel.persons()).collect();
        let piece = (PIECE * people.len()).div_ceil(self.panel.tasks().max(1)).max(1);
        let FixedDraws { sequence, seed, .. } = options.draws;
        // A task's own draws matter only where it shares something with another, or with itself in another call.
        let is_linked = options.conditional || !options.posteriors.is_empty() || options.draws.count == 1;
        let tasks = if is_linked { Tasks::Apart } else { Tasks::Together };
        let start = || {
            let (data, task_points) = (self.data(&differences, tasks), self.task_points);
            let mut conditionals = self.conditionals(parameters, tasks);
            conditionals.iter_mut().filter(|_| !options.outcomes).for_each(|own| own.responses.clear());
            let classes = Classes::new(self.model, &conditionals);
            let points = |class: &Conditional| Points::new(sequence, class.underlying.dimensions, seed);
            let points = conditionals.iter().map(points).collect();
            let (drawn, buffers, sums, answers, units) = Default::default();
            Predictor {
                data,
                parameters,
                options,
                conditionals,
                points,
                classes,
                drawn,
                buffers,
                sums,
                answers,
                task_points,
                units,
            }
        };
        let outcomes = vec![Vec::new(); if options.outcomes { self.panel.answers.len() } else { 0 }];
        let mut all = Prediction { outcomes, ..Prediction::default() };
        let parts: Vec<Prediction> = (people.par_chunks(piece))
            .map_init(start, |predictor, people| {
                let mut part = all.clone();
                for &person in people {
                    at_level!(self.level, s => predictor.run(s, person, &mut part));
                }
                part
            })
            .collect();
        for part in parts {
            all.probabilities.extend(part.probabilities);
            all.surplus.extend(part.surplus);
            all.outcomes.iter_mut().zip(part.outcomes).for_each(|(all, part)| all.extend(part));
        }
        all
    }

    /// For each person, the probability of each class before their choices are known.
    pub fn class_priors(&self, parameters: &[f64]) -> Vec<Vec<f64>> {
        let mut classes = Classes::new(self.model, &self.conditionals(parameters, Tasks::Together));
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
        let mut conditional = Conditional::new(self, class, parameters, Tasks::Together);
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

        let responses = &self.conditionals[0].responses;
        self.answers.resize(responses.len(), Vec::new());
        for (sums, own) in self.answers.iter_mut().zip(responses) {
            zero(sums, own.width() * if own.per_person { 1 } else { tasks.len() });
        }
        let mut total = 0.0.get(s);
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
                // The lanes differ in the draws of a task, if it has any.
                let lanes = self.options.draws.count.min(WIDTH);
                let log_weight = |lane: usize| if lane < lanes { -(lanes as f64).ln() } else { NEVER };
                self.drawn.log_weights = vec![Lanes(std::array::from_fn(log_weight))];
            } else if let Some(posterior) = posterior {
                self.drawn.clone_from(&posterior.draws[class]);
            } else {
                self.drawn.fill(s, points, person, self.options.draws.count);
            }
            let draws = Draws::Fixed(self.options.draws);
            let task_draws = draws.in_tasks(&[person], dimensions.max(1), self.task_points);
            for block in 0..self.drawn.log_weights.len() {
                self.conditionals[class].set_task_draws(task_draws.of_block(block));
                let z = &self.drawn.z[block * dimensions..][..dimensions];
                self.conditionals[class].place(s, z, Order::Value);
                let log_weight = self.drawn.log_weights[block].get(s) + log_prior;
                if !self.answers.is_empty() {
                    total += log_weight.exp();
                    self.add_answers(s, person, class, log_weight.exp().lanes());
                }
                self.add_draws(s, person, class, log_weight.lanes());
            }
        }
        for (sums, into) in self.answers.iter().zip(&mut into.outcomes) {
            for sum in sums {
                into.push(sum.get(s).sum() / total.sum());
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
            if self.options.has_surplus() {
                into.surplus.push(surpluses[nth].get(s).sum() * share);
            }
        }
    }

    /// Adds the outcomes at the draws that the class has been placed at.
    #[simd]
    fn add_answers<S: Simd>(&mut self, s: S, person: usize, class: usize, weight: Lanes) {
        let (class, members) =
            (&mut self.conditionals[class], Person::new(self.data, &person, &mut self.buffers).members());
        for occasion in [Occasion::Once].into_iter().chain((0..members.tasks()).map(Occasion::Task)) {
            let points = if let Occasion::Task(nth) = occasion {
                class.start_task(members, nth, Order::Value)
            } else {
                1
            };
            for point in 0..points {
                let mut weight = weight;
                if occasion != Occasion::Once {
                    weight.set(weight.get(s) * class.place_in_task(s, point, Order::Value).get(s));
                }
                for (response, sums) in class.responses.iter_mut().zip(&mut self.answers) {
                    response.predict(s, (members, occasion), &class.underlying.values, &weight, sums);
                }
            }
        }
    }

    /// Adds the choices at those draws.
    #[simd]
    fn add_draws<S: Simd>(&mut self, s: S, person: usize, class: usize, log_weight: Lanes) {
        let class = &mut self.conditionals[class];
        let PredictionOptions { conditional, numeraire, first_choice, .. } = self.options;
        let has_surplus = self.options.has_surplus();
        let (mut source, mut next) = (Person::new(self.data, &person, &mut self.buffers), 0);
        let (members, panel, mut log_posterior) = (source.members(), self.data.panel, log_weight.get(s));
        let (mut probability, mut of_draw) = (LogProduct::ONE, log_posterior.exp());
        let ([references, others, surpluses], mut first_row) = (&mut self.sums, 0);
        while let (first, Some(batch)) = (next, source.batch(&mut next)) {
            let (references, others) = (&mut references[first..], &mut others[first_row..]);
            first_row += batch.rows();
            // With several points, the batch is one task.
            let (points, mut evidence) = (class.start_task(members, first, Order::Value), 0.0.get(s));
            for point in 0..points {
                let of_point = class.place_in_task(s, point, Order::Value).get(s);
                let Conditional { kernel, inputs, .. } = class;
                kernel.run(
                    s,
                    &batch,
                    &inputs.values,
                    Order::Value,
                    &mut probability,
                    &mut Derivatives::default(),
                );
                if !conditional && !has_surplus && !first_choice {
                    kernel.logit.add_to(
                        of_draw * of_point,
                        [0..batch.tasks(), 0..batch.rows()],
                        [references, others],
                    );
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
                        (*old_unit, of_draw) = (unit, (log_posterior - unit).exp());
                        if points == 1 {
                            log_posterior += kernel.logit.log_reference(s, task);
                        }
                        evidence += of_point * kernel.logit.reference(s, task);
                    }
                    let weight = of_draw * of_point;
                    if has_surplus {
                        let levels =
                            &panel.levels[(panel.person_starts[person] + first + task) * panel.columns..];
                        let logsum = logsum(s, panel, (kernel, &inputs.values), (&batch, task), levels);
                        let in_units = match numeraire {
                            Some(numeraire) => -weight * logsum / inputs.values[numeraire].get(s),
                            None => weight * logsum,
                        };
                        surplus.increase(weight.equals(0.0).select(0.0, in_units));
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
            if conditional && points > 1 {
                log_posterior += evidence.max(f64::MIN_POSITIVE).ln();
            }
        }
    }
}

/// After a run: the logsum of a task over any scale. `levels` begins with the reference alternative's own columns.
#[inline(always)]
fn logsum<S: Simd>(
    s: S,
    panel: &Panel,
    (kernel, inputs): (&Kernel, &[Lanes]),
    (batch, task): (&Batch<f64>, usize),
    levels: &[f64],
) -> Vector<S> {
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
        let cell = batch.starts[task] - batch.starts[0] + task;
        reference += batch.constants[cell].pick(&inputs[panel.columns..]).get(s);
    }
    kernel.logsum(s, task).get(s) / scale + reference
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
