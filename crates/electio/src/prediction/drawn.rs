//! People who each have one class and one draw of the random coefficients, in all of their tasks.

use electio_numerics::sequence::{Sequence, derive_seed};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::{PredictionDraws, Request, answer_distributions, class_priors, predict};
use crate::design::Design;

/// An index, drawn with these probabilities.
pub(crate) fn pick(probabilities: &[f64], random: &mut ChaCha8Rng) -> usize {
    let mut rest: f64 = random.random();
    let is_reached = |probability: &f64| {
        rest -= probability;
        rest < 0.0
    };
    probabilities.iter().position(is_reached).unwrap_or(probabilities.len() - 1)
}

/// The people of a design at some parameters. They serve any design with the same people.
pub(crate) struct DrawnPeople<'a> {
    theta: &'a [f64],
    classes: Vec<usize>,
    draws: PredictionDraws,
}

impl<'a> DrawnPeople<'a> {
    /// The coefficients follow from `seed`, and the classes from `random`.
    pub fn new(design: &Design, theta: &'a [f64], seed: u64, random: &mut ChaCha8Rng) -> Self {
        let classes = class_priors(design, theta).iter().map(|priors| pick(priors, random)).collect();
        Self { theta, classes, draws: PredictionDraws::new(Sequence::Random, 1, derive_seed(seed, 1)) }
    }

    /// Their probability of each of a design's cells.
    pub fn probabilities(&self, design: &Design) -> Vec<f64> {
        let request = Request { classes: &self.classes, ..Request::default() };
        let [probabilities, _] = predict(design, self.theta, self.draws, request);
        probabilities
    }

    /// The [distributions](answer_distributions) of their answers.
    pub fn answers(&self, design: &Design) -> Vec<Vec<f64>> {
        answer_distributions(design, self.theta, self.draws, &self.classes)
    }
}
