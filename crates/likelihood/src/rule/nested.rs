//! A network of nests (Daly and Bierlaire 2006): nests within nests, and alternatives in several.
//!
//! Each *link* c joins a member to its nest m. An alternative brings U_c = V + ln α, and a nest brings its own
//! U_m = λ ln Σ_c exp(U_c / λ). The link has the log-probability ℓ_c = (U_c − U_m) / λ, and an alternative's probability
//! is the sum over its paths to the root.
//!
//! With q = e^ℓ and e the direction of λ among the inputs, the derivatives go upwards as
//!
//! ```text
//! dU_m = Σ q_c (dU_c − ℓ_c e)              d_c = dℓ_c = (dU_c − ℓ_c e − dU_m) / λ
//! d²U_m = Σ q_c (d²U_c + λ d_c d_c')       d²ℓ_c = (d²U_c − d²U_m − d_c e' − e d_c') / λ
//! ```
//!
//! If π_c is the probability that the choice came through link c, its log-probability has the gradient Σ π_c d_c and the
//! Hessian Σ π_c d²ℓ_c, plus the covariance of the gradients of its paths. No d²U is formed: the weight that each has in
//! that sum, its *residual*, is passed downwards.

use std::ops::Range;

use electio_numerics::lanes::{Lanes, Load, Simd};
use fearless_simd_macros::simd;

use super::{ABSENT, Rows};
use crate::Nests;
use crate::batch::{Batch, Datum};
use crate::derivatives::{Derivatives, add_products, add_scaled, fill, packed, scratch, triangle, zero};

/// The log-probability of a link that a lane lacks. Sums and squares of it stay finite.
const ABSENT_LINK: f64 = -1e100;
/// Stands for a share of 0, which has no logarithm.
const LEAST_SHARE: f64 = 1e-100;
/// A share that is further below 0 than this is outside the model.
const SHARE_ROUNDING: f64 = 1e-12;

#[derive(Clone, Debug)]
struct Nest {
    links: Range<usize>,
    /// The input that is its λ, and the link that joins it to its parent. The root has neither.
    lambda_and_link: Option<(usize, usize)>,
}

/// A link of an alternative that is in several nests.
#[derive(Clone, Debug)]
struct Crossing {
    /// The input that is its α.
    share: usize,
    /// The link itself, and those above it.
    path: Vec<usize>,
}

/// The nesting stage of a kernel. It takes one task at a time, with every alternative in its place in the network.
#[derive(Clone, Debug, Default)]
pub(super) struct Nesting {
    /// Each nest after its members, and last the root.
    nests: Vec<Nest>,
    /// The first link of each alternative.
    first_links: Vec<usize>,
    /// Each alternative that is in several nests, with its part of `crossings`.
    crossed: Vec<(usize, Range<usize>)>,
    crossings: Vec<Crossing>,
    /// U of the root in each task of the last batch, where the reference alternative has a V of 0.
    pub logsums: Vec<Lanes>,
    /// For each link: U, q, the log-probability from the root down to it, π and the residual of U.
    utilities: Vec<Lanes>,
    within: Vec<Lanes>,
    log_paths: Vec<Lanes>,
    passages: Vec<Lanes>,
    residuals: Vec<Lanes>,
    /// For each link dU and then d, and for each crossing the gradient of its path less the mean.
    derivatives: Vec<Lanes>,
    /// What multiplies the outer product of each of those in the Hessian.
    weights: Vec<Lanes>,
    /// For each crossing, the probability of its path given the alternative.
    path_shares: Vec<Lanes>,
    /// Work space: a number for each alternative, one for each row of `derivatives`, and two vectors.
    of_alternative: Vec<Lanes>,
    weighted: Vec<Lanes>,
    line: Vec<Lanes>,
    gradient: Vec<Lanes>,
}

