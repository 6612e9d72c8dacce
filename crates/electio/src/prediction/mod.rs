//! A design at given parameters: probabilities, shares, log-likelihoods and the coefficients of people.
//!
//! This is the one way to the kernel for everything but the fit itself.

pub(crate) mod accuracy;
mod answers;
mod cases;
mod domain;
mod drawn;
mod draws;
mod integral;
mod population;
mod posterior;
mod shares;
mod slopes;

use electio_likelihood::{Individual, Likelihood, Prediction, PredictionOptions, Wanted};

pub(crate) use self::accuracy::Integral;
use self::accuracy::Sampler;
pub(crate) use self::answers::{
    AnswerCell, Series, answer_cells, answer_distributions, expected_answers, series, series_means,
};
pub(crate) use self::cases::{each_case, mean_slope, some_cases};
pub(crate) use self::domain::check_domain;
pub(crate) use self::drawn::{DrawnPeople, pick};
pub(crate) use self::draws::{PredictionDraws, fixed_draws, no_draws};
pub(crate) use self::integral::default_error;
pub(crate) use self::population::{Population, draw_people};
pub(crate) use self::posterior::{Conditioner, Posteriors};
pub(crate) use self::shares::{ShareFit, shares};
pub(crate) use self::slopes::Slopes;
use crate::design::Design;

/// What to predict besides plain probabilities.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    /// Whether each task is predicted given the person's earlier choices.
    pub conditional: bool,
    /// Each person's class, if that is known.
    pub classes: &'a [usize],
    /// Each person's posterior from other tasks, if that is the basis.
    pub posteriors: Option<&'a Posteriors>,
    /// Whether each draw goes wholly to its most probable alternative.
    pub first_choice: bool,
    /// The coefficient of money, if surplus is wanted. It must have a linear term of its own.
    pub numeraire: Option<usize>,
}

impl<'a> Request<'a> {
    fn options(self, design: &Design, draws: PredictionDraws) -> PredictionOptions<'a> {
        let Self { conditional, classes, posteriors, first_choice, numeraire } = self;
        let posteriors = posteriors.map_or(&[][..], |own| &own.people);
        let numeraire = numeraire.and_then(|k| design.model.terms.iter().position(|term| *term == [k]));
        PredictionOptions {
            draws: draws.0,
            conditional,
            classes,
            posteriors,
            first_choice,
            numeraire,
            logsum: false,
            outcomes: false,
        }
    }
}

fn in_full(design: &Design, theta: &[f64], options: PredictionOptions) -> Prediction {
    Likelihood::new(&design.model, design.choices()).predict(theta, options)
}

fn likelihood(design: &Design) -> Likelihood<'_> {
    Likelihood::new(&design.model, &design.panel)
}

/// The probability of each of a design's cells, and any surplus of each task.
pub(crate) fn predict(
    design: &Design,
    theta: &[f64],
    draws: PredictionDraws,
    request: Request,
) -> [Vec<f64>; 2] {
    let found = in_full(design, theta, request.options(design, draws));
    [found.probabilities, found.surplus]
}

/// The probability of each of a design's cells.
pub(crate) fn probabilities(design: &Design, theta: &[f64], draws: PredictionDraws) -> Vec<f64> {
    let [probabilities, _] = predict(design, theta, draws, Request::default());
    probabilities
}

/// Each task's expected maximum utility, less Euler's constant: its logsum over any scale, averaged over draws and
/// classes. It means nothing under regret.
pub(crate) fn logsums(design: &Design, theta: &[f64], draws: PredictionDraws, conditional: bool) -> Vec<f64> {
    let options = Request { conditional, ..Request::default() }.options(design, draws);
    in_full(design, theta, PredictionOptions { logsum: true, ..options }).surplus
}

/// For each person, the probability of each class before their choices are seen.
pub(crate) fn class_priors(design: &Design, theta: &[f64]) -> Vec<Vec<f64>> {
    likelihood(design).class_priors(theta)
}

/// For each person, given their choices: the probability of each class, and the mean and the mean square of each
/// coefficient.
pub(crate) fn posteriors(design: &Design, theta: &[f64], seed: u64) -> Vec<[Vec<f64>; 3]> {
    /// The draws of all people together, and the fewest and the most of one.
    const DRAWS: [usize; 3] = [1 << 21, 256, 2048];
    let (persons, wanted) = (design.panel.persons(), Wanted { individuals: true, ..Wanted::VALUE });
    let likelihood = likelihood(design);
    let mut sampler = Sampler::new(&likelihood, (DRAWS[0] / persons).clamp(DRAWS[1], DRAWS[2]), seed);
    let individuals = sampler.fresh(&likelihood, theta, wanted).individuals;
    individuals
        .into_iter()
        .map(|Individual { classes, means, squares, .. }| [classes, means, squares])
        .collect()
}
