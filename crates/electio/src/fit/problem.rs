//! A likelihood with bounds and scales, and one climb of it.

use std::ops::Range;

use electio_likelihood::{
    Coefficient, Distribution, Draws, Evaluation, Likelihood, Model, Panel, Rule, Setting, Wanted,
};
use electio_numerics::linear::{Column, Matrix, raised, sandwich};
use electio_numerics::trust_region::{self, Objective, Quadratic, Stop};

use super::axes::{Axis, Role, axes, couple, is_compared};
use super::coordinates::Coordinates;
use super::coupling::Coupling;
use super::scales::Scales;
use crate::description::Parameter;
use crate::progress::Progress;

/// The ratios of curvature to score products that are put down to noise. One below them is the true saddle at a spread
/// near 0, where the scores vanish.
const DOUBTFUL_CURVATURE: Range<f64> = -3.0..0.35;

pub(crate) use crate::prediction::no_draws;

/// The curvature that the score products imply, as in the method of Berndt, Hall, Hall and Hausman.
pub(crate) fn information(panel: &Panel, at: &Evaluation) -> Matrix {
    let variance_weights: f64 = (0..panel.persons()).map(|person| panel.variance_weight(person)).sum();
    &at.score_products * (panel.weights.iter().sum::<f64>() / variance_weights)
}

/// A model to maximise.
pub(crate) struct Problem<'a> {
    pub likelihood: Likelihood<'a>,
    pub parameters: &'a [Parameter],
    pub scales: &'a Scales,
    pub axes: Vec<Axis>,
    couplings: Vec<Coupling>,
    pub has_free_cholesky_signs: bool,
    pub progress: &'a dyn Progress,
}

/// How to climb.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Climb<'a> {
    /// Parameters that stay at their start, besides the fixed ones.
    pub held: &'a [usize],
    pub options: trust_region::Options,
    /// Whether to find the score products too.
    pub scores: bool,
    /// Give up when the log-likelihood cannot plausibly reach this.
    pub floor: f64,
}

impl Climb<'_> {
    /// For a likelihood with exact derivatives.
    pub const EXACT: Self = Self::to(1e-6, 1e-7, 3.0, 300);
    /// For a start that later climbs will refine.
    pub const ROUGH: Self = Self::to(0.1, 0.5, 1.5, 60);
    /// For adaptive draws, whose values are noisier than their gradients. It ends within a tenth of a standard
    /// error of the maximum.
    pub const NOISY: Self = Self::to(0.004, 0.5, 0.5, 60);

    /// For ranking models on a few adaptive draws. The step that is left at its end is worth taking untested.
    pub const SCREENING: Self = Self { scores: true, ..Self::to(0.5, 0.5, 1.0, 60) };

    const fn to(tolerance: f64, noise: f64, radius: f64, evaluations: usize) -> Self {
        let options = trust_region::Options { tolerance, noise, radius, evaluations };
        Self { held: &[], options, scores: false, floor: f64::NEG_INFINITY }
    }

    /// The same with another limit on evaluations.
    pub const fn within(mut self, evaluations: usize) -> Self {
        self.options.evaluations = evaluations;
        self
    }
}

/// The end of a climb.
#[derive(Clone, Debug)]
pub(crate) struct Peak {
    pub theta: Vec<f64>,
    pub at: Evaluation,
    /// The parameters that were held, besides the fixed ones.
    pub held: Vec<usize>,
    pub stop: Stop,
    /// The gain that one more step promises.
    pub promise: f64,
}

impl Peak {
    /// The log-likelihood, or −∞ if it is not a number.
    pub fn height(&self) -> f64 {
        if self.stop == Stop::NotFinite { f64::NEG_INFINITY } else { self.at.log_likelihood }
    }
}

struct Surface<'a> {
    problem: &'a Problem<'a>,
    coordinates: &'a Coordinates<'a>,
    draws: &'a mut Draws,
    climb: Climb<'a>,
}

impl Surface<'_> {
    fn is_adaptive(&self) -> bool {
        matches!(self.draws, Draws::Adaptive(_)) && self.problem.likelihood.model.is_mixed()
    }
}

