//! Refuses settings and combinations that have no meaning, with the reason.

use super::Role;
use super::catalogue::{Catalogue, Item};
use super::parameters::{covariate_name, same_key};
use crate::error::{Error, Problems, Result, listing};
use crate::spec::{DistributionKind, Keyword, Spec, Values};

/// Checks that each coefficient's settings suit each other and its role.
pub(super) fn settings(spec: &Spec, catalogue: &Catalogue, problems: &mut Problems) {
    for family in catalogue.items.chunk_by(|a, b| a.spec.name == b.spec.name) {
        let item = &family[0];
        let checked = (role(item).and_then(|()| sign(item)))
            .and_then(|()| lists(item, catalogue.classes.len()))
            .and_then(|()| value_keys(family));
        problems.note(checked.map_err(|error| spec.at_coefficient(error, &item.spec.name)));
    }
}

fn role(Item { spec, role, .. }: &Item) -> Result<()> {
    use DistributionKind::{Lognormal, Triangular, Uniform};
    let (name, what) = (&spec.name, role.describe());
    match (role, spec.distribution) {
        (Role::Utility | Role::Scale | Role::Outcome, _) => Ok(()),
        (Role::Mu, Some(other)) if !matches!(other, Triangular | Uniform | Lognormal) => Err(Error::input(
            format!("`{name}` must be above 0 for everyone, so it cannot be {}", other.name()),
        )
        .with_help("use triangular, uniform or lognormal")),
        (_, Some(_)) if *role != Role::Mu => {
            Err(Error::input(format!("`{name}` is {what}, so it cannot be random"))
                .with_help("remove `distribution`"))
        }
        _ if !spec.covariates.is_empty() => {
            Err(Error::input(format!("`{name}` is {what}, so it cannot have covariates"))
                .with_help("remove them"))
        }
        _ => Ok(()),
    }
}

fn sign(Item { spec, .. }: &Item) -> Result<()> {
    use DistributionKind::{CensoredNormal, TruncatedNormal};
    let name = &spec.name;
    match (spec.distribution, spec.sign) {
        (Some(kind @ (CensoredNormal | TruncatedNormal)), None) => {
            Err(Error::input(format!("`{name}` is {}, which needs the sign to keep", kind.name()))
                .with_help("add sign = \"negative\" or sign = \"positive\""))
        }
        (Some(kind), Some(sign)) if kind.own_sign().is_some_and(|own| own != sign) => {
            Err(Error::input(format!("`{name}` is {}, so it cannot be {}", kind.name(), sign.name()))
                .with_help("lognormal is always positive, and negative-lognormal always negative"))
        }
        _ => Ok(()),
    }
}

fn lists(item: &Item, classes: usize) -> Result<()> {
    let copies = if item.spec.shared { 1 } else { item.classes.len() };
    for (key, length) in [("start", item.spec.start.len()), ("fixed", item.spec.fixed.len())] {
        if length > 1 && (item.spec.shared || (length != copies && length != classes)) {
            return Err(Error::input(format!(
                "`{key}` of `{}` lists {length} values, not {copies}",
                item.spec.name
            ))
            .with_help("a list gives one value for each latent class that has its own copy; else give one"));
        }
    }
    Ok(())
}

/// Checks the keys of `start` and `fixed` tables. A `family` is the items of one declaration.
fn value_keys(family: &[Item]) -> Result<()> {
    let spec = &family[0].spec;
    let mut given = spec.start.iter().chain(&spec.fixed).flat_map(|values| &values.named).peekable();
    if given.peek().is_none() {
        return Ok(());
    }
    let (location, spread) = Values::keys(spec.distribution);
    let mut keys: Vec<String> = [location].into_iter().chain(spread).map(str::to_owned).collect();
    keys.extend(spec.covariates.iter().map(covariate_name));
    let suffixes = keys.clone();
    for level in family.iter().filter_map(|item| item.level.as_ref()) {
        keys.push(level.clone());
        keys.extend(suffixes.iter().map(|suffix| format!("{level}.{suffix}")));
    }
    match given.find(|(key, _)| !keys.iter().any(|known| same_key(known, key))) {
        Some((key, _)) => Err(Error::input(format!("`{}` has no parameter `{key}`", spec.name))
            .with_help(format!("its `start` and `fixed` take {}", listing(&keys)))),
        None => Ok(()),
    }
}
