//! The report of a search.

mod figures;

use super::{conjoint, fit, formulas};
use crate::report::{Cell, Grid, Report, Reported};
use crate::search::{Objective, SearchResult};
use crate::spec::Keyword;

impl Reported for SearchResult {
    const FIGURES: &'static [&'static str] = &[
        "front",
        "models",
        "progress-bic",
        "progress-aic",
        "progress-parameters",
        "progress-mae",
        "progress-validation-ll",
        "decisions-#",
        "shape-#",
        "estimates-#",
        "density-#",
        "nests-#",
        "partworths",
        "importance",
    ];
    const TABLES: &'static [&'static str] = &[
        "front",
        "specifications",
        "rules",
        "variables",
        "decisions",
        "estimates",
        "implied",
        "classes",
        "distributions",
        "correlations",
        "partworths",
        "importance",
    ];

    fn report(&self) -> Report {
        let mut report = Report::new("Specification search".to_owned(), self.overview().join(" "));
        let verdict = format!("Recommended: model {}", self.recommended.label());
        let sentence = self.rule_comparison.as_ref().map(|comparison| comparison.sentence.clone());
        let remarks = [
            vec![self.reason.clone()],
            sentence.into_iter().collect(),
            self.notes.clone(),
            fit::remarks(&self.fit),
        ]
        .concat();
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
        let criterion = Objective::criterion(&self.objectives).label();
        report.table(
            "rules",
            format!("The best {criterion} under each rule, as more is allowed."),
            self.rules_table(),
        );
        report.heading("Progress");
        report.figures(figures::progress(self));
        report.heading("The recommended model");
        report.table(
            "variables",
            format!("The model by variable. {}", self.fitted_to()),
            self.effects_table(),
        );
        report.figures(figures::shapes(self));
        conjoint::add(&mut report, self.fit.partworths.as_ref());
        formulas::add(&mut report, &self.fit);
        fit::add_estimates(&mut report, &self.fit);
        fit::add_distributions(&mut report, &self.fit);
        report.heading("How firm each decision is");
        report.figures(figures::decisions(self));
        report.folded_table("decisions", "Decisions as a table", self.decisions_table());
        report.heading("To repeat it");
        report.pairs("facts", self.account());
        report.listing("Model file of the recommended model", &self.fit.record.model);
        report
    }

    fn main_table(&self) -> Grid {
        self.front_table()
    }
}

impl SearchResult {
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
        for member in self.members().filter(|member| member.scored.number > 0) {
            grid.push([Cell::from(member.label()), Cell::from(&member.scored.specification)]);
        }
        grid
    }

    /// The settings of the search.
    fn account(&self) -> Vec<(&'static str, String)> {
        let objectives: Vec<_> = self.objectives.iter().map(|objective| objective.label()).collect();
        let mut lines = fit::origin(&self.fit);
        lines.extend(self.fit.draws_text().map(|draws| ("draws", draws)));
        lines.extend([
            ("search", format!("{}, seed {}", self.method.name(), self.seed)),
            ("objectives", objectives.join(", ")),
            ("recommended model", self.recommended.model.clone()),
        ]);
        lines
    }
}
