//! The report of a fit.

use std::collections::HashMap;

use super::{conjoint, distributions, formulas, intervals, nesting, outcomes, regret};
use crate::description::Description;
use crate::fit::{Calibration, Fit, MarketShare};
use crate::report::fit::{IMPLIED, parameters_table};
use crate::report::page::Figure;
use crate::report::{Cell, Grid, Report, Reported};
use crate::spec::Distribution;

impl Reported for Fit {
    const FIGURES: &'static [&'static str] = &[
        "estimates-#",
        "density-#",
        "nests-#",
        "regret-function",
        "shares",
        "answers",
        "partworths",
        "importance",
    ];
    const TABLES: &'static [&'static str] = &[
        "estimates",
        "implied",
        "classes",
        "distributions",
        "correlations",
        "measures",
        "shares",
        "answers",
        "by-class",
        "targets",
        "constants",
        "partworths",
        "importance",
    ];

    fn report(&self) -> Report {
        let mut report = Report::new(self.title(), self.sample_text());
        report.verdict(self.converged, &self.verdict(), &remarks(self));
        let headline = [
            (
                if self.mixed { "log-likelihood ± simulation error" } else { "log-likelihood" },
                self.log_likelihood_text().replace('-', "−"),
            ),
            ("BIC", format!("{:.2}", self.bic)),
            ("adjusted ρ²", format!("{:.4}", self.adjusted_rho_squared).replace('-', "−")),
            ("parameters", self.estimated_parameters.to_string()),
        ];
        let alone = self
            .choices_alone
            .map(|own| ("choices alone", format!("{:.2}", own.log_likelihood).replace('-', "−")));
        match &self.calibration {
            Some(calibration) => add_calibration(&mut report, self, calibration),
            None => report.pairs("key-figures", headline.into_iter().chain(alone)),
        }
        report.heading("Latent classes");
        add_classes(&mut report, self);
        conjoint::add(&mut report, self.partworths.as_ref());
        report.heading("Model");
        formulas::add(&mut report, self);
        report.heading("Estimates");
        add_estimates(&mut report, self);
        report.heading("Random coefficients");
        distributions::add(&mut report, self);
        report.heading("Market shares");
        add_shares(&mut report, self);
        report.heading("Answers");
        outcomes::add(&mut report, self);
        report.heading("To repeat it");
        add_record(&mut report, self);
        report
    }

    /// The estimates and what they imply, with robust errors and 95% intervals.
    fn main_table(&self) -> Grid {
        parameters_table(self, "parameter", self.parameters.iter().chain(&self.implied), true)
    }
}

pub(super) fn remarks(fit: &Fit) -> Vec<String> {
    let findings = fit.findings.iter().map(|own| format!("{}. Advice: {}.", own.message, own.remedy));
    fit.calibration.iter().flat_map(Calibration::remarks).chain(findings).collect()
}

fn add_calibration(report: &mut Report, fit: &Fit, calibration: &Calibration) {
    report.heading("Calibration");
    report.table("targets", "The shares before the calibration, and now.", calibration.targets_table());
    report.table(
        "constants",
        "The constants that give them.",
        fit.labels().apply(calibration.constants_table()),
    );
}

pub(super) fn add_estimates(report: &mut Report, fit: &Fit) {
    let caption = match (fit.converged, fit.clustered) {
        (false, _) => "Where the fit stopped. These are not estimates.",
        (true, true) => "Estimates and 95% intervals, from robust errors clustered by person.",
        (true, false) => "Estimates and 95% intervals, from robust errors.",
    };
    report.table(
        "estimates",
        with_caveats(caption, [fit]),
        parameters_table(fit, "parameter", fit.parameters.iter(), true),
    );
    let caption = "Figures that follow from the parameters above, with errors by the delta method.";
    report.table("implied", caption, parameters_table(fit, IMPLIED, fit.implied.iter(), true));
    report.figures(nesting::figures(fit));
    report.figures(intervals::figures(fit).into_iter().chain(regret::figure([("estimated", fit)])));
}

pub(super) fn add_classes(report: &mut Report, fit: &Fit) {
    report.table(
        "classes",
        "The size of each latent class: the mean probability of belonging to it.",
        fit.classes_table(),
    );
    report.table(
        "by-class",
        with_caveats("Each latent class, with robust errors.", [fit]),
        fit.by_class_table(),
    );
}

/// The caption of a table of these fits' parameters, with what a reader could take amiss there.
pub(super) fn with_caveats<'a>(caption: &str, fits: impl IntoIterator<Item = &'a Fit>) -> String {
    let mut coefficients = fits.into_iter().flat_map(|fit| &fit.record.description.coefficients);
    let caveat = " A log_mean is the mean of the logarithm of a coefficient's size, so its sign and its test say \
                  nothing of the direction of the effect.";
    let has_lognormal = coefficients.any(|own| own.distribution.is_some_and(Distribution::is_lognormal));
    format!("{caption}{}", if has_lognormal { caveat } else { "" })
}

