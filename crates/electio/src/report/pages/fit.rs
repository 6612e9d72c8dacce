//! The report of a fit.

use super::{conjoint, formulas, nesting, outcomes, regret};
use crate::description::{Description, Instance, Part, ReportedParameter};
use crate::fit::{Calibration, Estimate, Fit, MarketShare, RandomCoefficient};
use crate::report::fit::{IMPLIED, parameters_table};
use crate::report::page::Figure;
use crate::report::plot::{Axis, Plot, Point, Style};
use crate::report::{Cell, Grid, Report, Reported};

/// Estimates share an axis if their sizes differ by less than this factor.
const SAME_SCALE: f64 = 12.0;
/// The steps of a simulated distribution function that give one point of its density. Fewer show the noise of its draws.
const SMOOTHING: usize = 5;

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
            ("log-likelihood", self.log_likelihood_text().replace('-', "−")),
            ("BIC", format!("{:.2}", self.bic)),
            ("adjusted ρ²", format!("{:.4}", self.adjusted_rho_squared).replace('-', "−")),
            ("parameters", self.estimated_parameters.to_string()),
        ];
        let alone = self
            .choices_alone
            .map(|own| ("choices alone", format!("{:.2}", own.log_likelihood).replace('-', "−")));
        match &self.calibration {
            Some(calibration) => add_calibration(&mut report, calibration),
            None => report.pairs("key-figures", headline.into_iter().chain(alone)),
        }
        conjoint::add(&mut report, self.partworths.as_ref());
        report.heading("Model");
        formulas::add(&mut report, self);
        report.heading("Estimates");
        add_estimates(&mut report, self);
        report.heading("Random coefficients");
        add_distributions(&mut report, self);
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
        parameters_table("parameter", self.parameters.iter().chain(&self.implied), true)
    }
}

pub(super) fn remarks(fit: &Fit) -> Vec<String> {
    let findings = fit.findings.iter().map(|own| format!("{}. Advice: {}.", own.message, own.remedy));
    fit.calibration.iter().flat_map(Calibration::remarks).chain(findings).collect()
}

fn add_calibration(report: &mut Report, calibration: &Calibration) {
    report.heading("Calibration");
    report.table("targets", "The shares before the calibration, and now.", calibration.targets_table());
    report.table("constants", "The constants that give them.", calibration.constants_table());
}

pub(super) fn add_estimates(report: &mut Report, fit: &Fit) {
    let caption = match (fit.converged, fit.clustered) {
        (false, _) => "Where the fit stopped. These are not estimates.",
        (true, true) => "Estimates and 95% intervals, from robust errors clustered by person.",
        (true, false) => "Estimates and 95% intervals, from robust errors.",
    };
    report.table("by-class", "Each latent class, with robust errors.", fit.by_class_table());
    report.table("estimates", caption, parameters_table("parameter", fit.parameters.iter(), true));
    let caption = "Figures that follow from the parameters above, with errors by the delta method.";
    report.table("implied", caption, parameters_table(IMPLIED, fit.implied.iter(), true));
    report.table("classes", "Latent classes.", fit.classes_table());
    report.figures(nesting::figures(fit));
    report.figures(interval_figures(fit).into_iter().chain(regret::figure([("estimated", fit)])));
}

pub(super) fn add_distributions(report: &mut Report, fit: &Fit) {
    let description = &fit.record.description;
    // The list has the random instances in their order, and then the variables that are made of them.
    let instances: Vec<&Instance> =
        description.instances.iter().filter(|own| !own.spread.is_empty()).collect();
    let mut caption = "Each random coefficient over the people in the data.".to_owned();
    if fit.random_coefficients.len() > instances.len() {
        caption += " A derived one is a variable that is made of others, and its figures are simulated.";
    }
    report.table("distributions", caption, fit.distributions_table());
    let caption = "Correlations of the normal variables behind the coefficients.";
    report.table("correlations", caption, correlations(fit));
    let is_news =
        |&(index, _): &(usize, _)| !instances.get(index).is_some_and(|own| is_given(description, own));
    let figure =
        |(index, random)| density_figure(index, random, if index < instances.len() { 1 } else { SMOOTHING });
    report.figures(fit.random_coefficients.iter().enumerate().filter(is_news).filter_map(figure));
}

/// Whether the model file fixes the whole distribution of a random instance, as that of a bare draw.
fn is_given(description: &Description, instance: &Instance) -> bool {
    let loadings = instance.shifts.iter().chain(&instance.spread).map(|loading| loading.parameter);
    loadings.chain([instance.location]).all(|own| description.parameters[own].fixed.is_some())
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
    report.pairs("facts", origin(fit).into_iter().chain(fit.statistics().into_iter().filter(is_new)));
    report.folded_table("measures", "All measures of fit", measures);
    report.listing("Model file", &fit.record.model);
}

