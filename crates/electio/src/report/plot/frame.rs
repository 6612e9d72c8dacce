//! What surrounds the data of a plot: margins, grid, labels and legend.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::style::{FAINT, INK, MUTED, Style};
use super::{Axis, Picture, Plot, Point};
use crate::report::markup::{Markup, Tag, tag};

/// Half a laptop's page or one column of a journal, and still legible on a phone.
pub(super) const WIDTH: f64 = 460.0;
const PLOT_HEIGHT: f64 = 240.0;
const ROW_HEIGHT: f64 = 26.0;
const SERIES_HEIGHT: f64 = 7.5;
const TOP: f64 = 12.0;
const RIGHT: f64 = WIDTH - 24.0;
const FONT_SIZE: f64 = 13.0;
/// The width of an average character.
const CHARACTER: f64 = 7.0;
const LONGEST_LABEL: usize = 28;

pub(super) enum Vertical {
    Numbers(Axis),
    Rows(Vec<String>),
}

/// An entry of the legend.
pub(super) struct Key {
    pub name: String,
    pub style: Style,
    pub is_line: bool,
}

impl Plot {
    pub(super) fn framed(x: Axis, y: Vertical) -> Self {
        let (margin, height) = match &y {
            Vertical::Numbers(_) => (34.0, PLOT_HEIGHT),
            Vertical::Rows(labels) => (16.0, ROW_HEIGHT * labels.len() as f64),
        };
        let widest = y.ticks().iter().map(|(_, label)| length(label)).fold(3.0 * CHARACTER, f64::max);
        let (left, bottom) = ((margin + widest).round(), TOP + height);
        Self {
            x,
            y,
            left,
            bottom,
            layers: Vec::new(),
            legend: Vec::new(),
            headings: Vec::new(),
            has_tips: false,
        }
    }

    /// The same with rows high enough for so many series. Nothing may have been drawn yet.
    pub fn with_room_for(self, series: usize) -> Self {
        let stretch = (SERIES_HEIGHT * (series as f64 + 1.5) / ROW_HEIGHT).max(1.0);
        Self { bottom: TOP + stretch * (self.bottom - TOP), ..self }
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

    /// A few words beside a point, on the side that has more room.
    pub fn label(&mut self, point: Point, words: &str) {
        let Some((x, y)) = self.place(point) else { return };
        let words = shortened(words, LONGEST_LABEL);
        let (x, anchor) =
            if x + 10.0 + length(&words) < WIDTH { (x + 9.0, "start") } else { (x - 9.0, "end") };
        let halo = text((x, y + 4.0), anchor).set("stroke", "#ffffff").set("stroke-width", 3);
        let label = halo.set("paint-order", "stroke").set("font-size", 12).set("pointer-events", "none");
        self.layers.push(label.text(words));
    }

    fn horizontal_axis(&self) -> Markup {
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
        let label = shortened(&self.x.label, 62);
        let middle = ((self.left + RIGHT) / 2.0).min(WIDTH - 4.0 - length(&label) / 2.0);
        parts.push(text((middle, self.bottom + 39.0), "middle").text(label));
        parts.into_iter().collect()
    }

    fn vertical_axis(&self) -> Markup {
        let mut parts = Vec::new();
        for (value, label) in self.y.ticks() {
            let y = TOP + self.y.depth(value) * (self.bottom - TOP);
            let is_numeric = matches!(self.y, Vertical::Numbers(_));
            parts.extend(is_numeric.then(|| rule((self.left - 4.0, y), (RIGHT, y), FAINT)));
            if self.headings.contains(&(value as usize)) {
                parts.push(rule((4.0, y - 9.0), (RIGHT, y - 9.0), FAINT));
                parts.push(text((4.0, y + 7.0), "start").set("font-weight", "bold").text(label));
                continue;
            }
            let colour = if is_numeric { MUTED } else { INK };
            parts.push(text((self.left - 9.0, y + 4.5), "end").set("fill", colour).text(label));
        }
        if let Vertical::Numbers(axis) = &self.y {
            let turned = text((-(TOP + self.bottom) / 2.0, 14.0), "middle").set("transform", "rotate(-90)");
            parts.push(turned.text(&axis.label));
        }
        parts.into_iter().collect()
    }
}

impl Picture for Plot {
    fn has_tips(&self) -> bool {
        self.has_tips
    }

