//! Regret: each attribute of each alternative is compared with that of every other.
//!
//! For a pair with z = (a_j − a_i) / μ and E = e^−|z|, the worse alternative's regret is |z| + ln(1 + γE) and
//! the better one's is ln(γ + E). So one exponential serves both, and the factors inside the logarithms multiply
//! up to one logarithm for each row. Regret is homogeneous of degree one in the multipliers and μ, so Euler's
//! identity gives the derivatives in μ.

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::Rows;
use crate::batch::{Batch, Datum};
use crate::derivatives::{Order, packed, scratch, triangle, zero};
use crate::{Regret, Setting};

/// A shape parameter as a number or as an input of the kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Constant(f64),
    Input(usize),
}

impl Shape {
    fn new(setting: Setting, inputs: &mut Vec<Vec<usize>>) -> Self {
        match setting {
            Setting::Constant(value) => Self::Constant(value),
            Setting::Coefficient(coefficient) => {
                inputs.push(vec![coefficient]);
                Self::Input(inputs.len() - 1)
            }
        }
    }

    #[inline(always)]
    fn value(self, inputs: &[Lanes]) -> Lanes {
        match self {
            Self::Constant(value) => Lanes::splat(value),
            Self::Input(input) => inputs[input],
        }
    }
}

/// Where each sum lies in the record of an alternative. Slopes follow, and then second derivatives.
const HINGE: usize = 0;
const PRODUCT: usize = 1;
const SLOPES: usize = 2;

/// The regret stage of a kernel.
#[derive(Clone, Debug)]
pub(super) struct Comparisons {
    columns: usize,
    attributes: Vec<Vec<usize>>,
    mu: Shape,
    gamma: Shape,
    size_correction: Option<f64>,
    /// The input of each slope: the compared columns, and then γ if it is estimated.
    sloped: Vec<usize>,
    /// The two inputs of each second derivative. For each attribute: the pairs of its columns and, if γ is
    /// estimated, each column with γ. Then γ with itself.
    bent: Vec<(usize, usize)>,
    /// The sums of each alternative of one task.
    records: Vec<Lanes>,
    /// For each alternative of one task: whether it is present, an attribute over μ, and its columns.
    levels: Vec<Lanes>,
    /// Rows × second derivatives of the values.
    bends: Vec<Lanes>,
}

/// What stays the same for all pairs of one attribute in one task.
struct Pairs<'a> {
    order: Order,
    ragged: bool,
    /// γ, unless it is 1.
    gamma: Option<&'a Lanes>,
    /// Where the derivatives in γ lie in a record, if it is estimated.
    gamma_at: Option<(usize, usize)>,
    slopes_at: usize,
    bends_at: usize,
    record: usize,
    /// Pairs left until the products must be folded into logarithms, and how many that is afresh.
    countdown: (usize, usize),
}

impl Comparisons {
    pub fn new(regret: &Regret, columns: usize, inputs: &mut Vec<Vec<usize>>) -> Self {
        let (mu, gamma) = (Shape::new(regret.mu, inputs), Shape::new(regret.gamma, inputs));
        let estimated = if let Shape::Input(input) = gamma { Some(input) } else { None };
        let mut bent = Vec::new();
        for columns in &regret.attributes {
            bent.extend((0..columns.len()).flat_map(|a| columns[..=a].iter().map(move |&b| (columns[a], b))));
            bent.extend(
                estimated.iter().flat_map(|&gamma| columns.iter().map(move |&column| (gamma, column))),
            );
        }
        bent.extend(estimated.map(|gamma| (gamma, gamma)));
        Self {
            columns,
            attributes: regret.attributes.clone(),
            mu,
            gamma,
            size_correction: regret.size_correction,
            sloped: regret.attributes.iter().flatten().copied().chain(estimated).collect(),
            bent,
            records: Vec::new(),
            levels: Vec::new(),
            bends: Vec::new(),
        }
    }

