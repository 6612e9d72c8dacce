//! Each task at each draw of the coefficients, the slopes of regret there, and the profundity of regret.

use electio_likelihood::{FixedDraws, Likelihood, Regret, Rule, Setting};
use electio_numerics::sequence::Sequence;
use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::range::Range;
use super::shares::total_weight;
use super::uncertainty::{Difference, Quantity};
use crate::design::Design;
use crate::error::{Error, Result};
use crate::fit::Fit;

/// Random coefficients get enough draws for about this many pairs of a task and a draw.
const CASES: usize = 1 << 15;

/// How much regret a fit implies. Its fields are the keys of `electio profundity --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profundity {
    /// Each attribute that regret compares, in each class that follows it.
    pub attributes: Vec<AttributeProfundity>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// The profundity of regret in one attribute: 0 if gains and losses count alike, and 1 if only losses do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AttributeProfundity {
    /// Its coefficient.
    pub name: String,
    /// The latent class, if there are several.
    pub class: Option<String>,
    /// The profundity.
    #[serde(flatten)]
    pub value: Quantity,
}

/// One task at one draw of the coefficients.
pub(super) struct Case<'a> {
    design: &'a Design,
    differences: &'a [f64],
    class: usize,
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

    /// What the terms in `columns` add to each available alternative, less what they add to the first.
    fn attribute(&self, columns: &[usize], values: &mut Vec<f64>) {
        let panel = &self.design.panel;
        let value = |row: usize| {
            columns
                .iter()
                .map(|&c| self.multiplier(c) * self.differences[row * panel.columns + c])
                .sum::<f64>()
        };
        values.clear();
        values.extend(std::iter::once(0.0).chain(panel.rows_of(self.task).map(value)));
    }

    /// The slope of regret in a rival's lead.
    fn slope(&self, regret: &Regret, lead: f64) -> f64 {
        let [mu, gamma] = [regret.mu, regret.gamma].map(|setting| match setting {
            Setting::Constant(value) => value,
            Setting::Coefficient(k) => self.coefficients[k],
        });
        (1.0 + gamma * (-lead / mu).min(700.0).exp()).recip()
    }

    /// For each available alternative, the slope of its value in an attribute of its own, from the slopes of some
    /// columns in each cell. It is NaN where pure regret is flat.
    pub fn marginal_values(
        &self,
        columns: &[(usize, Vec<f64>)],
        scratch: &mut Vec<f64>,
        values: &mut Vec<f64>,
    ) {
        let cells = self.design.panel.cells_of(self.task);
        let count = cells.len();
        values.clear();
        values.resize(count, 0.0);
        for (column, slopes) in columns {
            let compared = (self.regret()).and_then(|regret| {
                Some((regret, regret.attributes.iter().find(|own| own.contains(column))?))
            });
            compared.inspect(|(_, columns)| self.attribute(columns, scratch));
            let pull = |i: usize, regret: &Regret| {
                let sum: f64 =
                    (0..count).filter(|&j| j != i).map(|j| self.slope(regret, scratch[j] - scratch[i])).sum();
                if sum < 1e-100 {
                    0.0
                } else {
                    sum * regret.size_correction.map_or(1.0, |size| size / count as f64)
                }
            };
            let multiplier = self.multiplier(*column);
            for (i, (value, slope)) in values.iter_mut().zip(&slopes[cells.clone()]).enumerate() {
                *value += multiplier * slope * compared.map_or(1.0, |(regret, _)| pull(i, regret));
            }
        }
        let has_effect = columns.iter().any(|(column, _)| self.multiplier(*column) != 0.0);
        values.iter_mut().filter(|value| has_effect && **value == 0.0).for_each(|value| *value = f64::NAN);
    }
}

pub(super) fn each_case(design: &Design, theta: &[f64], mut visit: impl FnMut(&Case)) {
    let (likelihood, panel) = (Likelihood::new(&design.model, &design.panel), &design.panel);
    let (priors, differences) = (likelihood.class_priors(theta), &panel.differences_at(theta));
    let (people, mut coefficients): (Vec<usize>, Vec<f64>) = ((0..panel.persons()).collect(), Vec::new());
    for (class, own) in design.model.classes.iter().enumerate() {
        // A person's tasks take different draws, or the cases would hold only a few for each person.
        let [count, rounds] = [CASES / panel.tasks(), panel.tasks().div_ceil(people.len())]
            .map(|least| if own.dimensions() == 0 { 1 } else { least.next_power_of_two() });
        let draws = FixedDraws { sequence: Sequence::Sobol, count: count * rounds, seed: 1 };
        let values = likelihood.draw_coefficients(theta, class, &people, draws);
        for &person in &people {
            let weight = panel.weights[person] * priors[person][class] / count as f64;
            let tasks = panel.tasks_of(person).flat_map(|task| std::iter::repeat_n(task, count));
            for (nth, task) in tasks.enumerate() {
                let draw = person * draws.count + nth % draws.count;
                coefficients.clear();
                coefficients.extend(values.iter().map(|values| values.get(draw).copied().unwrap_or(0.0)));
                visit(&Case { design, differences, class, task, coefficients: &coefficients, weight });
            }
        }
    }
}

/// The profundity of regret (van Cranenburgh, Guevara and Chorus 2015) on the rows that `keep`, or else the
/// model's own filter, selects.
///
/// # Errors
/// As for [`predict`](super::predict), and if the model has no regret.
pub fn profundity(fit: &Fit, table: &Table, keep: Option<&str>) -> Result<Profundity> {
    let fitted = Fitted::new(fit)?;
    let applied = fitted.on(table, keep)?;
    let (design, count) = (&applied.design, applied.design.compared.len());
    if count == 0 {
        return Err(
            Error::input("a utility model has no regret").with_help("estimate it with rule = \"mu-rrm\"")
        );
    }
    let total = total_weight(&design.panel);
    let function = |theta: &[f64]| {
        let (mut sums, mut values) = (vec![(0.0, 0.0); design.classes.len() * count], Vec::new());
        each_case(design, theta, |case| {
            let Some(regret) = case.regret() else { return };
            for (columns, (sum, pairs)) in regret.attributes.iter().zip(&mut sums[case.class * count..]) {
                case.attribute(columns, &mut values);
                let leads = (0..values.len())
                    .flat_map(|i| (0..i).map(move |j| (i, j)))
                    .map(|(i, j)| (values[i] - values[j]).abs());
                for lead in leads.filter(|&lead| lead > 1e-14) {
                    *sum += case.weight / total * (case.slope(regret, lead) - case.slope(regret, -lead));
                    *pairs += case.weight / total;
                }
            }
        });
        sums.iter().map(|&(sum, pairs)| if pairs > 0.0 { sum / pairs } else { 0.0 }).collect::<Vec<f64>>()
    };
    let values =
        Quantity::all(&function(fitted.theta), &fitted.uncertainty.errors(Difference::Forward, function));
    let attribute = |(index, value): (usize, Quantity)| AttributeProfundity {
        name: design.compared[index % count].clone(),
        class: (design.classes.len() > 1).then(|| design.classes[index / count].clone()),
        value: value.within(Range::SHARE),
    };
    let has_regret =
        |(index, _): &(usize, Quantity)| design.model.classes[index / count].rule != Rule::Utility;
    let attributes = values.into_iter().enumerate().filter(has_regret).map(attribute).collect();
    Ok(Profundity { attributes, notes: applied.notes })
}
