//! The design with one column of the data a little lower and a little higher, for slopes in that column.

use electio_table::Column;

use super::fitted::{Applied, Fitted};
use super::inputs::{Inputs, is_step};
use crate::design::{Design, Sample};
use crate::error::Result;
use crate::spec::expression::ALTERNATIVE;
use crate::spec::{Expr, Function, Spec};

/// The step of a difference, relative to the value.
const STEP: f64 = 1e-4;

/// The model with each comparison that reads `column` replaced by a column of its present values. Else a value
/// that lies on a threshold would cross it, and the jump would pass for an enormous slope.
pub(super) fn freeze_steps(base: &Applied, column: &str, notes: &mut Vec<String>) -> Result<(Spec, Sample)> {
    let (names, steps) = (base.sample.alternatives(), std::cell::RefCell::new(Vec::new()));
    let cases = |part: &Expr| &names[..if part.mentions_alternative() { names.len() } else { 1 }];
    let freeze = |part: &Expr| {
        if !is_step(part) {
            return None;
        }
        let each = cases(part).iter().map(|name| part.for_alternative(name));
        if !Inputs::new(&base.spec, true).with(each).has_column(column) {
            return Some(part.clone());
        }
        let frozen = |value: &Expr| {
            // Brackets keep the name apart from that of the column itself.
            let name = if let Expr::Name(name) = value { format!("({name})") } else { value.to_string() };
            steps.borrow_mut().push((name.clone(), value.clone()));
            Expr::Name(name)
        };
        Some(match part {
            Expr::Call(function @ (Function::Dummies | Function::Effects), arguments) => {
                Expr::Call(*function, [&[frozen(&arguments[0])], &arguments[1..]].concat())
            }
            _ => frozen(part),
        })
    };
    let mut spec = base.spec.clone();
    let used = Inputs::new(&base.spec, true).with_model(names).variables;
    let variables = spec.data.variables.iter_mut().filter(|(name, _)| used.contains(name));
    let expressions = (spec.utilities.iter_mut().chain(variables).map(|(_, expression)| expression))
        .chain(spec.classes.iter_mut().filter_map(|class| class.membership.as_mut()))
        .chain(&mut spec.scale)
        .chain(spec.outcomes.iter_mut().flat_map(|outcome| outcome.parts_mut()));
    let hold = |expression: &mut Expr| *expression = expression.replace(&freeze);
    expressions.for_each(hold);
    spec.declarations_mut().flat_map(|coefficient| &mut coefficient.covariates).for_each(hold);
    for attribute in &mut spec.attributes {
        for index in 0..attribute.values.len() {
            let held = attribute.as_factor(&attribute.values[index].1).replace(&freeze);
            let has_levels = !attribute.levels.is_empty();
            attribute.values[index].1 =
                held.operands().next().filter(|_| has_levels).unwrap_or(&held).clone();
        }
    }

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

/// The designs with one column a step lower and a step higher.
pub(super) struct FiniteDifference {
    pub designs: [Design; 2],
    /// The step on each row of the table; 0 where the column stays.
    pub steps: Vec<f64>,
    /// Whether values of 0 stay, as a root or a Box-Cox transform needs.
    pub skips_zeros: bool,
}

impl FiniteDifference {
    /// Moves the column on the rows of the alternative `of`, or else on all.
    pub fn new(
        fitted: &Fitted,
        spec: &Spec,
        sample: &Sample,
        column: &str,
        of: Option<usize>,
    ) -> Result<Self> {
        let values = sample.table().column(column)?.map_or(&[][..], Column::numbers);
        let own = sample.rows_offering(of).into_iter().map(|row| row as usize);
        let rows: Vec<usize> = own.filter(|&row| values[row].is_finite()).collect();
        // A low quantile of the sizes ignores codes such as 1e9 for an alternative that is not available.
        let mut sizes: Vec<f64> =
            rows.iter().map(|&row| values[row].abs()).filter(|&size| size > 0.0).collect();
        let lower = sizes.len() / 10;
        let small =
            if sizes.is_empty() { 1.0 } else { *sizes.select_nth_unstable_by(lower, f64::total_cmp).1 };
        let attempt = |skips_zeros: bool| {
            let mut steps = vec![0.0; values.len()];
            for &row in rows.iter().filter(|&&row| !skips_zeros || values[row] != 0.0) {
                steps[row] =
                    STEP * if values[row] == 0.0 { small } else { values[row].abs().max(1e-3 * small) };
            }
            let design = |side: f64| {
                let moved = values.iter().zip(&steps).map(|(value, step)| value + side * step).collect();
                let table = sample.table().with_column(column, Column::from_numbers(moved));
                fitted.design_at(spec, &sample.with_table(table), fitted.theta)
            };
            Ok(Self { designs: [design(-1.0)?, design(1.0)?], steps, skips_zeros })
        };
        attempt(false).or_else(|_: crate::error::Error| attempt(true))
    }
}
