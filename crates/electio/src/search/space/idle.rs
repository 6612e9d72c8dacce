//! Refuses the keys of a search file that change nothing about the search.

use super::{Bond, Candidate, Space};
use crate::error::Result;
use crate::search::file::{CandidateSpec, Holdout, Method, SearchSpec, Sharing, Transform};
use crate::spec::{DistributionKind, IdleKeys, RuleKind};

pub(super) fn refuse_idle_keys(search: &SearchSpec, space: &Space) -> Result<()> {
    let mut idle = IdleKeys::of(&search.data);
    of_settings(search, space, &mut idle);
    of_defaults(search, space, &mut idle);
    for candidate in &space.candidates {
        of_candidate(&search.candidates[candidate.index], candidate, &mut idle);
    }
    idle.finish()
}

fn enters(candidate: &Candidate) -> bool {
    !candidate.alternatives.is_empty()
}

/// The distributions that its coefficients may have. Only the dummies of a declared attribute may be random.
fn distributions(candidate: &Candidate) -> impl Iterator<Item = DistributionKind> {
    let may_be_random = enters(candidate) && (!candidate.is_category() || candidate.attribute.is_some());
    candidate.distributions.iter().flatten().copied().filter(move |_| may_be_random)
}

fn lists_random(list: &Option<Vec<Option<DistributionKind>>>) -> bool {
    list.iter().flatten().any(Option::is_some)
}

fn is_listed(names: &Option<Vec<String>>) -> bool {
    names.as_ref().is_some_and(|names| !names.is_empty())
}

fn of_settings(search: &SearchSpec, space: &Space, idle: &mut IdleKeys<'_>) {
    let (settings, written) = (&search.settings, search.to_json());
    let given = |key: &'static str| (key, !written["search"][key].is_null());
    let is_drawn = |holdout: &&Holdout| matches!(holdout, Holdout::Share(share) if *share > 0.0);
    if ![&settings.validation, &settings.test].iter().any(is_drawn) {
        idle.add_given(
            "search",
            &[given("split_seed")],
            "unless people are held out at random",
            "set `validation` to a share",
        );
    }
    if settings.method == Method::Random {
        let keys = ["hmcr", "par", "significance"].map(given);
        idle.add_given("search", &keys, "on a random search", "choose another `method`");
    }
    let kinds = || space.candidates.iter().flat_map(distributions);
    let remedy = "allow a distribution other than \"fixed\"";
    if settings.max_random > 0
        && kinds().next().is_none()
        && !space.groups.bonds.contains(&Bond::ErrorComponent)
    {
        idle.add_given("search", &[given("max_random")], "while no coefficient can be random", remedy);
    }
    if settings.freedom.correlated == Some(true)
        && (settings.max_random < 2 || !kinds().any(DistributionKind::can_correlate))
    {
        idle.add(
            "search.correlated",
            "while no two coefficients can be correlated",
            "allow normal or lognormal ones",
        );
    }
    if space.groups.listed.is_empty() {
        let keys = [("nests", &settings.nests), ("error_components", &settings.error_components)];
        let keys = keys.map(|(key, own)| (key, own.is_open == Some(true)));
        idle.add_given("search", &keys, "without groups of alternatives", "name some under `groups`");
    }
    let is_compared = |candidate: &Candidate| {
        candidate.is_attribute
            && candidate.alternatives.len() > 1
            && candidate.sharings != [Sharing::Specific]
    };
    if settings.rules.iter().any(|&rule| rule != RuleKind::Rum) && !space.candidates.iter().any(is_compared) {
        idle.add(
            "search.rules",
            "without a generic attribute for regret to compare",
            "allow a generic coefficient",
        );
    }
}

/// The keys under `[search]` that stand for those of the candidates, where no candidate takes them up.
fn of_defaults(search: &SearchSpec, space: &Space, idle: &mut IdleKeys<'_>) {
    let general = &search.settings.freedom;
    let all = || {
        search.candidates.iter().map(|own| &own.freedom).zip(&space.candidates).filter(|(_, it)| enters(it))
    };
    let is_curved =
        |transforms: &[Transform]| transforms.iter().any(|&transform| transform != Transform::Linear);
    let keys = [
        ("together", general.together.is_some() && !all().any(|(own, _)| own.together.is_none())),
        (
            "coefficients",
            general.coefficients.is_some()
                && !all().any(|(own, it)| {
                    own.coefficients.is_none()
                        && (it.is_attribute || (it.index > 0 && !space.groups.listed.is_empty()))
                }),
        ),
        (
            "transforms",
            general.transforms.as_deref().is_some_and(is_curved)
                && !all().any(|(own, it)| own.transforms.is_none() && is_curved(&it.transforms)),
        ),
        (
            "distributions",
            lists_random(&general.distributions)
                && !all().any(|(own, it)| own.distributions.is_none() && distributions(it).next().is_some()),
        ),
        (
            "interactions",
            is_listed(&general.interactions)
                && !all().any(|(own, it)| own.interactions.is_none() && !it.interactions.is_empty()),
        ),
        (
            "divisors",
            is_listed(&general.divisors)
                && !all().any(|(own, it)| own.divisors.is_none() && !it.divisors.is_empty()),
        ),
    ];
    idle.add_given(
        "search",
        &keys,
        "here, since each candidate sets its own or does not suit it",
        "set it for the candidates that it is meant for",
    );
}

fn of_candidate(own: &CandidateSpec, candidate: &Candidate, idle: &mut IdleKeys<'_>) {
    let (table, freedom) = (format!("candidates.{}", own.name), &own.freedom);
    let of_slopes = [
        ("distributions", lists_random(&freedom.distributions)),
        ("interactions", is_listed(&freedom.interactions)),
        ("divisors", is_listed(&freedom.divisors)),
    ];
    if !enters(candidate) || !candidate.transforms.contains(&Transform::Piecewise) {
        idle.add_given(
            &table,
            &[("knots", own.knots.is_some())],
            "without pieces",
            "add \"piecewise\" to its `transforms`",
        );
    }
    if !enters(candidate) {
        let of_terms = [
            ("sign", own.sign.is_some()),
            ("required", own.required),
            ("together", freedom.together.is_some()),
            ("coefficients", freedom.coefficients.is_some()),
            ("correlated", freedom.correlated == Some(true)),
            ("required_interactions", !own.required_interactions.is_empty()),
        ];
        let keys = [&of_slopes[..], &of_terms].concat();
        idle.add_given(
            &table,
            &keys,
            "on a candidate that enters no alternative",
            "list some `alternatives`",
        );
    } else if candidate.attribute.is_some() {
        let keys = [("interactions", candidate.categories.len() > 2 && is_listed(&freedom.interactions))];
        idle.add_given(
            &table,
            &keys,
            "on an attribute with several levels",
            "make a candidate of each product",
        );
    } else if candidate.is_category() {
        idle.add_given(
            &table,
            &of_slopes,
            "on dummies",
            "make a candidate of each category, as in values = \"x == 2\"",
        );
    }
}
