//! The values at which the coefficients inside functions begin, and at which the functions are measured.
//!
//! Each begins at its neutral value, unless a function is then undefined or has no slope in some coefficient. A few other
//! values are tried in that case, the mildest first.

use std::ops::Range;

use electio_likelihood::{Curve, CurveEvaluator, Formula, Panel};
use rayon::prelude::*;

use super::measurement;
use crate::description::Description;
use crate::design::Design;

/// What is tried whatever the data are, in the order of preference.
const PLAIN_VALUES: [f64; 6] = [1.0, -1.0, 0.5, -0.5, 2.0, 0.0];
/// The spread that a random coefficient is taken to have before it is known, as a share of its size or of 1. It is wide enough
/// that a normal leaves a function's domain at 0, as it will in the fit.
const TRIAL_SPREAD: f64 = 0.4;
/// A knot is tried at every twentieth of the data, since its likelihood has many local maxima.
const KNOT_STEPS: usize = 20;
/// The most data beside one coefficient that suggest values for it.
const MOST_DATA: usize = 4;
/// The sizes of data are judged from about so many cells.
const MOST_CELLS: usize = 1 << 22;
/// A column that varies less than this within every task is rounding error.
const LEAST_VARIATION: f64 = 1e-12;
/// Two values whose ratio is closer to 1 than this are not both worth trying.
const SIMILAR: f64 = 0.6;

/// The value of each coefficient that has a neutral one, or stands in an outcome: the user's or else that. A random one has
/// its median.
pub(crate) fn neutral(description: &Description) -> Vec<f64> {
    let value = |k: usize| {
        let (coefficient, instance) = (&description.coefficients[k], description.instances_of(k).next()?);
        let neutral = coefficient.neutral.or_else(|| description.is_in_outcomes(k).then_some(0.0))?;
        let location = &description.parameters[instance.location];
        let given = location.fixed.or(location.start);
        Some(match (given, coefficient.distribution) {
            (Some(given), distribution) => distribution.map_or(given, |own| own.value_near(given, 0.0, 0.0)),
            (None, _) if allows(description, k, neutral) => neutral,
            (None, _) => PLAIN_VALUES
                .into_iter()
                .find(|&value| allows(description, k, value))
                .unwrap_or_else(|| inside(description, k)),
        })
    };
    (0..description.coefficients.len()).map(|k| value(k).unwrap_or(0.0)).collect()
}

/// The least and the greatest median that the bounds of a coefficient allow.
fn range(description: &Description, k: usize) -> [f64; 2] {
    let Some(location) = description.instances_of(k).next().map(|own| &description.parameters[own.location])
    else {
        return [0.0; 2];
    };
    let [a, b] = [location.lower, location.upper]
        .map(|end| description.coefficients[k].distribution.map_or(end, |own| own.value_near(end, 0.0, 0.0)));
    [a.min(b), a.max(b)]
}

/// A distribution of one sign has no slope at 0.
fn allows(description: &Description, k: usize, value: f64) -> bool {
    let ([least, most], distribution) = (range(description, k), description.coefficients[k].distribution);
    (least..=most).contains(&value)
        && (value != 0.0 || distribution.is_none_or(|own| own.only_sign().is_none()))
}

/// The value nearest to 0 that the bounds allow.
fn inside(description: &Description, k: usize) -> f64 {
    let [least, most] = range(description, k);
    0.0_f64.clamp(least, most)
}

/// The parameters that give coefficients these `values`, with a trial spread for the random ones that lack a start. Those
/// of other coefficients are the user's, or 0.
pub(crate) fn parameters(description: &Description, values: &[f64]) -> Vec<f64> {
    let mut theta: Vec<f64> =
        description.parameters.iter().map(|own| own.fixed.or(own.start).unwrap_or(0.0)).collect();
    let is_open = |p: usize| description.parameters[p].fixed.or(description.parameters[p].start).is_none();
    for instance in
        description.instances.iter().filter(|own| description.coefficients[own.coefficient].neutral.is_some())
    {
        let (value, distribution) =
            (values[instance.coefficient], description.coefficients[instance.coefficient].distribution);
        if is_open(instance.location) {
            theta[instance.location] =
                distribution.map_or(value, |own| own.start_location(value, f64::MIN_POSITIVE));
        }
        if let Some(spread) = instance.spread.last().filter(|own| is_open(own.parameter)) {
            theta[spread.parameter] = TRIAL_SPREAD
                * if value == 0.0 || distribution.is_some_and(|own| own.is_lognormal()) {
                    1.0
                } else {
                    value.abs()
                };
        }
    }
    theta
}

