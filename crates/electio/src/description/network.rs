//! Resolves `[nests]` into a network, and names its λ and its shares.

use std::collections::HashMap;

use super::expansion::find_alternative;
use crate::error::{Error, Result};
use crate::limits;
use crate::spec::{CoefficientSpec, Expr, NestSpec, Spec};

/// Fixed shares may miss a sum of 1 by this much rounding.
const SHARE_ROUNDING: f64 = 1e-9;
/// Estimated shares need at least this much that the fixed ones leave.
const LEAST_ROOM: f64 = 1e-3;

/// The nests that have a λ, each after those within it, and the links of each alternative.
#[derive(Default)]
pub(super) struct Network<'a> {
    pub nests: Vec<(&'a NestSpec, Option<usize>)>,
    /// Empty if there are no nests.
    pub links: Vec<Vec<DraftLink>>,
}

pub(super) struct DraftLink {
    pub nest: Option<usize>,
    pub share: Option<Share>,
}

/// The share of an alternative that is in several nests.
pub(super) struct Share {
    pub name: String,
    /// Its part of an even split of what is not fixed.
    pub even: f64,
    /// Set for the one that is what the others leave.
    pub remainder: Option<Expr>,
}

impl<'a> Network<'a> {
    pub fn new(spec: &'a Spec, alternatives: &[String]) -> Result<Self> {
        limits::NESTS.check(spec.nests.len()).map_err(|error| spec.data.origin.at_key(error, "nests"))?;
        let (parents, places) = memberships(spec, alternatives)?;
        let above =
            |nest: usize| std::iter::successors(Some(nest), |&own| parents[own]).take(parents.len() + 1);
        if let Some(nest) = (0..parents.len()).find(|&nest| above(nest).skip(1).any(|own| own == nest)) {
            let mut cycle: Vec<&str> = above(nest).map(|own| spec.nests[own].name.as_str()).collect();
            cycle.truncate(2 + cycle[1..].iter().position(|name| *name == cycle[0]).unwrap_or(0));
            let error = Error::input(format!("the nests form a cycle: {}", cycle.join(" is in ")));
            return Err(at_nest(
                spec,
                nest,
                error.with_help("a nest cannot be within itself; take one of these out of another"),
            ));
        }
        // A nest of one is no nest, and its member passes to the nest above it.
        let mut kept: Vec<usize> =
            (0..parents.len()).filter(|&nest| spec.nests[nest].members.len() > 1).collect();
        kept.sort_by_key(|&nest| std::cmp::Reverse(above(nest).count()));
        let index =
            |nest: Option<usize>| above(nest?).find_map(|own| kept.iter().position(|&other| other == own));
        if kept.is_empty() {
            return Ok(Self::default());
        }
        let mut links = Vec::new();
        for (alternative, places) in alternatives.iter().zip(&places) {
            let names: Vec<String> =
                places.iter().map(|&nest| format!("{}.{alternative}", spec.nests[nest].name)).collect();
            let link = |(&nest, share)| DraftLink { nest: index(Some(nest)), share: Some(share) };
            links.push(match places[..] {
                [] | [_] => vec![DraftLink { nest: index(places.first().copied()), share: None }],
                _ => places.iter().zip(shares(spec, alternative, &names)?).map(link).collect(),
            });
        }
        Ok(Self {
            nests: kept.iter().map(|&nest| (&spec.nests[nest], index(parents[nest]))).collect(),
            links,
        })
    }

    /// The λ of a nest, as declared or by default. Unless it has a limit of its own, it has the highest of its parent's.
    pub fn lambda(&self, spec: &Spec, nest: usize) -> CoefficientSpec {
        let (own, parent) = self.nests[nest];
        let name = own.lambda_name();
        let declared = spec.coefficient(&name).cloned().unwrap_or_else(|| CoefficientSpec::new(name));
        let fixed = declared.fixed.iter().filter_map(|values| values.location).reduce(f64::max);
        let inherited = parent.and_then(|parent| self.lambda(spec, parent).upper);
        CoefficientSpec {
            upper: declared.upper.or(fixed.filter(|&value| value > 1.0)).or(inherited),
            ..declared
        }
    }
}

fn at_nest(spec: &Spec, nest: usize, error: Error) -> Error {
    spec.data.origin.at_key(error, &format!("nests.{}", spec.nests[nest].name))
}

/// The parent of each nest, and the nests of each alternative.
type Memberships = (Vec<Option<usize>>, Vec<Vec<usize>>);

