//! What surrounds the data of a plot: margins, grid, labels and legend.

use std::convert::identity;

use super::rows::{Row, Rows};
use super::style::{FAINT, MUTED, Style};
use super::text::{LINE_HEIGHT, WIDTH, block, canvas, halo, length, lines, longest, text};
use super::{Axis, Picture, Plot, Point};
use crate::report::markup::{Markup, tag};

const PLOT_HEIGHT: f64 = 240.0;
const TOP: f64 = 12.0;
const RIGHT: f64 = WIDTH - 24.0;

pub(super) enum Vertical {
    Numbers(Axis),
    Rows(Rows),
}

/// An entry of the legend.
pub(super) struct Key {
    pub name: String,
    pub style: Style,
    pub is_line: bool,
}

impl Plot {
    pub(super) fn framed(x: Axis, y: Vertical) -> Self {
        let (left, bottom) = (y.margin().round(), TOP + y.height());
        Self {
            x,
            y,
            left,
            bottom,
            layers: Vec::new(),
            legend: Vec::new(),
            marked: Vec::new(),
            has_tips: false,
        }
    }

    /// A point in the picture, or `None` if it is off the axes.
    pub(super) fn place(&self, (x, y): Point) -> Option<Point> {
        let (across, down) = (self.x.fraction(x), self.y.depth(y));
        let is_inside = [across, down].iter().all(|fraction| (-0.001..=1.001).contains(fraction));
        is_inside.then_some((self.left + across * (RIGHT - self.left), TOP + down * (self.bottom - TOP)))
    }

    /// A vertical line at x = 0, if that is in the plot.
    pub fn zero_line(&mut self) {
        let x = self.left + self.x.fraction(0.0) * (RIGHT - self.left);
        let is_inside = self.x.low <= 0.0 && self.x.high >= 0.0;
        self.layers.extend(is_inside.then(|| rule((x, TOP), (x, self.bottom), MUTED)));
    }

    /// The axis, and where it ends.
    fn horizontal_axis(&self) -> (Markup, f64) {
        let ticks = self.x.ticks();
        let room = (RIGHT - self.left) / (ticks.len() - 1).max(1) as f64;
        let is_crowded = ticks.iter().any(|(_, label)| length(label) + 6.0 > room);
        let kept = ticks.iter().position(|(value, _)| *value == 0.0).unwrap_or(0) % 2;
        let mut parts = Vec::new();
        for (index, (value, label)) in ticks.into_iter().enumerate() {
            let x = self.left + self.x.fraction(value) * (RIGHT - self.left);
            parts.push(rule((x, TOP), (x, self.bottom + 4.0), FAINT));
            if !is_crowded || index % 2 == kept {
                parts.push(text((x, self.bottom + 18.0), "middle").set("fill", MUTED).text(label));
            }
        }
        parts.push(rule((self.left, self.bottom), (RIGHT, self.bottom), MUTED));
        let label = lines(&self.x.label, WIDTH - 16.0);
        let middle = ((self.left + RIGHT) / 2.0).min(WIDTH - 8.0 - longest(&label) / 2.0);
        let height = LINE_HEIGHT * label.len() as f64;
        parts.push(block(&label, (middle, self.bottom + 27.0 + height / 2.0), "middle", identity));
        (parts.into_iter().collect(), self.bottom + 35.0 + height)
    }

    fn vertical_axis(&self) -> Markup {
        match &self.y {
            Vertical::Numbers(axis) => {
                let tick = |(value, label): (f64, String)| {
                    let y = TOP + self.y.depth(value) * PLOT_HEIGHT;
                    let label = text((self.left - 9.0, y + 4.5), "end").set("fill", MUTED).text(label);
                    [rule((self.left - 4.0, y), (RIGHT, y), FAINT), label]
                };
                let turned =
                    text((-(TOP + self.bottom) / 2.0, 14.0), "middle").set("transform", "rotate(-90)");
                axis.ticks().into_iter().flat_map(tick).chain([turned.text(&axis.label)]).collect()
            }
            Vertical::Rows(rows) => rows.all.iter().map(|row| self.row_label(row)).collect(),
        }
    }

