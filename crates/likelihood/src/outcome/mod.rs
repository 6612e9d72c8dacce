//! Answers besides the choices: each adds its log-probability at a draw, and its derivatives, to theirs.

mod family;

use electio_numerics::lanes::{Lanes, Load, Simd, WIDTH};
use fearless_simd_macros::simd;

use self::family::{Density, MEAN, SPREAD};
use crate::batch::Members;
use crate::derivatives::{Derivatives, Order};
use crate::mixing::Inputs;
use crate::{Answers, Family};

/// When an answer is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    Once,
    /// In each person's task of this number.
    Task(usize),
}

/// One outcome in one class, and its work space.
#[derive(Clone, Debug)]
pub(crate) struct Response {
    /// Its place among the outcomes of the model.
    pub index: usize,
    pub family: Family,
    pub per_person: bool,
    /// Its mean, its spread and its thresholds, as a function of the underlying variables.
    pub inputs: Inputs,
    density: Density,
}

impl Response {
    pub fn new(index: usize, outcome: &crate::Outcome, inputs: Inputs) -> Self {
        let (family, per_person) = (outcome.family, outcome.per_person);
        Self { index, family, per_person, inputs, density: Density::default() }
    }

    /// Where a person's answer on an occasion lies in [`Answers`], if it is asked then.
    #[inline(always)]
    fn place(&self, members: Members, person: usize, occasion: Occasion) -> Option<usize> {
        match occasion {
            Occasion::Once => self.per_person.then_some(person),
            Occasion::Task(nth) => members.task(person, nth).filter(|_| !self.per_person),
        }
    }

    /// The log-probability of the answers of an occasion, at the `underlying` variables. Adds its derivatives to `into`.
    #[simd]
    pub fn add<S: Simd>(
        &mut self,
        s: S,
        (members, occasion): (Members, Occasion),
        underlying: &[Lanes],
        order: Order,
        into: &mut Derivatives,
    ) -> Lanes {
        let Answers { observed, data } = &members.panel.answers[self.index];
        let given =
            |&person: &usize| self.place(members, person, occasion).filter(|&at| !observed[at].is_nan());
        let Some(first) = members.people.iter().find_map(given) else { return Lanes::ZERO };
        // A lane without an answer repeats that of another with no weight, so that its numbers are finite.
        let (mut places, mut present, is_one) =
            ([first; WIDTH], Lanes::splat(1.0), members.people.len() == 1);
        for (lane, place) in places.iter_mut().enumerate().filter(|_| !is_one) {
            let own = members.people.get(lane).and_then(given);
            (*place, present.0[lane]) = (own.unwrap_or(first), f64::from(own.is_some()));
        }
        let gather = |values: &[f64]| {
            if is_one { Lanes::splat(values[first]) } else { Lanes(places.map(|at| values[at])) }
        };
        self.inputs.set_data(s, |index| gather(&data[index]));
        self.inputs.set(s, underlying, order);
        let log = self.density.run(s, self.family, &self.inputs.values, &gather(observed), order);
        if let Some(chain) = self.inputs.chain.as_ref().filter(|_| order > Order::Value) {
            chain.pull_back(s, &self.density.derivatives, &present, into);
        }
        present.get(s).above(0.0).select(log.get(s), 0.0).lanes()
    }

    /// The numbers that predict one answer: the probability of each level, or else its mean and its mean square.
    pub fn width(&self) -> usize {
        if self.family == Family::Normal { 2 } else { self.inputs.values.len() - 1 }
    }

    /// Adds `weight` times those numbers for one person to `sums`, which has room for each of their occasions.
    #[simd]
    pub fn predict<S: Simd>(
        &mut self,
        s: S,
        (members, occasion): (Members, Occasion),
        underlying: &[Lanes],
        weight: &Lanes,
        sums: &mut [Lanes],
    ) {
        let Some(at) = self.place(members, members.people[0], occasion) else { return };
        let data = &members.panel.answers[self.index].data;
        self.inputs.set_data(s, |index| Lanes::splat(data[index][at]));
        self.inputs.set(s, underlying, Order::Value);
        let (inputs, weight) = (&self.inputs.values, weight.get(s));
        let nth = if let Occasion::Task(nth) = occasion { nth } else { 0 };
        let sums = &mut sums[nth * self.width()..][..self.width()];
        if self.family == Family::Normal {
            let (mean, spread) = (inputs[MEAN].get(s), inputs[SPREAD].get(s));
            sums[0].add_product(weight, mean);
            sums[1]
                .add_product(weight, spread.above(0.0).select(mean.mul_add(mean, spread * spread), f64::NAN));
            return;
        }
        for (level, sum) in sums.iter_mut().enumerate() {
            let log =
                self.density.run(s, self.family, inputs, &Lanes::splat(level as f64), Order::Value).get(s);
            sum.add_product(weight, log.mul_add(0.0, log.exp()));
        }
    }
}
