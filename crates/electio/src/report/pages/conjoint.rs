//! The figures of a conjoint study: part-worths, importance, shares and demand.

use crate::analysis::{Forecast, MarketCase, Prediction, Sweep};
use crate::fit::{AttributeWorth, Partworths, Quantity};
use crate::report::page::Figure;
use crate::report::plot::{Axis, Mark, Plot, Style, dot_plot};
use crate::report::{Illustrated, Report, significant};

/// A demand curve shows so many rivals at most.
const MOST_RIVALS: usize = 6;

fn mark(quantity: &Quantity, factor: f64) -> Mark {
    (
        factor * quantity.estimate,
        quantity.lower.zip(quantity.upper).map(|(lower, upper)| [factor * lower, factor * upper]),
    )
}

/// Adds the part-worths of a fit to its report.
pub(super) fn add(report: &mut Report, partworths: Option<&Partworths>) {
    let Some(partworths) = partworths else { return };
    report.heading("Part-worths");
    report.table(
        "partworths",
        "Part-worths of the levels, with robust errors and 95% intervals.",
        partworths.levels_table(),
    );
    let caption = "Relative importance, and the joint test that an attribute has no effect.";
    report.table("importance", caption, partworths.attributes_table());
    partworths.notes.iter().for_each(|note| report.note(note));
    report.figures(partworths.figures());
}

/// Bars from 0, each with its interval and its value in per cent.
fn percent_bars(quantity: &str, bars: Vec<(&String, Mark)>) -> Plot {
    let end = |(value, ends): &Mark| ends.map_or(*value, |[_, upper]| upper.max(*value));
    // The longest bar needs room for its label.
    let room = 1.15 * bars.iter().map(|(_, own)| end(own)).fold(0.0, f64::max);
    let mut plot = Plot::of_rows(Axis::new(quantity, [0.0, room]), bars.iter().map(|(label, _)| *label));
    for (row, (_, own)) in (0..).map(f64::from).zip(&bars) {
        plot.bar(Style::bars(5), (own.0, row));
        own.1.into_iter().for_each(|ends| plot.interval(Style::series(6), ends, row));
        plot.label((end(own), row), &format!("{:.1}", own.0));
    }
    plot
}

/// The rows of one attribute: its heading, and then its levels or the two ends of an amount.
fn rows(attribute: &AttributeWorth) -> Vec<(String, Option<Mark>)> {
    let end =
        |value: f64| significant(value).parse::<f64>().map_or(significant(value), |short| short.to_string());
    let own = match attribute.range {
        Some([from, to]) => {
            vec![(end(from), (0.0, None)), (end(to), mark(&attribute.levels[0].value, to - from))]
        }
        None => attribute.levels.iter().map(|level| (level.label.clone(), mark(&level.value, 1.0))).collect(),
    };
    [(attribute.label.clone(), None)]
        .into_iter()
        .chain(own.into_iter().map(|(label, own)| (label, Some(own))))
        .collect()
}

impl Illustrated for Partworths {
    const FIGURES: &'static [&'static str] = &["partworths", "importance"];

    fn figures(&self) -> Vec<Figure> {
        let mut series: Vec<_> = self.classes.iter().map(|class| (&*class.name, &class.attributes)).collect();
        series.extend(series.is_empty().then_some(("", &self.attributes)));
        let of_levels = |(name, attributes): &(_, &Vec<_>)| {
            (*name, attributes.iter().flat_map(rows).map(|(_, own)| own).collect())
        };
        let labels = self.attributes.iter().flat_map(rows).map(|(label, _)| label).collect();
        let levels = dot_plot("part-worth", labels, &series.iter().map(of_levels).collect::<Vec<_>>());

        let mut order: Vec<usize> = (0..self.attributes.len()).collect();
        order.sort_by(|&a, &b| self.attributes[b].importance.total_cmp(&self.attributes[a].importance));
        let percent = |own: &AttributeWorth| {
            (100.0 * own.importance, own.importance_interval.map(|ends| ends.map(|end| 100.0 * end)))
        };
        let (quantity, ranked) =
            ("relative importance (%)", || order.iter().map(|&own| &self.attributes[own]));
        let importance = if self.classes.is_empty() {
            percent_bars(quantity, ranked().map(|own| (&own.label, percent(own))).collect())
        } else {
            let of_class = |(name, all): &(_, &Vec<_>)| {
                (*name, order.iter().map(|&own| Some(percent(&all[own]))).collect())
            };
            dot_plot(
                quantity,
                ranked().map(|own| own.label.clone()).collect(),
                &series.iter().map(of_class).collect::<Vec<_>>(),
            )
        };
        vec![
            Figure::new(
                "partworths",
                "Mean part-worths with 95% intervals. An amount counts from its lowest value in the data.",
                levels,
            ),
            Figure::new(
                "importance",
                "Each attribute's share of the sum of the ranges of part-worths, with 95% intervals.",
                importance,
            ),
        ]
    }
}

