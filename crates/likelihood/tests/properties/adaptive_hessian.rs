//! The Hessian on adaptive draws, which gives every mixed model's standard errors, against that on many plain draws.

use electio_likelihood::{AdaptiveDraws, Draws, FixedDraws, Likelihood, Loading, Model, Wanted};
use electio_numerics::lanes::levels;
use electio_numerics::linear::Matrix;
use electio_numerics::sequence::Sequence;

use crate::generate::{Case, case};

const PERSONS: usize = 4;

/// A block's error is relative to the geometric mean of the two diagonal blocks in its rows and its columns. The
/// limits on the worst block of a model, and on the root mean square of all, are just above the noise of the draws.
const WORST_ERROR: f64 = 0.015;
const TYPICAL_ERROR: f64 = 0.001;

/// A block whose true value is 0, as for a μ with no attribute to compare, still holds this much rounding.
const ROUNDING: f64 = 1e-9;

/// The parameters in groups: each coefficient's location with its shifts, its spread, and each class's membership.
fn groups(model: &Model) -> Vec<Vec<usize>> {
    let parameters = |loadings: &[Loading]| loadings.iter().map(|own| own.parameter).collect::<Vec<_>>();
    let mut groups = Vec::new();
    for class in &model.classes {
        groups.push(parameters(&class.membership));
        for coefficient in &class.coefficients {
            groups.push([vec![coefficient.location], parameters(&coefficient.shifts)].concat());
            groups.push(parameters(&coefficient.spread));
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}

fn block_norm(matrix: &Matrix, rows: &[usize], columns: &[usize]) -> f64 {
    matrix.select_rows(rows).select_columns(columns).norm()
}

#[test]
fn each_block_approaches_that_of_the_integral() {
    let mut mixed = 0;
    for seed in 300..335 {
        let case = case(seed, PERSONS, false).mild();
        let Case { model, panel, theta } =
            if seed < 325 { case.first_choices() } else { case.with_outcomes(seed) };
        if !model.is_mixed() {
            continue;
        }
        mixed += 1;
        let mut likelihood = Likelihood::new(&model, &panel);
        let plain = FixedDraws { sequence: Sequence::Sobol, count: 1 << 16, seed };
        let expected = likelihood.evaluate(&theta, &mut Draws::Fixed(plain), Wanted::HESSIAN).hessian;

        likelihood.level = levels()[seed as usize % levels().len()];
        let mut draws = Draws::Adaptive(AdaptiveDraws::new(PERSONS, AdaptiveDraws::MOST, seed));
        let found = likelihood.evaluate(&theta, &mut draws, Wanted::HESSIAN).hessian;
        let (error, groups) = (found - &expected, groups(&model));
        let scale = |group: &[usize]| (block_norm(&expected, group, group) + ROUNDING).sqrt();
        let mut squares = Vec::new();
        for (i, rows) in groups.iter().enumerate() {
            for columns in &groups[..=i] {
                let relative = block_norm(&error, rows, columns) / (scale(rows) * scale(columns));
                assert!(relative < WORST_ERROR, "seed {seed}: {relative} in {rows:?} × {columns:?}");
                squares.push(relative * relative);
            }
        }
        let typical = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
        assert!(typical < TYPICAL_ERROR, "seed {seed}: {typical}");
    }
    assert!(mixed > 10);
}
