//! The distributions of a fit's random coefficients.

use indexmap::IndexMap;

use crate::description::{Description, Instance, Part, ReportedParameter};
use crate::fit::{Fit, RandomCoefficient};
use crate::report::labels::Labels;
use crate::report::page::Figure;
use crate::report::plot::{Axis, Plot, Point, Style};
use crate::report::{Cell, Grid, Report};

/// The steps of a simulated distribution function that give one point of its density. Fewer show the noise of its draws.
const SMOOTHING: usize = 5;

/// The density of a coefficient in one class, or in all that share it.
struct Density<'a> {
    /// Its place among the fit's distributions, from 1.
    number: usize,
    random: &'a RandomCoefficient,
    class: Option<usize>,
    curve: Vec<Point>,
}

pub(super) fn add(report: &mut Report, fit: &Fit) {
    let (description, labels, all) = (&fit.record.description, fit.labels(), &fit.random_coefficients);
    let mut caption = "Each random coefficient over the people in the data.".to_owned();
    if all.iter().any(|random| !fit.population(random).classes.is_empty()) {
        caption += " One that only some classes have is over the people in those.";
    }
    if description.coefficients.iter().any(|own| own.per_task) {
        caption += " One that varies within a person is over tasks.";
    }
    if all.iter().any(|random| fit.instance_behind(random).is_none()) {
        caption += " A derived one is a variable that is made of others, and its figures are simulated.";
    }
    report.table("distributions", caption, fit.distributions_table());
    let caption = "Correlations of the normal variables behind the coefficients.";
    report.table("correlations", caption, correlations(fit, &labels));

    let mut by_coefficient: IndexMap<&str, Vec<Density>> = IndexMap::new();
    for (number, random) in (1..).zip(all) {
        let instance = fit.instance_behind(random);
        let curve = density(random, if instance.is_some() { 1 } else { SMOOTHING });
        if curve.is_empty() || random.sd == 0.0 || instance.is_some_and(|own| is_given(description, own)) {
            continue;
        }
        let class = fit.population(random).classes.first().copied();
        let stem =
            class.and_then(|own| random.name.strip_prefix(&description.classes[own].name)?.strip_prefix('.'));
        let density = Density { number, random, class: stem.and(class), curve };
        by_coefficient.entry(stem.unwrap_or(&random.name)).or_default().push(density);
    }
    report.figures(by_coefficient.iter().map(|(name, copies)| figure(fit, labels.text(name), copies)));
}

/// Whether the model file fixes the whole distribution of a random instance, as that of a bare draw.
fn is_given(description: &Description, instance: &Instance) -> bool {
    let loadings = instance.shifts.iter().chain(&instance.spread).map(|loading| loading.parameter);
    loadings.chain([instance.location]).all(|own| description.parameters[own].fixed.is_some())
}

/// The lower triangle, for the coefficients that are correlated with any other.
fn correlations(fit: &Fit, labels: &Labels) -> Grid {
    let (description, theta) = (&fit.record.description, &fit.solution.values);
    let is_correlated = |own: &&Instance| {
        own.spread.last().is_some_and(|last| description.parameters[last.parameter].part == Part::Diagonal)
    };
    let all: Vec<&Instance> = description.instances.iter().filter(is_correlated).collect();
    let mut grid = Grid::new(["coefficient"].into_iter().chain(all.iter().map(|own| labels.text(&own.name))));
    for (row, own) in all.iter().enumerate().filter(|_| theta.len() == description.parameters.len()) {
        let values = all[..row].iter().map(|other| ReportedParameter::Correlation(other, own).value(theta));
        let values = values.map(|value| if value.is_nan() { 0.0 } else { value }).chain([1.0]);
        grid.push_named(&[&own.name], values.map(|value| Cell::decimals(value, 2)));
    }
    labels.apply(grid)
}

/// A censored coefficient has a share at exactly 0, which is no density.
fn share_at_zero(random: &RandomCoefficient) -> f64 {
    (1.0 - random.share_positive - random.share_negative).max(0.0)
}

/// The slope of the distribution function over so many `steps`.
fn density(random: &RandomCoefficient, steps: usize) -> Vec<Point> {
    let slope = |run: &[Point]| {
        let [(from, below), .., (to, up_to)] = *run else { return None };
        let share = up_to - below - if from < 0.0 && to >= 0.0 { share_at_zero(random) } else { 0.0 };
        (to > from).then(|| ((from + to) / 2.0, share.max(0.0) / (to - from)))
    };
    random.cumulative.windows(steps + 1).filter_map(slope).collect()
}

/// The classes of one coefficient, on one axis.
fn figure(fit: &Fit, label: &str, copies: &[Density]) -> Figure {
    let points = || copies.iter().flat_map(|own| &own.curve);
    let mut plot = Plot::new(
        Axis::new(format!("{label} (in its own units)"), points().map(|point| point.0)),
        Axis::new("density", points().map(|point| point.1).chain([0.0])),
    );
    let mut shares = Vec::new();
    for Density { random, class, curve, .. } in copies {
        let style = Style::series(class.unwrap_or(0));
        plot.area(style, curve);
        class.iter().for_each(|&own| plot.name_line(&fit.record.description.classes[own].name, style));
        let [above, at_zero] = [random.share_positive, share_at_zero(random)].map(Cell::percent);
        let mut words = format!("above 0 for {} of {}", above.text(), fit.population(random).words);
        if share_at_zero(random) > 5e-4 {
            words += &format!(", and at 0, which is not drawn, for {}", at_zero.text());
        }
        shares.push(words);
    }
    plot.zero_line();
    let caption = format!("{label}, {}: {}.", copies[0].random.distribution, shares.join("; "));
    Figure::new(format!("density-{}", copies[0].number), caption, plot)
}
