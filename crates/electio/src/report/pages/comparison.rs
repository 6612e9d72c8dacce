//! The report of a comparison.

use super::{conjoint, fit, formulas, regret};
use crate::compare::{ComparedFit, Comparison, ComparisonKind};
use crate::report::gains::{Change, Gain, one_decimal};
use crate::report::page::Figure;
use crate::report::plot::{Axis, Plot, Style};
use crate::report::{Cell, Grid, Report, Reported};

impl Reported for Comparison {
    const FIGURES: &'static [&'static str] = &["bic", "gains", "regret-function", "partworths", "importance"];
    const TABLES: &'static [&'static str] = &[
        "ranking",
        "gains",
        "tests",
        "comparison",
        "estimates",
        "willingness",
        "classes",
        "by-class",
        "partworths",
        "importance",
    ];

    fn report(&self) -> Report {
        let (sample, is_ranked) = (self.sample_text(), self.kind != ComparisonKind::Groups);
        let mut report = Report::new(format!("Comparison of {} models", self.models.len()), sample);
        let notes = self.notes();
        let (verdict, remarks) = match notes.split_first() {
            Some((first, rest)) if self.best().is_some() || !is_ranked => (first.as_str(), rest),
            _ => ("No model converged.", &notes[..]),
        };
        report.verdict(self.ensure_converged().is_ok(), verdict, remarks);

        report.heading(if is_ranked { "Which model fits best" } else { "Whether the groups differ" });
        let curves = regret::figure(self.models.iter().map(|model| (model.name.as_str(), &model.fit)));
        report.figures([self.bic_figure(), gains_figure(self.gains()), curves].into_iter().flatten());
        report.folded_table("ranking", "BIC differences as a table", self.ranking_table());
        report.folded_table("gains", "Gains as a table", self.gains_table());
        if is_ranked {
            report.folded_table("tests", "Tests between the models", self.tests_table());
        } else {
            report.table(
                "tests",
                "Likelihood-ratio tests. The second counts only if the first is passed.",
                self.tests_table(),
            );
        }

        report.heading("Side by side");
        let caption = match self.kind {
            ComparisonKind::Classes => {
                "Measures of fit, the smallest class, and the starts that agreed.".to_owned()
            }
            _ => fit::with_caveats(
                "Measures of fit, and estimates with robust t-ratios in brackets.",
                self.models.iter().map(|own| &own.fit),
            ),
        };
        report.table("comparison", caption, self.table());
        if !is_ranked {
            report.table(
                "willingness",
                "Willingness to pay, with robust errors in brackets.",
                self.willingness_table(),
            );
        }
        report.folded_table("estimates", "Every estimate with its errors", self.estimates_table());
        if let Some(best) = self.best() {
            report.heading("The model with the lowest BIC");
            report.paragraph(format_args!("{}: {}.", best.name, best.fit.title()));
            fit::add_classes(&mut report, &best.fit);
            formulas::add(&mut report, &best.fit);
            conjoint::add(&mut report, best.fit.partworths.as_ref());
        }
        report.heading("To repeat it");
        if let Some(first) = self.models.first() {
            report.pairs("facts", fit::origin(&first.fit));
        }
        for ComparedFit { name, fit, .. } in &self.models {
            let draws = fit.draws_text().map(|draws| format!("# draws: {draws}\n")).unwrap_or_default();
            let text =
                format!("# data fingerprint: {}\n{draws}\n{}", fit.record.data_fingerprint, fit.record.model);
            report.listing(&format!("Model file of {name}"), &text);
        }
        report
    }

    fn main_table(&self) -> Grid {
        self.table()
    }
}

/// A number of points to draw, with its simulation error.
struct Bar {
    label: String,
    value: f64,
    error: f64,
    /// Whether it belongs to the series of random coefficients.
    is_mixed: bool,
}

