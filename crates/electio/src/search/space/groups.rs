//! Whether the alternatives are labelled, and which of them may share a coefficient, a nest or an error component.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::keys::MANY_ALTERNATIVES;
use super::specification::{Bond, Grouping};
use crate::description::find_alternative;
use crate::design::Sample;
use crate::error::{Error, Problems, Result};
use crate::search::file::{GroupingKeys, SearchSpec};
use crate::spec::nests_in_rankings;

/// Up to this many alternatives, every group is tried. Beyond it groups start as pairs, and grow one by one.
const FEW_ALTERNATIVES: usize = 6;
/// Unlabelled alternatives are offered about equally often: the rarest at least this share as often as the commonest.
const EVENLY_OFFERED: f64 = 0.8;

/// The groups of alternatives of a search.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    /// Whether the alternatives are more than positions in a task.
    pub is_labelled: bool,
    /// Those that are tried as they are.
    pub listed: Vec<Vec<usize>>,
    /// The name of each, if the search file gives them.
    names: Vec<String>,
    /// Whether any other is allowed too.
    pub is_open: bool,
    /// The bonds that they may have, and those that they must.
    pub bonds: Vec<Bond>,
    pub required: Vec<Grouping>,
}

impl Groups {
    pub fn new(search: &SearchSpec, sample: &Sample, candidates: &[Candidate]) -> Result<Self> {
        let (settings, count) = (&search.settings, sample.alternatives().len());
        let inside: Vec<usize> =
            (0..count).filter(|&a| !search.data.is_opt_out(&sample.alternatives()[a])).collect();
        let is_labelled = is_labelled(sample, &inside, candidates);
        let is_asked =
            [&settings.nests, &settings.error_components].iter().any(|keys| keys.is_open == Some(true));
        let is_open = settings.groups.is_empty() && (is_labelled || is_asked) && count <= MANY_ALTERNATIVES;
        let named = Problems::gather(settings.groups.iter().map(|(name, members)| {
            let locate = |error| search.data.origin.at_value(error, &format!("search.groups.{name}"));
            read_group(members, sample.alternatives()).map_err(locate)
        }))?;
        let mut groups = Self {
            is_labelled,
            listed: match is_open {
                true => subsets(count),
                // Even positions in a task have in common that they are not the opt-out.
                false if named.is_empty() && (2..count).contains(&inside.len()) => vec![inside],
                false => named,
            },
            names: settings.groups.iter().map(|(name, _)| name.clone()).collect(),
            is_open,
            ..Self::default()
        };
        // An error component is a random constant of a group, so what forbids random coefficients forbids it too.
        let may_mix =
            settings.freedom.distributions.as_ref().is_none_or(|list| list.iter().any(Option::is_some));
        let may_nest = !search.data.is_ranked();
        if !may_nest && (settings.nests.is_open == Some(true) || !settings.nests.required.is_empty()) {
            let key =
                if settings.nests.required.is_empty() { "search.nests" } else { "search.required_nests" };
            return Err(search.data.origin.at_value(nests_in_rankings(), key));
        }
        groups.add_bond(search, Bond::Nest, ("nests", &settings.nests), may_nest)?;
        groups.add_bond(
            search,
            Bond::ErrorComponent,
            ("error_components", &settings.error_components),
            may_mix,
        )?;
        Ok(groups)
    }

    fn add_bond(
        &mut self,
        search: &SearchSpec,
        bond: Bond,
        (key, keys): (&str, &GroupingKeys),
        default: bool,
    ) -> Result<()> {
        self.bonds.extend((keys.is_open.unwrap_or(default) && !self.listed.is_empty()).then_some(bond));
        for name in &keys.required {
            let position = self.names.iter().position(|other| other == name).ok_or_else(|| {
                let error = Error::input(format!("there is no group `{name}`")).with_help(format!(
                    "define it under [search], as in groups.{name} = [\"bus\", \"rail\"]"
                ));
                search
                    .data
                    .origin
                    .at_value(error.with_suggestion(name, &self.names), &format!("search.required_{key}"))
            })?;
            self.required.push(Grouping { bond, alternatives: self.listed[position].clone() });
        }
        Ok(())
    }

    /// The name that the search file gives a group.
    pub fn name(&self, alternatives: &[usize]) -> Option<&String> {
        self.names.get(self.listed.iter().position(|group| group == alternatives)?)
    }

    /// Whether a model with this many alternatives may have these groupings. Its nests must make a tree.
    pub fn admits(&self, groupings: &[Grouping], count: usize) -> bool {
        let is_allowed = |own: &Grouping| {
            let is_any = self.is_open
                && (2..count).contains(&own.alternatives.len())
                && own.alternatives.iter().all(|&a| a < count);
            self.required.contains(own)
                || (self.bonds.contains(&own.bond) && (is_any || self.listed.contains(&own.alternatives)))
        };
        let nests = || groupings.iter().filter(|own| own.bond == Bond::Nest).map(|own| &own.alternatives);
        let is_tree = |a: &Vec<usize>, b: &Vec<usize>| {
            let shared = a.iter().filter(|one| b.contains(one)).count();
            shared == 0 || shared == a.len().min(b.len())
        };
        groupings.iter().all(is_allowed) && nests().all(|a| nests().all(|b| is_tree(a, b)))
    }
}

fn read_group(members: &[String], alternatives: &[String]) -> Result<Vec<usize>> {
    let found =
        members.iter().map(|name| find_alternative(name, alternatives)).collect::<Result<BTreeSet<_>>>()?;
    if !(2..alternatives.len()).contains(&found.len()) {
        return Err(
            Error::input("a group needs two or more alternatives, but not all").with_help("change its list")
        );
    }
    Ok(Vec::from_iter(found))
}

fn subsets(count: usize) -> Vec<Vec<usize>> {
    let largest = if count <= FEW_ALTERNATIVES { count - 1 } else { 2 };
    let members = |bits: usize| (0..count).filter(|a| bits >> a & 1 == 1).collect::<Vec<_>>();
    (0..1 << count).map(members).filter(|group| (2..=largest).contains(&group.len())).collect()
}

/// Names such as `1`, `B` or `route_2` may still stand for modes, so the data must show no difference either.
fn is_labelled(sample: &Sample, inside: &[usize], candidates: &[Candidate]) -> bool {
    let stem = |name: &String| match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        stem if stem.len() < name.len() => Some(stem.to_owned()),
        _ => {
            let stem = name.strip_suffix(|c: char| c.is_ascii_alphabetic())?;
            (!stem.ends_with(char::is_alphanumeric)).then(|| stem.to_owned())
        }
    };
    let names: Vec<&String> = inside.iter().map(|&a| &sample.alternatives()[a]).collect();
    let is_numbered = names.iter().all(|name| stem(name).is_some() && stem(name) == stem(names[0]));
    let offers: Vec<usize> = inside.iter().map(|&a| sample.rows_offering(Some(a)).len()).collect();
    let most = offers.iter().copied().max().unwrap_or(0) as f64;
    let is_alike =
        |own: &Candidate| own.profile.is_balanced && [0, names.len()].contains(&own.alternatives.len());
    !(is_numbered
        && offers.iter().all(|&count| count as f64 >= EVENLY_OFFERED * most)
        && candidates.iter().filter(|own| own.is_attribute).all(is_alike))
}
