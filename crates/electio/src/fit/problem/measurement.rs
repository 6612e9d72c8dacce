//! Where the coefficients of outcomes start, and their natural sizes.
//!
//! Thresholds, spreads and intercepts start where they give the observed answers, whatever expressions they stand in.
//! Loadings start with the signs and sizes of the answers' correlations. With other signs a latent variable can lose its
//! spread, and end at a false maximum.

use electio_likelihood::{CurveData, CurveEvaluator};
use electio_numerics::linear::{Column, Matrix, eigen, solve};
use electio_numerics::normal;

use crate::description::{Outcome, Role, Term};
use crate::design::Design;
use crate::spec::Family;

/// The most answers of an outcome at which its formulas are looked at.
const MOST_ANSWERS: usize = 256;
/// The standard deviation of the logistic distribution.
const LOGISTIC_SD: f64 = 1.813_799_364_234_217_8;
/// The correlation of an answer with its latent variable, until others tell, and the range that it is kept in.
const CORRELATION: f64 = 0.6;
const CORRELATIONS: (f64, f64) = (0.2, 0.8);
/// How firmly the spread of an ordered answer is drawn to 1. Without that, all its parameters could shrink to 0 together.
const PULL_TO_ONE: f64 = 0.5;
/// The Gauss-Newton steps, how often each may be halved, and the share of the misfit that ends them if it is not gained.
const MOST_STEPS: usize = 30;
const MOST_HALVINGS: usize = 40;
const LEAST_GAIN: f64 = 1e-3;
/// The share of the diagonal that is added to the normal equations, which are singular if a model is not identified.
const RIDGE: f64 = 1e-6;

const MEAN: usize = 0;
const SPREAD: usize = 1;

/// A coefficient whose start is to be found, and its range.
type Open = (usize, [f64; 2]);

/// One formula of an outcome, on some of its answers.
struct Part {
    curve: CurveData<'static>,
    evaluator: CurveEvaluator,
    orders: Vec<Vec<usize>>,
}

/// A formula's value and derivatives at each of those answers.
struct Expansion<'a> {
    orders: &'a [Vec<usize>],
    columns: &'a [Vec<f64>],
}

impl Part {
    fn at(&mut self, values: &[f64]) -> Expansion<'_> {
        let columns = self.evaluator.expansion(&self.curve, values);
        Expansion { orders: &self.orders, columns }
    }
}

impl Expansion<'_> {
    /// The mean of its derivative in some coefficients, in ascending order. With none it is that of its value.
    fn mean(&self, order: &[usize]) -> f64 {
        self.orders
            .iter()
            .position(|own| own == order)
            .map_or(0.0, |at| mean(self.columns[at].iter().copied()))
    }

    /// Each coefficient with its first derivatives.
    fn slopes(&self) -> impl Iterator<Item = (usize, &[f64])> {
        self.orders
            .iter()
            .zip(self.columns)
            .filter(|(order, _)| order.len() == 1)
            .map(|(order, own)| (order[0], &own[..]))
    }
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}

/// The mean, the spread and the thresholds of each outcome.
fn parts(design: &Design) -> Vec<Vec<Part>> {
    let of_outcome = |(outcome, answers): (&electio_likelihood::Outcome, &electio_likelihood::Answers)| {
        let given: Vec<usize> =
            (0..answers.observed.len()).filter(|&at| !answers.observed[at].is_nan()).collect();
        let some = || given.iter().step_by(given.len().div_ceil(MOST_ANSWERS).max(1));
        let data: Vec<Vec<f64>> =
            answers.data.iter().map(|datum| some().map(|&at| datum[at]).collect()).collect();
        let part = |formula: &electio_likelihood::Formula| Part {
            curve: CurveData {
                factor: vec![1.0; some().count()].into(),
                data: data.iter().map(|datum| datum.clone().into()).collect(),
            },
            evaluator: CurveEvaluator::new(formula),
            orders: formula.orders(),
        };
        outcome.formulas.iter().map(part).collect()
    };
    design.model.outcomes.iter().zip(&design.panel.answers).map(of_outcome).collect()
}

