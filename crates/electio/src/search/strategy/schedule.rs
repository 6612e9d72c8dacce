//! Where a guided search spends its next fit.
//!
//! The search of each tier wraps that of the cheaper ones: it either takes the next job itself, or leaves them to decide
//! as if it did not exist. So a search that may mix fits the same closed forms, in the same order, as one that may not, and
//! loses only the time that it gives to mixing. The same holds for the plain logits among the closed forms.
//!
//! A tier takes the job if its step promises most for the work, so cheap moves are exhausted first and mixing waits for a
//! test that speaks for it. When nothing promises a gain, its share of the work grows with its lead. Rules get equal work.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::archive::{Archive, Track};
use super::grafts::{OUT_OF_REACH, customary, grafts};
use super::guide::{COMBINED_GAIN, Guide, Pick};
use super::harmony::{Harmony, stream};
use super::proposal::Proposal;
use crate::search::space::{Space, Tier};

/// A step promises a gain if it is expected to beat the best of its track by this much.
const LEAST_PROMISE: f64 = 0.5;
/// What a move that no test covers is taken to promise: a graft, or a class more.
const NOMINAL_PROMISE: f64 = 5.0;
/// What the promises of cheaper tiers count for, once a dearer one is out of their reach.
const DISCOUNT: f64 = 0.03;
/// A tier's work as a multiple of that of the cheaper ones, if its lead is above some figure. A slim lead may go with
/// their next restart.
const SHARES: [(f64, f64); 5] =
    [(OUT_OF_REACH, 250.0), (40.0, 8.0), (15.0, 1.0), (0.0, 0.1), (f64::NEG_INFINITY, 0.02)];
/// It follows its promises beyond that, for this further share and this many fits.
const PROMISED_SHARE: f64 = 0.05;
const FREE_FITS: f64 = 20.0;
/// The share of steps that try several changes at once, which saves fits while many changes pay, and how many.
const COMBINED: f64 = 0.5;
const MOST_COMBINED: usize = 8;
/// The share of exploration that is by harmonies and by steps from any member of the memory, which widen the front.
const VARIED: f64 = 0.15;
/// A descent goes on while a step may come within this of its best, and so many are under way.
const PLATEAU: f64 = 4.0;
const OPEN_DESCENTS: usize = 8;
/// The most restarts among dear models whose outcomes are not in.
const RESTARTS_IN_FLIGHT: usize = 2;
/// The share of the exploration of mixed models that is by descents. The rest is by steps from the best.
const DESCENDING: f64 = 0.2;
/// Beside guided moves a harmony only perturbs, so it draws at random as if there were this many candidates.
const RANDOM_CANDIDATES: f64 = 4.0;

/// A move that promises a gain.
enum Move {
    Step(Pick),
    Graft(Proposal),
}

/// A track's most promising move, and what it promises for its work.
struct Offer {
    track: Track,
    rate: f64,
    best: Move,
}

/// The choice of one job.
pub struct Schedule<'a, 'g> {
    pub space: &'a Space,
    pub archive: &'a Archive,
    pub guide: &'a mut Guide<'g>,
}

impl Schedule<'_, '_> {
    pub fn next(&mut self) -> Option<Proposal> {
        let tracks: Vec<Track> = Tier::ALL.into_iter().flat_map(|tier| self.tracks(tier)).collect();
        let offers = tracks.into_iter().filter_map(|track| self.offer(track)).collect();
        self.up_to(Tier::Mixed, offers)
    }

    /// The next job in this tier or a cheaper one, given their offers.
    fn up_to(&mut self, tier: Tier, offers: Vec<Offer>) -> Option<Proposal> {
        let random = &mut stream(self.archive, tier);
        let (own, cheaper): (Vec<Offer>, _) = offers.into_iter().partition(|offer| offer.track.tier == tier);
        let is_best = |offer: &Offer| {
            let weight = if self.lead(offer.track) > OUT_OF_REACH { DISCOUNT } else { 1.0 };
            cheaper.iter().all(|other| weight * other.rate < offer.rate)
        };
        if let Some(offer) = own.into_iter().find(is_best) {
            return match offer.best {
                Move::Step(pick) => self.take(pick, tier, random),
                Move::Graft(proposal) => Some(proposal),
            };
        }
        let allowance = if cheaper.is_empty() { self.allowance(tier) } else { 0.0 };
        let (owed, others): (Vec<Track>, _) =
            self.tracks(tier).into_iter().partition(|&track| self.spent_up_to(track) < allowance);
        owed.into_iter()
            .find_map(|track| self.explore(track, random))
            .or_else(|| self.up_to(tier.cheaper()?, cheaper))
            .or_else(|| others.into_iter().find_map(|track| self.explore(track, random)))
    }

