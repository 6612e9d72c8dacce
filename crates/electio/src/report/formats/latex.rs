//! A [`Grid`] as LaTeX that stays on an A4 page.

use super::panels::Panels;
use crate::report::grid::{Cell, Grid};
use crate::report::lines::{proportional, width, wrapped};

/// Defines `\electiofit`. Only TeX knows how wide the document's lines are.
const FIT: &str = include_str!("fit.tex");
/// The lines that a page holds in 12-point type. A `tabular` cannot run on to the next.
const MOST_LINES: usize = 38;

impl Grid {
    /// A `tabular` that needs the booktabs package and no other; or several, if one would not fit a page.
    pub fn to_latex(&self) -> String {
        let Panels { widths, columns } = Panels::new(self, measure);
        let tabulars: Vec<String> = columns.iter().flat_map(|own| self.tabulars(own, &widths)).collect();
        format!("{FIT}{}\n", tabulars.join("\\par\\medskip\n"))
    }

    /// Some columns, with the header again on each page.
    fn tabulars(&self, columns: &[usize], widths: &[f64]) -> Vec<String> {
        let cells = |text: &dyn Fn(usize) -> String| {
            columns.iter().map(|&column| wrapped(&text(column), widths[column], measure)).collect()
        };
        let header = lines(cells(&|column| self.header[column].clone()), true);
        let mut pages = vec![(String::new(), header.len())];
        for (index, row) in self.rows.iter().enumerate() {
            let own = lines(cells(&|column| Cell::typeset(&row[column])), false);
            let needed = own.len() + usize::from(self.is_continued(index + 1));
            let is_full = pages.last().is_some_and(|(_, used)| used + needed > MOST_LINES);
            if is_full && index > 0 && !self.is_continued(index) {
                pages.push((String::new(), header.len()));
            }
            let (body, used) = pages.last_mut().expect("there is a first page");
            body.push_str(if self.is_ruled(index) { "\\midrule\n" } else { "" });
            body.push_str(&own.concat());
            *used += own.len();
        }
        let (all, header) = (self.alignment("l", "r"), header.concat());
        let alignment: String = columns.iter().map(|&column| all[column]).collect();
        let tabular = |(body, _): (String, usize)| {
            format!(
                "\\electiofit{{%\n\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{header}\\midrule\n{body}\
                 \\bottomrule\n\\end{{tabular}}}}"
            )
        };
        pages.into_iter().map(tabular).collect()
    }
}

/// The rows of a `tabular` for cells of several lines, which start together or, in a header, end together.
fn lines(cells: Vec<Vec<String>>, is_header: bool) -> Vec<String> {
    let count = cells.iter().map(Vec::len).max().unwrap_or(0);
    let line = |index: usize| {
        let part = |cell: &Vec<String>| {
            let place = if is_header { (index + cell.len()).checked_sub(count) } else { Some(index) };
            place.and_then(|place| cell.get(place)).map_or(String::new(), |text| latex(text))
        };
        cells.iter().map(part).collect::<Vec<_>>().join(" & ") + " \\\\\n"
    };
    (0..count).map(line).collect()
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

/// How pdfLaTeX writes a character, if it can.
fn known(character: char) -> Option<String> {
    Some(match character {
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
        '→' => "$\\to$".to_owned(),
        '×' => "$\\times$".to_owned(),
        _ if character.is_control() => " ".to_owned(),
        ' '..='~' | '€' | '£' | '°' | '–' | '—' | '’' => character.to_string(),
        'À'..='ſ' if !RARE_LATIN.contains(character) => character.to_string(),
        _ => return None,
    })
}

fn latex(text: &str) -> String {
    // XeLaTeX and LuaLaTeX take any character, while pdfLaTeX would stop.
    let rare =
        |character: char| format!("\\ifdefined\\Umathchar {character}\\else{{{}}}\\fi{{}}", code(character));
    text.chars().map(|character| known(character).unwrap_or_else(|| rare(character))).collect()
}

fn code(character: char) -> String {
    format!("[U+{:04X}]", character as u32)
}

fn measure(character: char) -> f64 {
    known(character).map_or_else(|| width(&code(character), proportional), |_| proportional(character))
}
