//! What a maximum says of smaller and larger models without fitting them: Wald and score tests.

use electio_likelihood::{Draws, Likelihood, Wanted};
use electio_numerics::linear::{Column, Matrix, inverse, sandwich, solve, submatrix};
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

/// The quadratic model of the log-likelihood at a maximum, in the model's own parameters and in some that it lacks.
pub(crate) struct ScoreTests {
    /// The estimates of its own parameters, and their covariance.
    theta: Vec<f64>,
    covariance: Matrix,
    /// The scores of the others.
    score: Column,
    /// How far each own parameter, in a column, falls for a unit of each other, in a row.
    projection: Matrix,
    /// The information of the others: what the model leaves of it, and its whole diagonal.
    residual: Matrix,
    information: Column,
}

/// The Wald statistic for all of these parameters being 0.
pub(crate) fn wald(theta: &[f64], covariance: &Matrix, parameters: &[usize]) -> Option<f64> {
    let values = Column::from_iterator(parameters.len(), parameters.iter().map(|&p| theta[p]));
    Some(values.dot(&solve(&submatrix(covariance, parameters), &values)?))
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
        wald(&self.optimum.theta, self.covariance.as_ref()?, &free)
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

    /// Evaluates `larger` once, with the parameters that the `fitted` model lacks at 0. The tests know every parameter,
    /// own or not, by its place in `larger`.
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
        let (inverse, mut covariance) = (inverse(&submatrix(&information, &own))?, information.scale(0.0));
        for (i, &p) in own.iter().enumerate() {
            own.iter().enumerate().for_each(|(j, &q)| covariance[(p, q)] = inverse[(i, j)]);
        }
        // On few draws the gradient in the model's own parameters is not quite 0.
        let score = &at.gradient - &information * (&covariance * &at.gradient);
        Some(ScoreTests::new(theta, covariance, score, &information, information.clone()))
    }
}

impl ScoreTests {
    /// `across` is the information between the parameters that the model lacks, in rows, and its own. `among` is that
    /// of the former.
    pub(super) fn new(
        theta: Vec<f64>,
        covariance: Matrix,
        score: Column,
        across: &Matrix,
        among: Matrix,
    ) -> Self {
        let projection = across * &covariance;
        let (information, residual) = (among.diagonal(), among - &projection * across.transpose());
        Self { theta, covariance, score, projection, residual, information }
    }

    /// The gain to expect from setting the own parameters `removed` to 0 and freeing others, and the values of those
    /// after one Newton step, if they are identified. Each of `added` is one parameter that several of the others share.
    ///
    /// With nothing removed this is half the score test, and with nothing added minus half the Wald test. Otherwise a new
    /// parameter may repeat a removed one, as when a term is split.
    pub fn gain(&self, removed: &[usize], added: &[Vec<usize>]) -> Option<(f64, Column)> {
        let count = added.len();
        let sum = |new: usize, of: &dyn Fn(usize) -> f64| added[new].iter().map(|&p| of(p)).sum::<f64>();
        let mut score = Column::from_fn(count, |new, _| sum(new, &|p| self.score[p]));
        let entry = |i: usize, j: usize| {
            added[i].iter().map(|&p| added[j].iter().map(|&q| self.residual[(q, p)]).sum::<f64>()).sum()
        };
        let (mut information, mut loss) = (Matrix::from_fn(count, count, entry), 0.0);
        if !removed.is_empty() {
            let precision = inverse(&submatrix(&self.covariance, removed))?;
            let values = Column::from_fn(removed.len(), |r, _| self.theta[removed[r]]);
            let stand_in = Matrix::from_fn(count, removed.len(), |new, r| {
                sum(new, &|p| self.projection[(p, removed[r])])
            });
            let pull = &precision * &values;
            loss = values.dot(&pull);
            score += &stand_in * pull;
            information += sandwich(&stand_in, &precision);
        }
        let covariance = inverse(&information)?;
        let is_new =
            |new: usize| COLLINEAR * sum(new, &|p| self.information[p]) * covariance[(new, new)] < 1.0;
        let step = &covariance * &score;
        (0..count).all(is_new).then(|| ((score.dot(&step) - loss) / 2.0, step))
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