    /// Those of a tier, by the work that their rules have had.
    fn tracks(&self, tier: Tier) -> Vec<Track> {
        let mut tracks: Vec<Track> = self.space.rules.iter().map(|&rule| Track { rule, tier }).collect();
        tracks.sort_by(|&a, &b| self.spent_up_to(a).total_cmp(&self.spent_up_to(b)));
        tracks
    }

    /// The work of a track and of the cheaper ones under its rule.
    fn spent_up_to(&self, track: Track) -> f64 {
        self.archive.spent.range(Track { tier: Tier::Plain, ..track }..=track).map(|(_, work)| work).sum()
    }

    /// How far the best up to a track is ahead of the cheaper tiers, under any rule.
    fn lead(&self, track: Track) -> f64 {
        let best = |track| self.archive.champion(track).map(|(_, merit)| merit);
        let cheaper =
            self.space.rules.iter().filter_map(|&rule| best(Track { rule, tier: track.tier.cheaper()? }));
        best(track).map_or(0.0, |own| cheaper.fold(f64::INFINITY, f64::min) - own)
    }

    /// The work that each rule may have had up to a tier. It is the most that any of them has earned.
    fn allowance(&self, tier: Tier) -> f64 {
        let Some(cheaper) = tier.cheaper() else { return f64::INFINITY };
        let earned = |&rule| {
            let lead = self.lead(Track { rule, tier });
            let share = SHARES.iter().find(|(least, _)| lead > *least).map_or(0.0, |&(_, share)| share);
            (1.0 + share) * self.spent_up_to(Track { rule, tier: cheaper })
        };
        self.space.rules.iter().map(earned).fold(0.0, f64::max)
    }

    /// The best of a track, and of those below it. Each plain parent costs a survey, so there is only one.
    fn parents(&self, track: Track) -> Vec<usize> {
        let count = |tier: Tier| if tier == track.tier && tier != Tier::Plain { usize::MAX } else { 1 };
        let tiers = Tier::ALL.into_iter().filter(|&tier| tier <= track.tier);
        let mut parents: Vec<usize> = tiers
            .flat_map(|tier| self.archive.leaders(Track { tier, ..track }).iter().take(count(tier)))
            .copied()
            .collect();
        let reach = self.archive.champion(track).map_or(0.0, |(_, best)| best + OUT_OF_REACH);
        parents.retain(|&parent| self.archive.merit(parent) < reach);
        parents
    }

    fn offer(&mut self, track: Track) -> Option<Offer> {
        let room = (1.0 + PROMISED_SHARE) * self.allowance(track.tier) - self.spent_up_to(track);
        let is_free = self.lead(track) > OUT_OF_REACH;
        let moves = self.moves(track).into_iter();
        moves
            .filter(|(promise, work, _)| {
                *promise > LEAST_PROMISE && (is_free || room + FREE_FITS * work > 0.0)
            })
            .map(|(promise, work, best)| Offer { track, rate: promise / work, best })
            .min_by(|a, b| b.rate.total_cmp(&a.rate))
    }

    /// A track's best step and its grafts, each with what it promises and its work.
    fn moves(&mut self, track: Track) -> Vec<(f64, f64, Move)> {
        let Some((champion, to_beat)) = self.archive.champion(track) else { return Vec::new() };
        let pick = self.guide.pick(self.archive, &self.parents(track), track.tier);
        // Without a test, a step into a dearer tier is only a hope.
        let is_leading = self.archive.trials[champion].specification.tier() == track.tier;
        let step = pick
            .filter(|pick| pick.is_founded || is_leading)
            .map(|pick| (to_beat - pick.expected, pick.work, Move::Step(pick)));
        let graft = |proposal: Proposal| {
            let lead = to_beat - self.archive.merit(proposal.parent?);
            Some((lead.max(NOMINAL_PROMISE), self.space.work(&proposal.specification), Move::Graft(proposal)))
        };
        let has_paid = track.tier == Tier::Mixed && self.lead(track) > OUT_OF_REACH;
        let urgent = |proposal: Proposal| {
            (f64::INFINITY, self.space.work(&proposal.specification), Move::Graft(proposal))
        };
        let step = step
            .into_iter()
            .chain(has_paid.then(|| customary(self.space, self.archive, track)).flatten().map(urgent));
        step.chain(grafts(self.space, self.archive, track).into_iter().filter_map(graft)).collect()
    }

