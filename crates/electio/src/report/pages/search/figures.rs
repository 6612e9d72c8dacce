//! The figures of a search: its front, all its models, its progress and its shapes.

use std::collections::HashMap;

use crate::report::page::Figure;
use crate::report::plot::{Axis, Plot, Point, Shape, Style};
use crate::search::{self, Kind, Objective, Scored, SearchResult};
use crate::spec::Keyword;

/// The most models of one kind in a figure. Each carries its specification, and more would make a page of many megabytes.
const MOST_OF_A_KIND: usize = 10_000;

/// What a model's figures come from: the quick fit that every model gets, or the accurate one of a finalist.
const SCREENED: &str = "screened";
const REFITTED: &str = "refitted";

/// Two objectives as the axes of a plot.
#[derive(Clone, Copy)]
struct Plane([Objective; 2]);

impl Plane {
    /// The first two objectives. A search for one is drawn against the number of parameters, or against BIC.
    fn new(search: &SearchResult) -> Self {
        let first = search.objectives.first().copied().unwrap_or(Objective::Bic);
        let other = if first == Objective::Parameters { Objective::Bic } else { Objective::Parameters };
        Self([first, search.objectives.get(1).copied().unwrap_or(other)])
    }

    fn point(self, model: &Scored) -> Point {
        let [x, y] = self.0.map(|objective| value(model, objective));
        (x, y)
    }

    fn plot<'a>(self, models: impl Iterator<Item = &'a Scored> + Clone) -> Plot {
        let [x, y] = self.0.map(|objective| axis(objective, models.clone()));
        Plot::new(x, y)
    }

    /// A named series of marks, unless there are none.
    fn series<'a>(
        self,
        plot: &mut Plot,
        [name, accuracy]: [&str; 2],
        style: Style,
        models: impl Iterator<Item = &'a Scored>,
    ) {
        let marks: Vec<_> = models.map(|model| (self.point(model), tip(model, accuracy))).collect();
        if !marks.is_empty() {
            plot.marks(style, marks);
            plot.name_marks(name, style);
        }
    }

    /// The boundary of what a front dominates.
    fn staircase<'a>(self, plot: &mut Plot, style: Style, front: impl Iterator<Item = &'a Scored>) {
        let mut front: Vec<&Scored> = front.collect();
        let [first, second] = self.0;
        front.sort_by(|a, b| a.figures.loss(first).total_cmp(&b.figures.loss(first)));
        // With a third objective, or after a refit, a member may be beaten in these two.
        front.dedup_by(|next, kept| next.figures.loss(second) >= kept.figures.loss(second));
        plot.steps(style, &front.iter().map(|model| self.point(model)).collect::<Vec<_>>());
    }
}

fn value(model: &Scored, objective: Objective) -> f64 {
    model.figures.value(objective).unwrap_or(f64::NAN)
}

fn axis<'a>(objective: Objective, models: impl Iterator<Item = &'a Scored>) -> Axis {
    let label = match objective {
        Objective::Bic | Objective::Aic => format!("{} (lower is better)", objective.label()),
        Objective::Mae => "validation MAE (percentage points)".to_owned(),
        Objective::Parameters => "number of parameters".to_owned(),
        Objective::ValidationLl => objective.label().to_owned(),
    };
    let axis = Axis::new(label, models.map(|model| value(model, objective)));
    if objective == Objective::Parameters { axis.of_counts() } else { axis }
}

fn tip(model: &Scored, accuracy: &str) -> String {
    let title = if model.number == 0 { "Benchmark".to_owned() } else { format!("Model {}", model.number) };
    let figures = model.figures;
    let mae = figures.mae.map(|mae| format!(", MAE {mae:.2}")).unwrap_or_default();
    format!(
        "{title}: BIC {:.1}{mae} ({accuracy}), {} parameters, {} {}\n{}",
        figures.bic,
        figures.parameters,
        model.kind.name(),
        model.rule,
        model.specification
    )
}

pub(super) fn front(search: &SearchResult) -> Figure {
    let plane = Plane::new(search);
    let first = || search.first_front.iter().filter_map(|&position| search.history.get(position));
    let last = || search.front.iter().map(|member| &member.scored);
    let benchmarks = || search.benchmarks.iter().map(|member| &member.scored);
    let mut plot = plane.plot(first().chain(last()).chain(benchmarks()));
    plane.staircase(&mut plot, Style::REFERENCE, first());
    plane.staircase(&mut plot, Style::series(0), last());
    plane.series(&mut plot, ["first front, screened", SCREENED], Style::REFERENCE, first());
    plane.series(&mut plot, ["final front, refitted", REFITTED], Style::series(0), last());
    let ring = Style { size: 8.0, is_hollow: true, shape: Shape::Circle, ..Style::series(6) };
    plot.marks(ring, [(plane.point(&search.recommended.scored), String::new())]);
    plot.name_marks("recommended", ring);
    let triangle = Style { shape: Shape::Triangle, size: 5.0, ..Style::series(1) };
    plane.series(&mut plot, ["benchmark", REFITTED], triangle, benchmarks());
    plot.name_points(
        search.front.iter().chain(&search.benchmarks).map(|own| (plane.point(&own.scored), own.label())),
    );
    let benchmarks = if search.benchmarks.is_empty() { "" } else { ", and the benchmarks" };
    let caption = format!(
        "The final front, by model number{benchmarks}, refitted at full accuracy. The front at the start of the search has the rougher values of screening."
    );
    Figure::new("front", caption, plot)
}

