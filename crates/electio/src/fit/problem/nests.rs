//! The limits that a network of nests sets on its parameters, and the networks that the data cannot identify.

use electio_likelihood::{Model, Nests};

use super::Problem;
use super::axes::{Axis, AxisRole, LEAST_SHARE, Map};
use super::coupling::Coupling;
use crate::description::{Description, Parameter};
use crate::error::{Error, Problems};
use crate::fit::finding::list;
use crate::spec::RuleKind;

/// Keeps each λ at most its parent's, and the shares of an alternative at most 1 in sum. Where the limit is estimated too,
/// a parameter moves as a share of the room that it has.
pub(super) fn couple(
    description: &Description,
    model: &Model,
    parameters: &[Parameter],
    axes: &mut [Axis],
) -> Vec<Coupling> {
    let Some(Nests { nests, links }) = &model.nests else { return Vec::new() };
    let mut shares = Vec::new();
    for class in &model.classes {
        let location = |k: usize| class.coefficients[k].location;
        let limited = nests.iter().zip(&description.nests).filter(|(_, own)| !own.may_exceed_parent);
        let pairs = limited
            .filter_map(|(nest, _)| Some((location(nest.lambda), location(nests[nest.parent?].lambda))));
        let pairs: Vec<(usize, usize)> = pairs.filter(|(own, parent)| own != parent).collect();
        for &(own, parent) in &pairs {
            let least = parameters[own].fixed.unwrap_or(axes[own].lower);
            if least < axes[parent].upper {
                axes[parent].lower = axes[parent].lower.max(least);
                axes[parent].range[0] = axes[parent].lower;
            }
        }
        for &(own, parent) in pairs.iter().rev().filter(|&&(own, _)| parameters[own].fixed.is_none()) {
            match parameters[parent].fixed {
                Some(most) => {
                    axes[own].upper = axes[own].upper.min(most).max(axes[own].lower);
                    axes[own].range[1] = axes[own].upper;
                }
                None => shares.push((own, 0.0, vec![(parent, 1.0)])),
            }
        }
        for links in links {
            let own = links
                .iter()
                .filter_map(|link| link.share)
                .filter(|&k| model.formula(k).is_none())
                .map(location);
            let (fixed, mut free): (Vec<usize>, Vec<usize>) =
                own.partition(|&p| parameters[p].fixed.is_some());
            // Those with an `upper` of the user's come first, and leave room by themselves.
            free.sort_by_key(|&p| parameters[p].upper == 1.0);
            let rest = 1.0 - fixed.iter().filter_map(|&p| parameters[p].fixed).sum::<f64>();
            for (nth, &p) in free.iter().enumerate() {
                let most = rest
                    - LEAST_SHARE * (free.len() - nth) as f64
                    - free[nth + 1..].iter().map(|&q| axes[q].lower).sum::<f64>();
                axes[p].upper = axes[p].upper.min(most).max(axes[p].lower);
                axes[p].range[1] = axes[p].upper;
                if nth > 0 && parameters[p].upper == 1.0 {
                    shares.push((p, most, free[..nth].iter().map(|&earlier| (earlier, -1.0)).collect()));
                }
            }
        }
    }
    // A shared parameter has one coupling, which comes after those of its limit. A λ that is also an ancestor's has none.
    let mut couplings = Vec::new();
    let mut is_a_limit = vec![false; axes.len()];
    for (part, most, limit) in shares {
        if axes[part].map != Map::Share && !is_a_limit[part] {
            limit.iter().for_each(|&(p, _)| is_a_limit[p] = true);
            (axes[part].map, axes[part].range) = (Map::Share, [0.0, 1.0]);
            couplings.push(Coupling::Share { part, least: axes[part].lower, most, limit });
        }
    }
    couplings
}

