//! The answers to a fit's outcomes, observed against predicted.

use crate::fit::{AnswerShare, Fit};
use crate::report::page::Figure;
use crate::report::plot::{Axis, Plot, Shape, Style};
use crate::report::{Cell, Grid, Report};

/// The most levels that the figure has room for.
const MOST_ROWS: usize = 60;

pub(super) fn add(report: &mut Report, fit: &Fit) {
    let grid =
        Grid::of_records(fit.answers.iter().map(|AnswerShare { outcome, level, observed, predicted }| {
            let cell =
                |value: f64| if level.is_some() { Cell::percent(value) } else { Cell::significant(value) };
            [
                ("outcome", Cell::from(outcome)),
                ("level", level.as_deref().unwrap_or("mean").into()),
                ("observed", cell(*observed)),
                ("predicted", cell(*predicted)),
            ]
        }));
    let levels = fit.answers.iter().filter_map(|own| {
        Some((format!("{} = {}", own.outcome, own.level.as_ref()?), [own.observed, own.predicted]))
    });
    let levels: Vec<_> = levels.collect();
    if (1..=MOST_ROWS).contains(&levels.len()) {
        let caption = "Observed against predicted shares of the levels.";
        report.figures([Figure::new("answers", caption, shares_plot("share of answers (%)", &levels))]);
    }
    let caption =
        "The answers that were fitted, and what the model expects of the same people before it sees them.";
    report.table("answers", caption, grid);
}

/// A row for each label, with its observed and its predicted share.
pub(super) fn shares_plot(title: &str, rows: &[(String, [f64; 2])]) -> Plot {
    let values =
        rows.iter().flat_map(|(_, [observed, predicted])| [0.0, 100.0 * observed, 100.0 * predicted]);
    let mut plot = Plot::of_rows(Axis::new(title, values), rows.iter().map(|(label, _)| label));
    let (bars, marks) = (Style::bars(5), Style { shape: Shape::Diamond, ..Style::series(6) });
    for (row, (_, [observed, predicted])) in (0..).map(f64::from).zip(rows) {
        plot.bar(bars, (100.0 * observed, row));
        plot.marks(marks, [((100.0 * predicted, row), String::new())]);
    }
    plot.name_marks("observed", bars);
    plot.name_marks("predicted", marks);
    plot
}
