//! Where a guided search spends its next fit.
//!
//! While any step promises a gain, it takes the one that promises most for its work, so cheap moves are exhausted first and
//! mixing waits for a test that speaks for it. Otherwise it explores. The rules then get equal work, and within a rule the
//! tier of its best model gets most.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::archive::{Archive, Track};
use super::guide::{COMBINED_GAIN, Guide, Pick};
use super::harmony::Harmony;
use super::proposal::Proposal;
use crate::search::file::Transform;
use crate::search::space::{Form, Space, Specification, Term, Tier, key};
use crate::spec::RuleKind;

/// A step promises a gain if it is expected to beat the best of its track by this much.
const LEAST_PROMISE: f64 = 0.5;
/// What a move that no test covers is taken to promise: a graft, or a class more.
const NOMINAL_PROMISE: f64 = 5.0;
/// A tier whose best is this far behind that of its rule will not catch up. Its promises count for this share.
const OUT_OF_REACH: f64 = 100.0;
const DISCOUNT: f64 = 0.03;
/// Unless it leads by as much, a dear tier follows its promises for this many fits, and then only for its share of the
/// work that the plain logits have had.
const FREE_FITS: f64 = 20.0;
/// A lead over the plain logits below this may go with their next restart, and earns a dear tier only this share.
const SLIM_LEAD: f64 = 15.0;
const SLIM_SHARE: f64 = 0.2;
/// The shares of exploration: for the tier of the best model, a cheaper one within reach, each dearer one, and the rest.
const LEADING: f64 = 1.0;
const FEEDING: f64 = 1.5;
const DEARER: f64 = 0.1;
const BEHIND: f64 = 0.002;
/// A track keeps its turn until its work has grown by this share, so that cheap fits seldom wait behind a dear one.
const TURN: f64 = 0.1;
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

/// The choice of one job.
pub struct Schedule<'a, 'g> {
    pub space: &'a Space,
    pub archive: &'a Archive,
    pub guide: &'a mut Guide<'g>,
    pub random: &'a mut ChaCha8Rng,
}

impl Schedule<'_, '_> {
    pub fn next(&mut self) -> Option<Proposal> {
        let mut rules = self.space.rules.clone();
        rules
            .sort_by_key(|&rule| turns(Tier::ALL.iter().map(|&tier| self.spent(Track { rule, tier })).sum()));
        let promising = rules.iter().find_map(|&rule| self.most_promising(rule));
        promising.or_else(|| rules.iter().find_map(|&rule| self.explore(rule)))
    }

    fn spent(&self, track: Track) -> f64 {
        self.archive.spent.get(&track).copied().unwrap_or(0.0)
    }

    /// How far the best model up to a tier is behind that of all tiers.
    fn lag(&self, track: Track) -> f64 {
        let best = |tier| self.archive.champion(Track { tier, ..track }).map(|(_, criterion)| criterion);
        best(track.tier).zip(best(Tier::Mixed)).map_or(f64::INFINITY, |(own, all)| own - all)
    }

