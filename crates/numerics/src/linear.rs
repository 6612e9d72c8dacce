//! Small dense linear algebra. The decompositions are compiled here, where they are always optimised.

use std::ops::Range;

/// A dense matrix.
pub type Matrix = nalgebra::DMatrix<f64>;
/// A dense column vector.
pub type Column = nalgebra::DVector<f64>;

/// The eigenvalues of a finite symmetric matrix in ascending order, each with its unit eigenvector.
pub fn eigen(matrix: &Matrix) -> Vec<(f64, Column)> {
    if matrix.is_empty() {
        return Vec::new();
    }
    let eigen = matrix.clone().symmetric_eigen();
    let vectors = eigen.eigenvectors.column_iter().map(|vector| vector.into_owned());
    let mut pairs: Vec<_> = eigen.eigenvalues.iter().copied().zip(vectors).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs
}

/// The lower Cholesky factor of a matrix, if it is positive definite.
pub fn cholesky(matrix: &Matrix) -> Option<Matrix> {
    Some(matrix.clone().cholesky()?.unpack())
}

/// Solves `matrix × x = right`, if the matrix is positive definite.
pub fn solve(matrix: &Matrix, right: &Column) -> Option<Column> {
    Some(matrix.clone().cholesky()?.solve(right))
}

/// The inverse of a matrix, if it is positive definite.
pub fn inverse(matrix: &Matrix) -> Option<Matrix> {
    Some(matrix.clone().cholesky()?.inverse())
}

/// The inverse of any square matrix that has one.
pub fn general_inverse(matrix: &Matrix) -> Option<Matrix> {
    matrix.clone().lu().try_inverse()
}

/// A symmetric matrix that is changed in each direction in which its ratio to `guide` lies within `unreliable`: the
/// ratio takes its absolute value, and at least the end of that range. `None` if `guide` is not positive definite,
/// or if every ratio is above the range.
pub fn raised(matrix: &Matrix, guide: &Matrix, unreliable: Range<f64>) -> Option<Matrix> {
    if cholesky(&(matrix - guide * unreliable.end)).is_some() {
        return None;
    }
    let root = cholesky(guide)?;
    let ratios = root.solve_lower_triangular(&root.solve_lower_triangular(matrix)?.transpose())?;
    if !ratios.iter().all(|x| x.is_finite()) {
        return None;
    }
    let mut raised = matrix.clone();
    for (ratio, vector) in eigen(&ratios).into_iter().filter(|(ratio, _)| unreliable.contains(ratio)) {
        let direction = &root * vector;
        raised.ger(ratio.abs().max(unreliable.end) - ratio, &direction, &direction, 1.0);
    }
    Some(raised)
}

/// `outer × inner × outer'`.
pub fn sandwich(outer: &Matrix, inner: &Matrix) -> Matrix {
    outer * inner * outer.transpose()
}

/// The rows and columns of a square matrix that `indices` names.
pub fn submatrix(matrix: &Matrix, indices: &[usize]) -> Matrix {
    Matrix::from_fn(indices.len(), indices.len(), |i, j| matrix[(indices[i], indices[j])])
}

/// The elements of a vector that `indices` names.
pub fn subvector(vector: &Column, indices: &[usize]) -> Column {
    Column::from_fn(indices.len(), |i, _| vector[indices[i]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unreliable_directions_are_raised() {
        let basis = Matrix::from_fn(4, 4, |i, j| 1.0 / (1 + i + 2 * j) as f64 + f64::from(i == j));
        let with =
            |ratios: [f64; 4]| sandwich(&basis, &Matrix::from_diagonal(&Column::from_row_slice(&ratios)));
        let raise = |ratios| raised(&with(ratios), &with([1.0; 4]), -3.0..0.5);
        assert!((raise([-5.0, -2.0, 0.1, 0.7]).unwrap() - with([-5.0, 2.0, 0.5, 0.7])).norm() < 1e-12);
        assert_eq!(raise([0.6, 0.7, 1.0, 9.0]), None);
    }
}
