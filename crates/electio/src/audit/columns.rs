//! The ranges and gaps of the columns that a model reads.

use electio_table::Table;
use indexmap::IndexMap;
use serde::Serialize;

use crate::description::find_alternative;
use crate::design::Sample;
use crate::error::Problems;
use crate::spec::{ALL, Expr, Formula, Function, Scope, Spec};

/// A column or variable, on the rows where an alternative that reads it is available.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnSummary {
    /// Its name.
    pub name: String,
    /// The number of such rows.
    pub rows: usize,
    /// Those without a value.
    pub missing: usize,
    /// Those with text and no number.
    pub text: usize,
    /// The lowest number.
    pub min: Option<f64>,
    /// The mean of the numbers.
    pub mean: Option<f64>,
    /// The highest number.
    pub max: Option<f64>,
}

/// The names of data in an expression, as they are for an alternative.
fn data_names(spec: &Spec, expression: &Expr, alternative: &str) -> Vec<String> {
    let holders = spec.variables_with_coefficients().unwrap_or_default();
    let expression = expression.for_alternative(alternative).with_names(|name| holders.get(name).cloned());
    let is_coefficient = |name: &str| spec.coefficients.iter().any(|own| own.name.eq_ignore_ascii_case(name));
    expression.names().into_iter().filter(|name| !is_coefficient(name)).map(str::to_owned).collect()
}

pub(super) fn summarise(spec: &Spec, sample: &Sample) -> Vec<ColumnSummary> {
    let alternatives = sample.alternatives();
    // For each name, in the order written, the alternatives that read it.
    let mut readers = IndexMap::new();
    let keys = spec.utility_parts().map(|(key, _)| find_alternative(key, alternatives).ok());
    for (expression, only) in spec.expressions().zip(keys.chain(std::iter::repeat(None))) {
        let reads =
            |&index: &usize| only.map_or(!spec.data.is_opt_out(&alternatives[index]), |only| only == index);
        for index in (0..alternatives.len()).filter(reads) {
            for name in data_names(spec, expression, &alternatives[index]) {
                readers.entry(name).or_insert_with(|| vec![false; alternatives.len()])[index] = true;
            }
        }
    }
    let summary = |(name, readers): (String, Vec<bool>)| {
        let formula = sample.scope().bind(&Expr::name(&name), "").ok()?;
        let offers =
            (0..sample.tasks()).flat_map(|task| sample.available(task).iter().zip(sample.rows(task)));
        let mut rows: Vec<u32> =
            offers.filter(|(index, _)| readers[**index as usize]).map(|(_, row)| *row).collect();
        rows.dedup();
        Some(summarise_column(name, &formula, &rows))
    };
    readers.into_iter().filter_map(summary).collect()
}

fn summarise_column(name: String, formula: &Formula<'_>, rows: &[u32]) -> ColumnSummary {
    let values = formula.values(rows);
    let numbers = || values.iter().copied().filter(|value| !value.is_nan());
    let gaps = || rows.iter().zip(&values).filter(|(_, value)| value.is_nan());
    let missing = gaps().filter(|(row, _)| formula.cell(**row).is_missing()).count();
    let count = numbers().count();
    ColumnSummary {
        name,
        rows: rows.len(),
        missing,
        text: gaps().count() - missing,
        min: numbers().reduce(f64::min),
        mean: (count > 0).then(|| numbers().sum::<f64>() / count as f64),
        max: numbers().reduce(f64::max),
    }
}

fn without_means(expression: &Expr) -> Expr {
    expression.replace(&|part| match part {
        Expr::Call(Function::Mean, inner) => Some(Expr::sum(inner.iter().map(without_means).collect())),
        _ => None,
    })
}

/// Looks up the names in the utilities, which is all that can be checked without tasks.
pub(super) fn check_names(spec: &Spec, table: &Table, problems: &mut Problems) {
    // Without tasks there are no means, but their columns can be looked up.
    let mut data = spec.data.clone();
    data.variables.iter_mut().for_each(|(_, definition)| *definition = without_means(definition));
    let scope = Scope::new(table, &data).with_coefficients(&spec.coefficients);
    let in_attributes = spec.attributes.iter().flat_map(|own| std::iter::repeat(own.path()).zip(&own.values));
    let in_utilities = spec.utilities.iter().map(|part| (format!("utility.{}", part.0), part));
    for (path, (key, utility)) in in_attributes.chain(in_utilities) {
        let listed = spec.data.alternatives.iter().filter(|own| !own.is_opt_out).map(|own| own.name.as_str());
        let alternatives = match key == ALL && utility.mentions_alternative() {
            true => listed.collect(),
            false => vec![key.as_str()],
        };
        for name in alternatives.into_iter().flat_map(|alternative| data_names(spec, utility, alternative)) {
            problems.note(scope.bind(&Expr::Name(name), &path));
        }
    }
}
