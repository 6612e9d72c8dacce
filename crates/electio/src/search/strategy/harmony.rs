//! The moves of the multi-objective global-best harmony search (Beeramoole et al. 2022).

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::Proposal;
use super::archive::Archive;
use super::pareto::Point;
use crate::search::file::{Method, Transform};
use crate::search::space::{Space, Specification, Term, key};

/// Random proposals are drawn this many times before it is concluded that none is new.
const ATTEMPTS: usize = 30;
/// The usual share of random coefficients. Needless ones make a fit slow and noisy, so a guided search, which adds
/// those that a test supports, draws fewer.
const MIXING: f64 = 0.25;
const GUIDED_MIXING: f64 = 0.05;
/// Each fresh model has its own multiple of that, so that all kinds occur; below 0 it has no random coefficient.
const MIXING_FACTORS: std::ops::Range<f64> = -0.4..2.0;
/// The chance of an optional interaction, which is low since each adds a parameter to every term.
const INTERACTING: f64 = 0.25;
/// The chance of a decision that nothing speaks for or against.
const EVEN: f64 = 0.5;

/// The source of random proposals for one job.
pub struct Harmony<'a> {
    space: &'a Space,
    archive: &'a Archive,
    random: &'a mut ChaCha8Rng,
    /// The usual share of random coefficients in a random gene.
    mixing: f64,
}

impl<'a> Harmony<'a> {
    pub fn new(space: &'a Space, archive: &'a Archive, random: &'a mut ChaCha8Rng) -> Self {
        let mixing = if archive.settings.method == Method::Guided { GUIDED_MIXING } else { MIXING };
        Self { space, archive, random, mixing }
    }

    fn first_new(&mut self, mut draw: impl FnMut(&mut Self) -> Option<Proposal>) -> Option<Proposal> {
        (0..ATTEMPTS).find_map(|_| {
            let drawn = draw(self)?;
            let specification = self.space.settle(drawn.specification)?;
            self.archive.is_new(key(&specification)).then_some(Proposal { specification, ..drawn })
        })
    }

    /// A specification drawn without regard to any result.
    pub fn fresh(&mut self) -> Option<Proposal> {
        self.first_new(|this| {
            let mixing = this.mixing * this.random.random_range(MIXING_FACTORS).max(0.0);
            let correlation = f64::from(this.random.random_range(0..3u8)) / 2.0;
            let terms =
                (0..this.space.candidates.len()).flat_map(|c| this.gene(c, mixing, correlation)).collect();
            Some(Proposal::new(Specification { rule: *this.space.rules.choose(this.random)?, terms }, None))
        })
    }

    /// A random way for a candidate to enter, or to stay out.
    fn gene(&mut self, index: usize, mixing: f64, correlation: f64) -> Vec<Term> {
        let (candidate, random) = (&self.space.candidates[index], &mut *self.random);
        if candidate.most == 0 || (candidate.fewest == 0 && random.random_bool(EVEN)) {
            return Vec::new();
        }
        let is_whole = candidate.together || random.random_bool(EVEN);
        let count = if is_whole {
            candidate.most
        } else {
            random.random_range(candidate.fewest.max(1)..=candidate.most)
        };
        let mut alternatives = candidate.alternatives.clone();
        alternatives.shuffle(random);
        alternatives.sort_by_key(|a| !candidate.required.contains(a));
        alternatives.truncate(count);
        alternatives.sort_unstable();
        let sharing = candidate.sharings[random.random_range(0..candidate.sharings.len())];
        let transform = candidate.transforms[random.random_range(0..candidate.transforms.len())];
        let mut gene = candidate.gene(&alternatives, sharing, &[]);
        for term in &mut gene {
            term.transform = transform;
            if transform != Transform::Dummies {
                let distribution =
                    candidate.distributions[1..].choose(random).filter(|_| random.random_bool(mixing));
                term.distribution = distribution.copied().unwrap_or(term.distribution);
                term.correlated = candidate.correlated != Some(false) && random.random_bool(correlation);
                let joins = |partner: &usize| {
                    candidate.required_interactions.contains(partner) || random.random_bool(INTERACTING)
                };
                term.interactions = candidate.interactions.iter().copied().filter(joins).collect();
            }
        }
        gene
    }

    fn pick(&mut self, among: &[Point]) -> Option<(usize, &'a Specification)> {
        let archive = self.archive;
        among.choose(self.random).map(|point| (point.id, &archive.trials[point.id].specification))
    }

    /// A new harmony. Each candidate's decisions come from the memory at the rate `hmcr`, and else at random. At
    /// the rate `par` their pitch is adjusted to that of a harmony on the front, and one decision is perturbed.
    pub fn improvise(&mut self, hmcr: f64, par: f64) -> Option<Proposal> {
        self.first_new(|this| {
            let ((recalled, harmony), (leader, best)) =
                (this.pick(&this.archive.memory)?, this.pick(&this.archive.front)?);
            let mut source = || if this.random.random_bool(par) { best } else { harmony };
            let mut new = Specification { rule: source().rule, terms: Vec::new() };
            let sources: Vec<_> = this.space.candidates.iter().map(|_| source()).collect();
            for (candidate, source) in sources.into_iter().enumerate() {
                let is_recalled = this.random.random_bool(hmcr);
                new.terms.extend(if is_recalled {
                    source.gene(candidate).to_vec()
                } else {
                    this.gene(candidate, this.mixing, EVEN)
                });
            }
            if !this.random.random_bool(hmcr) {
                new.rule = *this.space.rules.choose(this.random)?;
            }
            let mut new = this.space.settle(new)?;
            if this.random.random_bool(par) {
                new = this.space.neighbours(&new).choose(this.random).cloned().unwrap_or(new);
            }
            // The parent is the likelier source of its decisions.
            Some(Proposal::new(new, Some(if par > EVEN { leader } else { recalled })))
        })
    }

    /// The local search: a random member of the front with one decision changed.
    pub fn perturb(&mut self) -> Option<Proposal> {
        let mut members = self.archive.front.clone();
        members.shuffle(self.random);
        members.iter().find_map(|member| {
            let mut neighbours = self.space.neighbours(&self.archive.trials[member.id].specification);
            neighbours.shuffle(self.random);
            let specification = neighbours.into_iter().find(|one| self.archive.is_new(key(one)))?;
            Some(Proposal::new(specification, Some(member.id)))
        })
    }
}
