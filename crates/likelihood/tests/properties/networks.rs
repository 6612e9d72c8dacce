//! Random networks of nests: of any depth, with shared λ, empty nests, and alternatives in up to three.

use electio_likelihood::{Formula, Link, Nest, Nests};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::generate::{LAMBDAS, SHARES};

/// The last share of each alternative is added to the `derived` coefficients.
pub fn network(
    random: &mut ChaCha8Rng,
    alternatives: usize,
    first_derived: usize,
    derived: &mut Vec<Formula>,
) -> Nests {
    let count = random.random_range(1..5);
    let place = |index: usize| (index < count).then_some(index);
    let mut nest = |own: usize| Nest {
        lambda: random.random_range(LAMBDAS),
        parent: place(random.random_range(own + 1..=count)),
    };
    let nests = (0..count).map(&mut nest).collect();
    let mut links_of_one = |_| {
        let mut places: Vec<_> = (0..=count).map(place).collect();
        places.shuffle(random);
        places.truncate([1, 1, 1, 2, 3][random.random_range(0..5)]);
        let estimated = &SHARES[..places.len() - 1];
        if estimated.is_empty() {
            return vec![Link { nest: places[0], share: None }];
        }
        let others =
            estimated.iter().map(|&k| Formula::Product(vec![Formula::Number(-1.0), Formula::Coefficient(k)]));
        derived.push(Formula::Sum(others.chain([Formula::Number(1.0)]).collect()));
        let shares = estimated.iter().copied().chain([first_derived + derived.len() - 1]);
        places.into_iter().zip(shares).map(|(nest, share)| Link { nest, share: Some(share) }).collect()
    };
    Nests { nests, links: (0..alternatives).map(&mut links_of_one).collect() }
}
