//! Validation, tests between models, and the bootstrap.

use std::fmt;
use std::iter::once;

use super::{Tabulated, answer_scores, page, sample_text};
use crate::analysis::{Bootstrap, PairTest, Score, Validation};
use crate::report::{Cell, Grid};

impl Tabulated for Validation {
    fn table(&self) -> Grid {
        let folds = self.folds.iter().enumerate().map(|(index, score)| ((index + 1).to_string(), score));
        Grid::of_records(folds.chain([("all".to_owned(), &self.score)]).map(|(name, score)| {
            let &Score { log_likelihood, simulation_error, mae, mae_std_error, mae_from_noise, .. } = score;
            [
                ("fold", name.into()),
                ("log-likelihood", Cell::decimals(log_likelihood, 2)),
                ("simulation error", Cell::decimals((simulation_error > 0.0).then_some(simulation_error), 2)),
                ("per task", Cell::decimals(score.log_likelihood_per_task, 4)),
                ("MAE", Cell::decimals(Some(mae).filter(|own| !own.is_nan()), 2)),
                ("MAE s.e.", Cell::decimals(mae_std_error, 2)),
                ("MAE from noise", Cell::decimals(mae_from_noise, 2)),
                ("hit rate", Cell::percent(Some(score.hit_rate).filter(|own| !own.is_nan()))),
            ]
        }))
    }
}

impl fmt::Display for Validation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = format!("{}, predicted from {}", sample_text(self.tasks, self.persons), self.method);
        let own = self
            .estimation_log_likelihood_per_task
            .map(|own| format!("In the estimation the log-likelihood per task is {own:.4}."));
        let mae = "MAE is in points of market share. The true model would have about the MAE from noise."
            .to_owned();
        let mae = (!self.score.mae.is_nan()).then_some(&mae);
        page(out, &title, self.table(), own.iter().chain(mae).chain(&self.notes))?;
        if self.score.answers.is_empty() {
            Ok(())
        } else {
            write!(out, "\n{}", answer_scores(&self.score).to_text())
        }
    }
}

/// A row for each test of each pair.
pub(crate) fn tests_table(pairs: &[PairTest]) -> Grid {
    let mut grid = Grid::new(["test", "model", "against", "statistic", "d.f.", "on a boundary", "p-value"]);
    for pair in pairs {
        let mut row = |test: &str, model: &str, statistic: f64, counts: Option<[usize; 2]>, p: f64| {
            let other = if model == pair.first { &pair.second } else { &pair.first };
            let [freedom, boundary] = counts.map(|counts| counts.map(Cell::count)).unwrap_or_default();
            let cells = [Cell::decimals(statistic, 2), freedom, boundary, Cell::p_value(p)];
            grid.push_named(&[test, model, other], cells);
        };
        if let Some(test) = &pair.likelihood_ratio {
            let counts = [test.degrees_of_freedom, test.on_boundary];
            row("likelihood ratio", &test.general, test.statistic, Some(counts), test.p_value);
        }
        if let Some(test) = &pair.ben_akiva_swait {
            row("Ben-Akiva and Swait", &test.favours, test.statistic, None, test.p_value);
        }
        if let Some(test) = &pair.vuong {
            row("Vuong", &test.favours, test.statistic.abs(), None, test.p_value);
            if test.corrected_statistic != test.statistic {
                let model = if test.corrected_statistic > 0.0 { &pair.first } else { &pair.second };
                row(
                    "Vuong, BIC penalty",
                    model,
                    test.corrected_statistic.abs(),
                    None,
                    test.corrected_p_value,
                );
            }
        }
    }
    grid.without_empty_columns()
}

impl Tabulated for PairTest {
    fn table(&self) -> Grid {
        tests_table(std::slice::from_ref(self))
    }
}

impl fmt::Display for PairTest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.table().rows.is_empty() {
            writeln!(out, "{} and {} cannot be tested against each other.", self.first, self.second)?;
            return self.notes.iter().try_for_each(|note| writeln!(out, "{note}"));
        }
        let relation =
            if self.likelihood_ratio.is_some() { "are nested" } else { "are not known to be nested" };
        let title = format!(
            "{} and {} {relation}. A small p-value favours the model named first in its row.",
            self.first, self.second
        );
        let noise =
            (self.likelihood_ratio.iter().map(|test| test.simulation_error).find(|&error| error > 0.0))
                .map(|error| format!("The statistic has a simulation error of {error:.2}."));
        page(out, &title, self.table(), noise.iter().chain(&self.notes))
    }
}

impl Tabulated for Bootstrap {
    fn table(&self) -> Grid {
        let errors = ["robust s.e.", "bootstrap s.e.", "bias", "lower 95%", "upper 95%"];
        let mut grid = Grid::new(["parameter", "estimate"].into_iter().chain(errors));
        for own in &self.parameters {
            let errors = [own.robust_std_error, own.bootstrap_std_error, own.bias, own.lower, own.upper];
            grid.push_named(&[&own.name], once(Some(own.estimate)).chain(errors).map(Cell::significant));
        }
        grid
    }
}

impl fmt::Display for Bootstrap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = format!(
            "Bootstrap by person: {} resamples, with percentile intervals",
            self.replicates - self.failed
        );
        page(out, &title, self.table(), &self.notes)
    }
}
