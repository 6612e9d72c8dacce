//! The log-likelihood of a design at given parameters.

use electio_likelihood::{Draws, Likelihood, Wanted};

use super::accuracy::{Integral, Sampler, default_target};
use super::draws::{fixed_draws, no_draws};
use super::likelihood;
use crate::design::Design;
use crate::spec::DrawSpec;

/// The draws for each person that an integral begins on.
const FIRST_DRAWS: usize = 64;

/// The simulation error that a design's log-likelihood aims for, unless the user chose one.
pub(crate) fn default_error(design: &Design) -> f64 {
    default_target(&design.panel)
}

impl Integral {
    /// For a mixed model, the integral to within the usual target.
    pub fn new(design: &Design, theta: &[f64], draws: &DrawSpec) -> Self {
        Self::of(&likelihood(design), theta, draws)
    }

    /// The same for the choices without any answers to outcomes.
    pub fn of_choices(design: &Design, theta: &[f64], draws: &DrawSpec) -> Self {
        let mut likelihood = likelihood(design);
        likelihood.counts_answers = false;
        Self::of(&likelihood, theta, draws)
    }

    fn of(likelihood: &Likelihood, theta: &[f64], draws: &DrawSpec) -> Self {
        if !likelihood.model.is_mixed() {
            return Self::on(likelihood, theta, no_draws());
        }
        let target = draws.target_error.unwrap_or_else(|| default_target(likelihood.panel));
        Sampler::new(likelihood, FIRST_DRAWS, draws.seed).integrate(likelihood, theta, |_| target)
    }

    /// On the model's own draws, if those are fixed. They have this `error`.
    pub fn on_fixed_draws(design: &Design, theta: &[f64], draws: &DrawSpec, error: f64) -> Option<Self> {
        Some(Self { error, ..Self::on(&likelihood(design), theta, Draws::Fixed(fixed_draws(draws)?)) })
    }

    /// On the first few adaptive draws. Its error is not measured.
    pub fn rough(design: &Design, theta: &[f64], seed: u64) -> Self {
        let likelihood = likelihood(design);
        Self::on(&likelihood, theta, Sampler::new(&likelihood, FIRST_DRAWS, seed).draws)
    }

    /// Exact for a model that is not mixed, or whose spreads are 0.
    pub fn at_one_draw(design: &Design, theta: &[f64]) -> Self {
        Self::on(&likelihood(design), theta, no_draws())
    }

    fn on(likelihood: &Likelihood, theta: &[f64], mut draws: Draws) -> Self {
        let at = likelihood.evaluate(theta, &mut draws, Wanted::PERSONS);
        Self { log_likelihood: at.log_likelihood, error: 0.0, persons: at.persons }
    }
}
