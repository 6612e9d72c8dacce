//! Each person's coefficients given their choices, as weighted draws that other tasks can be predicted from.

use electio_likelihood::{Individual, Likelihood, Wanted};

use super::accuracy::Sampler;
use crate::design::Design;

/// The posteriors of everyone at one parameter vector.
pub(crate) struct Posteriors {
    pub(super) people: Vec<Individual>,
    /// Each person's log-likelihood.
    pub log_likelihoods: Vec<f64>,
}

/// Finds posteriors on the same points for any parameters near the estimates, so that they can be differenced.
pub(crate) struct Conditioner<'a> {
    likelihood: Likelihood<'a>,
    sampler: Sampler,
}

impl<'a> Conditioner<'a> {
    /// Learns where each person lies at the estimates `theta`, with so many draws for each.
    pub fn new(design: &'a Design, theta: &[f64], draws: usize, seed: u64) -> Self {
        let likelihood = Likelihood::new(&design.model, &design.panel);
        let mut sampler = Sampler::new(&likelihood, draws, seed);
        sampler.fresh(&likelihood, theta, Wanted::VALUE);
        Self { likelihood, sampler }
    }

    pub fn at(&self, theta: &[f64]) -> Posteriors {
        let wanted = Wanted { individuals: true, draws: true, ..Wanted::PERSONS };
        let found = self.likelihood.evaluate(theta, &mut self.sampler.draws.clone(), wanted);
        Posteriors { people: found.individuals, log_likelihoods: found.persons }
    }
}