/// The values at which functions are measured. A bare draw is 0 at its median, and would hide what it multiplies. So a
/// random coefficient whose location is fixed lies one standard deviation out.
pub(crate) fn typical(description: &Description, values: &[f64]) -> Vec<f64> {
    let one_out = description.values_at(&parameters(description, values), 0, 1.0);
    let is_fixed = |k: usize| {
        description.instances_of(k).any(|own| description.parameters[own.location].fixed.is_some())
    };
    let plain = |k: usize| if is_fixed(k) { one_out[k] } else { values[k] };
    let value = |k: usize| {
        description.coefficients[k]
            .formula
            .as_ref()
            .map_or_else(|| plain(k), |own| description.value_of(own, plain))
    };
    (0..values.len()).map(value).collect()
}

/// The inner coefficients that are estimated.
pub(crate) fn estimated(description: &Description) -> Vec<usize> {
    let is_free = |k: usize| {
        description.instances_of(k).any(|own| description.parameters[own.location].fixed.is_none())
    };
    (0..description.coefficients.len())
        .filter(|&k| description.coefficients[k].is_inner() && is_free(k))
        .collect()
}

/// The [`neutral`] values, with those changed that leave a function undefined or a coefficient without a slope, and
/// with those of outcomes where the answers put them.
pub(crate) fn find(design: &Design) -> Vec<f64> {
    let (description, mut values) = (&design.description, neutral(&design.description));
    let has_start = |k: usize| {
        description.instances_of(k).any(|own| description.parameters[own.location].start.is_some())
    };
    if !description.outcomes.is_empty() {
        let is_open = |k: usize| {
            let is_signed =
                description.coefficients[k].distribution.is_some_and(|own| own.only_sign().is_some());
            let mut locations = description.instances_of(k).map(|own| &description.parameters[own.location]);
            !is_signed && locations.next().is_some_and(|own| own.fixed.or(own.start).is_none())
        };
        measurement::start(design, &mut values, is_open, |k| range(description, k));
    }
    let open: Vec<usize> = estimated(description).into_iter().filter(|&k| !has_start(k)).collect();
    let mut least = if open.is_empty() { 0.0 } else { faults(design, &values) };
    // A change that mends nothing may be the first of several that do, as in a product of three zeros.
    for accepts_ties in [false, true, false] {
        for &k in &open {
            if least == 0.0 {
                return values;
            }
            let mut needed = if accepts_ties && values[k] == 0.0 { least.next_up() } else { least };
            for candidate in candidates(design, k) {
                let before = std::mem::replace(&mut values[k], candidate);
                match faults(design, &values) {
                    found if found < needed => (least, needed) = (found, found),
                    _ => values[k] = before,
                }
            }
        }
    }
    values
}

/// The values worth trying for a coefficient: some plain ones, and the sizes of the data beside it and their reciprocals.
pub(crate) fn candidates(design: &Design, k: usize) -> Vec<f64> {
    let (mut small, mut large) = (Vec::new(), Vec::new());
    for curve in &design.panel.curves {
        for index in data_beside(&curve.formula, k).into_iter().take(MOST_DATA) {
            let add =
                |(sum, count, most): (f64, f64, f64), x: f64| (sum + x.abs(), count + 1.0, most.max(x.abs()));
            let (sum, count, most) = present(&design.panel, curve, index).fold((0.0, 0.0, 0.0), add);
            let mean = sum / count;
            let sizes =
                [mean.recip(), mean / 4.0, mean, 2.0 * most].into_iter().filter(|size| size.is_normal());
            sizes.for_each(|size| if size < 1.0 { &mut small } else { &mut large }.extend([-size, size]));
        }
    }
    let mut all: Vec<f64> = Vec::new();
    for value in small.into_iter().chain(PLAIN_VALUES).chain(large) {
        let is_known = all.iter().any(|&known| (value / known).ln().abs() < SIMILAR);
        all.extend((!is_known && allows(&design.description, k, value)).then_some(value));
    }
    all
}

/// Further values for a coefficient that may be a knot: quantiles of the data beside it.
pub(crate) fn knots(design: &Design, k: usize) -> Vec<f64> {
    let mut knots = Vec::new();
    for curve in &design.panel.curves {
        for index in data_beside(&curve.formula, k).into_iter().take(MOST_DATA) {
            let mut values: Vec<f64> = present(&design.panel, curve, index).collect();
            values.sort_by(f64::total_cmp);
            knots.extend((1..KNOT_STEPS).filter_map(|step| values.get(values.len() * step / KNOT_STEPS)));
        }
    }
    knots.dedup();
    knots.retain(|&knot| allows(&design.description, k, knot));
    knots
}

