//! HTML and SVG that are safe by construction: only the program's own literals can be anything but text.

use std::fmt::{self, Display, Write};

/// Well-formed markup, in the syntax that HTML and XML share.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Markup(String);

/// An element whose attributes are being set.
#[must_use]
pub(super) struct Tag {
    name: &'static str,
    opening: String,
}

/// Starts an element.
pub(super) fn tag(name: &'static str) -> Tag {
    Tag { name, opening: format!("<{name}") }
}

impl Tag {
    pub fn set(mut self, name: &'static str, value: impl Display) -> Self {
        let _ = write!(self.opening, " {name}=\"{}\"", Markup::text(value));
        self
    }

    pub fn class(self, class: &'static str) -> Self {
        self.set("class", class)
    }

    pub fn text(self, text: impl Display) -> Markup {
        self.holding([Markup::text(text)])
    }

    pub fn holding(self, children: impl IntoIterator<Item = Markup>) -> Markup {
        let Self { name, mut opening } = self;
        opening.push('>');
        children.into_iter().for_each(|child| opening += &child.0);
        Markup(opening + "</" + name + ">")
    }

    /// An element without contents: an SVG shape, or one of HTML's void elements.
    pub fn empty(self) -> Markup {
        Markup(self.opening + "/>")
    }
}

impl Markup {
    /// Text, from any source.
    pub fn text(text: impl Display) -> Self {
        let mut escaped = String::new();
        for character in text.to_string().chars() {
            match character {
                '&' => escaped += "&amp;",
                '<' => escaped += "&lt;",
                '>' => escaped += "&gt;",
                '"' => escaped += "&quot;",
                '\t' => escaped += "&#9;",
                '\n' => escaped += "&#10;",
                // XML has no way to write these.
                '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => escaped.push(' '),
                other => escaped.push(other),
            }
        }
        Self(escaped)
    }

    /// Markup from the program's source.
    pub fn literal(markup: &'static str) -> Self {
        Self(markup.to_owned())
    }
}

impl FromIterator<Markup> for Markup {
    fn from_iter<I: IntoIterator<Item = Markup>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

impl Display for Markup {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
