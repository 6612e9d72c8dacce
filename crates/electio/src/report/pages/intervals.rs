//! The figures of a fit's estimates. A parameter has one row, with a mark for each latent class.

use crate::description::{Instance, Part, ReportedParameter};
use crate::fit::{Estimate, Fit};
use crate::report::Cell;
use crate::report::classes::{ClassCopy, ParameterRow};
use crate::report::labels::Labels;
use crate::report::page::Figure;
use crate::report::plot::{Mark, dot_plot};

/// Estimates share an axis if their sizes differ by less than this factor.
const SAME_SCALE: f64 = 12.0;
/// The most marks in one figure, which then fits a page.
const MOST_MARKS: usize = 60;
const MOST_ROWS: usize = 28;

/// What the numbers of a row are.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// They can be read as they stand.
    Plain,
    /// The median of a lognormal, in place of the mean of its logarithm.
    Median,
    /// They are of the normal variable behind a coefficient, so their sign is not that of an effect.
    Underlying,
}

struct Row {
    label: String,
    meaning: Meaning,
    /// The mark of each class, and last that which all share.
    marks: Vec<Option<Mark>>,
}

impl Row {
    fn new(fit: &Fit, labels: &Labels, ParameterRow { name, copies }: &ParameterRow) -> Option<Self> {
        let (description, first) = (&fit.record.description, copies.first()?);
        let coefficient = &description.coefficients[first.instance.coefficient];
        let kind = coefficient.distribution.map(|own| own.kind);
        let sign = kind.and_then(|kind| kind.own_sign()).filter(|_| is_location(fit, first));
        let (meaning, label) = match first.reported {
            _ if sign.is_some() => {
                let at = if first.instance.shifts.is_empty() { "" } else { " at covariates of 0" };
                (Meaning::Median, format!("{} (median{at})", labels.text(&coefficient.name)))
            }
            ReportedParameter::Correlation(..) => (Meaning::Plain, name.label().to_owned()),
            _ if kind.is_some_and(|kind| !kind.has_signed_mean()) => {
                (Meaning::Underlying, name.label().to_owned())
            }
            _ => (Meaning::Plain, name.label().to_owned()),
        };
        let drawn = |value: f64| sign.map_or(value, |sign| sign.factor() * value.exp());
        let mark = |own: &Estimate| Some((drawn(own.estimate), own.interval().map(|ends| ends.map(drawn))));
        let count = description.classes.len();
        let mut marks = vec![None; count + 1];
        for ClassCopy { estimate, instance: Instance { classes, .. }, .. } in copies {
            let series = if classes.len() == count { &[count][..] } else { classes };
            series.iter().for_each(|&own| marks[own] = mark(estimate));
        }
        marks.iter().flatten().any(|(_, ends)| ends.is_some()).then_some(Self { label, meaning, marks })
    }

    fn size(&self) -> f64 {
        let values = self.marks.iter().flatten().flat_map(|(value, ends)| ends.unwrap_or([*value; 2]));
        values.map(f64::abs).fold(0.0, f64::max)
    }
}

fn is_location(fit: &Fit, copy: &ClassCopy) -> bool {
    matches!(copy.reported, ReportedParameter::Parameter(p) if fit.record.description.parameters[p].part == Part::Location)
}

pub(super) fn figures(fit: &Fit) -> Vec<Figure> {
    let (labels, parameters) = (fit.labels(), fit.parameter_rows());
    let rows = parameters.iter().filter_map(|own| Row::new(fit, &labels, own));
    let (underlying, plain): (Vec<Row>, Vec<Row>) = rows.partition(|row| row.meaning == Meaning::Underlying);
    let underlying_caption = "The normal variable behind each lognormal, censored or truncated coefficient, with 95% \
                              intervals. These are not effects: a shift above 0 takes a lognormal further from 0, \
                              whatever its sign.";
    let most_rows = (MOST_MARKS / fit.record.description.classes.len()).clamp(1, MOST_ROWS);
    let mut figures = Vec::new();
    for (rows, caption) in [(plain, "Estimates with 95% intervals."), (underlying, underlying_caption)] {
        for (scale, group) in by_scale(rows).iter().enumerate() {
            for (part, rows) in
                group.chunks(group.len().div_ceil(group.len().div_ceil(most_rows))).enumerate()
            {
                let sequel = match (scale, part) {
                    (0, 0) => "",
                    (_, 0) => " Here are smaller ones, on a finer scale.",
                    _ => " Here are more of like size.",
                };
                figures.push(figure(fit, figures.len() + 1, format!("{caption}{sequel}"), rows));
            }
        }
    }
    figures
}

/// Groups of like size: on one axis a constant would flatten the cost of a cent.
fn by_scale(mut rest: Vec<Row>) -> Vec<Vec<Row>> {
    let mut groups = Vec::new();
    while let Some(largest) = rest.iter().map(Row::size).reduce(f64::max) {
        let (smaller, group) = rest.into_iter().partition(|row| row.size() * SAME_SCALE < largest);
        groups.push(group);
        rest = smaller;
    }
    groups
}

fn figure(fit: &Fit, number: usize, mut caption: String, rows: &[Row]) -> Figure {
    if rows.iter().any(|row| row.meaning == Meaning::Median) {
        caption += " A lognormal coefficient is drawn as its median, ±exp(log_mean).";
    }
    let marks = |series: usize| Vec::from_iter(rows.iter().map(|row| row.marks[series]));
    let classes = if fit.classes.len() > 1 { &fit.classes[..] } else { &[] };
    let names: Vec<String> =
        classes.iter().map(|own| format!("{} ({})", own.name, Cell::percent(own.share).text())).collect();
    let mut series: Vec<_> = names.iter().enumerate().map(|(class, name)| (&**name, marks(class))).collect();
    let shared = marks(fit.record.description.classes.len());
    series.extend(shared.iter().any(Option::is_some).then_some(("all classes", shared)));
    let labels = rows.iter().map(|row| row.label.clone()).collect();
    Figure::new(
        format!("estimates-{number}"),
        caption,
        dot_plot("estimate (in each parameter's units)", labels, &series),
    )
}