/// The models to draw. Of many, those are an even sample of each kind and every one that set a record.
fn shown(search: &SearchResult) -> Vec<&Scored> {
    let (mut seen, mut records) =
        (HashMap::<Kind, usize>::new(), vec![f64::INFINITY; search.objectives.len()]);
    let counts = [Kind::Fixed, Kind::Mixed, Kind::Correlated, Kind::Classes]
        .map(|kind| search.history.iter().filter(|model| model.kind == kind).count());
    let is_shown = |model: &&Scored| {
        let position = seen.entry(model.kind).and_modify(|count| *count += 1).or_default();
        let mut is_shown = position.is_multiple_of(counts[model.kind as usize].div_ceil(MOST_OF_A_KIND));
        for (record, &objective) in records.iter_mut().zip(&search.objectives) {
            is_shown |= model.figures.loss(objective) < *record;
            *record = record.min(model.figures.loss(objective));
        }
        is_shown
    };
    search.history.iter().filter(is_shown).collect()
}

pub(super) fn all_models(search: &SearchResult) -> Figure {
    let plane = Plane::new(search);
    let shown = shown(search);
    let mut plot = plane.plot(shown.iter().copied());
    let size = if shown.len() > 2000 { 2.0 } else { 3.0 };
    for (kind, series) in [(Kind::Fixed, 1), (Kind::Mixed, 0), (Kind::Correlated, 2), (Kind::Classes, 3)] {
        let models = shown.iter().copied().filter(|model| model.kind == kind);
        plane.series(&mut plot, [kind.name(), SCREENED], Style { size, ..Style::series(series) }, models);
    }
    let (count, all) = (shown.len(), search.history.len());
    let which = if count < all { format!("A sample of {count} of the {all}") } else { format!("All {all}") };
    let caption = format!(
        "{which} models by their kind of coefficients, as screened. A model of the front may therefore lie elsewhere than it does refitted."
    );
    Figure::new("models", caption, plot)
}

/// For each objective, every model in the order tried, and the best so far.
pub(super) fn progress(search: &SearchResult) -> Vec<Figure> {
    let figure = |&objective: &Objective| {
        let point = |model: &Scored| (model.number as f64, value(model, objective));
        let numbers = search.history.iter().map(|model| model.number as f64).chain([0.0]);
        let mut plot =
            Plot::new(Axis::new("models tried", numbers).of_counts(), axis(objective, search.history.iter()));
        let dot = Style { size: 1.75, colour: "#b3b3b3", ..Style::series(0) };
        plot.marks(dot, shown(search).into_iter().map(|model| (point(model), String::new())));
        plot.name_marks("a model", dot);

        let mut records: Vec<&Scored> = search.history.iter().collect();
        records.dedup_by(|next, best| next.figures.loss(objective) >= best.figures.loss(objective));
        let mut best: Vec<Point> = records.into_iter().map(point).collect();
        let end = search.history.last().zip(best.last()).map(|(last, best)| (last.number as f64, best.1));
        best.extend(end);
        plot.steps(Style::series(0), &best);
        plot.name_line("best so far", Style::series(0));
        let name = format!("progress-{}", objective.name());
        Figure::new(name, format!("Progress in {}, as screened.", objective.label()), plot)
    };
    search.objectives.iter().map(figure).collect()
}

/// Each effect of the recommended model that is not a straight line.
pub(super) fn shapes(search: &SearchResult) -> Vec<Figure> {
    let figure = |(index, shape): (usize, &search::Shape)| {
        let variable = search.labelled(&shape.variable).typeset();
        let points = || shape.curves.iter().flat_map(|curve| &curve.points);
        let (x, y) = (
            Axis::new(&variable, points().map(|point| point.0)),
            Axis::new("utility", points().map(|point| point.1)),
        );
        let is_whole = points().all(|point| point.0.fract() == 0.0);
        let mut plot = Plot::new(if is_whole { x.of_counts() } else { x }, y);
        for (series, curve) in shape.curves.iter().enumerate() {
            plot.line(Style::series(series), curve.points.iter().copied());
            plot.name_line(&curve.label, Style::series(series));
            let marks = curve.points.iter().filter(|_| shape.is_discrete);
            plot.marks(Style::series(series), marks.map(|&point| (point, String::new())));
        }
        let caption =
            format!("The effect of {variable} for a typical person, over the middle 98% of its values.");
        Figure::new(format!("shape-{}", index + 1), caption, plot)
    };
    search.shapes.iter().enumerate().map(figure).collect()
}
