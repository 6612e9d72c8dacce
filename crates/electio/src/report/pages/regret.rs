//! The regret function at the estimates, between its two limits.

use crate::description::Role;
use crate::fit::Fit;
use crate::report::page::Figure;
use crate::report::plot::{Axis, Plot, Point, Style};
use crate::report::significant;

/// The curves run from minus this to plus this.
const REACH: f64 = 4.0;

/// One curve for each named fit that has a shape parameter; `None` if none has.
pub(super) fn figure<'a>(fits: impl IntoIterator<Item = (&'a str, &'a Fit)>) -> Option<Figure> {
    let mut curves = Vec::new();
    for (name, fit) in fits.into_iter().filter(|(_, fit)| fit.converged) {
        for class in 0..fit.record.description.classes.len() {
            let owner = format!("{name} {}", fit.classes.get(class).map_or("", |class| &class.name));
            let label = |symbol: &str, value| format!("{}: {symbol} = {}", owner.trim(), significant(value));
            if let Some((kind, mu)) = value(fit, class, Role::Mu) {
                curves.push((label(&format!("{kind}μ"), mu), curve(mu, 1.0)));
            } else if let Some((_, gamma)) = value(fit, class, Role::Gamma) {
                curves.push((label("γ", gamma), curve(1.0, gamma)));
            }
        }
    }
    if curves.is_empty() {
        return None;
    }
    let lowest = curves.iter().map(|(_, points)| points[0].1);
    let mut plot = Plot::new(
        Axis::new("advantage of the other alternative, β Δx (utility units)", [-REACH, REACH]),
        Axis::new("regret (utility units)", lowest.chain([-REACH / 2.0, REACH])),
    );
    let limits = [
        ("utility (μ → ∞)", "4 4", vec![(-REACH, -REACH / 2.0), (REACH, REACH / 2.0)]),
        ("classical (μ = 1)", "none", curve(1.0, 1.0)),
        ("pure (μ → 0)", "1 3", vec![(-REACH, 0.0), (0.0, 0.0), (REACH, REACH)]),
    ];
    for (name, dashes, points) in limits {
        plot.line(Style { dashes, ..Style::REFERENCE }, points);
        plot.name_line(name, Style { dashes, ..Style::REFERENCE });
    }
    for (index, (name, points)) in curves.into_iter().enumerate() {
        plot.line(Style::series(index), points);
        plot.name_line(name, Style::series(index));
    }
    let caption = "The regret from one comparison, less that from a tie. The more a curve bends, the more a loss \
                   outweighs an equal gain; a straight line is utility maximisation.";
    Some(Figure::new("regret-function", caption, plot))
}

/// A class's μ or γ if its rule has that, or the median if it is random, with the word that says which.
fn value(fit: &Fit, class: usize, role: Role) -> Option<(&'static str, f64)> {
    let description = &fit.record.description;
    let instance = description.instance(class, description.with_role(role)?)?;
    match fit.random_coefficients.iter().find(|random| random.name == instance.name) {
        Some(random) => Some(("median ", random.median)),
        None => Some(("", fit.parameter(&description.parameters[instance.location].name)?.estimate)),
    }
}

/// μ ln(γ + exp(d / μ)), less its value at 0, in a form that cannot overflow.
fn curve(mu: f64, gamma: f64) -> Vec<Point> {
    let regret = |d: f64| {
        let peak = d.max(0.0);
        peak + mu * ((gamma * (-peak / mu).exp() + ((d - peak) / mu).exp()) / (gamma + 1.0)).ln()
    };
    (-40..=40).map(|step| REACH * f64::from(step) / 40.0).map(|d| (d, regret(d))).collect()
}
