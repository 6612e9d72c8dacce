//! A [`Grid`] as LaTeX, Markdown and HTML.

use super::grid::{Cell, Grid};
use super::markup::{Markup, tag};
use crate::spec::keywords;

keywords! {
    /// A format for a table that goes into a paper or another program.
    pub enum TableFormat as "table format" {
        /// A `tabular` with the rules of the booktabs package.
        Latex = "latex",
        /// A pipe table.
        Markdown = "markdown",
        /// Comma-separated values.
        Csv = "csv",
    }
}

impl TableFormat {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Latex => "tex",
            Self::Markdown => "md",
            Self::Csv => "csv",
        }
    }
}

impl Grid {
    /// The grid in one of the formats.
    pub fn to_format(&self, format: TableFormat) -> String {
        match format {
            TableFormat::Latex => self.to_latex(),
            TableFormat::Markdown => self.to_markdown(),
            TableFormat::Csv => self.to_csv(),
        }
    }

    /// A `tabular` that needs the booktabs package and no other.
    pub fn to_latex(&self) -> String {
        let columns: String = self.alignment("l", "r").concat();
        let header: Vec<String> = self.header.iter().map(|name| latex(name)).collect();
        let cell = |cell: &Cell| match cell {
            Cell::Number(_, shown) => latex(&with_minus(shown)),
            _ => latex(cell.text()),
        };
        let line = |cells: Vec<String>| cells.join(" & ") + " \\\\\n";
        let row = |(index, row): (usize, &Vec<Cell>)| {
            let rule = if self.is_ruled(index) { "\\midrule\n" } else { "" };
            rule.to_owned() + &line(row.iter().map(cell).collect())
        };
        let body: String = self.rows.iter().enumerate().map(row).collect();
        format!(
            "\\begin{{tabular}}{{{columns}}}\n\\toprule\n{}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n",
            line(header)
        )
    }

    /// A pipe table, as GitHub, Pandoc and Quarto read it.
    pub fn to_markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut text = line(self.header.iter().map(|name| markdown(name)).collect());
        text += &format!("|{}|\n", self.alignment(":---", "---:").join("|"));
        text.extend(self.rows.iter().map(|row| line(row.iter().map(|cell| markdown(cell.text())).collect())));
        text
    }

    /// An HTML `table`, without styles.
    pub fn to_html(&self) -> String {
        self.markup().to_string()
    }

    pub(super) fn markup(&self) -> Markup {
        let classes = self.alignment("words", "number");
        let heads = self.header.iter().zip(&classes);
        let heads = heads.map(|(name, class)| tag("th").set("scope", "col").class(class).text(name));
        let row = |(index, cells): (usize, &Vec<Cell>)| {
            let row = match (self.is_continued(index), self.is_ruled(index)) {
                (true, _) => tag("tr").class("continued"),
                (_, true) => tag("tr").class("ruled"),
                _ => tag("tr"),
            };
            row.holding(cells.iter().zip(&classes).map(|(cell, class)| match cell {
                Cell::Number(_, shown) => tag("td").class(class).text(with_minus(shown)),
                _ => tag("td").class(class).text(cell.text()),
            }))
        };
        tag("table").holding([
            tag("thead").holding([tag("tr").holding(heads)]),
            tag("tbody").holding(self.rows.iter().enumerate().map(row)),
        ])
    }

    /// A row without a label belongs to the one above, as a t-ratio does to its estimate.
    fn is_continued(&self, row: usize) -> bool {
        self.rows.get(row).and_then(|cells| cells.first()).is_some_and(|cell| cell.text().is_empty())
    }

    /// A rule stands where such pairs of rows begin.
    fn is_ruled(&self, row: usize) -> bool {
        row > 0 && self.is_continued(row + 1) && !(0..=row).any(|earlier| self.is_continued(earlier))
    }

    fn alignment(&self, left: &'static str, right: &'static str) -> Vec<&'static str> {
        (0..self.header.len()).map(|column| if self.is_numeric(column) { right } else { left }).collect()
    }
}

/// A number with a true minus sign in place of the hyphen.
pub(super) fn with_minus(number: &str) -> String {
    number.replace('-', "−")
}

const GREEK: [&str; 25] = [
    "\\alpha",
    "\\beta",
    "\\gamma",
    "\\delta",
    "\\epsilon",
    "\\zeta",
    "\\eta",
    "\\theta",
    "\\iota",
    "\\kappa",
    "\\lambda",
    "\\mu",
    "\\nu",
    "\\xi",
    "o",
    "\\pi",
    "\\rho",
    "\\varsigma",
    "\\sigma",
    "\\tau",
    "\\upsilon",
    "\\phi",
    "\\chi",
    "\\psi",
    "\\omega",
];

/// The Latin letters that pdfLaTeX's default font encoding lacks.
const RARE_LATIN: &str = "ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ";

fn latex(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '~' => "$\\sim$".to_owned(),
        '<' | '>' | '|' => format!("${character}$"),
        '"' => "\\texttt{\\char34}".to_owned(),
        // After `\\` these would be its arguments, and the others would join into ligatures.
        '[' | ']' | '*' | '`' | '-' => format!("{{{character}}}"),
        '−' => "$-$".to_owned(),
        '±' => "$\\pm$".to_owned(),
        '²' => "$^2$".to_owned(),
        'α'..='ω' => format!("${}$", GREEK[character as usize - 'α' as usize]),
        _ if character.is_control() => " ".to_owned(),
        ' '..='~' | '€' | '£' | '°' | '–' | '—' | '’' => character.to_string(),
        'À'..='ſ' if !RARE_LATIN.contains(character) => character.to_string(),
        // XeLaTeX and LuaLaTeX take any character, while pdfLaTeX would stop.
        _ => format!("\\ifdefined\\Umathchar {character}\\else{{[U+{:04X}]}}\\fi{{}}", character as u32),
    };
    text.chars().map(escape).collect()
}

fn markdown(text: &str) -> String {
    let escape = |character: char| match character {
        _ if "\\`*_[]<>|~&$^@".contains(character) => format!("\\{character}"),
        _ if character.is_control() => " ".to_owned(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