impl Nesting {
    pub fn new(Nests { nests, links }: &Nests, inputs: &mut Vec<Vec<usize>>) -> Self {
        let first = inputs.len();
        let mut input = |k: usize| {
            let known = inputs[first..].iter().position(|own| *own == [k]).map(|at| first + at);
            known.unwrap_or_else(|| {
                inputs.push(vec![k]);
                inputs.len() - 1
            })
        };
        // The links are numbered nest by nest.
        let root = nests.len();
        let parents =
            links.iter().flatten().map(|link| link.nest).chain(nests.iter().map(|nest| nest.parent));
        let mut ends = vec![0; root + 1];
        parents.for_each(|parent| ends[parent.unwrap_or(root)..].iter_mut().for_each(|end| *end += 1));
        let starts: Vec<usize> = std::iter::once(0).chain(ends.iter().copied()).collect();
        let mut free = starts.clone();
        let mut link_to = |parent: Option<usize>| {
            free[parent.unwrap_or(root)] += 1;
            free[parent.unwrap_or(root)] - 1
        };
        let upwards: Vec<usize> = nests.iter().map(|nest| link_to(nest.parent)).collect();

        let mut nesting = Self::default();
        for index in 0..=root {
            let lambda_and_link = nests.get(index).map(|nest| (input(nest.lambda), upwards[index]));
            nesting.nests.push(Nest { links: starts[index]..ends[index], lambda_and_link });
        }
        for (alternative, links) in links.iter().enumerate() {
            let (own, first): (Vec<usize>, _) =
                (links.iter().map(|link| link_to(link.nest)).collect(), nesting.crossings.len());
            nesting.first_links.push(own[0]);
            for (link, &number) in links.iter().zip(&own) {
                let above =
                    std::iter::successors(link.nest, |&nest| nests[nest].parent).map(|nest| upwards[nest]);
                let path = std::iter::once(number).chain(above).collect();
                nesting.crossings.extend(link.share.map(|share| Crossing { share: input(share), path }));
            }
            nesting.crossed.extend((own.len() > 1).then_some((alternative, first..nesting.crossings.len())));
        }
        for buffer in [&mut nesting.utilities, &mut nesting.within, &mut nesting.log_paths] {
            zero(buffer, ends[root]);
        }
        zero(&mut nesting.residuals, ends[root]);
        zero(&mut nesting.passages, ends[root]);
        zero(&mut nesting.weights, ends[root] + nesting.crossings.len());
        zero(&mut nesting.path_shares, nesting.crossings.len());
        zero(&mut nesting.of_alternative, links.len());
        nesting
    }

    /// Turns the rows' V into their log-probabilities less the reference's, from which a logit gives the probabilities
    /// back. Adds the derivatives that `into` has room for, but for the curvature of V, whose residuals it leaves in
    /// `rows` if that has room for them.
    #[simd]
    pub fn run<S: Simd, T: Datum>(
        &mut self,
        s: S,
        batch: &Batch<T>,
        inputs: &[Lanes],
        rows: &mut Rows,
        flat: &[bool],
        into: &mut Derivatives,
    ) {
        scratch(&mut self.logsums, batch.tasks());
        for (task, own) in batch.task_rows().enumerate() {
            let (reference, others) =
                (batch.alternatives[own.start + task], &batch.alternatives[own.start + task + 1..]);
            fill(s, &mut self.utilities, ABSENT);
            zero(&mut self.derivatives, self.weights.len() * rows.width);
            let (links, width) = (&self.first_links, rows.width);
            reference.put(s, &mut self.utilities, |j| links[j], &[Lanes::ZERO]);
            for (row, alternative) in own.clone().zip(others) {
                alternative.put(s, &mut self.utilities, |j| links[j], &rows.values[row..=row]);
                alternative.put(
                    s,
                    &mut self.derivatives,
                    |j| links[j] * width,
                    &rows.jacobian[row * width..][..width],
                );
            }
            self.allocate(s, inputs, width);
            self.logsums[task] = self.ascend(s, inputs, width);
            self.find_log_probabilities(s);
            let of_reference = reference.pick(&self.of_alternative).get(s);
            for (value, alternative) in rows.values[own.clone()].iter_mut().zip(others) {
                value.set(alternative.pick(&self.of_alternative).get(s) - of_reference);
            }
            if width == 0 {
                continue;
            }
            self.find_passages(s, reference);
            self.descend(s, inputs, into);
            if !into.hessian.is_empty() {
                self.add_crossings(s, inputs, &mut into.hessian);
                self.add_outer_products(s, flat, &mut into.hessian);
            }
            if !rows.residuals.is_empty() {
                for (residual, &link) in self.of_alternative.iter_mut().zip(&self.first_links) {
                    *residual = self.residuals[link];
                }
                for (residual, alternative) in rows.residuals[own].iter_mut().zip(others) {
                    *residual = alternative.pick(&self.of_alternative);
                }
            }
        }
    }

