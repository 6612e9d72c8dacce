//! Working coordinates: the free parameters, uncoupled and scaled so that a step of 1 means about as much in each.

use electio_likelihood::Evaluation;
use electio_numerics::linear::{Column, Matrix, general_inverse, sandwich};
use electio_numerics::trust_region::{Bounds, Quadratic};

use super::axes::{Axis, AxisRole, Map};
use super::coupling::Coupling;
use super::jet::Jet;

/// The length of μ's axis.
const MU_LENGTH: f64 = 4.0;
/// A coordinate this close to a bound has missed it by rounding alone.
const ON_BOUND: f64 = 1e-12;

/// A map between working coordinates and parameters.
#[derive(Clone, Debug)]
pub(crate) struct Coordinates<'a> {
    axes: &'a [Axis],
    couplings: &'a [Coupling],
    /// The parameter of each coordinate.
    pub free: Vec<usize>,
    /// The uncoupled values at which the others stay.
    base: Vec<f64>,
}

impl<'a> Coordinates<'a> {
    pub fn new(axes: &'a [Axis], couplings: &'a [Coupling], free: Vec<usize>, theta: &[f64]) -> Self {
        Self { axes, couplings, free, base: uncoupled(couplings, theta) }
    }

    /// The coordinate of parameter `p` at this uncoupled value.
    fn coordinate(&self, p: usize, value: f64) -> f64 {
        match self.axes[p].map {
            Map::Linear => value / self.axes[p].unit,
            Map::Share => value,
            Map::Mu => MU_LENGTH * value / (1.0 + value),
        }
    }

    /// The uncoupled value of parameter `p` at this coordinate.
    fn value(&self, p: usize, x: Jet) -> Jet {
        let Axis { map, unit, range, .. } = self.axes[p];
        let mut value = match map {
            Map::Linear => x.linear(unit, 0.0),
            Map::Share => x.clone(),
            Map::Mu => &x * &x.linear(-1.0, MU_LENGTH).power(-1.0),
        };
        // A value on a bound must equal it, whatever the rounding.
        if let Some(bound) = range.into_iter().find(|&bound| self.coordinate(p, bound) == x.value) {
            value.value = bound;
        }
        value
    }

    pub fn bounds(&self) -> Bounds {
        let [lower, upper] = [0, 1].map(|side| self.column(|p| self.axes[p].range[side]));
        Bounds { lower, upper }
    }

    fn column(&self, value: impl Fn(usize) -> f64) -> Column {
        Column::from_iterator(self.free.len(), self.free.iter().map(|&p| self.coordinate(p, value(p))))
    }

    pub fn working(&self, theta: &[f64]) -> Column {
        let values = uncoupled(self.couplings, theta);
        self.column(|p| values[p])
    }

    pub fn parameters(&self, x: &Column) -> Vec<f64> {
        self.jets(|i| Jet::constant(x[i])).iter().map(|jet| jet.value).collect()
    }

    /// The parameters as functions of the coordinates.
    fn jets(&self, coordinate: impl Fn(usize) -> Jet) -> Vec<Jet> {
        let mut values: Vec<Jet> = self.base.iter().copied().map(Jet::constant).collect();
        for (i, &p) in self.free.iter().enumerate() {
            values[p] = self.value(p, coordinate(i));
        }
        self.couplings.iter().for_each(|coupling| coupling.apply(&mut values));
        values
    }

    fn differentiate(&self, theta: &[f64]) -> (Vec<Jet>, Matrix) {
        let x = self.working(theta);
        let jets = self.jets(|i| Jet::variable(i, x[i]));
        let mut jacobian = Matrix::zeros(self.free.len(), theta.len());
        for (p, jet) in jets.iter().enumerate() {
            jet.first.iter().for_each(|(&i, &derivative)| jacobian[(i, p)] = derivative);
        }
        (jets, jacobian)
    }

    /// Coordinates × parameters: the derivatives of the parameters.
    pub fn jacobian(&self, theta: &[f64]) -> Matrix {
        self.differentiate(theta).1
    }

    /// Parameters × coordinates: the derivatives of the coordinates in the free parameters.
    pub fn inverse_jacobian(&self, theta: &[f64]) -> Option<Matrix> {
        let inverse = general_inverse(&self.jacobian(theta).select_columns(&self.free))?;
        let mut all = Matrix::zeros(theta.len(), self.free.len());
        self.free.iter().zip(inverse.row_iter()).for_each(|(&p, row)| all.set_row(p, &row));
        Some(all)
    }

    /// Gives an evaluation the derivatives of a maximum at `to` with this Hessian in working coordinates. Its
    /// scores were found nearby, at `from`.
    ///
    /// Along a curved ridge the curvature in the parameters changes much over a short way, but not that in these
    /// coordinates.
    pub fn set_maximum(&self, at: &mut Evaluation, from: &[f64], to: &[f64], hessian: &Matrix) {
        let Some(back) = self.inverse_jacobian(to) else { return };
        at.hessian = sandwich(&back, hessian);
        at.score_products = sandwich(&back, &sandwich(&self.jacobian(from), &at.score_products));
        at.gradient.fill(0.0);
    }

    /// An evaluation at `theta` in working coordinates, divided by `weight`.
    pub fn quadratic(&self, theta: &[f64], at: &Evaluation, weight: f64) -> Quadratic {
        let (jets, jacobian) = self.differentiate(theta);
        let mut hessian = sandwich(&jacobian, &at.hessian);
        for (jet, gradient) in jets.iter().zip(&at.gradient) {
            jet.second.iter().for_each(|(&pair, derivative)| hessian[pair] += gradient * derivative);
        }
        let gradient = &jacobian * &at.gradient;
        // Near 0 the likelihood is a fractional power of a share, whose curvature there holds over no distance. So one
        // that presses on a bound has none.
        for (i, &p) in self.free.iter().enumerate().filter(|&(_, &p)| self.axes[p].role == AxisRole::Share) {
            let end = self.axes[p].range[usize::from(gradient[i] > 0.0)];
            if (self.working(theta)[i] - self.coordinate(p, end)).abs() < ON_BOUND {
                hessian.row_mut(i).fill(0.0);
                hessian.column_mut(i).fill(0.0);
            }
        }
        Quadratic {
            value: at.log_likelihood / weight,
            gradient: gradient / weight,
            hessian: hessian / weight,
        }
    }
}

fn uncoupled(couplings: &[Coupling], theta: &[f64]) -> Vec<f64> {
    let mut values = theta.to_vec();
    couplings.iter().rev().for_each(|coupling| coupling.undo(&mut values));
    values
}
