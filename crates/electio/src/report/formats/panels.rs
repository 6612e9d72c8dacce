//! A table that is too wide for paper: its words take several lines and, if that is not enough, its columns several panels.

use crate::report::grid::{Cell, Grid};
use crate::report::lines::{Measure, widest_word, width};

/// The digits in a line of LaTeX's `article` class, in ordinary and in the smallest readable type. A browser's A4 page
/// holds a little more than the latter.
const ROOMY: f64 = 66.0;
const FULL: f64 = 84.0;
/// The least gap between columns.
const GAP: f64 = 1.0;
/// Words keep lines this wide rather than spare the table small type, and this wide rather than spare it a panel.
pub(super) const COMFORTABLE: u8 = 26;
pub(super) const NARROWEST: u8 = 16;
/// A heading that is no wider than this keeps one line.
const SHORT_HEADING: f64 = 9.0;
/// The most columns of words that every panel repeats.
const MOST_KEYS: usize = 3;

/// How a grid is laid out on paper.
pub(super) struct Panels {
    /// The width of each column.
    pub widths: Vec<f64>,
    /// The columns of each panel.
    pub columns: Vec<Vec<usize>>,
}

impl Panels {
    pub fn new(grid: &Grid, measure: Measure) -> Self {
        let widths = widths(grid, measure);
        let count = widths.len();
        let keys = (1..count.min(MOST_KEYS)).take_while(|&column| !grid.is_numeric(column)).count() + 1;
        let keys: Vec<usize> = (0..keys.min(count)).collect();
        // A heading that recurs, such as "s.e.", qualifies the column before it.
        let recurs =
            |column: usize| grid.header.iter().filter(|own| **own == grid.header[column]).count() > 1;
        let others: Vec<usize> = (keys.len()..count).collect();
        let groups: Vec<&[usize]> = others.chunk_by(|&left, &right| recurs(right) && !recurs(left)).collect();
        let fill = |room: f64| {
            let mut panels = vec![keys.clone()];
            for &group in &groups {
                let last = panels.len() - 1;
                let needed = total(panels[last].iter().chain(group).map(|&column| widths[column]));
                if needed > room && panels[last].len() > keys.len() {
                    panels.push([&keys, group].concat());
                } else {
                    panels[last].extend(group);
                }
            }
            panels
        };
        // The least room that needs no more panels makes them equally wide.
        let fewest = fill(FULL);
        let even = (1..FULL as u8).map(|room| fill(room.into())).find(|own| own.len() == fewest.len());
        Self { columns: even.unwrap_or(fewest), widths }
    }
}

fn total(widths: impl Iterator<Item = f64>) -> f64 {
    widths.map(|width| width + GAP).sum()
}

fn widths(grid: &Grid, measure: Measure) -> Vec<f64> {
    // The width that each column's numbers need, and that at which its words would have one line.
    let needs = |(column, heading): (usize, &String)| {
        let widest = |are_numbers: bool| {
            let cells = grid.rows.iter().map(|row| &row[column]);
            let cells = cells.filter(|cell| matches!(cell, Cell::Number(..)) == are_numbers);
            cells.map(|cell| width(&cell.typeset(), measure)).fold(0.0, f64::max)
        };
        let heading = widest_word(heading, measure).max(width(heading, measure).min(SHORT_HEADING));
        (widest(true), widest(false).max(heading))
    };
    let needs: Vec<(f64, f64)> = grid.header.iter().enumerate().map(needs).collect();
    let within = |line: u8| needs.iter().map(move |(numbers, words)| words.min(line.into()).max(*numbers));
    let line = (COMFORTABLE..ROOMY as u8).rfind(|&line| total(within(line)) <= ROOMY);
    let line = line.or_else(|| (NARROWEST..=COMFORTABLE).rfind(|&line| total(within(line)) <= FULL));
    within(line.unwrap_or(NARROWEST)).collect()
}
