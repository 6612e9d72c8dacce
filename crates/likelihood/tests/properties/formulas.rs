//! Random formulas that are defined for any coefficients and data, and of moderate size.

use electio_likelihood::Formula::{
    self, Abs, BoxCox, Coefficient, Datum, Exp, Ln, Max, Number, Power, Product, Sum,
};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Formulas {
    random: ChaCha8Rng,
    has_kinks: bool,
}

fn power(base: Formula, exponent: f64) -> Formula {
    Power([base, Number(exponent)].into())
}

/// 0.5 + x².
fn positive(x: Formula) -> Formula {
    Sum(vec![Number(0.5), power(x, 2.0)])
}

/// x / √(0.5 + x²), which lies between −1 and 1.
fn bounded(x: Formula) -> Formula {
    Product(vec![x.clone(), power(positive(x), -0.5)])
}

impl Formulas {
    pub fn new(seed: u64, has_kinks: bool) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(!seed), has_kinks }
    }

    /// A formula in some of `coefficients`, the first among them, and in so many data.
    pub fn draw(&mut self, coefficients: &[usize], data: usize) -> Formula {
        let rest = self.part(coefficients, data, 3);
        bounded(Sum(vec![Product(vec![Number(0.7), Coefficient(coefficients[0])]), rest]))
    }

    fn part(&mut self, coefficients: &[usize], data: usize, depth: usize) -> Formula {
        if depth == 0 {
            return match self.random.random_range(0..5) {
                0 => Number(self.random.random_range(-1.0..1.0)),
                1 | 2 if data > 0 => Datum(self.random.random_range(0..data)),
                _ => Coefficient(*coefficients.choose(&mut self.random).unwrap()),
            };
        }
        let [a, b] =
            [depth - 1, self.random.random_range(0..depth)].map(|depth| self.part(coefficients, data, depth));
        match self.random.random_range(0..8 + 2 * usize::from(self.has_kinks)) {
            0 => Sum(vec![a, b]),
            1 => Product(vec![a, b]),
            2 => Product(vec![a, power(positive(b), -1.0)]),
            3 => Exp(bounded(a).into()),
            4 => Ln(positive(a).into()),
            5 => Power([positive(a), bounded(b)].into()),
            6 => BoxCox([Ln(positive(a).into()), bounded(b)].into()),
            7 => power(bounded(a), 3.0),
            8 => Abs(Sum(vec![a, Number(0.1)]).into()),
            _ => Max(vec![a, Sum(vec![b, Number(0.1)]), Number(-0.3)]),
        }
    }
}