impl Illustrated for Prediction {
    const FIGURES: &'static [&'static str] = &["shares", "demand"];

    fn figures(&self) -> Vec<Figure> {
        let Some(market) = &self.market else { return Vec::new() };
        let (quantity, percent) = ("share (%)", |own: &Forecast| mark(&own.share, 100.0));
        let shares = if market.groups.is_empty() {
            percent_bars(quantity, self.alternatives.iter().map(|own| (&own.name, percent(own))).collect())
        } else {
            let names: Vec<String> = market
                .groups
                .iter()
                .map(|own| {
                    format!(
                        "{} = {}",
                        market.by.as_deref().unwrap_or_default(),
                        own.group.as_deref().unwrap_or_default()
                    )
                })
                .collect();
            let series = names
                .iter()
                .zip(&market.groups)
                .map(|(name, own)| (&**name, own.alternatives.iter().map(percent).map(Some).collect()));
            dot_plot(
                quantity,
                self.alternatives.iter().map(|own| own.name.clone()).collect(),
                &series.collect::<Vec<_>>(),
            )
        };
        let shares = Figure::new("shares", "Shares with 95% intervals.", shares);
        [shares].into_iter().chain(market.sweep.iter().map(demand)).collect()
    }
}

fn demand(Sweep { column, product, is_amount, points }: &Sweep) -> Figure {
    let points: Vec<&MarketCase> = points.iter().filter(|point| point.group.is_none()).collect();
    let (names, value) =
        (&points[0].alternatives, |point: &MarketCase| point.value.clone().unwrap_or_default());
    let own = names.iter().position(|other| other.name == *product).unwrap_or(0);
    let share = |point: &MarketCase, item: usize| mark(&point.alternatives[item].share, 100.0);
    let caption = format!("The share of {product} at each {column}, with 95% intervals.");
    if !is_amount {
        let labels: Vec<String> = points.iter().map(|point| value(point)).collect();
        let bars = labels.iter().zip(points.iter().map(|point| share(point, own))).collect();
        return Figure::new("demand", caption, percent_bars(&format!("share of {product} (%)"), bars));
    }
    let mut points: Vec<(f64, &MarketCase)> =
        points.into_iter().map(|point| (value(point).parse().unwrap_or(f64::NAN), point)).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let rivals = (0..names.len()).filter(|&item| item != own && names.len() <= MOST_RIVALS + 1);
    let shown: Vec<usize> = [own].into_iter().chain(rivals).collect();
    let curve = |item: usize| points.iter().map(move |(x, point)| (*x, share(point, item).0));
    let band: Vec<(f64, [f64; 2])> =
        points.iter().filter_map(|(x, point)| Some((*x, share(point, own).1?))).collect();
    let heights = shown
        .iter()
        .flat_map(|&item| curve(item))
        .map(|(_, y)| y)
        .chain(band.iter().map(|(_, [_, upper])| *upper));
    let across = Axis::new(format!("{column} of {product}"), points.iter().map(|(x, _)| *x));
    let mut plot = Plot::new(across, Axis::new("share (%)", heights.chain([0.0])));
    plot.band(Style::series(0), &band);
    for (index, &item) in shown.iter().enumerate() {
        plot.line(Style::series(index), curve(item));
        plot.name_line(&names[item].name, Style::series(index));
    }
    plot.marks(Style { size: 3.0, ..Style::series(0) }, curve(own).map(|point| (point, String::new())));
    Figure::new("demand", caption, plot)
}
