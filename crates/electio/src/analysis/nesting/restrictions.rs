//! Which of the restrictions between two models lie on a boundary, and which parameters they leave without effect.

use std::collections::BTreeSet;

use super::counterparts::is_counterpart;
use super::embedding::{Embedding, Source};
use super::side::{ROUNDING, Side, are_same};
use crate::description::{Part, Role};

/// What bears on the distribution of a likelihood ratio.
pub(in crate::analysis) struct Restrictions {
    /// How many put a parameter on the edge of its range.
    pub on_boundary: usize,
    /// The added parameters that have no effect where the large model is the small one.
    pub idle: Vec<String>,
}

impl Restrictions {
    /// `theta` is the large model's parameters from `sources`, at a point of the small one with nothing special to it.
    pub(super) fn new(embedding: &Embedding, sources: &[Source], theta: &[f64]) -> Self {
        let (inner, side, outer) = (embedding.inner, embedding.outer, &embedding.outer.design.description);
        let coefficient = |q: usize| outer.coefficient_of(&outer.parameters[q]);
        let is_free = |q: usize| outer.parameters[q].fixed.is_none();
        let is_restricted = |&q: &usize| {
            let own = (0..inner.parameters.len()).find(|&p| is_counterpart(inner, p, outer, q));
            is_free(q) && own.is_none_or(|p| inner.parameters[p].fixed.is_some())
        };
        let point = Point { side, theta };
        let is_idle = |&q: &usize| {
            let is_shape = coefficient(q).is_inner()
                || matches!(coefficient(q).role, Role::Power | Role::Lambda | Role::Share);
            let moved = side.moved(q, theta[q]);
            is_shape && moved != theta[q] && point.are_alike(&[], &[(q, moved)])
        };
        let (idle, restricted): (Vec<usize>, Vec<usize>) =
            (0..theta.len()).filter(is_restricted).partition(is_idle);
        let (shares, others): (Vec<usize>, Vec<usize>) =
            restricted.iter().partition(|&&q| coefficient(q).role == Role::Share);

        let is_edge = |&q: &usize| match outer.parameters[q].part {
            Part::Spread | Part::Diagonal => theta[q] == 0.0,
            _ if theta[q] <= side.spans[q].lower || theta[q] >= side.spans[q].upper => true,
            _ => coefficient(q).is_inner() && point.is_even_in(q),
        };
        let mut edges: BTreeSet<usize> = others.iter().copied().filter(is_edge).collect();
        for (own, parent) in side.ordered_lambdas() {
            if theta[own] == theta[parent] && !idle.contains(&own) && !idle.contains(&parent) {
                edges.extend([own, parent].into_iter().find(|&q| is_free(q)));
            }
        }
        // The factor of a draw that the small model lacks is a standard deviation in all but name.
        let spreads = outer.parameters.iter().enumerate().filter(|&(q, own)| {
            own.part == Part::Spread && !is_free(q) && matches!(sources[q], Source::Number(_))
        });
        for (spread, _) in spreads {
            let factor = others.iter().find(|&&q| !edges.contains(&q) && point.is_deviation_of(q, spread));
            edges.extend(factor);
        }
        let empty_shares = side.shares(theta).filter(|&share| share <= ROUNDING).count();
        Self {
            on_boundary: edges.len() + empty_shares.min(shares.len()),
            idle: idle.iter().map(|&q| outer.parameters[q].name.clone()).collect(),
        }
    }
}

/// The large model where it is the small one.
struct Point<'a> {
    side: &'a Side,
    theta: &'a [f64],
}

impl Point<'_> {
    /// Whether two sets of changes to the parameters give the same likelihood.
    fn are_alike(&self, first: &[(usize, f64)], second: &[(usize, f64)]) -> bool {
        let [first, second] = [first, second].map(|changes| {
            let mut theta = self.theta.to_vec();
            changes.iter().for_each(|&(q, value)| theta[q] = value);
            self.side.at_one_draw(&theta, 1.0)
        });
        are_same(&first, &second, false)
    }

    fn around(&self, q: usize) -> [(usize, f64); 2] {
        [1.0, -1.0].map(|sign| (q, self.theta[q] + sign * self.side.step(q)))
    }

    /// Whether a parameter has the same effect to either side, as in `b ^ 2`, so that it has only one.
    fn is_even_in(&self, q: usize) -> bool {
        let [up, down] = self.around(q);
        self.are_alike(&[up], &[down])
    }

    /// Whether turning a parameter is the same as turning the draw that has this spread.
    fn is_deviation_of(&self, q: usize, spread: usize) -> bool {
        let ([up, down], turned) = (self.around(q), (spread, -self.theta[spread]));
        self.are_alike(&[up], &[down, turned]) && !self.are_alike(&[up], &[up, turned])
    }
}
