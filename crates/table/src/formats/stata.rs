//! Stata files, with their value labels, missing codes and long strings.

use std::fs::File;
use std::io::BufReader;

use dta::stata::dta::dta_error::Result as DtaResult;
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::long_string_ref::LongStringRef;
use dta::stata::dta::long_string_table::LongStringTable;
use dta::stata::dta::value::Value;
use dta::stata::dta::value_label_table::ValueLabelTable;

use encoding_rs::WINDOWS_1252;

use super::labels::labelled;
use super::{damaged, widen};
use crate::cells::{self, Mark};
use crate::read::Request;
use crate::table::Places;
use crate::{Table, TableError, delimited};

/// A variable's values, held until the labels and long strings at the end of the file have been read.
/// Only the vector for the variable's type is filled.
#[derive(Default)]
struct Values {
    numbers: Vec<f64>,
    strings: Vec<String>,
    long_strings: Vec<LongStringRef>,
}

pub(crate) fn read(file: File, request: &Request) -> Result<Table, TableError> {
    let decimal = Mark::from_option(request.options.decimal)?;
    let reader = match request.options.encoding.as_deref() {
        // This keeps every byte, so one label in another encoding does not spoil the file.
        None => DtaReader::new().encoding(WINDOWS_1252),
        label => DtaReader::new().encoding(delimited::encoding(label)?),
    };
    read_sections(reader, file, request, decimal).map_err(damaged)
}

fn read_sections(
    reader: DtaReader,
    file: File,
    request: &Request,
    decimal: Option<Mark>,
) -> DtaResult<Table> {
    let decoded = |text: &str| match request.options.encoding {
        None => cells::decode(&WINDOWS_1252.encode(text).0).into_owned(),
        Some(_) => text.to_owned(),
    };
    let mut characteristics = reader.from_reader(BufReader::new(file)).read_header()?.read_schema()?;
    characteristics.skip_to_end()?;
    let mut records = characteristics.into_record_reader()?;
    let variables = records.schema().variables().to_vec();
    let mut values: Vec<Option<Values>> = variables
        .iter()
        .map(|variable| request.wants(&decoded(variable.name())).then(Values::default))
        .collect();

    let mut rows = 0;
    while let Some(record) = records.read_lazy_record()? {
        for (index, values) in values.iter_mut().enumerate() {
            if let Some(values) = values {
                values.push(record.value(index)?);
            }
        }
        rows += 1;
    }
    let (mut long_strings, mut labels) = (LongStringTable::for_reading(), ValueLabelTable::new());
    let mut section = records.into_long_string_reader()?;
    section.read_remaining_into(&mut long_strings)?;
    let encoding = section.encoding();
    section.into_value_label_reader()?.read_remaining_into(&mut labels)?;

    let columns = variables.iter().zip(values).map(|(variable, values)| {
        let column = values.map(|mut values| {
            let texts = values.long_strings.iter().map(|reference| match long_strings.get(reference) {
                Some(text) => {
                    encoding.decode_without_bom_handling(text.data()).0.trim_end_matches('\0').to_owned()
                }
                None => String::new(),
            });
            values.strings.extend(texts);
            if values.numbers.is_empty() {
                return cells::gather(decimal, |to| {
                    values.strings.iter().for_each(|text| to.push_cell(&decoded(text)))
                });
            }
            let entries = labels.get(variable.value_label_name()).into_iter().flat_map(|set| set.entries());
            labelled(
                values.numbers,
                entries.map(|entry| (entry.value().into(), decoded(entry.label()))).collect(),
            )
        });
        (decoded(variable.name()), column)
    });
    Ok(Table::assemble(request.source, Places::counting(rows), columns))
}

impl Values {
    fn push(&mut self, value: Value) {
        let number = match value {
            Value::Byte(value) => value.present().map(f64::from),
            Value::Int(value) => value.present().map(f64::from),
            Value::Long(value) => value.present().map(f64::from),
            Value::Float(value) => value.present().map(widen),
            Value::Double(value) => value.present(),
            Value::String(text) => return self.strings.push(text.into_owned()),
            Value::LongStringRef(reference) => return self.long_strings.push(reference),
        };
        self.numbers.push(number.unwrap_or(f64::NAN));
    }
}
