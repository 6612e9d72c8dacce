//! Scales and locations of outcomes and latent variables that nothing fixes, found before the fit.
//!
//! If some change of the parameters leaves the probability at every draw as it is, everyone's score in that direction is
//! 0, wherever it is taken. So the score products at one arbitrary point show it, in any model.

use electio_likelihood::{Draws, FixedDraws, Wanted};
use electio_numerics::lanes::WIDTH;
use electio_numerics::linear::submatrix;
use electio_numerics::sequence::Sequence;

use super::finding::list;
use super::problem::Problem;
use super::problem::identification::dependent;
use super::start::{neutral_start, start_from};
use crate::description::{Part, Term};
use crate::error::{Error, Problems, Result};

/// With fewer people than this for each parameter, their scores may be dependent by chance. The verdict judges such a fit.
const PEOPLE_FOR_EACH: usize = 3;
/// The point lies about so many units off the start, where no coefficient hides another by being 0.
const OFFSET: f64 = 0.1;

/// Refuses a model whose outcomes leave a parameter free.
pub(super) fn check(problem: &Problem) -> Result<()> {
    let (description, free) = (problem.description, problem.free(|_| true));
    if description.outcomes.is_empty() || problem.likelihood.panel.persons() < PEOPLE_FOR_EACH * free.len() {
        return Ok(());
    }
    let mut theta = start_from(problem, &neutral_start(problem));
    for &p in &free {
        let (axis, arbitrary) = (&problem.axes[p], 0.5 + (p as f64 + 2.0).sqrt().fract());
        // Thresholds must stay in their order.
        let size =
            if description.shapes_an_outcome(problem.coefficient(p)) { OFFSET * OFFSET } else { OFFSET };
        let step = size * axis.unit * arbitrary;
        theta[p] = axis.clamp(theta[p] + if theta[p] + step < axis.upper { step } else { -step });
    }
    let mut draws = Draws::Fixed(FixedDraws { sequence: Sequence::Sobol, count: WIDTH, seed: 0 });
    let products = problem.likelihood.evaluate(&theta, &mut draws, Wanted::SCORES).score_products;
    let groups = dependent(&submatrix(&products, &free)).into_iter();
    let groups = groups.map(|group| Vec::from_iter(group.into_iter().map(|i| free[i])));
    let concerns_outcomes =
        |group: &Vec<usize>| group.iter().any(|&p| description.is_in_outcomes(problem.coefficient(p)));
    Problems::refuse(groups.filter(concerns_outcomes).flat_map(|group| explain(problem, &group)))
}

/// What a group of dependent parameters leaves free, with the usual remedies.
fn explain(problem: &Problem, group: &[usize]) -> Vec<Error> {
    let (description, names) = (problem.description, list(&problem.names(group)));
    let mut errors = Vec::new();
    let mut add = |what: String, help: &str| {
        errors.push(
            Error::estimation(format!("{what} is not fixed: a change in it is undone by {names}"))
                .with_help(help),
        );
    };
    for k in description.latent_variables().into_iter().filter(|_| group.len() > 1) {
        let has = |parts: &[Part]| {
            group.iter().any(|&p| problem.coefficient(p) == k && parts.contains(&problem.parameters[p].part))
        };
        let name = &description.coefficients[k].name;
        if has(&[Part::Spread, Part::Diagonal]) {
            add(
                format!("the scale of `{name}`"),
                "give it fixed = { sd = 1 }, or fix one of its loadings at 1",
            );
        }
        // A mean that is not 0 changes with the scale too. Then it is the intercepts that show a free location.
        let is_intercept = |&p: &usize| {
            problem.coefficient(p) != k && !description.loadings().contains(&problem.coefficient(p))
        };
        if has(&[Part::Location]) && group.iter().any(is_intercept) {
            let help = "give it fixed = { mean = 0 }, or leave one outcome without an intercept or thresholds of its own";
            add(format!("the location of `{name}`"), help);
        }
    }
    if errors.is_empty() {
        errors.push(explain_outcome(problem, group, &names));
    }
    errors
}

fn explain_outcome(problem: &Problem, group: &[usize], names: &str) -> Error {
    let description = problem.description;
    let holds = |terms: &[Term]| {
        group.iter().map(|&p| problem.coefficient(p)).any(|k| terms.iter().any(|term| term.holds(k)))
    };
    let mut ordered = description.outcomes.iter().filter(|own| group.len() > 1 && !own.thresholds.is_empty());
    let (what, help) = match ordered.find(|own| own.parts().skip(1).any(holds)) {
        Some(own) if holds(&own.spread) => (
            format!("the scale of `{}`", own.name),
            "leave its `spread` at 1 for some people, or share its `thresholds` with an outcome whose spread is 1",
        ),
        Some(own) => (
            format!("the location of `{}`", own.name),
            "thresholds take the place of an intercept; remove that, or any term that is the same for everyone, or fix a threshold",
        ),
        None => {
            let (verb, whose) =
                if group.len() == 1 { ("is", "it") } else { ("are", "a combination of them") };
            return Error::estimation(format!(
                "{names} {verb} not identified: {whose} changes no probability"
            ))
            .with_help("remove one or give it a `fixed` value; no column may be a combination of others");
        }
    };
    Error::estimation(format!("{what} is not fixed: a change in it is undone by {names}")).with_help(help)
}
