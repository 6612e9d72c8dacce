//! The vertical axis of a plot of rows. A long label takes more lines, and makes its row higher.

use super::text::{LINE_HEIGHT, WIDTH, lines};

const ROW_HEIGHT: f64 = 26.0;
const SERIES_HEIGHT: f64 = 7.5;
const LABEL_WIDTH: f64 = 196.0;
/// The least room between the labels of two rows.
const CLEARANCE: f64 = 9.0;

pub(super) struct Rows {
    pub all: Vec<Row>,
    pub height: f64,
    /// The height of the part of a row that marks may take.
    pitch: f64,
}

pub(super) struct Row {
    pub lines: Vec<String>,
    /// Whether it heads those below it.
    pub is_heading: bool,
    pub top: f64,
    pub middle: f64,
}

impl Rows {
    /// Rows with room for so many series. Each label comes with whether it is a heading.
    pub fn new(labels: impl IntoIterator<Item = (String, bool)>, series: usize) -> Self {
        let pitch = (SERIES_HEIGHT * (series as f64 + 1.5)).max(ROW_HEIGHT);
        let (mut all, mut top) = (Vec::new(), 0.0);
        for (label, is_heading) in labels {
            let lines = lines(&label, if is_heading { 0.8 * WIDTH } else { LABEL_WIDTH });
            let height = (LINE_HEIGHT * lines.len() as f64 + CLEARANCE).max(pitch);
            all.push(Row { lines, is_heading, top, middle: top + height / 2.0 });
            top += height;
        }
        Self { all, height: top, pitch }
    }

    /// How far down a value lies. A whole one is the middle of the row with that index.
    pub fn depth(&self, value: f64) -> f64 {
        let index = value.round();
        self.all.get(index as usize).map_or(f64::NAN, |row| row.middle + (value - index) * self.pitch)
    }
}
