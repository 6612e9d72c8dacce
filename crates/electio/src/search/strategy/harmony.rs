//! The moves of the multi-objective global-best harmony search (Beeramoole et al. 2022), and the other random moves.

use electio_numerics::sequence::derive_seed;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::archive::{Archive, Track};
use super::pareto::Point;
use super::proposal::Proposal;
use crate::search::file::{Method, Sharing, Transform};
use crate::search::space::{Change, Form, Space, Specification, Term, Tier, key};
use crate::spec::RuleKind;

/// Random proposals are drawn this many times before it is concluded that none is new.
const ATTEMPTS: usize = 30;
/// The usual share of random coefficients. Needless ones make a fit slow and noisy, so a guided search, which adds
/// those that a test supports, draws fewer.
const MIXING: f64 = 0.25;
const GUIDED_MIXING: f64 = 0.05;
/// Each fresh model has its own multiple of that, so that all kinds occur; below 0 it has no random coefficient.
const MIXING_FACTORS: std::ops::Range<f64> = -0.4..2.0;
/// The chance that a term has an optional interaction, which is low since each adds a parameter.
const INTERACTING: f64 = 0.25;
/// The chances that a random change is to the structure, and that one to a candidate is to its shape.
const STRUCTURAL: f64 = 0.25;
const SHAPING: f64 = 0.25;
/// A restart builds on one of the few best descents, and may borrow from one of so many.
const BEST_ENDS: usize = 3;
const GOOD_ENDS: usize = 30;
/// The chances that it borrows, and that it clears one alternative. Else it clears at most this many candidates.
const CROSSING: f64 = 0.2;
const FOCUSING: f64 = 0.35;
const MOST_CLEARED: usize = 4;
/// The share of random coefficients among the terms that it draws anew for a mixed model.
const REMIXING: f64 = 0.7;
/// The chance of a decision that nothing speaks for or against.
const EVEN: f64 = 0.5;

/// The random numbers for the next job up to a tier. Dearer jobs do not move them on.
pub fn stream(archive: &Archive, ceiling: Tier) -> ChaCha8Rng {
    let mut random =
        ChaCha8Rng::seed_from_u64(derive_seed(archive.settings.seed, archive.count(ceiling) as u64));
    random.set_stream(Tier::Mixed as u64 - ceiling as u64);
    random
}

/// The source of random proposals for one job.
pub struct Harmony<'a> {
    space: &'a Space,
    archive: &'a Archive,
    /// The dearest tier that it draws from. It does not even look at dearer options, so they change no draw.
    ceiling: Tier,
    random: &'a mut ChaCha8Rng,
    /// The usual share of random coefficients in a random gene.
    mixing: f64,
}

