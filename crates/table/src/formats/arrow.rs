//! Arrow record batches, from Parquet files and from data frames.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, DecimalType, Float16Type, Float32Type,
    Float64Type,
};
use arrow_array::{Array, ArrayRef, RecordBatchReader, downcast_integer_array};
use arrow_schema::{ArrowError, DataType};
use rayon::prelude::*;

use super::{unusable, widen};
use crate::cells::{self, Builder, Mark};
use crate::table::Places;
use crate::{Column, Table, TableError};

impl Table {
    /// Reads a stream of Arrow batches. Messages call it `source`.
    ///
    /// A column that is not of numbers, truth values, text or categories is an error only if it is used.
    pub fn from_arrow(
        source: impl Into<String>,
        batches: impl RecordBatchReader,
    ) -> Result<Self, TableError> {
        let source = source.into();
        let schema = batches.schema();
        let (rows, columns) = columns(batches, None).map_err(|error| {
            TableError::new(format!("{source}: {error}"), "check that the data can be converted to Arrow")
        })?;
        let names = schema.fields().iter().map(|field| field.name().clone());
        Ok(Self::assemble(&source, Places::counting(rows), names.zip(columns.into_iter().map(Some))))
    }
}

/// The number of rows and a column for each field.
pub(super) fn columns(
    batches: impl RecordBatchReader,
    decimal: Option<Mark>,
) -> Result<(usize, Vec<Column>), ArrowError> {
    let mut parts = vec![Vec::new(); batches.schema().fields().len()];
    let mut rows = 0;
    for batch in batches {
        let batch = batch?;
        if batch.num_columns() != parts.len() {
            return Err(ArrowError::SchemaError("a batch does not match the schema".to_owned()));
        }
        rows += batch.num_rows();
        parts.iter_mut().zip(batch.columns()).for_each(|(arrays, array)| arrays.push(array.clone()));
    }
    Ok((rows, parts.into_par_iter().map(|arrays| column(&arrays, rows, decimal)).collect()))
}

fn column(arrays: &[ArrayRef], rows: usize, decimal: Option<Mark>) -> Column {
    let pushers: Result<Vec<_>, _> =
        arrays.iter().map(|array| pusher(array).ok_or(array.data_type())).collect();
    match pushers {
        Ok(pushers) => cells::gather(decimal, |builder| {
            builder.reserve(rows);
            for (push, array) in pushers.iter().zip(arrays) {
                push(builder, 0..array.len());
            }
        }),
        Err(data_type) => unusable(format_args!("values of type {data_type}")),
    }
}

/// Adds the cells in some rows of an array to a column.
type Pusher<'a> = Box<dyn Fn(&mut Builder, Range<usize>) + 'a>;

/// `None` if the array's type has no meaning as a cell.
fn pusher(array: &dyn Array) -> Option<Pusher<'_>> {
    let push_text = |builder: &mut Builder, text: &str| builder.push_bytes(text.as_bytes());
    Some(match array.data_type() {
        DataType::Null => Box::new(|builder, rows| rows.for_each(|_| builder.push_number(f64::NAN))),
        DataType::Boolean => each(array.as_boolean(), Builder::push_truth),
        DataType::Float64 => each(array.as_primitive::<Float64Type>(), Builder::push_number),
        DataType::Float32 => {
            each(array.as_primitive::<Float32Type>(), |to, value| to.push_number(widen(value)))
        }
        DataType::Float16 => {
            each(array.as_primitive::<Float16Type>(), |to, value| to.push_number(value.into()))
        }
        DataType::Utf8 => each(array.as_string::<i32>(), push_text),
        DataType::LargeUtf8 => each(array.as_string::<i64>(), push_text),
        DataType::Utf8View => each(array.as_string_view(), push_text),
        DataType::Decimal32(_, scale) => decimals::<Decimal32Type>(array, *scale),
        DataType::Decimal64(_, scale) => decimals::<Decimal64Type>(array, *scale),
        DataType::Decimal128(_, scale) => decimals::<Decimal128Type>(array, *scale),
        DataType::Decimal256(_, scale) => decimals::<Decimal256Type>(array, *scale),
        // A UUID.
        DataType::FixedSizeBinary(16) => each(array.as_fixed_size_binary(), |to, bytes| {
            let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            to.push_labelled(
                f64::NAN,
                &[0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-"),
            );
        }),
        DataType::Dictionary(..) => categories(array)?,
        _ => downcast_integer_array!(
            array => each(array, |to, value| to.push_integer(value.into())),
            _ => return None,
        ),
    })
}

fn each<'a, A: arrow_array::ArrayAccessor + 'a>(
    array: A,
    push: impl Fn(&mut Builder, A::Item) + 'a,
) -> Pusher<'a> {
    Box::new(move |builder, rows| {
        let nulls = array.nulls();
        for row in rows {
            if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                builder.push_number(f64::NAN)
            } else {
                push(builder, array.value(row))
            }
        }
    })
}

/// Decimals go through text, which rounds them correctly and keeps long ids distinct.
fn decimals<T: DecimalType>(array: &dyn Array, scale: i8) -> Pusher<'_> {
    each(array.as_primitive::<T>(), move |builder, value| {
        let digits = format!("{value:?}");
        match digits.parse() {
            Ok(integer) if scale == 0 => builder.push_integer(integer),
            _ => builder.push_number(format!("{digits}e{}", -i32::from(scale)).parse().unwrap_or(f64::NAN)),
        }
    })
}

fn categories(array: &dyn Array) -> Option<Pusher<'_>> {
    let dictionary = array.as_any_dictionary();
    let push = pusher(dictionary.values())?;
    let keys = if dictionary.values().is_empty() { Vec::new() } else { dictionary.normalized_keys() };
    Some(Box::new(move |builder, rows| {
        for row in rows {
            match keys.get(row) {
                Some(&key) if array.is_valid(row) => push(builder, key..key + 1),
                _ => builder.push_number(f64::NAN),
            }
        }
    }))
}
