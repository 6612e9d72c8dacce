//! What only regret has: rates of substitution that depend on the choice set, and the profundity of regret.

use electio_likelihood::{FixedDraws, Likelihood, Panel, Regret, Rule, Setting};
use electio_numerics::sequence::Sequence;
use electio_table::Table;
use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::population::Weighted;
use super::shares::total_weight;
use super::uncertainty::{Difference, Quantity};
use super::wtp::{Quantile, SHARES, quantiles};
use crate::design::Design;
use crate::error::{Error, Result};
use crate::fit::Fit;

/// Random coefficients get enough draws for about this many pairs of a task and a draw.
const CASES: usize = 1 << 15;

/// The marginal rate of substitution over a sample's choice sets: the change in one attribute that leaves an
/// alternative's regret as it was, for each unit of another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Substitution {
    /// The alternative; `None` for all that have both attributes.
    pub alternative: Option<String>,
    /// Its median.
    pub median: Quantity,
    /// Its quantiles.
    pub quantiles: Vec<Quantile>,
    /// The share of cases that are left out because one attribute causes no regret there, as under pure regret.
    pub share_undefined: f64,
}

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
struct Case<'a> {
    design: &'a Design,
    differences: &'a [f64],
    class: usize,
    task: usize,
    coefficients: &'a [f64],
    /// The weights of all cases add up to that of the tasks.
    weight: f64,
}

impl Case<'_> {
    fn regret(&self) -> Option<&Regret> {
        if let Rule::Regret(regret) = &self.design.model.classes[self.class].rule {
            Some(regret)
        } else {
            None
        }
    }

    /// What the terms in `columns` add to each available alternative, less what they add to the first.
    fn attribute(&self, columns: &[usize], values: &mut Vec<f64>) {
        let (panel, terms) = (&self.design.panel, &self.design.model.terms);
        let multiplier = |column: usize| terms[column].iter().map(|&k| self.coefficients[k]).product::<f64>();
        let value = |row: usize| {
            columns.iter().map(|&c| multiplier(c) * self.differences[row * panel.columns + c]).sum::<f64>()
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

    /// For each available alternative, the slope of its value in its own data of a column; NaN if it is flat.
    fn marginal_values(&self, column: usize, scratch: &mut Vec<f64>, slopes: &mut Vec<f64>) {
        let coefficient = self.coefficients[self.design.model.terms[column][0]];
        let count = self.design.panel.cells_of(self.task).len();
        slopes.clear();
        let compared = self
            .regret()
            .and_then(|regret| Some((regret, regret.attributes.iter().find(|own| own.contains(&column))?)));
        let Some((regret, columns)) = compared else { return slopes.resize(count, coefficient) };
        self.attribute(columns, scratch);
        let factor = coefficient * regret.size_correction.map_or(1.0, |size| size / count as f64);
        slopes.extend((0..count).map(|i| {
            let sum: f64 =
                (0..count).filter(|&j| j != i).map(|j| self.slope(regret, scratch[j] - scratch[i])).sum();
            if sum < 1e-100 { f64::NAN } else { factor * sum }
        }));
    }
}

fn each_case(design: &Design, theta: &[f64], mut visit: impl FnMut(&Case)) {
    let (likelihood, panel) = (Likelihood::new(&design.model, &design.panel), &design.panel);
    let (priors, differences) = (likelihood.class_priors(theta), &panel.differences_at(theta));
    let people: Vec<usize> = (0..panel.persons()).collect();
    for (class, own) in design.model.classes.iter().enumerate() {
        let count = if own.dimensions() == 0 { 1 } else { (CASES / panel.tasks()).next_power_of_two() };
        let values = likelihood.draw_coefficients(
            theta,
            class,
            &people,
            FixedDraws { sequence: Sequence::Sobol, count, seed: 1 },
        );
        for draw in 0..people.len() * count {
            let person = draw / count;
            let coefficients: &Vec<f64> =
                &values.iter().map(|values| values.get(draw).copied().unwrap_or(0.0)).collect();
            let weight = panel.weights[person] * priors[person][class] / count as f64;
            panel
                .tasks_of(person)
                .for_each(|task| visit(&Case { design, differences, class, task, coefficients, weight }));
        }
    }
}

/// Whether each alternative ever has data in a column.
fn holders(panel: &Panel, column: usize) -> Vec<bool> {
    let mut holds = vec![false; panel.alternatives];
    let transform = panel.box_cox.iter().find(|term| term.column == column);
    for task in 0..panel.tasks() {
        let differences = panel.rows_of(task).map(|row| panel.differences[row * panel.columns + column]);
        let values = std::iter::once(0.0)
            .chain(differences)
            .map(|gap| panel.levels[task * panel.columns + column] + gap);
        for ((alternative, cell), value) in panel.available(task).zip(panel.cells_of(task)).zip(values) {
            holds[alternative] |= transform.map_or(value, |term| term.factor[cell]) != 0.0;
        }
    }
    holds
}

/// The rate of substitution between what two coefficients multiply; none unless each has a term of its own.
pub(super) fn substitution(
    fitted: &Fitted,
    design: &Design,
    pair: [usize; 2],
    scale: f64,
) -> Vec<Substitution> {
    let panel = &design.panel;
    let [Some(a), Some(b)] = pair.map(|k| design.model.terms.iter().position(|term| *term == [k])) else {
        return Vec::new();
    };
    let has_both: Vec<bool> = holders(panel, a).iter().zip(holders(panel, b)).map(|(a, b)| *a && b).collect();
    let rates = |theta: &[f64]| {
        let mut rates = vec![Vec::new(); panel.alternatives + 1];
        let (mut scratch, mut above, mut below) = Default::default();
        each_case(design, theta, |case| {
            case.marginal_values(a, &mut scratch, &mut above);
            case.marginal_values(b, &mut scratch, &mut below);
            for (i, alternative) in
                panel.available(case.task).enumerate().filter(|(_, j)| has_both[*j] && above.len() > 1)
            {
                [0, alternative + 1]
                    .into_iter()
                    .for_each(|group| rates[group].push((above[i] / below[i], case.weight)));
            }
        });
        rates
    };
    let undefined = |rates: Vec<(f64, f64)>| {
        let weight = |all: bool| {
            rates.iter().filter(|rate| all || !rate.0.is_finite()).map(|rate| rate.1).sum::<f64>()
        };
        weight(false) / weight(true) + 0.0
    };
    let names = std::iter::once(None).chain(design.alternatives.iter().cloned().map(Some));
    let found = quantiles(fitted, scale, |theta| rates(theta).into_iter().map(Weighted::new).collect());
    (names.zip(found).zip(rates(fitted.theta).into_iter().map(undefined)))
        .map(|((alternative, quantiles), share_undefined)| Substitution {
            alternative,
            median: quantiles[SHARES.len() / 2].value,
            quantiles,
            share_undefined,
        })
        .filter(|rate| rate.median.estimate.is_finite())
        .collect()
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
        value: value.as_share(),
    };
    let has_regret =
        |(index, _): &(usize, Quantity)| design.model.classes[index / count].rule != Rule::Utility;
    let attributes = values.into_iter().enumerate().filter(has_regret).map(attribute).collect();
    Ok(Profundity { attributes, notes: applied.notes })
}
