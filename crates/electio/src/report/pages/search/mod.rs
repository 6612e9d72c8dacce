//! The report of a search.

mod decisions;
mod figures;
mod key;

use super::{conjoint, distributions, fit, formulas};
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
        "regret-function",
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
        "by-class",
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
        report.table("front", self.front_caption(), self.main_table());
        report.table("specifications", "Their terms, in the notation below.", self.specifications_table());
        report.pairs("facts", key::notation(self));
        let criterion = Objective::criterion(&self.objectives).label();
        report.table(
            "rules",
            format!("The best {criterion} under each rule, as more is allowed. The last column is refitted; the others may be values of screening."),
            self.rules_table(),
        );
        report.heading("Progress");
        report.figures(figures::progress(self));
        report.heading("The recommended model");
        fit::add_classes(&mut report, &self.fit);
        report.table(
            "variables",
            format!("The model by variable. {}", self.fitted_to()),
            self.effects_table(),
        );
        report.figures(figures::shapes(self));
        formulas::add(&mut report, &self.fit);
        fit::add_estimates(&mut report, &self.fit);
        distributions::add(&mut report, &self.fit);
        conjoint::add(&mut report, self.fit.partworths.as_ref());
        report.heading("How firm each decision is");
        decisions::add(&mut report, self);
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
        let mae = figures.mae.map(|mae| match self.recommended.mae_error {
            Some(error) => ("validation MAE ± its standard error (points)", format!("{mae:.2} ± {error:.2}")),
            None => ("validation MAE (points)", format!("{mae:.2}")),
        });
        let lines = [
            Some(("BIC on the training people", format!("{:.1}", figures.bic))),
            mae,
            Some(("parameters", figures.parameters.to_string())),
            Some(("models on the front", self.front.len().to_string())),
        ];
        lines.into_iter().flatten().collect()
    }

    fn front_caption(&self) -> String {
        let mut caption =
            "The models that no other beats in every objective, the best of each rule and any benchmarks, \
                           all refitted at full accuracy to the training people."
                .to_owned();
        if self.members().any(|own| own.scored.figures.mae.or(own.test_mae).is_some()) {
            caption += " MAE is the mean absolute error of the predicted shares of held-out people, in percentage points.";
        }
        caption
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