/// For each coefficient in an outcome, the change that moves it by about one spread.
pub(super) fn units(design: &Design, values: &[f64]) -> Vec<Option<f64>> {
    let mut parts = parts(design);
    let mut at = |values: &[f64]| {
        let mut squares = vec![Vec::new(); values.len()];
        for own in &mut parts {
            let spread = own[SPREAD].at(values).mean(&[]);
            for part in own {
                for (k, slopes) in part.at(values).slopes() {
                    let square = mean(slopes.iter().map(|slope| (slope / spread).powi(2)));
                    squares[k].extend(square.is_normal().then_some(square));
                }
            }
        }
        Vec::from_iter(
            squares.into_iter().map(|own| (!own.is_empty()).then(|| mean(own.into_iter()).sqrt().recip())),
        )
    };
    // A latent variable at 0 would hide its loadings.
    let (first, mut moved) = (at(values), values.to_vec());
    design.description.latent_variables().into_iter().for_each(|k| moved[k] += first[k].unwrap_or(1.0));
    at(&moved)
}

/// Sets the `values` of the coefficients in outcomes, for those that are `open`, within their `range`.
pub(super) fn start(
    design: &Design,
    values: &mut [f64],
    open: impl Fn(usize) -> bool,
    range: impl Fn(usize) -> [f64; 2],
) {
    let description = &design.description;
    let (latent, loadings) = (description.latent_variables(), description.loadings());
    let is_intercept = |k: usize| {
        let is_bare =
            |term: &Term| term.coefficients == [k] && term.curve.is_none() && term.data.names().is_empty();
        description.outcomes.iter().flat_map(|outcome| &outcome.mean).any(is_bare)
    };
    let is_level = |&k: &usize| {
        let is_own = description.coefficients[k].role != Role::Utility && !loadings.contains(&k);
        open(k) && (latent.contains(&k) || (is_own && (is_intercept(k) || description.shapes_an_outcome(k))))
    };
    let mut start = Start {
        design,
        parts: parts(design),
        targets: (0..description.outcomes.len()).map(|index| targets(design, index, &latent)).collect(),
        levels: (0..values.len()).filter(is_level).map(|k| (k, range(k))).collect(),
    };
    start.match_answers(values);
    if !latent.is_empty() {
        let open: Vec<_> = loadings.into_iter().filter(|&k| open(k)).map(|k| (k, range(k))).collect();
        latent.into_iter().for_each(|k| start.load(k, &open, values));
        start.match_answers(values);
    }
}

/// A number that should be 0: a constant, plus some of an outcome's parts, each times a factor.
struct Target {
    constant: f64,
    factors: Vec<(usize, f64)>,
}

/// The spread of an answer's error, as a share of that of the answer, where a latent variable explains the rest.
fn unexplained() -> f64 {
    (1.0 - CORRELATION * CORRELATION).sqrt()
}

/// What an outcome's parts should come to.
fn targets(design: &Design, index: usize, latent: &[usize]) -> Vec<Target> {
    let outcome = &design.description.outcomes[index];
    let share = if latent.iter().any(|&k| outcome.holds(k)) { unexplained() } else { 1.0 };
    let [total, centre, deviation] = design.answer_moments(index);
    let near = |part: usize, value: f64, unit: f64| Target {
        constant: -value / unit,
        factors: vec![(part, unit.recip())],
    };
    if outcome.family == Family::Normal {
        return vec![near(MEAN, centre, deviation), near(SPREAD, share * deviation, deviation)];
    }
    let threshold = |k: usize| {
        let below: f64 =
            design.answers(index).filter(|&(_, level)| level <= k as f64).map(|(weight, _)| weight).sum();
        // The blend with equal shares keeps the thresholds apart, and finite, beside a level that no one gives.
        let p = 0.99 * below / total + 0.01 * (k + 1) as f64 / outcome.levels.len() as f64;
        let quantile =
            if outcome.family == Family::OrderedLogit { (p / (1.0 - p)).ln() } else { normal::quantile(p) };
        Target { constant: 0.0, factors: vec![(2 + k, 1.0), (MEAN, -1.0), (SPREAD, -quantile / share)] }
    };
    let count = if total > 0.0 { outcome.thresholds.len() } else { 0 };
    (0..count).map(threshold).chain([near(SPREAD, 1.0, PULL_TO_ONE.recip())]).collect()
}