/// The version and the data.
pub(super) fn origin(fit: &Fit) -> Vec<(&'static str, String)> {
    // A report gets passed on, so it does not tell the folders of its author's computer.
    let files: Vec<_> =
        fit.record.paths().filter_map(|path| Some(path.as_ref()?.file_name()?.to_string_lossy())).collect();
    let file = (!files.is_empty())
        .then(|| (if files.len() > 1 { "data files" } else { "data file" }, files.join(", ")));
    let seed = fit.record.spec().ok().map(|spec| ("seed", spec.draws.seed.to_string()));
    let lines = [Some(("electio version", fit.record.version.clone())), file, seed];
    lines.into_iter().flatten().chain([("data fingerprint", fit.record.data_fingerprint.clone())]).collect()
}

fn add_record(report: &mut Report, fit: &Fit) {
    let mut measures = Grid::new(["measure", "value"]);
    let rows = [
        ("tasks", Cell::count(fit.tasks)),
        ("people", Cell::count(fit.persons)),
        ("parameters", Cell::count(fit.estimated_parameters)),
        ("null log-likelihood", Cell::decimals(fit.null_log_likelihood, 2)),
        ("log-likelihood", Cell::decimals(fit.log_likelihood, 2)),
        ("simulation error", Cell::decimals(fit.simulation_error, 2)),
        ("adjusted ρ²", Cell::decimals(fit.adjusted_rho_squared, 4)),
        ("AIC", Cell::decimals(fit.aic, 2)),
        ("BIC", Cell::decimals(fit.bic, 2)),
    ];
    let rows = rows.into_iter().filter(|_| fit.calibration.is_none());
    rows.for_each(|(label, value)| measures.push_named(&[label], [value]));
    let is_new = |(label, _): &(&str, String)| measures.rows.iter().all(|row| row[0].text() != *label);
    let kept = fit.record.spec().ok().and_then(|spec| Some(("rows kept", spec.data.keep?.to_string())));
    report.pairs(
        "facts",
        origin(fit).into_iter().chain(kept).chain(fit.statistics().into_iter().filter(is_new)),
    );
    report.folded_table("measures", "All measures of fit", measures);
    report.listing("Model file", &fit.record.model);
}

fn add_shares(report: &mut Report, fit: &Fit) {
    let Some(shares) = &fit.shares else { return };
    let mut grid =
        Grid::new(["alternative", "observed", "predicted", "difference (points)", "its std. error"]);
    for MarketShare { alternative, observed, predicted, std_error } in shares {
        let errors = [predicted - observed, *std_error].map(|share| Cell::decimals(100.0 * share, 2));
        grid.push_named(&[alternative], [*observed, *predicted].map(Cell::percent).into_iter().chain(errors));
    }
    let cause = if has_all_constants(&fit.record.description) {
        " Constants make these agree or nearly so."
    } else {
        ""
    };
    let caption = format!("Shares of the choices that were fitted.{cause} Only new data test a model.");
    report.table("shares", caption, grid);
    report.figures([shares_figure(shares)]);
}

/// Whether the utilities show an estimated constant of its own for every alternative but one.
fn has_all_constants(description: &Description) -> bool {
    let mut uses: HashMap<usize, usize> = HashMap::new();
    description
        .terms
        .iter()
        .flat_map(|term| &term.coefficients)
        .for_each(|&k| *uses.entry(k).or_default() += 1);
    let is_free = |k: usize| {
        description.instances_of(k).any(|own| description.parameters[own.location].fixed.is_none())
    };
    let mut lacks = vec![true; description.alternatives.len()];
    for term in description.terms.iter().filter(|term| term.is_constant()) {
        if let (Some(alternative), &[k]) = (term.alternative, &term.coefficients[..]) {
            lacks[alternative] &= uses[&k] > 1 || !is_free(k);
        }
    }
    lacks.into_iter().filter(|&lacks| lacks).count() <= 1
}

fn shares_figure(shares: &[MarketShare]) -> Figure {
    const MOST_ROWS: usize = 30;
    let mut shown: Vec<&MarketShare> = shares.iter().collect();
    let mut caption = "Observed against predicted shares.".to_owned();
    if shown.len() > MOST_ROWS {
        shown.sort_by(|a, b| b.observed.total_cmp(&a.observed));
        shown.truncate(MOST_ROWS);
        caption += &format!(" Only the {MOST_ROWS} most chosen alternatives are drawn.");
    }
    let rows: Vec<_> =
        shown.iter().map(|own| (own.alternative.clone(), [own.observed, own.predicted])).collect();
    Figure::new("shares", caption, outcomes::shares_plot("share of choices (%)", &rows))
}
