//! A report: one HTML page that needs no other file, and its figures and tables as files of their own.

mod saving;

use std::fmt::Display;

use super::formats::TableFormat;
use super::grid::Grid;
use super::markup::{Markup, tag};
use super::plot::Picture;
use crate::files::NewFile;
use crate::spec::Keyword;

/// The attribute that records, in a page, the files that were written with it.
const FILES: &str = "data-files";

/// In a block, so that it adds no name to a page that holds the report.
const SCRIPT: &str = concat!(
    "{\n",
    include_str!("tips.js"),
    include_str!("saving.js"),
    include_str!("printing.js"),
    include_str!("start.js"),
    "}"
);

/// A picture with its caption.
pub(crate) struct Figure {
    /// The name of its file, without the extension: lower-case letters, digits and hyphens.
    name: String,
    caption: String,
    svg: Markup,
    has_tips: bool,
}

impl Figure {
    pub(super) fn new(name: impl Into<String>, caption: impl Into<String>, picture: impl Picture) -> Self {
        let caption = caption.into();
        Self { name: name.into(), has_tips: picture.has_tips(), svg: picture.finish(&caption), caption }
    }
}

/// A result that has figures, but no report of its own.
pub(crate) trait Illustrated {
    /// The name of every figure that it may have.
    const FIGURES: &'static [&'static str] = &[];

    fn figures(&self) -> Vec<Figure> {
        Vec::new()
    }

    /// The name and the text of each figure's file.
    fn figure_files(&self) -> Vec<(String, String)> {
        self.figures()
            .into_iter()
            .map(|own| (format!("{}.svg", own.name), format!("{}\n", own.svg)))
            .collect()
    }
}

/// A result, laid out for reading.
#[derive(Clone, Debug, Default)]
pub struct Report {
    title: String,
    body: Vec<Markup>,
    /// A heading that waits for something to stand under it.
    heading: Option<&'static str>,
    /// The name and the text of each figure's file, and of each table's in each format.
    figures: Vec<(String, String)>,
    tables: Vec<(String, String)>,
    numbered_tables: usize,
}

impl Report {
    /// The name of the page in an output folder.
    pub const FILE: &'static str = "report.html";

    /// The whole page.
    pub fn to_html(&self) -> String {
        let files: Vec<&str> = self.figures.iter().chain(&self.tables).map(|(name, _)| &**name).collect();
        let head =
            tag("head").holding([Markup::literal(include_str!("head.html")), tag("title").text(&self.title)]);
        let body = tag("body").set(FILES, files.join(" ")).holding([self.article()]);
        format!("<!DOCTYPE html>\n{}\n", tag("html").set("lang", "en").holding([head, body]))
    }

    /// The report as a part of another page, such as a notebook, whose styles it leaves alone.
    pub fn to_fragment(&self) -> String {
        self.article().to_string()
    }

    /// The path and the text of each figure's file.
    pub(crate) fn figure_files(self) -> Vec<(String, String)> {
        self.figures
    }

    /// `figures/*.svg`, `tables/*` and `report.html`.
    pub(crate) fn files(self) -> impl Iterator<Item = NewFile<'static>> {
        let page = (Self::FILE.to_owned(), self.to_html());
        self.figures
            .into_iter()
            .chain(self.tables)
            .chain([page])
            .map(|(name, text)| NewFile::text(name, text))
    }

    /// The files of a report with these figures and tables.
    pub(crate) fn file_names(figures: &[&str], tables: &[&str]) -> Vec<String> {
        let formats = |name| TableFormat::WORDS.iter().map(move |&(_, format)| table_file(name, format));
        let parts = figures.iter().copied().map(figure_file).chain(tables.iter().copied().flat_map(formats));
        parts.chain([Self::FILE.to_owned()]).collect()
    }

    /// The files that were written with a page, if it is a report.
    pub(crate) fn files_of_page(page: &str) -> Option<Vec<&str>> {
        let (_, rest) = page.strip_suffix("</html>\n")?.split_once(&format!("<body {FILES}=\""))?;
        Some(rest.split('"').next()?.split(' ').collect())
    }

    fn article(&self) -> Markup {
        let style = tag("style").holding([Markup::literal(include_str!("style.css"))]);
        let script = tag("script").holding([Markup::literal(SCRIPT)]);
        let parts = [style].into_iter().chain(self.body.iter().cloned()).chain([script]);
        tag("article").class("electio").holding(parts)
    }
}

fn figure_file(name: &str) -> String {
    format!("figures/{name}.svg")
}

fn table_file(name: &str, format: TableFormat) -> String {
    format!("tables/{name}.{}", format.extension())
}

