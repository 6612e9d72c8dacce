//! A likelihood with bounds and scales, which every stage of a fit works on.

pub(super) mod axes;
pub(super) mod coordinates;
pub(super) mod coupling;
pub(super) mod identification;
mod jet;
mod measurement;
mod nests;
pub(super) mod optimiser;
pub(super) mod origin;
pub(super) mod reduced;
pub(super) mod scales;

use std::sync::Arc;

use electio_likelihood::{
    Coefficient, Distribution, Evaluation, Formula, Likelihood, Model, Panel, Rule, Setting,
};
use electio_numerics::linear::Matrix;

use self::axes::{Axis, AxisRole, axes, couple, couple_neighbours, is_compared};
use self::coordinates::Coordinates;
use self::coupling::Coupling;
use self::scales::Scales;
use crate::description::{Description, Parameter};
use crate::design::Design;
use crate::progress::Progress;
use crate::spec::DrawSpec;

/// The standard deviations over which a kink's curvature is spread, so that some of a few draws meet it.
const KINK_WIDTH: f64 = 0.3;
/// Below this μ, regret turns too sharply at a coefficient of 0 for a quadratic to follow.
const PURE_REGRET_MU: f64 = 0.01;

/// The curvature that the score products imply, as in the method of Berndt, Hall, Hall and Hausman.
pub(crate) fn information(panel: &Panel, at: &Evaluation) -> Matrix {
    let variance_weights: f64 = (0..panel.persons()).map(|person| panel.variance_weight(person)).sum();
    &at.score_products * (panel.weights.iter().sum::<f64>() / variance_weights)
}

/// A model to maximise.
pub(crate) struct Problem<'a> {
    /// The declared model, even where the likelihood is that of a reduced one.
    pub description: &'a Description,
    pub likelihood: Likelihood<'a>,
    pub parameters: &'a [Parameter],
    pub scales: Arc<Scales>,
    /// The draws on which a mixed model is finished.
    pub draws: DrawSpec,
    pub axes: Vec<Axis>,
    couplings: Vec<Coupling>,
    pub has_free_cholesky_signs: bool,
    pub progress: &'a dyn Progress,
}

impl<'a> Problem<'a> {
    pub fn new(
        description: &'a Description,
        model: &'a Model,
        panel: &'a Panel,
        parameters: &'a [Parameter],
        scales: Arc<Scales>,
        draws: DrawSpec,
        progress: &'a dyn Progress,
    ) -> Self {
        let mut likelihood = Likelihood::new(model, panel);
        likelihood.kink_width = KINK_WIDTH;
        let mut axes = axes(description, &likelihood, parameters, &scales);
        let mut couplings = couple(&likelihood, parameters, &scales, &mut axes);
        couplings.extend(nests::couple(description, model, parameters, &mut axes));
        couplings.extend(couple_neighbours(description, model, parameters, &mut axes));
        Self {
            description,
            likelihood,
            parameters,
            scales,
            draws,
            axes,
            couplings,
            has_free_cholesky_signs: false,
            progress,
        }
    }

    /// The same problem with its functions measured, and by default started, at other values of their coefficients.
    pub fn at_origin(&self, design: &Design, values: &[f64]) -> Self {
        self.with(self.likelihood.model, self.parameters, Scales::new(design, values).into())
    }

    /// Another model on the same data, with the same settings.
    pub fn with<'b>(&self, model: &'b Model, parameters: &'b [Parameter], scales: Arc<Scales>) -> Problem<'b>
    where
        'a: 'b,
    {
        let mut problem = Problem::new(
            self.description,
            model,
            self.likelihood.panel,
            parameters,
            scales,
            self.draws.clone(),
            self.progress,
        );
        if self.has_free_cholesky_signs {
            problem.free_cholesky_signs();
        }
        problem
    }

    /// Lets the diagonals of Cholesky factors be negative. The integral is the same for either sign of a column, and a
    /// bound could trap the run.
    pub fn free_cholesky_signs(&mut self) {
        self.has_free_cholesky_signs = true;
        for p in self.free(|role| role == AxisRole::Cholesky { is_diagonal: true }) {
            if self
                .whole_cholesky_column(p)
                .all(|q| self.parameters[q].fixed.is_none_or(|value| value == 0.0))
            {
                (self.axes[p].lower, self.axes[p].range[0]) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
            }
        }
    }

    pub fn is_mixed(&self) -> bool {
        self.likelihood.model.is_mixed()
    }

    pub fn classes(&self) -> usize {
        self.likelihood.model.classes.len()
    }