/// The intervals, in groups of like size: on one axis a constant would flatten the cost of a cent.
fn interval_figures(fit: &Fit) -> Vec<Figure> {
    let size = |&(_, [lower, upper]): &(&Estimate, [f64; 2])| lower.abs().max(upper.abs());
    let mut rest: Vec<_> = fit.parameters.iter().filter_map(|p| Some((p, p.interval()?))).collect();
    let mut groups = Vec::new();
    while let Some(largest) = rest.iter().map(size).reduce(f64::max) {
        let (smaller, group): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|p| size(p) * SAME_SCALE < largest);
        groups.push(group);
        rest = smaller;
    }
    let figure = |(index, group): (usize, &Vec<(&Estimate, [f64; 2])>)| {
        let ends = group.iter().flat_map(|&(_, [lower, upper])| [0.0, lower, upper]);
        let axis = Axis::new("estimate (in each parameter's units)", ends);
        let mut plot = Plot::of_rows(axis, group.iter().map(|(parameter, _)| &parameter.name));
        plot.zero_line();
        for (row, (parameter, ends)) in (0..).map(f64::from).zip(group) {
            plot.interval(Style::series(0), *ends, row);
            plot.marks(Style { size: 3.5, ..Style::series(0) }, [((parameter.estimate, row), String::new())]);
        }
        let caption =
            if index == 0 { "Estimates with 95% intervals." } else { "Smaller ones, on a finer scale." };
        Figure::new(format!("estimates-{}", index + 1), caption, plot)
    };
    groups.iter().enumerate().map(figure).collect()
}

/// The lower triangle, for the coefficients that are correlated with any other.
fn correlations(fit: &Fit) -> Grid {
    let (description, theta) = (&fit.record.description, &fit.solution.values);
    let is_correlated = |own: &&Instance| {
        own.spread.last().is_some_and(|last| description.parameters[last.parameter].part == Part::Diagonal)
    };
    let all: Vec<&Instance> = description.instances.iter().filter(is_correlated).collect();
    let mut grid = Grid::new(["coefficient"].into_iter().chain(all.iter().map(|own| own.name.as_str())));
    for (row, own) in all.iter().enumerate().filter(|_| theta.len() == description.parameters.len()) {
        let values = all[..row].iter().map(|other| ReportedParameter::Correlation(other, own).value(theta));
        let values = values.map(|value| if value.is_nan() { 0.0 } else { value }).chain([1.0]);
        grid.push_named(&[&own.name], values.map(|value| Cell::decimals(value, 2)));
    }
    grid
}

/// The density is the slope of the distribution function over so many `steps`.
fn density_figure(index: usize, random: &RandomCoefficient, steps: usize) -> Option<Figure> {
    // A censored coefficient has a share at exactly 0, which is no density.
    let at_zero = (1.0 - random.share_positive - random.share_negative).max(0.0);
    let slope = |run: &[Point]| {
        let [(from, below), .., (to, up_to)] = *run else { return None };
        let share = up_to - below - if from < 0.0 && to >= 0.0 { at_zero } else { 0.0 };
        (to > from).then(|| ((from + to) / 2.0, share.max(0.0) / (to - from)))
    };
    let curve: Vec<Point> = random.cumulative.windows(steps + 1).filter_map(slope).collect();
    if curve.is_empty() || random.sd == 0.0 {
        return None;
    }
    let mut plot = Plot::new(
        Axis::new(format!("{} (in its own units)", random.name), curve.iter().map(|point| point.0)),
        Axis::new("density", curve.iter().map(|point| point.1).chain([0.0])),
    );
    plot.area(Style::series(0), &curve);
    plot.zero_line();
    let percent = |share| Cell::percent(share).text().to_owned();
    let mut caption = format!(
        "{}, {}: {} of people are above 0",
        random.name,
        random.distribution,
        percent(random.share_positive)
    );
    if at_zero > 5e-4 {
        caption += &format!(", and {}, who are not drawn, are at 0", percent(at_zero));
    }
    Some(Figure::new(format!("density-{}", index + 1), caption + ".", plot))
}

fn add_shares(report: &mut Report, fit: &Fit) {
    let Some(shares) = &fit.shares else { return };
    let mut grid =
        Grid::new(["alternative", "observed", "predicted", "difference (points)", "its std. error"]);
    for MarketShare { alternative, observed, predicted, std_error } in shares {
        let errors = [predicted - observed, *std_error].map(|share| Cell::decimals(100.0 * share, 2));
        grid.push_named(&[alternative], [*observed, *predicted].map(Cell::percent).into_iter().chain(errors));
    }
    let caption = "Shares of the choices that were fitted. Constants make these agree or nearly so, and only new \
                   data test a model.";
    report.table("shares", caption, grid);
    report.figures([shares_figure(shares)]);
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
