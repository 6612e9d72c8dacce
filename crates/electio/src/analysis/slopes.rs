//! The slopes of a design's columns in the attribute that a coefficient stands for.

use electio_likelihood::{BoxCox, Panel};

use super::fitted::{Applied, Fitted};
use super::inputs::contains;
use super::nudge::{Nudge, freeze_steps};
use super::usage::{Usage, is_amount};
use crate::design::Design;
use crate::error::{Error, Result, listing};

/// How the terms of each alternative change with its own attribute. All lists are in the order of
/// [`Panel::cells_of`].
pub(super) struct Slopes {
    /// The index of the coefficient.
    coefficient: usize,
    columns: Vec<ColumnSlopes>,
    /// Whether each alternative in each task has the attribute, through a term of the coefficient.
    pub applies: Vec<bool>,
    /// The unit of the attribute, in words.
    pub unit: String,
}

struct ColumnSlopes {
    column: usize,
    /// The slopes of its data or, for a Box-Cox term, of its factor.
    data: Vec<f64>,
    /// For a Box-Cox term, those of the logarithm of what it transforms; else empty.
    logs: Vec<f64>,
}

/// The slopes of a pair of attributes, and what to know about them.
pub(super) struct Pair {
    pub slopes: [Slopes; 2],
    /// Whether each attribute acts through its own coefficient alone, so that their ratio is that of the slopes.
    pub is_proportional: bool,
    /// Whether each slope is in columns of the data, and not in all that the coefficient multiplies.
    pub in_columns: [bool; 2],
    pub notes: Vec<String>,
}

impl Pair {
    /// `is_plain` says that the model file shows no [`Usage::obstacle`].
    pub fn new(
        fitted: &Fitted,
        applied: &Applied,
        usages: &[Usage; 2],
        pair: [usize; 2],
        is_plain: bool,
    ) -> Result<Self> {
        let (design, mut notes) = (&applied.design, Vec::new());
        let mut attributes = usages.each_ref().map(|usage| usage.attributes(applied).filter(|_| !is_plain));
        // If time and cost are both made from a distance, no column changes one without the other.
        let is_shared = |side: usize| {
            let columns = attributes[side].iter().flatten().enumerate();
            let mut named = columns.filter_map(|(j, column)| Some((j, column.as_ref()?)));
            named.any(|(j, column)| contains(&usages[1 - side].reads(Some(j), false), column))
        };
        let shared = [0, 1].map(is_shared);
        let has_amounts =
            |usage: &Usage| usage.reads(None, false).iter().any(|column| is_amount(applied, column));
        for side in (0..2).filter(|&side| shared[side]) {
            attributes[side] = None;
            attributes[1 - side].take_if(|_| has_amounts(&usages[side]));
        }
        let mut find = |side: usize| {
            let (usage, k) = (&usages[side], pair[side]);
            if let Some(columns) = &attributes[side] {
                return Slopes::in_columns(fitted, applied, k, columns, &mut notes);
            }
            let counts = |column: &str| is_amount(applied, column);
            let second = usage.second_term(&counts, true, Some(usages[1 - side].name));
            let curvature = usage.curvature(&counts);
            let found = Slopes::in_multiplicand(design, k, has_amounts(usage)).filter(|_| second.is_none());
            notes.extend(
                curvature.iter().map(|cause| format!("{cause}, so the figures are in units of that.")),
            );
            found.ok_or_else(|| {
                let cause = second
                    .or(curvature)
                    .unwrap_or_else(|| format!("`{}` is in several products", usage.name));
                no_rate(&format!("{cause}, and no single column is the attribute of `{}`", usage.name))
            })
        };
        let mut slopes = [find(0)?, find(1)?];
        let factors = slopes.each_ref().map(|slopes| slopes.other_factors(design));
        let is_proportional = factors[0].is_some() && factors[0] == factors[1];
        if is_proportional {
            // The rate then has the units of the ratio.
            slopes.iter_mut().for_each(|slopes| slopes.columns[0].data.fill(1.0));
        }
        let in_columns = attributes.map(|columns| columns.is_some() && !is_proportional);
        Ok(Self { slopes, is_proportional, in_columns, notes })
    }
}

/// The refusal of a ratio that is not a willingness to pay, where the rate that is one cannot be found.
pub(super) fn no_rate(cause: &str) -> Error {
    Error::input(format!("there is no rate of substitution, since {cause}"))
        .with_help("write the ratio of the two slopes at the values that you want, with `electio derive`")
}

impl Slopes {
    /// The slopes in the columns of the data that are each alternative's attribute.
    fn in_columns(
        fitted: &Fitted,
        applied: &Applied,
        coefficient: usize,
        attributes: &[Option<String>],
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (sample, Design { panel, model, .. }) = (&applied.sample, &applied.design);
        let cells = panel.cells().count();
        let is_derivative = |column: usize| {
            panel.box_cox.iter().any(|term| (1..3).contains(&column.wrapping_sub(term.column)))
        };
        let empty = |column: usize| ColumnSlopes {
            column,
            data: vec![0.0; cells],
            logs: vec![0.0; transform(panel, column).map_or(0, |_| cells)],
        };
        let mut columns: Vec<_> =
            (0..panel.columns).filter(|&column| !is_derivative(column)).map(empty).collect();
        let mut names: Vec<String> = Vec::new();
        for name in attributes.iter().flatten() {
            if contains(&names, name) {
                continue;
            }
            names.push(name.clone());
            let (spec, frozen) = freeze_steps(applied, name, notes)?;
            let nudge = Nudge::new(fitted, &spec, &frozen, name, None)?;
            let step = |(task, j): (usize, usize)| {
                let mut offers = sample.available(task).iter().zip(sample.rows(task));
                let is_own = attributes[j].as_ref() == Some(name);
                let row = is_own.then(|| offers.find(|(offered, _)| **offered as usize == j)).flatten();
                row.map_or(0.0, |(_, &row)| nudge.steps[row as usize])
            };
            let steps: Vec<f64> = panel.cells().map(step).collect();
            columns
                .iter_mut()
                .for_each(|column| column.add(nudge.designs.each_ref().map(|design| &design.panel), &steps));
        }
        let own: Vec<_> =
            columns.iter().filter(|own| model.terms[own.column].contains(&coefficient)).collect();
        let applies: Vec<bool> = (0..cells).map(|cell| own.iter().any(|own| own.moves(cell))).collect();
        columns.retain(|column| (0..cells).any(|cell| applies[cell] && column.moves(cell)));
        Ok(Self { coefficient, columns, applies, unit: listing(&names) })
    }