    pub fn names(&self, parameters: &[usize]) -> Vec<&'a str> {
        parameters.iter().map(|&p| self.parameters[p].name.as_str()).collect()
    }

    /// The coefficient that a parameter belongs to. That of a class's membership has none.
    pub fn owner(&self, p: usize) -> Option<&'a Coefficient> {
        let Axis { role, owner: (class, k), .. } = self.axes[p];
        let has_owner = !matches!(role, AxisRole::Unused | AxisRole::Membership);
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
    pub fn free(&self, test: impl Fn(AxisRole) -> bool) -> Vec<usize> {
        let is_free =
            |&p: &usize| self.parameters[p].fixed.is_none() && self.axes[p].role != AxisRole::Unused;
        (0..self.axes.len()).filter(is_free).filter(|&p| test(self.axes[p].role)).collect()
    }

    /// Whether a parameter belongs to a coefficient that [is inner](crate::description::Coefficient::is_inner).
    pub fn is_inner(&self, p: usize) -> bool {
        self.description.coefficient_of(&self.parameters[p]).is_inner()
    }

    /// The index of a parameter's coefficient in the description.
    pub fn coefficient(&self, p: usize) -> usize {
        self.description.instances[self.parameters[p].instance].coefficient
    }

    /// Whether a random coefficient stands inside a function. A person's posterior may then have several modes.
    pub fn has_functions_of_draws(&self) -> bool {
        let mut coefficients = self.likelihood.model.classes.iter().flat_map(|class| &class.coefficients);
        coefficients.any(|own| !own.spread.is_empty() && self.is_inner(own.location))
    }

    /// The estimated parameters that shape the rule, the nests, the scale or a curve. While the other coefficients are 0
    /// they have little effect or none.
    pub fn shapes(&self) -> Vec<usize> {
        let in_curves = self.likelihood.panel.curve_coefficients();
        let is_shape = |&p: &usize| {
            let Axis { role, owner: (_, k), .. } = self.axes[p];
            matches!(role, AxisRole::Mu | AxisRole::Gamma | AxisRole::Lambda | AxisRole::Share)
                || (role != AxisRole::Membership && in_curves.contains(&k))
        };
        self.free(|_| true).into_iter().filter(is_shape).collect()
    }

    /// The coordinates of the estimated parameters that are not `held` at their values in `theta`.
    pub fn coordinates(&self, theta: &[f64], held: &[usize]) -> Coordinates<'_> {
        let free = self.free(|_| true).into_iter().filter(|p| !held.contains(p)).collect();
        Coordinates::new(&self.axes, &self.couplings, free, theta)
    }

    /// Whether a class's regret is so close to P-RRM that it has a kink where a coefficient is 0.
    pub fn is_pure_regret(&self, class: usize, theta: &[f64]) -> bool {
        let class = &self.likelihood.model.classes[class];
        let Rule::Regret(regret) = &class.rule else { return false };
        match regret.mu {
            Setting::Constant(mu) => mu < PURE_REGRET_MU,
            Setting::Coefficient(k) => {
                let p = class.coefficients[k].location;
                theta[p]
                    < if self.axes[p].role == AxisRole::LogLocation {
                        PURE_REGRET_MU.ln()
                    } else {
                        PURE_REGRET_MU
                    }
            }
        }
    }

    /// The coefficients inside `min`, `max` or `abs`.
    fn coefficients_in_corners(&self) -> Vec<usize> {
        fn within(formula: &Formula) -> Vec<usize> {
            if matches!(formula, Formula::Max(_) | Formula::Abs(_)) {
                formula.coefficients()
            } else {
                formula.operands().iter().flat_map(within).collect()
            }
        }
        let Likelihood { model, panel, .. } = self.likelihood;
        model.derived.iter().chain(panel.curves.iter().map(|curve| &curve.formula)).flat_map(within).collect()
    }

    /// Their estimated parameters.
    pub fn in_corners(&self) -> Vec<usize> {
        let (coefficients, free) =
            (self.coefficients_in_corners(), self.free(|role| role != AxisRole::Membership));
        free.into_iter().filter(|&p| coefficients.contains(&self.axes[p].owner.1)).collect()
    }

    /// Whether the gradient of the integrand jumps within the range of a random coefficient. The analytic Hessian
    /// then lacks the curvature at the jump, or only approximates it.
    pub fn has_kinks(&self, theta: &[f64]) -> bool {
        let (model, in_corners) = (self.likelihood.model, self.coefficients_in_corners());
        model.classes.iter().enumerate().any(|(c, class)| {
            let is_random = |k: usize| !class.coefficients[k].spread.is_empty();
            let mut derived =
                (class.coefficients.len()..model.coefficients()).filter(|&k| is_compared(model, class, k));
            let compares_random = derived.any(|k| model.sources(k).into_iter().any(is_random));
            if in_corners.iter().copied().any(is_random) || (compares_random && self.is_pure_regret(c, theta))
            {
                return true;
            }
            class.coefficients.iter().enumerate().any(|(k, coefficient)| match coefficient.distribution {
                Distribution::Censored { .. } => true,
                Distribution::Normal | Distribution::Uniform | Distribution::Triangular => {
                    self.is_pure_regret(c, theta) && is_compared(model, class, k)
                }
                Distribution::Point | Distribution::Lognormal { .. } | Distribution::Truncated { .. } => {
                    false
                }
            })
        })
    }
}
