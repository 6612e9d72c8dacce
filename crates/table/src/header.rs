//! Finds the column names among the first rows of a text file or a sheet.

use crate::TableError;
use crate::cells::{is_missing, is_number};

/// How many rows that are not empty are looked at to learn a file's layout.
pub(crate) const SAMPLE_ROWS: usize = 200;

/// One of the first rows that are not empty.
pub(crate) struct SampleRow {
    /// Its line or row, counted from 1.
    pub number: usize,
    pub cells: Vec<String>,
}

impl SampleRow {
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
pub(crate) fn find(rows: &[SampleRow], stated: Option<usize>) -> Result<usize, TableError> {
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

fn detect(rows: &[SampleRow]) -> Option<usize> {
    // The upper quartile passes over titles, notes and rows with gaps.
    let usual = |count: fn(&SampleRow) -> usize| {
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
