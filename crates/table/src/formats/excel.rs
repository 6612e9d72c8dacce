//! Excel and OpenDocument workbooks.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{Data, Range, Reader, SheetType, SheetVisible, Sheets, open_workbook_auto};

use super::damaged;
use crate::cells::{self, Builder, Mark, trim};
use crate::header::{self, PREVIEW_ROWS, PreviewRow};
use crate::read::Request;
use crate::table::{Places, folded};
use crate::{Table, TableError};

pub(crate) fn read(path: &Path, request: &Request) -> Result<Table, TableError> {
    let options = request.options;
    let decimal = Mark::from_option(options.decimal)?;
    let sheet = sheet(path, options.sheet.as_deref())?;
    let first_row = sheet.start().map_or(0, |(row, _)| row) + 1;
    let rows: Vec<(u32, &[Data])> = (first_row..)
        .zip(sheet.rows())
        .filter(|(number, _)| options.header_row.is_none_or(|header| *number as usize >= header))
        .filter(|(_, cells)| !cells.iter().all(is_blank))
        .collect();

    let preview: Vec<PreviewRow> = rows.iter().take(PREVIEW_ROWS).map(preview_row).collect();
    let header = header::find(&preview, options.header_row)?;
    let body = match &rows[header::last_heading(&preview, header) + 1..] {
        [data @ .., last] if header::is_total(&preview_row(last).cells, &preview[header + 1..]) => data,
        data => data,
    };
    let columns = preview[header].cells.iter().enumerate().filter_map(|(index, name)| {
        let cells = || body.iter().map(|(_, cells)| &cells[index]);
        let column = || cells::gather(decimal, |builder| cells().for_each(|cell| push(builder, cell)));
        let is_margin = name.is_empty() && cells().all(is_blank);
        (!is_margin).then(|| (name.clone(), request.wants(name).then(column)))
    });
    let places = Places { are_lines: false, numbers: body.iter().map(|(number, _)| *number).collect() };
    Ok(Table::assemble(request.source, places, columns))
}

/// The named sheet, or else the only visible one that is not empty.
fn sheet(path: &Path, wanted: Option<&str>) -> Result<Range<Data>, TableError> {
    let mut workbook = open_workbook_auto(path).map_err(damaged)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let listed: Vec<String> = sheets.iter().map(|sheet| format!("{:?}", sheet.name)).collect();
    let help = format!("set `sheet` under [data] to one of {}", listed.join(", "));

    if let Some(wanted) = wanted {
        let exact = sheets.iter().find(|sheet| sheet.name == wanted);
        return match exact.or_else(|| sheets.iter().find(|sheet| folded(&sheet.name) == folded(wanted))) {
            Some(sheet) => cells_of(&mut workbook, &sheet.name),
            None => Err(TableError::new(format!("there is no sheet named `{wanted}`"), help)),
        };
    }
    let mut found = Range::empty();
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let range = cells_of(&mut workbook, &sheet.name)?;
        if found.is_empty() {
            found = range;
        } else if !range.is_empty() {
            return Err(TableError::new("several sheets have contents", help));
        }
    }
    Ok(found)
}

/// A cell that is merged down over several rows counts in each. One merged across is a heading, and stays single.
fn cells_of(workbook: &mut Sheets<BufReader<File>>, name: &str) -> Result<Range<Data>, TableError> {
    let mut range = workbook.worksheet_range(name).map_err(damaged)?;
    let merged = match workbook {
        _ if !range.rows().flatten().any(is_blank) => Vec::new(),
        Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name).map_err(damaged)?,
        Sheets::Xls(book) => book.merge_cells_by_sheet_name(name).map_err(damaged)?,
        _ => Vec::new(),
    };
    let last_row = range.end().map_or(0, |(row, _)| row);
    for area in merged.iter().filter(|area| area.start.1 == area.end.1) {
        let Some(value) = range.get_value(area.start).cloned() else { continue };
        (area.start.0..=area.end.0.min(last_row))
            .for_each(|row| range.set_value((row, area.start.1), value.clone()));
    }
    Ok(range)
}

fn is_blank(cell: &Data) -> bool {
    matches!(cell, Data::Empty) || matches!(cell, Data::String(text) if trim(text).is_empty())
}

fn preview_row(&(number, cells): &(u32, &[Data])) -> PreviewRow {
    let cells = cells.iter().map(|cell| trim(&cell.to_string()).to_owned()).collect();
    PreviewRow { number: number as usize, cells }
}

fn push(builder: &mut Builder, cell: &Data) {
    match cell {
        Data::Empty => builder.push_number(f64::NAN),
        Data::Float(number) => builder.push_number(*number),
        Data::Int(integer) => builder.push_integer((*integer).into()),
        Data::Bool(truth) => builder.push_truth(*truth),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => builder.push_cell(text),
        Data::Error(error) => builder.push_cell(&error.to_string()),
        // Excel makes dates of cells such as 1.5, and their day counts must not pass for the data.
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            builder.push_cell(&format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"));
        }
    }
}
