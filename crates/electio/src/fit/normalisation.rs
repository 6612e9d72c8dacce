//! Scales and locations of outcomes and latent variables that nothing fixes, found before the fit.
//!
//! If some change of the parameters leaves everyone's likelihood as it is, their scores in that direction are 0, wherever
//! they are taken. So the score products at one arbitrary point show it: on a few draws if the change leaves even the
//! probability at each draw as it is, and else in the limit of many.

use electio_likelihood::{AdaptiveDraws, Draws, FixedDraws, Wanted};
use electio_numerics::lanes::WIDTH;
use electio_numerics::linear::{Column, Matrix, eigen, submatrix};
use electio_numerics::sequence::Sequence;

use super::finding::list;
use super::problem::Problem;
use super::problem::identification::{SINGULAR, cosines, dependent, linked};
use super::start::{neutral_start, start_from};
use crate::description::{Part, Term};
use crate::error::{Error, Problems, Result};
use crate::prediction::accuracy::fewest_draws;

/// With fewer people than this for each parameter, their scores may be dependent by chance. The verdict judges such a fit.
const PEOPLE_FOR_EACH: usize = 3;
/// The point lies about so many units off the start, where no coefficient hides another by being 0.
const OFFSET: f64 = 0.1;
/// The draws grow by this factor, at most so many times. Noise in an eigenvalue falls by as much or more.
const GROWTH: usize = 4;
const MOST_GROWTHS: usize = 4;
/// An eigenvalue that has fallen by this factor is mostly noise.
const FALL: f64 = 2.5;
/// One above this is more than the noise of the fewest draws.
const CLEAR: f64 = 0.02;
/// Noise may link two parameters by so much.
const LINKED: f64 = 1e-3;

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
    let products = |mut draws: Draws| {
        submatrix(&problem.likelihood.evaluate(&theta, &mut draws, Wanted::SCORES).score_products, &free)
    };
    let in_outcomes = |groups: Vec<Vec<usize>>| {
        let groups = groups.into_iter().map(|group| Vec::from_iter(group.into_iter().map(|i| free[i])));
        groups.filter(|group| group.iter().any(|&p| description.is_in_outcomes(problem.coefficient(p))))
    };
    let few = Draws::Fixed(FixedDraws { sequence: Sequence::Sobol, count: WIDTH, seed: 0 });
    Problems::refuse(in_outcomes(dependent(&products(few))).flat_map(|group| explain(problem, &group)))?;
    // Latent classes are all but alike at this point, which noise would pass off as no difference.
    if !problem.is_mixed() || problem.classes() > 1 {
        return Ok(());
    }
    let (persons, fewest) = (problem.likelihood.panel.persons(), fewest_draws(problem.likelihood.model));
    let on_draws = |count| products(Draws::Adaptive(AdaptiveDraws::new(persons, count, 0)));
    let groups = in_outcomes(linked(&vanishing(fewest, on_draws), LINKED));
    Problems::refuse(groups.map(|group| unmeasured(&list(&problem.names(&group)))))
}

/// The directions in which the score products fall towards 0 as the draws grow from `count`.
fn vanishing(mut count: usize, products: impl Fn(usize) -> Matrix) -> Vec<Column> {
    let (mut coarse, mut falling) = (products(count), Vec::new());
    let is_finite = |own: &Matrix| own.iter().all(|x| x.is_finite());
    if !is_finite(&coarse) || eigen(&cosines(&coarse, &coarse)).iter().all(|(value, _)| *value > CLEAR) {
        return Vec::new();
    }
    for _ in 0..MOST_GROWTHS {
        count *= GROWTH;
        let fine = products(count);
        if !is_finite(&fine) {
            return Vec::new();
        }
        let before = cosines(&coarse, &fine);
        falling = eigen(&cosines(&fine, &fine));
        falling.retain(|(value, own)| *value < SINGULAR || own.dot(&(&before * own)) > FALL * value);
        if falling.iter().all(|(value, _)| *value < SINGULAR) {
            break;
        }
        coarse = fine;
    }
    falling.into_iter().map(|(_, direction)| direction).collect()
}

fn unmeasured(names: &str) -> Error {
    Error::estimation(format!(
        "{names} are not identified: the spread of the answers shows only a combination of them"
    ))
    .with_help(
        "a latent variable needs three answers, or two and an effect on the choice, and among several, answers that \
         measure it alone; add answers, or fix one of these parameters",
    )
}

/// What a group of dependent parameters leaves free, with the usual remedies.
fn explain(problem: &Problem, group: &[usize]) -> Vec<Error> {
    let (description, names) = (problem.description, list(&problem.names(group)));
    let (loadings, mut errors) = (description.loadings(), Vec::new());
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
        let is_scale = |&p: &usize| description.scale_of(k) == Some(problem.coefficient(p));
        if has(&[Part::Spread, Part::Diagonal]) || group.iter().any(is_scale) {
            add(
                format!("the scale of `{name}`"),
                "fix its standard deviation at 1, as with fixed = { sd = 1 }, or one of its loadings at 1",
            );
        }
        // A mean that is not 0 changes with the scale too. Then it is the intercepts that show a free location.
        let is_intercept =
            |&p: &usize| problem.coefficient(p) != k && !loadings.contains(&problem.coefficient(p));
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
            "thresholds take the place of an intercept; remove that, or any term that is nearly the same for everyone (centre a year), or fix a threshold",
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
