//! The figure of a fit's nests, with their λ and the shares of cross-nested alternatives.

use indexmap::IndexMap;

use crate::description::{Description, Link, Nest};
use crate::fit::Fit;
use crate::report::page::Figure;
use crate::report::plot::{Leaf, Network, Node};
use crate::report::significant;

/// With more alternatives than this, those in the same nests share a row.
const MOST_SINGLES: usize = 24;
const MOST_ROWS: usize = 40;

/// One figure or, if the latent classes differ in their nests' values, one for each class.
pub(super) fn figures(fit: &Fit) -> Vec<Figure> {
    let (description, theta) = (&fit.record.description, &fit.solution.values);
    if description.nests.is_empty() || theta.len() != description.parameters.len() {
        return Vec::new();
    }
    let rows = rows(description);
    let shares = description.links.iter().flatten().filter_map(|link| link.share);
    let drawn: Vec<usize> = description.nests.iter().map(|nest| nest.lambda).chain(shares).collect();
    let mut values: Vec<_> =
        (0..description.classes.len()).map(|class| description.values_at(theta, class, 0.0)).collect();
    let are_alike = values.iter().all(|own| drawn.iter().all(|&k| own[k] == values[0][k]));
    if are_alike {
        values.truncate(1);
    }
    let figure = |(class, values): (usize, &Vec<f64>)| {
        let whose = match &description.classes[..] {
            [_] => String::new(),
            _ if are_alike => " in every class".to_owned(),
            classes => format!(" in the class {}", classes[class].name),
        };
        let node = |nest: &Nest| Node {
            title: nest.name.clone(),
            detail: format!("λ = {}", significant(values[nest.lambda])),
            parent: nest.parent,
        };
        let network = Network {
            nodes: description.nests.iter().map(node).collect(),
            leaves: rows.iter().take(MOST_ROWS).map(|row| leaf(description, row, values)).collect(),
        };
        Figure::new(format!("nests-{}", class + 1), caption(fit, &whose, &rows), network)
    };
    values.iter().enumerate().map(figure).collect()
}

fn caption(fit: &Fit, whose: &str, rows: &[Vec<usize>]) -> String {
    let state = if fit.converged { "" } else { ", where the fit stopped" };
    let mut caption = format!(
        "The nests{whose}{state}. The further a nest's λ is below that to its left (1 at the root), the closer \
         substitutes its members are."
    );
    if fit.record.description.is_cross_nested() {
        caption += " The number on a link is the alternative's share in that nest.";
    }
    let left_out: usize = rows.iter().skip(MOST_ROWS).map(Vec::len).sum();
    if left_out > 0 {
        let all = fit.record.description.alternatives.len();
        caption +=
            &format!(" Only {} of the {all} alternatives are drawn, with their nests.", all - left_out);
    }
    caption
}

/// The alternatives of each row. The members of a nest are neighbours, and one of several nests lies between them.
fn rows(description: &Description) -> Vec<Vec<usize>> {
    let mut groups: IndexMap<Vec<Option<usize>>, Vec<usize>> = IndexMap::new();
    for (alternative, links) in description.links.iter().enumerate() {
        groups.entry(links.iter().map(|link| link.nest).collect()).or_default().push(alternative);
    }
    let order = depth_first(description, None);
    let place = |nests: &[Option<usize>]| {
        let ranks = nests.iter().filter_map(|nest| order.iter().position(|own| own == nest));
        ranks.sum::<usize>() as f64 / nests.len() as f64
    };
    groups.sort_by(|a, _, b, _| place(a).total_cmp(&place(b)));
    if description.alternatives.len() > MOST_SINGLES {
        groups.into_values().collect()
    } else {
        groups.into_values().flatten().map(|alternative| vec![alternative]).collect()
    }
}

/// A nest, after all that are within it.
fn depth_first(description: &Description, nest: Option<usize>) -> Vec<Option<usize>> {
    description.nests_in(nest).flat_map(|inner| depth_first(description, Some(inner))).chain([nest]).collect()
}

/// The row of some alternatives that are in the same nests.
fn leaf(description: &Description, alternatives: &[usize], values: &[f64]) -> Leaf {
    let first = &description.alternatives[alternatives[0]];
    let lines = match alternatives.len() {
        1 => vec![first.clone()],
        count => vec![format!("{count} alternatives"), format!("such as {first}")],
    };
    let link = |(index, link): (usize, &Link)| {
        let shares =
            alternatives.iter().filter_map(|&own| Some(values[description.links[own][index].share?]));
        let ends = [shares.clone().reduce(f64::min), shares.reduce(f64::max)];
        let mut ends: Vec<String> =
            ends.iter().flatten().map(|share| format!("{:.3}", share.max(0.0))).collect();
        ends.dedup();
        (link.nest, ends.join("–"))
    };
    Leaf { lines, links: description.links[alternatives[0]].iter().enumerate().map(link).collect() }
}
