//! The controls that take a figure or a table out of a page, which is often mailed without its folder.

use crate::report::formats::TableFormat;
use crate::report::grid::Grid;
use crate::report::markup::{Markup, tag};

/// The script makes these files from the figure itself, so the page holds it only once.
pub(super) fn of_figure() -> Markup {
    let button = |(format, name)| tag("button").set("data-format", format).text(name);
    tag("span").class("saving").holding([("svg", "SVG"), ("png", "PNG")].map(button))
}

pub(super) fn of_table(name: &str, grid: &Grid) -> Markup {
    let link = |(format, words): (TableFormat, &str)| {
        let file = format!("{name}.{}", format.extension());
        tag("a").set("download", file).set("href", data_address(&grid.to_format(format))).text(words)
    };
    let copy = tag("button").set("data-copy", grid.to_pasted()).text("Copy");
    let links = [(TableFormat::Csv, "CSV"), (TableFormat::Latex, "LaTeX")].map(link);
    tag("span").class("saving").holding([copy].into_iter().chain(links))
}

/// An address that holds a file. Its type keeps a browser from adding `.txt` to the name.
fn data_address(text: &str) -> String {
    let encoded = text.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-.,_".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    format!("data:application/octet-stream,{}", encoded.collect::<String>())
}