/// Laying out a page. Whatever is empty is left out, and so is a heading with nothing under it.
impl Report {
    pub(super) fn new(title: String, subtitle: impl Display) -> Self {
        let header = tag("header").holding([tag("h1").text(&title), tag("p").text(subtitle)]);
        Self { title, body: vec![header], ..Self::default() }
    }

    pub(super) fn heading(&mut self, heading: &'static str) {
        self.heading = Some(heading);
    }

    pub(super) fn add(&mut self, part: Markup) {
        self.body.extend(self.heading.take().map(|heading| tag("h2").text(heading)));
        self.body.push(part);
    }

    pub(super) fn paragraph(&mut self, text: impl Display) {
        self.add(tag("p").text(text));
    }

    /// A sentence in which `backticks` mark names.
    pub(super) fn note(&mut self, note: &str) {
        self.add(tag("p").holding(with_code(note)));
    }

    /// The conclusion, and the remarks that go with it.
    pub(super) fn verdict(&mut self, is_good: bool, verdict: &str, remarks: &[String]) {
        let list = (!remarks.is_empty())
            .then(|| tag("ul").holding(remarks.iter().map(|r| tag("li").holding(with_code(r)))));
        let class = if is_good { "verdict" } else { "verdict failed" };
        self.add(tag("div").class(class).holding([tag("strong").text(verdict)].into_iter().chain(list)));
    }

    /// Labels and values: `"key-figures"` shows them large, and `"facts"` as a list.
    pub(super) fn pairs(
        &mut self,
        class: &'static str,
        pairs: impl IntoIterator<Item = (impl Display, String)>,
    ) {
        let pair = |(label, value)| tag("div").holding([tag("dt").text(label), tag("dd").text(value)]);
        let pairs: Vec<Markup> = pairs.into_iter().map(pair).collect();
        if !pairs.is_empty() {
            self.add(tag("dl").class(class).holding(pairs));
        }
    }

    pub(super) fn table(&mut self, name: &'static str, caption: impl Display, grid: Grid) {
        if let Some((controls, table)) = self.register(name, grid) {
            self.numbered_tables += 1;
            let caption = captioned("Table", self.numbered_tables, caption, controls);
            self.add(tag("figure").class("table").holding([caption, table]));
        }
    }

    /// A table that is closed until the reader opens it.
    pub(super) fn folded_table(&mut self, name: &'static str, summary: &str, grid: Grid) {
        if let Some((controls, table)) = self.register(name, grid) {
            self.add(tag("details").holding([tag("summary").text(summary), controls, table]));
        }
    }

    /// A file's text, closed until the reader opens it.
    pub(super) fn listing(&mut self, summary: &str, text: &str) {
        self.add(tag("details").holding([tag("summary").text(summary), tag("pre").text(text)]));
    }

    /// Figures, side by side where there is room.
    pub(super) fn figures(&mut self, figures: impl IntoIterator<Item = Figure>) {
        let mut row = Vec::new();
        for Figure { name, caption, svg, has_tips } in figures {
            let hint = "Point at a model, tap it, or focus the figure and use the arrow keys, to see its specification.";
            let tips = [
                tag("p").class("hint").text(hint),
                tag("p").class("tip").set("aria-live", "polite").text(""),
            ];
            let caption = captioned("Figure", self.figures.len() + 1, caption, saving::of_figure());
            let parts = [svg.clone(), caption].into_iter().chain(tips.into_iter().filter(|_| has_tips));
            row.push(tag("figure").set("id", &name).holding(parts));
            self.figures.push((figure_file(&name), format!("{svg}\n")));
        }
        if !row.is_empty() {
            self.add(tag("div").class("figures").holding(row));
        }
    }

    /// Keeps a table to be saved, unless it is empty, and gives its controls and its markup.
    fn register(&mut self, name: &'static str, grid: Grid) -> Option<(Markup, Markup)> {
        if grid.rows.is_empty() {
            return None;
        }
        let table = tag("div").class("scroll").set("tabindex", 0).holding([grid.markup()]);
        let panels = grid.printed_panels().map(|panels| tag("div").class("panels").holding(panels));
        let file = |&(_, format): &_| (table_file(name, format), grid.to_format(format));
        self.tables.extend(TableFormat::WORDS.iter().map(file));
        Some((saving::of_table(name, &grid), [table].into_iter().chain(panels).collect()))
    }
}

/// A message in which `backticks` mark names.
fn with_code(message: &str) -> impl Iterator<Item = Markup> {
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { tag("code").text(part) } else { Markup::text(part) }
    };
    message.split('`').enumerate().map(part)
}

fn captioned(kind: &str, number: usize, caption: impl Display, controls: Markup) -> Markup {
    tag("figcaption").holding([
        tag("b").text(format_args!("{kind} {number}.")),
        Markup::text(format_args!(" {caption} ")),
        controls,
    ])
}