    fn take(&mut self, pick: Pick, tier: Tier, random: &mut ChaCha8Rng) -> Option<Proposal> {
        let count = if random.random_bool(COMBINED) { random.random_range(2..=MOST_COMBINED) } else { 1 };
        self.guide.propose(self.archive, pick, tier, count)
    }

    fn explore(&mut self, track: Track, random: &mut ChaCha8Rng) -> Option<Proposal> {
        let is_leading = self.lead(track) > 0.0;
        let varied = (is_leading && random.random_bool(VARIED)).then(|| self.vary(track.tier, random));
        // Closed forms get their variety from the plain logits, by grafts.
        let is_descent = track.tier == Tier::Plain
            || (track.tier == Tier::Mixed && is_leading && random.random_bool(DESCENDING));
        varied
            .flatten()
            .or_else(|| is_descent.then(|| self.descend(track, random)).flatten())
            .or_else(|| self.step(&self.parents(track), track.tier, random))
    }

    fn step(&mut self, parents: &[usize], tier: Tier, random: &mut ChaCha8Rng) -> Option<Proposal> {
        let pick = self.guide.pick(self.archive, parents, tier)?;
        self.take(pick, tier, random)
    }

    /// The way out of a local optimum: a restart undoes part of a good model, and steps rebuild it.
    fn descend(&mut self, track: Track, random: &mut ChaCha8Rng) -> Option<Proposal> {
        let archive = self.archive;
        let (_, to_beat) = archive.champion(track)?;
        let margin = if track.tier == Tier::Plain { PLATEAU } else { -COMBINED_GAIN };
        let mut open: Vec<usize> = archive.descents(track).take(OPEN_DESCENTS).collect();
        // There is no time to finish every descent among dear models.
        if track.tier != Tier::Plain {
            open.retain(|&best| archive.merit(best) < to_beat + OUT_OF_REACH);
            open.sort_by(|&a, &b| archive.merit(a).total_cmp(&archive.merit(b)));
        }
        for best in open {
            let pick = self.guide.pick(archive, &[best], track.tier);
            if let Some(pick) = pick.filter(|pick| pick.expected < archive.merit(best) + margin) {
                return self.take(pick, track.tier, random);
            }
        }
        let unseen = archive.backlog.numbers().map(|number| &archive.trials[number]);
        let restarts = unseen.filter(|trial| trial.is_restart && trial.specification.tier() == track.tier);
        if track.tier != Tier::Plain && restarts.count() >= RESTARTS_IN_FLIGHT {
            return None;
        }
        let mut harmony = Harmony::new(self.space, archive, track.tier, random);
        // Plain logits are cheap enough to start blindly, when every restart near the best has been tried.
        let restart = harmony.restart(track).or_else(|| {
            let blind = (track.tier == Tier::Plain).then(|| harmony.fresh())??;
            Some(Proposal { is_restart: true, ..blind })
        });
        restart.filter(|new| archive.may_try(track.tier, new.specification.tier()))
    }

    /// A harmony, or a step from any member of the memory.
    fn vary(&mut self, tier: Tier, random: &mut ChaCha8Rng) -> Option<Proposal> {
        let settings = &self.archive.settings;
        if settings.objectives.len() > 1 && random.random_bool(0.5) {
            let member = self.archive.pool(tier).memory.choose(random)?.id;
            return self.step(&[member], tier, random);
        }
        // Exploration has no first and last.
        let [hmcr, par] = [settings.hmcr, settings.par]
            .map(|[first, last]| random.random_range(first.min(last)..=first.max(last)));
        let hmcr = 1.0 - (1.0 - hmcr) * (RANDOM_CANDIDATES / self.space.candidates.len() as f64).min(1.0);
        let harmony = Harmony::new(self.space, self.archive, tier, random).improvise(hmcr, par);
        harmony.filter(|new| self.archive.may_try(tier, new.specification.tier()))
    }
}
