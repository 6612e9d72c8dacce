//! A scenario: replaced tables, new values in columns, withdrawn alternatives, and changed parameters.

use std::collections::HashMap;

use electio_table::{Column, MAIN, Table};
use serde::{Deserialize, Serialize};

use super::fitted::{Applied, Fitted};
use super::inputs::Inputs;
use super::parameter_change::{self, ParameterChange, VALUE};
use crate::description::find_alternative;
use crate::design::{Choices, Sample, joined};
use crate::error::{Error, Result, listing};
use crate::fit::high_lambdas;
use crate::prediction::check_domain;
use crate::spec::expression::same_text;
use crate::spec::{AlternativeSpec, Expr, Scope, Spec};

/// Names for helper columns, which no expression can spell.
const KEPT: &str = "`kept`";
const ORIGINAL: &str = "`original`";

/// What to change. Without any change it is the base.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scenario {
    /// Assignments `COLUMN = EXPRESSION`, each perhaps followed by `where CONDITION`. They apply in order.
    /// A parameter may stand in place of the column, without a condition.
    pub set: Vec<String>,
    /// Alternatives that are no longer available.
    pub withdraw: Vec<String>,
    /// In a result, the name of each table that was [replaced](super::PredictOptions::replace), and what replaced it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaced: Vec<[String; 2]>,
}

impl Scenario {
    /// Whether nothing changes.
    pub fn is_empty(&self) -> bool {
        self.set.is_empty() && self.withdraw.is_empty() && self.replaced.is_empty()
    }

    /// The people and tasks of `base`, after the changes and without their choices.
    pub(super) fn apply(
        &self,
        fitted: &Fitted,
        base: &Applied,
        tables: &[(String, Table)],
    ) -> Result<Applied> {
        let (mut spec, mut table) = (base.spec.clone(), replaced(base, tables)?);
        let alternatives = base.sample.alternatives();
        spec.data.origin = Default::default();
        if let Some(keep) = &mut spec.data.keep {
            let old = base.sample.table();
            let records: Vec<u32> = (0..old.rows() as u32).step_by(old.width()).collect();
            let kept = base.sample.scope().bind(keep, "")?.values(&records);
            let kept = kept.into_iter().flat_map(|own| std::iter::repeat_n(own, table.width())).collect();
            table = table.with_column(KEPT, Column::from_numbers(kept));
            *keep = Expr::name(KEPT);
        }
        let mut changes = Vec::new();
        for text in &self.set {
            let assignment = Assignment::parse(text)?;
            match assignment.check_target(&spec, &table, alternatives) {
                Ok(()) => table = assignment.apply(&mut spec, &table)?,
                Err(no_data) => changes.push(assignment.of_parameter(fitted)?.ok_or(no_data)?),
            }
        }
        for name in &self.withdraw {
            let declare = |name: &String| {
                let bare = || AlternativeSpec { name: name.clone(), ..Default::default() };
                spec.data.alternative_named(name).cloned().unwrap_or_else(bare)
            };
            spec.data.alternatives = alternatives.iter().map(declare).collect();
            spec.data.alternatives[find_alternative(name, alternatives)?].available = Some(Expr::Number(0.0));
        }
        let applied = fitted.apply(spec, &table, Choices::Ignored).map_err(|error| {
            let help = error.help().filter(|_| !tables.is_empty());
            Error::input(format!("in the scenario, {}", error.message()))
                .with_help(help.unwrap_or("change the scenario, or leave such rows out with --keep"))
        })?;
        if !tables.is_empty() && !has_tasks_of(&applied.sample, &base.sample) {
            return Err(other_tasks());
        }
        if changes.is_empty() {
            return Ok(applied);
        }
        let mut applied = Applied { changes, ..applied };
        let (description, theta) = (fitted.description, applied.parameters(fitted.theta));
        applied.notes.push(parameter_change::describe(description, fitted.theta, &theta)?);
        check_domain(&applied.design, &applied.spec, &applied.sample, &theta, "the scenario's parameters")?;
        let high =
            high_lambdas(description, &theta).into_iter().filter(|own| !fitted.fit.findings.contains(own));
        applied.notes.extend(high.map(|own| format!("Warning: in the scenario, {}.", own.message)));
        Ok(applied)
    }
}