    /// Subtracts each row's regret, relative to the reference's, from its value.
    #[simd]
    pub fn transform<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        inputs: &[Lanes],
        order: Order,
        rows: &mut Rows,
    ) {
        let (mu, gamma) = (self.mu.value(inputs).get(s), self.gamma.value(inputs));
        let per_mu = mu.recip();
        let slopes = if order >= Order::Gradient { self.sloped.len() } else { 0 };
        let bends = if order == Order::Hessian { self.bent.len() } else { 0 };
        let record = SLOPES + slopes + bends;
        let is_classical = self.gamma == Shape::Constant(1.0);
        // Factors lie in [1, 2] if γ is 1, and above 1e-10 otherwise.
        let factors = if is_classical { 1000 } else { 15 };
        let mut pairs = Pairs {
            order,
            ragged: T::RAGGED,
            gamma: (!is_classical).then_some(&gamma),
            gamma_at: matches!(self.gamma, Shape::Input(_)).then_some((SLOPES + slopes - 1, record - 1)),
            slopes_at: 0,
            bends_at: 0,
            record,
            countdown: (factors, factors),
        };
        let row_bends = scratch(&mut self.bends, batch.rows() * bends);

        for own in batch.task_rows() {
            let size = own.len() + 1;
            zero(&mut self.records, size * record);
            let records = &mut self.records[..];
            records.iter_mut().skip(PRODUCT).step_by(record).for_each(|product| *product = Lanes::splat(1.0));
            (pairs.slopes_at, pairs.bends_at, pairs.countdown.0) = (SLOPES, SLOPES + slopes, factors);
            for columns in &self.attributes {
                let width = 2 + columns.len();
                let levels = scratch(&mut self.levels, size * width);
                levels[0] = Lanes::splat(1.0);
                levels[1..width].iter_mut().for_each(|level| *level = Lanes::ZERO);
                for (row, level) in own.clone().zip(levels[width..].chunks_exact_mut(width)) {
                    let mut attribute = 0.0.get(s);
                    for (&column, stored) in columns.iter().zip(&mut level[2..]) {
                        let x = batch.x[row * self.columns + column].get(s);
                        attribute = x.mul_add(inputs[column].get(s), attribute);
                        stored.set(x);
                    }
                    if T::RAGGED {
                        level[0] = batch.present[row];
                    }
                    level[1].set(attribute * per_mu);
                }
                // The constant lets the compiler drop the loops over columns in the usual case.
                match columns.len() {
                    1 => pairs.compare(s, 1, levels, records),
                    several => pairs.compare(s, several, levels, records),
                }
            }

            let mut scale = (-1.0).get(s);
            if let Some(correction) = self.size_correction {
                let mut available = (if T::RAGGED { 1.0 } else { size as f64 }).get(s);
                for present in batch.present.get(own.clone()).unwrap_or_default() {
                    available += present.get(s);
                }
                scale = (-correction).get(s) / available;
            }
            let (reference, others) = records.split_at(record);
            let per_reference = reference[PRODUCT].get(s).recip();
            for (row, sums) in own.zip(others.chunks_exact(record)) {
                let hinge = sums[HINGE].get(s) - reference[HINGE].get(s);
                let value = ((sums[PRODUCT].get(s) * per_reference).ln() + hinge) * mu * scale;
                rows.values[row].increase(value);
                let mut rest = value;
                for (at, &input) in (SLOPES..SLOPES + slopes).zip(&self.sloped) {
                    let slope = (sums[at].get(s) - reference[at].get(s)) * scale;
                    rows.slopes[row * inputs.len() + input].set(slope);
                    rest -= slope * inputs[input].get(s);
                }
                if let (Shape::Input(input), true) = (self.mu, order >= Order::Gradient) {
                    rows.slopes[row * inputs.len() + input].set(rest * per_mu);
                }
                for (at, bend) in (SLOPES + slopes..record).zip(&mut row_bends[row * bends..]) {
                    bend.set((sums[at].get(s) - reference[at].get(s)) * scale);
                }
            }
        }
    }

    /// Adds Σ_row residual × (second derivatives of the row's value) to the Hessian.
    #[inline(always)]
    pub fn add_curvature<S: Simd>(&self, s: S, residuals: &[Lanes], inputs: &[Lanes], hessian: &mut [Lanes]) {
        let per_mu = self.mu.value(inputs).get(s).recip();
        for (at, &(a, b)) in self.bent.iter().enumerate() {
            let mut sum = 0.0.get(s);
            for (residual, bends) in residuals.iter().zip(self.bends.chunks_exact(self.bent.len())) {
                sum = residual.get(s).mul_add(bends[at].get(s), sum);
            }
            sum *= per_mu;
            hessian[packed(a, b)].increase(sum);
            if let Shape::Input(mu) = self.mu {
                let (ratio_a, ratio_b) = (inputs[a].get(s) * per_mu, inputs[b].get(s) * per_mu);
                hessian[packed(mu, a)].add_product(-sum, ratio_b);
                hessian[packed(mu, mu)].add_product(sum, ratio_a * ratio_b * if a == b { 1.0 } else { 2.0 });
                if a != b {
                    hessian[packed(mu, b)].add_product(-sum, ratio_a);
                }
            }
        }
    }
}