/// Adds each part of the network that the data cannot identify.
pub(super) fn check(problem: &Problem, problems: &mut Problems) {
    let description = problem.description;
    let free = problem.free(|role| role == AxisRole::Lambda);
    let is_estimated = |k: usize| description.instances_of(k).any(|own| free.contains(&own.location));
    let has_choice = nests_with_a_choice(problem);
    let members = |nest| {
        (
            description.alternatives_in(nest).collect::<Vec<_>>(),
            description.nests_in(nest).collect::<Vec<_>>(),
        )
    };
    // Regret, a term without a coefficient or a fixed value sets the scale of the values by itself.
    let has_own_scale = description.classes.iter().any(|class| class.rule != RuleKind::Rum)
        || description.terms.iter().any(|term| {
            term.coefficients.iter().all(|&k| !is_free_factor(description, k))
                && term.data != crate::spec::Expr::Number(0.0)
        });
    let whole = (!has_choice[description.nests.len()] && !has_own_scale)
        .then(|| description.nests_in(None).collect::<Vec<_>>());

    for (index, nest) in description.nests.iter().enumerate().filter(|(_, nest)| is_estimated(nest.lambda)) {
        let sharing =
            || (0..description.nests.len()).filter(|&other| description.nests[other].lambda == nest.lambda);
        let (name, lambda) = (&nest.name, &description.coefficients[nest.lambda].name);
        let (cause, remedy) = if sharing().next() != Some(index) {
            continue;
        } else if !sharing().any(|other| has_choice[other]) {
            (format!("no task offers two members of `{name}`"), "remove the nest")
        } else if whole.as_ref().is_some_and(|tops| {
            tops[0] == index && tops.iter().all(|&top| is_estimated(description.nests[top].lambda))
        }) {
            (
                format!(
                    "every task lies within one nest, such as `{name}`, whose λ is then only the scale of the utilities"
                ),
                "remove that nest, or give its λ a `fixed` value",
            )
        } else {
            continue;
        };
        problems.push(Error::estimation(format!("`{lambda}` is not identified: {cause}")).with_help(remedy));
    }
    for (a, b) in (0..description.nests.len())
        .flat_map(|a| (0..a).map(move |b| (a, b)))
        .filter(|_| description.is_cross_nested())
    {
        let (first, second) = (&description.nests[b], &description.nests[a]);
        if first.parent == second.parent
            && members(Some(a)) == members(Some(b))
            && !problem.free(|role| role == AxisRole::Share).is_empty()
        {
            let message = format!(
                "the nests {} are not identified: they have the same members",
                list(&[&first.name, &second.name])
            );
            problems.push(Error::estimation(message).with_help("remove one"));
        }
    }
}

/// Whether a factor can grow with all the others: it is estimated or derived, or fixed at 0.
fn is_free_factor(description: &Description, k: usize) -> bool {
    let parameters = |own: &crate::description::Instance| {
        std::iter::once(own.location).chain(own.spread.iter().map(|l| l.parameter)).collect::<Vec<_>>()
    };
    let is_plain = description.coefficients[k].formula.is_none();
    is_plain
        && description
            .instances_of(k)
            .flat_map(parameters)
            .all(|p| description.parameters[p].fixed.is_none_or(|value| value == 0.0))
}

/// For each nest and then the root, whether some task offers two of its members.
fn nests_with_a_choice(problem: &Problem) -> Vec<bool> {
    let (Description { nests, links, .. }, panel) = (problem.description, problem.likelihood.panel);
    let (root, mut has_choice) = (nests.len(), vec![false; nests.len() + 1]);
    let mut offered = vec![0; root + 1];
    for task in 0..if nests.is_empty() { 0 } else { panel.tasks() } {
        offered.fill(0);
        panel
            .available(task)
            .flat_map(|own| &links[own])
            .for_each(|link| offered[link.nest.unwrap_or(root)] += 1);
        (0..root).for_each(|nest| offered[nests[nest].parent.unwrap_or(root)] += offered[nest].min(1));
        has_choice.iter_mut().zip(&offered).for_each(|(has, &count)| *has |= count > 1);
        if has_choice.iter().all(|&has| has) {
            break;
        }
    }
    has_choice
}
