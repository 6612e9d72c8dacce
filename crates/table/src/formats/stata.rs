//! Stata files, with their value labels, missing codes and long strings.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;

use dta::stata::dta::dta_error::Result as DtaResult;
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::long_string_ref::LongStringRef;
use dta::stata::dta::long_string_table::LongStringTable;
use dta::stata::dta::value::Value;
use dta::stata::dta::value_label::ValueLabelSet;
use dta::stata::dta::value_label_table::ValueLabelTable;

use super::{damaged, widen};
use crate::cells::{self, Mark, trim};
use crate::read::Request;
use crate::table::Places;
use crate::{Column, Table, TableError, ValueLabels, delimited};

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
        None => DtaReader::new(),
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
    let mut characteristics = reader.from_reader(BufReader::new(file)).read_header()?.read_schema()?;
    characteristics.skip_to_end()?;
    let mut records = characteristics.into_record_reader()?;
    let variables = records.schema().variables().to_vec();
    let mut values: Vec<Option<Values>> =
        variables.iter().map(|variable| request.wants(variable.name()).then(Values::default)).collect();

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
                Some(text) => encoding.decode(text.data()).0.trim_end_matches('\0').to_owned(),
                None => String::new(),
            });
            values.strings.extend(texts);
            values.column(labels.get(variable.value_label_name()), decimal)
        });
        (variable.name().to_owned(), column)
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

    fn column(&self, labels: Option<&ValueLabelSet>, decimal: Option<Mark>) -> Column {
        let value_labels = labels.map_or(ValueLabels::None, kind_of_labels);
        let labels = labels.map(distinct_labels).unwrap_or_default();
        let column = cells::gather(decimal, |builder| {
            self.strings.iter().for_each(|text| builder.push_cell(text));
            for &number in &self.numbers {
                match labels.get(&(number as i32)).filter(|_| number == f64::from(number as i32)) {
                    Some(label) => builder.push_labelled(number, label),
                    None => builder.push_number(number),
                }
            }
        });
        Column { value_labels, ..column }
    }
}

/// `encode` numbers the texts 1, 10 and 2 as 1, 2 and 3.
fn kind_of_labels(set: &ValueLabelSet) -> ValueLabels {
    let is_other_number = |label: &str, value: i32| label.parse().is_ok_and(|x: f64| x != f64::from(value));
    if set.entries().iter().any(|entry| is_other_number(trim(entry.label()), entry.value())) {
        ValueLabels::Numbers
    } else {
        ValueLabels::Words
    }
}

/// Leaves out a label that several values share, since it would merge them as ids or categories.
fn distinct_labels(set: &ValueLabelSet) -> HashMap<i32, &str> {
    let mut owners = HashMap::new();
    for entry in set.entries() {
        owners.entry(trim(entry.label())).and_modify(|owner| *owner = None).or_insert(Some(entry.value()));
    }
    owners.remove("");
    owners.into_iter().filter_map(|(label, owner)| Some((owner?, label))).collect()
}
