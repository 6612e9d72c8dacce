//! The canvas of a figure, and text on it. Text is never shortened, since names may differ anywhere.

use crate::report::lines::{proportional, width, wrapped};
use crate::report::markup::{Markup, Tag, tag};

use super::Point;
use super::style::INK;

/// Half a laptop's page or one column of a journal, and still legible on a phone.
pub(super) const WIDTH: f64 = 460.0;
const FONT_SIZE: f64 = 13.0;
pub(super) const LINE_HEIGHT: f64 = 15.0;
/// The width of a digit, in the widest font that may stand in for Helvetica.
const DIGIT: f64 = 7.9;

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

pub(super) fn text((x, y): Point, anchor: &'static str) -> Tag {
    tag("text").set("x", format_args!("{x:.1}")).set("y", format_args!("{y:.1}")).set("text-anchor", anchor)
}

/// Lines whose middle is at the height of a point. `paint` sets their look.
pub(super) fn block(
    lines: &[String],
    (x, y): Point,
    anchor: &'static str,
    paint: impl Fn(Tag) -> Tag,
) -> Markup {
    let element = paint(text((x, y + 4.5 - LINE_HEIGHT * (lines.len() - 1) as f64 / 2.0), anchor));
    let later = |line| tag("tspan").set("x", format_args!("{x:.1}")).set("dy", LINE_HEIGHT).text(line);
    element.holding([Markup::text(&lines[0])].into_iter().chain(lines[1..].iter().map(later)))
}

/// Text that stays legible over lines.
pub(super) fn halo(text: Tag) -> Tag {
    text.set("stroke", "#ffffff").set("stroke-width", 3).set("paint-order", "stroke")
}

pub(super) fn length(text: &str) -> f64 {
    DIGIT * width(text, proportional)
}

pub(super) fn longest(lines: &[String]) -> f64 {
    lines.iter().map(|line| length(line)).fold(0.0, f64::max)
}

/// The text in one or more lines of at most this length.
pub(super) fn lines(text: &str, most: f64) -> Vec<String> {
    wrapped(text, most / DIGIT, proportional)
}
