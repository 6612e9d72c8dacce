//! How far the models near the best agree.

use crate::report::Report;
use crate::report::page::Figure;
use crate::report::plot::{Axis, Plot, Style};
use crate::search::{Decision, SearchResult};

/// The decisions in one figure, and the number of figures.
const ROWS: usize = 18;
const FIGURES: usize = 2;
/// Shares of fewer models than this are not drawn.
const FEWEST_MODELS: usize = 5;

pub(super) fn add(report: &mut Report, search: &SearchResult) {
    let (unanimous, open): (Vec<&Decision>, Vec<&Decision>) =
        search.decisions.iter().partition(|own| own.share == 1.0);
    if search.near_best < FEWEST_MODELS {
        report.paragraph(format_args!(
            "The search found {}, which is too few to say how firm any decision is.",
            search.near_best_text()
        ));
    } else if !search.decisions.is_empty() {
        report.paragraph(format_args!(
            "The search found {}, by their refitted values or else those of screening. They are variations on each \
             other, so a share of them is no probability.",
            search.near_best_text()
        ));
        let names: Vec<String> = unanimous.iter().map(|own| search.labelled(&own.name).typeset()).collect();
        if !names.is_empty() {
            report.paragraph(format_args!("All of them decide: {}.", names.join("; ")));
        }
        report.figures(figures(search, &open));
    }
    report.folded_table("decisions", &search.decisions_caption(), search.decisions_table());
}

/// The commonest of the decisions, in columns.
fn figures(search: &SearchResult, open: &[&Decision]) -> Vec<Figure> {
    let shown = &open[..open.len().min(ROWS * FIGURES)];
    let rows = shown.len().div_ceil(shown.len().div_ceil(ROWS).max(1)).max(1);
    let (made, not_made) = (Style::bars(0), Style { is_hollow: true, ..Style::bars(4) });
    let figure = |(index, decisions): (usize, &[&Decision])| {
        let axis = Axis::new(format!("share of the {} models (%)", search.near_best), [0.0, 100.0]);
        let mut plot = Plot::of_rows(axis, decisions.iter().map(|own| search.labelled(&own.name).typeset()));
        for (row, decision) in (0..).map(f64::from).zip(decisions) {
            plot.bar(if decision.recommended { made } else { not_made }, (100.0 * decision.share, row));
        }
        plot.name_marks("in the recommended model", made);
        plot.name_marks("not in it", not_made);
        let caption = match index {
            0 => search.decisions_caption() + ", but for those that all of them make.",
            _ => "The next commonest decisions.".to_owned(),
        };
        Figure::new(format!("decisions-{}", index + 1), caption, plot)
    };
    shown.chunks(rows).enumerate().map(figure).collect()
}