/// A datum of a curve in the cells that have the term, of a large panel in some of them.
fn present<'a>(panel: &'a Panel, curve: &'a Curve, datum: usize) -> impl Iterator<Item = f64> + 'a {
    panel.pieces().step_by(panel.cell_count().div_ceil(MOST_CELLS).max(1)).flat_map(move |tasks| {
        let [values, factors] =
            [&curve.data[datum], &curve.factor].map(|own| own.of_tasks(panel, tasks.clone()));
        values
            .iter()
            .zip(&*factors)
            .filter(|(_, factor)| **factor != 0.0)
            .map(|(x, _)| *x)
            .collect::<Vec<_>>()
    })
}

/// The data in the smallest parts of a formula that hold both a coefficient and any data.
fn data_beside(formula: &Formula, k: usize) -> Vec<usize> {
    fn data(formula: &Formula) -> Vec<usize> {
        if let Formula::Datum(index) = *formula {
            vec![index]
        } else {
            formula.operands().iter().flat_map(data).collect()
        }
    }
    let nearer: Vec<usize> = formula.operands().iter().flat_map(|part| data_beside(part, k)).collect();
    if nearer.is_empty() && formula.coefficients().contains(&k) { data(formula) } else { nearer }
}

/// How bad some values are. Each coefficient without a slope counts 1, and a function that is undefined more than all of
/// those together: the more so, the more cells it is undefined in.
fn faults(design: &Design, values: &[f64]) -> f64 {
    let Design { description, model, panel, .. } = design;
    let cells = panel.cell_count();
    let (values, inner) = (typical(description, values), estimated(description));
    let (mut has_slope, mut undefined, mut vanishing) = (vec![false; values.len()], 0.0, 0);
    let mut note = |formula: &Formula, columns: &[Summary], count: usize, is_multiplied: bool| {
        let worst = columns.iter().map(|own| own.undefined as f64 / count as f64).fold(0.0, f64::max);
        undefined += worst.ceil() + worst;
        vanishing += usize::from(is_multiplied && !columns[0].varies);
        for (order, column) in formula.orders().iter().zip(columns) {
            if let [k] = order[..] {
                has_slope[k] |= column.varies;
            }
        }
    };
    for k in (0..values.len()).filter(|&k| description.coefficients[k].formula.is_some()) {
        let Some(formula) = model.formula(k) else { continue };
        let summary =
            |value: f64| Summary { undefined: usize::from(!value.is_finite()), varies: value != 0.0 };
        let columns: Vec<Summary> = formula.expansion(&values).into_iter().map(summary).collect();
        let is_multiplied = description.terms.iter().any(|term| {
            term.coefficients.contains(&k) && (term.coefficients.len() > 1 || term.curve.is_some())
        });
        note(formula, &columns, 1, is_multiplied);
    }
    for (index, Curve { formula, columns, .. }) in panel.curves.iter().enumerate() {
        let is_multiplied = panel.scale == Some(index) || !model.terms[columns.start].is_empty();
        note(formula, &summarise(panel, index, &values), cells, is_multiplied);
    }
    let stranded = vanishing + inner.iter().filter(|&&k| !has_slope[k]).count();
    undefined * (values.len() + panel.curves.len()) as f64 + stranded as f64
}

/// What a column of a function's expansion holds.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// The number of values that are not finite.
    undefined: usize,
    /// Whether it has any effect on a choice.
    varies: bool,
}

/// That of each column of a curve.
fn summarise(panel: &Panel, index: usize, values: &[f64]) -> Vec<Summary> {
    let (curve, is_scale) = (&panel.curves[index], panel.scale == Some(index));
    let of_piece = |evaluator: &mut CurveEvaluator, tasks: Range<usize>| {
        let first = panel.cells_of(tasks.start).start;
        let summary = |column: &Vec<f64>| {
            let varies = tasks.clone().map(|task| panel.cells_of(task)).any(|cells| {
                let own = &column[cells.start - first..cells.end - first];
                own.iter().any(|value| (value - if is_scale { 0.0 } else { own[0] }).abs() > LEAST_VARIATION)
            });
            Summary { undefined: column.iter().filter(|own| !own.is_finite()).count(), varies }
        };
        evaluator.expansion(&curve.data_in(panel, tasks.clone()), values).iter().map(summary).collect()
    };
    let add = |(a, b): (Summary, Summary)| Summary {
        undefined: a.undefined + b.undefined,
        varies: a.varies || b.varies,
    };
    (panel.pieces().collect::<Vec<_>>().into_par_iter())
        .map_init(|| CurveEvaluator::new(&curve.formula), of_piece)
        .reduce(
            || vec![Summary::default(); curve.columns.len()],
            |a, b| a.into_iter().zip(b).map(add).collect(),
        )
}
