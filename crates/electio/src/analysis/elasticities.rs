//! Elasticities and marginal effects of market shares in the columns of the data.
//!
//! Each task's slopes are central differences of its prediction, through the rebuilt design. So they pass through
//! variables, transforms, covariates and class membership, under any rule.

use electio_likelihood::FixedDraws;
use electio_table::{Column, Table};
use serde::{Deserialize, Serialize};

use super::fitted::{Applied, Fitted};
use super::inputs::{Inputs, is_step};
use super::shares::{probabilities, shares};
use super::uncertainty::{Difference, Quantity, slope_draws};
use crate::design::{Design, Sample, find_alternative};
use crate::error::{Error, Result, listing};
use crate::fit::Fit;
use crate::progress::{Progress, Silent};
use crate::spec::expression::ALTERNATIVE;
use crate::spec::{Expr, Function, Spec};

/// The step of a difference, relative to the value.
const STEP: f64 = 1e-4;

/// Which elasticities to find.
#[derive(Clone)]
pub struct ElasticityOptions<'a> {
    /// The columns of the data; if empty, all in which the model has a slope.
    pub columns: Vec<String>,
    /// In long data, the alternatives whose rows change, one at a time; if empty, all.
    pub of: Vec<String>,
    /// The rows to use, in place of the model's own `keep`.
    pub keep: Option<String>,
    /// The draws for each person, if not the default.
    pub draws: Option<usize>,
    /// The watcher of the work.
    pub progress: &'a dyn Progress,
}

impl Default for ElasticityOptions<'_> {
    fn default() -> Self {
        Self { columns: Vec::new(), of: Vec::new(), keep: None, draws: None, progress: &Silent }
    }
}

/// How shares respond to the data. Its fields are the keys of `electio elasticities --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Elasticities {
    /// The effect of each column on each share.
    pub effects: Vec<Effect>,
    /// What to know about the figures.
    pub notes: Vec<String>,
}

/// The response of one share to one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    /// The column.
    pub column: String,
    /// In long data, the alternative on whose rows it changes; `None` if it changes on all.
    pub of: Option<String>,
    /// The alternative whose share responds.
    pub alternative: String,
    /// Whether the change is in that alternative's own utility. If not, this is a cross effect.
    pub direct: bool,
    /// The per cent by which the share changes when the column rises by 1%. It is the mean of the tasks'
    /// elasticities, weighted by probability.
    pub elasticity: Quantity,
    /// The change in the share, as a fraction, for each unit of the column.
    pub marginal_effect: Quantity,
}

/// Finds the elasticities and marginal effects of the shares in a table.
///
/// # Errors
/// As for [`predict`](super::predict), and if the model has no slope in a named column.
pub fn elasticities(fit: &Fit, table: &Table, options: &ElasticityOptions) -> Result<Elasticities> {
    let fitted = Fitted::new(fit)?;
    let base = fitted.on(table, options.keep.as_deref())?;
    let (draws, names) = (fitted.draws(options.draws)?, &base.design.alternatives);
    let mut result = Elasticities { effects: Vec::new(), notes: base.notes.clone() };
    for column in columns(&base, &options.columns)? {
        let (spec, sample) = freeze_steps(&base, &column, &mut result.notes)?;
        let values = table.column(&column)?.map_or(&[][..], Column::numbers);
        for of in row_groups(&base, values, &options.of)? {
            options.progress.update(&format!("elasticities in {column}"));
            if options.progress.is_cancelled() {
                return Err(Error::interrupted());
            }
            let nudge = |at_zero| Nudge::new(&fitted, &spec, &sample, (&column, values), of, at_zero);
            let nudge = nudge(true).or_else(|_| {
                let note = format!("The model has no slope where `{column}` is 0; such tasks add nothing to its marginal effects.");
                result.notes.extend((!result.notes.contains(&note)).then_some(note));
                nudge(false)
            })?;
            let few = slope_draws(draws, sample.persons());
            let errors = fitted.uncertainty.errors(Difference::Forward, |theta| nudge.responses(theta, few));
            let responses = Quantity::all(&nudge.responses(fitted.theta, draws), &errors);
            let effect = |(j, alternative): (usize, &String)| Effect {
                column: column.clone(),
                of: of.map(|of| names[of].clone()),
                alternative: alternative.clone(),
                direct: of.is_none_or(|of| of == j)
                    && Inputs::new(&base.spec, false).with_utility(alternative).has_column(&column),
                elasticity: responses[j],
                marginal_effect: responses[names.len() + j],
            };
            // An alternative that is never available has no share to respond.
            result.effects.extend(
                names.iter().enumerate().map(effect).filter(|effect| effect.elasticity.estimate.is_finite()),
            );
        }
    }
    Ok(result)
}

