//! Values with their intervals in labelled rows, for one series or several.

use super::frame::Vertical;
use super::rows::Rows;
use super::{Axis, Plot, Style};

/// The gap between the series of two rows, in steps between those of one.
const GAP: f64 = 2.5;

/// A value with its interval.
pub(in crate::report) type Mark = (f64, Option<[f64; 2]>);

/// A plot of labelled rows, in which each named series has a mark or none. A row without any is a heading.
pub(in crate::report) fn dot_plot(
    quantity: &str,
    labels: Vec<String>,
    series: &[(&str, Vec<Option<Mark>>)],
) -> Plot {
    let marks = series.iter().flat_map(|(_, marks)| marks.iter().flatten());
    let values = marks.flat_map(|(value, ends)| ends.iter().flatten().copied().chain([*value])).chain([0.0]);
    let is_heading = |row: usize| series.iter().all(|(_, marks)| marks[row].is_none());
    let rows = labels.into_iter().enumerate().map(|(row, label)| (label, is_heading(row)));
    let mut plot = Plot::framed(Axis::new(quantity, values), Vertical::Rows(Rows::new(rows, series.len())));
    plot.zero_line();
    for (index, (name, marks)) in series.iter().enumerate() {
        let style = Style { size: 3.5, ..Style::series(index) };
        let last = (series.len() - 1) as f64;
        let shift = (index as f64 - last / 2.0) / (last + GAP);
        for (row, (value, ends)) in
            (0..).map(f64::from).zip(marks).filter_map(|(row, own)| Some((row + shift, (*own)?)))
        {
            ends.into_iter().for_each(|ends| plot.interval(style, ends, row));
            plot.marks(style, [((value, row), String::new())]);
        }
        if series.len() > 1 {
            plot.name_marks(*name, style);
        }
    }
    plot
}