impl Objective for Surface<'_> {
    type Extra = Evaluation;

    fn evaluate(&mut self, x: &Column) -> (Quadratic, Evaluation) {
        let theta = self.coordinates.parameters(x);
        let scores = self.climb.scores || self.is_adaptive();
        let wanted = Wanted { hessian: true, scores, persons: scores, ..Wanted::VALUE };
        let at = self.problem.likelihood.evaluate(&theta, self.draws, wanted);
        let steadied =
            self.is_adaptive().then(|| self.problem.steadied(&theta, &at, self.coordinates)).flatten();
        (self.coordinates.quadratic(&theta, steadied.as_ref().unwrap_or(&at), self.problem.scales.weight), at)
    }

    fn noise(&self, at: &Evaluation) -> f64 {
        let variances = at
            .dispersions
            .iter()
            .zip(&self.problem.likelihood.panel.weights)
            .map(|(dispersion, weight)| dispersion * weight * weight);
        if self.is_adaptive() { variances.sum::<f64>().sqrt() / self.problem.scales.weight } else { 0.0 }
    }

    fn proceed(&mut self, value: f64, promise: f64) -> bool {
        let Problem { progress, scales, .. } = self.problem;
        progress.update(&format!("log-likelihood {:.1}", value * scales.weight));
        // A promise is for a step of 1, and a quadratic may be far off; so it gets a wide margin.
        (value + 4.0 * promise + 2.0) * scales.weight >= self.climb.floor && !progress.is_cancelled()
    }
}

impl<'a> Problem<'a> {
    pub fn new(
        model: &'a Model,
        panel: &'a Panel,
        parameters: &'a [Parameter],
        scales: &'a Scales,
        progress: &'a dyn Progress,
    ) -> Self {
        let mut likelihood = Likelihood::new(model, panel);
        likelihood.kink_width = 0.3;
        let mut axes = axes(&likelihood, parameters, scales);
        let couplings = couple(&likelihood, parameters, scales, &mut axes);
        Self { likelihood, parameters, scales, axes, couplings, has_free_cholesky_signs: false, progress }
    }

    /// Lets the diagonals of Cholesky factors be negative. The integral is the same for either sign of a column, and a
    /// bound could trap the climb.
    pub fn free_cholesky_signs(&mut self) {
        self.has_free_cholesky_signs = true;
        for p in self.free(|role| role == Role::Cholesky { is_diagonal: true }) {
            if self
                .whole_cholesky_column(p)
                .all(|q| self.parameters[q].fixed.is_none_or(|value| value == 0.0))
            {
                (self.axes[p].lower, self.axes[p].range[0]) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
            }
        }
    }

