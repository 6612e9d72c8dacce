//! The slopes of a design's columns in the attribute that a coefficient stands for.

use electio_likelihood::{BoxCox, Panel};

use crate::design::Design;

/// How the terms of each alternative change with its own attribute. All lists are in the order of
/// [`Design::cells`].
pub(crate) struct Slopes {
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

impl Slopes {
    /// Slopes of 0, to add differences to.
    pub fn zero(Design { panel, .. }: &Design, coefficient: usize) -> Self {
        let cells = panel.cells().count();
        let is_derivative = |column: usize| {
            panel.box_cox.iter().any(|term| (1..3).contains(&column.wrapping_sub(term.column)))
        };
        let empty = |column: usize| ColumnSlopes {
            column,
            data: vec![0.0; cells],
            logs: vec![0.0; transform(panel, column).map_or(0, |_| cells)],
        };
        let columns = (0..panel.columns).filter(|&column| !is_derivative(column)).map(empty).collect();
        Self { coefficient, columns, applies: vec![false; cells], unit: String::new() }
    }

    /// Takes the central differences of a design with lower and one with higher data, in the cells that have a step.
    pub fn add_differences(&mut self, designs: &[Design; 2], steps: &[f64]) {
        self.columns
            .iter_mut()
            .for_each(|column| column.add(designs.each_ref().map(|own| &own.panel), steps));
    }

    /// Keeps the cells in which a term of the coefficient moves.
    pub fn where_it_applies(mut self, design: &Design, unit: String) -> Self {
        let own =
            self.columns.iter().filter(|own| design.model.terms[own.column].contains(&self.coefficient));
        let (own, cells): (Vec<_>, _) = (own.collect(), 0..self.applies.len());
        let applies: Vec<bool> = cells.clone().map(|cell| own.iter().any(|own| own.moves(cell))).collect();
        self.columns.retain(|column| cells.clone().any(|cell| applies[cell] && column.moves(cell)));
        Self { applies, unit, ..self }
    }

    /// Gives the one column that moves a slope of 1.
    pub fn normalise(&mut self) {
        self.columns[0].data.fill(1.0);
    }

    /// The slopes in all that the coefficient multiplies; `None` if several columns leave that open.
    pub fn in_multiplicand(design: &Design, coefficient: usize, has_amounts: bool) -> Option<Self> {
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
        let unit = format!("what `{}` multiplies", design.description.coefficients[coefficient].name);
        Some(Self { coefficient, columns, applies, unit })
    }

    /// If the attribute acts through one product of coefficients at a constant slope, the others of that product.
    pub fn other_factors(&self, design: &Design) -> Option<Vec<usize>> {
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
    pub fn at(&self, Design { panel, .. }: &Design, theta: &[f64]) -> Vec<(usize, Vec<f64>)> {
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
