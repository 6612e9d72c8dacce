//! Whether one model is a special case of another, and how many of its restrictions lie on a boundary.
//!
//! Names only suggest the answer, since `b_time` may multiply other data in each model. So values of the small
//! model's parameters are put into the large one, which must then give the same likelihood. Both are evaluated at
//! one draw of their random coefficients, so that what is random must be the same too.

mod counterparts;
mod embedding;
mod restrictions;
mod side;

use self::counterparts::is_counterpart;
use self::embedding::{Embedding, Source};
pub(super) use self::restrictions::Restrictions;
use self::side::{REACHES, Side, are_same};
use super::evidence::Evidence;
use crate::error::Result;

/// The restrictions that make `large` into `small`, if that is a special case of it or is `asserted` to be.
pub(super) fn restrictions(
    small: &Evidence,
    large: &Evidence,
    asserted: bool,
) -> Result<Option<Restrictions>> {
    let may_nest = may_nest(small, large);
    if !may_nest && !asserted {
        return Ok(None);
    }
    let (inner, outer) = (Side::new(small)?, Side::new(large)?);
    let embedding =
        Embedding { inner: &inner.design.description, outer: &outer, estimates: &large.fit.solution.values };
    let estimates = &small.fit.solution.values;
    let probe = inner.near(estimates);
    let bends_draws =
        large.fit.mixed && [&inner, &outer].iter().any(|side| side.design.description.has_functions());
    let reaches = if bends_draws { &REACHES[..] } else { &REACHES[..1] };
    let targets: Vec<_> = reaches.iter().map(|&reach| (reach, inner.at_one_draw(&probe, reach))).collect();
    let is_borne_out = |sources: &&Vec<Source>| {
        let theta = embedding.apply(sources, &probe);
        may_nest
            && outer.admits(&embedding.apply(sources, estimates))
            && targets
                .iter()
                .all(|(reach, target)| are_same(&outer.at_one_draw(&theta, *reach), target, small.fit.mixed))
    };
    let trials = embedding.trials();
    let restrictions =
        |sources: &Vec<Source>| Restrictions::new(&embedding, sources, &embedding.apply(sources, &probe));
    let unverified = || asserted.then(|| Restrictions { idle: Vec::new(), ..restrictions(&trials[0]) });
    Ok(trials.iter().find(is_borne_out).map(restrictions).or_else(unverified))
}

/// Whether the descriptions allow `small` to be a special case of `large`.
fn may_nest(small: &Evidence, large: &Evidence) -> bool {
    let (inner, outer) = (&small.fit.record.description, &large.fit.record.description);
    let is_in_large = |p: usize| (0..outer.parameters.len()).any(|q| is_counterpart(inner, p, outer, q));
    let keeps_distribution = inner.coefficients.iter().all(|own| {
        let other = outer.coefficients.iter().find(|other| other.declared == own.declared);
        own.distribution.is_none_or(|own| {
            other.and_then(|other| other.distribution).is_some_and(|other| other.kind == own.kind)
        })
    });
    let is_panel = small.fit.mixed || !small.fit.classes.is_empty();
    keeps_distribution
        && (!is_panel || small.fit.persons == large.fit.persons)
        && inner.parameters.iter().enumerate().all(|(p, own)| own.fixed.is_some() || is_in_large(p))
}