    fn row_label(&self, Row { lines, is_heading, top, middle }: &Row) -> Markup {
        if !is_heading {
            return block(lines, (self.left - 9.0, TOP + middle), "end", identity);
        }
        let heading =
            block(lines, (4.0, TOP + middle + 2.5), "start", |text| halo(text).set("font-weight", "bold"));
        [rule((4.0, TOP + top + 4.0), (RIGHT, TOP + top + 4.0), FAINT), heading].into_iter().collect()
    }
}

impl Picture for Plot {
    fn has_tips(&self) -> bool {
        self.has_tips
    }

    fn finish(self, description: &str) -> Markup {
        let (horizontal, end) = self.horizontal_axis();
        let (legend, height) = legend(&self.legend, end);
        // A heading may reach into the plot, and then lies over its lines.
        let is_of_rows = matches!(self.y, Vertical::Rows(_));
        let (vertical, role) = (self.vertical_axis(), if self.has_tips { "group" } else { "img" });
        let mut parts = [vec![horizontal, legend], self.layers].concat();
        parts.insert(if is_of_rows { parts.len() } else { 0 }, vertical);
        canvas((WIDTH, height), role, description, parts.into_iter())
    }
}

impl Vertical {
    fn height(&self) -> f64 {
        match self {
            Self::Numbers(_) => PLOT_HEIGHT,
            Self::Rows(rows) => rows.height,
        }
    }

    /// Where a value lies, from 0 at the top to 1 at the bottom.
    fn depth(&self, value: f64) -> f64 {
        match self {
            Self::Numbers(axis) => 1.0 - axis.fraction(value),
            Self::Rows(rows) => rows.depth(value) / rows.height,
        }
    }

    /// The room that its words take to the left of the plot.
    fn margin(&self) -> f64 {
        let widest = |all: Vec<f64>| all.into_iter().fold(length("000"), f64::max);
        match self {
            Self::Numbers(axis) => {
                32.0 + widest(axis.ticks().iter().map(|(_, label)| length(label)).collect())
            }
            Self::Rows(rows) => {
                let labelled = rows.all.iter().filter(|row| !row.is_heading);
                18.0 + widest(labelled.map(|row| longest(&row.lines)).collect())
            }
        }
    }
}

/// The keys in as many lines as they need from `top` down, and where they end.
fn legend(keys: &[Key], top: f64) -> (Markup, f64) {
    let (mut x, mut line_top, mut bottom, mut parts) = (12.0, top, top, Vec::new());
    for Key { name, style, is_line } in keys {
        let (name, sample) = (lines(name, WIDTH - 60.0), if *is_line { 26.0 } else { 12.0 });
        let (width, height) = (sample + 6.0 + longest(&name), LINE_HEIGHT * name.len() as f64 + 5.0);
        if x > 12.0 && x + width > WIDTH - 4.0 {
            (x, line_top) = (12.0, bottom);
        }
        let y = line_top + height / 2.0 + 2.0;
        let key = if *is_line {
            style.paint_line(tag("path").set("d", format_args!("M{x:.1} {y}h{sample}")))
        } else {
            let outline = Style { size: style.size.clamp(4.0, 6.0), ..*style }.outline(x + 6.0, y);
            style.paint_marks(tag("path").set("d", outline))
        };
        parts.extend([key.empty(), block(&name, (x + sample + 6.0, y), "start", identity)]);
        (x, bottom) = (x + width + 14.0, bottom.max(line_top + height));
    }
    (parts.into_iter().collect(), if keys.is_empty() { top } else { bottom + 6.0 })
}

pub(super) fn rule(from: Point, to: Point, colour: &'static str) -> Markup {
    let path = format!("M{:.1} {:.1}L{:.1} {:.1}", from.0, from.1, to.0, to.1);
    tag("path").set("d", path).set("stroke", colour).empty()
}