struct Start<'a> {
    design: &'a Design,
    parts: Vec<Vec<Part>>,
    targets: Vec<Vec<Target>>,
    /// The coefficients that are fitted to the targets.
    levels: Vec<Open>,
}

impl Start<'_> {
    /// Meets the targets in the sense of least squares.
    fn match_answers(&mut self, values: &mut [f64]) {
        let mut now = self.misfit(values);
        for _ in 0..MOST_STEPS {
            let (before, mut matrix, gradient) = now;
            (0..gradient.len())
                .for_each(|i| matrix[(i, i)] = matrix[(i, i)].max(f64::MIN_POSITIVE) * (1.0 + RIDGE));
            let (Some(step), from) = (solve(&matrix, &gradient), values.to_vec()) else { return };
            let mut shortened = (0..MOST_HALVINGS as i32).map(|halvings| {
                for (&(k, [least, most]), step) in self.levels.clone().iter().zip(&step) {
                    values[k] = (from[k] - step * 0.5_f64.powi(halvings)).clamp(least, most);
                }
                self.misfit(values)
            });
            match shortened.find(|found| found.0 <= before) {
                Some(found) if found.0 < before * (1.0 - LEAST_GAIN) && found.0 > f64::EPSILON => now = found,
                Some(_) => return,
                None => return values.copy_from_slice(&from),
            }
        }
    }

    /// The mean square of the targets, and its normal equations.
    fn misfit(&mut self, values: &[f64]) -> (f64, Matrix, Column) {
        let size = self.levels.len();
        let (mut square, mut matrix, mut gradient) = (0.0, Matrix::zeros(size, size), Column::zeros(size));
        let place = |k: usize| self.levels.iter().position(|&(other, _)| other == k);
        for (parts, targets) in self.parts.iter_mut().zip(&self.targets) {
            let at: Vec<Expansion> = parts.iter_mut().map(|part| part.at(values)).collect();
            let count = at[MEAN].columns[0].len();
            for Target { constant, factors } in targets.iter().filter(|_| count > 0) {
                let value = |n: usize| {
                    constant + factors.iter().map(|&(part, by)| by * at[part].columns[0][n]).sum::<f64>()
                };
                let residuals: Vec<f64> = (0..count).map(value).collect();
                let slopes = factors
                    .iter()
                    .flat_map(|&(part, by)| at[part].slopes().map(move |(k, own)| (k, by, own)));
                let slopes: Vec<_> = slopes.filter_map(|(k, by, own)| Some((place(k)?, by, own))).collect();
                let product =
                    |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / count as f64;
                square += product(&residuals, &residuals);
                for &(i, by, own) in &slopes {
                    gradient[i] += by * product(own, &residuals);
                    slopes.iter().for_each(|&(j, other_by, other)| {
                        matrix[(i, j)] += by * other_by * product(own, other)
                    });
                }
            }
        }
        (square, matrix, gradient)
    }

    /// Sets the `open` loadings of the outcomes on one latent variable, and its scale if that is a coefficient.
    fn load(&mut self, latent: usize, open: &[Open], values: &mut [f64]) {
        let description = &self.design.description;
        let (scale, loadings): (Vec<Open>, Vec<Open>) =
            open.iter().partition(|&&(k, _)| description.scale_of(latent) == Some(k));
        scale.iter().for_each(|&(k, _)| values[k] = 1.0);
        let items = self.items(latent, &loadings, values);

        // A loading that is a number gives the variable its size and its direction.
        let anchored = items.iter().find(|own| own.slope.is_normal()).map(|own| own.effect / own.slope);
        let direction = anchored
            .or_else(|| items.iter().find_map(Item::direction_within_bounds))
            .or_else(|| items.iter().find_map(|own| Some(own.effect * own.loading?.1)));
        let parameter = description.instances_of(latent).next().and_then(|own| own.spread.last());
        let parameter = parameter.map(|own| &description.parameters[own.parameter]);
        let given = parameter.and_then(|own| own.fixed.or(own.start)).filter(|size| *size > 0.0);
        let mut spread = given.or(anchored.map(f64::abs)).unwrap_or(1.0);
        for &(k, [least, most]) in &scale {
            values[k] = anchored.map_or(1.0, |size| size.abs() / spread).clamp(least, most);
            spread *= values[k];
        }
        let spread = spread.copysign(direction.unwrap_or(1.0));
        for item in items.iter().filter(|own| own.slope == 0.0 && own.effect.is_finite()) {
            if let Some(((k, [least, most]), factor)) = item.loading {
                values[k] = (item.effect / spread / factor).clamp(least, most);
            }
        }
    }

    /// The outcomes that measure a latent variable.
    fn items(&mut self, latent: usize, loadings: &[Open], values: &[f64]) -> Vec<Item> {
        let outcomes = &self.design.description.outcomes;
        let is_measure = |&index: &usize| outcomes[index].mean.iter().any(|term| term.holds(latent));
        let measures: Vec<usize> = (0..outcomes.len()).filter(is_measure).collect();
        let item = |(&index, correlation): (&usize, f64)| {
            let unit = if outcomes[index].family == Family::OrderedLogit { LOGISTIC_SD } else { 1.0 };
            let effect = correlation * unit * self.parts[index][SPREAD].at(values).mean(&[]) / unexplained();
            let mean = self.parts[index][MEAN].at(values);
            let with_factor = |&own: &Open| (own, mean.mean(&[own.0.min(latent), own.0.max(latent)]));
            let loading = loadings.iter().map(with_factor).find(|(_, factor)| factor.is_normal());
            Item { effect, slope: mean.mean(&[latent]), loading }
        };
        measures.iter().zip(correlations(self.design, &measures)).map(item).collect()
    }
}

