//! The report of a search.

mod figures;

use super::{fit, formulas};
use crate::report::{Cell, Grid, Report, Reported};
use crate::search::{Ending, Member, SearchResult, SplitSizes};
use crate::spec::Keyword;

impl Reported for SearchResult {
    fn report(&self) -> Report {
        let SplitSizes { training, validation, test } = self.persons;
        let parts = [(training, "people to fit"), (validation, "to validate"), (test, "to test")];
        let parts: Vec<_> =
            parts.iter().filter(|part| part.0 > 0).map(|(n, part)| format!("{n} {part}")).collect();
        let subtitle = format!("{} models estimated; {}", self.models_estimated, parts.join(", "));
        let mut report = Report::new("Specification search".to_owned(), subtitle);
        let verdict = format!("Recommended: {}", self.recommended.model);
        let remarks = [vec![self.reason.clone()], self.notes.clone(), fit::remarks(&self.fit)].concat();
        report.verdict(self.fit.converged, &verdict, &remarks);
        report.pairs("key-figures", self.headline());

        report.heading("The front");
        report.figures([figures::front(self), figures::all_models(self)]);
        report.table(
            "front",
            "The models that no other beats in every objective, and the benchmarks.",
            self.main_table(),
        );
        report.table("specifications", "Their terms.", self.specifications_table());
        report.heading("Progress");
        report.figures(figures::progress(self));
        report.heading("The recommended model");
        formulas::add(&mut report, &self.fit);
        fit::add_estimates(&mut report, &self.fit);
        fit::add_distributions(&mut report, &self.fit);
        report.heading("How firm each decision is");
        report.figures(figures::decisions(self));
        report.folded_table("decisions", "Every decision as a table", self.decision_shares());
        report.heading("To repeat it");
        report.pairs("facts", self.account());
        report.listing("Model file of the recommended model", &self.recommended.model_text);
        report
    }

    /// The front and the benchmarks.
    fn main_table(&self) -> Grid {
        let mut grid = Grid::new([
            "model",
            "kind",
            "rule",
            "parameters",
            "log-likelihood",
            "BIC",
            "MAE",
            "validation LL",
            "test MAE",
            "test LL",
            "note",
        ]);
        for (member, note) in self.members() {
            let (scored, figures) = (&member.scored, member.scored.figures);
            let words = [label(member), scored.kind.label().to_owned(), scored.rule.clone()].map(Cell::from);
            let measures = [
                Some(figures.log_likelihood),
                Some(figures.bic),
                figures.mae,
                figures.validation_log_likelihood,
                member.test_mae,
                member.test_log_likelihood,
            ];
            let numbers =
                [Cell::count(figures.parameters)].into_iter().chain(measures.map(|v| Cell::decimals(v, 2)));
            grid.push(words.into_iter().chain(numbers).chain(note.map(Cell::from)));
        }
        grid.without_empty_columns()
    }
}

/// What the tables and figures call a member of the front or a benchmark: the name of its file.
fn label(member: &Member) -> String {
    let path = if member.scored.number == 0 { &member.scored.specification } else { &member.model };
    std::path::Path::new(path)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .trim_end_matches(".toml")
        .to_owned()
}

impl SearchResult {
    fn members(&self) -> impl Iterator<Item = (&Member, Option<&'static str>)> {
        let note = |member: &Member| {
            (member.scored.number == self.recommended.scored.number).then_some("recommended")
        };
        let front = self.front.iter().map(move |member| (member, note(member)));
        front.chain(self.benchmarks.iter().map(|member| (member, Some("benchmark"))))
    }

    fn headline(&self) -> Vec<(&'static str, String)> {
        let figures = self.recommended.scored.figures;
        let noise = self.recommended.mae_error.map(|error| format!(" ± {error:.2}")).unwrap_or_default();
        let lines = [
            Some(("BIC", format!("{:.1}", figures.bic))),
            figures.mae.map(|mae| ("validation MAE (points)", format!("{mae:.2}{noise}"))),
            Some(("parameters", figures.parameters.to_string())),
            Some(("models on the front", self.front.len().to_string())),
        ];
        lines.into_iter().flatten().collect()
    }

    fn specifications_table(&self) -> Grid {
        let mut grid = Grid::new(["model", "specification"]);
        for member in &self.front {
            grid.push([Cell::from(label(member)), Cell::from(&member.scored.specification)]);
        }
        grid
    }

    fn decision_shares(&self) -> Grid {
        let mut grid = Grid::new(["decision", "share of models", "recommended"]);
        for decision in &self.decisions {
            let is_made = if decision.recommended { "yes" } else { "no" };
            grid.push([Cell::from(&decision.name), Cell::percent(decision.share), Cell::from(is_made)]);
        }
        grid
    }

    /// The settings and the course of the search.
    fn account(&self) -> Vec<(&'static str, String)> {
        let ending = match self.ending {
            Ending::Time => "its time was up",
            Ending::Models => "it reached its number of models",
            Ending::Settled => "the front no longer improved",
            Ending::Exhausted => "no specification was left",
            Ending::Interrupted => "it was interrupted",
        };
        let dropped = self.models_dropped;
        let models = format!(
            "{} estimated, {} failed, {} hopeless, {} unidentified, {} wrongly signed",
            self.models_estimated,
            self.models_failed,
            dropped.hopeless,
            dropped.unidentified,
            dropped.wrong_sign
        );
        let objectives: Vec<_> = self.objectives.iter().map(|objective| objective.label()).collect();
        let mut lines = fit::origin(&self.fit);
        lines.extend(self.fit.statistics().into_iter().filter(|(label, _)| *label == "draws"));
        lines.extend([
            ("search", format!("{}, seed {}", self.method.name(), self.seed)),
            ("objectives", objectives.join(", ")),
            ("models", models),
            ("time", format!("{:.1} s; {ending}", self.seconds)),
        ]);
        lines
    }
}
