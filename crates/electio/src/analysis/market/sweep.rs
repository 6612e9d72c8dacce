//! One column of one product, taken through a list of values.

use electio_table::Table;

use super::products::{Domain, Product};
use crate::error::{Error, Result, listing};
use crate::limits;
use crate::spec::expression::{as_number, number_text, same_text};

/// The steps between the ends of a range.
const STEPS: usize = 10;

/// The versions of the product that is swept.
pub(super) struct Plan {
    /// The place of the column in the table, and that of the product in its list.
    pub column: usize,
    pub product: usize,
    /// Each value as it is shown, and as the data would have it.
    pub versions: Vec<(String, String)>,
    pub is_amount: bool,
}

/// Reads `COLUMN`, `COLUMN=FROM..TO` or `COLUMN=A,B,C`. `domains` has the columns that the model reads.
pub(super) fn plan(
    text: &str,
    of: Option<&str>,
    (table, products): (&Table, &[Product]),
    domains: &[(usize, Domain)],
    notes: &mut Vec<String>,
) -> Result<Plan> {
    let (name, values) = text.split_once('=').map_or((text, None), |(name, values)| (name, Some(values)));
    let (name, headers) = (name.trim(), || domains.iter().map(|(place, _)| &table.names()[*place]));
    let place = table.position(name)?;
    let (column, domain) = domains.iter().find(|(own, _)| Some(*own) == place).ok_or_else(|| {
        Error::input(format!("`{name}` is not a column of the products that the model reads"))
            .with_help(format!("sweep one of {}", listing(headers())))
            .with_suggestion(name, headers())
    })?;
    let names = || products.iter().map(|own| &own.name);
    let product = of.map_or(Some(0), |of| names().position(|name| same_text(name, of))).ok_or_else(|| {
        let of = of.unwrap_or_default();
        Error::input(format!("there is no product \"{of}\""))
            .with_help(format!("the products are {}", listing(names())))
            .with_suggestion(of, names())
    })?;
    if products[product].cells[*column].is_none() {
        let readers = products.iter().filter(|own| own.cells[*column].is_some()).map(|own| &own.name);
        return Err(Error::input(format!(
            "the utility of \"{}\" does not read `{name}`",
            products[product].name
        ))
        .with_help(format!("add --of with one of {}", listing(readers))));
    }
    let ends = values
        .and_then(|own| own.split_once(".."))
        .and_then(|(from, to)| Some([as_number(from)?, as_number(to)?]));
    let values: Vec<String> = match (values, ends, domain) {
        (_, Some(ends), Domain::Amounts(_)) | (None, _, &Domain::Amounts(ends)) => steps(ends),
        (None, _, Domain::Levels(levels)) => levels.iter().map(|(label, _)| label.clone()).collect(),
        (Some(list), ..) => list.split(',').map(|own| own.trim().to_owned()).collect(),
    };
    limits::PRODUCTS.check(values.len())?;
    let version = |value: String| {
        let cell = domain.cell(name, Some(&*value).filter(|own| !own.is_empty()), notes);
        Ok((value, cell.map_err(|error| error.with_place("the sweep".to_owned()))?))
    };
    let versions = values.into_iter().map(version).collect::<Result<_>>()?;
    Ok(Plan { column: *column, product, versions, is_amount: matches!(domain, Domain::Amounts(_)) })
}

/// Even steps from one end to the other, without the digits that rounding adds.
fn steps([from, to]: [f64; 2]) -> Vec<String> {
    let inner = (1..STEPS).map(|step| from + (to - from) * step as f64 / STEPS as f64);
    let tidy = inner.map(|value| format!("{value:.11e}").parse().unwrap_or(value));
    let mut values: Vec<f64> = [from].into_iter().chain(tidy).chain([to]).collect();
    values.dedup();
    values.into_iter().map(number_text).collect()
}
