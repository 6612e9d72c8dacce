//! Correlated coefficients in the order that suits the data.
//!
//! A Cholesky factor with a small diagonal element before the last is nearly free to rotate, and noise in the draws
//! turns those flat directions into saddles. So the fit is finished with the best-determined coefficient first, as in
//! a pivoted decomposition. What is nearly singular then gathers in the last columns, which can settle at 0. This
//! also makes the result independent of the order of declaration. Only the integral allows it: on fixed draws another
//! order is another likelihood.

use electio_likelihood::Loading;
use electio_numerics::linear::{Matrix, sandwich};

use crate::fit::maximum::Maximum;
use crate::fit::problem::Problem;
use crate::fit::problem::axes::blocks;
use crate::fit::problem::optimiser::Optimum;
use crate::fit::problem::reduced::Reduced;

/// The step of the differences that carry covariances back, as a share of the length of a row of the factor.
const DIFFERENCE_STEP: f64 = 1e-6;

/// A model with its blocks reordered. Each pair of coefficients keeps its parameter.
pub(super) struct Pivoted {
    pub reduced: Reduced,
    blocks: Vec<Block>,
}

/// The parameters of a block's factor, row by row, and its members in their new order.
struct Block {
    rows: Vec<Vec<usize>>,
    order: Vec<usize>,
}

impl Pivoted {
    /// Reorders each block whose elements are all free. `None` if there is no such block.
    pub fn new(problem: &Problem, optimum: &Optimum) -> Option<Self> {
        let mut reduced = Reduced::same(problem);
        let mut found: Vec<Block> = Vec::new();
        for class in &mut reduced.model.classes {
            for members in blocks(class) {
                let loadings =
                    |&k: &usize| class.coefficients[k].spread.iter().map(|l| l.parameter).collect();
                let rows: Vec<Vec<usize>> = members.iter().map(loadings).collect();
                let is_held = |p: &usize| problem.parameters[*p].fixed.is_some() || optimum.held.contains(p);
                if rows.iter().flatten().any(is_held) {
                    continue;
                }
                // Classes may share a block.
                let index = found.iter().position(|block| block.rows == rows).unwrap_or_else(|| {
                    let location = |&k: &usize| class.coefficients[k].location;
                    let precisions = members.iter().map(location).map(|p| optimum.at.hessian[(p, p)].abs());
                    found.push(Block::new(rows, &optimum.theta, precisions));
                    found.len() - 1
                });
                let block = &found[index];
                let last = &class.coefficients[members[members.len() - 1]];
                let dimensions: Vec<usize> = last.spread.iter().map(|loading| loading.on).collect();
                for (i, &member) in block.order.iter().enumerate() {
                    let loading = |j| Loading { parameter: block.pivoted_parameter(i, j), on: dimensions[j] };
                    class.coefficients[members[member]].spread = (0..=i).map(loading).collect();
                }
            }
        }
        (!found.is_empty()).then_some(Self { reduced, blocks: found })
    }

    /// The same distribution in the new order.
    pub fn forward(&self, declared: &[f64]) -> Vec<f64> {
        let mut theta = declared.to_vec();
        for block in &self.blocks {
            let factor = triangular(&block.declared_factor(declared).select_rows(&block.order));
            block.elements().for_each(|(i, j)| theta[block.pivoted_parameter(i, j)] = factor[(i, j)]);
        }
        theta
    }

    /// The same distribution in the declared order, with no negative diagonal.
    pub fn back(&self, pivoted: &[f64]) -> Vec<f64> {
        let mut theta = pivoted.to_vec();
        for block in &self.blocks {
            let mut root = Matrix::zeros(block.rows.len(), block.rows.len());
            block
                .elements()
                .for_each(|(i, j)| root[(block.order[i], j)] = pivoted[block.pivoted_parameter(i, j)]);
            let factor = triangular(&root);
            block.elements().for_each(|(i, j)| theta[block.rows[i][j]] = factor[(i, j)]);
        }
        theta
    }

    /// A maximum of the reordered model as one of the declared model, by the delta method.
    pub fn restore(&self, maximum: Maximum) -> Maximum {
        let theta = &maximum.theta;
        let mut jacobian = Matrix::identity(theta.len(), theta.len());
        for block in &self.blocks {
            for (i, j) in block.elements() {
                let squares = (0..=i).map(|j| theta[block.pivoted_parameter(i, j)].powi(2));
                let step = DIFFERENCE_STEP * squares.sum::<f64>().sqrt().max(f64::MIN_POSITIVE.sqrt());
                let p = block.pivoted_parameter(i, j);
                let [below, above] = [-step, step].map(|step| {
                    let mut moved = theta.clone();
                    moved[p] += step;
                    self.back(&moved)
                });
                for &q in block.rows.iter().flatten() {
                    jacobian[(q, p)] = (above[q] - below[q]) / (2.0 * step);
                }
            }
        }
        Maximum {
            theta: self.back(theta),
            covariances: maximum.covariances.map(|both| both.map(|matrix| sandwich(&jacobian, &matrix))),
            restart: maximum.restart.map(|start| self.back(&start)),
            ..maximum
        }
    }
}

impl Block {
    /// Orders the members by the variance that each adds to those before it, times the precision of its location.
    fn new(rows: Vec<Vec<usize>>, theta: &[f64], precisions: impl Iterator<Item = f64>) -> Self {
        let mut block = Self { rows, order: Vec::new() };
        let mut residuals = block.declared_factor(theta);
        residuals.row_iter_mut().zip(precisions).for_each(|(mut row, precision)| row *= precision.sqrt());
        let mut left: Vec<usize> = (0..block.rows.len()).collect();
        while !left.is_empty() {
            left.sort_by(|&a, &b| residuals.row(a).norm().total_cmp(&residuals.row(b).norm()));
            let next = left.remove(left.len() - 1);
            if let Some(direction) = residuals.row(next).try_normalize(0.0) {
                residuals -= &residuals * direction.transpose() * &direction;
            }
            block.order.push(next);
        }
        block
    }

    /// The row and column of each element of a factor.
    fn elements(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows.len()).flat_map(|i| (0..=i).map(move |j| (i, j)))
    }

    fn declared_factor(&self, theta: &[f64]) -> Matrix {
        let size = self.rows.len();
        Matrix::from_fn(size, size, |i, j| self.rows[i].get(j).map_or(0.0, |&p| theta[p]))
    }

    fn pivoted_parameter(&self, i: usize, j: usize) -> usize {
        let (a, b) = (self.order[i], self.order[j]);
        self.rows[a.max(b)][a.min(b)]
    }
}

/// The Cholesky factor of `root × root'`, also where that is singular.
fn triangular(root: &Matrix) -> Matrix {
    // The diagonal of this R is never negative.
    root.transpose().qr().unpack_r().transpose()
}