    fn share_beside_plain(&self, rule: RuleKind) -> f64 {
        if self.lag(Track { rule, tier: Tier::Plain }) < SLIM_LEAD { SLIM_SHARE } else { LEADING }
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

    fn most_promising(&mut self, rule: RuleKind) -> Option<Proposal> {
        let plain = Track { rule, tier: Tier::Plain };
        let mut best: Option<(f64, Tier, Move)> = None;
        for track in Tier::ALL.map(|tier| Track { rule, tier }) {
            let weight = if self.lag(track) > OUT_OF_REACH { DISCOUNT } else { 1.0 };
            for (promise, work, own) in self.moves(track) {
                let is_capped = track.tier != Tier::Plain
                    && self.lag(plain) < OUT_OF_REACH
                    && self.spent(track)
                        > self.share_beside_plain(rule) * self.spent(plain) + FREE_FITS * work;
                if promise > LEAST_PROMISE
                    && !is_capped
                    && best.as_ref().is_none_or(|(rate, ..)| weight * promise / work > *rate)
                {
                    best = Some((weight * promise / work, track.tier, own));
                }
            }
        }
        match best? {
            (_, tier, Move::Step(pick)) => self.take(pick, tier),
            (.., Move::Graft(proposal)) => Some(proposal),
        }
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
        let customary = |proposal: Proposal| {
            (f64::INFINITY, self.space.work(&proposal.specification), Move::Graft(proposal))
        };
        let step = step.into_iter().chain(self.customary(track).map(customary));
        step.chain(self.grafts(track, champion, to_beat).into_iter().filter_map(graft)).collect()
    }

    /// Once mixing has shown a large gain, the next of the mixed models that an analyst would try first. A plain logit explains
    /// differences between people by many terms, which would lead the mixed models astray.
    fn customary(&self, track: Track) -> Option<Proposal> {
        let has_paid =
            track.tier == Tier::Mixed && self.lag(Track { tier: Tier::Closed, ..track }) > OUT_OF_REACH;
        let plain = self.space.plain(track.rule, true).filter(|_| has_paid)?;
        let mixed = |(prefers_lognormal, transform, correlated): (bool, Transform, bool)| {
            self.space.settle(plain.edited(|_, term| {
                let own = &self.space.candidates[term.candidate];
                let term = if own.transforms.contains(&transform) {
                    term.formed(Form::whole(transform))
                } else {
                    term.clone()
                };
                let mut kinds = own.distributions.iter().flatten().copied();
                let kind = kinds
                    .clone()
                    .find(|kind| prefers_lognormal && kind.is_lognormal())
                    .or_else(|| kinds.next());
                let random = Term {
                    correlated: correlated && own.correlated != Some(false),
                    ..term.distributed(kind)
                };
                let is_major = own.index == 0
                    || own.fewest > 0
                    || self.space.candidates.iter().all(|other| other.index == 0 || other.fewest == 0);
                Some(if is_major && own.suits(&random) { random } else { term })
            }))
        };
        let all = [
            (true, Transform::Linear, false),
            (false, Transform::Linear, true),
            (true, Transform::BoxCox, true),
            (true, Transform::Log, true),
        ];
        let new = all.into_iter().filter_map(mixed).find(|one| self.archive.is_new(key(one)))?;
        Some(Proposal::new(new, None))
    }

    /// The new models of a track that take over what other tracks have found: the best under another rule, the best of
    /// a cheaper tier with this one's structure, and its own best with more classes.
    fn grafts(&self, track: Track, champion: usize, to_beat: f64) -> Vec<Proposal> {
        let (archive, space) = (self.archive, self.space);
        let model = |trial: usize| &archive.trials[trial].specification;
        let donor = |track: Track| {
            archive.champion(track).filter(|(_, own)| *own < to_beat + OUT_OF_REACH).map(|(trial, _)| trial)
        };
        // A logit may be plain where its regret twin is not.
        let others = space
            .rules
            .iter()
            .filter(|&&rule| rule != track.rule)
            .filter_map(|&rule| donor(Track { rule, tier: track.tier.max(Tier::Closed) }));
        let mut grafts: Vec<_> = others.map(|trial| (model(trial).under(track.rule), trial)).collect();
        if let Some(&own) = archive.leaders(track).first() {
            let cheaper = Tier::ALL
                .into_iter()
                .filter(|&tier| tier < track.tier)
                .filter_map(|tier| donor(Track { tier, ..track }));
            grafts.extend(
                cheaper
                    .filter(|&trial| trial > own)
                    .map(|trial| (with_structure(model(trial), model(own)), trial)),
            );
        }
        if track.tier == Tier::Mixed {
            let closed = archive.champion(Track { tier: Tier::Closed, ..track }).map(|(trial, _)| trial);
            let has_classes =
                archive.leaders(track).iter().any(|&trial| !model(trial).other_classes.is_empty());
            let base = closed.filter(|_| !has_classes).into_iter().chain((has_classes).then_some(champion));
            grafts.extend(base.filter_map(|trial| Some((space.with_more_classes(model(trial))?, trial))));
        }
        let settled =
            |(specification, parent)| Some(Proposal::new(space.settle(specification)?, Some(parent)));
        let is_wanted = |new: &Proposal| {
            archive.track(&new.specification) == track && archive.is_new(key(&new.specification))
        };
        grafts.into_iter().filter_map(settled).filter(is_wanted).collect()
    }

    fn take(&mut self, pick: Pick, tier: Tier) -> Option<Proposal> {
        let count =
            if self.random.random_bool(COMBINED) { self.random.random_range(2..=MOST_COMBINED) } else { 1 };
        self.guide.propose(self.archive, pick, tier, count)
    }

    fn explore(&mut self, rule: RuleKind) -> Option<Proposal> {
        let (best, _) = self.archive.champion(Track { rule, tier: Tier::Mixed })?;
        let leading = self.archive.trials[best].specification.tier();
        let share = |track: Track| match track.tier as i32 - leading as i32 {
            0 if leading == Tier::Plain => LEADING,
            0 => self.share_beside_plain(rule),
            dearer @ 1.. => DEARER.powi(dearer),
            _ if self.lag(track) > OUT_OF_REACH => BEHIND,
            _ if track.tier == Tier::Plain => FEEDING,
            _ => DEARER,
        };
        let mut tracks = Tier::ALL.map(|tier| Track { rule, tier });
        tracks.sort_by_key(|&track| turns(self.spent(track) / share(track)));
        tracks.into_iter().find_map(|track| {
            let varied =
                (track.tier == leading && self.random.random_bool(VARIED)).then(|| self.vary(track.tier));
            // Closed forms get their variety from the plain logits, by grafts.
            let is_descent = track.tier == Tier::Plain
                || (track.tier == Tier::Mixed
                    && leading == Tier::Mixed
                    && self.random.random_bool(DESCENDING));
            let descent = |this: &mut Self| is_descent.then(|| this.descend(track)).flatten();
            varied.flatten().or_else(|| descent(self)).or_else(|| self.step(&self.parents(track), track.tier))
        })
    }

    fn step(&mut self, parents: &[usize], tier: Tier) -> Option<Proposal> {
        let pick = self.guide.pick(self.archive, parents, tier)?;
        self.take(pick, tier)
    }

    /// The way out of a local optimum: a restart undoes part of a good model, and steps rebuild it.
    fn descend(&mut self, track: Track) -> Option<Proposal> {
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
                return self.take(pick, track.tier);
            }
        }
        let is_waiting = track.tier != Tier::Plain
            && archive.trials[archive.seen..].iter().filter(|trial| trial.is_restart).count()
                >= RESTARTS_IN_FLIGHT;
        if is_waiting { None } else { Harmony::new(self.space, archive, self.random).restart(track) }
    }

    /// A harmony or a step from any member of the memory, unless it is dearer than a tier.
    fn vary(&mut self, tier: Tier) -> Option<Proposal> {
        let settings = &self.archive.settings;
        let proposal = if settings.objectives.len() > 1 && self.random.random_bool(0.5) {
            let member = self.archive.memory.choose(self.random)?.id;
            self.step(&[member], self.archive.trials[member].specification.tier())
        } else {
            // Exploration has no first and last.
            let [hmcr, par] = [settings.hmcr, settings.par]
                .map(|[first, last]| self.random.random_range(first.min(last)..=first.max(last)));
            let hmcr = 1.0 - (1.0 - hmcr) * (RANDOM_CANDIDATES / self.space.candidates.len() as f64).min(1.0);
            Harmony::new(self.space, self.archive, self.random).improvise(hmcr, par)
        };
        proposal.filter(|new| new.specification.tier() <= tier)
    }
}

/// The number of turns that some work makes up.
fn turns(work: f64) -> i64 {
    (work.ln_1p() / TURN) as i64
}

/// One model's terms with another's rules and groupings, and with its terms for the candidates that are random or curved.
fn with_structure(terms: &Specification, structure: &Specification) -> Specification {
    let is_dear = |term: &Term| term.distribution.is_some() || term.is(Transform::BoxCox);
    let dear = structure.genes().filter(|gene| gene.iter().any(is_dear));
    dear.fold(structure.with_terms(terms.terms.clone()), |new, gene| {
        new.with_gene(gene[0].candidate, gene.to_vec())
    })
}