/// The joined table of `base`, with some of its tables replaced by name.
fn replaced(base: &Applied, tables: &[(String, Table)]) -> Result<Table> {
    let (data, old) = (&base.spec.data, base.sample.table());
    if tables.is_empty() {
        return Ok(old.clone());
    }
    let mut main =
        tables.iter().rfind(|(name, _)| name == MAIN).map_or(old.unjoined(), |(_, own)| own).clone();
    for (name, table) in old.companions().iter().chain(tables).filter(|(name, _)| name != MAIN) {
        data.join_named(name)?;
        main = main.with_companion(name, table);
    }
    let new = joined(data, &main)?.into_owned();
    // No scenario changes the observed choices, so other ones show that the rows are in another order.
    let choices = |table: &Table| {
        table
            .unjoined()
            .column(data.choice.as_ref()?)
            .ok()
            .flatten()
            .map(|own| Vec::from_iter((0..own.len()).map(|row| own.label(row))))
    };
    let is_in_order = choices(old)
        .zip(choices(&new))
        .is_none_or(|(old, new)| old == new || new.iter().all(String::is_empty));
    if is_in_order && new.rows() / new.width() == old.rows() / old.width() {
        Ok(new)
    } else {
        Err(other_tasks())
    }
}

fn has_tasks_of(scenario: &Sample, base: &Sample) -> bool {
    let is_same =
        |n: usize| scenario.tasks_of(n) == base.tasks_of(n) && scenario.person_id(n) == base.person_id(n);
    scenario.persons() == base.persons() && (0..base.persons()).all(is_same)
}

fn other_tasks() -> Error {
    Error::input("a scenario must have the rows, people and tasks of its base, in their order")
        .with_help("predict on other people with --data FILE")
}

struct Assignment {
    target: String,
    value: Expr,
    condition: Expr,
}

impl Assignment {
    fn parse(text: &str) -> Result<Self> {
        let malformed = || {
            Error::input(format!("\"{text}\" is not an assignment"))
                .with_help("write \"cost = cost * 1.2\", or \"cost = cost * 1.2 where mode == 'car'\"")
        };
        let (target, rest) =
            text.split_once('=').filter(|(_, rest)| !rest.starts_with('=')).ok_or_else(malformed)?;
        let Ok(Expr::Name(target)) = Expr::parse(target) else { return Err(malformed()) };
        // The word may stand in quotes too, but only the keyword has a whole expression on its left.
        let split = rest
            .match_indices(" where ")
            .find_map(|(at, word)| Some((Expr::parse(&rest[..at]).ok()?, &rest[at + word.len()..])));
        let (value, condition) = match split {
            Some((value, condition)) => (value, Expr::parse(condition)?),
            None => (Expr::parse(rest)?, Expr::Number(1.0)),
        };
        Ok(Self { target, value, condition })
    }

    /// The change to a parameter, if the target is one.
    fn of_parameter(&self, fitted: &Fitted) -> Result<Option<ParameterChange>> {
        let change = ParameterChange::new(fitted.description, &self.target, &self.value)?;
        if change.is_some() && self.condition != Expr::Number(1.0) {
            return Err(Error::input(format!(
                "`{}` is a parameter, which cannot change on some rows alone",
                self.target
            ))
            .with_help("change the data that it multiplies on those rows, or select them with --keep"));
        }
        Ok(change)
    }

    /// Refuses a target whose change would have no effect, or would rearrange the tasks.
    fn check_target(&self, spec: &Spec, table: &Table, alternatives: &[String]) -> Result<()> {
        let (data, target) = (&spec.data, &self.target);
        let ids = [&data.person, &data.task, &data.alternative].into_iter().flatten();
        let layout = Inputs::new(spec, true).with(ids.map(Expr::name));
        let keys = data.joins.iter().flat_map(|join| join.on.iter().map(|(_, ours)| ours));
        let keys = Inputs::new(spec, true).with(keys.map(Expr::name));
        let available = |one: &AlternativeSpec| Some(one.available.as_ref()?.for_alternative(&one.name));
        let inputs = (Inputs::new(spec, true).with_model(alternatives))
            .with(data.alternatives.iter().filter_map(available))
            .with(&data.available)
            .with(data.weight_in(table));
        let holders = spec.variables_with_coefficients()?;
        let reads = |inputs: &Inputs| inputs.has_column(target) || inputs.variables.contains(target);
        let problem = if reads(&layout) {
            format!("`{target}` identifies people, tasks or alternatives, and cannot be set")
        } else if reads(&keys) {
            let problem = format!("`{target}` finds the rows of a joined table, and cannot be set");
            return Err(
                Error::input(problem).with_help("change it in a copy of its file, and pass that with --replace NAME=FILE; the main table is `data`")
            );
        } else if holders.contains_key(target.as_str()) || spec.coefficient(target).is_some() {
            let error =
                Error::input(format!("`{target}` is or holds a coefficient, but is not one parameter"));
            return Err(error.with_help("set a parameter by its name in the table of estimates, or a column"));
        } else if reads(&inputs) {
            return Ok(());
        } else if Scope::new(table, data).knows(target) {
            format!("the model does not use `{target}`, so setting it would change nothing")
        } else {
            format!("{} has no column `{target}`", table.source())
        };
        let known = || {
            inputs
                .columns
                .iter()
                .chain(&inputs.variables)
                .filter(|name| !layout.has_column(name) && !holders.contains_key(name.as_str()))
        };
        let is_amount = spec.attributes.iter().any(|own| own.name() == target && own.levels.is_empty());
        let parameter = if is_amount {
            format!("the attribute's coefficient, `{target}{VALUE}`")
        } else {
            "a parameter".to_owned()
        };
        let coefficients = spec.coefficients.iter().map(|own| &own.name);
        Err(Error::input(problem)
            .with_help(format!("set one of {}; or {parameter}", listing(known())))
            .with_suggestion(target, known().chain(coefficients)))
    }