fn memberships(spec: &Spec, alternatives: &[String]) -> Result<Memberships> {
    let nests: HashMap<&str, usize> =
        spec.nests.iter().enumerate().map(|(index, nest)| (nest.name.as_str(), index)).collect();
    let (mut parents, mut places) = (vec![None; nests.len()], vec![Vec::new(); alternatives.len()]);
    for (index, nest) in spec.nests.iter().enumerate() {
        for name in &nest.members {
            let locate = |error| spec.data.origin.at_word(error, &format!("nests.{}", nest.name), name);
            let fault = |message: &str, help: &str| {
                Err(locate(Error::input(format!("`{name}` {message}")).with_help(help)))
            };
            match (find_alternative(name, alternatives), nests.get(name.as_str())) {
                (Ok(alternative), _) if places[alternative].contains(&index) => {
                    return fault("is listed twice in one nest", "remove one");
                }
                (Ok(alternative), Some(_)) if !places[alternative].is_empty() => {
                    return fault("is both an alternative and a nest", "rename the nest");
                }
                (Ok(alternative), _) => places[alternative].push(index),
                (Err(_), Some(&inner)) if parents[inner].replace(index).is_some() => {
                    return fault(
                        "is listed twice in [nests]",
                        "a nest is within one nest at most; only alternatives can be in several",
                    );
                }
                (Err(_), Some(_)) => {}
                (Err(error), None) => return Err(locate(error.with_suggestion(name, nests.keys()))),
            }
        }
        if let Some(lambda) = nest.lambda.as_ref().filter(|lambda| spec.coefficient(lambda).is_none()) {
            let error = Error::input(format!("`{lambda}` is not a declared coefficient"))
                .with_help(format!("add {lambda} = {{}} under [coefficients]"));
            return Err(spec.data.origin.at_word(error, &format!("nests.{}", nest.name), lambda));
        }
    }
    Ok((parents, places))
}

/// The shares of one alternative. The last that is not declared is what the others leave.
fn shares(spec: &Spec, alternative: &str, names: &[String]) -> Result<Vec<Share>> {
    let declared = || names.iter().filter_map(|name| spec.coefficient(name));
    let largest =
        |own: &CoefficientSpec| own.fixed.iter().filter_map(|values| values.location).reduce(f64::max);
    let fixed: Vec<f64> = declared().filter_map(largest).collect();
    let (rest, free) = (1.0 - fixed.iter().sum::<f64>(), names.len() - fixed.len());
    let last = names.iter().rposition(|name| spec.coefficient(name).is_none());
    let is_sound = match last {
        Some(_) => rest > LEAST_ROOM || (free == 1 && rest >= 0.0),
        None => free == 0 && rest.abs() < SHARE_ROUNDING && declared().all(|own| own.fixed.len() == 1),
    };
    if !is_sound {
        let error = Error::input(format!("the shares of `{alternative}` in its nests must sum to 1"))
            .with_help("leave one of them undeclared, and keep the sum of those that are fixed below 1");
        return Err(spec.at_coefficient(error, declared().next().map_or("", |own| &own.name)));
    }
    let estimated = || declared().filter(|own| own.fixed.is_empty());
    let uppers = estimated().filter(|own| own.upper.is_some_and(|upper| upper < 1.0)).count();
    let room_of = |own: &CoefficientSpec| own.upper.filter(|&upper| upper < 1.0 && uppers > 1).or(own.lower);
    let needed: f64 = estimated().filter_map(room_of).sum();
    if needed > 0.0 && needed > rest - LEAST_ROOM {
        let error =
            Error::input(format!("the bounds on the shares of `{alternative}` allow or need a sum above 1"))
                .with_help(
                    "keep the sum of the `lower` below 1, and that of the `upper` too if there are several",
                );
        return Err(spec.at_coefficient(error, estimated().next().map_or("", |own| &own.name)));
    }
    let others = |own: usize| {
        (0..names.len())
            .filter(move |&other| other != own)
            .map(|other| Expr::Negative(Expr::name(&names[other]).into()))
    };
    let remainder = |own: usize| Expr::Sum(std::iter::once(Expr::Number(1.0)).chain(others(own)).collect());
    let share = |(own, name): (usize, &String)| Share {
        name: name.clone(),
        even: rest / free.max(1) as f64,
        remainder: (Some(own) == last).then(|| remainder(own)),
    };
    Ok(names.iter().enumerate().map(share).collect())
}