impl Comparison {
    /// The ranked models' BIC, with its difference from the lowest. The best comes first.
    fn ranking(&self) -> Vec<(f64, Bar)> {
        let ranked = |model: &ComparedFit| {
            let (value, error) = (model.bic_difference?, model.bic_difference_error?);
            Some((model.fit.bic, Bar { label: model.name.clone(), value, error, is_mixed: model.fit.mixed }))
        };
        let mut ranking: Vec<_> = self.models.iter().filter_map(ranked).collect();
        ranking.sort_by(|a, b| a.1.value.total_cmp(&b.1.value));
        ranking
    }

    fn ranking_table(&self) -> Grid {
        let mut grid = Grid::new(["model", "BIC", "above best", "simulation error"]);
        for (bic, bar) in self.ranking() {
            grid.push_named(&[&bar.label], [bic, bar.value, bar.error].map(|value| Cell::decimals(value, 2)));
        }
        grid
    }

    /// One row for each parameter of each model.
    fn estimates_table(&self) -> Grid {
        let mut grid =
            Grid::new(["model", "parameter", "estimate", "std. error", "robust error", "robust t"]);
        for model in &self.models {
            let labels = model.fit.labels();
            for parameter in &model.fit.parameters {
                let numbers = [Some(parameter.estimate), parameter.std_error, parameter.robust_std_error];
                let t_ratio = Cell::decimals(parameter.t_ratio, 2);
                let cells = numbers.map(Cell::significant).into_iter().chain([t_ratio]);
                grid.push_named(&[&model.name], [labels.cell(&parameter.name)].into_iter().chain(cells));
            }
        }
        grid
    }

    fn bic_figure(&self) -> Option<Figure> {
        let bars: Vec<Bar> = self.ranking().into_iter().map(|(_, bar)| bar).collect();
        let series = ["random coefficients", "fixed coefficients"];
        let caption = "BIC above that of the best model, ± twice the simulation error of the difference. \
                       Shorter is better.";
        (bars.len() > 1)
            .then(|| Figure::new("bic", caption, bar_plot("BIC above the best (points)", &bars, series)))
    }
}

fn gains_figure(gains: Vec<Gain>) -> Option<Figure> {
    let bar = |Gain { label, value, error, change, .. }| Bar {
        label,
        value,
        error,
        is_mixed: change == Change::Mixing,
    };
    let bars: Vec<Bar> = gains.into_iter().map(bar).collect();
    let caption = "What a change of decision rule adds to the log-likelihood, against what random coefficients \
                   add, ± twice the simulation error.";
    let plot = || bar_plot("gain in log-likelihood (points)", &bars, ["from mixing", "from the rule"]);
    (!bars.is_empty()).then(|| Figure::new("gains", caption, plot()))
}

/// `series` names the bars that are mixed, and then the others.
fn bar_plot(quantity: &str, bars: &[Bar], series: [&str; 2]) -> Plot {
    let ends = || bars.iter().flat_map(|bar| [0.0, bar.value - 2.0 * bar.error, bar.value + 2.0 * bar.error]);
    // The longest bar needs room for its label.
    let (least, most) = (ends().fold(0.0, f64::min), ends().fold(0.0, f64::max));
    let room = most + 0.4 * (most - least);
    let mut plot =
        Plot::of_rows(Axis::new(quantity, ends().chain([room])), bars.iter().map(|bar| &bar.label));
    let styles = [Style::bars(0), Style::bars(4)];
    for (row, Bar { value, error, is_mixed, .. }) in (0..).map(f64::from).zip(bars) {
        plot.bar(styles[usize::from(!is_mixed)], (*value, row));
        plot.interval(Style::series(6), [value - 2.0 * error, value + 2.0 * error], row);
        let error_text = if *error > 0.0 { format!(" ± {:.1}", 2.0 * error) } else { String::new() };
        plot.label(((value + 2.0 * error).max(0.0), row), &(one_decimal(*value) + &error_text));
    }
    plot.zero_line();
    if bars.iter().any(|bar| bar.is_mixed != bars[0].is_mixed) {
        for (name, style) in series.into_iter().zip(styles) {
            plot.name_marks(name, style);
        }
    }
    plot
}