/// An outcome that measures a latent variable.
struct Item {
    /// What one standard deviation of the variable should add to its mean.
    effect: f64,
    /// What one unit adds as the values stand.
    slope: f64,
    /// Its loading, if that has no value yet, and what else multiplies the two.
    loading: Option<(Open, f64)>,
}

impl Item {
    /// The way that the variable must point, if this loading can have only one sign.
    fn direction_within_bounds(&self) -> Option<f64> {
        let ((_, [least, most]), factor) = self.loading?;
        (least >= 0.0 || most <= 0.0).then_some(self.effect * factor * if most <= 0.0 { -1.0 } else { 1.0 })
    }
}

/// The correlation of each of some outcomes with what they have in common, by their first principal component.
fn correlations(design: &Design, outcomes: &[usize]) -> Vec<f64> {
    let scores: Vec<Vec<f64>> = outcomes.iter().map(|&index| scores(design, index)).collect();
    let size = scores.len();
    let correlation = |a: usize, b: usize| {
        let products =
            scores[a].iter().zip(&scores[b]).map(|(a, b)| a * b).filter(|product| !product.is_nan());
        Some(mean(products)).filter(|own| a != b && own.is_finite()).unwrap_or(0.0)
    };
    match eigen(&Matrix::from_fn(size, size, correlation)).into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((value, vector)) if size > 1 => {
            let length = (value.max(0.0) * size as f64 / (size - 1) as f64).sqrt();
            vector
                .iter()
                .map(|own| (own.abs() * length).clamp(CORRELATIONS.0, CORRELATIONS.1).copysign(*own))
                .collect()
        }
        _ => vec![CORRELATION; size],
    }
}

/// Each person's mean answer, standardised; NaN if they gave none.
fn scores(design: &Design, index: usize) -> Vec<f64> {
    let Outcome { per_person, .. } = design.description.outcomes[index];
    let ([_, centre, deviation], observed) =
        (design.answer_moments(index), &design.panel.answers[index].observed);
    let of_person = |(person, (_, tasks)): (usize, (f64, std::ops::Range<usize>))| {
        let own = observed[if per_person { person..person + 1 } else { tasks }].iter();
        (mean(own.copied().filter(|answer| !answer.is_nan())) - centre) / deviation
    };
    design.people().enumerate().map(of_person).collect()
}
