//! The sign of a latent variable, which the likelihood leaves open unless a loading or a bound fixes it.
//!
//! The rule: its loading in the first outcome that measures it is positive, or has the sign of its `start`.

use crate::description::{Description, Instance, Term};
use crate::spec::DistributionKind::{Normal, Triangular, Uniform};

/// The parameters with the same likelihood that follow the rule; `None` if `theta` does.
pub(super) fn oriented(description: &Description, theta: &[f64]) -> Option<Vec<f64>> {
    let (latent, loadings, mut turned) =
        (description.latent_variables(), description.loadings(), theta.to_vec());
    for (index, own) in
        description.instances.iter().enumerate().filter(|(_, own)| latent.contains(&own.coefficient))
    {
        let Some(group) = turning_with(description, index, &loadings) else { continue };
        let mut terms = description.outcomes.iter().flat_map(|outcome| &outcome.mean);
        let leading = terms.find(|term| term.coefficients.contains(&own.coefficient)).and_then(|term| {
            factors(description, own.classes[0], term).find(|other| group[1..].contains(other))
        });
        let Some(p) = leading.map(|other| description.instances[other].location) else { continue };
        if turned[p] * description.parameters[p].start.filter(|start| *start != 0.0).unwrap_or(1.0) < 0.0 {
            group.into_iter().for_each(|member| turn(description, member, &mut turned));
        }
    }
    (turned != theta).then_some(turned)
}

/// The instances that multiply in a term.
fn factors<'a>(
    description: &'a Description,
    class: usize,
    term: &'a Term,
) -> impl Iterator<Item = usize> + Clone + 'a {
    term.coefficients.iter().filter_map(move |&k| description.classes[class].instances[k])
}

/// An instance, and then those of the `loadings` that must change sign with it so that no term does; `None` if there are none such.
fn turning_with(description: &Description, first: usize, loadings: &[usize]) -> Option<Vec<usize>> {
    let terms = || {
        (0..description.classes.len())
            .flat_map(|class| description.all_terms().map(move |term| (class, term)))
    };
    let mut group = vec![first];
    loop {
        let is_odd = |&(class, term): &(usize, &Term)| {
            factors(description, class, term).filter(|own| group.contains(own)).count() % 2 == 1
        };
        let only_candidate = |(class, term): (usize, &Term)| {
            let is_candidate = |own: &usize| {
                !group.contains(own) && loadings.contains(&description.instances[*own].coefficient)
            };
            let mut candidates = factors(description, class, term).filter(is_candidate);
            candidates.next().filter(|_| candidates.next().is_none())
        };
        match terms().filter(is_odd).find_map(only_candidate) {
            Some(next) => group.push(next),
            None if terms().any(|term| is_odd(&term)) => return None,
            None => break,
        }
    }
    let can_turn = |&index: &usize| {
        let k = description.instances[index].coefficient;
        let is_in_function = |term: &Term| {
            let derived =
                term.coefficients.iter().filter_map(|&own| description.coefficients[own].formula.as_ref());
            derived.chain(&term.curve).any(|function| function.coefficients.contains(&k))
        };
        let is_open = |p: usize| {
            let own = &description.parameters[p];
            own.fixed.map_or(own.lower == -own.upper, |value| value == 0.0)
        };
        description.coefficients[k]
            .distribution
            .is_none_or(|own| matches!(own.kind, Normal | Uniform | Triangular))
            && signed_parameters(description, index).all(is_open)
            && !description.all_terms().any(is_in_function)
            && description.scale.iter().all(|scale| !scale.coefficients.contains(&k))
    };
    group.iter().all(can_turn).then_some(group)
}

/// The parameters that change sign with an instance: its location, its shifts, and its correlations with others.
fn signed_parameters(description: &Description, index: usize) -> impl Iterator<Item = usize> {
    let Instance { location, shifts, .. } = &description.instances[index];
    let correlations = description.instances.iter().enumerate().flat_map(move |(row, own)| {
        own.spread.iter().filter(move |loading| (row == index) != (loading.on == index))
    });
    shifts.iter().chain(correlations).map(|loading| loading.parameter).chain([*location])
}

fn turn(description: &Description, index: usize, theta: &mut [f64]) {
    signed_parameters(description, index).for_each(|p| theta[p] = 0.0 - theta[p]);
}