impl Pairs<'_> {
    /// Adds the comparisons of one attribute, of `columns` columns, to the records, and moves on to the next.
    #[inline(always)]
    fn compare<S: Simd>(&mut self, s: S, columns: usize, levels: &[Lanes], records: &mut [Lanes]) {
        let (width, record) = (2 + columns, self.record);
        for j in 1..levels.len() / width {
            for i in 0..j {
                let (before, from_j) = records.split_at_mut(j * record);
                let sums = [&mut before[i * record..][..record], &mut from_j[..record]];
                self.compare_pair(s, &levels[i * width..][..width], &levels[j * width..][..width], sums);
                self.countdown.0 -= 1;
                if self.countdown.0 == 0 {
                    self.countdown.0 = self.countdown.1;
                    fold_products(s, records, record);
                }
            }
        }
        self.slopes_at += columns;
        self.bends_at += triangle(columns) + if self.gamma_at.is_some() { columns } else { 0 };
    }

    #[inline(always)]
    fn compare_pair<S: Simd>(&self, s: S, i: &[Lanes], j: &[Lanes], [of_i, of_j]: [&mut [Lanes]; 2]) {
        let mut z = j[1].get(s) - i[1].get(s);
        let small = (-z.abs()).exp();
        let i_is_worse = z.above(0.0);
        // The factor inside the logarithm, for the worse and the better alternative and then for i and j.
        let (worse, better) = match self.gamma {
            None => (small + 1.0, small + 1.0),
            Some(gamma) => (small.mul_add(gamma.get(s), 1.0), small + gamma.get(s)),
        };
        let (mut factor_i, mut factor_j) =
            (i_is_worse.select(worse, better), i_is_worse.select(better, worse));
        let (mut per_i, mut per_j) = (factor_i.recip(), factor_j.recip());
        if self.gamma.is_none() {
            (factor_i, factor_j) = (worse, worse);
            per_i = worse.recip();
            per_j = per_i;
        }
        if self.ragged {
            let both = (i[0].get(s) * j[0].get(s)).above(0.0);
            z = both.select(z, 0.0);
            (factor_i, factor_j) = (both.select(factor_i, 1.0), both.select(factor_j, 1.0));
            (per_i, per_j) = (both.select(per_i, 0.0), both.select(per_j, 0.0));
        }
        of_i[HINGE].increase(z.max(0.0));
        of_j[HINGE].increase((-z).max(0.0));
        of_i[PRODUCT].set(of_i[PRODUCT].get(s) * factor_i);
        of_j[PRODUCT].set(of_j[PRODUCT].get(s) * factor_j);
        if self.order == Order::Value {
            return;
        }

        // For f = ln(γ + e^z): f' = e^z / (γ + e^z), ∂f/∂γ = 1 / (γ + e^z), and f'' = γ f' ∂f/∂γ.
        let (one_i, one_j) = (i_is_worse.select(1.0, small), i_is_worse.select(small, 1.0));
        let (slope_i, slope_j) = (one_i * per_i, one_j * per_j);
        let (in_gamma_i, in_gamma_j) = (one_j * per_i, one_i * per_j);
        let (cross_i, cross_j) = (slope_i * in_gamma_i, slope_j * in_gamma_j);
        let (bend_i, bend_j) = match self.gamma {
            None => (cross_i, cross_i),
            Some(gamma) => (cross_i * gamma.get(s), cross_j * gamma.get(s)),
        };
        let columns = i.len() - 2;
        for a in 0..columns {
            let d = j[2 + a].get(s) - i[2 + a].get(s);
            of_i[self.slopes_at + a].add_product(slope_i, d);
            of_j[self.slopes_at + a].add_product(-slope_j, d);
            if self.order < Order::Hessian {
                continue;
            }
            for b in 0..=a {
                let square = d * (j[2 + b].get(s) - i[2 + b].get(s));
                of_i[self.bends_at + triangle(a) + b].add_product(bend_i, square);
                of_j[self.bends_at + triangle(a) + b].add_product(bend_j, square);
            }
            if self.gamma_at.is_some() {
                of_i[self.bends_at + triangle(columns) + a].add_product(-cross_i, d);
                of_j[self.bends_at + triangle(columns) + a].add_product(cross_j, d);
            }
        }
        if let Some((slope_at, bend_at)) = self.gamma_at {
            of_i[slope_at].increase(in_gamma_i);
            of_j[slope_at].increase(in_gamma_j);
            if self.order == Order::Hessian {
                of_i[bend_at].add_product(-in_gamma_i, in_gamma_i);
                of_j[bend_at].add_product(-in_gamma_j, in_gamma_j);
            }
        }
    }
}

/// Moves the products into the sums as logarithms, before they leave the range of a float.
#[simd]
#[inline(never)]
fn fold_products<S: Simd>(s: S, records: &mut [Lanes], record: usize) {
    for sums in records.chunks_exact_mut(record) {
        let logarithm = sums[PRODUCT].get(s).ln();
        sums[HINGE].increase(logarithm);
        sums[PRODUCT] = Lanes::splat(1.0);
    }
}
