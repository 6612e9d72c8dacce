//! What a maximum says of smaller and larger models without fitting them: Wald and score tests.

use electio_likelihood::{Draws, Likelihood, Wanted};
use electio_numerics::linear::{Column, Matrix, inverse, solve, submatrix, subvector};
use electio_numerics::normal;

use super::problem::optimiser::{Optimum, Rough};
use super::problem::{Problem, information};
use crate::design::Design;

/// An added parameter that keeps less than this share of its information only repeats the model's own.
const COLLINEAR: f64 = 1e-8;

/// The tests at one maximum.
pub(crate) struct Tests {
    optimum: Optimum,
    draws: Draws,
    pinned: Vec<usize>,
    covariance: Option<Matrix>,
    /// The curvature that the products of the scores imply.
    information: Matrix,
    total_weight: f64,
}

/// The scores of a larger model's parameters and their information, less what the smaller model explains.
pub(crate) struct ScoreTests {
    score: Column,
    residual: Matrix,
    information: Matrix,
}

impl Tests {
    pub(super) fn new(problem: &Problem, Rough { optimum, sampler }: Rough) -> Self {
        Self {
            draws: sampler.draws,
            pinned: problem.pinned(&optimum),
            covariance: problem.covariances(&optimum).map(|[classical, _]| classical),
            information: information(problem.likelihood.panel, &optimum.at),
            total_weight: problem.likelihood.panel.weights.iter().sum(),
            optimum,
        }
    }

    /// The Wald statistic for all of these parameters being 0. Those at a bound are 0 already.
    pub fn wald(&self, parameters: &[usize]) -> Option<f64> {
        let free: Vec<usize> = parameters.iter().copied().filter(|p| !self.pinned.contains(p)).collect();
        let values = Column::from_iterator(free.len(), free.iter().map(|&p| self.optimum.theta[p]));
        Some(values.dot(&solve(&submatrix(self.covariance.as_ref()?, &free), &values)?))
    }

    /// Minus the second derivative of the log-likelihood in a parameter.
    pub fn curvature(&self, p: usize) -> f64 {
        -self.optimum.at.hessian[(p, p)]
    }

    /// The gain to expect if the coefficient at `location` were random, by an information-matrix test.
    ///
    /// The score of a variance at 0 is half the sum of people's squared scores and second derivatives
    /// (Chesher 1984). Its own variance is taken to be that of moderately heavy-tailed scores.
    pub fn gain_if_random(&self, location: usize) -> f64 {
        let excess = (self.information[(location, location)] / self.curvature(location)).ln().max(0.0);
        self.total_weight * excess * excess / 6.0
    }

    /// Evaluates `larger` once, with the parameters that the `fitted` model lacks at 0.
    pub fn scores(&self, fitted: &Design, larger: &Design) -> Option<ScoreTests> {
        let origin = |name: &str| fitted.description.parameters.iter().position(|own| own.name == name);
        let origins: Vec<_> = larger.description.parameters.iter().map(|own| origin(&own.name)).collect();
        let theta: Vec<f64> = origins.iter().map(|p| p.map_or(0.0, |p| self.optimum.theta[p])).collect();
        // A mixed model's Hessian is dear, and at a good fit the products of scores do as well.
        let is_mixed = larger.model.is_mixed();
        let wanted = if is_mixed { Wanted::SCORES } else { Wanted::HESSIAN };
        let likelihood = Likelihood::new(&larger.model, &larger.panel);
        let at = likelihood.evaluate(&theta, &mut self.draws.clone(), wanted);
        let information = if is_mixed { information(&larger.panel, &at) } else { -at.hessian };

        let is_estimated = |&p: &usize| origins[p].is_some_and(|p| !self.pinned.contains(&p));
        let own: Vec<usize> = (0..theta.len()).filter(is_estimated).collect();
        let across = information.select_columns(&own);
        let projection = &across * inverse(&submatrix(&information, &own))?;
        let score = &at.gradient - &projection * subvector(&at.gradient, &own);
        Some(ScoreTests { score, residual: &information - projection * across.transpose(), information })
    }
}

impl ScoreTests {
    /// The gain to expect from freeing `added`, and their values after one Newton step, if they are identified.
    pub fn gain(&self, added: &[usize]) -> Option<(f64, Column)> {
        let is_new = added.iter().all(|&p| self.residual[(p, p)] > COLLINEAR * self.information[(p, p)]);
        let score = subvector(&self.score, added);
        let step = solve(&submatrix(&self.residual, added), &score).filter(|_| is_new)?;
        Some((score.dot(&step) / 2.0, step))
    }
}

/// The upper tail of the χ² distribution, by the recurrence in steps of two degrees of freedom.
pub(crate) fn chi_squared_tail(x: f64, degrees: usize) -> f64 {
    let half = x / 2.0;
    let (mut tail, mut log_term, first) = if degrees.is_multiple_of(2) {
        (0.0, -half, 0)
    } else {
        (2.0 * normal::cdf(-x.sqrt()), 0.5 * (2.0 * x / std::f64::consts::PI).ln() - half, 1)
    };
    for reached in (first..degrees).step_by(2) {
        tail += log_term.exp();
        log_term += (x / (reached + 2) as f64).ln();
    }
    tail
}
