//! Working coordinates: the free parameters, scaled so that a step of 1 means about as much in each.

use electio_likelihood::Evaluation;
use electio_numerics::linear::{Column, Matrix, general_inverse, sandwich};
use electio_numerics::trust_region::{Bounds, Quadratic};

use super::axes::{Axis, Map};

/// The length of μ's axis.
const MU_LENGTH: f64 = 4.0;

/// A map between working coordinates and parameters.
#[derive(Clone, Debug)]
pub(crate) struct Coordinates<'a> {
    axes: &'a [Axis],
    /// The parameter of each coordinate.
    pub free: Vec<usize>,
    /// The values of the others.
    base: Vec<f64>,
}

impl<'a> Coordinates<'a> {
    pub fn new(axes: &'a [Axis], free: Vec<usize>, base: &[f64]) -> Self {
        Self { axes, free, base: base.to_vec() }
    }

    /// The coordinate of parameter `p` at this value, without any coupling to another parameter.
    fn plain(&self, p: usize, value: f64) -> f64 {
        match self.axes[p].map {
            Map::Mu { .. } => MU_LENGTH * value / (1.0 + value),
            Map::Linear | Map::BoxCox { .. } => value / self.axes[p].unit,
        }
    }

    pub fn bounds(&self) -> Bounds {
        let side = |bound: fn(&Axis) -> f64| self.column(|p| self.plain(p, bound(&self.axes[p])));
        Bounds { lower: side(|axis| axis.lower), upper: side(|axis| axis.upper) }
    }

    fn column(&self, element: impl Fn(usize) -> f64) -> Column {
        Column::from_iterator(self.free.len(), self.free.iter().map(|&p| element(p)))
    }

    pub fn working(&self, theta: &[f64]) -> Column {
        self.column(|p| {
            let uncoupled = match self.axes[p].map {
                Map::Linear => theta[p],
                Map::Mu { spread } => (theta[p] - spread.map_or(0.0, |spread| theta[spread])).max(0.0),
                Map::BoxCox { power, origin, typical_log, is_log } => {
                    let drift = (theta[power] - origin) * typical_log;
                    if is_log { theta[p] + drift } else { theta[p] * drift.exp() }
                }
            };
            self.plain(p, uncoupled)
        })
    }

    pub fn parameters(&self, x: &Column) -> Vec<f64> {
        let mut theta = self.base.clone();
        for (&p, &x) in self.free.iter().zip(x) {
            let Axis { map, unit, lower, upper, .. } = self.axes[p];
            // A parameter on a bound must equal it, whatever the rounding.
            theta[p] =
                [lower, upper].into_iter().find(|&bound| self.plain(p, bound) == x).unwrap_or(match map {
                    Map::Mu { .. } => x / (MU_LENGTH - x),
                    Map::Linear | Map::BoxCox { .. } => x * unit,
                });
        }
        for &p in &self.free {
            match self.axes[p].map {
                Map::Linear | Map::Mu { spread: None } => {}
                Map::Mu { spread: Some(spread) } => theta[p] += theta[spread],
                Map::BoxCox { power, origin, typical_log, is_log } => {
                    let drift = (theta[power] - origin) * typical_log;
                    theta[p] = if is_log { theta[p] - drift } else { theta[p] * (-drift).exp() };
                }
            }
        }
        theta
    }

    /// Coordinates × parameters: the derivatives of the parameters. Calls `bend` with each second derivative.
    fn differentiate(&self, theta: &[f64], mut bend: impl FnMut(usize, usize, usize, f64)) -> Matrix {
        let mut slopes = Matrix::zeros(self.free.len(), theta.len());
        let x = self.working(theta);
        let coordinate =
            |p: usize| self.free.iter().position(|&free| free == p).map(|j| (j, self.axes[p].unit));
        for (i, &p) in self.free.iter().enumerate() {
            slopes[(i, p)] = self.axes[p].unit;
            match self.axes[p].map {
                Map::Linear => {}
                Map::Mu { spread } => {
                    let room = MU_LENGTH - x[i];
                    slopes[(i, p)] = MU_LENGTH / (room * room);
                    bend(p, i, i, 2.0 * slopes[(i, p)] / room);
                    if let Some((j, unit)) = spread.and_then(coordinate) {
                        slopes[(j, p)] = unit;
                    }
                }
                Map::BoxCox { power, origin, typical_log, is_log } => {
                    if !is_log {
                        slopes[(i, p)] *= ((origin - theta[power]) * typical_log).exp();
                    }
                    let Some((j, unit)) = coordinate(power) else { continue };
                    let rate = -unit * typical_log;
                    slopes[(j, p)] = if is_log { rate } else { rate * theta[p] };
                    if !is_log {
                        bend(p, i, j, rate * slopes[(i, p)]);
                        bend(p, j, i, rate * slopes[(i, p)]);
                        bend(p, j, j, rate * rate * theta[p]);
                    }
                }
            }
        }
        slopes
    }

    /// Coordinates × parameters: the derivatives of the parameters.
    pub fn slopes(&self, theta: &[f64]) -> Matrix {
        self.differentiate(theta, |_, _, _, _| ())
    }

    /// Gives an evaluation the derivatives of a maximum at `to` with this Hessian in working coordinates. Its
    /// scores were found nearby, at `from`.
    ///
    /// Along a bent ridge the curvature in the parameters changes much over a short way, but not that in these
    /// coordinates.
    pub fn set_maximum(&self, at: &mut Evaluation, from: &[f64], to: &[f64], hessian: &Matrix) {
        let Some(inverse) = general_inverse(&self.slopes(to).select_columns(&self.free)) else { return };
        let mut back = Matrix::zeros(to.len(), self.free.len());
        self.free.iter().zip(inverse.row_iter()).for_each(|(&p, row)| back.set_row(p, &row));
        at.hessian = sandwich(&back, hessian);
        at.score_products = sandwich(&back, &sandwich(&self.slopes(from), &at.score_products));
        at.gradient.fill(0.0);
    }

    /// An evaluation at `theta` in working coordinates, divided by `weight`.
    pub fn quadratic(&self, theta: &[f64], at: &Evaluation, weight: f64) -> Quadratic {
        let mut bends = Matrix::zeros(self.free.len(), self.free.len());
        let slopes = self.differentiate(theta, |p, i, j, bend| bends[(i, j)] += at.gradient[p] * bend);
        Quadratic {
            value: at.log_likelihood / weight,
            gradient: &slopes * &at.gradient / weight,
            hessian: (sandwich(&slopes, &at.hessian) + bends) / weight,
        }
    }
}
