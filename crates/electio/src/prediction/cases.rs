//! Each task at each draw of the coefficients, and the slopes of utility and regret there.

use std::cell::RefCell;

use electio_likelihood::{CurveData, CurveEvaluator, FixedDraws, Likelihood, Regret, Rule};
use electio_numerics::sequence::Sequence;

use super::slopes::{ColumnSlopes, Slopes};
use crate::design::Design;

/// Random coefficients get enough draws for about this many pairs of a task and a draw.
const CASES: usize = 1 << 15;

/// One task at one draw of the coefficients.
pub(crate) struct Case<'a> {
    design: &'a Design,
    /// One for each curve.
    evaluators: &'a RefCell<Vec<CurveEvaluator>>,
    pub class: usize,
    pub task: usize,
    coefficients: &'a [f64],
    /// The weights of all cases add up to that of the tasks.
    pub weight: f64,
}

impl Case<'_> {
    fn regret(&self) -> Option<&Regret> {
        if let Rule::Regret(regret) = &self.design.model.classes[self.class].rule {
            Some(regret)
        } else {
            None
        }
    }

    /// The product of the coefficients of a column.
    fn multiplier(&self, column: usize) -> f64 {
        self.design.model.terms[column].iter().map(|&k| self.coefficients[k]).product()
    }

    /// The value of `curve`, which has the formula of the panel's curve with this index, in each available alternative.
    fn curve(&self, index: usize, curve: &CurveData) -> Vec<f64> {
        self.evaluators.borrow_mut()[index].values(curve, self.coefficients).to_vec()
    }

    /// The same on the panel's own data.
    fn own_curve(&self, index: usize) -> Vec<f64> {
        let panel = self.design.choices();
        self.curve(index, &panel.curves[index].data_in(panel, self.task..self.task + 1))
    }

    /// What multiplies the values of this task.
    pub fn scale(&self) -> f64 {
        self.design.choices().scale.map_or(1.0, |index| self.own_curve(index)[0])
    }

    /// What the terms in `columns` add to each available alternative, less what they add to the first.
    fn attribute(&self, columns: &[usize], values: &mut Vec<f64>) {
        let panel = self.design.choices();
        values.clear();
        values.resize(panel.cells_of(self.task).len(), 0.0);
        for &column in columns {
            let (multiplier, gaps) = (self.multiplier(column), panel.differences_in(self.task, column));
            values[1..].iter_mut().zip(gaps).for_each(|(sum, gap)| *sum += multiplier * gap);
        }
        for (index, curve) in
            panel.curves.iter().enumerate().filter(|(_, own)| columns.contains(&own.columns.start))
        {
            let (own, multiplier) = (self.own_curve(index), self.multiplier(curve.columns.start));
            values.iter_mut().zip(&own).for_each(|(sum, value)| *sum += multiplier * (value - own[0]));
        }
    }

    /// The slope of a column in each available alternative.
    fn slopes<'s>(&self, column: &'s ColumnSlopes) -> std::borrow::Cow<'s, [f64]> {
        let cells = self.design.cells_of(self.task);
        let Some((index, ends)) = &column.curve else { return column.data[cells].into() };
        let [below, above] = ends.each_ref().map(|curve| self.curve(*index, &curve.part(cells.clone())));
        let slope = |(i, per_step): (usize, &f64)| {
            if *per_step == 0.0 { 0.0 } else { (above[i] - below[i]) * per_step }
        };
        column.data[cells].iter().enumerate().map(slope).collect()
    }

    /// The places among the available alternatives of those that regret compares.
    fn rivals(&self, regret: &Regret) -> impl Iterator<Item = usize> {
        let available = self.design.available(self.task).enumerate();
        available.filter(|(_, own)| !regret.opt_outs.contains(own)).map(|(place, _)| place)
    }

    /// Calls `visit` for each compared attribute and each pair of alternatives that differ in it, with how much more
    /// regret responds to the loss than to the gain.
    pub fn each_asymmetry(&self, values: &mut Vec<f64>, mut visit: impl FnMut(usize, f64)) {
        /// A smaller lead is rounding error.
        const TIE: f64 = 1e-14;
        let Some(regret) = self.regret() else { return };
        for (attribute, columns) in regret.attributes.iter().enumerate() {
            self.attribute(columns, values);
            let pairs = self
                .rivals(regret)
                .flat_map(|i| self.rivals(regret).take_while(move |&j| j < i).map(move |j| (i, j)));
            for lead in pairs.map(|(i, j)| (values[i] - values[j]).abs()).filter(|&lead| lead > TIE) {
                visit(
                    attribute,
                    regret.derivative(lead, self.coefficients) - regret.derivative(-lead, self.coefficients),
                );
            }
        }
    }

    /// For each available alternative, the slope of its value in an attribute of its own, from the slopes of some
    /// columns in each cell. It is NaN where pure regret is flat.
    pub fn marginal_values(
        &self,
        Slopes { columns, .. }: &Slopes,
        scratch: &mut Vec<f64>,
        values: &mut Vec<f64>,
    ) {
        let cells = self.design.choices().cells_of(self.task);
        let count = cells.len();
        values.clear();
        values.resize(count, 0.0);
        for slopes @ ColumnSlopes { column, .. } in columns {
            let compared = (self.regret()).and_then(|regret| {
                Some((regret, regret.attributes.iter().find(|own| own.contains(column))?))
            });
            compared.inspect(|(_, columns)| self.attribute(columns, scratch));
            let pull = |i: usize, regret: &Regret| {
                let sum: f64 = (self.rivals(regret))
                    .filter(|&j| j != i)
                    .map(|j| regret.derivative(scratch[j] - scratch[i], self.coefficients))
                    .sum();
                if sum < 1e-100 {
                    0.0
                } else {
                    sum * regret.size_correction.map_or(1.0, |size| size / self.rivals(regret).count() as f64)
                }
            };
            let multiplier = self.multiplier(*column);
            for (i, (value, slope)) in values.iter_mut().zip(self.slopes(slopes).iter()).enumerate() {
                *value += multiplier * slope * compared.map_or(1.0, |(regret, _)| pull(i, regret));
            }
        }
        let has_effect = columns.iter().any(|own| self.multiplier(own.column) != 0.0);
        values.iter_mut().filter(|value| has_effect && **value == 0.0).for_each(|value| *value = f64::NAN);
    }
}