/// The columns that were asked for, or else all that have a slope.
fn columns(base: &Applied, wanted: &[String]) -> Result<Vec<String>> {
    let inputs = |through_steps| Inputs::new(&base.spec, through_steps).with_model(&base.design.alternatives);
    let (mut smooth, all) = (inputs(false), inputs(true));
    smooth.columns.retain(|name| matches!(base.sample.table().column(name), Ok(Some(_))));
    let Some(name) = wanted.iter().find(|name| !smooth.has_column(name)) else {
        return Ok(if wanted.is_empty() { smooth.columns } else { wanted.to_vec() });
    };
    let choose = format!("name one of {}", listing(&smooth.columns));
    Err(if all.variables.contains(name) {
        Error::input(format!("`{name}` is a variable, but elasticities are in columns of the data"))
            .with_help(choose)
    } else if all.has_column(name) && base.sample.scope().knows(name) {
        Error::input(format!("only comparisons and dummies use `{name}`, so the model has no slope in it"))
            .with_help(format!("see the effect of a step with predict --set \"{name} = ...\""))
    } else {
        Error::input(format!("the model uses no column `{name}` of these data"))
            .with_help(choose)
            .with_suggestion(name, &smooth.columns)
    })
}

/// The alternatives whose rows change in turn. `None` is all rows, for a column with one value in each task.
fn row_groups(base: &Applied, values: &[f64], wanted: &[String]) -> Result<Vec<Option<usize>>> {
    let (sample, names) = (&base.sample, base.sample.alternatives());
    if !wanted.is_empty() && !base.spec.data.is_long() {
        return Err(Error::input("only long data have rows of one alternative")
            .with_help("name that alternative's column"));
    }
    let wanted = wanted.iter().map(|name| find_alternative(name, names)).collect::<Result<Vec<_>>>()?;
    let bits = |row: &u32| values[*row as usize].to_bits();
    if (0..sample.tasks())
        .map(|task| sample.rows(task))
        .all(|rows| rows.iter().all(|row| bits(row) == bits(&rows[0])))
    {
        return Ok(vec![None]);
    }
    let mut offered = vec![false; names.len()];
    (0..sample.tasks()).flat_map(|task| sample.available(task)).for_each(|&j| offered[j as usize] = true);
    Ok((0..names.len())
        .filter(|&j| offered[j] && (wanted.is_empty() || wanted.contains(&j)))
        .map(Some)
        .collect())
}

/// The model with each comparison that reads `column` replaced by a column of its present values. Else a value
/// that lies on a threshold would cross it, and the jump would pass for an enormous slope.
fn freeze_steps(base: &Applied, column: &str, notes: &mut Vec<String>) -> Result<(Spec, Sample)> {
    let (names, steps) = (&base.design.alternatives, std::cell::RefCell::new(Vec::new()));
    let cases = |part: &Expr| &names[..if part.mentions_alternative() { names.len() } else { 1 }];
    let freeze = |part: &Expr| {
        if !is_step(part) {
            return None;
        }
        let mut inputs = Inputs::new(&base.spec, true);
        cases(part).iter().for_each(|name| inputs.add(&part.for_alternative(name)));
        if !inputs.has_column(column) {
            return Some(part.clone());
        }
        let frozen = |value: &Expr| {
            // Brackets keep the name apart from that of the column itself.
            let name = if let Expr::Name(name) = value { format!("({name})") } else { value.to_string() };
            steps.borrow_mut().push((name.clone(), value.clone()));
            Expr::Name(name)
        };
        Some(match part {
            Expr::Call(Function::Dummies, arguments) => {
                Expr::Call(Function::Dummies, [&[frozen(&arguments[0])], &arguments[1..]].concat())
            }
            _ => frozen(part),
        })
    };
    let mut spec = base.spec.clone();
    let used = Inputs::new(&base.spec, true).with_model(names).variables;
    let variables = spec.data.variables.iter_mut().filter(|(name, _)| used.contains(name));
    let expressions = (spec.utilities.iter_mut().chain(variables).map(|(_, expression)| expression))
        .chain(spec.coefficients.iter_mut().flat_map(|coefficient| &mut coefficient.covariates))
        .chain(spec.classes.iter_mut().filter_map(|class| class.membership.as_mut()));
    expressions.for_each(|expression| *expression = expression.replace(&freeze));

    let mut table = base.sample.table().clone();
    for (name, step) in steps.borrow().iter() {
        for alternative in cases(step) {
            // In a variable that has the name of a column, that name means the column.
            let own = base.spec.data.variables.iter().find(|(own, definition)| {
                step.names().contains(&own.as_str()) && definition.find(&|part| part == step).is_some()
            });
            let mut data = base.spec.data.clone();
            data.variables.retain(|variable| Some(variable) != own);
            // An alternative that is not on offer may lack its columns.
            let scope = crate::spec::Scope::new(base.sample.table(), &data);
            let Ok(formula) = scope.bind(&step.for_alternative(alternative), "") else { continue };
            table = table
                .with_column(name.replace(ALTERNATIVE, alternative), Column::from_numbers(formula.column()));
        }
    }
    if !steps.borrow().is_empty() {
        notes.push(format!(
            "Comparisons and dummies of `{column}` are held as they are; a scenario shows their jumps."
        ));
    }
    Ok((spec, base.sample.with_table(table)))
}