    /// The coefficient that a parameter belongs to. That of a class's membership has none.
    pub fn owner(&self, p: usize) -> Option<&'a Coefficient> {
        let Axis { role, owner: (class, k), .. } = self.axes[p];
        let has_owner = !matches!(role, Role::Unused | Role::Membership);
        has_owner.then(|| &self.likelihood.model.classes[class].coefficients[k])
    }

    /// The estimated parameters that load on the same dimension of the draws as the spread or diagonal `p`, itself
    /// included.
    pub fn cholesky_column(&self, p: usize) -> Vec<usize> {
        self.whole_cholesky_column(p).filter(|&p| self.parameters[p].fixed.is_none()).collect()
    }

    fn whole_cholesky_column(&self, p: usize) -> impl Iterator<Item = usize> + use<'a> {
        let dimension = self.owner(p).and_then(|own| own.spread.last()).map(|loading| loading.on);
        let coefficients = &self.likelihood.model.classes[self.axes[p].owner.0].coefficients;
        let column = coefficients.iter().flat_map(|own| &own.spread).filter(move |l| Some(l.on) == dimension);
        column.map(|loading| loading.parameter)
    }

    /// The estimated parameters whose role passes a test.
    pub fn free(&self, test: impl Fn(Role) -> bool) -> Vec<usize> {
        let is_free = |&p: &usize| self.parameters[p].fixed.is_none() && self.axes[p].role != Role::Unused;
        (0..self.axes.len()).filter(is_free).filter(|&p| test(self.axes[p].role)).collect()
    }

    /// The coordinates of the estimated parameters that are not `held` at their values in `theta`.
    pub fn coordinates(&self, theta: &[f64], held: &[usize]) -> Coordinates<'_> {
        Coordinates::new(
            &self.axes,
            &self.couplings,
            self.free(|_| true).into_iter().filter(|p| !held.contains(p)).collect(),
            theta,
        )
    }

    /// Climbs from `start`.
    pub fn climb(&self, start: &[f64], draws: &mut Draws, climb: Climb) -> Peak {
        let coordinates = self.coordinates(start, climb.held);
        let bounds = coordinates.bounds();
        let mut surface = Surface { problem: self, coordinates: &coordinates, draws, climb };
        let end = trust_region::maximise(&mut surface, &coordinates.working(start), &bounds, climb.options);
        Peak {
            theta: coordinates.parameters(&end.x),
            at: end.extra,
            held: climb.held.to_vec(),
            stop: end.stop,
            promise: end.predicted_improvement,
        }
    }

    /// The log-likelihood alone.
    pub fn log_likelihood(&self, theta: &[f64], draws: &mut Draws) -> f64 {
        self.likelihood.evaluate(theta, draws, Wanted::VALUE).log_likelihood
    }

    /// An evaluation on adaptive draws with a Hessian that is safe to step on, if its own is not.
    ///
    /// On few draws the Hessian is far noisier than the score products, which estimate the same curvature. Where it
    /// is much flatter than they are, that is mostly chance, and would send a step far astray.
    pub fn steadied(&self, theta: &[f64], at: &Evaluation, coordinates: &Coordinates) -> Option<Evaluation> {
        let jacobian = coordinates.jacobian(theta);
        let guide = sandwich(&jacobian, &information(self.likelihood.panel, at));
        let curvature = -coordinates.quadratic(theta, at, 1.0).hessian;
        let change = &curvature - raised(&curvature, &guide, DOUBTFUL_CURVATURE)?;
        let mut steadied = at.clone();
        steadied.hessian += sandwich(&coordinates.inverse_jacobian(theta)?, &change);
        Some(steadied)
    }

    /// Where one more step from an evaluation leads, and the gain that it promises.
    pub fn step(&self, theta: &[f64], held: &[usize], at: &Evaluation) -> (Vec<f64>, f64) {
        let coordinates = self.coordinates(theta, held);
        let (x, bounds) = (coordinates.working(theta), coordinates.bounds());
        let quadratic = coordinates.quadratic(theta, at, self.scales.weight);
        if !quadratic.is_finite() {
            return (theta.to_vec(), f64::INFINITY);
        }
        let step = quadratic.best_step(&x, &bounds, 1.0);
        (coordinates.parameters(&bounds.project(&(x + &step))), quadratic.gain(&step))
    }

    /// Where one more step leads from the end of a climb on adaptive draws.
    pub fn safe_step(&self, peak: &Peak, held: &[usize]) -> Vec<f64> {
        let steadied = self.steadied(&peak.theta, &peak.at, &self.coordinates(&peak.theta, held));
        self.step(&peak.theta, held, steadied.as_ref().unwrap_or(&peak.at)).0
    }

    /// Whether a class's regret is so close to P-RRM that it has a kink where a coefficient is 0.
    pub fn is_pure_regret(&self, class: usize, theta: &[f64]) -> bool {
        let class = &self.likelihood.model.classes[class];
        let Rule::Regret(regret) = &class.rule else { return false };
        match regret.mu {
            Setting::Constant(mu) => mu < 0.01,
            Setting::Coefficient(k) => {
                let p = class.coefficients[k].location;
                theta[p] < if self.axes[p].role == Role::LogLocation { 0.01f64.ln() } else { 0.01 }
            }
        }
    }

    /// Whether the slope of the integrand jumps within the range of a random coefficient. The analytic Hessian
    /// then lacks the curvature at the jump, or only approximates it.
    pub fn has_kinks(&self, theta: &[f64]) -> bool {
        let model = self.likelihood.model;
        model.classes.iter().enumerate().any(|(c, class)| {
            class.coefficients.iter().enumerate().any(|(k, coefficient)| match coefficient.distribution {
                Distribution::Censored { .. } => true,
                Distribution::Normal | Distribution::Uniform | Distribution::Triangular => {
                    self.is_pure_regret(c, theta) && is_compared(model, class, k)
                }
                _ => false,
            })
        })
    }
}
