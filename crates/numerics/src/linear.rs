//! Small dense linear algebra. The decompositions are compiled here, where they are always optimised.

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
