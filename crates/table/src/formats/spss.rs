//! SPSS files, with their value labels and the codes that they declare missing.

use std::fs::File;
use std::io::BufReader;

use ambers::{MissingSpec, SpssMetadata, Value};
use ambers_arrow::ArrayRef;
use ambers_arrow::cast::AsArray;
use ambers_arrow::types::Float64Type;

use super::labels::labelled;
use super::{damaged, unusable};
use crate::cells::{self, Mark};
use crate::read::Request;
use crate::table::Places;
use crate::{Column, Table, TableError};

const BATCH_ROWS: usize = 1 << 14;

pub(crate) fn read(file: File, request: &Request) -> Result<Table, TableError> {
    let decimal = Mark::from_option(request.options.decimal)?;
    let mut scanner = ambers::scan_sav_from_reader(BufReader::new(file), BATCH_ROWS).map_err(damaged)?;
    let (batches, about) = (scanner.collect_all().map_err(damaged)?, scanner.metadata());
    let rows: usize = batches.iter().map(|batch| batch.num_rows()).sum();
    if let Some(stated) = about.number_rows.filter(|&stated| stated != rows as i64) {
        return Err(damaged(format!("it has {rows} of its {stated} rows")));
    }
    let columns = about.variable_names.iter().enumerate().map(|(index, name)| {
        let parts: Vec<&ArrayRef> = batches.iter().map(|batch| batch.column(index)).collect();
        (name.clone(), request.wants(name).then(|| column(name, &parts, about, decimal)))
    });
    Ok(Table::assemble(request.source, Places::counting(rows), columns))
}

fn column(name: &str, parts: &[&ArrayRef], about: &SpssMetadata, decimal: Option<Mark>) -> Column {
    let missing = || about.variable_missing_values.get(name).into_iter().flatten();
    if let Some(texts) = parts.iter().map(|part| part.as_string_view_opt()).collect::<Option<Vec<_>>>() {
        let is_given = |text: &&str| {
            !missing().any(|own| matches!(own, MissingSpec::StringValue(code) if code.trim() == text.trim()))
        };
        let cells = || texts.iter().flat_map(|part| part.iter()).map(|text| text.filter(is_given));
        return cells::gather(decimal, |to| cells().for_each(|text| to.push_cell(text.unwrap_or_default())));
    }
    let Some(numbers) =
        parts.iter().map(|part| part.as_primitive_opt::<Float64Type>()).collect::<Option<Vec<_>>>()
    else {
        return unusable("dates and times");
    };
    let is_given = |number: &f64| {
        !missing().any(|own| match own {
            MissingSpec::Value(code) => code == number,
            MissingSpec::Range { lo, hi } => (lo..=hi).contains(&number),
            MissingSpec::StringValue(_) => false,
        })
    };
    let numbers =
        numbers.iter().flat_map(|part| part.iter()).map(|own| own.filter(is_given).unwrap_or(f64::NAN));
    let labels =
        about.variable_value_labels.get(name).into_iter().flatten().filter_map(
            |(value, label)| match value {
                Value::Numeric(number) => Some((*number, label.clone())),
                Value::String(_) => None,
            },
        );
    labelled(numbers.collect(), labels.collect())
}