/// The mean slope of the alternatives' values in an attribute, where it applies.
pub(crate) fn mean_slope(design: &Design, theta: &[f64], slopes: &Slopes) -> f64 {
    let (mut scratch, mut values, mut sum, mut total) = (Vec::new(), Vec::new(), 0.0, 0.0);
    each_case(design, theta, |case| {
        case.marginal_values(slopes, &mut scratch, &mut values);
        for (value, cell) in values.iter().zip(design.cells_of(case.task)) {
            if slopes.applies[cell] && value.is_finite() {
                sum += case.weight * value;
                total += case.weight;
            }
        }
    });
    sum / total
}

pub(crate) fn each_case(design: &Design, theta: &[f64], visit: impl FnMut(&Case)) {
    some_cases(design, theta, None, visit);
}

/// All cases or, for a rough figure, about `most` of each class.
pub(crate) fn some_cases(design: &Design, theta: &[f64], most: Option<usize>, mut visit: impl FnMut(&Case)) {
    let (likelihood, panel) = (Likelihood::new(&design.model, design.choices()), design.choices());
    let priors = likelihood.class_priors(theta);
    let evaluators =
        &RefCell::new(panel.curves.iter().map(|curve| CurveEvaluator::new(&curve.formula)).collect());
    let step = most.map_or(1, |most| (panel.tasks() / most).max(1));
    let (people, mut coefficients) = (Vec::from_iter((0..panel.persons()).step_by(step)), Vec::new());
    for (class, own) in design.model.classes.iter().enumerate() {
        // A person's tasks take different draws, or the cases would hold only a few for each person.
        let [count, rounds] =
            [most.unwrap_or(CASES) / panel.tasks(), panel.tasks().div_ceil(panel.persons())]
                .map(|least| if own.dimensions() == 0 { 1 } else { least.next_power_of_two() });
        let draws = FixedDraws { sequence: Sequence::Sobol, count: count * rounds, seed: 1 };
        let values = likelihood.draw_coefficients(theta, class, &people, draws);
        for (place, &person) in people.iter().enumerate() {
            let weight = panel.weights[person] * priors[person][class] / count as f64;
            let tasks = panel.tasks_of(person).flat_map(|task| std::iter::repeat_n(task, count));
            for (nth, task) in tasks.enumerate() {
                let draw = place * draws.count + nth % draws.count;
                coefficients.clear();
                coefficients.extend(values.iter().map(|values| values.get(draw).copied().unwrap_or(0.0)));
                visit(&Case { design, evaluators, class, task, coefficients: &coefficients, weight });
            }
        }
    }
}