    /// Spreads each alternative that is in several nests from its first link to all of them.
    #[inline(always)]
    fn allocate<S: Simd>(&mut self, s: S, inputs: &[Lanes], width: usize) {
        for (alternative, own) in &self.crossed {
            let first = self.first_links[*alternative];
            for Crossing { share, path } in self.crossings[own.clone()].iter().rev() {
                let (link, alpha) = (path[0], inputs[*share].get(s).max(LEAST_SHARE));
                let is_negative = inputs[*share].get(s).below(-SHARE_ROUNDING);
                let utility = is_negative.select(f64::NAN, self.utilities[first].get(s) + alpha.ln());
                self.utilities[link].set(utility);
                if width > 0 {
                    self.derivatives.copy_within(first * width..(first + 1) * width, link * width);
                    self.derivatives[link * width + share].set(alpha.recip());
                }
            }
        }
    }

    /// Finds U of each nest, and q, ℓ and d of each link. Leaves ℓ in `log_paths`, and returns U of the root.
    #[inline(always)]
    fn ascend<S: Simd>(&mut self, s: S, inputs: &[Lanes], width: usize) -> Lanes {
        let mut utility = Lanes::ZERO;
        for Nest { links, lambda_and_link } in &self.nests {
            let lambda = lambda_and_link.map_or(Lanes::splat(1.0), |(input, _)| inputs[input]).get(s);
            let (per_lambda, mut top, mut sum) = (lambda.recip(), ABSENT.get(s), 0.0.get(s));
            for own in &self.utilities[links.clone()] {
                top = top.max(own.get(s));
            }
            for link in links.clone() {
                let scaled = (self.utilities[link].get(s) - top) * per_lambda;
                let scaled = scaled.below(ABSENT_LINK).select(ABSENT_LINK, scaled);
                self.log_paths[link].set(scaled);
                self.within[link].set(scaled.exp());
                sum += self.within[link].get(s);
            }
            // The logarithm would hide a NaN; the product with 0 keeps it.
            let (log_sum, per_sum) = (sum.mul_add(0.0, sum.ln()), sum.recip());
            utility.set(lambda.mul_add(log_sum, top));
            for link in links.clone() {
                self.log_paths[link].increase(-log_sum);
                let within = self.within[link].get(s) * per_sum;
                self.within[link].set(within);
            }
            if let Some((input, link)) = *lambda_and_link {
                self.utilities[link] = utility;
                for link in links.clone().filter(|_| width > 0) {
                    self.derivatives[link * width + input].increase(-self.log_paths[link].get(s));
                }
            }
            for a in 0..width {
                let mut mean = 0.0.get(s);
                for link in links.clone() {
                    mean = self.within[link].get(s).mul_add(self.derivatives[link * width + a].get(s), mean);
                }
                for link in links.clone() {
                    let own = &mut self.derivatives[link * width + a];
                    own.set((own.get(s) - mean) * per_lambda);
                }
                if let Some((_, link)) = lambda_and_link {
                    self.derivatives[link * width + a].set(mean);
                }
            }
        }
        utility
    }

    /// Adds ℓ up along the paths, and leaves each alternative's log-probability in `of_alternative`.
    #[inline(always)]
    fn find_log_probabilities<S: Simd>(&mut self, s: S) {
        for Nest { links, lambda_and_link } in self.nests.iter().rev() {
            let Some((_, link)) = *lambda_and_link else { continue };
            let above = self.log_paths[link].get(s);
            for log_path in &mut self.log_paths[links.clone()] {
                log_path.increase(above);
            }
        }
        for (log_probability, &link) in self.of_alternative.iter_mut().zip(&self.first_links) {
            *log_probability = self.log_paths[link];
        }
        for (alternative, own) in &self.crossed {
            let (crossings, shares) = (&self.crossings[own.clone()], &mut self.path_shares[own.clone()]);
            let (mut top, mut sum) = (ABSENT.get(s), 0.0.get(s));
            for crossing in crossings {
                top = top.max(self.log_paths[crossing.path[0]].get(s));
            }
            for (share, crossing) in shares.iter_mut().zip(crossings) {
                share.set((self.log_paths[crossing.path[0]].get(s) - top).exp());
                sum += share.get(s);
            }
            self.of_alternative[*alternative].set(sum.mul_add(0.0, top + sum.ln()));
            let per_sum = sum.recip();
            for share in shares {
                share.set(share.get(s) * per_sum);
            }
        }
    }

