//! Answers besides the choices, and coefficients that are drawn for each task, added to any case.

use electio_likelihood::CellValues::{ByAlternative, ByTask, Each};
use electio_likelihood::Formula::{self, Datum, Exp, Number, Product, Sum};
use electio_likelihood::{Answers, Coefficient, Family, Outcome};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::formulas::Formulas;
use crate::generate::Case;

/// The coefficient that [`Case::with_task_draws`] leaves with the person, and the others.
const OF_PERSON: [usize; 1] = [0];
const ANY: [usize; 4] = [1, 0, 2, 3];

impl Case {
    /// Adds an outcome of each family, some of whose answers are missing.
    pub fn with_outcomes(mut self, seed: u64) -> Self {
        let (mut random, mut formulas) = (ChaCha8Rng::seed_from_u64(seed), Formulas::new(seed, false));
        for family in [Family::OrderedLogit, Family::OrderedProbit, Family::Normal] {
            let per_person = random.random_bool(0.5);
            let inside: &[usize] = if per_person { &OF_PERSON } else { &ANY };
            let levels = if family == Family::Normal { 1 } else { random.random_range(2..6) };
            let slope = Product(vec![Formula::Coefficient(inside[0]), Datum(0)]);
            let mut own = vec![Sum(vec![slope, formulas.draw(inside, 2)]), Number(1.0)];
            if random.random_bool(0.7) {
                own[1] = Exp(Product(vec![Number(0.4), formulas.draw(inside, 2)]).into());
            }
            // They rise, since each moves by less than half their distance.
            own.extend((1..levels).map(|k| {
                Sum(vec![Number(f64::from(k) - 2.0), Product(vec![Number(0.4), formulas.draw(inside, 1)])])
            }));
            self.model.outcomes.push(Outcome { family, formulas: own, per_person });

            let count = if per_person {
                self.panel.persons()
            } else {
                self.panel.tasks() / (1 + self.panel.later_stages)
            };
            let answer = |_| match family {
                _ if random.random_bool(0.2) => f64::NAN,
                Family::Normal => random.random_range(-2.0..2.0),
                _ => f64::from(random.random_range(0..levels)),
            };
            let observed = (0..count).map(answer).collect();
            let data = (0..2).map(|_| (0..count).map(|_| random.random_range(-1.0..1.0)).collect()).collect();
            self.panel.answers.push(Answers { observed, data });
        }
        self
    }

    /// Draws up to `most` coefficients of each class anew in each task. It must come before any outcomes.
    pub fn with_task_draws(mut self, seed: u64, most: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        for class in &mut self.model.classes {
            let count = *[0, most, most, most].choose(&mut random).unwrap();
            let is_random = |own: &&mut Coefficient| !own.spread.is_empty();
            class.coefficients[1..]
                .iter_mut()
                .filter(is_random)
                .take(count)
                .for_each(|own| own.per_task = true);
            // Each kind is correlated only with itself.
            let random = class.coefficients.iter().filter(|own| !own.spread.is_empty());
            let kinds: Vec<bool> = random.map(|own| own.per_task).collect();
            for Coefficient { spread, per_task, .. } in &mut class.coefficients {
                spread.retain(|loading| kinds[loading.on] == *per_task);
            }
        }
        // Tasks share their draws in pairs, as the stages of a ranking do, where everyone has an even number.
        let is_even = self.panel.person_starts.iter().all(|start| start % 2 == 0);
        self.panel.later_stages = usize::from(is_even);
        self
    }

    pub fn has_task_draws(&self) -> bool {
        self.model.classes.iter().any(|class| class.person_dimensions() < class.dimensions())
    }

    /// Halves the data. The choices are noise, and mild data keep the posteriors within reach of plain draws.
    pub fn mild(mut self) -> Self {
        let factors = self.panel.curves.iter_mut().flat_map(|curve| match &mut curve.factor {
            Each(values) | ByTask { values, .. } | ByAlternative { values, .. } => values,
        });
        self.panel.differences.iter_mut().chain(factors).for_each(|x| *x *= 0.5);
        self
    }

    /// Makes every task ask for the best, as a prediction needs.
    pub fn first_choices(mut self) -> Self {
        self.panel.stages.clear();
        self
    }
}