/// The designs with one column a little lower and a little higher.
struct Nudge {
    designs: [Design; 2],
    /// For each task, the column's value and the reciprocal of the distance between the designs; else zeros.
    tasks: Vec<(f64, f64)>,
}

impl Nudge {
    /// Without `at_zero`, values of 0 stay, as a root or a Box-Cox transform needs.
    fn new(
        fitted: &Fitted,
        spec: &Spec,
        sample: &Sample,
        (column, values): (&str, &[f64]),
        of: Option<usize>,
        at_zero: bool,
    ) -> Result<Self> {
        let rows = |task: usize| {
            let offers = sample.available(task).iter().zip(sample.rows(task));
            let own = offers
                .filter(move |(j, _)| of.is_none_or(|of| of == **j as usize))
                .map(|(_, &row)| row as usize);
            own.filter(|&row| values[row].is_finite())
        };
        // A low quantile of the sizes ignores codes such as 1e9 for an alternative that is not available.
        let mut sizes: Vec<f64> = (0..sample.tasks())
            .flat_map(rows)
            .map(|row| values[row].abs())
            .filter(|&size| size > 0.0)
            .collect();
        let lower = sizes.len() / 10;
        let small =
            if sizes.is_empty() { 1.0 } else { *sizes.select_nth_unstable_by(lower, f64::total_cmp).1 };
        let (mut steps, mut tasks) = (vec![0.0; values.len()], vec![(0.0, 0.0); sample.tasks()]);
        for (task, own) in tasks.iter_mut().enumerate() {
            for row in rows(task).filter(|&row| at_zero || values[row] != 0.0) {
                steps[row] =
                    STEP * if values[row] == 0.0 { small } else { values[row].abs().max(1e-3 * small) };
                *own = (values[row], 0.5 / steps[row]);
            }
        }
        let design = |side: f64| {
            let moved = values.iter().zip(&steps).map(|(value, step)| value + side * step).collect();
            fitted.design(
                spec,
                &sample.with_table(sample.table().with_column(column, Column::from_numbers(moved))),
            )
        };
        Ok(Self { designs: [design(-1.0)?, design(1.0)?], tasks })
    }

    /// The elasticity of each share, and then its marginal effect.
    fn responses(&self, theta: &[f64], draws: FixedDraws) -> Vec<f64> {
        let [below, above] = self.designs.each_ref().map(|design| probabilities(design, theta, draws));
        let panel = &self.designs[0].panel;
        let mean = |value: &dyn Fn(usize, (f64, f64)) -> f64| {
            let cells = self
                .tasks
                .iter()
                .enumerate()
                .flat_map(|(task, &own)| panel.cells_of(task).map(move |cell| value(cell, own)));
            shares(panel, &cells.collect::<Vec<_>>())
        };
        let levels = mean(&|cell, _| (above[cell] + below[cell]) / 2.0);
        let relative = mean(&|cell, (x, factor)| (above[cell] - below[cell]) * factor * x);
        let marginal = mean(&|cell, (_, factor)| (above[cell] - below[cell]) * factor);
        relative.iter().zip(levels).map(|(slope, level)| slope / level).chain(marginal).collect()
    }
}
