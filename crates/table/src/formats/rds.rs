//! A data frame that R saved with `saveRDS`.

use std::fs::File;

use flate2::read::MultiGzDecoder;
use rd_rds::{Limits, RObject, RStr, RValue};

use super::{compressed, damaged, unusable};
use crate::cells::{self, Mark};
use crate::read::Request;
use crate::table::Places;
use crate::{Column, Table, TableError};

/// The most cells. The library sets memory aside for as many as a file claims.
const MOST_CELLS: usize = 1 << 27;

const REMEDY: &str = "in R, save the data frame with `saveRDS(data, file, version = 2)` or `write.csv`";

pub(crate) fn read(file: File, request: &Request) -> Result<Table, TableError> {
    let decimal = Mark::from_option(request.options.decimal)?;
    let frame = parse(file).map_err(|error| TableError { help: REMEDY.to_owned(), ..error })?;
    let (RValue::List(parts), Some(names), true) =
        (frame.value(), frame.names(), is_a(&frame, &["data.frame"]))
    else {
        return Err(TableError::new("the file holds no data frame", REMEDY));
    };
    let columns: Vec<Column> = parts.iter().map(|part| column(part, decimal)).collect();
    let rows = columns.iter().map(Column::len).max().unwrap_or(0);
    let named = names.iter().map(text).zip(columns).map(|(name, column)| {
        let is_whole = column.len() == rows || column.fault.is_some();
        (name, Some(if is_whole { column } else { unusable("too few values") }))
    });
    Ok(Table::assemble(request.source, Places::counting(rows), named))
}

fn parse(mut file: File) -> Result<RObject, TableError> {
    let mut bytes = Vec::new();
    compressed::copy(&mut file, &mut bytes)?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        compressed::copy(MultiGzDecoder::new(&std::mem::take(&mut bytes)[..]), &mut bytes)?;
    }
    let limits = Limits::default().max_depth(64).max_vector_len(MOST_CELLS).max_total_elements(MOST_CELLS);
    rd_rds::parse_with_limits(&bytes, limits).map_err(damaged)
}

fn text(cell: &RStr) -> String {
    match cell {
        RStr::Value(value) => cells::decode(value.bytes()).into_owned(),
        _ => String::new(),
    }
}

fn is_a(object: &RObject, classes: &[&str]) -> bool {
    object.class().into_iter().flatten().any(|class| classes.contains(&text(class).as_str()))
}

fn column(object: &RObject, decimal: Option<Mark>) -> Column {
    let of_texts =
        |texts: Vec<String>| cells::gather(decimal, |to| texts.iter().for_each(|own| to.push_cell(own)));
    let numbers = |numbers: Vec<Option<f64>>| {
        Column::from_numbers(numbers.iter().map(|x| x.unwrap_or(f64::NAN)).collect())
    };
    match (object.value(), object.attributes().get("levels").map(RObject::value)) {
        // A 64-bit integer is stored in the bits of a double.
        _ if is_a(object, &["Date", "POSIXt", "integer64"]) => unusable("dates and 64-bit integers"),
        _ if object.attributes().get("dim").is_some() => unusable("matrices"),
        (RValue::Integer(codes), Some(RValue::Character(levels))) => {
            let level = |code: &Option<i32>| levels.get(usize::try_from((*code)?).ok()?.checked_sub(1)?);
            of_texts(codes.iter().map(|code| level(code).map(text).unwrap_or_default()).collect())
        }
        (RValue::Character(texts), _) => of_texts(texts.iter().map(text).collect()),
        (RValue::Integer(values), _) => numbers(values.iter().map(|value| value.map(f64::from)).collect()),
        (RValue::Real(values), _) => numbers(values.clone()),
        (RValue::Logical(values), _) => cells::gather(None, |to| {
            values.iter().for_each(|value| match value {
                Some(truth) => to.push_truth(*truth),
                None => to.push_number(f64::NAN),
            });
        }),
        _ => unusable("lists"),
    }
}
