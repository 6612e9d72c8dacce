//! Plots as SVG that needs no style sheet, so that a saved figure looks as it does in the report.

mod annotation;
mod axis;
mod dots;
mod frame;
mod network;
mod rows;
mod style;
mod text;

pub(super) use self::axis::Axis;
pub(super) use self::dots::{Mark, dot_plot};
use self::frame::{Key, Vertical};
pub(super) use self::network::{Leaf, Network, Node};
use self::rows::Rows;
pub(super) use self::style::{Shape, Style};
use super::markup::{Markup, tag};

/// Past this many marks, a series is translucent so that its density shows.
const CROWD: usize = 40;

/// Half the thickness of a bar, in rows.
const HALF_BAR: f64 = 0.31;

/// A point in the units of the axes. In a plot of rows, y is the index of the row.
pub(super) type Point = (f64, f64);

/// What a figure shows.
pub(super) trait Picture {
    /// Whether any mark has a tip.
    fn has_tips(&self) -> bool {
        false
    }

    /// The SVG element.
    fn finish(self, description: &str) -> Markup;
}

/// A plot being drawn. Later layers lie on top.
pub(super) struct Plot {
    x: Axis,
    y: Vertical,
    /// Where the axes meet in the picture.
    left: f64,
    bottom: f64,
    layers: Vec<Markup>,
    legend: Vec<Key>,
    /// Where its marks are in the picture.
    marked: Vec<Point>,
    has_tips: bool,
}

impl Plot {
    /// A plot with two numeric axes.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self::framed(x, Vertical::Numbers(y))
    }

    /// A plot with one labelled row for each item.
    pub fn of_rows(x: Axis, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::framed(x, Vertical::Rows(Rows::new(labels.into_iter().map(|label| (label.into(), false)), 1)))
    }

    /// Adds a series of marks to the legend.
    pub fn name_marks(&mut self, name: impl Into<String>, style: Style) {
        self.legend.push(Key { name: name.into(), style, is_line: false });
    }

    /// Adds a line to the legend.
    pub fn name_line(&mut self, name: impl Into<String>, style: Style) {
        self.legend.push(Key { name: name.into(), style, is_line: true });
    }

    pub fn line(&mut self, style: Style, points: impl IntoIterator<Item = Point>) {
        self.layers.push(style.paint_line(tag("polyline").set("points", self.path(points))).empty());
    }

    /// A line that keeps each point's y until the next point's x.
    pub fn steps(&mut self, style: Style, points: &[Point]) {
        let corners = points.windows(2).flat_map(|pair| [(pair[1].0, pair[0].1), pair[1]]);
        self.line(style, points.first().copied().into_iter().chain(corners));
    }

    /// A curve, shaded down to 0.
    pub fn area(&mut self, style: Style, points: &[Point]) {
        let feet = points.last().into_iter().chain(points.first()).map(|&(x, _)| (x, 0.0));
        self.shade(style, points.iter().copied().chain(feet));
        self.line(style, points.iter().copied());
    }

    /// A shaded band, from the interval at each x.
    pub fn band(&mut self, style: Style, intervals: &[(f64, [f64; 2])]) {
        let edge = |side: usize| intervals.iter().map(move |(x, ends)| (*x, ends[side]));
        self.shade(style, edge(0).chain(edge(1).rev()));
    }

    fn shade(&mut self, style: Style, outline: impl Iterator<Item = Point>) {
        let shade = tag("polygon").set("points", self.path(outline));
        self.layers.push(shade.set("fill", style.colour).set("fill-opacity", 0.15).empty());
    }

    /// A bar from 0 to the point.
    pub fn bar(&mut self, style: Style, (x, row): Point) {
        let (above, below) = (row - HALF_BAR, row + HALF_BAR);
        let corners = self.path([(0.0, above), (x, above), (x, below), (0.0, below)]);
        self.layers.push(style.paint_marks(tag("polygon").set("points", corners)).empty());
    }

    /// A horizontal interval in a row.
    pub fn interval(&mut self, style: Style, ends: [f64; 2], row: f64) {
        self.line(Style { dashes: "none", ..style }, ends.map(|end| (end, row)));
    }

    /// Marks, each with what to show a reader who points at it; an empty tip shows nothing.
    pub fn marks(&mut self, style: Style, points: impl IntoIterator<Item = (Point, String)>) {
        // Marks without tips share one path, which keeps a page of many models light.
        let (mut marks, mut plain) = (Vec::new(), String::new());
        for (point, tip) in points {
            let Some((x, y)) = self.place(point) else { continue };
            self.marked.push((x, y));
            if tip.is_empty() {
                plain += &style.outline(x, y);
            } else {
                marks.push(tag("path").set("d", style.outline(x, y)).set("aria-label", tip).empty());
            }
        }
        self.has_tips |= !marks.is_empty();
        marks.extend((!plain.is_empty()).then(|| tag("path").set("d", plain).empty()));
        let opacity = if marks.len() > CROWD { 0.55 } else { 1.0 };
        self.layers.push(style.paint_marks(tag("g")).set("fill-opacity", opacity).holding(marks));
    }

    fn path(&self, points: impl IntoIterator<Item = Point>) -> String {
        let placed = points.into_iter().filter_map(|point| self.place(point));
        placed.map(|(x, y)| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
    }
}