    fn finish(self, description: &str) -> Markup {
        let (legend, height) = legend(&self.legend, self.bottom + 50.0);
        let frame = [self.vertical_axis(), self.horizontal_axis(), legend];
        let role = if self.has_tips { "group" } else { "img" };
        canvas((WIDTH, height), role, description, frame.into_iter().chain(self.layers))
    }
}

/// An SVG element with these parts on white paper. A page gives one that is wider than a plot a row of its own.
pub(super) fn canvas(
    (width, height): Point,
    role: &'static str,
    description: &str,
    parts: impl Iterator<Item = Markup>,
) -> Markup {
    let paper = tag("rect").set("width", width).set("height", height).set("fill", "#ffffff").empty();
    let svg = if width > WIDTH { tag("svg").class("wide") } else { tag("svg") };
    svg.set("role", role)
        .set("aria-label", description)
        .set("xmlns", "http://www.w3.org/2000/svg")
        .set("viewBox", format_args!("0 0 {width} {height}"))
        .set("width", width)
        .set("height", height)
        .set("font-family", "Helvetica, Arial, sans-serif")
        .set("font-size", FONT_SIZE)
        .set("fill", INK)
        .holding([paper].into_iter().chain(parts))
}

impl Vertical {
    /// Where a value lies, from 0 at the top to 1 at the bottom.
    fn depth(&self, value: f64) -> f64 {
        match self {
            Self::Numbers(axis) => 1.0 - axis.fraction(value),
            Self::Rows(labels) => (value + 0.5) / labels.len() as f64,
        }
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        match self {
            Self::Numbers(axis) => axis.ticks(),
            Self::Rows(labels) => {
                (0..).map(f64::from).zip(labels.iter().map(|label| shortened(label, LONGEST_LABEL))).collect()
            }
        }
    }
}

/// The keys in as many lines as they need from `top` down, and where they end.
fn legend(keys: &[Key], top: f64) -> (Markup, f64) {
    let (mut x, mut y, mut parts) = (12.0, top + 12.0, Vec::new());
    for Key { name, style, is_line } in keys {
        let (name, sample) = (shortened(name, 56), if *is_line { 26.0 } else { 12.0 });
        let width = sample + 6.0 + 0.92 * length(&name);
        if x > 12.0 && x + width > WIDTH {
            (x, y) = (12.0, y + 20.0);
        }
        let key = if *is_line {
            style.paint_line(tag("path").set("d", format_args!("M{x:.1} {y}h{sample}")))
        } else {
            let outline = Style { size: style.size.clamp(4.0, 6.0), ..*style }.outline(x + 6.0, y);
            style.paint_marks(tag("path").set("d", outline))
        };
        parts.extend([key.empty(), text((x + sample + 6.0, y + 4.5), "start").text(name)]);
        x += width + 14.0;
    }
    (parts.into_iter().collect(), if keys.is_empty() { top } else { y + 14.0 })
}

fn rule(from: Point, to: Point, colour: &'static str) -> Markup {
    let path = format!("M{:.1} {:.1}L{:.1} {:.1}", from.0, from.1, to.0, to.1);
    tag("path").set("d", path).set("stroke", colour).empty()
}

pub(super) fn text((x, y): Point, anchor: &'static str) -> Tag {
    tag("text").set("x", format_args!("{x:.1}")).set("y", format_args!("{y:.1}")).set("text-anchor", anchor)
}

pub(super) fn length(text: &str) -> f64 {
    let broad = text.matches(['m', 'w', 'M', 'W']).count();
    CHARACTER * (text.width() as f64 + 0.75 * broad as f64)
}

/// Text of at most this width. It loses its middle, since names tend to differ at their ends.
pub(super) fn shortened(text: &str, most: usize) -> String {
    if text.width() <= most {
        return text.to_owned();
    }
    let half = |characters: &mut dyn Iterator<Item = char>| {
        let mut used = 0;
        let fits = |character: &char| {
            used += character.width().unwrap_or(1);
            2 * used < most
        };
        characters.take_while(fits).collect::<Vec<char>>()
    };
    let (head, tail) = (half(&mut text.chars()), half(&mut text.chars().rev()));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}
