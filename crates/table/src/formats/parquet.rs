//! Parquet files, of which only the wanted columns are decompressed.

use std::fs::File;

use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};

use super::{arrow, damaged};
use crate::cells::Mark;
use crate::read::Request;
use crate::table::Places;
use crate::{Table, TableError};

const BATCH_ROWS: usize = 1 << 16;

pub(crate) fn read(file: File, request: &Request) -> Result<Table, TableError> {
    let decimal = Mark::from_option(request.options.decimal)?;
    // The writer's own schema may hold types that Arrow lacks, such as the 128-bit integers of Polars.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(file, options).map_err(damaged)?;
    let names: Vec<String> = builder.schema().fields().iter().map(|field| field.name().clone()).collect();
    let wanted = (0..names.len()).filter(|&index| request.wants(&names[index]));
    let projection = ProjectionMask::roots(builder.parquet_schema(), wanted);
    let batches = builder.with_projection(projection).with_batch_size(BATCH_ROWS).build().map_err(damaged)?;
    let (rows, columns) = arrow::columns(batches, decimal).map_err(damaged)?;

    let mut columns = columns.into_iter();
    let named = names.into_iter().map(|name| {
        let column = if request.wants(&name) { columns.next() } else { None };
        (name, column)
    });
    Ok(Table::assemble(request.source, Places::counting(rows), named))
}
