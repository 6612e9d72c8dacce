//! The moves that no test covers: models that take over what other tracks have found, and the customary mixed ones.

use super::archive::{Archive, Track};
use super::proposal::Proposal;
use crate::search::file::Transform;
use crate::search::space::{Form, Space, Specification, Term, Tier, key};

/// A model this far behind another will not catch up.
pub const OUT_OF_REACH: f64 = 100.0;

/// The next of the mixed models that an analyst would try first. A plain logit explains
/// differences between people by many terms, which would lead the mixed models astray.
pub fn customary(space: &Space, archive: &Archive, track: Track) -> Option<Proposal> {
    let plain = space.plain(track.rule, true)?;
    let mixed = |(prefers_lognormal, transform, correlated): (bool, Transform, bool)| {
        space.settle(plain.edited(|_, term| {
            let own = &space.candidates[term.candidate];
            let term = if own.transforms.contains(&transform) {
                term.formed(Form::whole(transform))
            } else {
                term.clone()
            };
            let mut kinds = own.distributions.iter().flatten().copied();
            let kind =
                kinds.clone().find(|kind| prefers_lognormal && kind.is_lognormal()).or_else(|| kinds.next());
            let random =
                Term { correlated: correlated && own.correlated != Some(false), ..term.distributed(kind) };
            let is_major = own.index == 0
                || own.fewest > 0
                || space.candidates.iter().all(|other| other.index == 0 || other.fewest == 0);
            Some(if is_major && own.suits(&random) { random } else { term })
        }))
    };
    let all = [
        (true, Transform::Linear, false),
        (false, Transform::Linear, true),
        (true, Transform::BoxCox, true),
        (true, Transform::Log, true),
    ];
    let new = all.into_iter().filter_map(mixed).find(|one| archive.is_new(key(one)))?;
    Some(Proposal::new(new, None))
}

/// The new models of a track that take over what other tracks have found: the best under another rule, the best of
/// a cheaper tier with this one's structure, and its own best with more classes.
pub fn grafts(space: &Space, archive: &Archive, track: Track) -> Vec<Proposal> {
    let Some((champion, to_beat)) = archive.champion(track) else { return Vec::new() };
    let model = |trial: usize| &archive.trials[trial].specification;
    let donor = |track: Track| {
        archive.champion(track).filter(|(_, own)| *own < to_beat + OUT_OF_REACH).map(|(trial, _)| trial)
    };
    // A logit may be plain where its regret twin is not. Only a twin that leads may change the path of the plain logits.
    let others = space
        .rules
        .iter()
        .filter(|&&rule| rule != track.rule)
        .filter_map(|&rule| donor(Track { rule, tier: track.tier.max(Tier::Closed) }))
        .filter(|&trial| track.tier > Tier::Plain || archive.merit(trial) < to_beat);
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
        let has_classes = archive.leaders(track).iter().any(|&trial| !model(trial).other_classes.is_empty());
        let base = closed.filter(|_| !has_classes).into_iter().chain((has_classes).then_some(champion));
        grafts.extend(base.filter_map(|trial| Some((space.with_more_classes(model(trial))?, trial))));
    }
    let settled = |(specification, parent)| Some(Proposal::new(space.settle(specification)?, Some(parent)));
    let is_wanted = |new: &Proposal| {
        archive.track(&new.specification) == track && archive.is_new(key(&new.specification))
    };
    grafts.into_iter().filter_map(settled).filter(is_wanted).collect()
}

/// One model's terms with another's rules and groupings, and with its terms for the candidates that are random or curved.
fn with_structure(terms: &Specification, structure: &Specification) -> Specification {
    let is_dear = |term: &Term| term.distribution.is_some() || term.is(Transform::BoxCox);
    let dear = structure.genes().filter(|gene| gene.iter().any(is_dear));
    dear.fold(structure.with_terms(terms.terms.clone()), |new, gene| {
        new.with_gene(gene[0].candidate, gene.to_vec())
    })
}
