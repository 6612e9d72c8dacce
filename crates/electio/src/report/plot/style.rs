//! How a series looks. Each has a shape or a dash as well as a colour, so that none depends on colour alone.

use crate::report::markup::Tag;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
pub(super) const INK: &str = "#222222";
pub(super) const MUTED: &str = "#666666";
pub(super) const FAINT: &str = "#e6e6e6";

/// The outline of a mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::report) enum Shape {
    Circle,
    Square,
    Triangle,
    Diamond,
    Wedge,
}

/// The look of one series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::report) struct Style {
    pub colour: &'static str,
    pub shape: Shape,
    /// The radius of a mark.
    pub size: f64,
    pub is_hollow: bool,
    /// An SVG dash pattern.
    pub dashes: &'static str,
}

impl Style {
    /// For what is there only to compare with.
    pub const REFERENCE: Self =
        Self { colour: MUTED, shape: Shape::Circle, size: 4.0, is_hollow: true, dashes: "4 4" };

    /// The style of the series with this index.
    pub fn series(index: usize) -> Self {
        use Shape::{Circle, Diamond, Square, Triangle, Wedge};
        Self {
            colour: COLOURS[index % COLOURS.len()],
            shape: [Circle, Square, Triangle, Diamond, Wedge][index % 5],
            size: 4.0,
            is_hollow: false,
            dashes: ["none", "9 3", "9 3 2 3", "14 4"][index % 4],
        }
    }

    /// The same for bars, which a legend shows as a square.
    pub fn bars(index: usize) -> Self {
        Self { shape: Shape::Square, size: 6.0, ..Self::series(index) }
    }

    /// The path of a mark at a point of the picture.
    pub(super) fn outline(&self, x: f64, y: f64) -> String {
        let r = self.size;
        let (wide, far) = (2.0 * r, 1.25 * r);
        match self.shape {
            Shape::Circle => format!("M{:.1} {y:.1}a{r} {r} 0 1 0 {wide} 0a{r} {r} 0 1 0-{wide} 0z", x - r),
            Shape::Square => {
                format!("M{:.1} {:.1}h{s:.1}v{s:.1}h-{s:.1}z", x - 0.9 * r, y - 0.9 * r, s = 1.8 * r)
            }
            Shape::Triangle => format!("M{x:.1} {:.1}l{far} {wide}h-{}z", y - far, 2.0 * far),
            Shape::Wedge => format!("M{x:.1} {:.1}l{far}-{wide}h-{}z", y + far, 2.0 * far),
            Shape::Diamond => format!("M{x:.1} {:.1}l{far} {far}l-{far} {far}l-{far}-{far}z", y - far),
        }
    }

    pub(super) fn paint_marks(&self, tag: Tag) -> Tag {
        if self.is_hollow {
            tag.set("fill", "none").set("stroke", self.colour).set("stroke-width", 1.5)
        } else {
            tag.set("fill", self.colour)
        }
    }

    pub(super) fn paint_line(&self, tag: Tag) -> Tag {
        tag.set("fill", "none")
            .set("stroke", self.colour)
            .set("stroke-width", if self.is_hollow { 1.25 } else { 2.0 })
            .set("stroke-linejoin", "round")
            .set("stroke-dasharray", self.dashes)
    }
}
