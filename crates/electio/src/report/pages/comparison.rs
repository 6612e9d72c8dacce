//! The report of a comparison.

use super::{fit, formulas, regret};
use crate::compare::{ComparedFit, Comparison};
use crate::report::page::Figure;
use crate::report::plot::{Axis, Plot, Shape, Style};
use crate::report::{Cell, Grid, Report, Reported};

impl Reported for Comparison {
    const FIGURES: &'static [&'static str] = &["bic", "gains", "regret-function"];
    const TABLES: &'static [&'static str] = &["ranking", "gains", "tests", "comparison", "estimates"];

    fn report(&self) -> Report {
        let sample = self.models.first().map(|model| model.fit.sample_text()).unwrap_or_default();
        let mut report = Report::new(format!("Comparison of {} models", self.models.len()), sample);
        let notes = self.notes();
        let (verdict, remarks) = match (self.best(), notes.split_first()) {
            (Some(_), Some((first, rest))) => (first.as_str(), rest),
            _ => ("No model converged.", &notes[..]),
        };
        report.verdict(self.ensure_converged().is_ok(), verdict, remarks);

        report.heading("Which model fits best");
        let gains = self.gains();
        let curves = regret::figure(self.models.iter().map(|model| (model.name.as_str(), &model.fit)));
        report.figures([self.bic_figure(), gains_figure(&gains), curves].into_iter().flatten());
        report.folded_table("ranking", "BIC differences as a table", self.ranking_table());
        report.folded_table("gains", "Gains as a table", gains_table(&gains));
        report.folded_table("tests", "Tests between the models", self.tests_table());

        report.heading("Side by side");
        report.table(
            "comparison",
            "Measures of fit, and estimates with robust t-ratios in brackets.",
            self.table(),
        );
        report.folded_table("estimates", "Every estimate with its errors", self.estimates_table());
        if let Some(best) = self.best() {
            report.heading("The model with the lowest BIC");
            report.paragraph(format_args!("{}: {}.", best.name, best.fit.title()));
            formulas::add(&mut report, &best.fit);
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

/// What one change to a model adds to its log-likelihood, with one person's weight as 1.
struct Gain {
    change: String,
    is_mixing: bool,
    gain: f64,
    error: f64,
    parameters: f64,
}

impl Comparison {
    /// The ranked models with their BIC difference and its error, the best first.
    fn ranking(&self) -> Vec<(&ComparedFit, f64, f64)> {
        let mut ranking: Vec<_> = (self.models.iter())
            .filter_map(|model| Some((model, model.bic_difference?, model.bic_difference_error?)))
            .collect();
        ranking.sort_by(|a, b| a.1.total_cmp(&b.1));
        ranking
    }

    fn ranking_table(&self) -> Grid {
        let mut grid = Grid::new(["model", "BIC", "above best", "simulation error"]);
        for (model, difference, error) in self.ranking() {
            let numbers = [model.fit.bic, difference, error].map(|value| Cell::decimals(value, 2));
            grid.push_named(&[&model.name], numbers);
        }
        grid
    }

    /// One row for each parameter of each model.
    fn estimates_table(&self) -> Grid {
        let mut grid =
            Grid::new(["model", "parameter", "estimate", "std. error", "robust error", "robust t"]);
        for model in &self.models {
            for parameter in &model.fit.parameters {
                let numbers = [Some(parameter.estimate), parameter.std_error, parameter.robust_std_error];
                let t_ratio = Cell::decimals(parameter.t_ratio, 2);
                let cells = numbers.map(Cell::significant).into_iter().chain([t_ratio]);
                grid.push_named(&[&model.name, &parameter.name], cells);
            }
        }
        grid
    }

    fn bic_figure(&self) -> Option<Figure> {
        let ranking = Some(self.ranking()).filter(|ranking| ranking.len() > 1)?;
        let bars = ranking.iter().map(|&(model, difference, error)| Bar {
            label: model.name.clone(),
            value: difference,
            error,
            series: usize::from(!model.fit.mixed),
        });
        let series = ["random coefficients", "fixed coefficients"];
        let caption = "BIC above that of the best model, ± twice the simulation error of the difference. \
                       Shorter is better.";
        Some(Figure::new("bic", caption, bar_plot("BIC above the best (points)", bars.collect(), series)))
    }

    /// The gains of each rule over the first, and of mixing, where one model was fitted in all these ways.
    fn gains(&self) -> Vec<Gain> {
        let find = |rule: &str, prefix: &str| {
            self.models.iter().find(|model| model.fit.converged && model.name == format!("{prefix}{rule}"))
        };
        let gain = |change: String, from: Option<&ComparedFit>, to: Option<&ComparedFit>| {
            let (from, to) = (&from?.fit, &to?.fit);
            Some(Gain {
                change,
                is_mixing: from.mixed != to.mixed,
                gain: to.unit_log_likelihood() - from.unit_log_likelihood(),
                error: to.simulation_error.hypot(from.simulation_error) / to.weight_unit,
                parameters: to.estimated_parameters as f64 - from.estimated_parameters as f64,
            })
        };
        let plain = self.models.iter().filter(|model| model.name == model.fit.rule);
        let mut rules: Vec<&str> = plain.map(|model| model.name.as_str()).collect();
        rules.sort_by_key(|&rule| rule != "rum");
        let mut gains = Vec::new();
        for (prefix, kind) in [("", "fixed"), ("mixed ", "mixed")] {
            for rule in rules.iter().skip(1) {
                let change = format!("{} → {rule}, {kind}", rules[0]);
                gains.extend(gain(change, find(rules[0], prefix), find(rule, prefix)));
            }
        }
        let mixing =
            |rule: &&str| gain(format!("fixed → mixed, {rule}"), find(rule, ""), find(rule, "mixed "));
        gains.extend(rules.iter().filter_map(mixing));
        gains
    }
}

fn gains_table(gains: &[Gain]) -> Grid {
    let mut grid = Grid::new(["change", "gain in log-likelihood", "simulation error", "added parameters"]);
    for Gain { change, gain, error, parameters, .. } in gains {
        let numbers =
            [(gain, 2), (error, 2), (parameters, 0)].map(|(&value, digits)| Cell::decimals(value, digits));
        grid.push_named(&[change], numbers);
    }
    grid
}

fn gains_figure(gains: &[Gain]) -> Option<Figure> {
    let bar = |gain: &Gain| Bar {
        label: gain.change.clone(),
        value: gain.gain,
        error: gain.error,
        series: usize::from(!gain.is_mixing),
    };
    let caption = "What a change of decision rule adds to the log-likelihood, against what random coefficients \
                   add, ± twice the simulation error.";
    let series = ["from mixing", "from the rule"];
    let plot = || bar_plot("gain in log-likelihood (points)", gains.iter().map(bar).collect(), series);
    (!gains.is_empty()).then(|| Figure::new("gains", caption, plot()))
}

struct Bar {
    label: String,
    value: f64,
    /// The simulation error of the value.
    error: f64,
    series: usize,
}

fn bar_plot(quantity: &str, bars: Vec<Bar>, series: [&str; 2]) -> Plot {
    let ends = || bars.iter().flat_map(|bar| [0.0, bar.value - 2.0 * bar.error, bar.value + 2.0 * bar.error]);
    // The longest bar needs room for its label.
    let room = ends().fold(0.0, f64::max) + 0.3 * ends().map(f64::abs).fold(0.0, f64::max);
    let mut plot =
        Plot::of_rows(Axis::new(quantity, ends().chain([room])), bars.iter().map(|bar| &bar.label));
    let styles = [Style::series(0), Style::series(4)];
    for (row, Bar { value, error, series, .. }) in (0..).map(f64::from).zip(&bars) {
        plot.bar(styles[*series], (*value, row), 0.62);
        plot.interval(Style::series(6), [value - 2.0 * error, value + 2.0 * error], row);
        let error_text = if *error > 0.0 { format!(" ± {:.1}", 2.0 * error) } else { String::new() };
        plot.label(
            ((value + 2.0 * error).max(0.0), row),
            &format!("{value:.1}{error_text}").replace('-', "−"),
        );
    }
    plot.zero_line();
    if bars.iter().any(|bar| bar.series != bars[0].series) {
        for (name, style) in series.into_iter().zip(styles) {
            plot.name_marks(name, Style { shape: Shape::Square, size: 6.0, ..style });
        }
    }
    plot
}