    /// The slopes in all that the coefficient multiplies; `None` if several columns leave that open.
    fn in_multiplicand(design: &Design, coefficient: usize, has_amounts: bool) -> Option<Self> {
        let panel = &design.panel;
        let own =
            (0..design.model.terms.len()).filter(|&column| design.model.terms[column].contains(&coefficient));
        let mut columns: Vec<_> = own
            .map(|column| ColumnSlopes { column, data: values(panel, column), logs: Vec::new() })
            .collect();
        let applies = if let [only] = &mut columns[..] {
            let mut holds = vec![false; panel.alternatives];
            panel.cells().zip(&only.data).for_each(|((_, j), &value)| holds[j] |= value != 0.0);
            only.data.fill(1.0);
            panel.cells().map(|(_, j)| holds[j]).collect()
        } else if has_amounts || columns.iter().any(|own| transform(panel, own.column).is_some()) {
            return None;
        } else {
            // A dummy adds the whole of each of its terms.
            (0..panel.cells().count()).map(|cell| columns.iter().any(|own| own.moves(cell))).collect()
        };
        let unit = format!("what `{}` multiplies", design.coefficients[coefficient]);
        Some(Self { coefficient, columns, applies, unit })
    }

    /// If the attribute acts through one product of coefficients at a constant slope, the others of that product.
    fn other_factors(&self, design: &Design) -> Option<Vec<usize>> {
        let [only] = &self.columns[..] else { return None };
        let mut slopes =
            only.data.iter().zip(&self.applies).filter(|(_, applies)| **applies).map(|(slope, _)| *slope);
        let first = slopes.next().unwrap_or(1.0);
        let is_constant =
            only.logs.is_empty() && slopes.all(|slope| (slope - first).abs() <= 1e-5 * first.abs());
        let mut factors = design.model.terms[only.column].clone();
        factors.remove(factors.iter().position(|&k| k == self.coefficient)?);
        is_constant.then_some(factors)
    }

    /// Each column that moves, with its slopes at these parameters.
    pub fn at(&self, panel: &Panel, theta: &[f64]) -> Vec<(usize, Vec<f64>)> {
        let slopes = |own: &ColumnSlopes| {
            let Some(BoxCox { parameter, log_x, factor, .. }) = transform(panel, own.column) else {
                return own.data.clone();
            };
            let power = theta[*parameter];
            let slope = |(cell, &log): (usize, &f64)| {
                let transformed = if power == 0.0 { log } else { (power * log).exp_m1() / power };
                own.data[cell] * transformed + factor[cell] * (power * log).exp() * own.logs[cell]
            };
            log_x.iter().enumerate().map(slope).collect()
        };
        self.columns.iter().map(|own| (own.column, slopes(own))).collect()
    }
}

impl ColumnSlopes {
    fn moves(&self, cell: usize) -> bool {
        self.data[cell] != 0.0 || self.logs.get(cell).is_some_and(|&slope| slope != 0.0)
    }

    /// Takes the central differences of two panels, in the cells that have a step.
    fn add(&mut self, panels: [&Panel; 2], steps: &[f64]) {
        let differentiate = |slopes: &mut [f64], [below, above]: [&[f64]; 2]| {
            for cell in (0..steps.len()).filter(|&cell| steps[cell] > 0.0) {
                // A value is a sum of a level and a difference, whose rounding must not pass for a slope.
                let change = above[cell] - below[cell];
                slopes[cell] = if change.abs() > 1e-12 * (1.0 + above[cell].abs()) {
                    0.5 * change / steps[cell]
                } else {
                    0.0
                };
            }
        };
        let [below, above] = panels.map(|panel| values(panel, self.column));
        differentiate(&mut self.data, [&below, &above]);
        if let [Some(below), Some(above)] = panels.map(|panel| transform(panel, self.column)) {
            differentiate(&mut self.logs, [&below.log_x, &above.log_x]);
            self.logs
                .iter_mut()
                .zip(&above.factor)
                .filter(|(_, factor)| **factor == 0.0)
                .for_each(|(slope, _)| *slope = 0.0);
        }
    }
}

fn transform(panel: &Panel, column: usize) -> Option<&BoxCox> {
    panel.box_cox.iter().find(|term| term.column == column)
}

/// The data of a column in each cell or, for a Box-Cox term, its factor.
fn values(panel: &Panel, column: usize) -> Vec<f64> {
    if let Some(constant) = column.checked_sub(panel.columns) {
        return panel.cells().map(|(_, j)| f64::from(j == panel.constants[constant])).collect();
    }
    let of = |task: usize| {
        let gaps = panel.rows_of(task).map(|row| panel.differences[row * panel.columns + column]);
        std::iter::once(0.0).chain(gaps).map(move |gap| panel.levels[task * panel.columns + column] + gap)
    };
    transform(panel, column)
        .map_or_else(|| (0..panel.tasks()).flat_map(of).collect(), |term| term.factor.clone())
}