impl<'a> Harmony<'a> {
    pub fn new(space: &'a Space, archive: &'a Archive, ceiling: Tier, random: &'a mut ChaCha8Rng) -> Self {
        let mixing = if archive.settings.method == Method::Guided { GUIDED_MIXING } else { MIXING };
        Self { space, archive, ceiling, random, mixing }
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
            let rules = if this.ceiling == Tier::Plain { &[RuleKind::Rum] } else { &this.space.rules[..] };
            Some(Proposal::new(Specification::new(*rules.choose(this.random)?, terms), None))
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
        // Groups, pieces and levels are left to single changes: drawn blindly, they would rarely fit.
        let sharings: Vec<_> = candidate.sharings.iter().filter(|&&one| one != Sharing::Grouped).collect();
        let sharing = **sharings.choose(random).unwrap_or(&&candidate.sharings[0]);
        let forms: Vec<_> = candidate.transforms.iter().map(|&one| candidate.first_form(one)).collect();
        let is_open = |form: &&Form| self.ceiling > Tier::Plain || form.transform != Transform::BoxCox;
        let wholes: Vec<_> = forms.iter().filter(|form| form.is_whole()).filter(is_open).collect();
        let form = **wholes.choose(random).unwrap_or(&&forms[0]);
        let interacting = INTERACTING / candidate.interactions.len().max(1) as f64;
        let mut gene = candidate.gene(&alternatives, sharing);
        for term in &mut gene {
            term.form = form;
            if form.transform != Transform::Dummies || candidate.attribute.is_some() {
                if self.ceiling == Tier::Mixed {
                    let distribution =
                        candidate.distributions[1..].choose(random).filter(|_| random.random_bool(mixing));
                    term.distribution = distribution.copied().unwrap_or(term.distribution);
                    term.correlated = candidate.correlated != Some(false) && random.random_bool(correlation);
                }
                let joins = |partner: &usize| {
                    candidate.required_interactions.contains(partner) || random.random_bool(interacting)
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
        let pool = self.archive.pool(self.ceiling);
        self.first_new(|this| {
            let ((recalled, harmony), (leader, best)) = (this.pick(&pool.memory)?, this.pick(&pool.front)?);
            let mut source = || if this.random.random_bool(par) { best } else { harmony };
            let mut new = source().with_terms([]);
            let sources: Vec<_> = this.space.candidates.iter().map(|_| source()).collect();
            for (candidate, source) in sources.into_iter().enumerate() {
                let is_recalled = this.random.random_bool(hmcr);
                new.terms.extend(if is_recalled {
                    source.gene(candidate).to_vec()
                } else {
                    this.gene(candidate, this.mixing, EVEN)
                });
            }
            if this.ceiling > Tier::Plain && !this.random.random_bool(hmcr) {
                new.rule = *this.space.rules.choose(this.random)?;
            }
            let mut new = this.space.settle(new)?;
            if this.random.random_bool(par) {
                new = this.change(&new).and_then(|change| this.space.apply(&new, &change)).unwrap_or(new);
            }
            // The parent is the likelier source of its decisions.
            Some(Proposal::new(new, Some(if par > EVEN { leader } else { recalled })))
        })
    }

    /// The local search: a random member of the front with one decision changed.
    pub fn perturb(&mut self) -> Option<Proposal> {
        self.first_new(|this| {
            let (member, specification) = this.pick(&this.archive.pool(this.ceiling).front)?;
            Some(Proposal::new(specification.changed(&this.change(specification)?), Some(member)))
        })
    }

    /// A random change to the structure or to one candidate. A guided search makes no blind picks among many.
    fn change(&mut self, from: &Specification) -> Option<Change> {
        let (space, is_guided) = (self.space, self.archive.settings.method == Method::Guided);
        let mut changes = match space.candidates.choose(self.random) {
            Some(candidate) if !self.random.random_bool(STRUCTURAL) => {
                match !is_guided && self.random.random_bool(SHAPING) {
                    true => space.shaping_changes(from, candidate),
                    false => space.basic_changes(from, candidate),
                }
            }
            _ => space.structural_changes(from),
        };
        changes.retain(|change| {
            !is_guided
                || space.selections(&change.added, &from.terms)
                    <= space.selections(&change.removed, &from.terms)
        });
        changes.retain(|change| from.changed(change).tier() <= self.ceiling);
        changes.choose(self.random).cloned()
    }

    /// The start of a new descent in a track: the end of one of its best, with some candidates undone.
    pub fn restart(&mut self, track: Track) -> Option<Proposal> {
        let archive = self.archive;
        let mut ends: Vec<usize> = archive.descents(track).collect();
        ends.sort_by(|&a, &b| archive.merit(a).total_cmp(&archive.merit(b)));
        self.first_new(|this| {
            let best = if track.tier == Tier::Plain { BEST_ENDS } else { 1 };
            let [base, donor] =
                [best, GOOD_ENDS].map(|count| ends[..count.min(ends.len())].choose(this.random).copied());
            let [own, other] = [base?, donor?].map(|trial| &archive.trials[trial].specification);
            let new = match track.tier {
                _ if this.random.random_bool(CROSSING) => this.crossed(own, other),
                Tier::Mixed if own.dimensions() > 0 => this.remixed(own),
                _ => this.cleared(own),
            };
            Some(Proposal { is_restart: true, ..Proposal::new(new, base) })
        })
    }

    fn crossed(&mut self, own: &Specification, other: &Specification) -> Specification {
        let count = self.random.random_range(1..=self.space.candidates.len());
        let taken = self.space.candidates.sample(self.random, count);
        taken.fold(own.clone(), |new, candidate| {
            new.with_gene(candidate.index, other.gene(candidate.index).to_vec())
        })
    }

    /// Without the terms of a few candidates, or those of many in one alternative.
    fn cleared(&mut self, own: &Specification) -> Specification {
        let Space { candidates, alternatives, .. } = self.space;
        let focus =
            self.random.random_bool(FOCUSING).then(|| self.random.random_range(0..alternatives.len()));
        let count =
            self.random.random_range(1..=if focus.is_some() { candidates.len() } else { MOST_CLEARED });
        candidates.sample(self.random, count).fold(own.clone(), |new, candidate| {
            let is_kept = |term: &&Term| focus.is_some_and(|focus| !term.alternatives.contains(&focus));
            let kept: Vec<Term> = new.gene(candidate.index).iter().filter(is_kept).cloned().collect();
            new.with_gene(
                candidate.index,
                if candidate.index == 0 || !candidate.admits(&kept) { candidate.full_gene() } else { kept },
            )
        })
    }

    /// With other terms for one or two of its random candidates. Tests cannot lead from one kind of mixing to another.
    fn remixed(&mut self, own: &Specification) -> Specification {
        let is_random =
            |index: &usize| *index == 0 || own.gene(*index).iter().any(|term| term.distribution.is_some());
        let random: Vec<usize> = (0..self.space.candidates.len()).filter(is_random).collect();
        let count = self.random.random_range(1..=2);
        let chosen: Vec<usize> = random.sample(self.random, count).copied().collect();
        chosen
            .into_iter()
            .fold(own.clone(), |new, index| new.with_gene(index, self.gene(index, REMIXING, EVEN)))
    }
}
