//! Finds the column names among the first rows of a text file or a sheet, and the rows that are not data.

use crate::TableError;
use crate::cells::{is_missing, is_number, truth_value};

/// How many rows that are not empty are looked at to learn a file's layout.
pub(crate) const PREVIEW_ROWS: usize = 200;

/// One of the first rows that are not empty.
pub(crate) struct PreviewRow {
    /// Its line or row, counted from 1.
    pub number: usize,
    pub cells: Vec<String>,
}

impl PreviewRow {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    fn words(&self) -> usize {
        self.filled().filter(|cell| !is_number(cell) && !is_missing(cell)).count()
    }

    fn has_numbers(&self) -> bool {
        self.filled().any(|cell| is_number(cell))
    }
}

/// The index in `rows` of the header: the stated row, or else the first that is more than a title.
pub(crate) fn find(rows: &[PreviewRow], stated: Option<usize>) -> Result<usize, TableError> {
    let help = "put the column names above the data, or give their row as `header_row` under [data], counting from 1";
    match stated {
        Some(number) => rows.iter().position(|row| row.number == number).ok_or_else(|| {
            TableError::new(format!("`header_row` is {number}, but that row has no column names"), help)
        }),
        None if rows.is_empty() => {
            Err(TableError::new("there are no data", "check that this is the right file"))
        }
        None => detect(rows).ok_or_else(|| TableError::new("no row looks like column names", help)),
    }
}

/// The index of the last row above the data: the header, or a row of units or question texts below it.
///
/// Such a row has no number at all, and words in at least two columns that hold numbers further down.
pub(crate) fn last_heading(rows: &[PreviewRow], header: usize) -> usize {
    let Some(first) = (header + 1..rows.len()).find(|&index| rows[index].has_numbers()) else {
        return header;
    };
    let is_numeric = |column: usize| {
        let mut cells = rows[first..].iter().filter_map(|row| row.cells.get(column));
        let is_word = |cell: &&String| !is_number(cell) && !is_missing(cell);
        2 * cells.clone().filter(is_word).count() < cells.by_ref().filter(|cell| is_number(cell)).count()
    };
    let is_heading = |row: &&PreviewRow| {
        let words =
            row.cells.iter().enumerate().filter(|(_, cell)| !is_missing(cell) && truth_value(cell).is_none());
        words.filter(|(column, _)| is_numeric(*column)).nth(1).is_some()
    };
    header + rows[header + 1..first].iter().take_while(is_heading).count()
}

/// Whether the last row holds totals: it has that word and else only numbers, and none of `rows` is labelled so.
pub(crate) fn is_total(last: &[String], rows: &[PreviewRow]) -> bool {
    let mut words = last.iter().enumerate().filter(|(_, cell)| !is_number(cell) && !is_missing(cell));
    let (Some((column, word)), None) = (words.next(), words.next()) else { return false };
    matches!(word.to_lowercase().trim_end_matches(':'), "total" | "totals" | "grand total")
        && rows.iter().all(|row| row.cells == last || row.cells.get(column) != Some(word))
}

fn detect(rows: &[PreviewRow]) -> Option<usize> {
    // The upper quartile passes over titles, notes and rows with gaps.
    let usual = |count: fn(&PreviewRow) -> usize| {
        let mut counts: Vec<usize> = rows.iter().map(count).collect();
        counts.sort_unstable();
        counts[3 * counts.len() / 4]
    };
    let (filled, width) = (usual(|row| row.filled().count()), usual(|row| row.cells.len()));
    let first = rows.iter().position(|row| 2 * row.filled().count() > filled && row.words() > 0)?;

    // A title with commas, or headings over groups of columns, is followed by a fuller row of words.
    let data = (first + 1..rows.len()).find(|&index| rows[index].has_numbers()).unwrap_or(first + 1);
    let best =
        (first..data).rev().max_by_key(|&index| (rows[index].cells.len() == width, rows[index].words()))?;

    // A row that is mostly numbers, with no more words than the last, is data: the file has no names.
    let words = rows[best].words();
    (2 * words >= rows[best].filled().count() || words > rows.last()?.words()).then_some(best)
}
