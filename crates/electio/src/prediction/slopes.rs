//! The slopes of a design's columns in the attribute that a coefficient stands for.

use electio_likelihood::{CurveData, Panel};

use crate::design::Design;

/// How the terms of each alternative change with its own attribute. All lists are in the order of
/// [`Design::cells`].
pub(crate) struct Slopes {
    /// The index of the coefficient.
    coefficient: usize,
    pub(super) columns: Vec<ColumnSlopes>,
    /// Whether each alternative in each task has the attribute, through a term of the coefficient.
    pub applies: Vec<bool>,
    /// The unit of the attribute, in words.
    pub unit: String,
}

pub(super) struct ColumnSlopes {
    pub column: usize,
    /// The slopes of its data. For a curve, 1 over the distance between the two below where they differ, and else 0.
    pub data: Vec<f64>,
    /// The index of its curve, and that at a lower and at a higher attribute. Its slope depends on the coefficients.
    pub curve: Option<(usize, [CurveData<'static>; 2])>,
}

impl Slopes {
    /// Slopes of 0, to add differences to.
    pub fn zero(design: &Design, coefficient: usize) -> Self {
        let panel = design.choices();
        let cells = panel.cell_count();
        let is_derivative = |column: &usize| {
            panel.curves.iter().any(|own| own.columns.contains(column) && own.columns.start != *column)
        };
        let empty = |column: usize| {
            let curve = panel
                .curve_at(column)
                .map(|index| (index, [(); 2].map(|()| whole(panel, index).into_owned())));
            ColumnSlopes { column, data: vec![0.0; cells], curve }
        };
        // The scale multiplies the slopes of both attributes alike.
        let columns =
            (0..panel.columns).filter(|own| !is_derivative(own) && !panel.scale_columns().contains(own));
        Self {
            coefficient,
            columns: columns.map(empty).collect(),
            applies: vec![false; cells],
            unit: String::new(),
        }
    }

    /// Takes the central differences of a design with lower and one with higher data, in the cells that have a step.
    pub fn add_differences(&mut self, designs: &[Design; 2], steps: &[f64]) {
        self.columns.iter_mut().for_each(|column| column.add(designs.each_ref().map(Design::choices), steps));
    }

    /// Keeps the cells in which a term of the coefficient moves or, if it multiplies none, a term that holds it. A
    /// cell on a knot, where two levels move, belongs to neither.
    pub fn where_it_applies(mut self, design: &Design, unit: String) -> Self {
        let (description, k, cells) = (&design.description, self.coefficient, 0..self.applies.len());
        let factors = |own: &ColumnSlopes| design.model.terms[own.column].iter().copied();
        let multiplies_any = description.terms.iter().any(|term| term.coefficients.contains(&k));
        let is_own = |own: &&ColumnSlopes| {
            let in_curve = own
                .curve
                .iter()
                .flat_map(|(index, _)| design.choices().curves[*index].formula.coefficients());
            let mut inside = factors(own).flat_map(|factor| description.sources(factor)).chain(in_curve);
            if multiplies_any {
                factors(own).any(|factor| factor == k)
            } else {
                inside.any(|other| other == k)
            }
        };
        let declared = |k: usize| &description.coefficients[k].declared;
        let is_other_level =
            |own: &&ColumnSlopes| factors(own).any(|other| other != k && declared(other) == declared(k));
        let own: Vec<_> = self.columns.iter().filter(is_own).collect();
        let levels: Vec<_> = self.columns.iter().filter(is_other_level).collect();
        let moves = |columns: &[&ColumnSlopes], cell: usize| columns.iter().any(|own| own.moves(cell));
        let applies: Vec<bool> =
            cells.clone().map(|cell| moves(&own, cell) && !moves(&levels, cell)).collect();
        self.columns.retain(|column| cells.clone().any(|cell| applies[cell] && column.moves(cell)));
        Self { applies, unit, ..self }
    }

    /// Gives the one column that moves a slope of 1.
    pub fn normalise(&mut self) {
        self.columns[0].data.fill(1.0);
    }

    /// The slopes in all that the coefficient multiplies; `None` if several columns leave that open.
    pub fn in_multiplicand(design: &Design, coefficient: usize, has_amounts: bool) -> Option<Self> {
        let panel = design.choices();
        let own =
            (0..design.model.terms.len()).filter(|&column| design.model.terms[column].contains(&coefficient));
        let mut columns: Vec<_> =
            own.map(|column| ColumnSlopes { column, data: values(panel, column), curve: None }).collect();
        let applies = if let [only] = &mut columns[..] {
            let mut holds = vec![false; panel.alternatives];
            panel.cells().zip(&only.data).for_each(|((_, j), &value)| holds[j] |= value != 0.0);
            only.data.fill(1.0);
            panel.cells().map(|(_, j)| holds[j]).collect()
        } else if columns.is_empty()
            || has_amounts
            || columns.iter().any(|own| panel.curve_at(own.column).is_some())
        {
            return None;
        } else {
            // A dummy adds the whole of each of its terms.
            (0..panel.cell_count()).map(|cell| columns.iter().any(|own| own.moves(cell))).collect()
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
            only.curve.is_none() && slopes.all(|slope| (slope - first).abs() <= 1e-5 * first.abs());
        let mut factors = design.model.terms[only.column].clone();
        factors.remove(factors.iter().position(|&k| k == self.coefficient)?);
        is_constant.then_some(factors)
    }
}

impl ColumnSlopes {
    fn moves(&self, cell: usize) -> bool {
        self.data[cell] != 0.0
    }

    /// Takes the central differences of two panels, in the cells that have a step.
    fn add(&mut self, panels: [&Panel; 2], steps: &[f64]) {
        let cells = (0..steps.len()).filter(|&cell| steps[cell] > 0.0);
        let Some((index, ends)) = &mut self.curve else {
            let [below, above] = panels.map(|panel| values(panel, self.column));
            for cell in cells {
                // A value is a sum of a level and a difference, whose rounding must not pass for a slope.
                let change = above[cell] - below[cell];
                self.data[cell] = if change.abs() > 1e-12 * (1.0 + above[cell].abs()) {
                    0.5 * change / steps[cell]
                } else {
                    0.0
                };
            }
            return;
        };
        let [below, above] = panels.map(|panel| whole(panel, *index));
        for cell in cells {
            for (end, from) in ends.iter_mut().zip([&below, &above]) {
                end.factor.to_mut()[cell] = from.factor[cell];
                end.data.iter_mut().zip(&from.data).for_each(|(to, from)| to.to_mut()[cell] = from[cell]);
            }
            let data_move = above.factor[cell] != 0.0
                && below.data.iter().zip(&above.data).any(|(a, b)| a[cell] != b[cell]);
            self.data[cell] =
                if data_move || below.factor[cell] != above.factor[cell] { 0.5 / steps[cell] } else { 0.0 };
        }
    }
}

/// The numbers of a curve in all cells.
fn whole(panel: &Panel, curve: usize) -> CurveData<'_> {
    panel.curves[curve].data_in(panel, 0..panel.tasks())
}

/// The data of a column in each cell or, for a curve, its factor.
fn values(panel: &Panel, column: usize) -> Vec<f64> {
    if let Some(constant) = column.checked_sub(panel.columns) {
        return panel.cells().map(|(_, j)| f64::from(j == panel.constants[constant])).collect();
    }
    let of = |task: usize| {
        let gaps = panel.differences_in(task, column);
        std::iter::once(0.0).chain(gaps).map(move |gap| panel.levels[task * panel.columns + column] + gap)
    };
    panel.curve_at(column).map_or_else(
        || (0..panel.tasks()).flat_map(of).collect(),
        |index| panel.curves[index].factor.iter(panel).collect(),
    )
}