    /// Finds π of each link.
    #[inline(always)]
    fn find_passages<S: Simd>(&mut self, s: S, chosen: impl Datum) {
        for (alternative, &link) in self.first_links.iter().enumerate() {
            self.passages[link].set(chosen.get(s).equals(alternative as f64).select(1.0, 0.0));
        }
        for (alternative, own) in &self.crossed {
            let is_chosen = self.passages[self.first_links[*alternative]].get(s);
            for (crossing, share) in self.crossings[own.clone()].iter().zip(&self.path_shares[own.clone()]) {
                self.passages[crossing.path[0]].set(is_chosen * share.get(s));
            }
        }
        for Nest { links, lambda_and_link } in &self.nests {
            let Some((_, link)) = *lambda_and_link else { continue };
            let mut sum = 0.0.get(s);
            for own in &self.passages[links.clone()] {
                sum += own.get(s);
            }
            self.passages[link].set(sum);
        }
    }

    /// Adds the gradient and the Hessian's terms in e, and finds each link's residual and weight.
    #[inline(always)]
    fn descend<S: Simd>(&mut self, s: S, inputs: &[Lanes], into: &mut Derivatives) {
        let width = inputs.len();
        zero(&mut self.gradient, width);
        for Nest { links, lambda_and_link } in self.nests.iter().rev() {
            zero(&mut self.line, width);
            add_products(
                s,
                &self.passages[links.clone()],
                &self.derivatives[links.start * width..],
                width,
                &mut self.line,
            );
            add_scaled(&mut self.gradient, 1.0.get(s), &self.line);
            if into.hessian.is_empty() {
                continue;
            }
            let (mut lambda, mut residual) = (1.0.get(s), 0.0.get(s));
            if let Some((input, link)) = *lambda_and_link {
                (lambda, residual) = (inputs[input].get(s), self.residuals[link].get(s));
            }
            let per_lambda = lambda.recip();
            for passage in &self.passages[links.clone()] {
                residual -= passage.get(s) * per_lambda;
            }
            for link in links.clone() {
                let through_nest = residual * self.within[link].get(s);
                self.residuals[link].set(self.passages[link].get(s).mul_add(per_lambda, through_nest));
                self.weights[link].set(through_nest * lambda);
            }
            let Some((input, _)) = *lambda_and_link else { continue };
            for (a, own) in self.line.iter().enumerate() {
                let factor = per_lambda * if a == input { -2.0 } else { -1.0 };
                into.hessian[packed(input, a)].add_product(factor, own.get(s));
            }
        }
        add_scaled(&mut into.gradient, 1.0.get(s), &self.gradient);
    }

    /// Adds the curvature of ln α, sets the rows of the paths' covariance, and gathers each alternative's residuals in its
    /// first link.
    #[inline(always)]
    fn add_crossings<S: Simd>(&mut self, s: S, inputs: &[Lanes], hessian: &mut [Lanes]) {
        let (width, links) = (inputs.len(), self.utilities.len());
        let (of_links, of_paths) = self.derivatives.split_at_mut(links * width);
        for (nth, (Crossing { share, path }, row)) in
            self.crossings.iter().zip(of_paths.chunks_exact_mut(width)).enumerate()
        {
            let per_alpha = inputs[*share].get(s).max(LEAST_SHARE).recip();
            hessian[packed(*share, *share)]
                .add_product(-self.residuals[path[0]].get(s) * per_alpha, per_alpha);
            self.weights[links + nth] = self.passages[path[0]];
            add_scaled(row, (-1.0).get(s), &self.gradient);
            for link in path {
                add_scaled(row, 1.0.get(s), &of_links[link * width..]);
            }
        }
        for (alternative, own) in &self.crossed {
            for crossing in &self.crossings[own.start + 1..own.end] {
                let residual = self.residuals[crossing.path[0]].get(s);
                self.residuals[self.first_links[*alternative]].increase(residual);
            }
        }
    }

    #[inline(always)]
    fn add_outer_products<S: Simd>(&mut self, s: S, flat: &[bool], hessian: &mut [Lanes]) {
        let (width, weighted) = (flat.len(), scratch(&mut self.weighted, self.weights.len()));
        for a in (0..width).filter(|&a| !flat[a]) {
            for (row, (weighted, weight)) in weighted.iter_mut().zip(&self.weights).enumerate() {
                weighted.set(weight.get(s) * self.derivatives[row * width + a].get(s));
            }
            add_products(s, weighted, &self.derivatives, width, &mut hessian[triangle(a)..=triangle(a) + a]);
        }
    }
}