    /// The changed table. A variable that is set becomes a column of it, and leaves `spec`.
    fn apply(&self, spec: &mut Spec, table: &Table) -> Result<Table> {
        let target = &self.target;
        // A variable such as `cost = "cost / 100"` hides its column, but a scenario is in the units of the data.
        let is_column = spec.data.variable(target).is_none_or(|own| own.names().contains(&target.as_str()));
        let old = match table.column(target)?.filter(|_| is_column) {
            Some(column) => column.clone(),
            None => {
                Column::from_numbers(Scope::new(table, &spec.data).bind(&Expr::name(target), "")?.column())
            }
        };
        let extended = table.with_column(ORIGINAL, old.clone());
        let is_target = |name: &str| name == target || (is_column && same_text(name, target));
        let original =
            |part: &Expr| matches!(part, Expr::Name(name) if is_target(name)).then(|| Expr::name(ORIGINAL));
        let evaluate = |expression: &Expr| {
            Scope::new(&extended, &spec.data)
                .bind(&expression.replace(&original), "")
                .map(|formula| formula.column())
        };
        let condition = evaluate(&self.condition)?;
        if !condition.iter().any(|holds| holds.abs() > 0.0) {
            return Err(Error::input(format!("`{}` holds on no row", self.condition))
                .with_help("check the condition"));
        }
        // A row on which the condition is undecided gets a missing value, which is an error if it is needed.
        let rows = condition.iter().enumerate();
        let column = if let Expr::Text(text) = &self.value {
            let cell = |(row, holds): (usize, &f64)| match *holds {
                0.0 => old.label(row),
                holds if holds.is_nan() => String::new(),
                _ => text.clone(),
            };
            Column::from_text(rows.map(cell).collect::<Vec<_>>().iter().map(|cell| Some(cell.as_str())))
        } else {
            let new = evaluate(&self.value)?;
            let number = |(row, holds): (usize, &f64)| match *holds {
                0.0 => old.numbers()[row],
                holds if holds.is_nan() => f64::NAN,
                _ => new[row],
            };
            Column::from_numbers(rows.map(number).collect())
        };
        spec.data.variables.retain(|(name, _)| is_column || name != target);
        Ok(table.with_column(target, with_labels(&old, &column).unwrap_or(column)))
    }
}

/// `new` in the cells of `old`, if that has labelled values and holds every value of `new`. A model may compare
/// such a column with its numbers or with its labels, so both must survive.
pub(super) fn with_labels(old: &Column, new: &Column) -> Option<Column> {
    let rows = 0..old.len();
    rows.clone().find(|&row| old.text(row).is_some() && !old.numbers()[row].is_nan())?;
    let keys = |row: usize| [(old.label(row), row), ((old.numbers()[row] + 0.0).to_string(), row)];
    let known: HashMap<String, usize> =
        rows.flat_map(keys).map(|(key, row)| (key.to_lowercase(), row)).collect();
    let donors: Vec<usize> = (0..new.len())
        .map(|row| known.get(&new.label(row).to_lowercase()).copied())
        .collect::<Option<_>>()?;
    Some(old.select(&donors))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_is_set_gets_its_label_back() {
        let old = Column::from_text(["TRUE", "FALSE", "FALSE"].map(Some));
        let found = with_labels(&old, &Column::from_numbers(vec![0.0, 1.0, 0.0])).unwrap();
        assert_eq!((found.numbers(), found.text(1)), (&[0.0, 1.0, 0.0][..], old.text(0)));
        assert!(with_labels(&old, &Column::from_numbers(vec![0.5; 3])).is_none());
    }
}
