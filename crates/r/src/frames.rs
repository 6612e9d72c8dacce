//! Data frames to and from tables. `r/R/frames.R` writes the lists that are read here.

use electio::command::Data;
use electio::{Column, Error, Table};
use savvy::{IntegerSexp, ListSexp, NotAvailableValue, OwnedListSexp, RealSexp, Sexp, StringSexp, TypedSexp};
use serde_json::Value;

use crate::values::{self, Result, element};

/// `NULL`, a path, a list with `columns`, or one with a `main` table and `joined` ones.
pub fn data(value: Sexp) -> Result<Option<Data>> {
    let list = match value.into_typed() {
        TypedSexp::String(path) => return Ok(path.iter().next().map(|path| Data::File(path.into()))),
        TypedSexp::List(list) => list,
        _ => return Ok(None),
    };
    if let Some(joined) = list.get("joined") {
        let mut tables = Vec::new();
        for (name, table) in ListSexp::try_from(joined)?.iter() {
            tables.extend(data(table)?.map(|table| (name.to_owned(), table)));
        }
        return Ok(Some(Data::Several(data(element(&list, "main"))?.map(Box::new), tables)));
    }
    let columns = ListSexp::try_from(element(&list, "columns"))?;
    let columns = columns.iter().map(|(name, own)| Ok((name.to_owned(), column(&own.try_into()?)?)));
    let table =
        Table::from_columns("the data frame", columns.collect::<Result<_>>()?).map_err(Error::from)?;
    let table = table.with_unread(&Vec::from_iter(words(&list, "unread")?.into_iter().map(str::to_owned)));
    Ok(Some(if bool::try_from(element(&list, "is_own"))? { Data::Own(table) } else { Data::Frame(table) }))
}

fn words(list: &ListSexp, name: &str) -> Result<Vec<&'static str>> {
    Ok(StringSexp::try_from(element(list, name))?.to_vec())
}

/// R's `NA` as text is "NA", which is read as missing.
fn column(parts: &ListSexp) -> Result<Column> {
    let reals = |name: &str| RealSexp::try_from(element(parts, name));
    // R's NA is a NaN with a payload, which must not reach a fingerprint.
    let plain = |x: &f64| if x.is_nan() { f64::NAN } else { *x };
    let numbers = || reals("cells").map(|cells| cells.iter().map(plain).collect());
    Ok(match words(parts, "kind")?[0] {
        "numbers" => Column::from_numbers(numbers()?),
        "text" => Column::from_text(words(parts, "cells")?.into_iter().map(Some)),
        "factor" => {
            let (codes, levels) = (IntegerSexp::try_from(element(parts, "cells"))?, words(parts, "levels")?);
            let level = |code: &i32| levels.get(usize::try_from(*code).ok()?.checked_sub(1)?).copied();
            Column::from_text(codes.iter().map(level))
        }
        "labelled" => {
            let labels = words(parts, "labels")?.into_iter().map(str::to_owned);
            Column::from_labelled(numbers()?, reals("values")?.iter().copied().zip(labels).collect())
        }
        // Each is stored in the bits of a double, and the least is NA.
        "integer64" => {
            let digits = |x: &f64| Some(x.to_bits() as i64).filter(|&x| x != i64::MIN).map(|x| x.to_string());
            let cells: Vec<_> = reals("cells")?.iter().map(digits).collect();
            Column::from_text(cells.iter().map(Option::as_deref))
        }
        unusable => Column::unusable(unusable, i32::try_from(element(parts, "rows"))? as usize),
    })
}

/// The usable columns of a table.
pub fn frame(table: &Table) -> savvy::Result<Sexp> {
    let usable = table.names().iter().filter_map(|name| Some((name.as_str(), table.column(name).ok()??)));
    let (names, columns): (Vec<_>, Vec<_>) = usable.unzip();
    let with_na = |x: &f64| if x.is_nan() { f64::na() } else { *x };
    values::data_frame(&names, table.rows(), |index| match columns[index].labels() {
        Some(labels) => values::texts(&labels),
        None => Vec::from_iter(columns[index].numbers().iter().map(with_na)).try_into(),
    })
}

/// The tables of an answer, by name.
pub fn grids(tables: &Value) -> savvy::Result<Sexp> {
    fn items(value: &Value) -> &[Value] {
        value.as_array().map_or(&[], Vec::as_slice)
    }
    let mut list = OwnedListSexp::new(items(tables).len(), true)?;
    for (index, table) in items(tables).iter().enumerate() {
        let header: Vec<&str> = items(&table["header"]).iter().filter_map(Value::as_str).collect();
        let rows = items(&table["rows"]);
        let column = |column: usize| values::vector(&Vec::from_iter(rows.iter().map(|row| &row[column])));
        let frame = values::data_frame(&header, rows.len(), column)?;
        list.set_name_and_value(index, table["name"].as_str().unwrap_or_default(), frame)?;
    }
    list.into()
}
